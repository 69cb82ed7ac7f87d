"""Clean blocks of the register share a session with the spreadsheet."""

import pytest

from sheethook.store import packing
from sheethook.store.register import Register
from tests.support.appended_orders import reconcile, rows, shop

pytestmark = pytest.mark.slow

BLOCKS = 8
ROWS = 64


@pytest.fixture
def world(monkeypatch):
    monkeypatch.setattr(packing, "MAX_BYTES", 1_500)  # about ten entries in a block
    world = shop(count=ROWS)
    register = Register(world.control.checkpoints.db, "book", "Orders")
    assert len(list(register.single_pages())) == BLOCKS
    return world


def reads_of_a_run(world, seconds_a_call):
    """Reconcile, and return how many reads it and the inspection make."""

    def slowly(call):
        if call.service == "sheets":
            world.clock.sleep(seconds_a_call)
        return call.perform()

    world.intercept = slowly
    before = world.sheets.calls["read"]
    assert reconcile(world) == []
    assert world.checkpoint("reconcile").counts == {"checked": ROWS}
    return world.sheets.calls["read"] - before


def test_four_blocks_share_a_layout_unless_sheets_is_slow(world):
    reconcile(world)
    assert reads_of_a_run(world, 2) - reads_of_a_run(world, 0) == BLOCKS - BLOCKS // 4


def test_rows_that_are_missing_from_later_blocks_are_restored(world):
    before = rows(world)
    world.person.remove("Orders", "e20", "e64")
    assert sorted(reconcile(world)) == [("restored", "e20"), ("restored", "e64")]
    assert rows(world) == before
    assert world.checkpoint("reconcile").counts["checked"] == ROWS


def test_a_row_that_is_put_back_during_a_session_is_not_doubled(world):
    before = rows(world)
    world.person.remove("Orders", "e20")
    reads = []

    def put_back_after_the_first_block(call):
        reply = call.perform()
        if call.service == "sheets":
            reads.append(call)
            if len(reads) == 3:  # the layout, the ids and the first block's rows
                body = {"values": [["e20", "n20", 20.5]]}
                world.person.call("PUT", f"/values/Orders!A{ROWS + 1}?valueInputOption=RAW", body)
        return reply

    world.intercept = put_back_after_the_first_block
    assert reconcile(world) == []
    assert rows(world) == before
