"""The orders and ledger examples show what their guides say, given the sample events."""

import pytest

from tests.support.examples import samples
from tests.support.paths import ROOT, example
from tests.support.sales import send, world_of

pytestmark = pytest.mark.slow


def test_each_order_has_its_present_total():
    world = world_of(example("orders"))
    send(world, "shopify", samples("shop", "shopify-*"))
    totals = {row["Order"]: row["Total"] for row in world.person.rows("Orders")}
    assert totals == {"#1001": 76, "#1002": 40.5, "#1003": 105, "#1004": 0, "#1005": 85}


def test_the_ledgers_guide_has_its_months():
    world = world_of(example("ledger"))
    send(world, "stripe", samples("ledger", "*"))
    assert len(world.person.rows("Ledger")) == 6
    world.run_job("summary:Revenue")
    guide = (ROOT / "examples/ledger/README.md").read_text()
    shown = [line[2:-2].split(" | ") for line in guide.splitlines() if line.startswith("| ")]
    assert world.person.grid("Revenue", "FORMATTED_VALUE") == shown
