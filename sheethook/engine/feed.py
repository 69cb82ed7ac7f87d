"""How import and backfill hand events to the drain: a block at a time, as it writes them.

So a live event never has more than one block ahead of it, and a parked source is not buried.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sheethook.batching import groups
from sheethook.config.fetches import queue_name
from sheethook.engine.context import JobContext
from sheethook.engine.kinds import drain_job, fetch_job, messages_jobs
from sheethook.errors import NeedsPerson, Wait
from sheethook.intake.arrivals import Arrival
from sheethook.store import fetch_queue
from sheethook.store.events import MAX_ADDED

BLOCK_BYTES = 3_000_000


@dataclass(frozen=True)
class Feed:
    """A long job's way of giving events to one source's drain."""

    context: JobContext
    source: str

    @property
    def block_events(self) -> int:
        """How many events the drain writes well within a window, with room for live ones."""
        return int(min(max(1000 * self.context.config.tuning.window_seconds, 200), 2400))

    def store(self, arrivals: Sequence[Arrival], after: float) -> tuple[Counter[str], float]:
        """Store events, and return their counts and a time just after that of the last.

        Each is timed a microsecond after the one before, so that their rows keep their order.
        """
        first = round(max(self.context.now(), after) * 1e6) + 1
        timed = []
        for microsecond, arrival in enumerate(arrivals, first):
            timed.append(replace(arrival, received_at=microsecond / 1e6))
        counts: Counter[str] = Counter()
        for group in groups(timed, lambda one: len(one.raw), BLOCK_BYTES, MAX_ADDED):
            counts += self.context.events.add(self.source, group)
        if counts["accepted"]:
            self.wake(arrival.awaits for arrival in arrivals)
        return counts, (first + len(timed)) / 1e6

    def wake(self, fetches: Iterable[str | None]) -> None:
        """Wake the fetches that events are waiting for, and for None, the drain."""
        jobs = set()
        for fetch in fetches:
            jobs.add(fetch_job(self.source, fetch) if fetch else drain_job(self.source))
        for job in sorted(jobs):
            self.context.control.wakeups.wake(job)

    def wake_messages(self, names: Iterable[str]) -> None:
        """Wake the jobs that send these messages."""
        for job in messages_jobs(self.context.config, names):
            self.context.control.wakeups.after_event(job)

    def await_rows(self, stored_at: float) -> None:
        """Raise Wait or NeedsPerson, unless the drain has dealt with every event to that time.

        An event whose fetch has been tried, and put off, is not waited for.
        """
        self._await_drain(stored_at)
        if fetches := self.context.config.sources[self.source].fetch:
            for fetch in fetches:
                queue = queue_name(self.source, fetch)
                if fetch_queue.first(self.context.db, queue, 1, due_by=stored_at):
                    self._wait_for(fetch_job(self.source, fetch), stored_at)
            self._await_drain(stored_at)  # again, since events pass both ways

    def _await_drain(self, stored_at: float) -> None:
        oldest = self.context.events.oldest_pending(self.source)
        if oldest is not None and oldest <= stored_at:
            self._wait_for(drain_job(self.source), stored_at)

    def _wait_for(self, job: str, stored_at: float) -> None:
        """Raise NeedsPerson if the job has been parked since that time, and otherwise Wait."""
        run = self.context.checkpoints.read(job).state
        if run.problem and run.failures and run.updated_at > stored_at:
            fix = "Its events cannot reach the sheet. Mend that, and run it again."
            raise NeedsPerson("source_parked", fix, run.message)
        if run.running:
            self.context.control.wakeups.wake(job, run.not_before)
        else:  # nothing more will be stored meanwhile, so a window would gather nothing
            self.context.control.wakeups.wake_soon(job)
        raise Wait("waiting for rows to reach the sheet", run.not_before)
