"""A steady batch makes one read, and puts its rows where a second read would have."""

import pytest

from sheethook.sheet import glimpse
from tests.support.world import World, config, source, table

COLUMNS = 'columns.Name = "name"\ncolumns.Paid = { from = "paid", type = "date" }\n'


def send(world, *numbers):
    """Write these events in one batch, and return how many reads that took."""
    before = world.sheets.calls["read"]
    world.post([{"id": f"e{n}", "name": f"Name {n}", "paid": "2026-07-01"} for n in numbers])
    world.run()
    return world.sheets.calls["read"] - before


def steady():
    world = World(config(source(), table(settings=COLUMNS)))
    send(world, *range(30))
    send(world, 30)
    return world


def grow(person, rows):
    sheet_id = person.id_of("Orders")
    person.do(appendDimension={"sheetId": sheet_id, "dimension": "ROWS", "length": rows})


def type_below(person, gap, *line):
    grow(person, gap + 1)
    person.enter("Orders", f"A{33 + gap}", list(line))


ACTS = {
    "nothing": lambda person: None,
    "blank rows": lambda person: grow(person, 1000),
    "a record": lambda person: type_below(person, 0, 1001, "Theirs"),
    "a record lower down": lambda person: type_below(person, 500, "mine", "Theirs"),
    "a record far down": lambda person: type_below(person, glimpse.ROWS_BELOW, "mine", "Theirs"),
    "a total": lambda person: type_below(person, 0, "Total", "=1+1"),
    "an error": lambda person: type_below(person, 3, "=1/0"),
    "a deleted row": lambda person: person.remove("Orders", "e3"),
    "a title": lambda person: person.insert("Orders", "ROWS", 0),
    "no header": lambda person: person.delete_header("Orders"),
    "moved ids": lambda person: person.move_column("Orders", 0, 3),
    "a pasted column": lambda person: person.cut_to_end("Orders", 1),
    "swapped columns": lambda person: person.swap_columns("Orders", 1, 2),
}


@pytest.mark.parametrize("act", ACTS)
def test_the_tab_ends_as_it_would_with_a_second_read(monkeypatch, act):
    grids = []
    for seconds in (glimpse.FRESH_SECONDS, 0):
        monkeypatch.setattr("sheethook.sheet.layout_cache.FRESH_SECONDS", seconds)
        world = steady()
        ACTS[act](world.person)
        send(world, 31)
        assert world.states()["e31"] == "written"
        grids.append(world.person.grid("Orders", "FORMATTED_VALUE"))
    assert grids[0] == grids[1]


@pytest.mark.parametrize("act", ["nothing", "blank rows", "a deleted row", "a title", "moved ids"])
def test_one_read_is_enough_again_after_the_batch_that_meets_a_change(act):
    world = steady()
    ACTS[act](world.person)
    send(world, 31)
    assert send(world, 32) == 1


def test_values_are_read_again_if_the_batch_was_slow_to_make():
    world = World(config(source(), table(settings=f'key = "id"\nkeep = "first"\n{COLUMNS}')))
    send(world, 0)
    assert send(world, 1) == 1

    def dawdle():
        world.person.append("Orders", ["mine", "Theirs"])
        world.clock.sleep(glimpse.FRESH_SECONDS)

    world.once(lambda call: "/keys/" in str(call.request), lambda call: call.after(dawdle))
    send(world, 2)
    assert world.person.ids("Orders") == ["e0", "e1", "mine", "e2"]
