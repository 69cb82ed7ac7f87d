"""The public function: decides who may write, and answers."""

import math
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

from sheethook import ping
from sheethook.admission import Admission
from sheethook.clock import Clock
from sheethook.config.schema import Config, Source
from sheethook.engine.wakeups import Wakeups
from sheethook.errors import NeedsPerson, TryLater
from sheethook.intake import deliveries, form, query
from sheethook.intake.rate_limit import RateLimit
from sheethook.logs import log
from sheethook.senders import handshakes
from sheethook.senders.bodies import MAX_BODY, Unreadable, is_heavy
from sheethook.senders.http_messages import Reply, Request, json_reply, unavailable
from sheethook.store.events import Events
from sheethook.store.refusals import RefusalRecorder

Read = Callable[[int], bytes]

SECRET_UNSET = "this source's secret is not set"  # by which doctor tells this 503 from others
_PERHAPS_NOT_STORED = unavailable("the event may not have been stored")
_PROBE_BYTES = len("{}")  # what doctor sends, which is no sign of a wrong secret

# Anyone can cause a refusal, and recording one costs a read and a write. So after the first few,
# an instance records one for a source in so many sweeps, and with short sweeps one a minute.
_SWEEPS_PER_REFUSAL = 6
_MIN_REFUSAL_SECONDS = 60


@dataclass(frozen=True)
class Receiver:
    """One instance of the public function, which takes webhooks and forms."""

    config: Config
    environ: Mapping[str, str]
    events: Events
    wakeups: Wakeups
    clock: Clock
    fetch_certificate: Callable[[str], bytes]
    _heavy_body: threading.Lock = field(default_factory=threading.Lock, init=False)

    def handle(self, method: str, path: str, head: Request, read: Read) -> Reply:
        """Answer a request.

        `head` has no body. `read` gives up to so many bytes of it, and is called only if needed.
        """
        if (method, path) == ("POST", ping.PATH) and head.header(ping.HEADER):
            return self._pings.answer(head)
        name = path.removeprefix("/hooks/").removesuffix("/")
        source = self.config.sources.get(name)
        if source is None or not source.provider:
            return json_reply({"error": "no such source: POST to /hooks/<source>"}, 404)
        if len(head.url) > query.MAX_URL:
            return json_reply({"error": f"the URL is over {query.MAX_URL:,} characters"}, 414)
        reply = _PERHAPS_NOT_STORED
        try:
            if source.is_public:
                reply = self._form(name, method, head, read)
            else:
                reply = self._webhook(name, method, head, read)
        except form.FormRefused as refusal:
            reply = refusal.reply
            log.warning("form_refused", source=name, code=reply.status)
        except TryLater as error:
            log.warning("store_failed", source=name, reason=str(error))
        except NeedsPerson as problem:
            log.error("store_failed", source=name, cause=problem.cause, message=problem.fix)
        return form.for_browser(source, head, reply) if source.is_public else reply

    def _webhook(self, name: str, method: str, head: Request, read: Read) -> Reply:
        """Answer a sender's greeting, or verify and store its webhook."""
        source = self.config.sources[name]
        secrets = source.secrets(self.environ)
        if method not in source.methods:
            return _answer_to_greeting(source, method, head, secrets) or _use_post(source)
        body = _body(head, read, MAX_BODY)
        if body is None:
            return _too_large(name, "the body is over 8 MiB")
        sent = replace(head, body=body, url=_signed_url(source, head.url))
        if reply := _answer_to_greeting(source, method, sent, secrets):
            return reply
        if not secrets:
            log.warning("secret_unset", source=name)
            self._refusals.note(name, "secret_unset")
            return unavailable(SECRET_UNSET)
        try:
            request = deliveries.inflated(sent)
        except deliveries.TooLarge as error:
            return _too_large(name, str(error))
        with self._memory_for(request.body):
            return self._verify_and_store(name, method, sent, request, secrets)

    def _verify_and_store(
        self, name: str, method: str, sent: Request, request: Request, secrets: Mapping[str, str]
    ) -> Reply:
        """Answer a request, given as it was sent and inflated. A sender may have signed either."""
        source = self.config.sources[name]
        now = self.clock.now()
        variable = self._verifying_variable(source, request, secrets, now)
        if variable is None and sent is not request:
            variable = self._verifying_variable(source, sent, secrets, now)
        if variable is None:
            log.warning("signature_refused", source=name)
            if len(sent.body) > _PROBE_BYTES or (not sent.body and sent.query("token")):
                self._refusals.note(name, "bad_signatures")
            return source.sender.refusal
        if reply := source.sender.probe(method, request):
            return reply
        if source.takes_token:
            request = query.without_tokens(request, secrets.values())
        admission = self._admission(name, now, variable)
        if method == "GET":
            return _answer_to_get(source, admission, request, secrets[variable])
        return _store(source, admission, request, secrets[variable])

    def _memory_for(self, body: bytes) -> AbstractContextManager[object]:
        """Let bodies that take much memory in one at a time. Others never wait for them."""
        return self._heavy_body if is_heavy(body) else nullcontext()

    def _verifying_variable(
        self, source: Source, request: Request, secrets: Mapping[str, str], now: float
    ) -> str | None:
        """Return the name of the variable whose secret verifies the request, if any does."""
        if url := source.sender.certificate_url(request):
            request = replace(request, certificate=self.fetch_certificate(url))
        for variable, secret in secrets.items():
            if any(scheme.verify(request, secret, now) for scheme in source.schemes):
                return variable
        return None

    def _form(self, name: str, method: str, head: Request, read: Read) -> Reply:
        """Answer a browser's preflight, or store its submission. Raises FormRefused."""
        source = self.config.sources[name]
        if method not in ("POST", "OPTIONS"):
            return _use_post(source)
        if not form.allowed_origin(source, head):
            if head.header("origin"):
                self._refusals.note(name, "wrong_origin")
            raise form.FormRefused(
                403, "this form takes submissions only from the origins it names"
            )
        if method == "OPTIONS":
            return form.preflight()
        body = _body(head, read, form.body_limit(source, head))
        if body is None:
            raise form.too_large(source)
        with self._memory_for(body):
            return self._store_submission(name, replace(head, body=body))

    def _store_submission(self, name: str, request: Request) -> Reply:
        source = self.config.sources[name]
        admission = self._admission(name, self.clock.now())
        answers = form.read(source, request)
        if answers is None:
            log.info("honeypot_filled", source=name)
            return json_reply({"accepted": 0, "duplicate": 0, "held": 0})
        visitor = form.visitor(request)
        if wait := self._rate_limits[name].take(visitor, self.clock.now()):
            log.warning("form_refused", source=name, code=429)
            self._refusals.note(name, "form_flooded")
            reply = json_reply({"error": "there have been too many submissions for now"}, 429)
            return replace(reply, headers={"Retry-After": str(math.ceil(wait))})
        # Two people who give the same answers in the same minute are two rows.
        likeness = [answers, visitor, request.header("user-agent")]
        named = form.with_files_named(answers, request)
        return json_reply(admission.accept(request, named, likeness))

    def _admission(self, name: str, now: float, secret_variable: str | None = None) -> Admission:
        return Admission(
            self.config, self.events, self.wakeups, self.clock, name, now, secret_variable
        )

    @cached_property
    def _pings(self) -> ping.Pings:
        return ping.Pings(self.config, self.events.db, self.wakeups, self.clock)

    @cached_property
    def _refusals(self) -> RefusalRecorder:
        sweeps = _SWEEPS_PER_REFUSAL * self.config.tuning.sweep_seconds
        period = max(sweeps, _MIN_REFUSAL_SECONDS)
        return RefusalRecorder(self.events.db, self.clock, period)

    @cached_property
    def _rate_limits(self) -> dict[str, RateLimit]:
        return {name: RateLimit(one.per_hour) for name, one in self.config.sources.items()}


def _store(source: Source, admission: Admission, request: Request, secret: str) -> Reply:
    """Store an authentic request's events, or answer it if it is a handshake."""
    try:
        delivery = deliveries.read(source, request, admission.wanted)
        if handshake := source.sender.answer(request, delivery.body, secret):
            return handshake
        delivery = deliveries.unwrapped(source, delivery, admission.wanted)
    except deliveries.NoBatch as error:  # like a missing id, it is the settings' fault
        totals = admission.hold(request, str(error)) | {"reason": str(error)}
    except Unreadable as error:
        return _store_unreadable(source, admission, request, error)
    else:
        totals = admission.accept(delivery.request, delivery.body, likeness=delivery.body)
    return source.sender.reply(request, totals)


def _store_unreadable(
    source: Source, admission: Admission, request: Request, error: Unreadable
) -> Reply:
    """Hold a body that cannot be read. Of lines of JSON, only the bad ones are held."""
    lines = deliveries.sorted_lines(source, request, error)
    if lines is None:
        return json_reply({"error": str(error), **admission.hold(request, str(error))}, 400)
    admission.hold(lines.bad, lines.reason)
    totals = admission.accept(lines.good.request, lines.good.body, likeness=lines.good.body)
    totals |= {"held": cast(int, totals["held"]) + 1, "reason": lines.reason}
    return source.sender.reply(request, totals)


def _answer_to_get(source: Source, admission: Admission, request: Request, secret: str) -> Reply:
    """Store the values in an authentic GET's query. With none, it only checks the address."""
    reply = handshakes.PONG
    if request.body or query.values(request.url, admission.wanted):
        reply = _store(source, admission, request, secret)
    return replace(reply, headers={**reply.headers, "Cache-Control": "no-store"})


def _use_post(source: Source) -> Reply:
    advice = ", or give the source allow_get = true" if source.provider == "token" else ""
    reply = json_reply({"error": f"use POST{advice}"}, 405)
    return replace(reply, headers={"Allow": ", ".join(source.methods)})


def _too_large(name: str, error: str) -> Reply:
    log.warning("body_too_large", source=name)
    return json_reply({"error": error}, 413)


def _answer_to_greeting(
    source: Source, method: str, request: Request, secrets: Mapping[str, str]
) -> Reply | None:
    """Return the reply, if this is a request by which the sender checks our address."""
    greeting = source.sender.greeting
    return greeting(method, request, secrets.values()) if greeting else None


def _body(head: Request, read: Read, limit: int) -> bytes | None:
    """Read the body, or return None if it is over the limit."""
    declared = head.header("content-length")
    if declared.isdecimal() and float(declared) > limit:
        return None
    body = read(limit + 1)
    return body if len(body) <= limit else None


def _signed_url(source: Source, seen: str) -> str:
    """Return the address that the sender signed, which a gateway before us may have changed."""
    if not source.public_url:
        return seen
    _, separator, query = seen.partition("?")
    return f"{source.public_url}{separator}{query}"
