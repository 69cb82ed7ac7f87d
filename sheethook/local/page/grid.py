"""The spreadsheets as the page draws them. Rows go in blocks, so that a long tab costs little."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sheethook.errors import UserError
from sheethook.local.page import cells, charts
from sheethook.local.sheets import ranges
from sheethook.local.sheets.errors import Json
from sheethook.local.sheets.model import COLUMNS, ROWS, Book, Tab
from sheethook.local.sheets.service import Sheets
from sheethook.local.sheets.undo import cut

BLOCK_ROWS = 50
MAX_FROZEN = 5  # more rows or columns than this would leave no room for the rest
COLUMN_PIXELS = 100


def books(sheets: Sheets) -> list[Json]:
    """Return each spreadsheet, with the tabs of its tab bar."""
    listed = []
    with sheets.books() as found:
        for book in found:
            tabs = [_listed(tab) for tab in book.tabs if not tab.properties.get("hidden")]
            listed.append({"id": book.id, "tabs": tabs})
    return listed


def _listed(tab: Tab) -> Json:
    return {"id": tab.id, "title": tab.title, "used": tab.used_rows(), "charts": len(tab.charts)}


@contextmanager
def looking_at(sheets: Sheets, spreadsheet: str, tab_id: int) -> Iterator[tuple[Book, Tab]]:
    """Give a tab and its spreadsheet, which nothing changes meanwhile."""
    with sheets.books() as found:
        for book in found:
            for tab in book.tabs:
                if (book.id, tab.id) == (spreadsheet, tab_id):
                    yield book, tab
                    return
    raise UserError("That tab is no longer there.")


def view(book: Book, tab: Tab, blocks: Iterable[int]) -> Json:
    """Return a tab's shape, its charts, its frozen rows, and the rows of these blocks."""
    height = tab.size(ROWS)
    frozen = min(tab.frozen(ROWS), MAX_FROZEN)
    columns = _columns(tab)
    indexes = [column["index"] for column in columns]
    rows = {}
    for block in blocks:
        start, stop = max(block * BLOCK_ROWS, frozen), min((block + 1) * BLOCK_ROWS, height)
        if start < stop:
            rows[block] = _rows(book, tab, indexes, range(start, stop))
    return {
        "height": height,
        "used": tab.used_rows(),
        "blockRows": BLOCK_ROWS,
        "hasGridlines": not tab.properties["gridProperties"].get("hideGridlines"),
        "columns": columns,
        "charts": [charts.described(book, chart) for chart in tab.charts],
        "frozen": _rows(book, tab, indexes, range(frozen)),
        "blocks": rows,
    }


def _columns(tab: Tab) -> list[Json]:
    """Return the columns that are not hidden."""
    frozen = min(tab.frozen(COLUMNS), MAX_FROZEN)
    columns = []
    for index, column in enumerate(tab.columns):
        properties = column.properties or {}
        if not properties.get("hiddenByUser"):
            width = properties.get("pixelSize", COLUMN_PIXELS)
            place = {"index": index, "letter": ranges.letters(index), "isFrozen": index < frozen}
            columns.append(place | {"width": width})
    return columns


def _rows(book: Book, tab: Tab, columns: list[int], rows: range) -> list[Json]:
    """Return those of these rows that are not hidden."""
    by_column = [cells.down(book, tab, column, rows) for column in columns]
    found = []
    for place, given in enumerate(cut(tab.row_properties, rows.start, rows.stop)):
        properties = given or {}
        if not properties.get("hiddenByUser"):
            across = [column[place] for column in by_column]
            found.append({"index": rows[place], "px": properties.get("pixelSize"), "cells": across})
    return found


def row_with_id(sheets: Sheets, spreadsheet: str, title: str, id_header: str, row_id: str) -> Json:
    """Return the place and the cells of a table's row, or nothing if its tab lacks it."""
    with sheets.books() as found:
        for book in found:
            for tab in book.tabs:
                if book.id == spreadsheet and tab.title.casefold() == title.casefold():
                    return _row_with_id(book, tab, id_header, row_id)
    return {}


def _row_with_id(book: Book, tab: Tab, id_header: str, row_id: str) -> Json:
    for column in tab.columns:
        if id_header in column.values and row_id in column.values:
            header, row = column.values.index(id_header), column.values.index(row_id)
            pairs = zip(_across(book, tab, header), _across(book, tab, row), strict=True)
            shown = []
            for name, cell in pairs:
                if name.get("text"):
                    shown.append([name["text"], cell.get("text", ""), cell.get("note")])
            return {"place": {"book": book.id, "tab": tab.id, "row": row}, "cells": shown}
    return {}


def _across(book: Book, tab: Tab, row: int) -> list[Json]:
    rows = range(row, row + 1)
    return [cells.down(book, tab, column, rows)[0] for column in range(len(tab.columns))]
