"""What an API's answer shows of its list, for when the settings say too little."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

# These match a field's name in lower case, without its punctuation.
_MORE = re.compile(r"(has)?(more|next|nextpage)|morerecords")
_LAST = re.compile(r"(is)?last(page)?|done|endofstream")
_PAGES = re.compile(r"(total|num|numberof)?pages|pagecount|lastpage")
_TOTAL = re.compile(r"total(count|items|results|records|entries|elements|size)?")
_NEXT = re.compile(r"(odata)?next(page)?(url|uri|link|cursor|token|offset)?")
_POINTER = re.compile(r"href|url|uri|link|path|cursor|token|offset|page|(starting)?after")
_ABOUT_PAGING = re.compile(r".*(meta|pag(e|ing|ination)|links|cursor).*|info|response|results?")

_NO_POINTER = (None, "", 0, -1, "0", "-1", "null", "false")
_MAX_DEPTH = 4  # as in data.orders.pageInfo.hasNextPage

_Path = tuple[str, ...]


def sign_of_more(answer: Any, items: Sequence[Any], holders: Collection[str]) -> str | None:
    """Return the field by which a first page says that there is a second, if it has one.

    `holders` are the names on the way to the list. Only the fields beside those count, and those
    of objects such as `meta`, since a record can have a `next` or `pages` of its own.
    """
    records = set(map(id, items))

    def describes_list(path: _Path, value: Any) -> bool:
        if id(value) in records:
            return False
        return not path or path[-1] in holders or bool(_ABOUT_PAGING.fullmatch(_bare(path[-1])))

    pointer = None
    is_last = False
    for path, value in _fields(answer, describes_list):
        name = _bare(path[-1])
        if _promises_more(name, value):
            return ".".join(path)
        is_last |= _shows_end(name, value, len(items))
        if _NEXT.fullmatch(name) and _is_pointer(value):
            pointer = ".".join(path)
    return None if is_last else pointer  # a last page may still have a cursor


def lists_in(answer: Any) -> list[str]:
    """Return an expression for each list of records in an answer."""
    found = []
    for path, value in _fields(answer, lambda path, value: True):
        has_records = isinstance(value, list) and value and isinstance(value[0], dict)
        if has_records and all(name.isascii() and name.isidentifier() for name in path):
            found.append(".".join(path))
    return found


def _promises_more(name: str, value: Any) -> bool:
    """Return whether a field says outright that there is another page."""
    if _MORE.fullmatch(name) and not _NEXT.fullmatch(name):  # a next of 1 is no flag
        return value in (True, "true")
    return bool(_PAGES.fullmatch(name)) and (_count(value) or 0) > 1


def _shows_end(name: str, value: Any, items: int) -> bool:
    """Return whether a field says that a first page with so many items is the only one."""
    if _MORE.fullmatch(name):
        return value in (False, "false")
    if _LAST.fullmatch(name) and value is True:
        return True
    if _PAGES.fullmatch(name):
        return _count(value) in (0, 1)
    return bool(_TOTAL.fullmatch(name)) and _count(value) == items


def _is_pointer(value: Any) -> bool:
    """Return whether a value could be a link or a cursor, or is an object with one."""
    if not isinstance(value, dict):
        return isinstance(value, str | int) and value not in _NO_POINTER
    for name, inner in value.items():
        if _POINTER.fullmatch(_bare(name)) and _is_pointer(inner):
            return True
    return False


def _count(value: Any) -> int | None:
    """Return a whole number, which some APIs send as text, or None for anything else."""
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,15}", value):
        return int(value)
    return value if type(value) is int else None


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _fields(
    value: Any, looks_in: Callable[[_Path, Any], bool], path: _Path = ()
) -> Iterator[tuple[_Path, Any]]:
    """Yield the path and the value of each field of the objects to look in, but not in lists."""
    if isinstance(value, dict) and len(path) < _MAX_DEPTH and looks_in(path, value):
        for name, inner in value.items():
            yield (*path, name), inner
            yield from _fields(inner, looks_in, (*path, name))
