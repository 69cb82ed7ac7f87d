"""A stand-in for Cloud Scheduler. It keeps nothing: jobs are added at every start."""

import threading
from dataclasses import dataclass
from datetime import UTC, datetime

from cronsim import CronSim, CronSimError

from sheethook.clock import Clock
from sheethook.local.dispatch import Delivery

MIN_DEADLINE_SECONDS = 15
MAX_DEADLINE_SECONDS = 30 * 60


@dataclass
class _Job:
    name: str
    schedule: str | float
    url: str
    body: bytes
    deadline_seconds: float
    due: float
    running: Delivery | None = None


class Scheduler:
    """A run that falls due during the one before starts late. Several such runs become one."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._jobs: dict[str, _Job] = {}
        self._lock = threading.Lock()

    def add(
        self,
        name: str,
        schedule: str | float,
        url: str,
        body: bytes,
        deadline_seconds: float,
        *,
        now: bool = False,
    ) -> None:
        """Add a job. Its schedule is a cron line in UTC, or a period in seconds.

        With `now`, it also runs at once.
        """
        if not MIN_DEADLINE_SECONDS <= deadline_seconds <= MAX_DEADLINE_SECONDS:
            raise ValueError("A job's deadline must be between 15 seconds and 30 minutes.")
        due = _next_run(schedule, self._clock.now())
        due = self._clock.now() if now else due
        with self._lock:
            if name in self._jobs:
                raise ValueError(f"There is already a job named {name!r}.")
            self._jobs[name] = _Job(name, schedule, url, body, deadline_seconds, due)

    def clear(self) -> None:
        """Remove every job. Runs that have begun go on."""
        with self._lock:
            self._jobs.clear()

    def take(self) -> list[Delivery]:
        with self._lock:
            now = self._clock.now()
            return [_start(job, now) for job in self._idle() if job.due <= now]

    def finish(self, delivery: Delivery, status: int | None) -> None:
        """End a run. It is not retried, whatever the status."""
        with self._lock:
            job = self._jobs.get(delivery.name)
            if job and job.running == delivery:
                job.running = None

    def next_due(self) -> float | None:
        with self._lock:
            return min((job.due for job in self._idle()), default=None)

    def _idle(self) -> list[_Job]:
        return [job for job in self._jobs.values() if job.running is None]


def _start(job: _Job, now: float) -> Delivery:
    scheduled = datetime.fromtimestamp(job.due, UTC).isoformat().replace("+00:00", "Z")
    headers = {
        "User-Agent": "Google-Cloud-Scheduler",
        "X-CloudScheduler": "true",
        "X-CloudScheduler-JobName": job.name,
        "X-CloudScheduler-ScheduleTime": scheduled,
    }
    if job.body:
        headers["Content-Type"] = "application/octet-stream"
    job.due = _next_run(job.schedule, now)
    job.running = Delivery(job.name, job.url, headers, job.body, job.deadline_seconds)
    return job.running


def _next_run(schedule: str | float, after: float) -> float:
    if not isinstance(schedule, str):
        if not schedule > 0:
            raise ValueError("A job's period must be above zero.")
        return after + schedule
    if len(schedule.split()) != 5:
        raise ValueError(f"A cron line has five fields: {schedule!r}.")
    try:
        return next(CronSim(schedule, datetime.fromtimestamp(after, UTC))).timestamp()
    except (CronSimError, StopIteration) as error:
        raise ValueError(f"This cron line is invalid, or never due: {schedule!r}.") from error
