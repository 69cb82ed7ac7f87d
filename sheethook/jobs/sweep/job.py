"""The sweep: wakes whatever has lost its task, raises the alarm, and refreshes generated tabs."""

from functools import cached_property

from sheethook.engine.alerts import Alerts
from sheethook.engine.job import Attempt, Cursor, Job, Step
from sheethook.engine.kinds import (
    REPLAY,
    ConfiguredJob,
    configured,
    drain_job,
    inspection_job,
    kind_of,
)
from sheethook.engine.runner import Runner
from sheethook.jobs.drive_import.problems import clear_if_import_has_left
from sheethook.jobs.lookups.starting import fill_if_waiting
from sheethook.jobs.messages.problems import tend_messages
from sheethook.jobs.sweep.checks import CAUSES, INSPECTED, REFUSALS, Found, HealthChecks
from sheethook.jobs.sweep.fetches import tend_fetches
from sheethook.jobs.sweep.formulas import check_formulas
from sheethook.jobs.sweep.looks import follow_configuration
from sheethook.sheet.size import Limits
from sheethook.store.problems import Problem
from sheethook.tables.settings_changes import create_missing_records

ROWS_A_SWEEP = 20_000  # a summary of more is refreshed less often, which bounds its cost
INSPECTION_SWEEPS = 6  # a spreadsheet that is in trouble is inspected once in so many
RETRY_SECONDS = 12  # a refresh that failed is tried again this soon, to clear its problem


class Sweep(Job):
    """The job that the scheduler calls every few minutes."""

    @cached_property
    def engine(self) -> Runner:
        return Runner(self.context.checkpoints, self.context.control.wakeups)

    @cached_property
    def checks(self) -> HealthChecks:
        context = self.context
        limits = Limits.of(context.config.tuning, context.environ)
        return HealthChecks(context.config, context.events, context.checkpoints, limits)

    @cached_property
    def _configured(self) -> dict[str, ConfiguredJob]:
        return configured(self.context.config)

    def step(self, cursor: Cursor, attempt: Attempt) -> Step:
        """Do the whole sweep as one block.

        A run that resumed halfway would skip the search for stranded events.
        """
        config = self.context.config
        problems = self.context.problems.current()
        pending = dict(self.context.events.oldest_by_source("pending", changed=True))

        found = self.checks.run(pending, problems)
        found += tend_fetches(self.context, problems)
        found += tend_messages(self.context, problems)
        self._open_problems(found)
        self._clear_problems(problems, found)
        clear_if_import_has_left(self.context, problems)
        Alerts(self.context).deliver()

        for source, since in pending.items():
            if source in config.sources:
                self._wake_drain(source, since)
        of_jobs = [problem for problem in problems if problem.kind == "job"]
        self._revive_jobs(of_jobs)
        self._clear_job_problems(of_jobs)

        for name, job in self._configured.items():
            if job.kind.refresh_seconds and not job.dry_run:
                self._refresh(name, job.kind.refresh_seconds)
        self._inspect_again(found)
        fill_if_waiting(self.context, problems)
        create_missing_records(config, self.context.events)
        follow_configuration(self.context, attempt)
        check_formulas(self.context, problems)  # last, since a slow spreadsheet can hold it up
        return Step(None)

    def _wake_drain(self, source: str, since: float) -> None:
        """Make sure of a task for pending events. Those that are not yet late may have one."""
        if self.context.now() - since < self.context.config.tuning.max_delay_seconds:
            self.engine.wakeups.wake_after_delay(drain_job(source), since)
        else:
            self.engine.wakeups.wake(drain_job(source))

    def _open_problems(self, found: list[Found]) -> None:
        for subject, problem in found:
            rest = self.checks.day if problem.cause in REFUSALS else 0
            self.context.problems.open(subject, problem, rest)

    def _clear_problems(self, before: list[Problem], found: list[Found]) -> None:
        """Clear the problems that an earlier sweep found, and this one has not."""
        still_found = {(subject, problem.cause) for subject, problem in found}
        for old in before:
            if old.cause not in CAUSES or (old.subject, old.cause) in still_found:
                continue
            if old.cause == "events_held" and self.context.checkpoints.read(REPLAY).state.running:
                continue  # events that are being replayed may be held again
            self.context.problems.clear(old.subject, old.cause)

    def _revive_jobs(self, problems: list[Problem]) -> None:
        """Repair each job's checkpoint, and wake the jobs that have lost their task."""
        for job, lease in self.context.checkpoints.all():
            self.context.checkpoints.repair(job, lease)
            is_another = job in self._configured and job != self.name
            if is_another or not kind_of(job).live:
                causes = [problem.cause for problem in problems if problem.subject == job]
                self.engine.revive(job, lease, causes)

    def _clear_job_problems(self, problems: list[Problem]) -> None:
        """Clear the problems of jobs that have left, and the sweep's own.

        That the sweep has come this far shows that its own problem is over.
        """
        for problem in problems:
            if problem.subject == self.name or self._has_left(problem.subject):
                self.context.problems.clear(problem.subject, problem.cause)

    def _has_left(self, job: str) -> bool:
        """Return whether a job that would clear its own problem is no longer configured."""
        return kind_of(job).retries and job not in self._configured

    def _inspect_again(self, found: list[Found]) -> None:
        """Start an inspection of each spreadsheet whose problem may have been mended."""
        seconds = (INSPECTION_SWEEPS - 0.5) * self.context.config.tuning.sweep_seconds
        for spreadsheet, problem in found:
            if problem.cause in INSPECTED:
                self._refresh(inspection_job(spreadsheet), seconds)

    def _refresh(self, job: str, least_seconds: float) -> None:
        """Start a job, if its last run was long enough ago.

        Only reading a tab tells whether a person has changed it, so the job decides what to write.
        """
        last = self.context.checkpoints.read(job).state
        rows_read = last.counts.get("rows", 0) + last.counts.get("passed_over", 0)
        rows_read += last.counts.get("read_in_archives", 0)
        # The extra half keeps the gap from ending just as a sweep starts.
        sweeps = rows_read // ROWS_A_SWEEP + 0.5
        if last.stopped:
            least_seconds = RETRY_SECONDS
        gap = max(sweeps * self.context.config.tuning.sweep_seconds, least_seconds)
        if not last.running and self.context.now() >= last.started_at + gap:
            self.context.control.start(job)
