"""Summaries, from the sheet's present rows."""

import pytest

from sheethook.jobs.summary import blocks, row_order
from tests.support.mistakes import message
from tests.support.world import World, config, source, table

COLUMNS = """
columns.Paid = { from = "at", type = "datetime" }
columns.Who = "who"
columns.Currency = "currency"
columns.Amount = { from = "amount", type = "money", currency = "Currency" }
columns.Net.calc = "Amount - 1"
"""
PAYMENTS = [
    ("2026-12-31T23:30:00Z", "Ann", "usd", 41.75),
    ("2027-01-03T12:00:00Z", "Bo", "USD", 8.70),
    ("2027-01-04T12:00:00Z", "Ann", "usd", 0.1),
    ("2027-02-01T12:00:00Z", "Ann", "eur", 5),
]
SUM = 'values = { Gross = "sum(Amount)" }\n'


def summary(settings, tab="Orders"):
    return f'[summaries.Revenue]\ntab = "{tab}"\n{settings}\n'


def shop(settings, payments=PAYMENTS, zone="Etc/GMT"):
    world = World(config(source(), table(settings=COLUMNS), summary(settings)))
    world.person.set_time_zone(zone)
    pay(world, *payments)
    return world


def pay(world, *payments):
    named = [dict(zip(("at", "who", "currency", "amount"), one, strict=True)) for one in payments]
    world.post([one | {"id": str(one)} for one in named])
    world.run()


def refreshed(world, tab="Revenue"):
    saved = world.run_job("summary:Revenue")
    assert saved.status == "succeeded", saved.message
    return world.person.grid(tab, "FORMATTED_VALUE")


def charts(world):
    sheets = world.person.call("GET", "?fields=sheets.charts")["sheets"]
    return [chart for sheet in sheets for chart in sheet.get("charts", [])]


def test_each_function_is_exact_and_currencies_are_kept_apart_though_by_does_not_say_so():
    functions = ("sum(Amount)", "count()", "avg(Amount)", "min(Amount)", "max(Paid)", "sum(Net)")
    world = shop("\n".join(f'values.{f[:3]}{n} = "{f}"' for n, f in enumerate(functions)))
    assert refreshed(world) == [
        ["Currency", "sum0", "cou1", "avg2", "min3", "max4", "sum5"],
        ["eur", "€5.00", "1", "€5.00", "€5.00", "2027-02-01 12:00:00", "4"],
        ["USD", "$50.55", "3", "$16.85", "$0.10", "2027-01-04 12:00:00", "47.55"],
    ]
    assert (world.person.grid("Revenue")[2][1], charts(world)) == (50.55, [])


@pytest.mark.parametrize(
    ("period", "zone", "rows"),
    [
        ("year", "Etc/GMT", [["2026", "1"], ["2027", "3"]]),
        ("year", "Europe/Berlin", [["2027", "4"]]),
        ("month", "America/Los_Angeles", [["2026-12", "1"], ["2027-01", "2"], ["2027-02", "1"]]),
        ("week", "Etc/GMT", [["2026-12-28", "2"], ["2027-01-04", "1"], ["2027-02-01", "1"]]),
        (
            "day",
            "Pacific/Auckland",
            [[f"2027-{d}", "1"] for d in ("01-01", "01-04", "01-05", "02-02")],
        ),
    ],
)
def test_periods_are_in_the_spreadsheets_time_zone(period, zone, rows):
    world = shop(f'by = "Paid:{period}"\nvalues.Payments = "count()"', zone=zone)
    assert [row for row in refreshed(world) if row[1] != "0"] == [["Paid", "Payments"], *rows]


def test_a_series_over_time_has_a_native_chart_for_each_currency_that_follows_its_rows():
    world = shop(SUM + 'by = ["Paid:month", "Currency"]')
    assert [row[:2] for row in refreshed(world)[1:]] == [
        ["2027-02", "eur"],
        ["2026-12", "usd"],
        ["2027-01", "USD"],
    ]
    before = charts(world)
    pay(world, ("2027-03-01", "Bo", "usd", 1))
    refreshed(world)
    usd = charts(world)[1]
    [area] = usd["spec"]["basicChart"]["series"][0]["series"]["sourceRange"]["sources"]
    assert (usd["spec"]["title"], usd["chartId"]) == ("Gross by month, USD", before[1]["chartId"])
    assert (area["startRowIndex"], area["endRowIndex"], area["startColumnIndex"]) == (2, 6, 2)
    world.person.remove("Orders", "eur")
    assert (len(refreshed(world)), len(charts(world))) == (5, 1)


def test_it_counts_what_people_have_edited_or_added_and_not_their_totals():
    world = shop(SUM + 'by = ["Who"]', PAYMENTS[:3])
    world.person.type("Orders", "E2", [40])
    world.person.type("Orders", "E1", ["Renamed"])
    world.person.append("Orders", ["", "", "Cash", "usd", 2], [], ["Total", "", "", "", 50.8], [])
    world.person.enter("Orders", "D8", ["usd", "=SUM(E2:E5)"])
    world.person.insert("Orders", "ROWS", 0)
    world.person.rename("Orders", "Payments")
    assert refreshed(world)[1:] == [
        ["Ann", "usd", "$40.10"],
        ["Bo", "USD", "$8.70"],
        ["Cash", "usd", "$2.00"],
    ]


def cash(*lines, values='"sum(Amount)"'):
    world = World(config() + summary(f"values.Sum = {values}", "Cash"))
    world.person.add_tab("Cash")
    world.person.enter("Cash", "A1", ["Who", "Amount", "Balance"], *lines)
    return world


@pytest.mark.parametrize(
    ("label", "amount"),
    [
        ("", "=SUM(B2:B3)"),
        ("Sales", "=B2+B3"),
        ("Total", 30),
        ("Total 2026", "=SUBTOTAL(9,B$2:B3)"),
    ],
)
def test_a_row_of_totals_is_not_added_in(label, amount):
    world = cash(["a", 10], ["b", 20], [label, amount])
    assert refreshed(world) == [["Sum"], ["30"]]


def test_rows_with_other_formulas_are_counted_and_a_doubtful_total_is_listed():
    world = cash(
        ["a", 10, "=SUM(B$2:B2)"],
        ["Total Energies", 5, 1],
        ["Total 2026", 99],
        ["", "=C5*2", 2],
    )
    assert refreshed(world)[1:] == [
        ["19"],
        [],
        ["Not counted: 1"],
        ['Row 4: it starts with "Total 2026", and is taken for a total'],
    ]


def test_every_subtotal_is_left_out_however_many_there_are():
    lines = [
        line
        for n in range(150)
        for line in (["a", 1], ["Subtotal", f"=SUM(B{2 * n + 2}:B{2 * n + 2})"])
    ]
    lines = [[label, amount, "x"] for label, amount in lines]
    world = cash(*lines)
    assert refreshed(world) == [["Sum"], ["150"]]


def test_a_record_that_was_corrected_with_a_formula_is_counted_or_listed():
    world = shop(SUM, PAYMENTS[:3])
    world.person.enter("Orders", "E3", ["=E2+E4"], ["=E2*2"])
    assert refreshed(world)[1:] == [
        ["usd", "$125.25"],
        [],
        ["Not counted: 1"],
        ["Row 3: its formula uses other rows, so it is taken for a total"],
    ]


def test_a_cell_whose_expression_failed_is_listed_and_a_field_that_is_absent_is_not():
    columns = 'columns.Who = "who"\ncolumns.Amount = "lines && sum(lines)"'
    world = World(config(source(), table(settings=columns), summary(SUM)))
    world.post([{"id": 1, "lines": [1, 2]}, {"id": 2, "lines": ["x"]}, {"id": 3, "who": "Bo"}])
    world.run()
    assert refreshed(world)[1:] == [["3"], [], ["Not counted: 1"], ["Row 3: Amount is empty"]]


def test_old_rows_with_no_id_are_counted_and_a_persons_long_column_is_not():
    world = shop('values.Rows = "count()"', PAYMENTS[:1])
    world.person.add_column("Orders", "Mine")
    world.person.append("Orders", ["", "", "Old", "usd", 1], *[["", "", "", "", "", "", 0.5]] * 3)
    assert refreshed(world) == [["Rows"], ["2"]]


def test_currencies_stay_apart_when_their_automatic_column_is_renamed():
    world = World(config() + summary('values.Sum = "sum(amount)"'))
    pay(world, *PAYMENTS[2:])
    before = refreshed(world)
    world.person.type("Orders", "D1", ["Ccy"])
    assert refreshed(world) == before == [["currency", "Sum"], ["eur", "5"], ["usd", "0.1"]]


def test_it_takes_no_column_of_a_persons_and_puts_its_own_headers_back():
    world = shop(SUM, PAYMENTS[:1])
    before = refreshed(world)
    world.person.call("POST", "/values/Revenue:clear", {})
    assert refreshed(world) == before
    world.person.add_column("Revenue", "Top")
    world.deploy(config(source(), table(settings=COLUMNS), summary('values.Top = "max(Amount)"')))
    assert world.run_job("summary:Revenue").problem == "tab_taken"


def test_cells_that_could_not_be_counted_are_reported_on_the_tab():
    odd = [("03/04/2027", "Bo", "usd", 1), ("2027-01-05", "Bo", "usd", "=1,5")]
    world = shop(
        'by = "Paid:year"\nvalues = { A = "sum(Amount)", B = "max(Amount)", C = "count()" }',
        [*PAYMENTS[1:3], *odd],
    )
    world.person.append("Orders", ["checked by Jo"])
    assert refreshed(world)[1:] == [
        ["2027", "USD", "$8.80", "$8.70", "3"],
        [],
        ["Not counted: 3"],
        ['Row 4: Paid is "03/04/2027", not a date'],
        ['Row 5: Amount is "=1,5", not a number'],
        ['Row 6: it holds only "checked by Jo", and is taken for a note'],
    ]
    world.person.delete("Orders", "ROWS", 3, 3)
    assert refreshed(world)[1:] == [["2027", "USD", "$8.80", "$8.70", "2"]]


def test_the_sweep_refreshes_it_when_the_tab_has_changed_and_writes_nothing_otherwise():
    world = shop(SUM, PAYMENTS[:1])

    def sweep():
        world.clock.sleep(600)
        before = world.sheets.calls["write"]
        world.sweep()
        world.run()
        return world.person.grid("Revenue")[1][1], world.sheets.calls["write"] > before

    assert [sweep(), sweep()] == [(41.75, True), (41.75, False)]
    world.person.type("Orders", "E2", [1])
    assert sweep() == (1, True)
    pay(world, PAYMENTS[2])
    world.run_job("reconcile")
    assert world.person.grid("Revenue")[1][1] == 1.1


def test_a_reader_never_sees_half_a_refresh():
    world, seen = shop(SUM + 'by = ["Who"]'), []
    old = refreshed(world)
    pay(world, *((f"2027-05-{n:02}", f"P{n}", "usd", n) for n in range(1, 20)))
    world.intercept = lambda c: c.after(
        lambda: seen.append(world.person.grid("Revenue", "FORMATTED_VALUE"))
    )
    new = refreshed(world)
    assert (len(new), [grid for grid in seen if grid not in (old, new)]) == (len(old) + 19, [])


@pytest.mark.slow
@pytest.mark.parametrize("action", ["sort", "delete", "move"])
def test_it_stays_right_when_rows_move_between_its_blocks(monkeypatch, action):
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 18)
    monkeypatch.setattr(row_order, "READ_ROWS", 6)
    for moment in range(100):
        world, calls = (
            shop(
                SUM, [("2027-01-01", "", "usd", 2**n) for n in range(9)] + [("", "zero", "usd", 0)]
            ),
            [],
        )
        act = {
            "sort": lambda w=world: w.person.sort("Orders", 4),
            "delete": lambda w=world: w.person.remove("Orders", "zero"),
            "move": lambda w=world: w.person.move_column("Orders", 5, 4),
        }[action]
        world.person.sort("Orders", 4, "ASCENDING")

        def intercept(call, act=act, calls=calls, moment=moment):
            calls.extend([call] * (call.service == "sheets"))
            return (
                call.after(act)
                if call.service == "sheets" and len(calls) == moment + 1
                else call.perform()
            )

        world.intercept = intercept
        assert refreshed(world)[1:] == [["usd", "$511.00"]], f"before call {moment}"
        if len(calls) <= moment:
            break
    assert 15 < moment < 99


def test_its_tab_can_be_renamed_and_given_columns_and_its_own_can_change():
    world = shop(SUM + 'by = ["Who"]', PAYMENTS[:1])
    refreshed(world)
    world.person.rename("Revenue", "Money")
    world.person.insert("Money", "COLUMNS", 1)
    world.person.type("Money", "B1", ["Mine"], ["typed"])
    world.deploy(
        config(source(), table(settings=COLUMNS), summary('by = "Who"\nvalues.Rows = "count()"'))
    )
    assert refreshed(world, "Money") == [["Who", "Mine", "Rows"], ["Ann", "typed", "1"]]


def test_a_renamed_value_takes_the_place_of_the_old_one():
    settings = 'by = "Who"\nchart = true\nvalues.{} = "count()"\nvalues.Last = "count(Who)"'
    world = shop(settings.format("First"), PAYMENTS[:1])
    refreshed(world)
    for name in ("Second", "Third"):
        world.deploy(config(source(), table(settings=COLUMNS), summary(settings.format(name))))
        assert refreshed(world) == [["Who", name, "Last"], ["Ann", "1", "1"]]


def test_it_never_replaces_a_tab_that_is_not_its_own():
    world = shop(SUM)
    world.person.make_tab("revenue", ["Currency", "Gross"], ["mine", 1])
    assert world.run_job("summary:Revenue").problem == "tab_taken"
    assert world.person.grid("revenue") == [["Currency", "Gross"], ["mine", 1]]


def test_a_tab_that_no_table_writes_can_be_summarised_and_its_currency_is_noticed():
    world = World(config() + summary('by = "Day:month"\nvalues.Sum = "sum(Unit Price)"', "Cash"))
    assert world.run_job("summary:Revenue").problem == "tab_missing"
    world.person.make_tab(
        "Cash",
        ["Day", "unit price", "Currency"],
        ["2027-01-02", 0.1, "EUR"],
        [46390, 0.2, "EUR"],
        [46390, 7],
    )
    assert refreshed(world) == [
        ["Day", "Currency", "Sum"],
        ["2027-01", "EUR", "0.3"],
        ["2027-01", "(blank)", "7"],
    ]
    world.person.type("Cash", "B1", ["Other"])
    assert world.run_job("summary:Revenue").problem == "column_missing"


def test_before_the_first_row_there_is_nothing_to_do():
    world = World(config(source(), table(settings=COLUMNS), summary(SUM)))
    assert (refreshed(world), world.problems()) == ([], [])


EUROS = 'tab = "Orders"\ncolumns.Amount = { from = "a", type = "money", currency = "EUR" }'


@pytest.mark.parametrize(
    ("sections", "advice"),
    [
        (summary('values.A = "total(Amount)"'), "no function total()"),
        (summary('values.A = "sum()"'), "sum, count, avg, min, max or distinct"),
        (summary(SUM + 'by = ["Paid:monthly"]'), "day, week, month and year"),
        (summary('values.Who = "count()"\nby = ["Who"]'), "same header"),
        (summary(SUM).replace("Revenue", "orders"), "a name of its own"),
        (summary(SUM) + table("Euros", settings=EUROS), "never added together"),
    ],
)
def test_a_mistake_is_refused_with_its_fix(sections, advice):
    assert advice in message(config(source(), table(settings=COLUMNS), sections))


def test_a_column_of_a_shared_tab_is_empty_until_its_table_writes():
    sales = table("Sales", settings='tab = "Orders"\nwhere = "in"\ncolumns.In = "in"')
    refunds = table("Refunds", settings='tab = "Orders"\nwhere = "out"\ncolumns.Out = "out"')
    totals = summary('values = { In = "sum(In)", Out = "sum(Out)" }')
    world = World(config(source(), sales, refunds, totals))
    world.post({"id": "a", "in": 5})
    world.run()
    assert refreshed(world)[1:] == [["5", "0"]]
    world.post({"id": "b", "out": 2})
    world.run()
    assert refreshed(world)[1:] == [["5", "2"]]


@pytest.mark.parametrize("header", ["ccy", "txn_ccy", "Curr.", "CurrencyIsoCode", "Währung"])
def test_currencies_stay_apart_under_other_names_for_them(header):
    world = World(config() + summary('values.Sum = "sum(total)"'))
    world.post([{"id": c, "total": n, header: c} for c, n in (("USD", 10), ("JPY", 1000))])
    world.run()
    assert refreshed(world)[1:] == [["JPY", "1000"], ["USD", "10"]]


def test_a_persons_cells_stay_beside_their_group_as_groups_come_and_go():
    world = shop('by = ["Who"]\nvalues.Rows = "count()"', [("", who, "usd", 1) for who in "bd"])
    refreshed(world)
    world.person.add_column("Revenue", "Budget")
    world.person.type("Revenue", "C2", ["for b"], ["for d"])
    pay(world, *[("", who, "usd", 1) for who in "ace"])
    a, b, c, d, e = ["a", "1"], ["b", "1", "for b"], ["c", "1"], ["d", "1", "for d"], ["e", "1"]
    assert refreshed(world)[1:] == [a, b, c, d, e]
    world.person.type("Orders", "C2", ["e"])
    for _ in range(2):
        assert refreshed(world)[1:] == [a, c, d, ["e", "2"], ["b", "", "for b"]]
    world.person.type("Orders", "C2", ["b"])
    assert refreshed(world)[1:] == [a, b, c, d, e]


def test_a_persons_cell_stays_beside_its_month():
    world = shop('by = ["Paid:month"]\nvalues.Rows = "count()"', PAYMENTS[3:])
    refreshed(world)
    world.person.add_column("Revenue", "Budget")
    world.person.type("Revenue", "C2", [500])
    pay(world, PAYMENTS[1])
    assert refreshed(world)[1:] == [["2027-01", "1"], ["2027-02", "1", "500"]]


def test_the_count_of_rows_leaves_out_the_header_and_blank_rows():
    world = shop(SUM)
    world.person.insert("Orders", "ROWS", 2, 5)
    assert world.run_job("summary:Revenue").counts["rows"] == len(PAYMENTS)
