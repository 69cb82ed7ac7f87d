"""Finds a few rows of a long tab by where they were, without reading its whole id column.

One read fetches the cells in which the wanted ids were, the column's landmarks, and the rows that
have been added since its positions were stored. If any is not as it was, the whole column is read
and stored afresh. So an id that is found is always confirmed. One that is missed can only be in a
cell that has changed with no landmark changing, and reconcile sees to those.
"""

from bisect import insort
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from sheethook.cloud.firestore import Change, Database
from sheethook.cloud.sheets import Json
from sheethook.errors import Moved
from sheethook.sheet import landmarks
from sheethook.sheet.finder import RowFinder, read_by_id
from sheethook.sheet.id_index import as_column, keys_of_item
from sheethook.sheet.placement import after_records
from sheethook.sheet.tab_reader import Index, Places, TabReader
from sheethook.store.plans import Plan
from sheethook.store.positions import Head, Outdated, Spans, StoredPositions
from sheethook.values import fields

T = TypeVar("T")

LONG_ROWS = 500  # a shorter column is read whole, which costs little more than looking into it
UNSTORED_ROWS = 100  # each lookup reads the newest rows, until this many can be stored together


class Positions:
    """Finds rows of a table's tab in one session. The finder reads every id when that is needed."""

    def __init__(self, db: Database, finder: RowFinder) -> None:
        self._db = db
        self._finder = finder
        self._search: _Search | None = None

    def index(self, reader: TabReader, names: Collection[str]) -> Index:
        """Return an index of the rows whose ids are these names, or are items of them.

        What it says of any other id is not to be relied on.
        """
        if self._finder.is_fresh(reader) or not _is_long(reader):
            return self._finder.index(reader)
        with suppress(Outdated):
            return self._search_of(reader).index(reader, names)
        return self._read_and_store(reader)

    def first_filters(self, reader: TabReader, names: Collection[str]) -> list[Json]:
        """Return the filters of the first read that `index` would make, if it would make any."""
        if self._finder.is_fresh(reader):
            return []
        if _is_long(reader):
            with suppress(Outdated):
                return self._search_of(reader).filters(reader, names)
        return reader.index_filters()

    def find(
        self, reader: TabReader, ids: Collection[str], read: Callable[[Places], dict[int, T]]
    ) -> dict[str, dict[int, T]]:
        """Return what `read` gives for the rows with these ids, by id and then by row."""
        try:
            return read_by_id(self.index(reader, ids), ids, read)
        except Moved:
            return read_by_id(self._finder.index(reader, fresh=True), ids, read)

    def read_whole(self, reader: TabReader) -> None:
        """Have the whole column answer from now on."""
        if not self._finder.is_fresh(reader):
            self.verify(reader, self._finder.index(reader))

    def verify(self, reader: TabReader, whole: Index) -> None:
        """Store a column that was read in this session, if it shows the stored one to be wrong."""
        if _is_long(reader) and (head := self._search_of(reader).stored.head):
            column = as_column(whole)
            if not landmarks.describe(head.landmarks, column):
                self._store(reader, column)

    def catch_up(self, reader: TabReader) -> None:
        """Store the positions of the rows that have been added, so that no lookup reads them."""
        self._finder.drop_index()
        try:
            self._search_of(reader).store_new_rows(reader)
        except Outdated:
            self._read_and_store(reader)

    def forget(self, reader: TabReader) -> None:
        """Delete what is stored, before an id is written where no landmark may show it."""
        if _is_long(reader):
            _commit(reader, self._search_of(reader).stored.deleted())
            self._search = None

    def _read_and_store(self, reader: TabReader) -> Index:
        whole = self._finder.index(reader, fresh=True)
        self._store(reader, as_column(whole))
        return whole

    def _store(self, reader: TabReader, column: list[str]) -> None:
        stored = self._search_of(reader).stored
        ids = _records(column)
        if len(ids) < LONG_ROWS:
            _commit(reader, stored.deleted())
        else:
            _commit(reader, stored.replaced(landmarks.of(ids), _spans(ids, first_row=0)))
        self._search = None

    def _search_of(self, reader: TabReader) -> "_Search":
        sheet_id = reader.tab.sheet_id
        if self._search is None or self._search.sheet_id != sheet_id:
            stored = StoredPositions(self._db, reader.session.watch.spreadsheet, sheet_id)
            self._search = _Search(sheet_id, stored)
        return self._search


def is_due(last_row: int, inserted: int) -> bool:
    """Return whether an insert that ended at this row has brought enough new rows to store."""
    return last_row >= LONG_ROWS and last_row % UNSTORED_ROWS < inserted


class _Search:
    """The cells that one session has read by a tab's stored positions. Methods raise Outdated."""

    def __init__(self, sheet_id: int, stored: StoredPositions) -> None:
        self.sheet_id = sheet_id
        self.stored = stored
        self._index: dict[str, list[int]] = {}
        self._rows: set[int] = set()  # those that are in the index
        self._names: set[str] = set()  # those that have been looked up
        self._has_read_new_rows = False

    def index(self, reader: TabReader, names: Collection[str]) -> Index:
        """Add these names' rows to the index. Only the first call reads even if there are none."""
        head = self._head(reader)
        spans = self._new_spans(head, names)
        runs = [span for _, span in spans]
        if self._has_read_new_rows:
            ids = reader.ids_at(runs)
        else:
            ids = self._read_with_new_rows(reader, head, runs)
        for name, span in spans:
            for row in (span[0], span[-1]):
                if name not in _names_of(ids.get(row, "")):
                    raise Outdated
        if not self._has_read_new_rows:
            self._store(reader, head, ids, at_least=UNSTORED_ROWS)
        self._has_read_new_rows = True
        self._names.update(names)
        for row in ids.keys() - self._rows:
            insort(self._index.setdefault(ids[row], []), row)
        self._rows.update(ids)
        return self._index

    def filters(self, reader: TabReader, names: Collection[str]) -> list[Json]:
        """Return the filters that `index` would read."""
        head = self._head(reader)
        runs = [span for _, span in self._new_spans(head, names)]
        if self._has_read_new_rows:
            return reader.id_filters(runs, to_the_end=False)
        return reader.id_filters([*runs, *landmarks.runs(head.landmarks)], to_the_end=True)

    def store_new_rows(self, reader: TabReader) -> None:
        head = self._head(reader)
        self._store(reader, head, self._read_with_new_rows(reader, head, []), at_least=1)

    def _new_spans(self, head: Head, names: Collection[str]) -> list[tuple[str, range]]:
        """Return where those of these names were that have not been looked up yet."""
        return self.stored.spans(head, [name for name in names if name not in self._names])

    def _head(self, reader: TabReader) -> Head:
        head = self.stored.head
        if head is None or head.landmarks.end > reader.tab.row_count:
            raise Outdated
        return head

    def _read_with_new_rows(
        self, reader: TabReader, head: Head, runs: list[range]
    ) -> dict[int, str]:
        """Return the ids in these rows and in those that are not stored, if no row has moved."""
        marks = head.landmarks
        ids = reader.ids_at([*runs, *landmarks.runs(marks)], to_the_end=True)
        if not landmarks.hold(marks, ids):
            raise Outdated
        return ids

    def _store(self, reader: TabReader, head: Head, ids: Mapping[int, str], at_least: int) -> None:
        """Store the records that lie under the stored ones, if there are enough."""
        first = head.landmarks.end
        new = _records([ids.get(row, "") for row in range(first, max(ids, default=0) + 1)])
        if len(new) >= at_least:
            marks = landmarks.extended(head.landmarks, new)
            _commit(reader, self.stored.extended(head, marks, _spans(new, first)))


def _is_long(reader: TabReader) -> bool:
    return reader.tab.row_count >= LONG_ROWS and fields.ID in reader.columns


def _commit(reader: TabReader, changes: list[Change]) -> None:
    if changes:
        reader.session.write(Plan(changes=changes))


def _records(column: list[str]) -> list[str]:
    """Return a column without any total and notes at its end, since new rows push those down."""
    return column[: after_records([[text] for text in column])]


def _spans(ids: Sequence[str], first_row: int) -> Spans:
    spans: dict[str, range] = {}
    for row, row_id in enumerate(ids, first_row):
        for name in _names_of(row_id):
            start = spans[name].start if name in spans else row
            spans[name] = range(start, row + 1)
    return spans


def _names_of(row_id: str) -> list[str]:
    """Return the names by which a row can be looked up."""
    return [row_id, *keys_of_item(row_id)] if row_id else []
