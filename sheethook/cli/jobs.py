"""sheethook jobs, and the commands that start one job each."""

import json
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated

import typer

from sheethook.cli import payload
from sheethook.cli.following import (
    connected,
    counted,
    follow,
    run_as_json,
    show_items,
    start_and_follow,
)
from sheethook.cli.output import AsJson, Local, say_json
from sheethook.errors import UserError
from sheethook.ops import jobs as job_requests
from sheethook.ops import runs
from sheethook.ops.configuration import configuration
from sheethook.ops.remote import Connection
from sheethook.ops.runs import Run
from sheethook.terminal import say


class Action(StrEnum):
    """What `sheethook jobs` can do."""

    list = "list"
    start = "start"
    cancel = "cancel"
    resume = "resume"
    restart = "restart"
    report = "report"


def backfill(name: payload.SourceName, local: Local = False, as_json: AsJson = False) -> None:
    """Pull past events from the sender's API. Those that came as webhooks are not added again.

    Example: sheethook backfill stripe
    """
    config = configuration(name)
    start_and_follow(config, job_requests.backfill(config, name), local=local, as_json=as_json)


def poll(
    name: payload.SourceName,
    everything: Annotated[
        bool, typer.Option("--all", help="List from the start, not from the last run's position.")
    ] = False,
    refill: Annotated[
        bool, typer.Option("--refill", help="Store every record again, for a new table or column.")
    ] = False,
    accept_removals: Annotated[
        bool, typer.Option("--accept-removals", help="Believe a list that lacks nearly all.")
    ] = False,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Poll a source's API now. New records get rows, and changed ones update theirs.

    Example: sheethook poll tickets
    """
    config = configuration(name)
    request = job_requests.poll(
        config, name, everything=everything, refill=refill, accept_removals=accept_removals
    )
    start_and_follow(config, request, local=local, as_json=as_json)


def summarize(
    name: Annotated[str | None, typer.Argument(help="A summary's name. Without it, all.")] = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Refresh summaries from the sheet's present rows. They also refresh by themselves.

    Example: sheethook summarize Revenue
    """
    config = configuration()
    chosen = job_requests.summaries(config, name)
    with connected(config, local=local) as connection:
        job_requests.refresh(connection, chosen)
        follow(connection, *chosen, as_json=as_json)


def jobs(
    action: Annotated[Action, typer.Argument()] = Action.list,
    name: Annotated[str | None, typer.Argument(metavar="[JOB]", help="As listed.")] = None,
    every_run: Annotated[bool, typer.Option("--all", help="Report earlier runs too.")] = False,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """List each job's latest run, or start, cancel, resume or restart one, or show its report.

    Example: sheethook jobs cancel push:crm
    """
    with connected(configuration(), local=local) as connection:
        if action is Action.list:
            _list(runs.latest(connection), as_json=as_json)
            return
        if not name:
            raise UserError(f"Name the job to {action}.")
        job = runs.job_named(connection, name)
        if action is Action.report:
            _report(connection, job, every_run=every_run, as_json=as_json)
        else:
            _change(connection, action, job, as_json=as_json)


def _change(connection: Connection, action: Action, job: str, *, as_json: bool) -> None:
    """Start, cancel, resume or restart a job, and follow it if it then runs."""
    if action in (Action.start, Action.restart):
        runs.refuse_without_request(job)
    saved = getattr(connection.control, action)(job)
    if saved.running:
        follow(connection, job, as_json=as_json)
    elif action is not Action.cancel:
        raise UserError(
            f"{job} has no unfinished run. For a new one, run: sheethook jobs start {job}"
        )
    elif as_json:
        say_json(run_as_json(Run(job, saved)))
    elif saved.stopped:
        say(f"{job} is cancelled.")
    else:
        say(f"{job} was not running.")


def _list(latest: list[Run], *, as_json: bool) -> None:
    if as_json:
        say_json({"jobs": [run_as_json(run) for run in latest]})
    elif latest:
        width = max(len(run.job) for run in latest)
        for run in latest:
            _show_run(run, width)
    else:
        say("No job has run yet.")


def _show_run(run: Run, width: int) -> None:
    saved = run.checkpoint
    when = ""
    if saved.updated_at:  # a checkpoint that cannot be read has no time
        when = datetime.fromtimestamp(saved.updated_at, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
    say(f"{run.job:{width}}  {saved.status:9}  {when}  {counted(saved)}".rstrip())
    if saved.cursor:
        say(f"  cursor: {json.dumps(saved.cursor)[:300]}")
    if saved.message:
        say(f"  {saved.message}", "red" if saved.problem else None)


def _report(connection: Connection, job: str, *, every_run: bool, as_json: bool) -> None:
    if every_run:
        items = runs.report_of_job(connection, job)
    else:
        items = runs.report_of_run(connection, runs.current(connection, job))
    if as_json:
        say_json({"job": job, "report": [item.model_dump() for item in items]})
    elif items:
        show_items(items)
    else:
        say("There is nothing to report.")
