"""The demo's sales, and its comparison of figures."""

from collections import Counter
from datetime import date

import pytest

from sheethook.local.demo import audit, shop
from sheethook.local.demo.audit import Place


@pytest.mark.parametrize(
    ("today", "first", "last"),
    [(date(2027, 1, 1), "2026-04", "2026-12"), (date(2028, 3, 31), "2027-06", "2028-02")],
)
def test_the_sales_fill_the_last_whole_months_and_have_the_same_total(today, first, last):
    hooks = shop.webhooks(today)
    months = Counter(f"{hook.sale.at:%Y-%m}" for hook in hooks)
    assert (min(months), max(months)) == (first, last)
    assert tuple(months.values()) == shop.SALES_BY_MONTH
    assert len({hook.row_id for hook in hooks}) == 400
    assert sum(hook.sale.revenue for hook in hooks) == 1_502_500


def test_a_figure_that_is_missing_or_uncalled_for_is_a_difference():
    total = Place("By product", "Total", "Sold")
    sent = {total: "3", Place("By product", "Mug", "Sold"): "3"}
    shown = {total: "3", Place("By product", "Cup", "Sold"): "3"}
    assert audit.differences(sent, shown) == [
        "By product, Mug, Sold shows nothing, but the sales come to 3.",
        "By product, Cup, Sold shows 3, but the sales come to nothing.",
    ]
