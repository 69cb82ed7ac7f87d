"""The values that a session will ask for next, brought along by the read of the layout. No I/O.

For an append they are the header row, the tail of the id column and the spare row. Only the layout
says where those are, so they are read from where the last write left them. For a job that opens a
tab they are its top rows, which have the header. If they turn out to be elsewhere, the glimpse has
no answer, and they get a read of their own.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sheethook.cloud.sheets import Json
from sheethook.sheet.filters import TOP_ROWS, area, column_range
from sheethook.sheet.layout import Grid, Layout, Tab
from sheethook.sheet.readback import ReadCell, grid_rows, read_cell
from sheethook.store.known_tabs import Focus, Headers, KnownTab

TAIL_ROWS = 20  # the last record is first looked for from this far above where it last was
# How far below the records the id column is read, since even a blank cell takes room if it has a
# format. A new tab has 1,000 rows.
ROWS_BELOW = 2_000
FRESH_SECONDS = 2  # after which the values are read again, since people may have changed them
KEPT_SECONDS = 5  # in place of that, once an update's reply has shown that no tab changed its shape


def filters(known: Iterable[KnownTab], headers: Mapping[int, Headers]) -> dict[int, list[Json]]:
    """Return, by sheet id, the filters for each of these tabs whose parts are remembered."""
    by_tab = {}
    for tab in known:
        header = headers.get(tab.sheet_id)
        if header is None or tab.id_column is None:
            continue
        tail = range(max(tab.last_row - TAIL_ROWS, 0), tab.last_row + ROWS_BELOW)
        by_tab[tab.sheet_id] = [
            area(tab.sheet_id, startRowIndex=header.row, endRowIndex=header.row + 1),
            area(tab.sheet_id, startRowIndex=tab.last_row, endRowIndex=tab.last_row + 1),
            {"gridRange": column_range(tab.sheet_id, tail, tab.id_column)},
        ]
    return by_tab


def top_filters(focus: Focus, labels: Iterable[str]) -> dict[int, list[Json]]:
    """Return, by sheet id, the filter for the top rows of each tab that has one of these titles."""
    wanted = {label.casefold() for label in labels}
    by_tab = {}
    for sheet_id, title in focus.titles.items():
        if title.casefold() in wanted:
            by_tab[sheet_id] = [area(sheet_id, endRowIndex=TOP_ROWS)]
    return by_tab


class Block(NamedTuple):
    """The cells of a tab that a filter matches."""

    sheet_id: int
    rows: range
    columns: range

    @classmethod
    def of(cls, data_filter: Json, layout: Layout) -> "Block":
        """Return a filter's cells, which end at the edges of the tab."""
        bounds = data_filter["gridRange"]
        tab = layout.tabs[bounds["sheetId"]]
        rows = range(tab.row_count)[bounds.get("startRowIndex") : bounds.get("endRowIndex")]
        across = slice(bounds.get("startColumnIndex"), bounds.get("endColumnIndex"))
        return cls(tab.sheet_id, rows, range(tab.column_count)[across])

    def holds(self, other: "Block") -> bool:
        if self.sheet_id != other.sheet_id:
            return False
        return _spans(self.rows, other.rows) and _spans(self.columns, other.columns)


@dataclass(frozen=True)
class Glimpse:
    """Some blocks of cells, as they were when a layout was read."""

    layout: Layout
    blocks: list[Block]
    cells: dict[tuple[int, int, int], ReadCell]  # those with a value, by sheet id, row and column

    @classmethod
    def parse(cls, reply: Json, layout: Layout, asked: Iterable[Json]) -> "Glimpse":
        """Return the glimpse in the reply to a read of these filters."""
        cells = {}
        for sheet in reply["sheets"]:
            sheet_id = sheet["properties"].get("sheetId", 0)
            for row, first, found in grid_rows({"sheets": [sheet]}):
                for column, data in enumerate(found, first):
                    if "effectiveValue" in data:
                        cells[sheet_id, row, column] = read_cell(data)
        return cls(layout, [Block.of(one, layout) for one in asked], cells)

    def fits(self, later: Layout) -> bool:
        """Return whether a later layout has the same tabs, sizes and tagged columns."""
        before = [_shape(tab) for tab in self.layout.tabs.values()]
        return before == [_shape(tab) for tab in later.tabs.values()]

    def read(self, wanted: list[Json]) -> list[Grid] | None:
        """Return what a read of these filters would have, or None if that is not known."""
        if any(cell.is_error for cell in self.cells.values()):  # such a read words them otherwise
            return None
        grids = []
        for data_filter in wanted:
            block = Block.of(data_filter, self.layout)
            if not any(known.holds(block) for known in self.blocks):
                return None
            grids.append(self._grid(block))
        return grids

    def _grid(self, block: Block) -> Grid:
        """Return a block's values. As in Sheets, blanks at the end of a row or the grid are cut."""
        grid: Grid = []
        for (sheet_id, row, column), cell in sorted(self.cells.items()):
            is_inside = sheet_id == block.sheet_id and row in block.rows and column in block.columns
            if is_inside and cell.value is not None:
                while len(grid) <= row - block.rows.start:
                    grid.append([])
                _put(grid[-1], column - block.columns.start, cell.value)
        return grid


def _shape(tab: Tab) -> tuple[object, ...]:
    return tab.sheet_id, tab.row_count, tab.column_count, tab.frozen_rows, tab.tags


def _put(row: list[Any], column: int, value: Any) -> None:
    """Add a value to a row that ends before its column."""
    row += [""] * (column - len(row))
    row.append(value)


def _spans(outer: range, inner: range) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop
