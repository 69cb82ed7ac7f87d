"""A job opens its tab with one read, and a change just after that read misleads none."""

import pytest

from tests.support.pushes import KEYS, STATUS, push, sent, statuses, world_for
from tests.support.world import World, config

SUMMARY = '[summaries.Credit]\ntab = "Queue"\nvalues.Total = "sum(Credit)"\n'
MARKING = """
def step(job, cursor):
    rows = job.rows("Queue", key="Email")
    job.update("Queue", {key: {"Seen": True} for key in rows}, key="Email")
"""
ROWS = [["a@example.com", 10, 1], ["b@example.com", 20, 2]]


def reads(world, job):
    """Run a job, and return how many reads it asked of Sheets."""
    before = world.sheets.calls["read"]
    assert world.run_job(job).status == "succeeded"
    return world.sheets.calls["read"] - before


def after_the_next_read(world, act):
    def read_and_act(call):
        reply = call.perform()
        act(world.person)
        return reply

    world.once(lambda call: call.service == "sheets", read_and_act)


def summed():
    """A summary has run once, so its tabs are known."""
    world = World(config() + SUMMARY)
    world.person.make_tab("Queue", ["Email", "Age", "Credit"], *ROWS)
    world.run_job("summary:Credit")
    return world


def test_the_reads_of_a_push(api):
    world = world_for(api, STATUS)
    push(world)
    assert (reads(world, "push:crm"), reads(world, "dry-run:crm")) == (6, 6)
    world.person.append("Queue", ["f@example.com"])
    assert reads(world, "push:crm") == 9
    assert statuses(world)["f"] == "Sent"


def test_the_reads_of_a_summary_that_has_not_changed():
    assert reads(summed(), "summary:Credit") == 5


def test_the_reads_of_a_custom_jobs_block(tmp_path):
    (tmp_path / "mine.py").write_text(MARKING)
    world = World(config() + '[jobs.mine]\nrun = "mine.py:step"\n', folder=tmp_path)
    world.person.make_tab("Queue", ["Email", "Age", "Credit"], *ROWS)
    world.run_job("job:mine")
    world.person.append("Queue", ["c@example.com"])
    assert reads(world, "job:mine") == 6
    assert [row["Seen"] for row in world.person.rows("Queue")] == [True] * 3


ACTS = {
    "a title": lambda person: person.insert("Queue", "ROWS", 0),
    "a new column": lambda person: person.insert("Queue", "COLUMNS", 0),
    "a moved column": lambda person: person.move_column("Queue", 1, 3),
    "swapped columns": lambda person: person.swap_columns("Queue", 1, 2),
    "a sort": lambda person: person.sort("Queue", 1),
}


@pytest.mark.parametrize("act", ACTS)
def test_a_push_sends_the_right_cells_after_a_change_that_follows_its_first_read(api, act):
    world = world_for(api, STATUS)
    push(world)
    world.person.append("Queue", ["f@example.com", "F", 7])
    after_the_next_read(world, ACTS[act])
    assert push(world) == ("succeeded", {"sent": 1, "unchanged": 5})
    assert sent(api) == [*KEYS, "f@example.com"]
    assert api.heard[-1].body == {"Email": "f@example.com", "Name": "F", "Credit": 7}


@pytest.mark.parametrize("act", ACTS)
def test_a_summary_adds_the_right_cells_after_a_change_that_follows_its_first_read(act):
    world = summed()
    world.person.append("Queue", ["c@example.com", 30, 4])
    after_the_next_read(world, ACTS[act])
    assert world.run_job("summary:Credit").status == "succeeded"
    assert world.person.grid("Credit")[1] == [7]


@pytest.mark.parametrize("formula", ['=""', "=1/0"])
def test_a_formula_at_the_end_of_the_header_does_not_stop_a_summary(formula):
    world = summed()
    world.person.enter("Queue", "D1", [formula])
    world.person.append("Queue", ["c@example.com", 30, 4])
    assert world.run_job("summary:Credit").status == "succeeded"
    assert world.person.grid("Credit")[1] == [7]


def test_headers_that_are_no_longer_fresh_are_read_again(monkeypatch):
    world = summed()
    monkeypatch.setattr("sheethook.sheet.layout_cache.FRESH_SECONDS", 0)
    assert reads(world, "summary:Credit") == 7
