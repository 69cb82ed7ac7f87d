"""The widths and number formats of a table's tab: by default, as configured, and as people set."""

import pytest

from tests.support.looks import columns, set_column, set_format, sheets_calls
from tests.support.world import World, config, source, table

AT, TOTAL = 1, 3


def settings(total="", at="", keyed=False):
    text = f"""
    columns.At = {{ from = "at", type = "datetime" {at} }}
    columns.Currency = "currency"
    columns.Total = {{ from = "total", type = "money", currency = "Currency" {total} }}
    """
    if keyed:
        text += 'key = "order"\nversion = "id"'
    return config(source(), table(settings=text))


def sell(world, total, currency="usd", **more):
    world.sold = getattr(world, "sold", 0) + 1
    event = {"id": world.sold, "at": "2027-01-05T10:20:30Z", "currency": currency, "total": total}
    world.post(event | more)
    world.run()


def shown(world, header="Total"):
    return [row.get(header) for row in world.person.rows("Orders", "FORMATTED_VALUE")]


def test_each_amount_has_its_own_currencys_sign_and_decimals():
    world = World(settings())
    for total, currency in [(1234.5, "usd"), (1500, "JPY"), (-2, "eur"), (1.5, "KWD"), (3, "cad")]:
        sell(world, total, currency)
    sell(world, 4, None)
    assert shown(world) == ["$1,234.50", "¥1,500", "-€2.00", "KWD 1.500", "CA$3.00", "4.00"]


def test_a_timestamp_has_room_even_if_the_first_row_has_none():
    world = World(settings())
    sell(world, 1, at=None)
    assert [width for width, _ in columns(world, "Orders")] == [100, 160, 100, 100]


def test_a_steady_batch_takes_one_read_and_one_write():
    world = World(settings(', format = "0.0", width = 70, hidden = true'))
    sell(world, 1)
    calls = sheets_calls(world)
    sell(world, 2)
    assert calls == ["getByDataFilter", "batchUpdate"]
    assert (shown(world), columns(world, "Orders")[TOTAL]) == (["1.0", "2.0"], (70, True))


def test_what_a_person_sets_stays_until_that_setting_changes():
    world = World(settings(', format = "0.0", width = 70, hidden = true'))
    sell(world, 1)
    set_column(world, "Orders", TOTAL, pixelSize=222, hiddenByUser=False)
    set_format(world, "Orders", TOTAL, "0.000")
    set_format(world, "Orders", AT, "yyyy-mm-dd", "DATE")
    sell(world, 2)
    world.sweep()
    assert (shown(world), columns(world, "Orders")[TOTAL]) == (["1.000", "2.000"], (222, False))
    assert shown(world, "At") == ["2027-01-05"] * 2

    world.deploy(settings(', format = "0", width = 70, hidden = true'))
    sell(world, 3)
    sell(world, 4)
    assert (shown(world), columns(world, "Orders")[TOTAL]) == (list("1234"), (222, False))


def test_the_sweep_brings_a_changed_setting_to_a_tab_that_has_no_new_row():
    world = World(settings())
    sell(world, 1)
    world.deploy(settings(", width = 70, hidden = true", ', format = "d mmm yyyy"'))
    world.sweep()
    assert (shown(world, "At"), columns(world, "Orders")[TOTAL]) == (["5 Jan 2027"], (70, True))

    world.deploy(settings())
    world.sweep()
    sell(world, 2)
    assert shown(world, "At") == ["2027-01-05 10:20:30"] * 2
    assert columns(world, "Orders")[TOTAL] == (100, False)


@pytest.mark.parametrize("by_person", [True, False])
def test_a_format_with_a_sign_is_not_given_to_another_currency(by_person):
    world = World(settings("" if by_person else ', format = "$#,##0"'))
    sell(world, 1)
    if by_person:
        set_format(world, "Orders", TOTAL, '"$"#,##0', "CURRENCY")
    for currency in ("eur", "usd", "cad"):
        sell(world, 2, currency)
    assert shown(world) == ["$1", "€2.00", "$2", "CA$2.00"]


def test_a_row_does_not_take_the_sign_of_the_record_above_it():
    world = World(settings())
    sell(world, 100, "jpy")
    world.person.delete("Orders", "ROWS", 2)
    sell(world, 1)
    sell(world, 2, "gbp")
    assert shown(world) == ["¥100", "$1.00", "£2.00"]


def test_an_update_keeps_a_persons_format_unless_the_currency_changes():
    world = World(settings(keyed=True))
    sell(world, 1, order="a")
    set_format(world, "Orders", TOTAL, '"$"0', row=1)
    sell(world, 2, order="a")
    assert shown(world) == ["$2"]
    sell(world, 3, "eur", order="a")
    assert shown(world) == ["€3.00"]


def test_a_value_that_comes_later_has_the_configured_format():
    world = World(settings(at=', format = "yyyy-mm-dd"', keyed=True))
    sell(world, 1, order="a", at=None)
    sell(world, 1, order="a")
    assert shown(world, "At") == ["2027-01-05"]


def test_an_accountants_format_has_brackets_for_a_refund():
    world = World(settings(', format = "#,##0.00_);[Red](#,##0.00)"'))
    sell(world, 1200)
    sell(world, -5)
    assert shown(world) == ["1,200.00", "(5.00)"]


def test_an_adopted_tab_keeps_its_widths():
    world = World(settings())
    world.person.make_tab("Orders", ["ID", "At", "Currency", "Total"])
    sell(world, 1)
    world.sweep()
    assert columns(world, "Orders")[AT] == (100, False)


@pytest.mark.parametrize("first", ["2027-09-29T10:20:30Z", None])
@pytest.mark.parametrize(("pattern", "width"), [("d mmm yyyy", 100), ("dddd d mmmm yyyy", 210)])
def test_a_date_column_is_as_wide_as_its_format_needs(pattern, width, first):
    world = World(settings(at=f', format = "{pattern}"'))
    sell(world, 1, at=first)
    assert columns(world, "Orders")[AT][0] == width
