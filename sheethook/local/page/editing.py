"""The changes that a person makes to a spreadsheet on the page."""

import re

from pydantic import BaseModel, NonNegativeInt

from sheethook.errors import UserError
from sheethook.local.page import cells, grid
from sheethook.local.sheets import ranges
from sheethook.local.sheets.owner import Owner
from sheethook.local.sheets.service import Sheets

ADDED = {"ROWS": 100, "COLUMNS": 1}  # by one click
# A spreadsheet puts quotes around a copied cell that has a tab or a line break, and copies any
# other as it is. So quotes that are not around the whole cell are text, which `csv` would drop.
_COPIED_CELL = re.compile(r'(?:"(?P<quoted>(?:[^"]|"")*+)"|(?P<bare>[^\t\n]*))(?P<end>[\t\n])')


class Selected(BaseModel):
    """The cell that is selected."""

    book: str
    tab: int
    row: NonNegativeInt = 0
    column: NonNegativeInt = 0


class Typed(Selected):
    """What was typed into a cell, or pasted there."""

    text: str
    is_pasted: bool = False  # so tabs and line breaks part its cells
    was: str | None = None  # what the cell had when the typing began, if that is known


def enter(sheets: Sheets, typed: Typed) -> None:
    """Enter the text, unless the cell has changed meanwhile, as when a new row has landed there."""
    with grid.looking_at(sheets, typed.book, typed.tab) as (book, tab):
        title = tab.title
        if typed.row not in tab.grid.rows or typed.column not in tab.grid.columns:
            raise UserError("That cell is no longer there.")
        [cell] = cells.down(book, tab, typed.column, range(typed.row, typed.row + 1))
    if typed.was not in (None, cell.get("entered", cell.get("text", ""))):
        name = f"{ranges.letters(typed.column)}{typed.row + 1}"
        raise UserError(f"{name} changed while you were typing, so it was left as it is.")
    lines = _pasted(typed.text) if typed.is_pasted else [[typed.text]]
    Owner(sheets, typed.book).type(title, typed.row, typed.column, lines)


def _pasted(text: str) -> list[list[str]]:
    """Return the lines of cells in text that was copied from a spreadsheet."""
    ended = text.replace("\r\n", "\n").removesuffix("\n") + "\n"
    lines = []
    line = []
    for cell in _COPIED_CELL.finditer(ended):
        if cell["quoted"] is None:
            line.append(cell["bare"])
        else:
            line.append(cell["quoted"].replace('""', '"'))
        if cell["end"] == "\n":
            lines.append(line)
            line = []
    return lines


def add_checkboxes(sheets: Sheets, start: Selected) -> None:
    """Make checkboxes of a cell and of those under it, down to the tab's last row of data."""
    with grid.looking_at(sheets, start.book, start.tab) as (_, tab):
        end = max(tab.used_rows(), start.row + 1)
    area = {"sheetId": start.tab, "startRowIndex": start.row, "endRowIndex": end}
    area |= {"startColumnIndex": start.column, "endColumnIndex": start.column + 1}
    rule = {"condition": {"type": "BOOLEAN"}}
    Owner(sheets, start.book).change({"setDataValidation": {"range": area, "rule": rule}})


def grow(sheets: Sheets, selected: Selected, dimension: str) -> None:
    """Add ROWS or COLUMNS at the end of a tab."""
    added = {"sheetId": selected.tab, "dimension": dimension, "length": ADDED[dimension]}
    Owner(sheets, selected.book).change({"appendDimension": added})


def add_tab(sheets: Sheets, spreadsheet: str, title: str) -> int:
    """Add a blank tab, and return its id."""
    [reply] = Owner(sheets, spreadsheet).change({"addSheet": {"properties": {"title": title}}})
    return int(reply["addSheet"]["properties"]["sheetId"])
