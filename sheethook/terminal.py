"""Printing for people, shared by the commands and the deployment scripts."""

import io
import sys
from typing import Protocol

from rich.console import Console


class Finding(Protocol):
    """The result of one of the doctor's checks."""

    check: str
    ok: bool
    detail: str
    fix: str


def console(*, stderr: bool = False) -> Console:
    """Return a console on which brackets and colons are text, and never markup."""
    _allow_any_character()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def _allow_any_character() -> None:
    """Have standard output spell out what it cannot encode, so that no locale fails on a name."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    """Spell out control characters, so that a payload cannot command the terminal."""
    if text.isprintable():
        return text
    return "".join(map(_spelled, text))


def _spelled(character: str) -> str:
    if character.isprintable() or character == "\n":
        return character
    return ascii(character)[1:-1]


def say(text: str = "", style: str | None = None) -> None:
    """Print a line on standard output. Rich is slow, so only a style on a terminal uses it."""
    if style and sys.stdout.isatty():
        console().print(printable(text), style=style)
    else:
        _allow_any_character()
        print(printable(text), flush=True)


def warn(text: str) -> None:
    """Print a line in yellow on standard error."""
    console(stderr=True).print(printable(text), style="yellow")


def say_error(text: str) -> None:
    """Print a line in red on standard error."""
    console(stderr=True).print(printable(text), style="red")


def say_finding(found: Finding) -> None:
    """Print the result of a check, and its fix if it has one."""
    line = f"{found.check}: {found.detail}" if found.detail else found.check
    if found.ok:
        say(f"ok    {line}")
    else:
        say(f"FAIL  {line}", "red")
    if found.fix:
        say(f"      Fix: {found.fix}")
