"""Mistakes in a lookup's settings."""

import pytest

from tests.support.mistakes import message
from tests.support.world import config, source, table

WHOLE = 'lookup = "Products", take = "Cost", match = '


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('lookup = "Products", take = "Cost"', "needs match"),
        ('lookup = "Products", match = { SKU = "Item" }', "needs take"),
        ('from = "cost", take = "Cost"', "need lookup"),
        (WHOLE + '{ SKU = "Item" }, from = "cost"', "exactly one"),
        (WHOLE + '{ SKU = "Itm" }', "no column Itm"),
        (WHOLE + '{ Item = "SKU" }', '{ "SKU" = "Item" }'),
        (WHOLE + '{ SKU = "Row" }', "only Sheets knows"),
        (WHOLE + '{ SKU = "Cost" }', "its lookup depends on itself"),
        (WHOLE + '{ SKU = "Item" }, type = "json"', "never of type json"),
        (WHOLE + '"SKU"', "must pair a header with a column"),
    ],
)
def test_a_mistake_is_named(settings, words):
    columns = 'columns.Item = "sku"\ncolumns.Row = { formula = "=1" }\n'
    assert words in message(
        config(source(), table(settings=f"{columns}columns.Cost = {{{settings}}}"))
    )
