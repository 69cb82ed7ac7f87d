"""What a spreadsheet's owner does by hand, as calls to the stand-in."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from sheethook.errors import UserError
from sheethook.local.sheets import ranges
from sheethook.local.sheets.errors import Json
from sheethook.local.sheets.service import Sheets

_WHICH_REQUEST = re.compile(r"^Invalid requests\[\d+\]\.\w+: ")  # means nothing to a person


@dataclass(frozen=True)
class Owner:
    """The owner of one spreadsheet. Whatever the stand-in refuses is raised as a UserError."""

    sheets: Sheets
    spreadsheet: str

    def tabs(self) -> list[Json]:
        """Return the properties of each tab."""
        found = self._call("GET", "?fields=sheets.properties")
        return [sheet["properties"] for sheet in found["sheets"]]

    def values(self, title: str) -> list[list[Any]]:
        """Return the rows of a tab, with no formats applied."""
        path = f"/values/{_escaped(title)}?valueRenderOption=UNFORMATTED_VALUE"
        return list(self._call("GET", path).get("values", []))

    def change(self, *requests: Json) -> list[Json]:
        """Make these changes together, and return the reply to each."""
        return list(self._call("POST", ":batchUpdate", {"requests": requests})["replies"])

    def type(self, title: str, row: int, column: int, lines: Sequence[Sequence[str]]) -> None:
        """Type these lines of cells, with the first at this place, which is counted from 0."""
        corner = f"{_escaped(title)}!{ranges.letters(column)}{row + 1}"
        self._call("PUT", f"/values/{corner}?valueInputOption=USER_ENTERED", {"values": lines})

    def _call(self, method: str, path: str, body: Json | None = None) -> Json:
        url = f"/v4/spreadsheets/{quote(self.spreadsheet, safe='')}{path}"
        content = json.dumps(body).encode() if body else b""
        status, reply = self.sheets.handle(method, url, content, owner=True)
        answer: Json = json.loads(reply)
        if status != 200:
            raise UserError(_WHICH_REQUEST.sub("", answer["error"]["message"]))
        return answer


def _escaped(title: str) -> str:
    return quote(ranges.quoted(title), safe="")
