"""Batches, retries, the query, and the ways to give a token."""

import base64
import gzip
import json
import zlib
from dataclasses import replace
from urllib.parse import quote

import pytest

from sheethook.config.load import ConfigError, parse
from sheethook.ops import preview
from sheethook.senders.bodies import FORM, TEXT, XML
from tests.support.world import SECRET, World, config, counts, source, table

BATCH = 'id = "id"\nevents = "data.events"'
NO_IDS = "dedupe_seconds = 0"


def world_with(settings, columns=""):
    return World(config(source(settings=settings), table(settings=columns)))


def rows(world):
    world.run()
    return world.person.rows("Orders")


def values(world):
    return [{k: v for k, v in row.items() if k != "ID"} for row in rows(world)]


def call(world, query="", body=b"", method="POST", token=SECRET, **options):
    request = world.request(body, **options)
    url = f"{request.url}?token={quote(token, safe='')}&{query}"
    return world.deliver(replace(request, url=url), method=method)


def replay(world, state="held", **more):
    asked = {"sources": ["shop"], "states": [state], **more}
    world.run_job("replay", {"private": {"request": asked}})


def batch(*ids):
    return {"account": "north", "data": {"page": 1, "events": [{"id": one} for one in ids]}}


def all_that_is_stored(world):
    events = world.documents("events")
    return str([(event, zlib.decompress(event["body"])) for event in events])


def test_overlapping_batches_give_each_event_once():
    world = world_with(BATCH)
    assert counts(world.post(batch("a", "b"))) == {"accepted": 2}
    world.clock.sleep(1)
    assert counts(world.post(batch("b", "c"))) == {"accepted": 1, "duplicate": 1}
    assert (world.post(batch()).status, [row["ID"] for row in rows(world)]) == (200, list("abc"))


def test_a_table_can_read_the_envelope():
    world = world_with(BATCH, 'columns.Rest = { from = "envelope()", type = "json" }')
    world.post(batch("a"))
    assert rows(world) == [{"ID": "a", "Rest": '{"account":"north","data":{"page":1}}'}]


@pytest.mark.slow
def test_a_long_batch_is_split_as_the_settings_were_when_it_came():
    world = world_with(BATCH)
    world.post(batch(*range(501)))
    world.deploy(config(source(settings='id = "id"\nevents = "other"'), table()))
    assert len(rows(world)) == 501


@pytest.mark.parametrize("first", ['id = "id"', 'id = "id"\nevents = "misspelt"'])
def test_a_batch_that_was_held_is_split_by_a_replay(first):
    world = world_with(first)
    reply = world.post(batch("a", "b"))
    assert (reply.status, counts(reply)) == (200, {"held": 1})
    world.deploy(config(source(settings=BATCH), table()))
    replay(world)
    assert [row["ID"] for row in rows(world)] == ["a", "b"]


def test_a_held_element_is_not_unwrapped_a_second_time():
    world = world_with('id = "missing"\nevents = "data"')
    world.post({"data": [{"id": "outer", "data": {"id": "inner"}}]})
    world.deploy(config(source(settings='id = "id"\nevents = "data"'), table()))
    replay(world)
    assert [row["ID"] for row in rows(world)] == ["outer"]


@pytest.mark.parametrize(
    ("events", "body", "content_type"),
    [
        ("parse_json(data)", b"data=%7B%22id%22%3A%22k%22%7D", FORM),
        ("parse_json(from_base64(m))", b'{"m": "eyJpZCI6ImsifQ=="}', TEXT),
        ("order", b"<orders><order><id>k</id></order></orders>", XML),
    ],
)
def test_events_may_be_json_or_base64_in_a_field_or_xml(events, body, content_type):
    world = world_with(f'id = "id"\nevents = "{events}"')
    world.post(body, content_type=content_type)
    assert rows(world) == [{"ID": "k", "id": "k"}]


def test_the_envelope_keeps_the_neighbours_of_a_field_that_is_decoded():
    events = 'events = "parse_json(from_base64(message.data))"'
    columns = 'columns = { Order = "order", Rest = { from = "envelope()", type = "json" } }'
    world = world_with(f'id = "envelope().message.messageId"\n{events}', columns)
    push = {"message": {"messageId": "m1", "data": base64.b64encode(b'{"order":7}').decode()}}
    assert counts(world.post(push)) == {"accepted": 1}
    assert counts(world.post(push)) == {"duplicate": 1}
    assert rows(world) == [{"ID": "m1:1", "Order": 7, "Rest": '{"message":{"messageId":"m1"}}'}]


def test_a_retry_may_change_the_retry_fields_and_no_other():
    world = world_with('id = "id"\nretry_fields = ["meta.attempt"]')
    world.post({"id": 1, "meta": {"attempt": 1, "v": 1}})
    assert counts(world.post({"id": 1, "meta": {"attempt": 2, "v": 1}})) == {"duplicate": 1}
    assert counts(world.post({"id": 1, "meta": {"attempt": 2, "v": 2}})) == {"held": 1}
    world.post(b"id=2&meta[attempt]=1", content_type=FORM)
    assert counts(world.post(b"id=2&meta[attempt]=2", content_type=FORM)) == {"duplicate": 1}


def test_retry_fields_also_settle_the_retries_of_earlier_events():
    world = World()
    for attempt in (1, 2):
        world.post({"id": 1, "attempt": attempt})
    world.deploy(config(source(settings='id = "id"\nretry_fields = "attempt"'), table()))
    assert counts(world.post({"id": 1, "attempt": 3})) == {"duplicate": 1}
    replay(world)
    assert "held" not in [event["state"] for event in world.documents("events")]
    assert rows(world) == [{"ID": "1", "id": 1, "attempt": 1}]


def test_retry_fields_do_not_count_towards_the_likeness_of_a_batch_or_a_query():
    world = world_with('dedupe_seconds = 60\nretry_fields = "try"')
    call(world, "try=1", [{"v": 1, "try": 1}])
    assert counts(call(world, "try=2", [{"v": 1, "try": 2}])) == {"duplicate": 1}
    assert counts(call(world, "shop=2", [{"v": 1, "try": 2}])) == {"accepted": 1}


def test_a_suppressed_copy_is_kept_and_makes_a_row_only_if_it_is_asked_for():
    world = world_with("dedupe_seconds = 60")
    for _ in range(2):
        world.post({"v": 1})
    replay(world, "ignored")
    assert (values(world), world.problems()) == ([{"v": 1}], [])
    [copy] = [name for name, state in world.states().items() if state == "suppressed"]
    replay(world, "suppressed", ids=[copy])
    assert values(world) == [{"v": 1}] * 2


def test_a_suppressed_copy_expires_as_other_bodies_do():
    world = world_with("dedupe_seconds = 60")
    for _ in range(2):
        world.post({"v": 1})
    world.run()
    world.clock.sleep(36 * 86_400)
    world.run_job("reconcile")
    assert [event["body"] for event in world.documents("events")] == [None, None]


@pytest.mark.parametrize("method", ["POST", "GET"])
def test_without_a_body_the_query_is_the_event(method):
    world = world_with('id = "id"\nallow_get = true')
    for expected in ("accepted", "duplicate"):
        reply = call(world, "id=7&key=temp&at=Zo%EB+M&n=1&n=2", method=method)
        assert counts(reply) == {expected: 1}
    assert rows(world) == [{"ID": "7", "id": "7", "key": "temp", "at": "Zoë M", "n": '["1","2"]'}]


def test_a_get_needs_the_setting_the_token_and_values():
    assert "allow_get" in call(world_with(NO_IDS), "v=1", method="GET").body
    world = world_with(f"{NO_IDS}\nallow_get = true")
    assert call(world, "v=1", method="GET", token="wrong").status == 401
    assert call(world, method="GET").headers == {"Cache-Control": "no-store"}
    assert call(world, "v=1", method="HEAD").status == 200
    assert world.documents("events") == []


def test_beside_a_body_the_query_has_columns_and_can_be_read_later():
    world = World()
    call(world, "shop=north&n=1&n=2", {"id": 1})
    assert values(world) == [{"id": 1, "query.shop": "north", "query.n": "1", "query.n (2)": "2"}]
    later = table("Later", settings="columns.Shop = \"query('shop')\"")
    world.deploy(config(source(), table(), later))
    replay(world, "written")
    assert world.person.rows("Later") == [{"ID": "1", "Shop": "north"}]


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("pass=yes&page_token=abc", "pass, page_token"),
        (f"code={'7' * 20}", "code"),
        (f"note={SECRET}&auth=1", "note, auth"),
        (SECRET, "hidden"),
    ],
)
def test_a_withheld_value_leaves_its_name_even_if_there_is_nothing_else(query, names):
    world = world_with(f"{NO_IDS}\nallow_get = true")
    assert counts(call(world, query, method="GET")) == {"accepted": 1}
    assert counts(call(world, query, {"v": 1})) == {"accepted": 1}
    marks = [{"sheethook_withheld": names}, {"v": 1, "query.sheethook_withheld": names}]
    assert sorted(values(world), key=len) == marks


def test_events_whose_id_is_withheld_are_held_and_not_taken_for_each_other():
    world = world_with('id = "code"\nallow_get = true')
    for digit in "12":
        assert counts(call(world, f"code={digit * 20}", method="GET")) == {"held": 1}


def test_a_url_past_the_limit_is_refused():
    world = world_with(NO_IDS)
    assert (call(world, "a&" * 9000, {"v": 1}).status, world.documents("events")) == (414, [])


@pytest.mark.parametrize("secret", [SECRET, "a+b/c=d&e 0123456789"])
@pytest.mark.parametrize("body", ["none", "json", "form", "gzip", "unreadable"])
def test_no_credential_is_stored(secret, body):
    world = world_with(NO_IDS)
    world.environ["SECRET"] = secret
    escaped = quote(secret, safe="")
    quoting = json.dumps({"callback": f"https://a.example/?token={escaped}", "t": secret}).encode()
    bodies = {
        "none": b"",
        "json": quoting,
        "form": f"u={quote(f'?token={escaped}')}&t={escaped}".encode(),
        "gzip": gzip.compress(quoting),
        "unreadable": quoting[:-1],
    }
    others = f"k={escaped}&apiKey=PRIVATE&access_token=PRIVATE&key={'PRIVATE' * 4}&secretary=Ann"
    call(world, others, bodies[body], token=secret, content_type=FORM)
    stored = all_that_is_stored(world)
    assert "Ann" in stored
    assert (secret[-10:] in stored, "PRIVATE" in stored) == (False, False)


def test_a_short_secret_is_not_cut_out_of_the_data():
    world = World()
    world.environ["SECRET"] = "shop"
    call(world, "", {"id": 1, "a": "shop", "url": "?token=shop"}, token="shop")
    assert values(world) == [{"id": 1, "a": "shop", "url": "?token=hidden"}]


def basic(pair):
    return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (basic(f"hook:{SECRET}"), 200),
        (basic(f"{SECRET}:"), 200),
        ({"X-Api-Key": SECRET}, 200),
        ({"X-Api-Key": f"Token {SECRET}"}, 200),
        ({"Authorization": f"Bearer {SECRET}"}, 200),
        (basic("hook:wrong"), 401),
        (basic(":"), 401),
        ({"Authorization": "Basic é"}, 401),
        ({"X-Api-Key": ""}, 401),
        ({"X-Other": SECRET}, 401),
    ],
)
def test_a_token_may_come_by_http_basic_or_in_the_senders_header(headers, status):
    world = world_with('id = "id"\nheader = "X-Api-Key"')
    reply = world.deliver(world.request({"id": 1}, headers=headers))
    assert (reply.status, "WWW-Authenticate" in reply.headers) == (status, status == 401)
    assert SECRET not in all_that_is_stored(world)


@pytest.mark.parametrize("token", [SECRET, "wrong"])
def test_the_handshakes_of_trello_monday_and_asana_need_the_token_and_store_nothing(token):
    world = world_with(NO_IDS)
    trello = call(world, method="HEAD", token=token)
    monday = call(world, body={"challenge": "abc"}, token=token)
    asana = call(world, headers={"X-Hook-Secret": "xyz"}, token=token)
    assert world.documents("events") == []
    assert {trello.status, monday.status, asana.status} == {200 if token == SECRET else 401}
    echoes = (json.loads(monday.body).get("challenge"), asana.headers.get("X-Hook-Secret"))
    assert echoes == (("abc", "xyz") if token == SECRET else (None, None))


def test_an_event_that_resembles_a_handshake_is_stored():
    world = world_with(NO_IDS)
    assert counts(call(world, body={"challenge": "a", "by": "b"})) == {"accepted": 1}
    assert counts(call(world, body={"v": 1}, headers={"X-Hook-Secret": "x"})) == {"accepted": 1}


@pytest.mark.parametrize(
    ("provider", "settings", "columns", "words"),
    [
        ("stripe", "allow_get = true", "", 'only to provider = "token"'),
        ("stripe", 'header = "X-Key"', "", 'only to provider = "hmac" or "token"'),
        ("stripe", "events = \"'events'\"", "", "must name a list"),
        ("stripe", "", 'columns.A = "envelope().a"', "needs its batch named"),
        ("token", 'id = "id"\nretry_fields = "id"', "", "has the id"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(provider, settings, columns, words):
    with pytest.raises(ConfigError, match=words):
        parse(config(source(provider=provider, settings=settings), table(settings=columns)))


BROKEN_LINES = b'{"id": "a"}\r\n{"id": "b\r\n\r\n{"id": "c"}\r\n'


def test_a_bad_line_of_json_is_held_and_holds_back_no_other():
    world = world_with('id = "id"')
    reply = world.post(BROKEN_LINES)
    assert (reply.status, "from line 2" in reply.body) == (200, True)
    world.post(BROKEN_LINES.replace(b'"b', b'"b"}'))
    assert sorted(row["ID"] for row in rows(world)) == ["a", "b", "c"]
    assert sorted(world.states().values()) == ["held", "written", "written", "written"]


def test_a_preview_shows_the_good_lines_and_that_the_bad_one_is_held():
    world = world_with('id = "id"')
    found = preview.events_in(world.config, "shop", world.request(BROKEN_LINES), "in.ndjson")
    assert [(one.id, bool(one.held)) for one in found] == [("a", False), ("c", False), (None, True)]


def test_xml_with_no_declaration_is_not_taken_for_the_form_that_curl_calls_it():
    world = world_with(NO_IDS)
    world.post(b'<paid ref="7"><amount>5</amount></paid>', content_type=FORM)
    assert values(world) == [{"@ref": "7", "amount": "5", "#root": "paid"}]


@pytest.mark.parametrize(
    ("settings", "body"), [(NO_IDS, BROKEN_LINES), ('id = "id"', b'{"all": [\n  {"id": "a"}\n')]
)
def test_lines_with_no_ids_and_json_that_is_cut_short_are_held_whole(settings, body):
    world = world_with(settings)
    assert world.post(body).status == 400
    assert list(world.states().values()) == ["held"]


def test_a_bracketed_name_does_not_displace_the_id_or_key_that_a_form_gives_without_it():
    world = world_with('id = "hook.id || ref"', 'key = "user.id || email"\nkeep = "first"')
    world.post(b"hook[id]=1&ref=r&user[id]=2&email=e", content_type=FORM)
    world.post(b"hook[id]=3&user[id]=4", content_type=FORM)
    assert sorted(row["ID"] for row in rows(world)) == ["4", "e"]
    assert sorted(world.states()) == ["3", "r"]
