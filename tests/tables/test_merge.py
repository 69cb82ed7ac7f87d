"""Tables that share one row for each key."""

import pytest

from sheethook.config import table_hints
from sheethook.config.load import ConfigError, parse
from sheethook.ops.check import NO_WORKER, check
from sheethook.store.events import Events
from sheethook.tables import settings_changes
from tests.support.customers import ANN
from tests.support.laptop import Laptop
from tests.support.world import World, config, source, table

MERGED = 'tab = "Leads"\nkey = "email"\nversion = "v"\nmerge = true\ncolumns.Name = "name"\n'
FORMS = table("Forms", "form", MERGED + 'columns.Budget = "budget"\n')
BOOKINGS = table(
    "Bookings",
    "calls",
    MERGED
    + 'remove_when = "state == \'off\'"\ncolumns.Hours = "hours"\n'
    + 'columns.Rate.calc = "Budget / Hours"\n',
)
SUMMARY = '[summaries.Totals]\ntab = "Leads"\nvalues = { N = "count()", Budget = "sum(Budget)" }\n'
ROW = {"ID": ANN, "Name": "Ann Lee", "Budget": 900, "Hours": 3, "Rate": 300}


def agency(*tables):
    return config(source("form"), source("calls"), *(tables or (FORMS, BOOKINGS)))


def unmerged(text):
    return text.replace("merge = true\n", "").replace('columns.Rate.calc = "Budget / Hours"\n', "")


def send(world, to, **body):
    world.post({"id": str(sorted(body.values(), key=str)), "email": ANN, "v": 1} | body, to)
    world.run()


def with_ann(text=None):
    world = World(text or agency())
    send(world, "calls", name="ann", hours=3, v=1_800_000_000)
    send(world, "form", name="Ann Lee", budget=900)
    return world


def leads(world):
    rows = world.person.rows("Leads")
    return [{name: value for name, value in row.items() if value != ""} for row in rows]


def obstacles(world, text):
    return settings_changes.obstacles(parse(text), Events(world._db, world.random))


@pytest.fixture
def command(tmp_path, monkeypatch):
    def run(world, text, *arguments):
        code, output = Laptop(world, text, tmp_path, monkeypatch).run(*arguments)
        assert code == 0, output
        return output

    return run


def test_two_sources_fill_one_row_which_reconcile_and_summaries_count_once():
    world = with_ann(agency() + SUMMARY)
    assert world.person.grid("Leads")[0] == ["ID", "Name", "Budget", "Hours", "Rate", "Removed"]
    assert leads(world) == [ROW]
    assert not world.person.notes("Leads")
    assert world.run_job("reconcile").counts == {"checked": 1}
    assert world.person.grid("Totals")[1] == [1, 900]


def test_a_shared_cell_has_the_value_of_the_first_table_that_has_one():
    world = with_ann()
    send(world, "calls", name="A. L.", v=1_900_000_000)
    assert leads(world)[0]["Name"] == "Ann Lee"
    send(world, "form", name="", v=2)
    assert leads(world)[0]["Name"] == "A. L."


def test_one_event_can_feed_two_merged_tables():
    text = config(source("form"), FORMS, BOOKINGS.replace('"calls"', '"form"'))
    world = World(text)
    send(world, "form", name="Ann Lee", budget=900, hours=3)
    assert leads(world) == [ROW]


def test_the_row_is_removed_until_the_table_that_removed_it_says_otherwise():
    world = with_ann()
    send(world, "calls", state="off", v=1_900_000_000)
    send(world, "form", state="on", v=2_000_000_000)
    assert leads(world) == [ROW | {"Removed": True}]
    send(world, "calls", state="on", v=1_900_000_001)
    assert leads(world) == [ROW]


def test_each_table_reads_a_shared_amount_in_its_own_units():
    money = 'columns.Paid = { from = "paid", type = "money", currency = "USD"'
    world = World(agency(f"{FORMS}{money} }}\n", f"{BOOKINGS}{money}, minor_units = true }}\n"))
    send(world, "calls", paid=1250)
    send(world, "form", name="Ann")
    send(world, "form", paid=1250, email="bo@example.com")
    assert [row["Paid"] for row in leads(world)] == [12.5, 1250]


def test_a_deleted_row_is_restored_whole_and_once():
    world = with_ann()
    send(world, "form", email="bo@example.com")
    world.person.delete("Leads", "ROWS", 1, 1)
    world.run_job("reconcile")
    assert leads(world)[1:] == [ROW]


def test_forget_erases_the_row_and_what_each_table_knew(command):
    world = with_ann()
    command(world, agency(), "forget", ANN)
    assert not any(leads(world))
    assert set(world.states().values()) == {"forgotten"}
    send(world, "calls", name="from before", v=5)
    assert not any(leads(world))
    send(world, "form", budget=5, v=2)
    assert [row for row in leads(world) if row] == [{"ID": ANN, "Budget": 5}]


def test_forget_finds_a_number_that_another_tables_value_hides(command):
    world = World(agency())
    send(world, "form", name="Ann Lee")
    send(world, "calls", id="call", name="5550123456")
    world.clock.sleep(40 * 86_400)
    world.run_job("reconcile")
    command(world, agency(), "forget", "5550123456")
    assert not any(leads(world))


def test_a_push_sends_the_row_once_with_every_tables_cells(api):
    push = f'[pushes.crm]\ntab = "Leads"\nkey = "ID"\nurl = "{api.url}/in"\n'
    world = with_ann(agency() + push)
    world.run_job("push:crm")
    [heard] = api.heard
    assert ROW.items() <= heard.body.items()


def test_events_preview_and_check_name_the_table_that_reads_the_event(command, tmp_path):
    world = with_ann()
    (tmp_path / "call.json").write_text('{"id": 1, "email": "a", "v": 1, "hours": 2}')
    assert "Bookings" in command(world, agency(), "events", "--source", "calls", "--json")
    assert "Bookings" in command(world, agency(), "preview", "calls", "call.json", "--json")
    found = check(parse(agency()), NO_WORKER)
    assert found.sources["calls"].tables["Bookings"].columns == [*ROW, "Removed"]


def test_a_dropped_table_no_longer_decides_a_shared_cell_or_the_removal(command):
    world = World(agency())
    send(world, "form", budget=900)
    send(world, "calls", name="ann", state="off")
    ads = table("Ads", "calls", MERGED)
    world.deploy(agency(FORMS, BOOKINGS, ads))
    send(world, "calls", name="Ann", state="off", v=0)
    text = agency(FORMS, ads + "remove_when = \"state == 'spam'\"\n")
    world.deploy(text)
    command(world, text, "replay", "--recompute")
    assert leads(world) == [{"ID": ANN, "Name": "Ann", "Budget": 900}]


def test_tables_that_change_places_open_a_problem_until_a_recompute(command):
    ads = table("Ads", "calls", MERGED.replace('"name"', '"alias"'))
    world = World(agency(FORMS, BOOKINGS, ads))
    send(world, "calls", name="ann", alias="annie")
    text = agency(FORMS, ads, BOOKINGS)
    world.deploy(text)
    send(world, "form", email="bo@example.com")
    world.sweep()
    assert (leads(world)[0]["Name"], set(world.problems())) == ("ann", {"column_changed"})
    command(world, text, "replay", "--recompute")
    world.sweep()
    assert (leads(world)[0]["Name"], world.problems()) == ("annie", [])


def test_a_table_that_keeps_its_first_event_can_merge():
    world = with_ann(agency(FORMS.replace('version = "v"', 'keep = "first"'), BOOKINGS))
    send(world, "form", budget=1, v=2)
    assert leads(world) == [ROW]


def test_events_of_each_table_build_on_an_imported_row(command, tmp_path):
    world = World(agency())
    (tmp_path / "old.csv").write_text(f"ID,Name,Budget\n{ANN},Ann Lee,900\n")
    command(world, agency(), "import", "Bookings", "old.csv")
    send(world, "calls", hours=3)
    assert leads(world) == [ROW]
    assert world.run_job("reconcile").counts == {"checked": 1}


def test_an_imported_row_keeps_a_shared_value_past_a_blank_and_loses_a_stale_note(
    command, tmp_path
):
    world = World(agency())
    (tmp_path / "old.csv").write_text(f"ID,Name,Budget\n{ANN},Ann Lee,900\n")
    command(world, agency(), "import", "Forms", "old.csv")
    assert world.person.notes("Leads")
    send(world, "calls", name="", hours=3)
    assert leads(world) == [ROW]
    assert world.person.notes("Leads") == []


def test_a_calc_uses_what_a_person_typed_for_a_table_that_has_had_no_event():
    world = World(agency())
    send(world, "calls", hours=3)
    world.person.type("Leads", "C2", [600])
    send(world, "calls", hours=6, v=2)
    assert (leads(world)[0]["Rate"], world.person.notes("Leads")) == (100, [])


def test_a_recompute_and_a_fill_read_the_events_of_every_source(command):
    world = with_ann()
    send(world, "calls", hours=3, billed=9, room="B", v=1_900_000_000)
    text = agency(FORMS, BOOKINGS + 'columns.Room = "room"\n')
    world.deploy(text)
    command(world, text, "replay", "--fill")
    assert leads(world) == [ROW | {"Room": "B"}]

    text = text.replace('"hours"', '"billed"')
    world.deploy(text)
    send(world, "form", name="Ann Lee", v=2)
    world.sweep()
    assert set(world.problems()) == {"column_changed"}
    command(world, text, "replay", "--recompute")
    world.sweep()
    assert leads(world) == [ROW | {"Room": "B", "Hours": 9, "Rate": 100}]
    assert world.problems() == []


def test_a_table_with_rows_can_be_joined_by_another_whose_events_are_then_replayed(command):
    log = table("Log", "calls")
    world = with_ann(agency(unmerged(FORMS), log))
    text = agency(FORMS, BOOKINGS, log)
    assert obstacles(world, text) == []
    world.deploy(text)
    command(world, text, "replay", "--state", "written")
    send(world, "form", budget=1, v=0)
    assert leads(world) == [ROW]
    assert world.run_job("reconcile").counts == {"checked": 2}
    world.sweep()
    assert world.problems() == []


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (unmerged(agency()), agency(), "Bookings has rows already"),
        (unmerged(agency()), agency().replace("Bookings", "Calls"), "dropped table Bookings"),
        (agency(), unmerged(agency()), "Put merge = true back"),
        (agency(), agency(BOOKINGS, FORMS), "with Forms first"),
        (agency(), agency().replace("Forms", "Site"), "with Forms first"),
        (agency(), agency().replace("Bookings", "Calls"), "Put the name back"),
        (agency(), agency(FORMS, BOOKINGS.replace('"email"', '"name"')), "Bookings: it has rows"),
    ],
    ids=["on", "on and renamed", "off", "reordered", "first renamed", "renamed", "other key"],
)
def test_a_change_that_would_double_rows_or_lose_values_is_stopped(before, after, words):
    world = with_ann(before)
    rows = leads(world)
    assert words in " ".join(obstacles(world, after))
    world.deploy(after)
    send(world, "calls", name="ann", hours=4, v=1_900_000_000)
    assert leads(world) == rows
    assert "table_changed" in world.problems()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('key = "email"\nversion = "v"\n', "", "Bookings.merge: needs key"),
        ("merge = true", 'merge = true\neach = "all"', "cannot go with each"),
        ('"name"', '{ from = "name", type = "json" }', "Name.type: differs"),
        ("merge = true", 'merge = true\nid_column = "Key"', "id_column: differs"),
        ("columns.Name", "columns.name", "header of the merged column Name"),
        ('Name = "name"', 'Name.calc = "Hours"', "worked out in another merged table"),
        ("Budget /", "Bugdet /", "Bookings.columns.Rate.calc: no column Bugdet"),
        ('"hours"', '{ from = "h", type = "money", currency = "Name" }', "both fill Name"),
    ],
)
def test_settings_that_cannot_share_a_row_are_refused(old, new, words):
    forms = FORMS.replace('"name"', '{ from = "name", type = "text" }') + 'id_column = "ID"\n'
    with pytest.raises(ConfigError, match=words):
        parse(agency(forms, BOOKINGS.replace(old, new)))


def test_check_says_when_the_tables_of_a_tab_each_have_their_own_rows():
    [hint] = table_hints.hints(parse(unmerged(agency())))
    assert "Forms and Bookings share the tab Leads, and each has its own rows" in hint
    assert table_hints.hints(parse(agency())) == []
