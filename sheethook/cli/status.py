"""sheethook status"""

from dataclasses import asdict
from typing import Any

import typer

from sheethook.cli.following import connected, counted, run_as_json
from sheethook.cli.output import AsJson, Local, ago, say_json
from sheethook.engine.problems import in_words
from sheethook.ops.configuration import configuration
from sheethook.ops.runs import Run
from sheethook.ops.status import SourceStatus, Status, read
from sheethook.store.problems import Problem
from sheethook.terminal import say


def status(local: Local = False, as_json: AsJson = False) -> None:
    """Show each source's events, the open problems and the jobs. Exits with 1 if you are needed.

    Example: sheethook status
    """
    with connected(configuration(), local=local) as connection:
        found = read(connection)
    if as_json:
        say_json(_as_json(found))
    else:
        _show(found)
    raise typer.Exit(0 if found.ok else 1)


def _as_json(found: Status) -> dict[str, Any]:
    hidden = {"open", "cleared"}
    return {
        "ok": found.ok,
        "checked_at": found.checked_at,
        "sources": {name: asdict(source) for name, source in found.sources.items()},
        "problems": [one.model_dump(mode="json", exclude=hidden) for one in found.problems],
        "archives": {name: asdict(archive) for name, archive in found.archives.items()},
        "warnings": found.warnings,
        "jobs": [run_as_json(run) for run in found.jobs],
        "last_reconcile": run_as_json(found.last_reconcile) if found.last_reconcile else None,
    }


def _show(found: Status) -> None:
    for name, source in found.sources.items():
        _show_source(name, source, found.checked_at)
    for name, archive in found.archives.items():
        say(f"The archive {name}, for {', '.join(archive.tabs)}, is {archive.percent_full}% full.")
    for run in found.jobs:
        _show_run(run, found.checked_at)
    if found.last_reconcile is None:
        say("reconcile: has not run yet")
    for problem in found.problems:
        _show_problem(problem)
    for warning in found.warnings:
        say(warning, "red")
    if found.ok:
        say("Nothing needs you.", "green")


def _show_source(name: str, source: SourceStatus, now: float) -> None:
    counts = (
        f"{source.received:,} received, {source.written:,} written, {source.ignored:,} ignored, "
        f"{source.pending:,} pending, {source.held:,} held"
    )
    if source.suppressed:
        counts += f", {source.suppressed:,} suppressed as repeats"
    if source.forgotten:
        counts += f", {source.forgotten:,} forgotten"
    say(f"{name}: {counts}", "bold")
    if source.fetching:
        say(f"  Of those pending, {source.fetching:,} must wait for the answer to a fetch.")
    if source.pending > source.fetching:
        say(f"  The oldest pending came {ago(source.oldest_pending_seconds or 0)}.")
    if source.last_webhook_at:
        by = f", verified by {source.last_secret}" if source.last_secret else ""
        say(f"  The last webhook came {ago(now - source.last_webhook_at)}{by}.")


def _show_run(run: Run, now: float) -> None:
    saved = run.checkpoint
    line = f"{run.job}: {saved.status}"
    if saved.updated_at:
        line += f" {ago(now - saved.updated_at)}"
    if saved.counts:
        line += f", {counted(saved)}"
    say(line)


def _show_problem(problem: Problem) -> None:
    subject = in_words(problem, problem.subject)
    say(f"{problem.cause} for {subject}, since {problem.opened:%Y-%m-%d %H:%M:%S} UTC", "red")
    say("\n".join(f"  {line}" for line in (problem.fix, problem.detail) if line))
