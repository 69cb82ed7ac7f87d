"""Loads the states of keys, each ready to be used under today's settings."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from sheethook.config.schema import Config
from sheethook.config.tables import Table
from sheethook.rows import carry_over, merging
from sheethook.rows.keyed import KeyState
from sheethook.rows.ranks import Rank, ordering_of, rank_of
from sheethook.senders.bodies import Unreadable
from sheethook.sheet.layout import Tab
from sheethook.sheet.readback import Line, ReadCell
from sheethook.sheet.tab_reader import TabReader
from sheethook.store import keys
from sheethook.store.chunks import Damaged
from sheethook.store.events import Events, path_of
from sheethook.store.tables import Home, TableRecord
from sheethook.tables.archive.moving import end_cut_move
from sheethook.tables.archive.tabs import Archives
from sheethook.tables.find import find_rows, keys_by_id
from sheethook.tables.rebuild import DOCUMENTS_AT_ONCE
from sheethook.tables.shared_ids import Checksums
from sheethook.tables.tab import TableTab
from sheethook.values import cells
from sheethook.values.cells import Cell
from sheethook.values.expressions import ExpressionFailed

RowsInTab = dict[str, dict[str, Cell]]  # by id and column name


@dataclass(frozen=True)
class KeyStates:
    """The keys of one table, under its spreadsheet's lease."""

    config: Config
    events: Events
    tab: TableTab
    table: Table
    record: TableRecord

    def path(self, key: str) -> str:
        """Return where a key's state is saved today."""
        return keys.path(*self.record.settings.home, key)

    def load(self, wanted: Iterable[str], now: float) -> dict[str, KeyState]:
        """Return the state of each key by its path, wherever it was last saved.

        A key with no state starts from any rows that the tab has for it.
        """
        key_at = {self.path(key): key for key in wanted}
        states = self.in_todays_order(self._load_latest(key_at))
        new_keys = []
        for path, state in states.items():
            if state.rank is None and not state.rows:
                new_keys.append(key_at[path])
        for key, rows in self._rows_in_tab(new_keys).items():
            path = self.path(key)
            if states[path].erased:
                continue
            found = {}
            for row_id, there in rows.items():
                found[row_id] = carry_over.found_in_tab(self.table, there, now)
            states[path] = replace(states[path], rows=found)
        return states

    def in_todays_order(self, states: dict[str, KeyState]) -> dict[str, KeyState]:
        """Return the states. Any that was ranked under other settings is ranked again."""
        if self.table.parts:
            return self._parts_in_todays_order(states)
        ordering = ordering_of(self.table)
        stale = {path: state for path, state in states.items() if state.ordering != ordering}
        event_ids: set[str] = set()
        for state in stale.values():
            event_ids.update(rank.event for rank in carry_over.ranks_in(state))
        known = self._ranks(sorted(event_ids - {""}))
        reranked = {}
        for path, state in stale.items():
            old = state.ordering or self.record.first_ordering
            reranked[path] = carry_over.reranked(state, old, ordering, known)
        return states | reranked

    def _parts_in_todays_order(self, states: dict[str, KeyState]) -> dict[str, KeyState]:
        """Return a merged table's states, with one for each part, ranked as that part says."""
        states = {path: merging.with_parts(state, self.table) for path, state in states.items()}
        for part in self.table.parts:
            own = {path: state.parts[part.name] for path, state in states.items()}
            for path, ranked in replace(self, table=part).in_todays_order(own).items():
                parts = states[path].parts | {part.name: ranked}
                states[path] = replace(states[path], parts=parts)
        return states

    def _load_latest(self, key_at: dict[str, str]) -> dict[str, KeyState]:
        """Return each key's state by today's path, from the table's present or former homes."""
        homes = [self.record.settings.home, *self.record.former_homes]
        home_at: dict[str, Home] = {}
        choices: dict[str, list[str]] = {}
        for path, key in key_at.items():
            candidates = {keys.path(*home, key): home for home in homes}
            home_at |= candidates
            choices[path] = list(candidates)
        states = {}
        for path, (found_at, state) in keys.load_latest(self.events.db, choices).items():
            states[path] = self._from_home(state, home_at[found_at])
        return states

    def _from_home(self, state: KeyState, home: Home) -> KeyState:
        """Return the state with its cells as written. A former home's rows count as new."""
        rows = {}
        for row_id, row in state.rows.items():
            row = carry_over.as_written(row, self.table, self.tab.maker, home.table)
            if home != self.record.settings.home:
                row = replace(row, last_written=None, revisions={})
            rows[row_id] = row
        return replace(state, rows=rows)

    def _ranks(self, event_ids: list[str]) -> dict[str, Rank]:
        """Return today's rank of each event whose body is kept and gives one."""
        source = self.table.source
        sender = self.config.sources[source].sender
        ranks = {}
        for first in range(0, len(event_ids), DOCUMENTS_AT_ONCE):
            paths = [path_of(source, one) for one in event_ids[first : first + DOCUMENTS_AT_ONCE]]
            for stored in self.events.get_all(paths):
                with suppress(Damaged, Unreadable, ExpressionFailed):
                    event = self.events.open(stored, sender)
                    ranks[stored.id] = rank_of(self.table, stored.id, event)
        return ranks

    def _rows_in_tab(self, new_keys: list[str]) -> dict[str, RowsInTab]:
        """Return the cells of imported or adopted rows, by key."""
        table = self.table
        found = self.tab.found
        if not (new_keys and table.version and table.columns and found):
            return {}
        if not self.tab.session.may_hold_foreign_ids(found):
            return {}
        rows = self._rows_in(found, new_keys)
        archives = Archives(self.tab)
        for spreadsheet in archives.to_search(new_keys):
            end_cut_move(archives)
            with archives.visit(spreadsheet, to_change=False) as archive:
                if archive.found:
                    archived = replace(self, tab=archive)._rows_in(archive.found, new_keys)
                    for key, cells_by_id in archived.items():
                        rows[key] = cells_by_id | rows.get(key, {})
        return rows

    def _rows_in(self, found: Tab, new_keys: list[str]) -> dict[str, RowsInTab]:
        """Return the cells that one tab has for these keys, by key."""
        reader = TabReader.load(self.tab.session, found, self.table.all_fields)
        key_of = keys_by_id(self.tab, self.table, reader, set(new_keys))
        rows: dict[str, RowsInTab] = {}
        for row_id, line in self._own_lines(reader, key_of).items():
            rows.setdefault(key_of[row_id], {})[row_id] = self._cells(reader, line)
        return rows

    def _own_lines(self, reader: TabReader, ids: Collection[str]) -> dict[str, Line]:
        """Return the cells of the table's first row with each of these ids, if it has any."""
        copies = self.tab.positions.find(reader, ids, reader.cells)
        own: Mapping[str, Collection[int]] = copies
        if self.tab.is_shared and copies:
            wanted: dict[str, Checksums] = {row_id: {} for row_id in copies}
            own = find_rows(self.tab, self.table, reader, wanted, self.tab.positions)
        lines = {}
        for row_id, numbers in own.items():
            read = [copies[row_id][number] for number in numbers if number in copies[row_id]]
            if read and read[0]:
                lines[row_id] = read[0]
        return lines

    def _cells(self, reader: TabReader, line: Line) -> dict[str, Cell]:
        """Return what a row holds in the columns that events and lookups fill, by column name."""
        found = {}
        for name, field in self.table.fields.items():
            there = line.get(reader.columns.get(field.key, -1), ReadCell())
            is_value = there.value is not None and there.kind != "ERROR"
            is_needed = self.table.columns[name].expression or name in self.table.lookup_order
            if is_value and is_needed:
                found[name] = _as_cell(there)
        return found


def _as_cell(there: ReadCell) -> Cell:
    """Return a cell that was read as one that we could have written."""
    if isinstance(there.value, str | bool):
        return Cell(there.value)
    patterns = {"DATE": cells.DATE, "DATE_TIME": cells.DATETIME}
    return Cell(float(there.value), patterns.get(there.kind))
