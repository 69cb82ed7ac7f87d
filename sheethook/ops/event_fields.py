"""The fields of an event, each with the line of configuration that would make a column of it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import tomlkit

from sheethook import exact_json
from sheethook.config.tables import Table
from sheethook.values import times
from sheethook.values.expression_checks import needs_quotes
from sheethook.values.expressions import Event, ExpressionFailed, query_in
from sheethook.values.fields import loose

MAX_FIELDS = 600
SHOWN_CHARACTERS = 200  # of each value
_NAME_OF_A_TIME = re.compile(r"(created|updated|date|time|timestamp|_at|At)$")
_AMOUNT = re.compile(r"-?(0|[1-9]\d{0,12})\.\d{2}", re.ASCII)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")

Step = str | int  # into an object, or into a list


@dataclass(frozen=True)
class ColumnLine:
    """A line of configuration, and the section that it goes in."""

    section: str
    line: str


@dataclass(frozen=True)
class EventField:
    """A value of an event, or the heading of an object or a list, which has no lines."""

    depth: int
    name: str
    value: str  # as JSON
    lines: list[ColumnLine]  # one for each of the source's tables


class _Found(NamedTuple):
    """A value, and the way to it."""

    call: str  # such as fetched('fee'), or empty if the way starts at the body
    name: str  # of what that call asks for
    steps: list[Step]
    values: list[Any]  # the one that the way starts at, and the one after each step


def fields_of(event: Event, tables: list[Table]) -> list[EventField]:
    """Return the first fields of an event, in order, with lines for the tables that read it."""
    items = {table.name: _item_ids(table, event) for table in tables}
    fields = []
    for found in islice(_all_in(event), MAX_FIELDS):
        value = found.values[-1]
        name = str(found.steps[-1]) if found.steps else found.call or "(the body)"
        depth = max(len(found.steps) - (not found.call), 0)
        if _has_parts(value):
            fields.append(EventField(depth, name, "", []))
            continue
        lines = [_line(found, table, items[table.name]) for table in tables]
        text = exact_json.dumps(value)[:SHOWN_CHARACTERS]
        fields.append(EventField(depth, name, text, lines or [_line(found, None, set())]))
    return fields


def _all_in(event: Event) -> Iterator[_Found]:
    """Yield a form's answers, the query, the body's fields, and those of each fetched answer."""
    for function, values in (("answer", event.answers), ("query", query_in(event.headers))):
        for name, value in (values or {}).items():
            yield from _within(_Found(_call(function, name), name, [], [value]))
    in_body = _within(_Found("", "", [], [event.body]))
    yield from islice(in_body, int(_has_parts(event.body)), None)  # the body needs no heading
    for name, value in event.fetched.items():
        yield from _within(_Found(_call("fetched", name), name, [], [value]))


def _within(found: _Found) -> Iterator[_Found]:
    """Yield a value, and then everything inside it."""
    yield found
    value = found.values[-1]
    if _has_parts(value):
        for step, part in value.items() if isinstance(value, dict) else enumerate(value):
            steps, values = [*found.steps, step], [*found.values, part]
            yield from _within(found._replace(steps=steps, values=values))


def _has_parts(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _call(function: str, name: str) -> str:
    escaped = name.replace("'", "\\'")
    return f"{function}('{escaped}')"


def _item_ids(table: Table, event: Event) -> set[int]:
    """Return the identities of the objects that the table's `each` makes rows of."""
    with suppress(ExpressionFailed):
        items = table.each.evaluate(event) if table.each else None
        if isinstance(items, list):
            return {id(item) for item in items if isinstance(item, dict)}
    return set()


def _line(found: _Found, table: Table | None, item_ids: set[int]) -> ColumnLine:
    """Return the line for a table. One with `each` reads from an item, and not from the body."""
    start, steps = found.call, found.steps
    if table and table.each:
        start = start or "event()"
        for place, value in enumerate(found.values):
            if id(value) in item_ids:
                start, steps = "", found.steps[place:]
    setting = _in_quotes(_expression(start, steps))
    names = [step for step in (found.name, *found.steps) if isinstance(step, str) and step]
    if kind := _type(names[-1] if names else "", found.values[-1]):
        setting = f'{{ from = {setting}, type = "{kind}" }}'
    section = f"[tables.{_key(table.name if table else 'NAME')}.columns]"
    return ColumnLine(section, f"{_key(_header(names, table))} = {setting}")


def _expression(start: str, steps: list[Step]) -> str:
    text = start
    for step in steps:
        if isinstance(step, int):
            text += f"[{step}]"
            continue
        name = json.dumps(step, ensure_ascii=False) if needs_quotes(step) else step
        text += f".{name}" if text else name
    return text or "@"


def _in_quotes(expression: str) -> str:
    """Return an expression as TOML, in single quotes if that spares it backslashes."""
    is_literal = '"' in expression and "'" not in expression and expression.isprintable()
    return tomlkit.string(expression, literal=is_literal).as_string()


def _type(name: str, value: Any) -> str | None:
    """Return the type that a column needs, if the value would otherwise stay text or a number."""
    if isinstance(value, str) and _AMOUNT.fullmatch(value):
        return "number"
    if isinstance(value, str) and _ISO_DATE.match(value) and times.moment(value):
        return "datetime" if times.has_clock(value) else "date"
    if exact_json.is_number(value) and _NAME_OF_A_TIME.search(name) and times.moment(value):
        return "datetime"
    return None


def _header(names: list[str], table: Table | None) -> str:
    """Return a header made of a field's name, with its parents' if the table has that already."""
    taken = {loose(table.id_column if table else "ID")}
    for name, column in table.columns.items() if table else ():
        taken |= {loose(name), loose(column.header or name)}
    words: list[str] = []
    for name in reversed(["event", *(names or ["value"])]):
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\[\]]", " ", name[:100]).split() + words
        if words and loose("".join(words)) not in taken:
            break
    return " ".join(words).capitalize()


def _key(name: str) -> str:
    return tomlkit.key(name).as_string()
