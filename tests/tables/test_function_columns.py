"""Columns that use functions, the query, percent and time_zone, from a webhook to the sheet."""

import json
from dataclasses import replace

import pytest

from tests.support.mistakes import message
from tests.support.world import SECRET, World, config, source, table

KEYED = 'key = "lower(trim(order))"\nversion = "v"\n'
BOTH_KINDS = pytest.mark.parametrize("kind", ["", KEYED], ids=["appended", "keyed"])
CALCS = """
columns.Total = "total"
columns.Day = { from = "day", type = "date" }
columns.Size.calc = "if(Total > 50, 'large', 'small')"
columns.Large.calc = "Size == 'large'"
columns.Due = { calc = "Day + if(Large, 30, 7)", type = "date" }
columns.Label.calc = "concat(Size, ' ', Due)"
columns.Share = { calc = "Total / 400", type = "percent" }
"""
LARGE = ["100", "2026-01-01", "large", "TRUE", "2026-01-31", "large 2026-01-31", "25.00%"]
SMALL = ["10", "2026-01-01", "small", "FALSE", "2026-01-08", "small 2026-01-08", "2.50%"]


def shop(settings):
    return config(source(), table(settings=settings))


def sent(settings, **body):
    world = World(shop(settings))
    send(world, **body)
    return world


def send(world, v=1, **body):
    world.post({"id": f"e{v}", "order": "A", "v": v, **body})
    world.run()


def shown(world):
    return list(world.person.rows("Orders", "FORMATTED_VALUE")[0].values())[1:]


def rewrite(world, job):
    saved = world.run_job(job, {"private": {"request": ["Orders"]}})
    assert saved.status == "succeeded", saved.message


def test_calcs_of_each_type_follow_an_update():
    world = sent(KEYED + CALCS, total=100, day="2026-01-01")
    assert shown(world) == LARGE
    send(world, v=2, order=" a ", total=10)
    assert (shown(world), world.person.notes("Orders")) == (SMALL, [])


@pytest.mark.slow
@BOTH_KINDS
def test_calcs_of_each_type_follow_a_correction_and_its_undoing(kind):
    world = sent(kind + CALCS, total=100, day="2026-01-01")
    for total, expected in [(10, SMALL), (100, LARGE)]:
        world.person.type("Orders", "B2", [total])
        world.run_job("reconcile")
        assert (shown(world), world.person.notes("Orders"), world.problems()) == (expected, [], [])
    world.run_job("reconcile")
    assert world.found() == []


@BOTH_KINDS
def test_calcs_of_each_type_are_recomputed(kind):
    world = sent(
        kind + CALCS.replace("50", "500").replace("' '", "''"), total=100, day="2026-01-01"
    )
    world.deploy(shop(kind + CALCS))
    rewrite(world, "recompute")
    assert shown(world) == LARGE


def test_a_flagged_cell_never_passes_for_an_empty_one():
    world = sent(CALCS, total=100, day="01/02/2026")
    assert "Day is empty or flagged" in world.person.cell("Orders", "F2")["note"]
    assert "Due is empty or flagged" in world.person.cell("Orders", "G2")["note"]


@pytest.mark.parametrize(
    ("rate", "expected"),
    [(0.2, "20.00%"), ("20%", "20.00%"), ("2.9 %", "2.90%"), (20, "2000.00%"), ("a%", "a%")],
)
def test_percent(rate, expected):
    world = sent('columns.Rate = { from = "rate", type = "percent" }', rate=rate)
    assert shown(world) == [expected]


def zoned(zone="America/New_York"):
    return f'columns.At = {{ from = "at", type = "datetime", time_zone = "{zone}" }}\n'


@pytest.mark.parametrize(
    ("at", "in_utc"),
    [
        ("2026-01-01 12:00", "2026-01-01 17:00:00"),
        ("2026-07-01T12:00:00", "2026-07-01 16:00:00"),
        ("2026-07-01T12:00:00Z", "2026-07-01 12:00:00"),
        (1782907200, "2026-07-01 12:00:00"),
        ("2026-07-01", "2026-07-01 00:00:00"),
    ],
)
def test_time_zone_places_only_a_time_that_has_none(at, in_utc):
    assert shown(sent(zoned(), at=at)) == [in_utc]


def test_a_new_time_zone_leaves_stored_times_alone_until_a_recompute():
    other = 'columns.Total = "total"\n'
    world = sent(KEYED + zoned() + other, at="2026-01-01 12:00", total=1)
    world.deploy(shop(KEYED + zoned("Asia/Tokyo") + other))
    send(world, v=2, total=2)
    world.sweep()
    assert (shown(world), world.problems()) == (["2026-01-01 17:00:00", "2"], ["column_changed"])
    rewrite(world, "recompute")
    assert shown(world) == ["2026-01-01 03:00:00", "2"]


@BOTH_KINDS
def test_the_query_is_stored_without_the_token_and_a_later_column_can_read_it(kind):
    settings = kind + "columns.Shop = \"query('Shop')\"\n"
    world = World(shop(settings))
    request = world.request([{"id": "1", "order": "A", "v": 1}])
    query = f"?token={SECRET}&Shop=Caf%C3%A9+1&Shop=2&other=x"
    assert world.deliver(replace(request, url=request.url + query)).status == 200
    world.run()
    stored = json.loads(world.documents("events")[0]["headers"])
    assert stored == {"?Shop": "Café 1", "?Shop (2)": "2", "?other": "x"}
    world.deploy(shop(settings + "columns.Loud = \"concat(upper(query('Shop')), query('other'))\""))
    rewrite(world, "fill")
    assert shown(world) == ["Café 1", "CAFÉ 1x"]


@pytest.mark.parametrize("key", ["concat(shop, '/', order)", "join('/', [shop, order])"])
def test_a_key_with_a_missing_part_holds_the_event(key):
    world = sent(f'key = "{key}"\nversion = "v"')
    assert world.states() == {"e1": "held"}
    assert "is missing" in world.documents("events")[0]["reason"]


def test_money_uses_the_minor_units_of_the_sender():
    columns = table(settings="columns.Paid = \"money(amount, 'isk')\"")
    world = World(config(source(provider="stripe", settings=""), columns))
    send(world, amount=50_000)
    assert shown(world) == ["500 ISK"]


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ("columns.A = \"query('Token')\"", "the query's Token is a credential"),
        ("columns.A = \"query('api_key')\"", "the query's api_key is a credential"),
        ("columns.A = \"query('shop.Api_Key')\"", "the query's shop.Api_Key is a credential"),
        (zoned("Mars/Olympus"), "must name a time zone"),
        (zoned("America"), "must name a time zone"),
        ('columns.A = { from = "a", time_zone = "UTC" }', 'type = "datetime"'),
    ],
)
def test_mistakes(settings, advice):
    assert advice in message(shop(settings))


def test_a_result_that_skipped_a_missing_field_does_not_replace_a_whole_one():
    world = sent(KEYED + 'columns.Total = "sum([net, tax])"', net=10)
    for v, (body, total) in enumerate(
        [
            ({"net": 20}, 20),
            ({"net": 20, "tax": 4}, 24),
            ({"net": 20}, 24),
            ({"net": 20, "tax": None}, 20),
        ],
        2,
    ):
        send(world, v, **body)
        assert shown(world) == [str(total)]


def test_a_files_percentages_and_the_text_that_a_calc_joins_are_kept():
    columns = 'columns.Rate = { from = "r", type = "percent" }\ncolumns.Code = "c"\n'
    world = World(shop(columns + "columns.Label.calc = \"concat('#', Code)\""))
    world.upload("Orders", "Rate;Code\n2,5 %;1.10\n")
    world.run(86_400)
    assert shown(world) == ["2.50%", "1.10", "#1.10"]
