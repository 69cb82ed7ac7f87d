"""Makes again the updates that were undone when someone restored an old version of the sheet."""

from dataclasses import replace

from sheethook.config.tables import Table
from sheethook.jobs.reconcile.compare import ForeignCells
from sheethook.jobs.reconcile.outcomes import cells_item
from sheethook.rows.keyed import KeyState
from sheethook.sheet.tab_reader import TabReader
from sheethook.store.register import Entry, RollbackLog
from sheethook.store.reports import Report
from sheethook.tables.desired import DesiredRow
from sheethook.tables.rollbacks import load_rollbacks
from sheethook.tables.tab import TableTab
from sheethook.tables.upsert import Upsert, apply_updates


def redo_updates(
    tab: TableTab,
    table: Table,
    reader: TabReader,
    report: Report,
    suspects: list[ForeignCells],
    states: dict[str, KeyState],
) -> bool:
    """Write again those of the cells that a rollback undid, and return whether there were any."""
    rollbacks = load_rollbacks(tab, table, reader)
    upsert = Upsert(tab)
    items = []
    for suspect in suspects:
        entry = suspect.entry
        state = states.get(entry.origin, KeyState())
        if undone := _undone_keys(suspect, state, rollbacks):
            upsert.redo(_desired_row(tab, table, entry, state, undone), state)
            items.append(cells_item("restored", table, reader, entry.id, undone))
    if items:
        report.add(items)
        apply_updates([upsert])
    return bool(items)


def _undone_keys(suspect: ForeignCells, state: KeyState, rollbacks: RollbackLog) -> set[str]:
    """Return the keys of the changed cells whose last update was rolled back."""
    known = state.rows.get(suspect.entry.id)
    if known is None or not known.last_written:
        return set()
    return {key for key in suspect.keys if rollbacks.undid(known.revisions.get(key, 0))}


def _desired_row(
    tab: TableTab, table: Table, entry: Entry, state: KeyState, undone: set[str]
) -> DesiredRow:
    """Return the row as we last wrote it, with the undone cells counted as yet to be written."""
    row = tab.maker.keyed_row(table, state, entry.id)
    written = state.rows[entry.id].last_written or {}
    standing = {key: cell for key, cell in written.items() if key not in undone}
    return DesiredRow(table, row, replace(entry), source_cells=written, last_written=standing)
