"""What an API's answer shows of its list, for when the settings say too little."""

import re
from collections.abc import Iterator
from typing import Any

# These match a field's name in lower case, without its punctuation.
_MORE = re.compile(r"(has)?(more|next|nextpage)|morerecords")
_NEXT = re.compile(r"(odata)?next(page)?(url|uri|link|cursor|token|offset)?")
_PAGES = re.compile(r"(total|num|numberof)?pages|pagecount|lastpage")
_MAX_DEPTH = 3  # as in meta.pagination.total_pages


def sign_of_more(answer: Any) -> str | None:
    """Return the field by which a first page says that there is a second, if it has one."""
    sign = None
    for path, value in _fields(answer):
        name = re.sub(r"[\W_]", "", path[-1].lower())
        if isinstance(value, bool) and _MORE.fullmatch(name):
            return ".".join(path) if value else None  # a last page may still have a cursor
        has_pages = isinstance(value, int) and value > 1 and _PAGES.fullmatch(name)
        if has_pages or (value and _NEXT.fullmatch(name)):
            sign = ".".join(path)
    return sign


def lists_in(answer: Any) -> list[str]:
    """Return an expression for each list of records in an answer."""
    found = []
    for path, value in _fields(answer):
        has_records = isinstance(value, list) and value and isinstance(value[0], dict)
        if has_records and all(name.isascii() and name.isidentifier() for name in path):
            found.append(".".join(path))
    return found


def _fields(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the path and the value of each field that is not inside a list."""
    if isinstance(value, dict) and len(path) < _MAX_DEPTH:
        for name, inner in value.items():
            yield (*path, name), inner
            yield from _fields(inner, (*path, name))
