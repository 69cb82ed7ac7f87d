"""Takes back rows that landed in the wrong place, because the tab changed just before the write.

Nothing is aimed by row number, since a person may sort between any two calls. Each row is given a
trace, read back by that trace to see that it is ours, and cleared by it. Progress is saved with the
batch, because a row that is half cleared can no longer be known by its cells.

How metadata follows its row, and how much of it a tab may have:
https://developers.google.com/workspace/sheets/api/guides/metadata
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

from sheethook.cloud.sheets import Json, Sheets
from sheethook.errors import Refused, TryLater
from sheethook.sheet import batch_requests
from sheethook.sheet.filters import by_metadata
from sheethook.sheet.layout import LAYOUT_FIELDS, TRACE, Layout
from sheethook.sheet.readback import value_at
from sheethook.sheet.sheet_reader import Landing
from sheethook.store.writer_state import Batch, Undoing, WriterDocument
from sheethook.values import fields

ROWS_AT_ONCE = 300  # their traces take 7,000 of a tab's 30,000 characters of metadata
ROUNDS = 3
OLD_TRACINGS = 20  # how far back each tracing clears up after others, which may have landed late

Row = list[Any]


class Repair:
    """Clears the misplaced rows of one batch, going on from where any earlier worker stopped."""

    def __init__(
        self,
        sheets: Sheets,
        spreadsheet: str,
        random: Random,
        document: WriterDocument,
        batch: Batch,
    ) -> None:
        self._sheets = sheets
        self._spreadsheet = spreadsheet
        self._random = random
        self._document = document
        self._batch = batch
        self._progress = batch.undoing

    def take_back(self, wrong: Sequence[Landing]) -> None:
        """Clear our cells from the rows of these inserts, a block at a time."""
        try:
            for landing, planned in _blocks(wrong)[self._progress.blocks :]:
                if fields.ID in landing.written:  # or a person has deleted the column of ids
                    if not self._progress.tags:
                        self._identify(landing, planned)
                    self._clear(landing)
                self._save(replace(self._progress, blocks=self._progress.blocks + 1, tags=()))
        except Refused:
            raise TryLater("Sheets refused to clear misplaced rows") from None

    def _save(self, progress: Undoing) -> None:
        self._document.save(
            replace(self._batch, undoing=progress), self._document.plan(self._batch)
        )
        self._progress = progress

    def _identify(self, landing: Landing, planned: range) -> None:
        """Find the rows of one block by their ids, and save which trace each of them has."""
        ids = {_id(landing, number) for number in planned}
        id_column = by_metadata(metadataKey=TRACE, metadataValue=landing.prefix + fields.ID)
        [column] = self._sheets.read(self._spreadsheet, [id_column])
        found = {}
        for number, cells in enumerate(column):
            if cells and cells[0] in ids:
                found[number] = cells[0]

        traces = self._trace(landing, list(found))
        rows = self._read(landing, traces)
        ids_now = [_value(landing, row, fields.ID) for row in rows]
        if ids_now != list(found.values()):
            raise TryLater("misplaced rows moved before they could be cleared")
        by_trace = dict(zip(traces, rows, strict=True))
        # The save also proves that we read them under our lease, so they are nobody's rewrite.
        self._save(replace(self._progress, tags=_match(landing, planned, by_trace)))

    def _trace(self, landing: Landing, rows: list[int]) -> list[int]:
        """Put a trace on each row, and return their metadata ids.

        Each tracing removes only the traces of earlier ones, so one that lands late does no harm.
        """
        self._save(replace(self._progress, taggings=self._progress.taggings + 1))
        count = self._progress.taggings
        first = self._random.randrange(1, 2**31 - len(rows))
        prefix = self._batch.token[:4]
        requests = []
        for earlier in range(max(count - OLD_TRACINGS, 0), count):
            value = f"{prefix}{earlier}"
            requests.append(batch_requests.delete_metadata(metadataKey=TRACE, metadataValue=value))
        sheet_id = landing.tab.sheet_id if landing.tab else 0
        for trace, row in enumerate(rows, first):
            at = {"dimensionRange": batch_requests.span(sheet_id, "ROWS", row)}
            requests.append(batch_requests.create_metadata(TRACE, f"{prefix}{count}", at, trace))
        self._sheets.update(self._spreadsheet, requests)
        return list(range(first, first + len(rows)))

    def _clear(self, landing: Landing) -> None:
        """Clear our cells, and go round again while one of our values shows anywhere in its row.

        Such a value may have been out of place only during that read, or it may be a person's own.
        """
        traces = [trace for trace, _ in self._progress.tags]
        numbers = [number for _, number in self._progress.tags]
        writes: list[tuple[Json, Row]] = []
        for _ in range(ROUNDS):
            rows = self._read(landing, traces)
            if not _shows_any_of_ours(landing, numbers, rows):
                return
            writes = []
            for trace, number, row in zip(traces, numbers, rows, strict=True):
                if blanks := _blanks(landing, number, row):
                    writes.append((by_metadata(metadataId=trace), blanks))
            if writes:
                self._sheets.write(self._spreadsheet, writes)
        if writes:
            raise TryLater("misplaced rows are still there")

    def _read(self, landing: Landing, traces: list[int]) -> list[Row]:
        """Return the row that has each trace.

        Its cells come by position, which means nothing if a column has moved again.
        """
        filters = [by_metadata(metadataId=trace) for trace in traces]
        grids = self._sheets.read(self._spreadsheet, filters)
        layout = Layout.parse(self._sheets.get(self._spreadsheet, LAYOUT_FIELDS))
        if all(tab.traced(landing.prefix) != landing.written for tab in layout.tabs.values()):
            raise TryLater("columns moved while misplaced rows were being read")
        return [grid[0] if grid else [] for grid in grids]


def _blocks(landings: Sequence[Landing]) -> list[tuple[Landing, range]]:
    """Split each insert's rows into blocks that can all have traces at once."""
    blocks = []
    for landing in landings:
        count = len(landing.insert.rows)
        for start in range(0, count, ROWS_AT_ONCE):
            blocks.append((landing, range(start, min(start + ROWS_AT_ONCE, count))))
    return blocks


def _shows_any_of_ours(landing: Landing, numbers: list[int], rows: list[Row]) -> bool:
    """Return whether any of these rows has a value of its planned row, in whatever column."""
    for number, row in zip(numbers, rows, strict=True):
        if any(cell.value in row for cell in landing.insert.rows[number].values()):
            return True
    return False


def _id(landing: Landing, number: int) -> object:
    return landing.insert.rows[number][fields.ID].value


def _value(landing: Landing, row: Row, key: str) -> Any:
    return value_at(row, landing.written[key])


def _still_ours(landing: Landing, number: int, row: Row) -> list[str]:
    """Return the keys of the planned cells that this row still holds where we wrote them."""
    keys = []
    for key, cell in landing.insert.rows[number].items():
        if key in landing.written and _value(landing, row, key) == cell.value:
            keys.append(key)
    return keys


def _blanks(landing: Landing, number: int, row: Row) -> Row:
    """Return the values that clear our cells of a row, and skip what a person has typed there.

    Sheets clears a cell for an empty string, and skips it for a null.
    https://developers.google.com/workspace/sheets/api/reference/rest/v4/spreadsheets.values#ValueRange
    """
    keys = _still_ours(landing, number, row)
    if not keys:
        return []
    for key, cell in landing.insert.rows[number].items():
        if cell.formula and key in landing.written:  # a formula of ours reads as its result
            keys.append(key)
    ours = {landing.written[key] for key in keys}
    return ["" if column in ours else None for column in range(max(ours) + 1)]


def _match(landing: Landing, planned: range, rows: dict[int, Row]) -> tuple[tuple[int, int], ...]:
    """Pair each planned row with the trace of the row most like it. An old row may have its id."""
    pairs = []
    unpaired = dict(rows)
    for number in planned:
        scores = {}
        for trace, row in unpaired.items():
            if _value(landing, row, fields.ID) == _id(landing, number):
                scores[trace] = len(_still_ours(landing, number, row))
        if not scores:
            continue
        best = max(reversed(scores), key=scores.__getitem__)  # of equals, the one furthest down
        # Where tables share the tab and ours was deleted, what remains may be another's.
        is_shared = len(landing.insert.tables) > 1
        enough = len(landing.insert.rows[number]) / 2 if is_shared else 0
        if scores[best] > enough:
            pairs.append((best, number))
            del unpaired[best]
    return tuple(pairs)
