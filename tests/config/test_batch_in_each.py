"""A batch that is read with `each` is refused, since batches can overlap."""

import pytest

from sheethook.config.load import parse
from tests.support.mistakes import message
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
def test_a_batch_in_each_is_refused_with_the_setting_to_use(of_source, of_table):
    refusal = message(configured(of_source, of_table))
    assert "tables.Orders.each: would give two rows" in refusal
    assert 'give the source events = "' in refusal


@pytest.mark.parametrize(
    ("of_source", "of_table"),
    [
        ('id = "id"', 'each = "items"\nitem_key = "id"'),
        (NO_ID, 'each = "items"\nitem_key = "sku"'),
        (NO_ID, f'{EVENTS}\nkey = "hash(@)"\nkeep = "first"'),
    ],
)
def test_line_items_are_accepted(of_source, of_table):
    assert parse(configured(of_source, of_table)).tables["Orders"].each


@pytest.mark.parametrize(
    ("of_source", "of_table", "rows"),
    [
        ('events = "events"\nid = "id"', "", 3),
        (NO_ID, 'each = "event().events"\nitem_key = "id"', 4),
    ],
)
def test_either_advice_works(of_source, of_table, rows):
    world = World(configured(of_source, of_table))
    for batch in ("ab", "bc"):
        world.post({"events": [{"id": name} for name in batch]})
        world.run()
    assert len(world.person.ids("Orders")) == rows


def test_rows_keep_their_ids_when_the_list_is_said_to_be_the_events_own():
    world = World(configured(NO_ID, 'each = "items"\nitem_key = "sku"'))
    world.post({"items": [{"sku": "a"}, {"sku": "b"}]})
    world.run()
    world.deploy(configured(NO_ID, 'each = "event().items"\nitem_key = "sku"'))
    world.post({"items": [{"sku": "c"}]})
    world.run()
    world.run_job("reconcile")
    assert (len(world.person.ids("Orders")), world.problems()) == (3, [])
