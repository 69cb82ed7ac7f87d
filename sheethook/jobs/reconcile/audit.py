"""Compares one block of a table's register with the sheet, and mends what it may."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sheethook.config.tables import Table
from sheethook.engine.context import JobContext
from sheethook.jobs.reconcile.cells import CellCheck
from sheethook.jobs.reconcile.duplicates import Duplicates
from sheethook.jobs.reconcile.keyless import keyless_conflicts
from sheethook.jobs.reconcile.missing import MissingRows
from sheethook.jobs.reconcile.outcomes import AGAIN, UNRESOLVED, Outcome, RepairOption
from sheethook.sheet.finder import RowFinder
from sheethook.sheet.writer import WriterSession
from sheethook.store.plans import Plan
from sheethook.store.register import Block, Entry, Register
from sheethook.store.reports import Item, Report
from sheethook.tables.archive.tabs import Archives
from sheethook.tables.archive.upkeep import find_moved_by_hand
from sheethook.tables.closed_periods import is_closed
from sheethook.tables.locate import Located, TabRows, locate
from sheethook.tables.tab import TableTab

_ORPHANED = (
    "The earlier tab that held it was deleted. To put it in the present tab, "
    "run: sheethook reconcile --restore"
)


@dataclass(frozen=True)
class Progress:
    """How far one session has taken the audit of a table."""

    after: str | None  # the page to go on after, or None at the end
    counts: dict[str, int] = field(default_factory=dict)
    is_clean: bool = False  # a block was checked, and had nothing to mend or report


@dataclass(frozen=True)
class Audit:
    """One session's work on one block of a table's register."""

    context: JobContext
    tab: TableTab
    table: Table
    block: Block
    finder: RowFinder
    report: Report
    request: RepairOption | None

    @classmethod
    def run(
        cls,
        context: JobContext,
        session: WriterSession,
        table: Table,
        after: str,
        finder: RowFinder,
        report: Report,
        request: RepairOption | None,
    ) -> Progress:
        """Audit the block that follows the page `after`."""
        spreadsheet = context.config.spreadsheet_of(table.source)
        block = Register(context.db, spreadsheet, table.name).block(after)
        if block is None:
            return Progress(None)
        tab = TableTab.load(context.config, context.db, session, table)
        audit = cls(context, tab, table, block, finder, report, request)
        outcome = audit._check()
        if outcome.again:
            return Progress(after)

        block.entries[:] = [entry for entry in block.entries if not entry.recheck]
        if block.has_outgrown_a_page:
            # Its halves are read afresh, so what they will find again is not reported yet.
            audit._save([item for item in outcome.items if item.kind not in UNRESOLVED])
            return Progress(after)
        audit._save(outcome.items)
        counts = {"checked": len(block.entries), "left_out": audit._count_left_out()}
        return Progress(block.last_page, counts, is_clean=not outcome.items)

    def _check(self) -> Outcome:
        """Make the first repair that is due. Only a session with none reports what is left."""
        _drop_repeated_entries(self.block)
        located = self._locate()
        items: list[Item] = []
        for outcome in self._run_checks(located.tabs):
            if outcome.again:
                return AGAIN
            items += outcome.items
        for tab_rows in located.tabs:
            items += keyless_conflicts(self.table, tab_rows)
        items += self._report_orphans(located.orphans)
        return Outcome(items)

    def _locate(self) -> Located:
        """Find the tab that each of the block's rows is in, or belongs in."""
        entries = []
        for entry in self.block.entries:
            if self._is_here(entry):
                entries.append(entry)
        located = locate(self.tab, self.table, entries, self.finder, self._is_expected)
        if self.request == "restore":
            located.tabs[0].entries += located.orphans
            located = Located(located.tabs, orphans=[])
        self._expect_again(entries, located.tabs)
        self._mark_archived(entries, located.tabs)
        return located

    def _expect_again(self, entries: list[Entry], tabs: list[TabRows]) -> None:
        """Stop leaving out the rows that are back in a tab, or all rows under `--restore`."""
        found: set[str] = set()
        for tab_rows in tabs:
            found.update(tab_rows.found)
        for entry in entries:
            if entry.id in found or self.request == "restore" or not entry.is_left_out:
                entry.gone = False
                entry.dismissed = False

    def _mark_archived(self, entries: list[Entry], tabs: list[TabRows]) -> None:
        """Stop expecting the rows that have been moved to an archive, until they are back."""
        absent = []
        for entry in entries:
            if any(entry.id in tab_rows.found for tab_rows in tabs):
                entry.archived = False
            elif not entry.archived:
                absent.append(entry)
        archives = Archives(self.tab)
        archive_of = archives.of(entry.id for entry in absent)
        missing = []
        for entry in absent:
            if entry.id not in archive_of and self._is_expected(entry):
                missing.append(entry.id)
        archive_of |= find_moved_by_hand(archives, missing)
        for entry in absent:
            entry.archived = entry.id in archive_of

    def _run_checks(self, tabs: list[TabRows]) -> Iterator[Outcome]:
        """Run the checks one at a time, so that the caller can stop at the first that writes."""
        for tab_rows in tabs:
            yield self._check_copies(tab_rows)
        for tab_rows in tabs:
            yield self._check_absent(tab_rows, tabs)
        for tab_rows in tabs:
            yield self._check_cells(tab_rows)

    def _check_copies(self, tab_rows: TabRows) -> Outcome:
        """Deal with the ids that are in more than one row."""
        doubled = {row_id: rows for row_id, rows in tab_rows.found.items() if len(rows) > 1}
        if tab_rows.reader is None or not doubled:
            return Outcome()
        return Duplicates(tab_rows.reader, self.table, self.report).reduce(doubled)

    def _check_absent(self, tab_rows: TabRows, tabs: list[TabRows]) -> Outcome:
        """Deal with the rows that belong in this tab and are not there."""

        def is_expected_here(entry: Entry) -> bool:
            for other in tabs:
                if other is not tab_rows and other.has(entry.id):
                    return False
            return self._is_expected(entry)

        absent = []
        for entry in tab_rows.entries:
            if entry.id not in tab_rows.found and self._is_expected(entry):
                absent.append(entry)
        missing_rows = MissingRows(
            self.context, tab_rows.tab, self.table, self.report, self.request, is_expected_here
        )
        return missing_rows.restore(self.block, absent, tab_rows.reader, tab_rows.finder)

    def _check_cells(self, tab_rows: TabRows) -> Outcome:
        """Deal with the cells that are not as they were written."""
        if tab_rows.reader is None:
            return Outcome()
        check = CellCheck(
            self.context, self.table, self.report, self.block, tab_rows, tab_rows.reader
        )
        return check.run(self.request)

    def _report_orphans(self, orphans: list[Entry]) -> list[Item]:
        """Report the rows of a deleted earlier tab, which the owner may have archived."""
        items = []
        for entry in orphans:
            if self._is_expected(entry):
                entry.dismissed = self.request == "dismiss"
                kind = "dismissed" if entry.dismissed else "missing"
                items.append(Item(kind=kind, tab=self.table.label, id=entry.id, detail=_ORPHANED))
        return items

    def _save(self, items: Sequence[Item]) -> None:
        """Commit the block's entries together with the report's lines about them."""
        changes = [*self.block.rewritten(), *self.report.changes(items)]
        if changes:
            self.tab.session.write(Plan(changes=changes))

    def _count_left_out(self) -> int:
        """Return how many of the block's rows stay out of the tab by the owner's wish."""
        count = 0
        for entry in self.block.entries:
            if entry.is_left_out and self._is_open(entry):
                count += 1
        return count

    def _is_here(self, entry: Entry) -> bool:
        """Return whether the row belongs in the table's present tab.

        It does not if the table has since been pointed at another tab, and the old one remains.
        """
        if entry.tab == self.table.label:
            return True
        written_in = self.tab.session.tab(entry.tab, [])
        return written_in is None or written_in == self.tab.found

    def _is_open(self, entry: Entry) -> bool:
        """Return whether it is a row of this tab, from a period that the owner has not closed."""
        closed = is_closed(self.tab, self.table, entry.received_at, entry.dates)
        return self._is_here(entry) and not (entry.recheck or closed or entry.archived)

    def _is_expected(self, entry: Entry) -> bool:
        """Return whether the row counts as missing if no tab has it."""
        return self._is_open(entry) and (self.request == "restore" or not entry.is_left_out)


def _drop_repeated_entries(block: Block) -> None:
    """Keep only the latest entry of a row that was registered twice, as by an event and a file."""
    latest = {}
    for entry in block.entries:
        if not entry.recheck:
            latest[entry.id, entry.tab] = entry
    kept = []
    for entry in block.entries:
        if entry.recheck or latest[entry.id, entry.tab] is entry:
            kept.append(entry)
    block.entries[:] = kept
