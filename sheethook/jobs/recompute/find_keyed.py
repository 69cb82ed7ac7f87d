"""Works out the changes to rows that events update, from their keys' states and drafts."""

from dataclasses import dataclass, replace

from sheethook.config.tables import Table
from sheethook.jobs.recompute.corrections import Correction, FoundCorrections, refills
from sheethook.rows import carry_over, recompute
from sheethook.rows.build import Row
from sheethook.rows.keyed import KeyedRow, KeyState
from sheethook.rows.lookups import Asker
from sheethook.store import keys
from sheethook.store.register import Entry
from sheethook.store.tables import REMOVAL
from sheethook.tables.rebuild import Origin
from sheethook.tables.row_maker import TabRowMaker, source_cells
from sheethook.values import cells
from sheethook.values.cells import EMPTY, Cell


@dataclass(frozen=True)
class KeyedFinder:
    """Finds the corrections to the rows of one key at a time, and adds them to `found`."""

    table: Table
    maker: TabRowMaker
    asker: Asker
    found: FoundCorrections
    emptied_keys: set[str]
    began: float  # when the run started
    retention_days: float
    corrects: bool

    def find(self, origin: Origin, state: KeyState, draft: KeyState) -> None:
        """Note the changes to the key's rows, and to its state."""
        if self.table.parts and state.rows:
            state, draft = recompute.with_drafted_parts(
                state, draft, self.table, self.began, corrects=self.corrects
            )
        if self.corrects and state.rank and draft.rank:
            state = replace(state, rank=max(state.rank, draft.rank))
        if self.corrects:
            state = recompute.with_drafted_removal(state, draft, self.began)
        rows = {}
        for entry in origin.entries:
            if entry.id in state.rows and state.rows[entry.id].last_written is not None:
                rows[entry.id] = self._find_in_row(entry, state, draft)
        state = state.with_rows(rows)
        if state != origin.found:
            self.found.states[origin.path] = state
            self.found.size += keys.size(state)

    def _find_in_row(self, entry: Entry, state: KeyState, draft: KeyState) -> KeyedRow:
        """Note the row's changes, and return it as it will then be."""
        known, left = self._with_draft(state.rows[entry.id], draft.rows.get(entry.id))
        if draft.rank is None and not self._is_recent(state):
            self.found.past_retention += 1
            self.found.unreached.update([*left, REMOVAL])
        elif left:
            self.found.leave(entry, left)

        state = state.with_only(entry.id, known)
        row = self.maker.updated_row(self.table, state, entry.id)
        given = source_cells(self.table, state, entry.id, row)
        last_written = known.last_written or {}
        changed = self._changed_cells(entry, row, given, last_written)
        correction = Correction(entry, changed, last_written, refills(row, self.emptied_keys))
        self.found.add(correction, self.maker)
        return known.with_written(given)

    def _with_draft(self, known: KeyedRow, drafted: KeyedRow | None) -> tuple[KeyedRow, list[str]]:
        """Return the row with what its events now give, and the columns that stay as they were."""
        table = self.table
        known = carry_over.as_written(known, table, self.maker, table.name)
        if not self.corrects:
            return self._with_answers(recompute.filled(known, drafted, table)), []
        known, left = recompute.recomputed(known, drafted, table, self.began)
        known = self._with_answers(known)
        failing = self._results_that_would_fail(known)
        kept = {table.stored_names[name]: cell for name, cell in failing.items()}
        return replace(known, kept=known.kept | kept), [*left, *failing]

    def _with_answers(self, known: KeyedRow) -> KeyedRow:
        """Return the row with the answers of its lookups. A recompute keeps none of their cells."""
        table = self.table
        if self.corrects:
            stored = {table.stored_names[name] for name in table.lookups}
            kept = {name: cell for name, cell in known.kept.items() if name not in stored}
            known = replace(known, kept=kept)
        return replace(known, looked_up=self.maker.look_up(table, known.values(table), self.asker))

    def _results_that_would_fail(self, known: KeyedRow) -> dict[str, Cell]:
        """Return the written result of each calc that would now have none, by column name."""
        table = self.table
        last_written = known.last_written or {}
        row = self.maker.row(table, "", known.values(table))
        failing = {}
        for name, column in table.fields.items():
            written = last_written.get(column.key, EMPTY)
            if table.columns[name].calc and row[column].is_failure and written.value is not None:
                failing[name] = written
        return failing

    def _is_recent(self, state: KeyState) -> bool:
        """Return whether the body of the key's latest event is sure to be kept."""
        oldest = self.began - 86_400 * self.retention_days
        return state.rank is not None and abs(state.rank.arrival) >= oldest * 1e6

    def _changed_cells(
        self, entry: Entry, row: Row, given: dict[str, Cell], last_written: dict[str, Cell]
    ) -> Row:
        """Return the row's formulas, and those of its source cells that may not be in the sheet."""
        # Under a column that has taken another's place, the cell may not be the last written one.
        present_keys = {column.key for column in row}
        in_doubt = self.corrects and not entry.checksums.keys() <= present_keys
        changed = {}
        for column, cell in row.items():
            old = last_written.get(column.key, EMPTY)
            differs = old != cell or not cells.same(old.value, cell.value)
            is_due = column.key in given and (differs or in_doubt)
            if cell.formula or is_due:
                changed[column] = cell
        return changed
