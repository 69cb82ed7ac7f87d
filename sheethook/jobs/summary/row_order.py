"""Checksums of which record is in which row, which tell if rows moved between two blocks.

There is one for each of a few columns. It runs on from block to block down the tab.

At the end they are compared with a second reading. That leaves the ids out if the other columns are
all that the figures depend on, since no figure changes when rows that are equal in those swap.
"""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from sheethook.config.summary_plan import SummaryPlan
from sheethook.sheet import filters
from sheethook.sheet.readback import value_at
from sheethook.sheet.tab_reader import TabReader
from sheethook.values.fields import Field

MAX_TELLING_COLUMNS = 3  # that are read again
READ_ROWS = 35_000  # at once, so that this takes no more memory than a block


def continued(
    checksums: Sequence[int],
    reader: TabReader,
    plan: SummaryPlan,
    rows: Mapping[int, Sequence[Any]],
) -> list[int]:
    """Return the checksums after some more rows, which are given by their numbers."""
    following = []
    for column, so_far in zip_longest(_telling_columns(reader, plan), checksums, fillvalue=0):
        following.append(_checksum(rows.items(), column, so_far))
    return following


def needs_ids(reader: TabReader, plan: SummaryPlan, rows: Iterable[Sequence[Any]]) -> bool:
    """Say whether one of these rows could move unseen in the columns that the figures depend on."""
    columns = _figure_columns(reader, plan)
    if not 0 < len(columns) <= MAX_TELLING_COLUMNS:
        return True
    for row in rows:
        for column in columns:
            if value_at(row, column) != "":
                break
        else:
            return True
    return False


def is_unchanged(
    checksums: Sequence[int], reader: TabReader, plan: SummaryPlan, end: int, *, with_ids: bool
) -> bool:
    """Read the tab as it now stands, and say whether its rows before `end` have these checksums."""
    expected = dict(zip(_telling_columns(reader, plan), checksums, strict=False))
    columns = list(expected)[:MAX_TELLING_COLUMNS] if with_ids else _figure_columns(reader, plan)
    return _read(reader, columns, end) == [expected.get(column) for column in columns]


def _read(reader: TabReader, columns: list[int], end: int) -> list[int]:
    """Return the checksums of these columns' rows before `end`."""
    checksums = [0] * len(columns)
    for first in range(reader.header_row + 1, end, READ_ROWS):
        rows = range(first, min(first + READ_ROWS, end))
        checksums = _read_on(checksums, reader, columns, rows)
    return checksums


def _read_on(checksums: list[int], reader: TabReader, columns: list[int], rows: range) -> list[int]:
    """Read these rows of the columns, and return the checksums after them."""
    areas = []
    for column in columns:
        areas.append({"gridRange": filters.column_range(reader.tab.sheet_id, rows, column)})
    following = []
    for grid, so_far in zip(reader.read(areas), checksums, strict=True):
        following.append(_checksum(enumerate(grid, rows.start), 0, so_far))
    return following


def _telling_columns(reader: TabReader, plan: SummaryPlan) -> list[int]:
    """Return the columns that tell rows apart. The id alone would not, where old rows have none."""
    return _columns(reader, plan.wanted)[: 1 + MAX_TELLING_COLUMNS] or [0]


def _figure_columns(reader: TabReader, plan: SummaryPlan) -> list[int]:
    """Return the columns that decide what a record adds to the summary."""
    return _columns(reader, [*plan.needed, *plan.removed])


def _columns(reader: TabReader, fields: Iterable[Field]) -> list[int]:
    """Return where those of the fields are that the tab has, each once."""
    columns = [reader.columns[field.key] for field in fields if field.key in reader.columns]
    return list(dict.fromkeys(columns))


def _checksum(rows: Iterable[tuple[int, Sequence[Any]]], column: int, so_far: int) -> int:
    """Return a checksum after one column of these rows. An empty cell adds nothing to it."""
    cells = []
    for number, row in rows:
        if column < len(row) and row[column] != "":
            cells.append(f"{number} {row[column]}\n")
    return zlib.crc32("".join(cells).encode(errors="replace"), so_far)
