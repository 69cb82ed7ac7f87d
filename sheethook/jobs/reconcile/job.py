"""Reconcile: runs the backfills, audits each table against its register, and drops old bodies."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, get_args

from pydantic import BaseModel, NonNegativeInt

from sheethook.config.tables import Table
from sheethook.engine.job import Attempt, Cursor, Job, Step, cursor_of, read_cursor
from sheethook.engine.kinds import ARCHIVE, backfill_job, inspection_job, summary_job
from sheethook.errors import NeedsPerson, Wait
from sheethook.jobs.lookups.starting import fill_every_table
from sheethook.jobs.reconcile import notices
from sheethook.jobs.reconcile.audit import Audit, Progress
from sheethook.jobs.reconcile.outcomes import RepairOption
from sheethook.sheet.finder import LatestFinder
from sheethook.store import expiry
from sheethook.store.events import State
from sheethook.store.reports import Item
from sheethook.tables.archive.tabs import Archives
from sheethook.tables.archive.upkeep import review_unlisted
from sheethook.tables.tab import TableTab

# The states of events whose bodies may go.
_FINISHED: tuple[State, ...] = ("written", "ignored", "split", "suppressed")
_DAY = 86_400
# Clean blocks share a lease and a layout. New rows wait meanwhile, so a session is kept short.
SESSION_BLOCKS = 4
SESSION_SECONDS = 3.5  # after which it begins no other block


class Private(BaseModel):
    """What the command asked for. A nightly run asks for nothing."""

    request: list[str] = []  # the command's options

    @property
    def option(self) -> RepairOption | None:
        """The one option that the command was given, if any."""
        for option in get_args(RepairOption):
            if option in self.request:
                chosen: RepairOption = option
                return chosen
        return None


class Position(BaseModel):
    """How far a run has come. It goes through the phases in this order."""

    phase: Literal["start", "backfills", "tables", "bodies"] = "start"
    table: NonNegativeInt = 0
    after: str = ""  # the last page of that table's register that is done with
    unchecked: list[str] = []  # sources, which keep their bodies until their tables can be checked
    hindrances: list[tuple[str, str]] = []  # the cause and subject of each such table's problem
    private: Private = Private()

    def to(self, **changes: object) -> Cursor:
        """Return the cursor of this position, with these fields changed."""
        return cursor_of(self.model_copy(update=changes))

    def next_table(self) -> Cursor:
        return self.to(table=self.table + 1, after="")


@dataclass(frozen=True)
class Reconcile(Job):
    """The job that checks each table's tab against its register."""

    _finder: LatestFinder = field(default_factory=LatestFinder)

    @property
    def fingerprint(self) -> str:
        return self.context.config.fingerprint

    def step(self, cursor: Cursor, attempt: Attempt) -> Step:
        position = read_cursor(cursor, Position)
        match position.phase:
            case "start":
                for job in self._backfills():
                    self.context.control.start(job)
                return Step(position.to(phase="backfills"))
            case "backfills":
                self._await_backfills(attempt)
                return Step(position.to(phase="tables"))
            case "tables":
                return self._audit_tables(position, attempt)
            case "bodies":
                return self._drop_old_data(position, attempt)

    def _backfills(self) -> list[str]:
        """Return the names of the backfills that are to run before the audit."""
        jobs = []
        for name, source in self.context.config.sources.items():
            if source.pull.before_reconcile:
                jobs.append(backfill_job(name))
        return jobs

    def _await_backfills(self, attempt: Attempt) -> None:
        """Raise Wait while a backfill is running, and then report those that stopped short."""
        items = []
        for job in self._backfills():
            saved = self.context.checkpoints.read(job).state
            if saved.running:
                raise Wait(f"waiting for {job}", saved.not_before)
            if saved.stopped:
                why = saved.message or saved.stopped
                items.append(Item(kind="unchecked", tab="", id=job, detail=why))
        self.context.report(self.name, attempt).add(items)

    def _audit_tables(self, position: Position, attempt: Attempt) -> Step:
        """Audit the next blocks of the present table, or go on to the next table or phase."""
        tables = list(self.context.config.tables.values())
        if position.table >= len(tables):
            return Step(position.to(phase="bodies", table=0, after=""))
        table = tables[position.table]
        try:
            done = self._audit_blocks(table, position, attempt)
        except NeedsPerson as problem:
            return self._skip_table(table, problem, position, attempt)
        progress = position.table / len(tables)
        if done.after is None:
            return Step(position.next_table(), done.counts, progress)
        return Step(position.to(after=done.after), done.counts, progress)

    def _audit_blocks(self, table: Table, position: Position, attempt: Attempt) -> Progress:
        """Take the lease, and audit the table's next block, and a few more while they are clean."""
        context = self.context
        finder = self._finder.of((attempt.run, table.name))
        report = context.report(self.name, attempt)
        request = position.private.option
        spreadsheet = context.config.spreadsheet_of(table.source)
        with context.sheet(spreadsheet, attempt) as session:
            session.focus_on_tables([table.label])
            if session.archived_tabs and not position.after:
                review_unlisted(Archives(TableTab.load(context.config, context.db, session, table)))
            end = context.now() + SESSION_SECONDS
            after = position.after
            counts: Counter[str] = Counter()
            for _ in range(SESSION_BLOCKS):
                done = Audit.run(context, session, table, after, finder, report, request)
                counts.update(done.counts)
                if done.after is None or not done.is_clean or context.now() >= end:
                    break
                after = done.after
                finder.mark_stale()
            return Progress(done.after, dict(counts))

    def _skip_table(
        self, table: Table, problem: NeedsPerson, position: Position, attempt: Attempt
    ) -> Step:
        """Report a table that cannot be checked until a person acts, and go on to the next."""
        item = Item(kind="unchecked", tab=table.label, id=table.name, detail=problem.fix)
        self.context.report(self.name, attempt).add([item])
        position.unchecked += table.sources
        position.hindrances.append((problem.cause, problem.about))
        return Step(position.next_table())

    def _drop_old_data(self, position: Position, attempt: Attempt) -> Step:
        """Drop one batch of old bodies or of expired documents. With none left, end the run."""
        before = attempt.started_at - _DAY * self.context.config.tuning.retention_days
        if dropped := self._drop_bodies(before, position.unchecked):
            return Step(position.to(), {"bodies_dropped": dropped})
        if expiry.drop(self.context.db, min(before, attempt.started_at - _DAY)):
            return Step(position.to())
        return self._conclude(position, attempt)

    def _drop_bodies(self, before: float, spared_sources: list[str]) -> int:
        """Drop one batch of the bodies that came before this time, and return how many."""
        events = self.context.events
        for state in _FINISHED:
            for source, oldest in events.oldest_by_source(state):
                if oldest >= before or source in spared_sources:
                    continue
                if dropped := events.expire(source, state, before):
                    return dropped
        return 0

    def _conclude(self, position: Position, attempt: Attempt) -> Step:
        """Start the jobs that follow it, tell the owner what was found, and end the run.

        The counts come from the report, since that is committed with each repair.
        """
        fill_every_table(self.context)
        for summary in self.context.config.summaries:
            self.context.control.start(summary_job(summary))
        for spreadsheet in self.context.config.all_spreadsheets:
            self.context.control.start(inspection_job(spreadsheet))
        if self.context.config.archived_tables:
            self.context.control.start(ARCHIVE)
        problems = self.context.problems
        counts = self.context.report(self.name, attempt).counts()
        notices.tell_of_repairs(problems, counts)
        notices.tell_of_scrambles(problems, counts)
        problem = notices.unresolved_problem(counts)
        if problem is None:
            return Step(None, counts)
        is_news = notices.is_news(problems, counts, position.hindrances)
        return Step(None, counts, problem=problem, alerts=is_news)
