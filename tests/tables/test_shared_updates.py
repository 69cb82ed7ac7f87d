"""The tabs of one batch share the calls of their updates."""

from functools import partial
from itertools import count

import pytest

from tests.simulation.faults import WAYS
from tests.simulation.stage import Stage
from tests.support.world import World, config, source, table

TABS = ("One", "Two", "Three")
KEYED = 'key = "key"\nversion = "at"\ncolumns.At = "at"\ncolumns.Who = "key"\n'
CONFIG = config(source(), *[table(tab, settings=KEYED) for tab in TABS])
CHANGED = [("a", 2), ("b", 1), ("c", 1), ("new", 2)]


def post(world, keys, at):
    world.post([{"id": f"{key}-{at}", "key": str(key), "at": at} for key in keys])


def filled(keys="abc", text=CONFIG):
    """Each tab has had two batches, so the next is a steady one."""
    world = World(text)
    for some in (keys[:-1], keys[-1:]):
        post(world, some, 1)
        world.run()
    world.sheets.calls.clear()
    return world


def change(world):
    post(world, ["a", "new"], 2)
    world.run()


def rows(world, tab):
    found = [row for row in world.person.rows(tab) if row]
    assert all(row["Who"] == row["ID"] for row in found)
    return sorted((row["ID"], row["At"]) for row in found)


def is_changed(world):
    is_ended = set(world.states().values()) == {"written"}
    return is_ended and all(rows(world, tab) == CHANGED for tab in TABS)


def test_three_tabs_take_the_calls_of_one():
    world = filled()
    change(world)
    assert world.sheets.calls == {"read": 3, "write": 3}
    assert is_changed(world)


@pytest.mark.slow
def test_long_tabs_share_the_read_of_their_positions():
    world = filled(["a", *range(600)])
    post(world, [7], 2)
    world.run()
    world.sheets.calls.clear()
    post(world, ["a", 300], 3)
    world.run()
    assert world.sheets.calls == {"read": 3, "write": 2}

    world.person.sort("Two", 0)
    post(world, ["a", 300], 4)
    world.run()
    for tab in TABS:
        assert [row for row in rows(world, tab) if row[1] > 1] == [("300", 4), ("7", 2), ("a", 4)]


def test_new_rows_alone_take_no_pins():
    world = filled()
    post(world, ["new"], 2)
    world.run()
    assert world.sheets.calls == {"read": 1, "write": 1}


ACTS = {
    "a sort": lambda person, tab: person.sort(tab, 0),
    "a moved column": lambda person, tab: person.move_column(tab, 1, 3),
    "a row at the top": lambda person, tab: person.insert(tab, "ROWS", 1),
}


def on_sheets_call(world, number, handle):
    numbers = count(1)
    world.once(lambda call: call.service == "sheets" and next(numbers) == number, handle)


def before_sheets_call(world, number, act):
    on_sheets_call(world, number, lambda call: (act(), call.perform())[1])


@pytest.mark.slow
@pytest.mark.parametrize("act", ACTS)
@pytest.mark.parametrize("tab", ["One", "Three"])
def test_a_move_in_any_tab_before_a_shared_call_misleads_no_write(tab, act):
    for number in (2, 3, 4, 5):  # the ids, the pins, the rows and the edit
        world = filled()
        before_sheets_call(world, number, partial(ACTS[act], world.person, tab))
        change(world)
        assert is_changed(world), number


@pytest.mark.parametrize("number", [2, 4, 6])
def test_a_column_that_is_pasted_during_a_batch_is_mended_by_the_next(number):
    """No pin shows a paste between the read of the rows and their edit, so that is left out."""
    world = filled()
    before_sheets_call(world, number, partial(world.person.cut_to_end, "Three", 1))
    change(world)
    post(world, ["z"], 1)
    world.run()
    assert rows(world, "Three") == [*CHANGED, ("z", 1)]


def test_the_end_of_a_tab_that_has_grown_during_another_tabs_update_is_read_again():
    text = config(source(), table("One", settings=KEYED), table("Log"))
    world = filled(text=text)
    before_sheets_call(world, 4, partial(world.person.insert, "Log", "ROWS", 1, 2))
    change(world)
    assert world.person.ids("Log")[-3:] == ["c-1", "a-2", "new-2"]


def test_a_slow_update_is_followed_by_a_new_read_of_the_ends():
    world = filled()
    before_sheets_call(world, 4, partial(world.clock.sleep, 6))
    change(world)
    assert world.sheets.calls == {"read": 4, "write": 3}


def test_a_protected_tab_holds_no_event_and_its_update_follows_once_it_is_lifted():
    world = filled()
    lift = world.person.protect("Three")
    change(world)
    assert [problem["cause"] for problem in world.documents("problems")] == ["sheet_refuses"]
    lift()
    world.run()
    assert is_changed(world)


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_a_fault_at_any_shared_call_is_survived(way):
    for number in range(1, 7):
        stage = Stage(text=CONFIG)
        world, clock = stage.world, stage.clock
        for after, keys in enumerate(("ab", "c")):
            clock.spawn(partial(post, world, keys, 1), 20 * after)
        stage.run_until(clock.now() + 40)
        on_sheets_call(world, number, partial(way, stage))
        clock.spawn(partial(post, world, ["a", "new"], 2))
        stage.run_until(clock.now() + 2 * stage.recovery_seconds)
        assert is_changed(world), number
