"""Reads a tab together with its header row, and mends the tab when that row has changed.

The header row rides in a read that is made anyway, so a tab that is as it was costs no more calls.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sheethook.batching import groups
from sheethook.cloud.sheets import Json
from sheethook.errors import Moved
from sheethook.logs import log
from sheethook.sheet import pinning, remembered
from sheethook.sheet.filters import rows_filter
from sheethook.sheet.glimpse import Glimpse
from sheethook.sheet.headers import mend
from sheethook.sheet.headers.find import are_over_tags, header_text
from sheethook.sheet.headers.mend import HeaderRepair
from sheethook.sheet.headers.sample import Rows, Sample
from sheethook.sheet.layout import Grid, Tab
from sheethook.sheet.readback import Line, ReadCell, as_text, filled_rows
from sheethook.sheet.sheet_reader import Replan, SheetReader, TabUse
from sheethook.store import keys
from sheethook.store.known_tabs import Headers
from sheethook.store.plans import Edit, Pins
from sheethook.store.register import Entry, Register, checksums_of
from sheethook.store.writer_state import WriterDocument

FIRST_ROWS = 200  # of a sample: they hold the header, and some of the oldest records
LAST_CELLS = 100_000  # of a sample: they hold the latest batch, which may have missed a paste
LAST_UPDATES = 200  # of a sample's rows: each costs the read of a key


@dataclass(frozen=True)
class HeaderWatch:
    """Makes one session's reads, and checks the header row in each.

    A read raises Moved if it has had to mend the tab, so that it is retried.
    """

    spreadsheet: str
    sheet_reader: SheetReader
    document: WriterDocument
    pin: Callable[[Tab, Sequence[int], Sequence[int]], Pins]
    edit: Callable[[Edit], None]

    def read(
        self, uses: Sequence[TabUse], filters: list[Json], glimpse: Glimpse | None = None
    ) -> list[Grid]:
        """Return the values that each filter matches. No call is made if the glimpse has them."""
        watched = []
        for use in uses:
            if headers := self._expected(use):
                watched.append((use, headers))
        header_filters = [_header_filter(use.tab, headers) for use, headers in watched]
        grids = self.sheet_reader.read([*filters, *header_filters], glimpse)
        for (use, headers), grid in zip(watched, grids[len(filters) :], strict=True):
            self._check(use, headers, grid[0] if grid else [])
        return grids[: len(filters)]

    def lines(self, wanted: Sequence[tuple[TabUse, Sequence[range]]]) -> list[dict[int, Line]]:
        """Return the cells of each tab's runs of rows, with their notes and formulas."""
        filters = []
        for use, runs in wanted:
            filters += [rows_filter(use.tab, run) for run in runs]
            headers = self._expected(use)
            if headers and not any(headers.row in run for run in runs):
                filters.append(_header_filter(use.tab, headers))
        found = self.sheet_reader.lines(filters)
        return [self._checked(use, runs, found.get(use.tab.sheet_id, {})) for use, runs in wanted]

    def _checked(
        self, use: TabUse, runs: Sequence[range], found: dict[int, Line]
    ) -> dict[int, Line]:
        """Check the header among a tab's rows that were read, and return those of the runs."""
        if headers := self._expected(use):
            line = found.get(headers.row, {})
            row = [line.get(column, ReadCell()).value for column in range(use.tab.column_count)]
            self._check(use, headers, row)
        asked_for = {number for run in runs for number in run}
        return {number: line for number, line in found.items() if number in asked_for}

    def header(self, use: TabUse, glimpse: Glimpse | None) -> tuple[int, list[Any]]:
        """Return the header's row number and its values."""
        return self.header_with(use, [], glimpse)[0]

    def header_with(
        self, use: TabUse, filters: list[Json], glimpse: Glimpse | None = None
    ) -> tuple[tuple[int, list[Any]], list[Grid]]:
        """Return the header's row number and its values, and what these filters match."""
        headers = self._expected(use)
        if headers is None:
            header = self.sheet_reader.header(use.tab, use.fields, glimpse)
            return header, self.sheet_reader.read(filters) if filters else []
        *grids, grid = self.sheet_reader.read([*filters, _header_filter(use.tab, headers)], glimpse)
        return self._check(use, headers, grid[0] if grid else []), grids

    def check_tags(self, tab: Tab) -> None:
        """Look for the columns whose tags are gone, which may have been cut and then deleted."""
        headers = self.document.state.headers.get(tab.sheet_id)
        if headers and not headers.texts.keys() <= tab.tags.keys():
            self._examine(TabUse(tab, []), headers)

    def after_writing(self, use: TabUse) -> dict[int, Headers]:
        """Return what to remember of a tab that may just have been given new columns."""
        headers = self._expected(use)
        if headers is None:
            return {}
        if saved := self.document.state.headers.get(use.tab.sheet_id):
            added = headers.texts.keys() - saved.texts.keys()
            headers.unseen = sorted({*saved.unseen, *added})
        return {use.tab.sheet_id: headers}

    def drop(self, tab: Tab, keys: Collection[str]) -> None:
        """Forget the headers of columns that we have removed, which may have named a customer."""
        if saved := self.document.state.headers.get(tab.sheet_id):
            texts = {key: text for key, text in saved.texts.items() if key not in keys}
            self.document.saw_headers(tab.sheet_id, saved.model_copy(update={"texts": texts}))

    def _expected(self, use: TabUse) -> Headers | None:
        """Return the headers as last seen, or else as configured. None if the tab is not ours."""
        tab = use.tab
        saved = self.document.state.headers.get(tab.sheet_id)
        if saved is None and not tab.is_written_by_us:
            return None
        texts = {f.key: header_text(f.header) for f in use.fields if f.key in tab.tags}
        if saved:
            texts |= saved.texts
        texts = {key: text for key, text in texts.items() if text}
        if not texts:
            return None
        if saved:
            return saved.model_copy(update={"texts": texts})
        return Headers(row=max(tab.frozen_rows - 1, 0), texts=texts)

    def _check(self, use: TabUse, headers: Headers, row: list[Any]) -> tuple[int, list[Any]]:
        """Return the header's row number and values, after examining the tab if they changed."""
        if headers.row < use.tab.row_count and are_over_tags(headers, use.tab.tags, row):
            self.document.saw_headers(
                use.tab.sheet_id, Headers(row=headers.row, texts=headers.texts)
            )
            return headers.row, row
        return self._examine(use, headers)

    def _examine(self, use: TabUse, headers: Headers) -> tuple[int, list[Any]]:
        """Return the header, if it was only renamed or pushed down. Otherwise mend the tab."""
        tab = use.tab
        rows = self._read_rows(tab, self._sampled_rows(tab))
        now = self.sheet_reader.layout().tabs.get(tab.sheet_id)
        if now is None or now.tags != tab.tags:
            raise Moved("columns moved while the header was being read")
        if not rows:  # it was cleared whole, and gets its headers back with its next row
            return 0, []
        sample = self._sample(tab, rows)
        found = mend.plan(now, headers, {field.key for field in use.fields}, sample)
        if not found.changes_the_tab:
            self.document.saw_headers(tab.sheet_id, found.headers)
            return found.place.row, rows.get(found.place.row, [])
        # The rows that prove a cut may be deleted before it is mended.
        cut = sorted(key for key, column in found.moves.items() if column is not None)
        self.document.saw_headers(tab.sheet_id, headers.model_copy(update={"cut": cut}))
        if self.document.state.batch:
            raise Replan("the header changed while a batch was open")
        self._mend(now, found, rows)
        raise Moved("the tab was mended")

    def _mend(self, tab: Tab, found: HeaderRepair, rows: Rows) -> None:
        """Shift the cells that were left behind, and then mend the tags and the header.

        The tags move last, so that a worker that dies midway leaves the same signs behind.
        """
        limit = pinning.max_rows(tab, found.columns)
        for group in groups(found.left_behind, lambda _: 1, limit, limit):
            pins = self._pin_unchanged(tab, found, group, rows)
            filters = [rows_filter(tab, range(number, number + 1)) for number in group]
            cells = self.sheet_reader.cell_data(filters, mend.CELL_FIELDS)
            requests: list[Json] = []
            for number in group:
                requests += mend.shifting(tab, number, cells.get(number, {}), found)
            self.edit(Edit(pins=pins, requests=requests))
        pins = self._pin_unchanged(tab, found, list(found.strays.values()), rows)
        self.edit(Edit(pins=pins, requests=list(mend.requests(tab, found))))
        self.document.saw_headers(tab.sheet_id, found.headers)
        log.warning(
            "tab_mended", tab=tab.title, columns=len(found.moves), headers=len(found.blanks)
        )

    def _pin_unchanged(self, tab: Tab, found: HeaderRepair, records: list[int], rows: Rows) -> Pins:
        """Pin the header and these records, and confirm that they are as the sample had them."""
        header_rows = [row for row in found.place if row is not None]
        numbers = sorted({*records, *header_rows})
        pins = self.pin(tab, numbers, sorted(found.columns))
        now = self._read_rows(tab, [range(number, number + 1) for number in numbers])
        if any(now.get(number) != rows.get(number) for number in numbers):
            raise Moved("the tab changed while it was being mended")
        return pins

    def _sampled_rows(self, tab: Tab) -> list[range]:
        """Return the first rows of the tab, and those around our last write."""
        last = max((k.last_row for k in self.document.state.tabs if k.has(tab.sheet_id)), default=0)
        last = min(last, tab.row_count)
        first = max(last - LAST_CELLS // tab.column_count, FIRST_ROWS)
        runs = [range(FIRST_ROWS), range(first, last + FIRST_ROWS)]
        return [run for run in runs if run and run.start < tab.row_count]

    def _read_rows(self, tab: Tab, runs: Sequence[range]) -> Rows:
        grids = self.sheet_reader.read([rows_filter(tab, run) for run in runs])
        return filled_rows(runs, grids)

    def _entries(self, register: Register, texts: set[str]) -> list[Entry]:
        """Return the entries whose ids are among these texts, with what recent updates wrote."""
        entries = []
        for entry in register.entries():
            if entry.id in texts:
                entries.append(entry)
        updates = [entry for entry in entries if entry.recheck][-LAST_UPDATES:]
        states = keys.load(self.document.lease.db, [update.origin for update in updates])
        written = {}
        for update in updates:
            if known := states[update.origin].rows.get(update.id):
                written[update.id] = checksums_of(known.last_written or {})
        for entry in entries:
            entry.checksums |= written.get(entry.id, {})
        return entries

    def _sample(self, tab: Tab, rows: Rows) -> Sample:
        """Match these rows with the register of each table that has written the tab."""
        texts: set[str] = set()
        for row in rows.values():
            texts.update(map(as_text, row))
        entries = []
        for table in sorted(remembered.tables_of(tab, self.document.state.tabs)):
            register = Register(self.document.lease.db, self.spreadsheet, table)
            entries += self._entries(register, texts)
        return Sample.of(rows, entries)


def _header_filter(tab: Tab, headers: Headers) -> Json:
    """Return the filter for the header's row. Sheets refuses one that starts past the grid."""
    row = min(headers.row, tab.row_count - 1)
    return rows_filter(tab, range(row, row + 1))
