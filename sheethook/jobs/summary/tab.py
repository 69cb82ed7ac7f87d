"""Opens the tab that a summary adds up, and fits the summary's plan to its columns."""

from dataclasses import dataclass
from typing import NamedTuple

from sheethook.config.summaries import Summary
from sheethook.config.summary_plan import SummaryPlan, plan_summary
from sheethook.config.summary_sources import known_column
from sheethook.config.tables import Table
from sheethook.engine.context import JobContext
from sheethook.sheet import filters, generated
from sheethook.sheet.layout import Tab
from sheethook.sheet.readback import as_text
from sheethook.sheet.tab_reader import TabReader
from sheethook.sheet.writer import WriterSession
from sheethook.store.register import Register
from sheethook.tables.archive.tabs import Archives
from sheethook.tables.tab import TableTab
from sheethook.values.fields import Field


class OpenTab(NamedTuple):
    """The tab to add up, under the lease."""

    reader: TabReader
    plan: SummaryPlan
    left_out: list[str]  # lines that say which of its tables' rows are not counted
    archives: Archives | None  # if any of its rows have gone to one


@dataclass(frozen=True)
class TabLoader:
    """Opens the tab of one summary."""

    context: JobContext
    name: str  # of the summary, and so of the tab that it writes
    spreadsheet: str

    @property
    def _settings(self) -> Summary:
        return self.context.config.summaries[self.name]

    def load(self, session: WriterSession) -> OpenTab | None:
        """Open the tab, or return None if a table is yet to make it."""
        tables = self.context.config.tables_on(self._settings.tab, self.spreadsheet)
        label = tables[0].label if tables else self._settings.tab
        labels = [label]
        if self._has_own_tab(session):
            labels.append(self.name)
        session.focus_on(*labels)
        session.expect_headers(*labels)
        tab = session.tab(label, [table.name for table in tables])
        if tab is None:
            if tables:
                return None
            TabReader.no_such_tab(self._settings.tab)
        # A tab that is summarised by its new title still has its tables' types and removals.
        tables = tables or self._tables_named(session.tables_of(tab))

        reader, plan = self._read_header(session, tab, tables)
        if not (tables and is_blank(reader)):
            self._require_columns(reader, plan, tables)
        left_out = []
        for title in _earlier_titles(session, label, tab):
            left_out.append(f'Not counted: the earlier tab "{title}"')
        closed = [table.closed_before for table in tables if table.closed_before]
        if closed:
            left_out.append(
                f"Not counted: any rows from before {max(closed)} that were taken out by hand"
            )
        archives = self._archives(session, tab, tables)
        if archives:
            for deleted in archives.known.deleted:
                left_out.append(f"Not counted: the archive {deleted}, which was deleted")
        return OpenTab(reader, plan, left_out, archives)

    def _has_own_tab(self, session: WriterSession) -> bool:
        """Return whether the summary writes a tab, or did before it moved to a dashboard."""
        return not self._settings.on or session.generated_tab(self.name) is not None

    def _archives(self, session: WriterSession, tab: Tab, tables: list[Table]) -> Archives | None:
        """Return the tab's archives, if it has any. They count with the tab that takes new rows."""
        if not (tables and session.archived_tabs):
            return None
        live = TableTab.load(self.context.config, self.context.db, session, tables[0])
        archives = Archives(live)
        is_current = live.found is not None and live.found.sheet_id == tab.sheet_id
        return archives if is_current and archives.known.has_had_archives else None

    def _tables_named(self, names: set[str]) -> list[Table]:
        return [table for table in self.context.config.tables.values() if table.name in names]

    def _read_header(
        self, session: WriterSession, tab: Tab, tables: list[Table]
    ) -> tuple[TabReader, SummaryPlan]:
        """Return the tab's reader, and the plan that takes account of its headers."""
        first_plan = plan_summary(self._settings, tables)
        reader = TabReader.load(session, tab, first_plan.wanted)
        # A currency that it has grouped by stays in use, whatever its column is now called.
        shown = generated.headers(session, self.name) if self._has_own_tab(session) else []
        headers = [*shown, *map(as_text, reader.header)]
        headers = [header for header in headers if header not in self._settings.values]
        present = set(tab.tags)
        for text in map(as_text, reader.header):
            present.add(known_column(text, tables).field.key)
        plan = plan_summary(self._settings, tables, headers, present)
        if plan.wanted != first_plan.wanted:
            reader = TabReader.load(session, reader.tab, plan.wanted)
        return reader, plan

    def _require_columns(self, reader: TabReader, plan: SummaryPlan, tables: list[Table]) -> None:
        """Raise NeedsPerson if a needed column is absent, unless a table is yet to add it."""
        absent = [field for field in plan.needed if field.key not in reader.columns]
        awaited = self._awaited(tables) if absent else set()
        reader.require([field for field in absent if field not in awaited])

    def _awaited(self, tables: list[Table]) -> set[Field]:
        """Return the columns of a shared tab whose tables have yet to write their first row."""
        written: set[Field] = set()
        awaited: set[Field] = set()
        for table in tables:
            if Register(self.context.db, self.spreadsheet, table.name).is_empty():
                awaited.update(table.fields.values())
            else:
                written.update(table.fields.values())
        return awaited - written if written else set()


def is_blank(reader: TabReader) -> bool:
    """Say whether it is a new tab that is waiting for its first row. This may read its top."""
    if reader.tab.tags or reader.header:
        return False
    return not any(reader.read([filters.top_rows(reader.tab)]))


def _earlier_titles(session: WriterSession, label: str, tab: Tab) -> list[str]:
    """Return the titles of the tabs that came before this one, and that are still there."""
    tabs = session.read_layout().tabs
    earlier = session.earlier_tabs(label, tab)
    return [tabs[one.sheet_id].title for one in earlier if one.sheet_id in tabs]
