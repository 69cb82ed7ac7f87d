"""The second month's bill: operations counted in samples and scaled up, at list prices."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count, product
from random import Random
from statistics import mean
from typing import Any, NamedTuple

from bench import shop, steady
from bench.meter import Meter, Usage
from infra.backups import KEPT_DAYS
from sheethook.jobs.status_tab import QUIET_SWEEPS
from sheethook.jobs.sweep.job import ROWS_A_SWEEP
from tests.support.world import World

DAY, MONTH = 86_400, 30 * 86_400
DELAYS = (15, 60)
WARM_UP_EVENTS = 200  # after which the tab is made, and steady traffic has spent its saved batches
MONTHS_OF_ROWS = 1.5  # in the tab, on an average night of the second month
TAB_ROWS = ROWS_A_SWEEP - 5_000  # a summary of a longer tab runs less often
# Assumed: the least that a body takes, for 35 days; and an id, with its index entries, for good.
BODY_BYTES, ID_BYTES = 2_000, 1_000

# For us-central1: what is free in a month, and the price of each one more.
PRICES = {
    "write": (600_000, 0.90e-6),
    "read": (1_500_000, 0.30e-6),
    "delete": (600_000, 0.10e-6),
    "GiB stored": (1, 0.18),
    "vCPU-second": (180_000, 24e-6),
    "GiB-second": (360_000, 2.5e-6),
    "request": (2_000_000, 0.40e-6),
    "task operation": (1_000_000, 0.40e-6),
}

Items = dict[str, Usage]  # by what used it
MakeEvent = Callable[[int], dict[str, Any]]


class Volume(NamedTuple):
    """A month's events, and how many of them are played."""

    name: str
    events: int
    sample: int


VOLUMES = (
    Volume("400 a day", 12_000, 30),
    Volume("10,000 a day", 300_000, 1_000),
    Volume("a million a month", 1_000_000, 2_000),
)


class Upkeep(NamedTuple):
    """What is used apart from taking events in."""

    fixed: Items  # in a month: the sweeps, the jobs that they start, and the nightly inspection
    checking: Usage  # by one night's reconcile, for each row
    dropping: Usage  # for each old body


def measure() -> Iterator[str]:
    upkeep = _upkeep()
    for (size, event), delay in product(shop.SIZES.items(), DELAYS):
        body_bytes = _body_bytes(event)
        yield f"events of {size}, {body_bytes:,} bytes stored, max_delay_seconds = {delay}"
        for volume in VOLUMES:
            items = _traffic(volume, event, delay) | _upkeep_items(upkeep, volume, body_bytes)
            yield from _report(volume, items)


def _report(volume: Volume, items: Items) -> Iterator[str]:
    used = _sum(items.values())
    charged = {kind: max(used[kind] - free, 0) * price for kind, (free, price) in PRICES.items()}
    bill = sum(charged.values())
    more_ids = {"GiB stored": volume.events * ID_BYTES / 2**30}
    growth = _list_price(items["reconcile"]) / MONTHS_OF_ROWS + _list_price(more_ids)
    yield f"  {volume.name}: ${bill:.2f}, or ${_list_price(used):.2f} with no free tier"
    yield "    " + ", ".join(f"{name} ${_list_price(one):.2f}" for name, one in items.items())
    yield "    " + ", ".join(f"{used[kind]:,.0f} {kind}" for kind in ("batch", *PRICES))
    yield "    charged: " + ", ".join(f"{kind} ${cost:.2f}" for kind, cost in charged.items())
    yield f"    each later month adds ${growth:.2f} with no free tier"
    yield f"    the backups hold {KEPT_DAYS * used['GiB stored']:.1f} GiB, which is not priced"


def _list_price(used: Usage) -> float:
    return sum(used.get(kind, 0) * price for kind, (_, price) in PRICES.items())


def _traffic(volume: Volume, event: MakeEvent, delay: int) -> Items:
    """Return what a month's webhooks and drains use. Events come at random, which batches worst."""
    meter = Meter(World(f"{shop.CONFIG}[tuning]\nmax_delay_seconds = {delay}\n"))
    random, numbers = Random(0), count()

    def play(events: int) -> None:
        began, seconds = meter.world.clock.now(), events * MONTH / volume.events
        for after in sorted(random.uniform(0, seconds) for _ in range(events)):
            meter.post_at(began + after, event(next(numbers)))
        meter.run_until(began + seconds)

    play(min(volume.sample, WARM_UP_EVENTS))
    meter.read()
    play(volume.sample)
    return _all_scaled(meter.read(), volume.events / volume.sample)


def _upkeep() -> Upkeep:
    meter = Meter(world := steady.filled(TAB_ROWS, 'status_tab = "Status"\n'))
    interval = world.config.tuning.sweep_seconds
    for number in range(-1, QUIET_SWEEPS):  # each sweep finds a new row, and one on its way
        if number == 0:
            meter.read()  # the first has made the tabs
        end = world.clock.now() + interval
        meter.post(shop.event(TAB_ROWS + 1 + number))
        world.schedule("sweep")
        meter.run_until(end)
    fixed = _all_scaled(meter.read(), MONTH / interval / QUIET_SWEEPS)
    del fixed["webhooks"], fixed["drain"]

    def reconcile() -> Usage:
        meter.read()
        rows = world.run_job("reconcile").counts["checked"]
        night = meter.read()
        fixed["inspect"] = _scaled(night.pop("inspect"), 30)  # which samples 200 rows of any tab
        return _scaled(_sum(night.values()), 1 / rows)

    world.deploy(shop.CONFIG)
    reconcile()  # which first packs the register
    checking = reconcile()
    world.clock.sleep(40 * DAY)
    return Upkeep(fixed, checking, _sum([reconcile(), _scaled(checking, -1)]))


def _upkeep_items(upkeep: Upkeep, volume: Volume, body_bytes: int) -> Items:
    """Return the upkeep of the second month, in which no row is archived."""
    stored = volume.events * (body_bytes * 35 / 30 + ID_BYTES * 2)
    return upkeep.fixed | {
        "reconcile": _scaled(upkeep.checking, 30 * MONTHS_OF_ROWS * volume.events),
        "dropping": _scaled(upkeep.dropping, volume.events),
        "storage": {"GiB stored": stored / 2**30},
    }


def _body_bytes(event: MakeEvent) -> int:
    """Return the mean size of a stored body, which is compressed, or the least that is assumed."""
    world = World(shop.CONFIG)
    for number in range(100):
        world.post(event(number))
    return max(round(mean(len(one["body"]) for one in world.documents("events"))), BODY_BYTES)


def _all_scaled(items: Items, factor: float) -> Items:
    return {name: _scaled(used, factor) for name, used in items.items()}


def _scaled(used: Usage, factor: float) -> Usage:
    """Return so many times the usage, with its time as that of one vCPU and one GiB."""
    scaled = {kind: amount * factor for kind, amount in used.items()}
    scaled["vCPU-second"] = scaled["GiB-second"] = scaled.get("millisecond", 0) / 1e3
    return scaled


def _sum(usages: Iterable[Usage]) -> Usage:
    total: Usage = defaultdict(float)
    for used in usages:
        for kind, amount in used.items():
            total[kind] += amount
    return total
