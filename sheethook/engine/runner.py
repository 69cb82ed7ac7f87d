"""Runs any job as a chain of time-bounded invocations, with a checkpoint after each block."""

from collections import Counter
from collections.abc import Iterable

from sheethook.engine.checkpoints import Checkpoints
from sheethook.engine.job import Attempt, BadCursor, Job, Step
from sheethook.engine.kinds import kind_of
from sheethook.engine.wakeups import Wakeups
from sheethook.errors import NeedsPerson, TryLater, Wait
from sheethook.logs import describe, log
from sheethook.store.checkpoints import Checkpoint
from sheethook.store.leases import Lease, LeaseLost

MAX_FAILURES = 12  # in a row, of a long job: about a quarter of an hour with the default tuning
NEW_SECONDS = 10  # for so long a run is new, which is enough for a small file to get its rows


class Runner:
    """The runner of jobs. It holds a job's lease, calls its steps, and arranges what is next."""

    def __init__(self, checkpoints: Checkpoints, wakeups: Wakeups) -> None:
        self.checkpoints = checkpoints
        self.wakeups = wakeups
        self.problems = checkpoints.problems
        self._clock = checkpoints.clock
        self._tuning = checkpoints.tuning

    def invoke(self, job: Job, continuing: tuple[str, int] | None = None) -> None:
        """Carry the job on. This raises only if it could not arrange for what comes next.

        `continuing` is the run and the step that the task names, if it is a continuation.
        """
        started = self._clock.now()
        lease = self.checkpoints.read(job.name)
        self.checkpoints.repair(job.name, lease, restart=job.restarts)
        saved = lease.state
        if not saved.running and (continuing or not kind_of(job.name).live):
            return
        if continuing and continuing != (saved.run, saved.step):
            # We may have died between the checkpoint and its task.
            self.wakeups.wake(job.name, saved.not_before)
            return
        is_at_rest = not saved.running and not saved.problem
        if is_at_rest and job.is_idle(rested=started - saved.updated_at):
            return
        saved = self._starting_point(job, saved, started)
        if lease.taken:
            self._wait_for_holder(job.name, lease, saved)
            return
        if started < saved.not_before:
            self.wakeups.wake(job.name, saved.not_before)
            return
        fingerprint = job.fingerprint if saved.fingerprint is None else saved.fingerprint
        begin = lease.stage if is_at_rest and job.takes_turns else lease.save
        try:
            begin(saved.but(fingerprint=fingerprint, updated_at=started))
            with lease.released_on_error():
                self._run(job, lease, started)
        except LeaseLost:
            lease.give_back()
            self.wakeups.wake_soon(job.name)

    def revive(self, name: str, lease: Lease[Checkpoint], open_causes: Iterable[str]) -> None:
        """Tidy up after a worker that died, or a task that was lost."""
        if lease.taken:
            return
        if lease.state.running:
            self.wakeups.wake(name, lease.state.not_before)
        for cause in open_causes:
            if cause != lease.state.problem:  # opened, but the checkpoint never heard of it
                self.problems.clear(name, cause)

    def _starting_point(self, job: Job, saved: Checkpoint, started: float) -> Checkpoint:
        """Return the checkpoint from which this invocation goes on."""
        if not saved.running:
            return self.checkpoints.new_run(saved)
        if saved.fingerprint is None:  # whoever asked for the run may have had a wrong clock
            return saved.but(started_at=started)
        if _is_stale(saved, job) and job.restarts and not saved.request:
            return saved.but(cursor={}, counts={}, fingerprint=None, failures=0, not_before=0)
        return saved

    def _wait_for_holder(self, name: str, lease: Lease[Checkpoint], saved: Checkpoint) -> None:
        """Arrange the next look at a job whose lease another worker has."""
        age = max(self._clock.now() - saved.started_at, lease.silent_seconds)
        if age < self._tuning.window_seconds:
            self.wakeups.wake_soon(name)  # most runs are one short block
        else:
            self.wakeups.wake(name, max(saved.not_before, lease.look_again_at))

    def _run(self, job: Job, lease: Lease[Checkpoint], started: float) -> None:
        """Do blocks until the run ends, fails or pauses, or the next might overrun the budget."""
        slowest = 0.0
        while True:
            began = self._clock.now()
            step = self._try_step(job, lease, started)
            if step is None:
                self._wake_if_running(job.name, lease.state)
                return
            saved = self._after_step(job.name, lease.state, step)
            slowest = max(slowest, self._clock.now() - began)
            is_spent = self._clock.now() + slowest >= started + self._tuning.budget_seconds
            if is_spent or step.pause or not saved.running:
                break
            lease.save(saved)
            _log_checkpoint(job.name, saved)

        lease.release(saved)
        _log_checkpoint(job.name, saved)
        if step.pause:
            self._wake_if_running(job.name, saved)
        elif saved.running:
            self.wakeups.resume(job.name, saved.run, saved.step)
            log.info("job_continued", job=job.name, run=saved.run, step=saved.step)

    def _try_step(self, job: Job, lease: Lease[Checkpoint], started: float) -> Step | None:
        """Do one block. If it fails, record that, release the lease, and return None."""
        try:
            return self._step(job, lease.state, started)
        except BadCursor:
            self.checkpoints.set_aside(job.name, lease, restart=job.restarts)
        except Exception as error:
            lease.release(self._after_failure(job.name, lease.state, error))
        return None

    def _step(self, job: Job, saved: Checkpoint, started: float) -> Step:
        if _is_stale(saved, job):
            raise _changed(job.name, saved)
        deadline = started + self._tuning.invocation_seconds
        parked = saved.problem is not None
        attempt = Attempt(saved.run, saved.started_at, deadline, saved.failures, parked)
        return job.step(saved.cursor or {}, attempt)

    def _wake_if_running(self, name: str, saved: Checkpoint) -> None:
        """Arrange the end of a wait. A new run of a long job looks often, since most are short."""
        if not saved.running:
            return
        is_new = max(saved.not_before, self._clock.now()) < saved.started_at + NEW_SECONDS
        if is_new and not saved.failures and not kind_of(name).live:
            self.wakeups.wake_soon(name, saved.not_before)
        else:
            self.wakeups.wake(name, saved.not_before)

    def _after_step(self, name: str, saved: Checkpoint, step: Step) -> Checkpoint:
        """Return the checkpoint that follows a block."""
        saved = saved.but(
            step=saved.step + 1,
            cursor=step.cursor,
            request="" if step.cursor is None else saved.request,
            counts=dict(Counter(saved.counts) + Counter(step.counts)),
            progress=saved.progress if step.progress is None else step.progress,
            message="",
            updated_at=self._clock.now(),
            not_before=self._clock.now() + step.pause if step.pause else 0,
        )
        return self._with_outcome(name, saved, step)

    def _with_outcome(self, name: str, saved: Checkpoint, step: Step) -> Checkpoint:
        """Open or clear the job's problem as the block calls for, and note it in the checkpoint."""
        if step.problem and not step.alerts:
            return saved.but(stopped="failed", message=step.problem.fix)
        if step.problem:
            return self._report(name, saved, step.problem)
        if step.cursor is None or (step.counts and kind_of(name).live):
            if saved.problem:
                self.problems.clear(name, saved.problem)
            return saved.but(problem=None, failures=0)
        if kind_of(name).live:  # it has got nothing done, so its trouble may not be over
            return saved
        return saved.but(failures=0)

    def _after_failure(self, name: str, saved: Checkpoint, error: Exception) -> Checkpoint:
        """Return the checkpoint that follows an error: a wait, a back-off or a problem."""
        now = self._clock.now()
        if isinstance(error, Wait):
            log.info("job_waiting", job=name, reason=str(error))
            return saved.but(not_before=error.until, message=str(error), updated_at=now)
        delay = self._backoff(saved.failures)
        if isinstance(error, TryLater) and (kind_of(name).live or saved.failures < MAX_FAILURES):
            delay = max(delay, error.after)
            saved = saved.but(message=str(error))
            log.warning("job_backing_off", job=name, reason=str(error), seconds=round(delay, 1))
        else:
            saved = self._report(name, saved, _as_problem(name, error))
        return saved.but(not_before=now + delay, failures=saved.failures + 1, updated_at=now)

    def _backoff(self, failures: int) -> float:
        longest = self._tuning.window_seconds * 2.0 ** min(failures, 20)
        jitter = self.checkpoints.random.uniform(0.5, 1)
        return min(longest, self._tuning.max_backoff_seconds) * jitter

    def _report(self, name: str, saved: Checkpoint, problem: NeedsPerson) -> Checkpoint:
        """Open a job's problem. A live job is tried again. A long one stops, with its cursor."""
        self.problems.open_for_job(name, problem)
        if saved.problem not in (None, problem.cause):
            self.problems.clear(name, str(saved.problem))
        message = f"{problem.fix} ({problem.detail})" if problem.detail else problem.fix
        stopped = None if kind_of(name).live else "failed"
        return saved.but(problem=problem.cause, message=message, stopped=stopped)


def _log_checkpoint(name: str, saved: Checkpoint) -> None:
    cursor = None
    if saved.cursor is not None:
        cursor = dict(saved.cursor)
        cursor.pop("private", None)
        for bits in ("seen", "seen_before"):  # one for each record of a list
            cursor.pop(bits, None)
    shown = saved.model_dump(include={"run", "step", "counts"})
    log.info("checkpoint", job=name, cursor=cursor, **shown)


def _is_stale(saved: Checkpoint, job: Job) -> bool:
    """Return whether the job's settings have changed since the run began."""
    return saved.fingerprint not in (None, job.fingerprint)


def _changed(name: str, saved: Checkpoint) -> NeedsPerson:
    """Return the problem of a run whose settings have changed, and which cannot start again."""
    advice = f"To start from the beginning, run: sheethook jobs restart {name}"
    if saved.request:  # which a restart would drop
        advice = "Run its command again, with the same options."
    fix = f"Its settings changed in mid-run, so it cannot safely carry on. {advice}"
    return NeedsPerson("job_changed", fix)


def _as_problem(name: str, error: Exception) -> NeedsPerson:
    if isinstance(error, NeedsPerson):
        return error
    if isinstance(error, TryLater):
        fix = f"It kept failing: {error}. Once that is over, run: sheethook jobs resume {name}"
        return NeedsPerson("job_gave_up", fix)
    log.warning("job_crashed", job=name, **describe(error))
    fix = "This is a fault in sheethook. Nothing is lost. Report the job_crashed log line."
    return NeedsPerson("job_crashed", fix, type(error).__name__)
