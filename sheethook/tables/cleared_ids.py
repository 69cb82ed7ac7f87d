"""Recognises a row by its cells when a person has cleared its id, or typed over it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sheethook.cloud.firestore import Change
from sheethook.config.tables import Table
from sheethook.errors import Moved
from sheethook.sheet.columns import read_columns
from sheethook.sheet.editing import PinnedRows, RowEdits, edit_rows
from sheethook.sheet.escaping import id_cell
from sheethook.sheet.readback import Line, ReadCell, value_at
from sheethook.sheet.tab_reader import Index, TabReader, runs_of
from sheethook.store.plans import Pins
from sheethook.store.register import BLANK, checksum
from sheethook.tables import expected
from sheethook.tables.expected import ExpectedRow, checksum_in_cell
from sheethook.tables.mass_deletion import MOST_MEANT
from sheethook.tables.tab import TableTab
from sheethook.values import fields

MAX_COMPARED = 50  # of the rows that share one value, so that a common value costs little

Checksums = dict[str, int]  # by field key, of the cells that hold anything
Content = frozenset[tuple[str, int]]  # the same, in a form that can be looked up


@dataclass
class Matches:
    """The numbers of the rows that are, or may be, the absent ones. Both go by the absent id."""

    certain: dict[str, int] = field(default_factory=dict)
    doubtful: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class UnnamedRows:
    """The rows of a tab that have cells in a table's columns, and no id."""

    tab: TableTab
    table: Table
    reader: TabReader
    index: Index

    @cached_property
    def checksums(self) -> dict[int, Checksums]:
        """The checksums of their cells, by row number. The first use reads them."""
        return self._read(self.reader.gaps(self.index))

    def match(self, absent: Mapping[str, ExpectedRow]) -> Matches:
        """Pair absent rows with these. A pair is certain if they alone have just those cells."""
        if not absent:
            return Matches()
        # A slip of the hand changes few ids, and the search for them reads whole registers.
        strangers = self._strangers if len(absent) <= MOST_MEANT else {}
        if not (self.checksums or strangers):
            return Matches()
        expected.load_keys(self.tab, self.table, self.reader, absent.values())
        wanted = {row_id: self._checksums_of(row) for row_id, row in absent.items()}
        matches = _exact_matches(wanted, self.checksums)
        unmatched = {}
        for row_id, checksums in wanted.items():
            if row_id not in matches.certain and row_id not in matches.doubtful:
                unmatched[row_id] = checksums
        matches.doubtful |= self._lookalikes(unmatched, taken=set(matches.certain.values()))
        _add_overtyped(matches, unmatched, strangers)
        return matches

    def advice(self, number: int) -> str:
        """Return what the owner can do about a doubtful match."""
        if number in self.checksums:
            return (
                f"Row {number + 1} has no id, and may be that row. If it is, type the id back in. "
                "If it is not, give it any id of your own."
            )
        return (
            f"Row {number + 1} has its cells under another id. If it is that row, type the id "
            "back in. If it is not, run: sheethook reconcile --restore."
        )

    def write_ids(
        self, numbers: Mapping[str, int], changes_for: Callable[[Pins], list[Change]] | None = None
    ) -> None:
        """Write each id in its row, or raise Moved if the row no longer has the same cells.

        `changes_for` gives what to commit once the ids are in.
        """
        column = self.reader.columns[fields.ID]

        def decide(pinned: PinnedRows) -> RowEdits:
            for number, line in pinned.lines.items():
                if self._checksums_in(line) != self.checksums[number]:
                    raise Moved("rows moved while they were being read")
            rows = {}
            for row_id, number in numbers.items():
                if number in pinned.places:
                    rows[number] = {column: id_cell(row_id)}
            return RowEdits(rows, changes_for(pinned.pins) if changes_for else ())

        places = dict.fromkeys(numbers.values(), "")  # their id cells must still be empty
        if places:
            self.tab.positions.forget(self.reader)
        edit_rows(self.reader, places, [], decide)

    def _checksums_in(self, line: Line) -> Checksums:
        cells = {}
        for key in self._watched:
            cells[key] = line.get(self.reader.columns[key], ReadCell()).value
        return _filled(cells)

    @cached_property
    def _watched(self) -> list[str]:
        return expected.value_keys(self.table, self.reader)

    @cached_property
    def _strangers(self) -> dict[int, Checksums]:
        """The cells of the rows whose ids no table of the tab has registered."""
        unknown = set(self.index)
        for table in self.tab.tables:
            for entry in self.tab.register(table).entries():
                unknown.discard(entry.id)
        numbers: list[int] = []
        for row_id in unknown:
            numbers += self.index[row_id]
        return self._read(runs_of(numbers))

    def _read(self, runs: Sequence[range]) -> dict[int, Checksums]:
        """Read these rows, and return the checksums of those that hold anything, by number."""
        found = {}
        for number, row in self.reader.scan(runs):
            cells = {key: value_at(row, self.reader.columns[key]) for key in self._watched}
            if checksums := _filled(cells):
                found[number] = checksums
        return found

    def _checksums_of(self, row: ExpectedRow) -> Checksums:
        """Return the checksums of the cells that should hold anything in an absent row."""
        checksums = {}
        for key in self._watched:
            one = row.checksum(key)
            if one is not None and one not in (BLANK, checksum(False)):
                checksums[key] = one
        return checksums

    def _lookalikes(self, wanted: Mapping[str, Checksums], taken: set[int]) -> dict[str, int]:
        """Find rows that have most of an absent row's cells, or half with one that is its own."""
        holders: dict[tuple[str, int], list[int]] = {}
        for number in sorted(self.checksums.keys() - taken):
            for cell in self.checksums[number].items():
                holders.setdefault(cell, []).append(number)

        found: dict[str, int] = {}
        for row_id, checksums in wanted.items():
            shared: Counter[int] = Counter()
            for cell in checksums.items():
                shared.update(holders.get(cell, [])[:MAX_COMPARED])
            for number, _ in shared.most_common(3):
                if self._resembles(checksums, self.checksums[number]):
                    found.setdefault(row_id, number)
        return found

    def _resembles(self, wanted: Checksums, row: Checksums) -> bool:
        shared = wanted.items() & row.items()
        if 2 * len(shared) == len(wanted):
            return not shared <= self._named_cells
        return 2 * len(shared) > len(wanted)

    @cached_property
    def _named_cells(self) -> set[tuple[str, int]]:
        """The keys and checksums of the cells in rows that have ids."""
        ids, columns = read_columns(self.reader, self._watched)
        found = set()
        for key, values in columns.items():
            for value, row_id in zip(values, ids, strict=True):
                if row_id:
                    found.add((key, checksum(value)))
        return found


def _exact_matches(wanted: Mapping[str, Checksums], rows: Mapping[int, Checksums]) -> Matches:
    """Pair each absent row with the first row that has exactly its cells."""
    holders: dict[Content, list[int]] = {}
    for number, checksums in rows.items():
        holders.setdefault(frozenset(checksums.items()), []).append(number)
    claims = Counter(frozenset(checksums.items()) for checksums in wanted.values())
    matches = Matches()
    for row_id, checksums in wanted.items():
        content = frozenset(checksums.items())
        if content not in holders:
            continue
        if len(holders[content]) == claims[content] == 1:
            matches.certain[row_id] = holders[content][0]
        else:
            matches.doubtful[row_id] = holders[content][0]
    return matches


def _add_overtyped(
    matches: Matches, unmatched: Mapping[str, Checksums], strangers: Mapping[int, Checksums]
) -> None:
    """Add as doubtful each row that has an absent row's cells under an id that we do not know."""
    for number, checksums in strangers.items():
        for row_id in unmatched.keys() - matches.doubtful.keys():
            if len(checksums) > 1 and checksums == unmatched[row_id]:
                matches.doubtful[row_id] = number


def _filled(cells: Mapping[str, Any]) -> Checksums:
    """Return the checksums of those cells that hold anything."""
    checksums = {key: checksum_in_cell(value, BLANK) for key, value in cells.items()}
    return {key: one for key, one in checksums.items() if one != BLANK}
