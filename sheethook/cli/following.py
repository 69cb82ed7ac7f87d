"""Connects a command to its target, and shows a job's progress and how it ended."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from sheethook import logs, words
from sheethook.cli.output import say_json
from sheethook.config.schema import Config
from sheethook.errors import UserError
from sheethook.ops import jobs, remote, runs
from sheethook.ops.jobs import JobRequest
from sheethook.ops.remote import Connection
from sheethook.ops.runs import Run
from sheethook.store.checkpoints import Checkpoint
from sheethook.store.reports import Item
from sheethook.terminal import console, printable, say

SHOWN_ITEMS = 20


def connected(config: Config, *, local: bool) -> AbstractContextManager[Connection]:
    """Connect with the log off, since the command says what happened, perhaps in JSON."""
    logs.output.disabled = True
    return remote.connected(config, local=local)


def start_and_follow(config: Config, request: JobRequest, *, local: bool, as_json: bool) -> None:
    """Start a job, or join it if it is doing the same, and show how it ends."""
    with connected(config, local=local) as connection:
        jobs.start(connection, request)
        follow(connection, request.job, as_json=as_json)


def follow(connection: Connection, *names: str, as_json: bool) -> None:
    """Wait for each job, and show how it ended. Raise a UserError unless all succeeded."""
    ended = [_wait_with_progress(connection, name) for name in names]
    if as_json:
        results = [result_as_json(connection, run) for run in ended]
        say_json(results[0] if len(results) == 1 else {"jobs": results})
    else:
        for run in ended:
            _show_result(run, runs.report_of_run(connection, run))
    runs.require_success(ended)


def run_as_json(run: Run) -> dict[str, Any]:
    shown = {"run", "cursor", "counts", "message", "started_at", "updated_at"}
    saved = run.checkpoint
    return {"job": run.job, "status": saved.status, **saved.model_dump(include=shown)}


def result_as_json(connection: Connection, run: Run) -> dict[str, Any]:
    """Read what a run reported, and return the JSON of the run with it."""
    items = runs.report_of_run(connection, run)
    return run_as_json(run) | {"report": [item.model_dump() for item in items]}


def counted(saved: Checkpoint) -> str:
    """Return a run's counts in words, as in "1,200 rows, 3 in doubt"."""
    counts = saved.counts.items()
    return ", ".join(words.counted(count, kind.replace("_", " ")) for kind, count in counts)


def show_items(items: Sequence[Item]) -> None:
    for item in items:
        cells = ", ".join(f"{header}: {text}" for header, text in item.cells.items())
        parts = [f"{item.kind:10}", item.tab, item.id, item.detail, cells]
        say("  ".join(part for part in parts if part))


def _show_result(run: Run, items: Sequence[Item]) -> None:
    show_items(items[:SHOWN_ITEMS])
    others = len(items) - SHOWN_ITEMS
    if others > 0:
        say(f"For the other {others:,}, run: sheethook jobs report {run.job}")
    line = f"{run.job} {run.checkpoint.status}"
    if run.checkpoint.counts:
        line += f": {counted(run.checkpoint)}"
    say(line, "bold")


def _wait_with_progress(connection: Connection, name: str) -> Run:
    out = console(stderr=True)
    bar = Progress(
        TextColumn(printable(name), markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
        console=out,
        transient=True,
        disable=not out.is_terminal,
    )
    task = bar.add_task("", total=None)

    def show(saved: Checkpoint) -> None:
        text = printable(f"{counted(saved)} {saved.message}")
        total = None if saved.progress is None else 1
        bar.update(task, description=text, completed=saved.progress, total=total)

    try:
        with bar:
            return runs.wait(connection, name, show)
    except KeyboardInterrupt:
        raise UserError(f"{name} goes on. To stop it, run: sheethook jobs cancel {name}") from None
