"""Looks at the end of each tab that has lately had rows, for formulas that give a wrong number."""

from collections.abc import Iterator
from contextlib import suppress

from sheethook.cloud.sheets import Json
from sheethook.engine.context import JobContext
from sheethook.engine.kinds import SWEEP
from sheethook.errors import Moved, NeedsPerson, TryLater, Wait
from sheethook.sheet import batch_requests, filters, totals
from sheethook.sheet.glimpse import TAIL_ROWS
from sheethook.sheet.layout import LAYOUT_FIELDS, Layout, Tab
from sheethook.sheet.placement import after_records
from sheethook.sheet.sheet_reader import SheetReader
from sheethook.store import writer_state
from sheethook.store.known_tabs import KnownTab
from sheethook.store.problems import Problem
from sheethook.values import fields, formula_notation
from sheethook.values.formula_notation import Notation

CAUSES = ("total_misses_rows", "formula_misread")
RECENT_SWEEPS = 12  # so many may fail after a tab's last row, and it is still looked at
ROWS_BELOW = 1000  # under the last record, in which totals are looked for
_CELL_FIELDS = "userEnteredValue.formulaValue,effectiveValue.errorValue.type"

Cells = dict[int, dict[int, Json]]  # by row and column


def check_formulas(context: JobContext, problems: list[Problem]) -> None:
    """Open and clear these problems for each spreadsheet. One that cannot be read is left as it is.

    It only reads, so it takes no lease. If the quota has no room for all of them, a later sweep
    gets to the others, since their order is random.
    """
    tuning = context.config.tuning
    since = context.now() - RECENT_SWEEPS * tuning.sweep_seconds
    give_up = context.now() + tuning.call_seconds
    share = context.quota.share(SWEEP, is_live=False)
    sheets = context.writer.for_share(share).sheets
    states = list(writer_state.states(context.db))
    context.random.shuffle(states)
    for state in states:
        if state.size is None or state.size[0] not in context.config.spreadsheets:
            continue
        spreadsheet = state.size[0]
        was_open = {one.cause for one in problems if one.subject == spreadsheet} & set(CAUSES)
        tabs = [tab for tab in state.tabs if was_open or tab.written_at > since]
        if not tabs:
            continue
        with suppress(NeedsPerson, TryLater, Wait), share.turn(give_up - context.now()):
            found = _FormulaCheck(context, SheetReader(sheets, spreadsheet)).run(tabs)
            for problem in found.values():
                context.problems.open(spreadsheet, problem)
            for cause in was_open - found.keys():
                context.problems.clear(spreadsheet, cause)


class _FormulaCheck:
    """One look at one spreadsheet."""

    def __init__(self, context: JobContext, reader: SheetReader) -> None:
        self._tables = context.config.tables
        self._reader = reader

    def run(self, known: list[KnownTab]) -> dict[str, NeedsPerson]:
        """Return the first problem of each cause."""
        layout = self._layout(known)
        found: dict[str, NeedsPerson] = {}
        for one in known:
            tab = layout.tabs.get(one.sheet_id)
            if tab is None or fields.ID not in tab.tags:
                continue
            for problem in (*self._of_cells(tab, one), *self._ambiguous(layout, tab, one)):
                found.setdefault(problem.cause, problem)
        return found

    def _layout(self, known: list[KnownTab]) -> Layout:
        """Read the layout of these tabs alone, or of all if one of them has been deleted."""
        tops = [filters.area(one.sheet_id, endRowIndex=1) for one in known]
        try:
            return Layout.parse(self._reader.parts(LAYOUT_FIELDS, tops))
        except Moved:
            return self._reader.layout()

    def _of_cells(self, tab: Tab, known: KnownTab) -> list[NeedsPerson]:
        end = self._end(tab, known)
        if not end:
            return []
        rows = range(end - 1, end + ROWS_BELOW)
        cells = self._reader.cell_data([filters.rows_filter(tab, rows)], _CELL_FIELDS)
        found = [
            *_short_totals(tab, end, cells),
            *self._unparsed(tab, known, cells.get(end - 1, {})),
        ]
        if found and self._end(tab, known) != end:
            raise Moved("rows came or went while the tab was being read")
        return found

    def _end(self, tab: Tab, known: KnownTab) -> int:
        """Return the row after the last record, or 0 if there is none."""
        near_last_write = max(min(known.last_row, tab.row_count) - TAIL_ROWS, 0)
        for start in (near_last_write, 0):
            [ids] = self._reader.read([filters.column(tab.sheet_id, tab.tags[fields.ID], start)])
            count = after_records(ids)
            if sum(map(len, ids[:count])) > 1:  # one may be the header
                return start + count
        return 0

    def _formulas(self, known: KnownTab) -> Iterator[tuple[str, str, str]]:
        """Yield the name, field key and template of each formula column of a tab's tables."""
        for table in self._tables.values():
            if table.name not in known.tables:
                continue
            for name, column in table.columns.items():
                if column.formula:
                    key = table.fields[name].key
                    yield f"{name} of {table.name}", key, table.template(column.formula)

    def _unparsed(self, tab: Tab, known: KnownTab, last: dict[int, Json]) -> Iterator[NeedsPerson]:
        for name, key, _ in self._formulas(known):
            cell = last.get(tab.tags.get(key, -1), {})
            if cell.get("effectiveValue", {}).get("errorValue", {}).get("type") == "ERROR":
                yield _misread(f"Sheets cannot read the formula {name}. Correct it.")

    def _ambiguous(self, layout: Layout, tab: Tab, known: KnownTab) -> Iterator[NeedsPerson]:
        if formula_notation.of_locale(layout.locale) == Notation.POINT:
            return
        for name, _, template in self._formulas(known):
            if batch_requests.notation_of(template, tab.tags) is None:
                yield _misread(
                    f"The formula {name} has a comma between two digits, which this spreadsheet "
                    "takes for a decimal comma. If it is one, write a point. If it parts two "
                    "arguments, put a space after it."
                )


def _misread(what: str) -> NeedsPerson:
    fix = (
        f"{what} Then deploy. If the earlier rows are wrong, delete that column in the sheet, and "
        "run: sheethook replay --fill"
    )
    return NeedsPerson("formula_misread", fix)


def _short_totals(tab: Tab, end: int, cells: Cells) -> Iterator[NeedsPerson]:
    formulas = {}
    for row, line in cells.items():
        for column, cell in line.items():
            if formula := cell.get("userEnteredValue", {}).get("formulaValue"):
                formulas[row, column] = formula
    for total in totals.short_totals(tab, end, formulas):
        fix = (
            f'The total in {total.cell} of the tab "{tab.title}" leaves out the newest rows, '
            f"since its range is {total.range}. Leave a blank row under the last record, and make "
            "the range reach from the header to that blank row. It then grows by itself. If it is "
            "meant to leave them out, move it to another tab."
        )
        yield NeedsPerson("total_misses_rows", fix)
