"""Makes the rows of a tab in a spreadsheet: from imported lines, and from the states of keys."""

import json
from collections.abc import Callable, Iterable
from datetime import tzinfo
from functools import cached_property
from typing import Any

from sheethook.config.tables import Table
from sheethook.rows import carry_over, extract
from sheethook.rows.build import Row, RowMaker
from sheethook.rows.extract import WHOLE, Value, Values
from sheethook.rows.keyed import KeyState
from sheethook.rows.ranks import BEFORE_ANY_EVENT
from sheethook.senders.provider import Provider
from sheethook.values import cells, fields
from sheethook.values.cells import Cell

# About how many bytes a cell adds to a request, besides its content.
_FORMATTED_CELL_BYTES = 100
_PLAIN_CELL_BYTES = 26
_EMPTY_CELL_BYTES = 4


class TabRowMaker(RowMaker):
    """A row maker that knows its tab's headers. It reads them only for an imported line."""

    def __init__(
        self,
        zone: tzinfo,
        sender: Provider,
        keys: Iterable[str],
        read_automatic_headers: Callable[[], list[str]],
    ) -> None:
        super().__init__(zone, sender, keys)
        self._read_automatic_headers = read_automatic_headers

    def row(
        self,
        table: Table,
        row_id: str,
        values: Values,
        *,
        imported: bool = False,
        removed: bool = False,
    ) -> Row:
        """Return the row's cells by field, the id first.

        A file's header finds an automatic column regardless of case and spacing.
        """
        if imported and WHOLE in values:
            values = self._spelt_as_in_tab(values)
        return super().row(table, row_id, values, imported=imported, removed=removed)

    def line_cells(self, table: Table, line: dict[str, Any]) -> dict[str, Cell]:
        """Return the cells of the columns that a file's line has, by name or automatic header."""
        row = self.line_row(table, line)
        if table.columns:
            return {name: row[table.fields[name]] for name in line if name in table.fields}
        return {own.header: cell for own, cell in row.items() if fields.is_automatic(own.key)}

    def line_row(self, table: Table, line: dict[str, Any]) -> Row:
        """Return the row that a file's line makes, with no id."""
        values = (extract.imported(table, "", line).rows or {})[""]
        return self.row(table, "", values, imported=True)

    def keyed_row(self, table: Table, state: KeyState, row_id: str) -> Row:
        """Return a row from its state as stored, with each cell as it was last written."""
        known = carry_over.as_written(state.rows[row_id], table, self, table.name)
        removed = state.is_removed(table, row_id)
        return super().row(table, row_id, known.values(table), removed=removed)

    def updated_row(self, table: Table, state: KeyState, row_id: str) -> Row:
        """Return a row from a state that was made ready for today's settings, and then changed."""
        removed = state.is_removed(table, row_id)
        return super().row(table, row_id, state.rows[row_id].values(table), removed=removed)

    def size(self, row: Row) -> int:
        """Return about how many bytes the row adds to a request, where each column has a cell."""
        size = _EMPTY_CELL_BYTES * max(len(row), self.width)
        contents = []
        for cell in row.values():
            if cell != cells.EMPTY:
                contents.append(cell[:3])  # its value, pattern and note
                size += _FORMATTED_CELL_BYTES if cell.pattern else _PLAIN_CELL_BYTES
        return size + len(json.dumps(contents)) - len(", ") * max(len(contents), 1)

    def _spelt_as_in_tab(self, values: Values) -> Values:
        """Return an imported line under the tab's headers, unless two names would then be one."""
        line = values[WHOLE].data
        respelt = {}
        for name, text in line.items():
            respelt[self._headers.get(fields.loose(name), name)] = text
        if len(respelt) < len(line):
            return values
        return {WHOLE: Value(respelt)}

    @cached_property
    def _headers(self) -> dict[str, str]:
        """The headers of the automatic columns, by their loose spelling."""
        return {fields.loose(header): header for header in self._read_automatic_headers()}


def source_cells(table: Table, state: KeyState, row_id: str, row: Row) -> dict[str, Cell]:
    """Return the cells that events have had a say in, by field key. The rest are a person's."""
    known = state.rows[row_id]
    from_events = set(known.last_written or ())
    from_before = set()  # the row had these cells when it was adopted or imported
    for name, field in table.fields.items():
        fact = known.facts.get(table.stored_names[name])
        if fact is None:
            continue
        if fact.rank == BEFORE_ANY_EVENT:
            from_before.add(field.key)
        else:
            from_events.add(field.key)
    return _cells_from_events(row, from_events, from_before)


def _cells_from_events(row: Row, from_events: set[str], from_before: set[str]) -> dict[str, Cell]:
    ours = {}
    for field, cell in row.items():
        if field.key == fields.ID or cell.formula or field.key in from_before:
            continue
        if cell != cells.EMPTY or field.key in from_events or fields.is_automatic(field.key):
            ours[field.key] = cell
    return ours
