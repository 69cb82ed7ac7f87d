"""Fills the waiting cells of one block's rows, from what those rows now hold in the sheet.

So a row needs no stored body, and a person's correction of it counts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from sheethook.config.tables import Table
from sheethook.jobs.lookups.waiting_row import WaitingRow, empty_cells
from sheethook.rows.keyed import KeyedRow, KeyState
from sheethook.rows.lookups import Asker
from sheethook.sheet import pinning
from sheethook.sheet.editing import PinnedRows, RowEdits, edit_rows
from sheethook.sheet.readback import Line
from sheethook.sheet.tab_reader import TabReader
from sheethook.store import keys
from sheethook.store.register import BLANK, Block, Entry
from sheethook.tables import rollover
from sheethook.tables.closed_periods import is_closed
from sheethook.tables.expected import KEYS_AT_ONCE
from sheethook.tables.find import find_numbers
from sheethook.tables.tab import TableTab


class Filled(NamedTuple):
    """What one call has filled."""

    rows: int
    is_done: bool  # the block has no other row that can be filled


@dataclass(frozen=True)
class Filler:
    """Fills the cells that are empty for want of a lookup. It never replaces a value."""

    tab: TableTab
    table: Table
    block: Block
    asker: Asker
    _states: dict[str, KeyState] = field(default_factory=dict)  # by path

    def fill_some(self) -> Filled:
        """Make one write, if any row has a cell to fill."""
        entries = self._entries_with_blanks()
        tabs = rollover.every_tab(self.tab) if entries else []
        for tab in tabs:
            reader = tab.reader(self.table.all_fields)
            if reader is None:
                continue
            reader.require_id()
            limit = pinning.max_rows(reader.tab, reader.columns.values())
            places = dict(islice(self._fillable(tab, reader, entries), limit))
            if places:
                self._write(reader, places, entries)
                is_done = tab is tabs[-1] and len(places) < limit
                return Filled(len(places), is_done)
        return Filled(0, is_done=True)

    def _entries_with_blanks(self) -> dict[str, Entry]:
        """Return, by id, the entries of the rows that may have a waiting cell."""
        found: dict[str, Entry] = {}
        for entry in self.block.entries:
            if entry.scrambled or (entry.recheck and entry.id in found):
                continue
            may_wait = any(self._may_wait(entry, name) for name in self.table.lookups)
            if may_wait and not is_closed(self.tab, self.table, entry.received_at, entry.dates):
                found[entry.id] = entry
        return found

    def _may_wait(self, entry: Entry, name: str) -> bool:
        """Return whether the lookup's cell may be empty, in a row that has something to match."""
        fields = self.table.fields
        if entry.recheck:  # it lists the cells of an update, and not what they hold
            return fields[name].key in entry.checksums
        if not entry.checksums:  # it was adopted
            return True
        if entry.checksums.get(fields[name].key, BLANK) != BLANK:
            return False
        return any(fields[one].key in entry.checksums for one in self.table.lookups[name].operands)

    def _fillable(
        self, tab: TableTab, reader: TabReader, entries: dict[str, Entry]
    ) -> Iterator[tuple[int, str]]:
        """Yield the number and id of each row that has a cell to write, reading a few at a time."""
        wanted = {row_id: entry.checksums for row_id, entry in entries.items()}
        columns = self._columns(reader)
        found = iter(find_numbers(tab, self.table, reader, wanted).items())
        while group := list(islice(found, pinning.MAX_ROWS)):
            places = {numbers[0]: row_id for row_id, numbers in group}
            lines = reader.cells(places)
            waiting = {}
            for number, row_id in places.items():
                if empty_cells(self.table, columns, lines[number]):
                    waiting[number] = row_id
            self._load_states([entries[row_id] for row_id in waiting.values()])
            for number, row_id in waiting.items():
                if self._row(entries[row_id], columns, lines[number]).to_write:
                    yield number, row_id

    def _load_states(self, entries: list[Entry]) -> None:
        paths = [path for path in map(self._key_of, entries) if path]
        for first in range(0, len(paths), KEYS_AT_ONCE):
            self._states.update(keys.load(self.tab.db, paths[first : first + KEYS_AT_ONCE]))

    def _key_of(self, entry: Entry) -> str:
        """Return the path of the row's key, or "". Events may have built on an imported row."""
        if keys.is_key(entry.origin):
            return entry.origin
        if not self.table.version:
            return ""
        key = entry.id.rpartition("#")[0] if self.table.each else entry.id
        return keys.path(self.tab.spreadsheet, self.table.name, key)

    def _write(self, reader: TabReader, places: dict[int, str], entries: dict[str, Entry]) -> None:
        """Write the cells, and commit the rows' answers with them."""
        columns = self._columns(reader)

        def decide(pinned: PinnedRows) -> RowEdits:
            cells = {}
            changed: dict[str, dict[str, KeyedRow]] = {}  # by path and id
            for number, row_id in pinned.places.items():
                entry = entries[row_id]
                row = self._row(entry, columns, pinned.lines[number])
                cells[number] = row.to_write
                row.record_in_entry()
                if row.is_keyed:
                    changed.setdefault(self._key_of(entry), {})[row_id] = row.recorded_in_key()
            for path, rows in changed.items():
                self._states[path] = self._states[path].with_rows(rows)
            saved = [keys.saved(path, self._states[path]) for path in sorted(changed)]
            return RowEdits(cells, [*self.block.rewritten(), *saved])

        edit_rows(reader, places, columns.values(), decide)

    def _columns(self, reader: TabReader) -> dict[str, int]:
        """Return where the tab has each of the table's columns of values, by name."""
        columns = {}
        for name, column in self.table.fields.items():
            if column.key in reader.columns and not self.table.columns[name].formula:
                columns[name] = reader.columns[column.key]
        return columns

    def _row(self, entry: Entry, columns: dict[str, int], line: Line) -> WaitingRow:
        state = self._states.get(self._key_of(entry), KeyState())
        return WaitingRow(self.table, self.tab.maker, self.asker, entry, state, columns, line)
