"""The Sheets API. Nothing here sends a request twice: only the writer knows when that is safe."""

import copy
import time
from collections.abc import Callable, Sequence
from typing import Any

import requests
from google.auth.exceptions import GoogleAuthError
from googleapiclient.errors import HttpError

from sheethook.cloud import google_api
from sheethook.errors import WORKERS_ACCOUNT, NeedsPerson, OutcomeUnknown, Refused, TryLater
from sheethook.logs import log

Json = dict[str, Any]
Send = Callable[[], Json]  # sends a request once, and returns its reply

MAX_RETRY_AFTER = 3600  # seconds
SLOW_SECONDS = 10  # a call that takes longer is logged, well before it would time out


class Sheets:
    """The calls that we make to Sheets. They raise our errors in place of the client's.

    A `fields` argument is a field mask, which names the parts of the spreadsheet to return.
    https://developers.google.com/sheets/api/guides/field-masks
    """

    def __init__(self, session: requests.Session, endpoint: str, timeout: float) -> None:
        self._api = google_api.service("sheets", "v4", session, endpoint, timeout).spreadsheets()
        self._values = self._api.values()
        self._metadata = self._api.developerMetadata()
        self._on_call: Callable[[bool], None] = lambda is_write: None
        self._sender: Callable[[str, Send], Json] = lambda method, send: send()

    def with_call_hook(self, on_call: Callable[[bool], None]) -> "Sheets":
        """Return a copy that calls `on_call` before each request, with whether that writes."""
        twin = copy.copy(self)
        twin._on_call = on_call
        return twin

    def with_sender(self, sender: Callable[[str, Send], Json]) -> "Sheets":
        """Return a copy that leaves each request to `sender`, which is also given its method."""
        twin = copy.copy(self)
        twin._sender = sender
        return twin

    def get(self, spreadsheet: str, fields: str) -> Json:
        return self._call(self._api.get(spreadsheetId=spreadsheet, fields=fields))

    def get_ranges(self, spreadsheet: str, filters: list[Json], fields: str) -> Json:
        """Return these fields of the spreadsheet, with the cells that the filters match."""
        if not filters:  # Sheets would return every cell of the spreadsheet
            return {}
        body = {"dataFilters": filters}
        return self._call(
            self._api.getByDataFilter(spreadsheetId=spreadsheet, body=body, fields=fields)
        )

    def update(
        self,
        spreadsheet: str,
        changes: list[Json],
        fields: str | None = None,
        ranges: Sequence[str] = (),
    ) -> Json:
        """Make all of the changes or none, and return these fields as the changes left them.

        With `ranges`, in A1 notation, the reply is about those parts of the spreadsheet alone.
        https://developers.google.com/workspace/sheets/api/guides/batch
        """
        body: Json = {"requests": changes}
        if fields:
            body |= {"includeSpreadsheetInResponse": True, "responseIncludeGridData": True}
        if ranges:
            body["responseRanges"] = list(ranges)
        mask = f"updatedSpreadsheet({fields})" if fields else "spreadsheetId"
        reply = self._call(self._api.batchUpdate(spreadsheetId=spreadsheet, body=body, fields=mask))
        if not reply:
            raise OutcomeUnknown("Sheets: an empty reply")
        return reply.get("updatedSpreadsheet") or {}

    def metadata_value(self, spreadsheet: str, metadata_id: int) -> str | None:
        """Return the value of the developer metadata with this id, or None if there is none."""
        found = self.metadata(spreadsheet, metadataId=metadata_id)
        return found[0].get("metadataValue", "") if found else None

    def metadata(self, spreadsheet: str, **lookup: object) -> list[Json]:
        """Return the developer metadata that a lookup matches.

        https://developers.google.com/workspace/sheets/api/guides/metadata
        """
        body = {"dataFilters": [{"developerMetadataLookup": lookup}]}
        reply = self._call(self._metadata.search(spreadsheetId=spreadsheet, body=body))
        return [found["developerMetadata"] for found in reply.get("matchedDeveloperMetadata", [])]

    def read(self, spreadsheet: str, filters: list[Json]) -> list[list[list[Any]]]:
        """Return the rows that each filter matches, unformatted, in the order of the filters."""
        if not filters:
            return []
        body = {"dataFilters": filters, "valueRenderOption": "UNFORMATTED_VALUE"}
        reply = self._call(self._values.batchGetByDataFilter(spreadsheetId=spreadsheet, body=body))
        rows_by_filter = {}
        for match in reply.get("valueRanges", []):
            for echoed in match["dataFilters"]:
                rows_by_filter[_identity(echoed)] = match["valueRange"].get("values", [])
        grids = []
        for data_filter in filters:
            rows = rows_by_filter.get(_identity(data_filter))
            # Only a lookup can match nothing. To take a lost range as empty would drop its tags.
            if rows is None and "gridRange" in data_filter:
                raise OutcomeUnknown("Sheets: a range is missing from the reply")
            grids.append(rows or [])
        return grids

    def write(self, spreadsheet: str, rows: list[tuple[Json, list[Any]]]) -> None:
        """Write each row where its filter matches. None skips a cell and "" clears it."""
        data = [{"dataFilter": where, "values": [values]} for where, values in rows]
        body = {"data": data, "valueInputOption": "RAW"}
        self._call(self._values.batchUpdateByDataFilter(spreadsheetId=spreadsheet, body=body))

    def _call(self, request: Any) -> Json:
        method = request.methodId.removeprefix("sheets.spreadsheets.")
        return self._sender(method, lambda: self._send(method, request))

    def _send(self, method: str, request: Any) -> Json:
        self._on_call("batchUpdate" in method)
        began = time.monotonic()
        try:
            return _execute(request)
        finally:
            seconds = time.monotonic() - began
            if seconds > SLOW_SECONDS:
                log.warning("sheets_slow", method=method, seconds=round(seconds, 1))


def _identity(data_filter: Json) -> frozenset[tuple[str, object]]:
    """Return a key that is equal for a filter and for Sheets' echo of it.

    Replies come in any order, and echo each filter with its zero fields left out.
    """
    inner = data_filter.get("gridRange") or data_filter.get("developerMetadataLookup") or {}
    return frozenset((name, value) for name, value in inner.items() if value)


def _execute(request: Any) -> Json:
    """Send a request once, and return its reply."""
    try:
        reply = request.execute(num_retries=0)
    except HttpError as error:
        raise _translate(error) from None
    except GoogleAuthError as error:  # raised before the request leaves
        raise TryLater(f"Sheets credentials: {type(error).__name__}") from None
    except (OSError, ValueError) as error:
        raise OutcomeUnknown(f"Sheets: {type(error).__name__}") from None
    if not isinstance(reply, dict):
        raise OutcomeUnknown("Sheets: an unreadable reply")
    return reply


def _translate(error: HttpError) -> Exception:
    """Return our error for a status, which tells whether the request may have had its effect.

    https://developers.google.com/sheets/api/troubleshoot-api-errors
    """
    status = error.status_code
    detail = str(error.reason)[:500]
    retry_after = error.resp.get("retry-after", "")
    after = min(int(retry_after), MAX_RETRY_AFTER) if retry_after.isdecimal() else 0
    if status in (400, 413):
        return Refused(detail)
    if status in (401, 429):  # 429 is the quota: https://developers.google.com/sheets/api/limits
        return TryLater(f"Sheets: {status}", after)
    if status == 403:
        fix = (
            f"Share the spreadsheet with {WORKERS_ACCOUNT} as an Editor, "
            "and check that the Google Sheets API is enabled in the project."
        )
        return NeedsPerson("sheet_denied", fix, detail)
    if status == 404:
        fix = (
            "No spreadsheet has this id. Correct it in the configuration. If the spreadsheet was "
            "deleted for good, name a new one."
        )
        return NeedsPerson("sheet_missing", fix, detail)
    return OutcomeUnknown(f"Sheets: {status}", after)
