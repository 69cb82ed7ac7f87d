"""sheethook demo"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from sheethook.cli.output import AsJson, say_json
from sheethook.local.demo.run import run
from sheethook.local.demo.shop import EVENTS
from sheethook.local.demo.verdict import Verdict
from sheethook.terminal import say


def demo(
    page: Annotated[
        Path, typer.Option(help="Where to leave a page of the sheet.", dir_okay=False)
    ] = Path("sheethook-demo.html"),
    as_json: AsJson = False,
) -> None:
    """Send a shop's 400 webhooks while Sheets misbehaves, then check its rows and dashboard.

    Example: sheethook demo
    """
    if not as_json:
        say(f"Sending {EVENTS} signed webhooks to a simulated Google, a quarter of them twice...")
    verdict = run(page)
    if as_json:
        say_json(asdict(verdict))
    else:
        _show(verdict)
    raise typer.Exit(0 if verdict.ok else 1)


def _show(verdict: Verdict) -> None:
    calls = verdict.sheets_calls
    say(f"  sent          {verdict.sent} requests for {verdict.events} events")
    say(f"  duplicates    {verdict.duplicates}")
    say(f"  rows          {verdict.rows} ({verdict.missing} missing, {verdict.extra} extra)")
    say(
        f"  Sheets calls  {calls['writes']} writes ({calls['refused']} answered 429, "
        f"{calls['lost']} reply lost), {calls['reads']} reads"
    )
    say(f"  dashboard     {verdict.figures} figures ({len(verdict.wrong_figures)} wrong)")
    if not verdict.is_exactly_once:
        say("FAILED: the sheet does not hold every event exactly once.", "bold red")
    elif verdict.wrong_figures:
        say(f"FAILED: the dashboard is wrong. {verdict.wrong_figures[0]}", "bold red")
    else:
        say(f"Every event is in the sheet exactly once ({verdict.seconds} s).", "bold green")
    say(f"See it at {Path(verdict.page).as_uri()}")
