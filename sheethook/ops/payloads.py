"""The request that `send` and `preview` work on, made from a file or from a sample."""

import hashlib
import secrets
import sys
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from sheethook.config.schema import Source
from sheethook.errors import UserError
from sheethook.ops import samples
from sheethook.senders.bodies import MAX_BODY
from sheethook.senders.http_messages import Request


def request(source: Source, file: Path | None, content_type: str, *, live: bool) -> Request:
    """Return an unsigned request whose body is the file, or else a sample.

    Each sample is a new event. The same file is the same event, however often it is sent.
    """
    if file is None:
        return samples.sample(source, f"evt_{secrets.token_hex(8)}", time.time(), live=live)
    return of_body(source, read(file), content_type)


def of_body(source: Source, body: bytes, content_type: str) -> Request:
    """Return an unsigned request with this body, which always gives it the same id."""
    return samples.request(source, body, content_type, hashlib.sha256(body).hexdigest()[:32])


def read(file: Path) -> bytes:
    """Return the body that is in this file, or on standard input if the file is "-"."""
    try:
        stream = sys.stdin.buffer if str(file) == "-" else file.open("rb")
        with stream:
            body = stream.read(MAX_BODY + 1)
    except OSError as error:
        raise UserError(f"{file}: {error.strerror}.") from None
    if len(body) > MAX_BODY:
        raise UserError(f"{file} is over 8 MiB, which the receiver refuses.")
    return body


def with_headers(request: Request, lines: Iterable[str]) -> Request:
    """Return the request with these headers, each given as 'Name: value'."""
    return request.with_headers(dict(map(_header, lines)))


def with_query(request: Request, query: str) -> Request:
    """Return the request with this query on its URL, escaped as a sender would escape it."""
    if not query:
        return request
    pairs = parse_qsl(query.removeprefix("?"))
    if not pairs:
        raise UserError("Write a query as 'name=value&other=value'.")
    return replace(request, url=f"{request.url}?{urlencode(pairs)}")


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not (colon and name.strip()):
        raise UserError("Write a header as 'Name: value'.")
    return name.strip().lower(), value.strip()
