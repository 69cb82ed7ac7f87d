"""Made-up events in each sender's shape, and unsigned requests made from them or from files."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from sheethook.config.schema import Source
from sheethook.ops.sample_bodies import notices, payments
from sheethook.ops.sample_bodies.occasion import (
    CENTS,
    EMAIL,
    FIRST_NAME,
    LAST_NAME,
    PHONE,
    PRODUCT,
    Occasion,
)
from sheethook.senders.bodies import FORM, JSON
from sheethook.senders.http_messages import Request

_FORMS = ("gumroad", "jotform", "mailchimp", "twilio", "form")
_HEADERS = {
    "shopify": {"x-shopify-topic": "orders/create"},
    "woocommerce": {"x-wc-webhook-topic": "order.created"},
    "github": {"x-github-event": "issues"},
    "gitlab": {"x-gitlab-event": "Issue Hook"},
}
_BODIES = payments.BODIES | notices.BODIES


def stripe(
    event_id: str,
    now: float,
    cents: int = CENTS,
    email: str = EMAIL,
    *,
    live: bool = True,
) -> Any:
    """Return the event for a charge that is captured at once."""
    charge = {
        "id": f"ch_{event_id.removeprefix('evt_')}",
        "object": "charge",
        "created": int(now),
        "amount": cents,
        "amount_captured": cents,
        "amount_refunded": 0,
        "currency": "usd",
        "captured": True,
        "paid": True,
        "status": "succeeded",
        "billing_details": {"email": email},
    }
    envelope = {"id": event_id, "object": "event", "type": "charge.succeeded", "created": int(now)}
    return envelope | {"livemode": live, "pending_webhooks": 1, "data": {"object": charge}}


def shopify(
    number: int, total: str = "50.45", note: str = "Gift wrap, please", *, live: bool = True
) -> Any:
    """Return a paid order with one line."""
    line = {
        "id": number,
        "title": PRODUCT,
        "sku": "007",
        "quantity": 1,
        "current_quantity": 1,
        "price": total,
        "discount_allocations": [],
    }
    return {
        "id": 5_800_000_000_000_000_000 + number,
        "name": f"#{number}",
        "email": EMAIL,
        "phone": PHONE,
        "created_at": "2026-03-02T09:15:00-05:00",
        "updated_at": "2026-03-02T09:15:00-05:00",
        "cancelled_at": None,
        "currency": "USD",
        "total_price": total,
        "current_total_price": total,
        "financial_status": "paid",
        "test": not live,
        "note": note,
        "line_items": [line],
    }


def sample(source: Source, event_id: str, now: float, *, live: bool = True) -> Request:
    """Return a new event in the shape of the source's provider.

    One that is not `live` is safe to send to real books: its amounts are 0, and it has the test
    flag of a sender that has one.
    """
    body = _body(source.provider, Occasion(event_id, int(now), live))
    if source.provider in _FORMS:
        return request(source, urlencode(body).encode(), FORM, event_id)
    if isinstance(body, dict):
        id_path = source.identity.text if source.repeat_seconds is None else "id"
        _set(body, id_path, event_id)
    if source.batch:
        envelope: dict[str, Any] = {}
        _set(envelope, source.batch.text, [body])
        body = envelope or body
    return request(source, json.dumps(body).encode(), JSON, event_id, _HEADERS.get(source.provider))


def _body(provider: str, at: Occasion) -> Any:
    """Return a provider's sample body. An id that is a plain field is set afterwards."""
    if provider == "stripe":
        return stripe(at.id, at.now, at.cents, live=at.live)
    if provider == "shopify":
        order = shopify(at.number, "50.45" if at.live else at.dollars, live=at.live)
        customer = {"first_name": FIRST_NAME, "last_name": LAST_NAME, "email": EMAIL}
        return order | {"created_at": at.time, "updated_at": at.time, "customer": customer}
    if provider in _BODIES:
        return _BODIES[provider](at)
    return {"type": "sample", "email": EMAIL, "amount": at.cents / 100}


def request(
    source: Source, body: bytes, kind: str, event_id: str, headers: Mapping[str, str] | None = None
) -> Request:
    """Return an unsigned request, with `event_id` in the header where the sender puts its ids."""
    named = re.findall(r"header\('([^']+)'\)", f"{source.identity} {source.sender.id}")
    ids = {}
    if named and named[0] != "X-WC-Webhook-Topic":
        ids[named[0].lower()] = event_id
    if source.provider == "standard":  # signed, even where the id is taken from elsewhere
        ids["webhook-id"] = event_id
    return Request("", {"content-type": kind, **ids, **(headers or {})}, body)


def _set(body: dict[str, Any], expression: str, value: Any) -> None:
    """Put a value where the expression reads it, if that is a plain path of fields."""
    if re.fullmatch(r"\w+(\.\w+)*", expression):
        *parents, last = expression.split(".")
        for name in parents:
            if not isinstance(body.get(name), dict):
                body[name] = {}
            body = body[name]
        body[last] = value
