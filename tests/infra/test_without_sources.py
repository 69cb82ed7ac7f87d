"""A file with no source and no table, which only reads a tab that people keep."""

from sheethook import ping
from sheethook.store import doctor
from tests.support.laptop import Laptop
from tests.support.world import World

TOP = 'spreadsheet = "book"\nstatus_tab = "Status"\n'
SUMMARY = '[summaries.Totals]\ntab = "Stock"\nby = "Item"\nvalues.Qty = "sum(Qty)"\n'


def world_with_stock(section):
    world = World(TOP + section)
    world.person.make_tab("Stock", ["Item", "Qty"], ["Mug", 2], ["Cap", 3])
    return world


def test_a_push_sends_the_rows(api):
    world = world_with_stock(f'[pushes.shop]\ntab = "Stock"\nkey = "Item"\nurl = "{api.url}/in"\n')
    world.run_job("push:shop")
    assert sorted(heard.body["Item"] for heard in api.heard) == ["Cap", "Mug"]


def test_a_sweep_writes_the_summary_and_the_status_tab():
    world = world_with_stock(SUMMARY)
    world.sweep()
    world.run()
    assert world.person.grid("Totals") == [["Item", "Qty"], ["Cap", 3], ["Mug", 2]]
    assert world.person.grid("Status")[1] == ["Status", "All is well."]


def test_the_doctors_ping_still_makes_a_task():
    world = world_with_stock(SUMMARY)
    with doctor.expected_ping(world.worker.db) as token:
        head = world.request(b"", headers={ping.HEADER: token})
        reply = world.receiver.handle("POST", ping.PATH, head, None)
    world.run()
    assert (reply.status, "Totals" in world.person.tabs()) == (200, True)


def test_replay_says_that_there_is_nothing_to_do(tmp_path, monkeypatch):
    world = world_with_stock(SUMMARY)
    code, printed = Laptop(world, TOP + SUMMARY, tmp_path, monkeypatch).run("replay")
    assert (code, "no events to replay" in printed, world.problems()) == (1, True, [])


def test_it_deploys(project):
    project.configure(TOP + SUMMARY)
    project.deploy()
    assert project.mounted() == TOP + SUMMARY
