"""The tables that `init` writes for PayPal, Square, Paddle and Lemon Squeezy add up rightly."""

import itertools
import json

import pytest
from typer.testing import CliRunner

from sheethook.cli.app import app
from tests.support.sales import send, world_of

_numbers = itertools.count()


def at(second):
    return f"2027-01-04T10:00:{second:02}Z"


def paypal(kind, record, **amount):
    return {
        "id": f"WH-{next(_numbers)}",
        "event_type": kind,
        "create_time": at(0),
        "summary": kind,
        "resource": {"id": record, "amount": amount},
    }


def square(kind, record, status, second, cents, tip=0):
    found = {"id": record, "status": status, "created_at": at(0), "updated_at": at(second)}
    found["amount_money"] = {"amount": cents, "currency": "USD"}
    if kind == "payment":
        found["total_money"] = {"amount": cents + tip, "currency": "USD"}
    data = {"type": kind, "id": record, "object": {kind: found}}
    return {"event_id": f"e{next(_numbers)}", "type": f"{kind}.updated", "data": data}


def paddle(kind, record, second, cents, prefix="evt", **fields):
    data = {"id": record, "customer_id": "ctm_1", "currency_code": "USD", **fields}
    if kind.startswith("transaction"):
        data["details"] = {"totals": {"grand_total": str(cents)}}
    else:
        data["totals"] = {"total": str(cents)}
    event_id = f"{prefix}_{next(_numbers)}"
    return {"event_id": event_id, "event_type": kind, "occurred_at": at(second), "data": data}


def lemon(name, record, status, cents, **fields):
    kind = "orders" if name.startswith("order") else "subscription-invoices"
    attributes = {"status": status, "total_usd": cents, "test_mode": False, **fields}
    attributes |= {"user_email": "a@example.com", "created_at": at(0), "updated_at": at(0)}
    data = {"type": kind, "id": record, "attributes": attributes}
    return {"meta": {"event_name": name}, "data": data}


MONTHS = {
    "paypal": [
        paypal("PAYMENT.CAPTURE.PENDING", "C1", value="100.00", currency_code="USD"),
        paypal("PAYMENT.CAPTURE.COMPLETED", "C1", value="100.00", currency_code="USD"),
        paypal("PAYMENT.CAPTURE.DENIED", "C2", value="70.00", currency_code="USD"),
        paypal("PAYMENT.SALE.COMPLETED", "S1", total="20.50", currency="USD"),
        paypal("PAYMENT.CAPTURE.REFUNDED", "R1", value="10.00", currency_code="USD"),
        paypal("PAYMENT.SALE.REFUNDED", "R2", total="-0.50", currency="USD"),
        paypal("BILLING.PLAN.CREATED", "P1"),
    ],
    "square": [
        square("payment", "p1", "APPROVED", 1, 10_000),
        square("payment", "p1", "COMPLETED", 2, 10_000),
        square("payment", "p1", "COMPLETED", 3, 10_000, tip=2000),
        square("payment", "p2", "APPROVED", 1, 7000),
        square("payment", "p2", "CANCELED", 2, 7000),
        square("refund", "r1", "PENDING", 4, 1000),
        square("refund", "r1", "COMPLETED", 5, 1000),
        square("refund", "r2", "REJECTED", 5, 3000),
        square("order", "o1", "COMPLETED", 2, 10_000),
    ],
    "paddle": [
        paddle("transaction.created", "txn_1", 1, 12_000, status="draft"),
        paddle("transaction.paid", "txn_1", 2, 12_000, status="paid"),
        paddle("transaction.completed", "txn_1", 3, 12_000, status="completed"),
        paddle("transaction.payment_failed", "txn_2", 1, 7000, status="ready"),
        paddle("transaction.paid", "txn_3", 1, 9900, prefix="ntfsimevt", status="paid"),
        paddle("adjustment.created", "adj_1", 4, 1000, action="refund", status="pending_approval"),
        paddle("adjustment.updated", "adj_1", 5, 1000, action="refund", status="approved"),
        paddle("adjustment.updated", "adj_2", 5, 3000, action="refund", status="rejected"),
    ],
    "lemonsqueezy": [
        lemon("order_created", "1", "paid", 10_000),
        lemon("subscription_payment_success", "7", "paid", 10_000, billing_reason="initial"),
        lemon("order_refunded", "1", "partial_refund", 10_000, refunded_amount_usd=1000),
        lemon("subscription_payment_failed", "1", "pending", 2000, billing_reason="renewal"),
        lemon("subscription_payment_success", "1", "paid", 2000, billing_reason="renewal"),
        lemon("subscription_payment_recovered", "1", "paid", 2000, billing_reason="renewal"),
        lemon("order_created", "2", "paid", 7000),
        lemon("order_refunded", "2", "refunded", 7000),
        lemon("order_created", "3", "paid", 9900, test_mode=True),
    ],
}


@pytest.fixture
def init(tmp_path):
    """Runs `sheethook init`, and returns the file that it wrote."""

    def run(provider, sample=None):
        file = tmp_path / "sheethook.toml"
        arguments = ["init", provider, *(["--sample", "-"] if sample else [])]
        environ = {"SHEETHOOK_CONFIG": str(file)}
        done = CliRunner().invoke(app, arguments, input=json.dumps(sample), env=environ)
        assert done.exit_code == 0, done.output
        return file.read_text()

    return run


@pytest.mark.slow
@pytest.mark.parametrize("provider", MONTHS)
@pytest.mark.parametrize("step", [1, -1], ids=["in order", "newest first, with a sample"])
def test_payments_count_once_and_refunds_are_taken_off(init, provider, step):
    events = MONTHS[provider]
    text = init(provider, events[0] if step < 0 else None)
    # Only PayPal can sign as PayPal.
    world = world_of(text.replace('provider = "paypal"', 'provider = "token"\nid = "id"'))
    send(world, provider, events[::step])
    [tab] = world.config.tables
    assert sum(row["Amount"] for row in world.person.rows(tab)) == 110


def test_a_sample_of_another_kind_gets_a_table_for_that_kind(init):
    sample = paddle("subscription.created", "sub_1", 0, 0)
    assert "event_type == 'subscription.created'" in init("paddle", sample)
