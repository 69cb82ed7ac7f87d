"""Each job that has no part of its own, at two sizes: its calls, virtual time and CPU time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from bench import shop
from bench.scaling import own_cpu
from sheethook.engine import kinds
from sheethook.ops import jobs, replay
from sheethook.ops.events import Outcome, Selection
from sheethook.ops.jobs import JobRequest
from tests.support import doctor, drive_folder
from tests.support.mock_api import Api, stripe_events
from tests.support.world import Call, World

SIZES = (500, 5_000)
SECONDS = {"sheets": 0.5, "drive": 0.5, "api": 0.2, "firestore": 0.02, "tasks": 0.02}  # a call
REST_SECONDS = 300  # between two jobs, so that neither pays for the other's share of the quota
DASHBOARD = shop.SUMMARY + 'on = "Dashboard"\n'
NEW_COLUMN = 'Units = { from = "quantity", type = "number" }\n'
CUSTOM_JOB = """
[jobs.mark]
run = "bench/custom_job.py:step"
"""


@dataclass(frozen=True)
class Cost:
    """What one run took, with all the work that it set off."""

    sheets_calls: int
    reads: int
    writes: int
    seconds: float  # on the virtual clock, to the end of the last call
    cpu_seconds: float


Costs = Iterator[tuple[str, Cost]]


def measure() -> Iterator[str]:
    yield f"For {SIZES[0]:,} rows, and then {SIZES[1]:,}:"
    for scene in (_upkeep, _corrections, _intake):
        small, large = (dict(scene(size)) for size in SIZES)
        for name in small:
            yield f"{name}: {_compared(small[name], large[name])}"


def _compared(small: Cost, large: Cost) -> str:
    return (
        f"Sheets calls {small.sheets_calls}, {large.sheets_calls}; "
        f"reads {small.reads:,}, {large.reads:,}; writes {small.writes:,}, {large.writes:,}; "
        f"virtual seconds {small.seconds:.0f}, {large.seconds:.0f}; "
        f"CPU {small.cpu_seconds:.2f}, {large.cpu_seconds:.2f}"
    )


def _upkeep(size: int) -> Costs:
    """The jobs that change no row of the table."""
    world = _shop(size, 'status_tab = "Status"\n' + shop.CONFIG + DASHBOARD)
    run = partial(_run, world)
    summaries = jobs.summaries(world.config, None)
    yield "summary and dashboard", run(*map(JobRequest, summaries))
    yield "status tab", run(JobRequest(kinds.status_job("book")))
    yield "inspection", run(JobRequest(kinds.inspection_job("book")))
    yield "sweep", _cost(world, world.sweep)
    yield "reconcile", run(JobRequest(kinds.RECONCILE))
    yield "doctor", _cost(world, partial(doctor.checkup, world))
    yield "doctor --live", _cost(world, partial(doctor.checkup, world, live=True))


def _corrections(size: int) -> Costs:
    """The jobs that put rows back, change them or erase them."""
    world = _shop(size, shop.CONFIG)
    run = partial(_run, world)
    written = Selection(["shop"], states=[Outcome.written])
    yield "replay of all", run(replay.of_events(written, world.clock.now(), dismiss=False))
    world.person.delete("Orders", "ROWS", 10, size // 10)
    restore = jobs.reconcile(restore=True, dismiss=False, unscramble=False)
    yield "reconcile --restore of a tenth", run(restore)

    of_rows = partial(replay.of_rows, selection=Selection(["shop"]), dry_run=False, dismiss=False)
    world.deploy(shop.CONFIG + NEW_COLUMN)
    yield "fill of a column", run(of_rows(world.config, fill=True, recompute=False))
    world.deploy(shop.CONFIG + NEW_COLUMN.replace("quantity", "amount"))
    yield "recompute of a column", run(of_rows(world.config, fill=False, recompute=True))
    yield "forget of a customer", run(jobs.forget(["customer77@example.com"], dry_run=False))
    world.deploy(shop.CONFIG + CUSTOM_JOB)
    yield "custom job that marks each row", run(JobRequest(kinds.custom_job("mark")))
    rows = world.person.rows("Orders")
    if sum("Units" in row and "Seen" in row for row in rows) != size - 1:
        raise RuntimeError("the rows were not all restored, filled and marked")


def _intake(size: int) -> Costs:
    """The jobs that bring rows in."""
    with Api() as api:
        api.answer = stripe_events([shop.event(number) for number in range(size)])
        pull = f'[sources.shop.backfill]\nurl = "{api.url}"\nsecret_env = "SECRET"\n'
        world = World(shop.CONFIG + pull, quota=60)
        yield "backfill", _run(world, jobs.backfill(world.config, "shop"))
    _require_rows(world, "Orders", size)

    world = World(shop.CONFIG, quota=60)
    yield "import", _cost(world, partial(world.upload, "Orders", shop.csv(size)))
    _require_rows(world, "Orders", size)

    world = drive_folder.with_folder(World(drive_folder.importing("update = true"), quota=60))
    for name, quantity in (("Drive import", 1), ("Drive import that changes each row", 2)):
        lines = drive_folder.csv(**{f"sku{number}": quantity for number in range(size)})
        drive_folder.put(world, f"stock {quantity}.csv", lines)
        yield name, _run(world, JobRequest(drive_folder.JOB))
    yield "Drive import with no new file", _run(world, JobRequest(drive_folder.JOB))
    if list(drive_folder.stock(world).values()) != [2] * size:
        raise RuntimeError("the files were not imported")


def _shop(size: int, text: str) -> World:
    world = World(text, quota=60)
    for array in shop.arrays(size):
        world.post(array)
    world.run()
    return world


def _require_rows(world: World, tab: str, size: int) -> None:
    if len(world.person.ids(tab)) != size:
        raise RuntimeError("a job did not get to its end")


def _run(world: World, *requests: JobRequest) -> Cost:
    """Start the jobs as a command would, and return their cost."""

    def start() -> None:
        for request in requests:
            world.control.start(request.job, request.cursor)

    cost = _cost(world, start)
    for request in requests:
        saved = world.checkpoint(request.job)
        if saved.status != "succeeded":
            raise RuntimeError(f"{request.job} is {saved.status}. {saved.message}")
    return cost


def _cost(world: World, start: Callable[[], object]) -> Cost:
    """Start some work, and run every task that follows. Computing takes no virtual time."""

    def slowly(call: Call) -> object:
        world.clock.sleep(SECONDS[call.service])
        return call.perform()

    def work() -> None:
        start()
        world.run(86_400)

    world.clock.sleep(REST_SECONDS)
    began = world.clock.now()
    calls_before = world.sheets.calls.total()
    billed_before = world.firestore.operations.copy()
    world.intercept = slowly
    cpu_seconds = own_cpu(world, work)
    billed = world.firestore.operations - billed_before
    calls = world.sheets.calls.total() - calls_before
    return Cost(calls, billed["read"], billed["write"], world.clock.now() - began, cpu_seconds)
