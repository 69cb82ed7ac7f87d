"""The memory and CPU time that the largest file takes, in the command and in the worker."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bench.deployment import Function, Google
from sheethook.clock import SystemClock
from sheethook.files.grid import MAX_BYTES
from sheethook.local.dispatch import Dispatcher
from sheethook.ops.target import DEV_RECORD, Target
from tests.support.person import Person
from tests.support.processes import ENVIRON

CONFIG = """
spreadsheet = "book"

[tables.Sales.columns]
Paid = { type = "datetime" }
Customer = {}
Amount = { type = "money" }
Note = {}

[tuning]
window_seconds = 2.4  # the least with blocks of the full size, so the waits for quota are shortest
"""
UNUSED_COLUMNS = 40  # with which a line is about as long as a payment service's
LONG_CELL = "some other text " * 10  # with which the file has about a ninth of the lines


def measure() -> Iterator[str]:
    return _largest_file(LONG_CELL)


def measure_largest() -> Iterator[str]:
    return _largest_file("some other text")


def _largest_file(unused_cell: str) -> Iterator[str]:
    with TemporaryDirectory() as name, closing(Google()) as google:
        folder = Path(name)
        (folder / "sheethook.toml").write_text(CONFIG)
        (folder / DEV_RECORD).parent.mkdir()
        Target(receiver_url="", environ=google.environ).save(folder / DEV_RECORD)
        lines = _write(folder / "sales.csv", unused_cell)
        person = Person(partial(google.sheets.handle, owner=True))
        person.make_tab("Sales", ["ID", "Paid", "Amount"], ["typed", 40_000, 1])  # to compare with
        with google.function("work", config=CONFIG) as worker:
            dispatcher = Dispatcher(SystemClock(), [google.tasks])
            dispatcher.start()
            try:
                costs = _import(folder, worker)
            finally:
                dispatcher.stop()
        if len(person.ids("Sales")) != lines + 1:
            raise RuntimeError("the tab does not hold each line once")
    yield f"64 MiB in {lines:,} lines: {costs}"


def _write(file: Path, unused_cell: str) -> int:
    """Fill the file to the limit with lines that all differ. Return how many."""
    unused = ",".join(f"Other {number}" for number in range(UNUSED_COLUMNS))
    filler = ",".join([unused_cell] * UNUSED_COLUMNS)
    count = 0
    with file.open("wb") as out:
        size = out.write(f"ID,Paid,Customer,Amount,Note,{unused}\n".encode())
        while size < MAX_BYTES - 10_000:  # which no line is as long as
            count += 1
            paid = f"2026-03-{count % 28 + 1:02} {count % 24:02}:{count % 59:02}"
            amount = f"${count % 997}.{count % 100:02}"
            note = os.urandom(20).hex()
            line = f"ch_{count:024},{paid},customer{count}@example.com,{amount},{note},{filler}\n"
            size += out.write(line.encode())
    return count


def _import(folder: Path, worker: Function) -> str:
    """The worker's memory is that of the server's two processes, so shared pages count twice."""
    command = [Path(sys.executable).with_name("sheethook"), "import", "Sales", "sales.csv"]
    quiet = subprocess.DEVNULL
    process = psutil.Popen([*command, "--local"], cwd=folder, env=ENVIRON, stdout=quiet)
    peak = worker_peak = seconds = 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
            seconds = sum(process.cpu_times()[:2])
        worker_peak = max(worker_peak, sum(one.memory_info().rss for one in worker.processes))
        time.sleep(0.1)
    if process.returncode:
        raise RuntimeError("the import did not get to its end")
    return (
        f"the command {peak / 1e6:.0f} MB and {seconds:.0f} s of CPU, "
        f"the worker {worker_peak / 1e6:.0f} MB and {worker.cpu_seconds():.0f} s"
    )
