"""The status tab and `sheethook status` say that all is well only when it is."""

import pytest

from sheethook.errors import NeedsPerson
from sheethook.jobs.sweep import checks
from sheethook.store import problems
from tests.support.alerts import HOUR, WITH_TAB, go_on
from tests.support.laptop import Laptop
from tests.support.outages import tasks_down
from tests.support.world import World, config, source, table

WELL, UNWELL = "All is well.", "Something needs attention. See below."
JOB_NAMES = ["sweep", "reconcile", "replay", "fill", "recompute", "forget", "forget-dry-run"]


@pytest.fixture
def laptop(tmp_path, monkeypatch):
    """Beside a deployment that has one row, and of which both say that all is well."""
    world = World(WITH_TAB + config())
    world.post({"id": "first"})
    go_on(world, 600)
    laptop = Laptop(world, WITH_TAB + config(), tmp_path, monkeypatch)
    assert_well(laptop)
    return laptop


def tab_text(world):
    return "\n".join(row["State"] for row in world.person.rows("Status"))


def headline(person):
    return person.rows("Status")[0]["State"]


def assert_well(laptop):
    laptop.world.run_job("status:book", seconds=60)
    code, said = laptop.run("status")
    assert (headline(laptop.world.person), code, "Nothing needs you" in said) == (WELL, 0, True)


def assert_both_warn(laptop, words):
    laptop.world.run_job("status:book", seconds=60)
    assert (headline(laptop.world.person), words in tab_text(laptop.world)) == (UNWELL, True)
    assert_command_warns(laptop, words)


def assert_command_warns(laptop, words):
    code, said = laptop.run("status")
    assert (code, words in said, "Nothing needs you" in said) == (1, True, False)


def fail_in_an_outage(world, job, cursor=None):
    """The drain meets the same trouble, and its recovery clears the job's problem too."""
    world.sheets.deny("book")
    world.post({"id": "second"})
    go_on(world, 600)
    assert world.run_job(job, cursor, 300).status == "failed"
    world.sheets.deny("book", False)
    go_on(world, HOUR)
    assert world.problems() == []


def test_a_held_event_counts_before_any_sweep(laptop):
    laptop.world.post({"no id": 1})
    assert_both_warn(laptop, "has held events")


@pytest.mark.parametrize(
    ("job", "words"), [("drain:shop", "source shop"), ("sweep", "the routine check")]
)
def test_a_job_that_the_owner_never_starts_is_named_in_their_words(laptop, job, words):
    world = laptop.world
    world.control.checkpoints.problems.open_for_job(job, NeedsPerson("index_missing", "Deploy."))
    [alert] = world.documents("outbox")
    assert alert["text"] == f"{words} (index_missing): Deploy."
    assert_command_warns(laptop, f"index_missing for {words}, since")
    world.run_job("status:book", seconds=60)
    assert f"Problem with {words}" in [row["What"] for row in world.person.rows("Status")]


def test_overdue_events_count_before_any_sweep(laptop):
    world = laptop.world
    with tasks_down(world):
        world.post({"id": "unwoken"})
    world.clock.sleep(1000)
    assert_both_warn(laptop, "waited too long")


def test_a_job_that_an_outage_stopped_counts_until_it_is_finished(laptop):
    fail_in_an_outage(laptop.world, "fill", {"private": {"request": ["Orders"]}})
    assert_both_warn(laptop, "sheethook jobs resume fill")
    assert laptop.run("jobs", "resume", "fill")[0] == 0
    assert_well(laptop)


@pytest.mark.slow
def test_a_reconcile_that_could_not_check_counts_until_one_does(laptop):
    fail_in_an_outage(laptop.world, "reconcile")
    assert_both_warn(laptop, "did not prove the sheet complete")
    assert laptop.run("reconcile")[0] == 0
    assert_well(laptop)


def test_cancelling_a_failed_reconcile_does_not_make_the_sheet_right(laptop):
    laptop.world.person.append("Orders", ["first", "other"])
    assert laptop.run("reconcile")[0] == 1
    laptop.run("jobs", "cancel", "reconcile")
    assert_both_warn(laptop, "did not prove the sheet complete")


def nightly_line(laptop, *options):
    laptop.run("reconcile", *options)
    laptop.world.run_job("status:book")
    [line] = [row for row in laptop.world.person.rows("Status") if row["What"] == "Nightly check"]
    return line["State"]


@pytest.mark.slow
def test_the_tab_finds_nothing_missing_only_when_every_row_is_there(laptop):
    person, left_out = laptop.world.person, "It left out rows that were deleted on purpose"
    laptop.world.post([{"id": name} for name in "abc"])
    laptop.world.run()
    assert nightly_line(laptop) == "It found nothing missing."
    person.remove("Orders", "a")
    assert nightly_line(laptop) == "It made repairs."
    person.remove("Orders", "a")
    assert [nightly_line(laptop).startswith(left_out) for _ in range(2)] == [True, True]
    assert nightly_line(laptop, "--restore") == "It made repairs."
    person.type("Orders", "B2", ["corrected"])
    assert nightly_line(laptop) == "It found nothing missing. Rows with new edits: 1."
    assert_well(laptop)


@pytest.mark.slow
def test_a_row_that_cannot_be_restored_counts_every_night_until_it_is_dismissed(laptop):
    laptop.world.post([{"id": name} for name in "abc"])
    laptop.world.run()
    laptop.world.clock.sleep(36 * 24 * HOUR)
    laptop.run("reconcile")
    go_on(laptop.world, 600)
    laptop.world.person.remove("Orders", "a")
    for _ in range(2):
        assert nightly_line(laptop) == "It did not prove the sheet complete."
        assert_both_warn(laptop, "1 missing")
    assert nightly_line(laptop, "--dismiss").startswith("It left out rows")
    assert_well(laptop)


def test_a_nightly_check_that_has_stopped_coming_counts(laptop):
    laptop.run("reconcile")
    laptop.world.clock.sleep(47 * HOUR)
    go_on(laptop.world, 600)
    assert_well(laptop)
    laptop.world.clock.sleep(24 * HOUR)
    go_on(laptop.world, 600)
    assert_both_warn(laptop, "missed two nights")


def test_a_slow_clock_does_not_hide_a_dead_sweep_nor_a_fast_one_invent_it(laptop):
    laptop.ahead = 2 * HOUR
    assert_well(laptop)
    laptop.world.clock.sleep(2 * HOUR)
    laptop.ahead = -2 * HOUR
    assert_command_warns(laptop, "The routine check is not running")


def test_a_sweep_that_never_gets_to_its_end_counts(laptop):
    world = laptop.world
    world.intercept = lambda call: call.refuse() if call.service == "tasks" else call.perform()
    world.store.document("jobs/status:book").delete()
    go_on(world, 2 * HOUR)
    assert_command_warns(laptop, "The routine check is not running")


def test_a_job_whose_queue_is_paused_counts(laptop):
    world = laptop.world
    world.control.start("reconcile")
    for _ in range(6):
        world.clock.sleep(600)
        world.sweep()
    assert_command_warns(laptop, "reconcile is not moving")


@pytest.mark.slow
@pytest.mark.parametrize("warned_first", [False, True])
def test_the_tab_tells_that_the_spreadsheet_is_full(warned_first):
    limit = "[tuning]\ncell_limit = 27_000\n" if warned_first else ""
    world = World(WITH_TAB + config() + limit, cell_limit=27_000)
    world.post({"id": "first"})
    go_on(world, 1200)
    rows = len(world.person.grid("Status"))
    world.post([{"id": number} for number in range(500)])
    world.post([{"id": number} for number in range(500, 700)])
    go_on(world, 2 * HOUR)
    waiting = list(world.states().values()).count("pending")
    assert (waiting > 0, len(world.person.grid("Status"))) == (True, rows)
    assert headline(world.person) == UNWELL
    assert f"{waiting} waiting to be written" in tab_text(world)
    assert "If the spreadsheet is full" in tab_text(world)

    world.person.delete("Sheet1", "COLUMNS", 0, 20)
    go_on(world, HOUR)
    assert (headline(world.person), world.problems()) == (WELL, [])
    assert "More" not in [row["What"] for row in world.person.rows("Status")]


def test_each_cause_that_the_sweep_looks_for_has_a_kind_of_subject():
    assert set(checks.CAUSES) <= problems.SUBJECT_KINDS.keys()


@pytest.mark.parametrize("name", JOB_NAMES)
def test_a_source_with_a_jobs_name_keeps_its_problem(logged, name):
    world = World(config(source(name), table(source=name)))
    world.run_job(name)
    world.control.cancel(name)
    logged.clear()
    world.post({"no id": 1}, name)
    for _ in range(4):
        go_on(world, 600)
        assert world.problems() == ["events_held"]
    assert [line["action"] for line in logged if "problem" in line["action"]] == ["problem_opened"]


@pytest.mark.parametrize("name", ["sweep", "reconcile"])
def test_a_spreadsheet_with_a_jobs_name_keeps_its_problem(name):
    world = World(config().replace('"book"', f'"{name}"') + "[tuning]\ncell_limit = 1000\n")
    world.post({"id": 1})
    world.run()
    world.run_job("reconcile")
    for _ in range(4):
        go_on(world, 600)
        assert world.problems() == ["sheet_nearly_full"]


@pytest.mark.parametrize(("name", "book"), [("reconcile", "two"), ("till", "reconcile")])
def test_a_name_in_another_spreadsheet_does_not_hide_a_jobs_problem(name, book):
    other = source(name, settings=f'id = "id"\nspreadsheet = "{book}"')
    world = World(WITH_TAB + config(source(), other, table(), table("Sales", name)))
    world.post({"id": "first"})
    world.run()
    world.person.append("Orders", ["first", "other"])
    world.run_job("reconcile")
    assert (headline(world.person), "1 conflict" in tab_text(world)) == (UNWELL, True)


def test_a_source_with_another_spreadsheets_name_shows_in_its_own():
    till = source("till", settings='id = "id"\nspreadsheet = "shop"')
    world = World(WITH_TAB + config(source(), till, table(), table("Sales", "till")))
    world.post({"no id": 1})
    go_on(world, 600)
    assert "Some events are held" in tab_text(world)
    assert headline(world.person_in("shop")) == WELL
