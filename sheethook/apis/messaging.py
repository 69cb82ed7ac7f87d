"""Makes a request that may go to a chat, and folds many for a chat into one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sheethook.apis.request import Request, build
from sheethook.batching import groups
from sheethook.config.jobs import PushSettings
from sheethook.config.messages import MessageSettings
from sheethook.values import chat
from sheethook.values.expressions import Event, ExpressionFailed
from sheethook.values.templates import Scope, Unfillable

_WIDEST_GAP = "\n\n"  # sets apart texts that have several lines each


def request_for(settings: MessageSettings, event: Event, url: str) -> Request | None:
    """Return the request, or None if `where` passes the event over. Raises Unfillable.

    `url` is where it goes, which says how a value is kept from being markup.
    """
    try:
        if settings.where and not settings.where.holds(event):
            return None
    except ExpressionFailed as error:
        raise Unfillable(f"where: {error}") from None
    request = without_markup(settings, Scope(event), url)
    if request.body is None:
        raise Unfillable("its body is null")
    return request


def without_markup(
    settings: MessageSettings | PushSettings, scope: Scope, url: str, body: Any = None
) -> Request:
    """Return the request as `build` does, with no value in its text or body as a chat's markup."""
    if settings.text:
        text = chat.filled(settings.text, scope, url)
        if not text.strip():
            raise Unfillable("its text is empty")
        return build(settings, scope, {"text": text})
    request = build(settings, scope, body)
    if settings.body and chat.is_chat(url):
        plain = Scope(_as_plain_text(scope.event, url))
        return replace(request, body=plain.evaluate(settings.body))
    return request


def _as_plain_text(event: Event, url: str) -> Event:
    """Return the event with no markup in it, so that any in a `body` is the owner's own."""
    return replace(
        event,
        body=chat.all_plain(event.body, url),
        headers=chat.all_plain(dict(event.headers), url),
        answers=chat.all_plain(event.answers, url),
        fetched=chat.all_plain(dict(event.fetched), url),
    )


def envelope(request: Request) -> Request:
    """Return a request without its text. Those with equal envelopes can be folded."""
    return replace(request, body=None)


def folded(requests: Sequence[Request]) -> tuple[Request, int]:
    """Return one request with as many of the first texts as fit, and how many that is."""
    texts = [request.body["text"] for request in requests]
    limit = chat.MAX_BYTES + len(_WIDEST_GAP)
    taken = next(
        groups(texts, lambda text: len(f"{text}{_WIDEST_GAP}".encode()), limit, len(texts))
    )
    gap = _WIDEST_GAP if any("\n" in text for text in taken) else "\n"
    return replace(requests[0], body={"text": gap.join(taken)}), len(taken)
