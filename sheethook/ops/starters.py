"""The first table for a source, fitted to a sample event or to the headers of a tab."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC
from typing import Any

from sheethook import exact_json
from sheethook.config.tables import MAX_AUTOMATIC_COLUMNS
from sheethook.ops.ready_made import RECEIVED, STARTERS, Starter, TableSettings, minor_money
from sheethook.values import times
from sheethook.values.expression_checks import needs_quotes
from sheethook.values.expressions import Event, Expression

# Most telling first: a plain `id` is often that of the order or the customer, not of the event.
ID_FIELDS = ("eventid", "deliveryid", "webhookid", "idempotencykey", "submissionid", "uuid", "id")

# By provider, the names of the fields that hold an amount in minor units.
_MINOR_UNITS = {
    "stripe": r"amount(_\w+)?|\w+_amount|(sub)?total(_excluding_tax)?|tax|fee|net",
    "square": r"amount",
    "paddle": r"amount|(sub|grand_)?total|tax|discount|fee|earnings",
    "razorpay": r"amount(_\w+)?|fee|tax",
    "paystack": r"(requested_)?amount|fees",
    "gumroad": r"(gift_)?price|gumroad_fee|shipping_rate|\w+_cents",
}
# By provider, the field that has an event's kind, and how the kinds that its starter takes begin.
_PAID_EVENTS = {
    "razorpay": ("event", ("payment.captured",)),
    "paystack": ("event", ("charge.success",)),
    "paypal": ("event_type", ("PAYMENT.CAPTURE.", "PAYMENT.SALE.")),
    "square": ("type", ("payment.", "refund.")),
    "paddle": ("event_type", ("transaction.", "adjustment.")),
    "lemonsqueezy": ("meta.event_name", ("order_", "subscription_payment_")),
}
# By provider, what is true of each event other than a test.
_NOT_A_TEST = {
    "paystack": "(data.domain || '') != 'test'",
    "lemonsqueezy": "!(data.attributes.test_mode || '')",
}


def id_field(event: dict[str, Any]) -> str | None:
    """Return an expression for the field that is most likely to be the event's id, if any is."""
    usable = {}
    for name, value in event.items():
        if isinstance(value, str) or exact_json.is_number(value):
            usable[_squeezed(name)] = name
    for name in ID_FIELDS:
        if name in usable:
            return _expression([usable[name]])
    return None


def from_sample(provider: str, event: dict[str, Any], id_expression: str) -> Starter:
    """Return a table with a column for each field of the event.

    A provider's rules about which events count still hold, and its own columns come first.
    """
    starter = _starter_for(provider, event)
    own = starter.table.get("columns", {})
    columns = _sample_columns(provider, event, id_expression, own)
    if len(columns) > MAX_AUTOMATIC_COLUMNS:  # its own columns, or automatic ones, serve better
        return starter
    return replace(starter, table=starter.table | {"columns": columns})


def _starter_for(provider: str, event: dict[str, Any]) -> Starter:
    """Return the provider's starter if it has rules, and they are about this kind of event."""
    starter = STARTERS.get(provider, Starter())
    if "where" not in starter.table:
        return Starter()
    if provider == "stripe" and event.get("type") not in ("charge.succeeded", "charge.captured"):
        return Starter(table=_other_stripe_events(event))
    if provider == "shopify" and "financial_status" not in event:
        return Starter(table={"where": "header('X-Shopify-Test') != 'true'"})
    if starter.telltale and Expression(starter.telltale).evaluate(Event(event, {}, 0)) is None:
        return Starter()
    if provider in _PAID_EVENTS:
        field, beginnings = _PAID_EVENTS[provider]
        kind = Expression(field).evaluate(Event(event, {}, 0))
        if not str(kind).startswith(beginnings):
            return _other_events(provider, field, kind)
    if provider == "webflow":  # a form's submission gets a column for each answer instead
        return Starter()
    if provider == "gumroad" and event.get("resource_name", "sale") != "sale":
        return Starter(table={"where": f"resource_name == {_literal(event['resource_name'])}"})
    return starter


def _other_events(provider: str, field: str, kind: Any) -> Starter:
    """Return a table for the events that have this kind in this field, other than tests."""
    if kind is None:
        return Starter()
    where = f"{field} == {_literal(kind)}"
    if provider in _NOT_A_TEST:
        where += f" && {_NOT_A_TEST[provider]}"
    advice = "Each event is a row, so one record's amounts can come more than once."
    return Starter(table={"where": where}, advice=advice)


def _other_stripe_events(event: dict[str, Any]) -> TableSettings:
    """Return the settings for one row for each live object that has an event of this type."""
    if "type" not in event:
        return {}
    table = {"where": f"type == {_literal(event['type'])} && livemode"}
    paths = [path for path, _ in _leaves(event, [])]
    if ["data", "object", "id"] in paths and ["created"] in paths:
        table |= {"key": "data.object.id", "version": "created"}
    return table


def _sample_columns(
    provider: str, event: dict[str, Any], id_expression: str, own: TableSettings
) -> dict[str, Any]:
    """Return the starter's own columns, and one for each field that they do not stand for."""
    columns: dict[str, Any] = dict(own or {"Received": RECEIVED})
    replaced = {_squeezed(header) for header in own}
    leaves = list(_leaves(event, []))
    for path, value in leaves:
        header = _header(path)
        if _expression(path) == id_expression or _squeezed(header) in replaced:
            continue
        while header in columns or header == "ID":
            header += "_"
        columns[header] = _column(provider, path, value, leaves)
    return columns


def _column(
    provider: str, path: list[str], value: Any, leaves: list[tuple[list[str], Any]]
) -> TableSettings | str:
    """Return the column for one field: a time, an amount, or else its bare expression."""
    expression = _expression(path)
    if _is_time(path[-1], value):
        return {"from": expression, "type": "datetime"}
    if _is_amount(provider, path[-1], value):
        currency = _currency(provider, path, leaves)
        if currency:
            return minor_money(expression, currency)
    return expression


def _is_amount(provider: str, name: str, value: Any) -> bool:
    """Tell whether the provider sends this field in minor units."""
    if provider not in _MINOR_UNITS or not re.fullmatch(_MINOR_UNITS[provider], name):
        return False
    return value is None or exact_json.to_decimal(value) is not None


def _currency(provider: str, path: list[str], leaves: list[tuple[list[str], Any]]) -> str | None:
    """Return the header of the nearest currency field, beside the amount or above it."""
    if provider == "gumroad":
        return "USD"
    paths = [found for found, _ in leaves]
    for depth in reversed(range(1, len(path))):
        for name in ("currency", "currency_code"):
            if [*path[:depth], name] in paths:
                return _header([*path[:depth], name])
    return None


def from_questions(headers: list[str]) -> TableSettings:
    """Return a table for a form builder, in which each header is taken for a question."""
    questions = {" ".join(header.split()) for header in headers if header.strip()}
    return {"columns": {one: f"answer({_literal(one)})" for one in questions}}


def with_id_column(starter: Starter, headers: list[str], own_id: str) -> TableSettings:
    """Return the starter's table, with the header under which this tab has its rows' ids."""
    table = dict(starter.table)
    key_header = _first_of(headers, starter.id_headers)
    event_header = _first_of(headers, ("Event ID",))
    if key_header:
        found: str | None = key_header
    elif "key" not in table:
        found = _first_of(headers, (own_id,)) or event_header
    elif event_header and starter.key_by_event:
        # The old rows are known only by their events' ids. Under others, each could come again.
        table["key"] = starter.key_by_event
        found = event_header
    else:
        found = None
    return table | {"id_column": found or _first_of(headers, ("ID",)) or "ID"}


def _first_of(headers: list[str], names: tuple[str, ...]) -> str | None:
    """Return the header that has the first of these names, whatever its case and spacing."""
    for name in names:
        for header in headers:
            if name and _squeezed(header) == _squeezed(name):
                return " ".join(header.split())
    return None


def from_headers(headers: list[str], start: TableSettings) -> tuple[TableSettings, list[str]]:
    """Return a table with a column for each header that `start` has a field for, and the rest.

    If `start` has no columns, each expression is a guess from its header.
    """
    offered = start.get("columns", {})
    by_name = _by_squeezed_name(offered)
    columns: dict[str, Any] = {}
    unmatched = []
    for header in _tidied(headers):
        if header == start["id_column"]:
            continue
        column = by_name.get(_squeezed(header)) if offered else _guess(header)
        if column:
            columns[header] = column
        else:
            unmatched.append(header)
    if not columns:
        return start, unmatched
    _link_currencies(columns, offered)
    return {**start, "columns": columns}, unmatched


def _tidied(headers: list[str]) -> list[str]:
    """Return the headers with single spaces, and without blanks or repeats."""
    tidied = []
    for header in headers:
        text = " ".join(header.split())
        if text and text not in tidied:
            tidied.append(text)
    return tidied


def _by_squeezed_name(columns: TableSettings) -> TableSettings:
    """Return the columns by their whole names, and by what follows the last dot in each.

    A whole name wins over such an ending, and the first column with an ending over later ones.
    """
    by_name: TableSettings = {}
    for name, column in columns.items():
        by_name.setdefault(_squeezed(name.rpartition(".")[2]), column)
    for name, column in columns.items():
        by_name[_squeezed(name)] = column
    return by_name


def _guess(header: str) -> str:
    """Return an expression for the field that a header may stand for, as order_id for Order ID."""
    name = re.sub(r"\W+", "_", header.lower()).strip("_")
    return _expression([name or header])


def _link_currencies(columns: TableSettings, offered: TableSettings) -> None:
    """Point each amount at its currency's header in the tab, or add a column for the currency."""
    for header, column in list(columns.items()):
        if not isinstance(column, dict):
            continue
        currency = column.get("currency", "")
        if currency not in offered:
            continue
        matches = [name for name, other in columns.items() if other == offered[currency]]
        currency_header = matches[0] if matches else currency
        columns[header] = column | {"currency": currency_header}
        columns[currency_header] = offered[currency]


def _squeezed(name: str) -> str:
    """Return a name in the form that is compared: only its letters and digits, in one case."""
    return re.sub(r"[\W_]", "", name).casefold()


def _leaves(value: Any, path: list[str]) -> Iterator[tuple[list[str], Any]]:
    """Yield the path and value of each field that is not an object with fields of its own."""
    if isinstance(value, dict) and (value or not path):
        for key, inner in value.items():
            yield from _leaves(inner, [*path, key])
    else:
        yield path, value


def _header(path: list[str]) -> str:
    """Return the header for the field at this path."""
    return " ".join(".".join(path).split())[:400] or '""'


def _literal(value: Any) -> str:
    """Return the value as text that can stand in an expression."""
    text = exact_json.to_text(value)
    if re.fullmatch(r"[\w.]+", text):
        return f"'{text}'"
    text = json.dumps(text, ensure_ascii=False)
    return "`" + text.replace("`", "\\`") + "`"


def _expression(path: list[str]) -> str:
    """Return the expression for the field at this path, with quotes where they are needed."""
    steps = []
    for key in path:
        steps.append(json.dumps(key) if needs_quotes(key) else key)
    return ".".join(steps)


def _is_time(name: str, value: Any) -> bool:
    """Tell whether a field is a time. A number is taken for one only if its name says so."""
    if times.serial(value, UTC) is None:
        return False
    if exact_json.to_decimal(value) is None:
        return bool(re.search(r"\d\d:\d\d", value))
    return bool(re.fullmatch(r"created|updated|timestamp|.*(_at|At|_time)", name))
