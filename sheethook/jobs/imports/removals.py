"""Finds the imported rows that a file lacks, when that file is the whole list."""

from collections.abc import Iterable

from sheethook.engine.listing import has_too_few
from sheethook.files import scratch
from sheethook.jobs.imports.doubt import Doubt
from sheethook.jobs.imports.file import File
from sheethook.words import counted

IDS_AT_ONCE = 500


class Removals:
    """The ids of one file, against which the tab's are checked."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._ids = scratch.database("CREATE TABLE ids (id TEXT PRIMARY KEY) WITHOUT ROWID")
        for row_id, _ in file.lines():
            self._ids.execute("INSERT INTO ids VALUES (?)", (row_id,))

    def close(self) -> None:
        self._ids.close()

    def lacking(self, in_tab: Iterable[str]) -> list[str]:
        """Return, in order, those of the tab's ids that the file lacks."""
        return sorted(row_id for row_id in in_tab if not self._has(row_id))

    def to_mark(self, lacking: list[str]) -> list[str]:
        """Return those of the rows that a file has brought, and that are not marked already."""
        found = []
        for first in range(0, len(lacking), IDS_AT_ONCE):
            imported = self._file.imported_before(lacking[first : first + IDS_AT_ONCE])
            for row_id, state in self._file.key_states(imported).items():
                if not state.listed or state.listed.holds:
                    found.append(row_id)
        return found

    def require_believable(self, in_tab: list[str]) -> None:
        """Raise Doubt if the file has so few of the rows that it may be another list, or cut."""
        lacking = self.lacking(in_tab)
        met = len(in_tab) - len(lacking)
        missing = len(self.to_mark(lacking))
        if has_too_few(met, missing):
            raise Doubt(
                f"The file lacks {missing:,} of the table's {counted(met + missing, 'rows')}. "
                "If it is the whole list all the same, add --accept-removals."
            )

    def _has(self, row_id: str) -> bool:
        return bool(self._ids.execute("SELECT 1 FROM ids WHERE id = ?", (row_id,)).fetchone())
