"""What a command does to a job: never by its computer's clock, and never without saying so."""

import json

import pytest

from tests.support.laptop import Laptop
from tests.support.world import World, config, source, table

WRONG_CLOCKS = pytest.mark.parametrize("ahead", [-40 * 86_400, -3700, -120, 120, 40 * 86_400])
READERS = [["status"], ["jobs"], ["jobs", "report", "push:crm"], ["events"]]
KEYS = list("abcdef")


@pytest.fixture
def laptop(api, tmp_path, monkeypatch):
    push = f'[pushes.crm]\ntab = "Queue"\nkey = "Key"\nurl = "{api.url}"\n'
    text = config(source(), source("till"), table(), table("Sales", "till"), push)
    world = World(text)
    world.person.make_tab("Queue", ["Key"], *([key] for key in KEYS))
    return Laptop(world, text, tmp_path, monkeypatch)


def sent(api):
    return [heard.body["Key"] for heard in api.heard]


def during_a_push(world, api, act):
    """Run the push, and act while its worker holds the lease, after two rows."""
    world.once(lambda call: call.service == "api" and len(api.heard) == 2, lambda c: c.after(act))
    return world.run_job("push:crm")


def writes(world):
    return world.firestore.operations["write"] + world.firestore.operations["delete"]


@WRONG_CLOCKS
def test_reading_changes_nothing(laptop, api, ahead):
    world, changes, laptop.ahead = laptop.world, [], ahead

    def read():
        before = writes(world)
        for command in READERS:
            laptop.run(*command)
        changes.append(writes(world) - before)

    assert during_a_push(world, api, read).status == "succeeded"
    assert (changes, sent(api), world.problems()) == ([0], KEYS, [])


@WRONG_CLOCKS
def test_a_second_start_joins_the_run(laptop, api, ahead):
    world, laptop.ahead, laptop.patience = laptop.world, ahead, 0
    assert during_a_push(world, api, lambda: laptop.run("push", "crm")).status == "succeeded"
    assert (sent(api), world.documents("set_aside")) == (KEYS, [])


@WRONG_CLOCKS
def test_a_cancelled_run_frees_its_lease_and_can_be_resumed(laptop, api, ahead):
    world, laptop.ahead = laptop.world, ahead
    stopped = during_a_push(world, api, lambda: laptop.run("jobs", "cancel", "crm"))
    assert (stopped.status, world.documents("jobs")[0]["lease_until"]) == ("cancelled", 0)
    assert laptop.run("jobs", "resume", "crm")[0] == 0
    assert (sent(api), world.documents("set_aside")) == (KEYS, [])


@WRONG_CLOCKS
def test_a_job_starts_at_once_and_no_stored_time_is_the_laptops(laptop, api, ahead):
    world, laptop.ahead, began = laptop.world, ahead, laptop.world.clock.now()
    api.first((422, {}))
    assert laptop.run("push", "crm")[0] == 1
    assert laptop.run("jobs", "cancel", "crm")[0] == 0
    run, [problem] = world.checkpoint("push:crm"), world.documents("problems")
    times = [run.started_at, run.updated_at, problem["cleared"].timestamp()]
    assert sent(api) == KEYS
    assert [0 <= time - began < 10 for time in times] == [True] * 3


@WRONG_CLOCKS
def test_replay_reaches_an_event_that_was_ignored_just_now(laptop, ahead):
    world, laptop.ahead = laptop.world, ahead
    world.deploy(config(source(), table(settings='where = "wanted"')))
    world.post({"id": 1})
    world.run()
    world.deploy(config())
    assert laptop.run("replay", "--state", "ignored")[0] == 0
    assert world.person.ids("Orders") == ["1"]


@WRONG_CLOCKS
def test_minutes_ago_are_counted_by_the_databases_clock(laptop, ahead):
    world, laptop.ahead = laptop.world, ahead
    world.deploy(config(source(), table(settings='where = "wanted"')))
    for name in ("old", "meant", "new"):
        world.clock.sleep(120)
        world.post({"id": name})
        world.run()
    world.deploy(config())
    period = ["--since", "3m", "--until", "1m"]
    listed = json.loads(laptop.run("events", "--json", *period)[1])["events"]
    assert laptop.run("replay", *period)[0] == 0
    assert [event["id"] for event in listed] == world.person.ids("Orders") == ["meant"]


def test_a_run_starts_when_a_worker_first_sees_it(laptop):
    world = laptop.world
    world.control.start("reconcile")
    world.clock.sleep(500)
    seen_at = world.clock.now()
    world.run()
    assert world.checkpoint("reconcile").started_at == seen_at


@pytest.mark.parametrize(
    ("change", "advice"), [({"format": 2}, "later release"), ({"state": "{"}, "damaged")]
)
def test_a_checkpoint_that_cannot_be_read_is_reported_and_left_alone(laptop, change, advice):
    world = laptop.world
    world.sweep()
    world.run_job("push:crm")
    world.store.document("jobs/push:crm").update(change)
    before = writes(world)
    (code, status), (_, listed), *_ = [laptop.run(*command) for command in READERS]
    assert (code, advice in status, advice in listed, writes(world)) == (1, True, True, before)


@pytest.mark.parametrize("action", ["start", "cancel", "resume", "restart"])
def test_no_command_changes_a_later_releases_checkpoint(laptop, action):
    world = laptop.world
    world.run_job("push:crm")
    world.store.document("jobs/push:crm").update({"format": 2})
    before = writes(world)
    code, said = laptop.run("jobs", action, "crm")
    assert (code, "Upgrade sheethook" in said, writes(world)) == (1, True, before)


def test_a_start_sets_a_damaged_checkpoint_aside_and_runs(laptop, api):
    laptop.world.store.document("jobs/push:crm").set({"format": 1, "state": "{"})
    assert laptop.run("push", "crm", "--retry")[0] == 0
    assert (sent(api), len(laptop.world.documents("set_aside"))) == (KEYS, 1)
    assert laptop.world.problems() == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["push", "crm"], ["--retry"]),
        (["push", "crm", "--retry"], ["--retry-in-doubt"]),
        (["reconcile"], ["--restore"]),
        (["replay"], ["--dismiss"]),
        (["replay", "--recompute"], ["--source", "till"]),
        (["forget", "ann@example.com"], ["bob@example.com"]),
    ],
)
def test_a_request_that_the_running_job_would_drop_is_refused(laptop, first, second):
    laptop.patience = 0
    assert "goes on" in laptop.run(*first)[1]
    before = writes(laptop.world)
    code, said = laptop.run(*first, *second)
    assert (code, "was not started" in said, writes(laptop.world)) == (1, True, before)


def test_the_same_request_joins_its_run_wherever_that_has_got_to(laptop):
    world = laptop.world
    world.post({"id": 1})
    world.run()
    laptop.patience = 0
    laptop.run("replay", "--state", "written")
    world.run(0)
    begun = world.checkpoint("replay")
    assert (begun.running, begun.step > 0) == (True, True)
    laptop.patience = 600
    code, said = laptop.run("replay", "--state", "written", "--json")
    assert (code, json.loads(said)["run"]) == (0, begun.run)
    assert world.checkpoint("replay").request == ""


def test_a_change_of_settings_does_not_drop_a_request_in_silence(laptop, api, tmp_path):
    world = laptop.world
    api.first((429, {}, {"Retry-After": "900"}))
    laptop.patience = 60
    laptop.run("push", "crm", "--retry")
    world.deploy((tmp_path / "sheethook.toml").read_text() + "where = \"Key != 'a'\"\n")
    world.run()
    stopped = world.checkpoint("push:crm")
    assert (stopped.status, "Run its command again" in stopped.message) == ("failed", True)


@pytest.mark.parametrize("action", ["start", "restart"])
def test_a_job_that_needs_its_own_command_is_not_started_without_it(laptop, action):
    world = laptop.world
    world.run_job("forget", {"private": {"request": ["ann@example.com"]}})
    code, printed = laptop.run("jobs", action, "forget")
    assert (code, "sheethook forget" in printed) == (1, True)
    assert (world.checkpoint("forget").status, world.problems()) == ("succeeded", [])
