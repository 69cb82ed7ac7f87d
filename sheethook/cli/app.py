"""The list of commands, each loaded only when it is run, and the one place where errors end."""

import ast
import atexit
import gc
import os
from importlib import import_module, resources
from typing import Any

import typer
from typer.core import TyperGroup
from typer.main import get_command

from sheethook.cli import common_options
from sheethook.cli.help import Command, PlainHelp
from sheethook.errors import UserError
from sheethook.terminal import say_error

# New objects between two searches for garbage. At Python's 700, they are a tenth of a start.
COLLECT_AFTER = 50_000

# Each command's module in this folder, and its function there, in the order of --help.
COMMANDS = {
    "demo": ("demo", "demo"),
    "init": ("init", "init"),
    "check": ("check", "check"),
    "preview": ("preview", "preview"),
    "dev": ("dev", "dev"),
    "send": ("send", "send"),
    "login": ("login", "login"),
    "deploy": ("deploy", "deploy"),
    "destroy": ("deploy", "destroy"),
    "doctor": ("doctor", "doctor"),
    "status": ("status", "status"),
    "events": ("events", "events"),
    "replay": ("replay", "replay"),
    "forget": ("forget", "forget"),
    "reconcile": ("reconcile", "reconcile"),
    "archive": ("archive", "archive"),
    "backfill": ("jobs", "backfill"),
    "poll": ("jobs", "poll"),
    "push": ("push", "push"),
    "summarize": ("jobs", "summarize"),
    "jobs": ("jobs", "jobs"),
    "import": ("importing", "import_"),
}


def load_command(name: str) -> Any:
    """Import a command's module, and return the command with its options."""
    module, function = COMMANDS[name]
    alone = typer.Typer(add_completion=False)
    alone.command(name, cls=Command)(getattr(import_module(f"sheethook.cli.{module}"), function))
    command = get_command(alone)
    command.params.append(common_options.environment())
    return command


def _description(name: str) -> str | None:
    """Read a command's docstring without importing it, since Google's clients load slowly."""
    module, function = COMMANDS[name]
    source = resources.files("sheethook.cli").joinpath(f"{module}.py").read_bytes()
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef) and node.name == function:
            return ast.get_docstring(node)
    raise LookupError(f"{module}.py has no function {function}")


def _placeholder() -> None:
    """Stand for a command in the list that --help prints."""


class _Commands(PlainHelp, TyperGroup):
    """The commands of sheethook. It holds placeholders, and loads the one that is asked for."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in COMMANDS:
            self.add_command(load_command(args[0]))
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            say_error(str(error))
            raise typer.Exit(1) from None


app = typer.Typer(
    cls=_Commands,
    help="Webhooks into Google Sheets, exactly once.\n\nExample: sheethook init stripe",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, secrets among them
)
app.callback()(common_options.before_command)
for _name in COMMANDS:
    app.command(_name, help=_description(_name))(_placeholder)


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")  # or it reports each closed connection
    gc.set_threshold(COLLECT_AFTER)
    atexit.register(gc.freeze)  # or all that was imported is searched for garbage at the end
    app(prog_name="sheethook")
