"""The arguments with which `send` and `preview` describe a request."""

from pathlib import Path
from typing import Annotated

import typer

from sheethook.config.schema import Source
from sheethook.ops import payloads
from sheethook.senders.http_messages import Request

SourceName = Annotated[str, typer.Argument(metavar="SOURCE", help="A source's name.")]
File = Annotated[
    Path | None, typer.Argument(help="The body, or - for standard input. Without it, a sample.")
]
Headers = Annotated[
    list[str] | None, typer.Option("--header", "-H", help="'Name: value'. Can be repeated.")
]
Query = Annotated[str, typer.Option(help="The URL's query, such as 'shop=north&page=2'.")]
ContentType = Annotated[str, typer.Option(help="The file's content type.")]


def build(
    source: Source, file: Path | None, headers: list[str] | None, kind: str, *, live: bool = True
) -> Request:
    """Return the request that these arguments describe."""
    request = payloads.request(source, file, kind, live=live)
    return payloads.with_headers(request, headers or [])
