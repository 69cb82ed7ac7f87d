"""doctor --live notices where Sheets is not as we assume, and leaves nothing behind."""

import json

import pytest

from sheethook.jobs.doctor.live import run
from sheethook.sheet.batch_requests import delete_metadata
from tests.support.doctor import checkup, everything, failed
from tests.support.world import Died, World

pytestmark = pytest.mark.slow


@pytest.fixture
def world():
    return World()


@pytest.fixture
def only(monkeypatch):
    """Return a function that leaves out all experiments but one, and gives that one's claim."""

    def keep(name):
        [experiment] = [one for one in run.EXPERIMENTS if one.run.__name__ == name]
        monkeypatch.setattr(run, "EXPERIMENTS", [experiment])
        return experiment.claim

    return keep


def ignore(world, is_ignored):
    """Make Sheets accept some requests, and do nothing about them."""

    def lax(call):
        if call.method != "batchUpdate":
            return call.perform()
        body = json.loads(call.request)
        kept = [one for one in body["requests"] if not is_ignored(json.dumps(one))]
        body["requests"] = [*kept, delete_metadata(metadataKey="none")]
        return world.sheets.handle("POST", call.url, json.dumps(body).encode())

    world.intercept = lax


@pytest.mark.parametrize("locale", ["en_US", "de_DE"])
def test_it_passes_within_a_minutes_quota_and_leaves_the_spreadsheet_as_it_was(locale):
    world = World(quota=60)
    world.person.set_locale(locale)
    before, began = everything(world), world.clock.now()
    found = checkup(world, live=True)
    assert failed(found) == []
    assert world.clock.now() == began
    assert "slowest" in found["calls of batchUpdate"].detail
    assert "603 pins took" in found["an edit of 200 scattered rows lands"].detail
    world.clock.sleep(60)
    assert everything(world) == before


@pytest.mark.parametrize(
    ("name", "ignored"),
    [
        ("layout_in_reply", "sheethook1.trace"),
        ("marker_in_sequence", "sheethook1.marker"),
        ("marker_in_a_race", "sheethook1.marker"),
        ("pins_guard_an_edit", "sheethook1.pin"),
        ("full_size_edit", "edited"),
        ("trial_undoes_itself", "deleteDimension"),
        ("whole_sort", "sortRange"),
        ("narrow_sort", "sortRange"),
        ("filter_sort", "setBasicFilter"),
        ("column_move", "moveDimension"),
        ("values", "A note."),
        ("formula", "formulaValue"),
        ("adoption", "updateDeveloperMetadata"),
        ("narrow_layout", "updateSheetProperties"),
        ("table", "updateTable"),
        ("column_looks", "pixelSize"),
        ("column_looks", "hiddenByUser"),
        ("column_looks", "repeatCell"),
        ("generated_tab", "addProtectedRange"),
        ("generated_tab", "appendDimension"),
        ("chart", "updateEmbeddedObjectPosition"),
        ("chart", "updateChartSpec"),
        ("chart", "deleteEmbeddedObject"),
    ],
)
def test_a_request_that_is_accepted_and_has_no_effect_is_noticed(world, only, name, ignored):
    claim = only(name)
    ignore(world, lambda request: ignored in request)
    assert failed(checkup(world, live=True)) == [claim]


def test_a_row_tag_that_stays_behind_in_a_sort_is_noticed(world, only):
    def cells_only(call):
        title = next(name for name in world.person.tabs() if "doctor" in name)
        world.person.type(title, "A2", *reversed(world.person.grid(title)[1:]))
        ignore(world, lambda request: "sortRange" in request)
        return world.intercept(call)

    claim = only("whole_sort")
    world.once(lambda call: call.method == "batchUpdate" and b"sortR" in call.request, cells_only)
    found = checkup(world, live=True)[claim]
    assert (found.ok, "not sorted" in found.detail) == (False, False)


def test_a_refusal_or_an_odd_reply_fails_one_experiment_and_the_rest_still_run(world):
    def sends(kind):
        return lambda call: call.method == "batchUpdate" and kind in call.request

    def odd_reply(call):
        call.perform()
        return 200, b'{"updatedSpreadsheet": {"a": 1}}'

    world.once(sends(b"addTable"), lambda call: call.refuse(400))
    world.once(sends(b"addChart"), odd_reply)
    found = checkup(world, live=True)
    assert [found[check].detail for check in failed(found)] == [
        "Nein.",
        "Google's reply caused a KeyError.",
    ]
    assert list(world.person.tabs()) == ["Sheet1"]


def test_it_waits_when_the_quota_runs_out(only):
    only("adoption")
    world = World(quota=5)
    began = world.clock.now()
    assert failed(checkup(world, live=True)) == []
    assert world.clock.now() - began >= 60


def test_it_waits_when_other_work_has_taken_much_of_the_quota_of_reads():
    world = World(quota=60)
    for _ in range(40):
        world.sheets.handle("GET", "/v4/spreadsheets/book?fields=spreadsheetId", b"")
    assert world.sheets.calls["read"] == 40
    began = world.clock.now()
    assert failed(checkup(world, live=True)) == []
    assert world.clock.now() - began >= 60


def test_what_a_dead_worker_leaves_is_deleted_when_its_task_comes_again(world, only):
    only("marker_in_sequence")
    world.person.add_tab("sheethook-doctor-notes")
    before = everything(world)

    def dead(call):
        world.intercept = dead  # so that no clean-up gets through
        raise Died

    world.once(lambda call: call.method == "search", dead)
    assert checkup(world, live=True) is None
    assert len(world.person.tabs()) == 3
    world.intercept = lambda call: call.perform()
    assert failed(checkup(world, live=True)) == []
    assert everything(world) == before


def test_tabs_that_cannot_be_deleted_are_reported(world, only):
    only("column_move")
    world.intercept = lambda call: (
        call.refuse()
        if call.method == "batchUpdate"
        and b"deleteSheet" in call.request
        and b"addS" not in call.request
        else call.perform()
    )
    found = checkup(world, live=True)
    assert "sheethook-doctor-" in found["the scratch tabs are deleted"].fix


def test_on_a_slow_spreadsheet_it_stops_in_time_to_clean_up_and_answer(world):
    world.intercept = lambda call: call.after(
        lambda: world.clock.sleep(8 * (call.service == "sheets"))
    )
    began = world.clock.now()
    assert failed(checkup(world, live=True)) == ["live test"]
    assert world.clock.now() - began < world.config.tuning.invocation_seconds
    assert list(world.person.tabs()) == ["Sheet1"]
