"""Notices when rows are late because the Sheets quota cannot keep up with the events."""

from collections.abc import Mapping

from sheethook.engine.checkpoints import Checkpoints
from sheethook.engine.kinds import drain_job
from sheethook.errors import NeedsPerson
from sheethook.sheet.quota import WAITING
from sheethook.store.problems import Problem

CAUSE = "quota_short"
SUBJECT = "the Sheets quota"
# How much longer than `max_delay_seconds` an event has waited. The problem opens at the first and
# clears under the second, so that a wait near the line does not raise an alert at every sweep.
OPENS_AT_SECONDS = 60
CLEARS_AT_SECONDS = 30


def short_of_quota(
    checkpoints: Checkpoints, pending: Mapping[str, float], known: list[Problem]
) -> list[str]:
    """Return the sources whose events are late, and whose drains are waiting for the quota.

    `pending` says since when each source has had events waiting. `known` are the open problems.
    """
    is_open = any(problem.cause == CAUSE for problem in known)
    extra = CLEARS_AT_SECONDS if is_open else OPENS_AT_SECONDS
    late_before = checkpoints.clock.now() - checkpoints.tuning.max_delay_seconds - extra
    sources = []
    for source, since in pending.items():
        if since < late_before and checkpoints.read(drain_job(source)).state.message == WAITING:
            sources.append(source)
    return sources


def quota_problem() -> NeedsPerson:
    fix = (
        "Rows are over a minute late, because the sources need more calls than Google allows. "
        "Nothing is lost. If this lasts, put the busy sources in fewer spreadsheets, or move some "
        "to another deployment, or have Google raise the quota and then set sheets_quota."
    )
    return NeedsPerson("quota_short", fix)
