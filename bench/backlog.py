"""Backlogs of small and of real-size events, through the real receiver and worker processes."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial

from bench import naive, shop
from bench.deployment import Google, connect, post
from sheethook.clock import SystemClock
from sheethook.local.dispatch import Dispatcher
from tests.support.person import Person

EVENTS = 100_000
REAL_EVENTS = 10_000  # several batches, after which the memory no longer grows
REAL_AT_ONCE = 25  # in a request, so that the receiver stores them one by one
QUOTA = 60  # reads, and writes, a minute


def measure() -> Iterator[str]:
    yield from _backlog("240 bytes", EVENTS, shop.arrays(EVENTS))
    yield from _backlog("3 to 30 KB", REAL_EVENTS, _real_arrays())


def _real_arrays() -> Iterator[object]:
    for first in range(0, REAL_EVENTS, REAL_AT_ONCE):
        yield [shop.real_event(number) for number in range(first, first + REAL_AT_ONCE)]


def _backlog(size: str, count: int, arrays: Iterable[object]) -> Iterator[str]:
    """Store the events while no worker runs, and then start one."""
    with closing(Google()) as google:
        with google.function("receive") as receiver, closing(connect(receiver.port)) as connection:
            for array in arrays:
                post(connection, array)
        cpu_seconds, peak = _drain(google)
        ids = Person(partial(google.sheets.handle, owner=True)).ids("Orders")
    if sorted(ids) != [shop.event(number)["id"] for number in range(count)]:
        raise RuntimeError("the sheet does not hold each event once")
    calls, billed = google.sheets.calls, google.firestore.operations
    yield f"{count:,} events of {size}: {calls['write']} writes, {calls['read']} reads"
    yield f"  the worker: {cpu_seconds:.1f} s of CPU, and {peak / 1e6:.0f} MB at its peak"
    writes, reads = (billed[kind] / count for kind in ("write", "read"))
    yield f"  Firestore, from receipt to row: {writes:.3f} writes and {reads:.3f} reads an event"
    ours, theirs = count * QUOTA / max(calls.values()), naive.rows_a_minute(QUOTA)
    yield f"  quota, rows a minute: {ours:,.0f}; lock and append {theirs}; {ours / theirs:,.0f}×"


def _drain(google: Google) -> tuple[float, int]:
    """Return the worker's CPU seconds and peak memory, in which shared pages count twice."""
    with google.function("work") as worker:
        connect(worker.port).close()
        dispatcher, peak = Dispatcher(SystemClock(), [google.tasks]), 0
        dispatcher.start()
        while len(google.tasks):
            peak = max(peak, sum(one.memory_info().rss for one in worker.processes))
            time.sleep(0.02)
        dispatcher.stop()
        return worker.cpu_seconds(), peak
