"""Reads an API's list a page at a time: by link, cursor, page number or offset."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time
from email.utils import format_datetime
from typing import Any, Generic, NamedTuple, Self, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, NonNegativeInt

from sheethook import exact_json
from sheethook.apis import answers, page_signs
from sheethook.apis.answers import unexpected
from sheethook.apis.client import Apis
from sheethook.apis.request import Request, build
from sheethook.cloud.http import Response
from sheethook.config.blanks import blanks_in
from sheethook.config.requests import ListSettings
from sheethook.digest import digest
from sheethook.errors import NeedsPerson, TryLater
from sheethook.values.expressions import Event, Expression, ExpressionFailed
from sheethook.values.templates import Scope, Unfillable

MAX_EXPIRIES = 3  # how often a list starts again because the API no longer takes its cursor
MAX_EMPTY_PAGES = 1_000  # in a row
MAX_PAGE_ITEMS = 100_000  # each takes about a kilobyte until the page is stored
RECENT_PAGES = 8  # are remembered, so that a short loop of pages is found at once
_PAGE_SIZE = re.compile("size|per|limit|count|max|top", re.IGNORECASE)  # in a parameter's name
_PATTERNS = {"iso": "%Y-%m-%dT%H:%M:%SZ", "date": "%Y-%m-%d"}


class ListPosition(BaseModel):
    """How far a list has been read. A job's cursor adds its own fields in a subclass."""

    page: NonNegativeInt = 0  # how many have been read
    offset: NonNegativeInt = 0  # how many items those had
    private: str = ""  # the next page's link or cursor, which may hold an id or a token
    visited: list[str] = []  # digests of the latest pages, after one from further back
    empty: NonNegativeInt = 0  # how many of the latest pages had no items
    longest: NonNegativeInt = 0  # the most items that a page has had
    short: bool = False  # the last page had fewer items than that
    by_place: bool = False  # a page is asked for by its number or offset, be it in a link
    expiries: NonNegativeInt = 0  # how often the list has started again
    ended: bool = False  # every page has been read

    def but(self, **changes: object) -> Self:
        """Return a copy with these fields changed."""
        return self.model_copy(update=changes)

    def rewound(self) -> Self:
        """Return the start of a list, with a subclass's own fields as they are."""
        return self.but(**ListPosition().model_dump())


Position = TypeVar("Position", bound=ListPosition)


@dataclass(frozen=True)
class Query:
    """What a job adds to the request for each page of one list."""

    start: datetime | None = None  # for start_param, start_header and start()
    params: Mapping[str, Any] = field(default_factory=dict)
    given: Mapping[str, Any] = field(default_factory=dict)  # the values of other GIVEN functions


@dataclass(frozen=True)
class Page(Generic[Position]):
    """One answer. It has no content if it only showed that the list has ended or must restart."""

    next: Position
    items: list[Any] = field(default_factory=list)
    content: Event | None = None  # the whole answer, with its headers
    sign_of_unread: str | None = None  # a field that tells of pages which cannot be asked for

    def refuse_unread_pages(self) -> None:
        """Raise NeedsPerson if there are more pages, which the settings give no way to ask for."""
        if self.sign_of_unread:
            raise unexpected(
                f"Its field {self.sign_of_unread} says that there are more pages. Set next_url, "
                "cursor, page_param or offset_param to ask for them. To read only the first, set "
                'more = "`false`"'
            )


class PageRefused(NeedsPerson):
    """The API refused a page. A job that can ask for less may catch this, and read the answer."""

    def __init__(self, reply: Response, number: int, words: str) -> None:
        answer = "with errors" if reply.has_errors else reply.status
        fix = f"The API answered {answer} for page {number}. Check url and params, and any body."
        super().__init__("api_refuses", fix, words)
        self.reply = reply


class _NextPage(NamedTuple):
    """What a page says of the one after it."""

    exists: bool
    pointer: str  # its link or cursor, which a numbered page does not have
    identity: str  # a text that comes again if the API goes round in a loop


class Pager:
    """The reader of one section's list."""

    def __init__(self, apis: Apis, settings: ListSettings) -> None:
        self._settings = settings
        self._client = apis.client(settings)
        self._blanks = blanks_in(settings, apis.auth.get(settings.auth or ""))
        self._paging = settings.paging
        self._is_numbered = self._paging in ("page", "offset")

    def read(self, position: Position, query: Query) -> Page[Position]:
        """Return the page at a position. Raises NeedsPerson or TryLater."""
        pointer = self._client.reveal(position.private)
        if pointer is None:
            return Page(position.rewound())
        request = self.request(position, query, pointer)
        reply = self._client.send(request)
        if not reply.ok and reply.status != 304:  # which answers an If-Modified-Since
            return Page(self._after_refusal(position, reply))
        content = answers.parsed(reply)
        items = self._items(content, position)
        moved = self._after_page(position, request, reply, content, items)
        is_only_page = moved.ended and position.page == 0
        sign = self._sign_of_unread(content, items) if is_only_page else None
        return Page(moved, items, content, sign)

    def request(self, position: ListPosition, query: Query, pointer: str = "") -> Request:
        """Return the request for the page at a position, which has this link or cursor."""
        if self._blanks:  # a secret could go to someone else's host
            fix = f"Fill in {', '.join(self._blanks)} in the configuration."
            raise NeedsPerson("request_invalid", fix)
        settings = self._settings
        given = {
            "start": query.start and formatted(settings, query.start),
            "cursor": pointer or None,
            "page": settings.first_page + position.page,
            "offset": settings.first_offset + position.offset,
            **query.given,
        }
        try:
            request = build(settings, Scope(Event({}, {}, 0, given=given)))
        except Unfillable as error:
            fix = "The request for the list cannot be made. Correct its url, headers or body."
            raise NeedsPerson("request_invalid", fix, str(error)) from None
        params = {**request.params, **query.params}
        for function in ("start", "cursor", "page", "offset"):
            name = getattr(settings, f"{function}_param")
            if name and given[function] is not None:
                params[name] = [str(given[function])]
        headers = dict(request.headers)
        if settings.start_header and query.start:
            headers[settings.start_header] = str(given["start"])
        body = _without_nulls(request.body)
        link = pointer if self._paging == "link" else ""
        return replace(request, params=params, headers=headers, body=body, link=link)

    def _after_refusal(self, position: Position, reply: Response) -> Position:
        """Return the end, or a fresh start, if a refusal means that. Else raise NeedsPerson."""
        self._client.raise_if_denied(reply)
        if answers.denies(reply):  # in a 200 or a 400, whose words alone say so
            fix = "The API does not let this key or sign-in read the list. Check its scopes."
            raise NeedsPerson("api_denied", fix, self._client.excerpt(reply))
        if position.page and reply.status in (400, 404, 410, 422):
            if self._is_numbered:
                # A refusal may mean that there is no such page, or only that the API goes no
                # further. A 404, or a short page before it, shows the true end.
                if not self._settings.more and (reply.status == 404 or position.short):
                    return position.but(ended=True)
            elif position.expiries < MAX_EXPIRIES:
                # The cursor has expired. What was read will be met again.
                return position.rewound().but(expiries=position.expiries + 1)
        raise PageRefused(reply, position.page + 1, self._client.excerpt(reply))

    def _items(self, content: Event, position: ListPosition) -> list[Any]:
        """Return a page's list of items. Raises NeedsPerson if it has none, or too long a one."""
        settings = self._settings
        if content.body in ([], {}):
            return []
        items = _evaluate(settings.items, content) if settings.items else content.body
        # An empty page may leave its list out, but so does an error that comes with a 200.
        if items is None and position.page > 0 and self._has_paging(content):
            return []
        if not isinstance(items, list):
            advice = "Check items, which says where it is"
            if lists := page_signs.lists_in(content.body):
                advice += f', and try items = "{lists[0]}"'
            raise unexpected(f"Page {position.page + 1} has no list. {advice}")
        if len(items) > MAX_PAGE_ITEMS:
            raise answers.too_large(f"The API's answer has more than {MAX_PAGE_ITEMS:,} items")
        return items

    def _has_paging(self, content: Event) -> bool:
        """Say whether an answer has a cursor, a next link, or a flag for more."""
        for expression in (self._settings.cursor, self._settings.next_url, self._settings.more):
            if expression and _evaluate(expression, content) is not None:
                return True
        return False

    def _after_page(
        self, position: Position, request: Request, reply: Response, page: Event, items: list[Any]
    ) -> Position:
        """Return the position of the next page, or the end."""
        more = None  # unless the settings say where the API tells that
        if self._settings.more:
            more = _evaluate(self._settings.more, page) not in (None, False, "", "false", 0)
        if self._is_numbered:
            following = _next_by_number(position, items, more=more)
        else:
            following = self._next_by_pointer(request, reply, page, more=more)
        if following.exists:
            return _advanced(position, following, more=more, items=len(items))
        if more:
            raise TryLater("the API says that there is more, and not where")
        return position.but(ended=True)

    def _sign_of_unread(self, first_page: Event, items: list[Any]) -> str | None:
        """Return a field that tells of more pages, if the settings say nothing of paging."""
        settings = self._settings
        if settings.ways_of_paging or settings.more:
            return None
        holders = settings.items.fields if settings.items else frozenset()
        return page_signs.sign_of_more(first_page.body, items, holders)

    def _next_by_pointer(
        self, request: Request, reply: Response, page: Event, *, more: bool | None
    ) -> _NextPage:
        """Return the next page of an API that gives a cursor or a link to it."""
        expression = self._settings.cursor or self._settings.next_url
        value = _evaluate(expression, page) if expression else reply.next_url
        given = "" if value in (None, False) else exact_json.to_text(value)
        if more is False or not given:
            return _NextPage(exists=False, pointer="", identity="")
        pointer = given
        if self._paging == "link":
            pointer = self._client.link(request, given, base=reply.url)
        return _NextPage(exists=True, pointer=self._client.conceal(pointer), identity=given)


def configured_start(settings: ListSettings, now: float) -> datetime | None:
    """Return the time that the `start` setting stands for, if it is set."""
    if settings.start is None:
        return None
    if isinstance(settings.start, date):
        return datetime.combine(settings.start, time(), UTC)
    return datetime.fromtimestamp(int(now) - 86_400 * settings.start, UTC)


def formatted(settings: ListSettings, moment: datetime) -> str | int:
    """Return a time in the `start_format` that the API takes, rounded down."""
    if settings.start_format == "unix":
        return int(moment.timestamp())
    if settings.start_format == "unix_ms":
        return int(moment.timestamp()) * 1000 + moment.microsecond // 1000
    if settings.start_format == "http":
        return format_datetime(moment.astimezone(UTC), usegmt=True)
    pattern = _PATTERNS.get(settings.start_format, settings.start_format)
    return moment.astimezone(UTC).strftime(pattern)


def _without_nulls(body: Any) -> Any:
    """Return a body without its null members, since some APIs refuse a null for a first cursor."""
    if not isinstance(body, dict):
        return body
    return {name: value for name, value in body.items() if value is not None}


def _next_by_number(position: ListPosition, items: list[Any], *, more: bool | None) -> _NextPage:
    """Return the next page of an API that numbers them. Only their items tell pages apart."""
    exists = bool(items) if more is None else more
    identity = exact_json.dumps(items, sort_keys=True) if items else str(position.page)
    return _NextPage(exists, pointer="", identity=identity)


def _advanced(
    position: Position, following: _NextPage, *, more: bool | None, items: int
) -> Position:
    """Return the position after a page. Raises NeedsPerson if the pages seem to have no end."""
    page_digest = digest(following.identity)[:12]
    if page_digest in position.visited:
        # At their end, some APIs repeat their cursor with no items, and some their last page.
        at_end = not items or (not following.pointer and position.page > 1)
        if at_end and not more and page_digest == position.visited[-1]:
            return position.but(ended=True)
        raise unexpected("Its pages repeat, so there may be items that it never reaches")
    empty = 0 if items else position.empty + 1
    if empty > MAX_EMPTY_PAGES:
        raise unexpected(f"It gave {MAX_EMPTY_PAGES:,} empty pages in a row")
    return position.but(
        page=position.page + 1,
        offset=position.offset + items,
        private=following.pointer,
        visited=_visited(position, page_digest),
        empty=empty,
        longest=max(position.longest, items),
        short=items < position.longest,
        by_place=position.by_place or _is_by_place(position, following, items),
    )


def _is_by_place(position: ListPosition, following: _NextPage, items: int) -> bool:
    """Return whether the next page goes by its number or offset, counted from 0 or from 1."""
    if not following.pointer:
        return True
    page, offset = position.page + 1, position.offset + items
    places = {str(page), str(page + 1), str(offset), str(offset + 1)}
    path, _, query = following.identity.partition("?")
    values = [path.rstrip("/").rpartition("/")[2]]  # which is all of a plain cursor
    for name, value in parse_qsl(query):
        if not _PAGE_SIZE.search(name):
            values.append(value)
    return not places.isdisjoint(values)


def _visited(position: ListPosition, page_digest: str) -> list[str]:
    """Return the digests to remember after one more page.

    The first is kept from each power of two to the next, which finds a loop of any length.
    """
    is_power_of_two = (position.page + 1).bit_count() == 1
    far = [page_digest] if is_power_of_two else position.visited[:1]
    recent = position.visited[1:][-RECENT_PAGES:]
    return [*far, *recent, page_digest]


def _evaluate(expression: Expression, page: Event) -> Any:
    """Return an expression's value for a page. Raises NeedsPerson if it fails."""
    try:
        return expression.evaluate(page)
    except ExpressionFailed:
        raise unexpected(f"{expression} fails on its answer") from None
