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

_LOG = "Each event is a row, so amounts can repeat. For amounts in whole units, give a --sample."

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
    "paypal": Starter(advice=_LOG),
    "square": Starter(advice=_LOG),
    "paddle": Starter(advice=_LOG),
    "calendly": Starter(
        "Bookings",
        _CALENDLY,
        topics="invitee.created and invitee.canceled",
        telltale="payload.scheduled_event",
    ),
    "meta": Starter(advice="A lead comes without its answers. The recipe meta-leads fetches them."),
    "lemonsqueezy": Starter(table={"where": "!(data.attributes.test_mode || '')"}, advice=_LOG),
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
