"""Experiments on whether a cell holds what we wrote in it."""

from sheethook.jobs.doctor.live.experiment import Experiment, Outcome
from sheethook.jobs.doctor.live.scratch import ADDED, ID, VALUE, ScratchTab
from sheethook.sheet import escaping, filters
from sheethook.sheet.readback import ReadCell, as_text
from sheethook.values import cells
from sheethook.values.cells import Cell

_CONTROL = "a\x1db"  # Sheets is reported to drop this character


def values(tab: ScratchTab) -> Outcome:
    """Write each kind of value, and text that Sheets would parse if it were typed."""
    written = [Cell("=1+1"), Cell("007"), Cell("'1-2 é😀"), Cell(1.25), Cell(True)]
    written.append(Cell(46023.5, cells.DATETIME, note="A note."))
    read = _round_trip(tab, written)
    is_kept = [cell.value for cell in read] == [cell.value for cell in written]
    return Outcome(is_kept and (read[-1].data, read[-1].note) == ("2026-01-01T12:00:00", "A note."))


def control_character(tab: ScratchTab) -> Outcome:
    escaped, bare = _round_trip(tab, [escaping.id_cell(_CONTROL), Cell(_CONTROL)])
    fate = "kept" if bare.value == _CONTROL else "not kept"
    return Outcome(as_text(escaped.value) == _CONTROL, f"Unescaped, U+001D is {fate}.")


def formula(tab: ScratchTab) -> Outcome:
    """Write one formula in both notations. The spreadsheet's locale is never changed."""
    value = f"{{{VALUE.key}}}"
    rows = []
    for text in (f"=ROUND({value}*1.5, 1)", f"=ROUND({value}*1,5; 1)"):
        rows.append({VALUE.key: Cell(3.0), ADDED.key: Cell(text, formula=True)})
    tab.send(tab.batch(tab.insert(rows, ADDED)))
    return Outcome(tab.column(2)[3:] == [4.5, 4.5], f"The locale is {tab.scratch.layout.locale}.")


def _round_trip(tab: ScratchTab, written: list[Cell]) -> list[ReadCell]:
    """Add a row for each cell, and return the cells as they are read back."""
    tab.send(tab.batch(tab.insert([{ID.key: Cell("-"), VALUE.key: cell} for cell in written])))
    rows = range(4, 4 + len(written))
    found = tab.scratch.reader.lines([filters.rows_filter(tab.now, rows)])
    lines = found.get(tab.now.sheet_id, {})
    return [lines.get(row, {}).get(1, ReadCell()) for row in rows]


EXPERIMENTS = [
    Experiment(
        "text stays text, and numbers, dates and notes read back as written",
        values,
        "Cells could differ from their events.",
    ),
    Experiment(
        "an id with a control character reads back as written",
        control_character,
        "Each update of such a key would add a row.",
    ),
    Experiment(
        "a formula works in the spreadsheet's locale, with decimal points or commas",
        formula,
        "Formula columns could show #ERROR! or a wrong number.",
    ),
]
