"""Finds rows by their ids, with as few reads of the id column as it can."""

from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from sheethook.errors import Moved
from sheethook.sheet import pinning
from sheethook.sheet.tab_reader import Index, Places, TabReader
from sheethook.sheet.writer import WriterSession

T = TypeVar("T")


class RowFinder:
    """Keeps the id column from one block to the next, and reads it again when rows have moved."""

    def __init__(self) -> None:
        self._index: Index | None = None
        self._read_in: WriterSession | None = None
        self._sheet_id: int | None = None
        self._others: dict[int, RowFinder] = {}

    def beside(self, sheet_id: int) -> "RowFinder":
        """Return the finder of another tab, which lasts as long as this one."""
        return self._others.setdefault(sheet_id, RowFinder())

    def index(self, reader: TabReader, *, fresh: bool = False) -> Index:
        """Return the rows that hold each id, as last read unless `fresh` asks for a new read."""
        if fresh or self._index is None or self._sheet_id != reader.tab.sheet_id:
            self.drop_index()  # or both reads would be in memory at once
            self._index = reader.index()
            self._read_in = reader.session
            self._sheet_id = reader.tab.sheet_id
        return self._index

    def drop_index(self) -> None:
        """Free the memory of the id column. It is read again if it is needed."""
        self._index = None
        self._read_in = None

    def mark_stale(self) -> None:
        """Take the id columns for an earlier session's, so that they prove no row absent."""
        self._read_in = None
        for other in self._others.values():
            other.mark_stale()

    def is_fresh(self, reader: TabReader) -> bool:
        """Return whether the id column was read in this reader's own session."""
        return self._read_in is reader.session

    def find(
        self, reader: TabReader, ids: Collection[str], read: Callable[[Places], dict[int, T]]
    ) -> dict[str, dict[int, T]]:
        """Return what `read` gives for the rows with these ids, by id and then by row.

        An id that is left out may have come since the id column was last read.
        """
        try:
            return read_by_id(self.index(reader), ids, read)
        except Moved:
            return read_by_id(self.index(reader, fresh=True), ids, read)


class LatestFinder:
    """Keeps the finder of a job's latest run, and no others, since a job outlives its runs."""

    def __init__(self) -> None:
        self._run: object = None
        self._finder = RowFinder()

    def of(self, run: object) -> RowFinder:
        """Return this run's finder, which is a new one if the run is."""
        if self._run != run:
            self._run = run
            self._finder = RowFinder()
        return self._finder


def places_of(index: Index, ids: Iterable[str]) -> dict[int, str]:
    """Return the id in each row that holds one of these, up to MAX_ROWS rows for an id."""
    places = {}
    for row_id in ids:
        for number in index.get(row_id, [])[: pinning.MAX_ROWS]:
            places[number] = row_id
    return places


def read_by_id(
    index: Index, ids: Collection[str], read: Callable[[Places], dict[int, T]]
) -> dict[str, dict[int, T]]:
    """Return what `read` gives for the rows in which the index has these ids, by id and by row."""
    places = places_of(index, ids)
    if not places:
        return {}
    found: dict[str, dict[int, T]] = {}
    for number, row in sorted(read(places).items()):
        found.setdefault(places[number], {})[number] = row
    return found
