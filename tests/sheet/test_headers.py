"""Values follow a column that was cut and pasted, and a deleted header returns."""

import json

import pytest

from sheethook.sheet.headers import watch
from tests.support.summed_orders import COLUMNS, KEYED, SUMMARY, rows, send, shop, summed
from tests.support.world import World, config, die, source, table

ID, NAME, STATUS, TOTAL = range(4)


def reconciled(world):
    assert world.run_job("reconcile").status == "succeeded"
    return world.found()


def cut_and_reuse(person):
    person.cut_to_end("Orders", TOTAL)
    person.type("Orders", "D1", ["Notes"])


def cut_and_delete(person, column=TOTAL):
    person.cut_to_end("Orders", column)
    person.delete("Orders", "COLUMNS", column)


def sort_the_header_in(person):
    source = person.span("Orders", "ROWS", 0)
    person.do(moveDimension={"source": source, "destinationIndex": 3})


ACTS = {
    "swap": lambda person: person.swap_columns("Orders", NAME, STATUS),
    "swap the ids": lambda person: person.swap_columns("Orders", ID, TOTAL),
    "cut": lambda person: person.cut_to_end("Orders", TOTAL),
    "cut the ids": lambda person: person.cut_to_end("Orders", ID),
    "cut all but the last row": lambda person: person.cut_to_end("Orders", TOTAL, rows=3),
    "cut and reuse": cut_and_reuse,
    "cut and delete": cut_and_delete,
    "cut the ids and delete": lambda person: cut_and_delete(person, ID),
    "delete the header": lambda person: person.delete_header("Orders"),
    "clear the header": lambda person: person.type("Orders", "A1", [""] * 4),
    "clear one header": lambda person: person.type("Orders", "D1", [""]),
    "sort the header in": sort_the_header_in,
}


@pytest.mark.slow
@pytest.mark.parametrize("act", ACTS)
@pytest.mark.parametrize("first", ["append", "update", "summary", "reconcile"])
def test_whatever_comes_first_finds_each_value_under_its_header(act, first):
    world, totals = shop(keyed=first == "update"), {1: 10, 2: 20, 3: 30}
    ACTS[act](world.person)
    if first == "summary":
        assert summed(world) == [[60]]
    if first == "reconcile":
        assert reconciled(world) == []
    if first == "update":
        send(world, {2: 25}, at=2)
        totals[2] = 25
    send(world, {4: 700, 5: 800})
    totals |= {4: 700, 5: 800}
    assert world.person.rows("Orders") == rows(totals)
    assert summed(world) == [[sum(totals.values())]]
    assert (reconciled(world), world.problems(), world.person.notes("Orders")) == ([], [], [])


@pytest.mark.parametrize("act", ["swap", "swap the ids", "cut the ids", "delete the header"])
@pytest.mark.parametrize("keyed", [False, True], ids=["appended", "updated"])
def test_it_holds_just_before_a_write_of_new_rows(act, keyed):
    world = shop(keyed=keyed)
    world.person.insert("Orders", "ROWS", 4, 5)
    world.on_write(lambda call: call.after(lambda: ACTS[act](world.person)))
    send(world, {4: 40})
    assert summed(world) == [[100]]
    assert world.person.rows("Orders") == rows({1: 10, 2: 20, 3: 30, 4: 40})


@pytest.mark.slow
@pytest.mark.parametrize("act", ["swap", "cut all but the last row", "delete the header"])
def test_a_worker_may_die_at_any_call_of_the_mending(act):
    for moment in range(100):
        world, calls = shop(), []
        ACTS[act](world.person)
        world.once(lambda c, calls=calls, n=moment: calls.append(c) or len(calls) > n, die)
        world.run_job("summary:Sum")
        if len(calls) <= moment:
            break
        assert world.person.rows("Orders") == rows({1: 10, 2: 20, 3: 30}), f"call {moment}"
        assert world.person.grid("Sum")[1:] == [[60]], f"call {moment}"
    assert 15 < moment < 99


def test_a_cut_column_is_followed_though_its_old_place_is_filled_with_numbers():
    world = shop()
    world.person.cut_to_end("Orders", TOTAL)
    world.person.type("Orders", "D1", ["Boxes"], [1], [2], [3])
    send(world, {4: 40})
    assert world.person.grid("Orders")[-1] == ["k4", "n4", "paid", "", 40]


@pytest.mark.parametrize("cell", ["D2", "D3"], ids=["beside a record", "under the records"])
def test_an_empty_column_that_is_cut_is_followed_though_its_old_place_is_typed_in(cell):
    world = World(config(source(), table(settings=COLUMNS + KEYED)))
    send(world, {1: None})
    cut_and_reuse(world.person)
    world.person.type("Orders", cell, ["call back"])
    send(world, {1: 10, 2: 20}, at=2)
    found = world.person.rows("Orders")
    assert [row["Total"] for row in found if row.get("ID")] == [10, 20]
    assert [row["Notes"] for row in found if row.get("Notes")] == ["call back"]


@pytest.mark.parametrize("seen_between", [False, True])
@pytest.mark.parametrize("cut", [lambda person: person.cut_to_end("Orders", TOTAL), cut_and_reuse])
def test_a_column_that_is_renamed_and_cut_is_followed(seen_between, cut):
    world = shop()
    world.person.type("Orders", "D1", ["Amount"])
    if seen_between:
        summed(world)
    cut(world.person)
    send(world, {4: 40})
    assert world.person.rows("Orders") == rows({1: 10, 2: 20, 3: 30, 4: 40}, "Amount")


@pytest.mark.parametrize("own", [[12, 24, 36], [10, 20, 30]], ids=["their own", "a copy"])
@pytest.mark.parametrize("header", ["Total", "Net"], ids=["kept", "renamed"])
def test_another_column_with_its_header_does_not_take_its_values(own, header):
    world = shop()
    world.person.insert("Orders", "COLUMNS", 0)
    world.person.type("Orders", "A1", ["Total"], *([value] for value in own))
    world.person.type("Orders", "E1", [header])
    send(world, {4: 40})
    assert world.person.grid("Orders")[-1] == ["", "k4", "n4", "paid", 40]
    assert summed(world) == [[100]]


@pytest.mark.parametrize(
    "header", [["ID", "Status", "Name", "Total"], ["Nummer", "Naam", "Stand", "Totaal"]]
)
def test_headers_that_are_only_typed_over_keep_their_columns(header):
    world = shop()
    world.person.type("Orders", "A1", header)
    send(world, {4: 40})
    grid = world.person.grid("Orders")
    assert (grid[0], grid[-1], len(grid)) == (header, ["k4", "n4", "paid", 40], 5)


def test_a_column_that_is_pasted_over_comes_back_at_the_far_end():
    world = shop()
    world.person.cut_and_paste("Orders", TOTAL, NAME)
    send(world, {4: 40})
    assert world.person.rows("Orders")[2:] == [
        {"ID": "k3", "Status": "paid", "Total": 30},
        *rows({4: 40}),
    ]


def test_a_deleted_header_returns_under_its_title_as_it_was_last_spelt():
    world = shop()
    world.person.insert("Orders", "ROWS", 0, 2)
    world.person.type("Orders", "A1", ["Orders 2027"])
    world.person.type("Orders", "D3", ["Amount"])
    summed(world)
    world.person.delete_header("Orders", row=2)
    assert summed(world) == [[60]]
    assert world.person.rows("Orders", header_row=2) == rows({1: 10, 2: 20, 3: 30}, "Amount")


def test_a_deleted_header_returns_above_rows_that_were_there_before_us():
    world = World(config(source(), table(settings=COLUMNS), SUMMARY))
    world.person.make_tab("Orders", ["Name", "Status", "Total"], ["old", "paid", 5])
    send(world, {1: 10})
    world.person.delete_header("Orders")
    assert summed(world) == [[15]]
    assert world.person.rows("Orders")[0] == {"Name": "old", "Status": "paid", "Total": 5}


@pytest.mark.parametrize("value", ["x", "extra"])
@pytest.mark.parametrize("old_rows", [[], [["old", "old", 5]]])
def test_a_header_that_is_deleted_as_a_column_is_added_leaves_no_header_in_a_row(value, old_rows):
    world = World()
    world.person.make_tab("Orders", ["ID", "id", "total"], *old_rows)
    world.post({"id": "a", "total": 1})
    world.run()
    world.on_write(lambda call: call.after(lambda: world.person.delete_header("Orders")))
    for body in ({"id": "b", "total": 2, "extra": value}, {"id": "c", "total": 3}):
        world.post(body)
        world.run()
    assert [row for row in world.person.grid("Orders") if row] == [
        ["ID", "id", "total", "extra"],
        *old_rows,
        ["a", "a", 1],
        ["b", "b", 2, value],
        ["c", "c", 3],
    ]


def test_a_new_columns_value_that_reads_as_its_header_stays_when_the_header_is_deleted():
    world = World()
    for body in ({"id": "a"}, {"id": "b", "paid": "paid"}):
        world.post(body)
        world.run()
    world.person.delete_header("Orders")
    world.post({"id": "c"})
    world.run()
    assert world.person.rows("Orders")[1] == {"ID": "b", "id": "b", "paid": "paid"}


def test_automatic_columns_are_followed_too():
    world = World()
    send(world, {1: 10})
    header = world.person.grid("Orders")[0]
    world.person.swap_columns("Orders", header.index("name"), header.index("total"))
    world.person.cut_to_end("Orders", ID)
    world.person.delete_header("Orders")
    send(world, {2: 20})
    found = [
        (row["ID"], row["id"], row["name"], row["total"]) for row in world.person.rows("Orders")
    ]
    assert found == [("k1", "k1", "n1", 10), ("k2", "k2", "n2", 20)]


@pytest.mark.parametrize("first", ["update", "summary"])
def test_a_swap_is_followed_in_a_tab_whose_headers_are_not_on_record(first):
    world = shop(keyed=True)
    [document] = world.store.collection("spreadsheets").stream()
    state = json.loads(document.get("state"))
    del state["headers"]  # as the release left it
    document.reference.update({"state": json.dumps(state)})
    world.person.swap_columns("Orders", NAME, TOTAL)
    if first == "summary":
        assert summed(world) == [[60]]
    send(world, {2: 25}, at=2)
    assert world.person.rows("Orders") == rows({1: 10, 2: 25, 3: 30})


def test_a_summarys_own_columns_are_followed():
    world = World(config(source(), table(settings=COLUMNS), SUMMARY + 'values.Rows = "count()"'))
    send(world, {1: 10})
    summed(world)
    world.person.swap_columns("Sum", 0, 1)
    send(world, {2: 20})
    summed(world)
    assert world.person.rows("Sum") == [{"Rows": 2, "Sum": 30}]


def test_a_reused_column_gives_up_the_rows_that_missed_the_paste_though_they_are_most():
    world, totals = shop(), {n: n * 10 for n in range(1, 10)}
    world.on_write(lambda call: call.after(lambda: cut_and_reuse(world.person)))
    send(world, totals)
    assert (summed(world), world.person.rows("Orders")) == ([[450]], rows(totals))


def test_a_cut_column_that_only_updates_have_filled_takes_the_row_that_missed_the_paste():
    world = World(config(source(), table(settings=COLUMNS + KEYED), SUMMARY))
    send(world, {1: None})
    send(world, {1: 10}, at=2)
    world.on_write(lambda call: call.after(lambda: cut_and_reuse(world.person)))
    send(world, {2: 20})
    assert (summed(world), world.person.rows("Orders")) == ([[30]], rows({1: 10, 2: 20}))


def test_a_cut_is_followed_though_the_row_that_proved_it_is_deleted_during_the_mending():
    world = World(config(source(), table(settings=COLUMNS), SUMMARY))
    send(world, {1: 10})

    def delete_the_proof(call):
        return call.after(lambda: world.person.remove("Orders", "k1"))

    def cut(call):
        world.once(lambda later: later.pins_rows, delete_the_proof)
        return call.after(lambda: cut_and_reuse(world.person))

    world.on_write(cut)
    send(world, {2: 20})
    send(world, {3: 30})
    assert (summed(world), world.person.rows("Orders")) == ([[50]], rows({2: 20, 3: 30}))


@pytest.mark.slow
def test_a_large_batch_that_missed_the_paste_is_moved_after_it(monkeypatch):
    monkeypatch.setattr(watch, "FIRST_ROWS", 10)
    world, totals = shop(), {n: n * 10 for n in range(1, 500)}
    world.on_write(lambda call: call.after(lambda: ACTS["swap the ids"](world.person)))
    send(world, totals)
    assert summed(world) == [[sum(totals.values())]]
    assert world.person.rows("Orders") == rows(totals)


def test_a_steady_batch_is_one_write_and_one_read_again_after_a_change():
    world = shop()
    cut_and_reuse(world.person)
    world.person.type("Orders", "B1", ["Customer"])
    send(world, {4: 40})
    before = world.sheets.calls.copy()
    send(world, {5: 50})
    assert world.sheets.calls - before == {"read": 1, "write": 1}


def test_a_swap_is_followed_though_only_one_of_its_columns_has_values_to_show_for_it():
    world = World(config(source(), table(settings=COLUMNS)))
    world.post({"id": "k1", "name": "n1", "status": "paid"})
    world.run()
    swap = ACTS["swap the ids"]
    world.on_write(lambda call: call.after(lambda: swap(world.person)))
    send(world, {2: 20})
    send(world, {3: 30})
    assert world.person.rows("Orders")[1:] == rows({2: 20, 3: 30})


def test_a_swap_under_a_deleted_header_is_followed_though_half_its_cells_were_typed_over():
    world = World(config(source(), table(settings=COLUMNS)))
    send(world, {1: 10, 2: 20})
    world.person.type("Orders", "B3", ["typed"])
    world.person.swap_columns("Orders", ID, NAME)
    world.person.delete_header("Orders")
    send(world, {3: 30})
    assert world.person.grid("Orders")[0] == ["Name", "ID", "Status", "Total"]


def test_an_adopted_tab_gets_every_header_back_after_its_first_write():
    world = World(config(source(), table(settings=COLUMNS)))
    world.person.make_tab("Orders", ["Name", "ID", "Status", "Total"])
    send(world, {1: 10})
    world.person.delete_header("Orders")
    [state] = world.documents("spreadsheets")
    [headers] = json.loads(state["state"])["headers"].values()
    assert sorted(headers["texts"].values()) == ["ID", "Name", "Status", "Total"]
    assert reconciled(world) == []
    assert world.person.rows("Orders") == rows({1: 10})


def test_a_header_row_is_known_by_one_moved_header_when_the_others_were_renamed():
    world = shop()
    world.person.swap_columns("Orders", ID, TOTAL)
    world.person.type("Orders", "A1", ["Total 2027", "Who", "State"])
    send(world, {4: 40})
    assert world.person.grid("Orders")[0] == ["Total 2027", "Who", "State", "ID"]
    assert world.person.grid("Orders")[-1] == [40, "n4", "paid", "k4"]


def test_a_row_whose_only_value_was_typed_over_still_shows_where_the_ids_went():
    world = World(config(source(), table(settings=COLUMNS)))
    world.post({"id": "k1", "name": "n1"})
    world.run()
    world.person.type("Orders", "B2", ["typed"])
    world.person.cut_to_end("Orders", ID)
    world.person.type("Orders", "A1", ["Mine"])
    world.person.type("Orders", "A2", ["note"])
    send(world, {2: 20})
    assert world.person.ids("Orders") == ["k1", "k2"]


def test_a_header_row_is_known_by_the_moved_id_header_alone():
    world = shop()
    world.person.cut_to_end("Orders", ID)
    world.person.type("Orders", "A1", ["Q1", "Who", "State", "Total 2027"])
    send(world, {4: 40})
    assert world.person.grid("Orders")[0][:4] == ["Q1", "Who", "State", "Total 2027"]
    assert world.person.ids("Orders") == ["k1", "k2", "k3", "k4"]
