"""The one writer. Every change to a spreadsheet goes through here, and lands exactly once.

Sheets has no compare-and-set, and a write that timed out can land later. So:

1. Take the spreadsheet's lease, and settle any batch that is still open.
2. Read the layout. If the header row has changed, headers/watch.py mends the tab first.
3. Save the batch before each send, and send only while the call fits inside the lease.
4. Send one atomic batchUpdate that creates the batch's marker. Sheets takes a marker id once.
5. Check that the cells lie under their columns, then close the batch and commit the caller's
   changes together.
6. Without a clear answer, look the marker up. If it is absent, wait until nothing can be in
   flight, look again, and only then resend under the same marker. No later batch goes first.
7. Dissolve a batch that is refused, or never answered. If a copy may exist, void its marker.

Step 5 is in closing.py, and steps 3, 4, 6 and 7 are in sending.py.

A batch that edits rows is guarded by pins, as pinning.py tells. It is never resent, since a person
may have typed in its cells meanwhile: its caller reads them again.

This rests on three rules of Sheets. A batchUpdate is applied whole or not at all:
https://developers.google.com/workspace/sheets/api/reference/rest/v4/spreadsheets/batchUpdate
A metadata id that is taken fails its request:
https://developers.google.com/workspace/sheets/api/guides/metadata
Sheets may work on a request for up to 180 seconds:
https://developers.google.com/workspace/sheets/api/limits
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from random import Random

from sheethook.clock import Clock
from sheethook.cloud.firestore import Database
from sheethook.cloud.sheets import Json, Sheets
from sheethook.config.tuning import Tuning
from sheethook.errors import (
    WORKERS_ACCOUNT,
    Moved,
    NeedsPerson,
    Refused,
    TryLater,
    Wait,
)
from sheethook.logs import log
from sheethook.sheet import focus, glimpse, looks, pinning, remembered, size
from sheethook.sheet.batch_requests import ID_LIMIT
from sheethook.sheet.closing import BatchCloser
from sheethook.sheet.headers.watch import HeaderWatch
from sheethook.sheet.layout import Layout, Tab
from sheethook.sheet.layout_cache import LayoutCache
from sheethook.sheet.quota import QuotaShare
from sheethook.sheet.sending import BatchSender
from sheethook.sheet.sheet_reader import SheetReader
from sheethook.store.chunks import Damaged
from sheethook.store.known_tabs import (
    ArchivedTab,
    EarlierTab,
    GeneratedTab,
)
from sheethook.store.leases import Lease, LeaseLost
from sheethook.store.plans import Edit, Pins, Plan
from sheethook.store.problems import about_spreadsheet
from sheethook.store.writer_state import Measurement, WriterDocument, WriterState, lease_of

POLL_SECONDS = 0.2  # how often a worker that is waiting for the lease tries for it


def refused_for_good(refusal: Refused) -> NeedsPerson:
    """Return the error that tells the owner what to do about a write that Sheets refuses."""
    fix = (
        "Sheets refuses the write. If the tab or a part of it is protected, let "
        f"{WORKERS_ACCOUNT} edit it. If the spreadsheet is full, delete unused rows and columns, "
        "or move old rows elsewhere. If it is too large to edit, point the source at a new one."
    )
    return NeedsPerson("sheet_refuses", fix, refusal.detail)


@dataclass(frozen=True)
class Writer:
    """Takes a spreadsheet's lease, and hands out the session that may write under it."""

    db: Database
    sheets: Sheets
    clock: Clock
    random: Random
    tuning: Tuning
    quota_share: QuotaShare | None = None

    def for_share(self, share: QuotaShare) -> "Writer":
        """Return a writer whose calls count against a share, and which gives way for its turn."""
        return replace(self, sheets=self.sheets.with_call_hook(share.spend), quota_share=share)

    @contextmanager
    def lease(self, spreadsheet: str, deadline: float) -> Iterator["WriterSession"]:
        """Take the spreadsheet's lease, and yield a session with no batch open.

        So what the caller then reads as unwritten really is.
        """
        seconds = self.tuning.lease_seconds
        lease = lease_of(self.db, self.clock, self.random, spreadsheet, seconds)
        try:
            self._take(lease)
            with lease.released_on_error():
                session = WriterSession(self, spreadsheet, WriterDocument(lease), deadline)
                session.settle()
                session.end_visit()
                yield session
        except (NeedsPerson, Refused) as error:  # a refusal that the caller could not pin down
            problem = refused_for_good(error) if isinstance(error, Refused) else error
            if not problem.about.startswith(about_spreadsheet("")):  # unless it is in an archive
                problem.about = about_spreadsheet(spreadsheet, problem.about)
            raise problem from None
        except Damaged as damage:
            fix = (
                f"Deploy the release that wrote the Firestore document {lease.path}. "
                "If it is damaged, delete it, and check the newest rows of the spreadsheet for "
                "duplicates."
            )
            raise NeedsPerson("writer_state_damaged", fix, str(damage)) from None
        if lease.until:  # or else the last write has freed it
            lease.release(lease.state)

    def give_way(self) -> None:
        """Leave the lease free between two batches, for long enough that a waiter gets it."""
        if self.quota_share:
            self.quota_share.take_turn()
        self.clock.sleep(1.5 * POLL_SECONDS)

    def _take(self, lease: Lease[WriterState]) -> None:
        """Take the lease, or raise Wait if its holder does not let go soon."""
        give_up = self.clock.now() + min(self.tuning.window_seconds, self.tuning.call_seconds)
        while True:
            lease.read()
            if not lease.taken:
                with suppress(LeaseLost):
                    return lease.save(lease.state)
            if self.clock.now() >= give_up or lease.is_stuck:
                raise Wait("another worker has the spreadsheet", lease.look_again_at)
            self.clock.sleep(POLL_SECONDS)


class WriterSession:
    """One worker's time with a spreadsheet's lease."""

    def __init__(
        self, writer: Writer, spreadsheet: str, document: WriterDocument, deadline: float
    ) -> None:
        self._writer = writer
        self._clock = writer.clock
        self._random = writer.random
        self._spreadsheet = spreadsheet
        self._document = document
        self._deadline = deadline
        self.sheet_reader = SheetReader(writer.sheets, spreadsheet)
        self.watch = HeaderWatch(spreadsheet, self.sheet_reader, document, self.pin, self._mend)
        self._layouts = LayoutCache(writer.sheets, spreadsheet, writer.clock)
        closer = BatchCloser(
            writer.sheets,
            spreadsheet,
            writer.clock,
            writer.random,
            document,
            self._layouts,
            self.watch,
        )
        self._sender = BatchSender(closer, writer.tuning, deadline)

    def read_layout(self, *, again: bool = False) -> Layout:
        """Return the spreadsheet's tabs and columns, as of the last read or send."""
        if again:
            self._layouts.forget()
        return self._layouts.read()

    def whole_layout(self) -> Layout:
        """Return a layout that has every tab, whatever the session's focus."""
        return self.sheet_reader.layout() if self._layouts.is_narrow else self.read_layout()

    @contextmanager
    def visit(self, archive: str, *, to_change: bool) -> Iterator["WriterSession"]:
        """Take an archive's lease as well, and yield a session with it.

        A batch there commits changes to this spreadsheet's keys and records. So a visit that is
        `to_change` it is recorded, and whoever next has this lease first sees that batch settled.
        """
        with self._writer.lease(archive, self._deadline) as session:
            if to_change:
                self._document.visits(archive)
            yield session
        if to_change:
            self._document.visits(None)

    def end_visit(self) -> None:
        """Settle any batch that an earlier holder of this lease has left open in an archive."""
        if archive := self._document.state.visiting:
            with self._writer.lease(archive, self._deadline):
                self._document.visits(None)

    @property
    def archived_tabs(self) -> list[ArchivedTab]:
        return self._document.state.archived

    def remember_archived(self, tab: ArchivedTab) -> None:
        self._document.saw_archived(tab)

    @property
    def characters(self) -> int:
        """About how many characters the spreadsheet's cells hold."""
        return self._document.state.characters

    def last_row(self, tab: Tab) -> int:
        """Return the row after the last that we added to a tab, as it was then."""
        return remembered.last_row_of(tab, self._document.state.tabs)

    def focus_on_tables(self, labels: Collection[str], *, also: Collection[str] = ()) -> None:
        """Let the layout have only the tables' tabs and `also` these, until another is asked for.

        It stays whole if one of these labels is known to need that, which saves a second read.
        """
        state = self._document.state
        if state.focus is None:
            return
        written = [tab.label for tab in state.tabs if tab.label in labels]
        wanted = focus.including(state.focus, also)
        if all(focus.covers(wanted, label, state.tabs) for label in (*written, *also)):
            self._layouts.narrow(wanted, state.tabs)

    def expect_rows(self, labels: Collection[str]) -> None:
        """Have the layout's read also bring what is needed to add rows to these labels' tabs."""
        state = self._document.state
        tabs = [tab for tab in state.tabs if tab.label in labels]
        self._layouts.bring_along(glimpse.filters(tabs, state.headers))

    def expect_headers(self, *labels: str) -> None:
        """Have the layout's read, if it is narrow, also bring the headers of these labels' tabs."""
        self._layouts.bring_headers(labels)

    @property
    def header_glimpse(self) -> glimpse.Glimpse | None:
        """What `expect_headers` brought, while it is fresh and nothing has been written."""
        return self._layouts.header_glimpse

    def keeping_glimpse(self) -> AbstractContextManager[None]:
        """Keep what `expect_rows` brought through an update, for the insert that follows it."""
        return self._layouts.keeping_glimpse()

    def focus_on(self, *labels: str) -> None:
        """Narrow the layout for a job that needs these tabs, whoever writes them."""
        self.focus_on_tables([], also=labels)

    def widen(self) -> None:
        """Have every tab in the layout from now on."""
        self._layouts.widen()

    def tab(self, label: str, tables: list[str]) -> Tab | None:
        """Return the tab that takes a label's new rows, or None if it is yet to be created."""
        if tab := self.tab_as_it_is(label, tables):
            self.watch.check_tags(tab)
        return tab

    def tab_as_it_is(self, label: str, tables: list[str]) -> Tab | None:
        """Return the same tab with nothing mended, for a caller that only looks."""
        known = self._document.state.tabs
        return self._layouts.read_for([label], known).find(label, tables, known)

    def earlier_tabs(self, label: str, current: Tab) -> list[EarlierTab]:
        """Return the tabs that took a label's rows before this one, deleted ones included."""
        known = self._document.state.tabs
        return remembered.earlier_tabs(label, current, known, self.read_layout(), self._clock.now())

    def tables_of(self, tab: Tab) -> set[str]:
        """Return the names of the tables that write this tab, or that once did."""
        return remembered.tables_of(tab, self._document.state.tabs)

    def may_hold_foreign_ids(self, tab: Tab, tables: Sequence[str] = ()) -> bool:
        """Return whether the tab may hold ids that no event of these tables put there."""
        return remembered.may_hold_foreign_ids(tab, tables, self._document.state.tabs)

    def generated_tab(self, name: str) -> GeneratedTab | None:
        """Return what is remembered of a generated tab."""
        return self._document.state.generated.get(name)

    def remember_generated(self, name: str, tab: GeneratedTab) -> None:
        self._document.saw_generated(name, tab)

    def record_trashed(self, trashed: bool) -> None:
        self._document.saw_trashed(trashed)

    def record_size(self, characters: int) -> None:
        """Record the whole spreadsheet's cells, and its characters."""
        layout = self.read_layout()
        found = Measurement(self._clock.now(), layout.cells, characters)
        new_focus = focus.of(layout, self._document.state.tabs)
        self._document.measured(self._spreadsheet, found, size.largest_tabs(layout), new_focus)

    def new_document_name(self) -> str:
        """Return a name for a document, which sorts after those that earlier sessions made."""
        return f"{round(self._clock.now() * 1e3):014}-{self._random.randbytes(4).hex()}"

    def pin(self, tab: Tab, rows: Iterable[int], columns: Iterable[int]) -> Pins:
        """Pin rows and columns for an edit. Raise Moved if the tab is no longer as it was read."""
        [pins] = self.pin_together([pinning.Area(tab, rows, columns)])
        return pins

    def pin_together(self, areas: Sequence[pinning.Area]) -> list[Pins]:
        """Pin areas of several tabs in one call, so that one batch can edit them all."""
        token = self._random.randbytes(pinning.TOKEN_BYTES).hex()
        first_id = self._random.randrange(1, ID_LIMIT)
        placed = []
        requests = []
        for tab, rows, columns in areas:
            pins = pinning.pins(tab, rows, columns, token, first_id)
            placed.append(pins)
            requests += pinning.make_room(tab, pins)
            first_id += len(pins.lines)
        requests += pinning.place_pins(placed, self._document.state.pins)
        self._send_pins(token, requests, [area.tab for area in areas])
        return placed

    def _send_pins(self, token: str, requests: list[Json], tabs: Sequence[Tab]) -> None:
        """Send the requests that pin these tabs. Raise Moved if one is not as it was read."""
        self._document.will_pin(token)
        try:
            self._layouts.update(requests)
        except Refused as refusal:
            if self._layouts.has_lost_focus() or any(self._tab_now(tab) != tab for tab in tabs):
                raise Moved("the tab changed while an edit was being prepared") from None
            raise refused_for_good(refusal) from None
        self._document.has_pinned(token)
        if any(pinning.is_stale(tab, self._tab_now(tab)) for tab in tabs):
            raise Moved("the tab changed before an edit was prepared")

    def _tab_now(self, tab: Tab) -> Tab | None:
        return self.read_layout().tabs.get(tab.sheet_id)

    def write(self, plan: Plan, *, is_last: bool = False) -> None:
        """Carry out a plan, and return once its rows are in place and its changes are committed.

        Raises Refused if Sheets will not take the plan as it is. After any other error the
        batch may still be open, and whoever next has the lease settles it.

        If this `is_last` in the session, its commit frees the lease too. Should the caller go on,
        its next write takes the lease back, and fails if anyone has had it meanwhile.
        """
        if not (plan.inserts or plan.edit):
            self._document.commit(plan.changes, frees=is_last)
            return
        self._sender.send(plan, is_last=is_last)
        for insert in plan.inserts:
            if insert.looks and not plan.trial:
                self.apply_looks(insert.label, insert.looks)

    def settle(self) -> None:
        """Bring the open batch to an end, if there is one."""
        self._sender.settle()

    def send_repeatable(self, requests: list[Json]) -> None:
        """Send requests that do no harm if they land twice or late, such as those for charts.

        They have no marker, so no later batch has to wait if the answer is unclear.
        """
        try:
            self._layouts.update(requests)
        except Refused:
            if self._layouts.has_lost_focus():
                raise Moved("a tab was renamed or deleted") from None
            raise
        # They may have added or deleted a tab.
        if new_focus := self._layouts.next_focus(self._document.state.tabs):
            self._document.saw_focus(new_focus)

    def apply_looks(self, label: str, wanted: looks.Looks) -> None:
        """Send a table's tab whichever settings of its columns it has not had.

        No row waits for these. If that fails, the next batch or sweep tries again.
        """
        state = self._document.state
        sheet_id = next((tab.sheet_id for tab in state.tabs if tab.label == label), -1)
        applied = state.looks.get(sheet_id)
        if applied and not applied.columns and not looks.differ(wanted, applied):
            return
        with suppress(TryLater, NeedsPerson, LeaseLost):
            tab = self.read_layout().tabs.get(sheet_id)
            if tab and (requests := looks.requests(self.sheet_reader, tab, wanted, applied)):
                self._send_looks(requests)
            self._document.saw_looks(sheet_id, looks.after(tab, wanted, applied))

    def _send_looks(self, requests: list[Json]) -> None:
        """Send them once. What Sheets refuses, as in a protected column, it would refuse again."""
        self._document.hold()
        self._sender.check_time(self._deadline)
        try:
            self.send_repeatable(requests)
        except Refused as refusal:
            log.warning("looks_refused", reason=refusal.detail)

    def _mend(self, edit: Edit) -> None:
        """Write an edit that mends the header. Its refusal is no fault of the waiting events."""
        try:
            self.write(Plan(edit=edit))
        except Refused as refusal:
            raise refused_for_good(refusal) from None
