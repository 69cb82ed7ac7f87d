"""Builds the requests of one atomic batchUpdate from a plan and its placements. No I/O.

Sheets applies a batch's requests in order, and applies all of them or none.
https://developers.google.com/workspace/sheets/api/reference/rest/v4/spreadsheets/batchUpdate
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from sheethook.cloud.sheets import Json
from sheethook.config.tables import REFERENCE
from sheethook.sheet import new_formats, typed_tables, widths
from sheethook.sheet.layout import MARKER, REVISION, TAG, TRACE, Tab, trace_prefix
from sheethook.sheet.placement import Placement
from sheethook.store.plans import Insert, Plan
from sheethook.values import formula_notation, number_formats
from sheethook.values.cells import EMPTY, Cell
from sheethook.values.formula_notation import Notation

# Ids are positive 32-bit integers, and we count on from a random one.
# https://developers.google.com/workspace/sheets/api/guides/metadata
ID_LIMIT = 2**31 - 2**16
_BOLD = {"textFormat": {"bold": True}}
_KINDS = {str: "stringValue", float: "numberValue", bool: "boolValue"}


def requests(
    plan: Plan, placements: Sequence[Placement], marker: int, token: str, spent: Iterable[int]
) -> list[Json]:
    """Return the requests that create a batch's marker and carry out its inserts."""
    made = marker_requests(marker, token, spent)
    made.append(delete_metadata(metadataKey=TRACE))
    for number, (insert, place) in enumerate(zip(plan.inserts, placements, strict=True)):
        sheet_id = place.tab.sheet_id if place.tab else marker + number
        made += _make_room(insert, place, sheet_id)
        made += _headers(place, sheet_id, blank=plan.trial)
        made += _widths(insert, place, sheet_id)
        made += _tags_and_traces(place, sheet_id, trace_prefix(token, number))
        if insert.copies:
            made += _copies(insert, place, sheet_id)
        elif insert.rows:
            made += _cells(insert, place, sheet_id)
        made += _join_table(insert, place)
        made += set_revisions(insert.revisions, sheet_id)
        if plan.trial:
            made += _undo(insert, place, sheet_id)
        else:
            made += _properties(insert, place)
    return made


def marker_requests(marker: int, value: str, spent: Iterable[int]) -> list[Json]:
    """Return the requests that delete the spent markers and create this batch's.

    Sheets refuses a metadata id that is taken, and the whole batch with it.
    https://developers.google.com/workspace/sheets/api/guides/metadata
    """
    pruning = [delete_metadata(metadataKey=MARKER, metadataId=old) for old in spent]
    return [*pruning, create_metadata(MARKER, value, {"spreadsheet": True}, marker)]


def create_metadata(key: str, value: str, location: Json, metadata_id: int | None = None) -> Json:
    """Return the request that creates developer metadata. Without an id, Sheets chooses one."""
    entry: Json = {
        "metadataKey": key,
        "metadataValue": value,
        "location": location,
        "visibility": "DOCUMENT",
    }
    if metadata_id:
        entry["metadataId"] = metadata_id
    return {"createDeveloperMetadata": {"developerMetadata": entry}}


def delete_metadata(**lookup: object) -> Json:
    """Return the request that deletes whatever metadata matches all of these fields."""
    return {"deleteDeveloperMetadata": {"dataFilter": {"developerMetadataLookup": lookup}}}


def promote(trace: str) -> Json:
    """Return the request that turns a trace into its column's tag, wherever that column is."""
    lookup = {"metadataKey": TRACE, "metadataValue": trace}
    key = trace.partition(":")[2]
    return {
        "updateDeveloperMetadata": {
            "dataFilters": [{"developerMetadataLookup": lookup}],
            "developerMetadata": {"metadataKey": TAG, "metadataValue": key},
            "fields": "metadataKey,metadataValue",
        }
    }


def span(sheet_id: int, dimension: str, start: int, count: int = 1) -> Json:
    """Return a range of whole rows or whole columns."""
    bounds = {"startIndex": start, "endIndex": start + count}
    return {"sheetId": sheet_id, "dimension": dimension, **bounds}


def on_column(sheet_id: int, column: int) -> Json:
    """Return the location of metadata that belongs to a column."""
    return {"dimensionRange": span(sheet_id, "COLUMNS", column)}


def move_row(sheet_id: int, row: int, up_to: int) -> Json:
    """Return the request that moves a whole row up, with its formulas, notes and formats."""
    return {"moveDimension": {"source": span(sheet_id, "ROWS", row), "destinationIndex": up_to}}


def _new_rows(insert: Insert, place: Placement, sheet_id: int) -> Json:
    return span(sheet_id, "ROWS", place.row, len(insert.rows) + place.look.adds_spare)


def _new_columns(place: Placement, sheet_id: int) -> Json:
    return span(sheet_id, "COLUMNS", place.columns.first_new, len(place.columns.new_headers))


def _make_room(insert: Insert, place: Placement, sheet_id: int) -> Iterator[Json]:
    """Yield the requests that add the tab, or its new columns and rows.

    Room is always made by inserting, so that a position gone stale overwrites nothing.
    """
    if place.tab is None:
        yield _add_tab(insert, place, sheet_id)
        return
    if place.emptied:
        yield delete_metadata(
            metadataKey=TAG,
            locationMatchingStrategy="INTERSECTING_LOCATION",
            metadataLocation={"sheetId": sheet_id},
            locationType="COLUMN",
        )
    if place.columns.new_headers:
        yield from _add_columns(place, sheet_id)
    if insert.rows:
        yield from _add_rows(insert, place, sheet_id)


def _add_rows(insert: Insert, place: Placement, sheet_id: int) -> Iterator[Json]:
    rows = _new_rows(insert, place, sheet_id)
    yield from insertion(rows, inherit=place.look.from_above)
    for column, mask in place.look.highlights:
        cells = {"sheetId": sheet_id, "startRowIndex": place.row, "endRowIndex": rows["endIndex"]}
        cells |= {"startColumnIndex": column, "endColumnIndex": column + 1}
        yield {"repeatCell": {"range": cells, "cell": {}, "fields": mask}}


def _join_table(insert: Insert, place: Placement) -> Iterator[Json]:
    """Yield the request that takes the new rows and columns into the tab's Table, if it has one."""
    if place.tab is None:
        return
    columns = place.columns
    if table := typed_tables.holding(
        place.tab.typed_tables, place.row, columns.existing().values()
    ):
        records = range(place.row, place.row + len(insert.rows))
        new_columns = range(columns.first_new, columns.first_new + len(columns.new_headers))
        inserted = len(records) + place.look.adds_spare
        yield from typed_tables.extension(table, place.tab.sheet_id, records, inserted, new_columns)


def _add_tab(insert: Insert, place: Placement, sheet_id: int) -> Json:
    grid = {
        "rowCount": len(insert.rows) + 2,  # with the header, and the spare row of new_rows.py
        "columnCount": len(place.columns.new_headers),
        "frozenRowCount": 1,
    }
    properties = {"sheetId": sheet_id, "title": insert.label, "gridProperties": grid}
    return {"addSheet": {"properties": properties}}


def _add_columns(place: Placement, sheet_id: int) -> Iterator[Json]:
    start = place.columns.first_new
    end = start + len(place.columns.new_headers)
    yield from insertion(_new_columns(place, sheet_id), inherit=start > 0)
    # A neighbour's date format or checkboxes would garble the values.
    new = {"sheetId": sheet_id, "startColumnIndex": start, "endColumnIndex": end}
    mask = "userEnteredFormat.numberFormat"
    if not (place.tab and place.tab.typed_tables):  # Sheets may refuse this even beside a Table
        mask += ",dataValidation,userEnteredValue"  # a checkbox that is removed leaves FALSE
    yield {"repeatCell": {"range": new, "cell": {}, "fields": mask}}


def _properties(insert: Insert, place: Placement) -> Iterator[Json]:
    """Yield the requests that freeze a blank tab's new header, and rename a relabelled tab."""
    if place.tab is None:
        return
    was_blank = place.columns.first_new == 0
    if was_blank and not place.tab.frozen_rows:
        yield freezing(place.tab.sheet_id)
    if place.retitle:
        yield _set(place.tab.sheet_id, "title", title=insert.label)


def freezing(sheet_id: int) -> Json:
    """Return the request that freezes the first row."""
    return _set(sheet_id, "gridProperties.frozenRowCount", gridProperties={"frozenRowCount": 1})


def without_gridlines(sheet_id: int) -> Json:
    """Return the request that hides a tab's gridlines."""
    return _set(sheet_id, "gridProperties.hideGridlines", gridProperties={"hideGridlines": True})


def growth(tab: Tab, rows: int, columns: int) -> Iterator[Json]:
    """Yield the requests that extend a tab's grid to at least this size."""
    lacking = {"COLUMNS": columns - tab.column_count, "ROWS": rows - tab.row_count}
    for dimension, length in lacking.items():
        if length > 0:
            more = {"sheetId": tab.sheet_id, "dimension": dimension, "length": length}
            yield {"appendDimension": more}


def insertion(where: Json, *, inherit: bool) -> Iterator[Json]:
    """Yield the requests that insert rows or columns, and show them beside a hidden one."""
    yield {"insertDimension": {"range": where, "inheritFromBefore": inherit}}
    shown = {"range": where, "properties": {"hiddenByUser": False}, "fields": "hiddenByUser"}
    yield {"updateDimensionProperties": shown}


def _set(sheet_id: int, mask: str, **properties: object) -> Json:
    changed = {"sheetId": sheet_id, **properties}
    return {"updateSheetProperties": {"properties": changed, "fields": mask}}


def _headers(place: Placement, sheet_id: int, *, blank: bool) -> Iterator[Json]:
    if headers := place.columns.new_headers:
        texts = ["-"] * len(headers) if blank else headers
        yield header_cells(sheet_id, place.header_row, place.columns.first_new, texts)


def header_cells(sheet_id: int, row: int, column: int, texts: Sequence[str]) -> Json:
    """Return the request that writes headers side by side, in bold."""
    values = [cell_data(Cell(text)) | {"userEnteredFormat": _BOLD} for text in texts]
    mask = "userEnteredValue,userEnteredFormat.textFormat.bold"
    return update_cells(sheet_id, row, column, [values], mask)


def _widths(insert: Insert, place: Placement, sheet_id: int) -> Iterator[Json]:
    """Yield the requests that fit each new column to its header and its first cells."""
    for key, header in insert.fields:
        column = place.columns.at[key]
        if column >= place.columns.first_new:
            look = insert.look(key)
            cells = [new_formats.configured(row.get(key, EMPTY), look) for row in insert.rows]
            width = look.width or widths.fitting(header, cells, look.format or look.pattern)
            yield widths.request(sheet_id, column, pixelSize=width)


def _tags_and_traces(place: Placement, sheet_id: int, prefix: str) -> Iterator[Json]:
    """Yield the requests that tag each new column, and leave a trace on each that is written.

    A column that we found by its header is tagged later, once it is known not to have moved.
    """
    for key, column in place.columns.at.items():
        location = on_column(sheet_id, column)
        if column >= place.columns.first_new:
            yield create_metadata(TAG, key, location)
        yield create_metadata(TRACE, prefix + key, location)


def set_revisions(revisions: dict[str, int], sheet_id: int) -> Iterator[Json]:
    """Yield the requests that leave these revisions on a tab, in place of the earlier ones."""
    for name, number in revisions.items():
        yield delete_metadata(metadataKey=REVISION + name)
        yield create_metadata(REVISION + name, str(number), {"sheetId": sheet_id})


def _cells(insert: Insert, place: Placement, sheet_id: int) -> Iterator[Json]:
    """Yield one request for each run of our own columns.

    Untyped columns inherit their number format, and so do those that a person has given one.
    """
    at = place.columns.at
    rows = []
    for number, row in enumerate(insert.rows, place.row + 1):
        rows.append(
            {at[key]: with_addresses(cell, at, number, place.locale) for key, cell in row.items()}
        )
    for key, look in insert.looks.items():
        if look.format and key in at:
            for cells in rows:
                cells[at[key]] = new_formats.configured(cells.get(at[key], EMPTY), look)

    formatted = place.formatted | insert.formatted_headers()
    typed = {at[field.key] for field in insert.fields if field.header in formatted}
    masks = {}
    for column in at.values():
        is_ours = column in typed and column not in place.theirs
        masks[column] = cell_mask(note=True, number_format=is_ours)

    for run in column_runs(masks):
        values = []
        for cells in rows:
            values.append([cell_data(cells.get(column, EMPTY)) for column in run])
        yield update_cells(sheet_id, place.row, run[0], values, masks[run[0]])
    yield from _not_inheriting(insert, place, sheet_id)


def _copies(insert: Insert, place: Placement, sheet_id: int) -> Iterator[Json]:
    """Yield one request for each run of the columns that copied rows fill."""
    at = place.columns.at
    rows = []
    for copy in insert.copies:
        rows.append({at[key]: cell for key, cell in copy.items()})
    for run in column_runs(dict.fromkeys(at.values(), "")):
        values = []
        for cells in rows:
            values.append([cells.get(column, {}) for column in run])
        yield whole_cells(sheet_id, place.row, run[0], values)


def whole_cells(sheet_id: int, row: int, column: int, values: list[list[Json]]) -> Json:
    """Return the request that replaces the values, notes and formats of rows of cells."""
    mask = "userEnteredValue,note,userEnteredFormat"
    if any("textFormatRuns" in cell for cells in values for cell in cells):
        mask += ",textFormatRuns"
    return update_cells(sheet_id, row, column, values, mask)


def _not_inheriting(insert: Insert, place: Placement, sheet_id: int) -> Iterator[Json]:
    """Yield a request for each new cell that a person's number format would misrepresent."""
    for key, column in place.columns.at.items():
        if column not in place.theirs:
            continue
        look = insert.look(key)
        for number, row in enumerate(insert.rows, place.row):
            cell = row.get(key, EMPTY)
            if not new_formats.can_inherit(cell, place.theirs[column], look):
                data = cell_data(new_formats.configured(cell, look))
                mask = cell_mask(note=False, number_format=True)
                yield update_cells(sheet_id, number, column, [[data]], mask)


def formatting(area: Json, pattern: str | None) -> Json:
    """Return the request that gives a range a number format, or for None, takes it away."""
    cell = cell_data(Cell(pattern=pattern))
    return {"repeatCell": {"range": area, "cell": cell, "fields": typed_tables.NUMBER_FORMAT}}


def cell_mask(*, note: bool, number_format: bool) -> str:
    """Return the parts of a cell that a write replaces. Sheets leaves the others as they are.

    https://developers.google.com/workspace/sheets/api/reference/rest/v4/spreadsheets/request#UpdateCellsRequest
    """
    mask = "userEnteredValue"
    if note:
        mask += ",note"
    if number_format:
        mask += ",userEnteredFormat.numberFormat"
    return mask


def column_runs(masks: Mapping[int, str]) -> list[list[int]]:
    """Group columns that are adjacent and have the same mask, so that one request writes them."""
    runs: list[list[int]] = []
    for column in sorted(masks):
        if masks.get(column - 1) == masks[column]:
            runs[-1].append(column)
        else:
            runs.append([column])
    return runs


def with_addresses(cell: Cell, at: dict[str, int], row: int, locale: str) -> Cell:
    """Return the cell, with its formula in the locale's notation and addressed to this row."""
    if not cell.formula:
        return cell

    def address(reference: re.Match[str]) -> str:
        key = reference[1]
        if key not in at:
            return reference[0]
        return f"{letters(at[key])}{row}"

    text = REFERENCE.sub(address, str(cell.value)).replace("{row}", str(row))
    target = formula_notation.of_locale(locale)
    source = notation_of(str(cell.value), at) or target
    return cell._replace(value=formula_notation.rewritten(text, source, target))


def notation_of(template: str, keys: Container[str]) -> Notation | None:
    """Return the notation of a formula that refers to these fields, or None if it may be either."""

    def any_address(reference: re.Match[str]) -> str:
        return "A1" if reference[1] in keys or reference[1] == "row" else reference[0]

    return formula_notation.of_formula(REFERENCE.sub(any_address, template))


def letters(column: int) -> str:
    """Return a column's name: A for 0, and AA for 26."""
    last = chr(ord("A") + column % 26)
    if column < 26:
        return last
    return letters(column // 26 - 1) + last


def update_cells(sheet_id: int, row: int, column: int, values: list[list[Json]], mask: str) -> Json:
    """Return the request that writes rows of cells, starting at this row and column."""
    start = {"sheetId": sheet_id, "rowIndex": row, "columnIndex": column}
    rows = [{"values": cells} for cells in values]
    return {"updateCells": {"start": start, "rows": rows, "fields": mask}}


def cell_data(cell: Cell) -> Json:
    """Return a cell as Sheets takes it. Text is sent as a string value, so it is never parsed.

    https://developers.google.com/workspace/sheets/api/reference/rest/v4/spreadsheets/cells
    """
    data: Json = {}
    if cell.value is not None:
        kind = "formulaValue" if cell.formula else _KINDS[type(cell.value)]
        data["userEnteredValue"] = {kind: cell.value}
    if cell.pattern:
        number_format = {"type": number_formats.kind_of(cell.pattern), "pattern": cell.pattern}
        data["userEnteredFormat"] = {"numberFormat": number_format}
    if cell.note:
        data["note"] = cell.note
    return data


def _undo(insert: Insert, place: Placement, sheet_id: int) -> Iterator[Json]:
    """Yield the requests that end a trial by deleting what it has added."""
    if place.tab is None:
        yield {"deleteSheet": {"sheetId": sheet_id}}
        return
    yield {"deleteDimension": {"range": _new_rows(insert, place, sheet_id)}}
    if place.columns.new_headers:
        yield {"deleteDimension": {"range": _new_columns(place, sheet_id)}}
