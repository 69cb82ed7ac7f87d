"""A fetch's answer reaches the rows, is stored with its event, and is asked for only once."""

import base64
import json
import os
import zlib

import pytest

from sheethook.store.search import Search
from tests.support.fetches import (
    COLUMNS,
    KEY,
    events,
    fee_by_id,
    fees,
    fetch,
    shop,
    with_fees,
)
from tests.support.mock_api import stripe_events
from tests.support.polled_api import COMPLETE, Polling, tickets_table
from tests.support.world import config, source, table


@pytest.fixture(autouse=True)
def _fees(api):
    api.answer = fees


def ask(world, job, request):
    return world.run_job(job, {"private": {"request": request}})


def test_the_worker_fetches_and_the_receiver_does_not(api):
    world = shop(with_fees(api))
    world.post(events(3))
    assert api.heard == []
    world.run()
    assert fee_by_id(world) == {"e0": 0, "e1": 1, "e2": 2}
    assert [heard.headers["Authorization"] for heard in api.heard] == [f"Bearer {KEY}"] * 3
    assert world.config.job_secrets == {"API_KEY": "sources.shop.fetch.fee"}


def test_an_event_that_skips_the_fetch_clears_no_cell(api):
    keyed = f'key = "charge"\nversion = "at"\n{COLUMNS}'
    world = shop(with_fees(api, "where = \"type == 'updated'\"", keyed))
    world.post({"id": "e5", "type": "updated", "charge": "c", "at": 1, "name": "old"})
    world.run()
    world.post({"id": "e6", "type": "renamed", "charge": "c", "at": 2, "name": "new"})
    world.run()
    assert world.person.grid("Orders")[1:] == [["c", "new", 5]]
    assert len(api.heard) == 1


def test_a_fetch_can_use_an_earlier_answer_and_is_skipped_with_it(api):
    api.answer = lambda heard: fees(heard) if "fees" in heard.path else {"txn": "e9"}
    first = fetch(f"{api.url}/charges/{{id}}", "charge", 'where = "paid"')
    second = fetch(f"{api.url}/fees/{{fetched('charge').txn}}")
    world = shop(config(source(), first, second, table(settings=COLUMNS)))
    world.post([{"id": "a", "paid": True}, {"id": "b", "paid": False}])
    world.run()
    assert fee_by_id(world) == {"a": 9, "b": None}
    assert [heard.path for heard in api.heard] == ["/charges/a", "/fees/e9"]


def test_a_request_can_use_a_header_of_the_webhook_and_have_a_body(api):
    api.answer = lambda heard: {"fee": heard.body["shop"]}
    post = "method = 'POST'\nbody = \"{shop: header('X-Shop'), id: id}\""
    world = shop(with_fees(api, post))
    world.post({"id": "e1"}, headers={"X-Shop": "north"})
    world.run()
    assert fee_by_id(world) == {"e1": "north"}


def test_a_backfill_has_its_events_fetched_for(api):
    listing = stripe_events(events(5), 2)
    api.answer = lambda heard: fees(heard) if "fees" in heard.path else listing(heard)
    backfill = f'[sources.shop.backfill]\nurl = "{api.url}"\nsecret_env = "API_KEY"\n'
    section = fetch(f"{api.url}/fees/{{id}}")
    world = shop(config(source("shop", "stripe", ""), backfill, section, table(settings=COLUMNS)))
    assert world.run_job("backfill:shop").status == "succeeded"
    assert fee_by_id(world) == {f"e{n}": n for n in range(5)}


def test_a_poll_fetches_for_the_records_that_have_changed(api):
    section = f'[sources.tickets.fetch.detail]\nurl = "{api.url}/details/{{id}}"\n'
    columns = tickets_table("columns.Name = \"fetched('detail').name\"\n")
    poll = Polling(api, COMPLETE, section + columns)
    asked = []

    def answer(heard):
        if "details" not in heard.path:
            return poll.tickets(heard)
        asked.append(heard.path[-1])
        return {"name": poll.records[asked[-1]]["name"].upper()}

    api.answer = answer
    for record_id in "abc":
        poll.put(record_id, name="old")
    poll.run()
    poll.put("b", name="new")
    del poll.records["c"]
    poll.run()
    rows = poll.world.person.rows("Tickets")
    assert [row["Name"] for row in rows] == ["OLD", "NEW", "OLD"]
    assert [bool(row.get("Removed")) for row in rows] == [False, False, True]
    assert asked == ["a", "b", "c", "b"]


@pytest.mark.slow
def test_the_events_of_a_long_array_are_fetched_for(api):
    world = shop(with_fees(api, "where = \"ends_with(id, '7')\"\nconcurrency = 4"))
    world.post(events(501))
    world.run()
    rows = fee_by_id(world)
    assert (len(rows), rows["e497"], len(api.heard)) == (501, 497, 50)


def test_replay_recompute_and_reconcile_make_no_new_call(api):
    api.answer = lambda heard: {"fee": 3, "net": 97}
    world = shop(with_fees(api))
    world.post(events(2))
    world.run()
    net = "columns.Net = \"fetched('fee').net\"\n"
    world.deploy(with_fees(api, columns=COLUMNS + net) + table("Nets", settings=net))
    ask(world, "recompute", ["Orders"])
    ask(world, "replay", {"sources": ["shop"], "states": ["written"]})
    world.person.remove("Orders", "e0")
    world.run_job("reconcile")
    rows = sorted(filter(None, world.person.grid("Orders")[1:]))
    assert rows == [["e0", "n0", 3, 97], ["e1", "n1", 3, 97]]
    assert world.person.grid("Nets")[1:] == [["e0", 97], ["e1", 97]]
    assert len(api.heard) == 2


def test_a_fetch_that_is_added_later_reaches_waiting_and_replayed_events(api):
    world = shop(config(source(), table(settings="columns.Name = 'name'")))
    world.post(events(1, 1))
    world.run()
    world.post(events(1, 2))
    world.deploy(with_fees(api))
    world.run()
    assert fee_by_id(world) == {"e1": None, "e2": 2}
    ask(world, "replay", {"sources": ["shop"], "states": ["written"]})
    ask(world, "fill", ["Orders"])
    assert fee_by_id(world) == {"e1": 1, "e2": 2}
    assert len(api.heard) == 2


def test_events_do_not_wait_for_a_fetch_that_was_taken_out(api):
    api.answer = lambda heard: (404, {})
    world = shop(with_fees(api))
    world.post(events(2))
    world.run(60)
    world.deploy(config(source(), table(settings="columns.Name = 'name'")))
    world.sweep()
    world.run()
    assert world.person.ids("Orders") == ["e0", "e1"]


def test_fetches_go_on_while_the_spreadsheet_cannot_be_written(api):
    world = shop(with_fees(api))
    world.intercept = lambda call: call.refuse(403) if call.service == "sheets" else call.perform()
    world.post(events(1))
    world.run(600)
    world.post(events(1, 1))
    world.run(6)
    assert (len(api.heard), world.states()) == (2, {"e0": "pending", "e1": "pending"})


def test_a_sender_whose_pings_are_all_alike_ends_at_the_latest_state(api):
    """The first ping's answer comes last, and the second ping is the same as the first."""
    api.answer = lambda heard: {"status": status}
    api.first((404, {}), (404, {}), None)
    columns = 'key = "id"\nversion = "received_at()"\ncolumns.Status = "fetched(\'fee\').status"'
    section = fetch(f"{api.url}/v2/payments/{{id}}")
    world = shop(config(source(settings="dedupe_seconds = 0"), section, table(settings=columns)))
    for status in ("open", "paid"):  # noqa: B007
        world.post(b"id=tr_1", content_type="application/x-www-form-urlencoded")
        world.run(12)
    world.run()
    assert world.person.grid("Orders")[1:] == [["tr_1", "paid"]]
    status = "refunded"
    world.post(b"id=tr_1", content_type="application/x-www-form-urlencoded")
    world.run()
    assert world.person.grid("Orders")[1:] == [["tr_1", "refunded"]]


def stored_answers(world):
    return [event for event in world.documents("events") if event.get("answers_size")]


@pytest.mark.parametrize("padding", [0, pytest.param(1_000_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("job", ["forget", "reconcile"])
def test_forget_and_retention_reach_an_answer(api, job, padding):
    noise = base64.b64encode(os.urandom(padding)).decode()
    api.answer = lambda heard: {"fee": 1, "email": "ann@example.com", "noise": noise}
    world = shop(with_fees(api))
    world.post(events(1))
    world.run()
    assert fee_by_id(world) == {"e0": 1}
    [path] = [found.reference.path for found in world.store.collection("events").stream()]
    assert len(world.documents(f"{path}/chunks")) == (2 if padding else 0)
    if job == "forget":
        ask(world, "forget", ["ann@example.com"])
        assert world.person.ids("Orders") == []
    else:
        world.clock.sleep(40 * 86_400)
        world.run_job("reconcile")
    assert [event["answers"] for event in world.documents("events")] == [None]
    assert world.documents(f"{path}/chunks") == []


def test_forget_reaches_an_event_that_is_still_waiting(api):
    api.answer = lambda heard: (404, {})
    world = shop(with_fees(api))
    world.post({"id": "e1", "name": "Annabel"})
    world.run(20)
    world.control.start("forget", {"private": {"request": ["Annabel"]}})
    world.run(60)
    api.answer = fees
    world.run()
    assert (world.states(), world.person.ids("Orders")) == ({"e1": "forgotten"}, [])


def test_a_key_that_an_answer_quotes_is_not_stored(api):
    api.answer = lambda heard: {"fee": 1, "next": f"https://example.com/?access_token={KEY}"}
    world = shop(with_fees(api))
    world.post(events(1))
    world.run()
    [event] = stored_answers(world)
    answer = json.loads(zlib.decompress(event["answers"]))["fee"]
    assert answer == {"fee": 1, "next": "https://example.com/?access_token=…"}


def test_the_owner_sees_what_waits_and_what_was_answered(api):
    api.first(None, (404, {"error": "no such fee"}))
    world = shop(with_fees(api))
    world.post(events(2))
    world.run(6)
    search = Search(world.receiver.events)
    waiting, done = (search.details(world.config, e) for e in search.newest_first(["shop"], None))
    assert (done.fetched, done.waiting_for) == ({"fee": {"fee": 0}}, None)
    assert (waiting.state, waiting.waiting_for) == ("pending", "fee")
    assert waiting.reason == 'fetch fee: the API answered 404: {"error": "no such fee"}'


def test_a_null_in_the_address_skips_the_fetch_and_a_missing_field_holds_the_event(api):
    section = fetch(f"{api.url}/v1/fees/{{charge.txn}}")
    world = shop(config(source(), section, table(settings=COLUMNS)))
    charges = {"paid": {"txn": "e7"}, "unpaid": {"txn": None}, "odd": {"tnx": "e8"}}
    world.post([{"id": name, "name": "n", "charge": one} for name, one in charges.items()])
    world.run()
    assert (fee_by_id(world), len(api.heard)) == ({"paid": 7, "unpaid": None}, 1)
    assert world.states()["odd"] == "held"


def test_a_lone_event_is_fetched_and_written_at_once(api):
    api.answer = fees
    world = shop(with_fees(api))
    world.post(events(1, 1))
    world.run(0)
    assert fee_by_id(world) == {"e1": 1}
