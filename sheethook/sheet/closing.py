"""Closes a batch that has landed, after checking that its cells lie under their columns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random

from sheethook.clock import Clock
from sheethook.cloud.sheets import Sheets
from sheethook.errors import (
    NeedsPerson,
    Refused,
    TryLater,
)
from sheethook.logs import log
from sheethook.sheet import batch_requests, remembered, size
from sheethook.sheet.headers.watch import HeaderWatch
from sheethook.sheet.layout import trace_prefix
from sheethook.sheet.layout_cache import LayoutCache
from sheethook.sheet.repair import Repair
from sheethook.sheet.sheet_reader import Landing, TabUse
from sheethook.store.known_tabs import (
    Headers,
    KnownTab,
    Spot,
)
from sheethook.store.plans import Plan
from sheethook.store.writer_state import Batch, WriterDocument


@dataclass(frozen=True)
class BatchCloser:
    """The part of a session that records what a batch has done."""

    sheets: Sheets
    spreadsheet: str
    clock: Clock
    random: Random
    document: WriterDocument
    layouts: LayoutCache
    watch: HeaderWatch

    def close(self, batch: Batch, plan: Plan, *, is_last: bool) -> bool:
        """Close a batch that has landed, and commit the changes that waited on it.

        Rows under the wrong headers are taken back, to be sent again. Return whether none were.
        The commit of a session's last batch also frees the lease, if nothing is left to send.
        """
        landings = self._landings(batch, plan)
        wrong = _misplaced(batch, landings)
        if wrong:
            batch = replace(batch, undoing=replace(batch.undoing, inserts=wrong))
            self._take_back(batch, [landings[number] for number in wrong])
        right = [landing for number, landing in enumerate(landings) if number not in wrong]

        changes = []
        characters = 0
        for landing in right:
            changes += landing.insert.changes
            characters += size.inserted_characters(landing.insert)
        if not wrong:
            changes += plan.changes
        tabs = self._known_tabs(landings, batch.spots)
        self.document.close(
            batch,
            marked=True,
            changes=changes,
            tabs=tabs,
            headers=self._headers(landings),
            size=self.layouts.size,
            focus=self.layouts.next_focus([*self.document.state.tabs, *tabs]),
            characters=characters,
            frees=is_last and not wrong and not any(landing.untagged for landing in right),
        )
        self._tag_adopted_columns(right)
        return not wrong

    def _landings(self, batch: Batch, plan: Plan) -> list[Landing]:
        """Find out where each of the batch's inserts went."""
        landings = []
        for number, spot in enumerate(batch.spots):
            insert = plan.inserts[number]
            prefix = trace_prefix(batch.token, number)
            landings.append(
                self.watch.sheet_reader.landing(self.layouts.read(), insert, prefix, spot)
            )
        return landings

    def _take_back(self, batch: Batch, wrong: list[Landing]) -> None:
        labels = [landing.insert.label for landing in wrong]
        log.warning("rows_misplaced", marker=batch.marker, tabs=labels)
        repair = Repair(self.sheets, self.spreadsheet, self.random, self.document, batch)
        repair.take_back(wrong)

    def _headers(self, landings: list[Landing]) -> dict[int, Headers]:
        """Return the headers to remember: with the new columns', and without deleted tabs'."""
        headers = dict(self.document.state.headers)
        for landing in landings:
            if landing.tab:
                tab = landing.tab
                if not landing.misplaced:  # its adopted columns are about to be tagged
                    tab = replace(tab, tags=landing.written | tab.tags)
                headers |= self.watch.after_writing(TabUse(tab, landing.insert.fields))
        if whole := self.layouts.whole:
            return {key: one for key, one in headers.items() if key in whole.tabs}
        return headers

    def _known_tabs(self, landings: list[Landing], spots: Sequence[Spot]) -> list[KnownTab]:
        """Return what to remember of each table's tab that the batch has written."""
        known = self.document.state.tabs
        tabs = []
        for landing, spot in zip(landings, spots, strict=True):
            insert, tab = landing.insert, landing.tab
            if tab and insert.tables:
                now = self.clock.now()
                layout = self.layouts.read()
                earlier = remembered.earlier_tabs(insert.label, tab, known, layout, now)
                tabs.append(remembered.after_insert(insert, tab, spot, known, earlier, now))
        return tabs

    def _tag_adopted_columns(self, landings: list[Landing]) -> None:
        """Tag the columns that were found by their headers.

        If this fails, they are found by their headers again, and the next batch tags them.
        """
        requests = []
        for landing in landings:
            requests += [batch_requests.promote(trace) for trace in landing.untagged]
        if requests:
            self.layouts.forget()
            with suppress(TryLater, Refused, NeedsPerson):
                self.sheets.update(self.spreadsheet, requests)


def _misplaced(batch: Batch, landings: list[Landing]) -> tuple[int, ...]:
    """Return the numbers of the inserts to take back. Once a repair has begun, they stay fixed."""
    if batch.undoing.inserts:
        return batch.undoing.inserts
    return tuple(number for number, landing in enumerate(landings) if landing.misplaced)
