"""The reads that tell where rows go. Those of a steady batch do not grow with the tab."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from sheethook.cloud.sheets import Json, Sheets
from sheethook.errors import Moved, NeedsPerson, Refused
from sheethook.sheet import new_formats, new_rows, readback, remembered, typed_tables
from sheethook.sheet.filters import TOP_ROWS, column, rows_filter, top_rows
from sheethook.sheet.glimpse import TAIL_ROWS, Glimpse
from sheethook.sheet.layout import (
    LAYOUT_FIELDS,
    Columns,
    Grid,
    Layout,
    Tab,
    header_row,
    match_columns,
)
from sheethook.sheet.new_formats import RowFormats, SpareFormats
from sheethook.sheet.new_rows import Look
from sheethook.sheet.placement import Placement, after_old_rows, after_records
from sheethook.store.known_tabs import KnownTab, Spot
from sheethook.store.plans import Insert
from sheethook.values import fields
from sheethook.values.fields import Field


class Replan(Moved):
    """The plan no longer fits the spreadsheet, so it must be made again and not resent."""


class TabUse(NamedTuple):
    """A tab, and the fields that are about to be read or written there."""

    tab: Tab
    fields: Sequence[Field]


# Reads the values that some filters match, and checks the headers of these tabs in the same call.
CheckedRead = Callable[[Sequence[TabUse], list[Json]], list[Grid]]


class End(NamedTuple):
    """The row after a tab's last record."""

    row: int
    is_spare: bool  # it is the blank row that our last write left there


class Landing(NamedTuple):
    """Where an insert's cells turned out to be."""

    insert: Insert
    prefix: str  # of its traces
    tab: Tab | None  # None if it has since been deleted
    written: dict[str, int]  # by field key, the column that its values went into
    misplaced: bool
    untagged: list[str]  # the traces on columns that were found by their headers


class SheetReader:
    """Reads one spreadsheet, and works out where inserts go and where they have landed."""

    def __init__(self, sheets: Sheets, spreadsheet: str) -> None:
        self._sheets = sheets
        self._spreadsheet = spreadsheet

    def layout(self) -> Layout:
        """Read the spreadsheet's tabs and tagged columns."""
        try:
            return Layout.parse(self._sheets.get(self._spreadsheet, LAYOUT_FIELDS))
        except Refused as refusal:
            fix = (
                "Sheets cannot open this file. If it is an .xlsx, use File > Save as Google "
                "Sheets, and put the new spreadsheet's URL in the configuration."
            )
            raise NeedsPerson("sheet_unsupported", fix, refusal.detail) from None

    def place(
        self,
        layout: Layout,
        inserts: Sequence[Insert],
        known: Sequence[KnownTab],
        read: CheckedRead,
        spare_formats: SpareFormats | None = None,
    ) -> list[Placement]:
        """Return where each insert goes."""
        destinations = [(insert, _destination(layout, insert, known)) for insert in inserts]
        uses = [TabUse(tab, insert.fields) for insert, tab in destinations if tab]
        ends = self._expected_ends(uses, known, read)
        placements = []
        for insert, tab in destinations:
            if tab:
                end = ends.get(tab.sheet_id)
                place = self._place(insert, tab, end, known, layout.locale)
                if insert.rows:
                    is_steady = end is not None and end.is_spare
                    spare = (spare_formats or {}).get((tab.sheet_id, place.row))
                    place = self._with_look(insert, tab, place, spare, is_steady=is_steady)
                placements.append(place)
            else:
                columns = match_columns({}, [], insert.fields)
                placements.append(
                    Placement(None, columns, header_row=0, row=1, locale=layout.locale)
                )
        return placements

    def landing(self, layout: Layout, insert: Insert, prefix: str, spot: Spot) -> Landing:
        """Return where an insert's cells went, and whether they are under the wrong headers.

        Traces and tags both move with their columns, so no later move can mislead this.
        """
        for tab in layout.tabs.values():
            written = tab.traced(prefix)
            if not written:
                continue
            columns, _ = self._columns(tab, insert)
            misplaced = columns.existing() != written or spot.is_above_header(tab.frozen_rows)
            untagged = [prefix + key for key in written if key not in tab.tags]
            return Landing(insert, prefix, tab, written, misplaced, untagged)
        return Landing(insert, prefix, tab=None, written={}, misplaced=False, untagged=[])

    def _columns(
        self, tab: Tab, insert: Insert, *, find_header: bool = False
    ) -> tuple[Columns, int]:
        """Return the columns and the header's row.

        The header is read only if a field has no tag, or if `find_header` asks for it.
        """
        if not find_header and all(field.key in tab.tags for field in insert.fields):
            return match_columns(tab.tags, [], insert.fields), max(tab.frozen_rows - 1, 0)
        row, header = self.header(tab, insert.fields)
        return match_columns(tab.tags, header, insert.fields), row

    def header(
        self, tab: Tab, wanted: Sequence[Field], glimpse: Glimpse | None = None
    ) -> tuple[int, list[Any]]:
        """Find the header among the top rows, and return its row number and its values."""
        [top] = self.read([top_rows(tab)], glimpse)
        row = header_row(tab, top, wanted)
        values = top[row] if row < len(top) else []
        return row, values

    def read(self, filters: list[Json], glimpse: Glimpse | None = None) -> list[Grid]:
        """Return the values that each filter matches. No call is made if the glimpse has them."""
        glimpsed = glimpse.read(filters) if glimpse else None
        if glimpsed is not None:
            return glimpsed
        with _as_moved():
            return self._sheets.read(self._spreadsheet, filters)

    def parts(self, mask: str, filters: list[Json] | None = None) -> Json:
        """Return the parts that a field mask names, of these ranges or of the whole spreadsheet."""
        with _as_moved():
            if filters:
                return self._sheets.get_ranges(self._spreadsheet, filters, mask)
            return self._sheets.get(self._spreadsheet, mask)

    def lines(self, filters: list[Json]) -> dict[int, dict[int, readback.Line]]:
        """Return the cells of whole rows, with their notes and formulas, by sheet id and row."""
        with _as_moved():
            reply = self._sheets.get_ranges(self._spreadsheet, filters, readback.FIELDS)
        return readback.lines(reply)

    def cell_data(self, filters: list[Json], mask: str) -> dict[int, dict[int, Json]]:
        """Return these fields of the cells as Sheets has them, by row and column."""
        with _as_moved():
            wanted = f"sheets.data(startRow,startColumn,rowData.values({mask}))"
            reply = self._sheets.get_ranges(self._spreadsheet, filters, wanted)
        rows: dict[int, dict[int, Json]] = {}
        for number, first_column, cells in readback.grid_rows(reply):
            rows.setdefault(number, {}).update(enumerate(cells, first_column))
        return rows

    def _expected_ends(
        self, uses: list[TabUse], known: Sequence[KnownTab], read: CheckedRead
    ) -> dict[int, End]:
        """Return, by sheet id, where the records end, from the tail of the id column.

        A tab is left out if that tail, which starts near our last write, holds no record.
        """
        last_rows = {tab.sheet_id: tab.last_row for tab in known}
        guesses = []
        filters = []
        for tab, _ in uses:
            if fields.ID in tab.tags:
                last_row = min(last_rows.get(tab.sheet_id, 0), tab.row_count)
                start = max(last_row - TAIL_ROWS, 0)
                spare = min(last_row, tab.row_count - 1)
                guesses.append((tab.sheet_id, start, spare))
                filters.append(column(tab.sheet_id, tab.tags[fields.ID], start))
                filters.append(rows_filter(tab, range(spare, spare + 1)))

        grids = read(uses, filters)
        ends = {}
        for (sheet_id, start, spare), tail, below in zip(
            guesses, grids[::2], grids[1::2], strict=True
        ):
            count = after_records(tail)
            filled = sum(len(cells) for cells in tail[:count])
            possible_headers = 1 if start < TOP_ROWS else 0
            is_spare = start + count == spare and all(map(new_rows.is_blank, below))
            if filled > possible_headers:
                ends[sheet_id] = End(start + count, is_spare)
        return ends

    def _with_look(
        self,
        insert: Insert,
        tab: Tab,
        place: Placement,
        spare: dict[str, Json] | None,
        *,
        is_steady: bool,
    ) -> Placement:
        """Return a placement with what its rows are to look like.

        A steady batch needs no read, if it has the formats of the `spare` row or sets none.
        """
        ours = place.formatted | insert.formatted_headers()
        keys = {}  # of the columns whose number formats we set
        existing = place.columns.existing()
        for field in insert.fields:
            if field.header in ours and field.key in existing:
                keys[existing[field.key]] = field.key
        if is_steady and (spare is not None or not keys):
            look = new_rows.FROM_BELOW
            inherited = {at: spare[key] for at, key in keys.items() if spare and key in spare}
        else:
            look, inherited = self._look(tab, set(keys), place, is_steady=is_steady)
        looks = {at: insert.look(key) for at, key in keys.items()}
        theirs = new_formats.theirs(inherited, looks, in_record=look.from_above)
        if look.adds_spare:  # which is to have no format of ours
            cleared = keys.keys() & inherited
            cleared -= {*theirs, *typed_tables.typed(tab.typed_tables)}
            masks = [(at, typed_tables.NUMBER_FORMAT) for at in sorted(cleared)]
            look = replace(look, highlights=(*look.highlights, *masks))
        return replace(place, look=look, theirs=theirs)

    def _look(
        self, tab: Tab, formatted: set[int], place: Placement, *, is_steady: bool
    ) -> tuple[Look, RowFormats]:
        """Read the rows around new ones. Return their look, and the formats that they inherit."""
        header_at, row = place.header_row, place.row
        wanted = sorted(n for n in {header_at + 1, row - 1, row} if n < tab.row_count)
        cells = self.cell_data([rows_filter(tab, range(n, n + 1)) for n in wanted], new_rows.FIELDS)
        above = cells.get(row - 1, {})
        below = cells.get(row, {}) if row < tab.row_count else None
        if is_steady:
            look = new_rows.FROM_BELOW
        elif row == header_at + 1:
            look = new_rows.under_header(above, below)
        else:
            look = new_rows.following(cells.get(header_at + 1, {}), above, below, formatted)
        return look, new_formats.of_row(above if look.from_above else below or {})

    def _place(
        self, insert: Insert, tab: Tab, expected: End | None, known: Sequence[KnownTab], locale: str
    ) -> Placement:
        """Return an insert's place in a tab that exists. Its end may be yet to be found."""
        end = expected.row if expected else None
        emptied = end is None and self._was_emptied(tab)
        if emptied:
            tab = replace(tab, tags={})
        columns, header_at = self._columns(tab, insert, find_header=end is None)
        has_ids = fields.ID in columns.existing()
        if not has_ids:
            _check_ids_were_not_deleted(insert, tab)
        if end is None:
            end = self._find_end(tab, columns, header_at) if insert.rows else 0
        row = max(end, header_at + 1)
        formatted = remembered.formatted_headers(tab, known)
        return Placement(
            tab,
            columns,
            header_row=header_at,
            row=row,
            locale=locale,
            retitle=_was_relabelled(insert, tab, known),
            emptied=emptied,
            formatted=frozenset(formatted),
            foreign=has_ids and remembered.may_hold_foreign_ids(tab, insert.tables, known),
        )

    def _was_emptied(self, tab: Tab) -> bool:
        """Return whether a tab has tags, and nothing in its top rows or first tagged column."""
        if not tab.tags:
            return False
        first_tagged = column(tab.sheet_id, min(tab.tags.values()))
        return not any(self.read([top_rows(tab), first_tagged]))

    def _find_end(self, tab: Tab, columns: Columns, header_at: int) -> int:
        """Return the row after the last id, or with no ids, after the rows that were there."""
        existing = columns.existing()
        if fields.ID in tab.tags:
            [ids] = self.read([column(tab.sheet_id, existing[fields.ID])])
            end = after_records(ids)
            if end > header_at + 1:
                return end
        numbers = sorted({0, *existing.values()})
        return after_old_rows(self.read([column(tab.sheet_id, number) for number in numbers]))


def _check_ids_were_not_deleted(insert: Insert, tab: Tab) -> None:
    """Refuse a table's rows for a tab that has other tags of ours, but no id column."""
    if tab.tags and insert.tables:
        header = next(field.header for field in insert.fields if field.key == fields.ID)
        raise id_column_deleted(header, insert.label)


def _was_relabelled(insert: Insert, tab: Tab, known: Sequence[KnownTab]) -> bool:
    """Return whether the configuration has a new label for this tab, which its title lacks."""
    is_new = all(other.label != insert.label for other in known)
    return is_new and tab.title.casefold() != insert.label.casefold()


def _destination(layout: Layout, insert: Insert, known: Sequence[KnownTab]) -> Tab | None:
    """Return the tab that an insert goes to, or None if it is yet to be created."""
    if insert.sheet_id is None:
        return layout.find(insert.label, insert.tables, known)
    if insert.sheet_id not in layout.tabs:
        raise Replan("an earlier tab was deleted")
    return layout.tabs[insert.sheet_id]


def id_column_deleted(header: str, tab: str) -> NeedsPerson:
    """Return the error that asks the owner to bring a tab's id column back."""
    fix = (
        f'The column "{header}" was deleted from the tab "{tab}". '
        "Undo that, or add a column with that header."
    )
    return NeedsPerson("id_column_deleted", fix, about=f"tab {tab}")


@contextmanager
def _as_moved() -> Iterator[None]:
    """Raise Moved for a refused read. Sheets refuses one of a tab or a range that has gone."""
    try:
        yield
    except Refused:
        raise Moved("the tab changed while it was being read") from None
