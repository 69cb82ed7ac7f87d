"""Reads the configuration file, and words each mistake with its place and the likely fix."""

import os
import tomllib
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sheethook.config import file_tables, rules
from sheethook.config.mistakes import Mistake, Place, suggest
from sheethook.config.schema import Config

PLACEHOLDER = "YOUR_SPREADSHEET_ID"
ENVIRONMENT = "SHEETHOOK_ENV"  # the variable that --env sets
# By pydantic's type of error.
_PLAIN_WORDS = {
    "missing": "is required",
    "date_type": "must be a date with no quotes, as in 2026-01-31",
    "bool_type": "must be true or false, with no quotes",
    "string_type": "must be text, in quotes",
}


class LocatedMistake(NamedTuple):
    """A mistake, with the line of the file that it is on."""

    place: Place  # the setting, as in ("tables", "Orders", "key"); empty for the file as a whole
    line: int | None  # from 1; None for the file as a whole
    message: str


class ConfigError(Exception):
    """The configuration cannot be used.

    Its text has one line for each mistake in the file, and `mistakes` has the same as values.
    That list is empty if the cause is outside the file, such as a variable that is not set.
    """

    def __init__(self, text: str, mistakes: Iterable[LocatedMistake] = ()) -> None:
        super().__init__(text)
        self.mistakes = list(mistakes)


def config_path(environ: Mapping[str, str] = os.environ) -> Path:
    """Return the path of the configuration file. An environment may have one of its own."""
    if given := environ.get("SHEETHOOK_CONFIG"):
        return Path(given)
    own = own_config_path(environ.get(ENVIRONMENT, ""))
    return own if own.exists() else own_config_path("")


def own_config_path(environment: str) -> Path:
    """Return the name that an environment's own configuration file has."""
    return Path(f"sheethook.{environment}.toml" if environment else "sheethook.toml")


def jobs_folder(config_file: Path) -> Path:
    """Return where custom jobs' files are: beside the configuration, unless that is mounted."""
    return Path(os.environ.get("SHEETHOOK_JOBS_FOLDER") or config_file.parent)


def load(path: Path, *, strict: bool = False) -> Config:
    """Read the file and return its configuration, or raise ConfigError. See `parse`."""
    try:
        return parse(path.read_text(encoding="utf-8-sig"), str(path), strict=strict)
    except OSError as error:
        advice = "Create it, or name another file in SHEETHOOK_CONFIG"
        raise _file_error(str(path), f"{error.strerror}. {advice}.") from None
    except UnicodeDecodeError:
        raise _file_error(str(path), "is not UTF-8 text. Save it again as UTF-8.") from None


def parse(text: str, name: str = "sheethook.toml", *, strict: bool = False) -> Config:
    """Return the configuration, or raise ConfigError.

    `name` is the file's path, and custom jobs are looked for beside it. `strict` also refuses what
    is probably a mistake, and yet is no reason to stop a deployment from running.
    """
    try:
        document = tomllib.loads(text)
    except ValueError as error:
        raise _file_error(name, f"is not valid TOML: {error}") from None
    except RecursionError:
        raise _file_error(name, "is not valid TOML: it is nested too deeply") from None
    try:
        config = Config.model_validate(file_tables.with_source(document))
        found = list(rules.mistakes(config, jobs_folder(Path(name))))
        if strict and not found:
            found = list(rules.doubts(config))
    except ValidationError as error:
        found = [_mistake(details) for details in error.errors()]
    if found:
        raise _settings_error(name, text, found)
    return config


def _file_error(name: str, message: str) -> ConfigError:
    """Return the error for a file that cannot be read at all."""
    return ConfigError(f"{name}: {message}", [LocatedMistake((), None, message)])


def _settings_error(name: str, text: str, found: list[Mistake]) -> ConfigError:
    """Return the error for these mistakes, each with its line in the file's text."""
    located = []
    for place, message in found:
        located.append(LocatedMistake(place, _line(text, place), message))
    located.sort(key=lambda mistake: mistake.line or 0)
    report = []
    for place, line, message in located:
        report.append(f"{name}:{line}: {'.'.join(place)}: {message}")
    return ConfigError("\n".join(report), located)


def _mistake(error: ErrorDetails) -> Mistake:
    """Return one of pydantic's errors in our own words."""
    place = tuple(part for part in error["loc"] if isinstance(part, str) and part != "[key]")
    match error["type"]:
        case "extra_forbidden":
            section = _section(Config, place[:-1])
            keys = [field.alias or key for key, field in section.model_fields.items()]
            return Mistake(place, f"unknown key. {suggest(place[-1], keys)}")
        case kind if kind in _PLAIN_WORDS:
            return Mistake(place, _PLAIN_WORDS[kind])
        case "dict_type" if place[-1] == "match":
            return Mistake(place, 'must pair a header with a column, as in { SKU = "Item" }')
        case "model_type" | "dict_type":
            return Mistake(place, f"must be a section, as in [{'.'.join(place)}]")
    message = error["msg"].removeprefix("Value error, ")
    return Mistake(place, message.replace("Input s", "s"))  # as in "Input should be a number"


def _section(kind: Any, place: Place) -> Any:
    """Return the class of the section at a place within this kind of value."""
    if get_origin(kind) is dict:
        return _section(get_args(kind)[1], place[1:])
    if get_args(kind):  # optional, or annotated
        return _section(get_args(kind)[0], place)
    if not place:
        return kind
    return _section(kind.model_fields[place[0]].annotation, place[1:])


def _line(text: str, place: Place) -> int:
    """Return the number of the line that sets a place, or the nearest section around it.

    The TOML parser keeps no positions. So this looks for the fewest lines from the top of the file
    that have as much of the place as the whole file has.
    """
    lines = text.split("\n")

    def depth_by(count: int) -> int:
        """Return how many parts of the place exist in the first `count` lines."""
        for end in range(count, len(lines) + 1):  # a value can go on over several lines
            with suppress(tomllib.TOMLDecodeError):
                return _depth(tomllib.loads("\n".join(lines[:end]) + "\n"), place)
        return 0

    counts = range(1, len(lines) + 1)
    deepest = depth_by(len(lines))
    return counts[bisect_left(counts, deepest, key=depth_by)]


def _depth(document: Any, place: Place) -> int:
    """Return how many parts of the place, from its first, exist in the document."""
    if place and isinstance(document, dict) and place[0] in document:
        return 1 + _depth(document[place[0]], place[1:])
    return 0
