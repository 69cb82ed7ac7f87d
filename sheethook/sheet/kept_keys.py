"""Keeps tabs' key columns through one run, so that each block need not read the whole of one."""

from dataclasses import dataclass, field

from sheethook.sheet.finder import RowFinder
from sheethook.sheet.records import Records
from sheethook.sheet.writer import WriterSession


@dataclass
class _KeyColumn:
    """One key column, with the height of its tab when it was last used."""

    finder: RowFinder = field(default_factory=RowFinder)
    row_count: int = 0


class KeptKeys:
    """The key columns that a run has read. One is read again if its tab has grown or shrunk."""

    def __init__(self) -> None:
        self._columns: dict[tuple[str, str], _KeyColumn] = {}

    def for_next(
        self, session: WriterSession, tab: str, key: str, after: str, limit: int
    ) -> Records:
        """Return a tab's records for one block. The first and the last get the keys afresh."""
        records, finder = self._load(session, tab, key)
        keys = records.keys() if after else []
        if sum(one > after for one in keys) <= limit:
            _refresh(records, finder)
        return records

    def having(self, session: WriterSession, tab: str, key: str, wanted: set[str]) -> Records:
        """Return a tab's records, with the keys read afresh if any of these is not among them."""
        records, finder = self._load(session, tab, key)
        if not finder.index(records.reader).keys() >= wanted:
            _refresh(records, finder)
        return records

    def _load(self, session: WriterSession, tab: str, key: str) -> tuple[Records, RowFinder]:
        column = self._columns.setdefault((tab, key), _KeyColumn())
        session.focus_on(tab)
        records = Records.load(session, tab, key, column.finder)
        if records.reader.tab.row_count != column.row_count:
            column.finder.drop_index()
            column.row_count = records.reader.tab.row_count
        return records, column.finder


def _refresh(records: Records, finder: RowFinder) -> None:
    if not finder.is_fresh(records.reader):
        finder.drop_index()
