"""The writer's document for one spreadsheet: its lease, open batch and markers."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from sheethook.clock import Clock
from sheethook.cloud.firestore import Change, Database
from sheethook.digest import digest
from sheethook.store import chunks
from sheethook.store.journal import Journal, Journalled
from sheethook.store.known_tabs import (
    ArchivedTab,
    Focus,
    GeneratedTab,
    Headers,
    KnownTab,
    Spot,
    TabLooks,
)
from sheethook.store.leases import Lease
from sheethook.store.plans import Plan

# These take about 10,000 of the 30,000 characters of metadata that Sheets allows.
# https://developers.google.com/workspace/sheets/api/guides/metadata
KEPT_MARKERS = 300
KEPT_PINS = 20
KEPT_GIVEN_UP = 20
KEPT_MEASUREMENTS = 14
MEASUREMENT_SECONDS = 20 * 3600  # at least, between two that are kept, so there is one a night


@dataclass(frozen=True)
class Undoing:
    """How far the taking back of misplaced rows has come."""

    inserts: tuple[int, ...] = ()  # of the plan; once judged misplaced, they stay so
    blocks: int = 0  # of their rows that are cleared
    taggings: int = 0
    tags: tuple[tuple[int, int], ...] = ()  # in the next block: a row's tag, and its planned row


@dataclass(frozen=True)
class Batch:
    """One write to Sheets, from before it is first sent until its outcome is known."""

    marker: int
    token: str
    chunks: int = 0  # of its stored plan; 0 until it is first saved
    unheard: int = 0  # sends that got no clear answer, and of which a copy may therefore exist
    doubt_until: float = 0  # the last of those may land until then
    refused: bool = False  # it is not to be sent again
    spots: tuple[Spot, ...] = ()  # where each insert was aimed
    undoing: Undoing = Undoing()


class Measurement(NamedTuple):
    """How much a spreadsheet held at one time."""

    at: float
    cells: int
    characters: int


class WriterState(Journalled):
    """What the writer's document holds."""

    batch: Batch | None = None
    kept: list[int] = []  # markers that stay, to refuse a stalled worker's copy of their batch
    spent: list[int] = []  # markers for the next batch to prune
    tabs: list[KnownTab] = []
    focus: Focus | None = None
    generated: dict[str, GeneratedTab] = {}  # by name
    looks: dict[int, TabLooks] = {}  # by sheet id
    headers: dict[int, Headers] = {}  # by sheet id
    given_up: list[str] = []  # subjects of plans that were never answered, until their caller hears
    size: tuple[str, int] | None = None  # the spreadsheet's id, and its cells after the last batch
    characters: int = 0  # in its cells: the last inspection's estimate, and what was inserted since
    trashed: bool = False  # at the last inspection
    archived: list[ArchivedTab] = []
    visiting: str | None = None  # an archive in which a batch of this spreadsheet's may be open
    tab_cells: dict[str, int] = {}  # of the largest tabs at the last inspection, by title
    growth: list[Measurement] = []  # by the inspections of the last few weeks, the oldest first
    pins: dict[str, bool] = {}  # tokens that may be in the sheet, and whether the send was answered

    @property
    def cells(self) -> int:
        """How many cells the spreadsheet had when it was last written or inspected."""
        return self.size[1] if self.size else 0


def lease_of(
    db: Database, clock: Clock, random: Random, spreadsheet: str, seconds: float
) -> Lease[WriterState]:
    """Return the lease on the writer's document for a spreadsheet. It is yet to be read."""
    path = f"spreadsheets/{digest(spreadsheet)}"
    return Lease(db, clock, random, path, WriterState(), seconds)


class WriterDocument:
    """The writer's document, while its lease is held. Each change also renews the lease."""

    def __init__(self, lease: Lease[WriterState]) -> None:
        self.lease = lease
        self.journal = Journal(lease)
        self._plan: Plan | None = None

    @property
    def state(self) -> WriterState:
        return self.lease.state

    def renew(self) -> None:
        self.lease.save(self.state)

    def hold(self) -> None:
        """Take the lease back if a commit has freed it. Raises LeaseLost if another has had it."""
        if not self.lease.until:
            self.renew()

    def commit(self, changes: Iterable[Change], *, frees: bool = False) -> None:
        """Commit a caller's changes, on condition that the lease is still ours."""
        self.journal.finish()
        self.journal.commit(self.state, list(changes), frees=frees)

    def save(self, batch: Batch, plan: Plan) -> Batch:
        """Store the open batch, with its plan the first time, and return it as stored."""
        self.journal.finish()
        parts = []
        if not batch.chunks:
            parts = chunks.split(plan.pack())
            batch = replace(batch, chunks=len(parts))
        state = self.state.model_copy(update={"batch": batch})
        self.journal.save_with_chunks(state, self._parent(batch), parts)
        self._plan = plan
        return batch

    def saw_headers(self, sheet_id: int, headers: Headers) -> None:
        """Remember a tab's header row, if it has changed."""
        if self.state.headers.get(sheet_id) != headers:
            self._update(headers=self.state.headers | {sheet_id: headers})

    def saw_generated(self, name: str, tab: GeneratedTab) -> None:
        """Remember a generated tab, if it has changed."""
        if self.state.generated.get(name) != tab:
            self._update(generated=self.state.generated | {name: tab})

    def saw_looks(self, sheet_id: int, looks: TabLooks) -> None:
        """Remember the settings that a tab's columns were given, if they have changed."""
        if self.state.looks.get(sheet_id) != looks:
            self._update(looks=self.state.looks | {sheet_id: looks})

    def measured(
        self, spreadsheet: str, found: Measurement, tab_cells: dict[str, int], focus: Focus
    ) -> None:
        """Record what an inspection of the whole spreadsheet has found.

        Growth is counted from the last time that the spreadsheet shrank.
        """
        growth = self.state.growth
        if growth and found.cells < growth[-1].cells:
            growth = []
        if not growth or found.at >= growth[-1].at + MEASUREMENT_SECONDS:
            growth = [*growth, found][-KEPT_MEASUREMENTS:]
        self._update(
            size=(spreadsheet, found.cells),
            characters=found.characters,
            tab_cells=tab_cells,
            growth=growth,
            focus=focus,
        )

    def saw_focus(self, focus: Focus) -> None:
        """Record the focus, if it tells of other tabs than the last one did."""
        known = self.state.focus
        if known is None or (known.titles, known.others) != (focus.titles, focus.others):
            self._update(focus=focus)

    def saw_archived(self, tab: ArchivedTab) -> None:
        """Remember a tab's archives."""
        others = [other for other in self.state.archived if other.name != tab.name]
        self._update(archived=[*others, tab])

    def visits(self, archive: str | None) -> None:
        """Record the archive in which a batch may be open, or for None, that there is none."""
        self._update(visiting=archive)

    def saw_trashed(self, trashed: bool) -> None:
        """Record whether the spreadsheet is in the trash, if that has changed."""
        if self.state.trashed != trashed:
            self._update(trashed=trashed)

    def will_pin(self, token: str) -> None:
        """Record that pins with this token are about to be sent."""
        self._update(pins=self.state.pins | {token: False})

    def has_pinned(self, token: str) -> None:
        """Record that these pins are in place, and that sending them removed the earlier ones.

        Those of a send that got no answer are still remembered, since they may yet land. This
        needs no write of its own: if it is lost, later sends only remove some pins a second time.
        """
        unheard = [old for old, heard in self.state.pins.items() if not heard and old != token]
        pins = dict.fromkeys(unheard[-KEPT_PINS:], False)
        pins[token] = True
        self.lease.stage(self.state.model_copy(update={"pins": pins}))

    def give_up(self, batch: Batch, plan: Plan) -> None:
        """Record that a batch which was never answered is not to be sent again."""
        given_up = self.state.given_up[-KEPT_GIVEN_UP:]
        if plan.subject:
            given_up.append(plan.subject)
        self._update(batch=replace(batch, refused=True), given_up=given_up)

    def was_given_up(self, plan: Plan) -> bool:
        """Return whether a plan on this subject was given up.

        That is then forgotten, so that a smaller plan on the same subject is tried.
        """
        if plan.subject not in self.state.given_up:
            return False
        others = [subject for subject in self.state.given_up if subject != plan.subject]
        self._update(given_up=others)
        return True

    def plan(self, batch: Batch) -> Plan:
        """Return the open batch's plan, and read it if another worker saved it. Raises Damaged."""
        if self._plan is None:
            try:
                packed = chunks.read(self.lease.db, self._parent(batch), batch.chunks)
                self._plan = Plan.unpack(packed)
            except (chunks.Damaged, zlib.error, ValueError):
                self.renew()  # raises if it is only that another worker has closed the batch
                raise chunks.Damaged("the open batch cannot be read") from None
        return self._plan

    def close(
        self,
        batch: Batch,
        *,
        marked: bool,
        changes: Iterable[Change] = (),
        tabs: Sequence[KnownTab] = (),
        headers: dict[int, Headers] | None = None,
        size: tuple[str, int] | None = None,
        focus: Focus | None = None,
        characters: int = 0,
        frees: bool = False,
    ) -> None:
        """End the open batch, and make the caller's changes with that.

        `marked` says that its marker is in the sheet, and that the spent ones no longer are.
        `characters` is how many it has added to the spreadsheet. It `frees` the lease if asked to.
        """
        kept = self.state.kept
        spent = self.state.spent
        if marked and batch.unheard:
            kept = [*kept, batch.marker]
            spent = kept[:-KEPT_MARKERS]
            kept = kept[-KEPT_MARKERS:]
        elif marked:
            spent = [batch.marker]
        known = _remember(self.state.tabs, tabs)
        changed: dict[str, object] = {"batch": None, "kept": kept, "spent": spent, "tabs": known}
        if headers is not None:
            changed["headers"] = headers
        changed["looks"] = _with_new_tabs(self.state.looks, self.state.tabs, tabs)
        changed["size"] = size or self.state.size
        changed["focus"] = focus or self.state.focus
        changed["characters"] = self.state.characters + characters
        state = self.state.model_copy(update=changed)
        plan = [(path, None) for path in chunks.paths(self._parent(batch), batch.chunks)]
        self.journal.commit(state, [*plan, *changes], frees=frees)
        self._plan = None

    def _update(self, **changes: object) -> None:
        self.lease.save(self.state.model_copy(update=changes))

    def _parent(self, batch: Batch) -> str:
        return f"{self.lease.path}/plans/{batch.token}"


def _with_new_tabs(
    looks: dict[int, TabLooks], old: Sequence[KnownTab], written: Sequence[KnownTab]
) -> dict[int, TabLooks]:
    """Return the looks, with blank ones for tabs that have had their first write, and so widths."""
    new = {tab.sheet_id for tab in written} - {tab.sheet_id for tab in old}
    return dict.fromkeys(new, TabLooks()) | looks


def _remember(old: Sequence[KnownTab], new: Sequence[KnownTab]) -> list[KnownTab]:
    """Return the known tabs, without old ones whose label or whose tables the new have taken."""
    labels = {tab.label for tab in new}
    tables = set()
    for tab in new:
        tables.update(tab.tables)
    others = []
    for tab in old:
        if tab.label not in labels and not tables.issuperset(tab.tables):
            others.append(tab)
    return [*others, *new]


def states(db: Database) -> Iterator[WriterState]:
    """Yield the state of every spreadsheet. An unreadable one is skipped: it has its problem."""
    for found in list(db.query("spreadsheets", {}, only=["state"], limit=10_000)):
        with suppress(ValueError):
            yield WriterState.model_validate_json(found.fields.get("state", ""))


def by_spreadsheet(db: Database) -> dict[str, WriterState]:
    """Return the state of each spreadsheet that has been written or inspected, by its id."""
    return {state.size[0]: state for state in states(db) if state.size}


def archives_in_use(db: Database) -> list[str]:
    """Return the id of every archive that has been given rows, whether or not it is configured."""
    archives: set[str] = set()
    for state in states(db):
        for tab in state.archived:
            archives.update(tab.revisions)
    return sorted(archives)


def tables_with_rows(db: Database) -> set[str]:
    """Return the names of the tables that have written to a tab of any spreadsheet."""
    names = set()
    for state in states(db):
        for tab in state.tabs:
            names.update(tab.tables)
    return names
