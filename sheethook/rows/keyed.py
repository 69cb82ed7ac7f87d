"""What is known of one key. Each value keeps its event's rank, so any order gives the same."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Annotated, NamedTuple

from pydantic import Field

from sheethook import exact_json
from sheethook.config.tables import Table
from sheethook.rows import lookups
from sheethook.rows.extract import WHOLE, Extracted, Value, Values
from sheethook.rows.lookups import Answers
from sheethook.rows.ranks import BEFORE_ANY_EVENT, Ordering, Rank
from sheethook.values import fields
from sheethook.values.cells import Cell
from sheethook.values.expressions import ExpressionFailed

MAX_FIELDS = 2_000  # of an event, in a keyed table with automatic columns


class Fact(NamedTuple):
    """One value of a row, as an event gave it."""

    rank: Rank
    json: str
    failure: str | None
    default: bool  # the event lacked the field, so any real value beats this one
    given_by: str = ""  # in a merged row, the part that it was chosen from

    def replaces(self, known: "Fact | None", *, once: bool) -> bool:
        """Return whether this fact takes the known one's place.

        The later one wins, or with `once` the earlier. An event read again replaces its own.
        """
        if known is None:
            return True
        if self.default != known.default:
            return known.default
        return self.rank <= known.rank if once else self.rank >= known.rank


class Removal(NamedTuple):
    """The latest word on whether a key's record has been removed."""

    rank: Rank
    holds: bool


class Listed(NamedTuple):
    """The latest word on whether a poll's list has a key. A removal has no version to rank by."""

    arrival: int
    holds: bool


# Two fields of a KeyedRow are stored under other names than the code gives them.
_LastWritten = Annotated[dict[str, Cell] | None, Field(alias="shown")]
_Revisions = Annotated[dict[str, int], Field(alias="stamps")]


@dataclass(frozen=True)
class KeyedRow:
    """One row of a key. A column goes by its stored name, and an automatic one by its header."""

    received_at: float  # when its first event arrived
    rank: Rank  # of the latest event that has it
    facts: dict[str, Fact] = field(default_factory=dict)  # by column
    # By field key, its cells as we last wrote them. None until the row has been written.
    last_written: _LastWritten = None
    # By field key, the tab's revision at the last update of that cell.
    revisions: _Revisions = field(default_factory=dict)
    # By column, cells that today's settings did not make. Each stays until its value changes.
    kept: dict[str, Cell] = field(default_factory=dict)
    looked_up: Answers = field(default_factory=dict)
    # By field key, the checksum of a calc that an update worked out from a person's correction.
    calculated: dict[str, int] = field(default_factory=dict)

    def values(self, table: Table) -> Values:
        """Return its values by today's column names, ready to be made into cells."""
        if not table.columns:
            return {WHOLE: Value(self._automatic_values())}
        values = lookups.as_values(table, self.looked_up)
        for name, stored in table.stored_names.items():
            fact = None if name in table.lookups else self.facts.get(stored)
            cell = self.kept.get(stored)
            if fact:
                data = exact_json.loads(fact.json)
                values[name] = Value(data, fact.failure, cell=cell, given_by=fact.given_by)
            elif cell:
                values[name] = values.get(name, Value(None))._replace(cell=cell)
        return values

    def _automatic_values(self) -> dict[str, object]:
        """Return the value of each automatic column, by its dotted name."""
        flat: dict[str, object] = {}
        for name, fact in self.facts.items():
            if _is_overruled(name, self.facts):
                flat[name] = None
            else:
                flat[name] = exact_json.loads(fact.json)
        return flat

    def with_facts(self, table: Table, rank: Rank, news: dict[str, Fact]) -> "KeyedRow":
        """Return the row with each new fact that replaces its own. `rank` is their event's."""
        facts = dict(self.facts)
        kept = dict(self.kept)
        if table.has_items_by_position:  # the item at this position may now be another
            if rank < self.rank:
                return self
            if rank > self.rank:
                facts.clear()
                kept.clear()
        once = _set_once(table)
        changed = set()
        for name, fact in news.items():
            known = facts.get(name)
            if not fact.replaces(known, once=name in once):
                continue
            kept_cell = kept.pop(name, None)
            if kept_cell or known is None or known.json != fact.json:
                changed.add(name)
            facts[name] = fact
        if kept:
            kept = _without_outdated_results(table, kept, changed)
        return replace(self, rank=max(self.rank, rank), facts=facts, kept=kept)

    def with_chosen(self, table: Table, chosen: dict[str, Fact]) -> "KeyedRow":
        """Return a merged row with the facts that were chosen for it, whatever their ranks."""
        changed = set()
        for name, fact in chosen.items():
            known = self.facts.get(name)
            if known is None or (known.json, known.rank.event) != (fact.json, fact.rank.event):
                changed.add(name)
        kept = {name: cell for name, cell in self.kept.items() if name not in changed}
        if kept:
            kept = _without_outdated_results(table, kept, changed)
        return replace(self, facts=self.facts | chosen, kept=kept)

    def with_written(
        self,
        cells: dict[str, Cell],
        revisions: dict[str, int] | None = None,
        calculated: dict[str, int] | None = None,
    ) -> "KeyedRow":
        """Return the row with a record of the cells that we have just written in it."""
        return replace(
            self,
            last_written=cells,
            revisions=self.revisions | (revisions or {}),
            calculated=self.calculated | (calculated or {}),
        )


@dataclass(frozen=True)
class KeyState:
    """All that is known of one key of a table."""

    rows: dict[str, KeyedRow] = field(default_factory=dict)  # by id: the key's one, or its items
    rank: Rank | None = None  # of the latest event that had the list of items
    erased: bool = False  # by forget, so only a later event, by webhook, makes its row again
    floor: Rank | None = None  # no event up to this one counts, since its values were erased
    ordering: Ordering | None = None  # the settings that made its ranks; None for the table's first
    draft_of: str = ""  # the run that is making it, if it is not yet the key's own state
    removal: Removal | None = None
    listed: Listed | None = None
    unwanted: bool = False  # `where` has passed over all its events, so it has no row in the tab
    parts: dict[str, "KeyState"] = field(default_factory=dict)  # of a merged table, by name

    @property
    def content(self) -> list[object]:
        """Its rows' ids and values."""
        content: list[object] = [*self.rows]
        for row in self.rows.values():
            content += [exact_json.loads(fact.json) for fact in row.facts.values()]
        return content

    @property
    def rows_in_tab(self) -> list[str]:
        """The ids of the rows that the tab should have."""
        return [] if self.unwanted else list(self.rows)

    def forgotten(self) -> "KeyState":
        """Return the state with its rows erased. A rank stays, so that old events stay out."""
        rank = self.rank._replace(event="") if self.rank else None
        parts = {name: own.forgotten() for name, own in self.parts.items()}
        return KeyState({}, rank, erased=True, floor=rank, ordering=self.ordering, parts=parts)

    def admits(self, extracted: Extracted, *, by_webhook: bool) -> bool:
        """Return whether the event may make rows. After an erasure, only a later webhook may."""
        if not self.erased:
            return True
        if not by_webhook:
            return False
        if self.rank is None or extracted.reader.keep:
            return True
        return extracted.rank.is_newer_than(self.rank)

    def merged(self, extracted: Extracted, received_at: float) -> "KeyState":
        """Return the state with what this event says taken in."""
        if self._was_erased(extracted):
            return self
        state = self._with_values(extracted, received_at)
        if extracted.listed is not None:
            state = state._with_listed(Listed(extracted.rank.arrival, extracted.listed))
        if extracted.removed is None:
            return state
        return state.with_removal(Removal(extracted.rank, extracted.removed))

    def with_removal(self, removal: Removal) -> "KeyState":
        """Return the state with this word on its removal, unless it has a later one."""
        if self.removal and self.removal.rank > removal.rank:
            return self
        return replace(self, removal=removal)

    def _with_listed(self, listed: Listed) -> "KeyState":
        return replace(self, listed=max(listed, self.listed or listed))

    def _with_values(self, extracted: Extracted, received_at: float) -> "KeyState":
        """Return the state with the values of the event's rows taken in."""
        table = extracted.table
        rank = extracted.rank
        if extracted.rows is None:
            if extracted.is_whole and self.rank:  # its list is empty, so its items have gone
                return replace(self, rank=max(self.rank, rank))
            return self
        if table.keep == "first" and table.has_items_by_position:
            self._refuse_moved_items(table, rank, extracted.rows)
        rows = dict(self.rows)
        for row_id, values in extracted.rows.items():
            old = rows.get(row_id) or KeyedRow(received_at, rank)
            if table.keep != "first" or old.rank.event == rank.event:
                if extracted.is_whole:
                    news = _whole_facts(table, rank, values, old)
                else:
                    news = _facts(table, rank, values)
                rows[row_id] = old.with_facts(table, rank, news)
        latest = max(self.rank or rank, rank)
        unwanted = not (extracted.is_wanted or self.rows_in_tab)
        return replace(self, rows=rows, rank=latest, erased=False, unwanted=unwanted)

    def _was_erased(self, extracted: Extracted) -> bool:
        """Return whether the event is no later than those whose values were erased."""
        if self.floor is None or extracted.table.keep or extracted.listed is False:
            return False
        return not extracted.rank.is_newer_than(self.floor)

    def _refuse_moved_items(self, table: Table, rank: Rank, items: dict[str, Values]) -> None:
        """Raise ExpressionFailed if a longer list does not start with the items that have rows.

        Those past the end of the first list might then be the old ones, and would count twice.
        """
        if items.keys() <= self.rows.keys():
            return
        of_the_event = set()  # the columns that may differ even if the item is the same
        for name, column in table.columns.items():
            if column.expression and not column.expression.sees_only_its_subject:
                of_the_event.add(table.stored_names[name])
        for row_id in items.keys() & self.rows.keys():
            known = self.rows[row_id].facts
            news = _facts(table, rank, items[row_id])
            compared = (known.keys() & news.keys()) - of_the_event
            if any(known[name].json != news[name].json for name in compared):
                raise ExpressionFailed(
                    "each: its list has grown and its first items have changed, so the new ones "
                    "cannot be told by position. That takes a table with an item_key"
                )

    def with_row(self, row_id: str, row: KeyedRow) -> "KeyState":
        return self.with_rows({row_id: row})

    def with_rows(self, rows: dict[str, KeyedRow]) -> "KeyState":
        """Return the state with these rows, by id. It copies the others, so give many at once."""
        return replace(self, rows=self.rows | rows)

    def with_only(self, row_id: str, row: KeyedRow) -> "KeyState":
        """Return the state with this row and no other, which is enough to make its cells."""
        return replace(self, rows={row_id: row})

    def is_removed(self, table: Table, row_id: str) -> bool:
        """Return whether the row is of a removed record, or of an item that has left its list."""
        if self.removal and self.removal.holds:
            return True
        if self.listed and not self.listed.holds:
            return True
        return table.has_changing_items and self.rows[row_id].rank != self.rank


def _set_once(table: Table) -> set[str]:
    """Return the stored names of the columns that keep their earliest value."""
    return {table.stored_names[name] for name, column in table.columns.items() if column.once}


def _facts(table: Table, rank: Rank, values: Values) -> dict[str, Fact]:
    """Return what an event says of one row, by stored name."""
    facts = {}
    whole = {name: _as_given(value) for name, value in values.items() if value.from_answer}
    for name, value in _given(values | whole):
        column = table.columns.get(name)
        if column and column.once and value.data in (None, ""):
            continue
        text = exact_json.dumps(value.data, ascii_only=True)
        facts[table.stored_names.get(name, name)] = Fact(rank, text, value.failure, value.default)
    return facts


def _whole_facts(table: Table, rank: Rank, values: Values, old: KeyedRow) -> dict[str, Fact]:
    """Return what a whole record says of one row. Many APIs leave out a field that is emptied."""
    if table.columns:
        given = {name: _as_given(value) for name, value in values.items()}
        return _facts(table, rank, given)
    news = _facts(table, rank, values)
    for name, fact in old.facts.items():
        if name not in news and fact.rank != BEFORE_ANY_EVENT:
            news[name] = Fact(rank, "null", None, default=False)
    return news


def _as_given(value: Value) -> Value:
    """Return a whole record's or answer's value, in which a lacking field counts as emptied."""
    return Value(None) if value.absent else value._replace(default=False)


def _given(values: Values) -> Iterator[tuple[str, Value]]:
    """Yield each value that the event has, by column name, or by dotted name if automatic."""
    if WHOLE not in values:
        for name, value in values.items():
            if not value.absent:
                yield name, value
        return
    leaves = list(islice(fields.leaves(values[WHOLE].data), MAX_FIELDS + 1))
    if len(leaves) > MAX_FIELDS:
        raise ExpressionFailed(f"it has over {MAX_FIELDS:,} fields. Name the table's columns")
    taken: set[str] = set()
    for path, data in leaves:
        name = fields.unused(path.encode(errors="replace").decode(), taken)
        taken.add(name)
        yield name, Value(data)


def _without_outdated_results(
    table: Table, kept: dict[str, Cell], changed: set[str]
) -> dict[str, Cell]:
    """Return the kept cells, less each calc that has a changed column among its inputs."""
    outdated = set()
    for name, stored in table.stored_names.items():
        if any(table.stored_names[one] in changed for one in table.inputs_of(name)):
            outdated.add(stored)
    return {name: cell for name, cell in kept.items() if name not in outdated}


def _is_overruled(name: str, facts: dict[str, Fact]) -> bool:
    """Return whether a later event set a parent, as `customer: null` clears customer.email."""
    parent = name
    while "." in parent:
        parent = parent.rpartition(".")[0]
        if parent in facts and facts[parent].rank > facts[name].rank:
            return True
    return False
