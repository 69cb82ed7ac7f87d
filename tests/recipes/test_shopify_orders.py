"""https://shopify.dev/docs/api/admin-graphql/latest/queries/orders"""

import re

import pytest
from typer.testing import CliRunner

from sheethook.cli.app import app
from tests.support.clock import ManualClock
from tests.support.paths import ROOT
from tests.support.polled_api import iso
from tests.support.recipes import DAY, HOUR, Tokens, Tried, pointed_at, seconds
from tests.support.world import SECRET, config

pytestmark = pytest.mark.slow
TAB = "Shopify orders"
CLIENT = {"grant_type": "client_credentials", "client_id": "client_id", "client_secret": SECRET}
QUERY = re.compile(
    r"query\(\$after: String, \$filter: String\) { orders\(first: (\d+), after: \$after,"
    r" query: \$filter, sortKey: UPDATED_AT\) { nodes { (.*) } pageInfo { hasNextPage endCursor }"
    r" } }"
)
BUCKET, REFILL = 1000, 100  # points, and points a second


def bag(amount):
    return {"shopMoney": {"amount": amount}}


def error(code, **cost):
    errors = [{"message": code.title(), "extensions": {"code": code}}]
    return {"errors": errors, "extensions": {"cost": cost}}


class Shopify:
    def __init__(self, clock):
        self.clock, self.tokens = clock, Tokens(clock, 86_399)
        self.orders, self.may_read = {}, True
        self.full_at, self.throttled = 0, 0

    def put(self, number, at, total="40.0", current=None, refunded="0.0", paid=None, **fields):
        self.orders[number] = {
            "legacyResourceId": str(number),
            "name": f"#{number}",
            "email": None,
            "test": False,
            "createdAt": "2027-01-01T02:00:00Z",
            "updatedAt": iso(at),
            "cancelledAt": None,
            "currencyCode": "USD",
            "displayFinancialStatus": "PAID",
            "displayFulfillmentStatus": "UNFULFILLED",
            "totalPriceSet": bag(total),
            "currentTotalPriceSet": bag(current or total),
            "totalRefundedSet": bag(refunded),
            "netPaymentSet": bag(paid or total),
        } | fields

    def __call__(self, heard):
        if heard.path == "/shop.myshopify.com/admin/oauth/access_token":
            return self.tokens.grant() if heard.body == CLIENT else (400, {"error": "invalid"})
        if not self.tokens.accepts(heard.headers.get("X-Shopify-Access-Token")):
            return 401, {"errors": "[API] Invalid API key or access token"}
        if heard.path == "/shop.myshopify.com/admin/api/2026-10/orders.json":
            return {"orders": list(self.orders.values())}
        assert heard.path == "/shop.myshopify.com/admin/api/2026-10/graphql.json"
        first, selection = QUERY.fullmatch(" ".join(heard.body["query"].split())).groups()
        cost = 2 + int(first) * (1 + selection.count("{"))
        if refusal := self._refusal(cost):
            return refusal
        fields = selection.replace("{ shopMoney { amount } }", "").split()
        return {"data": {"orders": self._page(int(first), fields, **heard.body["variables"])}}

    def _refusal(self, cost):
        if not self.may_read:
            return error("ACCESS_DENIED") | {"data": None}
        if cost > 1000:
            return error("MAX_COST_EXCEEDED")
        now = self.clock.now()
        available = BUCKET - max(self.full_at - now, 0) * REFILL
        if cost > available + 0.01:
            self.throttled += 1
            status = {"currentlyAvailable": available, "restoreRate": REFILL}
            return error("THROTTLED", requestedQueryCost=cost, throttleStatus=status)
        self.full_at = max(self.full_at, now) + cost / REFILL
        return None

    def _page(self, first, fields, after=None, filter=None):
        def cursor(order):
            return f"{order['updatedAt']}/{order['legacyResourceId']}"

        since = seconds(re.fullmatch(r'updated_at:>="(.+Z)"', filter)[1]) if filter else 0
        found = [one for one in self.orders.values() if seconds(one["updatedAt"]) >= since]
        found = sorted((one for one in found if cursor(one) > (after or "")), key=cursor)
        page = found[:first]
        info = {"hasNextPage": len(found) > first, "endCursor": cursor(page[-1]) if page else None}
        return {"nodes": [{name: one[name] for name in fields} for one in page], "pageInfo": info}


def test_orders_follow_their_changes_past_throttling_and_a_days_token(api):
    tried = Tried(api, "shopify-orders", Shopify)
    shop, now = tried.vendor, tried.now
    for number in range(1, 121):
        shop.put(number, now - number * DAY)
    shop.put(200, now, test=True)
    shop.put(201, now, "5000.0", currencyCode="JPY")
    tried.poll()
    assert (len(tried.rows(TAB)), shop.throttled > 0) == (121, True)

    tried.clock.sleep(DAY + HOUR)
    now, part = tried.now, {"displayFinancialStatus": "PARTIALLY_REFUNDED"}
    shop.put(1, now, current="25.0", refunded="15.0", paid="25.0", **part)
    shop.put(2, now, refunded="5.5", paid="34.5", **part)  # a refund that names no item
    shop.put(3, now, cancelledAt=iso(now))
    shop.put(4, now, paid="0.0", displayFinancialStatus="PENDING")
    del shop.orders[5]
    for number in (5, 200):
        headers = {"X-Shopify-Topic": "orders/delete", "X-Shopify-Webhook-Id": f"w{number}"}
        reply = tried.world.post({"id": number}, "shopify-orders-deleted", headers=headers)
        assert reply.status == 200
    tried.poll()
    assert (len(api.heard), len(shop.tokens.ends)) == (2, 2)
    rows = tried.rows(TAB, "Placed", "Total", "Refunded", "Paid", "Removed")
    assert rows["6"][:4] == ["2026-12-31 21:00:00", 40, 0, 40]
    assert [rows[number][1:4] for number in ("1", "2", "3", "4", "201")] == [
        [25, 15, 25],
        [34.5, 5.5, 34.5],
        [0, 0, 40],
        [40, 0, 0],
        [5000, 0, 5000],
    ]
    counted = {number for number, row in rows.items() if not row[4]}
    assert counted == {str(number) for number in [*range(1, 121), 201]} - {"5"}
    assert (rows["5"][1], rows["200"][4]) == (40, True)
    tried.assert_all_is_well()


def test_preview_signs_in_and_shows_the_first_page(api, tmp_path, monkeypatch):
    api.answer = Shopify(ManualClock())
    api.answer.put(1001, 1_700_000_000)
    recipe = (ROOT / "sheethook/recipes/shopify-orders.toml").read_text()
    (tmp_path / "sheethook.toml").write_text(pointed_at(api, config(recipe)))
    monkeypatch.setenv("SHEETHOOK_CONFIG", str(tmp_path / "sheethook.toml"))
    monkeypatch.setenv("SHOPIFY_ORDERS_CLIENT_SECRET", SECRET)
    done = CliRunner().invoke(app, ["preview", "shopify-orders"])
    assert (done.exit_code, "#1001" in done.output, SECRET in done.output) == (0, True, False)


def test_a_missing_scope_in_a_200_is_named(api):
    tried = Tried(api, "shopify-orders", Shopify)
    tried.vendor.may_read = False
    saved = tried.run()
    assert (saved.problem, "ACCESS_DENIED" in saved.message) == ("api_denied", True)


def test_the_documented_backfill_still_runs_on_the_second_night(api):
    section = (ROOT / "docs/backfill.md").read_text().partition("## Shopify")[2]
    text = re.search(r"```toml\n(.*?)```", section, re.S)[1]
    blanks = {"YOUR_SPREADSHEET_ID": "book", "my-shop": "shop", "abc123": "client_id"}
    for theirs, ours in blanks.items():
        text = text.replace(theirs, ours)
    tried = Tried(api, "shop", Shopify, text)
    for status, total in (("paid", 40), ("refunded", 0)):
        order = {"id": 1, "updated_at": iso(tried.now), "financial_status": status}
        tried.vendor.orders[1] = order | {"currency": "USD", "total_price": "40.00"}
        assert tried.world.run_job("backfill:shop").status == "succeeded"
        assert tried.rows("Orders", "Status", "Total") == {"1": [status, total]}
        tried.clock.sleep(DAY)
