"""The owner renames a tab and makes a new one with the old title."""

from functools import partial

import pytest

from sheethook.store import packing
from tests.released.state import UpgradedWorld
from tests.support.appended_orders import reconcile
from tests.support.summed_orders import COLUMNS, SUMMARY, rows, send, shop, summed
from tests.support.world import World, config, source, table

OLD = "Orders 2026"
HEADER = ["ID", "Name", "Status", "Total"]
FIRST = {1: 10, 2: 20, 3: 30}


def roll_over(world, title="Orders", to=OLD, header=HEADER):
    world.clock.sleep(60)
    world.person.rename(title, to)
    world.person.add_tab(title)
    if header:
        world.person.type(title, "A1", header)


def both(world):
    return world.person.rows(OLD), world.person.rows("Orders")


@pytest.mark.parametrize("header", [HEADER, None], ids=["with headers", "blank"])
@pytest.mark.parametrize("keyed", [False, True], ids=["appended", "updated"])
def test_new_rows_go_to_the_new_tab_and_the_old_rows_stay(header, keyed):
    world = shop(keyed=keyed)
    roll_over(world, header=header)
    assert reconcile(world) == []
    assert summed(world) == [[0], [], [f'Not counted: the earlier tab "{OLD}"']]
    send(world, {4: 40})
    assert (reconcile(world), world.problems()) == ([], [])
    assert both(world) == (rows(FIRST), rows({4: 40}))
    assert summed(world)[0] == [40]


@pytest.mark.parametrize("new_row_first", [False, True])
def test_an_update_to_an_old_key_changes_its_row_in_the_old_tab(new_row_first):
    world = shop(keyed=True)
    roll_over(world)
    if new_row_first:
        send(world, {4: 4})
    send(world, {2: 25, 4: 40}, at=2)
    assert both(world) == (rows(FIRST | {2: 25}), rows({4: 40}))
    assert reconcile(world) == []


def test_each_of_several_earlier_tabs_keeps_its_rows_and_is_mended():
    world = shop(keyed=True)
    roll_over(world)
    send(world, {4: 40})
    roll_over(world, to="Orders 2027")
    world.person.swap_columns(OLD, 0, 3)
    world.person.type("Orders 2027", "A2", [""])
    send(world, {1: 11, 4: 44, 5: 50}, at=2)
    assert both(world) == (rows(FIRST | {1: 11}), rows({5: 50}))
    assert (world.person.rows("Orders 2027"), reconcile(world)) == (rows({4: 44}), [])


def test_a_deleted_row_is_restored_to_the_tab_that_it_was_in():
    world = shop()
    roll_over(world)
    send(world, {4: 40, 5: 50})
    world.person.remove(OLD, "k3")
    world.person.remove("Orders", "k5")
    assert reconcile(world) == [("restored", "k3"), ("restored", "k5")]
    assert both(world) == (rows(FIRST), rows({4: 40, 5: 50}))


def test_an_update_puts_a_deleted_row_back_in_the_tab_that_it_was_in():
    world = shop(keyed=True)
    roll_over(world)
    send(world, {4: 40, 5: 50})
    world.person.remove(OLD, "k3")
    world.person.remove("Orders", "k5")
    send(world, {3: 33, 5: 55}, at=2)
    assert both(world) == (rows(FIRST | {3: 33}), rows({4: 40, 5: 55}))
    assert (summed(world)[0], reconcile(world)) == ([95], [])


def test_a_tab_that_only_the_release_has_written_keeps_its_rows_too(tmp_path, api):
    world = UpgradedWorld(tmp_path, api)
    roll_over(world, "Items", "Items 2026", header=None)
    world.person.remove("Items 2026", "B#mug")
    world.run_job("reconcile")
    assert (world.person.ids("Items 2026"), world.person.ids("Items")) == (["B#tea", "B#mug"], [])


def test_the_old_tabs_rows_do_not_make_one_deletion_a_mass_deletion():
    world = shop()
    send(world, dict.fromkeys(range(10, 20), 1))
    roll_over(world)
    send(world, {4: 40, 5: 50, 6: 60})
    for outcome in ("restored", "gone"):
        world.person.remove("Orders", "k4")
        assert reconcile(world) == [(outcome, "k4")]


def test_a_row_that_the_owner_carries_over_is_updated_where_it_now_is():
    world = shop(keyed=True)
    roll_over(world)
    world.person.remove(OLD, "k3")
    world.person.type("Orders", "A2", ["k3", "n3", "paid", 30])
    send(world, {3: 33}, at=2)
    assert (both(world), reconcile(world)) == ((rows({1: 10, 2: 20}), rows({3: 33})), [])


@pytest.mark.parametrize(("answer", "back"), [("dismiss", {}), ("restore", FIRST)])
def test_the_rows_of_a_deleted_old_tab_are_reported_until_the_owner_decides(answer, back):
    world = shop()
    roll_over(world)
    send(world, {4: 40})
    world.person.do(deleteSheet={"sheetId": world.person.id_of(OLD)})
    assert reconcile(world) == [("missing", f"k{n}") for n in FIRST]
    reconcile(world, answer)
    assert (world.person.rows("Orders"), reconcile(world)) == (rows({4: 40} | back), [])


def test_a_tab_that_has_long_had_another_title_is_rolled_over_by_that_one():
    world = shop()
    world.person.rename("Orders", "Sales")
    send(world, {4: 40})
    roll_over(world, "Sales")
    send(world, {5: 50})
    send(world, {6: 60})
    assert world.person.rows("Sales") == rows({5: 50, 6: 60})
    assert ("Orders" in world.person.tabs(), reconcile(world)) == (False, [])


def test_giving_the_old_tab_its_title_back_undoes_the_rollover():
    world = shop()
    roll_over(world)
    send(world, {4: 40})
    world.person.rename("Orders", "Oops")
    world.person.rename(OLD, "Orders")
    send(world, {5: 50})
    assert world.person.rows("Orders") == rows(FIRST | {5: 50})
    assert (world.person.ids("Oops"), reconcile(world)) == (["k4"], [])


def test_a_summary_can_name_the_old_tab():
    world = shop()
    roll_over(world)
    send(world, {4: 40})
    world.deploy(config(source(), table(settings=COLUMNS), SUMMARY.replace("Orders", OLD)))
    world.person.type(OLD, "D1", ["Renamed"])
    assert summed(world) == [[60]]


def test_a_steady_batch_is_still_one_write_and_one_read():
    world = shop()
    roll_over(world, header=None)
    send(world, {4: 40})
    before = world.sheets.calls.copy()
    send(world, {5: 50})
    assert world.sheets.calls - before == {"read": 1, "write": 1}


def test_an_id_that_an_adopted_old_tab_holds_is_not_added_to_the_new_one():
    world = World(config(source(), table(settings=COLUMNS)))
    world.person.make_tab("Orders", HEADER, ["k1", "n1", "paid", 10])
    send(world, {2: 20})
    roll_over(world, header=None)
    send(world, {3: 30})
    send(world, {1: 10})
    assert both(world) == (rows({1: 10, 2: 20}), rows({3: 30}))


def copy_the_spreadsheet(world):
    """The copy has the rows and the tags, and Firestore knows nothing of it."""
    copy = World(config(source(), table(settings=COLUMNS)))
    copy.sheets._books["book"] = world.sheets._books["book"]
    return copy


def rename_the_table(world):
    world.deploy(config(source("till"), table("Sales", "till", f'tab = "Orders"\n{COLUMNS}')))
    return world


@pytest.mark.parametrize("change", [copy_the_spreadsheet, rename_the_table])
def test_a_tagged_tab_that_is_new_to_a_table_may_hold_its_ids(change):
    world = change(shop())
    [name] = world.config.sources
    for numbers in ([1, 4], [2, 5]):
        world.post([{"id": f"k{n}", "name": "again"} for n in numbers], name)
        world.run()
    assert world.person.ids("Orders") == ["k1", "k2", "k3", "k4", "k5"]


def test_a_rollover_between_two_blocks_of_a_reconcile_is_followed(monkeypatch):
    monkeypatch.setattr(packing, "MAX_BYTES", 400)
    world = shop()
    send(world, {4: 40, 5: 50})

    def starts_the_second_block(call):
        return call.service == "sheets" and world.checkpoint("reconcile").counts.get("checked")

    roll_over_blank = partial(roll_over, world, header=None)
    world.once(starts_the_second_block, lambda call: call.after(roll_over_blank))
    assert reconcile(world) == []
    assert both(world) == (rows(FIRST | {4: 40, 5: 50}), [])


@pytest.mark.parametrize("mender", ["reconcile", "update"])
def test_a_row_whose_event_came_during_the_old_tabs_last_write_returns_to_the_new_tab(mender):
    world = shop(keyed=True)

    def roll_over_and_send(call):
        reply = call.perform()
        roll_over(world)
        world.post({"id": "k5", "key": "k5", "at": 1, "total": 50})
        world.clock.sleep(1)
        return reply

    world.on_write(roll_over_and_send)
    send(world, {4: 40})
    send(world, {6: 60})
    world.person.remove("Orders", "k5")
    if mender == "update":
        send(world, {5: 55}, at=2)
    else:
        reconcile(world)
    assert (world.person.ids(OLD), world.person.ids("Orders")) == (
        ["k1", "k2", "k3", "k4"],
        ["k6", "k5"],
    )
