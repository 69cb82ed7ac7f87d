"""What one small batch asks of Sheets and Firestore, on a short tab and on a long one."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from bench import shop
from tests.support.world import Call, World


def filled(rows: int, more: str = "") -> World:
    world = World(more + shop.CONFIG + shop.SUMMARY)
    for array in shop.arrays(rows):
        world.post(array)
        world.clock.sleep(0.001)
    world.run()
    return world


def batch() -> Iterator[str]:
    for rows in (1_000, 10_000):
        used = one_batch(filled(rows), rows)
        yield (
            f"10 events onto {rows:,} rows: {used['write']} write, {used['read']} read, "
            f"{used['sent']:,} bytes sent, {used['received']:,} received"
        )
        yield (
            f"  {used['firestore']} Firestore calls, which read {used['documents read']} "
            f"documents and write {used['documents written']}"
        )


def one_batch(world: World, first: int) -> Counter[str]:
    used: Counter[str] = Counter()

    def count(call: Call) -> Any:
        reply = call.perform()
        if call.service == "sheets":
            used.update(sent=len(call.url) + len(call.request or ""), received=len(reply[1]))
        used["firestore"] += call.service == "firestore"
        return reply

    for start in (first, first + 10):  # the second follows a batch like itself
        world.clock.sleep(60)
        world.post(shop.arrays(10, start)[0])
        used.clear()
        world.intercept, before = count, world.sheets.calls.copy()
        operations = world.firestore.operations.copy()
        world.run()
    used.update(world.sheets.calls - before)
    operations = world.firestore.operations - operations
    used["documents read"] = operations["read"]
    used["documents written"] = operations["write"]
    return used
