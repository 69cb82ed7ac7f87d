"""sheethook preview"""

from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

import typer

from sheethook import logs
from sheethook.cli import payload, tab_option
from sheethook.cli.output import AsJson, Local, say_json
from sheethook.config.schema import Config
from sheethook.intake.arrivals import Arrival
from sheethook.ops import payloads
from sheethook.ops import preview as previewing
from sheethook.ops.configuration import configuration
from sheethook.ops.message_preview import PreviewMessage
from sheethook.ops.preview import PreviewEvent, PreviewRow
from sheethook.ops.preview_lists import lists_from
from sheethook.senders.bodies import JSON
from sheethook.terminal import say
from sheethook.values.expressions import Event


def preview(
    name: payload.SourceName,
    file: payload.File = None,
    header: payload.Headers = None,
    query: payload.Query = "",
    content_type: payload.ContentType = JSON,
    time_zone: Annotated[str, typer.Option(help="The spreadsheet's time zone.")] = "UTC",
    tab: tab_option.Tabs = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Show the rows that a payload, or the first page of a poll, would make. It stores nothing.

    Example: sheethook preview stripe event.json
    """
    config = configuration(name)
    summary: dict[str, Any] = {}
    if config.sources[name].poll and file is None:
        found, summary = _first_page(config, name, local=local)
    else:
        request = payload.build(config.sources[name], file, header, content_type)
        request = payloads.with_query(request, query)
        found = previewing.events_in(config, name, request, label=str(file))
    lists = lists_from(config.tables_of(name), tab_option.files_of(tab))
    with_answers = partial(_with_answers, config, name, local=local)
    events = previewing.preview(config, name, found, time_zone, lists, with_answers)
    if as_json:
        say_json({"events": [asdict(event) for event in events], **summary})
    elif events or summary:
        for event in events:
            _show_event(event)
        if summary:
            _show_summary(len(events), **summary)
    else:
        say("There is no event in this payload.")
    raise typer.Exit(1 if any(map(_would_fail, events)) else 0)


def _would_fail(event: PreviewEvent) -> bool:
    return bool(event.held) or any(message.failure for message in event.messages)


def _first_page(config: Config, name: str, *, local: bool) -> tuple[list[Arrival], dict[str, Any]]:
    """Make a poll's first request, and return its records with what else there is to say."""
    # Google's clients load slowly, and a payload's preview has no need of them.
    from sheethook.local import saved
    from sheethook.ops import poll_preview

    logs.output.disabled = True
    page = poll_preview.first_page(config, name, saved.scratch_database, local=local)
    return page.records, {"request": page.request, "has_more": page.has_more, "latest": page.latest}


def _with_answers(config: Config, name: str, event: Event, *, local: bool) -> Event:
    """Make an event's fetches. Like a poll's request, they need Google's clients for any token."""
    from sheethook.local import saved
    from sheethook.ops import fetch_preview

    logs.output.disabled = True
    return fetch_preview.with_answers(config, name, saved.scratch_database, event, local=local)


def _show_summary(records: int, request: str, has_more: bool, latest: str | None) -> None:
    say(request, "bold")
    then = "A run would ask for the next page." if has_more else "There is no next page."
    say(f"  Records on this page: {records:,}. {then}")
    if latest:
        say(f"  The latest since is {latest}.")


def _show_event(event: PreviewEvent) -> None:
    if event.waiting_for:
        say(f"{event.id} needs the fetch {event.waiting_for}. A preview fetches for one event.")
        return
    for fetch, answer in (event.fetched or {}).items():
        say(f"fetched('{fetch}'): {answer}")
    for held in event.held:
        say(f"Held: {held}", "red")
    if not (event.held or event.rows or event.messages):
        say(f"{event.id} matches no table, and would be ignored.", "yellow")
        for table, reason in event.passed_over.items():
            say(f"  {table}: {reason}")
    for row in event.rows:
        _show_row(row)
    for message in event.messages:
        _show_message(message)


def _show_message(message: PreviewMessage) -> None:
    if message.failure:
        say(f"Message {message.name} could not be sent: {message.failure}", "red")
        return
    say(f"Message {message.name}: {message.request}", "bold")
    for line in str(message.text or message.body).splitlines():
        say(f"  {line}")


def _show_row(row: PreviewRow) -> None:
    say(row.tab, "bold")
    width = min(max(map(len, row.cells)), 50)
    for header, value in row.cells.items():
        text = "" if value is None else str(value)
        if header in row.notes:
            text += f"  ({row.notes[header]})"
        say(f"  {header:{width}}  {text}".rstrip())
