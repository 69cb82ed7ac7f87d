"""Values land under their own headers, whatever a person does to the tab."""

import itertools

import pytest

from tests.support.world import Died, World, config, source, table

COLUMNS = 'columns.Name = "name"\ncolumns.Total = "total"'


def row(number):
    return {"ID": f"e{number}", "Name": f"n{number}", "Total": number}


def send(world, *numbers):
    world.post([{"id": f"e{n}", "name": f"n{n}", "total": n} for n in numbers])
    world.run()


@pytest.fixture
def world():
    world = World(config(source(), table(settings=COLUMNS)))
    send(world, 1, 2)
    return world


def add_own_column(person, at=1):
    person.insert("Orders", "COLUMNS", at)
    person.type("Orders", f"{'ABCD'[at]}1", ["Mine"], ["typed"])


EDITS = {
    "sort": lambda person: person.sort("Orders", 2),
    "move a column": lambda person: person.move_column("Orders", 2, 1),
    "move the id column": lambda person: person.move_column("Orders", 0, 3),
    "insert a column": add_own_column,
    "insert a first column": lambda person: add_own_column(person, 0),
    "insert blank rows": lambda person: person.insert("Orders", "ROWS", 2, 50),
    "delete a row": lambda person: person.delete("Orders", "ROWS", 2),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("moment", ["between batches", "before the write", "after the write"])
@pytest.mark.parametrize("heard", [True, False])
def test_an_edit_at_any_moment_leaves_each_value_under_its_header(world, edit, moment, heard):
    def at(now):
        if moment == now:
            EDITS[edit](world.person)

    def write(call):
        at("before the write")
        reply = call.perform()
        at("after the write")
        return reply if heard else call.time_out()

    at("between batches")
    world.on_write(write)
    send(world, 3, 4)
    rows = sorted(world.person.rows("Orders"), key=lambda found: found["ID"])
    assert rows[0].pop("Mine", None) == (
        "typed" if edit.endswith("column") and "insert" in edit else None
    )
    assert rows == [row(n) for n in (1, 2, 3, 4) if (edit, n) != ("delete a row", 2)]


def test_misplaced_rows_are_cleared_by_tag_though_sorted_and_typed_in_meanwhile(world):
    def write(call):
        add_own_column(world.person)
        reply = call.perform()
        world.person.type("Orders", "D4", ["noted"])
        return reply

    world.on_write(write)
    for method in ("batchUpdateByDataFilter", "batchUpdate"):
        matches = lambda c, m=method: c.method == m and not c.writes_rows  # noqa: E731
        world.once(matches, lambda c: (world.person.sort("Orders", 0), c.perform())[1])
    send(world, 3, 4)
    rows = sorted(world.person.rows("Orders"), key=lambda found: found.get("ID", ""))
    assert rows == [{"Total": "noted"}, row(1) | {"Mine": "typed"}, row(2), row(3), row(4)]


@pytest.mark.parametrize("before_call", range(9))
def test_a_second_move_at_any_call_of_the_repair_leaves_no_stray_cell(world, before_call):
    """The calls find the ids, tag the rows, read and confirm them twice, clear, and verify."""
    calls = itertools.count()

    def write(call):
        add_own_column(world.person)
        world.once(lambda c: c.service == "sheets" and next(calls) == before_call, move_again)
        return call.perform()

    def move_again(call):
        world.person.move_column("Orders", 0, 4)
        return call.perform()

    world.on_write(write)
    send(world, 3, 4)
    assert next(calls) > before_call
    assert world.person.rows("Orders") == [row(1) | {"Mine": "typed"}, row(2), row(3), row(4)]


def test_a_column_that_comes_and_goes_around_the_clearing_leaves_no_stray_cell(world):
    def clear(call):
        world.person.insert("Orders", "COLUMNS", 2)
        world.once(lambda later: later.method.startswith("get"), undo)
        return call.perform()

    def undo(call):
        world.person.delete("Orders", "COLUMNS", 2)
        return call.perform()

    world.on_write(lambda call: (add_own_column(world.person), call.perform())[1])
    world.once(lambda call: call.method == "batchUpdateByDataFilter", clear)
    send(world, 3)
    assert world.person.rows("Orders")[1:] == [row(2), row(3)]


def test_a_stray_value_that_was_typed_over_does_not_hide_its_row(world):
    def write(call):
        add_own_column(world.person, 2)
        call.perform()
        world.person.type("Orders", "C4", ["over it"])
        raise Died

    world.on_write(write)
    send(world, 3)
    assert world.person.rows("Orders")[2:] == [row(3), {"Mine": "over it"}]


def test_rows_once_cleared_are_written_again_even_if_the_cause_is_undone():
    def cleared(call):
        call.perform()
        world.person.type("Orders", "C1", ["Total"])
        raise Died

    world = World(config(source(), table(settings=COLUMNS)))
    world.person.add_tab("Orders")
    world.person.type("Orders", "A1", ["ID", "Name", "Total"])
    world.on_write(lambda call: (world.person.type("Orders", "C1", ["Sum"]), call.perform())[1])
    world.once(lambda call: call.method == "batchUpdateByDataFilter", cleared)
    send(world, 1)
    assert world.person.rows("Orders") == [row(1)]


def test_a_tagging_that_lands_late_does_not_undo_a_later_one(world):
    def clear(call):
        late[0].perform()
        return call.perform()

    late = []
    world.on_write(lambda call: (add_own_column(world.person), call.perform())[1])
    world.once(
        lambda c: c.method == "batchUpdate" and not c.writes_rows,
        lambda c: late.append(c) or c.time_out(),
    )
    world.once(lambda call: call.method == "batchUpdateByDataFilter", clear)
    send(world, 3)
    assert world.person.rows("Orders")[1:] == [row(2), row(3)]


def test_another_sources_row_with_the_same_id_is_not_cleared():
    shared = 'tab = "Orders"\ncolumns.Name = "name"\ncolumns.A = "a"\ncolumns.B = "b"'
    world = World(
        config(source(), source("till"), table(settings=shared), table("T", "till", shared))
    )
    world.post({"id": 7, "name": "till", "a": 1, "b": 1}, "till")
    world.run()
    world.on_write(lambda call: (world.person.move_column("Orders", 3, 2), call.perform())[1])
    world.post({"id": 7, "name": "shop", "a": 1, "b": 30})
    world.run()
    assert world.person.rows("Orders") == [
        {"ID": "7", "Name": "till", "A": 1, "B": 1},
        {"ID": "7", "Name": "shop", "A": 1, "B": 30},
    ]


def test_rows_do_not_stay_above_a_header_that_a_title_has_just_pushed_down(world):
    world.on_write(lambda call: (world.person.insert("Orders", "ROWS", 0, 4), call.perform())[1])
    send(world, 3)
    assert [line[0] for line in world.person.grid("Orders") if line] == ["ID", "e1", "e2", "e3"]


@pytest.mark.slow
def test_only_the_tab_that_moved_is_written_again():
    world = World(config(source(), table(settings=COLUMNS), table("Copy", settings=COLUMNS)))
    send(world, 1)
    world.on_write(lambda call: (world.person.move_column("Orders", 2, 1), call.perform())[1])
    send(world, *range(2, 1200))
    assert (
        world.person.rows("Orders") == world.person.rows("Copy") == list(map(row, range(1, 1200)))
    )


def test_a_renamed_tab_and_column_are_followed(world):
    world.person.type("Orders", "B1", ["Customer"])
    world.person.rename("Orders", "It's A1")
    send(world, 3)
    assert world.person.rows("It's A1")[-1] == {"ID": "e3", "Customer": "n3", "Total": 3}
    assert "Orders" not in world.person.tabs()


def test_a_new_tab_label_in_the_configuration_retitles_the_tab(world):
    world.deploy(config(source(), table(settings=f'tab = "Sales"\n{COLUMNS}')))
    send(world, 3)
    assert world.person.rows("Sales") == [row(1), row(2), row(3)]


def test_a_new_column_finds_the_header_under_a_title(world):
    world.person.insert("Orders", "ROWS", 0, 2)
    world.person.type("Orders", "A1", ["Our orders"])
    world.deploy(config(source(), table(settings=f'{COLUMNS}\ncolumns.Again = "name"')))
    send(world, 3)
    assert world.person.rows("Orders", header_row=2) == [row(1), row(2), row(3) | {"Again": "n3"}]


def test_rows_follow_the_last_record_and_not_a_total_or_a_long_column(world):
    world.person.insert("Orders", "ROWS", 3, 997)
    world.person.insert("Orders", "COLUMNS", 3)
    world.person.type("Orders", "D1", ["Done"], *[[False]] * 999)
    world.person.type("Orders", "B5", ["Sum", 3])
    send(world, 3)
    assert world.person.grid("Orders")[3:6] == [
        ["e3", "n3", 3],
        ["", "", "", False],
        ["", "Sum", 3, False],
    ]


def test_a_blank_tab_is_used_from_its_first_cell():
    world = World(config(source(), table("Sheet1", settings=COLUMNS)))
    send(world, 1)
    send(world, 2)
    assert world.person.grid("Sheet1") == [
        ["ID", "Name", "Total"],
        ["e1", "n1", 1],
        ["e2", "n2", 2],
    ]
    assert world.person.tabs()["Sheet1"]["gridProperties"]["frozenRowCount"] == 1


@pytest.mark.parametrize("raced", [False, True])
def test_a_filled_tab_is_matched_by_header_and_written_below_its_rows(raced):
    world = World(config(source(), table(settings=COLUMNS)))
    world.person.add_tab("Orders")
    world.person.type("Orders", "A1", [" total", "Mine", "NAME"], [9, "typed", "old"])
    if raced:
        world.on_write(lambda call: (world.person.move_column("Orders", 1, 0), call.perform())[1])
    send(world, 1)
    world.person.type("Orders", "C1", ["Renamed"])
    send(world, 2)
    assert world.person.rows("Orders") == [
        {" total": 9, "Mine": "typed", "Renamed": "old"},
        *({" total": n, "Renamed": f"n{n}", "ID": f"e{n}"} for n in (1, 2)),
    ]


def test_tables_that_share_a_tab_share_columns_by_header():
    sales = 'tab = "Ledger"\nwhere = "total > `1`"\ncolumns.Total = "total"'
    back = 'columns.Back = { from = "total", header = "Total" }'
    other = f'tab = "Ledger"\nwhere = "total == `1`"\n{back}'
    world = World(
        config(source(), table("Sales", settings=sales), table("Refunds", settings=other))
    )
    send(world, 1, 2)
    send(world, 3)
    assert world.person.grid("Ledger") == [["ID", "Total"], ["e1", 1], ["e2", 2], ["e3", 3]]


def test_a_new_column_beside_checkboxes_is_blank_in_the_older_rows(world):
    world.person.add_column("Orders", "Approved")
    boxes = {"sheetId": world.person.id_of("Orders"), "startRowIndex": 1, "startColumnIndex": 3}
    rule = {"condition": {"type": "BOOLEAN"}}
    world.person.do(setDataValidation={"range": boxes | {"endColumnIndex": 4}, "rule": rule})
    world.deploy(config(source(), table(settings=f'{COLUMNS}\ncolumns.Again = "name"')))
    send(world, 3)
    assert [one.get("Again", "") for one in world.person.rows("Orders")[:3]] == ["", "", "n3"]


def test_a_new_column_does_not_take_its_neighbours_date_format():
    when = 'columns.When = { from = "received_at()", type = "date" }'
    world = World(config(source(), table(settings=when)))
    send(world, 1)
    world.deploy(config(source(), table(settings=f'{when}\ncolumns.Total = "total"')))
    send(world, 2)
    assert world.person.rows("Orders", "FORMATTED_VALUE")[1]["Total"] == "2"


def test_a_column_that_stops_being_a_date_stops_showing_dates():
    world = World(config(source(), table(settings='columns.V = { from = "total", type = "date" }')))
    send(world, 1_800_000_000)
    world.deploy(config(source(), table(settings='columns.V = "total"')))
    send(world, 42)
    shown = [found["V"] for found in world.person.rows("Orders", "FORMATTED_VALUE")]
    assert shown == ["2027-01-15", "42"]


def test_a_new_field_does_not_take_over_a_column_that_a_person_added():
    world = World()
    send(world, 1)
    world.person.insert("Orders", "COLUMNS", 4)
    world.person.type("Orders", "E1", ["Status"])
    world.post({"id": 2, "status": "paid"})
    world.run()
    assert world.person.rows("Orders")[1] == {"ID": "2", "id": 2, "status": "paid"}


def test_a_tab_that_was_cleared_whole_gets_its_headers_back(world):
    world.person.call("POST", "/values/Orders:clear")
    send(world, 3)
    send(world, 4)
    assert world.person.grid("Orders") == [
        ["ID", "Name", "Total"],
        ["e3", "n3", 3],
        ["e4", "n4", 4],
    ]
