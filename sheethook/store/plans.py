"""What a caller asks of the writer. A plan is stored with its batch, so any worker can end it."""

import zlib
from typing import Annotated, Any

import pydantic
from pydantic import BaseModel

from sheethook.cloud.firestore import Change
from sheethook.values.cells import Cell
from sheethook.values.fields import Field


class ColumnLook(BaseModel):
    """How a table's column is to look: its settings, and what its type implies."""

    header: str = ""
    format: str | None = None
    width: int | None = None
    hidden: bool = False
    pattern: str | None = None  # the number format of its type
    has_currencies: bool = False  # each row has its own


class Insert(BaseModel, validate_by_name=True):
    """New rows for one tab. With none, it only adds the columns that are missing."""

    label: str  # the tab's name in the configuration
    tables: list[str]  # every table that is configured to write there
    fields: list[Field] = []
    rows: list[dict[str, Cell]] = []  # by field key; an empty cell is left out
    changes: list[Change] = []  # committed once these rows are in place
    foreign: bool = False  # their ids are not from events, which may yet come with the same
    revisions: Annotated[dict[str, int], pydantic.Field(alias="stamps")] = {}  # to leave on the tab
    sheet_id: int | None = None  # of an earlier tab of the label, if the rows are to go there
    looks: dict[str, ColumnLook] = {}  # by field key
    # If the rows are copies, their cells as Sheets takes them, which are written in their place.
    copies: list[dict[str, dict[str, Any]]] = []

    def look(self, key: str) -> ColumnLook:
        return self.looks.get(key) or ColumnLook()

    def formatted_headers(self) -> set[str]:
        """Return the headers of the columns in which these rows set a number format."""
        keys = {key for key, look in self.looks.items() if look.format}
        for row in self.rows:
            for key, cell in row.items():
                if cell.pattern:
                    keys.add(key)
        return {field.header for field in self.fields if field.key in keys}


class Pins(BaseModel):
    """Short-lived tags, with ids in sequence, on rows and columns that must not move."""

    sheet_id: int
    token: str
    first_id: int
    lines: list[tuple[str, int]]  # a dimension, and an index in it


class Edit(BaseModel, validate_by_name=True):
    """Changes to cells that were read after they were pinned."""

    pins: Pins
    rows: dict[int, dict[int, Cell]] = {}  # by row and column; a note of None leaves it alone
    revisions: Annotated[dict[str, int], pydantic.Field(alias="stamps")] = {}
    requests: list[dict[str, Any]] = []  # any others, for a generated tab
    afterwards: list[dict[str, Any]] = []  # requests that follow the writing of the rows


class Plan(BaseModel):
    """One batch's work: either inserts or edits, and the changes to commit after it."""

    inserts: list[Insert] = []
    edit: Edit | None = None
    other_edits: list[Edit] = []  # of other tabs, which were pinned in the same call
    changes: list[Change] = []  # committed once all is in place
    trial: bool = False  # the batch undoes itself, and only shows whether Sheets would take it

    @property
    def edits(self) -> list[Edit]:
        return [self.edit, *self.other_edits] if self.edit else []

    @property
    def subject(self) -> str | None:
        """The first document that waits on this plan, by which a later try at it is known."""
        return self.changes[0][0] if self.changes else None

    def pack(self) -> bytes:
        return zlib.compress(self.model_dump_json(by_alias=True).encode(), 3)

    @classmethod
    def unpack(cls, packed: bytes) -> "Plan":
        return cls.model_validate_json(zlib.decompress(packed))
