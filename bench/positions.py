"""What a new worker reads to find rows, in a short tab and in a long one."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from bench import shop
from tests.support.traffic import traffic
from tests.support.world import World, config, source, table

SIZES = (1_000, 100_000)
IMPORTS = (5_000, 50_000)
KEYED = 'key = "order"\nversion = "created"'
CONFIG = config(source(provider="stripe", settings=""), table(settings=KEYED), shop.COLUMNS)
UNKEYED = config(source(provider="stripe", settings=""), table(), shop.COLUMNS)


def measure() -> Iterator[str]:
    for rows in SIZES:
        yield _append_to_a_tab_of(rows)
        yield from _in_a_tab_of(rows)
    for lines in IMPORTS:
        yield f"An import of {lines:,} lines with ids: {_cost(World(CONFIG), _importer(lines))}"


def _adopted(settings: str, rows: int) -> World:
    world = World(settings)
    world.person.make_tab("Orders", ["ID", "Note"])
    world.person.append("Orders", *([_order(number), "Old"] for number in range(rows)))
    return world


def _append_to_a_tab_of(rows: int) -> str:
    world = _adopted(UNKEYED, rows)
    _send(world, rows + 1, version=0)
    cost = _cost(world, partial(_send, number=rows + 2, version=0))
    return f"A new row with no key, in an adopted tab of {rows:,} rows: {cost}"


def _in_a_tab_of(rows: int) -> Iterator[str]:
    world = _adopted(CONFIG, rows)
    ours = rows + 1
    _send(world, ours, version=0)
    for number in range(ours + 1, ours + 201):  # after which its row is not among the newest
        world.post(_event(number, version=0))
    world.run()

    def report(what: str, number: int, version: int) -> str:
        cost = _cost(world, partial(_send, number=number, version=version))
        return f"{what}, in an adopted tab of {rows:,} rows: {cost}"

    yield report("A row with a new key", 2 * rows, version=0)
    yield report("An update", ours, version=1)
    world.person.sort("Orders", 0)
    yield report("The first update after a sort", ours, version=2)
    yield report("The second", ours, version=3)
    for number in range(ours + 1, ours + 201):
        world.post(_event(number, version=1))
    yield f"A batch of 200 updates there: {_cost(world, World.run)}"


def _order(number: int) -> str:
    return f"ord_{number:024}"


def _event(number: int, version: int) -> dict[str, object]:
    event = shop.event(number + version)
    return event | {"id": f"evt_{number}_{version}", "order": _order(number)}


def _send(world: World, number: int, version: int) -> None:
    world.post(_event(number, version))
    world.run()


def _importer(lines: int) -> Callable[[World], None]:
    text = "ID,Note\n" + "".join(f"{_order(number)},Old\n" for number in range(lines))

    def run(world: World) -> None:
        world.upload("Orders", text)
        world.run(86_400)
        if world.checkpoint("import:Orders").counts["accepted"] != lines:
            raise RuntimeError("the import did not take every line")

    return run


def _cost(world: World, act: Callable[[World], None]) -> str:
    world.restart()
    began = time.process_time()
    with traffic(world) as used:
        act(world)
    return (
        f"{used['sheets']:,} bytes from Sheets in {used['calls']} calls, "
        f"{used['firestore']:,} from Firestore and {used['stored']:,} to it, "
        f"{time.process_time() - began:.2f} s of CPU with the stand-ins'"
    )
