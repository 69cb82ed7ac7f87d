"""The formulas that tie a row to its tab, because moving it would spoil other rows. No I/O."""

import re
from collections.abc import Iterable, Iterator

from sheethook.sheet.copies import Cells
from sheethook.sheet.layout import Tab
from sheethook.values import formulas
from sheethook.values.formulas import Reference

_FILLS_OTHER_ROWS = re.compile(r"\b(ARRAYFORMULA|BYROW|MAP|SCAN)\(", re.IGNORECASE)


def fills_other_rows(cells: Cells) -> bool:
    """Return whether a row has a formula whose results run down the tab."""
    return any(map(_FILLS_OTHER_ROWS.search, _formulas_in(cells)))


def counts_from_top(number: int, cells: Cells) -> bool:
    """Return whether a row has a running figure such as =SUM($D$2:D9), which no move can keep."""
    for reference in _anchored_references(cells):
        last = reference.corners[-1]
        if not last.fixed_row and last.row in (number - 1, number):
            return True
    return False


def cited_rows(tab: Tab, rows: Iterable[Cells]) -> set[int]:
    """Return the rows that these cite by a fixed address, as they do a tax rate in $H$2.

    A range counts only if it lies beside the table's columns, as a small price list does.
    """
    references: set[Reference] = set()
    for cells in rows:
        references.update(_anchored_references(cells))
    cited: set[int] = set()
    for reference in references:
        is_beside = set(reference.columns(tab.column_count)).isdisjoint(tab.tags.values())
        if reference.corners[-1].fixed_row and (is_beside or len(reference.corners) == 1):
            cited.update(reference.rows(tab.row_count))
    return cited


def _anchored_references(cells: Cells) -> Iterator[Reference]:
    """Yield a row's references that begin at a fixed row of its own tab."""
    for formula in _formulas_in(cells):
        if "$" not in formula:
            continue
        for token in formulas.tokens(formula):
            if token.kind == "reference":
                reference = formulas.reference(token.text)
                if reference.tab is None and reference.corners[0].fixed_row:
                    yield reference


def _formulas_in(cells: Cells) -> Iterator[str]:
    for cell in cells.values():
        if formula := cell.get("userEnteredValue", {}).get("formulaValue"):
            yield formula
