"""Where each run starts, and how it gets through windows and caps."""

import re
from datetime import datetime
from email.utils import formatdate

import pytest

from tests.support.polled_api import SINCE, Polling, iso, polled, tickets_table
from tests.support.world import config

DAY = 86_400


def starts(poll):
    return [heard.query.get("updated_since") for heard in poll.api.heard]


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def test_a_later_run_starts_at_the_latest_seen_less_the_overlap(api):
    poll = Polling(api, SINCE)
    latest = poll.now - 1000
    poll.put("a", latest - 1000, name="A")
    poll.put("b", latest, name="B")
    poll.run()
    assert set(starts(poll)) == {None}
    poll.world.restart()
    assert poll.counts() == {"unchanged": 1}
    assert set(starts(poll)) == {iso(latest - 60)}
    assert poll.counts(everything=True) == {"unchanged": 2}


def test_another_filter_starts_from_the_beginning(api):
    poll = Polling(api, SINCE)
    poll.put("a", poll.now - 1000, name="A")
    poll.run()
    poll.world.deploy(config(polled(api.url, SINCE + 'params.status = "any"'), tickets_table()))
    poll.run()
    assert starts(poll)[0] is None


def test_a_newest_first_run_that_fails_does_not_move_the_position(api):
    poll = Polling(api, SINCE)
    poll.tickets.newest_first = True
    for age, record_id in enumerate("abcde", 1):
        poll.put(record_id, poll.now - 1000 * age, name="A")
    api.first(None, (400, {}))
    assert poll.run().status == "failed"
    assert poll.counts() == {"new": 3, "unchanged": 2}


def test_a_record_from_the_future_does_not_hide_the_changes_before_then(api):
    poll = Polling(api, SINCE)
    poll.put("a", poll.now + 30 * DAY, name="A")
    poll.run()
    poll.put("b", poll.now, name="B")
    assert poll.counts() == {"new": 1, "unchanged": 1}


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("changing", "abcde")
def test_no_record_is_lost_when_one_changes_between_two_pages(api, changing, newest_first):
    poll = Polling(api, SINCE)
    poll.tickets.newest_first = newest_first
    for number, record_id in enumerate("abcde"):
        poll.put(record_id, poll.now - 9000 + 1000 * number, name="old")

    def answer(heard):
        if len(api.heard) == 2 and poll.records[changing]["name"] == "old":
            poll.put(changing, poll.now, name="new")
        return poll.tickets(heard)

    api.answer = answer
    poll.run()
    poll.run()
    assert sorted(poll.rows()) == [[one, poll.records[one]["name"]] for one in "abcde"]


@pytest.mark.parametrize(
    ("written", "form", "sent"),
    [
        (lambda at: at, "unix", str),
        (lambda at: str(at * 1000), "unix_ms", lambda at: str(at * 1000)),
        (lambda at: f"/Date({at}000+0000)/", "http", lambda at: formatdate(at, usegmt=True)),
        (lambda at: iso(at)[:-1], "%Y-%m-%dT%H:%M:%S", lambda at: iso(at)[:-1]),
        (iso, "%Y-%m-%dT%H:%M:%S%z", lambda at: iso(at)[:-1] + "+0000"),
        (iso, "date", lambda at: iso(at)[:10]),
    ],
)
def test_times_are_read_and_sent_as_the_api_writes_them(api, written, form, sent):
    settings = f'since = "at"\nstart_header = "If-Modified-Since"\nstart_format = "{form}"'
    poll = Polling(api, settings, paging="")
    at = poll.now - 5000
    api.answer = lambda heard: {"tickets": [{"id": "a", "at": written(at)}]}
    poll.run()
    api.answer = lambda heard: (304, b"")
    assert poll.counts() == {}
    assert api.heard[0].headers["If-Modified-Since"] == sent(at - 300)


def test_a_since_that_no_record_has_is_a_problem(api):
    poll = Polling(api, SINCE)
    poll.put("a", name="A")
    assert "has a time in updated_at" in poll.run().message


def test_records_with_no_time_can_go_by_that_of_the_last_run(api):
    formula = "url = \"{}?filterByFormula=IS_AFTER(LAST_MODIFIED_TIME(),'{{start()}}')\""
    poll = Polling(api)
    section = polled(api.url, 'since = "received_at()"\nstart = 7\noverlap_seconds = 0', paging="")
    section = section.replace(f'url = "{api.url}"', formula.format(api.url))
    poll.world.deploy(config(section, tickets_table()))
    first = poll.run()
    poll.run()
    expected = f"IS_AFTER(LAST_MODIFIED_TIME(),'{iso(first.started_at)}')"
    assert api.heard[0].query == {"filterByFormula": expected}


def test_a_list_with_no_filter_is_read_back_only_to_the_start(api):
    poll = Polling(api, 'since = "updated_at"\nnewest_first = true\noverlap_seconds = 2500')
    poll.tickets.newest_first = True
    for age in range(1, 11):
        poll.put(f"r{age}", poll.now - 1000 * age, name="A")
    assert poll.counts() == {"new": 10}
    assert (poll.counts(), len(api.heard)) == ({"unchanged": 4}, 4)  # two pages, twice
    poll.tickets.newest_first = False
    assert "does not list the newest first" in poll.run().message


def searching(api, cap):
    """Like HubSpot's search, it refuses to page past its cap."""
    settings = (
        'method = "POST"\nbody = "{from: start(), after: cursor()}"\nsince = "updated_at"\n'
        f"max_results = {cap}"
    )
    poll = Polling(api, settings, paging='cursor = "next"')

    def answer(heard):
        after = int(heard.body.get("after", 0))
        found = poll.tickets.matching(heard.body.get("from", ""))
        if after + 2 > cap:
            return 400, {}
        return {"tickets": found[after:][:2], "next": after + 2 if found[after + 2 :] else None}

    api.answer = answer
    return poll


@pytest.mark.parametrize("cap", [4, 5])
def test_a_capped_query_is_made_again_from_the_latest_seen(api, cap):
    poll = searching(api, cap)
    for number in range(11):
        poll.put(f"r{number}", poll.now - 9000 + number // 2, name="A")
    assert poll.counts()["new"] == len(poll.rows()) == 11


def test_more_records_at_one_time_than_the_cap_are_a_problem(api):
    poll = searching(api, 4)
    for number in range(6):
        poll.put(f"r{number}", poll.now - 9000, name="A")
    assert poll.run().problem == "poll_capped"


def test_a_capped_list_in_the_wrong_order_is_a_problem(api):
    poll = searching(api, 4)
    poll.tickets.newest_first = True
    for number in range(6):
        poll.put(f"r{number}", poll.now - 9000 + number, name="A")
    assert "oldest first" in poll.run().message


def reporting(api, cap_setting):
    """Like PayPal's transactions, it takes 31 days at most, and refuses a query of over four."""
    settings = f'{SINCE}start = 100\nwindow_days = 31\nend_param = "until"\n{cap_setting}'
    poll = Polling(api, settings)

    def answer(heard):
        since, until = heard.query["updated_since"], heard.query["until"]
        assert 0 < seconds(until) - seconds(since) <= 31 * DAY
        found = [one for one in poll.tickets.matching(since) if one["updated_at"] <= until]
        if len(found) > 4 and "too_many" in cap_setting:
            return 400, {"name": "RESULTSET_TOO_LARGE"}
        return {"tickets": found[:4][2 * int(heard.query["page"]) - 2 :][:2]}

    api.answer = answer
    return poll


@pytest.mark.parametrize("cap", ["too_many = \"name == 'RESULTSET_TOO_LARGE'\"", "max_results = 4"])
def test_windows_cover_every_day_and_are_halved_where_they_hold_too_much(api, cap):
    poll = reporting(api, cap)
    for age in (99, 70, 50, 49, 48, 47, 46, 45, 44, 1):
        poll.put(f"r{age}", poll.now - age * DAY, name="A")
    assert poll.counts()["new"] == len(poll.rows()) == 10
    poll.run()
    assert set(starts(poll)) == {iso(seconds(poll.records["r1"]["updated_at"]) - 60)}


def test_a_run_that_fails_keeps_the_windows_that_it_finished(api):
    poll = reporting(api, "")
    api.first(None, None, (400, {}))
    poll.run()
    failed_at = seconds(starts(poll)[-1])
    poll.run()
    assert seconds(starts(poll)[0]) == failed_at - 60


@pytest.mark.parametrize(
    ("settings", "source", "message"),
    [
        ("", "", "needs the field that tells its records apart"),
        ("", 'id = "id"\nsecret_env = "KEY"', "put it under [sources.tickets.poll]"),
        ('since = "at"', 'id = "id"', "since: needs start_param"),
        ('start_param = "from"', 'id = "id"', "so it needs since"),
        (SINCE + "complete = true", 'id = "id"', "cannot go with since"),
        (SINCE + "start = 9\nwindow_days = 3", 'id = "id"', "needs end_param"),
        (SINCE + 'start_format = "YYYY"', 'id = "id"', "must be iso"),
        ("overlap_seconds = 5", 'id = "id"', "overlap_seconds: needs since"),
    ],
)
def test_settings_that_cannot_work_are_refused(api, settings, source, message):
    with pytest.raises(Exception, match=re.escape(message)):
        Polling(api, settings, source=source)


def without_paging(api, settings):
    """A poll of five records, whose API gives two at a time and says whether there are more."""
    poll = Polling(api, settings, paging="")
    for age, record_id in enumerate("edcba", 1):
        poll.put(record_id, poll.now - age * DAY - 100, name="A")

    def answer(heard):
        found = poll.tickets.matching(heard.query.get("updated_since", ""))
        return {"tickets": found[:2], "has_more": len(found) > 2}

    api.answer = answer
    return poll


def test_a_poll_that_gets_past_max_results_needs_no_way_of_paging(api):
    assert without_paging(api, SINCE + "max_results = 2").counts()["new"] == 5
    assert "has_more says" in without_paging(api, SINCE + "max_results = 3").run().message


def test_a_newest_first_page_that_passes_the_start_needs_no_way_of_paging(api):
    def run(days):
        poll = without_paging(api, f'since = "updated_at"\nnewest_first = true\nstart = {days}')
        poll.tickets.newest_first = True
        return poll.run()

    assert run(days=2).status == "succeeded"
    assert "has_more says" in run(days=4).message
