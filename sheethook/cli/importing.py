"""sheethook import"""

import json
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from sheethook.cli.following import connected, follow, result_as_json
from sheethook.cli.output import AsJson, Local
from sheethook.config.imports import ImportSettings
from sheethook.config.tables import Table
from sheethook.engine import staging
from sheethook.engine.staging import ReadFile
from sheethook.errors import UserError
from sheethook.ops import imports, runs
from sheethook.ops.configuration import configuration
from sheethook.ops.remote import Connection
from sheethook.ops.target import deployment_record, dev_record
from sheethook.ops.user_files import opened
from sheethook.terminal import say, warn
from sheethook.values.numerals import DecimalSign
from sheethook.values.written_times import Order
from sheethook.words import counted

SHOWN_LINES = 20


def import_(
    name: Annotated[str, typer.Argument(help="A table's name, or with no file, an import's.")],
    file: Annotated[Path | None, typer.Argument(help="A CSV file or an Excel workbook.")] = None,
    pairs: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="THEIRS=OURS", help="The file's header, and the table's."),
    ] = None,
    dates: Annotated[Order | None, typer.Option(help="The order in 03/04/2026.")] = None,
    time_zone: Annotated[str | None, typer.Option(help="Of times that name none.")] = None,
    decimal: Annotated[
        DecimalSign | None, typer.Option(help="If the numbers do not show it.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="Such as cp1252 or utf-16.")] = None,
    worksheet: Annotated[str | None, typer.Option(help="If the workbook has several.")] = None,
    skip_unknown: Annotated[
        bool, typer.Option("--skip-unknown", help="Leave out columns that the table lacks.")
    ] = False,
    new_lines: Annotated[
        bool, typer.Option("--new-lines", help="None of these lines was imported before.")
    ] = False,
    skip_shared: Annotated[
        bool, typer.Option("--skip-shared", help="Lines that an earlier file had are not new.")
    ] = False,
    update: Annotated[
        bool, typer.Option("--update", help="A known id's changed values reach its row.")
    ] = False,
    accept_removals: Annotated[
        bool, typer.Option("--accept-removals", help="A whole list may lack nearly every row.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it would do.")] = False,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Add the lines of a CSV file or a workbook to a table. Running it again adds nothing twice.

    With no file, it runs [imports.NAME], which takes the files of a Drive folder.

    Example: sheethook import Orders orders.csv --dates dmy --map 'Order no.=ID'
    """
    settings = imports.settings_from(
        pairs or [],
        dates=dates,
        time_zone=time_zone,
        decimal=decimal,
        encoding=encoding,
        worksheet=worksheet,
        skip_unknown=skip_unknown,
        new_lines=new_lines,
        skip_shared=skip_shared,
        update=update,
        accept_removals=accept_removals,
    )
    config = configuration()
    if file is None:
        request = imports.from_drive(config, name, settings, dry_run=dry_run)
        with connected(config, local=local) as connection:
            imports.start_from_drive(connection, request)
            follow(connection, request.job, as_json=as_json)
            imports.require_every_file(runs.current(connection, request.job))
        return
    with ExitStack() as stack:
        read = _read(stack, file, imports.table_named(config, name), settings)
        if dry_run and not as_json:
            _show(read)
        record = dev_record() if local else deployment_record()
        if dry_run and not record.exists():
            warn(
                "The tab was not looked at. That needs a deployment, or sheethook dev and --local."
            )
            if as_json:
                _say_json_with_lines({}, read)
            return
        connection = stack.enter_context(connected(config, local=local))
        origin = imports.origin_of(file)
        job = staging.start(connection.control, read, origin=origin, dry_run=dry_run)
        if dry_run and as_json:
            _follow_dry_run_as_json(connection, job, read)
        else:
            follow(connection, job, as_json=as_json)


def _read(stack: ExitStack, file: Path, table: Table, settings: ImportSettings) -> ReadFile:
    """Read the file, and print the notes about it. They come before any error."""
    notes: list[str] = []
    try:
        with opened(file, "Nothing was imported.") as stream:
            return stack.enter_context(staging.read(stream, table, settings, notes))
    finally:
        for note in notes:
            warn(note)


def _show(read: ReadFile) -> None:
    for row_id, values in islice(read.spool.lines(), SHOWN_LINES):
        say(f"{row_id}  " + ", ".join(f"{name}: {value}" for name, value in values.items()))
    say(
        f"Read {counted(read.spool.count, 'lines')}. A dry run imports nothing.",
        "bold",
    )


def _say_json_with_lines(result: dict[str, Any], read: ReadFile) -> None:
    """Print the result with the file's lines, of which there can be too many to hold."""
    print("{")
    for name, value in result.items():
        print(f"  {json.dumps(name)}: {json.dumps(value)},")
    print('  "lines": [')
    for number, (row_id, values) in enumerate(read.spool.lines(), 1):
        comma = "," if number < read.spool.count else ""
        print(f"    {json.dumps({'id': row_id, 'values': values})}{comma}")
    print("  ]\n}")


def _follow_dry_run_as_json(connection: Connection, job: str, read: ReadFile) -> None:
    """Wait for a dry run, and print its result together with the lines."""
    run = runs.wait_briefly(connection, job)
    _say_json_with_lines(result_as_json(connection, run), read)
    if run.checkpoint.stopped:
        raise UserError(run.checkpoint.message)
