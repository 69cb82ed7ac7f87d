"""Fills a tab of the stand-in as a person would, by pasting rows into it."""

from collections.abc import Sequence

from sheethook.errors import UserError
from sheethook.local.sheets.errors import Json
from sheethook.local.sheets.owner import Owner
from sheethook.local.sheets.service import Sheets


def fill(sheets: Sheets, spreadsheet: str, title: str, rows: Sequence[Sequence[str]]) -> None:
    """Make a tab with these rows, in place of any that has its title."""
    owner = Owner(sheets, spreadsheet)
    requests: list[Json] = []
    for tab in owner.tabs():
        if tab["title"].casefold() == title.casefold():
            requests.append({"deleteSheet": {"sheetId": tab.get("sheetId", 0)}})
    size = {"rowCount": len(rows), "columnCount": max(map(len, rows))}
    requests.append({"addSheet": {"properties": {"title": title, "gridProperties": size}}})
    try:
        owner.change(*requests)
        owner.type(title, 0, 0, [list(map(_never_a_formula, row)) for row in rows])
    except UserError as error:
        raise UserError(f"The tab {title} cannot be filled: {error}") from None


def _never_a_formula(text: str) -> str:
    return "'" + text if text.startswith(("=", "'")) else text
