"""A spreadsheet's tabs and columns as they were read, and which each field belongs in. No I/O.

Sheethook keeps the kinds of developer metadata below in a spreadsheet. The 1 in each key is the
version of that format. Metadata moves with its row or column, and is deleted with it.
https://developers.google.com/workspace/sheets/api/guides/metadata
"""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sheethook.errors import NeedsPerson
from sheethook.sheet import typed_tables
from sheethook.sheet.readback import value_at
from sheethook.sheet.typed_tables import TypedTable
from sheethook.store.known_tabs import KnownTab
from sheethook.values import fields
from sheethook.values.fields import Field, loose

MARKER = "sheethook1.marker"  # on the spreadsheet: the batch with this token has landed
TAG = "sheethook1.column"  # on a column: this field belongs here
TRACE = "sheethook1.trace"  # on a column or row: the last batch wrote here; the next one removes it
PIN = "sheethook1.pin"  # on a column or row: an edit counts on its staying here
REVISION = "sheethook1.stamp."  # on a tab, before a name: a counter that a restore turns back

_FIELDS = (
    "properties(timeZone,locale),sheets(properties(sheetId,title,sheetType,gridProperties),"
    f"{typed_tables.FIELDS},"
    "developerMetadata(metadataKey,metadataValue),"
    "data({},columnMetadata(pixelSize,developerMetadata(metadataId,metadataKey,metadataValue))))"
)
LAYOUT_FIELDS = _FIELDS.format("startColumn")
# For a read of a few rows, whose number formats then come at no further call.
LAYOUT_AND_FORMATS = _FIELDS.format(
    "startColumn,startRow,rowData.values.userEnteredFormat.numberFormat"
)
LAYOUT_AND_VALUES = _FIELDS.format(
    "startColumn,startRow,rowData.values(effectiveValue,userEnteredFormat.numberFormat)"
)

Grid = list[list[Any]]


@dataclass(frozen=True)
class Tab:
    """One tab's size and metadata."""

    sheet_id: int
    title: str
    row_count: int
    column_count: int
    frozen_rows: int
    tags: dict[str, int]  # a column for each field key
    tag_ids: dict[str, int]  # and the metadata id of that tag
    revisions: dict[str, int]  # of the whole spreadsheet, since a table can span several tabs
    traces: dict[str, int]  # a column for each trace's value
    lasting_metadata: int  # its characters on the tab and its columns, without pins and traces
    typed_tables: tuple[TypedTable, ...] = ()
    widths: dict[int, int] = dataclasses.field(default_factory=dict, compare=False)  # in pixels

    @property
    def is_written_by_us(self) -> bool:
        """Whether it has a table's or a summary's columns, and not only a push's status."""
        return any(not key.startswith("named.") for key in self.tags)

    @property
    def is_generated(self) -> bool:
        """Whether it is a tab that we replace whole, such as a summary."""
        return self.is_written_by_us and fields.ID not in self.tags

    def traced(self, prefix: str) -> dict[str, int]:
        """Return, by field key, the columns that one insert wrote into, wherever they are now."""
        columns = {}
        for trace, column in self.traces.items():
            if trace.startswith(prefix):
                columns[trace.removeprefix(prefix)] = column
        return columns


@dataclass(frozen=True)
class Layout:
    """A spreadsheet's tabs and their tagged columns, as last read."""

    time_zone: str
    tabs: dict[int, Tab]
    locale: str = ""

    @property
    def typed_columns(self) -> dict[int, set[int]]:
        """The columns that have a type in a Table, by sheet id."""
        return {tab.sheet_id: typed_tables.typed(tab.typed_tables) for tab in self.tabs.values()}

    @property
    def cells(self) -> int:
        """The size of all the grids, which Sheets limits. Empty cells count too."""
        return sum(tab.row_count * tab.column_count for tab in self.tabs.values())

    @classmethod
    def parse(cls, reply: dict[str, Any]) -> "Layout":
        """Return the layout in a reply that has the LAYOUT_FIELDS."""
        tabs = [_tab(sheet) for sheet in reply["sheets"]]
        revisions: dict[str, int] = {}
        for tab in tabs:
            for name, number in tab.revisions.items():
                revisions[name] = max(number, revisions.get(name, 0))
        by_id = {tab.sheet_id: replace(tab, revisions=revisions) for tab in tabs}
        properties = reply.get("properties", {})
        # A spreadsheet that was converted from .xlsx may have no time zone.
        return cls(properties.get("timeZone", ""), by_id, properties.get("locale", ""))

    def titled(self, title: str) -> Tab | None:
        """Return the tab with this title, regardless of case."""
        for tab in self.tabs.values():
            if tab.title.casefold() == title.casefold():
                return tab
        return None

    def find(self, label: str, tables: list[str], known: Sequence[KnownTab]) -> Tab | None:
        """Return the tab for a label, or None if it is yet to be created."""
        same = next((tab for tab in known if tab.label == label), None)
        if same and same.sheet_id in self.tabs:
            return self._successor(same, known) or self.tabs[same.sheet_id]
        if titled := self.titled(label):
            return titled
        if same:
            fix = f'The tab "{label}" was deleted. Undo that, or add an empty tab of that name.'
            raise NeedsPerson("tab_deleted", fix, about=f"tab {label}")
        return self._relabelled(tables, known)

    def _relabelled(self, tables: list[str], known: Sequence[KnownTab]) -> Tab | None:
        """Return the tab that these same tables have written under another label."""
        for tab in known:
            if set(tab.tables) == set(tables):
                return self.tabs.get(tab.sheet_id)
        return None

    def _successor(self, renamed: KnownTab, known: Sequence[KnownTab]) -> Tab | None:
        """Return the tab that the owner has given this one's title, unless it has another use."""
        in_use = {one.sheet_id for one in known}
        for title in (renamed.label, renamed.title):
            tab = self.titled(title)
            if tab and tab.sheet_id == renamed.sheet_id:
                return None
            if tab and tab.sheet_id not in in_use and not tab.is_generated:
                return tab
        return None


def column_metadata(sheet: dict[str, Any]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each piece of metadata on a tab's columns, with the number of its column."""
    for column, about in _about_columns(sheet).items():
        for entry in about.get("developerMetadata", []):
            yield column, entry


def _about_columns(sheet: dict[str, Any]) -> dict[int, dict[str, Any]]:
    """Return what a reply says of each column, in order. It repeats that for each range."""
    columns: dict[int, dict[str, Any]] = {}
    for data in sheet.get("data", []):
        columns.update(enumerate(data.get("columnMetadata", []), data.get("startColumn", 0)))
    return dict(sorted(columns.items()))


def _tab(sheet: dict[str, Any]) -> Tab:
    """Return one tab of a reply. Sheets leaves out each number that is 0."""
    tags: dict[str, int] = {}
    tag_ids: dict[str, int] = {}
    traces: dict[str, int] = {}
    for column, entry in column_metadata(sheet):
        value = entry.get("metadataValue", "")
        if entry["metadataKey"] == TAG:
            tags.setdefault(value, column)
            tag_ids.setdefault(value, entry["metadataId"])
        elif entry["metadataKey"] == TRACE:
            traces.setdefault(value, column)

    revisions = {}
    for entry in sheet.get("developerMetadata", []):
        if entry["metadataKey"].startswith(REVISION):
            name = entry["metadataKey"].removeprefix(REVISION)
            revisions[name] = int(entry["metadataValue"])

    properties = sheet["properties"]
    grid = properties.get("gridProperties", {})
    if properties.get("sheetType", "GRID") != "GRID":  # Connected Sheets has no cells to read
        grid = {}
    return Tab(
        sheet_id=properties.get("sheetId", 0),
        title=properties["title"],
        row_count=grid.get("rowCount", 0),
        column_count=grid.get("columnCount", 0),
        frozen_rows=grid.get("frozenRowCount", 0),
        tags=tags,
        tag_ids=tag_ids,
        revisions=revisions,
        traces=traces,
        lasting_metadata=_lasting_metadata(sheet),
        typed_tables=tuple(map(TypedTable.parse, sheet.get("tables", []))),
        widths=_widths(sheet),
    )


def _widths(sheet: dict[str, Any]) -> dict[int, int]:
    return {column: about.get("pixelSize", 0) for column, about in _about_columns(sheet).items()}


def _lasting_metadata(sheet: dict[str, Any]) -> int:
    entries = [entry for _, entry in column_metadata(sheet)]
    entries += sheet.get("developerMetadata", [])
    characters = 0
    for entry in entries:
        if entry["metadataKey"] not in (PIN, TRACE):
            characters += len(entry["metadataKey"]) + len(entry.get("metadataValue", ""))
    return characters


def trace_prefix(token: str, insert_number: int) -> str:
    """Return what the traces of one insert of a batch begin with."""
    return f"{token[:6]}{insert_number}:"


def header_row(tab: Tab, top: Grid, wanted: Sequence[Field]) -> int:
    """Return the row with the most of our headers, which may be under a title.

    A frozen row is preferred. If no row has any, it is the last frozen row or the first full one.
    """
    headers = {loose(field.header) for field in wanted}
    scores = [len(headers.intersection(map(loose, row))) for row in top]
    frozen_scores = scores[: tab.frozen_rows]
    if any(frozen_scores):
        return frozen_scores.index(max(frozen_scores))

    first_full = _first_full_row(top)
    enough = 2 if len(wanted) > 2 else 1
    for number in range(first_full + 1, len(scores)):
        if scores[number] < enough:  # this far down, one match may well be a record's value
            scores[number] = 0
    if any(scores):
        return scores.index(max(scores))
    return tab.frozen_rows - 1 if tab.frozen_rows else first_full


def _first_full_row(top: Grid) -> int:
    """Return the first row with over half as many texts as the fullest, which a title has not."""
    counts = []
    for row in top:
        counts.append(sum(isinstance(value, str) and value != "" for value in row))
    for number, count in enumerate(counts):
        if count > max(counts) / 2:
            return number
    return 0


@dataclass(frozen=True)
class Columns:
    """The column of each field, and the headers of those that have yet to be added."""

    at: dict[str, int]  # a column for each field key
    first_new: int  # columns from here on are to be inserted
    new_headers: list[str]

    def existing(self) -> dict[str, int]:
        """Return, by field key, the columns that the tab already has."""
        return {key: column for key, column in self.at.items() if column < self.first_new}


def match_columns(tags: dict[str, int], header: Sequence[Any], wanted: Sequence[Field]) -> Columns:
    """Give each field a column.

    It is found by its tag, else by its exact header, else by its header regardless of case and
    spacing. Failing those, it is added at the far end.
    """
    first_new = max(len(header), max(tags.values(), default=-1) + 1)
    texts = [str(value_at(header, column)) for column in range(first_new)]
    at = _by_tags(tags, wanted)
    _add_exact_matches(at, texts, wanted)

    loose_texts = [loose(text) for text in texts]
    for key, name in wanted:
        if key in at:
            continue
        if tags and fields.is_automatic(key):
            column = None  # a sender's "status" is not the "Status" that a person has added
        else:
            column = _free_column(loose_texts, loose(name), key, at)
        if column is None:
            column = len(texts)
            texts.append(name)
            loose_texts.append(loose(name))
        at[key] = column
    return Columns({field.key: at[field.key] for field in wanted}, first_new, texts[first_new:])


def _by_tags(tags: dict[str, int], wanted: Sequence[Field]) -> dict[str, int]:
    """Return the tagged columns that are in use: the wanted fields', and every automatic one."""
    keys = {field.key for field in wanted}
    return {key: column for key, column in tags.items() if key in keys or fields.is_automatic(key)}


def _add_exact_matches(at: dict[str, int], texts: Sequence[str], wanted: Sequence[Field]) -> None:
    """Give each field that is not yet in `at` a column with exactly its header, if one is free."""
    for key, name in wanted:
        if key in at:
            continue
        column = _free_column(texts, name, key, at)
        if column is not None:
            at[key] = column


def _free_column(texts: Sequence[str], header: str, key: str, at: dict[str, int]) -> int | None:
    """Return the first column with this header that no rival of the field has taken."""
    if not header:
        return None
    for column, text in enumerate(texts):
        if text != header:
            continue
        holders = [other for other, there in at.items() if there == column]
        if not any(fields.can_share_a_row(key, other) for other in holders):
            return column
    return None
