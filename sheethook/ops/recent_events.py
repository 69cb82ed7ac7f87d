"""The newest events, listed without their bodies, and all that is known of any one of them."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from sheethook.errors import UserError
from sheethook.ops.events import with_archives
from sheethook.ops.remote import Connection
from sheethook.senders.bodies import Unreadable
from sheethook.store import writer_state
from sheethook.store.chunks import Damaged
from sheethook.store.search import EventDetails, Search
from sheethook.values.expressions import Event


@dataclass(frozen=True)
class ListedEvent:
    """An event as a list shows it."""

    path: str  # by which `opened` finds it, since a held event may have no id, or another's
    source: str
    id: str | None
    received_at: float
    state: str
    tables: list[str]  # in which it has rows
    reason: str | None


@dataclass(frozen=True)
class OpenedEvent:
    """An event with its body, as far as that is kept and can be read."""

    details: EventDetails
    content_type: str
    raw: bytes
    event: Event | None  # what expressions see


def newest(connection: Connection, limit: int) -> list[ListedEvent]:
    """Return the latest events of all sources, newest first."""
    found = Search(connection.events).newest_first(list(connection.config.sources), None)
    listed = []
    for stored in islice(found, limit):
        rows = stored.fields.get("rows") or {}
        tables = [table for table, ids in rows.items() if ids]
        head = stored.path, stored.source, stored.fields["id"], stored.received_at
        listed.append(ListedEvent(*head, stored.outcome, tables, stored.fields.get("reason")))
    return listed


def opened(connection: Connection, path: str) -> OpenedEvent:
    """Return one of the listed events."""
    config, events = connection.config, connection.events
    found = events.get_all([path])
    if not found or found[0].source not in config.sources:
        raise UserError("This event, or its source, is no longer there.")
    [stored] = found
    details = Search(events).details(config, stored)
    details = with_archives(connection, writer_state.by_spreadsheet(events.db), details)
    raw, event = b"", None
    with suppress(Damaged, Unreadable):
        raw = events.raw(stored)
        if stored.via != "import":  # a line of a file is read by its headers, not by expressions
            event = events.open(stored, config.sources[stored.source].sender)
    return OpenedEvent(details, stored.content_type, raw, event)
