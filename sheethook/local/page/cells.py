"""A cell as the page draws it."""

import math
from datetime import timedelta

from sheethook.local.sheets import calculation, display, entry, notation, typed_tables
from sheethook.local.sheets.errors import Json
from sheethook.local.sheets.model import Book, Call, CellError, Formula, Shown, Style, Tab, Value
from sheethook.local.sheets.undo import cut

MAX_TEXT = 1000  # that is drawn; a cell may hold fifty times as much
_ALIGNMENTS = {"LEFT": "start", "CENTER": "center", "RIGHT": "end", "TOP": "start"}
_ALIGNMENTS |= {"MIDDLE": "center", "BOTTOM": "end"}


def down(book: Book, tab: Tab, column: int, rows: range) -> list[Json]:
    """Return these cells of one column. Each leaves out whatever is as in an empty cell."""
    entered = cut(tab.columns[column].values, rows.start, rows.stop)
    shown = calculation.shown(book, tab, column, rows.start, rows.stop)
    cells = []
    for value, result, style in zip(entered, shown, styles(tab, column, rows), strict=True):
        cells.append({} if value is None and not style else _cell(book, value, result, style or {}))
    return cells


def styles(tab: Tab, column: int, rows: range) -> list[Style]:
    """Return the styles of these cells, with what the type of a Table's column gives them."""
    own = cut(tab.columns[column].styles, rows.start, rows.stop)
    for row, kind in typed_tables.types_down(tab, column, rows):
        style = own[row - rows.start] or {}
        if kind == "BOOLEAN":
            style = style | {"dataValidation": {"condition": {"type": kind}}}
        elif kind in display.DEFAULT_PATTERNS:
            chosen = {"numberFormat": {"type": kind}} | style.get("userEnteredFormat", {})
            style = style | {"userEnteredFormat": chosen}
        own[row - rows.start] = style
    return own


def _cell(book: Book, value: Value, result: Shown, style: Json) -> Json:
    text = display.formatted(result, style, book.properties["locale"])
    if len(text) > MAX_TEXT:
        text = text[:MAX_TEXT] + "…"
    chosen = style.get("userEnteredFormat", {})
    entered = _as_typed(book, value, style)
    cell = {
        "text": text,
        "entered": entered if entered != text else None,
        "kind": _kind(result, style),
        "note": style.get("note"),
        "wrap": chosen.get("wrapStrategy"),
        "css": _css(chosen),
    }
    return {name: part for name, part in cell.items() if part}


def _kind(result: Shown, style: Json) -> str | None:
    rule = style.get("dataValidation", {}).get("condition", {})
    if rule.get("type") == "BOOLEAN" and (result is None or isinstance(result, bool)):
        return "checkbox"
    if isinstance(result, CellError):
        return "error"
    if isinstance(result, bool):
        return "boolean"
    return "number" if isinstance(result, int | float) else None


def _as_typed(book: Book, value: Value, style: Json) -> str:
    """Return what a person would type to give a cell this value."""
    locale = book.properties["locale"]
    if isinstance(value, Formula):
        return notation.spelt(value, locale)
    if isinstance(value, str):
        is_plain = display.number_format(style).get("type") == "TEXT"
        return value if is_plain or _stays_text(book, value) else "'" + value
    if value is None or isinstance(value, bool):
        return display.formatted(value, None, locale)
    if display.is_date(style) and 1 <= value < 2_900_000:  # days, up to the year 9839
        moment = display.EPOCH + timedelta(seconds=round(value * 86_400))
        return f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")
    return str(value).replace(".", display.separators(locale)[1])


def _stays_text(book: Book, text: str) -> bool:
    if text.startswith(("=", "'")):
        return False
    value, _ = entry.typed(Call(book, owner=True, now=0, cell_limit=math.inf), text)
    return isinstance(value, str)


def _css(chosen: Json) -> dict[str, str]:
    """Return a format as the properties of an element's style. None holds text from the sheet."""
    font = chosen.get("textFormat", {})
    lines = {"underline": font.get("underline"), "line-through": font.get("strikethrough")}
    css = {
        "fontWeight": font.get("bold") and "bold",
        "fontStyle": font.get("italic") and "italic",
        "fontSize": font.get("fontSize") and f"{font['fontSize']}pt",
        "textDecoration": " ".join(name for name, is_drawn in lines.items() if is_drawn),
        "color": _colour(font, "foregroundColor"),
        "backgroundColor": _colour(chosen, "backgroundColor"),
        "justifyContent": _ALIGNMENTS.get(chosen.get("horizontalAlignment", "")),
        "alignItems": _ALIGNMENTS.get(chosen.get("verticalAlignment", "")),
    }
    return {name: value for name, value in css.items() if value}


def _colour(owner: Json, name: str) -> str | None:
    colour = owner.get(f"{name}Style", {}).get("rgbColor", owner.get(name))
    if colour is None:
        return None
    shares = [f"{colour.get(part, 0):.0%}" for part in ("red", "green", "blue")]
    return f"rgb({' '.join(shares)})"
