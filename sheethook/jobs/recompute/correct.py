"""Writes corrections into their rows, other than cells that a person has filled or changed."""

from dataclasses import dataclass, field
from functools import cached_property

from sheethook.cloud.firestore import Change
from sheethook.config.tables import Table
from sheethook.jobs.recompute import report_lines
from sheethook.jobs.recompute.correct_row import RowCorrection
from sheethook.jobs.recompute.corrections import Correction, FoundCorrections
from sheethook.jobs.recompute.emptied import Emptied
from sheethook.jobs.recompute.ownership import Ownership
from sheethook.sheet import pinning
from sheethook.sheet.tab_reader import TabReader
from sheethook.sheet.writer import WriterSession
from sheethook.store import keys
from sheethook.store.plans import Edit, Plan
from sheethook.store.register import Block, checksums_of
from sheethook.store.reports import Item, Report
from sheethook.tables import rollover
from sheethook.tables.archive.moving import end_cut_move
from sheethook.tables.archive.tabs import Archives
from sheethook.tables.find import find_rows
from sheethook.tables.tab import TableTab
from sheethook.values.fields import Field


@dataclass
class _Write:
    """The edit of one tab that is yet to be sent, with the report's lines about it."""

    edit: Edit | None = None  # None if no cell is to change
    items: list[Item] = field(default_factory=list)


@dataclass(frozen=True)
class CellCorrector:
    """One write of a fill or a recompute. A dry run reports the same, and writes nothing."""

    tab: TableTab
    table: Table
    report: Report
    emptied: Emptied
    corrects: bool
    dry_run: bool

    def apply(self, block: Block, found: FoundCorrections) -> None:
        """Write the cells, and commit the register, the keys and the report with the last of them.

        A row may be in a tab that the owner has since replaced, and one write edits one tab.
        Only the search of the next tab shows whether a write is the last. That comes between the
        pinning and the write, so this does not use `edit_rows`.
        """
        waiting = {correction.entry.id: correction for correction in found.corrections}
        write = _Write()
        for tab in rollover.every_tab(self.tab):
            in_tab = self._take_rows_in(tab, waiting)
            while in_tab:
                if write.items or write.edit:
                    self._commit(self.tab.session, write, [])
                write = self._prepare(tab, in_tab)
        archives = Archives(self.tab)
        if spreadsheets := archives.to_search(waiting):
            self._commit(self.tab.session, write, [])
            write = _Write()
            self._correct_archived(archives, spreadsheets, waiting)
        for entry, names in found.left:
            write.items.append(report_lines.left(self.table, entry.id, names))
        states = [keys.saved(path, state) for path, state in found.states.items()]
        self._commit(self.tab.session, write, [*block.rewritten(), *states])

    def _correct_archived(
        self, archives: Archives, spreadsheets: list[str], waiting: dict[str, Correction]
    ) -> None:
        """Write the corrections whose rows are in these archives."""
        end_cut_move(archives)
        for spreadsheet in spreadsheets:
            with archives.visit(spreadsheet, to_change=not self.dry_run) as tab:
                in_tab = self._take_rows_in(tab, waiting)
                while in_tab:
                    self._commit(tab.session, self._prepare(tab, in_tab), [])

    def _take_rows_in(self, tab: TableTab, waiting: dict[str, Correction]) -> dict[int, Correction]:
        """Take out of `waiting` the corrections whose rows are in this tab. Return them by row."""
        if not waiting:
            return {}
        reader = tab.reader(self.table.all_fields)
        if reader is None:
            return {}
        wanted = {}
        for row_id, correction in waiting.items():
            wanted[row_id] = (
                checksums_of(correction.last_written or {}) or correction.entry.checksums
            )
        in_tab = {}
        for row_id, rows in find_rows(tab, self.table, reader, wanted).items():
            first_row = next(iter(rows))
            in_tab[first_row] = waiting.pop(row_id)
        return in_tab

    def _prepare(self, tab: TableTab, waiting: dict[int, Correction]) -> _Write:
        """Take out of `waiting` the rows that one write can pin, and return what to write in them.

        A dry run only reads.
        """
        wanted = self._fields_of(waiting)
        reader = TabReader.present(tab.reader(wanted)) if self.dry_run else tab.reader_with(wanted)
        numbers = sorted(waiting)
        rows_of_each = ([number] for number in numbers)
        count = pinning.count_for_one_edit(reader.tab, rows_of_each, reader.columns.values())
        corrections = {number: waiting.pop(number) for number in numbers[:count]}
        places = {number: correction.entry.id for number, correction in corrections.items()}
        if self.dry_run:
            pins = None
            lines = reader.cells(places)
        else:
            pins, lines = reader.pinned(places, reader.columns.values())
        write = _Write()
        rows = {}
        for number, correction in corrections.items():
            row = RowCorrection(
                self._ownership,
                reader,
                correction,
                number,
                lines[number],
                self.emptied,
                corrects=self.corrects,
            )
            row.decide()
            write.items += row.items
            if row.cells:
                rows[number] = row.cells
        if pins and rows:
            write.edit = Edit(pins=pins, rows=rows)
        return write

    def _fields_of(self, corrections: dict[int, Correction]) -> list[Field]:
        """Return the table's fields, and then any others that the corrections have a cell for."""
        wanted = list(self.table.all_fields)
        seen = set(wanted)
        for correction in corrections.values():
            for column in correction.all_cells:
                if column not in seen:
                    seen.add(column)
                    wanted.append(column)
        return wanted

    def _commit(self, session: WriterSession, write: _Write, changes: list[Change]) -> None:
        """Send the edit, and commit these changes and the report's lines once it has landed."""
        if self.dry_run:
            self.report.add(write.items)
            return
        reported = self.report.changes(write.items, session.new_document_name())
        session.write(Plan(edit=write.edit, changes=[*changes, *reported]))

    @cached_property
    def _ownership(self) -> Ownership:
        """One for all the rows, so that reconcile's reports are read at most once."""
        return Ownership(self.tab.db, self.table)
