"""Decides how long a job's next event should wait for others to share its batch. No I/O."""

import math
import threading

LONE_SECONDS = 1  # an event is alone if none came in this time before it
# How many batches a job can save up. They take under half of a minute's Sheets quota.
SAVED_BATCHES = 12


class Pace:
    """The traffic that one instance has seen for one job.

    Waiting on Sheets is most of the bill, and a batch of one event waits as long as one of many.
    So a job earns one batch in each `delay`. While it has any saved up, a lone event goes at once
    and a burst waits for a `window`. With none left, every event waits for the `delay`,
    until the traffic has paused for two of them.
    """

    def __init__(self, window: float, delay: float) -> None:
        self._window = window
        self._delay = delay
        self._lock = threading.Lock()  # so that only one event of a burst counts as alone
        self._event_at = -math.inf
        self._paid_at = -math.inf  # when the batches so far will have been earned
        self.batch_at = -math.inf  # the latest batch, which may be still to come
        self._events = 0  # since that batch was asked for

    @property
    def is_dense(self) -> bool:
        """Whether the latest batch had an event a second.

        Such traffic may be spread over instances, which must keep to the same windows to share
        their batches. It leaves no gap between windows that would be worth skipping.
        """
        return self._events * LONE_SECONDS >= self._delay

    def note_event(self, now: float) -> float:
        """Return the length of the window for an event that comes now, or 0 if it needs none."""
        with self._lock:
            is_alone = now - self._event_at >= min(LONE_SECONDS, self._window)
            self._event_at = now
            self._events += 1
            if self._has_none_saved(now):
                return self._delay
            return 0 if is_alone else self._window

    def note_batch(self, at: float) -> None:
        """Spend one batch, unless another thread has already counted it."""
        with self._lock:
            if at == self.batch_at:
                return
            self.batch_at = max(self.batch_at, at)
            self._events = 0
            saved_since = at - SAVED_BATCHES * self._delay
            self._paid_at = max(self._paid_at, saved_since) + self._delay
            if self._has_none_saved(at):  # or each gap in steady traffic would buy an extra batch
                self._paid_at = at + self._delay

    def _has_none_saved(self, at: float) -> bool:
        return at < self._paid_at + self._delay
