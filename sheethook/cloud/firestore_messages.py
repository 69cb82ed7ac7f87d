"""Firestore's protobuf messages, made from plain values and read back into them.

They are the messages that the client's documents, batches and queries would make. Those wrap each
field in several objects on the way, which takes most of the CPU time of a call.
https://cloud.google.com/firestore/docs/reference/rpc/google.firestore.v1
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from google.api_core.datetime_helpers import DatetimeWithNanoseconds
from google.cloud import firestore
from google.cloud.firestore_v1 import types
from google.protobuf.struct_pb2 import NULL_VALUE

Message = Any  # protobuf makes its classes at run time

NAME = "__name__"  # the field that stands for a document's own name

_Operator = types.StructuredQuery.FieldFilter.Operator
_OPERATORS = {"==": _Operator.EQUAL, ">": _Operator.GREATER_THAN, "<": _Operator.LESS_THAN}
_field_path = lru_cache(maxsize=1024)(firestore.Client.field_path)


@dataclass(frozen=True)
class Query:
    """Which documents of a collection to read, and in what order."""

    collection: str
    conditions: Sequence[tuple[str, str, object]]  # a field, one of ==, > and <, and a value
    order: Sequence[str]
    only: Sequence[str] | None = None  # the fields to return, if not all
    start: Sequence[object] = ()  # the results begin after these values of the `order` fields
    limit: int | None = None


def read_fields(fields: Message) -> dict[str, Any]:
    """Return the fields of a document, or of a map, as plain values."""
    return {name: _read_value(fields[name]) for name in fields}


def read_time(timestamp: Message) -> datetime:
    """Return a time with all of its digits, so that a write can depend on it."""
    time: datetime = DatetimeWithNanoseconds.from_timestamp_pb(timestamp)
    return time


def set_create(write: Message, name: str, fields: Mapping[str, Any]) -> None:
    """Make `write` create a document, and fail if it exists."""
    write.update.name = name
    _set_fields(write.update.fields, fields)
    write.current_document.exists = False


def set_merge(
    write: Message, name: str, fields: Mapping[str, Any], version: datetime | None
) -> None:
    """Make `write` merge fields into a document, and fail unless that is at any `version` given."""
    write.update.name = name
    _set_fields(write.update.fields, fields)
    write.update_mask.SetInParent()  # without a mask, the write would replace the document
    write.update_mask.field_paths.extend(_leaf_paths(fields))
    if version is not None:
        _set_time(write.current_document.update_time, version)


def set_query(message: Message, query: Query, root: str) -> str:
    """Fill in a structured query, and return the name of its collection's parent."""
    collection = f"{root}/{query.collection}"
    parent, _, collection_id = collection.rpartition("/")
    message.from_.add(collection_id=collection_id)
    _set_conditions(message.where, query.conditions)
    for name in query.order:
        order = message.order_by.add(direction=types.StructuredQuery.Direction.ASCENDING)
        order.field.field_path = name
    for name, value in zip(query.order, query.start, strict=False):
        if name == NAME:
            message.start_at.values.add(reference_value=f"{collection}/{value}")
        else:
            _set_value(message.start_at.values.add(), value)
    if query.only is not None:
        for name in query.only or [NAME]:  # an empty selection would mean every field
            message.select.fields.add(field_path=name)
    if query.limit is not None:
        message.limit.value = query.limit
    return parent


def _set_conditions(where: Message, conditions: Sequence[tuple[str, str, object]]) -> None:
    for name, operator, value in conditions:
        condition = where
        if len(conditions) > 1:
            where.composite_filter.op = types.StructuredQuery.CompositeFilter.Operator.AND
            condition = where.composite_filter.filters.add()
        if value is None:
            condition.unary_filter.field.field_path = name
            condition.unary_filter.op = types.StructuredQuery.UnaryFilter.Operator.IS_NULL
        else:
            condition.field_filter.field.field_path = name
            condition.field_filter.op = _OPERATORS[operator]
            _set_value(condition.field_filter.value, value)


def _leaf_paths(fields: Mapping[str, Any], *parents: str) -> Iterator[str]:
    """Yield the path of each field that is not a map with keys: "a.b" for {"a": {"b": 1}}."""
    for name in sorted(fields):
        value = fields[name]
        if isinstance(value, dict) and value:
            yield from _leaf_paths(value, *parents, name)
        else:
            yield _field_path(*parents, name)


def _set_fields(message: Message, fields: Mapping[str, Any]) -> None:
    for name, value in fields.items():
        _set_value(message[name], value)


def _set_value(message: Message, value: object) -> None:
    match value:
        case str():
            message.string_value = value
        case None:
            message.null_value = NULL_VALUE
        case bool():  # before int, which it is a kind of
            message.boolean_value = value
        case int():
            message.integer_value = value
        case float():
            message.double_value = value
        case bytes():
            message.bytes_value = value
        case datetime():
            _set_time(message.timestamp_value, value)
        case dict():
            message.map_value.SetInParent()  # or an empty one would have no type
            _set_fields(message.map_value.fields, value)
        case list() | tuple():
            message.array_value.SetInParent()
            for item in value:
                _set_value(message.array_value.values.add(), item)
        case _:
            raise TypeError(f"Firestore cannot store a {type(value).__name__}.")


def _set_time(timestamp: Message, time: datetime) -> None:
    if isinstance(time, DatetimeWithNanoseconds):
        timestamp.CopyFrom(time.timestamp_pb())
    else:
        timestamp.FromDatetime(time)


def _read_value(message: Message) -> Any:
    match kind := message.WhichOneof("value_type"):
        case "null_value":
            return None
        case "timestamp_value":
            return read_time(message.timestamp_value)
        case "map_value":
            return read_fields(message.map_value.fields)
        case "array_value":
            return [_read_value(item) for item in message.array_value.values]
    return getattr(message, kind)
