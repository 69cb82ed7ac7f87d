"""A payload that is tried on the page: its sample, the rows that it would make, and its sending."""

import json
import os
import secrets
import time
from dataclasses import asdict, replace
from functools import cache, partial
from typing import cast

from pydantic import BaseModel

from sheethook import exact_json
from sheethook.config.schema import Config, Source
from sheethook.config.tables import Column
from sheethook.errors import UserError
from sheethook.local import saved
from sheethook.local.page import panels
from sheethook.local.sheets import display
from sheethook.local.sheets.errors import Json
from sheethook.local.sheets.model import Shown, blank
from sheethook.local.sheets.owner import Owner
from sheethook.local.sheets.service import Sheets
from sheethook.ops import fetch_preview, payloads, samples
from sheethook.ops import preview as previewing
from sheethook.ops import send as sending
from sheethook.ops.preview_lists import list_in
from sheethook.ops.running import RESTART
from sheethook.rows.lookups import ListFor
from sheethook.senders.bodies import JSON, MAX_BODY
from sheethook.senders.http_messages import Request
from sheethook.values.lookup_list import LookupList

MAX_EVENTS = 20  # of a batch, that are previewed
MAX_ROWS = 20  # of each of those


class Payload(BaseModel):
    """What the page's form holds."""

    source: str
    body: str
    content_type: str = JSON
    headers: str = ""  # one on each line
    query: str = ""
    makes_fetches: bool = False  # which call another API, and so wait to be asked for


def sample(config: Config, name: str) -> Payload:
    """Return a new sample. Its id header is left out, so that an edited body is another event."""
    event_id = f"evt_{secrets.token_hex(8)}"
    request = samples.sample(_source(config, name), event_id, time.time())
    lines = []
    for header, value in request.headers.items():
        if header != "content-type" and value != event_id:
            lines.append(f"{header}: {value}")
    body = request.body.decode()
    if request.content_type == JSON:
        body = json.dumps(json.loads(body), indent=2)
    headers = "\n".join(lines)
    return Payload(source=name, body=body, content_type=request.content_type, headers=headers)


def preview(config: Config, sheets: Sheets, payload: Payload) -> Json:
    """Return what the first events of a payload would make, and the fields of the very first."""
    name = payload.source
    found = previewing.events_in(config, name, _request(config, payload), "This payload")
    spreadsheet = config.spreadsheet_of(name)
    with sheets.books() as books:
        book = next((one for one in books if one.id == spreadsheet), blank(spreadsheet))
    fetch = partial(fetch_preview.with_answers, config, name, saved.scratch_database, local=True)
    events = previewing.preview(
        config,
        name,
        found[:MAX_EVENTS],
        book.properties["timeZone"],
        _lists(config, Owner(sheets, spreadsheet)),
        fetch if payload.makes_fetches else None,
    )
    first = None
    if found and not found[0].held:
        first = previewing.event_of(config.sources[name], found[0])
        for fetched, answer in (events[0].fetched or {}).items():
            first = first.with_answer(fetched, exact_json.loads(answer))
    shown = [_shown(event, book.properties["locale"]) for event in events]
    return {"count": len(found), "events": shown, "fields": panels.fields(config, name, first)}


def _shown(event: previewing.PreviewEvent, locale: str) -> Json:
    rows = []
    for row in event.rows[:MAX_ROWS]:
        cells = []
        for header, value in row.cells.items():
            style = {"userEnteredFormat": {"numberFormat": {"pattern": row.formats.get(header)}}}
            text = display.formatted(cast(Shown, value), style, locale)
            cells.append([header, text, row.notes.get(header)])
        rows.append({"tab": row.tab, "cells": cells})
    return asdict(replace(event, rows=[])) | {"rows": rows, "count": len(event.rows)}


def _lists(config: Config, owner: Owner) -> ListFor:
    """Return what gives each lookup its list, from the tabs as they are now."""
    values = cache(owner.values)

    def list_for(column: Column) -> LookupList:
        title = str(column.lookup)
        try:
            rows = values(title)
        except UserError:
            return LookupList(failure=f'the spreadsheet has no tab "{title}"')
        flags = [table.removed_column for table in config.tables_on(title) if table.flags_removals]
        return list_in(rows, column, flags)

    return list_for


def send(config: Config, receiver_url: str, payload: Payload) -> sending.Answer:
    """Sign a payload, and post it to the stack's own receiver."""
    request = _request(config, payload)
    source = config.sources[payload.source]
    if source.secret_env and not source.secrets(os.environ):
        raise UserError(f"The dev stack was started without {source.secret_env[0]}. {RESTART}")
    endpoint = sending.endpoint(config, payload.source, receiver_url, local=False)
    return sending.send(replace(endpoint, is_dev_stack=True), request)


def _request(config: Config, payload: Payload) -> Request:
    body = payload.body.encode(errors="replace")
    if len(body) > MAX_BODY:
        raise UserError("This payload is over 8 MiB, which the receiver refuses.")
    request = payloads.of_body(_source(config, payload.source), body, payload.content_type)
    lines = filter(str.strip, payload.headers.splitlines())
    return payloads.with_query(payloads.with_headers(request, lines), payload.query)


def _source(config: Config, name: str) -> Source:
    if name not in config.sources:
        raise UserError(f"There is no source {name}.")
    return config.sources[name]
