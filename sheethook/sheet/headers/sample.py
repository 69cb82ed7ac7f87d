"""Some rows of a tab, held against the register, to show where our values are now. No I/O."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sheethook.sheet.readback import as_text, value_at
from sheethook.store.register import Entry, checksum
from sheethook.values import fields

Rows = Mapping[int, list[Any]]  # by number, the rows that hold anything


@dataclass(frozen=True)
class Sample:
    """Rows as they were read, and the register's entry for each that is known as ours."""

    rows: Rows
    records: dict[int, Entry]

    @classmethod
    def of(cls, rows: Rows, entries: Iterable[Entry]) -> "Sample":
        """Match rows with the register's entries.

        A row is known by half of its cells, its id among them, in whichever columns they are.
        """
        holding: dict[str, set[int]] = {}
        for number, row in rows.items():
            for value in row:
                holding.setdefault(as_text(value), set()).add(number)
        checksums = {number: set(map(checksum, row)) for number, row in rows.items()}
        records: dict[int, Entry] = {}
        best: dict[int, int] = {}
        for entry in entries:
            if entry.recheck:
                continue
            for number in holding.get(entry.id, ()):
                found = 1 + sum(one in checksums[number] for one in entry.checksums.values())
                if 2 * found >= 1 + len(entry.checksums) and found > best.get(number, 0):
                    records[number] = entry
                    best[number] = found
        return cls(rows, records)

    def value(self, number: int, column: int) -> Any:
        return value_at(self.rows.get(number, []), column)

    def holds(self, number: int, column: int, keys: Collection[str]) -> bool:
        """Whether this cell of a record is what we wrote for one of these fields."""
        entry, value = self.records[number], self.value(number, column)
        if fields.ID in keys:
            return as_text(value) == entry.id
        return any(entry.checksums.get(key) == checksum(value) for key in keys)

    def votes(self, keys: Collection[str]) -> Counter[int]:
        """Count, for each column, the records in which it holds our value for these fields."""
        votes: Counter[int] = Counter()
        for number in self.records:
            for column in range(len(self.rows[number])):
                if self.holds(number, column, keys):
                    votes[column] += 1
        return votes

    def written(self, keys: Collection[str]) -> int:
        """Count the records in which we wrote a value for one of these fields."""
        if fields.ID in keys:
            return len(self.records)
        return sum(not entry.checksums.keys().isdisjoint(keys) for entry in self.records.values())

    def filled(self, column: int, below: int) -> int:
        """Count a column's cells under a row."""
        values = [self.value(number, column) for number in self.rows if number > below]
        return sum(map(_is_filled, values))

    def perhaps_ours(self, keys: Collection[str], column: int, below: int) -> int:
        """Count a column's cells under a row, in the rows where we may have filled these fields."""
        count = 0
        for number in self.rows:
            if number > below and self._may_have_written(number, keys):
                count += _is_filled(self.value(number, column))
        return count

    def _may_have_written(self, number: int, keys: Collection[str]) -> bool:
        if fields.ID in keys:
            return True
        if entry := self.records.get(number):
            return not entry.checksums.keys().isdisjoint(keys)
        return sum(map(_is_filled, self.rows[number])) > 1  # a cell with no id beside it is a note


def _is_filled(value: Any) -> bool:
    """Return whether a cell holds anything. An unticked checkbox does not."""
    return value != "" and value is not False
