"""The demo: webhooks go through a local stack while Sheets misbehaves, and rows are counted."""

import io
import logging
import os
import random
import secrets
import socket
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from json import dumps, loads
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from sheethook import logs
from sheethook.config.schema import Config
from sheethook.local.page import document
from sheethook.local.stack import Stack
from sheethook.ops import samples
from sheethook.ops.configuration import configuration
from sheethook.ops.send import post
from sheethook.senders.bodies import JSON

EVENTS = 400
SENDERS = 16
PATIENCE_SECONDS = 40
TABS = ("Payments", "Orders")


@dataclass(frozen=True)
class Webhook:
    """An event to send, with the id and amount that its row must have."""

    source: str
    id: str
    row_id: str
    body: Any
    amount: float


class Faults:
    """A layer before Sheets that refuses the first and third writes of rows.

    It loses the reply to the second. A fault in a write with no rows would prove nothing.
    """

    def __init__(self, row_ids: Iterable[str]) -> None:
        self.counts: Counter[str] = Counter()
        self._quoted_ids = [dumps(row_id).encode() for row_id in row_ids]

    def around(self, app: WSGIApplication) -> WSGIApplication:
        """Return the Sheets stand-in, with the faults before it."""

        def faulty(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
            if not environ["PATH_INFO"].endswith(":batchUpdate"):
                self.counts["reads"] += 1
                return app(environ, start)
            self.counts["writes"] += 1
            body = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))
            environ = environ | {"wsgi.input": io.BytesIO(body)}
            if not self._has_rows(body):
                return app(environ, start)
            return self._write_rows(app, environ, start)

        return faulty

    def _has_rows(self, body: bytes) -> bool:
        return b"updateCells" in body and any(row_id in body for row_id in self._quoted_ids)

    def _write_rows(
        self, app: WSGIApplication, environ: WSGIEnvironment, start: StartResponse
    ) -> Iterable[bytes]:
        self.counts["row_writes"] += 1
        number = self.counts["row_writes"]
        if number in (1, 3):
            self.counts["refused"] += 1
            start("429 Too Many Requests", [("Content-Type", "application/json")])
            return [b'{"error": {"code": 429, "status": "RESOURCE_EXHAUSTED"}}']
        reply = app(environ, start)
        if number == 2:
            self.counts["lost"] += 1
            environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        return reply


@dataclass(frozen=True)
class Verdict:
    """What was sent, and what the sheet then held."""

    events: int
    sent: int
    duplicates: int
    rows: int
    missing: int
    extra: int
    sheets_calls: dict[str, int]
    seconds: float
    page: str

    @property
    def ok(self) -> bool:
        """Whether the sheet holds every event exactly once."""
        return not (self.missing or self.extra)


def run(page: Path) -> Verdict:
    """Run the demo, and leave a page of the sheet at this path. It takes over the process."""
    config = _isolate()
    began = time.monotonic()
    webhooks = [_webhook(number) for number in range(EVENTS)]
    faults = Faults(hook.row_id for hook in webhooks)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as state,
        Stack(config, Path(state), port=0, around_sheets=faults.around) as stack,
    ):
        replies = _send_all(config, stack, webhooks)
        rows = _settled_rows(stack)
        page.write_text(document.saved(stack.sheets), encoding="utf-8")
    expected = Counter((hook.row_id, hook.amount) for hook in webhooks)
    return Verdict(
        events=EVENTS,
        sent=replies["sent"],
        duplicates=replies["duplicate"],
        rows=rows.total(),
        missing=(expected - rows).total(),
        extra=(rows - expected).total(),
        sheets_calls={kind: faults.counts[kind] for kind in ("writes", "reads", "refused", "lost")},
        seconds=round(time.monotonic() - began, 1),
        page=str(page.resolve()),
    )


def _isolate() -> Config:
    """Load the demo's configuration, and keep away from the working folder and any emulator."""
    logs.output.setLevel(logging.ERROR)
    for name in ("FIRESTORE_EMULATOR_HOST", "SHEETS_EMULATOR_HOST"):
        os.environ.pop(name, None)
    os.environ["SHEETHOOK_CONFIG"] = str(Path(__file__).with_suffix(".toml"))
    os.environ["DEMO_SECRET"] = secrets.token_hex()
    return configuration()


def _webhook(number: int) -> Webhook:
    cents = 500 + number * 7919 % 20_000
    if number % 2:
        note = ("Gift wrap, please", "=SUM(A:A)", "<b>Fragile</b>", "")[number // 2 % 4]
        order = samples.shopify(1000 + number, f"{cents / 100:.2f}", note)
        return Webhook("shopify", f"hook-{number:04}", str(order["id"]), order, cents / 100)
    event_id, email = f"evt_{number:04}", f"customer{number}@example.com"
    charge = samples.stripe(event_id, time.time() - 60 * (EVENTS - number), cents, email)
    return Webhook("stripe", event_id, charge["data"]["object"]["id"], charge, cents / 100)


def _send_all(config: Config, stack: Stack, webhooks: list[Webhook]) -> Counter[str]:
    def deliver(hook: Webhook) -> Counter[str]:
        source = config.sources[hook.source]
        request = samples.request(source, dumps(hook.body).encode(), JSON, hook.id)
        request = replace(request, url=f"{stack.receiver_url}/hooks/{hook.source}")
        for attempt in range(1, 4):  # as a sender would, after a 503
            reply = post(source, request, os.environ["DEMO_SECRET"])
            if reply.status_code == 200:
                return Counter(sent=attempt, **reply.json())
        return Counter(sent=attempt)

    twice = set(random.sample(range(EVENTS), EVENTS // 4))
    deliveries = []
    for number, hook in enumerate(webhooks):
        deliveries.append(hook)
        if number in twice:  # a repeat follows its original at once, so that the two race
            deliveries.append(hook)
    with ThreadPoolExecutor(SENDERS) as senders:
        return sum(senders.map(deliver, deliveries), Counter())


def _settled_rows(stack: Stack) -> Counter[tuple[str, float]]:
    """Count the rows once no task is left, so that a late second copy is counted too."""
    give_up = time.monotonic() + PATIENCE_SECONDS
    while len(stack.tasks) and time.monotonic() < give_up:
        time.sleep(0.1)
    rows: Counter[tuple[str, float]] = Counter()
    for tab in TABS:
        url = f"/v4/spreadsheets/demo/values/{tab}?valueRenderOption=UNFORMATTED_VALUE"
        _, reply = stack.sheets.handle("GET", url, owner=True)
        header, *records = loads(reply).get("values", [[]])
        for record in records:
            row = dict(zip(header, record, strict=False))
            rows[row.get("ID", ""), row.get("Amount", 0)] += 1
    return rows
