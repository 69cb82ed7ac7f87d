"""The requests that change rows in place, on condition that they are where they were read. No I/O.

A person may sort or move columns between any two calls, and Sheets has no compare-and-set. So the
rows and columns are first given pins, which move with them. The batch that changes them then
deletes each pin only if it is still at its place, and creates it again under the same id. A pin
that has moved is not deleted, so its id is taken, and Sheets refuses the whole batch.

How metadata follows its row or column, its ids, and how much of it a tab may have:
https://developers.google.com/workspace/sheets/api/guides/metadata
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sheethook.cloud.sheets import Json
from sheethook.sheet import batch_requests
from sheethook.sheet.layout import PIN, TRACE, Tab
from sheethook.store.plans import Edit, Pins
from sheethook.values.cells import Cell

MAX_ROWS = 200  # their pins take up to 11,000 characters
MIN_ROWS = 2  # a copy is removed only if its original is pinned too
PINS_A_LINE = 3  # its own, and its two neighbours'
# Rows that lie together need a pin each, and one for the neighbour at each end.
MAX_ADJACENT_ROWS = PINS_A_LINE * MAX_ROWS - 2
METADATA_LIMIT = 30_000  # characters of keys and values on a tab
TOKEN_BYTES = 2
PIN_SIZE = len(PIN) + 2 * TOKEN_BYTES
TRACE_SIZE = len(TRACE) + 10  # with its prefix, and without its field key
SPARE = 200  # characters that are left for the revisions that an edit adds


class Area(NamedTuple):
    """The rows and columns of one tab that are to be pinned."""

    tab: Tab
    rows: Iterable[int]
    columns: Iterable[int]


def max_rows(tab: Tab, columns: Iterable[int]) -> int:
    """Return how many scattered rows can be pinned beside these columns and that of the ids."""
    column_pins = len(_with_neighbours(set(columns), tab.column_count)) + PINS_A_LINE
    row_pins = _room(tab) // PIN_SIZE - column_pins - 1  # the last row has one too
    return min(max(row_pins // PINS_A_LINE, MIN_ROWS), MAX_ROWS)


def count_for_one_edit(tab: Tab, items: Iterable[Iterable[int]], columns: Iterable[int]) -> int:
    """Return how many of the first items, each given as its rows, one edit can take.

    It takes at least one, and otherwise no more pins than `max_rows` scattered rows do. Rows that
    lie together share their neighbours' pins, so up to three times as many of those fit.
    """
    room = max_rows(tab, columns) * PINS_A_LINE
    pinned: set[int] = set()
    count = 0
    for rows in items:
        for row in rows:
            pinned.update((row - 1, row, row + 1))
        if count and len(pinned) > room:
            break
        count += 1
    return count


def fitting(tab: Tab, rows: Iterable[int]) -> list[int]:
    """Return the first of these rows, as many as can be pinned beside all of the tab's columns.

    Rows that are next to each other share their neighbours' pins, so far more than MAX_ROWS can.
    Room is left for the traces of new rows, since a worker that dies leaves its pins behind.
    """
    traces_size = sum(TRACE_SIZE + len(key) for key in tab.tags)
    room = (_room(tab) - traces_size) // PIN_SIZE - tab.column_count - 1
    chosen: list[int] = []
    pinned: set[int] = set()
    for row in rows:
        pinned.update((row - 1, row, row + 1))
        if chosen and len(pinned) > room:
            break
        chosen.append(row)
    return chosen


def in_groups(tab: Tab, places: Mapping[int, str]) -> Iterator[dict[int, str]]:
    """Yield these rows from the top down, in groups that can each be pinned."""
    left = sorted(places)
    while group := fitting(tab, left):
        yield {row: places[row] for row in group}
        left = left[len(group) :]


def make_room(tab: Tab, new: Pins) -> list[Json]:
    """Return the requests that remove the last batch's traces, if the pins need their room.

    Each is named, so a request that lands late does not remove the traces of a later batch.
    """
    traces_size = sum(len(TRACE) + len(trace) for trace in tab.traces)
    if len(new.lines) * PIN_SIZE + traces_size <= _room(tab):
        return []
    return [batch_requests.delete_metadata(metadataKey=TRACE, metadataValue=t) for t in tab.traces]


def _room(tab: Tab) -> int:
    return METADATA_LIMIT - SPARE - tab.lasting_metadata


def pins(tab: Tab, rows: Iterable[int], columns: Iterable[int], token: str, first_id: int) -> Pins:
    """Return the pins that hold these rows and columns.

    A deleted row takes its pin along, so its neighbours and the last row are pinned too.
    """
    lines = []
    for row in _with_neighbours(set(rows), tab.row_count):
        lines.append(("ROWS", row))
    for column in _with_neighbours(set(columns), tab.column_count):
        lines.append(("COLUMNS", column))
    return Pins(sheet_id=tab.sheet_id, token=token, first_id=first_id, lines=lines)


def is_stale(read: Tab, pinned: Tab | None) -> bool:
    """Whether the pins were placed by a layout that no longer held.

    In a tab that grew, the last row or column has no pin, and could slip unseen into the place of
    a deleted one.
    """
    if pinned is None or pinned.tags != read.tags:
        return True
    return pinned.row_count > read.row_count or pinned.column_count > read.column_count


def place_pins(new: Iterable[Pins], old_tokens: Iterable[str]) -> list[Json]:
    """Return the requests that remove the old pins and place the new.

    Only pins that came before are removed, so a request that lands late does no harm.
    """
    made = [_unpin(token) for token in old_tokens]
    for of_tab in new:
        for pin, location in _locations(of_tab):
            made.append(batch_requests.create_metadata(PIN, of_tab.token, location, pin))
    return made


def requests(*edits: Edit) -> Iterator[Json]:
    """Yield the requests that check the pins of these edits, remove them, and make the edits.

    The pins have one token. All are checked before it is removed, since a missing pin would pass.
    """
    for edit in edits:
        yield from _check(edit.pins)
    yield _unpin(edits[0].pins.token)
    for edit in edits:
        yield from edit.requests
        yield from batch_requests.set_revisions(edit.revisions, edit.pins.sheet_id)
        for row, cells in edit.rows.items():
            yield from _write_row(edit.pins.sheet_id, row, cells)
        yield from edit.afterwards


def _check(expected: Pins) -> Iterator[Json]:
    for pin, location in _locations(expected):
        yield batch_requests.delete_metadata(
            metadataId=pin, metadataLocation=location, locationMatchingStrategy="EXACT_LOCATION"
        )
        yield batch_requests.create_metadata(PIN, expected.token, location, pin)


def _write_row(sheet_id: int, row: int, cells: dict[int, Cell]) -> Iterator[Json]:
    masks = {column: _mask(cell) for column, cell in cells.items()}
    for run in batch_requests.column_runs(masks):
        values = [batch_requests.cell_data(cells[column]) for column in run]
        yield batch_requests.update_cells(sheet_id, row, run[0], [values], masks[run[0]])


def in_place(expected: Sequence[Pins], found: list[Json]) -> bool:
    """Return whether the metadata that was found has every pin where it was put."""
    lines = {}
    for entry in found:
        span = entry["location"]["dimensionRange"]
        lines[entry["metadataId"]] = (span["dimension"], span.get("startIndex", 0))
    put: dict[int, tuple[str, int]] = {}
    for of_tab in expected:
        put.update(enumerate(of_tab.lines, of_tab.first_id))
    return lines == put


def _with_neighbours(wanted: set[int], count: int) -> list[int]:
    """Return these rows or columns, those beside them, and the last of all `count`."""
    pinned = wanted | {count - 1}
    for index in wanted:
        for neighbour in (index - 1, index + 1):
            if 0 <= neighbour < count:
                pinned.add(neighbour)
    return sorted(pinned)


def _locations(found: Pins) -> Iterator[tuple[int, Json]]:
    """Yield each pin's metadata id and location."""
    for pin, (dimension, index) in enumerate(found.lines, found.first_id):
        yield pin, {"dimensionRange": batch_requests.span(found.sheet_id, dimension, index)}


def _unpin(token: str) -> Json:
    return batch_requests.delete_metadata(metadataKey=PIN, metadataValue=token)


def _mask(cell: Cell) -> str:
    return batch_requests.cell_mask(note=cell.note is not None, number_format=bool(cell.pattern))
