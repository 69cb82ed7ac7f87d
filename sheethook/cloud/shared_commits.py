"""Lets requests that come together store their events in one call.

A call costs far more CPU than a write in it. There is no thread in the background, since a function
has no CPU between requests: the first request of a group makes the call for all of it.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from sheethook.clock import Clock
from sheethook.cloud.firestore import TIMEOUT_SECONDS, Create, Database, Exists
from sheethook.threads import Signal

# The longest wait for the call ahead. It is less than a call takes, so that calls still overlap.
GATHER_SECONDS = 0.01
MAX_SHARED_BYTES = 2**17  # of a document's data. A larger one would slow its neighbours.


@dataclass
class _Group:
    """The writes of one call, each from another request."""

    ended: Signal
    writes: dict[str, Create] = field(default_factory=dict)  # by path
    created: dict[str, bool] = field(default_factory=dict)  # as `Database.create_each` says


class SharedCommits:
    """The commits of one instance's requests.

    A shared call is only a first try. Each write that it does not settle is then committed by its
    own request, so no request fails for another's sake.
    """

    def __init__(
        self, db: Database, clock: Clock, new_signal: Callable[[], Signal] = threading.Event
    ) -> None:
        self._db = db
        self._clock = clock
        self._new_signal = new_signal
        self._lock = threading.Lock()  # never held during a call or a wait
        self._gathering: _Group | None = None
        self._latest_ended = new_signal()  # of the call that began last
        self._latest_ended.set()

    def commit(self, writes: Sequence[Create], deadline: float | None) -> None:
        """Make all of the writes or none, and raise as `Database.commit` does."""
        deadline = deadline or self._clock.now() + TIMEOUT_SECONDS
        # A shared call is not atomic, so writes that belong together cannot be in one.
        if len(writes) == 1 and _size(writes[0]) <= MAX_SHARED_BYTES:
            self._share(writes[0], deadline)
        else:
            self._db.commit(writes, deadline)

    def _share(self, write: Create, deadline: float) -> None:
        with self._lock:
            group = self._gathering = self._gathering or _Group(self._new_signal())
            is_first = not group.writes
            # The same document twice would have the whole call refused.
            is_copy = write.path in group.writes
            group.writes.setdefault(write.path, write)
        if is_copy:
            self._db.commit([write], deadline)
        elif is_first:
            self._lead(group, write, deadline)
        else:
            group.ended.wait(deadline - self._clock.now())
            self._settle(group, write, deadline)

    def _lead(self, group: _Group, write: Create, deadline: float) -> None:
        """Let others join while the call ahead is under way, and then make the group's call."""
        self._latest_ended.wait(GATHER_SECONDS)
        with self._lock:
            self._gathering = None
            self._latest_ended = group.ended
        try:
            if len(group.writes) == 1:
                self._db.commit([write], deadline)
                return
            with suppress(Exception):  # whose fault it is shows when each write goes alone
                group.created = self._db.create_each(list(group.writes.values()), deadline)
        finally:
            group.ended.set()
        self._settle(group, write, deadline)

    def _settle(self, group: _Group, write: Create, deadline: float) -> None:
        """Take a write's outcome from its group's call, or commit it alone if that gave none."""
        if write.path not in group.created:
            self._db.commit([write], deadline)
        elif not group.created[write.path]:
            raise Exists


def _size(write: Create) -> int:
    return sum(len(value) for value in write.fields.values() if isinstance(value, bytes | str))
