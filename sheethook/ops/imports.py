"""Turns the options of `sheethook import` into settings, and starts its job."""

import shlex
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sheethook.config.imports import ImportSettings
from sheethook.config.mistakes import suggest
from sheethook.config.schema import Config
from sheethook.config.tables import Table
from sheethook.digest import digest
from sheethook.engine import kinds
from sheethook.engine.job import Cursor
from sheethook.errors import UserError
from sheethook.ops import jobs, runs
from sheethook.ops.jobs import JobRequest
from sheethook.ops.remote import Connection
from sheethook.ops.runs import Run


def table_named(config: Config, name: str) -> Table:
    """Return the table of this name, or raise a UserError that suggests another."""
    table = config.table_named(name)
    if table is None:
        raise UserError(f"There is no table {name}. {suggest(name, config.tables)}")
    return table


def from_drive(config: Config, name: str, given: ImportSettings, *, dry_run: bool) -> JobRequest:
    """Return the request to import from a Drive folder now. `given` has the command's options."""
    if name not in config.imports:
        if config.table_named(name):
            raise UserError(f"Name a file too: sheethook import {shlex.quote(name)} FILE")
        raise UserError(f"There is no [imports.{name}]. {suggest(name, config.imports)}")
    if options := given.model_dump(exclude_defaults=True, exclude={"accept_removals"}):
        raise UserError(f"Put {' and '.join(options)} under [imports.{name}], and deploy.")
    cursor: Cursor = {"retry": True}
    if given.accept_removals:
        cursor["accept_removals"] = True
    return JobRequest(kinds.drive_import_job(name, dry_run=dry_run), cursor)


def start_from_drive(connection: Connection, request: JobRequest) -> None:
    """Start the import, or join the run that is under way, be that a scheduled one."""
    assert request.cursor
    is_plain = "accept_removals" not in request.cursor
    if not (is_plain and runs.current(connection, request.job).checkpoint.running):
        jobs.start(connection, request)


def require_every_file(run: Run) -> None:
    """Raise a UserError if a run has left any file out."""
    if count := run.checkpoint.counts.get("files_not_imported"):
        raise UserError(f"{count:,} of the folder's files could not be imported in full.")


def settings_from(pairs: list[str], **options: Any) -> ImportSettings:
    """Return the settings that the command's options give. `pairs` are those of --map."""
    mapped = {}
    for pair in pairs:
        theirs, equals, ours = pair.rpartition("=")
        if not (equals and theirs.strip()):
            raise UserError(f"--map {pair} must be the file's header, =, and the table's.")
        mapped[theirs.strip()] = ours.strip()
    try:
        return ImportSettings(map=mapped, **options)
    except ValidationError as error:
        first = error.errors()[0]
        option = [f"--{name}".replace("_", "-") for name in first["loc"][:1]]
        raise UserError(" ".join([*option, f"{first['ctx']['error']}."])) from None


def origin_of(file: Path) -> str:
    """Return a digest of the file's path, by which a later version of the file is known."""
    return digest(ascii(file.resolve()))[:16]
