"""Runs the demo: sends the shop's webhooks, has the dashboard drawn, and checks the sheet."""

import logging
import os
import random
import secrets
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from json import dumps
from pathlib import Path

from sheethook import logs
from sheethook.config.schema import Config
from sheethook.errors import UserError
from sheethook.local.demo import audit, shop
from sheethook.local.demo.faults import Faults
from sheethook.local.demo.shop import EVENTS, SPREADSHEET, Webhook
from sheethook.local.demo.tidying import tidy
from sheethook.local.demo.verdict import Verdict, story
from sheethook.local.page import document
from sheethook.local.sheets.owner import Owner
from sheethook.local.stack import Stack
from sheethook.ops import jobs, remote, runs, samples
from sheethook.ops.configuration import configuration
from sheethook.ops.send import post
from sheethook.senders.bodies import JSON

SENDERS = 16
# The summaries are refreshed at the start and at the end, which would wait out a minute's quota.
NO_QUOTA = 0
PATIENCE_SECONDS = 40  # for each wait, after which the sheet is checked as it is


def run(page: Path) -> Verdict:
    """Run the demo, and leave a page of the sheet at this path. It takes over the process."""
    if not page.parent.is_dir():
        raise UserError(f"There is no folder {page.parent} to leave the page in.")
    config = _isolate()
    began = time.monotonic()
    webhooks = shop.webhooks(datetime.now(UTC).date())
    faults = Faults(hook.row_id for hook in webhooks)
    lists = {(SPREADSHEET, "Products"): shop.cost_list()}
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as state,
        Stack(
            config, Path(state), port=0, quota=NO_QUOTA, lists=lists, around_sheets=faults.around
        ) as stack,
    ):
        replies = _send_all(stack, webhooks)
        _wait_while(lambda: len(stack.tasks) > 0)  # so that a late second copy is counted too
        _summarize(stack)
        tidy(Owner(stack.sheets, SPREADSHEET))
        rows, expected = audit.rows_shown(stack.sheets), audit.rows_sent(webhooks)
        figures = audit.figures_sent([hook.sale for hook in webhooks])
        verdict = Verdict(
            events=EVENTS,
            sent=replies["sent"],
            duplicates=replies["duplicate"],
            rows=rows.total(),
            missing=(expected - rows).total(),
            extra=(rows - expected).total(),
            figures=len(figures),
            wrong_figures=audit.differences(figures, audit.figures_shown(stack.sheets)),
            sheets_calls=dict(faults.counts),
            seconds=round(time.monotonic() - began, 1),
            page=str(page.resolve()),
        )
        notes = [story(verdict, faults.strikes)]
        page.write_text(document.saved(stack.sheets, notes), encoding="utf-8")
    return verdict


def _isolate() -> Config:
    """Load the demo's configuration, and keep away from the working folder and any emulator."""
    logs.output.setLevel(logging.ERROR)
    for name in ("FIRESTORE_EMULATOR_HOST", "SHEETS_EMULATOR_HOST"):
        os.environ.pop(name, None)
    os.environ["SHEETHOOK_CONFIG"] = str(Path(__file__).with_name("shop.toml"))
    os.environ["DEMO_SECRET"] = secrets.token_hex()
    return configuration()


def _send_all(stack: Stack, webhooks: list[Webhook]) -> Counter[str]:
    """Send each webhook, and a quarter of them twice. Return the sum of the receiver's counts."""

    def deliver(hook: Webhook) -> Counter[str]:
        source = stack.config.sources[hook.source]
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


def _summarize(stack: Stack) -> None:
    """Refresh the summaries and then their dashboard, as `sheethook summarize` does."""
    connection = remote.connect_to(stack.config, stack.target)
    *summaries, dashboard = jobs.summaries(stack.config, None)
    _refresh(connection, summaries)
    _refresh(connection, [dashboard])  # afresh, or it would first sit out its pause for them


def _refresh(connection: remote.Connection, names: list[str]) -> None:
    """Start these jobs, and wait for their ends."""
    jobs.refresh(connection, names)
    _wait_while(lambda: any(runs.current(connection, job).checkpoint.running for job in names))


def _wait_while(is_busy: Callable[[], bool]) -> None:
    give_up = time.monotonic() + PATIENCE_SECONDS
    while is_busy() and time.monotonic() < give_up:
        time.sleep(0.05)
