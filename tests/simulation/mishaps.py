"""Staged runs, each with the one mishap that a safeguard is there for.

A mishap is aimed at a kind of call, and at no seed or call number, so it outlasts changes to the
product and to the seeded runs.
"""

from functools import partial

from tests.simulation import every_call, faults
from tests.simulation.stage import body_of


def a_reply_is_lost(stage):
    _send(stage, 1)
    stage.world.on_write(partial(faults.lost_reply, stage))
    _send(stage, 2)


def a_write_is_still_in_flight(stage):
    """It lands within Google's limit, in a Sheets that lets two writes pass one marker."""
    _send(stage, 1)
    sheets = faults.Unisolated(stage.world.sheets)
    stage.world.intercept = lambda c: (sheets.arrive(c) if c.writes_rows else c).perform()
    stage.world.on_write(lambda call: faults.late(stage, sheets.arrive(call)))
    _send(stage, 2)


def a_write_lands_after_later_batches(stage):
    _send(stage, 1)
    stage.world.on_write(partial(faults.very_late, stage))
    _send(stage, 2, seconds=300)
    _send(stage, 3)


def a_worker_stalls_before_saving(stage):
    """It has chosen its events, and wakes once a successor has written them."""

    def stall(call):
        reply = call.perform()
        while stage.world.states()["e2"] != "written":
            stage.clock.sleep(5)
        return reply

    _send(stage, 1)
    stage.world.once(lambda call: call.method == "getByDataFilter", stall)
    _send(stage, 2)
    _send(stage, 3)


def a_worker_stalls_before_sending(stage):
    """It has saved its batch, and wakes while a successor's resend is on its way."""
    sheets, resends = faults.Unisolated(stage.world.sheets), []

    def slow_write(call):
        if call.writes_rows:
            resends.append(call := sheets.arrive(call))
            stage.clock.sleep(10)
        return call.perform()

    def stall(call):
        reply = call.perform()
        while not resends:
            stage.clock.sleep(1)
        return reply

    _send(stage, 1)
    stage.world.intercept = slow_write
    stage.world.once(lambda call: call.method == "Commit" and "/plans/" in str(call.request), stall)
    _send(stage, 2)


def a_task_is_lost(stage):
    stage.deliver = lambda delivery: 200
    _send(stage, 1)
    stage.deliver = stage.work


def a_column_moves_just_before_a_write(stage):
    stage.lay_out("Orders")
    stage.world.on_write(lambda c: c.after(partial(stage.world.person.move_column, "Orders", 3, 2)))
    _send(stage, 1)


def a_person_types_in_a_misplaced_row(stage):
    """They do so between two of our cells, before the row is taken back."""

    def type_after(call):
        reply = moving(call)
        stage.world.person.type("Orders", "C2", ["typed"])
        stage.edits.typed["typed"] = ("Orders", None)
        return reply

    every_call.repair(stage)
    moving = stage.world.intercept
    stage.world.on_write(type_after)


def _send(stage, number, seconds=60):
    """Send an event, and let some time pass."""
    stage.clock.spawn(partial(stage.send, "shop", [body_of(number)]))
    stage.run_until(stage.clock.now() + seconds)
