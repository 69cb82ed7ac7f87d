"""Shares the Sheets quota out in turns, so that its users neither collide nor starve.

One account may make 60 reads and 60 writes a minute.
https://developers.google.com/workspace/sheets/api/limits

A turn is one batch of a drain, or one block of a long job. It is expected to make as many calls as
its last did. While the quota has room it starts at once, and otherwise turns go in the order in
which they were asked for. Each instance counts its own calls, in memory. So this is only an
estimate, and a 429 is still met with a back-off.
"""

import math
import threading
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from sheethook.clock import Clock
from sheethook.errors import TryLater, Wait

WAITING = "waiting for its turn at the Sheets quota"
MINUTE = 60
# Drains spread their calls over so many parts of a minute. If they spent its quota at once, every
# row would wait for the rest of it.
PARTS = 4
# Long jobs may fill the quota to this share, which leaves room for events that are yet to come.
LONG_CEILING = 0.8
LONG_FLOOR = 0.1  # the share that they get however busy the drains are
# The cost of a turn is a guess, and too high after a step that has set things up. So up to half of
# it may lie above the ceiling, though no more than this share of the quota.
LONG_SLACK = 0.1
BUSY = 0.25  # the share from which the drains' calls are worth saving
EXPECTED_SECONDS = 10  # for which room is kept for a turn, once it is due or has begun
ASK_AGAIN_SECONDS = 15  # at the latest, since the turns ahead may cost less than expected
SLEEP_SECONDS = 1  # at most, since a sleep is billed, and a wait in the queue is not

KINDS = ("read", "write")  # each has a quota of its own
Calls = Counter[str]  # by kind


class _Call(NamedTuple):
    at: float
    kind: str
    share: "QuotaShare"


class Quota:
    """The quota of so many reads, and as many writes, a minute. A limit of 0 rations nothing."""

    def __init__(self, clock: Clock, limit: int) -> None:
        self.clock = clock
        self._limit = limit
        self._lock = threading.Lock()
        self._calls: deque[_Call] = deque()  # of the last minute
        self._shares: dict[str, QuotaShare] = {}

    def share(self, name: str, *, is_live: bool) -> "QuotaShare":
        """Return the share of this name, which has one place in the line."""
        with self._lock:
            return self._shares.setdefault(name, QuotaShare(self, is_live))

    @property
    def is_busy(self) -> bool:
        """Whether the drains have lately used much of the quota."""
        with self._lock:
            live = Counter(call.kind for call in self._latest() if call.share.is_live)
        return 0 < BUSY * self._limit <= max(live.values(), default=0)

    def count(self, share: "QuotaShare", kind: str) -> None:
        """Count one call to Sheets."""
        with self._lock:
            self._latest().append(_Call(self.clock.now(), kind, share))
            share.spent[kind] += 1

    def ask(self, share: "QuotaShare") -> float:
        """Begin a share's turn and return 0, or else return the seconds until it should ask again.

        A long job joins the line only once its turn fits in what the drains leave. Until then it
        is held back, and later long jobs leave room for it, or small turns would starve large ones.
        """
        if not self._limit:
            return 0
        with self._lock:
            now = self.clock.now()
            if share.asked_at is None:
                share.wanted = share.usual_calls()
                if not share.is_live and (wait := self._fit_in_what_is_left(share, now)):
                    return share.hold_back(now, min(wait, ASK_AGAIN_SECONDS))
                share.held_at = None
                share.asked_at = now
            wait = min(self._wait_in_line(share, now), ASK_AGAIN_SECONDS)
            share.due_at = now + wait
            if not wait:
                share.begin_turn(now)
            return wait

    def _fit_in_what_is_left(self, share: "QuotaShare", now: float) -> float:
        """Cut a long job's claim to what long jobs may use. Return the wait until that is free."""
        ahead: Calls = Counter()
        for other in self._shares.values():
            if not other.is_live and other is not share:
                ahead += other.claim(now)
                if other.is_held_back(now, since=share.held_at or now):
                    ahead += other.wanted

        wait = 0.0
        for kind in +share.wanted:
            calls = [call for call in self._latest() if call.kind == kind]
            times = [call.at for call in calls if not call.share.is_live]
            left = LONG_CEILING * self._limit - (len(calls) - len(times))
            allowed = math.ceil(max(left, LONG_FLOOR * self._limit))
            share.wanted[kind] = min(share.wanted[kind], allowed)
            slack = min(share.wanted[kind] // 2, int(LONG_SLACK * self._limit))
            coming = ahead[kind] + share.wanted[kind] - slack
            wait = max(wait, _wait_for_room(times, coming, allowed, MINUTE, now))
        return wait

    def _wait_in_line(self, share: "QuotaShare", now: float) -> float:
        """Return the seconds until there is room for a share's turn, and for those ahead of it."""
        ahead: Calls = Counter()
        live_ahead: Calls = Counter()
        for other in self._shares.values():
            if other is not share:
                claim = other.claim(now, asked_before=share.asked_at or now)
                ahead += claim
                if other.is_live:
                    live_ahead += claim

        wait = 0.0
        for kind, wanted in (+share.wanted).items():
            calls = [call for call in self._latest() if call.kind == kind]
            coming = ahead[kind] + min(wanted, self._limit)
            times = [call.at for call in calls]
            wait = max(wait, _wait_for_room(times, coming, self._limit, MINUTE, now))
            if share.is_live:  # it never waits for itself here, so a lone backlog runs freely
                times = [one.at for one in calls if one.share.is_live and one.share is not share]
                part = math.ceil(self._limit / PARTS)
                coming = live_ahead[kind] + 1
                wait = max(wait, _wait_for_room(times, coming, part, MINUTE / PARTS, now))
        return wait

    def _latest(self) -> deque[_Call]:
        """Return the calls of the last minute, and forget the older ones."""
        while self._calls and self._calls[0].at <= self.clock.now() - MINUTE:
            self._calls.popleft()
        return self._calls


def _wait_for_room(
    times: Sequence[float], coming: int, limit: int, period: float, now: float
) -> float:
    """Return the seconds until so many more calls can have been made, at `limit` in any period."""
    periods, place = divmod(coming - 1, limit)
    in_the_way = limit - place  # counted from the latest call
    wait = 0.0
    if in_the_way <= len(times):
        wait = max(times[-in_the_way] + period - now, 0)
    return wait + periods * period


@dataclass(eq=False)
class QuotaShare:
    """One user of the quota: a long job, a drain, or the drains that share a spreadsheet."""

    quota: Quota
    is_live: bool
    asked_at: float | None = None  # its place in the line, if it has one
    held_at: float | None = None  # since when a long job has been waiting to join the line
    due_at: float = 0  # when it was told to ask again
    wanted: Calls = field(default_factory=Counter)  # by the turn that it has asked for
    began_at: float = 0  # its latest turn
    granted: Calls = field(default_factory=lambda: Counter(KINDS))  # to that turn
    spent: Calls = field(default_factory=Counter)  # since that turn began
    served_at: float = 0  # a turn that began then has taken the events of all who share it

    def spend(self, is_write: bool) -> None:
        """Count one call to Sheets."""
        self.quota.count(self, "write" if is_write else "read")

    def take_turn(self, patience: float = SLEEP_SECONDS) -> None:
        """Begin a turn, or raise Wait if that would take more than so many seconds.

        It must be called with no spreadsheet's lease held.
        """
        clock = self.quota.clock
        give_up = clock.now() + patience
        while wait := self.quota.ask(self):
            if clock.now() + wait > give_up:
                raise Wait(WAITING, clock.now() + wait)
            clock.sleep(wait + 0.01)

    @contextmanager
    def turn(self, patience: float = SLEEP_SECONDS) -> Iterator[None]:
        """Take a turn, and at its end free the room that was kept for it.

        A turn that a passing failure cuts short keeps its place in the line.
        """
        place = self.asked_at or self.quota.clock.now()
        self.take_turn(patience)
        try:
            yield
        except TryLater:
            self.asked_at = place
            raise
        finally:
            self.began_at = 0

    def usual_calls(self) -> Calls:
        """Return the calls of its latest turn, which may still be under way."""
        if self._is_in_turn(self.quota.clock.now()):
            return self.spent | self.granted
        return (self.spent or self.granted).copy()

    def hold_back(self, now: float, wait: float) -> float:
        """Keep a long job out of the line for so many seconds, and return them."""
        self.held_at = self.held_at or now
        self.due_at = now + wait
        return wait

    def is_held_back(self, now: float, since: float) -> bool:
        """Return whether it was held back before that time, and is still expected to ask again."""
        if self.held_at is None:
            return False
        return self.held_at < since and now < self.due_at + EXPECTED_SECONDS

    def begin_turn(self, now: float) -> None:
        self.asked_at = None
        self.began_at = now
        self.granted = self.wanted
        self.spent = Counter()

    def claim(self, now: float, asked_before: float = math.inf) -> Calls:
        """Return the calls to keep room for: the rest of its turn, and the turn that it awaits.

        One that is overdue keeps its place in the line, but holds nobody up.
        """
        calls: Calls = Counter()
        if self._is_in_turn(now):
            calls += self.granted - self.spent
        is_ahead = self.asked_at is not None and self.asked_at < asked_before
        if is_ahead and now < self.due_at + EXPECTED_SECONDS:
            calls += self.wanted
        return calls

    def _is_in_turn(self, now: float) -> bool:
        return now < self.began_at + EXPECTED_SECONDS
