"""A row as a batch wants it to be in its tab."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sheethook.config.tables import Table
from sheethook.rows.build import Row
from sheethook.store.register import Entry
from sheethook.values.cells import EMPTY, Cell, same
from sheethook.values.fields import IMPORTED_ID

RowName = tuple[str, str]  # a row's table and id


@dataclass(frozen=True)
class DesiredRow:
    """A row that should be in the tab, with its entry for the register."""

    table: Table
    row: Row
    entry: Entry
    imported: bool = False
    replayed: bool = False  # a table that has since been dropped may have made this row
    source_cells: dict[str, Cell] | None = None  # of a keyed row
    last_written: dict[str, Cell] | None = None  # of a keyed row that has been written before
    as_imported: dict[str, Cell] | None = None  # of a row that a file added, and a file updates
    calculated: dict[str, int] | None = None  # checksums of the calcs that follow a correction

    @property
    def name(self) -> RowName:
        return self.table.name, self.entry.id

    @property
    def is_keyed(self) -> bool:
        """Whether it comes from a key's state. An imported line that only adds its row does not."""
        return self.source_cells is not None

    @property
    def was_written(self) -> bool:
        """Whether its key says that we have written it before."""
        return self.last_written is not None

    @property
    def can_be_updated(self) -> bool:
        """Whether it changes a row that exists already. Otherwise that row is left as it is."""
        return self.is_keyed and bool(self.table.version)

    @property
    def has_foreign_id(self) -> bool:
        """Whether its id came from a file, so that a row of the tab may have it already."""
        return self.imported and not self.entry.id.startswith(IMPORTED_ID)

    @property
    def as_left(self) -> dict[str, Cell] | None:
        """Its cells as our last write left them, with those that it had before any event."""
        if self.last_written is None:
            return None
        from_before = {}
        for field, cell in self.row.items():
            if field.key not in (self.source_cells or {}) and cell != EMPTY:
                from_before[field.key] = cell
        return from_before | self.last_written

    @cached_property
    def changed(self) -> dict[str, Cell]:
        """The source cells that differ from those last written, in value, format or note."""
        last_written = self.last_written or {}
        changed = {}
        for key, cell in (self.source_cells or {}).items():
            old = last_written.get(key)
            if old is None or old != cell or not same(old.value, cell.value):
                changed[key] = cell
        return changed

    @property
    def changes_a_value(self) -> bool:
        """Whether it is new, or differs from the last written row in more than format or note."""
        if self.last_written is None:
            return True
        for key, cell in self.changed.items():
            if not same(cell.value, self.last_written.get(key, EMPTY).value):
                return True
        return False


def by_table(rows: Iterable[DesiredRow]) -> list[tuple[Table, list[DesiredRow]]]:
    """Return each table with its rows, in the order in which the tables first appear."""
    grouped: dict[str, list[DesiredRow]] = {}
    for desired in rows:
        grouped.setdefault(desired.table.name, []).append(desired)
    return [(group[0].table, group) for group in grouped.values()]
