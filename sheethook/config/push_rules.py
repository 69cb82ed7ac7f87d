"""The checks on a push that span several settings."""

import re
from collections.abc import Iterator
from typing import Any

from sheethook.config import message_rules, request_rules
from sheethook.config.jobs import PushSettings
from sheethook.config.mistakes import Mistake, Place
from sheethook.config.schema import Config
from sheethook.values import expression_checks, row_references
from sheethook.values.expressions import Expression
from sheethook.values.fields import loose
from sheethook.values.required_fields import is_slip
from sheethook.values.templates import LITERAL_BRACES, Placeholder

_OF_AN_EVENT = {"header", "query", "received_at", "event", "answer"}
# What is empty, starts with a call or has an operator is no header, but an expression gone wrong.
_NO_HEADER = re.compile(r"$|[a-z_]+\(|.*(\|\||&&|==|`)", re.DOTALL)


def mistakes(config: Config, place: Place, push: PushSettings) -> Iterator[Mistake]:
    """Yield the mistakes in a `[pushes.NAME]` section."""
    yield from request_rules.request(config, place, push)
    if not config.spreadsheet_for(push.tab, push.spreadsheet):
        yield Mistake(place, "has no spreadsheet: set one here, or at the top of the file")
    if push.text:
        yield from message_rules.content(place, push)
    if push.immediate and not config.tables_on(
        push.tab, config.spreadsheet_for(push.tab, push.spreadsheet)
    ):
        message = f'needs a table that writes the tab "{push.tab}". For typed rows, set a schedule'
        yield Mistake((*place, "immediate"), message)
    for setting, message in _references(config, push):
        yield Mistake((*place, setting), message)
    yield from _written_columns(config, place, push)


def status_columns(config: Config, tab: str) -> list[str]:
    """Return the headers under which pushes write their statuses on this tab."""
    return [push.status_column for push in _pushes_of(config, tab) if push.status_column]


def write_back_columns(config: Config, tab: str) -> list[str]:
    """Return the headers under which pushes write values from their answers on this tab."""
    headers: list[str] = []
    for push in _pushes_of(config, tab):
        headers += push.write_back
    return headers


def _pushes_of(config: Config, tab: str) -> list[PushSettings]:
    return [push for push in config.pushes.values() if push.tab.casefold() == tab.casefold()]


def _table_columns(config: Config, tab: str) -> list[str]:
    headers = []
    for table in config.tables_on(tab):
        headers += [field.header for field in table.all_fields]
    return headers


def _money_columns(config: Config, tab: str) -> list[str]:
    headers = []
    for table in config.tables_on(tab):
        for name, column in table.columns.items():
            if column.type == "money":
                headers.append(column.header or name)
    return headers


def _references(config: Config, push: PushSettings) -> Iterator[tuple[str, str]]:
    """Yield a setting and a message for each use of a column that is plainly wrong.

    People can add columns to any tab, so a header that is merely unknown waits for the run.
    """
    headers = _Headers(config, push)
    for setting, template in push.templates():
        for placeholder in template.placeholders:
            for message in headers.in_placeholder(placeholder):
                yield setting, f"{placeholder}: {message}"
    if push.body:
        for message in headers.in_expression(push.body):
            yield "body", message
    for header in push.columns or []:
        for message in headers.in_name(header):
            yield "columns", message


class _Headers:
    """The headers that the configuration gives a push's tab, and the mistakes in naming them."""

    def __init__(self, config: Config, push: PushSettings) -> None:
        self._statuses = {loose(header) for header in status_columns(config, push.tab)}
        known = [push.key, *(push.columns or []), *_table_columns(config, push.tab)]
        known += write_back_columns(config, push.tab)
        self._known = {loose(header): header for header in known}
        self._money = {loose(header) for header in _money_columns(config, push.tab)}

    def in_placeholder(self, placeholder: Placeholder) -> Iterator[str]:
        expression = placeholder.expression
        if loose(placeholder.text) in self._known:
            yield from self.in_name(placeholder.text)
        elif expression and expression_checks.is_constant(expression.tree):
            yield "it is the same for every row. To name a column, leave out the quotes"
        elif expression:
            yield from self.in_expression(expression)
        elif _NO_HEADER.match(placeholder.text):
            yield f"{placeholder.mistake}. {LITERAL_BRACES}"
        else:
            yield from self.in_name(placeholder.text)

    def in_expression(self, expression: Expression) -> Iterator[str]:
        for call in expression_checks.calls(expression.tree):
            if call["value"] in _OF_AN_EVENT:
                yield f"{call['value']}() needs an event, and a push has only a row"
            if call["value"] == "money" and self._is_money(call["children"][0]):
                yield "money() takes cents, and this column is in whole units. Use fixed() instead"
        for header in row_references.headers(expression):
            yield from self.in_name(header)

    def _is_money(self, node: dict[str, Any]) -> bool:
        return node["type"] == "field" and loose(node["value"]) in self._money

    def in_name(self, header: str) -> Iterator[str]:
        if loose(header) in self._statuses:
            yield f"{header} is a push's status, which is never sent"
        elif loose(header) not in self._known:
            meant = [one for name, one in self._known.items() if is_slip(loose(header), name)]
            if meant:
                advice = "If the tab has both columns, list both in columns"
                yield f"names {header}. Did you mean {meant[0]}? {advice}"


def _written_columns(config: Config, place: Place, push: PushSettings) -> Iterator[Mistake]:
    """Yield a mistake if a status or an answer would go in a column that has another use."""
    taken = {loose(header) for header in [push.key, *_table_columns(config, push.tab)]}
    if push.status_column and loose(push.status_column) in taken:
        yield Mistake((*place, "status_column"), "must be a column that nothing else fills")
    taken.update(map(loose, status_columns(config, push.tab)))
    for header in push.write_back:
        if loose(header) in taken:
            message = f"{header} must be a column that nothing else fills"
            yield Mistake((*place, "write_back"), message)
        taken.add(loose(header))
