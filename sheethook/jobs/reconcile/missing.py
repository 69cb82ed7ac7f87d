"""Puts back rows that the register has and the sheet lacks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from sheethook.cloud.firestore import Change
from sheethook.config.tables import Table
from sheethook.engine.context import JobContext
from sheethook.jobs.reconcile.outcomes import AGAIN, Outcome, RepairOption
from sheethook.rows.build import Row
from sheethook.rows.keyed import KeyState
from sheethook.sheet import pinning
from sheethook.sheet.finder import RowFinder
from sheethook.sheet.tab_reader import Index, TabReader
from sheethook.store import keys
from sheethook.store.plans import Plan
from sheethook.store.register import Block, Entry, RollbackLog
from sheethook.store.reports import Item, Report
from sheethook.tables import expected
from sheethook.tables.batch import BATCH_BYTES
from sheethook.tables.cleared_ids import UnnamedRows
from sheethook.tables.mass_deletion import is_mass_deletion
from sheethook.tables.rebuild import RowRebuilder, origins
from sheethook.tables.rollbacks import load_rollbacks, revisions_of
from sheethook.tables.row_maker import source_cells
from sheethook.tables.tab import TableTab
from sheethook.values import fields

_GONE = "It was restored once and deleted again, so it stays out."
_LOST = "It cannot be made again: its body is past retention, or no longer gives this row."
_ABSENT = "It is not in the tab."
_NAMED = "Its id had been cleared, and was written back."


@dataclass
class _RemadeRows:
    """Rows that were made again, with the changes to their keys' states."""

    rows: list[tuple[Entry, Row]] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    size: int = 0  # in bytes


@dataclass(frozen=True)
class MissingRows:
    """The handling of one block's absent rows."""

    context: JobContext
    tab: TableTab
    table: Table
    report: Report
    request: RepairOption | None
    is_expected: Callable[[Entry], bool]  # whether an entry's row should be in this tab

    def restore(
        self, block: Block, absent: list[Entry], reader: TabReader | None, finder: RowFinder
    ) -> Outcome:
        """Put back one batch of rows. When no more can be, say which are left out, and why."""
        if self.table.reconcile == "report" or not absent:
            items = []
            for entry in absent:
                items.append(self._record_missing(entry, _ABSENT))
            return Outcome(items)
        index = finder.index(reader) if reader else {}
        rollbacks = self._rollbacks(absent, reader, index)

        doubtful: dict[str, str] = {}  # advice, by id
        if reader and fields.ID in reader.columns:
            unnamed = UnnamedRows(self.tab, self.table, reader, index)
            matches = unnamed.match(expected.from_entries(absent))
            if matches.certain:
                self._give_ids_back(unnamed, matches.certain)
                return AGAIN
            doubtful = self._advice(unnamed, matches.doubtful)
        return self._put_back(block, absent, doubtful, rollbacks)

    def _rollbacks(
        self, absent: list[Entry], reader: TabReader | None, index: Index
    ) -> RollbackLog:
        """Return the rollback log, with any mass deletion recorded before a row is restored.

        Later blocks then know of it, though by then few rows may still be absent.
        """
        rollbacks = load_rollbacks(self.tab, self.table, reader)
        if rollbacks.wiped == rollbacks.last:
            return rollbacks
        absent_ids = {entry.id for entry in absent}
        if is_mass_deletion(self._read_expected_ids(), index, absent_ids):
            rollbacks.wiped = rollbacks.last
            register = self.tab.register(self.table)
            stored = register.rollbacks()
            stored.wiped = rollbacks.last
            self.tab.session.write(Plan(changes=[register.recorded(stored)]))
        return rollbacks

    def _read_expected_ids(self) -> Iterator[str]:
        """Read the whole register, and yield the id of each row that should be in this tab."""
        for entry in self.tab.register(self.table).entries():
            if self.is_expected(entry):
                yield entry.id

    def _give_ids_back(self, unnamed: UnnamedRows, numbers: dict[str, int]) -> None:
        """Write one batch of ids into the rows from which they were cleared."""
        batch = dict(islice(numbers.items(), pinning.max_rows(unnamed.reader.tab, [])))
        items = [self._item("restored", row_id, _NAMED) for row_id in batch]
        unnamed.write_ids(batch, lambda pins: self.report.changes(items, pins.token))

    def _advice(self, unnamed: UnnamedRows, numbers: dict[str, int]) -> dict[str, str]:
        """Return advice, by id, for each absent row that may be a row whose id was cleared."""
        advice = {}
        for row_id, number in numbers.items():
            if number in unnamed.checksums or self.request != "restore":
                advice[row_id] = unnamed.advice(number)
        return advice

    def _put_back(
        self, block: Block, absent: list[Entry], doubtful: dict[str, str], rollbacks: RollbackLog
    ) -> Outcome:
        """Insert one batch of the rows that are neither in doubt nor deleted on purpose."""
        meant = {entry.id for entry in absent if self._is_meant(entry, rollbacks)}
        staying_out = meant.union(doubtful)
        remade = self._remake([entry for entry in absent if entry.id not in staying_out])
        if remade.rows:
            self._insert(block, remade, rollbacks.following())
            return AGAIN
        items = []
        for entry in absent:
            items.append(self._leave_out(entry, doubtful, meant))
        return Outcome(items)

    def _is_meant(self, entry: Entry, rollbacks: RollbackLog) -> bool:
        """Return whether a person deleted the row on purpose, after reconcile had put it back."""
        if self.request == "restore" or not entry.restoration:
            return False
        if rollbacks.undid(entry.restoration):
            return False
        return self.request == "dismiss" or entry.restoration > rollbacks.wiped

    def _remake(self, entries: Sequence[Entry]) -> _RemadeRows:
        """Make the rows again from their events or keys, as many as fit in a batch."""
        remade = _RemadeRows()
        for origin in origins(self.context, entries):
            rows = RowRebuilder(self.context, self.tab, self.table).rows(origin)
            remade.rows += rows
            remade.size += sum(self.tab.maker.size(row) for _, row in rows)
            if rows and isinstance(origin.found, KeyState):
                state = self._with_written(origin.found, rows)
                remade.changes.append(keys.saved(origin.path, state))
                remade.size += keys.size(state)
            if remade.size > BATCH_BYTES:
                break
        return remade

    def _with_written(self, state: KeyState, rows: list[tuple[Entry, Row]]) -> KeyState:
        """Return a key's state as it will be once these rows of it are written."""
        written = {}
        for entry, row in rows:
            cells = source_cells(self.table, state, entry.id, row)
            written[entry.id] = state.rows[entry.id].with_written(cells)
        return state.with_rows(written)

    def _insert(self, block: Block, remade: _RemadeRows, rollbacks: RollbackLog) -> None:
        """Write the rows as the log's latest revision, and commit their entries and the report."""
        items = []
        for entry, row in remade.rows:
            entry.describe({column.key: cell for column, cell in row.items()})
            entry.restoration = rollbacks.last
            entry.tab = self.table.label
            items.append(self._item("restored", entry.id))
        insert = self.tab.insert([row for _, row in remade.rows])
        insert.revisions = revisions_of(self.table, rollbacks)
        insert.changes = [
            *remade.changes,
            *block.rewritten(),
            self.tab.register(self.table).recorded(rollbacks),
            *self.report.changes(items, str(rollbacks.last)),
        ]
        self.tab.session.write(Plan(inserts=[insert]))

    def _leave_out(self, entry: Entry, doubtful: dict[str, str], meant: set[str]) -> Item:
        """Record that a row is not put back, and return the report's line that says why."""
        if entry.id in doubtful:
            return self._record_missing(entry, doubtful[entry.id])
        if entry.id not in meant:
            return self._record_missing(entry, _LOST)
        if self.request == "dismiss":
            return self._record_missing(entry, _GONE)
        entry.gone = True
        return self._item("gone", entry.id, _GONE)

    def _record_missing(self, entry: Entry, why: str) -> Item:
        """Report a row that stays missing, for the last time if the owner is dismissing it."""
        entry.dismissed = self.request == "dismiss"
        kind = "dismissed" if entry.dismissed else "missing"
        return self._item(kind, entry.id, why)

    def _item(self, kind: str, row_id: str, detail: str = "") -> Item:
        return Item(kind=kind, tab=self.table.label, id=row_id, detail=detail)
