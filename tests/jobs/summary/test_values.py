"""A summary's where, arithmetic, sort, top, total and periods."""

import re

import pytest

from sheethook.config.load import ConfigError, parse
from sheethook.jobs.summary import blocks
from tests.support.mistakes import message
from tests.support.summaries import COLUMNS, add, configuration, shop, shown
from tests.support.world import World, config, source, table

GROSS = 'values.Gross = "sum(Amount)"\n'
ROWS = 'values.Rows = "count()"\n'
MONTHLY = 'by = "Date:month"\n'
SALES = [
    {"Product": "Tea", "Amount": 10, "Cost": 9},
    {"Product": "Cake", "Amount": 90, "Cost": 9},
    {"Product": "Jam", "Amount": 30, "Cost": 15, "Email": "bo@example.com"},
    {"Product": "Tea", "Amount": 10, "Cost": 1, "Email": "bo@example.com"},
]


def test_other_and_total_are_worked_out_from_their_rows_and_not_from_the_figures_above():
    values = """values.Buyers = "distinct(Email)"
    values.Share = { calc = "sum(Amount - Cost) / Gross", type = "percent", format = "0.0%" }"""
    world = shop(f'by = "Product"\nsort = "-Gross"\ntop = 1\ntotal = true\n{GROSS}{values}', *SALES)
    assert shown(world) == [
        ["Product", "Currency", "Gross", "Buyers", "Share"],
        ["Cake", "USD", "$90.00", "1", "90.0%"],
        ["Other", "USD", "$50.00", "2", "50.0%"],
        ["Total", "USD", "$140.00", "2", "75.7%"],
    ]


def test_each_currency_has_its_own_top_other_and_total():
    yen = [{"Product": name, "Amount": 500, "Currency": "JPY"} for name in ("Tea", "Jam", "Tea")]
    world = shop(f'by = "Product"\ntop = 1\ntotal = true\n{GROSS}', *SALES, *yen)
    assert shown(world)[1:] == [
        ["Tea", "JPY", "¥1,000"],
        ["Other", "JPY", "¥500"],
        ["Cake", "USD", "$90.00"],
        ["Other", "USD", "$50.00"],
        ["Total", "JPY", "¥1,500"],
        ["Total", "USD", "$140.00"],
    ]


def test_a_group_called_other_joins_the_rest_and_there_is_no_other_without_a_rest():
    world = shop(f'by = "Product"\ntop = 2\n{ROWS}', {}, {"Product": "Jam"})
    assert shown(world)[1:] == [["Jam", "1"], ["Tea", "1"]]
    add(world, {"Product": "Other"}, {"Product": "Other"}, {"Product": "Zest"})
    assert shown(world)[1:] == [["Jam", "1"], ["Tea", "1"], ["Other", "3"]]


def test_top_can_choose_among_periods():
    sales = [{"Date": f"2027-0{month}-01", "Amount": n} for month, n in ((1, 5), (3, 9), (4, 1))]
    world = shop(f'{MONTHLY}top = 1\n{GROSS}values.Before = "previous(Gross)"', *sales)
    assert shown(world)[1:] == [["2027-03", "USD", "$9.00", "$0.00"], ["Other", "USD", "$6.00"]]


def test_sort_takes_several_columns_and_puts_an_empty_value_last():
    sales = [*SALES, {"Product": "Air", "Qty": 0}, {"Product": "Jam", "Status": "open"}]
    settings = 'by = ["Status", "Product"]\nsort = ["-status", "Each"]\n'
    world = shop(settings + 'values.Each = "1 / sum(Qty)"', *sales)
    assert shown(world)[1:] == [
        ["paid", "Tea", "0.5"],
        ["paid", "Cake", "1"],
        ["paid", "Jam", "1"],
        ["paid", "Air"],
        ["open", "Jam", "1"],
    ]


@pytest.mark.parametrize(
    ("calc", "figure"),
    [
        ("sum(Amount) / count()", "$35.00"),
        ("sum(Qty * Cost)", "$34.00"),
        ("sum(Amount) / sum(Cost) * 34", "140"),
        ("max(sum(Cost) - 50, 0)", "$0.00"),
        ("sum(if(Product == 'Tea', Amount, 0))", "$20.00"),
        ("avg(if(Product == 'Tea', Cost))", "$5.00"),
        ("count(Amount > 10)", "2"),
        ("sum(Amount > 10)", "2"),
        ("distinct(if(Amount > 10, upper(Email)))", "2"),
        ("max(Date) + 1", "2027-01-16"),
        ("if(count() > 3, 'busy', 'quiet')", "busy"),
        ("concat('=', count())", "=4"),
    ],
)
def test_a_value_is_a_calc_and_is_shown_as_what_it_is_made_of(calc, figure):
    assert shown(shop(f'values.A = "{calc}"', *SALES))[1][-1] == figure


def test_a_new_format_reaches_figures_that_have_not_changed():
    world = shop('values.A = "count() / 4"', {})
    assert shown(world)[1:] == [["0.25"]]
    world.deploy(configuration('values.A = { calc = "count() / 4", format = "0%" }'))
    assert shown(world)[1:] == [["25%"]]
    assert world.run_job("summary:S").counts.get("refreshed", 0) == 0


def test_a_column_that_is_only_tested_does_not_bring_the_currency_in():
    world = shop('values.A = "sum(if(Amount > 0, 1, 0))"', {}, {"Currency": "EUR"})
    assert shown(world) == [["A"], ["2"]]


def test_a_value_that_would_mix_two_currency_columns_is_empty_and_says_why():
    fees = 'columns.In = "in"\ncolumns.Fee = { from = "fee", type = "money", currency = "In" }\n'
    text = configuration('values.Net = "sum(Amount) - sum(Fee)"').replace(COLUMNS, COLUMNS + fees)
    world = World(text)
    sale = {"amount": 10, "currency": "usd", "fee": 1}
    world.post([sale | {"id": code, "in": code} for code in ("USD", "EUR")])
    world.run()
    assert shown(world)[1:] == [
        ["usd", "EUR"],
        ["usd", "USD", "$9.00"],
        [],
        ["Net is empty where it would mix currencies"],
    ]


def test_a_row_whose_calc_fails_is_listed_and_one_with_none_of_its_cells_is_not():
    sales = [{}, {"Cost": ""}, {"Cost": "", "Amount": ""}, {"Cost": "#N/A"}]
    assert shown(shop('values.A = "sum(Amount - Cost)"', *sales))[1:] == [
        ["USD", "$6.00"],
        [],
        ["Not counted: 2"],
        ["Row 3: Amount - Cost. Not calculated: Cost is empty, or is not a number."],
        ["Row 5: Cost shows #N/A"],
    ]


@pytest.mark.parametrize(
    ("header", "figure"),
    [("In - Out", 7), ("Price, EUR", 7), ("Men's", 7), ("2026", 7), ("a.b", 7), ("Note", 2)],
)
def test_a_header_is_a_column_though_it_reads_as_a_calc(header, figure):
    argument = "In - Out" if header == "Note" else header
    world = World(config() + f'[summaries.S]\ntab = "Cash"\nvalues.A = "max({argument})"')
    world.person.make_tab("Cash", ["In", "Out", header], [3, 1, 7])
    assert shown(world) == [["A"], [str(figure)]]


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("Status != 'voided'", "2"),
        ("Date >= '2027-02-01' && Amount > `0.1`", "1"),
        ("Email", "2"),
        ("Status == 'none'", "0"),
    ],
)
def test_where_sees_a_row_as_a_push_does(where, rows):
    sales = [{"Status": "voided"}, {"Date": "2027-02-01"}, {"Email": ""}]
    assert shown(shop(f'where = "{where}"\n{ROWS}', *sales)) == [["Rows"], [rows]]


def test_where_knows_a_persons_dates_and_answers_and_lists_an_unclear_one():
    where = "Approved && Day >= '2027-02-01'"
    world = World(config() + f'[summaries.S]\ntab = "Cash"\nwhere = "{where}"\n{ROWS}')
    world.person.add_tab("Cash")
    lines = [["2027-01-31", "Yes"], *(["2027-02-01", word] for word in ("Yes", "No", "Maybe"))]
    world.person.enter("Cash", "A1", ["Day", "Approved"], *lines)
    assert shown(world)[1:] == [
        ["1"],
        [],
        ["Not counted: 1"],
        ['Row 5: Approved says "Maybe", which is neither yes nor no'],
    ]
    world.person.type("Cash", "B1", ["Checked"])
    assert world.run_job("summary:S").problem == "column_missing"


def test_a_row_is_listed_if_where_tests_a_cell_that_failed():
    each = 'columns.Each.calc = "Amount / Qty"\n'
    world = World(configuration(f'where = "Each > `1`"\n{ROWS}').replace(COLUMNS, COLUMNS + each))
    world.post([{"id": qty, "amount": 10, "qty": qty} for qty in (0, 1, 20)])
    world.run()
    assert shown(world)[1:] == [
        ["1"],
        [],
        ["Not counted: 1"],
        ["Row 2: Each shows a note in place of a value"],
    ]


def test_a_summary_of_a_summary_leaves_its_total_out():
    first = f'[summaries.First]\ntab = "Orders"\nby = "Product"\ntotal = true\n{ROWS}'
    world = shop(ROWS, *SALES)
    world.deploy(
        configuration(f'values.A = "sum(Rows)"\n{first}').replace(
            '"Orders"\nvalues.A', '"First"\nvalues.A'
        )
    )
    world.run_job("summary:First")
    assert shown(world) == [["A"], ["4"]]


def test_a_period_with_no_rows_is_shown_and_running_and_previous_go_through_it():
    values = """values.SoFar = "running(sum(Amount))"
    values.Change = "Gross - previous(Gross)"
    values.Buyers = "running(distinct(Email))"
    values.Usual = "avg(Amount)"
    """
    sales = [{"Date": "2026-12-31"}, {"Date": "2027-02-01"}, {"Date": "2027-02-02", "Email": "b"}]
    assert shown(shop(f"{MONTHLY}total = true\n{GROSS}{values}", *sales))[1:] == [
        ["2026-12", "USD", "$10.00", "$10.00", "", "1", "$10.00"],
        ["2027-01", "USD", "$0.00", "$10.00", "-$10.00", "1"],
        ["2027-02", "USD", "$20.00", "$30.00", "$20.00", "2", "$10.00"],
        ["Total", "USD", "$30.00", "$30.00", "", "2", "$10.00"],
    ]


def test_a_period_between_two_series_is_shown():
    world = shop(
        f'by = ["Date:month", "Product"]\n{ROWS}', {}, {"Date": "2027-03-01", "Product": "X"}
    )
    assert [row[0] for row in shown(world)[1:]] == ["2027-01", "2027-02", "2027-03"]


@pytest.mark.parametrize("period", ["day", "week", "month", "year"])
def test_a_mistyped_year_adds_only_its_own_row(period):
    world = shop(
        f'by = "Date:{period}"\n{ROWS}values.B = "previous(Rows)"', {}, {"Date": "2207-01-15"}
    )
    assert [row[1:] for row in shown(world)[1:]] == [["1"], ["1", "0"]]


def test_with_no_rows_there_are_only_headers():
    world = shop(f'{MONTHLY}top = 1\ntotal = true\nwhere = "Qty > `5`"\n{GROSS}', {})
    assert shown(world) == [["Date", "Currency", "Gross"]]


def test_the_tallies_of_blocks_merge_and_none_stays_stored(monkeypatch):
    settings = f'by = "Product"\ntotal = true\n{GROSS}values.Buyers = "distinct(Email)"'
    whole = shown(shop(settings, *SALES))
    monkeypatch.setattr(blocks, "BLOCK_MEMBERS", 2)
    world = shop(settings, *SALES)
    world.person.delete("Orders", "ROWS", 6, 994)
    assert (shown(world), world.documents("tallies")) == (whole, [])


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ('values.A = "Amount / count()"', "For a column, write sum(Amount)"),
        ('values.A = "B"\nvalues.B = "A + 1"', "depends on itself"),
        ('values.A = "sum(sum(Amount))"', "cannot be inside an aggregate"),
        ("values.A = \"sum(if(Status = 'a', 1, 0))\"", "Compare with =="),
        ('values.A = "sum(Qty * Cots)"', "Did you mean Cost?"),
        ('values.A = "distinct(Emial)"', "Did you mean Email?"),
        ('values.A = "distinct()"', "needs a column"),
        ('values.A = { calc = "count()", typ = "percent" }', "Did you mean type?"),
        ('values.A = "running(count())"', "needs just one period"),
        (MONTHLY + 'values.A = "running(count())"\nvalues.B = "running(A)"', "already running"),
        ('snapshot = "day"\nvalues.A = "running(distinct(Email))"', "cannot run on"),
        (ROWS + "where = \"Staus == 'a'\"", "Did you mean Status?"),
        (ROWS + 'across = "Prodcut"', "Did you mean Product?"),
        (ROWS + 'across = "Date:quarter"', "day, week, month and year"),
        (ROWS + 'by = "Product"\nacross = "Product"', "is in by too"),
        (ROWS + 'sort = "-Row"', "Did you mean Rows?"),
        (ROWS + "top = 3", "needs a column in by"),
        (GROSS + 'by = "Product"\nacross = "Currency"\ntop = 1', "several currencies"),
    ],
)
def test_check_refuses_a_mistake_with_its_fix(settings, advice):
    with pytest.raises(ConfigError, match=re.escape(advice)):
        parse(configuration(settings), strict=True)


def test_amounts_in_two_fixed_currencies_cannot_be_in_one_value():
    text = configuration('values.A = "sum(Amount) - sum(Cost)"')
    text = text.replace('currency = "Currency"', 'currency = "EUR"', 1)
    assert "never added together" in message(text.replace('= "Currency"', '= "USD"'))


@pytest.mark.parametrize(
    ("where", "sold", "listed"),
    [
        ("Status != 'voided'", 10, 2),
        ("contains(['paid', 'voided'], Status)", 20, 2),
        ("lower(trim(Status)) != 'voided'", 10, 0),
        ("Status != 'voided' || Qty > `0`", 40, 0),
    ],
)
def test_a_row_whose_spelling_alone_decides_where_is_listed(where, sold, listed):
    statuses = [{"Status": text} for text in ("paid", "voided", "Voided", "voided ")]
    world = shop(f'where = "{where}"\nvalues.Sold = "sum(Amount)"', *statuses)
    grid = shown(world, "UNFORMATTED_VALUE")
    assert (grid[1], len(grid[4:])) == (["USD", sold], listed)


def test_a_waiting_cell_is_listed_though_only_a_later_table_looks_it_up():
    typed = table("Typed", settings='tab = "Orders"\nwhere = "shelf"\ncolumns.Shelf = "shelf"')
    lookup = 'columns.Shelf = { lookup = "List", match = { SKU = "Item" }, take = "Shelf" }'
    looked_up = table(settings=f'columns.Item = "sku"\n{lookup}')
    summary = '[summaries.S]\ntab = "Orders"\nvalues.Shelves = "distinct(Shelf)"'
    world = World(config(source(), typed, looked_up, summary))
    world.post({"id": "a", "sku": "TEA"})
    world.run()
    assert shown(world)[-1] == ["Row 2: Shelf is empty"]


@pytest.mark.parametrize("function", ["count", "distinct"])
def test_a_count_lists_a_row_whose_expression_failed(function):
    summary = f'[summaries.S]\ntab = "Orders"\nvalues.N = "{function}(Code)"\n'
    columns = 'columns = { Qty = "qty", Code = "code && join(\'-\', code)" }\n'
    world = World(config(source(), table(settings=columns), summary))
    for number, code in enumerate([["a"], 7, None]):
        world.post({"id": f"e{number}", "qty": 1, "code": code})
        world.run()
    assert shown(world)[1:] == [["1"], [], ["Not counted: 1"], ["Row 3: Code is empty"]]


def test_spaces_around_a_text_make_no_group_and_no_distinct_value_of_their_own():
    sales = [{}, {"Product": "Tea "}, {"Product": "\u00a0Tea"}]
    values = 'values = { N = "count()", Kinds = "distinct(Product)" }'
    assert shown(shop(f'by = "Product"\n{values}', *sales))[1:] == [["Tea", "3", "1"]]


def test_a_sum_of_ticked_boxes_says_how_to_count_them():
    sales = [{"Amount": True}, {"Amount": False}]
    assert "add == true inside sum()" in shown(shop(GROSS, *sales))[-1][0]
    assert shown(shop('values.Ticked = "sum(Amount == true)"', *sales))[1][-1] == "1"
