"""A key with many items is updated in many writes, which together save it only a few times."""

import pytest

from sheethook.rows.keyed import KeyState
from sheethook.store import packing
from tests.support.world import World, config, die, source, table

pytestmark = pytest.mark.slow

SETTINGS = 'each = "items"\nitem_key = "sku"\nkey = "order"\nversion = "v"'
CONFIG = config(source(), table(settings=SETTINGS), '[tables.Orders.columns]\nQuantity = "q"\n')


@pytest.fixture(autouse=True)
def writes_of_199_rows(monkeypatch):
    monkeypatch.setattr("sheethook.sheet.pinning.MAX_ROWS", 67)


def order(version, quantity, items):
    listed = [{"sku": f"s{number}", "q": quantity} for number in range(items)]
    return {"id": f"e{version}", "order": "o", "v": version, "items": listed}


def written(items):
    world = World(CONFIG)
    world.post(order(1, 1, items))
    world.run()
    return world


def quantities(world):
    return [row[1] for row in world.person.grid("Orders")[1:] if row]


def saved_by_an_update(items):
    """Return how many bytes of the key an update of every item sends to Firestore."""
    world = written(items)
    saved = []

    def intercept(call):
        if call.method == "Commit":
            saved.extend(one.ByteSize() for one in call.request.writes if is_of_a_key(one))
        return call.perform()

    world.intercept = intercept
    world.post(order(2, 2, items))
    world.run()
    assert quantities(world) == [2] * items
    assert [key["patches"] for key in world.documents("keys")] == [{}]
    return sum(saved)


def is_of_a_key(write):
    return "/keys/" in write.update.name


def test_the_bytes_saved_grow_as_the_items_do():
    assert saved_by_an_update(1_600) < 4.5 * saved_by_an_update(400)


@pytest.mark.parametrize("has_room_for_patches", [True, False])
def test_an_update_that_is_cut_short_knows_which_items_it_has_written(
    has_room_for_patches, monkeypatch
):
    world = written(700)
    if not has_room_for_patches:
        size = len(world.documents("keys")[0]["data"])
        monkeypatch.setattr(packing, "MAX_BYTES", size * 1.25)
    writes = []
    world.once(lambda call: call.writes_rows and len(writes.append(1) or writes) == 3, die)
    world.post(order(2, 2, 700))
    world.run(10)
    assert quantities(world) == [2] * 597 + [1] * 103
    assert bool(world.documents("keys")[0]["patches"]) == has_room_for_patches

    world.person.type("Orders", "B300", [9])
    world.run()
    assert quantities(world) == [2] * 298 + [9] + [2] * 401


def test_a_recompute_copies_the_key_once_and_not_for_each_item(monkeypatch):
    world = written(50)
    copied, with_rows = [], KeyState.with_rows

    def counted(state, rows):
        copied.append(len(state.rows))
        return with_rows(state, rows)

    monkeypatch.setattr(KeyState, "with_rows", counted)
    world.deploy(CONFIG.replace('Quantity = "q"', 'Quantity = "sku"'))
    world.run_job("recompute", {"private": {"request": ["Orders"]}})
    assert quantities(world) == [f"s{number}" for number in range(50)]
    assert sum(copied) <= 2 * 50
