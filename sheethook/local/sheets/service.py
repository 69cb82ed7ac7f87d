"""The stand-in as a plain object: a request in, a status and a body out."""

import json
import math
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sheethook.clock import Clock
from sheethook.local.sheets import masks, routes
from sheethook.local.sheets.capacity import Capacity
from sheethook.local.sheets.errors import Json, Refusal
from sheethook.local.sheets.journal import Journal, Write
from sheethook.local.sheets.model import Book, Call, blank
from sheethook.local.sheets.quota import Quota

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Sheets:
    """Spreadsheets behind the Sheets v4 API.

    With a `path`, every acknowledged write is kept in that SQLite file. `quota` is the number of
    reads, and of writes, allowed in a minute over all spreadsheets; 0 lifts it.
    """

    def __init__(
        self,
        clock: Clock,
        *,
        path: Path | None = None,
        quota: int = 60,
        cell_limit: int = 20_000_000,
        character_limit: int = 150_000_000,
    ) -> None:
        self.calls: Counter[str] = Counter()  # "read" and "write", from all but the owner
        self.revision = 0  # rises with every change
        self._clock = clock
        self._cell_limit = cell_limit
        self._capacity = Capacity(character_limit)
        self._quotas = {kind: Quota(kind, quota) for kind in ("read", "write")}
        self._lock = threading.Lock()
        self._denied: set[str] = set()
        self._journal = Journal(path) if path else None
        saved = self._journal.read() if self._journal else ()
        self._books = {book.id: _replayed(book, writes) for book, writes in saved}

    def ensure(self, spreadsheet_id: str) -> None:
        """Creates a blank spreadsheet, unless there is one with this id."""
        with self._lock:
            if spreadsheet_id not in self._books:
                book = blank(spreadsheet_id)
                if self._journal:
                    self._journal.save(book)
                self._books[spreadsheet_id] = book
                self.revision += 1

    def limit_cells(self, cells: int) -> None:
        """Sets how many cells a spreadsheet may grow to."""
        self._cell_limit = cells

    def deny(self, spreadsheet_id: str, denied: bool = True) -> None:
        """Stops sharing a spreadsheet with anyone but its owner, until undone or restarted."""
        with self._lock:
            (self._denied.add if denied else self._denied.discard)(spreadsheet_id)

    def handle(
        self, method: str, url: str, body: bytes = b"", *, owner: bool = False
    ) -> tuple[int, bytes]:
        """`url` is a path and query. The `owner` is past quota, sharing and protection."""
        try:
            route = routes.find(method, url)
            with self._lock:
                call = self._admit(route, owner)
                if route.kind == "write":
                    self._capacity.admit(call.book, body)
                with call.undo:
                    reply = _encode(_run(call, route, body)).encode()
                    if route.kind == "write":
                        self._keep(call.book, Write(call.now, method, url, body))
        except Refusal as refusal:
            return refusal.code, _encode(refusal.envelope()).encode()
        return 200, reply

    @contextmanager
    def books(self) -> Iterator[list[Book]]:
        """The spreadsheets, to look at. Requests wait meanwhile."""
        with self._lock:
            yield [book for _, book in sorted(self._books.items())]

    def _admit(self, route: routes.Route, owner: bool) -> Call:
        now = self._clock.now()
        if not owner:
            self.calls[route.kind] += 1
            self._quotas[route.kind].spend(now)
            if route.spreadsheet_id in self._denied:
                raise Refusal("The caller does not have permission", 403)
        if route.spreadsheet_id not in self._books:
            raise Refusal("Requested entity was not found.", 404)
        return Call(self._books[route.spreadsheet_id], owner, now, self._cell_limit)

    def _keep(self, book: Book, write: Write) -> None:
        if self._journal:
            self._journal.record(book, write)
        self.revision += 1


def _run(call: Call, route: routes.Route, body: bytes) -> Json:
    request = route.request(body)
    reply: Json = masks.select(route.handler(call, request), request["fields"] or {})
    return reply


def _replayed(book: Book, writes: list[Write]) -> Book:
    """These were accepted once, so neither protection nor today's cell limit applies."""
    for time, method, url, body in writes:
        with book.undo:
            _run(Call(book, True, time, math.inf), routes.find(method, url), body)
    return book
