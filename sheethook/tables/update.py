"""Writes the changed cells of keyed rows that exist, without losing what a person typed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sheethook.cloud.firestore import Change
from sheethook.config.tables import Table
from sheethook.errors import Refused
from sheethook.rows.build import RowMaker
from sheethook.sheet import overwrite, pinning
from sheethook.sheet.readback import Line, ReadCell
from sheethook.sheet.tab_reader import TabReader
from sheethook.sheet.writer import WriterSession, refused_for_good
from sheethook.store.plans import Edit, Pins, Plan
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


@dataclass(frozen=True)
class Update:
    """As many of one tab's changed rows as one write can take."""

    tab: TableTab
    table: Table
    reader: TabReader
    rows: list[PlacedRow]
    columns: set[int]  # those that it may change
    record: Recorder

    @property
    def places(self) -> dict[int, str]:
        return {number: desired.entry.id for number, desired in self._by_number().items()}

    def decide(self, pins: Pins, lines: dict[int, Line]) -> tuple[Edit, list[Change]]:
        """Return the edit of the rows as they were read, and what to commit once it has landed.

        Raises NeedsPerson if a row holds another row's cells.
        """
        desired_at = self._by_number()
        about_to_change = []
        for number, desired in desired_at.items():
            about_to_change.append((desired.entry.id, desired.as_left, lines[number]))
        ScrambledRows(self.tab, self.table, self.reader).guard(about_to_change)

        rollbacks = load_rollbacks(self.tab, self.table, self.reader).following()
        cells = {}
        written = {}
        for number, desired in desired_at.items():
            update = row_update(self.reader, self.tab.maker, desired, lines[number])
            written[desired.name] = update.written
            if update.cells:
                cells[number] = update.cells
        changes = self.record([written[desired.name] for desired, _ in self.rows], rollbacks.last)
        changes.append(self.tab.register(self.table).recorded(rollbacks))
        return Edit(pins=pins, rows=cells, revisions=revisions_of(self.table, rollbacks)), changes

    def _by_number(self) -> dict[int, DesiredRow]:
        desired_at = {}
        for desired, numbers in self.rows:
            for number in numbers:
                desired_at[number] = desired
        return desired_at


def updates_of(
    tab: TableTab, table: Table, rows: list[PlacedRow], record: Recorder
) -> Iterator[Update]:
    """Yield the updates of these rows, after adding any column that a new value needs.

    Each must be written before the next is asked for, since that starts from the tab's revision.
    """
    changing, filling = _fields_changed(desired for desired, _ in rows)
    left = sorted(rows, key=lambda placed: placed.numbers)
    while left:
        reader = tab.reader_with([table.id_field, *filling], changing)
        columns = {reader.columns[field.key] for field in changing if field.key in reader.columns}
        count = pinning.count_for_one_edit(reader.tab, (one.numbers for one in left), columns)
        yield Update(tab, table, reader, left[:count], columns, record)
        left = left[count:]


def write_together(updates: Sequence[Update]) -> None:
    """Write the updates of different tabs, with one call each to pin, to read and to write.

    If a row or a column of any tab moves meanwhile, none is written and Moved is raised.
    """
    session = updates[0].tab.session
    pins = session.pin_together([one.reader.area(one.places, one.columns) for one in updates])
    lines = TabReader.cells_together({one.reader: one.places for one in updates})
    edits = []
    changes = []
    for update, own_pins, own_lines in zip(updates, pins, lines, strict=True):
        edit, own_changes = update.decide(own_pins, own_lines)
        edits.append(edit)
        changes += own_changes
    try:
        session.write(Plan(edit=edits[0], other_edits=edits[1:], changes=changes))
    except Refused:
        _try_unchanged(session, list(map(_unchanged, edits, lines)))
        raise


def _fields_changed(rows: Iterable[DesiredRow]) -> tuple[list[Field], list[Field]]:
    """Return the fields that these rows' updates may change, and those that they give a value."""
    changing: dict[Field, None] = {}
    filling: dict[Field, None] = {}
    for desired in rows:
        changing |= dict.fromkeys(fields_involved(desired))
        for field, cell in desired.row.items():
            if field.key in desired.changed:
                changing[field] = None
                if cell.value is not None:
                    filling[field] = None
    return list(changing), list(filling)


def _unchanged(edit: Edit, lines: dict[int, Line]) -> Edit:
    """Return the edit of the same cells that writes back what they hold now."""
    rows = {}
    for number, columns in edit.rows.items():
        rows[number] = {n: overwrite.unchanged(lines[number].get(n, ReadCell())) for n in columns}
    return Edit(pins=edit.pins, rows=rows)


def _try_unchanged(session: WriterSession, edits: list[Edit]) -> None:
    """Write edits that change nothing. If those too are refused, no event is at fault."""
    try:
        session.write(Plan(edit=edits[0], other_edits=edits[1:]))
    except Refused as refusal:
        raise refused_for_good(refusal) from None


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
