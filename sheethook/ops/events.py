"""Finds stored events by their source, id, outcome, time and text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import product

from sheethook import exact_json
from sheethook.config.schema import Config
from sheethook.ops.remote import Connection
from sheethook.store import writer_state
from sheethook.store.archives import ArchiveRecords
from sheethook.store.events import State, StoredEvent
from sheethook.store.known_tabs import ArchivedTab
from sheethook.store.search import EventDetails, Search


class Outcome(StrEnum):
    """What became of an event."""

    pending = "pending"
    written = "written"
    ignored = "ignored"
    held = "held"
    suppressed = "suppressed"
    forgotten = "forgotten"


# Events in these states are few, so they are listed, and not looked for among the others.
_RARE: dict[Outcome, list[State]] = {
    Outcome.pending: ["fetching", "pending"],
    Outcome.held: ["held"],
}


@dataclass(frozen=True)
class When:
    """A time in Unix seconds, or so many seconds ago by the database's clock."""

    seconds: float
    is_ago: bool = False


@dataclass(frozen=True)
class Selection:
    """Which events of these sources are meant. What is left empty does not narrow them."""

    sources: list[str]
    ids: list[str] = field(default_factory=list)
    states: list[Outcome] = field(default_factory=list)
    since: When | None = None
    until: When | None = None
    unsent: bool = False  # only those with a message that failed or is in doubt

    @property
    def has_ids_or_times(self) -> bool:
        return bool(self.ids or self.since or self.until)


def unix_time(when: When | None, now: float) -> float | None:
    """Return the time that was given, if any, in Unix seconds."""
    if when is None:
        return None
    if when.is_ago:
        return max(now - when.seconds, 0)
    return when.seconds


def find(
    connection: Connection, selection: Selection, text: str | None, limit: int
) -> list[EventDetails]:
    """Return the newest of the selected events that have this text, up to `limit` of them."""
    config = connection.config
    search = Search(connection.events)
    now = connection.now()
    since = unix_time(selection.since, now) or 0
    until = unix_time(selection.until, now)
    found = []
    for event in _candidates(config, search, selection, until):
        if event.received_at < since:
            break
        if not _fits(event, selection.states, until):
            continue
        if text and not _has_text(config, search, event, text.casefold()):
            continue
        found.append(search.details(config, event))
        if len(found) == limit:
            break
    states = writer_state.by_spreadsheet(connection.events.db)
    return [with_archives(connection, states, event) for event in found]


def with_archives(
    connection: Connection, states: Mapping[str, writer_state.WriterState], event: EventDetails
) -> EventDetails:
    """Return the event with the archive of each of its rows that is in one."""
    config = connection.config
    archived = {}
    for name, ids in event.rows.items():
        table = config.table_named(name)
        spreadsheet = config.spreadsheet_of(table.source) if table else ""
        if table is None or spreadsheet not in states:
            continue
        sharing = [other.name for other in config.sharing_tab_with(table)]
        if tab := ArchivedTab.among(states[spreadsheet].archived, table.label, sharing):
            records = ArchiveRecords(connection.events.db, spreadsheet, tab.name)
            archived[name] = records.archives_of(ids)
    return replace(event, archived=archived)


def _candidates(
    config: Config, search: Search, selection: Selection, until: float | None
) -> Iterable[StoredEvent]:
    """Return the events that may be selected, newest first, by the cheapest query."""
    listed: list[StoredEvent] = []
    if selection.unsent:
        listed = search.with_missed_messages(selection.sources)
        if selection.ids:
            listed = [event for event in listed if event.given_id in selection.ids]
    elif selection.ids:
        for source in selection.sources:
            listed += search.by_ids(config, source, selection.ids)
    elif selection.states and set(selection.states) <= _RARE.keys():
        for source, outcome in product(selection.sources, selection.states):
            for state in _RARE[outcome]:
                listed += search.oldest_first(source, state)
    else:
        return search.newest_first(selection.sources, until)
    return sorted(listed, key=lambda event: -event.received_at)


def _fits(event: StoredEvent, states: list[Outcome], until: float | None) -> bool:
    if states and event.outcome not in states:
        return False
    return until is None or event.received_at < until


def _has_text(config: Config, search: Search, event: StoredEvent, text: str) -> bool:
    """Tell whether the text is in any one piece of the event, or in its body as that is shown."""
    pieces = [*search.texts(config, event), exact_json.dumps(search.body(config, event))]
    return any(text in piece.casefold() for piece in pieces)
