"""What the writer remembers of a spreadsheet's tabs, as part of its document."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel


class EarlierTab(BaseModel):
    """A tab that took a label's rows until the owner renamed it and made a new one."""

    sheet_id: int
    until: float  # when rows were last added to it


class KnownTab(BaseModel):
    """What the writer remembers of a tab, so that it can follow it through a rename."""

    label: str
    tables: list[str]
    sheet_id: int
    last_row: int = 0  # only a hint of where to look for the last record
    id_column: int | None = None  # likewise, of where to look for the ids
    formatted: list[str] = []  # headers under which we have ever set a number format
    foreign: bool = False  # it may hold ids that no event put there
    title: str = ""  # at the last write
    written_at: float = 0  # or 0, if that is not known
    earlier: list[EarlierTab] = []  # the oldest first

    @property
    def sheet_ids(self) -> set[int]:
        """The tab that takes the label's rows, and those that once did."""
        return {self.sheet_id, *(one.sheet_id for one in self.earlier)}

    def has(self, sheet_id: int) -> bool:
        """Whether that tab takes the label's rows, or once did."""
        return sheet_id in self.sheet_ids

    def earlier_than(self, sheet_id: int, now: float) -> list[EarlierTab]:
        """Return the label's other tabs, now that this one takes its rows."""
        latest = EarlierTab(sheet_id=self.sheet_id, until=self.written_at or now)
        return [one for one in (*self.earlier, latest) if one.sheet_id != sheet_id]


class ArchivedTab(BaseModel):
    """What the writer remembers of a tab whose old rows have gone to archives."""

    name: str  # under which its rows are recorded, which no rename changes
    label: str
    tables: list[str]
    revisions: dict[str, int] = {}  # by archive, a number that rises before each change there
    moves: int = 0  # rises before each block of rows is copied
    deleted: list[str] = []  # the archives that the owner has deleted, with their rows

    @property
    def has_had_archives(self) -> bool:
        return bool(self.revisions or self.deleted)

    def without(self, archive: str) -> "ArchivedTab":
        """Return it with this archive known to be deleted."""
        revisions = dict(self.revisions)
        del revisions[archive]
        return self.model_copy(update={"revisions": revisions, "deleted": [*self.deleted, archive]})

    def outdating(self, archives: Iterable[str]) -> "ArchivedTab":
        """Return it with a new revision of each of these archives."""
        revisions = dict(self.revisions)
        for archive in archives:
            revisions[archive] = revisions.get(archive, 0) + 1
        return self.model_copy(update={"revisions": revisions})

    @staticmethod
    def among(
        known: Sequence["ArchivedTab"], label: str, tables: Sequence[str]
    ) -> "ArchivedTab | None":
        """Return the one with this label, or else the one that these same tables wrote."""
        by_label = [tab for tab in known if tab.label == label]
        by_tables = [tab for tab in known if set(tab.tables) == set(tables)]
        return next(iter(by_label + by_tables), None)


class Focus(BaseModel):
    """The tables' tabs, as of the last batch that saw the whole spreadsheet."""

    titles: dict[int, str]  # by sheet id
    other_cells: int  # in the rest of the spreadsheet
    others: dict[str, int] = {}  # the sheet id of each tab there, by a digest of its title


class AppliedLook(BaseModel):
    """The `format`, `width` and `hidden` that a column was last given."""

    tag_id: int  # which tells it from a later column of the same field
    format: str | None = None
    width: int | None = None
    hidden: bool = False

    @property
    def settings(self) -> tuple[str | None, int | None, bool]:
        return self.format, self.width, self.hidden


class TabLooks(BaseModel):
    """The settings that a table's tab was last given."""

    columns: dict[str, AppliedLook] = {}  # by field key, those that have any


class WrittenFormats(BaseModel):
    """The number formats that a column of a generated table was last written with."""

    patterns: list[str] = []
    stated: str | None = None  # its `format`
    place: tuple[int, int, int] | None = None  # on a dashboard, its row, column and length


class GeneratedTab(BaseModel):
    """Which tab is one that we generate, as against the copies that people make of it."""

    sheet_id: int
    charts_due: bool = False  # its figures may have changed since its charts were drawn
    formats: dict[str, WrittenFormats] = {}  # by field key, or by a dashboard's block
    widths: dict[str, int] = {}  # that we last gave to its columns
    charts: str = ""  # a digest of what its charts were last drawn from
    drawing: str = ""  # of a dashboard, a digest of all that it last showed
    retired: bool = False  # it has left the configuration, and says so

    def but(self, **changes: object) -> "GeneratedTab":
        return self.model_copy(update=changes)


@dataclass(frozen=True)
class Spot:
    """The row at which an insert was aimed."""

    row: int
    frozen_rows: int
    foreign: bool = False  # before the write, the tab may have held ids that no event put there

    def is_above_header(self, frozen_rows_now: int) -> bool:
        """Return whether rows put in above the header, just before the write, pushed it lower."""
        return 0 < self.frozen_rows < frozen_rows_now and self.row < frozen_rows_now


class Headers(BaseModel):
    """A tab's header row as the writer last saw it."""

    row: int
    texts: dict[str, str]  # by field key
    cut: list[str] = []  # the keys of columns that were seen to have moved, until they are mended
    unseen: list[str] = []  # the keys of new columns, until their headers have been read back
