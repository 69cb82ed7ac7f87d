"""Each command as a real process, beside a running dev stack: its CPU time and its wall time."""

import json
import resource
import shlex
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bench import shop
from tests.support import drive_folder
from tests.support.mock_api import Api, Heard, stripe_events
from tests.support.processes import Dev, eventually, sheethook

SIZES = (20, 2_000)  # rows in the tab, lines in a file, and events in a payload or an API's list
COPIES = 30  # of the shop's source and table, in the large configuration
TRIES = 3  # of a command that needs no stack, of which the quickest is taken
ALONE = [
    "--help",
    "init stripe --force",
    "check",
    "preview stripe",
    "deploy --dry-run --project my-shop --region us-central1",
    "destroy --dry-run --project my-shop --region us-central1",
]
WITH_STACK = [
    "preview shop events.json",
    "check --local",
    "status --local",
    "events --limit 2000 --local",
    "events --text customer7@example.com --local",
    "doctor --local",
    "summarize --local",
    "reconcile --local",
    "replay --state written --local",
    "replay --fill --local",
    "push crm --dry-run --local",
    "forget customer7@example.com --local",
    "archive --dry-run --local",
    "backfill shop --local",
    "poll tickets --local",
    "import Stock stock.csv --local",
    "import stock --local",
    "jobs --local",
]
SECTIONS = """
[sources.shop.backfill]
url = "{api}/events"
secret_env = "SECRET"

[sources.tickets]
id = "id"
poll = {{ url = "{api}/tickets", items = "data" }}

[tables.Tickets]
source = "tickets"
date_column = "Opened"
columns.Opened = {{ from = "created", type = "datetime" }}
archive = {{ keep_months = 1, to = ["old"] }}

[pushes.crm]
tab = "Orders"
key = "ID"
url = "{api}/crm"

[imports.stock]
table = "Stock"
drive_folder = "F"
"""


def measure() -> Iterator[str]:
    yield from _alone()
    yield f"With a dev stack, for {SIZES[0]:,} rows and then {SIZES[1]:,}:"
    small, large = (dict(_with_stack(size)) for size in SIZES)
    for command in small:
        yield f"{command.removesuffix(' --local')}: {small[command]}; {large[command]}"


def _alone() -> Iterator[str]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        for command in ALONE:
            yield f"{command.partition(' --project')[0]}: {_least_cpu(folder, command)}"
            _set_spreadsheet(folder)
        (folder / "sheethook.toml").write_text(_many_sources())
        yield f"check, of {COPIES} sources and tables: {_least_cpu(folder, 'check')}"


def _set_spreadsheet(folder: Path) -> None:
    """Replace the placeholder that init leaves, which deploy refuses."""
    file = folder / "sheethook.toml"
    if file.exists():
        file.write_text(file.read_text().replace("YOUR_SPREADSHEET_ID", "book"))


def _many_sources() -> str:
    first_line, _, sections = shop.CONFIG.partition("\n")
    lines = [first_line]
    for number in range(COPIES):
        lines.append(sections.replace("shop", f"shop{number}").replace("Orders", f"Orders{number}"))
    return "\n".join(lines)


def _least_cpu(folder: Path, command: str) -> str:
    return f"{min(_cpu_seconds(folder, command) for _ in range(TRIES)):.2f} s of CPU"


def _with_stack(size: int) -> Iterator[tuple[str, str]]:
    with TemporaryDirectory() as name, Api() as api:
        folder = Path(name)
        _prepare(folder, api, size)
        began = time.monotonic()
        with Dev(folder, "--sheets-quota", "0") as dev:  # or each would wait for those before it
            cpu_seconds = sum(psutil.Process(dev.process.pid).cpu_times()[:2])
            yield "dev, until it is ready", _worded(cpu_seconds, began)
            yield "send", _timed(folder, "send shop events.json --local")
            eventually(lambda: len(dev.person.ids("Orders")) == size, pause=0.5)
            for command in WITH_STACK:
                yield command, _timed(folder, command)


def _prepare(folder: Path, api: Api, size: int) -> None:
    """Write the configuration and the files, and give the API its lists."""
    sections = SECTIONS.format(api=api.url)
    text = shop.CONFIG + shop.SUMMARY + drive_folder.STOCK + sections
    (folder / "sheethook.toml").write_text(text)
    events = [shop.event(number) for number in range(2 * size)]
    (folder / "events.json").write_text(json.dumps(events[:size]))
    past_events = stripe_events(events[size:])

    def answer(heard: Heard) -> object:
        return past_events(heard) if heard.path == "/events" else {"data": events[:size]}

    api.answer = answer
    in_drive = folder / ".sheethook/drive/F"
    in_drive.mkdir(parents=True)
    for place, prefix in ((folder, "a"), (in_drive, "b")):
        quantities = {f"{prefix}{number}": number for number in range(size)}
        (place / "stock.csv").write_text(drive_folder.csv(**quantities))


def _timed(folder: Path, command: str) -> str:
    began = time.monotonic()
    return _worded(_cpu_seconds(folder, command), began)


def _worded(cpu_seconds: float, began: float) -> str:
    return f"{cpu_seconds:.2f} s of CPU in {time.monotonic() - began:.1f} s"


def _cpu_seconds(folder: Path, command: str) -> float:
    """Run a command, and return its own CPU time. The stack's is left out, as it has not ended."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = sheethook(folder, *shlex.split(command))
    if done.returncode:
        raise RuntimeError(f"sheethook {command} failed: {done.stdout}{done.stderr}")
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
