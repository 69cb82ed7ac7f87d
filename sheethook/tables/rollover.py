"""The tabs that a table wrote before the owner renamed its tab and made a new one."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sheethook.errors import Moved
from sheethook.rows.build import Row
from sheethook.sheet.layout import Tab
from sheethook.sheet.tab_reader import TabReader
from sheethook.store.plans import Insert
from sheethook.store.register import Entry
from sheethook.tables.tab import TableTab
from sheethook.values.fields import Field

# A lone event is written at once, so by the receiver's clock it may have come just after that.
SKEW_SECONDS = 0.5


class EarlierTableTab(TableTab):
    """A tab that takes no new rows. Those that it has are still updated, checked and erased."""

    def __init__(self, current: TableTab, found: Tab) -> None:
        """Start as the current tab did, so that a row gets the same cells in either."""
        super().__init__(
            current.config,
            current.db,
            current.session,
            current.opened_for,
            current.found,
            current.maker.zone,
        )
        self.found = found
        self.sheet_id = found.sheet_id

    def reader(self, wanted: Sequence[Field]) -> TabReader:
        """Return a reader of these fields, or raise Moved if the tab has gone."""
        tab = self.session.read_layout().tabs.get(self.sheet_id)
        if tab is None:
            raise Moved("the tab has gone")
        self.session.watch.check_tags(tab)
        return TabReader.load(self.session, tab, wanted)

    def insert(self, rows: Sequence[Row], columns: Iterable[Field] = ()) -> Insert:
        """Return the insert that would add these rows and columns to this very tab."""
        insert = super().insert(rows, columns)
        return insert.model_copy(update={"sheet_id": self.sheet_id, "tables": []})

    def _lacks_any(self, needed: Sequence[Field]) -> bool:
        tags = self.reader(needed).tab.tags
        return any(field.key not in tags for field in needed)


class Period(NamedTuple):
    """An earlier tab, and the time at which rows were last added to it."""

    tab: EarlierTableTab | None  # None if it has been deleted
    until: float


def periods(current: TableTab) -> list[Period]:
    """Return a period for each earlier tab, the oldest first."""
    if current.found is None or isinstance(current, EarlierTableTab):
        return []
    found = []
    for earlier in current.session.earlier_tabs(current.label, current.found):
        tab = current.session.read_layout().tabs.get(earlier.sheet_id)
        if tab is None:
            found.append(Period(None, earlier.until))
        else:
            found.append(Period(EarlierTableTab(current, tab), earlier.until))
    return found


def period_of(every: Iterable[Period], entry: Entry) -> Period | None:
    """Return the period in which a row was added, or None if that is the present one.

    It goes by when the row's event came, unless the event waited until that period was over.
    """
    for period in every:
        if entry.received_at <= period.until + SKEW_SECONDS and entry.after < period.until:
            return period
    return None


def every_tab(current: TableTab) -> list[TableTab]:
    """Return the tabs that may hold a table's rows, the newest first."""
    earlier = [period.tab for period in periods(current) if period.tab]
    return [current, *reversed(earlier)]
