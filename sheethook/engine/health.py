"""The trouble that no open problem tells of, for the status tab and `sheethook status`.

Neither says that all is well while there is any. Each check gives a sentence with its fix.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from cronsim import CronSim

from sheethook.config.polls import PollSettings
from sheethook.config.tuning import Tuning
from sheethook.engine import kinds
from sheethook.store.checkpoints import Checkpoint, UnreadableCheckpoint
from sheethook.store.problems import Problem

NIGHTLY_OVERDUE_SECONDS = 2.5 * 86_400  # two nights have been missed
MISSED_SWEEPS = 3  # after which the sweep, or a job that it would wake, counts as stalled


@dataclass(frozen=True)
class Health:
    """A view of the jobs and the problems at one moment. It does no I/O."""

    tuning: Tuning
    now: float
    runs: Mapping[str, Checkpoint]  # each job's latest
    problems: list[Problem]  # those that are open

    def of_source(self, source: str, held: int, longest_wait: float) -> list[str]:
        """Return warnings of events that lack their rows, before a sweep makes a problem of it."""
        causes = [problem.cause for problem in self.problems if problem.is_of("source", source)]
        warnings = []
        if held and "events_held" not in causes:
            warnings.append(f"{source} has held events. Run: sheethook events --state held")

        is_overdue = longest_wait > self.tuning.overdue_seconds
        is_explained = "events_waiting" in causes or self._has_problem(kinds.drain_job(source))
        if is_overdue and not is_explained:
            warnings.append(f"{source} has events that have waited too long. Run: sheethook doctor")
        return warnings

    def of_poll(self, source: str, poll: PollSettings | None) -> list[str]:
        """Return a warning if a poll has missed its schedule twice, so that its rows are stale."""
        run = self.runs.get(kinds.poll_job(source))
        if not (poll and poll.schedule and run and run.updated_at) or run.running:
            return []
        due = CronSim(poll.schedule, datetime.fromtimestamp(run.updated_at, UTC))
        for second in islice(due, 1, 2):
            if self.now - second.timestamp() > self.tuning.sweep_seconds:
                return [f"{source} is not being polled on its schedule. Run: sheethook deploy"]
        return []

    def of_jobs(self) -> list[str]:
        """Return warnings of work that was left undone, and that has no problem of its own."""
        warnings = []
        for job, run in self.runs.items():
            if isinstance(run, UnreadableCheckpoint):
                warnings.append(f"Nothing is known of {job}. {run.message}")
            elif self._has_problem(job):
                continue
            elif job == kinds.RECONCILE:
                warnings += self._of_reconcile(run)
            elif run.failed_midway and not kinds.kind_of(job).retries:
                # Its problem was cleared with the cause, but nothing takes the run up again.
                warnings.append(
                    f"{job} stopped before its end. To finish it, run: sheethook jobs resume "
                    f"{job}. To give it up, run: sheethook jobs cancel {job}"
                )
        return warnings

    def of_worker(self) -> list[str]:
        """Return warnings that the worker is not getting to its work, which it cannot tell."""
        patience = MISSED_SWEEPS * self.tuning.sweep_seconds + 60
        warnings = []
        # A sweep that keeps failing is updated at each try, but no new one starts.
        sweep = self.runs.get(kinds.SWEEP, Checkpoint())
        if self.now - sweep.started_at > patience and not isinstance(sweep, UnreadableCheckpoint):
            warnings.append(
                "The routine check is not running, so trouble goes unnoticed. Run: sheethook doctor"
            )

        for job, run in self.runs.items():
            idle = self.now - max(run.updated_at, run.not_before)
            if run.running and kinds.is_long(job) and idle > patience + self.tuning.lease_seconds:
                warnings.append(f"{job} is not moving. Run: sheethook doctor")
        return warnings

    def _of_reconcile(self, run: Checkpoint) -> list[str]:
        if run.stopped:
            return ["The latest check did not prove the sheet complete. Run: sheethook reconcile"]
        if not run.running and self.now - run.updated_at > NIGHTLY_OVERDUE_SECONDS:
            return ["The nightly check has missed two nights or more. Run: sheethook reconcile"]
        return []

    def _has_problem(self, job: str) -> bool:
        return any(problem.is_of("job", job) for problem in self.problems)
