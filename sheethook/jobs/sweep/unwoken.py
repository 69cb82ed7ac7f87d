"""Notices when a source's rows come only because the sweep finds its events."""

from sheethook.cloud.firestore import Database
from sheethook.engine.checkpoints import Checkpoints
from sheethook.engine.kinds import drain_job
from sheethook.errors import NeedsPerson
from sheethook.store import wakes
from sheethook.store.wakes import MissedWakes

SWEEPS = 3  # in a row. A single lost task is only what the sweep is for.
LATE_SECONDS = 60  # after it was due, by when a task has all but surely started its drain


def unwoken_problem(
    db: Database, checkpoints: Checkpoints, source: str, since: float | None
) -> NeedsPerson | None:
    """Count this sweep, and return a problem if sweeps keep finding events that had no task.

    `since` is when the source's oldest pending event came, if it has one.
    """
    before = wakes.read(db, source)
    missed = _after_this_sweep(before, checkpoints, source, since)
    if missed != before:
        wakes.save(db, source, missed)
    if missed.unwoken < SWEEPS:
        return None
    fix = (
        "Rows are late, because new events do not start the worker and so wait for the routine "
        "check. Nothing is lost. Look for wake_failed in the log, and run: sheethook doctor"
    )
    return NeedsPerson("events_unwoken", fix)


def _after_this_sweep(
    missed: MissedWakes, checkpoints: Checkpoints, source: str, since: float | None
) -> MissedWakes:
    now = checkpoints.clock.now()
    tuning = checkpoints.tuning
    longest_wait = max(tuning.window_seconds, tuning.max_delay_seconds) + LATE_SECONDS
    drain = checkpoints.read(drain_job(source)).state
    count = missed.unwoken
    if drain.started_at > missed.swept_at + longest_wait:  # so no sweep started it
        count = 0
    if since is None:
        return missed if count else MissedWakes()
    is_new = since > missed.swept_at
    is_late = now - since > longest_wait
    if is_new and is_late and not drain.running:
        count += 1
    return MissedWakes(unwoken=count, swept_at=now) if count else MissedWakes()
