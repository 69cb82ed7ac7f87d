"""Rows of a long tab are found by where they were, with no read of its whole id column."""

import json
from functools import partial

import pytest

from tests.support.traffic import traffic
from tests.support.world import World, config, die, source, table

pytestmark = pytest.mark.slow

APPENDED = 'columns.Status = "status"\n'
KEYED = f'key = "order"\nversion = "at"\n{APPENDED}'
KEPT_FIRST = f'key = "order"\nkeep = "first"\n{APPENDED}'
ITEMS = f'each = "items"\nitem_key = "sku"\n{KEYED}'
CLOSED = f"""{KEYED}columns.Day = {{ from = "day", type = "date" }}
closed_before = 2026-01-01
date_column = "Day"
"""


def name(number):
    return f"order_{number:024}"


def send(world, order, at=1, **more):
    world.restart()
    world.post({"id": f"{order} {at}", "order": order, "at": at, "status": f"v{at}"} | more)
    world.run()


def send_event(world, row_id):
    world.restart()
    world.post({"id": row_id, "status": "ours"})
    world.run()


def adopted(rows, settings=KEYED, row_id=name):
    """A tab that an old tool has filled, and to which we have added one row."""
    world = World(config(source(), table(settings=settings)))
    world.person.make_tab("Orders", ["ID", "Status"])
    world.person.append("Orders", *([row_id(n), "old"] for n in range(rows)))
    send(world, "first", items=[{"sku": "a"}], day="2026-06-01")
    return world


def filled(rows, first=0, world=None):
    """A tab that events have filled."""
    world = world or World(config(source(), table(settings=KEYED)))
    for start in range(first, first + rows, 500):
        numbers = range(start, min(start + 500, first + rows))
        world.post([{"id": f"e{n}", "order": name(n), "at": 1, "status": "v1"} for n in numbers])
    world.run()
    return world


def statuses(world, row_id, tab="Orders"):
    return [row.get("Status") for row in world.person.rows(tab) if row.get("ID") == row_id]


def cost(world, act):
    with traffic(world) as used:
        act(world)
    return used


def assert_alike(short, long):
    assert long["calls"] == short["calls"]
    for measure in ("sheets", "firestore", "stored"):
        assert long[measure] < 1.1 * short[measure], measure


def test_the_first_update_of_a_row_costs_the_same_in_a_longer_tab():
    worlds = [filled(600), filled(3_000)]
    assert_alike(*(cost(world, lambda world: send(world, name(300), 2)) for world in worlds))
    assert [statuses(world, name(300)) for world in worlds] == [["v2"], ["v2"]]


@pytest.mark.parametrize(
    ("settings", "row_id", "order", "rows"),
    [
        (APPENDED, name, "new", {"new 2": ["v2"]}),
        (KEYED, name, name(300), {name(300): ["v2"]}),
        (KEYED, "Order#{}".format, "Order#300", {"Order#300": ["v2"]}),
        (CLOSED, name, name(300), {name(300): ["v2"]}),
    ],
)
def test_an_event_for_an_adopted_tab_costs_the_same_in_a_longer_one(settings, row_id, order, rows):
    def act(world):
        send(world, order, 2, items=[{"sku": "1", "status": "item"}], day="2026-06-01")

    worlds = [adopted(count, settings, row_id) for count in (1_000, 10_000)]
    assert_alike(*(cost(world, act) for world in worlds))
    for world in worlds:
        assert {one: statuses(world, one) for one in rows} == rows


def test_the_later_updates_of_an_adopted_item_cost_the_same_in_a_longer_tab():
    def update(at):
        return partial(send, order=name(100), at=at, items=[{"sku": "1", "status": f"v{at}"}])

    worlds = [adopted(count, ITEMS, lambda n: f"{name(n // 3)}#{n % 3}") for count in (900, 6_000)]
    for world in worlds:
        update(2)(world)
        update(3)(world)  # which stores the positions
    assert_alike(*(cost(world, update(4)) for world in worlds))
    for world in worlds:
        assert [statuses(world, f"{name(100)}#{item}") for item in (1, 2)] == [["v4"], ["old"]]


def test_the_updates_of_an_imported_row_cost_the_same_in_a_longer_tab():
    def imported(count):
        world = World(config(source(), table(settings=f'{KEYED}columns.Name = "name"')))
        lines = "".join(f"{name(n)},old,Name {n}\n" for n in range(count))
        world.upload("Orders", f"ID,Status,Name\n{lines}")
        world.run()
        return world

    worlds = [imported(600), imported(2_400)]
    for act in (partial(send, order=name(300), at=1), partial(send, order=name(300), at=2)):
        assert_alike(*(cost(world, act) for world in worlds))
    assert worlds[1].person.grid("Orders")[301] == [name(300), "v2", "Name 300"]


def test_an_adopted_row_with_cells_that_no_event_has_is_updated_again_without_the_register():
    world = adopted(600, f'{KEYED}columns.Name = "name"')
    world.person.type("Orders", "C302", ["From before"])
    send(world, name(300), 2)
    short = cost(world, partial(send, order=name(300), at=3))
    filled(1_000, first=1_000, world=world)
    assert cost(world, partial(send, order=name(300), at=4))["firestore"] < 1.1 * short["firestore"]
    assert world.person.grid("Orders")[301] == [name(300), "v4", "From before"]


def test_a_tab_whose_old_tool_is_always_first_is_not_read_whole_though_we_never_write_it():
    world = World(config(source(), table(settings=APPENDED)))
    world.person.make_tab("Orders", ["Our orders"], ["ID", "Status"])
    world.person.append("Orders", *([name(n), "old"] for n in range(5_000)))
    send_event(world, name(1))
    world.person.append("Orders", ["late", "old"])
    assert cost(world, lambda world: send_event(world, "late"))["sheets"] < 15_000
    assert len(world.person.grid("Orders")) == 5_003


def append_late(person):
    person.append("Orders", ["late", "old"])


def append_many(person):
    person.append("Orders", ["late", "old"], *([f"more{n}", "old"] for n in range(150)))


def append_as_many_again(person):
    person.append("Orders", ["late", "old"], *([f"more{n}", "old"] for n in range(700)))


def insert_at_the_top(person):
    person.insert("Orders", "ROWS", 1)
    person.type("Orders", "A2", ["late", "old"])


def append_and_sort(person):
    append_late(person)
    person.sort("Orders", 0, "ASCENDING")


def append_and_drop_the_oldest(person):
    append_late(person)
    person.delete("Orders", "ROWS", 1)


def append_and_move_the_column(person):
    append_late(person)
    person.swap_columns("Orders", 0, 1)


def replace_the_last_rows(person):
    person.delete("Orders", "ROWS", 550, 52)
    append_late(person)


@pytest.mark.parametrize(
    "act",
    [
        append_late,
        append_many,
        append_as_many_again,
        insert_at_the_top,
        append_and_sort,
        append_and_drop_the_oldest,
        append_and_move_the_column,
        replace_the_last_rows,
    ],
)
@pytest.mark.parametrize("between", [0, 1])
def test_an_id_that_the_old_tool_has_added_since_is_not_added_again(act, between):
    world = adopted(600, APPENDED)
    act(world.person)
    for number in range(between):
        send_event(world, f"other{number}")
    send_event(world, "late")
    assert statuses(world, "late") == ["old"]
    assert set(world.states().values()) == {"written"}


def test_an_id_that_is_typed_into_a_blank_row_is_not_added_again():
    world = adopted(600, APPENDED, lambda n: "" if n == 300 else name(n))
    world.person.type("Orders", "A302", ["late"])
    send_event(world, "late")
    assert statuses(world, "late") == ["old"]


def type_over_another(person, row_id):
    person.type("Orders", "A302", [row_id])


def insert_and_delete_nearby(person, row_id):
    person.delete("Orders", "ROWS", 305)
    person.insert("Orders", "ROWS", 301)
    person.type("Orders", "A302", [row_id, "old"])


@pytest.mark.parametrize("act", [type_over_another, insert_and_delete_nearby])
@pytest.mark.parametrize(
    ("settings", "row_id", "status"),
    [(KEYED, "late", "v2"), (KEPT_FIRST, "late", "old"), (ITEMS, "late#1", "item")],
)
def test_a_key_that_is_typed_where_no_landmark_shows_it_keeps_one_row(
    act, settings, row_id, status
):
    world = adopted(600, settings)
    act(world.person, row_id)
    send(world, "late", 2, items=[{"sku": "1", "status": "item"}])
    assert statuses(world, row_id) == [status]


def test_a_corrected_key_is_counted_once_by_a_summary():
    summary = '[summaries.Totals]\ntab = "Orders"\nvalues.Orders = "count()"\n'
    world = adopted(600, KEYED + summary)
    type_over_another(world.person, "late")
    send(world, "late", 2)
    assert world.run_job("summary:Totals").counts["rows"] == 601


def test_a_closed_row_whose_key_was_corrected_is_neither_changed_nor_doubled():
    world = adopted(600, CLOSED)
    world.person.type("Orders", "A302", ["late", "old", "2025-06-01"])
    send(world, "late", 2, day="2026-06-01")
    assert statuses(world, "late") == ["old"]
    assert world.states()["late 2"] == "held"


def test_a_new_key_in_a_tab_that_only_events_have_filled_costs_no_whole_read():
    world = filled(3_000)

    def act(world):
        world.post({"id": "update", "order": name(300), "at": 2, "status": "v2"})
        for at in (1, 2):
            world.post({"id": f"new {at}", "order": "new", "at": at, "status": "v1"})
        world.run()

    assert cost(world, act)["sheets"] < 50_000


def test_an_events_id_that_is_typed_over_another_is_known_after_reconcile():
    world = adopted(600, APPENDED)
    world.person.type("Orders", "A302", ["late"], ["later"])
    send_event(world, "late")
    world.run_job("reconcile")
    assert world.found() == [("conflict", "late")]
    send_event(world, "later")
    assert statuses(world, "later") == ["old"]


def test_an_id_that_is_typed_over_another_is_known_to_an_import():
    world = adopted(600, APPENDED)
    world.person.type("Orders", "A302", [name(9_000)])
    world.upload("Orders", f"ID,Status\n{name(9_000)},old\n{name(9_001)},new\n")
    world.run()
    assert [statuses(world, name(n)) for n in (9_000, 9_001)] == [["old"], ["new"]]


@pytest.mark.parametrize("at", [2, 301, 602])
def test_a_copy_of_a_row_is_updated_with_it(at):
    world = adopted(600)
    world.person.insert("Orders", "ROWS", at)
    world.person.type("Orders", f"A{at + 1}", [name(300), "old"])
    for version in (2, 3):
        send(world, name(300), version)
        assert statuses(world, name(300)) == [f"v{version}"] * 2


def test_rows_that_have_changed_places_get_their_own_updates():
    world = adopted(600)
    world.person.type("Orders", "A302", [name(301)], [name(300)])
    send(world, name(300), 2)
    assert world.person.grid("Orders")[301:303] == [[name(301), "old"], [name(300), "v2"]]


def test_a_sort_costs_one_whole_read_and_a_few_writes():
    world = adopted(10_000)
    steady = cost(world, lambda world: send(world, "first", 2))
    world.person.sort("Orders", 0)
    assert cost(world, lambda world: send(world, "first", 3))["sheets"] > 300_000
    [head] = world.store.collection("positions").stream()
    assert len(list(head.reference.collection("pages").stream())) == 2
    assert cost(world, lambda world: send(world, "first", 4))["sheets"] < 1.1 * steady["sheets"]


def test_a_total_under_the_rows_is_not_taken_for_a_move():
    world = adopted(3_000, APPENDED)
    world.person.append("Orders", ["Total", 5])
    filled(150, first=5_000, world=world)
    for order in ("a", "b"):
        assert cost(world, lambda world, order=order: send(world, order))["sheets"] < 25_000


def test_a_cleared_id_comes_back_with_the_rows_next_update():
    world = adopted(600)
    filled(1, first=700, world=world)
    send(world, name(700), 2, status="its own")
    filled(200, first=701, world=world)
    world.person.type("Orders", "A603", [""])
    send(world, name(700), 3)
    assert statuses(world, name(700)) == ["v3"]
    assert len(world.person.rows("Orders")) == 802


def test_a_row_whose_id_was_typed_back_where_nothing_shows_it_is_not_doubled():
    world = filled(600)
    ids = world.person.ids("Orders")
    world.person.type("Orders", "A302", ["slip"])
    world.person.delete("Orders", "ROWS", 500)
    send(world, ids[0], 2)
    world.person.type("Orders", "A302", [ids[300]])
    send(world, ids[300], 2)
    assert statuses(world, ids[300]) == ["v2"]


def test_a_row_in_an_earlier_tab_is_updated_there_with_no_whole_read():
    world = adopted(5_000)
    world.person.rename("Orders", "2026")
    world.person.add_tab("Orders")
    send(world, "new")
    assert cost(world, lambda world: send(world, "first", 2))["sheets"] < 50_000
    assert statuses(world, "first", "2026") == ["v2"]


def test_rows_that_a_restored_version_has_lost_or_brought_back_are_each_there_once():
    world = adopted(600)
    restore = world.save_version()
    world.person.delete("Orders", "ROWS", 301)
    filled(200, first=1_000, world=world)
    restore()
    send(world, name(1_100), 2)
    send(world, name(300), 2)
    assert statuses(world, name(1_100)) == statuses(world, name(300)) == ["v2"]


@pytest.mark.parametrize("damage", ["head", "page"])
def test_damaged_positions_are_made_again_and_hold_no_id(damage):
    world = adopted(600, APPENDED)
    [head] = world.store.collection("positions").stream()
    [page] = head.reference.collection("pages").stream()
    assert "order_" not in json.dumps(page.to_dict())
    head.reference.update({"data": "?"}) if damage == "head" else page.reference.delete()
    send_event(world, name(300))
    assert statuses(world, name(300)) == ["old"]
    assert world.problems() == []


def test_a_worker_that_dies_as_it_stores_positions_leaves_them_right():
    world = adopted(600, APPENDED)
    append_many(world.person)
    world.once(lambda call: call.method == "Commit" and "positions/" in str(call.request), die)
    send_event(world, "late")
    send_event(world, "more149")
    assert len(world.person.rows("Orders")) == 752
    assert set(world.states().values()) == {"written"}


def test_rows_are_found_though_the_read_for_their_positions_failed():
    world = filled(600)

    def write_and_refuse_the_next_read(call):
        world.once(lambda call: call.service == "sheets", lambda call: call.refuse(429))
        return call.perform()

    world.on_write(write_and_refuse_the_next_read)
    filled(200, first=600, world=world)
    send(world, name(700), 2)
    assert statuses(world, name(700)) == ["v2"]
    assert len(world.person.rows("Orders")) == 800


def test_the_blocks_of_an_import_do_not_read_the_id_column():
    def bytes_read(count):
        world = adopted(10_000, f"{APPENDED}[tuning]\nwindow_seconds = 0.5\n")
        lines = "".join(f"{name(n)},new\n" for n in range(20_000, 20_000 + count))
        with traffic(world) as used:
            world.upload("Orders", f"ID,Status\n{lines}")
            world.run()
        assert len(world.person.grid("Orders")) == 10_002 + count
        return used["sheets"]

    id_column = 33 * 10_000
    assert bytes_read(1_500) - bytes_read(500) < id_column / 2
