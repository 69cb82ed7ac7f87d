"""Notices a field that a table counts on and that its events never have, or no longer have."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sheethook.config.tables import Table
from sheethook.rows.extract import Extracted
from sheethook.values.expressions import Expression

MANY = 50  # events in a row without a field, after which it counts as missing
STEADY = 5  # events in a row with a field, after which it is no longer a rare one
USUAL = 20  # the same, for a field that has come and gone, or that updates may leave out
SETBACK = 3  # events with such a field that make up for one without


class Sightings(NamedTuple):
    """How often one field has been there. The counts stop early, so they seldom need saving."""

    found: int = 0  # events with the field, less SETBACK for each one between them without it
    missed: int = 0  # events without the field since it was last found
    optional: bool = False  # it has been absent and then there again

    def after(self, *, is_there: bool) -> "Sightings":
        """Return the counts with one more event."""
        if not is_there:
            return self._replace(missed=min(self.missed + 1, MANY))
        if not self.missed and self.found == self._enough:
            return self
        if self.is_missing:  # the sender has been put right, so the field may be steady again
            return Sightings(found=1, optional=self.optional)
        found = max(self.found - SETBACK * self.missed, 0) + 1
        counts = Sightings(optional=self.optional or self.missed > 0)
        return counts._replace(found=min(found, counts._enough))

    @property
    def is_missing(self) -> bool:
        """Whether many events in a row have lacked a field that none, or nearly all, had."""
        is_unknown = self.found == 0 and not self.optional
        return self.missed == MANY and (is_unknown or self.found == self._enough)

    @property
    def _enough(self) -> int:
        """How many events must have had the field before its absence is a fault."""
        return USUAL if self.optional else STEADY


def in_filter(table: Table, field: str) -> str:
    """Return the name under which a field of the table's `where` is counted."""
    return f'{field}, in where = "{_spelling(table.where)}"'


def in_each(table: Table) -> str:
    """Return the name under which the table's list of items is counted."""
    return f"{_spelling(table.each)}, in each"


def in_column(table: Table, name: str) -> str:
    """Return the name under which a column's field is counted."""
    expression = table.columns[name].expression
    return f"{_spelling(expression)}, in the column {name}"


def in_updates(table: Table, name: str) -> str:
    """Return the name under which a column's field is counted in events that update a row."""
    return f"{in_column(table, name)}, in updates"


def watched(table: Table) -> list[str]:
    """Return the names of all that the table counts on."""
    names = []
    if table.parts:
        for part in table.parts:
            names += watched(part)
        return names
    if table.where:
        names += [in_filter(table, field) for field in sorted(table.where.expected)]
    if table.each:
        names.append(in_each(table))
    for name in table.columns:
        names += [in_column(table, name), in_updates(table, name)]
    return names


def missing(table: Table, counts: Mapping[str, Sightings]) -> list[str]:
    """Return the names of what the table counts on today, and many events have lacked."""
    return [name for name in watched(table) if counts.get(name, Sightings()).is_missing]


def in_extracted(extracted: Extracted) -> Iterator[tuple[str, bool]]:
    """Yield the name of its list and of each column, with whether the event has it."""
    table = extracted.reader
    if extracted.imported or extracted.listed is False:
        return
    if table.each:
        yield in_each(table), extracted.rows is not None
    for name, is_there in _columns(extracted).items():
        yield in_column(table, name), is_there


def in_update(extracted: Extracted) -> Iterator[tuple[str, bool]]:
    """Yield the name of each column in updates, with whether this update has its field.

    A column counts only if the update has at least half of the other columns. An update with fewer
    names only what has changed, so it is no sign of what the sender sends.
    """
    columns = _columns(extracted)
    present = sum(columns.values())
    others = len(columns) - 1
    for name, is_there in columns.items():
        others_present = present - 1 if is_there else present
        if 2 * others_present >= others:
            yield in_updates(extracted.reader, name), is_there


def _spelling(expression: Expression | None) -> str:
    return expression.spelling if expression else ""


def _columns(extracted: Extracted) -> dict[str, bool]:
    """Return whether the event has each column's field. A default stands in for it."""
    found = {}
    for name, column in extracted.reader.columns.items():
        if column.expression and extracted.rows:
            values = (row[name] for row in extracted.rows.values())
            found[name] = any(not (value.absent or value.misspelt) for value in values)
    return found
