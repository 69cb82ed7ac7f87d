"""How wide a column must be to show its cells. No I/O.

Sheets can fit a column itself, but would make it as wide as its longest text.
"""

from collections.abc import Iterable

from sheethook.cloud.sheets import Json
from sheethook.values import number_formats
from sheethook.values.cells import Cell

NEW = 100  # pixels, as Sheets makes a column
WIDEST = 300
_CHARACTER = 7  # of the default font, at about the width of a digit
_BOLD_CHARACTER = 8
_PADDING = 20


def fitting(header: str, cells: Iterable[Cell] = (), pattern: str | None = None) -> int:
    """Return the width for a header and these cells. `pattern` is that of cells yet to come."""
    characters = _pattern_length(pattern or "")
    for cell in cells:
        characters = max(characters, _length(cell))
    pixels = max(characters * _CHARACTER, len(header) * _BOLD_CHARACTER) + _PADDING
    return min(max(pixels + -pixels % 10, NEW), WIDEST)


def enlarged(cell: Cell, scale: float) -> int:
    """Return the width for a cell whose font is so many times the usual size."""
    return min(round(_length(cell) * _CHARACTER * scale) + _PADDING, 2 * WIDEST)


def _length(cell: Cell) -> int:
    """Return about how many characters a cell shows."""
    if cell.value is None or cell.formula:
        return 0
    if not (isinstance(cell.value, float) and cell.pattern):
        return len(str(cell.value))
    if number_formats.kind_of(cell.pattern) in number_formats.TIME_KINDS:
        return _pattern_length(cell.pattern)
    return len(f"{cell.value:,.2f}") + len(cell.pattern.strip("#,0.")) // 2


def _pattern_length(pattern: str) -> int:
    """Return about how many characters a pattern shows, with "September" or "Wednesday" in full."""
    return len(pattern) + 5 * pattern.count("mmmm") + 5 * pattern.count("dddd")


def request(sheet_id: int, column: int, **properties: object) -> Json:
    """Return the request that sets a column's pixelSize, or its hiddenByUser."""
    span = {"sheetId": sheet_id, "dimension": "COLUMNS", "startIndex": column}
    span["endIndex"] = column + 1
    change = {"range": span, "properties": properties, "fields": ",".join(properties)}
    return {"updateDimensionProperties": change}
