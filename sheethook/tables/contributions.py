"""Makes the desired rows that each event of a batch contributes to each table."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from sheethook.config.schema import Config
from sheethook.config.tables import Table
from sheethook.rows import file_updates, merging
from sheethook.rows.event_rows import EventRows
from sheethook.rows.extract import Extracted
from sheethook.rows.file_updates import FileUpdate
from sheethook.rows.keyed import KeyState
from sheethook.rows.lookups import Asker
from sheethook.store import keys, packing
from sheethook.store.events import Events, StoredEvent
from sheethook.store.register import Entry, dates_of
from sheethook.store.tables import TableRecord
from sheethook.tables.closed_periods import AdoptedDates, is_closed
from sheethook.tables.desired import DesiredRow
from sheethook.tables.key_states import KeyStates
from sheethook.tables.row_maker import source_cells
from sheethook.tables.tab import TableTab
from sheethook.tables.touched_keys import once_written
from sheethook.values.expressions import ExpressionFailed

# The most that one event's rows may add to a request. Google sets no limit, and a request of this
# size is reported to have been accepted.
EVENT_BYTES = 9_000_000


@dataclass
class Contribution:
    """What one event adds to one table."""

    extracted: Extracted
    rows: list[DesiredRow] = field(default_factory=list)
    states: dict[str, KeyState] = field(default_factory=dict)  # its key's new state, by path
    size: int = 0  # in bytes; past EVENT_BYTES, no more of its rows are made
    is_update: bool = False  # its key has rows already
    is_news: bool = True  # False if its key's state knew better

    @property
    def table(self) -> Table:
        return self.extracted.table

    @property
    def has_times(self) -> bool:
        """Whether its first row has a date, which depends on the spreadsheet's time zone."""
        return bool(self.rows) and any(cell.day for cell in self.rows[0].row.values())

    def add(self, desired: DesiredRow) -> None:
        self.rows.append(desired)
        self.size += desired.entry.size

    def changes_the_tab(self, inserted: set[tuple[str, str]]) -> bool:
        """Return whether it adds or changes a row, given each inserted row's tab and id."""
        if any((self.table.label, desired.entry.id) in inserted for desired in self.rows):
            return True
        if self.table.version is None or not self.is_news or self.extracted.imported:
            return False
        return any(desired.changes_a_value for desired in self.rows)


class ContributionMaker:
    """Makes one batch's contributions. Each event of a key builds on the events kept before it."""

    def __init__(
        self,
        config: Config,
        events: Events,
        records: Mapping[str, TableRecord],
        tab_of: Callable[[Table], TableTab],
        asker: Asker,
    ) -> None:
        self._config = config
        self._events = events
        self._records = records
        self._tab_of = tab_of
        self._asker = asker
        self._states: dict[str, KeyState] = {}  # by path
        self._adopted = AdoptedDates()

    def load_keys(self, upcoming: Iterable[Extracted], now: float) -> None:
        """Load the states of the keys that these will need, with one call for each table."""
        wanted: dict[str, list[str]] = {}
        for extracted in upcoming:
            if _is_keyed(extracted) and self._key_path(extracted) not in self._states:
                wanted.setdefault(extracted.table.name, []).append(extracted.key)
        for name, table_keys in wanted.items():
            table = self._config.tables[name]
            tab = self._tab_of(table)
            states = KeyStates(self._config, self._events, tab, table, self._records[name])
            self._states |= states.load(table_keys, now)
            self._adopted.expect(table, table_keys)

    def make(
        self,
        stored: StoredEvent,
        event_rows: EventRows,
        extracted: Extracted,
        earlier: Iterable[Contribution],
    ) -> Contribution:
        """Return what the event adds to one table. Raise ExpressionFailed if it must be held.

        It builds on the event's `earlier` contributions, since merged tables share their keys.
        """
        tab = self._tab_of(extracted.table)
        if _is_keyed(extracted):
            path = self._key_path(extracted)
            state = self._states[path]
            for contribution in earlier:
                state = contribution.states.get(path, state)
            return self._keyed(tab, stored, extracted, state)
        return _appended(tab, stored, event_rows, extracted, self._asker)

    def keep(self, contribution: Contribution) -> None:
        """Let later events build on this contribution, now that the batch has taken it."""
        self._states |= contribution.states

    def _keyed(
        self, tab: TableTab, stored: StoredEvent, extracted: Extracted, before: KeyState
    ) -> Contribution:
        """Merge the event into its key's state, and make all of the key's rows from that."""
        table = extracted.table
        path = self._key_path(extracted)
        own = merging.own_state(before, extracted)
        contribution = Contribution(extracted, is_update=bool(own.rows))
        by_webhook = stored.via == "webhook"
        if extracted.says_nothing or not own.admits(extracted, by_webhook=by_webhook):
            return contribution
        if isinstance(extracted, FileUpdate):
            cells = tab.maker.line_cells(table, extracted.line.values)
            state = file_updates.taken_in(before, extracted, cells, stored.received_at)
        else:
            state = merging.taken_in(before, extracted, stored.received_at)
        contribution.is_news = state != before
        state = self._with_answers(tab, table, state)
        contribution.states[path] = state

        has_closed_row = False
        for row_id in state.rows_in_tab:
            # A row that was carried from another spreadsheet or table may be in the tab already.
            replayed = stored.is_replayed or row_id in before.rows
            desired = _keyed_row(tab, table, path, state, row_id, replayed=replayed)
            if isinstance(extracted, FileUpdate):
                desired = _with_first_line(tab, desired, extracted)
            has_closed_row |= self._is_closed(tab, desired)
            contribution.add(desired)
            if contribution.size > EVENT_BYTES:
                return contribution
        if has_closed_row and any(desired.changes_a_value for desired in contribution.rows):
            raise ExpressionFailed(f"it changes a row from before {table.closed_before}")
        contribution.size += _size_once_written(state, contribution.rows)
        return contribution

    def _with_answers(self, tab: TableTab, table: Table, state: KeyState) -> KeyState:
        """Return the state with an answer for each lookup that a row has not yet made."""
        if not table.lookups:
            return state
        rows = dict(state.rows)
        for row_id in state.rows_in_tab:
            answers = tab.maker.look_up(table, rows[row_id].values(table), self._asker)
            rows[row_id] = replace(rows[row_id], looked_up=answers)
        return replace(state, rows=rows)

    def _is_closed(self, tab: TableTab, desired: DesiredRow) -> bool:
        """Return whether the row exists, and is in a closed period or would move into one."""
        table = desired.table
        if table.closed_before is None:
            return False
        if desired.last_written is None:
            return bool(table.version) and self._adopted.is_closed(tab, table, desired.entry.id)
        for cells in (desired.last_written, desired.source_cells or {}):
            if is_closed(tab, table, desired.entry.received_at, dates_of(cells)):
                return True
        return False

    def _key_path(self, extracted: Extracted) -> str:
        table = extracted.table
        return keys.path(self._config.spreadsheet_of(table.source), table.name, extracted.key)


def _is_keyed(extracted: Extracted) -> bool:
    """Return whether its rows come from a key's state.

    An imported line that only adds its row has none. Updates then find the row by its id.
    """
    if extracted.imported:
        return isinstance(extracted, FileUpdate)
    return extracted.table.key is not None


def _with_first_line(tab: TableTab, desired: DesiredRow, update: FileUpdate) -> DesiredRow:
    """Return the row with the cells that it was imported with, which tell ours from a person's."""
    if update.line.before is None or desired.entry.id != update.line.row_id:
        return desired
    row = tab.maker.line_row(update.table, update.line.before)
    return replace(desired, as_imported={own.key: cell for own, cell in row.items()})


def _appended(
    tab: TableTab, stored: StoredEvent, event_rows: EventRows, extracted: Extracted, asker: Asker
) -> Contribution:
    """Return the contribution of an event whose rows owe nothing to earlier events."""
    table = extracted.table
    contribution = Contribution(extracted)
    for row_id in extracted.rows or ():
        answers = event_rows.look_up(extracted, row_id, asker, known={})
        row = event_rows.row(extracted, row_id, answers)
        entry = Entry(row_id, stored.path, table.label, stored.received_at, tab.maker.size(row))
        entry.looked_up = answers
        contribution.add(
            DesiredRow(table, row, entry, imported=extracted.imported, replayed=stored.is_replayed)
        )
        if contribution.size > EVENT_BYTES:
            break
    return contribution


def _keyed_row(
    tab: TableTab, table: Table, path: str, state: KeyState, row_id: str, *, replayed: bool
) -> DesiredRow:
    known = state.rows[row_id]
    row = tab.maker.updated_row(table, state, row_id)
    return DesiredRow(
        table,
        row,
        Entry(row_id, path, table.label, known.received_at, tab.maker.size(row)),
        replayed=replayed,
        source_cells=source_cells(table, state, row_id, row),
        last_written=known.last_written,
    )


def _size_once_written(state: KeyState, rows: list[DesiredRow]) -> int:
    """Return the size that the key's document will have, or raise ExpressionFailed if too large."""
    size = keys.size(once_written(state, rows))
    if size > packing.MAX_BYTES:
        raise ExpressionFailed("its key's values are too large to keep. Name fewer columns")
    return size
