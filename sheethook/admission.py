"""Stores the events of a request that has been let in, and makes sure of a task for them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

from sheethook import exact_json
from sheethook.clock import Clock
from sheethook.config.schema import Config, Source
from sheethook.digest import digest
from sheethook.engine.kinds import drain_job, fetch_job, messages_jobs
from sheethook.engine.wakeups import Wakeups
from sheethook.errors import NeedsPerson, TryLater
from sheethook.intake import arrivals
from sheethook.intake.arrivals import Arrival
from sheethook.logs import log
from sheethook.senders.http_messages import Request
from sheethook.senders.provider import DELIVERY, without
from sheethook.store import recent
from sheethook.store.events import MAX_ADDED, Events
from sheethook.values.expressions import ENVELOPE, QUERY, Event

MAX_SPLIT_BYTES = 2**20  # a larger array, like a longer one, is left for the worker to split
STORE_SHARE = 8 / 9  # of the time for a reply, which Firestore may take. The task gets the rest.
LEAST_TASK_SECONDS = 0.3  # which the task gets even if the reply is late
LEAST_SECOND_TRY_SECONDS = 1  # with less for each of two tries, the task has a single one


@dataclass(frozen=True)
class Admission:
    """The storing of one request. Its methods return the content of the reply."""

    config: Config
    events: Events
    wakeups: Wakeups
    clock: Clock
    name: str  # of the source
    began: float  # when the request came
    secret_variable: str | None = None  # the name of the variable whose value verified it

    @cached_property
    def wanted(self) -> frozenset[str]:
        """The headers that are stored with the source's events."""
        return self.config.headers_of(self.name)

    def hold(self, request: Request, reason: str) -> dict[str, object]:
        """Store a body that cannot be read, as one held event."""
        event, _ = self._without_body(request, request.body.decode("latin-1"))
        return self._store([arrivals.unsplit(event, request, held=reason)])

    def accept(self, request: Request, body: Any, likeness: Any) -> dict[str, object]:
        """Store the events in a body.

        `likeness` is what two deliveries of it would share, if the source's events have no ids.
        """
        event, own_id = self._without_body(request, likeness)
        event = replace(event, body=body)
        found = self._arrivals(event, request)
        reply = self._store(found)
        if own_id and reply["duplicate"] and not reply["accepted"]:
            self._keep_copy(event, request, own_id)
        for arrival in found:
            if arrival.held:
                return reply | {"reason": arrival.held}
        return reply

    def _arrivals(self, event: Event, request: Request) -> list[Arrival]:
        if _is_left_to_split(event.body, request):
            return [arrivals.unsplit(event, request)]
        return arrivals.split(self.config.sources[self.name], event, request)

    def _keep_copy(self, event: Event, request: Request, own_id: str) -> None:
        """Store what was taken for a repeat, under its own id. It may have been a second event."""
        copy = replace(event, headers={**event.headers, DELIVERY: own_id})
        found = self._arrivals(copy, request)
        copies = [replace(one, repeats=event.headers[DELIVERY]) for one in found if not one.held]
        self.events.add(self.name, copies, self._deadline, self.secret_variable)

    def _without_body(self, request: Request, likeness: Any) -> tuple[Event, str | None]:
        """Return the request as an event with no body, and with a delivery id if it needs one.

        If that is the id of an earlier delivery, the id that it would have had comes with it.
        """
        source = self.config.sources[self.name]
        event = arrivals.without_body(self.wanted, request, self.began)
        if DELIVERY not in source.identity.headers:
            return event, None
        fresh = self.events.random.randbytes(10).hex()
        given = fresh
        if seconds := source.repeat_seconds:
            key = digest(self.name, _compared(source, likeness, event))
            given = recent.id_for(self.events.db, key, fresh, self.began, seconds, self._deadline)
        event = replace(event, headers={**event.headers, DELIVERY: given})
        return event, None if given == fresh else fresh

    @property
    def _reply_seconds(self) -> float:
        return self.config.sources[self.name].sender.reply_seconds

    @property
    def _deadline(self) -> float:
        """When to give up on Firestore. A body that was slow to parse still gets a fair try."""
        return max(self.began + STORE_SHARE * self._reply_seconds, self.clock.now() + 1)

    def _store(self, found: list[Arrival]) -> dict[str, object]:
        try:
            counts = self.events.add(self.name, found, self._deadline, self.secret_variable)
        except TryLater:
            self._wake_in_doubt(found)
            raise
        self.wakeups.doubted.discard(self.name)
        if counts["accepted"] or counts["duplicate"]:  # a duplicate's first task may have failed
            self._wake(found)
        totals: dict[str, object] = {k: counts[k] for k in ("accepted", "duplicate", "held")}
        log.info("received", source=self.name, **totals)
        return totals

    def _wake_in_doubt(self, found: list[Arrival]) -> None:
        """Wake the jobs after a commit that may have landed, since its sender may not try again.

        Only the first of several failures in a row does so. No task can end while Firestore is
        down, so an outage would pile them up.
        """
        if self.name not in self.wakeups.doubted:
            self.wakeups.doubted.add(self.name)
            self._wake(found)

    def _wake(self, found: list[Arrival]) -> None:
        """Make sure of a task for each job that the events go to first.

        Without it an event is safe, but waits for the sweep.
        """
        jobs = self._first_jobs(found)
        for done, job in enumerate(jobs):
            share = self._seconds_left() / (len(jobs) - done)
            is_woken = self._wake_job(job, max(share, LEAST_TASK_SECONDS))
            if not is_woken and self._seconds_left() <= 0:  # the sender would stop waiting
                return

    def _first_jobs(self, found: list[Arrival]) -> list[str]:
        fetches = {arrival.awaits for arrival in found}
        jobs = [drain_job(self.name)] if None in fetches else []
        for fetch in sorted(filter(None, fetches)):
            jobs.append(fetch_job(self.name, fetch))
        messages = chain.from_iterable(arrival.messages.now for arrival in found)
        return [*jobs, *messages_jobs(self.config, messages)]

    def _wake_job(self, job: str, seconds: float) -> bool:
        """Make sure of one job's task within so many seconds, and return whether that worked."""
        try:
            self._create_task(job, seconds)
        except TryLater as error:
            log.warning("wake_failed", source=self.name, job=job, reason=str(error))
            return False
        except NeedsPerson as problem:
            about = {"cause": problem.cause, "message": problem.fix, "reason": problem.detail}
            log.error("wake_failed", source=self.name, job=job, **about)
            return False
        return True

    def _create_task(self, job: str, seconds: float) -> None:
        """Try twice if there is time. A second task does no harm."""
        end = self.clock.now() + seconds
        if seconds / 2 >= LEAST_SECOND_TRY_SECONDS:
            with suppress(TryLater):
                self.wakeups.after_event(job, seconds / 2)
                return
        self.wakeups.after_event(job, max(end - self.clock.now(), LEAST_TASK_SECONDS))

    def _seconds_left(self) -> float:
        return self.began + self._reply_seconds - self.clock.now()


def _compared(source: Source, likeness: Any, event: Event) -> str:
    """Return a delivery's content, headers and query, without what a retry changes."""
    retry_fields = source.sender.retry_fields
    content = without(likeness, retry_fields)
    if isinstance(likeness, list):
        content = [without(element, retry_fields) for element in likeness]
    changing = [DELIVERY, ENVELOPE, *(QUERY + name for name in retry_fields)]
    return exact_json.dumps([content, without(event.headers, changing)], sort_keys=True)


def _is_left_to_split(body: Any, request: Request) -> bool:
    """Return whether this is an array that would take too long to store element by element."""
    if not isinstance(body, list) or not body:
        return False
    return len(body) > MAX_ADDED or len(request.body) > MAX_SPLIT_BYTES
