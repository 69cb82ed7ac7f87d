"""The collection of events: adding to it, and reading from it."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from random import Random
from typing import Any

from sheethook import exact_json
from sheethook.cloud.firestore import (
    Create,
    Database,
    Delete,
)
from sheethook.intake.arrivals import Arrival
from sheethook.senders.provider import Provider
from sheethook.store import answers, chunks, documents
from sheethook.store.events import adding
from sheethook.store.events.adding import Adding, Commit
from sheethook.store.events.stored import State, StoredEvent, raw_body
from sheethook.values.expressions import Event

MAX_ADDED = 500  # events in one commit that still leave the receiver time to answer
MAX_PENDING_BYTES = 16 * 2**20  # of bodies in one page, which bounds the drain's memory


class Events:
    """The collection of events. New ones are stored by `commit`, if that is given."""

    def __init__(self, db: Database, random: Random, commit: Commit | None = None) -> None:
        self.db = db
        self.random = random
        self._commit = commit

    def add(
        self,
        source: str,
        arrivals: Sequence[Arrival],
        deadline: float | None = None,
        secret: str | None = None,
    ) -> Counter[str]:
        """Create those that are absent, in one commit if they fit, and count them by outcome.

        The outcomes are accepted, duplicate and held.
        """
        commit = self._commit or self.db.commit
        return Adding(self.db, commit, self.random, source, deadline, secret).add(arrivals)

    def creations(self, source: str, arrivals: Sequence[Arrival]) -> list[Create]:
        """Return the writes that store events with new ids, for a commit that has others too."""
        return adding.creations(source, arrivals, self.random)

    def pending(self, source: str, limit: int) -> tuple[list[StoredEvent], bool]:
        """Return the oldest pending events, and whether more may be waiting."""
        page: list[StoredEvent] = []
        size = 0
        equal = {"state": "pending", "source": source}
        for document in self.db.query("events", equal, order=["received_at"], limit=limit):
            page.append(StoredEvent.of(document))
            size += page[-1].size
            if size >= MAX_PENDING_BYTES or page[-1].is_array:  # what follows it must wait
                return page, True
        return page, len(page) == limit

    def open(self, event: StoredEvent, sender: Provider) -> Event:
        """Return an event's parsed body, headers and answers. Raises Damaged or Unreadable."""
        opened = sender.event(self.raw(event), event.content_type, event.headers, event.received_at)
        if event.has_answers:
            opened = replace(opened, fetched=self.answers(event))
        if event.via == "poll":
            return replace(opened, is_polled=True)
        if sender.lists_newest_first and event.via == "backfill":
            return replace(opened, listed_newest_first=True)
        return opened

    def answers(self, event: StoredEvent) -> dict[str, Any]:
        """Return the answers to an event's fetches, by name. Raises Damaged."""
        if not event.has_answers:
            return {}
        packed = event.fields.get("answers") or chunks.read_paths(self.db, event.answer_paths())
        return answers.unpack(packed)

    def line(self, event: StoredEvent) -> dict[str, Any]:
        """Return the imported line's values, by column."""
        return dict(exact_json.loads(self.raw(event)))

    def removed(self, event: StoredEvent) -> tuple[str | None, list[list[str]]]:
        """Return the id of a removal's record if that is gone, and each reader and key to mark."""
        body = json.loads(self.raw(event))
        return body["removed"], body["keys"]

    def get_all(self, paths: Sequence[str]) -> list[StoredEvent]:
        found = self.db.get_all(paths)
        return [StoredEvent.of(found[path]) for path in paths if path in found]

    def received_times(self, paths: Sequence[str]) -> dict[str, float]:
        """Return, by path, when each of these events that exists was received."""
        found = self.db.get_all(paths, ["received_at"])
        return {path: StoredEvent.of(document).received_at for path, document in found.items()}

    def latest_webhook_ids(self, source: str, limit: int) -> list[str | None]:
        """Return the ids of a source's latest webhooks, with None for one that has no id."""
        equal = {"source": source, "via": "webhook"}
        latest = self.db.query("events", equal, order=["recency"], only=["id"], limit=limit)
        return [document.fields.get("id") for document in latest]

    def oldest_pending(self, source: str) -> float | None:
        """Return when the source's oldest pending event was received, if it has one."""
        equal = {"state": "pending", "source": source}
        order = ["received_at"]
        found = list(self.db.query("events", equal, order=order, only=order, limit=1))
        return StoredEvent.of(found[0]).received_at if found else None

    def expire(self, source: str, state: State, before: float) -> int:
        """Drop some of the bodies that came before this time, and return how many."""
        old = self.db.query(
            "events",
            {"state": state, "source": source},
            order=["received_at"],
            before=datetime.fromtimestamp(before, UTC),
            only=["chunks", "rows", "answers_size", "answer_chunks"],
            limit=MAX_ADDED,
        )
        found = [StoredEvent.of(document) for document in old]
        writes = []
        for event in found:
            writes.append(event.expired(state))
            writes += [Delete(path) for path in event.chunk_paths()]
        documents.commit(self.db, writes)
        return len(found)

    def raw(self, event: StoredEvent) -> bytes:
        """Return an event's body as it came. Raises Damaged."""
        return raw_body(self.db, event)

    def oldest_by_source(
        self, state: State, *, changed: bool = False
    ) -> Iterator[tuple[str, float]]:
        """Yield each source that has events in this state, configured or not, at one read each.

        With it comes when its oldest was received, or when that last `changed`, as in a replay.
        """
        equal = {"state": state}
        order = ["source", "received_at"]
        source = ""
        while True:
            found = list(
                self.db.query("events", equal, order=order, after=source, only=order, limit=1)
            )
            if not found:
                return
            oldest = StoredEvent.of(found[0])
            source = oldest.source
            time = oldest.version.timestamp() if changed else oldest.received_at
            yield source, time
