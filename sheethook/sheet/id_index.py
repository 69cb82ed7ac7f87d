"""The rows that hold each id of a tab. No I/O."""

from collections.abc import Iterable, Iterator, Mapping


class IdIndex(Mapping[str, list[int]]):
    """The numbers of the rows that hold each id, in the tab's order.

    Nearly every id has one row, and a list for each would take over a third of the memory.
    """

    def __init__(self, column: Iterable[str]) -> None:
        self._first_rows: dict[str, int] = {}
        self._later_rows: dict[str, list[int]] = {}
        for number, row_id in enumerate(column):
            if row_id in self._first_rows:
                self._later_rows.setdefault(row_id, []).append(number)
            elif row_id:
                self._first_rows[row_id] = number

    def __getitem__(self, row_id: str) -> list[int]:
        return [self._first_rows[row_id], *self._later_rows.get(row_id, ())]

    def __contains__(self, row_id: object) -> bool:
        return row_id in self._first_rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._first_rows)

    def __len__(self) -> int:
        return len(self._first_rows)


def as_column(index: Mapping[str, list[int]]) -> list[str]:
    """Return each row's id, or "" if it has none, down to the last that has one."""
    column: list[str] = []
    for row_id, numbers in index.items():
        column += [""] * (numbers[-1] + 1 - len(column))
        for number in numbers:
            column[number] = row_id
    return column


def keys_of_item(row_id: str) -> Iterator[str]:
    """Yield each key that an id could be an item of, the longest first. Either may have a # too."""
    while "#" in row_id:
        row_id = row_id.rpartition("#")[0]
        yield row_id
