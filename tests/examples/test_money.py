"""The examples, the starters and the docs' snippets show the money that there is."""

import json
import re
from itertools import permutations
from pathlib import Path
from urllib.parse import urlencode

import pytest
from typer.testing import CliRunner

from sheethook.cli.app import app
from sheethook.ops import samples
from sheethook.senders.bodies import FORM
from tests.support.paths import ROOT, SHARED, example, needs_shared
from tests.support.sales import (
    DAY,
    JANUARY,
    charge,
    dispute,
    hold,
    line,
    order,
    refund,
    send,
    stripe,
    summary,
    world_of,
)
from tests.support.world import SECRET

SUCCEEDED, CAPTURED = "charge.succeeded", "charge.captured"
WITHDRAWN, REINSTATED = "charge.dispute.funds_withdrawn", "charge.dispute.funds_reinstated"
CANCELLED = "2027-01-04T10:00:05-05:00"

SALE = [stripe(SUCCEEDED, charge("ch_1", 10_000))]
REFUND = [stripe("refund.created", refund("re_1", 1000))]
EXPIRED_HOLD = [
    stripe(SUCCEEDED, hold("ch_2", 50_000)),
    stripe("charge.expired", hold("ch_2", 50_000), 7 * DAY),
]
PART_CAPTURE = [
    stripe(SUCCEEDED, hold("ch_3", 20_000)),
    stripe(CAPTURED, charge("ch_3", 20_000, amount_captured=5000), DAY),
]
FAILED_REFUND = [
    stripe("refund.created", refund("re_2", 3000)),
    stripe("refund.updated", refund("re_2", 3000, "failed"), DAY),
    stripe("refund.failed", refund("re_2", 3000, "failed"), DAY),
]
LOST_DISPUTE = [
    stripe(SUCCEEDED, charge("ch_4", 4000)),
    stripe(WITHDRAWN, dispute("dp_1", 4000, -4000), DAY),
]
TEST_SALE = [stripe(SUCCEEDED, charge("ch_5", 99_900), live=False)]
SAME_SALE = [stripe(SUCCEEDED, charge("ch_1", 10_000))]
OTHER_TYPES = [
    stripe("charge.refunded", charge("ch_1", 10_000, amount_refunded=1000)),
    stripe("charge.failed", charge("ch_6", 700, amount_captured=0)),
    stripe("payment_intent.succeeded", {"id": "pi_1", "amount": 10_000}),
    stripe("application_fee.refund.updated", {"id": "fr_1", "amount": 100}),
    stripe("charge.dispute.created", dispute("dp_9", 4000)),
    stripe("balance.available", {}),
]
STRIPE_MONTH = [
    *SALE,
    *REFUND,
    *EXPIRED_HOLD,
    *PART_CAPTURE,
    *FAILED_REFUND,
    *LOST_DISPUTE,
    *TEST_SALE,
    *SAME_SALE,
    *OTHER_TYPES,
]

DISCOUNTED = [order(1, "50.00", line(1, "50.00", 2, discounts=["50.00"]))]
REFUNDED = [
    order(2, "90.00", line(1, "30.00", 3)),
    order(
        2,
        "90.00",
        line(1, "30.00", 3, kept=0),
        second=9,
        financial_status="refunded",
        current_total_price="0.00",
    ),
]
SWAPPED = [
    order(3, "40.00", line(1, "40.00")),
    order(
        3,
        "80.00",
        line(1, "40.00", kept=0),
        line(2, "40.00"),
        second=9,
        current_total_price="40.00",
    ),
]
TEST_ORDER = [order(4, "398.00", line(1, "199.00"), line(2, "199.00"), test=True)]
SHOPIFY_MONTH = [*DISCOUNTED, *REFUNDED, *SWAPPED, *TEST_ORDER, *DISCOUNTED]


def ledger(events):
    world = world_of(example("ledger"))
    send(world, "stripe", events)
    return world


def shop(events):
    world = world_of(example("orders"))
    send(world, "shopify", events)
    return world


def total(rows, header):
    return sum(row[header] for row in rows)


@pytest.mark.slow
@pytest.mark.parametrize("step", [1, -1], ids=["in order", "newest first"])
def test_the_ledger_nets_140(step):
    [month] = summary(ledger(STRIPE_MONTH[::step]), "Revenue")
    assert (month["Net"], month["Sales"], month["Refunds"]) == (140, 3, 2)


LEDGER_CASES = {
    "a hold that expires": (EXPIRED_HOLD, {}),
    "a part capture": (PART_CAPTURE, {"ch_3": 50}),
    "two events for one charge": ([*SALE, *SAME_SALE], {"ch_1": 100}),
    "a failed refund": (FAILED_REFUND, {"re_2": -30, "re_2:failed": 30}),
    "a refund cancelled in the same second": (
        [
            stripe("refund.created", refund("re_1", 3000, "requires_action")),
            stripe("charge.refund.updated", refund("re_1", 3000, "canceled")),
        ],
        {"re_1": -30, "re_1:failed": 30},
    ),
    "a refund that waits for funds": (
        [
            stripe("refund.created", refund("re_1", 3000, "pending", balance_transaction=None)),
            stripe("refund.updated", refund("re_1", 3000), DAY),
        ],
        {"re_1": -30},
    ),
    "a refund that fails before money moves": (
        [
            stripe("refund.created", refund("re_1", 3000, "pending", balance_transaction=None)),
            stripe("refund.failed", refund("re_1", 3000, "failed", balance_transaction=None), DAY),
        ],
        {},
    ),
    "a released hold on an older API version": (
        [
            stripe(SUCCEEDED, hold("ch_1", 50_000)),
            stripe("refund.created", refund("re_1", 50_000, balance_transaction=None), DAY),
        ],
        {},
    ),
    "a part capture on an older API version": (
        [
            stripe(CAPTURED, charge("ch_1", 20_000, amount_captured=5000, amount_refunded=15_000)),
            stripe("refund.created", refund("re_1", 15_000)),
        ],
        {"ch_1": 200, "re_1": -150},
    ),
    "a lost dispute": (LOST_DISPUTE, {"ch_4": 40, "dp_1": -40}),
    "a won dispute": (
        [
            stripe(WITHDRAWN, dispute("dp_1", 4000, -4000)),
            stripe(REINSTATED, dispute("dp_1", 4000, -4000, 4000), DAY),
            stripe(REINSTATED, dispute("dp_1", 4000, -4000, 4000), DAY),
        ],
        {"dp_1": -40, "dp_1:reinstated": 40},
    ),
    "a dispute won in part": (
        [stripe(REINSTATED, dispute("dp_1", 4000, -4000, 1500))],
        {"dp_1:reinstated": 15},
    ),
    "a won dispute that is settled in another currency": (
        [stripe(REINSTATED, dispute("dp_1", 4000, -3700, 3700, paid_in="eur"))],
        {"dp_1:reinstated": 40},
    ),
    "tests": (
        [
            *TEST_SALE,
            stripe("refund.failed", refund("re_1", 100, "failed"), live=False),
            stripe(WITHDRAWN, dispute("dp_1", 100), live=False),
        ],
        {},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", LEDGER_CASES)
def test_the_ledger_is_right_in_any_order_of_arrival(case):
    events, amounts = LEDGER_CASES[case]
    anchor = stripe(SUCCEEDED, charge("ch_0", 100))  # so that there is a tab
    for arrival in permutations(events):
        rows = ledger([anchor, *arrival]).person.rows("Ledger")[1:]
        assert sorted((row["ID"], row["Amount"]) for row in rows) == sorted(amounts.items())


def test_a_part_that_comes_back_in_another_currency_is_listed_and_not_guessed():
    lost = dispute("dp_1", 4000, -3700, 900, paid_in="eur") | {"status": "lost"}
    world = ledger([*SALE, stripe(REINSTATED, lost)])
    assert world.run_job("summary:Revenue").counts["not_counted"] == 1
    assert world.person.rows("Revenue")[0]["Net"] == 100


def test_money_is_in_the_month_in_which_it_moved():
    events = [
        *SALE,
        stripe("refund.created", refund("re_1", 3000)),
        stripe("refund.updated", refund("re_1", 3000, "failed"), 70 * DAY),
        stripe("refund.failed", refund("re_1", 3000, "failed"), 30 * DAY),
        stripe(CAPTURED, charge("ch_2", 500), 30 * DAY),
    ]
    assert [month["Net"] for month in summary(ledger(events), "Revenue")] == [70, 35]


def test_the_ledger_keeps_currencies_apart_each_with_its_own_decimals():
    world = ledger(
        [
            stripe(SUCCEEDED, charge("ch_1", 4175)),
            stripe("refund.created", refund("re_1", 1000)),
            stripe("refund.created", refund("re_2", 1000)),
            stripe(SUCCEEDED, charge("ch_2", 5000, currency="jpy")),
            stripe("refund.created", refund("re_3", 300, currency="jpy")),
            stripe(WITHDRAWN, dispute("dp_1", 4000) | {"currency": "jpy"}),
            stripe(SUCCEEDED, charge("ch_3", 50_000, currency="isk")),
            stripe(SUCCEEDED, charge("ch_4", 1250, currency="kwd")),
        ]
    )
    summary(world, "Revenue")
    assert world.person.grid("Revenue", "FORMATTED_VALUE") == [
        ["Date", "Currency", "Net", "Sales", "Refunds"],
        ["2027-01", "ISK", "ISK 500", "1", "0"],
        ["2027-01", "JPY", "¥700", "1", "1"],
        ["2027-01", "KWD", "KWD 1.250", "1", "0"],
        ["2027-01", "USD", "$21.75", "1", "2"],
    ]


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "newest first"])
def test_the_shop_has_sold_90(step):
    world = shop(SHOPIFY_MONTH[::step])
    [shirts] = summary(world, "Products")
    assert (shirts["Sold"], shirts["Revenue"]) == (3, 90)
    assert total(world.person.rows("Orders"), "Total") == 90


def changed(second=0, **changes):
    """An order of two at 30, and a change that leaves its quantities and totals as they were."""
    first = order(1, "60.00", line(1, "30.00", 2), financial_status="authorized")
    return [first, order(1, "60.00", line(1, "30.00", 2), second=second) | changes]


SHOP_CASES = {  # the events, how many were sold, and for how much
    "a discount": (DISCOUNTED, 2, 50),
    "a refund": (REFUNDED, 0, 0),
    "an edit": (SWAPPED, 1, 40),
    "cancelled": (changed(5, cancelled_at=CANCELLED), 0, 0),
    "cancelled in the same second": (changed(cancelled_at=CANCELLED), 0, 0),
    "voided in the same second": (changed(financial_status="voided"), 0, 0),
    "expired": (changed(5, financial_status="expired"), 0, 0),
    "wholly refunded with no item named": (changed(5, financial_status="refunded"), 0, 0),
    "paid in the same second": (changed(), 2, 60),
    "two discounts, and one of three returned": (
        [order(1, "16.00", line(1, "10.00", 3, kept=2, discounts=["4.50", "1.50"]))],
        2,
        16,
    ),
    "a line with no list of discounts": (
        [order(1, "9.99", {"id": 1, "title": "Hat", "price": "9.99", "quantity": 1})],
        1,
        9.99,
    ),
    "yen": ([order(1, "2000", line(1, "1000", 3, discounts=["1000"]), currency="JPY")], 3, 2000),
    "dinars": (
        [order(1, "1.125", line(1, "1.250", discounts=["0.125"]), currency="KWD")],
        1,
        1.125,
    ),
}


@pytest.mark.parametrize("case", SHOP_CASES)
def test_the_shop_is_right_in_any_order_of_arrival(case):
    events, sold, revenue = SHOP_CASES[case]
    for arrival in permutations(events):
        world = shop(arrival)
        [product] = summary(world, "Products")
        [row] = world.person.rows("Orders")
        assert (product["Sold"], product["Revenue"], row["Total"]) == (sold, revenue, revenue)


def test_other_topics_on_the_shops_endpoint_are_ignored():
    world = shop(DISCOUNTED)
    send(world, "shopify", [order(7, "5.00", line(1, "5.00"))], "draft_orders/create")
    send(world, "shopify", [{"order_edit": {"order_id": 1}}], "orders/edited")
    send(world, "shopify", [{"id": 8}], "orders/delete")
    assert (world.person.ids("Orders"), world.person.ids("Items")) == (["1"], ["1#1"])


def test_an_item_that_has_gone_leaves_the_totals():
    lines = [line(number, "19.99", 3, title=f"P{number}") for number in (1, 2)]
    number = 820982911946154508
    world = shop([order(number, "119.94", *lines), order(number, "59.97", lines[1], second=5)])
    [row] = world.person.rows("Orders")
    assert (row["ID"], row["Total"], row["First total"]) == (str(number), 59.97, 119.94)
    assert [item.get("Removed") for item in world.person.rows("Items")] == [True, None]
    assert [(row["Product"], row["Revenue"]) for row in summary(world, "Products")] == [
        ("P2", 59.97)
    ]


@needs_shared
def test_shopifys_own_test_order_counts_only_once_it_is_real_and_paid():
    path = max((SHARED / "payloads/hookdeck-samples/shopify").rglob("orders.updated.json"))
    test = json.loads(path.read_text())["body"]
    real = test | {"id": 1, "test": False, "cancelled_at": None, "financial_status": "paid"}
    world = shop([test, real])
    assert [row["Total"] for row in world.person.rows("Orders")] == [398]
    assert total(summary(world, "Products"), "Revenue") == 398


@pytest.fixture
def init(tmp_path, monkeypatch):
    """Runs `sheethook init`, and returns a deployment of what it wrote."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SHEETHOOK_CONFIG", raising=False)

    def run(provider, sample=None, headers=None, tab=None):
        options = []
        if sample:
            Path("sample.json").write_text(json.dumps(sample))
            options += ["--sample", "sample.json"]
        if headers:
            Path("tab.csv").write_text(f"{headers}\n")
            options += ["--tab", tab, "--headers", "tab.csv"]
        done = CliRunner().invoke(app, ["init", provider, *options])
        assert done.exit_code == 0, done.output
        return world_of(Path("sheethook.toml").read_text())

    return run


def snippets(provider):
    """Each configuration in the README and the docs that shows this provider's money by itself."""
    found = {}
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        for number, text in enumerate(re.findall(r"```toml\n(.*?)```", page.read_text(), re.S)):
            found[f"{page.name} {number}"] = text
    wanted = f'provider = "{provider}"'
    shown = {name: text for name, text in found.items() if wanted in text and '"money"' in text}
    return [pytest.param(text, id=name) for name, text in shown.items() if ".fetch." not in text]


def assert_payments_are_what_was_captured(world):
    send(world, "stripe", STRIPE_MONTH)
    assert [row["Amount"] for row in world.person.rows("Payments")] == [100, 50, 40]


@pytest.mark.slow
@pytest.mark.parametrize("text", snippets("stripe"))
def test_each_stripe_snippet_lists_what_was_captured(text):
    assert_payments_are_what_was_captured(world_of(text))


@pytest.mark.slow
def test_the_fetch_snippet_has_the_fee_of_each_captured_charge_in_whole_units(api):
    text = re.search(r"```toml\n(.*?)```", (ROOT / "docs/fetches.md").read_text(), re.S)[1]
    api.answer = lambda heard: {"balance_transaction": {"currency": "usd", "fee": 59, "net": 941}}
    world = world_of(text.replace("https://api.stripe.com", api.url))
    world.environ["STRIPE_API_KEY"] = "rk_live_key"
    send(world, "stripe", STRIPE_MONTH)
    assert [(row["Fee"], row["Net"]) for row in world.person.rows("Fees")] == [(0.59, 9.41)] * 3


@pytest.mark.slow
@pytest.mark.parametrize("sample", [None, *TEST_SALE], ids=["no sample", "sample"])
@pytest.mark.parametrize("headers", [None, "Paid,Amount", "Event ID,Charge ID,Amount"])
def test_the_stripe_starter_lists_what_was_captured_and_refunded(init, sample, headers):
    world = init("stripe", sample, headers, "Payments")
    send(world, "stripe", STRIPE_MONTH)
    assert [row["Amount"] for row in world.person.rows("Payments")] == [100, -10, 50, 0, 40]


@pytest.mark.slow
@pytest.mark.parametrize("case", [case for case in LEDGER_CASES if "dispute" not in case])
@pytest.mark.parametrize("step", [1, -1], ids=["in order", "newest first"])
@pytest.mark.parametrize("file", [None, "sheethook.toml"], ids=["init", "the project's own"])
def test_the_stripe_starter_adds_up_as_the_ledger_does(init, case, step, file):
    events, amounts = LEDGER_CASES[case]
    world = world_of((ROOT / file).read_text()) if file else init("stripe")
    send(world, "stripe", [stripe(SUCCEEDED, charge("ch_0", 100)), *events[::step]])
    assert total(world.person.rows("Payments"), "Amount") == 1 + sum(amounts.values())


@pytest.mark.parametrize(
    ("header", "old_id"), [("Charge ID", "ch_1"), ("id", "ch_1"), ("Event ID", SALE[0]["id"])]
)
def test_the_stripe_starter_knows_the_old_rows_of_a_tab(init, header, old_id):
    world = init("stripe", headers=f"{header},Amount", tab="Old")
    world.person.make_tab("Old", [header, "Amount"], [old_id, 100])
    send(world, "stripe", [*SALE, *PART_CAPTURE, *TEST_SALE, *REFUND])
    send(world, "stripe", [stripe("refund.updated", refund("re_1", 1000), DAY)])
    assert [row["Amount"] for row in world.person.rows("Old")] == [100, 50, -10]


def test_a_sample_of_another_stripe_event_gives_one_row_for_each_live_object_in_whole_units(init):
    def paid(name, live=True, **changes):
        return stripe("invoice.paid", {"id": name, "amount_paid": 1250} | changes, live=live)

    world = init("stripe", paid("in_0"), "Amount paid", "Invoices")
    events = [paid("in_1"), paid("in_1"), paid("in_2", live=False), paid("in_3", currency="jpy")]
    send(world, "stripe", [*events, *SALE])
    assert [row["Amount paid"] for row in world.person.rows("Invoices")] == [12.5, 1250]


def assert_orders_total_90(world, name):
    send(world, name, [*SHOPIFY_MONTH, order(5, "9.00", financial_status="voided")])
    assert [row["Total"] for row in world.person.rows("Orders")] == [50, 0, 40, 0]


@pytest.mark.parametrize("sample", [None, *TEST_ORDER], ids=["no sample", "sample"])
@pytest.mark.parametrize("headers", [None, "Event ID,Order ID,Total"])
def test_the_shopify_starter_has_one_row_for_each_real_order(init, sample, headers):
    assert_orders_total_90(init("shopify", sample, headers, "Orders"), "shopify")


def sent_back(amount, status="success", currency="USD"):
    transaction = {"kind": "refund", "status": status, "amount": amount, "currency": currency}
    return {"transactions": [transaction]}


@pytest.mark.parametrize(
    ("refunds", "current", "kept"),
    [
        ([sent_back("10.10")], "60.00", 49.9),  # it names no item
        ([sent_back("10.10")], "49.90", 49.9),
        ([sent_back("30.00"), sent_back("5.00", "pending")], "30.00", 25),
        ([sent_back("10.00", "failure")], "60.00", 60),
        ([{"transactions": []}], "30.00", 30),  # an item was edited away
        ([sent_back("4500", currency="JPY")], "30.00", 30),
    ],
)
def test_an_orders_total_is_less_each_part_refund_once(init, refunds, current, kept):
    events = changed(5, refunds=refunds, current_total_price=current)
    for world in (world_of(example("orders")), init("shopify")):
        send(world, "shopify", events)
        assert [row["Total"] for row in world.person.rows("Orders")] == [kept]


@pytest.mark.parametrize("text", snippets("shopify"))
def test_each_shopify_snippet_has_one_row_for_each_real_order(text):
    assert_orders_total_90(world_of(text), "shop")


@pytest.mark.parametrize("text", snippets("shopify"))
@pytest.mark.parametrize("step", [1, -1])
def test_the_backfill_recipe_takes_two_updates_in_one_second(text, step):
    world = world_of(text)
    send(world, "shop", changed()[::step])
    assert [row["Status"] for row in world.person.rows("Orders")] == ["paid"]


def ping(sale, **changes):
    sold = {"sale_id": sale, "sale_timestamp": "2027-01-04T10:00:00Z", "product_name": "Book"}
    return sold | {"email": "a@example.com", "price": "1000", "currency": "jpy"} | changes


@pytest.mark.parametrize("sample", [None, ping("s0")], ids=["no sample", "sample"])
@pytest.mark.parametrize("headers", [None, "Sale ID,Price,Currency"])
def test_the_gumroad_starter_lists_paid_sales_in_dollars(init, sample, headers):
    world = init("gumroad", sample, headers, "Sales")
    pings = [
        ping("s1"),
        ping("s2", resource_name="sale", currency="eur"),
        ping("s2", resource_name="cancellation"),
        ping("s3", is_preorder_authorization="true"),
        ping("s4", test="true"),
    ]
    send(world, "gumroad", [urlencode(one).encode() for one in pings], content_type=FORM)
    rows = world.person.rows("Sales", "FORMATTED_VALUE")
    assert [(row["Price"], row["Currency"]) for row in rows] == [("$10.00", "USD")] * 2


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "newest first"])
def test_the_gumroad_starter_takes_off_refunds_and_disputes(init, step):
    world = init("gumroad")
    pings = [
        *(ping(sale, refunded="false", disputed="false") for sale in ("s1", "s2", "s3", "s4")),
        ping("s1", resource_name="refund", refunded="false"),
        ping("s1", resource_name="refund", refunded="true"),
        ping("s2", resource_name="refund", refunded="false"),
        ping("s3", resource_name="dispute", disputed="true"),
        ping("s4", resource_name="dispute", disputed="true"),
        ping("s4", resource_name="dispute_won", disputed="true", dispute_won="true"),
    ]
    send(world, "gumroad", [urlencode(one).encode() for one in pings[::step]], content_type=FORM)
    assert {row["ID"]: (row["Status"], row["Price"]) for row in world.person.rows("Sales")} == {
        "s1": ("refunded", 0),
        "s2": ("part refunded", "See Gumroad"),
        "s3": ("disputed", 0),
        "s4": ("dispute won", 10),
    }


def woo(number, status, second=0, **changes):
    times = {
        "date_created_gmt": "2027-01-04T02:00:00",
        "date_modified_gmt": f"2027-01-04T02:00:{second:02}",
    }
    goods = {"currency": "EUR", "total": "60.00", "refunds": [], "line_items": []}
    return {"id": number, "number": str(number), "status": status} | times | goods | changes


@pytest.mark.slow
@pytest.mark.parametrize("sample", [None, woo(9, "pending")], ids=["no sample", "sample"])
@pytest.mark.parametrize("step", [1, -1])
def test_the_woocommerce_starter_has_what_was_paid_and_kept_for_each_order(init, sample, step):
    world = init("woocommerce", sample)
    orders = [
        woo(1, "pending"),
        woo(1, "processing"),
        woo(2, "pending"),
        woo(3, "processing"),
        woo(3, "cancelled", 5),
        woo(4, "completed"),
        woo(4, "completed", 5, refunds=[{"total": "-10.50"}, {"total": "-4.50"}]),
        woo(5, "processing"),
    ]
    send(world, "woocommerce", orders[::step], "order.created")
    send(world, "woocommerce", [{"id": 5}], "order.deleted")
    send(world, "woocommerce", [{"id": 6, "status": "publish"}], "product.created")
    rows = {row["ID"]: (row["Status"], row["Total"]) for row in world.person.rows("Orders")}
    assert rows == {
        "1": ("processing", 60),
        "2": ("pending", 0),
        "3": ("cancelled", 0),
        "4": ("completed", 45),
        "5": ("trash", 0),
    }


def deliver_sample(world, name, event_id, live):
    source = world.config.sources[name]
    request = samples.sample(source, event_id, JANUARY, live=live)
    assert (
        world.deliver(source.schemes[0].sign(request, SECRET, world.clock.now()), name).status
        == 200
    )
    world.run()


@pytest.mark.parametrize(
    ("provider", "tab", "header", "amounts"),
    [
        ("stripe", "Payments", "Amount", [41.75, 41.75]),
        ("shopify", "Orders", "Total", [50.45, 50.45]),
        ("lemonsqueezy", "Sales", "Amount", [41.75, 41.75]),
        ("square", "Payments", "Amount", [41.75, 41.75, 0]),
        ("paddle", "Payments", "Amount", [41.75, 41.75, 0]),
        ("woocommerce", "Orders", "Total", [41.75, 41.75, 0]),
        ("gumroad", "Sales", "Price", [41.75, 41.75, 0]),
    ],
)
def test_a_sample_that_is_not_live_adds_no_money(init, provider, tab, header, amounts):
    world = init(provider)
    for number, live in enumerate([True, True, False]):
        deliver_sample(world, provider, f"evt_{number}", live)
    assert [row[header] for row in world.person.rows(tab)] == amounts


@pytest.mark.parametrize(
    ("name", "source", "tab", "header", "amount"),
    [
        ("ledger", "stripe", "Revenue", "Net", 41.75),
        ("orders", "shopify", "Products", "Revenue", 50.45),
    ],
)
def test_the_samples_reach_the_examples_totals(name, source, tab, header, amount):
    world = world_of(example(name))
    deliver_sample(world, source, "evt_1", live=True)
    assert total(summary(world, tab), header) == amount
