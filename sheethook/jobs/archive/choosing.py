"""Chooses the next block of a tab's old rows, and reads it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from sheethook.jobs.archive import formula_ties
from sheethook.jobs.archive.ages import Arrivals
from sheethook.jobs.push.unsent import UnsentRows
from sheethook.sheet import copies, deleting, filters, pinning, readback
from sheethook.sheet.copies import Cells, CopiedColumns, Row
from sheethook.sheet.readback import as_text, value_at
from sheethook.sheet.tab_reader import Places, TabReader
from sheethook.store.reports import Item
from sheethook.tables.archive.rows import places_by_id, read_in_place
from sheethook.tables.archive.tabs import Archives
from sheethook.values import notes, periods, times
from sheethook.values.fields import ID, is_total_label

WINDOW_ROWS = 5_000  # whose ids and dates are read to choose one block
BLOCK_CELLS = 12_000  # with their formats, they take much of the worker's memory
BLOCK_BYTES = 3_000_000
_WAITING = notes.NOT_LOOKED_UP.partition("{")[0]

DOUBLED = "doubled"
UNMOVABLE = "unmovable"
UNSENT = "unsent"
_UNSENT = "The push {} has yet to send it."
_SCRAMBLED = "It holds another row's cells. To see which, run: sheethook reconcile"
_UNANSWERED = "One of its cells waits for a lookup."
_SPILLS = "It has a formula that fills other rows. Move that formula to the header."
_CITED = "Other rows' formulas use one of its cells. Move that cell to another tab."
_COUNTS_FROM_TOP = "Its formula's range starts at a fixed row, and would lose the rows that move."


@dataclass(frozen=True)
class OldRow:
    """A row that is due to move, as it was read."""

    number: int
    month: int
    cells: Row


@dataclass
class Block:
    """The old rows that one move is to take, and those beside them that must stay."""

    end: int  # the first row that has not been looked at
    columns: CopiedColumns = field(default_factory=lambda: CopiedColumns({}))
    rows: dict[str, OldRow] = field(default_factory=dict)  # by id
    staying: list[Item] = field(default_factory=list)
    # The months of further rows with those ids. A move knows rows by id, so a later one takes them.
    namesakes: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Chooser:
    """Finds the rows of one tab that are from before a day."""

    archives: Archives
    reader: TabReader
    arrivals: Arrivals
    before: int
    pushes: Mapping[str, UnsentRows]  # those of the tab, by name

    def next_block(self, first: int, most: int) -> Block:
        """Return the next old rows from this one down, as many as one move takes."""
        tab = self.reader.tab
        first = max(first, self.reader.header_row + 1)
        window = range(first, min(first + WINDOW_ROWS, tab.row_count))
        most = max(min(most, BLOCK_CELLS // tab.column_count), 1)
        due = {number: (row_id, month) for number, row_id, month in self._old_rows(window)}
        chosen = pinning.fitting(tab, islice(due, most))
        if not chosen:
            return Block(max(window.stop, first))
        rows, cited = self._read({number: due[number][0] for number in chosen})
        header = [as_text(value) for value in self.reader.header]
        block = Block(window.stop, CopiedColumns.of(tab.tags, header, rows.values()))
        size = 0
        for number, (row_id, month) in due.items():
            if number not in rows or size > BLOCK_BYTES:
                block.end = number
                break
            size += len(json.dumps(rows[number]))
            if why := self._why_it_stays(row_id, rows[number]):
                block.staying.append(self._item("stays", row_id, why))
            elif number in cited:
                block.staying.append(self._item("stays", row_id, _CITED))
            elif formula_ties.counts_from_top(number, rows[number]):
                block.staying.append(self._item(UNMOVABLE, row_id, _COUNTS_FROM_TOP))
            elif row_id in block.rows:
                block.namesakes.append(month)
            else:
                block.rows[row_id] = OldRow(number, month, block.columns.row(rows[number]))
        self._leave_doubles(block)
        self._leave_unsent(block)
        return block

    def _read(self, places: Places) -> tuple[dict[int, Cells], set[int]]:
        """Return these rows, and the numbers of any that they or their neighbours cite."""
        tab = self.reader.tab
        read = read_in_place(self.reader, places, deleting.neighbours(tab, places))
        rows = {number: read[number] for number in places}
        return rows, formula_ties.cited_rows(tab, read.values())

    def _old_rows(self, window: range) -> Iterator[tuple[int, str, int]]:
        """Yield the number, id and month of each old row. One with no date goes by its arrival."""
        if not window:
            return
        areas = []
        for column in [self.reader.columns[ID], *self._date_columns()]:
            cells = filters.column_range(self.reader.tab.sheet_id, window, column)
            areas.append({"gridRange": cells})
        ids, *dates = self.reader.read(areas)
        for offset, id_cells in enumerate(ids):
            row_id = as_text(value_at(id_cells, 0))
            if not row_id or is_total_label(row_id):
                continue
            values = [value_at(grid[offset], 0) for grid in dates if offset < len(grid)]
            month = self._month_in(values) or self.arrivals.month_of(row_id)
            if month is not None and month < self.before:
                yield window[offset], row_id, month

    def _date_columns(self) -> list[int]:
        columns = []
        for table in self.archives.live.tables:
            if table.date_column and table.fields[table.date_column].key in self.reader.columns:
                columns.append(self.reader.columns[table.fields[table.date_column].key])
        return list(dict.fromkeys(columns))

    def _month_in(self, values: list[object]) -> int | None:
        """Return the first day of the month of the first date among these values."""
        for value in values:
            day = times.day_in_cell(value, self.archives.live.maker.zone)
            if day is not None:
                return periods.start(day, "month")
        return None

    def _why_it_stays(self, row_id: str, cells: Cells) -> str:
        """Return why a row cannot be moved yet, or ""."""
        if row_id in self.arrivals.scrambled:
            return _SCRAMBLED
        for cell in cells.values():
            if _WAITING in cell.get("note", "") and readback.read_cell(cell).value is None:
                return _UNANSWERED
        if formula_ties.fills_other_rows(cells):
            return _SPILLS
        return ""

    def _leave_unsent(self, block: Block) -> None:
        """Leave out the rows that a push has yet to send, since it sees only the live tab."""
        for name, push in self.pushes.items():
            places = {row.number: row_id for row_id, row in block.rows.items()}
            if not places:
                return
            for number in sorted(push.among(self.reader.session, places)):
                del block.rows[places[number]]
                block.staying.append(self._item(UNSENT, places[number], _UNSENT.format(name)))

    def _leave_doubles(self, block: Block) -> None:
        """Leave out the rows that an archive has already, as after an old version is restored."""
        for spreadsheet in self.archives.to_search(block.rows):
            with self.archives.visit(spreadsheet, to_change=False) as archive:
                reader = archive.reader([archive.opened_for.id_field])
                doubles = self._doubles(reader, block) if reader else set()
            for row_id in sorted(doubles):
                del block.rows[row_id]
                block.staying.append(doubled(self.archives.live.label, row_id, spreadsheet))

    def _doubles(self, archive: TabReader, block: Block) -> set[str]:
        """Return the ids of the block's rows that this archive has."""
        places = places_by_id(archive, block.rows)
        if not self.archives.live.is_shared:
            return set(places.values())
        keys = {field.key for field in block.columns.at}
        columns = {key: at for key, at in archive.tab.tags.items() if key in keys}
        rows = read_in_place(archive, places)
        doubles = set()  # two tables' rows can have one id, so their values must match too
        for number, row_id in places.items():
            there = copies.shown_checksum(copies.by_key(columns, rows[number]))
            if there == copies.shown_checksum(block.rows[row_id].cells):
                doubles.add(row_id)
        return doubles

    def _item(self, kind: str, row_id: str, why: str) -> Item:
        return Item(kind=kind, tab=self.archives.live.label, id=row_id, detail=why)


def doubled(label: str, row_id: str, spreadsheet: str) -> Item:
    """Return the report's line for a live row that an archive has too."""
    detail = f"It is in the archive {spreadsheet} too. Delete one of the two rows."
    return Item(kind=DOUBLED, tab=label, id=row_id, detail=detail)
