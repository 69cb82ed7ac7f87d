"""Each request is the one that the client's own documents, batches and queries would send."""

from datetime import UTC, datetime

import pytest
from google.api_core.datetime_helpers import DatetimeWithNanoseconds
from google.cloud.firestore import FieldFilter

from sheethook.cloud.firestore import Create, Database, Delete, Put
from sheethook.cloud.resources import DATABASE, INDEXES
from sheethook.local import rpc
from sheethook.local.firestore.service import Firestore
from tests.support.clock import ManualClock

FIELDS = {
    "text": "é",
    "empty": ["", b"", {}, {"list": []}, 0, 0.0, False, None],
    "numbers": (-(2**63), 1.5, float("inf"), True),
    "bytes": b"\0\xff",
    "times": [datetime(2026, 1, 2, 3, 4, 5, 678_901, UTC), datetime(1969, 1, 1, tzinfo=UTC)],
    "map": {"b.c": {"1st": None, "`": {}}, "a\\": {"b c": 1}},
}


class Both:
    """Our database and the client under it, with every request that either sends."""

    def __init__(self):
        self.requests = []
        channel = rpc.channel([Firestore(ManualClock(), INDEXES)], self._note)
        self.client = rpc.firestore_client(channel, "shop", DATABASE)
        self.db = Database(self.client, ManualClock())

    def _note(self, _method, request, perform):
        self.requests.append(request)
        return perform()

    def sent_the_same(self):
        ours, theirs = self.requests[-2:]
        return ours == theirs


@pytest.fixture
def both():
    return Both()


def test_a_create_and_a_delete(both):
    both.db.commit([Create("things/1", FIELDS), Delete("things/1")])
    batch = both.client.batch()
    batch.create(both.client.document("things/1"), FIELDS)
    batch.delete(both.client.document("things/1"))
    batch.commit()
    assert both.sent_the_same()


@pytest.mark.parametrize("fields", [FIELDS, {}])
def test_a_merge(both, fields):
    both.db.commit([Put("things/1", fields)])
    both.client.document("things/1").set(fields, merge=True)
    assert both.sent_the_same()


def test_a_merge_with_a_version(both):
    version = both.db.commit([Create("things/1", {"m": {"a": 1}})])
    both.db.commit([Put("things/1", {"m": {"a": 1}}, version)])
    unchanged = both.client.write_option(last_update_time=version)
    both.client.document("things/1").update({"m.a": 1}, unchanged)
    assert both.sent_the_same()


def test_a_time_keeps_its_nanoseconds(both):
    fields = {"at": DatetimeWithNanoseconds(2026, 1, 2, nanosecond=123_456_789, tzinfo=UTC)}
    both.db.commit([Put("things/1", fields)])
    both.client.document("things/1").set(fields, merge=True)
    assert both.sent_the_same()


def test_a_value_of_another_type_is_refused(both):
    with pytest.raises(TypeError, match="cannot store a complex"):
        both.db.commit([Put("things/1", {"n": [1j]})])
    assert both.requests == []


@pytest.mark.parametrize("only", [None, [], ["map", "text"]])
def test_a_read(both, only):
    both.db.commit([Create("things/1/parts/2", FIELDS)])
    [ours] = both.db.get_all(["things/1/parts/2"], only).values()
    [theirs] = both.client.get_all([both.client.document("things/1/parts/2")], only)
    assert both.sent_the_same()
    assert (ours.path, ours.version) == (theirs.reference.path, theirs.update_time)
    assert ours.fields == theirs.to_dict()


@pytest.mark.parametrize("value", ["a", None])
def test_a_page(both, value):
    list(both.db.page("things/1/parts", "p", 5, only=[], equal={"kind": value}))
    query = both.client.collection("things/1/parts").where(filter=FieldFilter("kind", "==", value))
    query.select(["__name__"]).order_by("__name__").start_after({"__name__": "p"}).limit(5).get()
    assert both.sent_the_same()


def test_a_query_with_bounds_and_a_start(both):
    bounds = {"after": "a", "before": "z", "start": ("m", "7")}
    list(both.db.query("things", {}, order=["name"], only=["size"], limit=0, **bounds))
    query = both.client.collection("things").select(["size"]).limit(0)
    query = query.where(filter=FieldFilter("name", ">", "a"))
    query = query.where(filter=FieldFilter("name", "<", "z"))
    query.order_by("name").order_by("__name__").start_after({"name": "m", "__name__": "7"}).get()
    assert both.sent_the_same()


@pytest.mark.parametrize("count", [0, 2])
def test_a_count(both, count):
    for number in range(count):
        both.db.commit([Create(f"things/{number}", {"size": number})])
    assert both.db.count("things", {}, "size") == count
    both.client.collection("things").order_by("size").count("count").get()
    assert both.sent_the_same()
