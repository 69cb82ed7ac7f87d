"""The tasks that run jobs. Each has a name that says what it is for, so none can pile up.

Cloud Tasks refuses a second task with the same name:
https://cloud.google.com/tasks/docs/reference/rest/v2/projects.locations.queues.tasks
"""

import math
from random import Random

from sheethook.clock import Clock
from sheethook.cloud.resources import FETCHES_QUEUE, JOBS_QUEUE, LIVE_QUEUE, MESSAGES_QUEUE
from sheethook.cloud.tasks import Queues
from sheethook.config.tuning import Tuning
from sheethook.digest import digest
from sheethook.engine.kinds import FETCH, MESSAGES, kind_of
from sheethook.engine.pace import Pace

TIMEOUT_SECONDS = 10
SKEW_SECONDS = 0.5  # allowed between this clock and the queue's, or a tenth of a short window
SOON_SECONDS = 0.5  # the window of a task that has found its job busy
# A delay ends on one of so many steps, so that the sweep can name the task that an event has.
DELAY_STEPS = 30


class Wakeups:
    """The maker of tasks.

    A task that is due at once has a name of its own, since one that had its name may have run.
    Any other is named after the end of a window, which is still to come, so instances share it.
    Either way, it will see whatever was committed before it was asked for.
    """

    def __init__(self, queues: Queues, clock: Clock, random: Random, tuning: Tuning) -> None:
        self._queues = queues
        self._clock = clock
        self._random = random
        self._window = tuning.window_seconds
        # The window of steady traffic. Its task is due within the delay.
        self._wide = tuning.max_delay_seconds - _skew(tuning.max_delay_seconds)
        self._last: dict[str, int] = {}  # a create that is refused as a duplicate is still billed
        self._paces: dict[str, Pace] = {}
        self.doubted: set[str] = set()  # the sources whose latest events may not have been stored

    def after_event(self, job: str, timeout: float = TIMEOUT_SECONDS) -> None:
        """Make sure of a task for a new event, as soon as the job's pace allows."""
        now = self._clock.now()
        pace = self._pace_of(job)
        window = pace.note_event(now)
        if pace.batch_at > now:  # the task of an earlier event is still to come
            return
        if window > self._window_of(job) and not pace.is_dense:
            pace.note_batch(self.wake_after_delay(job, now, timeout))
        elif window:
            pace.note_batch(self._at_end(job, window, now, timeout))
        else:
            self.now(job, self._random.randbytes(8).hex(), timeout)
            pace.note_batch(now)

    def _pace_of(self, job: str) -> Pace:
        if job not in self._paces:
            window = self._window_of(job)
            # A fetch or a message makes a call for each event, so waiting longer saves little.
            wide = window if kind_of(job) in (FETCH, MESSAGES) else self._wide
            self._paces.setdefault(job, Pace(min(window, wide), wide))
        return self._paces[job]

    def _window_of(self, job: str) -> float:
        return min(self._window, kind_of(job).longest_window)

    def wake(self, job: str, at: float = 0, timeout: float = TIMEOUT_SECONDS) -> None:
        """Make sure of a task at the end of this window, or of the window in which `at` falls."""
        self._at_end(job, self._window_of(job), at, timeout)

    def wake_soon(self, job: str, at: float = 0) -> None:
        """Make sure of a task a moment from now, or from `at`, for a job whose wait is short."""
        self._at_end(job, min(self._window, SOON_SECONDS), at, TIMEOUT_SECONDS)

    def wake_after_delay(self, job: str, since: float, timeout: float = TIMEOUT_SECONDS) -> float:
        """Make sure of a task as late as an event of this time may wait, and return when that is.

        The time until a batch's first event is then not part of its window, so batches are fewer.
        """
        now = self._clock.now()
        step = self._wide / DELAY_STEPS
        in_last_step = min(since, now) + self._wide - step
        end_ms = _end_ms(step, max(in_last_step, now))
        return self._ensure(job, end_ms, _skew(self._wide), timeout)

    def _at_end(self, job: str, window: float, at: float, timeout: float) -> float:
        """Make sure of a task at the end of a window of this length, and return that end."""
        end_ms = _end_ms(window, max(at, self._clock.now()))
        return self._ensure(job, end_ms, _skew(window), timeout)

    def _ensure(self, job: str, end_ms: int, skew: float, timeout: float) -> float:
        """Make sure of the task that is named after this time, and return that time in seconds."""
        end = end_ms / 1e3
        if self._last.get(job) != end_ms:
            name = digest(job, end_ms)
            self._queues.ensure(_queue(job), name, {"job": job}, end + skew, timeout)
            self._last[job] = end_ms
        return end

    def now(self, job: str, nonce: str, timeout: float = TIMEOUT_SECONDS) -> None:
        """Make a task that is due at once."""
        self._queues.ensure(_queue(job), digest(job, nonce), {"job": job}, None, timeout)

    def resume(self, job: str, run: str, step: int) -> None:
        """Make sure of the continuation of a run that has stopped after this step."""
        name = digest(job, run, step)
        body = {"job": job, "run": run, "step": step}
        self._queues.ensure(_queue(job), name, body, self._clock.now(), TIMEOUT_SECONDS)


def _end_ms(window: float, at: float) -> int:
    """Return the end of the window in which `at` falls, in milliseconds."""
    return round((math.floor(at / window) + 1) * window * 1e3)


def _skew(window: float) -> float:
    return min(window / 10, SKEW_SECONDS)


def _queue(job: str) -> str:
    kind = kind_of(job)
    if kind is FETCH:
        return FETCHES_QUEUE.name
    if kind is MESSAGES:
        return MESSAGES_QUEUE.name
    return LIVE_QUEUE.name if kind.live else JOBS_QUEUE.name
