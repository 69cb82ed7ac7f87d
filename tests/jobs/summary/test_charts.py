"""What a summary's charts show."""

import pytest

from tests.support.looks import charts
from tests.support.summaries import add, configuration, shop, shown

FEBRUARY = {"Date": "2027-02-03"}
VALUES = 'values.Sold = "sum(Amount)"\nvalues.Paid = "sum(Cost)"\nvalues.Units = "sum(Qty)"\n'


def charted(settings, *sales):
    world = shop(VALUES + settings, *sales)
    shown(world)
    return charts(world)


def test_the_chosen_values_are_the_series_of_one_chart_without_the_total():
    found = charted('by = "Date:month"\ntotal = true\nchart = ["Paid", "Sold"]', {}, FEBRUARY)
    sold, paid = {"2027-01": 10, "2027-02": 10}, {"2027-01": 4, "2027-02": 4}
    assert found == {"Paid, Sold by month, USD": {"Sold": sold, "Paid": paid}}


def test_each_group_is_a_series_and_each_currency_a_chart():
    sales = [FEBRUARY, {"Product": "Jam"}, {"Currency": "JPY", "Cost": 500}]
    found = charted('by = ["Date:month", "Product"]\nchart = "Paid"\ntotal = true', *sales)
    jam, tea = {"2027-01": 4, "2027-02": ""}, {"2027-01": "", "2027-02": 4}
    assert found == {
        "Paid by month and Product, JPY": {None: {"2027-01": 500}},
        "Paid by month and Product, USD": {"Jam": jam, "Tea": tea},
    }


def test_periods_that_are_sorted_or_across_are_charted_in_order_of_time():
    for settings in ('by = "Date:month"\nsort = "-Sold"', 'across = "Date:month"'):
        found = charted(f'{settings}\nchart = "Sold"', {}, FEBRUARY | {"Amount": 99})
        assert list(found["Sold by month, USD"][None].items()) == [("2027-01", 10), ("2027-02", 99)]


def test_groups_are_charted_in_their_order_with_other():
    sales = [{"Amount": 50}, {"Product": "Jam"}, {"Product": "Oil"}]
    found = charted('by = "Product"\ntop = 1\ntotal = true\nchart = "Sold"', *sales)
    assert found == {"Sold by Product, USD": {None: {"Tea": 50, "Other": 20}}}


@pytest.mark.parametrize("setting", ['sort = "-Sold"', "top = 10", "chart = true"])
def test_a_ranking_gets_a_chart_of_its_first_value(setting):
    found = charted(f'by = "Product"\n{setting}', {"Product": "Jam", "Amount": 50}, {})
    assert found == {"Sold by Product, USD": {None: {"Jam": 50, "Tea": 10}}}


def test_across_gets_a_chart_that_stays_clear_of_the_new_columns():
    world = shop('by = "Product"\nacross = "Date:month"\nvalues.Sold = "sum(Amount)"', {})
    shown(world)
    add(world, {"Date": "2027-06-03"})
    header = shown(world)[0]
    assert len(charts(world)["Sold by month and Product, USD"][None]) == 6
    [sheet] = world.person.call("GET", "?ranges=S&fields=sheets.charts.position")["sheets"]
    anchor = sheet["charts"][0]["position"]["overlayPosition"]["anchorCell"]
    assert anchor["columnIndex"] >= len(header)


def test_a_chart_says_so_if_it_leaves_series_out():
    sales = [{"Product": f"P{n}", "Amount": n} for n in range(12)]
    [(title, series)] = charted('by = ["Date:month", "Product"]\nchart = "Sold"', *sales).items()
    assert title == "Sold by month and Product, USD (the largest 10 of 12 series)"
    assert not {"P0", "P1"} & series.keys()


def test_the_hidden_tab_comes_back_and_goes_with_the_charts():
    settings = VALUES + 'by = ["Date:month", "Product"]\n'
    world = shop(settings, {}, {"Product": "Jam"})
    shown(world)
    before = charts(world)
    [hidden] = [tab for tab in world.person.tabs().values() if tab.get("hidden")]
    world.person.do(deleteSheet={"sheetId": hidden["sheetId"]})
    shown(world)
    assert charts(world) == before
    world.deploy(configuration(settings + "chart = false"))
    shown(world)
    assert (charts(world), hidden["title"] in world.person.tabs()) == ({}, False)
