"""Jobs read the top rows of the tables' tabs and of those that they name, and no more."""

import json

import pytest

from tests.support.world import World, config, source, table

KEYED = 'key = "key"\nversion = "at"\ncolumns.At = "at"\n'


def shop(tab="Orders"):
    """Two sources have each written a tab, beside the owner's Sheet1."""
    orders = table(settings=f'tab = "{tab}"\n{KEYED}')
    world = World(config(source(), orders, source("crm"), table("Leads", "crm")))
    world.post({"id": "lead"}, "crm")
    send(world, "a")
    return world


def send(world, key, at=1):
    world.post({"id": f"{key}{at}", "key": key, "at": at})
    world.run()


def watch(world):
    """Return a list that gets each Sheets call's method and reply."""
    calls = []

    def intercept(call):
        answer = call.perform()
        if call.service == "sheets":
            calls.append((call.method, answer[1]))
        return answer

    world.intercept = intercept
    return calls


@pytest.mark.parametrize("tab", ["Orders", "Ann's 2027!"])
def test_a_steady_batch_and_an_update_leave_the_owners_tabs_out(tab):
    world = shop(tab)
    calls = watch(world)
    send(world, "b")
    send(world, "a", at=2)
    assert world.person.grid(tab)[1:] == [["a", 2], ["b", 1]]
    assert [method for method, reply in calls if b"Sheet1" in reply] == []


@pytest.mark.parametrize(
    ("job", "cursor"), [("reconcile", None), ("recompute", {"private": {"request": ["Orders"]}})]
)
def test_a_pass_over_a_tables_rows_leaves_the_owners_tabs_out(job, cursor):
    world = shop()
    world.person.remove("Orders", "a")
    calls = watch(world)
    assert world.run_job(job, cursor).status == "succeeded"
    inspection = ["get", "batchGetByDataFilter"] if job == "reconcile" else []
    assert [method for method, reply in calls if b"Sheet1" in reply] == inspection


def test_a_write_asks_for_no_more_than_the_top_rows_in_its_reply():
    world = shop()
    bodies = []
    world.on_write(lambda call: call.after(lambda: bodies.append(json.loads(call.request))))
    send(world, "b")
    assert sorted(bodies[0]["responseRanges"]) == ["'Leads'!1:20", "'Orders'!1:20"]


def rename_other(person):
    person.rename("Leads", "Prospects")


def delete_other(person):
    person.do(deleteSheet={"sheetId": person.id_of("Leads")})


def give_other_title_away(person):
    person.rename("Leads", "Prospects")
    person.rename("Sheet1", "Leads")


@pytest.mark.parametrize("act", [rename_other, delete_other, give_other_title_away])
@pytest.mark.parametrize(
    ("key", "moment"), [("b", "writes_rows"), ("a", "writes_rows"), ("a", "pins_rows")]
)
def test_a_change_to_another_tab_just_before_a_write_is_blamed_on_no_event(
    logged, act, key, moment
):
    world = shop()
    world.once(
        lambda call: getattr(call, moment), lambda call: call.after(lambda: act(world.person))
    )
    send(world, key, at=2)
    assert [row for row in world.person.grid("Orders") if row[0] == key] == [[key, 2]]
    assert [line for line in logged if line["action"] in ("batch_refused", "problem_opened")] == []


def test_a_refused_event_is_held_though_another_tab_has_lost_many_rows():
    world = shop()
    world.post([{"id": f"lead{number}"} for number in range(30)], "crm")
    world.run()
    world.person.delete("Leads", "ROWS", 2, 30)
    world.intercept = lambda call: (
        call.refuse(400) if call.writes_rows and b"poison" in call.request else call.perform()
    )
    world.post([{"id": key, "key": key, "at": 1} for key in ("poison", "b")])
    world.run(600)
    assert world.person.grid("Orders")[1:] == [["a", 1], ["b", 1]]
    held = [event["id"] for event in world.documents("events") if event["state"] == "held"]
    assert held == ["poison"]


@pytest.mark.parametrize("act", [rename_other, delete_other])
def test_after_another_tab_has_changed_the_reads_are_narrow_again(act):
    world = shop()
    act(world.person)
    send(world, "b")
    calls = watch(world)
    send(world, "c")
    assert [method for method, _ in calls if method.startswith("get")] == ["getByDataFilter"]


def test_a_renamed_tab_takes_no_more_calls_and_a_new_one_of_its_old_name_is_seen():
    world = shop()
    world.person.rename("Orders", "2026")
    send(world, "b")
    calls = watch(world)
    send(world, "c")
    assert [method for method, _ in calls if method.startswith("get")] == ["get"]
    world.person.add_tab("Orders")
    send(world, "d")
    assert (world.person.ids("2026"), world.person.ids("Orders")) == (["a", "b", "c"], ["d"])


def test_a_source_with_one_renamed_tab_among_two_reads_one_layout():
    world = World(config(source(), table(settings=KEYED), table("Log")))
    send(world, "a")
    world.person.rename("Log", "History")
    send(world, "b")
    calls = watch(world)
    send(world, "c")
    assert [method for method, _ in calls if method.startswith("get")] == ["get"]


OTHER_JOBS = """
[summaries.ByCost]
tab = "Orders"
by = "Cost"
across = "Item"
values.N = "count()"
chart = true

[summaries.Queued]
tab = "Queue"
on = "Board"
values.N = "count()"

[pushes.out]
tab = "Queue"
key = "Email"
url = "{url}"
status_column = "Sent"
"""
LOOKUP = """columns.Item = "key"
columns.Cost = { lookup = "Prices", match = { SKU = "Item" }, take = "Cost" }
"""


def business(api):
    """Each job has run once, beside the owner's Sheet1, Prices and Queue."""
    tables = config(source(), table(settings=KEYED + LOOKUP), OTHER_JOBS.format(url=api.url))
    world = World(f'status_tab = "Status"\n{tables}')
    world.person.make_tab("Prices", ["SKU", "Cost"], ["a", 1])
    world.person.make_tab("Queue", ["Email"], ["a@b.c"])
    send(world, "a")
    for job in ("summary:ByCost", "summary:Queued", "push:out", "status:book"):
        assert world.run_job(job).status == "succeeded"
    return world


def reads_of_sheet1(calls):
    return [method for method, reply in calls if b"Sheet1" in reply]


@pytest.mark.slow
def test_no_other_job_reads_a_tab_that_it_does_not_name(api):
    world = business(api)
    world.person.append("Queue", ["d@e.f"])
    calls = watch(world)
    send(world, "b")
    world.person.append("Prices", ["b", 2])
    world.upload("Orders", "ID,At,Item,Cost\nc,1,c,1\n")
    world.run()
    for job in ("lookups:Orders", "push:out", "summary:ByCost", "summary:Queued", "status:book"):
        assert world.run_job(job).status == "succeeded"
    assert reads_of_sheet1(calls) == []
    assert world.person.grid("ByCost")[1:] == [[1, 1, 0, 1], [2, 0, 1, 0]]
    assert [2] in world.person.grid("Board")
    assert len(api.heard) == 2


@pytest.mark.slow
def test_a_generated_tab_is_followed_through_a_rename_though_another_takes_its_title(api):
    world = business(api)
    world.person.rename("ByCost", "Mine")
    world.person.rename("Sheet1", "ByCost")
    for key in ("b", "c"):
        world.person.append("Prices", [key, 1])
        send(world, key)
        assert world.run_job("summary:ByCost").status == "succeeded"
    assert (world.person.grid("Mine")[1], world.person.grid("ByCost")) == ([1, 1, 1, 1], [])


@pytest.mark.slow
def test_a_list_that_is_replaced_by_another_of_its_title_is_read_anew(api):
    world = business(api)
    world.person.rename("Prices", "Old prices")
    world.person.make_tab("Prices", ["SKU", "Cost"], ["b", 9])
    send(world, "b")
    assert world.person.rows("Orders")[1]["Cost"] == 9


@pytest.mark.slow
def test_a_tab_that_is_renamed_just_before_the_charts_are_drawn_opens_no_problem(api, logged):
    world = business(api)
    send(world, "b")
    world.once(
        lambda call: call.method == "batchUpdate" and b"updateChartSpec" in call.request,
        lambda call: call.after(lambda: world.person.rename("Orders", "Sales")),
    )
    assert world.run_job("summary:ByCost").status == "succeeded"
    assert "Sales" in world.person.tabs()
    assert "charts_refused" not in str(logged)
