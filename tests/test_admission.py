"""How long the receiver tries for each sender, and what becomes of an event's task."""

import pytest

from sheethook.cloud.firestore import Database
from sheethook.cloud.tasks import Queues
from sheethook.errors import TryLater
from tests.support.messages import message
from tests.support.world import World, config, source, table


@pytest.mark.parametrize(
    ("provider", "more_than", "less_than"),
    [
        ("slack", 2, 2.5),
        ("zoom", 2, 2.5),
        ("shopify", 3.5, 4.5),
        ("stripe", 7, 9),
        ("github", 20, 28),
    ],
)
def test_firestore_gets_as_long_as_the_sender_can_bear(monkeypatch, provider, more_than, less_than):
    world = World(config(source(provider=provider), table()))
    seconds = []

    def commit(db, writes, deadline):
        seconds.append(deadline - world.clock.now())

    monkeypatch.setattr(Database, "commit", commit)
    assert world.post({"id": 1}).status == 200
    assert more_than < seconds[0] < less_than


def test_a_task_that_times_out_is_tried_again():
    world = World()
    world.once(lambda call: call.service == "tasks", lambda call: call.time_out())
    assert (world.post({"id": 1}).status, len(world.tasks)) == (200, 1)


def test_an_event_that_was_stored_unheard_gets_its_row_without_a_repeat_or_a_sweep():
    world = World()
    world.intercept = lambda call: call.perform() if call.service == "tasks" else call.lose_reply()
    assert world.post({"id": 1}).status == 503
    world.intercept = lambda call: call.perform()
    world.run()
    assert world.person.ids("Orders") == ["1"]


def test_each_outage_of_firestore_leaves_one_task_however_many_events_come():
    world = World()
    for number in range(2):
        world.intercept = lambda call: call.perform() if call.service == "tasks" else call.refuse()
        for _ in range(3):
            assert world.post({"id": number}).status == 503
            world.clock.sleep(60)
        assert len(world.tasks) == 1
        world.intercept = lambda call: call.perform()
        assert world.post({"id": number}).status == 200
        world.run()


def test_a_refusal_by_tasks_is_an_error_with_googles_reason(logged):
    world = World()
    world.tasks.denial = "The principal lacks IAM permission cloudtasks.tasks.create."
    assert (world.post({"id": 1}).status, world.states()) == (200, {"1": "pending"})
    [error] = [line for line in logged if line["severity"] == "ERROR"]
    assert (error["action"], error["cause"]) == ("wake_failed", "tasks_denied")
    assert error["reason"] == world.tasks.denial


def test_a_task_that_cannot_be_made_does_not_cost_the_others_theirs():
    world = World(config(source(), table(), message()))
    world.intercept = lambda call: (
        call.refuse() if "sheethook-live" in getattr(call.request, "parent", "") else call.perform()
    )
    assert world.post({"id": 1, "name": "Ann"}).status == 200
    assert len(world.tasks) == 1


def test_tasks_that_hang_share_the_time_that_the_sender_waits(monkeypatch):
    world = World(config(source(provider="slack"), table(), message()))
    queues = []

    def hang(self, queue, name, body, at, timeout):
        queues.append(queue)
        world.clock.sleep(timeout)
        raise TryLater("Cloud Tasks: DeadlineExceeded")

    monkeypatch.setattr(Queues, "ensure", hang)
    began = world.clock.now()
    assert world.post({"id": 1, "name": "Ann"}).status == 200
    assert queues == ["sheethook-live", "sheethook-messages"]
    assert world.clock.now() - began < 3
