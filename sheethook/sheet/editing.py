"""Changes rows that exist: pins them, reads them, asks the caller what to write, and writes it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from sheethook.cloud.firestore import Change
from sheethook.errors import Refused
from sheethook.sheet import emptied
from sheethook.sheet.pinning import count_for_one_edit
from sheethook.sheet.readback import Line
from sheethook.sheet.tab_reader import Places, TabReader
from sheethook.store.plans import Edit, Pins, Plan
from sheethook.values.cells import Cell


@dataclass(frozen=True)
class PinnedRows:
    """One group of rows, as they were read after they were pinned."""

    places: Places
    lines: dict[int, Line]  # by row
    pins: Pins


@dataclass(frozen=True)
class RowEdits:
    """What to write in one group of rows, and what to commit once that has landed."""

    rows: dict[int, dict[int, Cell]]  # by row and column
    changes: Sequence[Change] = ()
    revisions: dict[str, int] = field(default_factory=dict)  # to leave on the tab
    clears: bool = False  # the cells are blanks, and a row with nothing else in it is to be deleted


def edit_rows(
    reader: TabReader,
    places: Places,
    columns: Collection[int],
    decide: Callable[[PinnedRows], RowEdits],
    *,
    read: Callable[[Places], dict[int, Line]] | None = None,
) -> None:
    """Edit these rows as `decide` says, in one batch for each group that can be pinned.

    A batch lands only if its rows, the id column and `columns` are still where they were read.
    Otherwise this raises Moved, and the groups before it stay written.

    A group with no cell to write is sent all the same, which removes its pins.

    `read` is for rows that no id can confirm. It reads them in place of the reader, and must raise
    Moved if they are not the rows that were meant.
    """
    for group in _groups(reader, places, columns):
        if read is None:
            pins, lines = reader.pinned(group, columns)
        else:
            pins = reader.session.pin(reader.tab, group, columns)
            lines = read(group)
        pinned = PinnedRows(group, lines, pins)
        decided = decide(pinned)
        edit = Edit(pins=pins, rows=decided.rows, revisions=decided.revisions)
        is_last = list(places)[-1] in group  # so a deletion moves no row of a later group
        if decided.clears and is_last and _delete_emptied(reader, pinned, edit, decided.changes):
            continue
        reader.session.write(Plan(edit=edit, changes=list(decided.changes)))


def _groups(reader: TabReader, places: Places, columns: Collection[int]) -> Iterator[Places]:
    left = list(places)
    while count := count_for_one_edit(reader.tab, ([row] for row in left), columns):
        yield {row: places[row] for row in left[:count]}
        left = left[count:]


def _delete_emptied(
    reader: TabReader, pinned: PinnedRows, edit: Edit, changes: Sequence[Change]
) -> bool:
    """Make the edit, and delete the rows that it empties. Return False if neither was done.

    Sheets may refuse the deletion, as under a filter, and yet take the edit alone.
    """
    numbers = emptied.among(pinned.lines, edit.rows)
    if not numbers:
        return False
    afterwards = emptied.requests(reader.tab, numbers, holding_id=pinned.pins.first_id)
    deleting = edit.model_copy(update={"afterwards": afterwards})
    try:
        reader.session.write(Plan(edit=deleting, changes=list(changes)))
    except Refused:
        return False
    emptied.close_holding_tabs(reader.session)
    return True
