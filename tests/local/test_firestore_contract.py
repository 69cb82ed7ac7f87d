"""What the stand-in and Google's emulator must both do, seen through the real client."""

import math
import os
import signal
import socket
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

import grpc
import pytest
from google.api_core.exceptions import (
    Aborted,
    AlreadyExists,
    FailedPrecondition,
    InvalidArgument,
    NotFound,
)
from google.api_core.retry import Retry, if_exception_type
from google.auth.credentials import AnonymousCredentials
from google.cloud import firestore
from google.cloud.firestore import DELETE_FIELD, SERVER_TIMESTAMP, FieldFilter, GeoPoint, Increment
from google.cloud.firestore_v1.bulk_batch import BulkWriteBatch
from google.rpc import code_pb2

from sheethook.cloud.resources import Indexes
from sheethook.local import rpc
from sheethook.local.firestore.service import Firestore
from tests.support import cloud_sdk
from tests.support.clock import ManualClock

INDEXES = Indexes(exempt=("events",), composite=(("events", ("state", "source", "at")),))


def has_emulator():
    root = cloud_sdk.root()
    return root is not None and (root / "platform/cloud-firestore-emulator").is_dir()


def starts_listening(process, port):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return True
        time.sleep(0.2)
    return False


@pytest.fixture(scope="module")
def emulator_host(tmp_path_factory):
    if host := os.environ.get("FIRESTORE_EMULATOR_HOST"):
        yield host
        return
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    folder, host = tmp_path_factory.mktemp("gcloud"), f"127.0.0.1:{port}"
    gcloud, log = cloud_sdk.root() / "bin/gcloud", folder / "emulator.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [gcloud, "emulators", "firestore", "start", f"--host-port={host}"],
            env=cloud_sdk.offline_environ(folder),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        if not starts_listening(process, port):  # from gcloud 529, it needs Java 21
            pytest.skip(f"Google's emulator did not start: {log.read_text()[-500:]}")
        yield host
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # gcloud and the Java process under it
        process.wait()


def emulator_parameter():
    if os.environ.get("FIRESTORE_EMULATOR_HOST") or has_emulator():
        return "emulator"
    reason = "FIRESTORE_EMULATOR_HOST is unset and Google's emulator is not installed"
    return pytest.param("emulator", marks=pytest.mark.skip(reason=reason))


STAND_IN = ["in process", "loopback"]
# For behaviour that the product does not rely on, and that the emulator is not known to share.
stand_in_only = pytest.mark.parametrize("db", STAND_IN, indirect=True)


@pytest.fixture(params=[*STAND_IN, emulator_parameter()])
def db(request, monkeypatch):
    if request.param == "emulator":
        monkeypatch.setenv("FIRESTORE_EMULATOR_HOST", request.getfixturevalue("emulator_host"))
        yield firestore.Client(f"test-{uuid.uuid4().hex[:12]}", AnonymousCredentials())
        return
    services = [Firestore(ManualClock(), INDEXES)]
    if request.param == "in process":
        yield rpc.firestore_client(rpc.channel(services), "test", "hooks")
        return
    server, port = rpc.serve(services, 0)
    with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
        yield rpc.firestore_client(channel, "test", "hooks")
    server.stop(None)


@pytest.fixture
def doc(db):
    return db.document("things/one")


def fill(db, collection, documents):
    batch = db.batch()
    for name, data in documents.items():
        batch.set(db.collection(collection).document(name), data)
    batch.commit()
    return db.collection(collection)


def where(query, field, operator, value):
    return query.where(filter=FieldFilter(field, operator, value))


def ids(query):
    return "".join(snapshot.id for snapshot in query.stream())


@pytest.fixture
def events(db):
    rows = {
        "a": ("pending", "shop", 3),
        "b": ("pending", "shop", 1),
        "c": ("written", "shop", 2),
        "d": ("pending", "bank", 9),
        "e": ("pending", "shop2", 0),
        "f": ("held", "shop", 2),
        "g": ("pending", "shop", 3),
    }
    names = ("state", "source", "at")
    return fill(db, "events", {k: dict(zip(names, row, strict=True)) for k, row in rows.items()})


@pytest.fixture
def numbers(db):
    return fill(db, "things", {name: {"n": n} for n, name in enumerate("abcde", start=1)})


def test_every_kind_of_value_comes_back_as_it_was_stored(db, doc):
    data = {
        "none": None,
        "flag": False,
        "large": 2**63 - 1,
        "real": 0.1,
        "text": "é\0🙂",
        "bytes": b"\0\xff",
        "time": datetime(2026, 1, 2, 3, 4, 5, 678901, UTC),
        "place": GeoPoint(1.5, -2.5),
        "link": db.document("things/two"),
        "list": [1, {"a": []}],
        "map": {"a.b": {}},
    }
    doc.create(data)
    assert doc.get().to_dict() == data


def test_a_second_create_is_refused_and_changes_nothing(doc):
    doc.create({"n": 1})
    with pytest.raises(AlreadyExists):
        doc.create({"n": 2})
    assert doc.get().to_dict() == {"n": 1}


def test_exactly_one_of_many_concurrent_creates_wins(doc):
    # Under contention the emulator may abort them all. The product tries again too.
    # https://github.com/firebase/firebase-tools/issues/6758
    retry = Retry(if_exception_type(Aborted), initial=0.1, timeout=120)

    def create(n):
        try:
            doc.create({"n": n}, retry=retry)
        except AlreadyExists:
            return None
        return {"n": n}

    with ThreadPoolExecutor(4) as pool:
        winners = [data for data in pool.map(create, range(16)) if data]
    assert winners == [doc.get().to_dict()]


def test_set_replaces_the_fields_and_keeps_the_creation_time(doc):
    created = doc.set({"a": 1}).update_time
    updated = doc.set({"b": 2}).update_time
    found = doc.get()
    assert (found.to_dict(), found.create_time, found.update_time) == ({"b": 2}, created, updated)
    assert updated > created


def test_merge_creates_a_document_then_changes_only_the_leaves_it_names(doc):
    doc.set({"a": {"x": 1, "y": 2}, "b": 1, "c": 1}, merge=True)
    doc.set({"a": {"y": 3}, "b": {"z": 4}, "c": DELETE_FIELD}, merge=True)
    assert doc.get().to_dict() == {"a": {"x": 1, "y": 3}, "b": {"z": 4}}


def test_update_follows_nested_and_quoted_paths(doc):
    doc.set({"a": {"x": 1, "y": 2}, "b": {"x": 1}, "c": 5})
    doc.update({"a.x": DELETE_FIELD, "a.`p.q`": 3, "b": {"y": 2}, "c.gone": DELETE_FIELD})
    assert doc.get().to_dict() == {"a": {"y": 2, "p.q": 3}, "b": {"y": 2}, "c": 5}


def test_update_needs_a_document(doc):
    with pytest.raises(NotFound):
        doc.update({"a": 1})


def test_delete_needs_a_document_only_when_asked_to(db, doc):
    doc.set({})
    doc.delete()
    doc.delete()
    assert not doc.get().exists
    with pytest.raises(NotFound):
        doc.delete(option=db.write_option(exists=True))


def test_an_update_time_precondition_holds_once(db, doc):
    unchanged = db.write_option(last_update_time=doc.set({"n": 1}).update_time)
    doc.update({"n": 2}, option=unchanged)
    with pytest.raises(FailedPrecondition):
        doc.update({"n": 3}, option=unchanged)
    with pytest.raises(FailedPrecondition):
        doc.delete(option=unchanged)
    assert doc.get().to_dict() == {"n": 2}


def test_an_update_time_precondition_fails_on_a_deleted_document(db, doc):
    unchanged = db.write_option(last_update_time=doc.set({"n": 1}).update_time)
    doc.delete()
    with pytest.raises(FailedPrecondition):
        doc.update({"n": 2}, option=unchanged)


@stand_in_only
def test_a_write_that_changes_nothing_keeps_the_update_time(doc):
    first = doc.set({"a": 1, "b": {"x": math.nan, "y": 2}}).update_time
    assert doc.set({"b": {"y": 2, "x": math.nan}, "a": 1}).update_time == first
    assert doc.update({"a": 1}).update_time == first
    assert doc.get().update_time == first


def test_a_commit_with_one_failing_write_leaves_no_trace(db, numbers):
    batch = db.batch()
    batch.set(numbers.document("z"), {"n": 0})
    batch.delete(numbers.document("a"))
    batch.create(numbers.document("b"), {})
    with pytest.raises(AlreadyExists):
        batch.commit()
    assert ids(numbers.order_by("n")) == "abcde"


def test_a_write_sees_earlier_writes_of_its_commit(db, doc):
    batch = db.batch()
    batch.create(doc, {"a": 1})
    batch.update(doc, {"b": 2})
    batch.commit()
    assert doc.get().to_dict() == {"a": 1, "b": 2}


def test_increment_starts_from_zero_and_stops_at_the_largest_integer(doc):
    doc.set({"whole": 1, "real": 1, "text": "7", "top": 2**63 - 2})
    steps = {"whole": 2, "real": 0.5, "text": 1, "top": 5, "new.n": -1}
    doc.update({path: Increment(step) for path, step in steps.items()})
    expected = {"whole": 3, "real": 1.5, "text": 1, "top": 2**63 - 1, "new": {"n": -1}}
    assert doc.get().to_dict() == expected


def test_server_timestamps_of_one_write_agree_and_are_in_milliseconds(doc):
    result = doc.set({"a": SERVER_TIMESTAMP, "b": SERVER_TIMESTAMP})
    found = doc.get().to_dict()
    assert found["a"] == found["b"]
    assert found["a"].microsecond % 1000 == 0
    assert abs((result.update_time - found["a"]).total_seconds()) < 5


def test_a_batch_read_applies_its_mask_and_reports_what_is_missing(db, doc):
    doc.set({"a": {"x": 1, "y": 2}, "b": 3})
    found = db.get_all([doc, db.document("things/two")], field_paths=["a.x", "absent"])
    assert {each.id: each.to_dict() for each in found} == {"one": {"a": {"x": 1}}, "two": None}


def test_a_collection_lists_its_own_documents_by_id(db):
    things = fill(db, "things", {"b": {}, "é": {}, "B": {}, "a": {}})
    db.document("things/a/things/x").set({})
    db.document("things2/y").set({})
    assert ids(things) == ids(things.order_by("__name__")) == "Babé"
    assert ids(things.order_by("__name__").start_after({"__name__": "a"})) == "bé"


def assert_sorts(db, ascending):
    documents = {str(999 - n): {"v": value} for n, value in enumerate(ascending)}
    things = fill(db, "things", documents)
    assert [each.id for each in things.order_by("v").stream()] == list(documents)
    descending = things.order_by("v", direction="DESCENDING")
    assert [each.id for each in descending.stream()] == list(reversed(documents))


def test_values_sort_by_type_then_by_value(db):
    ascending = [
        *(None, False, True, math.nan, -math.inf, -(2**63), -1.5, -1, 0, 0.5),
        *(2**53 + 1, math.inf),
        *(datetime(1960, 1, 1, tzinfo=UTC), datetime(2026, 1, 1, tzinfo=UTC)),
        *("", "Z", "a", "ab", "é", "🙂", b"", b"\0", b"\xff"),
        *(db.document("a/b"), db.document("a/b/c/d"), db.document("b/a")),
        *(GeoPoint(-1, 5), GeoPoint(0, -5), GeoPoint(0, 0)),
        *([], [1], [1, 2], [2], {}, {"a": 1}, {"b": 0, "a": 1}, {"a": 2}, {"b": 0}),
    ]
    assert_sorts(db, ascending)


@stand_in_only
def test_numbers_sort_exactly_text_by_its_utf_8_and_references_by_their_parts(db):
    ascending = [
        *(2.0**53, 2**53 + 1, 2**53 + 2, 2**63 - 1, 2.0**63),
        *("a", "a\0", "ab", "\uffff", "🙂"),
        *(db.document("a/b/c/d"), db.document("a-/b")),
    ]
    assert_sorts(db, ascending)


def test_equality_joins_integers_with_doubles_and_nothing_else(db):
    values = {"a": 1, "b": 1.0, "c": True, "d": "1", "e": None, "f": math.nan, "g": -0.0}
    things = fill(db, "things", {name: {"m": {"v": v}} for name, v in values.items()} | {"h": {}})
    found = [ids(where(things, "m.v", "==", v)) for v in (1, None, math.nan, 0)]
    assert found == ["ab", "e", "f", "g"]


def test_a_range_matches_only_its_own_type(numbers):
    numbers.document("x").set({"n": "text"})
    numbers.document("y").set({"n": None})
    found = [ids(where(numbers, "n", operator, 3)) for operator in ("<", "<=", ">", ">=")]
    assert found == ["ab", "abc", "de", "cde"]
    assert ids(where(where(numbers, "n", ">", 1), "n", "<", 4)) == "bc"


def test_a_document_that_lacks_an_ordered_field_is_left_out(numbers):
    numbers.document("c").set({"other": 1})
    assert ids(numbers.order_by("n")) == "abde"


def test_cursors_bound_a_query_in_either_direction(numbers):
    up, down = numbers.order_by("n"), numbers.order_by("n", direction="DESCENDING")
    assert ids(up.start_at([2]).end_at([4])) == "bcd"
    assert ids(up.start_after([2]).end_before([4])) == "c"
    assert ids(down.start_at([4]).end_at([2])) == "dcb"
    assert ids(down.start_after([4]).end_before([2])) == "c"


def test_several_equalities_need_no_composite_index(db):
    things = fill(db, "things", {str(n): {"two": n % 2, "three": n % 3} for n in range(10)})
    both = where(where(things, "two", "==", 0), "three", "in", [0, 2])
    assert ids(both) == "0268"


@stand_in_only
def test_equalities_can_be_read_backwards_by_name(db):
    """The emulator refuses some such queries: it "does not support descending key scans"."""
    things = fill(db, "things", {str(n): {"two": n % 2, "three": n % 3} for n in range(10)})
    both = where(where(things, "two", "==", 0), "three", "in", [0, 2])
    assert ids(both.order_by("__name__", direction="DESCENDING")) == "8620"


def test_pending_events_of_a_source_come_oldest_first_then_by_id(events):
    query = where(where(events, "source", "==", "shop"), "state", "==", "pending").order_by("at")
    assert ids(query) == "bag"
    assert ids(query.limit(2)) == "ba"
    assert ids(query.start_after(events.document("a").get())) == "g"
    events.document("b").update({"state": "written"})
    events.document("g").delete()
    assert ids(query) == "a"


def test_a_cursor_or_a_range_on_the_first_order_field_skips_to_the_next_source(events):
    query = where(events, "state", "==", "pending").order_by("source").order_by("at").limit(1)
    sources = ("", "bank", "shop", "shop2")
    assert [ids(query.start_after({"source": s})) for s in sources] == ["d", "b", "e", ""]
    assert [ids(where(query, "source", ">", s)) for s in sources] == ["d", "b", "e", ""]


def test_the_alternatives_of_an_in_filter_come_merged_in_order(events):
    query = where(where(events, "state", "in", ["pending", "held", "held"]), "source", "==", "shop")
    assert ids(query.order_by("at").limit(3)) == "bfa"


def test_select_gives_only_the_fields_it_names(events):
    assert events.select(["at"]).limit(1).get()[0].to_dict() == {"at": 3}
    assert events.select(["__name__"]).limit(1).get()[0].to_dict() == {}


def test_count_follows_filters_and_limits(numbers):
    queries = (numbers, where(numbers, "n", ">", 3), where(numbers, "n", ">", 9), numbers.limit(3))
    assert [query.count().get()[0][0].value for query in queries] == [5, 2, 0, 3]


def create_each(db, *documents):
    batch = BulkWriteBatch(db)
    for name, fields in documents:
        batch.create(db.document("things", name), fields)
    return [status.code for status in batch.commit().status]


def test_each_write_of_a_batch_write_has_its_own_outcome(db, doc):
    doc.create({"n": 1})
    codes = create_each(db, ("one", {"n": 2}), ("two", {"n": 2}))
    assert codes == [code_pb2.ALREADY_EXISTS, code_pb2.OK]
    assert [found.get("n") for found in db.collection("things").stream()] == [1, 2]


@stand_in_only
@pytest.mark.parametrize("other", [("one", {}), ("__two__", {}), ("two", {"a": bytes(2**20)})])
def test_a_repeated_or_malformed_write_has_a_whole_batch_write_refused(db, doc, other):
    with pytest.raises(InvalidArgument):
        create_each(db, ("one", {}), other)
    assert not doc.get().exists
