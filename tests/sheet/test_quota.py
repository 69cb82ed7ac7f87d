"""Turns at the Sheets quota."""

from collections import Counter
from contextlib import suppress

import pytest

from sheethook.errors import TryLater, Wait
from sheethook.sheet.quota import Quota
from tests.support.clock import ManualClock
from tests.support.world import World, config, source, table


@pytest.fixture
def quota():
    return Quota(ManualClock(), 60)


def use(share, reads=0, writes=0):
    with share.turn():
        for is_write in [False] * reads + [True] * writes:
            share.spend(is_write)


def wait_of(share):
    with pytest.raises(Wait) as raised:
        share.take_turn()
    return raised.value.until - share.quota.clock.now()


def reads_in_a_minute(share, block):
    """It takes every turn that it is given."""
    clock, reads = share.quota.clock, 0
    end = clock.now() + 59
    while clock.now() < end:
        try:
            use(share, block)
            reads += block
        except Wait as wait:
            clock.time = wait.until
    return reads


def test_with_no_limit_nothing_waits():
    quota = Quota(ManualClock(), 0)
    began = quota.clock.now()
    for number in range(20):
        use(quota.share(f"user{number % 3}", is_live=number % 3 == 0), 100, 100)
    assert quota.clock.now() == began
    assert not quota.is_busy


def test_small_jobs_run_at_once_beside_a_few_events(quota):
    began = quota.clock.now()
    use(quota.share("drain", is_live=True), 4, 4)
    for name in "abc":
        use(quota.share(name, is_live=False), 10, 5)
    assert quota.clock.now() == began


@pytest.mark.parametrize(("live", "left"), [(0, 48), (10, 38), (30, 18), (50, 6)])
def test_a_long_job_gets_what_the_drains_leave_and_never_nothing(quota, live, left):
    use(quota.share("drain", is_live=True), live)
    assert reads_in_a_minute(quota.share("job", is_live=False), block=2) == left


def test_a_small_job_with_a_costly_first_step_ends_at_once_and_leaves_room_for_events(quota):
    began = quota.clock.now()
    use(quota.share("dry run", is_live=False), 19)
    job = quota.share("job", is_live=False)
    use(job, 17)
    use(job, 17)
    use(quota.share("drain", is_live=True), 6)
    assert quota.clock.now() == began
    assert wait_of(job) > 0


def ask(share, reads):
    """It takes a turn if it can have one at once."""
    with suppress(Wait):
        use(share, reads)
        return True
    return False


@pytest.mark.parametrize(("live", "block"), [(0, 48), (11, 8)])
def test_a_job_with_large_blocks_is_not_starved_by_one_with_small_ones(quota, live, block):
    drain = quota.share("drain", is_live=True)
    large, small = (quota.share(name, is_live=False) for name in "ab")
    turns = Counter()
    for _ in range(40):
        ask(drain, live)
        turns["small"] += ask(small, 2)
        turns["large"] += ask(large, block)
        quota.clock.sleep(15)
    assert turns["large"] >= 4
    assert turns["small"] >= 4


def test_a_long_job_that_never_comes_back_holds_no_other_up(quota):
    gone, other = (quota.share(name, is_live=False) for name in "ab")
    use(gone, 48)
    wait_of(gone)
    quota.clock.sleep(60)
    assert ask(other, 1)


def test_an_event_does_not_wait_for_a_long_job_that_has_had_all_it_may(quota):
    job = quota.share("job", is_live=False)
    use(job, 24, 24)
    use(job, 24, 24)
    assert wait_of(job) > 0
    began = quota.clock.now()
    use(quota.share("drain", is_live=True), 3, 3)
    assert quota.clock.now() == began


def test_a_lone_backlog_has_the_whole_quota(quota):
    assert reads_in_a_minute(quota.share("drain", is_live=True), block=2) == 60


def test_room_is_kept_for_whoever_asked_first(quota):
    first, second, hog = (quota.share(name, is_live=True) for name in "abc")
    use(first, 20)
    quota.clock.sleep(60)
    use(hog, 60)
    for _ in range(4):
        wait_of(first)
        quota.clock.sleep(1)
        wait_of(second)
        quota.clock.sleep(14)
    assert wait_of(second) > 0  # though the quota is free again
    use(first, 20)


def test_one_that_never_comes_back_holds_nobody_up(quota):
    gone, other, hog = (quota.share(name, is_live=True) for name in "abc")
    use(gone, 30)
    quota.clock.sleep(60)
    use(hog, 60)
    wait_of(gone)
    quota.clock.sleep(60)
    began = quota.clock.now()
    use(other, 1)
    assert quota.clock.now() == began


def test_a_turn_that_fails_keeps_its_place(quota):
    failed, later = (quota.share(name, is_live=True) for name in "ab")
    use(failed, 20)
    quota.clock.sleep(60)
    with pytest.raises(TryLater), failed.turn():
        raise TryLater("Sheets: 429")
    quota.clock.sleep(1)
    assert wait_of(later) > 0
    use(failed, 20)


@pytest.mark.parametrize("limit", [0, 60])
def test_three_small_summaries_beside_events_do_not_wait(limit):
    summaries = [
        f'[summaries.Sum{n}]\ntab = "Orders"\nby = ["Name"]\nvalues.Count = "count()"\n'
        for n in range(3)
    ]
    orders = table(settings='columns.Name = "name"')
    world = World(config(source(), orders, *summaries), quota=limit)
    world.post([{"id": n, "name": f"n{n}"} for n in range(5)])
    world.run()
    began = world.clock.now()
    for n in range(3):
        assert world.run_job(f"summary:Sum{n}").status == "succeeded"
    assert world.clock.now() - began < 6
