"""The Tables that Format > Convert to table makes, and what their typed columns refuse.

Rows and columns that are inserted inside a Table join it. Those beside it do not.
https://developers.google.com/workspace/sheets/api/guides/tables
"""

from collections.abc import Callable, Iterator

from sheethook.local.sheets import masks, protection, ranges
from sheethook.local.sheets.errors import Json, Refusal, required, unsupported
from sheethook.local.sheets.masks import Mask
from sheethook.local.sheets.model import COLUMNS, Area, Call, Region, Tab


def add(call: Call, request: Json) -> Json:
    fields = required(request, "table")
    tab, area = _area(call, fields, None)
    taken = {one.detail["tableId"] for other in call.book.tabs for one in other.tables}
    table_id = fields.get("tableId") or str(call.book.new_id(()))
    if table_id in taken:
        raise Refusal(f"A table with id {table_id} already exists.")
    types = [None] * len(area.columns)
    for column in fields.get("columnProperties", []):
        if column.get("columnIndex", 0) >= len(types):
            raise Refusal("columnIndex is outside the table.")
        types[column.get("columnIndex", 0)] = column.get("columnType")
    name = fields.get("name", f"Table{len(taken) + 1}")
    table = Region(area, {"tableId": table_id, "name": name, "types": types})
    call.undo.assign(tab, "tables", [*tab.tables, table])
    return {"table": describe(tab, table)}


def update(call: Call, request: Json) -> None:
    fields = required(request, "table")
    if masks.of_update(request, "Table").keys() != {"range"}:
        raise unsupported("updating more of a table than its range")
    tab, area = _area(call, fields, fields.get("tableId"))
    old = next((one for one in tab.tables if one.detail["tableId"] == fields.get("tableId")), None)
    if old is None:
        raise Refusal(f"No table with id: {fields.get('tableId')}")
    new = _over(area, old, _types(old))
    call.undo.assign(tab, "tables", [new if one is old else one for one in tab.tables])


def describe(tab: Tab, table: Region) -> Json:
    """Return a Table as the API has it. Its columns are counted from its own first one."""
    columns = []
    for index, kind in enumerate(table.detail["types"]):
        columns.append(ranges.without_zeros({"columnIndex": index, "columnType": kind}))
    return {
        "tableId": table.detail["tableId"],
        "name": table.detail["name"],
        "range": ranges.to_grid_range(tab, table.area),
        "columnProperties": columns,
    }


def guard(tab: Tab, column: int, rows: range, mask: Mask) -> None:
    """Refuse a number format in a typed column, and validation even above or below one.

    The second is reported of the API. The first is reported of Apps Script, and assumed here.
    """
    sets_format = masks.inside(mask.get("userEnteredFormat"), "numberFormat") is not None
    for table in tab.tables:
        if not _types(table).get(column):
            continue
        is_inside = not table.area.overlap(Area(rows)).empty
        if "dataValidation" in mask or (sets_format and is_inside):
            raise Refusal("This operation is not allowed on cells in typed columns.")


def types_down(tab: Tab, column: int, rows: range) -> Iterator[tuple[int, str]]:
    """Yield each of these rows that is under the header of a typed column, with that type."""
    for table in tab.tables:
        if kind := _types(table).get(column):
            for row in Area(table.area.rows[1:]).overlap(Area(rows)).rows:
                yield row, kind


def follow(call: Call, tab: Tab, axis: int, shift: Callable[[range], range]) -> None:
    """Keep each Table on its cells, and each type on its column."""
    tables = []
    for table in tab.tables:
        types = _types(table)
        if axis == COLUMNS:
            spans = {shift(range(old, old + 1)): kind for old, kind in types.items() if kind}
            types = {span.start: kind for span, kind in spans.items() if span}
        if span := shift(table.area[axis]):
            tables.append(_over(table.area.along(axis, span), table, types))
    call.undo.assign(tab, "tables", tables)


def _types(table: Region) -> dict[int, str | None]:
    return dict(zip(table.area.columns, table.detail["types"], strict=True))


def _over(area: Area, table: Region, types: dict[int, str | None]) -> Region:
    return Region(area, table.detail | {"types": [types.get(column) for column in area.columns]})


def _area(call: Call, fields: Json, table_id: str | None) -> tuple[Tab, Area]:
    """Return a Table's range, which must lie in the grid and on no other Table."""
    tab, area = ranges.from_grid_range(call.book, required(fields, "range"))
    protection.guard_tab(call, tab)
    if ranges.clip(tab, area) != area:
        raise unsupported("a table that reaches past the grid")
    for other in tab.tables:
        if other.detail["tableId"] != table_id and not other.area.overlap(area).empty:
            raise Refusal("A table cannot overlap another table.")
    return tab, area
