"""Whatever people do in the sheet, and whenever, values stay under their headers."""

import json
from types import SimpleNamespace

import pytest

from tests.support.world import World, config, source, table

COLUMNS = 'columns.Name = "name"\ncolumns.Total = "total"\n'
KEYED = 'key = "key"\nversion = "at"\n'
CHECKBOX = {"condition": {"type": "BOOLEAN"}}
ODD_TITLE = "'A1'!; \"It's\" 2027/ü"


def send(world, *numbers, at=1):
    bodies = [
        {"id": f"{n}-{at}", "key": f"k{n}", "at": at, "name": f"n{n}", "total": n * at}
        for n in numbers
    ]
    world.post(bodies)
    world.run()


def area(tab, **bounds):
    return {"sheetId": tab.person.id_of(tab.title), **bounds}


def sort(tab):
    tab.person.sort(tab.title, 2)


def filter_rows(tab):
    specs = [{"columnIndex": 1, "filterCriteria": {"hiddenValues": ["n2", "n3"]}}]
    tab.person.do(setBasicFilter={"filter": {"range": area(tab), "filterSpecs": specs}})


def hide_rows(tab):
    hidden = {"properties": {"hiddenByUser": True}, "fields": "hiddenByUser"}
    tab.person.do(
        updateDimensionProperties={"range": tab.person.span(tab.title, "ROWS", 2, 2), **hidden}
    )


def blank_rows(tab):
    tab.person.insert(tab.title, "ROWS", 2, 30)


def delete_row(tab):
    tab.person.delete(tab.title, "ROWS", 1)
    tab.deleted = 1


def totals_row(tab):
    tab.person.insert(tab.title, "ROWS", 4)
    tab.person.enter(tab.title, "A5", ["Total", "", "=SUM(1,2)"])
    tab.below = [{"ID": "Total", "Total": "=SUM(1,2)"}]


def notes_below(tab):
    tab.person.insert(tab.title, "ROWS", 4, 2)
    tab.person.type(tab.title, "A6", ["Checked in March", "by Jo"])
    tab.below = [{"ID": "Checked in March", "Name": "by Jo"}]


def rename_column(tab):
    tab.person.type(tab.title, "C1", ["Sum"])
    tab.renamed = {"Sum": "Total"}


def move_column(tab):
    tab.person.move_column(tab.title, 2, 0)


def insert_column(tab):
    tab.person.insert(tab.title, "COLUMNS", 2)
    tab.person.type(tab.title, "C1", ["Mine"], ["a"], ["b"])
    tab.mine = ["a", "b"]


def rename_tab(tab):
    tab.person.rename(tab.title, ODD_TITLE)
    tab.title = ODD_TITLE


def title_above(tab):
    tab.person.insert(tab.title, "ROWS", 0, 2)
    tab.person.type(tab.title, "A1", ["Our orders"])
    tab.header_row = 2


def own_column(tab):
    tab.person.add_column(tab.title, "Mine")
    tab.person.do(appendDimension=area(tab, dimension="ROWS", length=996))


def notes_to_row_1000(tab):
    own_column(tab)
    tab.mine = [f"note {n}" for n in range(999)]
    tab.person.type(tab.title, "D2", *([text] for text in tab.mine))


def checkboxes_to_row_1000(tab):
    own_column(tab)
    column = area(tab, startRowIndex=1, startColumnIndex=3, endColumnIndex=4)
    tab.person.do(setDataValidation={"range": column, "rule": CHECKBOX})
    tab.person.type(tab.title, "D3", [True])
    tab.mine = [True]


def array_formula_to_row_1000(tab):
    """The stand-in fills no array, so the formula's results are typed in under it."""
    own_column(tab)
    tab.mine = ["=ARRAYFORMULA(C2:C*2)", *[0.5] * 998]
    tab.person.enter(tab.title, "D2", *([value] for value in tab.mine))


def spelt(row):
    return json.dumps(row, sort_keys=True)


ACTIONS = [
    *(sort, filter_rows, hide_rows, blank_rows, delete_row, totals_row, notes_below),
    *(rename_column, move_column, insert_column, rename_tab, title_above),
    *(notes_to_row_1000, checkboxes_to_row_1000, array_formula_to_row_1000),
]


@pytest.mark.slow
@pytest.mark.parametrize("act", ACTIONS)
@pytest.mark.parametrize("keyed", [False, True], ids=["appended", "updated"])
def test_it_holds_between_batches_and_before_each_call_of_one(act, keyed):
    for moment in range(20):
        world, calls = World(config(source(), table(settings=COLUMNS + KEYED * keyed))), []
        tab = SimpleNamespace(
            person=world.person,
            title="Orders",
            header_row=0,
            renamed={},
            mine=[],
            below=[],
            deleted=0,
        )
        send(world, 1, 2, 3)

        def intercept(call, tab=tab, calls=calls, moment=moment):
            calls.extend([call] * (call.service == "sheets"))
            acts = call.service == "sheets" and len(calls) == moment + 1
            return call.after(lambda: act(tab)) if acts else call.perform()

        world.intercept = intercept
        send(world, *([2, 3, 4] if keyed else [4]), at=10)
        if len(calls) <= moment:
            break
        send(world, 5)
        rows = [
            {tab.renamed.get(h, h): v for h, v in row.items()}
            for row in world.person.rows(tab.title, "FORMULA", header_row=tab.header_row)
        ]
        mine = [value for row in rows if (value := row.pop("Mine", False))]
        totals = {1: 1, 2: 20 if keyed else 2, 3: 30 if keyed else 3, 4: 40, 5: 5}
        ids = {n: f"k{n}" if keyed else f"{n}-{10 if n == 4 else 1}" for n in totals}
        ours = [{"ID": ids[n], "Name": f"n{n}", "Total": totals[n]} for n in totals][tab.deleted :]
        found = [row for row in rows if row]
        assert sorted(map(spelt, found)) == sorted(map(spelt, ours + tab.below)), f"call {moment}"
        assert (mine, found[-1 - len(tab.below)]) == (tab.mine, ours[-1]), f"before call {moment}"
        assert rows.index(ours[-1]) < 40
    assert (3 if keyed else 2) <= moment < 19  # an append makes two calls


def test_a_formula_from_the_configuration_refers_to_its_own_row_wherever_the_columns_are():
    formula = "columns.Gross = { formula = '=IF({ID}=\"\", {1,2}, {Total}*1.2+Z{row})' }"
    world = World(config(source(), table(settings=COLUMNS + KEYED + formula)))
    send(world, 1)
    world.on_write(lambda call: call.after(lambda: world.person.move_column("Orders", 3, 0)))
    send(world, 2)
    send(world, 2, at=2)
    assert [row["Total"] for row in world.person.rows("Orders")] == [1, 4]
    row = len(world.person.grid("Orders"))
    entered = {"formulaValue": f'=IF(B{row}="", {{1,2}}, D{row}*1.2+Z{row})'}
    assert world.person.cell("Orders", f"A{row}")["userEnteredValue"] == entered
    assert (world.run_job("reconcile").status, world.found()) == ("succeeded", [])


def answering(status, message):
    def break_it(world):
        body = json.dumps({"error": {"code": status, "message": message}}).encode()
        world.intercept = lambda call: (status, body) if "/book" in call.url else call.perform()
        return lambda: setattr(world, "intercept", lambda call: call.perform())

    return break_it


def protect_a_range(world):
    cells = {"sheetId": world.person.id_of("Orders"), "startColumnIndex": 2, "endColumnIndex": 3}
    world.person.do(addProtectedRange={"protectedRange": {"range": cells, "protectedRangeId": 5}})
    return lambda: world.person.do(deleteProtectedRange={"protectedRangeId": 5})


def fill_up(world):
    world.person.insert("Sheet1", "COLUMNS", 0, 4)
    return lambda: world.person.delete("Sheet1", "COLUMNS", 0, 20)


def delete_and_undo(what):
    def break_it(world):
        undo = world.save_version()
        if what == "tab":
            world.person.do(deleteSheet={"sheetId": world.person.id_of("Orders")})
        else:
            world.person.delete("Orders", "COLUMNS", 0)
        return undo

    return break_it


@pytest.mark.slow
@pytest.mark.parametrize(
    ("break_it", "cause", "fix"),
    [
        (delete_and_undo("tab"), "tab_deleted", "Undo that"),
        (delete_and_undo("id"), "id_column_deleted", "Undo that"),
        (protect_a_range, "sheet_refuses", "protected"),
        (answering(403, "The caller does not have permission"), "sheet_denied", "Share"),
        (answering(403, "Google Sheets API ... is disabled"), "sheet_denied", "API is enabled"),
        (answering(400, "The document must not be an Office file."), "sheet_unsupported", ".xlsx"),
        (fill_up, "sheet_refuses", "full"),
    ],
)
@pytest.mark.parametrize("keyed", [False, True], ids=["appended", "updated"])
def test_a_broken_sheet_opens_one_problem_and_its_rows_follow_the_fix(
    logged, break_it, cause, fix, keyed
):
    other = source("till", settings='id = "id"\nspreadsheet = "other"') + table("Sales", "till")
    world = World(
        config(source(), table(settings=COLUMNS + KEYED * keyed), other), cell_limit=30_013
    )
    send(world, 1, 2)
    mend = break_it(world)
    world.post({"id": 1}, "till")
    send(world, 2, 3, 4, at=10)
    assert [line["cause"] for line in logged if line["severity"] == "ERROR"] == [cause]
    [problem] = world.documents("problems")
    assert (fix in problem["fix"], world.person_in("other").ids("Sales")) == (True, ["1"])
    assert "held" not in world.states().values()
    mend()
    world.run()
    totals = [row["Total"] for row in world.person.rows("Orders")]
    assert (totals, world.problems()) == ([1, *[2] * (not keyed), 20, 30, 40], [])


def test_it_warns_at_80_percent_of_the_cell_limit():
    world = World(config(source(), table(settings=COLUMNS)) + "[tuning]\ncell_limit = 32_517")
    for numbers, problems in (([1, 2], []), ([3], ["sheet_nearly_full"])):
        send(world, *numbers)
        world.sweep()
        assert world.problems() == problems
    world.person.delete("Sheet1", "ROWS", 1, 900)
    world.run_job("inspect:book")
    world.sweep()
    assert world.problems() == []
