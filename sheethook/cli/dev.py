"""sheethook dev"""

import os
import signal
import threading
from contextlib import suppress
from typing import Annotated

import typer

from sheethook.cli import tab_option
from sheethook.config.messages import MessageSettings
from sheethook.errors import UserError
from sheethook.local import saved
from sheethook.local.stack import Stack
from sheethook.ops.check_stored import stop_at_local_obstacles
from sheethook.ops.configuration import configuration
from sheethook.ops.dev_tabs import lists_for
from sheethook.ops.target import DEV_RECORD, Target
from sheethook.terminal import say


def dev(
    port: Annotated[int, typer.Option(min=1, max=65532, help="The first of four ports.")] = 8080,
    sheets_quota: Annotated[
        int, typer.Option(min=0, help="Reads, and writes, a minute. 0 for no limit.")
    ] = 60,
    cell_limit: Annotated[int | None, typer.Option(min=1, help="Cells in a spreadsheet.")] = None,
    tab: tab_option.Tabs = None,
) -> None:
    """Run everything on 127.0.0.1, with no Google account. State is kept in .sheethook/.

    Example: sheethook dev --port 8080
    """
    config = configuration()
    stop_at_local_obstacles(config, saved.database)
    lists = lists_for(config, tab_option.files_of(tab))
    try:
        stack = Stack(
            config, DEV_RECORD.parent, port, quota=sheets_quota, cell_limit=cell_limit, lists=lists
        )
    except OSError as error:
        raise UserError(str(error)) from None
    with stack, suppress(KeyboardInterrupt):
        Target(receiver_url=stack.receiver_url, environ=stack.environ).save(DEV_RECORD)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        for name, source in config.webhook_sources.items():
            say(f"POST {source.url(stack.receiver_url, name)}")
            if not (source.is_public or source.secrets(os.environ)):
                say(f"  {source.secret_env[0]} is not set, so this answers 503", "yellow")
        for name, message in config.messages.items():
            _show_message(name, message)
        say(f"The spreadsheets are at {stack.sheets_url}/. Ctrl-C stops.", "bold")
        threading.Event().wait()


def _show_message(name: str, settings: MessageSettings) -> None:
    unset = [variable for variable in settings.variables if not os.environ.get(variable)]
    if unset:
        say(f"{unset[0]} is not set, so the message {name} waits unsent.", "yellow")
    else:
        say(f"The message {name} is really sent, to {settings.address}.")
