"""The states of the keys that a batch has touched, and the changes that save them."""

from collections.abc import Iterable, Mapping

from sheethook.cloud.firestore import Change
from sheethook.rows.keyed import KeyedRow, KeyState
from sheethook.store import keys
from sheethook.tables.desired import DesiredRow


class TouchedKeys:
    """The keys of one tab's batch. Each change that it returns must be committed before the next.

    A key with many items is updated in many writes. Only the first and the last save all of it.
    """

    def __init__(self) -> None:
        self._states: dict[str, KeyState] = {}  # by path
        self._savers: dict[str, keys.PartSaver] = {}  # by path

    def add(self, states: Mapping[str, KeyState]) -> None:
        """Take the new states of some keys, by path."""
        self._states |= states
        for path in states:
            self._savers.pop(path, None)

    def note_written(self, rows: Iterable[DesiredRow], revision: int | None = None) -> None:
        """Record each keyed row's cells as last written, and the revision if it was updated."""
        for path, own in _by_key(rows).items():
            self._states[path] = once_written(self._states[path], own, revision)

    def saved(self, rows: Iterable[DesiredRow]) -> list[Change]:
        """Return the changes that save what has been noted of these rows."""
        changes = []
        for path, own in _by_key(rows).items():
            saver = self._savers.setdefault(path, keys.PartSaver(path))
            changes.append(saver.saved(self._states[path], [desired.entry.id for desired in own]))
        return changes

    def all_saved(self) -> list[Change]:
        """Return the changes that save every key whole."""
        self._savers.clear()
        return [keys.saved(path, state) for path, state in self._states.items()]


def once_written(
    state: KeyState, rows: Iterable[DesiredRow], revision: int | None = None
) -> KeyState:
    """Return a key's state as it will be once these rows of it are written."""
    written: dict[str, KeyedRow] = {}
    for desired in rows:
        row_id = desired.entry.id
        known = written.get(row_id) or state.rows[row_id]
        revisions = dict.fromkeys(desired.changed, revision) if revision else {}
        cells = desired.source_cells or {}
        written[row_id] = known.with_written(cells, revisions, desired.calculated)
    return state.with_rows(written)


def _by_key(rows: Iterable[DesiredRow]) -> dict[str, list[DesiredRow]]:
    """Return the keyed ones among these rows, by the path of their key."""
    grouped: dict[str, list[DesiredRow]] = {}
    for desired in rows:
        if desired.is_keyed:
            grouped.setdefault(desired.entry.origin, []).append(desired)
    return grouped
