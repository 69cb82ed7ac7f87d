"""The Spreadsheet resource. Grid data is built only as far as the field mask asks for it."""

from collections import defaultdict

from sheethook.local.sheets import (
    calculation,
    display,
    masks,
    metadata,
    notation,
    protection,
    ranges,
    sorting,
    tabs,
    typed_tables,
)
from sheethook.local.sheets.errors import Json
from sheethook.local.sheets.masks import Mask
from sheethook.local.sheets.model import (
    Area,
    Call,
    CellError,
    Formula,
    Location,
    Metadata,
    Shown,
    Style,
    Tab,
    Value,
)
from sheethook.local.sheets.undo import cut

WHITE = {"red": 1, "green": 1, "blue": 1}
DEFAULT_FORMAT: Json = {
    "backgroundColor": WHITE,
    "padding": {"top": 2, "right": 3, "bottom": 2, "left": 3},
    "verticalAlignment": "BOTTOM",
    "wrapStrategy": "OVERFLOW_CELL",
    "textFormat": {
        "foregroundColor": {},
        "fontFamily": "arial,sans,sans-serif",
        "fontSize": 10,
        **dict.fromkeys(("bold", "italic", "strikethrough", "underline"), False),
        "foregroundColorStyle": {"rgbColor": {}},
    },
    "backgroundColorStyle": {"rgbColor": WHITE},
}
PIXELS = {"ROW": 21, "COLUMN": 100}
VALUE_KINDS = {str: "stringValue", bool: "boolValue", int: "numberValue", float: "numberValue"}

Placed = dict[Location, list[Metadata]]


def get(call: Call, request: Json) -> Json:
    chosen = [ranges.from_a1(call.book, text) for text in request.get("ranges", [])]
    return describe(call, chosen or None, request["fields"], request.get("includeGridData", False))


def get_by_filter(call: Call, request: Json) -> Json:
    filters = request.get("dataFilters", [])
    chosen = [found for one in filters for found in metadata.areas(call.book, one)]
    grid_data = request.get("includeGridData", False)
    return describe(call, chosen if filters else None, request["fields"], grid_data)


def describe(
    call: Call, chosen: list[tuple[Tab, Area]] | None, mask: Mask | None, grid_data: bool
) -> Json:
    """`chosen` is None for every tab. A field mask, if there is one, overrides `grid_data`."""
    book = call.book
    data_mask = masks.inside(
        masks.inside({} if grid_data and mask is None else mask, "sheets"), "data"
    )
    placed: Placed = defaultdict(list)
    for entry in sorted(book.metadata.values()):
        placed[entry.location].append(entry)
    sheets = []
    for tab in book.tabs:
        areas = [Area()] if chosen is None else [ranges.clip(t, a) for t, a in chosen if t is tab]
        if areas:
            sheets.append(_sheet(call, tab, areas, data_mask, placed))
    fixed = {"autoRecalc": "ON_CHANGE", "defaultFormat": DEFAULT_FORMAT}
    return ranges.without_zeros(
        {
            "spreadsheetId": book.id,
            "properties": book.properties | fixed,
            "sheets": sheets,
            "spreadsheetUrl": f"https://docs.google.com/spreadsheets/d/{book.id}/edit",
            "developerMetadata": _metadata(Location("SPREADSHEET"), placed),
        }
    )


def _sheet(call: Call, tab: Tab, areas: list[Area], data_mask: Mask | None, placed: Placed) -> Json:
    sheet = {
        "properties": tabs.describe(call.book, tab),
        "protectedRanges": [protection.describe(call, tab, one) for one in tab.protections],
        "charts": tab.charts,
        "tables": [typed_tables.describe(tab, table) for table in tab.tables],
        "basicFilter": tab.filter and sorting.describe_filter(tab, tab.filter),
        "developerMetadata": _metadata(Location("SHEET", tab.id), placed),
    }
    if data_mask is not None:
        sheet["data"] = [_data(call, tab, a.overlap(tab.grid), data_mask, placed) for a in areas]
    return ranges.without_zeros(sheet)


def _data(call: Call, tab: Tab, area: Area, mask: Mask, placed: Placed) -> Json:
    rows, columns = area
    data: Json = {"startRow": rows.start, "startColumn": columns.start}
    if masks.inside(mask, "rowData") is not None:
        data["rowData"] = _row_data(call, tab, area)
    if masks.inside(mask, "rowMetadata") is not None:
        hidden = sorting.filtered_out(call, tab, rows)
        data["rowMetadata"] = [
            _line(Location("ROW", tab.id, row), properties, placed)
            | ({"hiddenByFilter": True} if row in hidden else {})
            for row, properties in enumerate(
                cut(tab.row_properties, rows.start, rows.stop), rows.start
            )
        ]
    if masks.inside(mask, "columnMetadata") is not None:
        data["columnMetadata"] = [
            _line(Location("COLUMN", tab.id, index), tab.columns[index].properties, placed)
            for index in columns
        ]
    return ranges.without_zeros(data)


def _line(location: Location, properties: Json | None, placed: Placed) -> Json:
    line: Json = {"pixelSize": PIXELS[location.kind]}
    if properties:
        line |= ranges.without_zeros(properties)
    if location in placed:
        line["developerMetadata"] = _metadata(location, placed)
    return line


def _metadata(location: Location, placed: Placed) -> list[Json]:
    return [metadata.describe(entry) for entry in placed.get(location, ())]


def _row_data(call: Call, tab: Tab, area: Area) -> list[Json]:
    columns = tab.columns[area.columns.start : area.columns.stop]
    used = max((len(part) for one in columns for part in (one.values, one.styles)), default=0)
    top, bottom = area.rows.start, min(area.rows.stop, used)
    rows: list[list[Json]] = [[] for _ in range(top, bottom)]
    for index, column in enumerate(columns):
        values, styles = cut(column.values, top, bottom), cut(column.styles, top, bottom)
        results = calculation.shown(call.book, tab, area.columns[index], top, bottom)
        for row, value, shown, style in zip(rows, values, results, styles, strict=True):
            if value is not None or style:
                row += [{}] * (index - len(row)) + [_cell(value, shown, style, call.locale)]
    while rows and not rows[-1]:
        rows.pop()
    return [{"values": row} if row else {} for row in rows]


def _cell(value: Value, shown: Shown, style: Style, locale: str) -> Json:
    cell = dict(style or {})
    if isinstance(value, Formula):
        cell["userEnteredValue"] = {"formulaValue": notation.spelt(value, locale)}
    elif value is not None:
        cell["userEnteredValue"] = {VALUE_KINDS[type(value)]: value}
    if isinstance(shown, CellError):
        error = ranges.without_zeros({"type": shown.kind, "message": shown.message})
        cell["effectiveValue"] = {"errorValue": error}
    elif shown is not None:
        cell["effectiveValue"] = {VALUE_KINDS[type(shown)]: shown}
    if text := display.formatted(shown, style, locale):
        cell["formattedValue"] = text
    entered = cell.get("userEnteredFormat", {})
    text_format = DEFAULT_FORMAT["textFormat"] | entered.get("textFormat", {})
    return cell | {"effectiveFormat": DEFAULT_FORMAT | entered | {"textFormat": text_format}}
