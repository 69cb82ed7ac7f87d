"""From an authentic body to the events in it, each with its id or the reason to hold it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from sheethook import exact_json
from sheethook.config.schema import Source
from sheethook.digest import digest
from sheethook.intake import query
from sheethook.intake.fetches import next_fetch
from sheethook.intake.messages import NONE_DUE, Due, due_for
from sheethook.senders import bodies
from sheethook.senders.http_messages import Request
from sheethook.senders.provider import Provider, without
from sheethook.values.expressions import ENVELOPE, QUERY, Event, ExpressionFailed


@dataclass(frozen=True)
class Arrival:
    """One thing to store: an event, something to hold, or a long array for the worker to split."""

    raw: bytes
    content_type: str
    headers: Mapping[str, str]
    received_at: float
    digest: str  # equal for two deliveries of the same content
    id: str | None = None
    held: str | None = None  # the reason to hold it, which quotes nothing from the body
    array_length: int = 0  # the number of elements, if it is an array that is still to be split
    fetched: bool = False  # it came by backfill, so its body may differ from the webhook's
    table: str | None = None  # the one table that it is for, if it is an imported line
    awaits: str | None = None  # the first fetch that it needs before its tables may see it
    repeats: str | None = None  # the id of an equal event within dedupe_seconds before it
    sender: Provider | None = None  # the record by which its digest was made
    polled: bool = False  # a poll has fetched it
    first_run: bool = False  # in its first run, so that it may be old news
    removal: bool = False  # it only says which rows a complete list no longer has
    due: Due = NONE_DUE  # the messages whose settings take it

    @property
    def messages(self) -> Due:
        """The messages to send for it. Only a webhook, or a change that a poll finds, is news."""
        is_backfilled = self.fetched and not self.polled
        if self.held or self.repeats or self.first_run or is_backfilled:
            return NONE_DUE
        return self.due


def without_body(wanted: frozenset[str], request: Request, now: float) -> Event:
    """Return the event before its body is read, with only the headers that are to be stored.

    The values of the URL's query are kept among them. A name that is repeated gets a number.
    """
    kept: dict[str, str] = {}
    times_seen: dict[str, int] = {}
    for name, value in query.values(request.url, wanted):
        count = times_seen[name] = times_seen.get(name, 0) + 1
        number = f" ({count})" if count > 1 else ""
        kept[QUERY + name + number] = value
    if ENVELOPE in request.headers:
        kept[ENVELOPE] = request.headers[ENVELOPE]
    for name in sorted(wanted.intersection(request.headers)):
        kept[name] = request.headers[name]
    return Event(None, kept, now)


def split(source: Source, event: Event, request: Request) -> list[Arrival]:
    """Return an arrival for each event in a request. A top-level array is a batch of events."""
    if isinstance(event.body, list):
        return from_array(source, event)
    if source.is_public or source.sender.unstored_fields:  # its bytes hold what must not be stored
        return [_rewritten(source, event)]
    return [_single(source, event, request.body, request.content_type)]


def _rewritten(source: Source, event: Event) -> Arrival:
    """Return the event with its body written anew as JSON, without the sender's credentials."""
    kept = without(event.body, source.sender.unstored_fields)
    return _single(source, event, exact_json.dumps(kept, ascii_only=True).encode(), bodies.JSON)


def _single(source: Source, event: Event, raw: bytes, content_type: str) -> Arrival:
    """Return one event's arrival, with its id or with the reason to hold it."""
    sender = source.sender
    content = without(event.body, sender.retry_fields)
    fingerprint = sender.content_digest(event.body)
    arrival = partial(Arrival, raw, content_type, event.headers, event.received_at)
    if failure := sender.failure(event.body):
        # Equal bodies stand for different lost events, so each is held, and reported, by itself.
        return arrival(digest(fingerprint, event.received), held=failure)
    if event_id := _id(source, replace(event, body=content)):
        taken = arrival(fingerprint, event_id, awaits=next_fetch(source, event), sender=sender)
        return with_messages(source, taken)
    where = " ".join(source.identity.text.split())
    reason = f"an event with no id: {where} {exact_json.ID_RULE}"
    return arrival(fingerprint, held=reason)


def with_messages(source: Source, arrival: Arrival) -> Arrival:
    """Return an arrival with the messages that take it. They see the event as its tables will."""
    if not source.messages:
        return arrival
    try:
        event = source.sender.event(
            arrival.raw, arrival.content_type, arrival.headers, arrival.received_at
        )
    except bodies.Unreadable:  # for which its batch holds it
        return arrival
    return replace(arrival, due=due_for(source, event, awaits_fetch=bool(arrival.awaits)))


def from_array(source: Source, array: Event, skipped: int = 0) -> list[Arrival]:
    """Return the arrivals for an array of events, or for a slice that has skipped so many.

    An id that belongs to the whole request, such as a header, gets each element's position added.
    """
    shared_id = _id(source, replace(array, body=None))
    found = []
    for position, body in enumerate(array.body, skipped + 1):
        # A microsecond apart, so that the rows keep the array's order.
        microseconds = round(array.received_at * 1e6) + position
        event = Event(body, array.headers, microseconds / 1e6)
        arrival = _rewritten(source, event)
        if shared_id and arrival.id == shared_id:
            arrival = replace(arrival, id=f"{shared_id}:{position}")
        found.append(arrival)
    return found


def fetched(source: Source, event: Event) -> Arrival:
    """Return an item of a backfill's page as an event to store."""
    return replace(_rewritten(source, event), fetched=True)


def unsplit(event: Event, request: Request, held: str | None = None) -> Arrival:
    """Return the arrival for a body that is stored unsplit: one to hold, or a long array."""
    headers = exact_json.dumps(event.headers, sort_keys=True)
    length = len(event.body) if isinstance(event.body, list) else 0
    return Arrival(
        raw=request.body,
        content_type=request.content_type,
        headers=event.headers,
        received_at=event.received_at,
        digest=digest(request.body.decode("latin-1"), headers),
        held=held,
        array_length=length,
    )


def _id(source: Source, event: Event) -> str | None:
    """Return the id that the source's expression gives an event, or None if it gives none."""
    with suppress(ExpressionFailed):
        return exact_json.to_id(source.identity.evaluate_setting("id", event, event.body))
    return None
