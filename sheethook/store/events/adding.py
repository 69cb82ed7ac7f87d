"""Stores arrivals as events, each once, and tells a repeat from another body with the same id."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from random import Random
from typing import Any

import deflate

from sheethook.cloud.firestore import (
    Create,
    Database,
    Document,
    Exists,
    TooBig,
)
from sheethook.digest import digest
from sheethook.errors import TryLater
from sheethook.intake.arrivals import Arrival
from sheethook.logs import log
from sheethook.senders.bodies import Unreadable
from sheethook.store import chunks, messages
from sheethook.store.chunks import Damaged
from sheethook.store.events.stored import FORMAT, StoredEvent, Via, path_of, queued, raw_body

# Makes all of the writes or none, by a deadline, and raises as `Database.commit` does.
Commit = Callable[[Sequence[Create], float | None], object]


@dataclass(frozen=True)
class Adding:
    """The storing of some arrivals of one source."""

    db: Database
    commit: Commit
    random: Random
    source: str
    deadline: float | None
    secret: str | None  # the variable whose secret verified them

    def add(self, arrivals: Sequence[Arrival]) -> Counter[str]:
        """Create those that are absent, in one commit if they fit, and count them by outcome."""
        try:
            return self._add_at_once(arrivals)
        except TooBig:
            half = len(arrivals) // 2
            if not half:
                raise
        return self.add(arrivals[:half]) + self.add(arrivals[half:])

    def _add_at_once(self, arrivals: Sequence[Arrival]) -> Counter[str]:
        receipt = self.random.randbytes(8).hex()
        known: dict[str, Document] = {}
        for _ in range(5):  # each round learns of documents that others created
            sorter = _Sorter(self.source, receipt, known, self.secret)
            for arrival in arrivals:
                sorter.add(arrival)
            try:
                if sorter.new:
                    self.commit(sorter.writes(), self.deadline)
            except Exists:
                known |= self._existing(sorter.new)
            else:
                for path, reason in sorter.held.items():
                    log.warning("event_held", source=self.source, document=path, reason=reason)
                return sorter.counts
        raise TryLater("other requests keep storing the same events")

    def _existing(self, new: Mapping[str, Arrival]) -> dict[str, Document]:
        """Return the digest and receipt of those that are stored already, by path.

        A digest that differs may have been made with other retry fields, so its body is compared.
        """
        found = self.db.get_all(list(new), ["digest", "receipt"], self.deadline)
        differing = []
        for path, document in found.items():
            if new[path].sender and document.fields.get("digest") not in (None, new[path].digest):
                differing.append(path)
        for path, document in self.db.get_all(differing, deadline=self.deadline).items():
            if self._has_same_content(StoredEvent.of(document), new[path]):
                fields = found[path].fields | {"digest": new[path].digest}
                found[path] = Document(path, fields, document.version)
        return found

    def _has_same_content(self, event: StoredEvent, arrival: Arrival) -> bool:
        assert arrival.sender
        try:
            body = arrival.sender.read(raw_body(self.db, event), event.content_type)
        except (Damaged, Unreadable):
            return False
        return arrival.sender.content_digest(body) == arrival.digest


def creations(source: str, arrivals: Sequence[Arrival], random: Random) -> list[Create]:
    """Return the writes that store events with new ids."""
    sorter = _Sorter(source, random.randbytes(8).hex(), {}, None)
    for arrival in arrivals:
        sorter.add(arrival)
    return sorter.writes()


class _Sorter:
    """Sorts a request's arrivals into new, duplicate and held, by the documents known to exist."""

    def __init__(
        self, source: str, receipt: str, known: Mapping[str, Document], secret: str | None
    ) -> None:
        self._secret = secret
        self._source = source
        self._receipt = receipt
        self._known = known
        self._seen: dict[str, str] = {}  # the digest of each body so far, by path
        self.new: dict[str, Arrival] = {}
        self.held: dict[str, str] = {}  # the reason, by path
        self.counts: Counter[str] = Counter()

    def add(self, arrival: Arrival) -> None:
        path = self._path(arrival)
        if self._conflicts(path, arrival):
            self.add(replace(arrival, held="its id is known, with a different body"))
            return
        is_ours = self._is_ours(path)
        self._seen[path] = arrival.digest
        if is_ours and path not in self._known:
            self.new[path] = arrival
        if is_ours and arrival.held:
            self.held[path] = arrival.held

        count = arrival.array_length or 1
        if arrival.held:
            self.counts["held"] += count
        elif is_ours:
            self.counts["accepted"] += count
        else:
            self.counts["duplicate"] += count

    def writes(self) -> list[Create]:
        writes = []
        for path, arrival in self.new.items():
            writes += self._documents(path, arrival)
            if names := arrival.messages.now:
                writes += messages.creations(names, path, arrival.received_at)
        return writes

    def _conflicts(self, path: str, arrival: Arrival) -> bool:
        """Return whether a webhook's id has come before, with another body."""
        if arrival.fetched:
            return False
        known = self._known.get(path)
        first = known.fields.get("digest") if known else self._seen.get(path)
        return first not in (None, arrival.digest)

    def _is_ours(self, path: str) -> bool:
        """Return whether the arrival in hand is the one that stores this event."""
        if path in self._seen:
            return False
        known = self._known.get(path)
        # A document with this request's receipt is from our own commit, whose reply was lost.
        return known is None or known.fields.get("receipt") == self._receipt

    def _path(self, arrival: Arrival) -> str:
        if arrival.id is None or arrival.held:
            return f"events/{digest(self._source, arrival.id or '', arrival.digest)}"
        return path_of(self._source, arrival.id, arrival.table)

    def _documents(self, path: str, arrival: Arrival) -> list[Create]:
        fields: dict[str, Any] = {
            "format": FORMAT,
            "source": self._source,
            "id": arrival.id,
            "state": "held" if arrival.held else "pending",
            "received_at": datetime.fromtimestamp(arrival.received_at, UTC),
            # Negative, so that an ascending index has the newest first.
            "recency": -round(arrival.received_at * 1e6),
            "via": _via(arrival),
            "secret": self._secret,
            "digest": None if arrival.fetched else arrival.digest,
            "receipt": self._receipt,
            "content_type": arrival.content_type,
            "headers": json.dumps(arrival.headers),
            "size": len(arrival.raw),
        }
        if arrival.held:
            fields["reason"] = arrival.held
        elif arrival.repeats:
            reason = f"It repeats {arrival.repeats}. If it is an event of its own, replay it"
            fields |= {"state": "suppressed", "reason": reason}
        elif arrival.awaits:
            fields |= queued(self._source, arrival.awaits, arrival.received_at)
        if names := arrival.messages.after_fetches:
            fields["later_messages"] = list(names)
        if arrival.table is not None:
            fields["table"] = arrival.table
        if arrival.first_run:
            fields["first_run"] = True
        if arrival.removal:
            fields["removal"] = True
        if arrival.array_length:
            fields["split_to"] = 0
        # The format is zlib's. This library takes half of zlib's time, for about the same size.
        parts = chunks.split(bytes(deflate.zlib_compress(arrival.raw, 1)))
        if len(parts) == 1:
            return [Create(path, fields | {"body": parts[0]})]
        writes = [Create(path, fields | {"chunks": len(parts)})]
        for chunk_path, part in zip(chunks.paths(path, len(parts)), parts, strict=True):
            writes.append(Create(chunk_path, {"data": part}))
        return writes


def _via(arrival: Arrival) -> Via:
    if arrival.table:
        return "import"
    if arrival.polled:
        return "poll"
    return "backfill" if arrival.fetched else "webhook"
