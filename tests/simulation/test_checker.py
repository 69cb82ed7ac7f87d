"""The checker can fail: it sees each kind of damage, and the loss of each safeguard."""

from collections import Counter
from dataclasses import replace

import pytest

from sheethook.cloud.firestore import Database, Put
from sheethook.cloud.sheets import Sheets
from sheethook.engine.job import Step
from sheethook.engine.problems import Problems
from sheethook.jobs.sweep.job import Sweep
from sheethook.sheet import batch_requests
from sheethook.sheet.sending import BatchSender
from sheethook.sheet.sheet_reader import SheetReader
from sheethook.store.writer_state import WriterDocument
from tests.simulation import every_call, mishaps
from tests.simulation.checker import Edits, Sent, Update, violations
from tests.simulation.stage import Stage

HEADER, ROW = ["ID", "Total", "Notes"], ["a", 1]


@pytest.mark.parametrize(
    ("statuses", "rows", "edits", "complaint"),
    [
        ([200], [ROW], Edits(), None),
        ([200], [["a", "note"]], Edits(typed={"note": ("T", "a")}), None),
        ([200], [ROW], Edits(headers={"Mine": None}), "is lost"),
        ([503, None], [], Edits(), None),
        ([503], [ROW], Edits(), None),
        ([200], [], Edits(deleted=Counter({("T", "a"): 1})), None),
        ([503, 200], [], Edits(), "has 0 rows"),
        ([200], [ROW, ROW], Edits(), "has 2 rows"),
        ([None], [ROW, ROW], Edits(), "has 2 rows"),
        ([200], [ROW], Edits(deleted=Counter({("T", "a"): 1})), "has 2 rows"),
        ([401], [ROW], Edits(), "has 1 rows"),
        ([500], [], Edits(), "was answered 500"),
        ([200], [["a", "1"]], Edits(), "wrong cells"),
        ([200], [["a", "", 1]], Edits(), "wrong cells"),
        ([200], [ROW, ["", 1]], Edits(), "no event's"),
        ([200], [ROW], Edits(typed={"note": ("T", "a")}), "is lost"),
        ([200], [ROW, ["", "", "note"]], Edits(typed={"note": ("T", "a")}), "left its row"),
    ],
)
def test_the_checker_tells_a_right_sheet_from_a_wrong_one(statuses, rows, edits, complaint):
    sent = [Sent("a", {"T": {"ID": "a", "Total": 1}}, statuses)]
    found = violations(sent, edits, {"T": [HEADER, *rows]})
    assert [complaint in line for line in found] == ([True] if complaint else [])


def the_marker(patch):
    patch(
        batch_requests,
        "marker_requests",
        lambda *_: [batch_requests.delete_metadata(metadataKey="nothing")],
    )


def the_wait(patch):
    save = WriterDocument.save
    patch(
        WriterDocument,
        "save",
        lambda self, one, plan: save(self, replace(one, doubt_until=0), plan),
    )


def the_lease_check_on_each_save(patch):
    def unconditional(self, writes, deadline=None):
        plain = [replace(w, version=None) if isinstance(w, Put) else w for w in writes]
        return commit(self, plain, deadline)

    commit = Database.commit
    patch(Database, "commit", unconditional)


def the_sweep(patch):
    patch(Sweep, "step", lambda *_: Step(None))


def the_column_check(patch):
    landing = SheetReader.landing
    patch(SheetReader, "landing", lambda *given: landing(*given)._replace(misplaced=False))


def the_care_for_typed_cells(patch):
    write = Sheets.write
    patch(
        Sheets,
        "write",
        lambda s, layout, rows: write(s, layout, [(t, [""] * (len(c) + 1)) for t, c in rows]),
    )


def the_reporting(patch):
    patch(Problems, "open", lambda *_: None)


def the_keeping_of_markers(patch):
    close = WriterDocument.close
    patch(WriterDocument, "close", lambda s, b, **rest: close(s, replace(b, unheard=0), **rest))


def the_lease_check_before_sending(patch):
    patch(BatchSender, "check_time", lambda *_: None)


def verdict_on(mishap):
    stage = Stage()
    mishap(stage)
    stage.run_until(stage.clock.now() + 2 * stage.recovery_seconds)
    return stage.verdict()


@pytest.mark.parametrize(
    ("remove", "mishap", "complaint"),
    [
        (the_marker, mishaps.a_reply_is_lost, "has 2 rows"),
        (the_wait, mishaps.a_write_is_still_in_flight, "has 2 rows"),
        (the_keeping_of_markers, mishaps.a_write_lands_after_later_batches, "has 2 rows"),
        (the_lease_check_on_each_save, mishaps.a_worker_stalls_before_saving, "has 2 rows"),
        (the_lease_check_before_sending, mishaps.a_worker_stalls_before_sending, "has 2 rows"),
        (the_sweep, mishaps.a_task_is_lost, "has 0 rows"),
        (the_column_check, mishaps.a_column_moves_just_before_a_write, "wrong cells"),
        (the_care_for_typed_cells, mishaps.a_person_types_in_a_misplaced_row, "is lost"),
        (the_reporting, every_call.refusal, "open problems"),
    ],
)
def test_a_mishap_does_harm_only_without_its_safeguard(monkeypatch, remove, mishap, complaint):
    assert verdict_on(mishap) == []
    remove(monkeypatch.setattr)
    assert complaint in "\n".join(verdict_on(mishap))


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ([["k", "first", True]], None),
        ([["k", "second", True]], "wrong cells"),
        ([["k", "first"]], "wrong cells"),
        ([["k", "first", True], ["k", "first", True]], "2 rows"),
    ],
)
def test_a_merged_row_needs_the_first_tables_value_and_any_tables_removal(rows, complaint):
    first = {"ID": "k", "Name": "first", "Removed": None}
    second = {"ID": "k", "Name": "second", "Removed": True}
    sent = [
        Update("a", {"T": first}, [200], key="k", version=1, table=0),
        Update("b", {"T": second}, [200], key="k", version=2, table=1),
    ]
    found = violations(sent, Edits(), {"T": [["ID", "Name", "Removed"], *rows]})
    assert complaint in found[0] if complaint else found == []
