"""What came of a demo, and the lines that tell it on the page."""

from collections.abc import Sequence
from dataclasses import dataclass

from sheethook.local.demo.faults import Fault, Strike
from sheethook.local.demo.shop import FORMULA, MARKUP
from sheethook.local.page.document import Note
from sheethook.words import counted


@dataclass(frozen=True)
class Verdict:
    """What was sent, and what the sheet then held."""

    events: int
    sent: int
    duplicates: int
    rows: int
    missing: int
    extra: int
    figures: int  # that the dashboard must show
    wrong_figures: list[str]
    sheets_calls: dict[str, int]
    seconds: float
    page: str

    @property
    def is_exactly_once(self) -> bool:
        """Whether the sheet holds every event exactly once."""
        return not (self.missing or self.extra)

    @property
    def ok(self) -> bool:
        """Whether the rows and the dashboard are both right."""
        return self.is_exactly_once and not self.wrong_figures


def story(verdict: Verdict, strikes: Sequence[Strike]) -> Note:
    """Return the page's note on what went wrong in this run, and what came of it."""
    if not verdict.ok:
        rows = f"Rows: {verdict.missing} missing, {verdict.extra} extra."
        return Note("The demo failed.", [rows, *verdict.wrong_figures], "mistake")
    lines = [f"{verdict.duplicates} webhooks came twice. None of them made a second row."]
    if refused := _rows_struck(strikes, "refused"):
        lines.append(
            f"Sheets refused writes of {' and '.join(map(str, refused))} rows with "
            "“too many requests”. sheethook waited, and wrote them again."
        )
    for count in _rows_struck(strikes, "lost"):
        lines.append(
            f"The connection broke during a write of {counted(count, 'rows')}. "
            "sheethook checked, found that the write had landed, and did not repeat it."
        )
    lines.append(
        f"Orders came with notes such as {FORMULA} and {MARKUP}. "
        "They are plain text in the tab Sales, and none ran as a formula or as markup."
    )
    title = (
        f"Each of this made-up shop's {verdict.rows} sales is in the sheet once, and all "
        f"{verdict.figures} figures on the dashboard match them. This went wrong on the way:"
    )
    return Note(title, lines)


def _rows_struck(strikes: Sequence[Strike], fault: Fault) -> list[int]:
    """Return the number of rows in each write that met this fault."""
    return [len(strike.row_ids) for strike in strikes if strike.fault == fault]
