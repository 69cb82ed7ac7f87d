"""What it costs to wait for a lease, and how soon the wait ends."""

import pytest

from sheethook.store.writer_state import lease_of
from tests.support.world import World

LEASE = 120
WINDOW = 5.5  # with the allowance for the queue's clock


def hold_job(world, job="drain:shop"):
    checkpoints = world.control.checkpoints
    lease = checkpoints.read(job)
    lease.save(checkpoints.new_run(lease.state).but(fingerprint=world.config.fingerprint))
    return lease


def hold_spreadsheet(world):
    lease = lease_of(world.control.checkpoints.db, world.clock, world.random, "book", LEASE)
    lease.read()
    lease.save(lease.state)
    return lease


def tasks_run(world):
    """Return a list that gets the time of each task, in seconds from now."""
    times, work, began = [], world.work, world.clock.now()

    def counted(body):
        times.append(world.clock.now() - began)
        return work(body)

    world.work = counted
    return times


@pytest.mark.parametrize("hold", [hold_job, hold_spreadsheet])
def test_a_dead_workers_lease_is_looked_at_seldom_and_taken_as_soon_as_it_runs_out(hold):
    world = World()
    hold(world)
    times = tasks_run(world)
    world.post({"id": 1})
    world.run()
    assert world.person.ids("Orders") == ["1"]
    assert len([time for time in times if time > LEASE / 2]) <= 3
    assert times[-1] <= LEASE + WINDOW


@pytest.mark.parametrize("hold", [hold_job, hold_spreadsheet])
@pytest.mark.parametrize(("call_seconds", "saves"), [(8, 1), (55, 1), (50, 4)])
def test_a_holder_that_is_only_slow_is_followed_within_a_window(hold, call_seconds, saves):
    world = World()
    lease = hold(world)
    world.post({"id": 1})
    for _ in range(saves):
        lease.save(lease.state)
        world.run(call_seconds)
    assert world.states() == {"1": "pending"}
    lease.release(lease.state)
    world.run(WINDOW)
    assert world.person.ids("Orders") == ["1"]


def test_a_job_that_is_started_anew_under_a_dead_worker_does_not_look_every_half_second():
    world = World()
    hold_job(world, "reconcile")
    world.clock.sleep(10)
    world.control.cancel("reconcile")
    world.control.start("reconcile")
    times = tasks_run(world)
    world.run()
    assert world.checkpoint("reconcile").status == "succeeded"
    assert len(times) <= 15
