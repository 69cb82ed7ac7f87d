"""What the panels beside the spreadsheet show of events, jobs and problems."""

from dataclasses import asdict

from sheethook.config.schema import Config
from sheethook.engine import kinds
from sheethook.engine.problems import in_words
from sheethook.errors import UserError
from sheethook.local.page import grid
from sheethook.local.sheets.errors import Json
from sheethook.local.sheets.service import Sheets
from sheethook.ops import jobs, recent_events, runs, status
from sheethook.ops.event_fields import fields_of
from sheethook.ops.remote import Connection
from sheethook.store.search import EventDetails
from sheethook.values.expressions import Event

MAX_BODY_BYTES = 200_000  # that are shown as text


def event(connection: Connection, sheets: Sheets, path: str) -> Json:
    """Return an event's body and fields, and its rows as the spreadsheet has them now."""
    opened = recent_events.opened(connection, path)
    details = opened.details
    return {
        "rows": _rows(connection.config, sheets, details),
        "waitingFor": details.waiting_for,
        "messages": details.messages,
        "fields": fields(connection.config, details.source, opened.event),
        "contentType": opened.content_type,
        "headers": dict(opened.event.headers) if opened.event else {},
        "body": opened.raw[:MAX_BODY_BYTES].decode(errors="replace"),
        "isCut": len(opened.raw) > MAX_BODY_BYTES,
    }


def fields(config: Config, source: str, of_event: Event | None) -> list[Json]:
    """Return an event's fields, with their lines of configuration."""
    if of_event is None:
        return []
    return [asdict(field) for field in fields_of(of_event, config.readers_of(source))]


def _rows(config: Config, sheets: Sheets, details: EventDetails) -> list[Json]:
    rows = []
    for name, ids in details.rows.items():
        table = config.table_named(name)
        for row_id in ids:
            row = {"tab": name, "id": row_id, "archive": details.archived.get(name, {}).get(row_id)}
            if table:
                spreadsheet = config.spreadsheet_of(table.source)
                row |= grid.row_with_id(sheets, spreadsheet, table.label, table.id_column, row_id)
                row["tab"] = table.label
            rows.append(row)
    return rows


def problems(connection: Connection) -> list[Json]:
    """Return the open problems, and then the warnings of `sheethook status`."""
    found = status.read(connection)
    listed = []
    for problem in found.problems:
        title = problem.cause.replace("_", " ").capitalize()
        shown = problem.model_dump(include={"fix", "detail"})
        shown["subject"] = in_words(problem, problem.subject)
        listed.append({"title": title, "needsPerson": problem.needs_person, **shown})
    for warning in found.warnings:
        listed.append({"title": "Warning", "needsPerson": True, "fix": warning})
    return listed


def job_list(connection: Connection) -> list[Json]:
    """Return the jobs that a button can run, and any that a command has run, with their state."""
    latest = {run.job: run.checkpoint for run in runs.latest(connection)}
    runnable = _runnable(connection.config)
    others = [name for name in latest if name not in runnable and _is_a_commands(name)]
    listed = []
    for name in [*runnable, *others]:
        job: Json = {"name": name, "canRun": name in runnable}
        if saved := latest.get(name):
            job |= saved.model_dump(include={"message", "progress", "updated_at"})
            job["counts"] = list(saved.counts.items())  # since Flask would sort an object's names
            job["status"] = saved.status
        listed.append(job)
    return listed


def _runnable(config: Config) -> list[str]:
    """Return the jobs that need nothing more than to be started."""
    configured = kinds.configured(config)
    names = []
    for name in kinds.long_jobs(config):
        job = configured[name]
        if not job.dry_run and name != kinds.import_job(job.subject):
            names.append(name)
    return names


def _is_a_commands(job: str) -> bool:
    """Tell whether a job is one that a command starts, and not sheethook's own upkeep."""
    kind = kinds.kind_of(job)
    return kinds.is_long(job) and (kind.listed or not kind.harmless)


def run_job(connection: Connection, name: str) -> None:
    """Start a job. A summary and its dashboard go together, as in `sheethook summarize`."""
    config, subject = connection.config, kinds.after_colon(name)
    if name not in _runnable(config):
        raise UserError(f"There is no job {name} that can be run from here.")
    if name == kinds.summary_job(subject):
        jobs.refresh(connection, jobs.summaries(config, subject))
    elif name == kinds.dashboard_job(subject):
        jobs.refresh(connection, jobs.summaries(config, None))
    else:
        jobs.start(connection, jobs.JobRequest(name))
