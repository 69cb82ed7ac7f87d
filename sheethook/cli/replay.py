"""sheethook replay"""

from typing import Annotated

import typer

from sheethook.cli.events import Ids, Since, Source, States, Until
from sheethook.cli.following import connected, follow, start_and_follow
from sheethook.cli.output import AsJson, Local
from sheethook.errors import UserError
from sheethook.ops import jobs
from sheethook.ops.configuration import chosen_sources, configuration
from sheethook.ops.events import Selection
from sheethook.ops.replay import of_events, of_rows, with_default_states


def replay(
    source: Source = None,
    ids: Ids = None,
    states: States = None,
    since: Since = None,
    until: Until = None,
    fill: Annotated[bool, typer.Option("--fill", help="Fill columns that are new.")] = False,
    recompute: Annotated[
        bool, typer.Option("--recompute", help="Also correct the cells that nobody has edited.")
    ] = False,
    look_up_again: Annotated[
        bool,
        typer.Option("--look-up-again", help="With --recompute, take what the lists say today."),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what --fill or --recompute would do.")
    ] = False,
    dismiss: Annotated[
        bool,
        typer.Option(
            "--dismiss", help="Give up on held events. With --recompute, keep older rows."
        ),
    ] = False,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Run held events, or those that you choose, through today's configuration. No row is doubled.

    Example: sheethook replay --state ignored --since 2026-12-01
    """
    config = configuration(source)
    if not config.sources:
        raise UserError("The configuration has no sources, so there are no events to replay.")
    selection = Selection(chosen_sources(config, source), ids or [], states or [], since, until)
    if look_up_again and (dismiss or not recompute):
        raise UserError("--look-up-again goes with --recompute, and not with --dismiss.")
    if fill or recompute:
        request = of_rows(
            config,
            selection,
            fill=fill,
            recompute=recompute,
            dry_run=dry_run,
            dismiss=dismiss,
            look_up_again=look_up_again,
        )
        start_and_follow(config, request, local=local, as_json=as_json)
        return
    if dry_run:
        raise UserError(
            "--dry-run goes with --fill or --recompute. To see events, run: sheethook events"
        )
    selection = with_default_states(selection, dismiss=dismiss)
    with connected(config, local=local) as connection:
        request = of_events(selection, connection.now(), dismiss=dismiss)
        jobs.start(connection, request)
        follow(connection, request.job, as_json=as_json)
