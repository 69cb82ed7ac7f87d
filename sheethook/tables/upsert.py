"""The upsert: updates those of a batch's rows that a tab has, and inserts the others.

Add the rows, call `apply_updates`, write the insert that `plan_inserts` returns, and then call
`note_positions`.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest

from sheethook.batching import groups
from sheethook.cloud.firestore import Change
from sheethook.errors import NeedsPerson, TryLater
from sheethook.rows.keyed import KeyState
from sheethook.sheet import positions
from sheethook.sheet.pinning import MAX_ROWS
from sheethook.sheet.tab_reader import TabReader
from sheethook.store.leases import LeaseLost
from sheethook.store.plans import Insert, Plan
from sheethook.tables import rollover
from sheethook.tables.archive.updating import update_archived
from sheethook.tables.desired import DesiredRow, RowName, by_table
from sheethook.tables.existing import (
    Numbers,
    deleted_from_earlier_tabs,
    locate_existing,
    look_up_together,
)
from sheethook.tables.tab import TableTab
from sheethook.tables.touched_keys import TouchedKeys
from sheethook.tables.update import PlacedRow, Update, updates_of, write_together


class Upsert:
    """The rows that one batch wants in one tab, and the writes that put them there."""

    def __init__(self, tab: TableTab) -> None:
        self.tab = tab
        self._rows: dict[RowName, DesiredRow] = {}
        self._keys = TouchedKeys()
        self._changes: list[Change] = []  # committed once the tab has all of its rows
        self._present: set[RowName] = set()  # the rows that need no insert

    @property
    def rows(self) -> Collection[DesiredRow]:
        """The desired rows, in the order in which they would be inserted."""
        return self._rows.values()

    def add(self, rows: Iterable[DesiredRow], states: Mapping[str, KeyState], done: Change) -> None:
        """Take one event's rows and its key's new state. `done` is committed once they are in."""
        self._keys.add(states)
        self._changes.append(done)
        for desired in rows:
            if not desired.is_keyed:  # so the first with its id counts
                self._rows.setdefault(desired.name, desired)
            elif not desired.was_written or desired.changed:
                self._rows[desired.name] = desired
            else:  # it may have changed, and changed back, within this batch
                self._rows.pop(desired.name, None)

    def redo(self, desired: DesiredRow, state: KeyState) -> None:
        """Take a keyed row whose update was undone in the sheet, and its key's state."""
        self._rows[desired.name] = desired
        self._keys.add({desired.entry.origin: state})

    def updates(self) -> Iterator[Update]:
        """Find the rows that exist, and yield their updates, each to be written before the next.

        A row that was deleted from an earlier tab is put back in that tab.
        """
        for tab, numbers in locate_existing(self.tab, self.rows, self._update_archived).items():
            yield from self._updates_in(tab, numbers)
            self._present.update(numbers)
            tab.finder.drop_index()  # to make room for the insert's request
        for tab, names in deleted_from_earlier_tabs(self.tab, self.rows, self._present).items():
            self._put_back(tab, [self._rows[name] for name in names])
            self._present.update(names)

    def plan_inserts(self) -> Insert:
        """Return the insert of the rows that `apply_updates` did not find. It writes nothing."""
        new = []
        left_alone = []
        for name, desired in self._rows.items():
            if name not in self._present:
                new.append(desired)
            elif not desired.can_be_updated:
                left_alone.append(desired)
        after = max((period.until for period in rollover.periods(self.tab)), default=0)
        for desired in new:
            desired.entry.after = after
            desired.entry.describe({field.key: cell for field, cell in desired.row.items()})
        self._keys.note_written(new + left_alone)

        insert = self.tab.insert([desired.row for desired in new])
        insert.foreign = any(desired.has_foreign_id for desired in new)
        registered = self._register(_never_written(new + left_alone))
        states = self._keys.all_saved()
        insert.changes = [*registered, *states, *self._changes]
        return insert

    def note_positions(self) -> None:
        """Store where the inserted rows are, if the tab is one in which rows get looked for.

        No row waits for this. If it fails, the next lookup does it.
        """
        tab = self.tab
        inserted = len(self._rows) - len(self._present)
        if not inserted:
            return
        with suppress(TryLater, NeedsPerson, LeaseLost):
            found = tab.session.tab_as_it_is(tab.label, [table.name for table in tab.tables])
            if found is None or not positions.is_due(tab.session.last_row(found), inserted):
                return
            has_updates = any(table.version for table in tab.tables)
            if has_updates or tab.session.may_hold_foreign_ids(found):
                tab.session.write(Plan())  # takes the lease back, if the insert has freed it
                reader = TabReader.load(tab.session, found, [tab.opened_for.id_field])
                tab.positions.catch_up(reader)

    def _updates_in(self, tab: TableTab, numbers: Numbers) -> Iterator[Update]:
        """Yield the updates of the rows that were found in one tab."""
        for table, _ in by_table(self.rows):
            placed = []
            for name, found in numbers.items():
                desired = self._rows[name]
                if desired.table.name == table.name and desired.can_be_updated:
                    placed.append(PlacedRow(desired, found))
            yield from updates_of(tab, table, placed, self._record_update)

    def _update_archived(self, rows: list[DesiredRow]) -> set[RowName]:
        """Update those of these rows that are in an archive, and return their names."""
        archived = update_archived(self.tab, rows, self._record_update)
        self._present |= archived
        return archived

    def _record_update(self, rows: list[DesiredRow], revision: int | None = None) -> list[Change]:
        """Return what to commit with an update. Each row gets an entry that asks for a recheck."""
        self._keys.note_written(rows, revision)
        to_register = _never_written(rows)
        for desired in rows:
            to_check = dict.fromkeys(desired.changed, 0)  # only the field keys count
            recheck = replace(desired.entry, checksums=to_check, recheck=True)
            to_register.append(replace(desired, entry=recheck))
        return [*self._register(to_register), *self._keys.saved(rows)]

    def _put_back(self, tab: TableTab, rows: list[DesiredRow]) -> None:
        insert = tab.insert([desired.row for desired in rows])
        self._keys.note_written(rows)
        insert.changes = self._keys.saved(rows)
        tab.session.write(Plan(inserts=[insert]))

    def _register(self, rows: list[DesiredRow]) -> list[Change]:
        """Return the changes that add these rows' entries to their tables' registers."""
        changes: list[Change] = []
        for table, own in by_table(rows):
            entries = [desired.entry for desired in own]
            changes += self.tab.register(table).added(entries, self.tab.session.new_document_name())
        return changes


def apply_updates(upserts: Collection[Upsert]) -> None:
    """Update the rows that these upserts' tabs already have. The tabs share their calls.

    They do so for up to MAX_ROWS rows at a time, so no request is larger than one tab's can be.
    """
    look_up_together({upsert.tab: upsert.rows for upsert in upserts})
    for next_of_each in zip_longest(*(upsert.updates() for upsert in upserts)):
        due = [update for update in next_of_each if update]
        for together in groups(due, lambda update: len(update.places), MAX_ROWS, MAX_ROWS):
            with together[0].tab.session.keeping_glimpse():
                write_together(together)


def _never_written(rows: list[DesiredRow]) -> list[DesiredRow]:
    return [desired for desired in rows if not desired.was_written]
