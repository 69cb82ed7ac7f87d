"""Pins hold the rows of an update, and fit in the metadata that a tab has left."""

import pytest

from sheethook.sheet import pinning
from tests.support.world import World, config, source, table

KEYED = 'key = "key"\nversion = "at"\n'


def send(world, keys, at, **more):
    world.post([{"id": f"{key}-{at}", "key": str(key), "at": at, **more} for key in keys])
    world.run()


def test_a_sort_of_only_the_tables_columns_just_before_an_update_misleads_no_write():
    world = World(config(source(), table(settings=KEYED + 'columns.At = "at"')))
    send(world, "abc", 1)
    world.person.add_column("Orders", "Mine")

    def sort():
        world.person.sort_part("Orders", range(1, 4), range(2), by=0)

    world.on_write(lambda call: call.after(sort))
    send(world, "a", 2)
    assert world.person.grid("Orders")[1:] == [["c", 1], ["b", 1], ["a", 2]]


def take_metadata(world, characters):
    """An add-on keeps so much on the tab."""
    location = {"sheetId": world.person.id_of("Orders")}
    entry = {"metadataKey": "k", "metadataValue": "x" * characters, "visibility": "DOCUMENT"}
    world.person.do(createDeveloperMetadata={"developerMetadata": entry | {"location": location}})


def problems_ever(world):
    return [problem["cause"] for problem in world.documents("problems")]


def test_scattered_updates_are_split_to_fit_the_metadata_that_is_left():
    world = World(config(source(), table(settings=KEYED + 'columns.At = "at"')))
    send(world, range(60), 1)
    take_metadata(world, 29_000)
    send(world, range(1, 60, 3), 2)
    assert [row["At"] for row in world.person.rows("Orders")] == [1, 2, 1] * 20
    assert problems_ever(world) == []


def test_the_traces_of_a_wide_batch_give_way_to_pins():
    columns = "".join(f'columns.C{number} = "c{number}"\n' for number in range(40))
    world = World(config(source(), table(settings=f'{KEYED}columns.At = "at"\n{columns}')))
    send(world, range(30), 1)
    take_metadata(world, 26_800)
    send(world, range(1, 30, 3), 2)
    assert [row["At"] for row in world.person.rows("Orders")] == [1, 2, 1] * 10
    assert problems_ever(world) == []


SCATTERED = range(1, 60, 3)
COLUMNS = 'columns.Who = "who"\ncolumns.N = "n"\ncolumns.Twice = { calc = "N * 2" }\n'


def crowded():
    """Every third row is Ann's, and the tab has room to pin only a few at once."""
    world = World(config(source(), table(settings=COLUMNS)))
    events = []
    for n in range(60):
        who = "ann@example.com" if n in SCATTERED else "bo"
        events.append({"id": f"e{n}", "who": who, "n": n})
    world.post(events)
    world.run()
    take_metadata(world, 29_000)
    return world


def succeeds(world, job, *request):
    cursor = {"private": {"request": request}} if request else None
    return world.run_job(job, cursor, seconds=600).status == "succeeded"


def column(world, header):
    return [row.get(header) for row in world.person.rows("Orders") if row]


@pytest.mark.slow
def test_forget_clears_scattered_rows_a_few_at_a_time_and_for_good():
    world = crowded()
    assert succeeds(world, "forget", "ann@example.com")
    assert succeeds(world, "reconcile")
    assert column(world, "Who") == ["bo"] * 40
    assert len([item for item in world.report("forget") if item.tab == "Orders"]) == 20


@pytest.mark.slow
def test_recompute_corrects_scattered_rows_a_few_at_a_time():
    world = crowded()
    world.deploy(config(source(), table(settings=COLUMNS.replace("* 2", "* 3"))))
    assert succeeds(world, "recompute", "Orders")
    assert column(world, "Twice") == [3 * n for n in range(60)]
    assert succeeds(world, "reconcile")
    assert world.found() == []


@pytest.mark.slow
def test_reconcile_recalculates_scattered_rows_a_few_at_a_time():
    world = crowded()
    for n in SCATTERED:
        world.person.type("Orders", f"C{n + 2}", [100 + n])
    assert succeeds(world, "reconcile")
    assert column(world, "Twice") == [2 * n for n in column(world, "N")]


@pytest.mark.slow
def test_reconcile_gives_scattered_rows_their_ids_back_a_few_at_a_time():
    world = crowded()
    for n in SCATTERED:
        world.person.type("Orders", f"A{n + 2}", [""])
    assert succeeds(world, "reconcile")
    assert world.person.ids("Orders") == [f"e{n}" for n in range(60)]
    assert len(world.found()) == 20


@pytest.mark.slow
def test_reconcile_removes_scattered_copies_a_few_at_a_time():
    world = crowded()
    world.person.append("Orders", *world.person.grid("Orders")[2::3])
    assert succeeds(world, "reconcile")
    assert column(world, "N") == list(range(60))


@pytest.mark.slow
def test_the_most_pins_that_an_archive_can_leave_behind_keep_no_new_row_out():
    columns = "".join(f'columns.C{number} = "c{number}"\n' for number in range(10))
    world = World(config(source(), table(settings=columns)))
    send(world, range(100), 1)
    take_metadata(world, 28_000)
    with world.worker._writer.lease("book", world.clock.now() + 600) as session:
        tab = session.tab("Orders", ["Orders"])
        session.pin(tab, pinning.fitting(tab, range(1, 100)), range(tab.column_count))
    send(world, ["new"], 1)
    assert world.person.ids("Orders")[-1] == "new-1"
