"""Opens and clears problems, and decides which of those changes the owner is alerted to."""

from datetime import UTC, datetime

from sheethook.clock import Clock
from sheethook.cloud.firestore import Database
from sheethook.engine.kinds import RECONCILE, SWEEP, after_colon, drain_job, kind_of
from sheethook.errors import NeedsPerson
from sheethook.logs import log
from sheethook.store import problems
from sheethook.store.first_write import has_written
from sheethook.store.problems import SUBJECT_KINDS, Problem, SubjectKind

FRESH_SECONDS = 3600  # after this, a stopped job's problem no longer speaks for the present
FIRST_SHARE_SECONDS = 3600  # an owner's time to share a new spreadsheet, before that is an alarm


def is_rechecked(problem: Problem) -> bool:
    """Return whether a problem clears by itself when its cause goes. A stopped job's does not."""
    return problem.kind != "job" or kind_of(problem.subject).retries


def in_words(problem: Problem, name: str) -> str:
    """Return a problem's subject or place as an owner knows it, who never names these two jobs."""
    if problem.kind != "job":
        return name
    if name == SWEEP:
        return "the routine check"
    if name == drain_job(after_colon(name)):
        return f"source {after_colon(name)}"
    return name


class Problems:
    """The problems, one for each cause and subject. An alert is logged, and left in the outbox."""

    def __init__(self, db: Database, clock: Clock, account: str = "") -> None:
        self._db = db
        self._clock = clock
        self._account = account
        self.has_posted = False  # an alert, since whoever delivers the outbox last looked

    def get(self, subject: str, cause: str) -> Problem | None:
        return problems.get(self._db, subject, cause)

    def current(self) -> list[Problem]:
        """Return the open problems, the oldest first."""
        return sorted(problems.all_open(self._db), key=lambda problem: problem.opened)

    def open(self, subject: str, need: NeedsPerson, rest_seconds: float = 0) -> None:
        """Open a problem that is no job's own. Its alert waits until so long after the last."""
        self._open(SUBJECT_KINDS.get(need.cause, "other"), subject, need, rest_seconds)

    def open_for_job(self, job: str, need: NeedsPerson) -> None:
        """Open the problem that a job's checkpoint is about to name."""
        self._open("job", job, need, 0)

    def clear(self, subject: str, cause: str) -> None:
        """Close a problem if it is open. The last of those that shared an alert says all clear."""
        known = self.get(subject, cause)
        if known is None or not known.open:
            return
        others = self._sharing_alert_with(known)
        if is_rechecked(known) and not any(map(is_rechecked, others)):
            # These are of stopped jobs, which cannot find out that the cause has gone.
            while others:
                self._close(others.pop())
        alert = None
        if known.needs_person and known.is_told and not others:
            alert = f"All clear for {in_words(known, known.about)} ({cause})."
            log.info(
                "problem_cleared", cause=cause, subject=subject, about=known.about, message=alert
            )
        self._close(known, alert)

    def _open(
        self, kind: SubjectKind, subject: str, need: NeedsPerson, rest_seconds: float
    ) -> None:
        known = self.get(subject, need.cause)
        now = self._now()
        problem = Problem(
            cause=need.cause,
            subject=subject,
            kind=kind,
            about=need.about or subject,
            fix=problems.naming_account(need.fix, self._account),
            detail=need.detail,
            opened=now,
        )
        is_stored = False
        if known and known.open:
            problem.opened = known.opened
            problem.told = known.told
            is_stored = known.fix == problem.fix
        elif known and rest_seconds:
            problem.told = known.told

        if _is_alert_due(problem, now, rest_seconds) and not self._awaits_first_share(problem):
            problem.told = now
            self._save(problem, self._announce(problem))
        elif not is_stored:
            self._save(problem)

    def _awaits_first_share(self, problem: Problem) -> bool:
        """Return whether this is only a new spreadsheet that its owner is about to share.

        Its alert can wait only if the job meets it again by itself, as reconcile does each night.
        """
        comes_again = is_rechecked(problem) or problem.subject == RECONCILE
        if problem.cause != "sheet_denied" or problem.spreadsheet is None or not comes_again:
            return False
        if (self._now() - problem.opened).total_seconds() >= FIRST_SHARE_SECONDS:
            return False
        if any(other.is_told for other in self._sharing_alert_with(problem)):
            return False
        return not has_written(self._db, self._clock, problem.spreadsheet)

    def _announce(self, problem: Problem) -> str | None:
        """Log a problem and return its alert, unless the alert of another has said as much."""
        others = self._sharing_alert_with(problem)
        if any(other.is_told and self._is_fresh(other) for other in others):
            return None
        # Logged first: a second line after a failed commit is better than none.
        log.error(
            "problem_opened",
            cause=problem.cause,
            subject=problem.subject,
            about=problem.about,
            message=problem.fix,
        )
        for other in others:
            if not other.is_told:  # so that whichever clears last says all clear
                self._save(other.model_copy(update={"told": problem.told}))
        return f"{in_words(problem, problem.about)} ({problem.cause}): {problem.fix}"

    def _sharing_alert_with(self, problem: Problem) -> list[Problem]:
        """Return the open problems of other subjects that have the same cause in the same place."""
        alike = problems.open_alike(self._db, problem.cause, problem.about)
        return [other for other in alike if other.subject != problem.subject]

    def _is_fresh(self, problem: Problem) -> bool:
        age = (self._now() - problem.opened).total_seconds()
        return is_rechecked(problem) or age < FRESH_SECONDS

    def _close(self, problem: Problem, alert: str | None = None) -> None:
        self._save(problem.model_copy(update={"open": False, "cleared": self._now()}), alert)

    def _save(self, problem: Problem, alert: str | None = None) -> None:
        if alert:
            self.has_posted = True
        problems.save(self._db, problem, alert, self._clock.now())

    def _now(self) -> datetime:
        return datetime.fromtimestamp(self._clock.now(), UTC)


def _is_alert_due(problem: Problem, now: datetime, rest_seconds: float) -> bool:
    if problem.told is None:
        return True
    return not problem.is_told and (now - problem.told).total_seconds() >= rest_seconds
