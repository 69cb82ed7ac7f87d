"""A lone event goes at once, and a burst or steady traffic shares batches."""

from random import Random

import pytest

from bench import faults, naive, steady
from sheethook.engine.wakeups import Wakeups
from tests.simulation.stage import Stage, body_of
from tests.support.outages import tasks_down
from tests.support.world import World, config, source, table


def lag(world, number, name="shop"):
    """Seconds from a webhook to its row."""
    sent = world.clock.now()
    world.post({"id": number}, name)
    world.run()
    assert world.states()[str(number)] == "written"
    return world.clock.now() - sent


def keep_busy(world, minutes, first=0, gap=4):
    """An event every four seconds, or every `gap`. Returns the writes to Sheets."""
    before = world.sheets.calls["write"]
    for number in range(first, first + round(60 * minutes / gap)):
        end = world.clock.now() + gap
        world.post({"id": number})
        world.run(gap)
        world.clock.time = max(world.clock.time, end)
    return world.sheets.calls["write"] - before


def longest_wait(world, events, gap):
    """Post events so many seconds apart. Returns the most seconds from one to its row."""
    sent, waits = [], []

    def note_write(call):
        if call.writes_rows and sent:
            waits.append(world.clock.now() - sent[0])
            sent.clear()
        return call.perform()

    world.intercept = note_write
    for number in range(events):
        sent.append(world.clock.now())
        end = sent[-1] + gap
        world.post({"id": number})
        world.run(gap)
        world.clock.time = max(world.clock.time, end)
    world.run()
    assert len(world.person.ids("Orders")) == events
    return max(waits)


def test_lone_events_do_not_wait():
    assert longest_wait(World(), 10, 2) == 0


@pytest.mark.slow
def test_an_event_every_twenty_seconds_never_waits():
    assert longest_wait(World(), 40, 20) == 0


def test_a_burst_shares_one_batch_after_its_first_event():
    world = World()
    assert longest_wait(world, 50, 0.01) <= 5.5
    assert world.checkpoint("drain:shop").counts == {"written": 49}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tuning", "delay"),
    [
        ("", 15),
        ("max_delay_seconds = 60", 60),
        ("max_delay_seconds = 3", 3),
        ("window_seconds = 1", 3),
        ("window_seconds = 120", 120),
    ],
)
def test_steady_traffic_waits_up_to_the_delay_and_no_longer(tuning, delay):
    world = World(config() + f"[tuning]\n{tuning}")
    assert 0.7 * delay < longest_wait(world, 100, delay / 5) <= delay + 0.001


@pytest.mark.slow
def test_steady_traffic_holds_back_no_other_source_and_no_event_after_it():
    world = World(config(source(), source("till"), table(), table("Sales", "till")))
    keep_busy(world, 2)
    assert keep_busy(world, 5, 1000) in (18, 19)
    world.post({"id": -1}, "till")
    world.run(1)
    assert world.states()["-1"] == "written"
    world.run()
    world.clock.sleep(30)
    assert lag(world, -2) < 0.01


@pytest.mark.slow
def test_the_delay_runs_from_a_batchs_first_event():
    world = World()
    keep_busy(world, 4)
    assert keep_busy(world, 5, 1000, gap=10) in (15, 16)  # two events in each


@pytest.mark.slow
def test_instances_share_the_batches_of_dense_traffic():
    world = World()
    first = world.control.wakeups
    second = Wakeups(first._queues, world.clock, Random(1), world.config.tuning)

    def tasks_in(seconds, *instances):
        taken = 0
        for _ in range(2 * seconds):
            for wakeups in instances:
                wakeups.after_event("drain:shop")
            world.clock.sleep(0.5)
            for task in world.tasks.take():
                world.tasks.finish(task, 200)
                taken += 1
        return taken

    tasks_in(7, first)
    tasks_in(180, first, second)
    assert tasks_in(145, first, second) == 10


def test_an_event_at_another_instance_gets_a_task_though_one_has_just_run():
    world = World()
    for number in range(3):
        assert lag(world, number) < 0.01
        world.restart()


def test_an_event_that_comes_during_a_batch_follows_it_within_a_second():
    stage = Stage()

    def post_at_another_instance():
        stage.world.restart()
        stage.send("shop", [body_of(2)])
        stage.clock.sleep(0.3)  # its task finds the drain busy

    stage.world.on_write(lambda call: call.after(post_at_another_instance))
    stage.clock.spawn(lambda: stage.send("shop", [body_of(1)]))
    stage.run_until(stage.clock.now() + 1)
    assert stage.world.person.ids("Orders") == ["e1", "e2"]


@pytest.mark.slow
def test_a_sweep_adds_no_batch_to_steady_traffic():
    world = World()
    keep_busy(world, 2)
    world.run()
    world.post({"id": -1})
    due = world.tasks.next_due()
    world.sweep()
    assert world.tasks.next_due() == due
    world.clock.time = due
    assert len(world.tasks.take()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("busy_minutes", [0, 6])
def test_a_task_that_could_not_be_made_is_made_for_the_next_event(busy_minutes):
    world = World()
    keep_busy(world, busy_minutes)
    world.run()
    with tasks_down(world):
        world.post({"id": -1})
    lag(world, -2)
    assert world.states()["-1"] == "written"


@pytest.mark.slow
def test_a_steady_batch_moves_no_more_bytes_on_a_longer_tab():
    short, long = (steady.one_batch(steady.filled(rows), rows) for rows in (100, 3000))
    assert (long["write"], long["read"]) == (1, 1)
    assert long["sent"] + long["received"] <= 1.02 * (short["sent"] + short["received"])


@pytest.mark.slow
def test_the_handler_that_we_are_measured_against_works_and_faults_make_it_double_rows():
    assert naive.rows_a_minute(60) == 60
    assert sum(faults.outcome(seed, is_naive=True)["doubled"] for seed in range(30)) > 0


@pytest.mark.parametrize("slow", ["fetch:shop.f{}", "messages:m{}"])
def test_jobs_that_hang_on_another_server_keep_no_slot_from_the_drain(slow):
    world = World()
    wakeups = world.control.wakeups
    for number in range(10):
        wakeups.now(slow.format(number), "nonce")
    assert len(world.tasks.take()) == 4  # and none of them ends
    wakeups.now("drain:shop", "nonce")
    assert [task.body for task in world.tasks.take()] == [b'{"job": "drain:shop"}']
