"""The drain: takes a source's pending events to its spreadsheet, a batch at a time."""

import math
from collections import Counter
from collections.abc import Callable
from functools import cached_property

from pydantic import BaseModel, Field, NonNegativeInt

from sheethook.cloud.firestore import Change
from sheethook.engine.feed import Feed
from sheethook.engine.job import Attempt, Cursor, Job, Step, cursor_of, read_cursor
from sheethook.errors import Refused, TryLater, Wait
from sheethook.jobs.arrays import ArraySplitter
from sheethook.jobs.neighbours import joining, missing_fetch, neighbours_of
from sheethook.jobs.push import immediate
from sheethook.logs import log
from sheethook.senders.bodies import Unreadable
from sheethook.sheet.quota import QuotaShare
from sheethook.sheet.writer import WriterSession
from sheethook.store import documents, fetch_queue
from sheethook.store.chunks import Damaged
from sheethook.store.events import MAX_ADDED, StoredEvent
from sheethook.store.plans import Plan
from sheethook.store.tables import TableRecord
from sheethook.tables import waiting_lookups
from sheethook.tables.batch import BatchBuilder
from sheethook.tables.settings_changes import current_records

BATCH_EVENTS = 2_500
SHARED_TRIES = 2  # after so many failures in a row a drain goes alone, since a neighbour may be why

Record = Callable[[list[Change]], object]  # makes changes to events that have no part in a batch


class Position(BaseModel):
    """How the drain takes its next batch.

    It holds no place in the events, whose state says which are pending. A cursor over times would
    skip an event that commits late.
    """

    backlog: bool = False  # this is not the run's first batch
    page: int = Field(default=BATCH_EVENTS, gt=0, le=BATCH_EVENTS)  # about how many will be used
    suspects: NonNegativeInt = 0  # Sheets refused a batch of this many of the oldest pending

    @property
    def limit(self) -> int:
        """How many events to read. A refused batch is halved until one event is left."""
        if self.suspects:
            return min(math.ceil(self.suspects / 2), self.page)
        return self.page


def _next(*, page: int = BATCH_EVENTS, suspects: int = 0) -> Cursor:
    """Return the cursor for a further batch of this run."""
    return cursor_of(Position(backlog=True, page=min(page, BATCH_EVENTS), suspects=suspects))


def _recording_in(session: WriterSession) -> Record:
    return lambda changes: session.write(Plan(changes=changes))


class Drain(Job):
    """The job that writes one source's events."""

    @property
    def fingerprint(self) -> str:
        """The configuration's, so that a mended one is tried without waiting out a back-off."""
        return self.context.config.fingerprint

    @property
    def takes_turns(self) -> bool:
        """Whether it has tables, and so works under their spreadsheet's lease."""
        return bool(self.context.config.tables_of(self.subject))

    def is_idle(self, rested: float) -> bool:
        """Return whether nothing is pending.

        Steady traffic would pay for that read at each batch. So it is made only if another run
        may have taken this task's events: one that has just ended, or another source's.
        """
        config = self.context.config
        if rested > config.tuning.window_seconds and len(config.sources) == 1:
            return False
        return self.context.events.oldest_pending(self.subject) is None

    def step(self, cursor: Cursor, attempt: Attempt) -> Step:
        """Write one batch of the oldest pending events."""
        position = read_cursor(cursor, Position)
        if not self.context.config.tables_of(self.subject):
            return self._without_tables()
        if position.backlog:
            self.context.writer.give_way()
        neighbours = neighbours_of(self.context.config, self.subject)
        is_in_trouble = attempt.parked or attempt.failures >= SHARED_TRIES
        if neighbours and self.context.quota.is_busy and not (position.backlog or is_in_trouble):
            return self._with_neighbours(neighbours, attempt)
        share = self.context.quota.share(self.name, is_live=True)
        with share.turn():
            return self._drain(share, position, attempt, neighbours=[])

    def _with_neighbours(self, neighbours: list[str], attempt: Attempt) -> Step:
        """Write a batch for all of the spreadsheet's sources, in the turn that they share.

        If that leaves events of this source, it goes on alone, in turns of its own.
        """
        share = self.context.quota.share(self._spreadsheet, is_live=True)
        oldest = self.context.events.oldest_pending(self.subject)
        if oldest is None:
            return Step(None)
        if oldest < share.served_at:
            return Step(_next())
        try:
            with share.turn():
                return self._drain(share, Position(), attempt, neighbours)
        except (Wait, TryLater):
            raise
        except Exception as error:  # whoever is at fault meets it again alone, and reports it
            log.warning("shared_batch_failed", source=self.subject, error=type(error).__name__)
            share.served_at = self.context.now()
            return Step(_next())

    @property
    def _spreadsheet(self) -> str:
        return self.context.config.spreadsheet_of(self.subject)

    def _drain(
        self, share: QuotaShare, position: Position, attempt: Attempt, neighbours: list[str]
    ) -> Step:
        """Take the spreadsheet's lease, read the oldest pending events, and do what they need."""
        tables = []
        for source in (self.subject, *neighbours):
            tables += self.context.config.tables_of(source)
        writer = self.context.writer.for_share(share)
        with writer.lease(self._spreadsheet, attempt.deadline) as session:
            lists = [title for table in tables for title in table.lists]
            labels = [table.label for table in tables]
            session.focus_on_tables(labels, also=lists)
            session.expect_rows(labels)
            # An outage must not pay to read the whole backlog at every try.
            if attempt.failures:
                session.read_layout()
            limit = 1 if attempt.parked else position.limit
            read_at = self.context.now()
            page, more = self.context.events.pending(self.subject, limit)
            if not page:
                return Step(None)
            if page[0].is_array:
                return self._split(_recording_in(session), page[0])
            if self._send_to_fetches(_recording_in(session), page):
                return Step(_next(page=position.page))
            theirs = [] if more else joining(self.context, neighbours)
            if theirs:
                step = self._shared_batch(session, page, theirs)
            else:
                step = self._batch(session, page, position.suspects, more=more)
        share.served_at = read_at
        return step

    def _without_tables(self) -> Step:
        """End the pending events of a source that has only messages. That needs no spreadsheet."""
        page, more = self.context.events.pending(self.subject, MAX_ADDED)
        if page and page[0].is_array:
            return self._split(self._record, page[0])
        if self._send_to_fetches(self._record, page):
            return Step(_next())
        events = [stored for stored in page if not stored.is_array]
        self._record([one.finish(has_rows=False, failed={}, passed_over={}) for one in events])
        return Step(_next() if more else None, Counter(ignored=len(events)))

    def _record(self, changes: list[Change]) -> None:
        documents.commit(self.context.db, documents.writes_of(changes))

    def _send_to_fetches(self, record: Record, page: list[StoredEvent]) -> bool:
        """Queue the events that lack an answer, as replayed ones may. Say whether any did."""
        changes = []
        fetches = set()
        for stored in page:
            if fetch := missing_fetch(self.context, stored):
                changes.append(fetch_queue.joined(stored, fetch))
                fetches.add(fetch)
        if changes:
            record(changes)
            Feed(self.context, self.subject).wake(fetches)
        return bool(changes)

    def _build(
        self, session: WriterSession, page: list[StoredEvent]
    ) -> tuple[BatchBuilder, list[StoredEvent]]:
        """Return a batch of as many of the page's events as fit, and those events."""
        config = self.context.config
        events = self.context.events
        records: dict[str, TableRecord] = {}
        for source in sorted({stored.source for stored in page}):
            records |= current_records(config, events, session, source)
        builder = BatchBuilder(config, self._spreadsheet, events, session, records)
        taken = builder.take(page)
        waiting_lookups.record(self.context, session, builder.asker)
        immediate.announce(self.context, self._spreadsheet, builder.tabs)
        return builder, taken

    def _shared_batch(
        self, session: WriterSession, own: list[StoredEvent], theirs: list[StoredEvent]
    ) -> Step:
        """Write this source's events, and as many of its neighbours' as then fit."""
        builder, taken = self._build(session, own + theirs)
        counts = self._write(builder, taken)
        return Step(_next() if len(taken) < len(own) else None, counts)

    def _batch(
        self, session: WriterSession, page: list[StoredEvent], suspects: int, *, more: bool
    ) -> Step:
        """Write as many of the page's events as fit in a batch, and say how to go on."""
        builder, taken = self._build(session, page)
        if suspects == 1:
            return Step(_next(), self._write_suspect(session, builder, taken[0]))
        try:
            counts = self._write(builder, taken)
        except Refused:
            log.warning("batch_refused", source=self.subject, events=len(taken))
            return Step(_next(suspects=len(taken)))
        if not more and len(taken) == len(page):
            return Step(None, counts)
        # Read only a little more than will fit, since an event that is left is paid for again.
        room = math.ceil(len(taken) / builder.fullness * 1.05)
        suspects_left = max(suspects - len(taken), 0)
        return Step(_next(page=room, suspects=suspects_left), counts)

    def _write(self, builder: BatchBuilder, taken: list[StoredEvent]) -> Counter[str]:
        """Write the batch, and return how many of its events ended in each state."""
        builder.apply_updates()
        builder.insert()
        for stored in taken:
            if stored.path in builder.held:
                log.warning("event_held", source=stored.source, document=stored.path)
        return builder.counts

    def _write_suspect(
        self, session: WriterSession, builder: BatchBuilder, suspect: StoredEvent
    ) -> Counter[str]:
        """Write the one event left of a refused batch, and hold it if Sheets refuses it again.

        Error texts are localised, so a trial first shows that the sheet is not at fault.
        """
        session.write(builder.trial())
        try:
            return self._write(builder, [suspect])
        except Refused as refusal:
            reason = f"Sheets refused its row: {refusal.detail}"
            return self._hold(_recording_in(session), suspect, reason)

    def _hold(self, record: Record, stored: StoredEvent, reason: str) -> Counter[str]:
        record([stored.hold(reason)])
        log.warning("event_held", source=self.subject, document=stored.path)
        return Counter(held=1)

    def _split(self, record: Record, stored: StoredEvent) -> Step:
        """Store the next elements of an array that was too long for the receiver."""
        try:
            progress, counts = self._splitter.store_block(stored)
        except (Damaged, Unreadable) as error:
            return Step(_next(), self._hold(record, stored, str(error)))
        record([progress])
        return Step(_next(), counts)

    @cached_property
    def _splitter(self) -> ArraySplitter:
        return ArraySplitter(self.context, self.subject)
