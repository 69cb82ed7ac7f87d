"""A poll of a complete list by the real worker process: its CPU time, memory and calls."""

import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bench import shop
from bench.deployment import Google
from bench.skipping import VARIABLE, SkippingClock
from bench.whole_run import Run, run_to_end
from tests.support.mock_api import Api, Heard
from tests.support.person import Person

PAGE = 250
SIZES = (1_000, 10_000)
LARGEST = 100_000


def measure() -> Iterator[str]:
    for size in SIZES:
        with TemporaryDirectory() as folder:
            yield from _two_runs(Path(folder, "skipped"), size)


def measure_largest() -> Iterator[str]:
    with TemporaryDirectory() as folder:
        yield from _two_runs(Path(folder, "skipped"), LARGEST)


def _two_runs(skipped: Path, size: int) -> Iterator[str]:
    """The first run's time includes that of writing the rows. Each run has a new worker."""
    clock = SkippingClock(skipped)
    with closing(Google(clock)) as google, Api() as api:
        google.environ[VARIABLE] = str(skipped)
        api.answer = partial(_page, size)
        first = run_to_end(google, clock, _config(api), "poll:shop")
        billed, to_sheets = google.firestore.operations.copy(), google.sheets.calls.total()
        time.sleep(2)  # for the first worker's port to close
        second = run_to_end(google, clock, _config(api), "poll:shop")
        billed = google.firestore.operations - billed
        to_sheets = google.sheets.calls.total() - to_sheets
        rows = len(Person(partial(google.sheets.handle, owner=True)).ids("Orders"))
        if (rows, len(api.heard)) != (size, 2 * (size // PAGE + 1)):
            raise RuntimeError("a run did not get to its end")
    yield f"{size:,} records, first run: {_worded(first)}"
    yield (
        f"{size:,} records, nothing changed: {_worded(second)}, with {to_sheets} calls to "
        f"Sheets, {billed['write']:,} Firestore writes and {billed['read']:,} reads"
    )


def _worded(run: Run) -> str:
    return f"{run.cpu_seconds:.2f} s of CPU and {run.peak_bytes / 1e6:.0f} MB"


def _page(size: int, heard: Heard) -> list[Any]:
    first = (int(heard.query["page"]) - 1) * PAGE
    return [shop.event(number) for number in range(first, min(first + PAGE, size))]


def _config(api: Api) -> str:
    """The shop's table, with a poll in place of its webhooks."""
    table = shop.CONFIG[shop.CONFIG.index("[tables.") :]
    poll = f'poll = {{ url = "{api.url}", page_param = "page", complete = true }}'
    return f'spreadsheet = "book"\n[sources.shop]\nid = "id"\n{poll}\n{table}'
