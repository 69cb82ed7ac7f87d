"""sheethook events, and the options with which it and replay choose events."""

import re
from typing import Annotated, Any

import typer

from sheethook import exact_json
from sheethook.cli.following import connected
from sheethook.cli.output import AsJson, Local
from sheethook.ops.configuration import chosen_sources, configuration
from sheethook.ops.events import Outcome, Selection, When, find
from sheethook.store.search import EventDetails
from sheethook.terminal import say
from sheethook.values import times

SHOWN_CHARACTERS = 300  # of each body in a list
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def _time(text: str) -> When:
    """Parse a time on the command line: a date, a date and time, or an age such as 2h."""
    if back := re.fullmatch(r"(\d{1,6})([smhd])", text):
        return When(int(back[1]) * _UNITS[back[2]], is_ago=True)
    seconds = None if text.isdecimal() else times.unix_seconds(text)
    if seconds is None:
        raise typer.BadParameter("write 2026-03-04, 2026-03-04T15:30Z, or 30m, 2h or 7d for ago")
    return When(float(seconds))


Source = Annotated[str | None, typer.Option(help="Only this source's.")]
Ids = Annotated[list[str] | None, typer.Option("--id", help="An event's id. Can be repeated.")]
States = Annotated[list[Outcome] | None, typer.Option("--state", help="Can be repeated.")]
Since = Annotated[When | None, typer.Option(parser=_time, metavar="TIME", help="UTC, or as 2h.")]
Until = Annotated[When | None, typer.Option(parser=_time, metavar="TIME", help="Before this.")]


def events(
    source: Source = None,
    ids: Ids = None,
    states: States = None,
    since: Since = None,
    until: Until = None,
    text: Annotated[str | None, typer.Option(help="Anywhere in the body, in any case.")] = None,
    unsent: Annotated[
        bool, typer.Option("--unsent", help="Those with a message that may not have arrived.")
    ] = False,
    limit: Annotated[int, typer.Option(min=1, help="How many, from the newest.")] = 20,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Find stored events, and show their bodies and what became of them.

    Example: sheethook events --text ann@example.com --since 7d
    """
    config = configuration(source)
    sources = chosen_sources(config, source)
    selection = Selection(sources, ids or [], states or [], since, until, unsent)
    with connected(config, local=local) as connection:
        found = find(connection, selection, text, limit)
    if as_json:
        shown = [_as_json(event) for event in found]
        print(exact_json.dumps({"events": shown}, ascii_only=True))
        return
    for event in found:
        _show(event, whole=len(found) == 1)
    if not found:
        say("No event matches.")


def _as_json(event: EventDetails) -> dict[str, Any]:
    return vars(event) | {"received_at": event.received_at.isoformat()}


def _show(event: EventDetails, *, whole: bool) -> None:
    when = f"{event.received_at:%Y-%m-%d %H:%M:%S} UTC"
    say(f"{when}  {event.source}  {event.id or '(no id)'}  {event.state}", "bold")
    for table, ids in event.rows.items():
        say(f"  {table}: {', '.join(ids)}" if ids else f"  {table}")
        for row_id, archive in event.archived.get(table, {}).items():
            say(f"    {row_id} is in the archive {archive}.")
    if event.waiting_for:
        say(f"  It is waiting for the fetch {event.waiting_for}.", "yellow")
    if event.reason:
        say(f"  {event.reason}", "red")
    for name, message in event.messages.items():
        why = f" ({message['reason']})" if message["reason"] else ""
        say(f"  Message {name}: {message['state']}{why}")
    if event.body is None:
        say("  The body is not kept.")
    else:
        say(f"  {_as_text(event.body, whole=whole)}")
    if event.query:
        say(f"  query: {_as_text(event.query, whole=whole)}")
    for name, answer in event.fetched.items():
        say(f"  fetched('{name}'): {_as_text(answer, whole=whole)}")


def _as_text(value: object, *, whole: bool) -> str:
    text = exact_json.dumps(value)
    if len(text) > SHOWN_CHARACTERS and not whole:
        return f"{text[:SHOWN_CHARACTERS]} …"
    return text
