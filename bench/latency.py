"""From a webhook's 200 to its row, with the default settings.

Lone events and a burst are timed by the wall clock on `sheethook dev`. Steady traffic, and the
calls of a burst, are measured on the virtual clock.
"""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from bench import shop
from bench.meter import Meter
from sheethook.engine.pace import SAVED_BATCHES
from tests.support.processes import Dev, eventually, started
from tests.support.world import Call, World, config, source, table

ROWS, LONE, BURST, STEADY = 20_000, 8, 300, 300
STEADY_GAP_SECONDS = 2
# Live events have a small tab of their own to watch, and wait in the same queue as the import.
CONFIG = config(
    source(),
    table(settings='where = "!live"'),
    shop.COLUMNS,
    table("Live", settings='where = "live"'),
)


def measure() -> Iterator[str]:
    with _dev() as (dev, _):
        yield f"the first event, which makes the tab: {_lag(dev, ['first']):.2f} s"
        lags = [_lone_lag(dev, f"lone{number}") for number in range(LONE)]
        yield f"a lone event: {_spread(lags)}"
        burst = [f"burst{number}" for number in range(BURST)]
        yield f"a burst of {BURST}: {_lag(dev, burst):.2f} s from the last 200 to the last row"
    with _dev() as (dev, folder):  # a new receiver has all its batches saved up
        yield f"during an import of {ROWS:,} rows: {_spread(_during_import(dev, folder))}"
    yield f"a burst of {BURST} in 3 s of the virtual clock: {_burst_calls()} Sheets calls"
    for delay in (15, 60):
        yield f"steady traffic with max_delay_seconds = {delay}: {_spread(_steady_lags(delay))}"


@contextmanager
def _dev() -> Iterator[tuple[Dev, Path]]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "sheethook.toml").write_text(CONFIG)
        with Dev(folder) as dev:
            yield dev, folder


def _spread(lags: list[float]) -> str:
    return f"median {median(lags):.2f} s, at most {max(lags):.2f} s, in {len(lags)} tries"


def _lag(dev: Dev, ids: Sequence[str]) -> float:
    """Post events, 16 at a time, and return the seconds from the last 200 until all have rows."""
    with ThreadPoolExecutor(16) as pool:
        for reply in pool.map(lambda one: dev.post({"id": one, "live": True}), ids):
            reply.raise_for_status()
    answered = time.monotonic()
    eventually(lambda: _has_rows(dev, ids), 600, pause=0.02)
    return time.monotonic() - answered


def _has_rows(dev: Dev, ids: Sequence[str]) -> bool:
    return set(ids) <= set(dev.person.ids("Live"))


def _lone_lag(dev: Dev, event_id: str) -> float:
    time.sleep(Random(event_id).uniform(1, 3))
    return _lag(dev, [event_id])


def _during_import(dev: Dev, folder: Path) -> list[float]:
    (folder / "rows.csv").write_text(shop.csv(ROWS))
    lags: list[float] = []
    with started(folder, "import", "Orders", "rows.csv", "--local") as importing:
        # Any more would count as steady traffic, which waits with or without an import.
        while importing.poll() is None and len(lags) < SAVED_BATCHES:
            time.sleep(2)
            lags.append(_lone_lag(dev, f"during{len(lags)}"))
        importing.wait()
    if len(dev.person.ids("Orders")) != ROWS:
        raise RuntimeError("the import did not get to its end")
    return lags


def _burst_calls() -> int:
    world = World(shop.CONFIG)
    world.post(shop.event(BURST))  # which makes the tab
    world.run()
    world.clock.sleep(60)
    before = world.sheets.calls.total()
    for number in range(BURST):
        world.post(shop.event(number))
        world.run(0)
        world.clock.sleep(3 / BURST)
    world.run()
    return int(world.sheets.calls.total() - before)


def _steady_lags(delay: int) -> list[float]:
    """Return the waits of events that come at random, with the times that the bill assumes."""
    meter = Meter(world := World(f"{shop.CONFIG}[tuning]\nmax_delay_seconds = {delay}\n"))
    metered = world.intercept
    answered: list[float] = []  # when each event that has no row yet got its 200
    lags: list[float] = []

    def note_rows(call: Call) -> Any:
        reply = metered(call)
        if call.writes_rows:
            lags.extend(world.clock.now() - at for at in answered)
            answered.clear()
        return reply

    world.intercept = note_rows
    random = Random(0)
    moment = world.clock.now()
    for number in range(STEADY):
        moment += random.expovariate(1 / STEADY_GAP_SECONDS)
        answered_at = meter.post_at(moment, shop.event(number))
        answered.append(answered_at)
    world.run()
    return lags
