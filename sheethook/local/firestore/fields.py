"""Field paths, and reading and changing a document through them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from sheethook.local.firestore.protos import Document
from sheethook.local.rpc import invalid

FieldPath = tuple[str, ...]

NAME: FieldPath = ("__name__",)

# One name of a path: plain, or in backticks. The client's own parser misreads a last backslash.
# https://cloud.google.com/firestore/docs/reference/rpc/google.firestore.v1#document
_PART = r"[_a-zA-Z][_a-zA-Z0-9]*|`(?:\\[\\`]|[^\\`])+`"


@lru_cache(maxsize=4096)
def parse(text: str) -> FieldPath:
    if not text:
        raise invalid("A field path cannot be empty.")
    if not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", text):
        raise invalid(f"Invalid field path {text!r}.")
    return tuple(map(_unquoted, re.findall(_PART, text)))


def _unquoted(part: str) -> str:
    return re.sub(r"\\(.)", r"\1", part[1:-1]) if part.startswith("`") else part


def find(document: Any, path: FieldPath) -> Any:
    """The value at a path, or None."""
    value = document.fields.get(path[0])
    for name in path[1:]:
        if value is None:
            break
        value = value.map_value.fields.get(name)
    return value


def put(document: Any, path: FieldPath, value: Any) -> None:
    """Set a value. Whatever lies on the way to it becomes a map."""
    for name in path[:-1]:
        document = document.fields[name].map_value
    document.fields[path[-1]].CopyFrom(value)


def remove(document: Any, path: FieldPath) -> None:
    if find(document, path) is not None:
        parent = find(document, path[:-1]).map_value if len(path) > 1 else document
        del parent.fields[path[-1]]


def walk(document: Any, above: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Every field with its path, including those inside maps."""
    for name, value in document.fields.items():
        path = (*above, name)
        yield path, value
        if value.HasField("map_value"):
            yield from walk(value.map_value, path)


def project(document: Any, paths: Iterable[FieldPath]) -> Any:
    """A copy of a document with only these fields."""
    copy = Document(
        name=document.name, create_time=document.create_time, update_time=document.update_time
    )
    for path in paths:
        if (value := find(document, path)) is not None:
            put(copy, path, value)
    return copy
