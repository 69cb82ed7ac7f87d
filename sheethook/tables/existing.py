"""Finds which of an upsert's rows exist already, in the current tab or in an earlier one."""

from collections.abc import Callable, Collection, Container, Mapping
from itertools import islice

from sheethook.cloud.sheets import Json
from sheethook.config.tables import Table
from sheethook.errors import Moved, NeedsPerson
from sheethook.sheet import pinning
from sheethook.sheet.layout import Tab
from sheethook.sheet.tab_reader import TabReader
from sheethook.store.register import checksums_of
from sheethook.tables import expected, rollover
from sheethook.tables.cleared_ids import UnnamedRows
from sheethook.tables.desired import DesiredRow, RowName, by_table
from sheethook.tables.find import find_numbers
from sheethook.tables.tab import TableTab
from sheethook.values.fields import ID

Numbers = dict[RowName, list[int]]  # where rows are in one tab


def look_up_together(wanted: Mapping[TableTab, Collection[DesiredRow]]) -> None:
    """Look for each tab's rows in one read. The tabs keep what it finds, for `locate_existing`."""
    reads: dict[TabReader, list[Json]] = {}
    searches = []
    for tab, rows in wanted.items():
        found = tab.found
        if rows and found and ID in found.tags and _may_hold_any(tab, found, list(rows)):
            reader = TabReader.load(tab.session, found, [tab.opened_for.id_field])
            ids = {desired.entry.id for desired in rows}
            reads[reader] = tab.positions.first_filters(reader, ids)
            searches.append((tab, reader, ids))
    if sum(map(bool, reads.values())) < 2:  # there is no call to save
        return
    TabReader.read_ahead(reads)
    for tab, reader, ids in searches:
        tab.positions.index(reader, ids)


def locate_existing(
    current: TableTab,
    rows: Collection[DesiredRow],
    elsewhere: Callable[[list[DesiredRow]], set[RowName]],
) -> dict[TableTab, Numbers]:
    """Return where the rows that exist are, for each tab.

    A row whose id a person has cleared is known by its cells, and its id is written back.
    Before that, `elsewhere` is given the absent rows that may exist, and names those that do.
    """
    tabs = rollover.every_tab(current)
    located = _find_in_each(tabs, rows)
    missed = _absent(rows, _names_in(located))
    for tab, numbers in _find_in_whole_columns(tabs, missed).items():
        located[tab] |= numbers
    present = _names_in(located)
    absent = _absent(rows, present)
    if current.found and absent and _may_hold_any(current, current.found, absent):
        present |= elsewhere(absent)
    for tab, numbers in located.items():
        for table, own in by_table(rows):
            numbers |= _give_ids_back(tab, table, _lost_ids(own, present))
            present.update(numbers)
    return located


def deleted_from_earlier_tabs(
    current: TableTab, rows: Collection[DesiredRow], present: Container[RowName]
) -> dict[TableTab, list[RowName]]:
    """Return the absent rows that would count in the wrong period in the current tab, by tab."""
    periods = rollover.periods(current)
    if not periods:
        return {}
    deleted: dict[TableTab, list[RowName]] = {}
    for table, own in by_table(rows):
        lost = _lost_ids(own, present)
        if not lost:
            continue
        known = expected.from_entries(current.register(table).entries())
        for row_id in sorted(lost & known.keys()):
            period = rollover.period_of(periods, known[row_id].entry)
            if period and period.tab:
                deleted.setdefault(period.tab, []).append((table.name, row_id))
    return deleted


def _find_in_each(tabs: list[TableTab], rows: Collection[DesiredRow]) -> dict[TableTab, Numbers]:
    """Look in each tab, from the current one back, for the rows that the newer ones lack."""
    located: dict[TableTab, Numbers] = {}
    for tab in tabs:
        sought = _absent(rows, _names_in(located))
        located[tab] = _find_by_id(tab, sought, is_earlier=tab is not tabs[0])
    return located


def _find_in_whole_columns(
    tabs: list[TableTab], missed: list[DesiredRow]
) -> dict[TableTab, Numbers]:
    """Look again for rows that the tabs' stored positions lack, if that leaves any doubt.

    Only a whole id column shows that a written row has gone, or that nobody has typed a new key.
    """
    is_any_lost = any(desired.was_written for desired in missed)
    is_any_keyed = any(desired.is_keyed for desired in missed)
    is_in_doubt = False
    for tab in tabs:
        found = tab.found
        if found and (is_any_lost or (is_any_keyed and tab.session.may_hold_foreign_ids(found))):
            tab.positions.read_whole(TabReader.load(tab.session, found, [tab.opened_for.id_field]))
            is_in_doubt = True
    return _find_in_each(tabs, missed) if is_in_doubt else {}


def _absent(rows: Collection[DesiredRow], present: Container[RowName]) -> list[DesiredRow]:
    return [desired for desired in rows if desired.name not in present]


def _names_in(located: dict[TableTab, Numbers]) -> set[RowName]:
    names: set[RowName] = set()
    for numbers in located.values():
        names.update(numbers)
    return names


def _lost_ids(rows: Collection[DesiredRow], present: Container[RowName]) -> set[str]:
    """Return the ids of those rows that were written before, and have not been found."""
    lost = set()
    for desired in rows:
        if desired.was_written and desired.name not in present:
            lost.add(desired.entry.id)
    return lost


def _find_by_id(tab: TableTab, rows: list[DesiredRow], *, is_earlier: bool) -> Numbers:
    if not (tab.found and rows and _may_hold_any(tab, tab.found, rows)):
        return {}
    numbers: Numbers = {}
    for table, own in by_table(rows):
        columns = table.all_fields if tab.is_shared else [table.id_field]
        reader = TabReader.load(tab.session, tab.found, columns)
        if is_earlier:  # or its rows would be made again in the current tab
            reader.require_id()
        wanted = {desired.entry.id: checksums_of(desired.last_written or {}) for desired in own}
        for row_id, found in find_numbers(tab, table, reader, wanted, tab.positions).items():
            numbers[table.name, row_id] = found
    return numbers


def _may_hold_any(tab: TableTab, found: Tab, rows: list[DesiredRow]) -> bool:
    """Return whether it is worth a read to look for these rows."""
    for desired in rows:
        if desired.was_written or desired.has_foreign_id or desired.replayed:
            return True
    names = [table.name for table, _ in by_table(rows)]
    return tab.session.may_hold_foreign_ids(found, names)


def _give_ids_back(tab: TableTab, table: Table, lost: set[str]) -> Numbers:
    """Find and mend the rows whose ids were cleared, so that an update does not double them."""
    if not lost:
        return {}
    reader = tab.reader([table.id_field])
    if reader is None or ID not in reader.columns:
        return {}
    unnamed = UnnamedRows(tab, table, reader, tab.finder.index(reader))
    known = expected.from_entries(tab.register(table).entries())
    matches = unnamed.match({row_id: known[row_id] for row_id in lost & known.keys()})
    if matches.doubtful:
        row_id, number = next(iter(matches.doubtful.items()))
        fix = (
            f'An update waits, with the events behind it, for a row that the tab "'
            f'{reader.tab.title}" lacks. {unnamed.advice(number)} '
            "To see the id, run: sheethook jobs"
        )
        raise NeedsPerson("id_cleared", fix, f"The id is {row_id}.", f"tab {reader.tab.title}")
    numbers = dict(islice(matches.certain.items(), pinning.MAX_ROWS))
    unnamed.write_ids(numbers)
    if len(numbers) < len(matches.certain):
        raise Moved("more rows have yet to get their ids back")
    return {(table.name, row_id): [number] for row_id, number in numbers.items()}
