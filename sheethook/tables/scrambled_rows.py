"""Looks for rows that a partial sort has scrambled, and flags them in the register.

A flag outlasts the evidence. Once half of a swap is mended, the other half looks like an edit.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sheethook.config.tables import Table
from sheethook.errors import Moved, NeedsPerson
from sheethook.sheet.columns import read_columns
from sheethook.sheet.readback import Line, ReadCell, value_at
from sheethook.sheet.tab_reader import TabReader
from sheethook.store.plans import Plan
from sheethook.store.register import BLANK, Block, Entry, checksum
from sheethook.tables import expected, partial_sort
from sheethook.tables.expected import ExpectedRow, checksum_in_cell
from sheethook.tables.imported_rows import cells_as_imported
from sheethook.tables.mass_deletion import is_mass
from sheethook.tables.tab import TableTab
from sheethook.values.cells import EMPTY, Cell

# Keys are read for this many changed rows, besides those that are known to have been updated.
# It bounds what the check of a large, scrambled tab costs.
MAX_KEYS_READ = 1_000

ADVICE = (
    "Undo the sort, and run: sheethook reconcile. If it cannot be undone, run: sheethook reconcile "
    "--unscramble. If the cells are right as they are, run: sheethook reconcile --dismiss"
)

Cells = Mapping[str, Any]  # one row's values, by field key
RowToCheck = tuple[str, Mapping[str, Cell] | None, Line]  # its id, as we left it, and as it is
Flags = dict[str, dict[str, int]]  # by id and field key, the checksums of misplaced cells


def still_scrambled(entry: Entry, cells: Cells) -> list[str]:
    """Return the keys of a row's flagged cells that have not changed since, if most have not."""
    flagged = {key: one for key, one in entry.scrambled.items() if key in cells}
    same = [key for key, one in flagged.items() if checksum_in_cell(cells[key], one) == one]
    if 2 * len(same) > len(flagged):
        return same
    return []


@dataclass(frozen=True)
class Inspection:
    """What one look at some whole columns found."""

    flags: Flags
    unsettled: set[str]  # ids of rows that have changed since the caller read them
    emptied: set[str]  # keys of the columns in which a mass of cells was cleared


@dataclass(frozen=True)
class ScrambledRows:
    """Checks one table for scrambled rows, under the lease."""

    tab: TableTab
    table: Table
    reader: TabReader

    def guard(self, rows: Iterable[RowToCheck]) -> None:
        """Raise NeedsPerson if a row that is about to be updated holds another row's cells.

        Each comes with its id and the cells that its last update left. Only one that differs from
        those, or from its imported line, costs a read of the register and of the sheet.
        """
        suspects: dict[str, Cells] = {}
        for row_id, cells in self._not_as_left(rows):
            known = self._rows.get(row_id)
            if known is None:
                continue
            if still_scrambled(known.entry, cells):
                raise self._problem(row_id)
            suspects[row_id] = cells
        suspect_rows = [self._rows[row_id] for row_id in suspects]
        expected.load_keys(self.tab, self.table, self.reader, suspect_rows)

        found = self.inspect(self._changed_only(suspects))
        if found.unsettled:
            raise Moved("cells changed while they were being read")
        self.flag(found.flags)
        if unsafe := suspects.keys() & found.flags.keys():
            raise self._problem(min(unsafe))

    def inspect(self, changed: Mapping[str, Cells]) -> Inspection:
        """Look at the columns of these changed cells, and at the rest if those were sorted."""
        keys: set[str] = set()
        for cells in changed.values():
            keys.update(cells)
        if not keys:
            return Inspection({}, set(), set())
        found = self._inspect(keys, changed)
        if found.flags and not keys.issuperset(self._watched):
            return self._inspect(keys.union(self._watched), changed)
        return found

    def flag(self, flags: Flags, in_hand: Block | None = None) -> None:
        """Record flags throughout the register. The caller saves a block that is `in_hand`."""
        if not flags:
            return
        skipped = set()
        if in_hand:
            _flag(in_hand, flags)
            skipped = {page.path for page in in_hand.pages}
        for page in self.tab.register(self.table).single_pages():
            if page.pages[0].path not in skipped and _flag(page, flags):
                self.tab.session.write(Plan(changes=page.rewritten()))

    @cached_property
    def _rows(self) -> dict[str, ExpectedRow]:
        """What each registered row should hold. The first use reads the whole register."""
        return expected.from_entries(self.tab.register(self.table).entries())

    @cached_property
    def _watched(self) -> list[str]:
        return expected.value_keys(self.table, self.reader)

    def _not_as_left(self, rows: Iterable[RowToCheck]) -> Iterator[tuple[str, Cells]]:
        """Yield the id and the cells of each row that is not known to be as we left it."""
        doubtful = []
        for row_id, left, line in rows:
            cells = self._plain_cells(line)
            if left is None or not _holds(cells, left):
                doubtful.append((row_id, left or {}, cells))
        imported = cells_as_imported(self.tab, self.table, [row_id for row_id, _, _ in doubtful])
        for row_id, left, cells in doubtful:
            if row_id not in imported or not _holds(cells, {**imported[row_id], **left}):
                yield row_id, cells

    def _plain_cells(self, line: Line) -> Cells:
        """Return a row's values, without what a formula shows, since that can change by itself."""
        cells = {}
        for key in self._watched:
            cell = line.get(self.reader.columns[key], ReadCell())
            if not cell.formula and cell.kind != "ERROR":
                cells[key] = cell.value
        return cells

    def _changed_only(self, rows: Mapping[str, Cells]) -> dict[str, Cells]:
        """Return, of each row, only the cells that are not as they should be."""
        changed: dict[str, Cells] = {}
        for row_id, cells in rows.items():
            known = self._rows[row_id]
            changed[row_id] = {key: v for key, v in cells.items() if known.has_changed(key, v)}
        return changed

    def _inspect(self, keys: Collection[str], changed: Mapping[str, Cells]) -> Inspection:
        """Read these whole columns, and look for a partial sort in them."""
        ids, values = read_columns(self.reader, sorted(keys))
        numbers = self._numbers(ids, values)
        self._load_keys(numbers, values, changed)
        columns = {key: self._column(key, cells, numbers) for key, cells in values.items()}

        flags: Flags = {}
        for number, misplaced in partial_sort.scrambled(columns).items():
            flags[ids[number]] = {key: columns[key].now[number] for key in misplaced}
        unsettled = set()
        for row_id, cells in changed.items():
            if row_id in self._rows and not _agrees(cells, values, numbers.get(row_id)):
                unsettled.add(row_id)
        emptied = set()
        for key, column in columns.items():
            if column.blanked > 1 and is_mass(column.blanked, len(numbers)):
                emptied.add(key)
        return Inspection(flags, unsettled, emptied)

    def _numbers(self, ids: list[str], values: Mapping[str, list[Any]]) -> dict[str, int]:
        """Return each registered id's row. Of several rows, that is the one most like ours."""
        numbers: dict[str, int] = {}
        for number, row_id in enumerate(ids):
            known = self._rows.get(row_id)
            if known is None:
                continue
            best = numbers.setdefault(row_id, number)
            if best != number and _count_changes(known, values, number) < _count_changes(
                known, values, best
            ):
                numbers[row_id] = number
        return numbers

    def _load_keys(
        self, numbers: Mapping[str, int], values: Mapping[str, list[Any]], asked: Collection[str]
    ) -> None:
        """Load the keys of the rows that were asked about or updated, and of some that changed."""
        needed: list[ExpectedRow] = []
        others: list[ExpectedRow] = []
        for row_id, number in numbers.items():
            row = self._rows[row_id]
            if row_id in asked or not row.updated.isdisjoint(values):
                needed.append(row)
            elif len(others) < MAX_KEYS_READ and _count_changes(row, values, number):
                others.append(row)
        expected.load_keys(self.tab, self.table, self.reader, needed + others)

    def _column(
        self, key: str, cells: list[Any], numbers: Mapping[str, int]
    ) -> partial_sort.Column:
        """Return one column as it stands, beside what its changed cells should hold."""
        before = {}
        ours = set()
        for row_id, number in numbers.items():
            row = self._rows[row_id]
            old = row.checksum(key)
            if old is None:
                continue
            ours.add(number)
            if row.has_changed(key, cells[number]):
                before[number] = old
        values = {number: cells[number] for number in before}
        return partial_sort.Column(list(map(checksum, cells)), before, values, frozenset(ours))

    def _problem(self, row_id: str) -> NeedsPerson:
        title = self.reader.tab.title
        fix = (
            f'Rows in the tab "{title}" hold each other\'s cells, as if only some columns were '
            f"sorted. An update waits, with the events behind it, until that is mended. {ADVICE}"
        )
        return NeedsPerson("tab_scrambled", fix, f"The update is for {row_id}.", f"tab {title}")


def _flag(block: Block, flags: Flags) -> bool:
    """Flag a block's entries, and return whether that changed any."""
    has_changed = False
    for entry in block.entries:
        if not entry.recheck and flags.get(entry.id, entry.scrambled) != entry.scrambled:
            entry.scrambled = dict(flags[entry.id])
            has_changed = True
    return has_changed


def _holds(cells: Cells, last_written: Mapping[str, Cell]) -> bool:
    """Return whether a row is just as we last wrote it."""
    for key, value in cells.items():
        ours = last_written.get(key, EMPTY).value
        wanted = BLANK if ours is None else checksum(ours)
        if checksum_in_cell(value, wanted) != wanted:
            return False
    return True


def _agrees(cells: Cells, values: Mapping[str, list[Any]], number: int | None) -> bool:
    """Return whether a later read of whole columns shows the cells that the row was read with."""
    if number is None:
        return False
    for key, value in cells.items():
        if checksum_in_cell(value, BLANK) != checksum_in_cell(value_at(values[key], number), BLANK):
            return False
    return True


def _count_changes(row: ExpectedRow, values: Mapping[str, list[Any]], number: int) -> int:
    """Return how many of these columns have an unexpected value in the row with this number."""
    return sum(row.has_changed(key, cells[number]) for key, cells in values.items())
