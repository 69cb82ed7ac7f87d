"""Narrows a job's layout to a few rows of the tables' tabs, and of others that it names. No I/O.

A layout has the columns' metadata, which is grid data. Google advises against asking for that
over a whole large spreadsheet, where it is slow and can fail.
https://developers.google.com/workspace/sheets/api/troubleshoot-api-errors

A narrow layout cannot show that another tab has been given a table's title. That takes a rename
of the table's tab, which it does show, and the whole layout is then read.
"""

from collections.abc import Iterable, Mapping, Sequence

from sheethook.cloud.sheets import Json
from sheethook.digest import digest
from sheethook.sheet import chart_data, new_formats
from sheethook.sheet.filters import TOP_ROWS, area
from sheethook.sheet.layout import Layout
from sheethook.sheet.new_formats import SpareFormats
from sheethook.sheet.readback import grid_rows
from sheethook.store.known_tabs import Focus, KnownTab

_READ_ROWS = 10


def of(whole: Layout, known: Iterable[KnownTab]) -> Focus:
    """Return the focus on the tabs that take the tables' rows, or once did."""
    wanted = set()
    for one in known:
        wanted.update(one.sheet_ids)
    titles = {}
    others = {}
    other_cells = 0
    for tab in whole.tabs.values():
        if tab.sheet_id in wanted:
            titles[tab.sheet_id] = tab.title
        else:
            others[_name(tab.title)] = tab.sheet_id
            other_cells += tab.row_count * tab.column_count
    return Focus(titles=titles, other_cells=other_cells, others=others)


def including(focus: Focus, wanted: Iterable[str]) -> Focus:
    """Return the focus with any other tabs that had these titles, and with their charts' data."""
    titles = dict(focus.titles)
    for label in wanted:
        for title in (label, chart_data.title_of(label)):
            if _name(title) in focus.others:
                titles[focus.others[_name(title)]] = title
    return focus.model_copy(update={"titles": titles})


def cells(focus: Focus, narrow: Layout) -> int:
    """Return the whole spreadsheet's cells, with each other tab as it was last measured."""
    others = set(focus.others.values())
    of_tables = [tab for tab in narrow.tabs.values() if tab.sheet_id not in others]
    return focus.other_cells + sum(tab.row_count * tab.column_count for tab in of_tables)


def _name(title: str) -> str:
    """Return what is stored in place of a title, which may name a customer."""
    return digest("tab", title)[:16]


def covers(focus: Focus, label: str, known: Sequence[KnownTab]) -> bool:
    """Return whether the focus has all of a label's tabs, and the latest has it as its title."""
    for one in known:
        if one.label == label:
            has_title = focus.titles.get(one.sheet_id, "").casefold() == label.casefold()
            return has_title and one.sheet_ids <= focus.titles.keys()
    return label in focus.titles.values()


def holds(focus: Focus, narrow: Layout) -> bool:
    """Return whether a narrow layout has the tabs of the focus, under the same titles."""
    return _titles(narrow) == focus.titles


def is_among(focus: Focus, layout: Layout) -> bool:
    """Return whether a narrow or whole layout has each tab of the focus, under the same title."""
    return focus.titles.items() <= _titles(layout).items()


def _titles(layout: Layout) -> dict[int, str]:
    return {tab.sheet_id: tab.title for tab in layout.tabs.values()}


def filters(focus: Focus, spare_rows: Mapping[int, int]) -> list[Json]:
    """Return the filters of a read of the focus, which takes in each tab's spare row.

    It starts above that row, since Sheets refuses a range that starts past the end of the tab.
    """
    areas = []
    for sheet_id in focus.titles:
        end = spare_rows.get(sheet_id, 0) + 1
        areas.append(area(sheet_id, startRowIndex=max(end - _READ_ROWS, 0), endRowIndex=end))
    return areas


def filters_with(focus: Focus, chosen: Mapping[int, list[Json]]) -> list[Json]:
    """Return the filters of a read of the focus: those chosen for a tab, or else its first row."""
    areas = []
    for sheet_id in focus.titles:
        areas += chosen.get(sheet_id) or [area(sheet_id, endRowIndex=1)]
    return areas


def spare_formats(reply: Json, narrow: Layout, spare_rows: Mapping[int, int]) -> SpareFormats:
    """Return the number formats of the spare rows, from the reply to that read."""
    found = {}
    for sheet in reply["sheets"]:
        tab = narrow.tabs[sheet["properties"].get("sheetId", 0)]
        if tab.sheet_id not in spare_rows:
            continue
        spare = spare_rows[tab.sheet_id]
        formats: new_formats.RowFormats = {}
        for number, first, cells in grid_rows({"sheets": [sheet]}):
            if number == spare:
                formats |= new_formats.of_row(dict(enumerate(cells, first)))
        by_key = {key: formats[at] for key, at in tab.tags.items() if at in formats}
        found[tab.sheet_id, spare] = by_key
    return found


def ranges(focus: Focus) -> list[str]:
    """Return the focus in A1 notation, which is the only way to narrow a write's reply."""
    quoted = [title.replace("'", "''") for title in focus.titles.values()]
    return [f"'{title}'!1:{TOP_ROWS}" for title in quoted]
