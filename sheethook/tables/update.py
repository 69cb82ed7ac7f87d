"""Writes the changed cells of keyed rows that exist, without losing what a person typed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from sheethook.batching import groups
from sheethook.cloud.firestore import Change
from sheethook.config.tables import Table
from sheethook.errors import Refused
from sheethook.rows.build import RowMaker
from sheethook.sheet import overwrite, pinning
from sheethook.sheet.editing import PinnedRows, RowEdits, edit_rows
from sheethook.sheet.readback import Line, ReadCell
from sheethook.sheet.tab_reader import TabReader
from sheethook.sheet.writer import refused_for_good
from sheethook.store.plans import Edit, Plan
from sheethook.store.register import checksums_with_blanks
from sheethook.tables.corrected_calcs import CorrectedCalcs, fields_involved
from sheethook.tables.desired import DesiredRow
from sheethook.tables.rollbacks import load_rollbacks, revisions_of
from sheethook.tables.scrambled_rows import ScrambledRows
from sheethook.tables.tab import TableTab
from sheethook.values.cells import Cell
from sheethook.values.fields import Field

# Takes the updated rows and the revision of their update. Gives what to commit once it has landed.
Recorder = Callable[[list[DesiredRow], int], list[Change]]


class PlacedRow(NamedTuple):
    """A desired row, and the rows of the tab that have its id. A person may have copied it."""

    desired: DesiredRow
    numbers: list[int]


def update_rows(tab: TableTab, table: Table, rows: list[PlacedRow], record: Recorder) -> None:
    """Update these rows in one write, after adding any column that a new value needs.

    Together they must have at most `pinning.MAX_ROWS` row numbers. They take several writes if the
    tab lacks the room for all their pins.
    """
    changing: list[Field] = []
    filling: list[Field] = []
    for desired, _ in rows:
        changing += fields_involved(desired)
        for field, cell in desired.row.items():
            if field.key in desired.changed:
                changing.append(field)
                if cell.value is not None:
                    filling.append(field)
    reader = tab.reader_with([table.id_field, *filling], changing)
    columns = [reader.columns[field.key] for field in changing if field.key in reader.columns]
    update = _Update(tab, table, reader, rows, record)
    limit = pinning.max_rows(reader.tab, [reader.columns[table.id_field.key], *columns])
    if len(update.places) > limit and len(rows) > 1:
        for group in groups(rows, lambda one: len(one.numbers), limit, limit):
            update_rows(tab, table, group, record)
        return
    edit_rows(reader, update.places, set(columns), update.decide, on_refusal=update.try_unchanged)


@dataclass(frozen=True)
class _Update:
    """One write of updated rows."""

    tab: TableTab
    table: Table
    reader: TabReader
    rows: list[PlacedRow]
    record: Recorder

    @property
    def places(self) -> dict[int, str]:
        return {number: desired.entry.id for number, desired in self._by_number().items()}

    def decide(self, pinned: PinnedRows) -> RowEdits:
        """Return the cells to write. Raise NeedsPerson if a row holds another row's cells."""
        desired_at = self._by_number()
        about_to_change = []
        for number, desired in desired_at.items():
            about_to_change.append((desired.entry.id, desired.as_left, pinned.lines[number]))
        ScrambledRows(self.tab, self.table, self.reader).guard(about_to_change)

        rollbacks = load_rollbacks(self.tab, self.table, self.reader).following()
        cells = {}
        written = {}
        for number, desired in desired_at.items():
            update = row_update(self.reader, self.tab.maker, desired, pinned.lines[number])
            written[desired.name] = update.written
            if update.cells:
                cells[number] = update.cells
        changes = self.record([written[desired.name] for desired, _ in self.rows], rollbacks.last)
        changes.append(self.tab.register(self.table).recorded(rollbacks))
        return RowEdits(cells, changes, revisions_of(self.table, rollbacks))

    def try_unchanged(self, pinned: PinnedRows, refused: Edit) -> None:
        """Write back what the cells hold now. If that too is refused, no event is at fault."""
        rows = {}
        for number, columns in refused.rows.items():
            line = pinned.lines[number]
            rows[number] = {n: overwrite.unchanged(line.get(n, ReadCell())) for n in columns}
        try:
            self.tab.session.write(Plan(edit=Edit(pins=refused.pins, rows=rows)))
        except Refused as refusal:
            raise refused_for_good(refusal) from None

    def _by_number(self) -> dict[int, DesiredRow]:
        desired_at = {}
        for desired, numbers in self.rows:
            for number in numbers:
                desired_at[number] = desired
        return desired_at


class RowUpdate(NamedTuple):
    """What brings one row up to date."""

    cells: dict[int, Cell]  # by column
    written: DesiredRow  # to record


def row_update(reader: TabReader, maker: RowMaker, desired: DesiredRow, line: Line) -> RowUpdate:
    """Return the update of one row. Its calcs follow any input that a person has corrected."""
    there = {key: line.get(column, ReadCell()) for key, column in reader.columns.items()}
    last_written = (desired.as_imported or {}) | (desired.last_written or {})
    planned = {}
    for key, new in desired.changed.items():
        if key not in there:
            continue
        if cell := overwrite.cell_to_write(there[key], last_written.get(key), new):
            planned[key] = cell
    calcs = CorrectedCalcs(maker, desired, there, planned)
    cells = {reader.columns[key]: cell for key, cell in calcs.cells_to_write().items()}
    if calcs.results:
        desired = replace(desired, calculated=checksums_with_blanks(calcs.results))
    return RowUpdate(cells, desired)
