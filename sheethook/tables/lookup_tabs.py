"""Reads the tabs that lookups name, each at most once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sheethook.config.schema import Config
from sheethook.config.tables import Column, Table
from sheethook.errors import Moved
from sheethook.sheet import filters
from sheethook.sheet.layout import Grid, Tab, header_row
from sheethook.sheet.readback import error_in, value_at
from sheethook.sheet.writer import WriterSession
from sheethook.store.known_tabs import ArchivedTab
from sheethook.values import fields
from sheethook.values.fields import Field, loose
from sheethook.values.lookup_list import Listed, LookupList

# A tab of up to this many cells is read whole, in one call. Of a larger one, the header is read
# first, and then only the columns that are needed.
WHOLE_TAB_CELLS = 200_000


@dataclass(frozen=True)
class ListCells:
    """The cells of a list, from its header down."""

    label: str
    places: dict[str, list[int]]  # for each header that is needed, the columns that have it
    columns: Mapping[int, Sequence[Any]]  # the values under each of those
    removed: set[int] = field(default_factory=set)  # the rows that a table has marked so

    @classmethod
    def of_grid(
        cls, label: str, grid: Grid, headers: Sequence[str], flags: Sequence[str] = ()
    ) -> "ListCells":
        """Return the cells of a list whose first row is its header.

        `flags` are the headers of any columns in which tables mark rows as removed.
        """
        places = _places(grid[0] if grid else [], [*headers, *flags])
        columns = _columns_of(grid[1:], places)
        return cls(label, places, columns, _removed_rows(flags, places, columns))

    def list_for(self, column: Column) -> LookupList:
        """Return the list as one lookup sees it."""
        read = []
        for header in column.listed_headers:
            places = self.places[header]
            if len(places) != 1:
                has = "more than one" if places else "no"
                return LookupList(failure=f'the tab "{self.label}" has {has} column "{header}"')
            read.append(self.columns[places[0]])
        return LookupList(self._rows(read[:-1], read[-1]))

    def _rows(self, matched: list[Sequence[Any]], taken: Sequence[Any]) -> Iterator[Listed]:
        """Yield each row that is not removed. An error such as #N/A counts as no value."""
        for number in range(max(map(len, matched))):
            if number in self.removed:
                continue
            value = value_at(taken, number)
            if isinstance(value, str) and error_in(value):
                value = ""
            yield Listed([value_at(cells, number) for cells in matched], value)


@dataclass(frozen=True)
class ReadTabs:
    """What has been read so far."""

    cells: dict[str, ListCells | None] = field(default_factory=dict)  # None for a missing tab
    lists: dict[tuple[str, ...], LookupList] = field(default_factory=dict)


class LookupTabs:
    """The lists of one spreadsheet, as they were when each was first needed."""

    def __init__(
        self, config: Config, session: WriterSession, spreadsheet: str, read: ReadTabs | None = None
    ) -> None:
        read = read or ReadTabs()
        self._session = session
        self._tables = []
        for table in config.tables.values():
            if config.spreadsheet_of(table.source) == spreadsheet:
                self._tables.append(table)
        self._cells = read.cells
        self._lists = read.lists

    def list_for(self, column: Column) -> LookupList:
        """Return the list that a lookup column reads. One that cannot be had says why."""
        label = column.lookup or ""
        key = (label, *column.listed_headers)
        if self._has_archived_rows(label):  # its `archive` was removed, but those rows stay there
            return LookupList(failure=f'some rows of the tab "{label}" are in an archive')
        if key not in self._lists:
            if label.casefold() not in self._cells:
                self._cells[label.casefold()] = self._read(label)
            cells = self._cells[label.casefold()]
            missing = LookupList(failure=f'the spreadsheet has no tab "{label}"')
            self._lists[key] = cells.list_for(column) if cells else missing
        return self._lists[key]

    def _writers(self, label: str) -> list[Table]:
        return [table for table in self._tables if table.label.casefold() == label.casefold()]

    def _has_archived_rows(self, label: str) -> bool:
        writers = self._writers(label)
        if not writers:
            return False
        names = [table.name for table in writers]
        known = ArchivedTab.among(self._session.archived_tabs, writers[0].label, names)
        return bool(known and known.revisions)

    def _read(self, label: str) -> ListCells | None:
        """Read what any of the spreadsheet's lookups need of a tab."""
        writers = self._writers(label)
        names = [table.name for table in writers]
        tab = self._session.tab_as_it_is(writers[0].label if writers else label, names)
        if tab is None:
            return None
        headers = self._headers_needed(label)
        flags = [table.removed_column for table in writers if table.flags_removals]
        is_small = tab.row_count * tab.column_count <= WHOLE_TAB_CELLS
        [grid] = self._session.sheet_reader.read(
            [filters.area(tab.sheet_id) if is_small else filters.top_rows(tab)]
        )
        top = header_row(tab, grid[: filters.TOP_ROWS], list(map(fields.named, headers)))
        header = grid[top] if grid[top:] else []
        places = _places(header, [*headers, *flags])
        by_tags = _places_by_tags(tab, writers, [name for name in places if not places[name]])
        places |= by_tags
        if is_small:
            columns = _columns_of(grid[top + 1 :], places)
        else:
            columns = self._read_columns(tab, top, header, places)
        if by_tags:
            self._check_tags(tab)
        return ListCells(label, places, columns, _removed_rows(flags, places, columns))

    def _headers_needed(self, label: str) -> list[str]:
        headers = []
        for table in self._tables:
            for column in table.lookups.values():
                if (column.lookup or "").casefold() == label.casefold():
                    headers += column.listed_headers
        return list(dict.fromkeys(headers))

    def _read_columns(
        self, tab: Tab, top: int, header: list[Any], places: dict[str, list[int]]
    ) -> dict[int, list[Any]]:
        """Read these columns, and raise Moved if one is no longer under its header."""
        numbers = sorted(set().union(*places.values()))
        wanted = [filters.column(tab.sheet_id, number, top) for number in numbers]
        grids = self._session.sheet_reader.read(wanted) if wanted else []
        columns = {}
        for number, grid in zip(numbers, grids, strict=True):
            values = [value_at(cells, 0) for cells in grid]
            if value_at(values, 0) != value_at(header, number):
                raise Moved("a list's columns moved while it was being read")
            columns[number] = values[1:]
        return columns

    def _check_tags(self, tab: Tab) -> None:
        now = self._session.read_layout(again=True).tabs.get(tab.sheet_id)
        if now is None or now.tags != tab.tags:
            raise Moved("a list's columns moved while it was being read")


def _places(header: Sequence[Any], wanted: Sequence[str]) -> dict[str, list[int]]:
    """Return the columns that have each wanted header, regardless of case and spacing."""
    places = {}
    for name in wanted:
        places[name] = [n for n, text in enumerate(header) if loose(text) == loose(name)]
    return places


def _places_by_tags(tab: Tab, writers: list[Table], wanted: list[str]) -> dict[str, list[int]]:
    """Return the columns of those of a table's fields whose headers a person has changed."""
    known: list[Field] = [Field(fields.automatic_key(name), name) for name in wanted]
    for table in writers:
        known += table.all_fields
    places = {}
    for name in wanted:
        for key, header in known:
            if loose(header) == loose(name) and key in tab.tags:
                places[name] = [tab.tags[key]]
    return places


def _columns_of(rows: Grid, places: dict[str, list[int]]) -> dict[int, list[Any]]:
    columns = {}
    for number in set().union(*places.values()):
        columns[number] = [value_at(row, number) for row in rows]
    return columns


def _removed_rows(
    flags: Sequence[str], places: dict[str, list[int]], columns: dict[int, list[Any]]
) -> set[int]:
    """Return the rows that are marked in a column with one of these headers."""
    removed: set[int] = set()
    for flag in flags:
        for place in places[flag]:
            removed.update(n for n, value in enumerate(columns[place]) if value is True)
    return removed
