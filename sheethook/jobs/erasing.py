"""Clears the rows of one table that are about a customer, under the lease."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sheethook.cloud.firestore import Change
from sheethook.config.tables import Table
from sheethook.errors import Moved
from sheethook.jobs.origins import Origin, origins
from sheethook.jobs.tabs import TableTab
from sheethook.jobs.tools import Tools
from sheethook.rows.mentions import Mentions
from sheethook.rows.versions import KeyState
from sheethook.sheet import edits, guard
from sheethook.sheet.plan import Edit, Plan
from sheethook.sheet.seen import Line, as_text
from sheethook.sheet.view import Finder, View, runs_of
from sheethook.store import keys
from sheethook.store.reports import Item, Report
from sheethook.store.search import Search, texts_in

SCAN_CELLS = 50_000


@dataclass(frozen=True)
class Erasing:
    tools: Tools
    tab: TableTab
    table: Table
    mentions: Mentions
    report: Report
    dry_run: bool

    def registered(self, after: str) -> str | None:
        """Their entries go too, so reconcile does not miss them. Returns where to go on from."""
        if (block := self.tab.register(self.table).block(after)) is None:
            return None
        view, marks = self.tab.view(self.table.all_fields), {e.id: e.marks for e in block.entries}
        finder = Finder()
        found = (
            self.tab.own(self.table, view, marks, finder.find(view, marks, view.values))
            if view
            else {}
        )
        places = {number: row_id for row_id, rows in found.items() for number in rows}
        lines = view.cells(places) if view and places else {}
        named = {places[number] for number, line in lines.items() if self._is_in(line)}
        ids: set[str] = set()
        changes: list[Change] = []
        for origin in origins(self.tools, block.entries):
            own = {entry.id for entry in origin.entries}
            whole = self._is_about(origin) or (own & named and isinstance(origin.found, KeyState))
            ids |= (
                own
                if whole
                else {one for one in own if one in named or self.mentions.in_any([one])}
            )
            if whole and isinstance(origin.found, KeyState):
                changes.append(keys.saved(origin.path, origin.found.forgotten()))
        doomed = [(number, row_id) for number, row_id in places.items() if row_id in ids]
        if self.dry_run:
            self.report.add([self._item(number) for number, _ in doomed])
            return block.last_page
        chosen, left = dict(doomed[: guard.MAX_ROWS]), {one for _, one in doomed[guard.MAX_ROWS :]}
        block.entries[:] = [e for e in block.entries if e.id not in ids or e.id in left]
        if ids:
            self._clear(view, chosen, [*changes, *block.rewritten()])
        return after if left else block.last_page

    def others(self, first: int) -> int | None:
        """Rows that people or other tools added. Returns the row to go on from."""
        view = self.tab.view([self.table.id_field])
        if view is None:
            return None
        start = max(first, view.header_row + 1)
        rows = range(start, min(start + SCAN_CELLS // view.tab.column_count, view.tab.row_count))
        numbers = [n for n, line in view.lines([rows]).items() if self._is_in(line)] if rows else []
        if rows.stop >= view.tab.row_count and first:
            moved = view.lines(runs_of(found)) if (found := list(self._moved_past(view))) else {}
            numbers = sorted({*numbers, *(n for n, line in moved.items() if self._is_in(line))})
        if self.dry_run:
            self.report.add([self._item(number) for number in numbers])
        elif numbers:
            self._clear(view, dict.fromkeys(numbers[: guard.MAX_ROWS]), [])
            return first
        return rows.stop if rows.stop < view.tab.row_count else None

    def _moved_past(self, view: View) -> Iterator[int]:
        """A sort between two blocks could have carried a row from ahead of us to behind."""
        for number, row in view.scan([range(view.header_row + 1, view.tab.row_count)]):
            if self.mentions.in_any(map(as_text, row)):
                yield number

    def _is_about(self, origin: Origin) -> bool:
        if isinstance(origin.found, KeyState):
            return not origin.found.rows or self.mentions.in_any(texts_in(origin.found.content))
        if origin.found is None:
            return False
        texts = Search(self.tools.events).texts(self.tools.config, origin.found)
        return origin.found.state == "forgotten" or self.mentions.in_any(texts)

    def _is_in(self, line: Line) -> bool:
        """What a formula shows is another cell's."""
        typed = (cell.text for cell in line.values() if cell.entered)
        return self.mentions.in_any([*typed, *(cell.note for cell in line.values())])

    def _clear(
        self, view: View | None, places: dict[int, str] | dict[int, None], changes: Sequence[Change]
    ) -> None:
        """A row with no id to confirm it is confirmed by what it mentions."""
        edit = None
        if view and places:
            pins = self.tab.turn.pin(view.tab, places, range(view.tab.column_count))
            ids = {number: row_id for number, row_id in places.items() if row_id is not None}
            lines = view.cells(ids) if ids else view.lines(runs_of(places))
            if not ids and not all(self._is_in(lines.get(number, {})) for number in places):
                raise Moved("rows moved while they were being read")
            own = set(view.columns.values())
            rows = {
                n: edits.cleared(lines[n], own | self._formulas_that_mention(lines[n]))
                for n in places
            }
            edit = Edit(pins=pins, rows=rows)
            changes = [*changes, *self.report.changes([self._item(n) for n in places], pins.token)]
        self.tab.turn.write(Plan(edit=edit, changes=list(changes)))

    def _formulas_that_mention(self, line: Line) -> set[int]:
        return {column for column, cell in line.items() if self._is_in({column: cell})}

    def _item(self, number: int) -> Item:
        return Item(kind="row", tab=self.table.label, id=f"row {number + 1}")
