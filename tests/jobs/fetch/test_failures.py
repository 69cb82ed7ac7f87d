"""A fetch that gives no answer: which events wait, which are held, and what the owner is told."""

from collections import Counter
from functools import partial
from itertools import pairwise

import pytest

from tests.simulation.stage import Stage
from tests.support.fetches import COLUMNS, KEY, events, fee_by_id, fees, fetch, shop, with_fees
from tests.support.world import config, source, table

SHORT = "wait_seconds = 60\n"
META_DEAD_TOKEN = {"error": {"type": "OAuthException", "code": 190}}


def failing_for(event_ids, answer):
    return lambda heard: answer if heard.path.rpartition("/")[2] in event_ids else fees(heard)


def run_with_sweeps(world, sweeps):
    for _ in range(sweeps):
        end = world.clock.now() + 600
        world.run(600)
        world.clock.time = max(world.clock.time, end)
        world.sweep()


def reasons(world):
    return {one["id"]: one["reason"] for one in world.documents("events") if one.get("reason")}


def replay(world):
    request = {"sources": ["shop"], "states": ["held"]}
    return world.run_job("replay", {"private": {"request": request}})


@pytest.mark.parametrize("early", [(404, {}), (202, b""), {"fee": None}], ids=str)
def test_an_answer_that_is_not_ready_is_asked_for_again(api, early):
    api.answer = fees
    api.first(early, early)
    world = shop(with_fees(api, 'ready = "fee"'))
    world.post(events(1, 4))
    world.run()
    assert (fee_by_id(world), len(api.heard)) == ({"e4": 4}, 3)
    assert (world.problems(), reasons(world)) == ([], {})


def test_an_earlier_answer_that_lacks_what_the_address_needs_is_asked_for_again(api):
    api.answer = lambda heard: fees(heard) if "fees" in heard.path else {"txn": "e9"}
    api.first({"txn": None}, {"txn": None})
    first = fetch(f"{api.url}/charges/{{id}}", "charge")
    second = fetch(f"{api.url}/fees/{{fetched('charge').txn}}", settings=SHORT)
    world = shop(config(source(), first, second, table(settings=COLUMNS)))
    world.post({"id": "a"})
    world.run()
    assert fee_by_id(world) == {"a": 9}

    api.answer = lambda heard: {"txn": None}
    world.post({"id": "b"})
    world.run()
    assert world.states()["b"] == "held"
    assert "{fetched('charge').txn} is empty" in reasons(world)["b"]


def test_an_event_that_waits_delays_no_other(api):
    api.answer = failing_for({"e0"}, (404, {}))
    world = shop(with_fees(api))
    world.post(events(1))
    run_with_sweeps(world, 6)
    world.post(events(1, 1))
    world.run(16)
    assert (fee_by_id(world), world.problems()) == ({"e1": 1}, [])
    run_with_sweeps(world, 7)
    assert (world.states()["e0"], world.problems()) == ("held", ["events_held"])
    assert len(api.heard) < 25


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ((404, {}), "the API answered 404"),
        ((400, {"error": "bad id"}), 'the API answered 400: {"error": "bad id"}'),
        ({"errors": [{"message": "no such order"}]}, "no such order"),
        ((500, {}), "the API answered 500"),
        ((403, {}), "the API answered 403"),
        (b"<html>", "not JSON"),
        ((302, {}, {"Location": "/elsewhere"}), "another path"),
    ],
    ids=["404", "400", "graphql", "500", "403", "html", "redirect"],
)
def test_a_lasting_failure_holds_that_event_alone_and_replay_fetches_again(api, answer, why):
    api.answer = failing_for({"e0"}, answer)
    world = shop(with_fees(api, SHORT))
    world.post(events(3))
    world.run()
    assert world.states() == {"e0": "held", "e1": "written", "e2": "written"}
    assert why in reasons(world)["e0"]
    assert world.problems() == []

    api.answer = fees
    api.heard.clear()
    assert replay(world).counts == {"written": 1}
    assert (fee_by_id(world)["e0"], len(api.heard)) == (0, 1)


def test_several_events_that_the_api_fails_do_not_block_those_behind_them(api):
    api.answer = failing_for({f"e{n}" for n in range(4)}, (403, {}))
    world = shop(with_fees(api, SHORT))
    world.post(events(6))
    world.run()
    assert fee_by_id(world) == {"e4": 4, "e5": 5}
    assert list(world.states().values()).count("held") == 4
    assert world.problems() == []


@pytest.mark.parametrize(
    ("settings", "event", "why"),
    [("", {"id": "a"}, "{ref} is empty"), ('where = "abs(id)"', {"id": "a", "ref": 1}, "abs(id)")],
)
def test_an_event_that_cannot_make_its_request_is_held(api, settings, event, why):
    section = fetch(f"{api.url}/fees/{{ref}}", settings=settings)
    world = shop(config(source(), section, table(settings=COLUMNS)))
    world.post(event)
    world.run()
    assert (world.states(), api.heard) == ({"a": "held"}, [])
    assert why in reasons(world)["a"]


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, {}), "api_denied"),
        ((400, META_DEAD_TOKEN), "api_denied"),
        ((503, {}), "fetch_waiting"),
        ((429, {}), "fetch_waiting"),
    ],
    ids=["401", "meta", "503", "429"],
)
def test_an_outage_or_a_bad_key_holds_nothing_and_opens_one_problem(api, answer, cause, count):
    api.answer = lambda heard: answer
    world = shop(with_fees(api, SHORT))
    world.post(events(count))
    run_with_sweeps(world, 2)
    [opened] = world.documents("problems")
    run_with_sweeps(world, 1)
    assert world.documents("problems") == [opened]
    assert (set(world.states().values()), world.problems()) == ({"fetching"}, [cause])
    assert len(api.heard) < 500  # 250 to 400, as the back-offs fall

    api.answer = fees
    run_with_sweeps(world, 1)
    assert (len(fee_by_id(world)), world.problems()) == (count, [])


def test_a_missing_key_opens_a_problem(api):
    world = shop(with_fees(api))
    del world.environ["API_KEY"]
    world.post(events(2))
    world.run(60)
    assert (set(world.states().values()), world.problems()) == ({"fetching"}, ["job_secret_unset"])


def test_a_failing_fetch_delays_neither_another_fetch_nor_an_event_with_none(api):
    api.answer = lambda heard: fees(heard) if "fees" in heard.path else (401, {})
    broken = fetch(f"{api.url}/people/{{id}}", "person", "where = \"name == 'n0'\"")
    working = fetch(f"{api.url}/fees/{{id}}", settings="where = \"name == 'n1'\"")
    world = shop(config(source(), broken, working, table(settings=COLUMNS)))
    world.post(events(1))
    world.run(600)
    world.post(events(2, 1))
    world.run(0)
    assert "e2" in world.person.ids("Orders")
    world.run(6)
    assert (fee_by_id(world), world.problems()) == ({"e2": None, "e1": 1}, ["api_denied"])


@pytest.mark.parametrize("status", [429, 503])
def test_no_event_is_asked_about_until_retry_after_has_passed(api, status):
    api.answer = fees
    api.first(None, (status, {}, {"Retry-After": "300"}))
    world = shop(with_fees(api))
    world.post(events(4))
    world.run(290)
    assert (len(api.heard), fee_by_id(world)) == (2, {"e0": 0})
    world.run(30)
    assert len(fee_by_id(world)) == 4


def test_requests_keep_to_per_second_across_blocks(api):
    world = shop(with_fees(api, "per_second = 2"))
    times = []
    api.answer = lambda heard: times.append(world.clock.now()) or fees(heard)
    world.post(events(25))
    world.run()
    assert len(fee_by_id(world)) == len(times) == 25
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.499


def test_as_many_requests_are_under_way_as_concurrency_allows(api):
    api.answer = fees
    stage = Stage(text=with_fees(api, "concurrency = 8"))
    stage.world.environ["API_KEY"] = KEY
    starts = []

    def slowly(call):
        if call.service == "api":
            starts.append(stage.clock.now())
            stage.clock.sleep(0.2)
        return call.perform()

    stage.world.intercept = slowly
    stage.clock.spawn(partial(stage.world.post, events(24)))
    stage.run_until(stage.clock.now() + 30)
    assert list(Counter(starts).values()) == [8, 8, 8]
    assert len(fee_by_id(stage.world)) == 24


def test_a_lost_task_is_made_up_for_by_the_sweep(api):
    api.answer = fees
    world = shop(with_fees(api))
    world.intercept = lambda call: call.refuse() if call.service == "tasks" else call.perform()
    world.post(events(1))
    world.intercept = lambda call: call.perform()
    world.sweep()
    world.run()
    assert fee_by_id(world) == {"e0": 0}
