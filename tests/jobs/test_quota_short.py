"""The owner is told when the Sheets quota cannot keep up."""

import pytest

from tests.support.world import World


@pytest.fixture
def world():
    world = World(quota=60)
    world.post({"id": 1})
    return world


def crowd_out(world, minutes):
    """Other spreadsheets take the whole quota."""
    for _ in range(minutes * 2):
        for _ in range(60):
            world.worker._quota.share("other", is_live=True).spend(is_write=True)
        end = world.clock.now() + 30
        world.run(30)
        world.clock.time = max(world.clock.time, end)


def test_a_short_wait_for_the_quota_is_no_problem(world):
    crowd_out(world, minutes=1)
    world.sweep()
    assert world.states() == {"1": "pending"}
    assert world.problems() == []


@pytest.mark.parametrize("minutes", [2, 20])
def test_a_long_wait_is_one_problem_that_clears_when_the_rows_come(world, minutes):
    crowd_out(world, minutes)
    world.sweep()
    assert world.problems() == ["quota_short"]
    world.run()
    world.sweep()
    assert world.states() == {"1": "written"}
    assert world.problems() == []
