"""The private function: runs the job that a task or a schedule names."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from random import Random

from pydantic import BaseModel, Field, ValidationError

from sheethook.apis.client import Apis
from sheethook.clock import Clock
from sheethook.cloud.drive import Drive
from sheethook.cloud.firestore import Database
from sheethook.cloud.http import Http
from sheethook.cloud.sheets import Sheets
from sheethook.config.schema import Config
from sheethook.engine import kinds
from sheethook.engine.alerts import Alerts
from sheethook.engine.checkpoints import Checkpoints
from sheethook.engine.context import JobContext
from sheethook.engine.control import Control
from sheethook.engine.job import Attempt, Cursor, Job, Step
from sheethook.engine.runner import Runner
from sheethook.engine.wakeups import Wakeups
from sheethook.errors import NeedsPerson, TryLater, Wait
from sheethook.logs import log
from sheethook.senders.http_messages import Reply, json_reply, unavailable
from sheethook.sheet.quota import Quota
from sheethook.sheet.writer import Writer
from sheethook.store import doctor
from sheethook.store.events import Events
from sheethook.store.tokens import StoredTokens


class Task(BaseModel):
    """The body of a task or a schedule.

    It only points at work: the receiver can create tasks, and must not be able to aim the worker.
    """

    job: str = Field(max_length=200)
    run: str | None = None
    step: int = 0
    scheduled: bool = False
    checkup: str | None = Field(default=None, pattern="^[0-9a-f]{16}$")
    trials: bool = False
    live: bool = False
    tabs: bool = False


@dataclass(frozen=True)
class Worker:
    """One instance of the private function."""

    config: Config
    folder: Path  # of the configuration, beside which are the owner's custom jobs
    environ: Mapping[str, str]
    db: Database
    wakeups: Wakeups
    sheets: Sheets
    drive: Drive
    http: Http
    clock: Clock
    random: Random
    _jobs: dict[str, Job] = field(default_factory=dict, init=False)  # those built so far

    def handle(self, body: bytes) -> Reply:
        """Run a task.

        The queue retries anything but 200, and slows down, so a job's own troubles are 200.
        """
        try:
            task = Task.model_validate_json(body)
        except ValidationError:
            task = Task(job="")
        try:
            return self._run(task)
        except (TryLater, Wait) as error:
            log.warning("task_failed", job=task.job, reason=str(error))
        except NeedsPerson as problem:
            log.error("task_failed", job=task.job, cause=problem.cause, message=problem.fix)
        return unavailable("the job could not save its place or arrange its next task")

    def _run(self, task: Task) -> Reply:
        if task.scheduled and task.job in doctor.SCHEDULES:
            doctor.note_schedule(self.db, task.job, self.clock.now())
        is_configured = task.job in self._configured
        is_long = kinds.is_long(task.job)
        if task.checkup:
            self._answer_doctor(task.checkup, task)
        elif is_configured and is_long and task.scheduled:
            self._context.control.start(task.job)
        elif is_configured or is_long:
            self._invoke(task)
        else:  # the sweep reports the events of a source that has gone
            log.warning("task_unknown", scheduled=task.scheduled)
            return json_reply({"error": "no such job"})
        return json_reply({"job": task.job})

    def _answer_doctor(self, request: str, task: Task) -> None:
        # Imported here, as each job is, so that a worker holds only the code that it runs.
        from sheethook.jobs.doctor.checks import WorkerChecks

        checks = WorkerChecks(self.config, self._writer, self.drive)
        if task.tabs:
            report = checks.tab_headers()
        else:
            report = checks.run(trials=task.trials, live=task.live)
        doctor.answer(self.db, request, report)

    def _invoke(self, task: Task) -> None:
        continuing = (task.run, task.step) if task.run else None
        self._runner.invoke(self._job(task.job), continuing)
        if self._runner.problems.has_posted:
            Alerts(self._context).deliver()

    def _job(self, name: str) -> Job:
        """Return a job, built at its first use. It is kept, since some remember what they read."""
        if name not in self._configured:
            return _Unknown(self._context, name)
        if name not in self._jobs:
            kind, subject, dry_run = self._configured[name]
            job_class = resolve_name(f"sheethook.jobs.{kind.job_class}")
            context = self._context if kind.live else self._long_context(name)
            self._jobs[name] = job_class(context, name, subject, dry_run)
        return self._jobs[name]

    @cached_property
    def _configured(self) -> dict[str, kinds.ConfiguredJob]:
        return kinds.configured(self.config)

    @cached_property
    def _quota(self) -> Quota:
        limit = self.environ.get("SHEETHOOK_SHEETS_QUOTA") or self.config.tuning.sheets_quota
        return Quota(self.clock, int(limit))

    @cached_property
    def _writer(self) -> Writer:
        """The writer of whoever takes no turns at the quota. Its calls are still counted."""
        sheets = self.sheets.with_call_hook(self._quota.share("", is_live=False).spend)
        return Writer(self.db, sheets, self.clock, self.random, self.config.tuning)

    @cached_property
    def _runner(self) -> Runner:
        account = self.environ.get("SHEETHOOK_WORKER", "")
        checkpoints = Checkpoints(self.db, self.clock, self.random, self.config.tuning, account)
        return Runner(checkpoints, self.wakeups)

    @cached_property
    def _context(self) -> JobContext:
        events = Events(self.db, self.random)
        control = Control(self._runner.checkpoints, self.wakeups)
        tokens = StoredTokens(self.db, self.clock, self.random, self.config.tuning.lease_seconds)
        apis = Apis(self.config.auth, self.environ, self.http, tokens)
        return JobContext(
            self.config,
            self.folder,
            self.environ,
            events,
            self._writer,
            self._quota,
            control,
            apis,
            self.drive,
        )

    def _long_context(self, job: str) -> JobContext:
        """Return the context of a long job, whose writer has the job's share of the quota."""
        share = self._quota.share(job, is_live=False)
        return replace(self._context, writer=self._writer.for_share(share))


class _Unknown(Job):
    """A job that the configuration lacks. It fails its run, so that nobody waits on it."""

    def step(self, cursor: Cursor, attempt: Attempt) -> Step:
        fix = "The worker's configuration lacks this job. Deploy, or start sheethook dev again."
        return Step(None, problem=NeedsPerson("job_unknown", fix))
