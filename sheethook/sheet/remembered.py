"""What the writer remembers of the tabs that it has written, and how a batch adds to it. No I/O."""

from collections.abc import Sequence

from sheethook.sheet.layout import Layout, Tab
from sheethook.store.known_tabs import EarlierTab, KnownTab, Spot
from sheethook.store.plans import Insert
from sheethook.values import fields


def tables_of(tab: Tab, known: Sequence[KnownTab]) -> set[str]:
    """Return the names of the tables that write this tab, or that once did."""
    names: set[str] = set()
    for one in known:
        if one.has(tab.sheet_id):
            names.update(one.tables)
    return names


def formatted_headers(tab: Tab, known: Sequence[KnownTab]) -> set[str]:
    """Return the headers under which we have ever set a number format in this tab."""
    headers: set[str] = set()
    for one in known:
        if one.has(tab.sheet_id):
            headers.update(one.formatted)
    return headers


def may_hold_foreign_ids(tab: Tab, tables: Sequence[str], known: Sequence[KnownTab]) -> bool:
    """Return whether the tab may hold ids that no event of these tables put there.

    Its id column may have been there before us, or have had ids imported into it. If it has our
    tag and the writer does not know it for these tables, it is a copy, or another table filled it.
    """
    if fields.ID not in tab.tags:
        return True
    own = [one for one in known if one.has(tab.sheet_id)]
    if not own or any(one.foreign for one in own):
        return True
    return not set(tables) <= tables_of(tab, own)


def earlier_tabs(
    label: str, current: Tab, known: Sequence[KnownTab], layout: Layout, now: float
) -> list[EarlierTab]:
    """Return the tabs that took a label's rows before this one, deleted ones included."""
    matches = [one for one in known if one.label == label]
    if not matches:  # its label may have changed
        matches = [one for one in known if one.sheet_id == current.sheet_id]
    if not matches:
        return []
    latest = matches[0]
    earlier = latest.earlier_than(current.sheet_id, now)
    if latest.sheet_id in layout.tabs:
        return earlier
    # It was replaced, and not rolled over.
    return [tab for tab in earlier if tab.sheet_id != latest.sheet_id]


def after_insert(
    insert: Insert,
    tab: Tab,
    spot: Spot,
    known: Sequence[KnownTab],
    earlier: list[EarlierTab],
    now: float,
) -> KnownTab:
    """Return what to remember of a tab in which an insert has landed."""
    holders = [tab.sheet_id, *(one.sheet_id for one in earlier)]
    was_foreign = any(one.foreign for one in known if one.sheet_id in holders)
    last_row = spot.row + len(insert.rows) if insert.rows else last_row_of(tab, known)
    return KnownTab(
        label=insert.label,
        tables=insert.tables,
        sheet_id=tab.sheet_id,
        last_row=last_row,
        id_column=tab.tags.get(fields.ID),
        formatted=sorted(formatted_headers(tab, known) | insert.formatted_headers()),
        foreign=insert.foreign or spot.foreign or was_foreign or fields.ID not in tab.tags,
        title=tab.title,
        written_at=now,
        earlier=earlier,
    )


def last_row_of(tab: Tab, known: Sequence[KnownTab]) -> int:
    """Return the row after the last that we added to a tab, as it was then."""
    for one in known:
        if one.sheet_id == tab.sheet_id:
            return one.last_row
    return 0
