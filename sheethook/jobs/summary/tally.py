"""Adds a block of rows up, in decimal, and remembers what it could not count."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from decimal import Decimal
from functools import cached_property
from typing import Any

from sheethook.config.summary_plan import Group, Measure, SummaryPlan
from sheethook.config.summary_sources import KnownColumn
from sheethook.jobs.summary import buckets, where
from sheethook.jobs.summary.records import RecordFinder
from sheethook.jobs.summary.remarks import Remarks
from sheethook.sheet.readback import as_text, error_in, value_at
from sheethook.sheet.tab_reader import TabReader
from sheethook.store import erasures
from sheethook.store.tallies import Bucket, Sum, Tally
from sheethook.values import calc_values, periods, times
from sheethook.values.calc import Calc
from sheethook.values.calc_values import EmptyOperand, Flagged, NotCalculated, Operand, Result
from sheethook.values.fields import ID

LAST_ROWS = 5  # of a block, which is where a row of totals usually is

Row = Sequence[Any]


@dataclass(frozen=True)
class OpenTally:
    """A tally that more rows can be added to."""

    tally: Tally = field(default_factory=Tally)
    met: dict[str, Bucket] = field(default_factory=dict)  # by their labels as rows spell them


def add_rows(
    so_far: OpenTally,
    reader: TabReader,
    plan: SummaryPlan,
    zone: tzinfo,
    rows: Mapping[int, Row],
    remarks: Mapping[int, Remarks],
) -> int:
    """Add rows that have been read, given by their numbers. Return how many are not records."""
    answers = where.answers(reader, plan, rows)
    tally = so_far.tally
    others = 0
    width = sum(text != "" for text in reader.header)
    records = RecordFinder(plan, reader.columns, width, tally, reader.tab.is_generated)
    counter = RowCounter(plan, reader.columns, zone, tally, so_far.met)
    last_rows = list(rows)[-LAST_ROWS:]
    no_remarks = Remarks()
    tested = [source for source in plan.tested.values() if source.may_wait]
    for number, row in rows.items():
        of_row = remarks.get(number, no_remarks)
        if not records.is_record(number, row, of_row, is_last=number in last_rows):
            others += 1
            continue
        answer = answers.get(number)
        if waiting := counter.waiting_among(tested, row, of_row):
            tally.skip(number, f"where: {waiting}")
        elif answer is None or answer.yes:
            counter.add(number, row, of_row)
        elif answer.doubt:
            tally.skip(number, answer.doubt)
        else:
            tally.passed_over += 1
    return others


class _NotCounted(Exception):
    """A row has nothing that an aggregate can take, though it should. The message says why."""


@dataclass(frozen=True)
class RowCounter:
    """Adds records to a tally."""

    plan: SummaryPlan
    columns: Mapping[str, int]  # by the key of each field
    zone: tzinfo
    tally: Tally
    _met: dict[str, Bucket]  # as in OpenTally

    def add(self, number: int, row: Row, remarks: Remarks) -> None:
        """Add a row to each aggregate of its group, and list what cannot be counted."""
        labels = [self._label(group, row) for group in self.plan.tallied]
        if None in labels:
            source = self.plan.tallied[labels.index(None)].source
            self.tally.skip(number, _complaint(source, self._at(row, source), "a date"))
            return
        bucket = self._bucket(labels)
        self.tally.rows += 1
        if self._is_sampled and (row_id := as_text(value_at(row, self.columns[ID]))):
            bucket.take_sample([erasures.row_hash("tab", self.plan.label, row_id)])
        complaints = []
        for measure in self.plan.tallied_measures:
            try:
                _take(bucket.sums[measure.key], self._value(measure, row, remarks))
            except _NotCounted as complaint:
                complaints.append(str(complaint))
        for why in dict.fromkeys(complaints):  # so that a cell is listed once
            self.tally.skip(number, why)

    def waiting_among(self, sources: Iterable[KnownColumn], row: Row, remarks: Remarks) -> str:
        """Return the complaint about the first of these cells that waits for a lookup, or ""."""
        for source in sources:
            is_empty = self._at(row, source) == ""
            if source.may_wait and is_empty and self._has_failed(source, remarks):
                return _complaint(source, "", "a value")
        return ""

    @cached_property
    def _is_sampled(self) -> bool:
        """Whether its labels will be stored, so that forget must know whose they are."""
        is_stored = bool(self.plan.settings.snapshot and buckets.personal(self.plan))
        return is_stored and ID in self.columns

    def _bucket(self, labels: list[Any]) -> Bucket:
        """Return the bucket with these labels, and make it if it is new."""
        spelling = repr(labels)
        if spelling not in self._met:
            key = json.dumps(buckets.key_of(self.plan.tallied, labels))
            bucket = self.tally.buckets.setdefault(key, buckets.empty(self.plan, labels))
            bucket.respell(labels)
            self._met[spelling] = bucket
        return self._met[spelling]

    def _label(self, group: Group, row: Row) -> Any:
        """Return a row's value for one grouping, or None if that needs a date and has none."""
        value = self._at(row, group.source)
        if not group.period:
            return value.strip() if isinstance(value, str) else value
        day = times.day_in_cell(value, self.zone)
        return None if day is None else periods.start(day, group.period)

    def _value(self, measure: Measure, row: Row, remarks: Remarks) -> Result:
        """Return what a row gives an aggregate, which is None for nothing. Raises _NotCounted."""
        if measure.calc:
            return self._calculated(measure, measure.calc, row, remarks)
        source = measure.column
        if source is None:  # count() counts rows
            return True
        value = self._at(row, source)
        if value == "" and self._has_failed(source, remarks):
            raise _NotCounted(_complaint(source, value, "a value"))
        if measure.function == "count":
            return None if value == "" else True
        if measure.function == "distinct":
            return as_text(_unless_error(source, value)).strip() or None
        if type(value) in (int, float):
            return Decimal(f"{value:.15g}")
        if isinstance(value, bool):
            advice = f"To count TRUE as 1, add == true inside {measure.function}()"
            raise _NotCounted(f"{_complaint(source, value, 'a number')}. {advice}")
        if value != "":
            raise _NotCounted(_complaint(source, value, "a number"))
        return None

    def _calculated(self, measure: Measure, calc: Calc, row: Row, remarks: Remarks) -> Result:
        """Return the result of an aggregate's calc. A row with none of its cells has none."""
        operands: dict[str, Operand] = {}
        for name, source in measure.operands.items():
            value = _unless_error(source, self._at(row, source))
            if value == "" and self._has_failed(source, remarks):
                operands[name] = Flagged.CELL
            else:
                operands[name] = calc_values.operand(value, source.type)
        try:
            result = calc.evaluate(operands)
        except NotCalculated as failure:
            if isinstance(failure, EmptyOperand) and set(operands.values()) == {None}:
                return None
            raise _NotCounted(f"{_shown(calc)}. {failure}") from None
        if measure.function == "count":
            return None if result is False else result
        if measure.function == "distinct":
            return None if result is None else as_text(calc_values.as_text(result))
        if isinstance(result, bool):  # so that sum(Qty > 1) counts the rows of which it is true
            return Decimal(result)
        if isinstance(result, str):
            raise _NotCounted(f'{_shown(calc)} is "{result[:60]}", not a number')
        return result

    def _has_failed(self, source: KnownColumn, remarks: Remarks) -> bool:
        """Say whether an empty cell is so because its value could not be worked out.

        Arithmetic always has a result otherwise, and any other failure leaves a note.
        """
        column = self.columns.get(source.field.key)
        return column is not None and (source.is_never_empty or column in remarks.noted)

    def _at(self, row: Row, source: KnownColumn) -> Any:
        """Return a row's value in a column, which is empty if the tab has no such column."""
        column = self.columns.get(source.field.key)
        return "" if column is None else value_at(row, column)


def _take(so_far: Sum, value: Any) -> None:
    """Add one row's value to an aggregate."""
    if value is None:
        return
    if so_far.function == "count":
        so_far.count += 1
    elif so_far.function == "distinct":
        member = hashlib.blake2b(value.encode(errors="replace"), digest_size=8).hexdigest()
        so_far.members[member] = 1
    else:
        so_far.add(Decimal(value))


def _unless_error(source: KnownColumn, value: Any) -> Any:
    """Return a cell's value, or raise _NotCounted if that is an error such as #N/A."""
    if isinstance(value, str) and (error := error_in(value)):
        raise _NotCounted(f"{source.field.header} shows {error}")
    return value


def _shown(calc: Calc) -> str:
    return " ".join(calc.text.split())[:100]


def _complaint(source: KnownColumn, value: Any, kind: str) -> str:
    """Return the words for a cell that does not hold the kind of value that is needed."""
    text = as_text(value)[:60]
    if not text:
        return f"{source.field.header} is empty"
    return f'{source.field.header} is "{text}", not {kind}'
