"""Has --help name what each option takes in plain words, where Typer would give Python's types."""

from functools import partial
from typing import Any

from typer.core import TyperCommand

_PLAIN = {"bool": "", "str": "TEXT", "path": "FILE", "int": "NUMBER", "float": "NUMBER"}


class PlainHelp:
    """A part of a command, or of the group of commands, that words its parameters' types."""

    def format_help(self: Any, ctx: Any, formatter: Any) -> None:
        for parameter in self.get_params(ctx):
            parameter.display_type_rich = partial(_takes, parameter)
        super().format_help(ctx, formatter)  # type: ignore[misc]


class Command(PlainHelp, TyperCommand):
    """One of sheethook's commands."""


def _takes(parameter: Any, ctx: Any) -> str:
    """Return what to show beside a parameter's name: nothing for a flag, or else its values."""
    is_option = parameter.param_type_name == "option"
    if is_option and parameter.metavar:
        return str(parameter.metavar)
    kind = str(parameter.display_type(ctx)).strip("<>]").removeprefix("list[")
    kind = kind.removesuffix(" range")
    if kind not in _PLAIN:
        return kind.replace("|", " | ")  # the choices
    return _PLAIN[kind] if is_option else ""
