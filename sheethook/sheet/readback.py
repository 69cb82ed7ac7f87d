"""Cells as they are read from the sheet, whoever wrote them. No I/O."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from sheethook.cloud.sheets import Json
from sheethook.sheet import escaping
from sheethook.values import times

FIELDS = (
    "sheets(properties.sheetId,data(startRow,"
    "rowData.values(userEnteredValue,effectiveValue,note,effectiveFormat.numberFormat)))"
)
_TIME_PARTS = {"DATE": slice(10), "DATE_TIME": slice(19), "TIME": slice(11, 19)}
# What a cell shows for each type of error, which is also how the values API writes it.
# https://developers.google.com/workspace/sheets/api/reference/rest/v4/spreadsheets/other#ErrorType
_ERROR_TEXTS = {
    "ERROR": "#ERROR!",
    "NULL_VALUE": "#NULL!",
    "DIVIDE_BY_ZERO": "#DIV/0!",
    "VALUE": "#VALUE!",
    "REF": "#REF!",
    "NAME": "#NAME?",
    "NUM": "#NUM!",
    "N_A": "#N/A",
    "LOADING": "Loading...",
}


class ReadCell(NamedTuple):
    """One cell as Sheets reports it.

    https://developers.google.com/workspace/sheets/api/reference/rest/v4/spreadsheets/cells
    """

    value: Any = None
    entered: bool = False  # it is neither empty, nor filled by an array formula elsewhere
    formula: str | None = None
    note: str = ""
    kind: str = ""  # of its number format, or ERROR
    pattern: str = ""  # of its number format

    @property
    def data(self) -> Any:
        """The value for JSON: a date in ISO 8601 on the spreadsheet's clock, a number exact."""
        if isinstance(self.value, str | bool | None):
            return self.value
        if self.is_time:
            return times.wall_time(self.value).isoformat()[_TIME_PARTS[self.kind]]
        if self.value == int(self.value):
            return int(self.value)
        return Decimal(f"{self.value:.15g}")

    @property
    def is_error(self) -> bool:
        return self.kind == "ERROR"

    @property
    def is_time(self) -> bool:
        """Whether it is formatted as a date or a time, and is in the range that dates can have."""
        is_number = type(self.value) in (int, float)
        return self.kind in _TIME_PARTS and is_number and -693_000 < self.value < 2_958_000

    @property
    def text(self) -> str:
        """The formula, or else the value as text."""
        return self.formula or as_text(self.data)


Line = dict[int, ReadCell]  # by column, the cells of one row that have content or a number format


def value_at(row: Sequence[Any], column: int) -> Any:
    """Return a row's value in a column, or "". Sheets leaves out the empty cells at a row's end.

    https://developers.google.com/workspace/sheets/api/reference/rest/v4/spreadsheets.values#ValueRange
    """
    return row[column] if column < len(row) else ""


def as_text(value: Any) -> str:
    """Return a value as text, so that an id once entered as the number 1001 is the id "1001"."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else escaping.unescaped(str(value))


def error_in(text: str) -> str | None:
    """Return the error, such as #N/A, that a text from the values API stands for.

    That API may add an explanation in brackets.
    """
    shown = text.partition(" (")[0]
    return shown if shown in _ERROR_TEXTS.values() else None


def lines(reply: Json) -> dict[int, dict[int, Line]]:
    """Return the cells in a reply that has the FIELDS, by sheet id and row."""
    found: dict[int, dict[int, Line]] = {}
    for sheet in reply.get("sheets", []):
        rows = found.setdefault(sheet.get("properties", {}).get("sheetId", 0), {})
        for number, _, cells in grid_rows({"sheets": [sheet]}):
            rows[number] = _line(cells)
    return found


def _line(cells: list[Json]) -> Line:
    line = {}
    for column, data in enumerate(cells):
        cell = read_cell(data)
        if cell.value is not None or cell.formula or cell.note or cell.kind:
            line[column] = cell
    return line


def grid_rows(reply: Json) -> Iterator[tuple[int, int, list[Json]]]:
    """Yield each row in a reply: its number, the column that it starts at, and its cells."""
    for sheet in reply.get("sheets", []):
        for data in sheet.get("data", []):
            for number, row in enumerate(data.get("rowData", []), data.get("startRow", 0)):
                yield number, data.get("startColumn", 0), row.get("values", [])


def filled_rows(runs: Sequence[range], grids: Sequence[list[list[Any]]]) -> dict[int, list[Any]]:
    """Return, by number, the rows that hold anything, from one grid of values for each run."""
    rows = {}
    for run, grid in zip(runs, grids, strict=True):
        for number, row in zip(run, grid, strict=False):
            if row:
                rows[number] = row
    return rows


def read_cell(data: Json) -> ReadCell:
    """Return one cell of a reply."""
    entered = data.get("userEnteredValue", {})
    number_format = data.get("effectiveFormat", {}).get("numberFormat", {})
    kind = number_format.get("type", "")
    value = next(iter(data.get("effectiveValue", {}).values()), None)  # it has one field, if any
    if isinstance(value, dict):
        kind = "ERROR"
        value = _ERROR_TEXTS.get(value.get("type", ""), "#ERROR!")
    elif value == "":
        value = None
    formula, note = entered.get("formulaValue"), data.get("note", "")
    return ReadCell(value, bool(entered), formula, note, kind, number_format.get("pattern", ""))
