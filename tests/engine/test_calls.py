"""What a drain asks of Firestore, and that the writes which it spares guarded nothing."""

import pytest

from tests.support.world import World, config, source, table

DRAIN = b'{"job": "drain:shop"}'
KEYED = 'key = "key"\nversion = "at"\ncolumns.At = "at"\n'
WIDE = 'At = { from = "at", width = 200 }'


def shop(*more, settings=KEYED):
    world = World(config(source(), table(settings=settings), *more))
    send(world, "a")
    return world


def post(world, key, at=1):
    world.clock.sleep(60)
    world.post({"id": f"{key}{at}", "key": key, "at": at})


def send(world, key, at=1):
    post(world, key, at)
    world.run()


def calls_of(world, act):
    """Return how many reads and how many commits an act asks of Firestore."""
    methods = []

    def intercept(call):
        if call.service == "firestore":
            methods.append(call.method)
        return call.perform()

    world.intercept = intercept
    act()
    commits = methods.count("Commit")
    return len(methods) - commits, commits


def closes_a_batch(call):
    return call.method == "Commit" and any(write.delete for write in call.request.writes)


@pytest.mark.parametrize(
    ("settings", "key", "calls"),
    [("", "b", (4, 4)), (KEYED, "b", (5, 4)), (KEYED, "a", (6, 6))],
    ids=["an appended row", "a new key", "an update"],
)
def test_the_calls_of_a_lone_event(settings, key, calls):
    world = shop(settings=settings)
    post(world, key, at=2)
    assert calls_of(world, world.run) == calls
    assert world.checkpoint("drain:shop").counts == {"written": 1}
    assert [found["lease_until"] for found in world.documents("spreadsheets")] == [0]


def test_a_task_whose_events_the_last_run_took_writes_nothing():
    world = shop()
    assert calls_of(world, lambda: world.work(DRAIN)) == (2, 0)


def test_an_idle_source_beside_others_writes_nothing():
    world = shop(source("crm"), table("Leads", "crm"))
    world.clock.sleep(60)
    assert calls_of(world, lambda: world.work(DRAIN)) == (2, 0)


def test_a_lost_reply_to_the_commit_that_frees_the_lease_doubles_nothing():
    world = shop(source("crm"), table("Leads", "crm"))

    def lose_reply_while_another_writes(call):
        call.perform()
        world.post({"id": "lead"}, "crm")
        world.work(b'{"job": "drain:crm"}')
        call.time_out()

    world.once(closes_a_batch, lose_reply_while_another_writes)
    send(world, "b")
    assert (world.person.ids("Orders"), world.person.ids("Leads")) == (["a", "b"], ["lead"])
    assert (world.problems(), world.checkpoint("drain:shop").status) == ([], "succeeded")


def test_new_looks_are_not_sent_once_another_worker_has_had_the_lease():
    world = shop()
    world.deploy(config(source(), table(settings=KEYED.replace('At = "at"', WIDE))))
    after_close = []

    def close_and_lose_the_lease(call):
        reply = call.perform()
        with world.worker._writer.lease("book", world.clock.now() + 500):
            after_close.append(world.sheets.calls["write"])
        return reply

    world.once(closes_a_batch, close_and_lose_the_lease)
    send(world, "b")
    assert after_close == [world.sheets.calls["write"]]
    send(world, "c")
    assert world.sheets.calls["write"] == after_close[0] + 2  # the row, and then the width
