"""While the quota is busy, the sources of one spreadsheet share their batches."""

import pytest

from tests.simulation.stage import Stage
from tests.support.world import World, config, die, source, table

NAMES = ("shop", "till", "crm")
COLUMNS = 'columns.Name = "name"\n'
CONFIG = config(*[source(name) + table(name.title(), name, COLUMNS) for name in NAMES])


def make_busy(world):
    """Another drain has made enough calls, though too long ago to hold this one up."""
    for _ in range(20):
        world.worker._quota.share("other", is_live=True).spend(is_write=True)
    world.clock.sleep(20)


@pytest.fixture
def world():
    world = World(CONFIG, quota=60)
    send(world, "first")
    world.run()
    world.clock.sleep(120)
    return world


def send(world, event_id, **names):
    for name in NAMES:
        world.post({"id": event_id, "name": names.get(name, "fine")}, name)


def ids(world):
    return {name: [row["ID"] for row in world.person.rows(name.title())][1:] for name in NAMES}


def calls_for(world, event_id):
    world.sheets.calls.clear()
    send(world, event_id)
    world.run(30)
    return dict(world.sheets.calls)


def test_three_sources_take_one_read_and_one_write(world):
    make_busy(world)
    assert calls_for(world, "a") == {"read": 1, "write": 1}
    assert ids(world) == {name: ["a"] for name in NAMES}


def test_with_room_in_the_quota_each_writes_its_own(world):
    assert calls_for(world, "a")["write"] == 3


@pytest.mark.parametrize("bad", NAMES)
def test_a_refused_event_is_held_and_its_neighbours_are_written(world, bad):
    def refuse_poison(call):
        return (
            call.refuse(400) if call.writes_rows and b"poison" in call.request else call.perform()
        )

    world.intercept = refuse_poison
    make_busy(world)
    send(world, "a", **{bad: "poison"})
    world.run(30)
    assert ids(world) == {name: [] if name == bad else ["a"] for name in NAMES}
    held = [event["source"] for event in world.documents("events") if event["state"] == "held"]
    assert held == [bad]


@pytest.mark.parametrize("bad", NAMES)
def test_only_the_source_of_a_protected_tab_is_parked_and_the_others_still_share(world, bad):
    lift = world.person.protect(bad.title())
    make_busy(world)
    send(world, "a")
    world.run(30)
    problems = [(one["subject"], one["cause"]) for one in world.documents("problems")]
    assert problems == [(f"drain:{bad}", "sheet_refuses")]

    make_busy(world)
    writes = []
    world.intercept = lambda call: call.after(lambda: writes.append(call))
    send(world, "b")
    world.run(30)
    assert ids(world) == {name: [] if name == bad else ["a", "b"] for name in NAMES}
    assert sum(call.writes_rows and b'"b"' in call.request for call in writes) == 1

    lift()
    world.run()
    assert ids(world) == {name: ["a", "b"] for name in NAMES}


def test_a_worker_that_dies_in_a_shared_write_doubles_nothing(world):
    make_busy(world)
    world.on_write(die)
    send(world, "a")
    world.run()
    assert ids(world) == {name: ["a"] for name in NAMES}


@pytest.mark.slow
def test_a_backlog_does_not_keep_its_neighbours_waiting(monkeypatch):
    monkeypatch.setattr("sheethook.tables.batch.BATCH_BYTES", 1)  # so each batch has one event
    stage = Stage(text=CONFIG)
    world, clock = stage.world, stage.clock
    world.intercept = lambda call: call.after(lambda: clock.sleep(0.4 * (call.service == "sheets")))
    clock.spawn(lambda: world.post([{"id": n, "name": "old"} for n in range(150)], "shop"))
    clock.spawn(lambda: send(world, "a"), after=40)
    stage.run_until(clock.now() + 65)
    assert "pending" in world.states().values()
    for title in ("Till", "Crm"):
        assert [row["ID"] for row in world.person.rows(title)] == ["a"]
