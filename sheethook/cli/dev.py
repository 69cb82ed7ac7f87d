"""sheethook dev"""

import os
import signal
from collections.abc import Collection
from contextlib import suppress
from typing import Annotated

import typer

from sheethook.cli import tab_option
from sheethook.config import message_hints, table_hints
from sheethook.config.load import config_path
from sheethook.config.schema import Config
from sheethook.engine.kinds import owners_schedules
from sheethook.errors import UserError
from sheethook.local import reloading
from sheethook.local.reloading import Refused, Reloaded
from sheethook.local.stack import Stack
from sheethook.ops.dev_tabs import lists_for
from sheethook.ops.owners_files import OwnersFiles
from sheethook.ops.target import dev_record
from sheethook.terminal import say


def dev(
    port: Annotated[int, typer.Option(min=1, max=65532, help="The first of four ports.")] = 8080,
    sheets_quota: Annotated[
        int, typer.Option(min=0, help="Reads, and writes, a minute. 0 for no limit.")
    ] = 60,
    cell_limit: Annotated[int | None, typer.Option(min=1, help="Cells in a spreadsheet.")] = None,
    tab: tab_option.Tabs = None,
) -> None:
    """Run everything on 127.0.0.1, with no Google account. Saving the configuration reloads it.

    Example: sheethook dev --port 8080
    """
    environ = dict(os.environ)
    files = OwnersFiles.read(config_path())
    config = reloading.usable(files)
    lists = lists_for(config, tab_option.files_of(tab))
    try:
        stack = Stack(
            config,
            dev_record().parent,
            port,
            files=files,
            quota=sheets_quota,
            cell_limit=cell_limit,
            lists=lists,
        )
    except OSError as error:
        raise UserError(str(error)) from None
    with stack, suppress(KeyboardInterrupt):
        stack.target.save(dev_record())
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        _show_settings(stack)
        say(f"The page is at {stack.sheets_url}/. Ctrl-C stops.", "bold")
        for outcome in reloading.follow(stack, files, environ):
            _show_outcome(stack, outcome)


def _show_outcome(stack: Stack, outcome: Reloaded | Refused) -> None:
    if isinstance(outcome, Refused):
        say(outcome.mistake, "red")
        say("The last good configuration keeps running.", "yellow")
        return
    _show_settings(stack, shown=_description(outcome.before, stack.receiver_url))
    if outcome.has_old_job:
        say("A job that is under way has the old settings until its next task.", "yellow")
    say(f"Reloaded {outcome.path}.", "green")


def _show_settings(stack: Stack, shown: Collection[str] = ()) -> None:
    """Print what the stack does, but for what was shown before, and the secrets that it lacks."""
    for line in _description(stack.config, stack.receiver_url):
        if line not in shown:
            say(line)
    assert stack.running
    for warning in stack.running.warnings:
        say(warning, "yellow")


def _description(config: Config, receiver_url: str) -> list[str]:
    """Return a line for each address, message and schedule, and the hints of `check`."""
    lines = []
    for name, source in config.webhook_sources.items():
        lines.append(f"POST {source.url(receiver_url, name)}")
    for name, message in config.messages.items():
        if all(os.environ.get(variable) for variable in message.variables):
            lines.append(f"The message {name} is really sent, to {message.address}.")
    for job, cron_line in owners_schedules(config).items():
        lines.append(f"{job} runs on the schedule {cron_line}, in UTC.")
    return lines + table_hints.hints(config) + message_hints.hints(config)
