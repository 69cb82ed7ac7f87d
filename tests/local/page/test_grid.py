import pytest

from sheethook.errors import UserError
from sheethook.local.page import editing, grid
from sheethook.local.page.editing import Typed
from tests.support.sheets_client import ID, Client, box, columns, number_format, resize, set_book


@pytest.fixture
def api():
    return Client()


def view(api, *blocks):
    with grid.looking_at(api.sheets, ID, 0) as (book, tab):
        return grid.view(book, tab, blocks or [0])


def cells(api, row=0):
    return view(api)["blocks"][0][row]["cells"]


def enter(api, text, **settings):
    editing.enter(api.sheets, Typed(book=ID, tab=0, text=text, **settings))


def test_a_cell_shows_its_result_and_keeps_what_was_entered(api):
    api.put("A1", [["1,234.50", "=A1*2", "=1/0", "TRUE"]], "USER_ENTERED")
    assert cells(api)[:5] == [
        {"text": "1,234.50", "entered": "1234.5", "kind": "number"},
        {"text": "2469", "entered": "=A1*2", "kind": "number"},
        {"text": "#DIV/0!", "entered": "=1/0", "kind": "error"},
        {"text": "TRUE", "kind": "boolean"},
        {},
    ]


@pytest.mark.parametrize("locale", ["en_US", "de_DE"])
def test_entering_again_what_a_cell_offers_for_editing_changes_nothing(api, locale):
    values = ["=SUM(A:A)", "007", "'quoted", "TRUE", "2026-03-04", "a\nb", 0.125, False, 46085.5]
    api.batch(set_book(locale=locale), number_format(box(0, 1, 8, 9), "DATE", "d mmm"))
    api.put("A1", [values])
    for column, cell in enumerate(cells(api)[: len(values)]):
        enter(api, cell.get("entered", cell["text"]), column=column)
    assert api.read() == [values]


def test_a_typed_table_gives_its_columns_their_looks(api):
    api.put("A1", [["Day", "At", "Paid", "Done"], [46085, 46085.5, 5, True], [46086]])
    kinds = ["DATE", "DATE_TIME", "CURRENCY", "BOOLEAN"]
    typed = [{"columnIndex": index, "columnType": kind} for index, kind in enumerate(kinds)]
    api.batch({"addTable": {"table": {"range": box(0, 2, 0, 4), "columnProperties": typed}}})
    shown = [cell["text"] for cell in cells(api, 1)[:3]]
    assert shown == ["3/4/2026", "3/4/2026 12:00:00", "$5.00"]
    assert [cells(api, row)[3].get("kind") for row in range(3)] == [None, "checkbox", None]
    assert cells(api, 2)[0]["text"] == "46086"  # which is under the Table


def test_a_view_has_true_widths_no_hidden_column_and_only_the_rows_asked_for(api):
    def set_columns(span, **properties):
        change = {"range": span, "properties": properties, "fields": ",".join(properties)}
        return {"updateDimensionProperties": change}

    api.batch(
        resize(rowCount=120, columnCount=3, frozenRowCount=1),
        set_columns(columns(0, 1), hiddenByUser=True),
        set_columns(columns(1, 2), pixelSize=37),
    )
    found = view(api, 0, 2, 9)
    assert [(one["letter"], one["width"]) for one in found["columns"]] == [("B", 37), ("C", 100)]
    assert [row["index"] for row in found["frozen"]] == [0]
    rows = {number: [row["index"] for row in block] for number, block in found["blocks"].items()}
    assert rows == {0: list(range(1, 50)), 2: list(range(100, 120))}


def test_pasted_cells_are_parted_as_a_spreadsheet_copies_them(api):
    api.batch(resize(rowCount=2, columnCount=1))
    enter(api, 'SKU\tCost\r\n"Mug\nlarge"\t4.50\r\n12" pot\t\r\n', is_pasted=True)
    assert api.read() == [["SKU", "Cost"], ["Mug\nlarge", 4.5], ['12" pot']]


def test_quotes_in_pasted_cells_are_kept_and_swallow_no_rows(api):
    enter(api, '"Big" loaf\t1\n"open\t2\nBun\t3\n"a ""b""\tc"\t4', is_pasted=True)
    assert api.read() == [['"Big" loaf', 1], ['"open', 2], ["Bun", 3], ['a "b"\tc', 4]]


def test_an_empty_cell_in_a_pasted_column_clears_the_one_there(api):
    api.put("A1", [[1], [2], [3], [4]])
    enter(api, "5\n\n7\n", is_pasted=True)
    assert api.read() == [[5], [], [7], [4]]


def test_typing_does_not_replace_what_came_meanwhile(api):
    api.put("A1", [["a new row"]])
    with pytest.raises(UserError, match="A1 changed while you were typing"):
        enter(api, "mine", was="")
    assert api.read() == [["a new row"]]


def test_a_tab_whose_name_is_taken_is_refused_in_plain_words(api):
    with pytest.raises(UserError, match=r'^A sheet with the name "sheet1" already exists'):
        editing.add_tab(api.sheets, ID, "sheet1")


def test_a_column_and_rows_are_added_at_the_end(api):
    for dimension in ("COLUMNS", "ROWS"):
        editing.grow(api.sheets, editing.Selected(book=ID, tab=0), dimension)
    found = view(api)
    assert (found["columns"][-1]["letter"], found["height"]) == ("AA", 1100)
