"""Signs a request as its source's provider would, and posts it to a receiver."""

import os
import time
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

import requests

from sheethook.config.schema import Config, Source
from sheethook.errors import UserError
from sheethook.ops.running import RESTART, Running
from sheethook.ops.target import Target, dev_record
from sheethook.senders import handshakes
from sheethook.senders.bodies import JSON
from sheethook.senders.http_messages import Request
from sheethook.senders.signatures import CannotSign


@dataclass(frozen=True)
class Endpoint:
    """A source's address on one receiver."""

    name: str
    source: Source
    url: str
    is_dev_stack: bool
    is_rehearsal: bool  # it is on this computer, so a sample cannot spoil real totals


@dataclass(frozen=True)
class Answer:
    """What the receiver replied."""

    status: int
    body: str


def endpoint(config: Config, name: str, receiver_url: str | None, *, local: bool) -> Endpoint:
    """Return the source's address on the given receiver, the dev stack or the deployment."""
    source = config.sources[name]
    if not source.provider:
        advice = f"Run: sheethook poll {name}" if source.poll else "Start the job that feeds it."
        raise UserError(f"{name} has no provider, and so no address. {advice}")
    if local and receiver_url:
        raise UserError("Give --local or --url, not both.")
    if not (source.is_public or source.secrets(os.environ)):
        variable = source.secret_env[0]
        raise UserError(f"Set {variable} to the secret that the receiver has for {name}.")
    base = receiver_url or Target.find(local=local).receiver_url
    if local:
        _require_stacks_secret(source)
    url = f"{base.rstrip('/')}/hooks/{name}"
    return Endpoint(name, source, url, local, local or _is_on_this_machine(receiver_url))


def _require_stacks_secret(source: Source) -> None:
    """Raise a UserError if the dev stack was started without the source's secret."""
    running = Running.read(dev_record().parent)
    if running and source.secret_env and source.secret_env[0] in running.unset:
        raise UserError(f"The dev stack was started without {source.secret_env[0]}. {RESTART}")


def send(to: Endpoint, request: Request) -> Answer:
    """Sign the request with the secret from the environment, and post it."""
    secret = next(iter(to.source.secrets(os.environ).values()), "")
    url = to.url + _query(request)
    try:
        reply = post(to.source, replace(request, url=url), secret, use_proxy=not to.is_dev_stack)
    except CannotSign:
        advice = f"Try: sheethook preview {to.name}"
        raise UserError(f"Only {to.source.provider} has the key to sign with. {advice}") from None
    except requests.ConnectionError:
        advice = " Is sheethook dev running?" if to.is_dev_stack else ""
        raise UserError(f"Nothing answers at {to.url}.{advice}") from None
    except requests.RequestException as error:  # its message may quote the secret
        raise UserError(f"Could not send to {to.url}: {type(error).__name__}.") from None
    return Answer(reply.status_code, reply.text or _said_in_headers(reply))


def _said_in_headers(reply: requests.Response) -> str:
    """Return the counts or the error of a reply to a sender that wants no body."""
    return reply.headers.get(handshakes.COUNTS) or reply.headers.get(handshakes.ERROR, "")


def _query(request: Request) -> str:
    """Return the query of the request's URL with its question mark, or empty text."""
    _, mark, query = request.url.partition("?")
    return mark + query


def _is_on_this_machine(url: str | None) -> bool:
    """Tell whether the address is a loopback one, and so of a local stack."""
    try:
        return urlsplit(url or "").hostname in ("127.0.0.1", "localhost")
    except ValueError:  # sending reports what is wrong with it
        return False


def post(
    source: Source, request: Request, secret: str, *, use_proxy: bool = False
) -> requests.Response:
    """Sign the request for the source's public address, and post it to its own address."""
    public = request
    if source.public_url:
        public = replace(request, url=source.public_url + _query(request))
    if source.is_public:
        signed = public.with_headers({"origin": source.origins[0], "accept": JSON})
    else:
        signed = source.schemes[0].sign(public, secret, time.time())
    url = request.url + signed.url.removeprefix(public.url)  # signing may add a query
    headers = {name: value.encode() for name, value in signed.headers.items()}
    with requests.Session() as session:
        session.trust_env = use_proxy
        return session.post(url, signed.body, headers=headers, timeout=30, allow_redirects=False)
