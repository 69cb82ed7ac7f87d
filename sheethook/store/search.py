"""Finds and counts stored events."""

import heapq
import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, get_args

from sheethook.config.schema import Config
from sheethook.rows.mentions import leaves
from sheethook.senders import bodies
from sheethook.senders.bodies import Unreadable
from sheethook.senders.salvage import salvage
from sheethook.store import listings, messages
from sheethook.store.chunks import Damaged
from sheethook.store.events import Events, State, StoredEvent, Via, path_of
from sheethook.values.expressions import query_in

PAGE = 200
PAGE_BYTES = 16 * 2**20

EventPlace = tuple[float, str]  # of an event among those of its source and state: its time and name


@dataclass(frozen=True)
class EventDetails:
    """A stored event as its owner sees it: what came, and what became of it."""

    source: str
    id: str | None
    received_at: datetime
    via: str
    state: str
    rows: dict[str, list[str]]  # by table, the ids of its first few rows
    reason: str | None
    body: object
    query: dict[str, str]  # the values of its URL's query
    fetched: dict[str, Any]  # the answers to its fetches, by name
    waiting_for: str | None  # the fetch that it needs next
    messages: dict[str, dict[str, str | None]]  # by name, the state of each and the reason for it
    # By table and id, the archive of each of those rows that has been moved to one.
    archived: dict[str, dict[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Search:
    """The queries for stored events, other than the drain's."""

    events: Events

    def count(self, source: str, state: State) -> int:
        return self.events.db.count("events", {"state": state, "source": source}, "received_at")

    def latest_webhook(self, source: str) -> StoredEvent | None:
        """Return the source's last webhook, with only its time and the name of its secret."""
        equal = {"source": source, "via": "webhook"}
        only = ["received_at", "secret"]
        for found in self.events.db.query("events", equal, order=["recency"], only=only, limit=1):
            return StoredEvent.of(found)
        return None

    def by_ids(self, config: Config, source: str, ids: Collection[str]) -> list[StoredEvent]:
        """Return the events and imported lines that have these ids, and held events that do.

        The id of a polled record stands for its latest event.
        """
        ids = [*ids, *listings.latest_events(self.events.db, listings.of_poll(source), ids)]
        tables = [None, *(table.name for table in config.tables_of(source))]
        paths = []
        for event_id in ids:
            paths += [path_of(source, event_id, table) for table in tables]
        stored = self.events.get_all(paths)
        found = {one.path: one for one in stored}
        # An event that conflicts with an earlier one of its id is held under another path.
        for held in self.oldest_first(source, "held"):
            if held.fields["id"] in ids:
                found[held.path] = held
        return list(found.values())

    def page(
        self, source: str, state: State, after: EventPlace | None, until: float | None = None
    ) -> list[StoredEvent]:
        """Return the page of events that follows `after`, oldest first.

        A place with no name is just before its time.
        """
        found = self.events.db.query(
            "events",
            {"state": state, "source": source},
            order=["received_at"],
            before=None if until is None else _time(until),
            start=after and (_time(after[0]), after[1] or "-"),
            limit=PAGE,
        )
        return _bounded(map(StoredEvent.of, found))

    def oldest_first(self, source: str, state: State) -> Iterator[StoredEvent]:
        """Yield all of a source's events in one state."""
        after = None
        while page := self.page(source, state, after):
            yield from page
            after = place_of(page[-1])

    def newest_first(self, sources: Sequence[str], until: float | None) -> Iterator[StoredEvent]:
        """Return the events of all these sources from before `until`, read as they are needed."""
        streams = []
        for source in sources:
            streams += [self.recent(source, via, until) for via in get_args(Via)]
        return heapq.merge(*streams, key=lambda one: -one.received_at)

    def recent(self, source: str, via: str, until: float | None) -> Iterator[StoredEvent]:
        """Yield a source's events that came one way, newest first, in pages that grow."""
        start = None
        if until is not None:
            start = (1 - round(until * 1e6), "-")  # recency is minus the time in microseconds
        limit = 10
        equal = {"source": source, "via": via}
        while True:
            found = self.events.db.query(
                "events", equal, order=["recency"], start=start, limit=limit
            )
            page = _bounded(map(StoredEvent.of, found))
            if not page:
                return
            yield from page
            _, name = place_of(page[-1])
            start = (page[-1].fields["recency"], name)
            limit = min(2 * limit, PAGE)

    def body(self, config: Config, stored: StoredEvent) -> object:
        """Return the body as expressions see it, or else as text, or None if it is not kept."""
        with suppress(Damaged):
            with suppress(Unreadable, KeyError):
                return self.events.open(stored, config.sources[stored.source].sender).body
            with suppress(Unreadable):  # its source has gone
                return bodies.parse(self.events.raw(stored), stored.fields["content_type"])
            return salvage(self.events.raw(stored), stored.fields["content_type"]).texts[-1]
        return None

    def answers(self, stored: StoredEvent) -> dict[str, Any]:
        """Return the answers to its fetches, as far as they are kept."""
        with suppress(Damaged):
            return self.events.answers(stored)
        return {}

    def details(self, config: Config, stored: StoredEvent) -> EventDetails:
        """Read the event's body, and return it with what became of the event."""
        return EventDetails(
            source=stored.source,
            id=stored.fields["id"],
            received_at=_time(stored.received_at),
            via=stored.fields["via"],
            state=stored.outcome,
            rows=stored.fields.get("rows") or {},
            reason=stored.fields.get("reason"),
            body=self.body(config, stored),
            query=query_in(stored.headers),
            fetched=self.answers(stored),
            waiting_for=stored.awaited_fetch,
            messages=self._messages(stored),
        )

    def _messages(self, stored: StoredEvent) -> dict[str, dict[str, str | None]]:
        found: dict[str, dict[str, str | None]] = {}
        if stored.awaited_fetch:
            for name in stored.later_messages:
                found[name] = {"state": "waiting", "reason": "it needs the event's answers"}
        if self._has_messages:
            for message in messages.of_event(self.events.db, stored.path):
                found[message.name] = {"state": message.state, "reason": message.reason}
        return found

    @cached_property
    def _has_messages(self) -> bool:
        """Whether the database had any when first asked, which can save a query for each event."""
        return messages.are_any_stored(self.events.db)

    def with_missed_messages(self, sources: Collection[str]) -> list[StoredEvent]:
        """Return the events of these sources whose messages have failed or are in doubt."""
        paths = {message.event for message in messages.missed(self.events.db, since=0)}
        return [one for one in self.events.get_all(sorted(paths)) if one.source in sources]

    def texts(self, config: Config, stored: StoredEvent) -> list[str]:
        """Return each piece of text in its id, headers, body and answers, with escapes undone."""
        headers = json.loads(stored.fields.get("headers") or "{}")
        content = [stored.fields["id"], list(headers.values()), self.body(config, stored)]
        content += self.answers(stored).values()
        return [leaf.text for leaf in leaves(content)]


def place_of(stored: StoredEvent) -> EventPlace:
    """Return the place from which a page can go on after this event."""
    return stored.received_at, stored.path.rpartition("/")[2]


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _bounded(found: Iterator[StoredEvent]) -> list[StoredEvent]:
    """Return the first events, up to the one whose body takes them past PAGE_BYTES."""
    page = []
    size = 0
    for stored in found:
        page.append(stored)
        size += stored.size
        if size > PAGE_BYTES:
            break
    return page
