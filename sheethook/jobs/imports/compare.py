"""Compares a file's lines with the rows that the tab has."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sheethook import exact_json
from sheethook.config.tables import Table
from sheethook.engine.job import Attempt
from sheethook.jobs.imports.file import File
from sheethook.rows.event_rows import ImportedLine, RowInputs, rows_for
from sheethook.sheet import filters
from sheethook.sheet.readback import as_text, value_at
from sheethook.sheet.tab_reader import TabReader
from sheethook.tables.archive.moving import end_cut_move
from sheethook.tables.archive.tabs import Archives
from sheethook.tables.find import find_rows
from sheethook.tables.tab import TableTab
from sheethook.values import cells, fields
from sheethook.values.fields import IMPORTED_ID, loose

SAMPLE_ROWS = 50


@dataclass(frozen=True)
class TabComparison:
    """A table's tab under the lease, seen by the names that a file's lines use for its columns."""

    table: Table
    tab: TableTab
    reader: TabReader
    archive: str = ""  # the id of its spreadsheet, if the tab is in an archive

    def id_in(self, row: Sequence[Any]) -> str:
        """Return a row's id, or "" if it has none."""
        column = self.reader.columns.get(fields.ID)
        return "" if column is None else as_text(value_at(row, column))

    def in_row(self, row: Sequence[Any], name: str) -> Any:
        """Return what a row of the tab holds under the named column."""
        column = self._column(name)
        return "" if column is None else value_at(row, column)

    def has_column(self, name: str) -> bool:
        return self._column(name) is not None

    def as_cells(self, values: dict[str, Any]) -> dict[str, Any]:
        """Return, by name, what a line's cells would hold."""
        if not self.table.columns:
            return {name: cells.untyped(value).value for name, value in values.items()}
        inputs = RowInputs([self.table], event_id="", event=ImportedLine(self.table.name, values))
        event_rows = rows_for(inputs, lambda _: self.tab.maker)
        [extracted] = event_rows.extraction.taken
        row = event_rows.row(extracted, row_id="", answers={})
        return {name: row[self.table.fields[name]].value for name in values}

    @property
    def ids(self) -> Collection[str]:
        """The ids that the tab holds. They can be used after the lease is given up."""
        return self.tab.finder.index(self.reader).keys()

    def field_key(self, name: str) -> str:
        """Return the key in the tag of the named column, or "" if the tab lacks that column."""
        column = self._column(name)
        return next((key for key, at in self.reader.columns.items() if at == column), "")

    def holds(self, row_id: str) -> bool:
        """Return whether any row of the tab or its archives has this id."""
        return row_id in self.ids or bool(self.archived([row_id]))

    def archived(self, ids: Iterable[str]) -> list[str]:
        """Return those of these ids whose rows have been archived. This needs no lease."""
        return sorted(Archives(self.tab).of(ids))

    def rows_with(self, ids: Iterable[str]) -> dict[str, list[Any]]:
        """Return the table's own row for each of these ids that the tab or an archive holds."""
        ids = list(ids)
        found = self._rows_in(self.tab, self.reader, ids)
        absent = [row_id for row_id in ids if row_id not in found]
        archives = Archives(self.tab)
        for spreadsheet in archives.to_search(absent):
            end_cut_move(archives)
            with archives.visit(spreadsheet, to_change=False) as archive:
                if reader := archive.reader(self.table.all_fields):
                    for row_id, row in self._rows_in(archive, reader, absent).items():
                        found[row_id] = self._rearranged(row, reader)
        return found

    def _rows_in(self, tab: TableTab, reader: TabReader, ids: list[str]) -> dict[str, list[Any]]:
        own = find_rows(tab, self.table, reader, {row_id: {} for row_id in ids}, tab.positions)
        return {row_id: next(iter(rows.values())) for row_id, rows in own.items()}

    def _rearranged(self, row: Sequence[Any], archive: TabReader) -> list[Any]:
        """Return an archived row with its values in the live tab's columns."""
        values: list[Any] = [""] * self.reader.tab.column_count
        for key, column in self.reader.columns.items():
            if key in archive.columns:
                values[column] = value_at(row, archive.columns[key])
        return values

    def rows_between(self, first: int, end: int) -> dict[int, list[Any]]:
        """Return, by number, those of the rows that hold anything."""
        if first >= end:
            return {}
        area = filters.area(self.reader.tab.sheet_id, startRowIndex=first, endRowIndex=end)
        [grid] = self.tab.session.sheet_reader.read([area])
        return {number: row for number, row in enumerate(grid, first) if row}

    def sample(self) -> dict[str, list[Any]]:
        """Return the last few rows by id, other than those that came from a file with no ids."""
        self.tab.positions.read_whole(self.reader)  # so the file's blocks miss no id typed before
        index = self.tab.finder.index(self.reader)
        ids = [row_id for row_id in index if not row_id.startswith(IMPORTED_ID)]
        return self.rows_with(ids[-SAMPLE_ROWS:])

    def differing_columns(self, values: dict[str, Any], row: Sequence[Any]) -> list[str]:
        """Return the names of the columns in which a line differs from a row."""
        given = self.as_cells(values)
        return [name for name in given if not is_same(given[name], self.in_row(row, name))]

    def _column(self, name: str) -> int | None:
        """Return the number of the column that a file's name stands for, if the tab has it."""
        if self.table.columns:
            return self.reader.columns.get(self.table.fields[name].key)
        exact = self.reader.columns.get(fields.automatic_key(name))
        if exact is not None:
            return exact
        return self._by_header.get(loose(name))

    @cached_property
    def _by_header(self) -> dict[str, int]:
        return {loose(header): column for column, header in enumerate(self.reader.header)}


@contextmanager
def opened(file: File, attempt: Attempt, *, again: bool = False) -> Iterator[TabComparison | None]:
    """Take the lease, and yield the tab that the file goes to, or None if there is none yet.

    A step that opens it `again` does not give way. That wait would start the step over, for ever.
    """
    context = file.context
    table = file.table
    if not again:
        context.writer.give_way()
    spreadsheet = context.config.spreadsheet_of(table.source)
    with context.writer.lease(spreadsheet, attempt.deadline) as session:
        session.focus_on(table.label)
        tab = TableTab.load(context.config, context.db, session, table)
        reader = tab.reader(table.all_fields)
        yield TabComparison(table, tab, reader) if reader else None


@contextmanager
def opened_in_turn(
    file: File, attempt: Attempt, number: int
) -> Iterator[tuple[TabComparison | None, str]]:
    """Yield the tab in this one of its archives, and that archive. Past the last, the live tab."""
    with opened(file, attempt) as live:
        if live is None or number >= len(Archives(live.tab).spreadsheets):
            yield live, ""
            return
        archives = Archives(live.tab)
        spreadsheet = archives.spreadsheets[number]
        with archives.visit(spreadsheet, to_change=False) as tab:
            reader = tab.reader(file.table.all_fields)
            yield (
                TabComparison(file.table, tab, reader, spreadsheet) if reader else None,
                spreadsheet,
            )


def comparable(value: Any) -> str:
    """Return a cell's value as text that is the same for 10, 10.0 and "10.00", and usd and USD."""
    if type(value) in (int, float):
        return f"{value:.15g}"
    number = exact_json.to_decimal(value)
    if number is not None and len(number.as_tuple().digits) <= cells.MAX_DIGITS:
        return f"{float(number):.15g}"
    return as_text(value).strip().casefold()


def is_same(one: Any, other: Any) -> bool:
    """Return whether two cells are equal. Two texts must match exactly."""
    if isinstance(one, str) and isinstance(other, str):
        return one == other
    return as_text(one) == as_text(other) or comparable(one) == comparable(other)
