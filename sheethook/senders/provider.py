"""The record that describes a sender. The catalogue has one for each."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import product
from typing import Any

from sheethook import exact_json
from sheethook.digest import digest
from sheethook.senders import bodies
from sheethook.senders.http_messages import Reply, Request, json_reply
from sheethook.senders.signatures import Scheme
from sheethook.values import money
from sheethook.values.expressions import Event

DELIVERY = "sheethook-delivery"  # the header in which the receiver gives an id where there is none
NO_PROOF = "the signature or token is missing, wrong or stale"
REFUSAL = json_reply({"error": NO_PROOF}, 401)


@dataclass(frozen=True)
class Provider:
    """How one sender proves its requests, identifies its events and shapes its bodies."""

    schemes: tuple[Scheme, ...]  # any of them proves a request, and the first signs one
    id: str | None = None  # an expression for the event's id, which does not see retry_fields
    headers: tuple[str, ...] = ()  # stored with each event, beside those that expressions name
    retry_fields: tuple[str, ...] = ()  # may differ between two deliveries of one event
    hidden_fields: tuple[str, ...] = ()  # credentials in the body, which are never stored
    # Credentials that count towards the id and content, and are stored only if a table names them.
    private_fields: tuple[str, ...] = ()
    json_field: str | None = None  # a form's only field, when that holds the event as JSON
    events: str | None = None  # an expression for the list in the body that is the batch
    # Rearranges a body so that expressions can read it. A second call must change nothing.
    shape: Callable[[dict[str, Any]], Any] = lambda body: body
    # Mends what would mislead a table. Ids never see its result. A second call must change nothing.
    correct: Callable[[dict[str, Any]], dict[str, Any]] = lambda body: body
    # Returns the reason to hold a body that the sender sent in place of events.
    failure: Callable[[Any], str | None] = lambda body: None
    # Returns a form's answers, by question.
    answers: Callable[[Event], dict[str, Any] | None] = lambda event: None
    time_column: str | None = None  # an automatic column that is made of date cells
    utc_fields: tuple[str, ...] = ()  # patterns for the names of times in UTC that name no zone
    # Answers a request that is no event, before any proof. It is given the method and the secrets.
    greeting: Callable[[str, Request, Collection[str]], Reply | None] | None = None
    # Answers such a request after its proof, before its body is read. It is given the method.
    probe: Callable[[str, Request], Reply | None] = lambda method, request: None
    # Answers such a request once it is read. It is given the body and the secret that verified.
    handshake: Callable[[Request, dict[str, Any], str], Reply | None] = lambda *given: None
    # Returns the address of a certificate to fetch before the request is verified.
    certificate_url: Callable[[Request], str | None] = lambda request: None
    # Returns the reply to a request whose events were stored, given their counts.
    reply: Callable[[Request, Mapping[str, object]], Reply] = lambda _, counts: json_reply(counts)
    refusal: Reply = REFUSAL  # the reply to a request with no valid proof
    # How long the receiver may take to reply: a little less than the sender waits. Few publish
    # that, and those that do mostly wait 10 seconds or more.
    reply_seconds: float = 9
    url_token: bool = False  # the sender may sign nothing, so its URL has to end in ?token=
    # How many decimal places each currency has in the sender's amounts.
    exponents: money.Exponents = field(default_factory=lambda: money.ISO_4217)
    backfill: dict[str, Any] = field(default_factory=dict)  # settings for its list of past events
    lists_newest_first: bool = False  # the order of that list

    def read(self, raw: bytes, content_type: str) -> Any:
        """Return the body from which an event's id and content are taken."""
        body = bodies.parse(raw, content_type)
        if bodies.media_type(content_type) == bodies.FORM and list(body) == [self.json_field]:
            body = bodies.parse_json(str(body[self.json_field]))
        if not isinstance(body, dict):
            return body
        return self.shape(without(body, self.hidden_fields))

    def event(self, raw: bytes, content_type: str, headers: Mapping[str, str], at: float) -> Event:
        """Return the event as tables see it."""
        body = without(self.read(raw, content_type), self.private_fields)
        if isinstance(body, dict):
            body = self.correct(body)
        event = Event(body, headers, at, exponents=self.exponents)
        answers = self.answers(event)
        if answers is None:
            return event
        return Event(event.body, headers, at, answers, exponents=self.exponents)

    def content_digest(self, body: Any) -> str:
        """Return what is equal for two deliveries of the same event."""
        return digest(exact_json.canonical(without(body, self.retry_fields)))

    @property
    def unstored_fields(self) -> tuple[str, ...]:
        """The fields that are removed from a body before it is stored."""
        return (*self.hidden_fields, *self.private_fields)

    def keeping(self, names: Collection[str]) -> "Provider":
        """Return a copy that stores the private fields whose last name is one of these."""
        private = [path for path in self.private_fields if path.rpartition(".")[2] not in names]
        return replace(self, private_fields=tuple(private))

    def retrying_with(self, paths: Collection[str]) -> "Provider":
        """Return a copy with more retry fields. In a form, a.b is spelt a[b]."""
        retry_fields = list(self.retry_fields)
        for path in paths:
            first, *inner = path.split(".")
            retry_fields.append(path)
            if inner:
                retry_fields.append(f"{first}[{']['.join(inner)}]")
        return replace(self, retry_fields=tuple(retry_fields))

    def gives_in_utc(self, names: Collection[str]) -> bool:
        """Return whether one of these fields is a time in UTC that does not say so."""
        pairs = product(names, self.utc_fields)
        return any(fnmatchcase(name, pattern) for name, pattern in pairs)

    def answer(self, request: Request, body: Any, secret: str) -> Reply | None:
        """Return the reply to an authentic request that is a handshake, or None for any other."""
        return self.handshake(request, body, secret) if isinstance(body, dict) else None


def without(body: Any, names: Collection[str]) -> Any:
    """Return the body without these fields. A dotted name is the path to a nested field."""
    if not (names and isinstance(body, dict)):
        return body
    kept = dict(body)
    for path in names:
        kept.pop(path, None)
        parent, _, rest = path.partition(".")
        if parent in kept:
            kept[parent] = without(kept[parent], [rest])
    return kept
