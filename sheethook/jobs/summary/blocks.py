"""Adds a tab up from top to bottom, a block of rows at a time."""

from datetime import tzinfo
from typing import NamedTuple

from pydantic import BaseModel, NonNegativeInt

from sheethook.config.summary_plan import SummaryPlan
from sheethook.digest import digest
from sheethook.jobs.summary import row_order
from sheethook.jobs.summary.remarks import read_remarks
from sheethook.jobs.summary.tally import OpenTally, add_rows
from sheethook.sheet.tab_reader import TabReader
from sheethook.store.tallies import Tally

BLOCK_CELLS = 160_000  # each takes about 200 bytes of memory, with its formula, note and test
BLOCK_MEMBERS = 40_000  # values that distinct may meet in a block, whose hashes fit in a document


class Reading(BaseModel):
    """How far a run has come down a tab, and what it has added up so far."""

    row: NonNegativeInt = 0  # the next to read
    checksums: list[NonNegativeInt] = []  # of which record was in which row, when it was read
    needs_ids: bool = False  # to tell whether those rows have moved
    shape: str = ""  # a digest of what it groups by and aggregates
    tallies: list[str] = []  # the names under which those of the blocks so far are stored


class CountedBlock(NamedTuple):
    """The tally that has a block, and the reading after it, which does not yet name that tally."""

    tally: Tally
    after: Reading
    is_last: bool


def count_block(
    reader: TabReader, plan: SummaryPlan, zone: tzinfo, reading: Reading, so_far: OpenTally
) -> CountedBlock | None:
    """Add the next rows to a tally. Return None if some may have been counted twice, or never."""
    shape = shape_of(plan)
    if reading.shape not in ("", shape):
        return None
    rows = _next_rows(reader, plan, reading)
    # These come first, so that their long reply is out of memory before the rows are in it.
    remarks = read_remarks(reader, plan, rows)
    found = reader.block(rows)
    not_records = add_rows(so_far, reader, plan, zone, found, remarks)
    after = Reading(row=rows.stop, shape=shape, tallies=reading.tallies)
    after.checksums = row_order.continued(reading.checksums, reader, plan, found)
    after.needs_ids = (
        reading.needs_ids or not_records > 0 or row_order.needs_ids(reader, plan, found.values())
    )
    del found  # a block takes much of the worker's memory
    is_last = rows.stop >= reader.tab.row_count
    # Rows cannot have moved between blocks if there was only one.
    if is_last and reading.row and _have_rows_moved(reader, plan, after):
        return None
    return CountedBlock(so_far.tally, after, is_last)


def _have_rows_moved(reader: TabReader, plan: SummaryPlan, reading: Reading) -> bool:
    return not row_order.is_unchanged(
        reading.checksums, reader, plan, reading.row, with_ids=reading.needs_ids
    )


def shape_of(plan: SummaryPlan) -> str:
    return digest(plan.shape, *(measure.key for measure in plan.tallied_measures))[:12]


def distinct_count(plan: SummaryPlan) -> int:
    """Return how many of a summary's aggregates are `distinct`."""
    return sum(measure.function == "distinct" for measure in plan.tallied_measures)


def _next_rows(reader: TabReader, plan: SummaryPlan, reading: Reading) -> range:
    """Return the numbers of the rows in the next block."""
    first = max(reading.row, reader.header_row + 1)
    block_rows = BLOCK_CELLS // reader.tab.column_count
    if distinct := distinct_count(plan):
        block_rows = min(block_rows, BLOCK_MEMBERS // distinct)
    return range(first, min(first + block_rows, reader.tab.row_count))
