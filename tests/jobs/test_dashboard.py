"""Summaries that are laid out together on one tab."""

import pytest

from sheethook.config.load import ConfigError
from sheethook.sheet.notices import RETIRED
from tests.support.looks import charts, columns, set_column, set_format, sheets_calls
from tests.support.summaries import add, configuration, shop

FIGURES = 'on = "Board"\nvalues.Sold = "sum(Amount)"\n'
PRODUCTS = """
[summaries.Products]
tab = "Orders"
on = "Board"
by = "Product"
total = true
values.Units = "sum(Qty)"
"""
MONTHS = """
[summaries.Months]
tab = "Orders"
on = "board"
by = "Date:month"
values.Sold = "sum(Amount)"
"""
ALL = FIGURES + PRODUCTS + MONTHS


def board(world):
    world.clock.sleep(300)
    world.sweep()
    world.run(120)
    return [row for row in world.person.grid("Board", "FORMATTED_VALUE") if row]


def anchors(world):
    [sheet] = world.person.call("GET", "?ranges=Board&fields=sheets.charts")["sheets"]
    return [one["position"]["overlayPosition"]["anchorCell"]["rowIndex"] for one in sheet["charts"]]


def test_figures_come_first_and_large_and_then_tables_with_their_charts():
    world = shop(ALL, {}, {"Product": "Jam", "Currency": "JPY", "Amount": 900, "Qty": 2})
    assert board(world) == [
        ["Board"],
        ["Sold", "Sold"],
        ["¥900", "$10.00"],
        ["S, JPY", "S, USD"],
        ["Products"],
        ["Product", "Units"],
        ["Jam", "2"],
        ["Tea", "1"],
        ["Total", "3"],
        ["Months"],
        ["Date", "Currency", "Sold"],
        ["2027-01", "JPY", "¥900"],
        ["2027-01", "USD", "$10.00"],
    ]
    assert world.person.cell("Board", "A4")["userEnteredFormat"]["textFormat"]["fontSize"] == 22
    assert charts(world) == {
        "Units by Product": {None: {"Jam": 2, "Tea": 1}},
        "Sold by month, JPY": {None: {"2027-01": 900}},
        "Sold by month, USD": {None: {"2027-01": 10}},
    }
    assert (world.person.tabs().keys() & {"S", "Products", "Months"}, world.problems()) == (
        set(),
        [],
    )


def test_charts_and_a_persons_format_move_with_their_table_as_another_grows_and_shrinks():
    world = shop(ALL, {})
    board(world)
    before = anchors(world)
    set_format(world, "Board", 2, "0.0", row=before[1] + 1)
    set_column(world, "Board", 0, pixelSize=90)
    add(world, *[{"Product": f"A rather long name, number {n}"} for n in range(30)])
    assert board(world)[-1] == ["2027-01", "USD", "310.0"]
    assert anchors(world) == [before[0], before[1] + 18]
    assert charts(world)["Sold by month, USD"] == {None: {"2027-01": 310}}
    world.person.delete("Orders", "ROWS", 2, 30)
    assert (len(board(world)), anchors(world)) == (11, before)
    assert columns(world, "Board")[0] == (90, False)


def test_one_drawing_serves_all_summaries_and_none_is_made_for_no_change():
    world = shop(ALL, {})
    board(world)
    add(world, {})
    calls = sheets_calls(world)
    board(world)
    assert calls.count("batchUpdate") == 3  # the pins, the cells and the charts
    calls.clear()
    board(world)
    assert "batchUpdate" not in calls


def test_a_summary_that_fails_shows_why_in_place_of_its_figures():
    world = shop(ALL, {})
    before = board(world)
    world.person.type("Orders", "I1", ["Number"])
    shown = board(world)
    [[remark]] = [row for row in shown if row[0].startswith("Products")]
    assert "could not be worked out" in remark
    assert "Qty" in remark
    assert (["Tea", "1"] in shown, list(charts(world))) == (False, ["Sold by month, USD"])
    world.person.type("Orders", "I1", ["Qty"])
    assert board(world) == before


def test_what_leaves_the_configuration_leaves_the_dashboard():
    world = shop(ALL, {})
    before = board(world)
    world.deploy(configuration(FIGURES))
    assert (board(world), charts(world)) == ([["Board"], ["Sold"], ["$10.00"], ["S"]], {})
    world.deploy(configuration('values.Sold = "sum(Amount)"'))
    assert (board(world), list(world.documents("panels"))) == ([["Board"], [RETIRED]], [])
    world.deploy(configuration(ALL))
    assert board(world) == before


def test_it_comes_back_if_it_is_deleted_or_typed_over():
    world = shop(ALL, {})
    before = board(world), charts(world)
    world.person.do(deleteSheet={"sheetId": world.person.id_of("Board")})
    assert (board(world), charts(world)) == before
    world.person.type("Board", "A4", [5])
    world.person.insert("Board", "COLUMNS", 0)
    assert (board(world), charts(world), world.problems()) == (*before, [])


@pytest.mark.parametrize("cell", ["A1", "C50"])
def test_a_persons_tab_of_that_name_is_left_alone(cell):
    world = shop(ALL, {})
    world.person.add_tab("Board")
    world.person.type("Board", cell, ["mine"])
    assert ([row[-1] for row in board(world)], world.problems()) == (["mine"], ["tab_taken"])


def test_forget_takes_a_customer_off_it():
    world = shop('on = "Board"\nby = "Email"\nvalues.Units = "sum(Qty)"', {}, {"Email": "bo@b.org"})
    assert board(world)[-1] == ["bo@b.org", "1"]
    world.run_job("forget", {"private": {"request": ["bo@b.org"]}})
    assert "bo@b.org" not in str([world.person.grid(tab) for tab in world.person.tabs()])
    assert charts(world) == {"Units by Email": {None: {"ann@example.com": 1}}}


def test_a_snapshot_shows_its_latest_figures_over_its_history():
    world = shop(FIGURES + 'snapshot = "day"', {})
    board(world)
    world.clock.sleep(86_400)
    add(world, {})
    shown = board(world)
    assert (shown[2], [row[-1] for row in shown[-2:]]) == (["$20.00"], ["$10.00", "$20.00"])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('on = "orders"', "is the name of another tab"),
        ('by = "Product"\nchart = "Sodl"', "Did you mean Sold"),
        ('chart = "Sold"', "needs by, across or snapshot"),
        ("chart = 3", "must be true, false"),
        ('values.N = { calc = "count()", format = "whole" }', "must be a pattern"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, words):
    with pytest.raises(ConfigError, match=words):
        shop(f'values.Sold = "sum(Amount)"\n{settings}')
