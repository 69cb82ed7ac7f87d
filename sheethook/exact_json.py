"""JSON in which no number passes through a float."""

import json
import re
from decimal import Decimal
from functools import cache
from typing import Any, NoReturn

import orjson
import simplejson

# Arithmetic on a number longer than this, or with a longer exponent, could take minutes, and no
# cell could hold the result. Such a number is kept as its text.
_NUMBER = re.compile(r"[-+]?(\d{1,400}(\.\d{0,400})?|\.\d{1,400})([eE][-+]?\d{1,3})?", re.ASCII)
_SURROGATE = re.compile("[\ud800-\udfff]")  # which no cell can hold
_CONTAINERS = {dict, list}

MAX_ID = 1_000
ID_RULE = f"must give a number or 1 to {MAX_ID:,} characters"


class Number(Decimal):
    """A decimal that prints as it was written: 0.0000001 does not turn into 1E-7."""

    __slots__ = ("_text",)

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


def loads(text: bytes | str) -> Any:
    """Parse JSON, with each fraction as an exact decimal. NaN and Infinity are refused."""
    if isinstance(text, bytes):
        text = text.decode(json.detect_encoding(text), "surrogatepass")
    return _DECODER.decode(text)


def dumps(value: Any, *, ascii_only: bool = False, sort_keys: bool = False) -> str:
    """Return compact JSON, with each decimal as it was written."""
    return _encoder(ascii_only=ascii_only, sort_keys=sort_keys).encode(value)


@cache
def _encoder(*, ascii_only: bool, sort_keys: bool) -> simplejson.JSONEncoder:
    """Return an encoder. Making one takes longer than encoding a cell's value."""
    return simplejson.JSONEncoder(
        use_decimal=True, separators=(",", ":"), ensure_ascii=ascii_only, sort_keys=sort_keys
    )


def canonical(value: Any) -> str:
    """Return parsed JSON as `dumps` gives it with sorted keys, in a tenth of the time."""
    try:
        return orjson.dumps(value, _as_written, orjson.OPT_SORT_KEYS).decode()
    except orjson.JSONEncodeError:  # it has half of a surrogate pair, or an integer over 64 bits
        return dumps(value, sort_keys=True)


def is_number(value: object) -> bool:
    """Return whether the value is a JSON number. To Python, true and false are numbers too."""
    return isinstance(value, int | Decimal) and not isinstance(value, bool)


def to_decimal(value: object) -> Decimal | None:
    """Return a number, or text that is plainly one, as a decimal. Return None for anything else.

    Separators are never guessed at, so "1,234" gives None.
    """
    if isinstance(value, str):
        text = value.strip()
        return Decimal(text) if _NUMBER.fullmatch(text) else None
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return Decimal(value)
    return None


def to_id(value: object) -> str | None:
    """Return a number or text as an id, or None if it is blank, too long or not valid Unicode."""
    text = str(value) if is_number(value) else value
    if not isinstance(text, str) or not text.strip():
        return None
    if len(text) > MAX_ID or _SURROGATE.search(text):
        return None
    return str(text)


def to_text(value: Any) -> str:
    """Return text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else dumps(value)


def deeper_than(limit: int, value: Any) -> bool:
    """Return whether objects and arrays are nested more than this many levels deep."""
    level = [value] if type(value) in _CONTAINERS else []
    for _ in range(limit):
        if not level:
            return False
        level = _containers_in(level)
    return bool(level)


def _containers_in(containers: list[Any]) -> list[Any]:
    """Return the objects and arrays that are directly inside these."""
    found = []
    for container in containers:
        children = container.values() if isinstance(container, dict) else container
        for child in children:
            if type(child) in _CONTAINERS:  # which is quicker than isinstance
                found.append(child)
    return found


def _as_written(number: object) -> orjson.Fragment:
    if not isinstance(number, Decimal):
        raise TypeError
    return orjson.Fragment(str(number))


def _fraction(text: str) -> Number | str:
    return Number(text) if _NUMBER.fullmatch(text) else text


def _integer(text: str) -> int | str:
    return int(text) if len(text) <= 400 else text


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON value")


_DECODER = json.JSONDecoder(parse_float=_fraction, parse_int=_integer, parse_constant=_refuse)
