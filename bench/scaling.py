"""Each long piece of work at two sizes. The time is CPU, with the stand-ins' own taken out."""

import gc
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from bench import shop
from tests.support.world import Call, World, config, source, table

SIZES = (10_000, 100_000)
ITEMS = config(
    source(),
    table(settings='each = "items"\nitem_key = "sku"\nkey = "order"\nversion = "version"'),
    '[tables.Orders.columns]\nName = "name"\nQuantity = { from = "quantity", type = "number" }\n',
)

Times = Iterator[tuple[str, float]]  # the name of each piece of work, and its seconds


def measure() -> Iterator[str]:
    yield from ratios(_small_events, (2_500, 25_000))
    yield from ratios(_real_events, (500, 5_000))
    yield from ratios(_array, (3_000, 30_000))  # the larger is 7 MiB, and the limit is 8
    yield from ratios(_items, (1_000, 10_000))


def ratios(times: Callable[[int], Times], sizes: tuple[int, int] = SIZES) -> Iterator[str]:
    """A line for each piece of work that `times` does at a given size."""
    small, large = (dict(times(size)) for size in sizes)
    for name in small:
        yield (
            f"{name}: {small[name]:.2f} s for {sizes[0]:,} rows, {large[name]:.2f} s for "
            f"{sizes[1]:,}; ratio {large[name] / small[name]:.1f}"
        )


def _small_events(size: int) -> Times:
    world = _started(shop.CONFIG)
    for array in shop.arrays(size):
        world.post(array)
    yield "drain, 240 bytes", _drain(world, size)
    yield "reconcile", own_cpu(world, lambda: world.run_job("reconcile"))
    if world.checkpoint("reconcile").counts["checked"] < size:
        raise RuntimeError("reconcile did not get to its end")
    world = _started(shop.CONFIG)
    reading = own_cpu(world, partial(world.upload, "Orders", shop.csv(size)))
    yield "import", reading + _drain(world, size)


def _real_events(size: int) -> Times:
    world = _started(shop.CONFIG)
    for number in range(size):
        world.post(shop.real_event(number))
    yield "drain, 3 to 30 KB", _drain(world, size)


def _array(size: int) -> Times:
    world = _started(shop.CONFIG)
    world.post([shop.event(number) for number in range(size)])
    yield "one array", _drain(world, size)


def _items(size: int) -> Times:
    world = _started(ITEMS)
    for version, name in enumerate(["one event's keyed items", "an update of them all"], 1):
        items = [{"sku": n, "name": f"Product {n}", "quantity": version} for n in range(size)]
        world.post({"id": version, "order": "1", "version": version, "items": items})
        yield name, _drain(world, size)


def _started(text: str) -> World:
    """Return a world whose worker has loaded its code."""
    world = World(text)
    world.run_job("drain:shop")
    return world


def _drain(world: World, rows: int) -> float:
    """Return the seconds that it takes to run every task, which must leave so many rows."""
    seconds = own_cpu(world, lambda: world.run(86_400))
    if len(world.person.ids("Orders")) != rows or world.problems():
        raise RuntimeError("the work did not get to its end")
    return seconds


def own_cpu(world: World, work: Callable[[], object]) -> float:
    theirs, before = 0.0, world.intercept

    def timed(call: Call) -> Any:
        nonlocal theirs
        began = time.process_time()
        try:
            return before(call)
        finally:
            theirs += time.process_time() - began

    gc.freeze()  # or the collector would keep walking the stand-ins' rows
    world.intercept, began = timed, time.process_time()
    work()
    world.intercept = before
    gc.unfreeze()
    return time.process_time() - began - theirs
