"""What a sender is told, and what is stored."""

import base64
import json
import random
import zlib

import grpc
import pytest

from sheethook.local.rpc import RpcFailure
from tests.support.outages import tasks_down
from tests.support.world import SECRET, World, config, counts, source, table

FORM = "application/x-www-form-urlencoded"
MIB = 2**20


@pytest.fixture
def world():
    return World()


def rows_after(world, tab="Orders"):
    world.run()
    return world.person.rows(tab)


def test_an_event_costs_one_firestore_write_and_becomes_a_row(world):
    reply = world.post({"id": "a", "total": 5})
    assert (reply.status, json.loads(reply.body)) == (
        200,
        {"accepted": 1, "duplicate": 0, "held": 0},
    )
    assert +world.firestore.operations == {"write": 1}
    assert rows_after(world) == [{"ID": "a", "id": "a", "total": 5}]


def test_a_repeat_makes_no_row_however_late_or_respaced(world):
    world.post(b'{"id":"a","total":5}')
    world.run()
    world.clock.sleep(400 * 86400)
    assert counts(world.post(b'{ "total": 5,\r\n "id": "a" }')) == {"duplicate": 1}
    assert len(rows_after(world)) == 1


def test_ids_are_compared_exactly_as_text(world):
    ids = ["007", 7, "a", "A", "a/b/c", "..", "__x__", 12345678901234567890]
    assert counts(world.post([{"id": each} for each in ids])) == {"accepted": 8}
    assert counts(world.post({"id": 7})) == {"duplicate": 1}
    assert [row["ID"] for row in rows_after(world)] == [str(each) for each in ids]


def test_two_sources_may_use_the_same_id():
    world = World(config(source(), source("other"), table(), table("Others", "other")))
    assert counts(world.post({"id": 1})) == counts(world.post({"id": 1}, "other"))
    world.run()
    assert world.person.ids("Orders") == world.person.ids("Others") == ["1"]


def test_a_known_id_with_another_body_is_held_once_and_makes_no_row(world, logged):
    world.post({"id": "a", "total": 5})
    for _ in range(2):
        assert counts(world.post({"id": "a", "total": 6})) == {"held": 1}
    assert [row["total"] for row in rows_after(world)] == [5]
    assert sorted(event["state"] for event in world.documents("events")) == ["held", "written"]
    assert [line["severity"] for line in logged if line["action"] == "event_held"] == ["WARNING"]


def test_a_providers_retry_field_does_not_make_another_body():
    world = World(config(source(provider="stripe", settings=""), table()))
    world.post({"id": "evt_1", "pending_webhooks": 2})
    assert counts(world.post({"id": "evt_1", "pending_webhooks": 1})) == {"duplicate": 1}


@pytest.mark.parametrize("value", [None, "", " ", True, {"a": 1}, [1], "x" * 1001, "\ud800"])
def test_an_event_without_a_usable_id_is_held_and_answered_200(world, value):
    reply = world.post({"id": value})
    assert (reply.status, counts(reply)) == (200, {"held": 1})
    assert "no id" in reply.body
    world.sweep()
    assert (rows_after(world), world.problems()) == ([], ["events_held"])


def test_an_array_is_deduped_element_by_element_and_keeps_its_order(world):
    world.post({"id": "b"})
    world.clock.sleep(1)
    reply = world.post([{"id": "z"}, {"id": "b"}, {"no": "id"}, 5, {"id": "a"}, {"id": "z"}])
    assert counts(reply) == {"accepted": 2, "duplicate": 2, "held": 2}
    assert [row["ID"] for row in rows_after(world)] == ["b", "z", "a"]


def test_elements_that_share_an_id_from_a_header_are_numbered():
    world = World(config(source(settings="id = \"header('X-Id')\""), table()))
    for expected in ("accepted", "duplicate"):
        assert counts(world.post([{"n": 1}, {"n": 1}], headers={"X-Id": "d"})) == {expected: 2}
    assert [row["ID"] for row in rows_after(world)] == ["d:1", "d:2"]


@pytest.mark.slow
def test_a_long_array_is_stored_in_one_write_and_split_by_the_worker(world):
    world.post({"id": 5})
    world.run()
    writes = world.firestore.operations["write"]
    array = [{"id": n} for n in range(3000)]
    assert counts(world.post(array)) == {"accepted": 3000}
    assert counts(world.post(array)) == {"duplicate": 3000}
    assert world.firestore.operations["write"] == writes + 1
    assert [row["id"] for row in rows_after(world)] == [5, *range(5), *range(6, 3000)]


def test_an_empty_array_stores_nothing(world):
    assert (world.post([]).status, world.documents("events"), len(world.tasks)) == (200, [], 0)


def test_a_repeated_form_field_keeps_every_value(world):
    world.post(b"id=1&tag=a&tag=b%26c&name=Zo%C3%AB+M&blank=", content_type=FORM)
    assert rows_after(world) == [{"ID": "1", "id": "1", "tag": '["a","b&c"]', "name": "Zoë M"}]


def test_json_that_curl_calls_a_form_is_read_as_json(world):
    world.post(b'{"id": 1, "note": "a+b=c&d"}', content_type=FORM)
    assert rows_after(world)[0]["note"] == "a+b=c&d"


@pytest.mark.parametrize(
    ("charset", "sent", "name"),
    [
        ("ISO-8859-1", b"Zo%EB+%805", "Zoë €5"),  # browsers mean Windows-1252 by that label
        ("Shift_JIS", b"%93%FA%96%7B", "日本"),
        ("utf8", b"Zo%C3%AB", "Zoë"),
    ],
)
def test_a_form_is_read_in_the_charset_that_it_names(world, charset, sent, name):
    world.post(b"id=1&name=" + sent, content_type=f"{FORM}; charset={charset}")
    assert rows_after(world)[0]["name"] == name


def test_a_multipart_form_gives_its_fields_and_names_its_files(world):
    parts = [
        ('"id"', "1"),
        ('"tag"', "é"),
        ('"tag"', "a\r\nb"),
        ('"cv"; filename="cv.pdf"', "1234"),
    ]
    lines = (f"--x\r\nContent-Disposition: form-data; name={n}\r\n\r\n{v}\r\n" for n, v in parts)
    world.post(
        ("".join(lines) + "--x--\r\n").encode(), content_type="multipart/form-data; boundary=x"
    )
    [row] = rows_after(world)
    assert (row["tag"], row["cv.filename"], row["cv.size"]) == ('["é","a\\r\\nb"]', "cv.pdf", 4)


@pytest.mark.parametrize(
    ("body", "content_type", "cause"),
    [
        (b'{"id": 1', "application/json", "not JSON"),
        (b"", "application/json", "not JSON"),
        (b'{"id": NaN}', "application/json", "NaN"),
        (b'{"id": "\xff"}', "application/json", "UTF-8"),
        (b"<order/>", "application/json", "not JSON"),
        (b'{"a":' * 65 + b"1" + b"}" * 65, "application/json", "64 deep"),
        (b"id=%FF", FORM, "UTF-8"),
        (b"id=1", f"{FORM}; charset=nonsense", "charset"),
        (b"a=1&" * 10_001, FORM, "10,000 fields"),
        (b"--x\r\n", "multipart/form-data", "boundary"),
        (
            b"--x\r\nContent-Disposition: form-data; name=a\r\n\r\n1",
            "multipart/form-data; boundary=x",
            "cut short",
        ),
    ],
    ids=range(11),
)
def test_an_unreadable_body_gets_400_with_the_cause_and_is_held(world, body, content_type, cause):
    reply = world.post(body, content_type=content_type)
    assert reply.status == 400
    assert cause in json.loads(reply.body)["error"]
    [event] = world.documents("events")
    assert (event["state"], zlib.decompress(event["body"])) == ("held", body)


def test_a_body_nested_exactly_64_deep_is_read(world):
    assert counts(world.post(b'{"id":1,"a":' + b'{"a":' * 63 + b"1" + b"}" * 64)) == {"accepted": 1}


def test_a_bad_secret_gets_401_and_stores_only_the_time_of_the_first_few():
    world = World()
    assert [world.post({"id": 1}, secret="wrong").status for _ in range(5)] == [401] * 5
    assert world.documents("sources") == [{"format": 1, "bad_signatures": [world.clock.now()] * 5}]
    assert (world.documents("events"), len(world.tasks)) == ([], 0)
    world.intercept = pytest.fail
    assert world.post({"id": 1}, secret="wrong").status == 401


def test_an_unknown_source_gets_404_and_another_method_405(world):
    assert world.deliver(world.request({}), "nobody").status == 404
    reply = world.deliver(world.request({}), method="GET")
    assert (reply.status, reply.headers) == (405, {"Allow": "POST, HEAD"})


def test_a_body_declared_too_large_gets_413_unread(world):
    head = world.request(b"", headers={"Content-Length": str(8 * MIB + 1)})
    assert world.receiver.handle("POST", "/hooks/shop", head, pytest.fail).status == 413


def test_a_body_of_8_mib_is_stored_in_chunks_and_one_byte_more_is_refused(world):
    noise = base64.b64encode(random.Random(0).randbytes(6 * MIB))
    body = (b'{"id":1,"last":"end","noise":"' + noise)[: 8 * MIB - 2] + b'"}'
    assert world.post(body + b" ").status == 413
    assert counts(world.post(body)) == {"accepted": 1}
    [row] = rows_after(world)
    assert (row["last"], len(row["noise"]), row["noise"][-5:]) == ("end", 50_000, "[cut]")


@pytest.mark.parametrize("value", ["", " \n"])
def test_an_unset_secret_gets_503_even_for_an_empty_token(world, value):
    world.environ["SECRET"] = value
    reply = world.post({"id": 1}, secret="")
    assert (reply.status, reply.headers, world.documents("events")) == (
        503,
        {"Retry-After": "5"},
        [],
    )


def test_a_firestore_outage_gets_503_before_slack_gives_up():
    world = World(config(source(provider="slack"), table()))

    def slow(call):
        world.clock.sleep(0.9 if call.service == "firestore" else 0)
        call.refuse()

    world.intercept, began = slow, world.clock.now()
    assert world.post({"id": 1}).status == 503
    assert world.clock.now() - began <= 3.01


def test_an_aborted_create_is_never_taken_for_a_duplicate(world):
    def abort(call):
        raise RpcFailure(grpc.StatusCode.ABORTED, "contention")

    world.intercept = abort
    assert world.post({"id": 1}).status == 503


def test_a_create_whose_reply_was_lost_still_counts_as_accepted(world):
    world.once(lambda call: call.method == "Commit", lambda call: call.lose_reply())
    assert counts(world.post({"id": 1})) == {"accepted": 1}
    assert len(rows_after(world)) == 1


def test_instances_share_the_task_of_a_window_after_one_each_at_once(world):
    for instance in range(5):
        for number in range(4):
            world.post({"id": f"{instance}-{number}"})
        world.restart()
    assert len(world.tasks) == 5 + 1


@pytest.mark.parametrize("rescue", [World.sweep, lambda world: world.post({"id": 1})])
def test_an_event_whose_task_failed_gets_200_and_is_found_by_the_sweep_or_a_repeat(world, rescue):
    with tasks_down(world):
        assert (world.post({"id": 1}).status, len(world.tasks)) == (200, 0)
    rescue(world)
    assert len(rows_after(world)) == 1


def test_only_headers_that_expressions_name_are_stored():
    world = World(config(source(), table(settings="columns.Topic = \"header('X-Topic')\"")))
    world.post({"id": 1}, headers={"X-Topic": "paid", "Cookie": "c", "X-Private": "p"})
    assert json.loads(world.documents("events")[0]["headers"]) == {"x-topic": "paid"}
    assert rows_after(world) == [{"ID": "1", "Topic": "paid"}]


def test_logs_are_for_cloud_logging_and_hold_no_secret_or_payload(logged):
    world = World(config(source(), table(settings='where = "abs(total) > `0`"')))
    for body in ({"id": "PRIVATE", "total": 1}, {"id": 2, "total": "PRIVATE"}, b"PRIVATE", {}):
        world.post(body)
    world.post({"id": "PRIVATE"}, secret="PRIVATE")
    world.on_write(lambda call: (400, b'{"error": {"message": "PRIVATE"}}'))
    world.run()
    world.sweep()
    assert all({"severity", "message", "action", "time"} <= set(line) for line in logged)
    assert {"INFO", "WARNING", "ERROR"} == {line["severity"] for line in logged}
    assert "PRIVATE" not in str(logged)
    assert SECRET not in str(logged)
