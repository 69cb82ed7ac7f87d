"""The engine, through the drain and the sweep."""

import json

import pytest

from sheethook.jobs.drain import Position
from tests.support.world import World, config, source, table

TINY = "[tuning]\nbudget_seconds = 1\n"


def backlog(world, count):
    for start in range(0, count, 500):
        world.post([{"id": n, "total": n / 4} for n in range(start, min(start + 500, count))])
        world.clock.sleep(0.001)


def slow_sheets(world):
    def intercept(call):
        world.clock.sleep(0.4 if call.service == "sheets" else 0)
        return call.perform()

    world.intercept = intercept


def actions(logged, name):
    return [line for line in logged if line["action"] == name]


def checkpoint(world):
    return world.store.document("jobs/drain:shop")


@pytest.mark.slow
@pytest.mark.parametrize(("tuning", "continuations"), [("", 0), (TINY, 4)], ids=["usual", "tiny"])
def test_10_000_events_take_four_writes_whatever_the_budget(logged, tuning, continuations):
    world = World(config() + tuning)
    backlog(world, 10_000)
    slow_sheets(world)
    world.run()
    assert world.person.grid("Orders")[1:] == [[str(n), n, n / 4] for n in range(10_000)]
    assert world.sheets.calls["write"] == 4
    assert len(actions(logged, "job_continued")) == continuations
    steps = [(line["step"], line["cursor"]) for line in actions(logged, "checkpoint")]
    assert steps[:5] == [*((step, {"backlog": True}) for step in (1, 2, 3, 4)), (5, None)]
    assert actions(logged, "checkpoint")[4]["counts"] == {"written": 10_000}


@pytest.mark.slow
def test_a_batch_of_large_events_is_bounded_in_bytes():
    world, sizes = World(), []
    for number in range(30):
        world.post({"id": number} | {f"f{n}": "x" * 40_000 for n in range(10)})
    world.intercept = lambda c: (c.writes_rows and sizes.append(len(c.request)), c.perform())[1]
    world.run()
    assert len(set(world.person.ids("Orders"))) == 30
    assert world.firestore.operations["read"] < 30 + 30 + 15  # only the first page is too long
    assert 3_000_000 < max(sizes) < 4_100_000


@pytest.fixture
def chain(monkeypatch):
    """A drain that has handed over to its continuation."""
    monkeypatch.setattr(Position, "limit", 25)  # events in a batch
    world = World(config() + TINY)
    backlog(world, 26)
    slow_sheets(world)
    world.clock.sleep(6)
    [first] = world.tasks.take()
    world.tasks.finish(first, world.work(first.body))
    world.clock.sleep(0.01)
    [world.continuation] = world.tasks.take()
    world.tasks.finish(world.continuation, 200)
    assert len(world.person.ids("Orders")) == 25
    return world


def test_a_duplicate_continuation_does_nothing(chain):
    chain.work(chain.continuation.body)
    before = chain.firestore.operations["write"]
    chain.work(chain.continuation.body)
    assert (chain.firestore.operations["write"], len(chain.tasks)) == (before, 0)
    assert len(chain.person.ids("Orders")) == 26


def test_the_sweep_revives_a_chain_whose_continuation_was_lost(chain):
    chain.sweep()
    chain.run()
    assert len(chain.person.ids("Orders")) == 26
    assert json.loads(checkpoint(chain).get().get("state"))["cursor"] is None


@pytest.mark.parametrize(
    "damage",
    [
        {"state": "{"},
        {"state": 5},
        {"format": 99},
        {"lease_until": 1e12},
        {"state": '{"cursor": {}, "not_before": 1e12}'},
        lambda state: {"state": json.dumps(state | {"cursor": {"suspects": "many"}})},
    ],
)
def test_a_corrupt_checkpoint_is_set_aside_and_reported(chain, logged, damage):
    state = json.loads(checkpoint(chain).get().get("state"))
    checkpoint(chain).update(damage(state) if callable(damage) else damage)
    chain.work(chain.continuation.body)
    chain.run()
    assert len(chain.person.ids("Orders")) == 26
    assert len(chain.documents("set_aside")) == 1
    assert [line["cause"] for line in actions(logged, "problem_opened")] == ["checkpoint_damaged"]


def test_an_event_that_arrives_during_a_drain_waits_only_for_the_next_window():
    world = World()

    def meanwhile(call):
        world.post({"id": 2})
        world.clock.sleep(6)
        [task] = world.tasks.take()
        world.tasks.finish(task, world.work(task.body))
        return call.perform()

    world.on_write(meanwhile)
    world.post({"id": 1})
    world.run(18)
    assert world.person.ids("Orders") == ["1", "2"]


def test_an_outage_keeps_one_retry_chain_and_raises_the_alarm():
    world = World()
    world.intercept = lambda call: call.refuse() if call.service == "sheets" else call.perform()
    for number in range(200):
        world.post({"id": number})
        world.run(6)
        assert len(world.tasks) <= 2
    world.sweep()
    assert world.problems() == ["events_waiting"]
    world.intercept = lambda call: call.perform()
    world.run()
    world.sweep()
    assert (len(world.person.ids("Orders")), world.problems(), len(world.tasks)) == (200, [], 0)


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["outage", "deleted tab"])
def test_retries_do_not_read_the_backlog_again(trouble):
    world = World()
    world.post({"id": "first"})
    world.run()
    if trouble == "outage":
        world.intercept = lambda call: call.refuse() if call.service == "sheets" else call.perform()
    else:
        world.person.do(deleteSheet={"sheetId": world.person.id_of("Orders")})
    backlog(world, 500)
    world.run(3600)
    assert 500 < world.firestore.operations["read"] < 1000


def test_a_mended_configuration_does_not_wait_out_the_back_off():
    world = World()
    world.sheets.deny("book")
    world.post({"id": 1})
    world.run(600)
    world.deploy(config().replace("book", "second"))
    world.work(b'{"job": "drain:shop"}')
    assert (world.person_in("second").ids("Orders"), world.problems()) == (["1"], [])


def test_events_of_a_source_that_left_the_configuration_are_reported():
    world = World()
    world.post({"id": 1})
    world.deploy(config(source("renamed"), table(source="renamed")))
    world.run()
    world.sweep()
    assert (world.problems(), world.states()) == (["source_unknown"], {"1": "pending"})


@pytest.mark.parametrize("damage", [{"body": b"junk"}, {"format": 2}])
def test_a_damaged_event_is_held_and_holds_up_no_other(damage):
    world = World()
    world.post({"id": 1})
    next(world.store.collection("events").stream()).reference.update(damage)
    world.post({"id": 2})
    world.run()
    assert world.states() == {"1": "held", "2": "written"}


def test_an_unexpected_error_is_reported_without_its_message_and_retried(logged):
    world = World()
    world.once(lambda call: call.method == "get", lambda call: {}["PRI" + "VATE"])
    world.post({"id": 1})
    world.run()
    assert [line["error"] for line in actions(logged, "job_crashed")] == ["KeyError"]
    assert "PRIVATE" not in str(logged)
    assert (world.person.ids("Orders"), world.problems()) == (["1"], [])


def test_an_idle_sweep_calls_neither_sheets_nor_tasks():
    world = World()
    assert (world.sweep(), len(world.tasks), world.sheets.calls) == (200, 0, {})


@pytest.mark.parametrize(
    "body", [b"", b"[]", b'{"job": "drain:../x"}', b'{"job": "", "checkup": "../x"}']
)
def test_a_task_for_no_job_is_not_retried(body):
    world = World()
    world.intercept = pytest.fail
    assert world.work(body) == 200
