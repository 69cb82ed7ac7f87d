"""The functions of expressions that see only their arguments, exact in decimal and kind to nulls.

They are JMESPath's own, https://jmespath.org/specification.html#built-in-functions, and ours.
"""

import math
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

from sheethook import exact_json
from sheethook.digest import digest
from sheethook.values import functions
from sheethook.values.cells import CELL_DIGITS
from sheethook.values.functions import ANY_NUMBER, Function, Unfit, kind_of

MAX_PLACES = 15
_TYPES = {type(None): "null", bool: "boolean", str: "string", list: "array", dict: "object"}


def _of_kind(value: Any, kind: Any, wanted: str) -> Any:
    """Return the value, or raise Unfit if it is not of this Python type."""
    if not isinstance(value, kind):
        raise Unfit(wanted, kind_of(value))
    return value


def _list(value: Any) -> list[Any]:
    return list(_of_kind(value, list, "a list"))


def _filled(values: Any) -> list[Any]:
    return [value for value in _list(values) if value is not None]


def _numbers(values: Any) -> list[Decimal]:
    """Return a list's numbers, which may be text. Nulls and empty text are left out."""
    return [functions.number(value) for value in _filled(values) if value != ""]


def _on_number(function: Callable[[Decimal], Any]) -> Callable[[Any], Any]:
    return lambda value: None if value == "" else function(functions.number(value))


def _fixed(value: Any, places: Any = 2) -> str | None:
    """Return a number as text with so many decimal places. Halves go away from zero."""
    if value is None or value == "" or places is None:
        return None
    digits = functions.number(places)
    if digits not in range(MAX_PLACES + 1):
        raise Unfit(f"from 0 to {MAX_PLACES} places", "another number")
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{functions.number(value):z.{int(digits)}f}"


def _sum(values: Any) -> Decimal | int | None:
    numbers = _numbers(values)
    return sum(numbers) if numbers or not values else None


def _avg(values: Any) -> Decimal | None:
    numbers = _numbers(values)
    return CELL_DIGITS.divide(sum(numbers), len(numbers)) if numbers else None


def in_one_kind(values: list[Any]) -> list[Any]:
    """Return the values as numbers if they all are such, even as text, or else as text."""
    numbers = list(map(exact_json.to_decimal, values))
    return _sortable(values) if None in numbers else numbers


def _sortable(values: list[Any]) -> list[Any]:
    """Return the values, or raise Unfit unless all of them are numbers or all are text."""
    kinds = sorted(set(map(kind_of, values)))
    if kinds not in ([], ["text"], ["a number"]):
        raise Unfit("only numbers or only text", " and ".join(kinds))
    return values


def _extreme(pick: Callable[..., Any]) -> Callable[..., Any]:
    """Return min or max over a list's items, or over what a reference such as &price gives."""

    def extreme(items: Any, reference: Any = None) -> Any:
        keys, candidates = [], []
        for item in _list(items):
            key = item if reference is None else _apply(reference, item)
            if key not in (None, ""):
                keys.append(key)
                candidates.append(item)
        keys = in_one_kind(keys)
        return candidates[keys.index(pick(keys))] if keys else None

    return extreme


def _sort_by(items: Any, reference: Any) -> list[Any]:
    """Return the items in order, with those that lack the value first."""
    keyed = [(_apply(reference, item), item) for item in _list(items)]
    _sortable(_filled([key for key, _ in keyed]))
    keyed.sort(key=lambda pair: (pair[0] is not None, pair[0]))
    return [item for _, item in keyed]


def _apply(reference: Any, item: Any) -> Any:
    return reference.visit(reference.expression, item)


def _map(reference: Any, items: Any) -> list[Any]:
    return [_apply(reference, item) for item in _list(items)]


def _join(separator: Any, values: Any) -> str:
    return functions.text(separator).join(map(functions.text, _filled(values)))


def _length(value: Any) -> int:
    return len(_of_kind(value, str | list | dict, "text, a list or an object"))


def _reverse(value: Any) -> Any:
    return _of_kind(value, str | list, "text or a list")[::-1]


def _object(value: Any) -> dict[str, Any]:
    return dict(_of_kind(value, dict, "an object"))


def _merge(*objects: Any) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for one in _filled(list(objects)):
        merged |= _object(one)
    return merged


def _not_null(*values: Any) -> Any:
    return next(iter(_filled(list(values))), None)


def _to_array(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _hash(value: Any) -> str:
    return digest(exact_json.dumps(value, sort_keys=True))[:20]


def _or_null(run: Callable[..., Any], arguments: int, example: str) -> Function:
    """Return a function that gives null if any of its arguments is null."""
    return Function(
        lambda *given: None if None in given else run(*given), arguments, arguments, example
    )


PURE = functions.SHARED | {
    "abs": _or_null(_on_number(abs), 1, "abs(total)"),
    "avg": _or_null(_avg, 1, "avg(items[].price)"),
    "ceil": _or_null(_on_number(math.ceil), 1, "ceil(hours)"),
    "fixed": Function(_fixed, 1, 2, "fixed(total)"),
    "floor": _or_null(_on_number(math.floor), 1, "floor(hours)"),
    "hash": Function(_hash, 1, 1, "hash(@)"),
    "join": _or_null(_join, 2, "join(', ', tags)"),
    "keys": _or_null(lambda value: list(_object(value)), 1, "keys(metadata)"),
    "length": _or_null(_length, 1, "length(items)"),
    "map": _or_null(_map, 2, "map(&upper(sku), items)"),
    "max": _or_null(_extreme(max), 1, "max([a, b])"),
    "max_by": _or_null(_extreme(max), 2, "max_by(items, &price)"),
    "merge": Function(_merge, 1, ANY_NUMBER, "merge(billing, shipping)"),
    "min": _or_null(_extreme(min), 1, "min([a, b])"),
    "min_by": _or_null(_extreme(min), 2, "min_by(items, &price)"),
    "not_null": Function(_not_null, 1, ANY_NUMBER, "not_null(phone, mobile)"),
    "parse_json": Function(functions.parse_json, 1, 1, "parse_json(payload).email"),
    "reverse": _or_null(_reverse, 1, "reverse(items)"),
    "sort": _or_null(lambda values: sorted(_sortable(_filled(values))), 1, "sort(tags)"),
    "sort_by": _or_null(_sort_by, 2, "sort_by(items, &price)"),
    "sum": _or_null(_sum, 1, "sum(items[].price)"),
    "to_array": Function(_to_array, 1, 1, "to_array(tags)"),
    "to_number": Function(exact_json.to_decimal, 1, 1, "to_number(total)"),
    "to_string": Function(exact_json.to_text, 1, 1, "to_string(id)"),
    "type": Function(lambda value: _TYPES.get(type(value), "number"), 1, 1, "type(total)"),
    "values": _or_null(lambda value: list(_object(value).values()), 1, "values(metadata)"),
}
