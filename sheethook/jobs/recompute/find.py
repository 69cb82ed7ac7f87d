"""Works out which cells of a table's rows would be different under today's columns."""

from collections.abc import Iterator
from itertools import chain, groupby

from sheethook.batching import groups
from sheethook.engine.context import JobContext
from sheethook.jobs.recompute.corrections import FoundCorrections, every_column
from sheethook.jobs.recompute.emptied import Emptied
from sheethook.jobs.recompute.find_appended import AppendedFinder
from sheethook.jobs.recompute.find_keyed import KeyedFinder
from sheethook.jobs.recompute.reread import Drafts
from sheethook.rows.keyed import KeyState
from sheethook.rows.lookups import Asker
from sheethook.sheet import pinning
from sheethook.store.events import StoredEvent
from sheethook.store.register import Entry
from sheethook.tables.batch import BATCH_BYTES
from sheethook.tables.closed_periods import is_closed
from sheethook.tables.key_states import KeyStates
from sheethook.tables.rebuild import DOCUMENTS_AT_ONCE, origins


class CorrectionFinder:
    """Makes rows again from their events or keys, and compares them with what was written."""

    def __init__(
        self,
        context: JobContext,
        states: KeyStates,
        drafts: Drafts,
        asker: Asker,
        emptied: Emptied,
        began: float,
        *,
        corrects: bool,
    ) -> None:
        self._context = context
        self._states = states
        self._drafts = drafts
        self._found = FoundCorrections()
        emptied_keys: set[str] = set()
        for in_tab in emptied.values():
            emptied_keys.update(in_tab)
        self._appended = AppendedFinder(context, states, asker, self._found, emptied_keys, corrects)
        self._keyed = KeyedFinder(
            table=states.table,
            maker=states.tab.maker,
            asker=asker,
            found=self._found,
            emptied_keys=emptied_keys,
            began=began,
            retention_days=context.config.tuning.retention_days,
            corrects=corrects,
        )

    def find(self, entries: list[Entry]) -> FoundCorrections:
        """Go through the entries in order, until one write could take no more adjacent rows."""
        found = self._found
        last = None
        for group in _in_groups(self._open_entries(entries)):
            is_too_many = len(found.corrections) + len(group) > pinning.MAX_ADJACENT_ROWS
            if is_too_many or found.size > BATCH_BYTES:
                found.stopped_after = last
                break
            self._find_in_group(group)
            last = group[-1]
        return found

    def _open_entries(self, entries: list[Entry]) -> list[Entry]:
        """Return the entries of rows that may change. One in a closed period stays unreached."""
        table = self._states.table
        still_open = []
        for entry in entries:
            if entry.recheck:
                continue
            if is_closed(self._states.tab, table, entry.received_at, entry.dates):
                self._found.unreached.update(every_column(table))
            else:
                still_open.append(entry)
        return still_open

    def _find_in_group(self, entries: list[Entry]) -> None:
        """Read the events and keys that these rows come from, and find the corrections of each."""
        group = list(origins(self._context, entries))
        latest = {}  # an earlier group may have corrected some of a key's rows
        for origin in group:
            if isinstance(origin.found, KeyState):
                latest[origin.path] = self._found.states.get(origin.path, origin.found)
        states = self._states.in_todays_order(latest)
        drafts = self._drafts.load(states)
        for origin in group:
            if isinstance(origin.found, StoredEvent):
                self._appended.find(origin.found, origin.entries)
            elif origin.path in states:
                self._keyed.find(origin, states[origin.path], drafts[origin.path])


def _in_groups(entries: list[Entry]) -> Iterator[list[Entry]]:
    """Yield the entries in order, as many at a time as one read and one write can take."""
    runs: list[list[Entry]] = []
    for _, same_origin in groupby(entries, lambda entry: entry.origin):
        runs += groups(same_origin, lambda entry: 1, pinning.MAX_ROWS, pinning.MAX_ROWS)
    for group in groups(runs, len, pinning.MAX_ROWS, DOCUMENTS_AT_ONCE):
        yield list(chain.from_iterable(group))
