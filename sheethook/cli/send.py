"""sheethook send"""

from dataclasses import asdict
from typing import Annotated

import typer

from sheethook.cli import payload
from sheethook.cli.output import AsJson, Local, say_json
from sheethook.ops import payloads
from sheethook.ops import send as sending
from sheethook.ops.configuration import configuration
from sheethook.senders.bodies import JSON
from sheethook.terminal import say, warn


def send(
    name: payload.SourceName,
    file: payload.File = None,
    header: payload.Headers = None,
    query: payload.Query = "",
    content_type: payload.ContentType = JSON,
    url: Annotated[
        str | None, typer.Option(help="Another receiver's address, with no path.")
    ] = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Sign a sample or a file as the source's provider would, and POST it.

    Example: sheethook send stripe event.json --local
    """
    endpoint = sending.endpoint(configuration(name), name, url, local=local)
    request = payload.build(endpoint.source, file, header, content_type, live=endpoint.is_rehearsal)
    request = payloads.with_query(request, query)
    if file is None and not endpoint.is_rehearsal:
        warn("To keep real totals right, the sample is a test of 0, which a table may ignore.")
    answer = sending.send(endpoint, request)
    if as_json:
        say_json(asdict(answer))
    else:
        say(f"{answer.status} {answer.body}")
    raise typer.Exit(0 if answer.status == 200 else 1)
