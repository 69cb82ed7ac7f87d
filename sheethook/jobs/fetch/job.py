"""A fetch: asks an API about each event that waits for it, and stores the answer with the event.

Each fetch of each source is a job of its own, so one that fails holds back only the events that
need it. None of them takes a spreadsheet's lease.
"""

from collections import Counter
from functools import cached_property

from pydantic import BaseModel, Field

from sheethook.engine.feed import Feed
from sheethook.engine.job import Attempt, Cursor, Job, Step, cursor_of, read_cursor
from sheethook.engine.kinds import drain_job, fetch_job
from sheethook.errors import TryLater
from sheethook.jobs.fetch.block import FAILURES_IN_A_ROW, Block
from sheethook.jobs.fetch.outcomes import Outcome
from sheethook.logs import log
from sheethook.store import documents, fetch_queue
from sheethook.store.fetch_queue import Waiting

FEWEST_EVENTS = 32  # to read for a block, which is enough for the highest concurrency
MOST_EVENTS = 500
LOOKED_AT = 20  # of the events that are left waiting, to find those that fail alone
SKEW_SECONDS = 0.05  # a new event is due even if the receiver's clock is this far ahead


class Position(BaseModel):
    """How the job takes its next block. The queue itself says which events are left."""

    page: int = Field(default=100, gt=0, le=MOST_EVENTS)  # about how many there will be time for


def _next(done: int, *, had_time: bool = False) -> Cursor:
    """Return the cursor after a block of so many events.

    After a block that was cut short, only a few more are read, since each is paid for again.
    """
    page = 2 * done if had_time else done + done // 10
    return cursor_of(Position(page=min(max(page, FEWEST_EVENTS), MOST_EVENTS)))


class Fetch(Job):
    """The job that makes one fetch for one source's events. Its subject is the queue's name."""

    @property
    def fingerprint(self) -> str:
        """The configuration's, so that a mended one is tried without waiting out a back-off."""
        return self.context.config.fingerprint

    @cached_property
    def _names(self) -> tuple[str, str]:
        """The source's name, and the fetch's."""
        source, _, fetch = self.subject.partition(".")
        return source, fetch

    def step(self, cursor: Cursor, attempt: Attempt) -> Step:
        """Make the fetch for the events that are due, for a few seconds, and store the outcomes."""
        limit = read_cursor(cursor, Position).page
        if attempt.failures:  # an outage must not pay to read a whole page at every try
            limit = 2 * FAILURES_IN_A_ROW
        due_by = self.context.now() + SKEW_SECONDS
        due = fetch_queue.first(self.context.db, self.subject, limit, due_by=due_by)
        block = Block(self.context, *self._names)
        outcomes = block.run(due)
        self._store(outcomes)
        self._wake_next_jobs(outcomes)
        self._wake_messages(due, outcomes)
        if block.has_answered:
            self._note_lone_failures()

        counts = Counter(str(outcome.kind) for outcome in outcomes)
        if block.trouble and not block.has_answered:
            raise block.trouble
        if block.trouble:  # the API answered until just now, as one that throttles does
            return Step(_next(len(outcomes)), counts, pause=self._pause_after(block.trouble))
        if len(outcomes) < len(due) or len(due) == limit:
            return Step(_next(len(outcomes), had_time=len(outcomes) == len(due)), counts)
        self._arrange_next_try()
        return Step(None, counts)

    def _store(self, outcomes: list[Outcome]) -> None:
        writes = []
        for outcome in outcomes:
            writes += outcome.writes
        documents.commit(self.context.db, writes)
        for outcome in outcomes:
            if outcome.kind == "held":
                log.warning("event_held", source=self._names[0], document=outcome.writes[0].path)

    def _wake_next_jobs(self, outcomes: list[Outcome]) -> None:
        """Wake the drain for the events that are complete, and the fetches that others now need."""
        source, own = self._names
        wakeups = self.context.control.wakeups
        queues = {outcome.next_fetch for outcome in outcomes} - {"", own}
        for fetch in sorted(queues):
            wakeups.now(fetch_job(source, fetch), self.context.random.randbytes(8).hex())
        if any(outcome.kind == "complete" for outcome in outcomes):
            wakeups.after_event(drain_job(source))

    def _wake_messages(self, due: list[Waiting], outcomes: list[Outcome]) -> None:
        """Wake the jobs of the messages that waited for the events whose fetches have ended."""
        ended = {one.writes[0].path for one in outcomes if one.kind in ("complete", "held")}
        names = []
        for waiting in due:
            if waiting.stored.path in ended:
                names += waiting.stored.later_messages
        Feed(self.context, self._names[0]).wake_messages(names)

    def _pause_after(self, trouble: Exception) -> float:
        asked = trouble.after if isinstance(trouble, TryLater) else 0
        return max(asked, self.context.config.tuning.window_seconds)

    def _note_lone_failures(self) -> None:
        """Record of the events for which the API has failed that it does work for others."""
        writes = []
        for waiting in fetch_queue.first(self.context.db, self.subject, LOOKED_AT):
            if waiting.tries.failing_since and not waiting.tries.alone_since:
                writes += waiting.found_alone(self.context.now())
        documents.commit(self.context.db, writes)

    def _arrange_next_try(self) -> None:
        """Make sure of a task for the events that are not yet due.

        The run ends meanwhile, since a pause would keep new events waiting too.
        """
        for waiting in fetch_queue.first(self.context.db, self.subject, 1):
            self.context.control.wakeups.wake(self.name, waiting.due_at)
