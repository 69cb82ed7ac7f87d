"""The one way to find a table's rows in a tab by their ids."""

from collections.abc import Mapping
from typing import Any

from sheethook.config.tables import Table
from sheethook.sheet.finder import RowFinder
from sheethook.sheet.id_index import keys_of_item
from sheethook.sheet.positions import Positions
from sheethook.sheet.tab_reader import Places, TabReader
from sheethook.store import keys
from sheethook.store.register import checksums_of
from sheethook.tables import shared_ids
from sheethook.tables.shared_ids import Checksums
from sheethook.tables.tab import TableTab

Found = dict[str, dict[int, list[Any]]]  # the values of rows, by id and then by row number


def find_rows(
    tab: TableTab,
    table: Table,
    reader: TabReader,
    wanted: Mapping[str, Checksums],
    finder: RowFinder | Positions | None = None,
) -> Found:
    """Return the table's own rows that have the wanted ids.

    Each id comes with the checksums of its cells, as far as they are known. They tell its row from
    another table's row with the same id. The id column is read again if the rows have moved.
    Pass a `finder` to use an id column that was kept from an earlier session, or the tab's
    positions to read only a little of it.
    """
    found = (finder or tab.finder).find(reader, wanted, reader.values)
    return rows_owned_by(tab, table, reader, wanted, found)


def find_numbers(
    tab: TableTab,
    table: Table,
    reader: TabReader,
    wanted: Mapping[str, Checksums],
    finder: Positions | None = None,
) -> dict[str, list[int]]:
    """Return the numbers of the same rows, by id. Only in a shared tab does that read the rows."""
    if tab.is_shared:
        found = find_rows(tab, table, reader, wanted, finder)
    else:
        found = (finder or tab.finder).find(reader, wanted, _without_reading)
    return {row_id: list(rows) for row_id, rows in found.items()}


def keys_by_id(tab: TableTab, table: Table, reader: TabReader, wanted: set[str]) -> dict[str, str]:
    """Return the ids in a tab that belong to these keys, each with its key.

    A person may have typed a key over another id, which stored positions do not show. So only the
    whole id column can tell that a key has no row, or no further item.
    """
    if table.each or not wanted <= tab.positions.index(reader, wanted).keys():
        tab.positions.read_whole(reader)
    index = tab.positions.index(reader, wanted)
    if not table.each:
        return {key: key for key in sorted(wanted) if key in index}
    key_of: dict[str, str] = {}
    for row_id in index:
        for key in keys_of_item(row_id):
            if key in wanted:
                key_of.setdefault(row_id, key)
    return key_of


def rows_owned_by(
    tab: TableTab, table: Table, reader: TabReader, wanted: Mapping[str, Checksums], found: Found
) -> Found:
    """Return those of the found rows that are this table's. Tables of one tab can share ids."""
    if not tab.is_shared:
        return found
    claims: dict[str, dict[str, Checksums]] = {}  # for each doubtful id, by table name
    for row_id, rows in found.items():
        if not shared_ids.is_one_exact_match(reader, wanted[row_id], rows):
            claims[row_id] = {table.name: wanted[row_id]}
    if claims:
        for claimant in tab.tables:
            _add_claims(tab, claimant, claims)
    owned = {}
    for row_id, rows in found.items():
        if row_id in claims:
            rows = shared_ids.allotted_to(reader, table.name, claims[row_id], rows)
        if rows:
            owned[row_id] = rows
    return owned


def _add_claims(tab: TableTab, table: Table, claims: dict[str, dict[str, Checksums]]) -> None:
    """Add the checksums of what this table last wrote under each of the doubtful ids."""
    entries = []
    for entry in tab.register(table).entries():
        if entry.id in claims and not entry.recheck:
            entries.append(entry)
    paths = [entry.origin for entry in entries if keys.is_key(entry.origin)]
    states = keys.load(tab.db, paths)
    for entry in entries:
        checksums = entry.checksums
        state = states.get(entry.origin)
        if state and entry.id in state.rows:  # an update leaves the register's checksums behind
            checksums = checksums_of(state.rows[entry.id].last_written or {})
        claims[entry.id][table.name] = checksums


def _without_reading(places: Places) -> dict[int, list[Any]]:
    return {number: [] for number in places}
