"""Archiving a large tab: its CPU time, the wait of live events, and the peak memory."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import shop, summary
from bench.deployment import Google
from bench.scaling import own_cpu
from bench.skipping import VARIABLE, SkippingClock
from bench.whole_run import Run, run_to_end
from tests.simulation.stage import Stage
from tests.support.person import Person
from tests.support.world import Call, World

# The rows are from 2026, so they are all due.
CONFIG = shop.CONFIG.replace(
    "[tables.Orders]\n",
    '[tables.Orders]\ndate_column = "Paid"\narchive = { keep_months = 0, to = ["old"] }\n',
)
SECONDS = {"sheets": 0.5, "firestore": 0.02, "tasks": 0.02}  # that a call takes
SECONDS_A_MEGABYTE = 2  # more for a large write to Sheets, as others have reported
EVENT_GAP_SECONDS = 13
SIZES = (5_000, 20_000)
LARGEST = 100_000


def measure() -> Iterator[str]:
    for size in SIZES:
        seconds = _cpu_seconds(size)
        yield f"{size:,} rows: {seconds:.1f} s of CPU, or {seconds / size * 1e3:.2f} ms a row"
    yield _live_events(10_000)


def measure_largest() -> Iterator[str]:
    run = _whole_move(LARGEST)
    yield (
        f"{LARGEST:,} rows: the worker takes {run.cpu_seconds:.0f} s of CPU, "
        f"and {run.peak_bytes / 1e6:.0f} MB at its peak"
    )


def _cpu_seconds(size: int) -> float:
    world = World(CONFIG)
    summary.fill(world.person, size)
    world.post(shop.event(size))
    world.run()
    seconds = own_cpu(world, partial(world.run_job, "archive"))
    _require_moved(world.person_in("old"), size)
    return seconds


def _require_moved(archive: Person, size: int) -> None:
    if len(archive.grid("Orders")) <= size:
        raise RuntimeError("the rows did not all move")


def _live_events(size: int) -> str:
    """Send an event every few seconds of a virtual clock, before a move and during it."""
    stage = Stage(text=CONFIG)
    world, clock = stage.world, stage.clock
    summary.fill(world.person, size)
    sent: dict[bytes, float] = {}
    waits: list[float] = []

    def slowly(call: Call) -> object:
        extra = len(call.request or b"") / 1e6 if call.service == "sheets" else 0
        clock.sleep(SECONDS[call.service] + extra * SECONDS_A_MEGABYTE)
        if call.writes_rows:
            landed = [row_id for row_id in sent if row_id in call.request]
            waits.extend(clock.now() - sent.pop(row_id) for row_id in landed)
        return call.perform()

    def send_one() -> None:
        event = shop.event(size + len(waits) + len(sent)) | {"created": round(clock.now())}
        sent[f'"{event["id"]}"'.encode()] = clock.now()
        clock.spawn(partial(world.post, event))
        stage.run_until(clock.now() + EVENT_GAP_SECONDS)

    world.intercept = slowly
    for _ in range(10):
        send_one()
    usual, began = max(waits[1:]), clock.now()
    first = len(waits)
    clock.spawn(partial(world.control.start, "archive"))
    send_one()
    while world.checkpoint("archive").running:
        send_one()
    _require_moved(world.person_in("old"), size)
    during = sorted(waits[first:])
    return (
        f"{size:,} rows move in {clock.now() - began:,.0f} s of a virtual clock. Meanwhile "
        f"{len(during)} live events wait {during[len(during) // 2]:.1f} s at the median and "
        f"{during[-1]:.1f} s at most, against {usual:.1f} s at most before."
    )


def _whole_move(size: int) -> Run:
    with TemporaryDirectory() as folder:
        skipped = Path(folder, "skipped")
        clock = SkippingClock(skipped)
        with closing(Google(clock)) as google:
            google.environ[VARIABLE] = str(skipped)
            google.sheets.ensure("old")
            handle = partial(google.sheets.handle, owner=True)
            summary.fill(Person(handle), size)
            run = run_to_end(google, clock, CONFIG, "archive")
            _require_moved(Person(handle, "old"), size)
    return run
