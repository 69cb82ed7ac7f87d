"""The table that `sheethook init` writes for each provider that has one."""

from dataclasses import dataclass, field
from typing import Any

TableSettings = dict[str, Any]

FORM_BUILDERS = ("typeform", "tally", "jotform", "webflow")
RECEIVED = {"from": "received_at()", "type": "datetime"}


@dataclass(frozen=True)
class Starter:
    """A first table, with its title."""

    title: str = "Events"
    table: TableSettings = field(default_factory=dict)
    id_headers: tuple[str, ...] = ()  # under which a tab that is in use may have its rows' ids
    topics: str = ""  # the events that it needs to be right
    advice: str = ""  # what it leaves out, and where to turn for that
    telltale: str = ""  # a field without which a sample is another kind of event
    key_by_event: str = ""  # the key for a tab whose old rows have only their events' ids


def money(expression: str, currency: str = "Currency") -> TableSettings:
    """Return a column for an amount in whole units, such as dollars."""
    return {"from": expression, "type": "money", "currency": currency}


def minor_money(expression: str, currency: str = "Currency") -> TableSettings:
    """Return a column for an amount in minor units, such as cents."""
    return money(expression, currency) | {"minor_units": True}


def _if_refund(of_refund: str, of_payment: str) -> str:
    """Return an expression for Razorpay's or Paystack's refunds and payments alike."""
    return f"if(event == 'refund.processed', {of_refund}, {of_payment})"


def _negative(amount: str) -> str:
    return f"to_number(concat('-', {amount}))"


# A charge also succeeds when it is only a hold, and two events can describe one charge. A refund is
# a row of its own, which goes back to 0 if it fails. examples/ledger explains each part.
# https://docs.stripe.com/api/charges/object
# https://docs.stripe.com/api/refunds/object
_STRIPE_REFUND = "starts_with(type, 'refund.') || type == 'charge.refund.updated'"
_STRIPE_FAILED = "contains(['failed', 'canceled'], status)"
_STRIPE_SALE = (
    "if(sum([amount_captured, amount_refunded || `0`]) == amount, amount, amount_captured)"
)
_STRIPE = {
    "where": (
        "livemode && ((type == 'charge.succeeded' || type == 'charge.captured')"
        f" && data.object.captured || ({_STRIPE_REFUND})"
        " && (data.object.balance_transaction"
        " || !contains(keys(data.object), 'balance_transaction')))"
    ),
    "key": "data.object.id",
    "version": "created",
    "tiebreak": {
        "from": f"data.object | if({_STRIPE_FAILED}, 'failed', 'made')",
        "order": ["made", "failed"],
    },
    "columns": {
        "Paid": {"from": f"if({_STRIPE_REFUND}, data.object.created, created)", "type": "datetime"},
        "Charge": "data.object.charge || data.object.id",
        "Customer": "data.object.billing_details.email || ''",
        "Currency": "data.object.currency",
        "Amount": minor_money(
            f"data.object | if(captured, {_STRIPE_SALE},"
            f" if({_STRIPE_FAILED}, `0`, {_negative('amount')}))"
        ),
    },
}

# examples/orders gives the reason for each part.
# https://shopify.dev/docs/api/admin-rest/latest/resources/order
_SHOPIFY_TOTAL = (
    "(cancelled_at || contains(['refunded', 'voided', 'expired'], financial_status)) && `0`"
    " || refunds && min([to_number(current_total_price), sum([to_number(total_price),"
    " refunds[].transactions[] | [?kind == 'refund' && currency == event().currency"
    " && contains(['success', 'pending'], status)].to_number(join('', ['-', amount]))][])])"
    " || current_total_price || total_price"
)
_SHOPIFY = {
    "where": (
        "starts_with(header('X-Shopify-Topic') || 'orders/', 'orders/') && updated_at && !test"
    ),
    "key": "id",
    "version": "updated_at",
    "tiebreak": {
        "from": (
            "cancelled_at && !contains(['refunded', 'voided'], financial_status) && 'cancelled'"
            " || financial_status"
        ),
        "order": [
            "pending",
            "authorized",
            "expired",
            "partially_paid",
            "paid",
            "partially_refunded",
            "cancelled",
            "refunded",
            "voided",
        ],
    },
    "columns": {
        "Order": "name",
        "Placed": {"from": "created_at", "type": "datetime"},
        "Customer": "email",
        "Status": "financial_status",
        "Currency": "currency",
        "Total": money(_SHOPIFY_TOTAL),
        "Cancelled": {"from": "cancelled_at || ''", "type": "datetime"},
    },
}

# order.created can come several times, and before the customer has paid. `total` keeps what was
# refunded, and each refund's own total is negative. order.deleted has nothing but the id.
# https://woocommerce.github.io/woocommerce-rest-api-docs/#order-properties
_WOO_DELETED = "header('X-WC-Webhook-Topic') == 'order.deleted'"
_WOOCOMMERCE = {
    "where": "starts_with(header('X-WC-Webhook-Topic') || 'order.', 'order.')",
    "key": "id",
    "version": "date_modified_gmt || received_at()",
    "tiebreak": {
        "from": "status || ''",
        "order": [
            "pending",
            "failed",
            "on-hold",
            "processing",
            "completed",
            "cancelled",
            "refunded",
        ],
    },
    "columns": {
        "Order": "number",
        "Placed": {"from": "date_created_gmt", "type": "datetime"},
        "Customer": "billing.email",
        "Status": f"{_WOO_DELETED} && 'trash' || status",
        "Currency": "currency",
        "Total": money(
            f"({_WOO_DELETED} || contains(['checkout-draft', 'pending', 'failed', 'on-hold',"
            " 'cancelled', 'refunded', 'trash'], status)) && `0`"
            " || sum(map(&to_number(@), [total, refunds[].total][] | [?@]))"
        ),
    },
}

# `price` is in US cents whatever `currency` says, and a preorder's first ping is only an
# authorisation. Later pings repeat the whole price, with no time. `refunded` is true once all of it
# has gone back, and no ping has the amount of a part refund. https://gumroad.com/ping
_GUMROAD_STATUS = (
    "to_string(refunded) == 'true' && 'refunded'"
    " || to_string(dispute_won) == 'true' && 'dispute won'"
    " || to_string(disputed) == 'true' && 'disputed'"
    " || resource_name == 'refund' && 'part refunded' || 'paid'"
)
_GUMROAD = {
    "where": (
        "contains(['sale', 'refund', 'dispute', 'dispute_won'], resource_name || 'sale')"
        " && to_string(is_preorder_authorization || 'false') != 'true'"
    ),
    "key": "sale_id",
    "version": "sale_timestamp || `0`",
    "tiebreak": {
        "from": _GUMROAD_STATUS,
        "order": ["paid", "part refunded", "disputed", "dispute won", "refunded"],
    },
    "columns": {
        "Sold": {"from": "sale_timestamp", "type": "datetime"},
        "Customer": "email",
        "Product": "product_name",
        "Status": _GUMROAD_STATUS,
        "Currency": "'USD'",
        "Price": minor_money(
            "(to_string(refunded) == 'true'"
            " || to_string(disputed) == 'true' && to_string(dispute_won) != 'true') && `0`"
            " || resource_name == 'refund' && 'See Gumroad' || price",
            "USD",
        ),
    },
}

# Only a captured payment is money, and order.paid repeats it. A refund is a row of its own, unless
# it only gives back a payment that was never captured.
# https://razorpay.com/docs/webhooks/payloads/payments/
# https://razorpay.com/docs/webhooks/payloads/refunds/
_RAZORPAY = {
    "where": (
        "event == 'payment.captured'"
        " || event == 'refund.processed' && payload.payment.entity.captured"
    ),
    "key": "payload.refund.entity.id || payload.payment.entity.id",
    "version": "created_at",
    "columns": {
        "Paid": {"from": "created_at", "type": "datetime"},
        "Customer": "payload.payment.entity.email",
        "Currency": "payload.payment.entity.currency",
        "Amount": minor_money(
            _if_refund(_negative("payload.refund.entity.amount"), "payload.payment.entity.amount")
        ),
    },
}

# A refund is a row of its own. It has no time, and may have no reference.
# https://paystack.com/docs/payments/webhooks/
_PAYSTACK_TIME = _if_refund("received_at()", "data.paid_at")
_PAYSTACK = {
    "where": "(event == 'charge.success' || event == 'refund.processed') && data.domain == 'live'",
    "key": _if_refund(
        "concat('refund-', data.id || data.refund_reference || hash(@))", "data.reference"
    ),
    "version": _PAYSTACK_TIME,
    "columns": {
        "Paid": {"from": _PAYSTACK_TIME, "type": "datetime"},
        "Customer": "data.customer.email",
        "Currency": "data.currency",
        "Amount": minor_money(_if_refund(_negative("data.amount"), "data.amount")),
    },
}

# Checkout reports captures, and subscriptions report sales, with other names for the same fields.
# A refund is a row of its own, and its amount comes with or without a minus sign.
# https://developer.paypal.com/api/rest/webhooks/event-names/
_PAYPAL_AMOUNT = "abs(to_number(resource.amount.value || resource.amount.total))"
_PAYPAL = {
    "where": (
        "contains(['PAYMENT.CAPTURE.COMPLETED', 'PAYMENT.CAPTURE.REFUNDED',"
        " 'PAYMENT.SALE.COMPLETED', 'PAYMENT.SALE.REFUNDED'], event_type)"
    ),
    "key": "resource.id",
    "version": "create_time",
    "columns": {
        "Paid": {"from": "create_time", "type": "datetime"},
        "Summary": "summary",
        "Currency": "resource.amount.currency_code || resource.amount.currency",
        "Amount": money(
            f"if(ends_with(event_type, 'REFUNDED'), {_negative(_PAYPAL_AMOUNT)}, {_PAYPAL_AMOUNT})"
        ),
    },
}

# One payment comes several times: as a hold, once it is completed, and with its fee or its tip.
# A refund is a row of its own. https://developer.squareup.com/docs/payments-api/webhooks
_SQUARE_RECORD = "(data.object.payment || data.object.refund)"
_SQUARE = {
    "where": f"{_SQUARE_RECORD}.status == 'COMPLETED'",
    "key": f"{_SQUARE_RECORD}.id",
    "version": f"{_SQUARE_RECORD}.updated_at",
    "columns": {
        "Paid": {"from": f"{_SQUARE_RECORD}.created_at", "type": "datetime"},
        "Payment": "data.object.payment.id || data.object.refund.payment_id || ''",
        "Customer": "data.object.payment.buyer_email_address || ''",
        "Currency": f"{_SQUARE_RECORD}.amount_money.currency",
        "Amount": minor_money(
            "data.object"
            f" | if(refund, {_negative('refund.amount_money.amount')}, payment.total_money.amount)"
        ),
    },
}

# A transaction has its totals from the time that it is a draft. A refund is a row of its own once
# Paddle has approved it. The ids of the simulator's events start with ntfsim.
# https://developer.paddle.com/webhooks/overview
_PADDLE = {
    "where": (
        "!starts_with(event_id, 'ntfsim')"
        " && (event_type == 'transaction.paid' || event_type == 'transaction.completed'"
        " || (data.action || '') == 'refund' && data.status == 'approved')"
    ),
    "key": "data.id",
    "version": "occurred_at",
    "columns": {
        "Paid": {"from": "occurred_at", "type": "datetime", "once": True},
        "Transaction": "data.transaction_id || data.id",
        "Customer": "data.customer_id",
        "Currency": "data.currency_code",
        "Amount": minor_money(
            f"data | if(action, {_negative('totals.total')}, details.totals.grand_total)"
        ),
    },
}

# A subscription's first payment comes both as an order and as an invoice, and its renewals only as
# invoices. The two are numbered separately. The amounts in US cents are there in any currency.
# https://docs.lemonsqueezy.com/help/webhooks/event-types
_LEMONSQUEEZY = {
    "where": (
        "!(data.attributes.test_mode) && (data.type == 'orders'"
        " || data.type == 'subscription-invoices' && data.attributes.billing_reason != 'initial')"
    ),
    "key": "concat(data.type, '-', data.id)",
    "version": "data.attributes.updated_at",
    "tiebreak": {
        "from": "data.attributes.status",
        "order": ["pending", "failed", "paid", "partial_refund", "refunded", "void", "fraudulent"],
    },
    "columns": {
        "Sold": {"from": "data.attributes.created_at", "type": "datetime"},
        "Customer": "data.attributes.user_email",
        "Status": "data.attributes.status",
        "Currency": "'USD'",
        "Amount": minor_money(
            "data.attributes | if(contains(['paid', 'partial_refund'], status),"
            f" sum([total_usd, {_negative('refunded_amount_usd || `0`')}]), `0`)",
            "USD",
        ),
    },
}

# Each event about a record repeats its amount, so a log of them has no column to add up.
_MOLLIE = {
    "where": "(_embedded.entity.mode || '') != 'test'",
    "columns": {
        "Received": RECEIVED,
        "Event": "type || ''",
        "Record": "entityId || id",
        "Description": "_embedded.entity.description || ''",
    },
}

# These three name a record, and give none of its values.
_GOCARDLESS = {
    "columns": {
        "Time": {"from": "created_at", "type": "datetime"},
        "Kind": "resource_type",
        "Action": "action",
        "Payment": "links.payment || ''",
        "Mandate": "links.mandate || ''",
        "Cause": "details.cause || ''",
    },
}
_XERO = {
    "columns": {
        "Time": {"from": "eventDateUtc", "type": "datetime"},
        "Kind": "eventCategory",
        "Action": "eventType",
        "Record": "resourceId",
        "Organisation": "tenantId",
    },
}
_QUICKBOOKS = {
    "columns": {
        "Time": {"from": "time", "type": "datetime"},
        "Event": "type",
        "Record": "intuitentityid",
        "Company": "intuitaccountid",
    },
}

# A booking that is moved is cancelled, and made again under another uri.
_CALENDLY = {
    "where": "event == 'invitee.created' || event == 'invitee.canceled'",
    "key": "payload.uri",
    "version": "payload.updated_at",
    "tiebreak": {"from": "payload.status", "order": ["active", "canceled"]},
    "columns": {
        "Start": {"from": "payload.scheduled_event.start_time", "type": "datetime"},
        "Meeting": "payload.scheduled_event.name",
        "Name": "payload.name",
        "Email": "payload.email",
        "Status": "payload.status",
    },
}

_FORM = {"columns": {"Received": RECEIVED, "Name": "name", "Email": "email", "Message": "message"}}

# A partial response comes again once it is complete.
_TYPEFORM = {"where": "(event_type || '') != 'form_response_partial'"}

# An edited submission comes again under the same id, with no time of its own.
_JOTFORM = {"key": "submissionID", "version": "received_at()"}

_GITHUB = {
    "columns": {
        "Received": RECEIVED,
        "Event": "header('X-GitHub-Event')",
        "Action": "action || ''",
        "Repository": "repository.full_name || ''",
        "Sender": "sender.login",
        "Title": "issue.title || pull_request.title || head_commit.message || ''",
    },
}

STARTERS = {
    "stripe": Starter(
        "Payments",
        _STRIPE,
        ("Charge ID", "Charge"),
        "charge.succeeded, charge.captured, refund.created, refund.updated and refund.failed",
        "Fees and disputes are not taken off. The recipe stripe-balance has them.",
        key_by_event=f"if({_STRIPE_REFUND}, data.object.id, id)",
    ),
    "shopify": Starter("Orders", _SHOPIFY, ("Order ID",), "orders/create and orders/updated"),
    "woocommerce": Starter(
        "Orders",
        _WOOCOMMERCE,
        ("Order ID",),
        "order.created, .updated, .deleted and .restored",
        telltale="line_items",
    ),
    "gumroad": Starter(
        "Sales",
        _GUMROAD,
        ("Sale ID",),
        "sale, refund, dispute and dispute_won, in its API's resource_subscriptions",
        "Gumroad gives no amount for a part refund, so that sale's price says See Gumroad.",
    ),
    "paypal": Starter(
        "Payments",
        _PAYPAL,
        ("Transaction ID",),
        "PAYMENT.CAPTURE.COMPLETED and .REFUNDED, and PAYMENT.SALE.COMPLETED and .REFUNDED",
        "Fees and disputes are not taken off. The recipe paypal-transactions has them.",
    ),
    "square": Starter(
        "Payments",
        _SQUARE,
        ("Payment ID",),
        "payment.created, payment.updated, refund.created and refund.updated",
        "Amounts include tax and tips. Fees and disputes are not taken off.",
    ),
    "paddle": Starter(
        "Payments",
        _PADDLE,
        ("Transaction ID",),
        "transaction.paid, adjustment.created and adjustment.updated",
        "Amounts include tax. Fees and disputes are not taken off.",
    ),
    "calendly": Starter(
        "Bookings",
        _CALENDLY,
        topics="invitee.created and invitee.canceled",
        telltale="payload.scheduled_event",
    ),
    "meta": Starter(advice="A lead comes without its answers. The recipe meta-leads fetches them."),
    "lemonsqueezy": Starter(
        "Sales",
        _LEMONSQUEEZY,
        topics="order_created, order_refunded and each subscription_payment event",
        advice="Amounts are in US dollars, and include tax. Fees are not taken off.",
    ),
    "razorpay": Starter(
        "Payments", _RAZORPAY, ("Payment ID",), "payment.captured and refund.processed"
    ),
    "paystack": Starter("Payments", _PAYSTACK, ("Reference",)),
    "mollie": Starter("Events", _MOLLIE),
    "gocardless": Starter("Events", _GOCARDLESS),
    "xero": Starter("Events", _XERO),
    "quickbooks": Starter("Events", _QUICKBOOKS),
    "webflow": Starter("Responses", {"where": "triggerType == 'form_submission'"}),
    "form": Starter("Messages", _FORM),
    "github": Starter("Events", _GITHUB),
    "typeform": Starter("Responses", _TYPEFORM),
    "tally": Starter("Responses"),
    "jotform": Starter("Responses", _JOTFORM),
}
