"""Reads a tab's rows by their ids, and sees to it that they are the rows that were meant."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import Any, NoReturn

from sheethook.cloud.sheets import Json
from sheethook.errors import Moved, NeedsPerson
from sheethook.sheet import filters, layout, readback, sheet_reader
from sheethook.sheet.filters import rows_filter
from sheethook.sheet.id_index import IdIndex
from sheethook.sheet.layout import Grid, Tab
from sheethook.sheet.pinning import Area
from sheethook.sheet.readback import Line, ReadCell, as_text, value_at
from sheethook.sheet.writer import WriterSession
from sheethook.store.plans import Pins
from sheethook.values import fields
from sheethook.values.fields import Field

Index = Mapping[str, list[int]]  # the rows that hold each id
Places = Mapping[int, str]  # the id that each row is expected to hold

SCAN_ROWS = 5_000
NEAR_ROWS = 10  # to read this many ids between two runs costs about what a second filter does


class TabReader:
    """Reads one tab under the lease. The first field that is wanted is the one with the ids.

    A read raises Moved if the rows or columns are not where they were expected.
    """

    def __init__(self, session: WriterSession, tab: Tab, wanted: Sequence[Field]) -> None:
        self.session = session
        self.tab = tab
        self._use = sheet_reader.TabUse(tab, wanted)
        self._id = wanted[0] if wanted else Field("", "")
        # A table's columns are known by their tags, and any others by a header that is read.
        self._by_header = self._id.key != fields.ID or any(f.key not in tab.tags for f in wanted)
        self.columns = dict(tab.tags)
        self._read_ahead: tuple[list[Json], list[Grid]] | None = None  # filters, and their values

    @classmethod
    def load(cls, session: WriterSession, tab: Tab, wanted: Sequence[Field]) -> "TabReader":
        """Return a reader that has found its columns. It reads the header if one has no tag."""
        reader = cls(session, tab, wanted)
        header = reader.header if reader._by_header else []
        reader.columns |= layout.match_columns(tab.tags, header, wanted).existing()
        return reader

    @classmethod
    def open(cls, session: WriterSession, label: str, wanted: Sequence[Field]) -> "TabReader":
        """Return the reader for a job that names a tab and a column, which must both be there."""
        tab = session.tab(label, [])
        if tab is None:
            cls.no_such_tab(label)
        reader = cls.load(session, tab, wanted)
        reader.require(wanted[:1])
        return reader

    @staticmethod
    def no_such_tab(label: str) -> NoReturn:
        """Raise the error that asks the owner for a missing tab."""
        fix = f'The spreadsheet has no tab "{label}". Add it, or correct its name.'
        raise NeedsPerson("tab_missing", fix, about=f"tab {label}")

    @staticmethod
    def present(reader: "TabReader | None") -> "TabReader":
        """Return the reader, or raise Moved if its tab has gone."""
        if reader is None:
            raise Moved("the tab has gone")
        return reader

    @staticmethod
    def read_ahead(wanted: Mapping["TabReader", list[Json]]) -> None:
        """Make in one call the next read of each reader, which is to be of these filters."""
        watch = next(iter(wanted)).session.watch
        uses = [reader._use for reader in wanted]
        grids = iter(watch.read(uses, list(chain.from_iterable(wanted.values()))))
        for reader, own in wanted.items():
            reader._read_ahead = (own, list(islice(grids, len(own))))

    @staticmethod
    def cells_together(wanted: Mapping["TabReader", Places]) -> list[dict[int, Line]]:
        """Return what `cells` would for each reader and its rows, from one call."""
        watch = next(iter(wanted)).session.watch
        found = watch.lines([(one._use, one._runs_for(places)) for one, places in wanted.items()])
        confirmed = []
        for (reader, places), lines in zip(wanted.items(), found, strict=True):
            confirmed.append(reader._confirmed(places, lines))
        return confirmed

    def require_id(self) -> None:
        """Raise NeedsPerson if the id column was deleted.

        A tab that a person has cleared whole passes, since a new row brings its header back.
        """
        if self.tab.tags and self._id.key not in self.columns and self.header:
            raise sheet_reader.id_column_deleted(self._id.header, self.tab.title)

    def require(self, needed: Iterable[Field]) -> None:
        """Raise NeedsPerson if one of these fields has no column."""
        for field in needed:
            if field.key not in self.columns:
                fix = (
                    f'The tab "{self.tab.title}" has no column "{field.header}". '
                    "Put that header back, or correct it in the configuration."
                )
                raise NeedsPerson("column_missing", fix, about=f"column {field.header}")

    @cached_property
    def _top(self) -> tuple[int, list[Any]]:
        """The header's row number and its values, which are read on first use."""
        return self.session.watch.header(self._use, self.session.header_glimpse)

    @property
    def header_row(self) -> int:
        return self._top[0]

    @property
    def header(self) -> list[Any]:
        return self._top[1]

    def header_of(self, column: int) -> str:
        """Return a column's name for a message: its header, or else its number."""
        return as_text(value_at(self.header, column)) or f"column {column + 1}"

    def index(self) -> Index:
        """Return the rows that hold each id, from one read of the whole id column."""
        if self._id.key not in self.columns:
            return {}
        return IdIndex(self._id_column())

    def index_filters(self) -> list[Json]:
        """Return the filters that `index` reads, in a tab whose id column has its tag."""
        return [filters.by_metadata(metadataId=self.tab.tag_ids[fields.ID])]

    def ids_in(self, rows: range) -> dict[int, str]:
        """Return what the id column holds in these rows."""
        area = filters.column_range(self.tab.sheet_id, rows, self._id_at)
        [grid] = self.read([{"gridRange": area}])
        ids = [as_text(value_at(cells, 0)) for cells in grid]
        return dict(enumerate(ids, rows.start))

    def ids_at(self, runs: Iterable[range], *, to_the_end: bool = False) -> dict[int, str]:
        """Return, by row, the ids in these rows and perhaps in some others, from one read.

        With `to_the_end`, the last run goes on to the end of the tab.
        """
        joined = _joined(runs)
        areas = self.id_filters(joined, to_the_end=to_the_end)
        ids = {}
        for run, grid in zip(joined, self.read(areas), strict=True):
            for number, cells in enumerate(grid, run.start):
                text = as_text(value_at(cells, 0))
                if text and not self._is_heading(number, text):
                    ids[number] = text
        return ids

    def id_filters(self, runs: Iterable[range], *, to_the_end: bool) -> list[Json]:
        """Return the filters that `ids_at` reads."""
        joined = _joined(runs)
        sheet_id = self.tab.sheet_id
        areas = [{"gridRange": filters.column_range(sheet_id, run, self._id_at)} for run in joined]
        if to_the_end:
            areas[-1] = filters.column(sheet_id, self._id_at, joined[-1].start)
        return areas

    def values(self, places: Places) -> dict[int, list[Any]]:
        """Return these rows' values. It is quicker than `cells`, with no notes or formulas."""
        rows = self._values(places)
        for number, row_id in places.items():
            _check_id(value_at(rows.get(number, []), self._id_at), row_id)
        return rows

    def cells(self, places: Places) -> dict[int, Line]:
        """Return these rows' cells, with their notes and formulas."""
        [lines] = self.cells_together({self: places})
        return lines

    def read(self, filters: list[Json]) -> list[Grid]:
        """Return the values that each filter matches, with the headers still over their tags."""
        ahead, self._read_ahead = self._read_ahead, None
        if ahead and ahead[0] == filters:
            return ahead[1]
        return self.session.watch.read([self._use], filters) if filters else []

    def lines(self, runs: Sequence[range]) -> dict[int, Line]:
        """Return the cells of these rows, whichever ids they hold."""
        [lines] = self.session.watch.lines([(self._use, runs)])
        return lines

    def block(self, rows: range) -> dict[int, list[Any]]:
        """Return the values of those rows that hold any, and check that no column has moved."""
        found = self._values([self.header_row, *rows])
        self.session.read_layout(again=True)
        self.check_columns()
        if _texts(found.pop(self.header_row, [])) != _texts(self.header):
            raise Moved("the header changed while the tab was being read")
        return found

    def gaps(self, index: Index) -> list[range]:
        """Return the runs of rows under the header that hold no id."""
        taken = {self.header_row}
        for rows in index.values():
            taken.update(rows)
        edges = sorted(number for number in taken if number >= self.header_row)
        edges.append(self.tab.row_count)
        return [range(above + 1, below) for above, below in pairwise(edges) if below > above + 1]

    def scan(self, runs: Sequence[range]) -> Iterator[tuple[int, list[Any]]]:
        """Yield the number and values of each of these rows that holds any, a block at a time."""
        numbers = list(chain.from_iterable(runs))
        for first in range(0, len(numbers), SCAN_ROWS):
            yield from self._values(numbers[first : first + SCAN_ROWS]).items()

    def under_header(self) -> dict[int, list[Any]]:
        """Read the header, and return the values of each row under it that holds any."""
        first = range(min(SCAN_ROWS, self.tab.row_count))
        filters = [rows_filter(self.tab, first)]
        self._top, grids = self.session.watch.header_with(self._use, filters)
        rows = readback.filled_rows([first], grids)
        rows.update(self.scan([range(first.stop, self.tab.row_count)]))
        return {number: row for number, row in rows.items() if number > self.header_row}

    def pinned(self, places: Places, columns: Iterable[int]) -> tuple[Pins, dict[int, Line]]:
        """Pin and read rows so that they can be edited. The edit lands only if none has moved."""
        pins = self.session.pin(*self.area(places, columns))
        return pins, self.cells(places)

    def area(self, places: Places, columns: Iterable[int]) -> Area:
        """Return what must be pinned for an edit of these rows and columns."""
        return Area(self.tab, places, {*columns, self._id_at})

    def check_columns(self) -> None:
        """Raise Moved if the latest layout has this tab's tags on other columns."""
        now = self.session.read_layout().tabs.get(self.tab.sheet_id)
        if now is None or now.tags != self.tab.tags:
            raise Moved("columns moved while the tab was being read")

    @property
    def _id_at(self) -> int:
        return self.columns[self._id.key]

    def _runs_for(self, places: Places) -> list[range]:
        """Return the rows to read for these, with the header if that is what finds a column."""
        numbers = list(places)
        if self._by_header:
            numbers.append(self.header_row)
        return runs_of(numbers)

    def _confirmed(self, places: Places, found: dict[int, Line]) -> dict[int, Line]:
        """Return these rows of those that were read, or raise Moved if one has another id."""
        lines = {}
        for number, row_id in places.items():
            lines[number] = found.get(number, {})
            _check_id(lines[number].get(self._id_at, ReadCell()).value, row_id)
        if self._by_header:
            self._check_header(found.get(self.header_row, {}))
        return lines

    def _values(self, numbers: Iterable[int]) -> dict[int, list[Any]]:
        runs = runs_of(numbers)
        grids = self.read([rows_filter(self.tab, run) for run in runs])
        return readback.filled_rows(runs, grids)

    def _id_column(self) -> list[str]:
        """Return each row's id, with "" for the header.

        It makes sure of the column, since reading another would make every row seem missing.
        """
        if self._id.key == fields.ID and self.tab.tag_ids.get(fields.ID):
            return self._ids_by_tag()
        return self._ids_by_position()

    def _is_heading(self, number: int, text: str) -> bool:
        """Return whether this is a text of the id column that `_id_column` leaves out."""
        if fields.ID in self.tab.tag_ids:
            return number < filters.TOP_ROWS and text == self._id.header
        return number <= self.header_row

    def _ids_by_tag(self) -> list[str]:
        [grid] = self.read(self.index_filters())
        if not grid:  # the column is empty, or its tag has gone
            self.session.read_layout(again=True)
            self.check_columns()
        ids = [as_text(value_at(cells, 0)) for cells in grid]
        if self._id.header in ids[: filters.TOP_ROWS]:
            ids[ids.index(self._id.header)] = ""
        return ids

    def _ids_by_position(self) -> list[str]:
        [grid] = self.read([filters.column(self.tab.sheet_id, self._id_at)])
        ids = [as_text(value_at(cells, 0)) for cells in grid]
        if value_at(ids, self.header_row) != as_text(value_at(self.header, self._id_at)):
            raise Moved("the id column moved while it was being read")
        first_record = self.header_row + 1
        return [""] * first_record + ids[first_record:]

    def _check_header(self, line: Line) -> None:
        for column, text in enumerate(self.header):
            if as_text(line.get(column, ReadCell()).value) != as_text(text):
                raise Moved("the header changed while the tab was being read")


def _texts(row: Sequence[Any]) -> dict[int, str]:
    """Return a row's texts by column. Reads differ in whether a blank at its end is cut."""
    return {column: as_text(value) for column, value in enumerate(row) if value != ""}


def _check_id(value: Any, expected: str) -> None:
    if as_text(value) not in (expected, readback.error_in(expected)):
        raise Moved("rows moved while they were being read")


def _joined(runs: Iterable[range]) -> list[range]:
    """Return these runs in order, with those that overlap or lie near each other as one."""
    joined: list[range] = []
    for run in sorted(runs, key=lambda run: run.start):
        if joined and run.start <= joined[-1].stop + NEAR_ROWS:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, run.stop))
        else:
            joined.append(run)
    return joined


def runs_of(numbers: Iterable[int]) -> list[range]:
    """Return these numbers as runs of consecutive ones, in order."""
    present = set(numbers)
    starts = sorted(number for number in present if number - 1 not in present)
    lasts = sorted(number for number in present if number + 1 not in present)
    return [range(start, last + 1) for start, last in zip(starts, lasts, strict=True)]
