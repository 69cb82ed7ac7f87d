"""Samples from the senders that take payments or keep books.

Stripe's and Shopify's are in samples.py, since the demo varies them.
"""

from typing import Any

from sheethook.ops.sample_bodies.occasion import (
    EMAIL,
    FIRST_NAME,
    LAST_NAME,
    NAME,
    PRODUCT,
    Occasion,
)


def paypal(at: Occasion) -> Any:
    sale = {
        "id": f"SALE{at.number}",
        "state": "completed",
        "amount": {"total": at.dollars, "currency": "USD"},
        "create_time": at.time,
        "update_time": at.time,
    }
    return {
        "id": at.id,
        "event_version": "1.0",
        "create_time": at.time,
        "resource_type": "sale",
        "event_type": "PAYMENT.SALE.COMPLETED",
        "summary": f"A sample payment of {at.dollars} USD",
        "resource": sale,
    }


def square(at: Occasion) -> Any:
    money = {"amount": at.cents, "currency": "USD"}
    payment = {
        "id": f"payment{at.number}",
        "order_id": f"order{at.number}",
        "status": "COMPLETED",
        "amount_money": money,
        "total_money": money,
        "buyer_email_address": EMAIL,
        "created_at": at.time,
        "updated_at": at.time,
    }
    return {
        "merchant_id": "SAMPLE",
        "type": "payment.updated",
        "event_id": at.id,
        "created_at": at.time,
        "data": {"type": "payment", "id": payment["id"], "object": {"payment": payment}},
    }


def paddle(at: Occasion) -> Any:
    amount = str(at.cents)
    totals = {"subtotal": amount, "tax": "0", "total": amount, "grand_total": amount}
    transaction = {
        "id": f"txn_{at.number}",
        "status": "paid",
        "customer_id": "ctm_sample",
        "currency_code": "USD",
        "details": {"totals": totals | {"currency_code": "USD"}},
        "created_at": at.time,
        "updated_at": at.time,
    }
    return {
        "event_id": at.id,
        "event_type": "transaction.paid",
        "occurred_at": at.time,
        "notification_id": f"ntf_{at.number}",
        "data": transaction,
    }


def lemonsqueezy(at: Occasion) -> Any:
    order = {
        "order_number": at.number,
        "user_name": NAME,
        "user_email": EMAIL,
        "status": "paid",
        "currency": "USD",
        "total": at.cents,
        "total_usd": at.cents,
        "refunded_amount_usd": 0,
        "total_formatted": f"${at.dollars}",
        "first_order_item": {"product_name": PRODUCT, "price": at.cents},
        "created_at": at.time,
        "updated_at": at.time,
        "test_mode": not at.live,
    }
    return {
        "meta": {"event_name": "order_created"},
        "data": {"type": "orders", "id": str(at.number), "attributes": order},
    }


def gumroad(at: Occasion) -> Any:
    return {
        "resource_name": "sale",
        "sale_id": at.id,
        "sale_timestamp": at.time,
        "order_number": at.number,
        "product_name": PRODUCT,
        "full_name": NAME,
        "email": EMAIL,
        "price": at.cents,
        "currency": "usd",
        "quantity": 1,
        "refunded": "false",
        "disputed": "false",
        "dispute_won": "false",
    }


def mollie(at: Occasion) -> Any:
    link = {
        "resource": "payment-link",
        "id": f"pl_{at.number}",
        "mode": at.mode,
        "description": PRODUCT,
        "amount": {"currency": "EUR", "value": at.dollars},
        "paidAt": at.time,
    }
    return {
        "resource": "event",
        "id": at.id,
        "type": "payment-link.paid",
        "entityId": link["id"],
        "createdAt": at.time,
        "_embedded": {"entity": link},
    }


def razorpay(at: Occasion) -> Any:
    payment = {
        "id": f"pay_{at.number}",
        "entity": "payment",
        "amount": at.cents,
        "currency": "INR",
        "status": "captured",
        "captured": True,
        "method": "upi",
        "email": EMAIL,
        "created_at": at.now,
    }
    return {
        "entity": "event",
        "event": "payment.captured",
        "contains": ["payment"],
        "payload": {"payment": {"entity": payment}},
        "created_at": at.now,
    }


def paystack(at: Occasion) -> Any:
    charge = {
        "id": at.number,
        "domain": at.mode,
        "status": "success",
        "reference": at.id,
        "amount": at.cents,
        "currency": "NGN",
        "channel": "card",
        "paid_at": at.time,
        "customer": {"email": EMAIL},
    }
    return {"event": "charge.success", "data": charge}


def gocardless(at: Occasion) -> Any:
    return {
        "id": at.id,
        "created_at": at.time,
        "resource_type": "payments",
        "action": "confirmed",
        "links": {"payment": f"PM{at.number}"},
        "details": {"origin": "gocardless", "cause": "payment_confirmed"},
    }


def xero(at: Occasion) -> Any:
    return {
        "resourceUrl": f"https://api.xero.com/api.xro/2.0/Invoices/{at.id}",
        "resourceId": at.id,
        "tenantId": "a-sample-tenant",
        "tenantType": "ORGANISATION",
        "eventCategory": "INVOICE",
        "eventType": "CREATE",
        "eventDateUtc": at.time.replace("Z", ".000"),
    }


def quickbooks(at: Occasion) -> Any:
    event = {
        "specversion": "1.0",
        "id": at.id,
        "type": "qbo.invoice.created.v1",
        "time": at.time,
        "intuitentityid": str(at.number),
        "intuitaccountid": "1",
    }
    return [event]


def woocommerce(at: Occasion) -> Any:
    line = {"id": at.number, "name": PRODUCT, "sku": "007", "quantity": 1, "total": at.dollars}
    return {
        "id": at.number,
        "number": str(at.number),
        "status": "processing",
        "date_created_gmt": at.time.removesuffix("Z"),
        "date_modified_gmt": at.time.removesuffix("Z"),
        "billing": {"first_name": FIRST_NAME, "last_name": LAST_NAME, "email": EMAIL},
        "currency": "USD",
        "total": at.dollars,
        "line_items": [line],
        "refunds": [],
    }


BODIES = {
    "paypal": paypal,
    "square": square,
    "paddle": paddle,
    "lemonsqueezy": lemonsqueezy,
    "gumroad": gumroad,
    "mollie": mollie,
    "razorpay": razorpay,
    "paystack": paystack,
    "gocardless": gocardless,
    "xero": xero,
    "quickbooks": quickbooks,
    "woocommerce": woocommerce,
}
