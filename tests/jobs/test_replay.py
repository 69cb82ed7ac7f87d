"""Replay, and filling a new column."""

import pytest

from tests.support.world import World, config, counts, source, table

NAME = 'columns.Name = "name"\n'
CITY = 'columns.City = "city"\n'
KEYED = 'key = "order"\nversion = "at"\n'


def shop(settings="", *others):
    return config(source(), table(settings=settings), *others)


def replay(world, *states, **more):
    request = {"sources": ["shop"], "states": list(states), **more}
    return world.run_job("replay", {"private": {"request": request}})


def fill(world):
    saved = world.run_job("fill", {"private": {"request": list(world.config.tables)}})
    assert saved.status == "succeeded", saved.message
    return saved.counts.get("filled", 0)


def test_an_event_held_for_one_table_gets_that_row_and_no_other_twice():
    world = World(shop(NAME + 'where = "length(name) > `0`"', table("All")))
    world.post([{"id": 1, "name": 5}, {"id": 2, "name": "b"}])
    world.run()
    world.sweep()
    saved = replay(world, "held")
    assert (saved.status, world.found("replay"), world.problems()) == (
        "failed",
        [("held", "1")],
        ["events_held"],
    )
    world.deploy(shop(NAME, table("All")))
    assert replay(world, "held").counts == {"written": 1}
    world.sweep()
    assert (world.person.ids("Orders"), world.person.ids("All"), world.problems()) == (
        ["2", "1"],
        ["1", "2"],
        [],
    )


@pytest.mark.slow
def test_ignored_and_past_events_reach_a_new_table_and_never_double_a_row():
    world = World(shop('where = "id < `700`"'))
    for first in (0, 500):
        world.post([{"id": n} for n in range(first, first + 500)])
    world.run()
    world.clock.sleep(86_400)
    world.deploy(shop("", table("New")))
    for _ in range(2):
        assert replay(world, "written", "ignored").status == "succeeded"
    expected = sorted(map(str, range(1000)))
    assert sorted(world.person.ids("Orders")) == sorted(world.person.ids("New")) == expected
    assert (world.run_job("reconcile").counts, world.problems()) == ({"checked": 2000}, [])


def test_a_table_under_a_new_name_does_not_write_the_same_tab_again():
    world = World(shop())
    world.post({"id": 1})
    world.run()
    world.deploy(config(source(), table("Renamed", settings='tab = "Orders"')))
    assert replay(world, "written").counts == {"unchanged": 1}
    assert world.person.ids("Orders") == ["1"]


def test_it_goes_by_id_or_time():
    world, times = World(shop('where = "nothing"')), []
    for number in range(5):
        times.append(world.clock.now())
        world.post({"id": number})
        world.run()
    world.deploy(shop())
    replay(world, "ignored", ids=["4"])
    replay(world, "ignored", since=times[1], until=times[3])
    assert world.person.ids("Orders") == ["4", "1", "2"]


def test_events_held_for_their_ids_are_received_again_through_the_same_dedupe():
    world = World(shop())
    world.post([{"ref": "a"}, {"id": "same", "ref": "b"}, {"id": "same", "ref": "c"}])
    world.post(b"{not json")
    world.run()
    world.deploy(config(source(settings='id = "ref"'), table()))
    assert counts(world.post({"ref": "a"})) == {"accepted": 1}
    assert replay(world, "held").status == "failed"
    assert sorted(world.person.ids("Orders")) == ["a", "c", "same"]
    assert replay(world, "held", dismiss=True).counts == {"ignored": 1}
    assert "held" not in [event["state"] for event in world.documents("events")]


def test_old_events_that_are_replayed_raise_no_alarm_about_waiting():
    world = World(shop('where = "nothing"'))
    world.post({"id": 1})
    world.run()
    world.clock.sleep(86_400)
    world.control.start(
        "replay", {"private": {"request": {"sources": ["shop"], "states": ["ignored"]}}}
    )
    world.run(0)
    world.sweep()
    assert (world.states(), world.problems()) == ({"1": "pending"}, [])


@pytest.mark.slow
def test_fill_gives_a_new_column_its_values_and_changes_no_other_cell():
    world = World(shop(NAME))
    world.post({"id": "expired", "name": "n", "city": "c"})
    world.run()
    world.clock.sleep(40 * 86_400)
    world.post([{"id": n, "name": f"n{n}", "city": f"c{n}"} for n in range(450)])
    world.run()
    world.person.type("Orders", "B3", [""], ["corrected"])
    world.run_job("reconcile")
    world.person.add_column("Orders", "city")
    world.person.type("Orders", "C5", ["typed"])
    world.person.sort("Orders", 0)
    world.deploy(shop(NAME + CITY + "columns.Both.formula = '={Name}&{City}'"))
    assert [fill(world), fill(world)] == [899, 0]
    rows = {row.pop("ID"): row for row in world.person.rows("Orders")}
    assert rows["449"] == {"Name": "n449", "city": "c449", "Both": "n449c449"}
    assert [(rows[n].get("Name"), rows[n].get("city")) for n in ("expired", "0", "1", "2")] == [
        ("n", None),
        (None, "c0"),
        ("corrected", "c1"),
        ("n2", "typed"),
    ]
    world.run_job("reconcile")
    assert world.found() == [("edited", "2")]


def test_fill_gives_a_keyed_row_its_latest_value_and_later_updates_go_on_from_that():
    world = World(shop(KEYED + NAME))
    for at, city in ((2, "new"), (1, "old"), (3, None)):
        world.post(
            {"id": at, "order": "A", "at": at, "name": "n"} | ({"city": city} if city else {})
        )
        world.run()
    world.deploy(shop(KEYED + NAME + CITY))
    assert (fill(world), world.person.grid("Orders")[1:]) == (1, [["A", "n", "new"]])
    world.post({"id": 4, "order": "A", "at": 4, "city": "newer"})
    world.run()
    assert world.person.cell("Orders", "C2") == {"userEnteredValue": {"stringValue": "newer"}}


def test_a_job_that_has_lost_its_request_does_nothing():
    assert World().run_job("replay").problem == "job_unasked"


def replayed(world, **request):
    asked = {"sources": ["shop"], "states": ["written", "ignored", "held"], **request}
    run = world.run_job("replay", {"private": {"request": asked}})
    return run.status, run.counts


def test_ids_are_taken_once_within_the_times_and_an_unknown_one_fails():
    world = World()
    world.post({"id": "a"})
    world.run()
    assert replayed(world, ids=["a", "a"]) == ("succeeded", {"unchanged": 1})
    assert replayed(world, ids=["a"], until=5) == ("succeeded", {})
    assert replayed(world, ids=["nope"]) == ("failed", {})


def test_an_event_that_has_a_row_stays_written_under_a_narrower_where():
    world = World()
    world.post({"id": "a"})
    world.run()
    world.deploy(config(source(), table(settings='where = "never"')))
    assert replayed(world) == ("succeeded", {"unchanged": 1})


def test_an_event_that_gets_its_id_and_is_then_held_for_its_key_fails_the_replay():
    keyed = table(settings='key = "k"\nkeep = "first"')
    world = World(config(source(), keyed))
    world.post({"ref": "a"})
    world.deploy(config(source(settings='id = "ref"'), keyed))
    assert replayed(world, states=["held"]) == ("failed", {"held": 1})


def test_only_an_event_that_adds_or_changes_a_row_counts_as_written():
    world = World(shop(KEYED + NAME + 'where = "at == `2`"'))
    world.post([{"id": at, "order": "A", "at": at, "name": f"n{at}"} for at in (1, 2, 3)])
    world.post({"id": "b", "order": "B", "at": 1})
    world.run()
    world.deploy(shop(KEYED + NAME))
    assert replay(world, "ignored").counts == {"written": 2, "unchanged": 1}
    assert world.person.grid("Orders")[1:] == [["A", "n3"], ["B"]]
    assert replay(world, "written").counts == {"unchanged": 4}
