"""The messages that events call for, and what became of each.

A message is created in its event's commit, so a repeat of the event makes none. It holds nothing of
the event, from which its text is made as it is sent.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from sheethook.cloud.firestore import Changed, Create, Database, Delete, Document, Put, Version
from sheethook.digest import digest
from sheethook.errors import NeedsPerson, TryLater
from sheethook.store import documents

FORMAT = 1
COLLECTION = "messages"
MAX_REASON = 500  # characters
MOST_LISTED = 1_000

State = Literal["waiting", "sending", "sent", "in_doubt", "failed"]


@dataclass(frozen=True)
class StoredMessage:
    """One event's message, as it was read."""

    path: str
    version: Version
    name: str  # of its section
    event: str  # the path of its event
    made_at: float  # when that was received
    state: State
    reason: str | None
    echo: str | None = None  # by which a poll's message of the same change finds this one

    @classmethod
    def of(cls, document: Document) -> "StoredMessage":
        fields = document.fields
        if fields.get("format") != FORMAT:
            fix = f"Deploy the release that wrote the document {document.path}, or delete it."
            raise NeedsPerson("document_damaged", fix)
        return cls(
            path=document.path,
            version=document.version,
            name=fields["message"],
            event=fields["event"],
            made_at=fields["made_at"],
            state=fields["state"],
            reason=fields.get("reason"),
        )


def creations(names: Iterable[str], event: str, received_at: float) -> list[Create]:
    """Return the writes that queue these messages for the event at a path."""
    time = datetime.fromtimestamp(received_at, UTC)  # so that names sort by arrival
    writes = []
    for name in names:
        path = f"{COLLECTION}/{time:%Y%m%d%H%M%S%f}-{digest(event, name)[:24]}"
        fields = {
            "format": FORMAT,
            "message": name,
            "event": event,
            "made_at": received_at,
            "state": "waiting",
            "queue": name,
        }
        writes.append(Create(path, fields))
    return writes


def first(db: Database, names: Iterable[str], limit: int) -> list[StoredMessage]:
    """Return the oldest messages of these sections that have not ended."""
    found: list[StoredMessage] = []
    for name in names:
        found += map(StoredMessage.of, db.page(COLLECTION, "", limit, equal={"queue": name}))
    return sorted(found, key=lambda message: message.path)[:limit]


def any_waiting(db: Database, limit: int) -> list[StoredMessage]:
    """Return messages that have not ended, of whichever sections."""
    found = db.query(COLLECTION, {}, order=["queue"], after="", limit=limit)
    return list(map(StoredMessage.of, found))


def with_echo(db: Database, echo: str) -> list[StoredMessage]:
    """Return the webhooks' messages that have told of a change, which no poll has met since."""
    return list(map(StoredMessage.of, db.page(COLLECTION, "", MOST_LISTED, equal={"echo": echo})))


def are_any_stored(db: Database) -> bool:
    """Return whether any event has a message."""
    return bool(list(db.query(COLLECTION, {}, only=["state"], limit=1)))


def of_event(db: Database, event: str) -> list[StoredMessage]:
    """Return the messages of the event at a path."""
    return list(map(StoredMessage.of, db.page(COLLECTION, "", MOST_LISTED, equal={"event": event})))


def missed(db: Database, since: float, limit: int = MOST_LISTED) -> list[StoredMessage]:
    """Return the latest messages that have failed, or been left in doubt, since a time."""
    found = db.query(COLLECTION, {}, order=["miss_recency"], before=-since, limit=limit)
    return list(map(StoredMessage.of, found))


def claim(db: Database, messages: Sequence[StoredMessage], nonce: str) -> None:
    """Record that these are about to be sent. Raises TryLater if another worker has any of them."""
    leader, *others = messages
    fields = {"state": "sending", "nonce": nonce}
    also = [Put(one.path, fields | {"echo": one.echo}, one.version) for one in others]
    own = fields | {"echo": leader.echo}
    try:
        documents.save_if_unchanged(db, leader.path, own, leader.version, also)
    except Changed:
        raise TryLater("a message changed since it was read") from None


def sent(message: StoredMessage) -> Put:
    """Return the write which records that it arrived, even if it was taken to be in doubt."""
    return Put(message.path, {"state": "sent", "queue": None, "reason": None, "miss_recency": None})


def requeued(message: StoredMessage) -> Put:
    """Return the write that has a claimed message tried again, since it surely did not arrive."""
    fields = {"state": "waiting", "queue": message.name, "reason": None, "miss_recency": None}
    return Put(message.path, fields)


def given_up(
    message: StoredMessage, state: State, reason: str, now: float, *, is_claimed: bool
) -> Put:
    """Return the write that ends it as failed or in doubt.

    Unless this worker has claimed it, the write fails if it has changed since it was read.
    """
    fields = {"state": state, "queue": None, "reason": reason[:MAX_REASON], "miss_recency": -now}
    if state == "failed":  # so a poll may still tell of its change
        fields["echo"] = None
    return Put(message.path, fields, None if is_claimed else message.version)


def echoed(message: StoredMessage) -> Put:
    """Return the write which records that a poll has met the change that it told of."""
    return Put(message.path, {"echo": None}, message.version)


def withdrawn(message: StoredMessage) -> Delete:
    """Return the write that removes a message which turns out not to be called for."""
    return Delete(message.path)
