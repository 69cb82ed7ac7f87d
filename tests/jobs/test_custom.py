"""A job that the owner wrote, starting with the example."""

import pytest

from tests.support.error_cells import error, show_errors
from tests.support.mock_api import carrier
from tests.support.paths import ROOT, example
from tests.support.world import World, config

OWN = '[jobs.mine]\nrun = "mine.py:step"\n'


def tracking(api, block=2):
    text = example("tracking").replace("https://carrier.example.com", api.url)
    api.answer = carrier
    return text.replace("block = 20", f"block = {block}")


def test_the_example_follows_parcels(api):
    world = World(tracking(api), folder=ROOT / "examples/tracking")
    world.environ |= {"SHOP_SECRET": world.environ["SECRET"], "CARRIER_KEY": "key"}
    world.post([{"event_id": n, "tracking": f"00{n}"} for n in range(5)])
    world.run()
    for asked in (5, 3):
        world.schedule("job:tracking")
        world.run()
        assert world.checkpoint("job:tracking").counts == {"asked": asked}
    statuses = [row["Status"] for row in world.person.rows("Parcels")]
    assert statuses == ["unknown", "delivered", "moving", "delivered", "moving"]
    assert world.person.rows("Deliveries", "FORMATTED_VALUE") == [
        {"Tracking": number, "Delivered": "2027-01-02 12:00:00"} for number in ("001", "003")
    ]
    api.first((403, {}))
    assert world.run_job("job:tracking").message == "The carrier answered 403. Check CARRIER_KEY."


def own(folder, body, more=""):
    (folder / "mine.py").write_text(f"def step(job, cursor):\n    {body}\n")
    return World(config() + OWN + more, folder=folder)


COUNTING = (
    "n = cursor.get('n', 0); job.counts['steps'] += 1; return {'n': n + 1} if n < %s else None"
)


def test_an_error_stops_it_where_it_was_and_mended_code_goes_on_from_there(tmp_path, logged):
    world = own(tmp_path, COUNTING % "(9 if n < 3 else {}['PRI' + 'VATE'])")
    saved = world.run_job("job:mine")
    assert (saved.status, saved.counts, world.problems()) == (
        "failed",
        {"steps": 3},
        ["job_raised"],
    )
    assert "KeyError('PRIVATE')" in saved.message
    assert "PRIVATE" not in str(logged)
    own(tmp_path, COUNTING % 4)
    world.restart()
    assert (world.run_job("job:mine").counts, world.problems()) == ({"steps": 5}, [])


def test_changed_settings_stop_a_run_until_it_is_restarted(tmp_path):
    world = own(tmp_path, COUNTING % "(job.settings.get('n') or 1 / (1 - n))")
    world.run_job("job:mine")
    world.deploy(config() + OWN + "settings.n = 2")
    assert world.run_job("job:mine").problem == "job_changed"
    world.control.restart("job:mine")
    world.run()
    assert (world.checkpoint("job:mine").counts, world.problems()) == ({"steps": 3}, [])


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("return 5", "must return None, or a dict"),
        ("return {'set': {1}}", "not JSON serializable"),
        ("raise SystemExit", "SystemExit"),
        ("job.secret('SECRET')", "Add SECRET to the job's secret_env"),
        ("job.rows('Nowhere', key='ID')", 'no tab "Nowhere"'),
        ("job.append('Orders', [{'ID': 1}], key='ID')", "A table adds the rows"),
        ("job.append('Mine', [{'A': 1}], key='ID')", "Each row's ID"),
        ("[job.append('Mine', [{'A': 1, 'B': 2}], key=key) for key in 'AB']", "another key than B"),
        ("job.append('Mine', [{'K': 1, 'Id': 'x', 'ID': 'y'}], key='K')", '"Id" and "ID" differ'),
        ("job.append('Mine', [{'K': 1, 'A': 1}, {'K': '1', 'A': 2}], key='K')", "the same K"),
        ("job.update('Mine', {1: {'A b': 1, 'ab': 2}}, key='K')", '"A b" and "ab" differ'),
        ("job.update('Mine', {1: {'k': 2}}, key='K')", '"K" and "k" differ'),
        ("job.update('Mine', {1: {'A': 1}, '1': {'A': 2}}, key='K')", "the same K"),
    ],
)
def test_a_mistake_in_a_step_is_named(tmp_path, body, advice):
    assert advice in own(tmp_path, body).run_job("job:mine").message


def test_a_request_that_must_not_repeat_is_sent_once(tmp_path, api):
    api.answer = lambda heard: (504, {})
    world = own(tmp_path, f"job.http.request('POST', '{api.url}', repeatable=False)")
    assert "may have arrived" in world.run_job("job:mine").message
    assert len(api.heard) == 1


def test_appending_again_adds_nothing_and_text_stays_text(tmp_path):
    rows = "[{'Key': 7, 'A': '=1+1', 'B': 0.1}, {'Key': 'x', 'C': None}]"
    world = own(tmp_path, f"job.counts['added'] += job.append('Mine', {rows}, key='Key')")
    assert [world.run_job("job:mine").counts for _ in range(2)] == [{"added": 2}, {}]
    assert world.person.rows("Mine") == [{"Key": "7", "A": "=1+1", "B": 0.1}, {"Key": "x"}]
    assert world.person.cell("Mine", "B2")["userEnteredValue"] == {"stringValue": "=1+1"}


def test_an_update_does_not_land_under_a_header_that_is_spelled_alike(tmp_path):
    world = own(tmp_path, "job.update('Mine', {'a': {'Id': 'x'}, 'b': {'ID': 'y'}}, key='K')")
    world.person.make_tab("Mine", ["K", "Id", "ID"], ["a", 1, 2], ["b", 3, 4])
    assert world.run_job("job:mine").problem == "header_repeated"
    assert world.person.grid("Mine")[1:] == [["a", 1, 2], ["b", 3, 4]]


def test_rows_leaves_out_and_names_those_with_an_error_cell(tmp_path):
    world = own(tmp_path, "job.counts.update(list(job.rows('Mine', key='K', limit=2)))")
    rows = [["a", error()], [error(), 2], ["c", 3], ["d", 4], ["e", 5]]
    world.person.make_tab("Mine", ["K", "Price"], *rows)
    show_errors(world)
    assert world.run_job("job:mine").counts == {"c": 1, "d": 1, "held": 2}
    assert world.problems() == ["rows_failed"]
    assert [(item.id, item.detail) for item in world.report("job:mine")] == [
        ("a", "Price shows #N/A"),
        ("row 3", "K shows #N/A"),
    ]


def test_a_last_row_with_an_error_cell_is_counted_once(tmp_path):
    rows = "job.rows('Mine', key='K', after=cursor.get('after', ''))"
    world = own(tmp_path, f"return {{'after': max(rows)}} if (rows := {rows}) else None")
    world.person.make_tab("Mine", ["K", "Price"], ["a", 1], ["b", error()])
    show_errors(world)
    assert world.run_job("job:mine").counts == {"held": 1}


MARKING = (
    "rows = job.rows('List', key='Key', after=cursor.get('after', ''), limit=2); "
    "job.update('List', {key: {'Seen': True} for key in rows}, key='Key'); "
    "return {'after': max(rows)} if rows else None"
)


def listing(folder, count):
    world = own(folder, MARKING)
    world.person.make_tab("List", ["Key", "Seen"], *([f"k{n:02}"] for n in range(count)))
    return world


def whole_reads_of_keys(folder, count):
    world, replies = listing(folder, count), []

    def note(call):
        reply = call.perform()
        if call.service == "sheets":
            replies.append(reply[1])
        return reply

    world.intercept = note
    assert world.run_job("job:mine").status == "succeeded"
    assert [row["Seen"] for row in world.person.rows("List")] == [True] * count
    spread = [f'"k{number:02}"'.encode() for number in range(count)]
    return sum(all(key in reply for key in spread) for reply in replies)


@pytest.mark.slow
def test_more_blocks_do_not_read_the_key_column_more_often(tmp_path):
    assert 0 < whole_reads_of_keys(tmp_path, 30) == whole_reads_of_keys(tmp_path, 60)


@pytest.mark.parametrize(
    "change",
    [
        lambda person: person.append("List", ["k045"]),
        lambda person: person.type("List", "A10", ["k99"]),
        lambda person: person.sort("List", 0),
    ],
    ids=["inserted", "typed at the end", "sorted"],
)
def test_rows_that_change_in_mid_run_are_all_reached(tmp_path, change):
    world = listing(tmp_path, 8)
    world.once(
        lambda call: call.writes_rows and b"boolValue" in call.request,
        lambda call: call.after(lambda: change(world.person)),
    )
    assert world.run_job("job:mine").status == "succeeded"
    assert all(row.get("Seen") for row in world.person.rows("List"))
