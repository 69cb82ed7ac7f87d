"""Updates in place, and line items."""

from functools import partial
from itertools import permutations

import pytest

from tests.support.world import World, config, die, source, table

KEYED = """
key = "order"
version = "at"
tiebreak = { from = "status", order = ["pending", "paid", "refunded"] }
"""
COLUMNS = """
columns.Status = "status"
columns.Email = "customer.email"
columns.Total = { from = "total", type = "money" }
"""
ITEMS = """
each = "items"
item_key = "sku"
columns.Order = "event().order"
columns.Qty = "qty"
"""


def orders(settings=KEYED + COLUMNS, *others):
    return World(config(source(), table(settings=settings), *others))


def send(world, *bodies, together=False):
    for body in bodies:
        world.post({"id": str(body), "order": "A"} | body)
        world.clock.sleep(0.01) if together else world.run()
    world.run()


def note(world, a1):
    return world.person.cell("Orders", a1).get("note", "")


def test_a_later_event_updates_its_row_and_an_older_one_never_wins():
    world = orders()
    send(world, {"at": 1, "status": "pending", "total": 5}, {"order": "B", "at": 1, "total": 7})
    world.sheets.calls.clear()
    send(world, {"at": 3, "status": "paid"})
    assert world.sheets.calls == {"read": 3, "write": 2}
    send(world, {"at": 2, "status": "pending"})
    assert world.sheets.calls == {"read": 4, "write": 2}
    assert world.person.rows("Orders") == [
        {"ID": "A", "Status": "paid", "Total": 5},
        {"ID": "B", "Total": 7},
    ]
    assert (set(world.states().values()), note(world, "B2")) == ({"written"}, "")


@pytest.mark.slow
@pytest.mark.parametrize("together", [False, True], ids=["one a batch", "in one batch"])
def test_any_order_gives_the_same_row_with_ties_in_the_same_second(together):
    events = [
        {
            "at": "2027-01-01T10:00:00Z",
            "status": "pending",
            "total": 1,
            "customer": {"email": "a@b"},
        },
        {"at": "2027-01-01T11:00:01+01:00", "status": "paid", "total": 2},
        {"at": 1798797601, "status": "refunded"},
        {"at": "2027-01-01T10:00:01Z", "status": "unheard of", "total": 3},
    ]
    for order in permutations(events):
        world = orders(KEYED + COLUMNS + 'columns.First = { from = "total", once = true }')
        send(world, *order, together=together)
        row = {"ID": "A", "Status": "refunded", "Email": "a@b", "Total": 2, "First": 1}
        assert world.person.rows("Orders") == [row]


@pytest.mark.parametrize("columns", [COLUMNS, ""], ids=["declared", "automatic"])
@pytest.mark.parametrize("cleared", [{"email": None}, None])
def test_a_field_that_is_lacking_leaves_its_cell_and_a_null_clears_it(columns, cleared):
    world = orders(KEYED + columns)
    send(world, {"at": 1, "total": 5, "customer": {"email": "a@b"}}, {"at": 2, "status": "paid"})
    assert {5, "a@b", "paid"} <= set(world.person.grid("Orders")[1])
    send(world, {"at": 3, "customer": cleared})
    [row] = world.person.rows("Orders")
    assert ("a@b" in row.values(), 5 in row.values()) == (False, True)


def test_an_expression_that_fails_for_want_of_a_field_leaves_its_cell():
    world = orders(KEYED + "columns.Tags = \"join(', ', tags)\"")
    send(world, {"at": 1, "tags": ["a", "b"]}, {"at": 2})
    assert world.person.rows("Orders") == [{"ID": "A", "Tags": "a, b"}]


@pytest.mark.parametrize("step", [1, -1])
def test_a_default_fills_a_cell_only_until_an_event_has_the_field(step):
    world = orders(KEYED + 'columns.Off = "order_.discount || `0`"')
    send(world, *[{"at": 1, "order_": {"discount": 30}}, {"at": 2, "order_": {}}][::step])
    send(world, {"order": "B", "at": 1})
    assert world.person.grid("Orders")[1:] == [["A", 30], ["B", 0]]


def test_a_list_that_has_become_empty_clears_what_came_from_it():
    world = orders(KEYED + 'columns.Code = "codes[0].code"')
    send(world, {"at": 1, "codes": [{"code": "SALE"}]}, {"at": 2, "codes": []})
    assert world.person.grid("Orders")[1:] == [["A"]]


@pytest.mark.parametrize("step", [1, -1])
def test_notes_and_formats_do_not_depend_on_the_order_either(step):
    money = '{ from = "a", type = "money", currency = "C" }'
    world = orders(KEYED + f'columns = {{ C = "c", A = {money}, B = "b", Q.calc = "A / B" }}')
    send(world, *[{"at": 1, "a": 5}, {"at": 2, "b": 0, "c": "KWD"}][::step])
    assert world.person.grid("Orders", "FORMATTED_VALUE")[1] == ["A", "KWD", "KWD 5.000", "0"]
    assert note(world, "E2") == "Not calculated: division by zero."


def test_an_update_that_sheets_always_refuses_is_held_and_holds_up_no_other():
    world = orders()
    send(world, {"at": 1, "total": 1}, {"order": "B", "at": 1, "total": 1})
    world.intercept = lambda c: (
        c.refuse(400) if c.writes_rows and b"poison" in c.request else c.perform()
    )
    send(
        world,
        {"id": "bad", "at": 2, "status": "poison"},
        {"order": "B", "at": 2, "total": 2},
        together=True,
    )
    assert (world.states()["bad"], world.problems()) == ("held", [])
    assert world.person.grid("Orders")[1:] == [["A", "", "", 1], ["B", "", "", 2]]


def test_calc_and_currency_use_what_earlier_events_said():
    money = '{ from = "cents", type = "money", currency = "C", minor_units = true }'
    world = orders(
        KEYED
        + f'columns = {{ C = "c", Price = {money}, Qty = "qty", Sum = {{ calc = "Price * Qty" }} }}'
    )
    send(world, {"at": 1, "c": "jpy", "cents": 500})
    assert "Qty is empty" in note(world, "E2")
    send(world, {"at": 2, "qty": 3}, {"at": 3, "cents": 700})
    assert (world.person.grid("Orders")[1], note(world, "E2")) == (["A", "jpy", 700, 3, 2100], "")


def test_a_correction_survives_events_that_do_not_change_that_field_and_then_moves_to_the_note():
    world = orders()
    send(world, {"at": 1, "status": "pending", "total": 5})
    world.person.enter("Orders", "D2", ["=4+0.5"])
    world.person.set_note("Orders", 1, 3, "agreed by phone")
    send(world, {"at": 2, "status": "paid", "total": 5.0})
    assert world.person.grid("Orders")[1] == ["A", "paid", "", 4.5]
    send(world, {"at": 3, "total": 6}, {"at": 4, "total": 7})
    assert world.person.grid("Orders")[1] == ["A", "paid", "", 7]
    assert note(world, "D2") == "agreed by phone\nBefore an update, this cell held: =4+0.5"


def test_keep_first_leaves_the_row_as_it_first_came():
    world = orders('key = "order"\nkeep = "first"' + COLUMNS)
    send(world, {"total": 1}, {"total": 2, "status": "paid"})
    assert world.person.rows("Orders") == [{"ID": "A", "Total": 1}]


def test_a_new_column_is_added_for_an_update():
    world = orders(KEYED)
    send(world, {"at": 1}, {"at": 2, "=new": "=1+1"})
    assert world.person.cell("Orders", "E2")["userEnteredValue"] == {"stringValue": "=1+1"}
    assert world.person.rows("Orders")[0]["=new"] == "=1+1"


@pytest.mark.parametrize(
    ("body", "reason"),
    [({"order": None, "at": 1}, "key"), ({"at": "soon"}, "version"), ({}, "version")],
)
def test_an_error_in_key_or_version_holds_the_event_for_that_table_only(body, reason):
    world = orders(KEYED + COLUMNS, table("All"))
    send(world, body)
    [event] = world.documents("events")
    assert (event["state"], f'"Orders": "{reason}: ' in event["reason"]) == ("held", True)
    assert (world.person.rows("Orders"), len(world.person.rows("All"))) == ([], 1)


def test_a_change_to_a_closed_row_is_held_and_reported():
    dated = KEYED + COLUMNS + 'columns.On = { from = "on", type = "date" }\ndate_column = "On"\n'
    world = orders(dated)
    send(
        world,
        *({"order": day, "at": 1, "on": day, "total": 5} for day in ("2026-12-31", "2027-01-01")),
    )
    world.deploy(config(source(), table(settings=dated + "closed_before = 2027-01-01")))
    send(world, {"order": "2026-12-31", "at": 2, "total": 5})
    assert "held" not in world.states().values()
    send(world, *({"order": day, "at": 3, "total": 6} for day in ("2026-12-31", "2027-01-01")))
    send(world, {"order": "2027-01-01", "at": 4, "on": "2026-06-01"})
    world.sweep()
    assert [row["Total"] for row in world.person.rows("Orders")] == [5, 6]
    reasons = [event["reason"] for event in world.documents("events") if event["state"] == "held"]
    assert reasons == ['{"Orders": "it changes a row from before 2027-01-01"}'] * 2
    assert world.problems() == ["events_held"]


def test_a_deleted_row_comes_back_whole_with_its_next_change_or_at_night():
    world = orders()
    send(world, {"at": 1, "total": 5}, {"order": "B", "at": 1, "total": 1}, {"order": "C", "at": 1})
    send(world, {"order": "B", "at": 2, "status": "paid"})
    world.person.remove("Orders", "A", "B")
    send(world, {"at": 2, "status": "paid"})
    world.clock.sleep(100 * 86_400)
    world.run_job("reconcile")
    assert world.found() == [("restored", "B")]
    assert world.person.grid("Orders")[2:] == [["A", "paid", "", 5], ["B", "paid", "", 1]]


def test_reconcile_tells_an_update_from_an_edit_and_redoes_one_that_was_rolled_back():
    world = orders()
    send(world, {"at": 1, "total": 5}, {"order": "B", "at": 1, "total": 1}, {"at": 2, "total": 6})
    world.person.type("Orders", "D3", [2])
    world.run_job("reconcile")
    assert world.found() == [("edited", "B")]
    go_back = world.save_version()
    send(world, {"at": 3, "total": 7}, {"order": "B", "at": 2, "status": "paid"})
    go_back()
    send(world, {"order": "B", "at": 3, "status": "refunded"})
    world.run_job("reconcile")
    assert [(item.kind, item.id, item.detail) for item in world.report()] == [
        ("restored", "A", "Total")
    ]
    assert world.person.grid("Orders")[1:] == [["A", "", "", 7], ["B", "refunded", "", 2]]
    world.person.type("Orders", "D2", [6])
    world.run_job("reconcile")
    assert (world.found(), world.person.grid("Orders")[1][3]) == ([("edited", "A")], 6)


def test_a_write_that_lands_late_cannot_undo_a_later_update():
    world, late = orders(), []
    send(world, {"at": 1, "total": 1})
    world.on_write(lambda call: (late.append(call), call.time_out()))
    send(world, {"at": 2, "total": 2}, {"at": 3, "total": 3})
    assert late[0].perform()[0] == 400
    assert (world.person.grid("Orders")[1][3], note(world, "D2")) == (3, "")


def test_what_is_typed_while_a_write_is_in_doubt_is_not_overwritten_by_a_resend():
    world = orders()
    send(world, {"at": 1, "total": 1})
    world.on_write(lambda call: (world.person.type("Orders", "D2", ["typed"]), call.time_out()))
    send(world, {"at": 2, "total": 2})
    assert (world.person.grid("Orders")[1][3], note(world, "D2")[-5:]) == (2, "typed")


def test_a_change_and_its_reversal_both_land_though_the_worker_dies_between_them():
    world = orders()
    send(world, {"at": 1, "total": 1})
    world.on_write(die)
    world.post({"id": 2, "order": "A", "at": 2, "total": 2})
    world.run(10)
    send(world, {"at": 3, "total": 1})
    assert (world.person.grid("Orders")[1][3], note(world, "D2")) == (1, "")


@pytest.mark.parametrize("where", [1, 4], ids=["above", "below"])
def test_a_row_that_is_deleted_while_another_is_inserted_is_not_mistaken(where):
    world = orders()
    send(world, *({"order": key, "at": 1, "total": 1} for key in "VWAXYZ"), together=True)

    def act():
        world.person.remove("Orders", "A")
        world.person.insert("Orders", "ROWS", where)

    world.on_write(lambda call: call.after(act))
    send(world, {"at": 2, "total": 2})
    assert {r["ID"]: r["Total"] for r in world.person.rows("Orders")} == dict.fromkeys(
        "VWXYZ", 1
    ) | {"A": 2}


def test_a_row_added_at_the_end_just_before_the_pins_is_not_mistaken_for_a_deleted_one():
    world = orders()
    send(world, {"order": "Z", "at": 1, "total": 1}, {"at": 1, "total": 1})
    add_row = partial(world.person.append, "Orders", ["", "mine", "", 99])

    def pin(call):
        world.on_write(lambda write: write.after(lambda: world.person.remove("Orders", "A")))
        return call.after(add_row)

    world.once(lambda call: call.pins_rows, pin)
    send(world, {"at": 2, "total": 2})
    assert world.person.rows("Orders") == [
        {"ID": "Z", "Total": 1},
        {"ID": "A", "Total": 2},
        {"Status": "mine", "Total": 99},
    ]


@pytest.mark.slow
def test_a_backlog_of_updates_goes_in_as_many_batches_as_the_pins_need():
    world = orders()
    for at in (1, 2):
        for first in (0, 500):
            world.post(
                [
                    {"id": f"{n}-{at}", "order": n, "at": at, "total": n + at}
                    for n in range(first, first + 500)
                ]
            )
        world.run()
        world.person.sort("Orders", 0)
    assert {r["ID"]: r["Total"] for r in world.person.rows("Orders")} == {
        str(n): n + 2 for n in range(1000)
    }
    assert world.sheets.calls["write"] == 1 + 2 * 3


def test_tables_that_share_a_tab_and_a_key_each_update_their_own_row():
    fees = table(
        "Fees", settings=KEYED + 'tab = "Orders"\ncolumns.Status = "\'fee\'"\ncolumns.Total = "fee"'
    )
    world = orders(KEYED + COLUMNS, fees)
    send(
        world,
        {"at": 1, "status": "paid", "total": 5, "fee": 1},
        {"at": 2, "fee": 2},
        {"at": 3, "total": 6},
    )
    assert world.person.grid("Orders")[1:] == [["A", "paid", "", 6], ["A", "fee", "", 2]]


def test_an_update_of_a_deleted_row_does_not_take_another_tables_row_with_that_key():
    refunds = table("Refunds", settings=KEYED + COLUMNS + 'tab = "Orders"\nwhere = "refund"')
    world = orders(KEYED + COLUMNS + 'where = "!refund"', refunds)
    send(
        world,
        {"at": 1, "total": 10},
        {"refund": 1, "at": 1, "total": -3},
        {"refund": 1, "at": 2, "total": -4},
    )
    world.person.remove("Orders", 10)
    send(world, {"at": 2, "total": 13})
    assert [row["Total"] for row in world.person.rows("Orders")] == [-4, 13]


@pytest.mark.parametrize("step", [1, -1])
def test_an_item_known_by_its_position_takes_nothing_from_the_one_that_was_there(step):
    world = orders(KEYED + 'each = "items"\ncolumns = { Sku = "sku", Off = "off" }')
    send(
        world,
        *[{"at": 1, "items": [{"sku": "x", "off": 5}]}, {"at": 2, "items": [{"sku": "y"}]}][::step],
    )
    assert world.person.grid("Orders")[1:] == [["A#1", "y"]]


def items(*pairs):
    return [{"sku": sku, "qty": qty} for sku, qty in pairs]


def test_each_item_is_a_row_under_its_key_or_position():
    world = orders(ITEMS, table("ByPosition", settings='each = "items"'))
    world.post({"id": "e1", "order": "A", "items": items(("x", 1), (7, 2), ("x", 3))})
    world.post([{"id": "e2", "items": []}, {"id": "e3"}])
    world.run()
    assert world.person.grid("Orders")[1:] == [
        ["e1#x", "A", 1],
        ["e1#7", "A", 2],
        ["e1#x#2", "A", 3],
    ]
    assert world.person.rows("ByPosition")[1] == {"ID": "e1#2", "sku": 7, "qty": 2}
    assert world.states() == {"e1": "written", "e2": "ignored", "e3": "ignored"}
    world.person.remove("Orders", "e1#7")
    world.run_job("reconcile")
    assert world.person.ids("Orders") == ["e1#x", "e1#x#2", "e1#7"]


@pytest.mark.slow
def test_a_later_version_updates_its_items_and_marks_those_that_have_gone_in_any_order():
    events = [
        {"at": 1, "items": items(("x", 1), ("y", 1), ("z", 1))},
        {"at": 2, "items": items(("x", 2))},
        {"at": 3, "items": items(("x", 2), ("z", 5))},
        {"at": 4, "status": "it says nothing of items"},
    ]
    for order in permutations(events):
        world = orders(KEYED + ITEMS)
        send(world, *order)
        assert sorted(world.person.grid("Orders")[1:]) == [
            ["A#x", "A", 2],
            ["A#y", "A", 1, True],
            ["A#z", "A", 5],
        ]


def test_an_order_with_more_items_than_can_be_pinned_at_once_is_updated():
    world = orders(KEYED + ITEMS)
    send(
        world,
        *({"id": at, "at": at, "items": items(*((n, at) for n in range(450)))} for at in (1, 2)),
    )
    assert [row["Qty"] for row in world.person.rows("Orders")] == [2] * 450


@pytest.mark.parametrize(
    ("found", "reason"),
    [([{"qty": 1}], "item_key"), ([{"sku": 1}] * 10_001, "over 10,000")],
    ids=["no key", "too many"],
)
def test_items_that_cannot_be_rows_hold_the_event(found, reason):
    world = orders(ITEMS)
    send(world, {"id": 1, "items": found})
    assert reason in world.documents("events")[0]["reason"]


def test_an_update_of_an_untouched_row_reads_no_page_of_the_register():
    keyed = 'key = "order"\nversion = "at"\ncolumns.Total = "total"'
    world = World(config(source(), table(settings=keyed)))
    world.post({"id": 1, "order": "A", "at": 1, "total": 10})
    world.run()
    queries = []

    def intercept(call):
        if call.method == "RunQuery":
            queries.append(call.request.parent)
        return call.perform()

    world.intercept = intercept
    world.post({"id": 2, "order": "A", "at": 2, "total": 11})
    world.run()
    assert world.person.rows("Orders") == [{"ID": "A", "Total": 11}]
    assert queries
    assert [parent for parent in queries if "/registers/" in parent] == []
