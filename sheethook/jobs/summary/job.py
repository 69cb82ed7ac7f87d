"""Summarize: adds a tab's present rows up, a block at a time, and replaces the summary's tab."""

from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import NonNegativeInt

from sheethook.config.dashboards import dashboard_of
from sheethook.config.summaries import Summary
from sheethook.config.summary_plan import SummaryPlan
from sheethook.engine.job import Attempt, Cursor, Job, Step, cursor_of, read_cursor
from sheethook.engine.kinds import dashboard_job
from sheethook.errors import NeedsPerson, TryLater, Wait
from sheethook.jobs.summary import history
from sheethook.jobs.summary.archived import ArchivedRows, Recount
from sheethook.jobs.summary.blocks import CountedBlock, Reading, count_block, distinct_count
from sheethook.jobs.summary.render import lay_out, panel_of
from sheethook.jobs.summary.result import Result, finish
from sheethook.jobs.summary.tab import OpenTab, TabLoader, is_blank
from sheethook.jobs.summary.tally import OpenTally
from sheethook.sheet import generated, notices
from sheethook.sheet.time_zone import zone_of
from sheethook.sheet.writer import WriterSession
from sheethook.store.panels import Panel, Panels
from sheethook.store.snapshots import Snapshots
from sheethook.store.tallies import BlockTallies, Tally
from sheethook.tables.archive.moving import end_move
from sheethook.values import times

MAX_RESTARTS = 5  # after which the tab is taken to be in use, and the next refresh tries again


class Position(Reading):
    """How far a run has come through the archives that it must read, and then down the tab."""

    restarts: NonNegativeInt = 0  # how often the run has started again
    moves: NonNegativeInt | None = None  # to the archives, when it began
    recount: Recount | None = None
    recounted: list[str] = []  # the archives that it has read


@dataclass(frozen=True)
class Summarize(Job):
    """The job that writes one summary's tab."""

    # The tally that this instance stored last, by its name. The next block is added to it, since
    # making each block's groups anew, and merging them, would take as long as counting its rows.
    _kept: dict[str, OpenTally] = field(default_factory=dict, init=False, compare=False)

    @property
    def settings(self) -> Summary:
        return self.context.config.summaries[self.subject]

    @property
    def fingerprint(self) -> str:
        return self.context.config.fingerprint

    @property
    def spreadsheet(self) -> str:
        return self.context.config.spreadsheet_for(self.settings.tab, self.settings.spreadsheet)

    def step(self, cursor: Cursor, attempt: Attempt) -> Step:
        """Count one block of rows. After the last, write the summary's tab."""
        position = read_cursor(cursor, Position)
        try:
            with self.context.sheet(self.spreadsheet, attempt) as session:
                step = self._go_on(session, position)
        except NeedsPerson as problem:
            self._tell_readers(problem, attempt)
            raise
        if step.problem:
            self._tell_readers(step.problem, attempt)
        return step

    def _go_on(self, session: WriterSession, position: Position) -> Step:
        tab = TabLoader(self.context, self.subject, self.spreadsheet).load(session)
        if tab is None:
            self._withdraw(session)
            return Step(None)
        if tab.archives is None:
            return self._count_block(session, tab, position, None)
        end_move(tab.archives)
        moves = tab.archives.known.moves
        if position.moves not in (None, moves):
            return self._start_again(position)
        position.moves = moves
        if session.read_layout().tabs.get(tab.reader.tab.sheet_id) != tab.reader.tab:
            return Step(cursor_of(position))  # the end of a move has changed it
        archived = ArchivedRows(tab.archives, self.subject, tab.plan)
        if not (position.row or position.recount):
            position.recount = archived.next_recount(position.recounted)
        if position.recount:
            return self._count_archived(archived, position.recount, position)
        return self._count_block(session, tab, position, archived)

    def _tell_readers(self, problem: NeedsPerson, attempt: Attempt) -> None:
        """Say on the summary's own tab that it has failed. A dashboard finds that out itself."""
        if self.settings.on or problem.cause == "charts_refused":  # which spares the figures
            return
        # The problem is reported all the same, and the next refresh tries again.
        with (
            suppress(NeedsPerson, TryLater, Wait),
            self.context.writer.lease(self.spreadsheet, attempt.deadline) as session,
        ):
            notices.mark_stale(session, self.subject, problem.fix)

    def _withdraw(self, session: WriterSession) -> None:
        """Disown any earlier figures, since the table has no tab, or no longer has one."""
        title = dashboard_of(self.context.config, self.subject)
        if title is None:
            notices.mark_stale(session, self.subject, f'There is no tab "{self.settings.tab}".')
        elif Panels(self.context.db, title).save(Panel(self.subject)):
            self.context.control.start(dashboard_job(title))

    def _count_archived(self, archived: ArchivedRows, recount: Recount, position: Position) -> Step:
        """Tally the next rows of an archive."""
        counted = archived.count_block(recount)
        if counted is None:
            return self._start_again(position)
        position.recount, rows = counted
        if position.recount.is_done:
            position.recount = None
            position.recounted.append(recount.archive)
        return Step(cursor_of(position), {"read_in_archives": rows})

    def _count_block(
        self,
        session: WriterSession,
        tab: OpenTab,
        position: Position,
        archived: ArchivedRows | None,
    ) -> Step:
        """Tally the next rows, and then save that tally or publish the whole."""
        stored = BlockTallies(self.context.db, self.subject)
        so_far, reading = self._take_kept(stored, position)
        block: CountedBlock | None = CountedBlock(Tally(), Reading(), is_last=True)
        if not is_blank(tab.reader):
            block = count_block(tab.reader, tab.plan, zone_of(session), reading, so_far)
        if block is None:
            return self._start_again(position)
        if not block.is_last:
            try:
                name = stored.save(block.tally)
            except NeedsPerson:
                if reading.tallies == position.tallies:
                    raise
                return Step(cursor_of(position))  # the block may fit in a tally of its own
            if not distinct_count(tab.plan):  # whose hashes would be stored again and again
                self._kept[name] = so_far
            block.after.tallies.append(name)
            after = position.model_copy(update=dict(block.after))
            return Step(cursor_of(after), progress=after.row / tab.reader.tab.row_count)

        earlier = stored.merged(block.after.tallies)
        in_archives = archived.whole() if archived else (Tally(), [])
        if earlier is None or in_archives is None:
            return self._start_again(position)
        block.tally.put_after(earlier)
        step = self._publish(session, tab, block.tally, *in_archives)
        if position.tallies or position.restarts:
            stored.discard()
        return step

    def _take_kept(self, stored: BlockTallies, position: Position) -> tuple[OpenTally, Reading]:
        """Return the tally to add to, and a reading that names only the tallies before it.

        It is no longer kept, so a block that fails cannot leave some of its rows in it.
        """
        kept = self._kept.pop(position.tallies[-1], None) if position.tallies else None
        self._kept.clear()
        if kept and stored.has(position.tallies[-1]):
            return kept, position.model_copy(update={"tallies": position.tallies[:-1]})
        return OpenTally(), position.model_copy(deep=True)

    def _start_again(self, position: Position) -> Step:
        """Go back to the top, since some rows may have been counted twice, or never."""
        if position.restarts >= MAX_RESTARTS:
            BlockTallies(self.context.db, self.subject).discard()
            fix = f'The tab "{self.settings.tab}" kept being rearranged, so the summary is stale.'
            return Step(None, problem=NeedsPerson("tab_unsettled", fix))
        return Step(cursor_of(Position(restarts=position.restarts + 1)))

    def _publish(
        self,
        session: WriterSession,
        tab: OpenTab,
        tally: Tally,
        archived: Tally,
        footnotes: list[str],
    ) -> Step:
        """Show the summary of the tab's rows and the archived ones, and end the run."""
        counts = {"rows": tally.rows, "passed_over": tally.passed_over, "archived": archived.rows}
        tally.merge(archived)
        result = self._result(session, tab.plan, tally, [*tab.left_out, *footnotes])
        counts["groups"] = len(tally.buckets)
        counts["not_counted"] = tally.uncounted
        counts["refreshed"] = self._show(session, tab.plan, result)
        return Step(None, counts)

    def _show(self, session: WriterSession, plan: SummaryPlan, result: Result) -> bool:
        """Write the summary's tab, or pass it to its dashboard. Return whether it has changed."""
        title = dashboard_of(self.context.config, self.subject)
        if title is None:
            return generated.replace(session, lay_out(self.subject, plan, result))
        changed = Panels(self.context.db, title).save(panel_of(self.subject, plan, result))
        self.context.control.start(dashboard_job(title))
        return changed

    def _result(
        self, session: WriterSession, plan: SummaryPlan, tally: Tally, left_out: list[str]
    ) -> Result:
        """Return the finished summary, after storing this period's snapshot if it keeps them."""
        if self.settings.snapshot:
            today = times.local_day(self.context.now(), zone_of(session))
            snapshots = Snapshots(self.context.db, self.subject)
            snapshot = history.snapshot_of(plan, tally, today)
            snapshots.save(snapshot)
            grouped = history.over_time(plan, snapshot, snapshots.newest_first())
        else:
            grouped = history.at_present(plan, tally)
        return finish(plan, grouped, tally, left_out)
