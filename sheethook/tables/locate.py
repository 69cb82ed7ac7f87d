"""Finds which of a table's tabs each row of the register is in, or belongs in."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sheethook.config.tables import Table
from sheethook.sheet.finder import RowFinder
from sheethook.sheet.tab_reader import TabReader
from sheethook.store.register import Entry
from sheethook.tables import expected, rollover
from sheethook.tables.cleared_ids import UnnamedRows
from sheethook.tables.find import Found, find_rows
from sheethook.tables.tab import TableTab
from sheethook.values import fields


@dataclass
class TabRows:
    """One of a table's tabs, with the entries that belong there and the rows that it has."""

    tab: TableTab
    reader: TabReader | None  # None if the tab is yet to be created
    finder: RowFinder
    entries: list[Entry] = field(default_factory=list)
    found: Found = field(default_factory=dict)

    def has(self, row_id: str) -> bool:
        """Return whether the id column held this id when it was last read."""
        return self.reader is not None and row_id in self.finder.index(self.reader)


@dataclass(frozen=True)
class Located:
    """Where one block's rows are. Until the owner rolls a tab over, a table has one tab."""

    tabs: list[TabRows]  # the newest first
    orphans: list[Entry]  # their tab was rolled over, and then deleted


def locate(
    tab: TableTab,
    table: Table,
    entries: list[Entry],
    finder: RowFinder,
    is_expected: Callable[[Entry], bool],
) -> Located:
    """Give each entry a tab: the tab that has its id, or its cells, or that took rows then."""
    tabs = [TabRows(tab, tab.reader(table.all_fields), finder)]
    periods = rollover.periods(tab)
    for earlier, _ in reversed(periods):
        if earlier:
            reader = earlier.reader(table.all_fields)
            tabs.append(TabRows(earlier, reader, finder.beside(earlier.sheet_id)))
    expected_ids = {entry.id for entry in entries if is_expected(entry)}
    if entries:
        _find_by_id(tabs, table, entries, expected_ids)
        _verify_positions(tabs)

    tab_of = _tab_of_found(tabs)
    if periods:
        absent = [entry for entry in entries if entry.id not in tab_of and is_expected(entry)]
        tab_of |= _by_cells(tabs, table, absent)
    return _distribute(entries, tabs, tab_of, periods)


def _verify_positions(tabs: list[TabRows]) -> None:
    """Correct the stored positions of each tab whose whole id column has just been read."""
    for tab_rows in tabs:
        reader = tab_rows.reader
        if reader and tab_rows.finder.is_fresh(reader):
            tab_rows.tab.positions.verify(reader, tab_rows.finder.index(reader))


def _tab_of_found(tabs: list[TabRows]) -> dict[str, TabRows]:
    """Return the tab of each row that was found, by id."""
    tab_of = {}
    for tab_rows in tabs:
        for row_id in tab_rows.found:
            tab_of[row_id] = tab_rows
    return tab_of


def _distribute(
    entries: list[Entry],
    tabs: list[TabRows],
    tab_of: dict[str, TabRows],
    periods: list[rollover.Period],
) -> Located:
    """Put each entry in its tab. One whose row was not found goes by when it was added."""
    orphans = []
    for entry in entries:
        tab_rows = tab_of.get(entry.id) or _by_time(tabs, periods, entry)
        if tab_rows:
            tab_rows.entries.append(entry)
        else:
            orphans.append(entry)
    return Located(tabs, orphans)


def _find_by_id(
    tabs: list[TabRows], table: Table, entries: list[Entry], expected_ids: set[str]
) -> None:
    """Fill each tab's `found`. A row is absent only if this session's id columns all lack it."""
    readable = [(tab_rows, tab_rows.reader) for tab_rows in tabs if tab_rows.reader]
    for _, reader in readable:
        reader.require_id()
    if expected_ids.isdisjoint(_search(readable, table, entries)):
        return
    stale = [
        (tab_rows, reader) for tab_rows, reader in readable if not tab_rows.finder.is_fresh(reader)
    ]
    for tab_rows, reader in stale:
        tab_rows.finder.index(reader, fresh=True)
    if stale:
        _search(readable, table, entries)


def _search(tabs: list[tuple[TabRows, TabReader]], table: Table, entries: list[Entry]) -> set[str]:
    """Look in each tab for the rows that the newer ones lack, and return the ids found in none."""
    sought = {entry.id: entry.checksums for entry in reversed(entries)}
    for tab_rows, reader in tabs:
        tab_rows.found = {}
        if sought:
            tab_rows.found = find_rows(tab_rows.tab, table, reader, sought, tab_rows.finder)
        for row_id in tab_rows.found:
            del sought[row_id]
    return set(sought)


def _by_cells(tabs: list[TabRows], table: Table, absent: list[Entry]) -> dict[str, TabRows]:
    """Return, by id, the tab with a row that has no id and may be that row."""
    certain: dict[str, TabRows] = {}
    doubtful: dict[str, TabRows] = {}
    for tab_rows in reversed(tabs):
        if absent and tab_rows.reader and fields.ID in tab_rows.reader.columns:
            unnamed = UnnamedRows(
                tab_rows.tab, table, tab_rows.reader, tab_rows.finder.index(tab_rows.reader)
            )
            matches = unnamed.match(expected.from_entries(absent))
            certain |= dict.fromkeys(matches.certain, tab_rows)
            doubtful |= dict.fromkeys(matches.doubtful, tab_rows)
    return doubtful | certain


def _by_time(tabs: list[TabRows], periods: list[rollover.Period], entry: Entry) -> TabRows | None:
    """Return the tab that was taking rows when this one was added, or None if that was deleted."""
    period = rollover.period_of(periods, entry)
    if period is None:
        return tabs[0]
    for tab_rows in tabs:
        if tab_rows.tab is period.tab:
            return tab_rows
    return None
