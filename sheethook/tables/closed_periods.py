"""Tells which rows are from before a table's `closed_before`, and so must not change."""

from collections.abc import Iterable, Mapping

from sheethook.config.tables import Table
from sheethook.sheet.readback import value_at
from sheethook.tables.find import keys_by_id
from sheethook.tables.tab import TableTab
from sheethook.values import fields, times


def is_closed(tab: TableTab, table: Table, received_at: float, dates: Mapping[str, int]) -> bool:
    """Return whether a row is closed: by its `date_column`, or else by when its event came."""
    if table.closed_before is None:
        return False
    key = table.fields[table.date_column].key if table.date_column else ""
    day = dates.get(key, times.local_day(received_at, tab.maker.zone))
    return day < times.day_of(table.closed_before)


class AdoptedDates:
    """The dates of rows that were in a tab before we wrote it, read for many keys at once."""

    def __init__(self) -> None:
        self._days: dict[str, dict[str, int]] = {}  # by table name and id
        self._unread: dict[str, set[str]] = {}  # keys, by table name

    def expect(self, table: Table, keys: Iterable[str]) -> None:
        """Note the keys whose rows may be asked about. Nothing is read until one is."""
        self._unread.setdefault(table.name, set()).update(keys)

    def is_closed(self, tab: TableTab, table: Table, row_id: str) -> bool:
        """Return whether the tab has such a row with this id, and its date is closed."""
        if not (table.closed_before and table.date_column):
            return False
        if tab.found is None or not tab.session.may_hold_foreign_ids(tab.found):
            return False
        days = self._days.setdefault(table.name, {})
        if keys := self._unread.pop(table.name, None):
            days |= _read_days(tab, table, table.fields[table.date_column], keys)
        day = days.get(row_id)
        return day is not None and day < times.day_of(table.closed_before)


def _read_days(tab: TableTab, table: Table, dated: fields.Field, keys: set[str]) -> dict[str, int]:
    """Return the day in this field's cell of each of these keys' rows, by id."""
    reader = tab.reader([table.id_field, dated])
    if reader is None or not {fields.ID, dated.key} <= reader.columns.keys():
        return {}
    ids = keys_by_id(tab, table, reader, keys)
    days = {}
    for row_id, rows in tab.positions.find(reader, ids, reader.values).items():
        for row in rows.values():
            day = times.day_in_cell(value_at(row, reader.columns[dated.key]), tab.maker.zone)
            if day is not None:
                days[row_id] = day
    return days
