"""What makes a real event large: an invoice with its lines, shaped as Stripe shapes one.

Keys repeat, many values are null, and ids, links and hashes are random, so that it parses and
compresses as a real one does. The same number always gives the same invoice.
"""

from random import Random
from string import ascii_letters, digits
from typing import Any

MAX_LINES = 25
_WORDS = """
    blue cotton linen oak walnut ceramic brass small large gift wrapped annual monthly refill
    candle mug towel chair lamp notebook basket blanket organic recycled classic limited set of
    with for and delivery express standard north south mill lane road street market garden
""".split()  # noqa: SIM905
_UNSET_ON_INVOICE = """
    account_tax_ids application application_fee_amount automatically_finalizes_at custom_fields
    customer_phone default_source due_date footer from_invoice last_finalization_error
    latest_revision next_payment_attempt on_behalf_of quote receipt_number shipping_cost
    statement_descriptor test_clock transfer_data
""".split()  # noqa: SIM905


def details(number: int, created: int) -> dict[str, Any]:
    """Return an event's envelope and invoice, of 3 to 30 KB as JSON. Most are under 10 KB."""
    random = Random(number)
    count = 2 + int((MAX_LINES - 1) * random.random() ** 3)
    return {
        "object": "event",
        "type": "invoice.paid",
        "api_version": "2024-06-20",
        "livemode": True,
        "pending_webhooks": 1,
        "request": {"id": _id(random, "req"), "idempotency_key": random.randbytes(16).hex()},
        "data": {"object": _invoice(random, created, count)},
    }


def _invoice(random: Random, created: int, count: int) -> dict[str, Any]:
    invoice = _id(random, "in")
    lines = [_line(random, invoice, created) for _ in range(count)]
    total = sum(line["amount"] for line in lines)
    link = _letters(random, 110)
    return dict.fromkeys(_UNSET_ON_INVOICE) | {
        "id": invoice,
        "object": "invoice",
        "number": f"{random.randbytes(4).hex().upper()}-{random.randrange(10_000):04}",
        "status": "paid",
        "billing_reason": "subscription_cycle",
        "collection_method": "charge_automatically",
        "created": created,
        "currency": "usd",
        "amount_due": total,
        "amount_paid": total,
        "subtotal": total,
        "total": total,
        "charge": _id(random, "ch"),
        "payment_intent": _id(random, "pi"),
        "customer": _id(random, "cus"),
        "customer_address": _address(random),
        "customer_shipping": {"name": _words(random, 2).title(), "address": _address(random)},
        "hosted_invoice_url": f"https://invoice.example.com/i/{link}",
        "invoice_pdf": f"https://pay.example.com/invoice/{link}/pdf",
        "status_transitions": {"finalized_at": created - 3600, "paid_at": created},
        "lines": {"object": "list", "data": lines, "has_more": False, "total_count": count},
    }


def _line(random: Random, invoice: str, created: int) -> dict[str, Any]:
    quantity = random.randint(1, 4)
    unit_amount = random.randrange(200, 20_000)
    amount = quantity * unit_amount
    tax = {"amount": amount // 5, "inclusive": False, "tax_rate": _id(random, "txr")}
    return {
        "id": _id(random, "il"),
        "object": "line_item",
        "type": "subscription",
        "invoice": invoice,
        "description": _words(random, 7).capitalize(),
        "quantity": quantity,
        "amount": amount,
        "amount_excluding_tax": amount,
        "currency": "usd",
        "discountable": True,
        "discount_amounts": [],
        "livemode": True,
        "metadata": {"sku": _letters(random, 10).upper(), "cart": random.randbytes(16).hex()},
        "period": {"start": created, "end": created + 30 * 86_400},
        "price": _price(random, unit_amount, created),
        "proration": False,
        "subscription_item": _id(random, "si"),
        "tax_amounts": [tax | {"taxability_reason": "standard_rated"}],
    }


def _price(random: Random, unit_amount: int, created: int) -> dict[str, Any]:
    return {
        "id": _id(random, "price"),
        "object": "price",
        "product": _id(random, "prod"),
        "active": True,
        "billing_scheme": "per_unit",
        "created": created - random.randrange(30_000_000),
        "currency": "usd",
        "lookup_key": None,
        "nickname": _words(random, 2),
        "recurring": {"interval": "month", "interval_count": 1, "usage_type": "licensed"},
        "tax_behavior": "exclusive",
        "unit_amount": unit_amount,
        "unit_amount_decimal": str(unit_amount),
    }


def _address(random: Random) -> dict[str, Any]:
    return {
        "line1": f"{random.randint(1, 300)} {_words(random, 2).title()}",
        "line2": None,
        "city": _words(random, 1).title(),
        "postal_code": _letters(random, 6).upper(),
        "country": "GB",
    }


def _id(random: Random, prefix: str) -> str:
    return f"{prefix}_{_letters(random, 24)}"


def _letters(random: Random, count: int) -> str:
    return "".join(random.choices(ascii_letters + digits, k=count))


def _words(random: Random, count: int) -> str:
    return " ".join(random.choices(_WORDS, k=count))
