"""The marker protocol, one fault at a time."""

import json

import pytest

from sheethook.store import writer_state
from tests.support.world import Died, World, config, source, table

TWO_SOURCES = config(source(), source("other"), table(), table("Others", "other"))


@pytest.fixture
def world():
    """Return a world with a first row written, so that the tab exists."""
    world = World(TWO_SOURCES)
    send(world, 0)
    return world


def send(world, *numbers, name="shop", seconds=3600):
    world.post([{"id": number, "name": f"n{number}"} for number in numbers], name)
    world.run(seconds)


def assert_rows(world, *numbers):
    assert world.person.rows("Orders") == [
        {"ID": str(n), "id": n, "name": f"n{n}"} for n in numbers
    ]


def die(call):
    raise Died


def test_a_missing_tab_is_created_with_a_frozen_header_and_one_spare_row(world):
    send(world, 1, 2)
    grid = world.person.tabs()["Orders"]["gridProperties"]
    assert grid == {"rowCount": 5, "columnCount": 3, "frozenRowCount": 1}


@pytest.mark.slow
def test_a_steady_batch_is_one_write_and_one_read_that_do_not_grow_with_the_tab(world):
    def traffic(number):
        calls = []

        def measure(call):
            reply = call.perform()
            if call.service == "sheets":
                calls.append((call.method, len(call.request) + len(reply[1])))
            return reply

        world.intercept = measure
        send(world, number)
        return calls

    send(world, *range(1000, 1050))
    small = traffic(9001)
    send(world, *range(2000, 5000))
    large = traffic(9002)
    assert [method for method, _ in large] == ["getByDataFilter", "batchUpdate"]
    assert sum(size for _, size in large) < sum(size for _, size in small) + 100


def test_a_lost_reply_is_settled_by_the_marker_without_waiting(world):
    world.on_write(lambda call: call.lose_reply())
    send(world, 1, seconds=6)
    assert_rows(world, 0, 1)
    assert world.states()["1"] == "written"


def test_nothing_is_sent_while_a_write_may_be_in_flight(world):
    world.on_write(lambda call: call.time_out())
    send(world, 1, seconds=6)
    writes = world.sheets.calls["write"]
    send(world, 2, name="other", seconds=190)
    assert world.sheets.calls["write"] == writes
    world.run(30)
    assert_rows(world, 0, 1)
    assert world.person.ids("Others") == ["2"]


def test_a_write_that_lands_after_its_resend_and_later_batches_is_refused(world):
    stalled = []
    world.on_write(lambda call: stalled.append(call) or call.time_out())
    for number in (1, 2, 3):
        send(world, number)
    assert stalled[0].perform()[0] == 400
    assert_rows(world, 0, 1, 2, 3)


def test_a_dead_workers_batch_is_finished_by_another_source(world):
    world.on_write(lambda call: die(call.perform()))
    world.post({"id": 1, "name": "n1"})
    world.clock.sleep(6)
    [task] = world.tasks.take()
    assert world.work(task.body) is None
    send(world, 2, name="other")
    assert_rows(world, 0, 1)
    assert set(world.states().values()) == {"written"}


def test_a_stalled_worker_that_sends_after_a_takeover_adds_nothing(world):
    def stall(call):
        world.clock.sleep(1000)
        assert world.work(b'{"job": "drain:shop"}') == 200
        assert_rows(world, 0, 1)
        return call.perform()

    world.on_write(stall)
    send(world, 1)
    assert_rows(world, 0, 1)


def test_a_worker_that_stalls_after_saving_does_not_send(world):
    def stall(call):
        reply = call.perform()
        world.clock.sleep(61)
        world.once(lambda call: True, lambda call: services.append(call.service) or call.perform())
        return reply

    services = []
    world.once(lambda call: call.method == "Commit" and "/plans/" in str(call.request), stall)
    send(world, 1)
    assert services == ["firestore"]
    assert_rows(world, 0, 1)


def test_a_batch_dissolved_after_doubt_can_never_land(world):
    stalled = []
    world.on_write(lambda call: call.refuse(400))
    world.on_write(lambda call: stalled.append(call) or call.time_out())
    send(world, 1, 2)
    assert "void" in world.person.markers()
    assert stalled[0].perform()[0] == 400
    assert_rows(world, 0, 1, 2)


def test_a_marker_id_that_is_someone_elses_is_given_up(world):
    def take_the_id(call):
        requests = json.loads(call.request)["requests"]
        ours = next(
            r["createDeveloperMetadata"] for r in requests if "createDeveloperMetadata" in r
        )
        ours["developerMetadata"] |= {"metadataKey": "theirs", "metadataValue": "theirs"}
        world.person.do(createDeveloperMetadata=ours)
        return call.perform()

    world.on_write(take_the_id)
    send(world, 1)
    assert_rows(world, 0, 1)
    assert "theirs" in world.person.markers()


def test_markers_are_pruned_except_the_latest_that_were_in_doubt(world, monkeypatch):
    monkeypatch.setattr(writer_state, "KEPT_MARKERS", 3)
    for number in range(1, 10):
        send(world, number)
    assert len(world.person.markers()) == 1
    for number in range(10, 20):
        world.on_write(lambda call: call.lose_reply())
        send(world, number)
    send(world, 20)
    assert len(world.person.markers()) == 3 + 1


def test_429s_never_hold_an_event_and_need_no_wait(world):
    world.intercept = lambda call: call.refuse(429) if call.writes_rows else call.perform()
    send(world, 1, seconds=3000)
    assert (world.states()["1"], len(world.tasks)) == ("pending", 1)
    world.intercept = lambda call: call.perform()
    world.run(130)
    assert_rows(world, 0, 1)


def test_the_real_quota_only_delays_rows():
    world = World(quota=3)
    for number in range(12):
        send(world, number, seconds=6)
    world.run()
    assert_rows(world, *range(12))


@pytest.mark.slow
@pytest.mark.parametrize("status", [400, 500])
def test_the_one_event_that_sheets_always_fails_on_is_found_and_held(world, status):
    poisoned = lambda call: call.writes_rows and b'"n37"' in call.request  # noqa: E731
    world.intercept = lambda call: call.refuse(status) if poisoned(call) else call.perform()
    send(world, *range(1, 100), seconds=4 * 3600)
    assert_rows(world, *(n for n in range(100) if n != 37))
    assert world.states()["37"] == "held"
    assert world.person.tabs()["Orders"]["gridProperties"]["rowCount"] == 101


def protect(world):
    return world.person.protect("Orders")


def unshare(world):
    world.sheets.deny("book")
    return lambda: world.sheets.deny("book", False)


def delete_tab(world):
    world.person.do(deleteSheet={"sheetId": world.person.id_of("Orders")})
    return lambda: world.person.add_tab("Orders")


def delete_id_column(world):
    world.person.delete("Orders", "COLUMNS", 0)
    return lambda: (
        world.person.insert("Orders", "COLUMNS", 0),
        world.person.type("Orders", "A1", ["ID"]),
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("break_it", "cause"),
    [
        (protect, "sheet_refuses"),
        (unshare, "sheet_denied"),
        (delete_tab, "tab_deleted"),
        (delete_id_column, "id_column_deleted"),
    ],
)
def test_a_broken_sheet_parks_its_source_until_it_is_mended(world, logged, break_it, cause):
    mend = break_it(world)
    send(world, 1, 2, 3)
    assert world.problems() == [cause]
    assert [line["action"] for line in logged if line["severity"] == "ERROR"] == ["problem_opened"]
    assert [world.states()[n] for n in "123"] == ["pending"] * 3
    mend()
    world.run()
    assert (world.person.ids("Orders")[-3:], world.problems()) == (["1", "2", "3"], [])


@pytest.mark.slow
@pytest.mark.parametrize("break_it", [protect, delete_tab])
def test_a_parked_source_holds_no_other_back(world, break_it):
    world.on_write(lambda call: (break_it(world), call.time_out()))
    send(world, 1)
    send(world, 2, name="other", seconds=10)
    assert world.person.ids("Others") == ["2"]


@pytest.mark.slow
def test_a_full_spreadsheet_takes_what_fits_and_holds_nothing():
    world = World(cell_limit=26_000 + 3 * 7)
    send(world, *range(10))
    assert_rows(world, *range(5))
    assert world.problems() == ["sheet_refuses"]
    world.person.do(deleteSheet={"sheetId": 0})
    world.run()
    assert_rows(world, *range(10))


def test_an_event_whose_new_columns_would_not_fit_holds_up_no_other():
    world = World(cell_limit=26_000 + 1000)
    send(world, *range(20))
    world.post({"id": "wide"} | {f"f{n}": n for n in range(150)})
    send(world, 20)
    assert_rows(world, *range(21))
    assert world.states()["wide"] == "held"


def test_a_refusal_of_our_own_formats_parks_the_source_and_holds_no_event():
    world = World(config(source(), table(settings='columns.N = { from = "id", type = "money" }')))
    formats = lambda call: call.writes_rows and b'"pattern"' in call.request  # noqa: E731
    world.intercept = lambda call: call.refuse(400) if formats(call) else call.perform()
    send(world, 1, 2, seconds=600)
    assert (set(world.states().values()), world.problems()) == ({"pending"}, ["sheet_refuses"])


def test_a_damaged_writer_document_stops_the_writing_loudly(world):
    [found] = world.store.collection("spreadsheets").stream()
    found.reference.update({"state": "{"})
    send(world, 1, seconds=600)
    assert_rows(world, 0)
    assert world.problems() == ["writer_state_damaged"]
