"""The tabs that the live test makes, works in and deletes."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from sheethook.cloud.drive import Drive
from sheethook.cloud.sheets import Json
from sheethook.errors import Moved, Refused
from sheethook.sheet import batch_requests, filters, typed_tables
from sheethook.sheet.batch_requests import ID_LIMIT
from sheethook.sheet.layout import LAYOUT_FIELDS, MARKER, Layout, Tab, match_columns
from sheethook.sheet.placement import Placement
from sheethook.sheet.readback import value_at
from sheethook.sheet.sheet_reader import SheetReader
from sheethook.sheet.writer import Writer
from sheethook.store.plans import Insert, Plan
from sheethook.values import fields
from sheethook.values.cells import Cell
from sheethook.values.fields import Field

TOKEN = "doctor"  # of every marker and pin
ID = Field(fields.ID, "ID")
VALUE = Field(fields.declared_key(TOKEN, "Value"), "Value")
ADDED = Field(fields.declared_key(TOKEN, "Added"), "Added")  # which a new tab lacks
_TITLE = re.compile(r"sheethook-doctor-[0-9a-f]{12}( \(chart data \d+\))?")


def rows_of(ids: Iterable[str]) -> list[dict[str, Cell]]:
    """Return one row for each id, with that id as its value too."""
    return [{ID.key: Cell(row_id), VALUE.key: Cell(row_id)} for row_id in ids]


class Scratch:
    """A spreadsheet, as the place of one live test. The caller holds its lease."""

    def __init__(self, writer: Writer, drive: Drive, spreadsheet: str) -> None:
        self.sheets = writer.sheets
        self.drive = drive
        self.clock = writer.clock
        self.random = writer.random
        self.spreadsheet = spreadsheet
        self.reader = SheetReader(writer.sheets, spreadsheet)
        self.layout = Layout("", {})  # as the last write left it

    def add_tabs(self, count: int) -> list["ScratchTab"]:
        """Make tabs that each have a header, the rows a, b and c, and a spare row."""
        inserts = []
        for _ in range(count):
            rows = rows_of("abc")
            inserts.append(Insert(label=self.new_title(), tables=[], fields=[ID, VALUE], rows=rows))
        place = Placement(None, match_columns({}, [], [ID, VALUE]), header_row=0, row=1, locale="")
        marker = self.new_id()
        self.send(
            batch_requests.requests(Plan(inserts=inserts), [place] * count, marker, TOKEN, [])
        )
        return [ScratchTab(self, marker + number) for number in range(count)]

    def clean_up(self) -> None:
        """Delete the scratch tabs and their markers, those of an interrupted run included."""
        requests: list[Json] = []
        for tab in self.reader.layout().tabs.values():
            if _TITLE.fullmatch(tab.title):
                requests.append({"deleteSheet": {"sheetId": tab.sheet_id}})
        requests.append(batch_requests.delete_metadata(metadataKey=MARKER, metadataValue=TOKEN))
        self.sheets.update(self.spreadsheet, requests)

    def send(self, requests: Iterable[Json]) -> None:
        """Send a batch as the writer does, and keep the layout in its reply."""
        spared = typed_tables.sparing(list(requests), self.layout.typed_columns)
        self.layout = self.reply_to(spared)

    def reply_to(self, requests: list[Json], ranges: Sequence[str] = ()) -> Layout:
        """Send a batch, and return the layout in its reply."""
        return Layout.parse(self.sheets.update(self.spreadsheet, requests, LAYOUT_FIELDS, ranges))

    def accepts(self, requests: list[Json], ranges: Sequence[str] = ()) -> bool:
        """Send a batch, and say whether Sheets took it."""
        try:
            self.reply_to(requests, ranges)
        except Refused:
            return False
        return True

    def new_id(self) -> int:
        """Return a random id for a piece of metadata or a tab."""
        return self.random.randrange(1, ID_LIMIT)

    def new_title(self) -> str:
        """Return a title by which the clean-up knows a tab."""
        return f"sheethook-doctor-{self.random.randbytes(6).hex()}"


class ScratchTab:
    """One experiment's tab."""

    def __init__(self, scratch: Scratch, sheet_id: int) -> None:
        self.scratch = scratch
        self.sheet_id = sheet_id

    @property
    def now(self) -> Tab:
        """The tab as the last `send` left it."""
        if tab := self.scratch.layout.tabs.get(self.sheet_id):
            return tab
        raise Moved("the scratch tab has gone")

    def send(self, requests: Iterable[Json]) -> None:
        self.scratch.send(requests)

    def insert(self, rows: list[dict[str, Cell]], *more: Field) -> Insert:
        """Return an insert of these rows, which may have more fields than the tab."""
        return Insert(label=self.now.title, tables=[], fields=[ID, VALUE, *more], rows=rows)

    def batch(self, insert: Insert, marker: int = 0, header: Sequence[str] = ()) -> list[Json]:
        """Return the writer's batch that puts an insert's rows above the spare row."""
        tab = self.now
        columns = match_columns(tab.tags, header, insert.fields)
        locale = self.scratch.layout.locale
        place = Placement(tab, columns, header_row=0, row=tab.row_count - 1, locale=locale)
        marker = marker or self.scratch.new_id()
        return batch_requests.requests(Plan(inserts=[insert]), [place], marker, TOKEN, [])

    def column(self, number: int) -> list[Any]:
        """Read a column's values under the header."""
        [rows] = self.scratch.reader.read([filters.column(self.sheet_id, number, 1)])
        return [value_at(row, 0) for row in rows]

    def read(self, mask: str) -> Json:
        """Read these fields of the tab."""
        whole = [filters.area(self.sheet_id)]
        reply = self.scratch.reader.parts(f"sheets(properties.sheetId,{mask})", whole)
        sheet: Json = reply["sheets"][0]
        return sheet
