"""Gives the cells with which rows were imported, from their stored lines."""

from collections.abc import Iterable
from contextlib import suppress

from sheethook import exact_json
from sheethook.config.tables import Table
from sheethook.store.chunks import Damaged
from sheethook.store.events import StoredEvent, path_of
from sheethook.store.events.stored import raw_body
from sheethook.tables.tab import TableTab
from sheethook.values.cells import Cell


def cells_as_imported(
    tab: TableTab, table: Table, ids: Iterable[str]
) -> dict[str, dict[str, Cell]]:
    """Return, by id and field key, the cells of those rows whose imported lines are still kept."""
    id_at = {path_of(table.source, row_id, table.name): row_id for row_id in ids}
    found = {}
    for path, document in tab.db.get_all(list(id_at)).items():
        with suppress(Damaged):
            line = exact_json.loads(raw_body(tab.db, StoredEvent.of(document)))
            row = tab.maker.line_row(table, dict(line))
            found[id_at[path]] = {field.key: cell for field, cell in row.items()}
    return found
