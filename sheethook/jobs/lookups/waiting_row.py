"""Decides what to write in one row's waiting cells, and what to store of that."""

from dataclasses import replace

from sheethook.config.tables import Table
from sheethook.rows import carry_over, lookups
from sheethook.rows.extract import Value, Values
from sheethook.rows.keyed import KeyedRow, KeyState
from sheethook.rows.lookups import Answers, Asker
from sheethook.sheet import overwrite
from sheethook.sheet.readback import Line, ReadCell
from sheethook.store.register import BLANK, Entry, checksums_of, checksums_with_blanks, dates_of
from sheethook.tables.expected import checksum_in_cell
from sheethook.tables.row_maker import TabRowMaker
from sheethook.values import notes
from sheethook.values.cells import EMPTY, Cell


def empty_cells(table: Table, columns: dict[str, int], line: Line) -> list[str]:
    """Return the names of the row's empty cells that are lookups, or depend on one."""
    empty = []
    for name in table.from_lookups:
        if name in columns:
            there = line.get(columns[name], ReadCell())
            if there.value is None and not there.formula:
                empty.append(name)
    return empty


class WaitingRow:
    """One row's waiting cells, worked out again from its other cells."""

    def __init__(
        self,
        table: Table,
        maker: TabRowMaker,
        asker: Asker,
        entry: Entry,
        state: KeyState,
        columns: dict[str, int],
        line: Line,
    ) -> None:
        self._table = table
        self._maker = maker
        self._entry = entry
        self._state = state
        self._columns = columns
        self._there = {name: line.get(column, ReadCell()) for name, column in columns.items()}
        self._known = state.rows.get(entry.id)
        self._stored = self._known.looked_up if self._known else entry.looked_up
        self._waiting = list(filter(self._is_waiting, empty_cells(table, columns, line)))
        self._edited = self._edited_columns()
        values = self._values()
        self._answers = self._maker.look_up(table, values, asker)
        row = self._maker.row(table, entry.id, values | lookups.as_values(table, self._answers))
        self._results = {name: row[table.fields[name]] for name in self._waiting}

    @property
    def is_keyed(self) -> bool:
        return self._known is not None

    @property
    def to_write(self) -> dict[int, Cell]:
        """The cells that get a value or another note, by column."""
        cells = {}
        for name, new in self._results.items():
            there = self._there[name]
            old = Cell(pattern=new.pattern, note=notes.ours_in(there.note))
            if cell := overwrite.cell_to_write(there, old, new):
                cells[self._columns[name]] = cell
        return cells

    def record_in_entry(self) -> None:
        """Keep the entry true to the cells. A result of a person's edit counts as an edit."""
        entry = self._entry
        if entry.recheck:
            return
        if not self.is_keyed:
            entry.looked_up |= self._own_answers()
        for name, cell in self._results.items():
            if cell.value is None or not entry.checksums:  # an adopted row has none
                continue
            written = {self._table.fields[name].key: cell}
            checksums = checksums_with_blanks(written)
            entry.dates |= dates_of(written)
            if self._follows_an_edit(name):
                entry.adopt(checksums, edited=checksums)
                entry.calculated |= checksums
            else:
                entry.adopt(checksums, edited=())

    def recorded_in_key(self) -> KeyedRow:
        """Return the key's row with the answers, and with the cells that its events now give."""
        assert self._known
        table = self._table
        row_id = self._entry.id
        known = carry_over.as_written(self._known, table, self._maker, table.name)
        known = replace(known, looked_up=known.looked_up | self._own_answers())
        state = self._state.with_only(row_id, known)
        row = self._maker.updated_row(table, state, row_id)
        written = dict(known.last_written or {})
        for name in table.from_lookups:
            column = table.fields[name]
            if written.get(column.key, EMPTY).is_failure:
                written[column.key] = row[column]
        return known.with_written(written)

    def _is_waiting(self, name: str) -> bool:
        """Return whether an empty cell is flagged, or was until someone deleted its note."""
        if notes.ours_in(self._there[name].note):
            return True
        for one in {name, *self._table.inputs_of(name)}:
            answer = self._stored.get(self._table.stored_names[one])
            if answer and answer.value is None:
                return True
        return False

    def _own_answers(self) -> Answers:
        """Return the answers to what the row's events ask, and not to a person's correction."""
        answers = {}
        for name in self._waiting:
            stored = self._table.stored_names[name]
            if stored in self._answers and not self._follows_an_edit(name):
                answers[stored] = self._answers[stored]
        return answers

    def _follows_an_edit(self, name: str) -> bool:
        return not self._edited.isdisjoint(self._table.inputs_of(name))

    def _edited_columns(self) -> set[str]:
        """Return the names of the cells that do not hold what we wrote."""
        entry = self._entry
        written = checksums_of(self._known.last_written or {}) if self._known else entry.checksums
        edited = set()
        for name, there in self._there.items():
            key = self._table.fields[name].key
            expected = written.get(key, BLANK)
            is_accepted_edit = key in entry.edited and not self.is_keyed
            is_changed = checksum_in_cell(there.value, expected) != expected
            if name not in self._waiting and (is_accepted_edit or is_changed):
                edited.add(name)
        return edited

    def _values(self) -> Values:
        """Return the row's other cells as they are, and any value that it has already taken."""
        taken = {name: answer for name, answer in self._stored.items() if answer.value is not None}
        values = lookups.as_values(self._table, taken)
        for name, there in self._there.items():
            if name in self._waiting:
                continue
            is_typed = name in self._edited and there.value is not None
            note = None if is_typed else notes.ours_in(there.note)
            values[name] = Value(there.value, cell=Cell(there.value, note=note))
        return values
