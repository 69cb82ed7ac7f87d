"""The rows that a request or a poll's page would make. Nothing is stored."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any

from sheethook import exact_json
from sheethook.config.schema import Config, Source
from sheethook.config.tables import Table
from sheethook.errors import UserError
from sheethook.intake import arrivals, deliveries, form, records
from sheethook.intake.arrivals import Arrival
from sheethook.intake.fetches import next_fetch
from sheethook.ops.message_preview import PreviewMessage, messages_of
from sheethook.rows.build import RowMaker
from sheethook.rows.event_rows import EventRows, RowInputs, rows_for
from sheethook.rows.lookups import Asker, ListFor
from sheethook.senders.bodies import Unreadable
from sheethook.senders.http_messages import Request
from sheethook.values import times
from sheethook.values.cells import Cell
from sheethook.values.expressions import Event
from sheethook.values.fields import Field


@dataclass(frozen=True)
class PreviewRow:
    """A row as the sheet would show it. Its cells, notes and number formats go by header."""

    table: str
    tab: str
    cells: dict[str, object]
    notes: dict[str, str]
    formats: dict[str, str]


@dataclass(frozen=True)
class PreviewEvent:
    """What would become of one event."""

    id: str | None
    held: list[str | None]  # why it would be held, if it would
    rows: list[PreviewRow]
    passed_over: dict[str, str]  # by table, why that makes no row of it
    fetched: dict[str, str] | None = None  # each answer as JSON text, by fetch
    waiting_for: str | None = None  # a fetch that it needs, and that the preview has not made
    messages: list[PreviewMessage] = field(default_factory=list)


def events_in(config: Config, name: str, request: Request, label: str) -> list[Arrival]:
    """Return the events that a request would store. `label` names it in a message."""
    try:
        return _arrivals(config, name, request)
    except form.FormRefused as refusal:
        reply = refusal.reply
        raise UserError(f"{label} would be answered with {reply.status}: {reply.body}") from None
    except deliveries.NoBatch as error:
        raise UserError(f"{label} would be held: {error}.") from None
    except deliveries.TooLarge as error:
        raise UserError(f"{label} would be answered with 413: {error}.") from None
    except Unreadable as error:
        raise UserError(f"{label} would be answered with 400: {error}.") from None


def preview(
    config: Config,
    name: str,
    found: list[Arrival],
    time_zone: str,
    list_for: ListFor,
    with_answers: Callable[[Event], Event] | None,
) -> list[PreviewEvent]:
    """Return what would become of each of a source's events.

    `list_for` gives each lookup its list.
    `with_answers` makes an event's fetches, and is called only for the first that needs any.
    Without it, no fetch is made.
    """
    zone = _zone(time_zone)
    asker = Asker(list_for)
    sender = config.sources[name].sender
    makers = {table.label: RowMaker(zone, sender) for table in config.tables_of(name)}
    events = []
    has_fetched = False
    for arrival in found:
        if arrival.id is None or arrival.held:
            events.append(PreviewEvent(arrival.id, [arrival.held], [], {}))
            continue
        event = event_of(config.sources[name], arrival)
        if fetch := next_fetch(config.sources[name], event):
            if has_fetched or with_answers is None:
                events.append(PreviewEvent(arrival.id, [], [], {}, waiting_for=fetch))
                continue
            event = with_answers(event)
            has_fetched = True
        inputs = RowInputs(config.tables_of(name), arrival.id, event, name)
        event_rows = rows_for(inputs, lambda table: makers[table.label])
        fetched = {fetch: exact_json.dumps(answer) for fetch, answer in event.fetched.items()}
        previewed = _previewed(arrival.id, event_rows, asker)
        messages = messages_of(config.sources[name], event)
        events.append(replace(previewed, fetched=fetched or None, messages=messages))
    return events


def event_of(source: Source, arrival: Arrival) -> Event:
    """Return an arrival as expressions see it."""
    raw, content_type = arrival.raw, arrival.content_type
    return source.sender.event(raw, content_type, arrival.headers, arrival.received_at)


def _previewed(event_id: str, event_rows: EventRows, asker: Asker) -> PreviewEvent:
    """Return an event's rows as the sheet would show them."""
    extraction = event_rows.extraction
    rows = []
    for extracted in extraction.taken:
        for row_id in extracted.rows or ():
            answers = event_rows.look_up(extracted, row_id, asker, known={})
            row = event_rows.row(extracted, row_id, answers)
            rows.append(replace(_as_shown(extracted.table, row), table=extracted.reader.name))
    held: list[str | None] = [f"for {table}, {why}" for table, why in extraction.failed.items()]
    return PreviewEvent(event_id, held, rows, extraction.passed_over)


def _zone(name: str) -> tzinfo:
    try:
        return times.zone_named(name)
    except (KeyError, ValueError, OSError):
        raise UserError(f"There is no time zone {name}. Use a name such as Europe/Paris.") from None


def _listed(source: Source, items: list[Any]) -> list[Arrival]:
    """Return items as the source's poll would store them, or else a job that emits them."""
    if source.poll:
        return records.on_page(source, items)
    return [arrivals.fetched(source, Event(item, {}, 0)) for item in items]


def _arrivals(config: Config, name: str, request: Request) -> list[Arrival]:
    """Return the events that the receiver would store. A handshake has none."""
    source = config.sources[name]
    wanted = config.headers_of(name)
    request = deliveries.inflated(request)
    try:
        delivery = deliveries.read(source, request, wanted)
    except Unreadable as error:
        lines = deliveries.sorted_lines(source, request, error) if source.provider else None
        if lines is None:
            raise
        event = arrivals.without_body(wanted, lines.bad, time.time())
        held = arrivals.unsplit(event, lines.bad, held=lines.reason)
        return [*_arrivals(config, name, lines.good.request), held]
    if not source.provider:
        page = delivery.body if isinstance(delivery.body, list) else [delivery.body]
        return [replace(one, received_at=time.time()) for one in _listed(source, page)]
    if source.is_public:
        answers = form.read(source, request)
        body = [] if answers is None else form.with_files_named(answers, request)
        delivery = delivery._replace(body=body)
    if source.sender.answer(request, delivery.body, ""):
        return []
    request, body = deliveries.unwrapped(source, delivery, wanted)
    event = arrivals.without_body(wanted, request, time.time())
    return arrivals.split(source, replace(event, body=body), request)


def _as_shown(table: Table, row: dict[Field, Cell]) -> PreviewRow:
    """Return a row by its headers, with the text of each formula in that formula's column."""
    row = dict(row)
    formats = {one.header: cell.pattern for one, cell in row.items() if cell.pattern}
    for name, column in table.columns.items():
        if column.formula:
            row[table.fields[name]] = Cell(column.formula)
        if column.format:
            formats[table.fields[name].header] = column.format
    cells = {}
    notes = {}
    for column_field, cell in row.items():
        cells[column_field.header] = _value(cell)
        if cell.note:
            notes[column_field.header] = cell.note
    return PreviewRow(table.name, table.label, cells, notes, formats)


def _value(cell: Cell) -> object:
    """Return a cell's value, with a date as text and a whole number as an integer."""
    if not isinstance(cell.value, float):
        return cell.value
    if cell.pattern and cell.pattern.startswith("y"):
        return times.wall_time(cell.value).isoformat(" ")[: len(cell.pattern)]
    return int(cell.value) if cell.value.is_integer() else cell.value
