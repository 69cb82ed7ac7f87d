"""A tab that tables write, as a job sees it under the lease."""

from collections.abc import Iterable, Sequence
from datetime import tzinfo
from functools import cached_property, partial

from sheethook.cloud.firestore import Database
from sheethook.config.schema import Config
from sheethook.config.tables import Table
from sheethook.rows.build import Row
from sheethook.sheet.escaping import id_cell
from sheethook.sheet.finder import RowFinder
from sheethook.sheet.layout import Tab
from sheethook.sheet.positions import Positions
from sheethook.sheet.readback import as_text
from sheethook.sheet.tab_reader import TabReader
from sheethook.sheet.time_zone import zone_of
from sheethook.sheet.writer import WriterSession
from sheethook.store.plans import Insert, Plan
from sheethook.store.register import Register
from sheethook.tables.looks import looks_of
from sheethook.tables.lookup_tabs import LookupTabs
from sheethook.tables.row_maker import TabRowMaker
from sheethook.values import cells, fields
from sheethook.values.fields import Field


class TableTab:
    """The tab that a table writes, for the length of one session. Other tables may share it."""

    def __init__(
        self,
        config: Config,
        db: Database,
        session: WriterSession,
        table: Table,
        found: Tab | None,
        zone: tzinfo,
    ) -> None:
        self.config = config
        self.db = db
        self.session = session
        self.opened_for = table
        self.label = table.label
        self.spreadsheet = config.spreadsheet_of(table.source)
        self.tables = config.sharing_tab_with(table)
        self._names = [other.name for other in self.tables]
        sender = config.sources[table.source].sender
        self.found = found  # None if the tab is yet to be created
        self.finder = RowFinder()  # so that a batch reads the id column once
        self.positions = Positions(db, self.finder)  # so that it seldom has to
        tags = found.tags if found else ()
        # No method of its own, since a cycle would keep each block's id column in memory.
        read_headers = partial(_automatic_headers, session, self.label, self.tables)
        self.maker = TabRowMaker(zone, sender, tags, read_headers)

    @classmethod
    def load(cls, config: Config, db: Database, session: WriterSession, table: Table) -> "TableTab":
        """Find the table's tab in the spreadsheet, where it may be yet to be created."""
        names = [other.name for other in config.sharing_tab_with(table)]
        found = session.tab(table.label, names)
        return cls(config, db, session, table, found, zone_of(session))

    @property
    def is_shared(self) -> bool:
        return len(self.tables) > 1

    @cached_property
    def lists(self) -> LookupTabs:
        """The tabs that lookups read."""
        return LookupTabs(self.config, self.session, self.spreadsheet)

    def register(self, table: Table) -> Register:
        """Return the register of one of the tab's tables."""
        return Register(self.db, self.spreadsheet, table.name)

    def reader(self, wanted: Sequence[Field]) -> TabReader | None:
        """Return a reader of these fields, or None if the tab is yet to be created."""
        tab = self.session.tab(self.label, self._names)
        if tab is None:
            return None
        return TabReader.load(self.session, tab, wanted)

    def reader_with(self, needed: Iterable[Field], others: Iterable[Field] = ()) -> TabReader:
        """Add any of the needed columns that the tab lacks, and return a reader of all the fields.

        The first needed field must be the id.
        """
        needed = _distinct(needed)
        if self._lacks_any(needed):
            self.session.write(Plan(inserts=[self.insert([], needed)]))
        reader = TabReader.present(self.reader(_distinct([*needed, *others])))
        reader.require(needed)
        return reader

    def insert(self, rows: Sequence[Row], columns: Iterable[Field] = ()) -> Insert:
        """Return the insert that would add these rows and columns. Nothing is written yet."""
        used = list(columns)
        filled = []
        for row in rows:
            used.extend(row)
            by_key = {field.key: cell for field, cell in row.items() if cell != cells.EMPTY}
            if fields.ID in by_key:
                by_key[fields.ID] = id_cell(str(by_key[fields.ID].value))
            filled.append(by_key)
        looks = looks_of(self.tables)
        return Insert(
            label=self.label, tables=self._names, fields=_distinct(used), rows=filled, looks=looks
        )

    def _lacks_any(self, needed: Sequence[Field]) -> bool:
        """Return whether one of these fields has no tagged column."""
        tab = self.session.tab(self.label, self._names)
        return tab is None or any(field.key not in tab.tags for field in needed)


def _automatic_headers(session: WriterSession, label: str, tables: Sequence[Table]) -> list[str]:
    """Read the headers of a tab's automatic columns."""
    tab = session.tab(label, [table.name for table in tables])
    if tab is None:
        return []
    reader = TabReader.load(session, tab, [tables[0].id_field])
    headers = [as_text(value) for value in reader.header]
    return [header for header in headers if fields.automatic_key(header) in reader.tab.tags]


def _distinct(wanted: Iterable[Field]) -> list[Field]:
    """Return each field once, in the order of its first appearance."""
    return list(dict.fromkeys(wanted))
