"""The two HTTP functions, wired to Google's services."""

import os
import threading
from collections.abc import Callable
from functools import cache, partial
from random import Random, SystemRandom
from typing import TYPE_CHECKING, TypeVar

import flask
import functions_framework
import requests
from werkzeug.exceptions import ClientDisconnected

from sheethook.clock import SystemClock
from sheethook.cloud import certificates, connect
from sheethook.cloud.firestore import Database
from sheethook.cloud.shared_commits import SharedCommits
from sheethook.config.load import ConfigError, config_path, jobs_folder, load
from sheethook.config.schema import Config
from sheethook.engine.wakeups import Wakeups
from sheethook.logs import describe, log
from sheethook.receiver import Receiver
from sheethook.senders.bodies import MAX_BODY
from sheethook.senders.http_messages import Reply, Request, unavailable
from sheethook.store.events import Events

if TYPE_CHECKING:
    from sheethook.worker import Worker

CLOCK = SystemClock()

T = TypeVar("T")


class _BodyCutShort(Exception):
    """The caller's connection failed before the whole body had come."""


@functions_framework.http
def receive(request: flask.Request) -> flask.Response:
    """Answer a sender's webhook. This is the public function."""
    read = partial(_read, request)
    return _answer(lambda: _receiver().handle(request.method, request.path, _head(request), read))


@functions_framework.http
def work(request: flask.Request) -> flask.Response:
    """Run what a task or a schedule asks for. This is the private function."""
    return _answer(lambda: _worker().handle(_read(request, MAX_BODY)))


def _built_once(build: Callable[[], T]) -> Callable[[], T]:
    """Return a function that builds at its first call, while other callers wait for the result.

    Nothing is built sooner, because this module is imported before the server forks, and a gRPC
    channel does not survive a fork.
    """
    lock = threading.Lock()
    cached = cache(build)

    def built() -> T:
        with lock:
            return cached()

    return built


@_built_once
def _shared() -> tuple[Config, Database, Wakeups]:
    """Return the configuration and the clients that both functions use."""
    config = load(config_path())
    queues = connect.queues(config.tuning.invocation_seconds)
    wakeups = Wakeups(queues, CLOCK, SystemRandom(), config.tuning)
    client = connect.firestore_client()
    connect.open_ahead(client, queues)
    return config, Database(client, CLOCK), wakeups


@_built_once
def _receiver() -> Receiver:
    config, db, wakeups = _shared()
    commits = SharedCommits(db, CLOCK)
    events = Events(db, Random(), commits.commit)  # seeded here, after the fork
    return Receiver(config, os.environ, events, wakeups, CLOCK, certificates.fetch)


@_built_once
def _worker() -> "Worker":
    # Imported here, so that the receiver's cold start does not pay for the Sheets client.
    from sheethook import allocator
    from sheethook.cloud.drive import Drive
    from sheethook.cloud.http import Http
    from sheethook.cloud.sheets import Sheets
    from sheethook.worker import Worker

    allocator.keep_little()
    config, db, wakeups = _shared()
    sheets_session, endpoint = connect.sheets_session()
    sheets = Sheets(sheets_session, endpoint, config.tuning.call_seconds)
    drive = Drive(*connect.drive_session(), config.tuning.call_seconds)
    random = SystemRandom()
    folder = jobs_folder(config_path())
    http = Http(requests.Session(), CLOCK, random, config.tuning)
    return Worker(config, folder, os.environ, db, wakeups, sheets, drive, http, CLOCK, random)


def _read(request: flask.Request, limit: int) -> bytes:
    """Return up to so many bytes of the body."""
    body = bytearray()
    try:
        while len(body) < limit:
            piece = request.stream.read(limit - len(body))
            if not piece:
                break
            body += piece
    except (ClientDisconnected, OSError):
        raise _BodyCutShort from None
    return bytes(body)


def _head(request: flask.Request) -> Request:
    """Return the request without its body, with the URL as the sender wrote it."""
    # WSGI hands over each header's bytes as Latin-1, but senders write UTF-8.
    headers = {name.lower(): _text(value.encode("latin-1")) for name, value in request.headers}
    scheme = headers.get("x-forwarded-proto", request.scheme)  # Cloud Run ends TLS in front of us
    query = f"?{_text(request.query_string)}" if request.query_string else ""
    host = headers.get("host", "")
    return Request(f"{scheme}://{host}{request.path}{query}", headers, b"")


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def _answer(handle: Callable[[], Reply]) -> flask.Response:
    """Return the handler's reply, or a 503 if it fails, so that the caller tries again."""
    try:
        reply = handle()
    except ConfigError as error:
        log.error("config_invalid", message=str(error))
        reply = unavailable("the configuration is not valid")
    except _BodyCutShort:
        log.warning("body_cut_short")
        reply = unavailable("the body did not arrive whole")
    except Exception as error:  # the framework would put its message in the log and the reply
        log.error("request_crashed", **describe(error))
        reply = unavailable("an unexpected error")
    body = reply.body.encode()
    headers = {"Content-Length": str(len(body)), **reply.headers}
    # Unless the reply is streamed, the framework reads the whole request into memory first.
    return flask.Response(iter([body]), reply.status, headers, content_type=reply.content_type)
