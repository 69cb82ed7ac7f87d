"""A long array is parsed once, and its rows and other events are written while it is split."""

import json

import pytest

from sheethook.jobs import arrays
from sheethook.senders import bodies
from tests.support.world import World, die

pytestmark = pytest.mark.slow

LENGTH = 1_200
IDS = [str(number) for number in range(LENGTH)]


@pytest.fixture
def world(monkeypatch):
    """A world with a pending array of three blocks."""
    monkeypatch.setattr(arrays, "BLOCK_ELEMENTS", 500)
    world = World()
    world.post([{"id": number, "note": f"note-{number}-end"} for number in range(LENGTH)])
    world.clock.sleep(0.01)
    return world


def test_each_of_two_arrays_is_parsed_once_and_they_keep_their_order(world, monkeypatch):
    others = [f"other-{number}" for number in range(600)]
    world.post([{"id": other} for other in others])
    parsed = []
    parse = bodies.parse
    monkeypatch.setattr(bodies, "parse", lambda raw, *rest: parsed.append(raw) or parse(raw, *rest))
    world.run()
    assert [len(json.loads(raw)) for raw in parsed if raw.startswith(b"[")] == [LENGTH, 600]
    assert world.person.ids("Orders") == IDS + others


def test_a_later_event_waits_for_only_one_block(world):
    world.post({"id": "live"})
    world.run()
    assert world.person.ids("Orders") == [*IDS[:500], "live", *IDS[500:]]


@pytest.mark.parametrize("commits", [2, 3, 4, 7])
def test_a_worker_that_dies_loses_and_doubles_no_element(world, commits):
    seen = []
    world.once(lambda call: call.method == "Commit" and len(seen.append(1) or seen) > commits, die)
    world.run()
    assert len(seen) > commits
    assert world.person.ids("Orders") == IDS


def test_forget_waits_for_an_array_that_later_events_have_overtaken(world):
    world.control.start("forget", {"private": {"request": ["note-1100-end"]}})
    world.clock.sleep(3)
    world.post({"id": "live"})
    delay_the_second_block(world)
    world.run(86_400)
    assert world.checkpoint("forget").status == "succeeded"
    assert world.person.ids("Orders") == [*IDS[:500], "live", *IDS[500:1100], *IDS[1101:]]


def delay_the_second_block(world):
    """Fail the array's second block for a while, so that other jobs run in the meantime."""
    refusals = [True] * 15

    def intercept(call):
        is_second_block = call.method == "Commit" and b"\x03500" in call.request.SerializeToString()
        if is_second_block and len(call.request.writes) == 500 and refusals and refusals.pop():
            return call.refuse()
        return call.perform()

    world.intercept = intercept
