"""Reads and sets any tab's rows as records by header, which a key column tells apart."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sheethook.errors import Moved, NeedsPerson
from sheethook.sheet import filters, overwrite
from sheethook.sheet.editing import PinnedRows, RowEdits, edit_rows
from sheethook.sheet.finder import RowFinder, places_of
from sheethook.sheet.readback import Line, ReadCell, as_text, error_in, value_at
from sheethook.sheet.tab_reader import Places, TabReader, runs_of
from sheethook.sheet.writer import WriterSession
from sheethook.store.plans import Insert, Plan
from sheethook.values import fields, notes
from sheethook.values.cells import Cell

Record = dict[str, Any]
# Is given a cell as it stands, and returns what to write there, or None to leave it.
CellEdit = Callable[[ReadCell], Cell | None]

READ_ROWS = 500  # whose cells are read at once


class RecordRow(NamedTuple):
    """One row of a tab, by header."""

    values: Record
    errors: dict[str, str]  # what each cell that has an error shows, such as #N/A
    waiting: Collection[str] = ()  # the headers of the cells that are empty until a lookup is made


class Earlier(NamedTuple):
    """A tab that had a label before the owner renamed it and made a new one."""

    sheet_id: int
    superseded: frozenset[str]  # the keys that a newer tab has


class Records:
    """A tab's rows, under the lease."""

    def __init__(
        self,
        reader: TabReader,
        header: Sequence[Any],
        label: str,
        key: str,
        finder: RowFinder,
        status: str,
        earlier: Earlier | None,
    ) -> None:
        self.reader = reader
        self._session = reader.session
        self._label = label
        self._finder = finder
        self._key = key
        self._status = status
        self._earlier = earlier
        self._fields = _named(key, status)
        texts = enumerate(map(as_text, header))
        self.headers = {n: text for n, text in texts if text.strip()}
        self.key_column = reader.columns[self._fields[0].key]

    @classmethod
    def load(
        cls,
        session: WriterSession,
        label: str,
        key: str,
        finder: RowFinder,
        status: str = "",
        earlier: Earlier | None = None,
    ) -> "Records":
        """Read and check the tab's header. `status` is the header of a column that may be there."""
        reader = _open(session, label, _named(key, status), earlier)
        records = cls(reader, reader.header, label, key, finder, status, earlier)
        records._check_headers()
        records._check_spelling(reader, key)
        return records

    @property
    def is_earlier(self) -> bool:
        return self._earlier is not None

    def earlier_tabs(self) -> list[int]:
        """Return the sheet ids of the tabs that took these rows before, the newest first."""
        there = self._session.read_layout().tabs
        earlier = self._session.earlier_tabs(self._label, self.reader.tab)
        return [tab.sheet_id for tab in reversed(earlier) if tab.sheet_id in there]

    def in_earlier_tab(self, sheet_id: int) -> "Records":
        """Return an earlier tab's rows, other than those whose keys this or a newer tab has."""
        superseded = self._superseded.union(self.keys())
        title = self._session.read_layout().tabs[sheet_id].title
        finder = self._finder.beside(sheet_id)
        earlier = Earlier(sheet_id, superseded)
        return Records.load(self._session, title, self._key, finder, self._status, earlier)

    @property
    def _superseded(self) -> frozenset[str]:
        return self._earlier.superseded if self._earlier else frozenset()

    def _check_headers(self) -> None:
        """Refuse a header that shows an error, or that two columns have."""
        for text, count in Counter(self.headers.values()).items():
            if error := error_in(text):
                fix = f'A header of the tab "{self._label}" shows {error}. Correct its formula.'
                raise NeedsPerson("header_error", fix)
            if count > 1:
                fix = f'Two columns of the tab "{self._label}" have the same header. Rename one.'
                raise NeedsPerson("header_repeated", fix, text)

    def _check_spelling(self, reader: TabReader, header: str) -> None:
        """Refuse a header that leads to a column spelled nearly like its own."""
        column = reader.columns.get(fields.named(header).key)
        if column is None or header not in self.headers.values():
            return
        found = reader.header_of(column)
        if found != header and fields.loose(found) == fields.loose(header):
            fix = (
                f'Two headers of the tab "{self._label}" differ only in case or spacing. '
                "Rename one."
            )
            raise NeedsPerson("header_repeated", fix, f"{found}, {header}")

    def keys(self, *, fresh: bool = False) -> list[str]:
        """Return the texts of the key column that can name a row."""
        texts = filter(_says_something, self._finder.index(self.reader, fresh=fresh))
        return [text for text in texts if text not in self._superseded]

    def after(self, last: str, limit: int) -> dict[str, list[RecordRow]]:
        """Return the next rows in the order of their keys, which no sort disturbs."""
        while True:
            later = [key for key in self.keys() if key > last]
            wanted = heapq.nsmallest(limit, later)
            if not wanted:
                return {}
            found = self.find(wanted)
            if found:  # or else they have all gone, and the keys have been read again
                return found

    def find(self, keys: Collection[str]) -> dict[str, list[RecordRow]]:
        """Return the rows that have these keys. A key may be in several."""
        found = self._finder.find(self.reader, keys, self.reader.cells)
        rows = {}
        for key in sorted(found):
            rows[key] = [self._row(line) for line in found[key].values()]
        return rows

    def at(self, places: Places) -> Iterator[tuple[int, str, RecordRow]]:
        """Yield the number, key and cells of the rows with these ids of ours. "" is no key."""
        id_column = self.reader.tab.tags.get(fields.ID, -1)
        lines = self.reader.lines(runs_of(places))
        for number, row_id in places.items():
            line = lines.get(number, {})
            if as_text(line.get(id_column, ReadCell()).value) != row_id:
                raise Moved("rows moved while they were being read")
            key = as_text(line.get(self.key_column, ReadCell()).value)
            yield number, key if _says_something(key) else "", self._row(line)

    def columns(self, headers: Collection[str]) -> dict[str, list[str]]:
        """Return the texts that stand under each of these headers."""
        reader = self.reader
        numbers = [number for number, header in self.headers.items() if header in headers]
        grids = self._session.sheet_reader.read(
            [filters.column(reader.tab.sheet_id, n) for n in numbers]
        )
        texts = {}
        for number, grid in zip(numbers, grids, strict=True):
            below = grid[reader.header_row + 1 :]
            texts[self.headers[number]] = [as_text(value_at(cells, 0)) for cells in below]
        return texts

    def keyless(self) -> Iterator[tuple[int, RecordRow]]:
        """Yield the rows that hold more than an unticked checkbox or a zero, and no key."""
        index = self._finder.index(self.reader)
        keyed = {text: rows for text, rows in index.items() if text.strip()}
        numbers = self._filled(self.reader.gaps(keyed))
        for first in range(0, len(numbers), READ_ROWS):
            some = numbers[first : first + READ_ROWS]
            lines = self.reader.lines(runs_of(some))
            for number in some:
                yield number, self._row(lines.get(number, {}))

    def has_id(self, row: RecordRow) -> bool:
        """Say whether a row has an id of ours, as a note or a total has not."""
        column = self.reader.tab.tags.get(fields.ID)
        return column is not None and row.values.get(self.reader.header_of(column)) is not None

    def key_errors(self) -> dict[int, str]:
        """Return, by row, the error that stands in place of its key.

        A lookup that is filled down past the last row gives errors with nothing beside them, and
        those are left out.
        """
        errors = {}
        for text, rows in self._finder.index(self.reader).items():
            if error := error_in(text):
                errors.update(dict.fromkeys(rows, error))
        return {number: errors[number] for number in self._filled(runs_of(errors))}

    def _filled(self, runs: Sequence[range]) -> list[int]:
        """Return those of these rows that hold more than a zero, an unticked box or an error."""
        filled = []
        for number, row in self.reader.scan(runs):
            values = [value_at(row, column) for column in self.headers]
            if any(value and _says_something(as_text(value)) for value in values):
                filled.append(number)
        return filled

    def _row(self, line: Line) -> RecordRow:
        row = RecordRow({}, {})
        empty_with_note = {}
        for column, header in self.headers.items():
            cell = line.get(column, ReadCell())
            row.values[header] = cell.data
            if cell.is_error:
                row.errors[header] = cell.value
            elif cell.note and cell.value is None:
                empty_with_note[header] = cell.note
        return row._replace(waiting=notes.waiting_for_a_list(empty_with_note))

    def set(self, values: Mapping[str, Mapping[str, Cell]]) -> list[str]:
        """Write cells, which are given by key and header, and return the keys that were found."""
        edits = {}
        for key, row in values.items():
            edits[key] = {header: replacing(cell) for header, cell in row.items()}
        return self.edit(edits)

    def edit(self, edits: Mapping[str, Mapping[str, CellEdit]]) -> list[str]:
        """Make edits, which are given by key and header, and return the keys that were found."""
        named: dict[str, fields.Field] = {}
        for row in edits.values():
            named |= {header: fields.named(header) for header in row}
        reader = self._reader_with(named)
        columns = {header: reader.columns[field.key] for header, field in named.items()}

        def changes(key: str, line: Line) -> dict[int, Cell]:
            cells = {}
            for header, edit in edits[key].items():
                if cell := edit(line.get(columns[header], ReadCell())):
                    cells[columns[header]] = cell
            return cells

        def decide(pinned: PinnedRows) -> RowEdits:
            rows = {}
            for number, key in pinned.places.items():
                rows[number] = changes(key, pinned.lines[number])
            return RowEdits(rows)

        found = self._finder.find(reader, edits, reader.cells)
        stale = []
        for key, lines in found.items():
            if any(changes(key, line) for line in lines.values()):
                stale.append(key)
        places = places_of(self._finder.index(reader), stale)
        edit_rows(reader, dict(sorted(places.items())), columns.values(), decide)
        return list(found)

    def _reader_with(self, named: Mapping[str, fields.Field]) -> TabReader:
        """Return a reader that has a column for each header, after adding any that are missing."""
        wanted = [self._fields[0], *named.values()]
        reader = self.reader
        if not all(field.key in reader.tab.tags for field in named.values()):
            reader = TabReader.load(self._session, reader.tab, wanted)  # which reads the header
        for header in named:
            self._check_spelling(reader, header)
        if all(field.key in reader.columns for field in wanted):
            return reader
        sheet_id = self._earlier.sheet_id if self._earlier else None
        insert = Insert(label=self._label, tables=[], fields=wanted, sheet_id=sheet_id)
        self._session.write(Plan(inserts=[insert]))
        reader = _open(self._session, self._label, wanted, self._earlier)
        reader.require(wanted)
        return reader


def _named(key: str, status: str) -> list[fields.Field]:
    return [fields.named(header) for header in (key, status) if header]


def _open(
    session: WriterSession, label: str, wanted: Sequence[fields.Field], earlier: Earlier | None
) -> TabReader:
    """Return the reader of a label's tab, or of one of its earlier tabs."""
    if earlier is None:
        session.expect_headers(label)
        return TabReader.open(session, label, wanted)
    tab = session.read_layout().tabs.get(earlier.sheet_id)
    if tab is None:
        raise Moved("the tab has gone")
    session.watch.check_tags(tab)
    reader = TabReader.load(session, tab, wanted)
    reader.require(wanted[:1])
    return reader


def describe_errors(errors: Mapping[str, str]) -> str:
    """Return a phrase for the owner that names each cell with an error."""
    return ", ".join(f"{header} shows {error}" for header, error in errors.items())


def _says_something(text: str) -> bool:
    return bool(text.strip()) and error_in(text) is None


def replacing(
    new: Cell, is_replaceable: Callable[[ReadCell], bool] = lambda there: True
) -> CellEdit:
    """Return the edit that writes a cell. A value that is not replaceable moves to the note."""

    def edit(there: ReadCell) -> Cell | None:
        if not is_replaceable(there):
            return overwrite.cell_to_write(there, None, new)
        return None if overwrite.shows(there, new) else new

    return edit
