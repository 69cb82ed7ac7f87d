"""The lock-and-append handler through the fault simulation, with the same seeds as sheethook."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from bench.naive import LockAndAppend
from tests.simulation.seeded import Run

SEEDS = 50
MOST_SEEDS = 500
TABS = {"shop": "Orders", "till": "Sales"}
# The rest are about features that the handler lacks.
TROUBLES = {
    *("error", "lost reply", "death", "late effect", "stall", "quota", "protected tab"),
    *("duplicate task", "late task", "lost task"),
}


def measure(seeds: int = SEEDS) -> Iterator[str]:
    for name, is_naive in (("sheethook", False), ("lock and append", True)):
        with ProcessPoolExecutor() as pool:
            runs = pool.map(partial(outcome, is_naive=is_naive), range(seeds), chunksize=5)
            total = sum(runs, Counter[str]())
        yield (
            f"{name}: {total['events']:,} events in {seeds} seeds; {total['lost']} lost after a "
            f"200, {total['refused']} never accepted and with no row, {total['doubled']} doubled"
        )


def measure_largest() -> Iterator[str]:
    return measure(MOST_SEEDS)


def outcome(seed: int, *, is_naive: bool) -> Counter[str]:
    """A sender that gets no 200 tries once more, half of the time."""
    run = Run(seed, troubles=TROUBLES, laid_out=False)
    if is_naive:
        LockAndAppend.replace_receiver(run.world, TABS)
    run.play()
    grids = (run.world.person.grid(title) for title in TABS.values())
    rows = Counter(value for grid in grids for line in grid for value in line)
    counts: Counter[str] = Counter()
    for event in (one for one in run.stage.sent.values() if one.id not in run.forged):
        counts["events"] += 1
        counts["doubled"] += rows[event.id] > 1
        counts["lost" if 200 in event.statuses else "refused"] += rows[event.id] == 0
    return counts
