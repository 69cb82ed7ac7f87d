"""What a push writes in its tab: each row's status, and the values from the API's answers."""

from functools import partial

from sheethook.jobs.push import write_back
from sheethook.jobs.push.columns import Selection
from sheethook.jobs.push.rows import STATUSES, Result, RowBlock, is_held
from sheethook.jobs.push.send import ELSEWHERE
from sheethook.sheet.readback import ReadCell
from sheethook.sheet.records import CellEdit, Records, replacing
from sheethook.store.pushed import PushedKey
from sheethook.values.cells import Cell


def are_due(block: RowBlock, results: list[Result]) -> bool:
    """Say whether these keys have anything to be written, going by their rows as they were read."""
    return any(_has_new_status(block, one) or _with_answer(one) for one in results)


def write(
    records: Records, columns: Selection, block: RowBlock, results: list[Result]
) -> list[PushedKey]:
    """Write in the rows of these keys, wherever they now are. Return those with values written."""
    edits: dict[str, dict[str, CellEdit]] = {}
    answered = {}
    for result in results:
        row: dict[str, CellEdit] = {}
        if pushed_key := _with_answer(result):
            answered[result.key] = pushed_key
            known = pushed_key.outcome
            for name, header in columns.write_back.items():
                if name in known.unwritten:
                    row[header] = partial(write_back.cell_to_write, name=name, known=known)
        if columns.status and _has_new_status(block, result):
            row[columns.status] = replacing(Cell(result.status or None), _is_status)
        if row or result.key in answered:
            edits[result.key] = row
    found = records.edit(edits)
    return [answered[key] for key in found if key in answered]


def _with_answer(result: Result) -> PushedKey | None:
    """Return a key's document, if it has values that are yet to be written."""
    if result.pushed_key and result.pushed_key.outcome.unwritten:
        return result.pushed_key
    return None


def _is_status(cell: ReadCell) -> bool:
    """Say whether a cell holds a status such as a push writes."""
    label, _, _ = cell.text.partition(":")
    return label in STATUSES.values()


def _has_new_status(block: RowBlock, result: Result) -> bool:
    """Say whether a key's status is to be written.

    In a row that `where` passes over, only a status of ours that no longer holds is replaced. Any
    other text stays, since a `where` may go by a "Sent" that a person typed.
    """
    if not block.columns.status:
        return False
    shown = block.statuses_of(result.key)
    if result.kind != "skipped":
        return any(status != result.status for status in shown)
    is_misleading = result.state == ELSEWHERE and "Sent" in shown
    return is_misleading or any(map(is_held, shown))
