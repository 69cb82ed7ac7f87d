"""A batch that is read with `each` gets a hint from `check`, since batches can overlap."""

import pytest

from sheethook.config.load import parse
from sheethook.config.table_hints import hints
from tests.support.world import World, config, source, table

EVENTS = 'each = "events"\nitem_key = "id"'
NO_ID = 'id = "hash(@)"'


def configured(of_source, of_table):
    return config(source("shop", "token", of_source), table(settings=of_table))


@pytest.mark.parametrize(
    ("of_source", "of_table"),
    [
        (NO_ID, EVENTS),
        ('id = "batch_id"', 'each = "data.events"'),
        (NO_ID, 'each = "records"\nitem_key = "eventId"'),
        ("dedupe_seconds = 60", 'each = "data"\nitem_key = "id"'),
    ],
)
def test_a_batch_in_each_gets_a_hint_with_the_setting_to_use(of_source, of_table):
    [hint] = hints(parse(configured(of_source, of_table)))
    assert "gets two rows" in hint
    assert 'give the source events = "' in hint


@pytest.mark.parametrize(
    ("of_source", "of_table"),
    [
        ('id = "id"', 'each = "items"\nitem_key = "id"'),
        (NO_ID, 'each = "items"\nitem_key = "sku"'),
        (NO_ID, f'{EVENTS}\nkey = "hash(@)"\nkeep = "first"'),
    ],
)
def test_line_items_get_no_hint(of_source, of_table):
    assert hints(parse(configured(of_source, of_table))) == []


def test_the_advice_gives_one_row_to_an_event_that_comes_in_two_batches():
    world = World(configured('events = "events"\nid = "id"', ""))
    for batch in ("ab", "bc"):
        world.post({"events": [{"id": name} for name in batch]})
        world.run()
    assert world.person.ids("Orders") == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("of_source", "each"),
    [
        ('id = "id"', "events"),
        (NO_ID, "events"),
        (NO_ID, "items"),
        ("dedupe_seconds = 60", "items"),
    ],
)
def test_an_events_own_items_get_their_rows_whatever_they_are_called(of_source, each):
    world = World(configured(of_source, f'each = "{each}"\nitem_key = "id"'))
    for order in ("o1", "o2"):
        world.post({"id": order, each: [{"id": "mug"}, {"id": "pot"}]})
        world.run()
    assert len(world.person.ids("Orders")) == 4
