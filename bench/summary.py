"""Summaries of a large tab: CPU time and bytes at two sizes, and the real worker's memory."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from bench import shop
from bench.deployment import Function, Google, connect
from bench.scaling import SIZES, own_cpu
from sheethook.clock import SystemClock
from sheethook.cloud.resources import schedule_body
from sheethook.local.dispatch import Dispatcher
from tests.support.person import Person
from tests.support.world import Call, World

EVERYTHING = """
[summaries.Everything]
tab = "Orders"
where = "Country != 'XX' && Quantity > `0`"
by = "Product"
across = "Paid:month"
sort = "-Gross"
top = 10
total = true
snapshot = "day"

[summaries.Everything.values]
Gross = "sum(Amount)"
Buyers = "distinct(Customer)"
Large = { calc = "sum(if(Quantity > 1, Amount, 0)) / sum(Amount)", type = "percent" }
Change = "Gross - previous(Gross)"
Running = "running(Gross)"
"""
GROUPS = """
[summaries.Groups]
tab = "Orders"
by = "Name"
values = { Gross = "sum(Amount)", Orders = "count()" }
"""
CONFIG = shop.CONFIG + shop.SUMMARY + EVERYTHING + GROUPS
HEADERS = [
    "ID",
    "Paid",
    "Customer",
    "Name",
    "Product",
    "Country",
    "Quantity",
    "Currency",
    "Amount",
    "Note",
]
TRIES = 2  # of which the quicker is taken


class Refresh(NamedTuple):
    """What one refresh of a summary takes."""

    seconds: float  # of CPU, without the stand-ins'
    read: int  # bytes from Sheets


def measure() -> Iterator[str]:
    small, large = (dict(_refreshes(size)) for size in SIZES)
    for name, few in small.items():
        many = large[name]
        yield (
            f"{name}: {few.seconds:.2f} s for {SIZES[0]:,} rows, {many.seconds:.2f} s for "
            f"{SIZES[1]:,}; ratio {many.seconds / few.seconds:.1f}"
        )
        yield (
            f"{name}: {few.read:,} bytes from Sheets, and {many.read:,}; "
            f"ratio {many.read / few.read:.1f}"
        )
    yield f"the worker's peak memory: {_peak_memory(SIZES[1]) / 1e6:.0f} MB"


def _refreshes(size: int) -> Iterator[tuple[str, Refresh]]:
    """The first run makes the summary's tab, and is not timed."""
    world = World(CONFIG)
    fill(world.person, size)
    for name in world.config.summaries:
        refresh = partial(world.run_job, f"summary:{name}")
        if refresh().counts["rows"] != size:
            raise RuntimeError("the summary did not count every row")
        yield name, min(_measured(world, refresh) for _ in range(TRIES))


def _measured(world: World, refresh: Callable[[], object]) -> Refresh:
    sizes = []

    def counted(call: Call) -> Any:
        reply = call.perform()
        if call.service == "sheets":
            sizes.append(len(reply[1]))
        return reply

    world.intercept = counted
    return Refresh(own_cpu(world, refresh), sum(sizes))


def fill(person: Person, size: int) -> None:
    """Every row has a customer of its own, which is the hardest case for distinct.

    Each name is in ten rows that lie far apart, so that every block has most of the groups.
    """
    person.make_tab("Orders", HEADERS)
    person.delete("Orders", "COLUMNS", len(HEADERS), 26 - len(HEADERS))
    person.insert("Orders", "ROWS", 1, size + 1 - 1000)
    for first in range(0, size, 5_000):
        person.type(
            "Orders", f"A{first + 2}", *(_row(n, size) for n in range(first, first + 5_000))
        )


def _row(number: int, size: int) -> list[object]:
    event = shop.event(number)
    day = 46_023 + 365 * number / size
    who = [f"customer{number}@example.com", f"Customer {number % (size // 10)}"]
    what = [event["product"], event["country"], event["quantity"]]
    return [event["id"], day, *who, *what, "usd", event["amount"] / 100, event["note"]]


def _peak_memory(size: int) -> int:
    """Memory is the resident size of the server's two processes, so shared pages count twice."""
    with closing(Google()) as google, ThreadPoolExecutor() as threads:
        person = Person(partial(google.sheets.handle, owner=True))
        fill(person, size)
        with google.function("work", config=shop.CONFIG + EVERYTHING) as worker:
            run, peak = threads.submit(run_scheduled, google, worker, "sweep"), 0
            while not run.done():
                peak = max(peak, sum(one.memory_info().rss for one in worker.processes))
                time.sleep(0.02)
            run.result()
        if "Total" not in person.grid("Everything")[-1]:
            raise RuntimeError("the summary did not get to its end")
    return peak


def run_scheduled(google: Google, worker: Function, job: str) -> None:
    """Call a job as its schedule would, and run every task that follows from that."""
    with closing(connect(worker.port)) as connection:
        connection.request("POST", "/", schedule_body(job))
        connection.getresponse().read()
    dispatcher = Dispatcher(SystemClock(), [google.tasks])
    dispatcher.start()
    while len(google.tasks):
        time.sleep(0.1)
    dispatcher.stop()
