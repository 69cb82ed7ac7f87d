"""A Put merges in the same way with and without a version."""

import pytest

from sheethook.cloud.firestore import Changed, Create, Put
from tests.support.world import World


@pytest.mark.parametrize("conditional", [False, True])
def test_a_put_merges_maps_by_key_with_or_without_a_version(conditional):
    db = World().worker.db
    version = db.commit([Create("things/1", {"m": {"a": 1}, "emptied": {"a": 1}})])
    change = {"m": {"b.c": 2}, "emptied": {}, "x.y": 3}
    db.commit([Put("things/1", change, version if conditional else None)])
    assert db.get("things/1").fields == {"m": {"a": 1, "b.c": 2}, "emptied": {}, "x.y": 3}
    with pytest.raises(Changed):
        db.commit([Put("things/1", {"m": {"d": 4}}, version)])


@pytest.mark.parametrize("name", ["a b", "a.b", "1st", "é", "a`b", "a\\", "\\`", "a/[*]~", "a\nb"])
def test_a_put_with_a_version_takes_any_name_as_it_is(name):
    db = World().worker.db
    version = db.commit([Create("things/1", {"m": {"kept": 1}})])
    db.commit([Put("things/1", {name: 2, "m": {name: {name: 3}}}, version)])
    assert db.get("things/1").fields == {name: 2, "m": {"kept": 1, name: {name: 3}}}
