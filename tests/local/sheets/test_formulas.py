"""Formulas in the stand-in: their results, their references, and their spelling in a locale."""

import pytest

from sheethook.local.sheets import snapshot
from tests.support.sheets_client import (
    add_tab,
    box,
    columns,
    delete,
    insert,
    move,
    refused,
    rows,
    sort,
)

NO_ANSWER = "#NAME? (The Sheets stand-in cannot work out {}. Google may.)"


@pytest.fixture
def api(api):
    api.put("A1", [["Total"], [1], [2], [3]])
    return api


def enter(api, a1, *formulas):
    api.put(a1, [[formula] for formula in formulas], "USER_ENTERED")


def formulas(api, a1="Sheet1"):
    return [cell for row in api.read(a1, "FORMULA") for cell in row if str(cell).startswith("=")]


def set_locale(api, name):
    api.batch({"updateSpreadsheetProperties": {"properties": {"locale": name}, "fields": "locale"}})


@pytest.mark.parametrize(
    ("formula", "result"),
    [
        ("=SUM(A2:A4)", 6),
        ("=sum(a3:a)", 5),
        ("=COUNTA(A:A)", 4),
        ("=ROUND(A2/3; 2)", 0.33),
        ('=A1&" A2"', "Total A2"),
        ("=A2>1", False),
        ("=LET(x, A3, x*x)", 4),
        ("=Sheet1!A4*10%", pytest.approx(0.3)),
        ("=1/0", "#DIV/0!"),
        ("=IFERROR(1/0, 7)", 7),
        ("=C1", "#REF!"),
        ("=Gone!A1", "#REF!"),
        ("=1+", "#ERROR! (Formula parse error.)"),
        ("=1)", "#ERROR! (Formula parse error.)"),
        ("=A2*1,5", "#ERROR! (Formula parse error.)"),
    ],
)
def test_a_formula_is_worked_out(api, formula, result):
    enter(api, "C1", formula)
    assert api.read("C1") == [[result]]
    assert formulas(api) == [formula.replace(";", ",")]


def test_an_error_cell_has_its_type_and_text(api):
    enter(api, "C1", "=NA()")
    [[cell]] = api.cells("C1", "effectiveValue,formattedValue")
    assert cell == {"effectiveValue": {"errorValue": {"type": "N_A"}}, "formattedValue": "#N/A"}


def test_a_result_follows_a_change_and_not_one_that_was_refused(api):
    enter(api, "C1", "=SUM(A2:A4)")
    assert api.read("C1") == [[6]]
    api.put("A2", [[11]])
    with refused("No grid"):
        api.batch(delete(rows(1, 2)), delete(rows(1, 2) | {"sheetId": 9}))
    assert (api.read("C1"), formulas(api)) == ([[16]], ["=SUM(A2:A4)"])


@pytest.mark.parametrize(
    ("formula", "lacking"),
    [
        ('=QUERY(A1:A4, "select A")', "QUERY"),
        ('=IFERROR(SPLIT(A1, "T"), "none")', "SPLIT"),
        ("=IFERROR(ROUND(A2), 0)", "this formula"),
        ('=IFERROR(INDIRECT("A2:A"), 0)', "INDIRECT"),
        ("=IFERROR(Rate, 0)", "RATE"),
        ("=SUM(Orders[Total])", "ORDERS[TOTAL]"),
        ("=A2:A4*2", "a result of several cells"),
    ],
)
def test_what_the_library_lacks_is_said_there_and_in_each_cell_that_depends_on_it(
    api, formula, lacking
):
    enter(api, "C1", formula)
    enter(api, "E1", "=IFERROR(C1, 0)", "=COUNT(E1:E1)", "=C2", "=A2")
    unknown = [NO_ANSWER.format(lacking)]
    assert api.read("C1", "FORMATTED_VALUE") == [unknown]
    assert api.read("E1:E4") == [unknown, unknown, unknown, [1]]


@pytest.mark.parametrize(
    ("change", "after"),
    [
        (insert(rows(2, 4)), "=SUM(A2:A6)+$A$6+SUM(A2:A)"),
        (insert(rows(4, 5)), "=SUM(A2:A4)+$A$4+SUM(A2:A)"),
        (insert(rows(1, 2)), "=SUM(A3:A5)+$A$5+SUM(A3:A)"),
        (insert(columns(0, 1)), "=SUM(B2:B4)+$B$4+SUM(B2:B)"),
        (delete(rows(3, 4)), "=SUM(A2:A3)+#REF!+SUM(A2:A)"),
        (delete(rows(1, 4)), "=SUM(#REF!)+#REF!+SUM(A2:A)"),
        (move(columns(0, 1), 2), "=SUM(B2:B4)+$B$4+SUM(B2:B)"),
        (
            {"cutPaste": {"source": box(3, 4, 0, 1), "destination": {"columnIndex": 5}}},
            "=SUM(A2:A4)+$F$1+SUM(A2:A)",
        ),
    ],
)
def test_references_follow_their_cells(api, change, after):
    enter(api, "C9", "=SUM(A2:A4)+$A$4+SUM(A2:A)")
    api.batch(change)
    assert formulas(api) == [after]


def test_references_from_another_tab_follow_its_rows_and_its_title(api):
    api.batch(add_tab("Other"))
    enter(api, "Other!A1", '=Sheet1!A4&B4&"A4"')
    rename = {"properties": {"title": "It's"}, "fields": "title"}
    api.batch(insert(rows(0, 1)), {"updateSheetProperties": rename})
    assert formulas(api, "Other") == ["='It''s'!A5&B4&\"A4\""]
    assert api.read("Other") == [["3A4"]]


def test_a_sort_goes_by_results_and_each_formula_keeps_to_its_row(api):
    enter(api, "B2", "=-A2", "=-A3", "=-A4")
    api.batch(sort(box(1), column=1))
    assert api.read("A2:B4") == [[3, -3], [2, -2], [1, -1]]


def test_a_formula_is_read_and_shown_in_the_locale(api):
    enter(api, "C1", '=SUM({1.5,2},1)&",."')
    set_locale(api, "de_DE")
    assert formulas(api) == ['=SUM({1,5\\2};1)&",."']
    enter(api, "C1", "=ROUND(A3*1,55;1)", "=A3*1.5", "=MAX(A2,A3)", "=MAX(1,5)")
    assert api.read("C1:C4", "FORMATTED_VALUE") == [["3,1"], ["#ERROR!"], ["#ERROR!"], ["1,5"]]


def test_a_saved_spreadsheet_keeps_its_formulas(api):
    enter(api, "C1", "=A4*2", "=1+")
    before = api.everything()
    api.sheets._books["book"] = snapshot.load(snapshot.dump(api.sheets._books["book"]))
    assert api.everything() == before
