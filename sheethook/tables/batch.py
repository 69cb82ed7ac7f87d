"""One batch of the drain: choose events, make their rows, apply the updates, insert the rest.

`take` does the first two together, since only its rows show whether an event fits. `apply_updates`
and `insert` do the other two.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sheethook.cloud.firestore import Change, Database
from sheethook.config.schema import Config
from sheethook.config.tables import Table
from sheethook.rows.build import RowMaker
from sheethook.rows.event_rows import EventRows, rows_for
from sheethook.rows.extract import Extracted, Extraction
from sheethook.rows.lookups import Asker
from sheethook.senders.bodies import Unreadable
from sheethook.sheet import pinning
from sheethook.sheet.writer import WriterSession
from sheethook.store.chunks import Damaged
from sheethook.store.events import MAX_PENDING_BYTES, Events, StoredEvent, state_after
from sheethook.store.plans import Insert, Plan
from sheethook.store.tables import TableRecord
from sheethook.tables.contributions import EVENT_BYTES, Contribution, ContributionMaker
from sheethook.tables.desired import RowName
from sheethook.tables.lookup_tabs import LookupTabs
from sheethook.tables.record_keeper import RecordKeeper
from sheethook.tables.stored_events import read_inputs
from sheethook.tables.tab import TableTab
from sheethook.tables.trial import trial_plan
from sheethook.tables.upsert import Upsert, apply_updates
from sheethook.values.expressions import ExpressionFailed
from sheethook.values.fields import ID

# Google advises requests of 2 MB, and sets no limit.
# https://developers.google.com/workspace/sheets/api/limits
BATCH_BYTES = 4_000_000
BATCH_UPDATES = pinning.MAX_ADJACENT_ROWS  # which take one write, or three if they are scattered
# Events are read in groups, which share the calls that get the states of their keys. The groups
# start small, since a batch may soon be full, and double up to the limits.
FIRST_AHEAD_EVENTS = 100
AHEAD_EVENTS = 500
AHEAD_BYTES = 2**20


@dataclass
class _Candidate:
    """A pending event that has been read, and may join the batch."""

    stored: StoredEvent
    rows: EventRows
    unreadable: str = ""  # why its body cannot be read, if it cannot
    contributions: list[Contribution] = field(default_factory=list)

    @property
    def extraction(self) -> Extraction:
        return self.rows.extraction

    @property
    def size(self) -> int:
        """About how many bytes its rows add to the batch."""
        return sum(contribution.size for contribution in self.contributions)

    @property
    def updates(self) -> set[RowName]:
        """Its rows that were written before, which an update would have to pin."""
        names = set()
        for contribution in self.contributions:
            for desired in contribution.rows:
                if desired.was_written:
                    names.add(desired.name)
        return names

    @property
    def has_rows(self) -> bool:
        """Whether it gives any table a row, now or in an earlier batch."""
        if self.stored.tables_written:
            return True
        if any(contribution.rows for contribution in self.contributions):
            return True
        return any(one.rows and one.is_wanted for one in self.extraction.taken)


@dataclass(frozen=True)
class _Upserts:
    """A batch's upserts, one for each tab that it has opened.

    They are apart from the builder so that no cycle keeps a written batch in memory.
    """

    config: Config
    db: Database
    session: WriterSession
    by_label: dict[str, Upsert] = field(default_factory=dict)

    def load(self, table: Table) -> Upsert:
        """Return the upsert of a table's tab, which is opened the first time."""
        if table.label not in self.by_label:
            tab = TableTab.load(self.config, self.db, self.session, table)
            self.by_label[table.label] = Upsert(tab)
        return self.by_label[table.label]

    def load_tab(self, table: Table) -> TableTab:
        return self.load(table).tab

    def load_maker(self, table: Table) -> RowMaker:
        return self.load_tab(table).maker


class BatchBuilder:
    """Builds and writes one batch of events, under their spreadsheet's lease.

    `records` are those of every table that the events' sources feed.
    """

    def __init__(
        self,
        config: Config,
        spreadsheet: str,
        events: Events,
        session: WriterSession,
        records: Mapping[str, TableRecord],
    ) -> None:
        self._config = config
        self._events = events
        self._session = session
        self.asker = Asker(LookupTabs(config, session, spreadsheet).list_for)
        self._upserts = _Upserts(config, events.db, session)
        load_tab = self._upserts.load_tab
        self._contributions = ContributionMaker(config, events, records, load_tab, self.asker)
        self._keepers = {
            name: RecordKeeper(config.tables[name], record) for name, record in records.items()
        }
        self._planned: list[Insert] = []  # one for each tab whose updates are applied
        self._outcomes: list[Change] = []  # each moves one event out of the pending state
        self._replayed: list[_Candidate] = []
        self._bytes = 0  # of its rows
        self._body_bytes = 0  # of its events
        self._updates: set[RowName] = set()
        self.counts: Counter[str] = Counter()  # of its events, by the state that they end in
        self.held: list[str] = []  # the paths of the events that it holds
        self.tabs: set[str] = set()  # the labels of those for which it has rows

    @property
    def fullness(self) -> float:
        """The fraction of the batch's room that is used. It is never zero."""
        return max(
            self._bytes / BATCH_BYTES,
            self._body_bytes / MAX_PENDING_BYTES,
            len(self._updates) / BATCH_UPDATES,
            1e-6,
        )

    def take(self, page: Sequence[StoredEvent]) -> list[StoredEvent]:
        """Add the first events, as many as the batch has room for, and return them."""
        taken: list[StoredEvent] = []
        for group in self._read_ahead(page):
            self._load_keys(group)
            for candidate in group:
                self._make_rows(candidate)
                if not self._has_room_for(candidate):
                    return taken
                self._add(candidate)
                taken.append(candidate.stored)
        return taken

    def apply_updates(self) -> None:
        """Update the rows that each tab already has, and plan the insert of its other rows."""
        upserts = self._upserts.by_label.values()
        apply_updates(upserts)
        self._planned = [upsert.plan_inserts() for upsert in upserts]

    def insert(self) -> None:
        """Insert the rows that `apply_updates` did not find, and end the events, in one write."""
        inserts = []
        changes = list(self._outcomes)
        for insert in self._planned:
            if insert.rows:
                inserts.append(insert)
            else:
                changes += insert.changes
        changes += self._replay_results(inserts)
        for keeper in self._keepers.values():
            changes += keeper.changes()
        self._session.write(Plan(inserts=inserts, changes=changes), is_last=True)
        for upsert in self._upserts.by_label.values():
            upsert.note_positions()

    def trial(self) -> Plan:
        """Return a dummy of the batch, which tells a bad event from a bad sheet."""
        return trial_plan(self._upserts.by_label.values())

    def _read_ahead(self, page: Sequence[StoredEvent]) -> Iterator[list[_Candidate]]:
        """Read the events a group at a time. Stop at an array, which the drain must split first."""
        group: list[_Candidate] = []
        size = 0
        room = FIRST_AHEAD_EVENTS
        for stored in page:
            if stored.is_array:
                break
            group.append(self._read(stored))
            size += stored.size
            if len(group) == room or size > AHEAD_BYTES:
                yield group
                group = []
                size = 0
                room = min(2 * room, AHEAD_EVENTS)
        if group:
            yield group

    def _read(self, stored: StoredEvent) -> _Candidate:
        try:
            inputs = read_inputs(self._config, self._events, stored)
            return _Candidate(stored, rows_for(inputs, self._upserts.load_maker))
        except (Damaged, Unreadable) as error:
            no_rows = EventRows(Extraction(), self._upserts.load_maker)
            return _Candidate(stored, no_rows, unreadable=str(error))

    def _load_keys(self, group: list[_Candidate]) -> None:
        upcoming: list[Extracted] = []
        for candidate in group:
            upcoming += candidate.extraction.taken
        self._contributions.load_keys(upcoming, now=group[0].stored.received_at)

    def _make_rows(self, candidate: _Candidate) -> None:
        """Make the event's rows for each table that lacks them. A failure stops only its table."""
        stored = candidate.stored
        for extracted in candidate.extraction.taken:
            name = extracted.reader.name
            if name in stored.tables_written:
                continue
            try:
                contribution = self._contributions.make(
                    stored, candidate.rows, extracted, candidate.contributions
                )
            except ExpressionFailed as error:
                candidate.extraction.failed[name] = str(error)
            else:
                candidate.contributions.append(contribution)

    def _has_room_for(self, candidate: _Candidate) -> bool:
        """Return whether the event fits. The first always does, so that the drain moves on."""
        if not self._outcomes or candidate.unreadable:
            return True
        to_pin = len(self._updates) + len(candidate.updates - self._updates)
        return self._bytes + candidate.size <= BATCH_BYTES and to_pin <= BATCH_UPDATES

    def _add(self, candidate: _Candidate) -> None:
        """Put the event's rows in the batch, or hold the event if it cannot be written."""
        stored = candidate.stored
        size = candidate.size
        self._body_bytes += stored.size
        if candidate.unreadable:
            self._end(stored.hold(candidate.unreadable))
            return
        if size > EVENT_BYTES:
            self._end(stored.hold("its rows are too large for one request to Sheets"))
            return
        self._bytes += size
        self._updates |= candidate.updates
        for contribution in candidate.contributions:
            self._keep(stored, contribution)
        self._note_fields(candidate)
        if stored.is_replayed:
            self._replayed.append(candidate)
        outcome = stored.finish(
            has_rows=candidate.has_rows,
            failed=candidate.extraction.failed,
            passed_over=candidate.extraction.passed_over,
        )
        self._end(outcome)

    def _keep(self, stored: StoredEvent, contribution: Contribution) -> None:
        extracted = contribution.extracted
        # With no row, a replay can still give it one if `where` comes to want it.
        row_ids = extracted.rows if extracted.is_wanted or contribution.rows else None
        done = stored.wrote(extracted.reader.name, list(row_ids or ()))
        self._upserts.load(extracted.table).add(contribution.rows, contribution.states, done)
        self._contributions.keep(contribution)
        if contribution.rows:
            self.tabs.add(extracted.table.label)

    def _note_fields(self, candidate: _Candidate) -> None:
        """Tell each table's record which fields the event has. An old one may lack newer ones."""
        is_old = candidate.stored.is_replayed
        for keeper in self._keepers.values():
            keeper.saw_filters(candidate.extraction, may_lack=is_old)
        for contribution in candidate.contributions:
            keeper = self._keepers[contribution.table.name]
            keeper.saw_extracted(contribution.extracted, may_lack=is_old or contribution.is_update)
            if contribution.is_update and not is_old:
                keeper.saw_update(contribution.extracted)
            if contribution.has_times:
                keeper.wrote_times(self._session.read_layout().time_zone)

    def _end(self, outcome: Change) -> None:
        """Keep the change that ends an event, to be committed with the batch, and count it."""
        path, _ = outcome
        state = state_after(outcome)
        self._outcomes.append(outcome)
        self.counts[state] += 1
        if state == "held":
            self.held.append(path)

    def _replay_results(self, inserts: list[Insert]) -> list[Change]:
        """Return the changes that say, for each replayed event, whether it changes the sheet."""
        inserted = set()
        for insert in inserts:
            inserted.update({(insert.label, str(row[ID].value)) for row in insert.rows})
        results = []
        for candidate in self._replayed:
            changed = any(one.changes_the_tab(inserted) for one in candidate.contributions)
            results.append(candidate.stored.replayed_with(changed=changed))
        return results
