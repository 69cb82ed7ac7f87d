"""What a job of your own can use. Nothing else in the package is meant to be imported.

    def step(job: Job, cursor: Cursor) -> Cursor | None

A step does one block, of well under two minutes, and returns where to go on from, or None at the
end. After a crash it is called again with the same cursor, so it must be safe to repeat.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from typing import Any

from sheethook import exact_json
from sheethook.apis.request import Request
from sheethook.cloud.http import Response
from sheethook.config.requests import URL_PATTERN, RequestSettings
from sheethook.engine.backlog import Backlog
from sheethook.engine.context import JobContext
from sheethook.engine.job import Cursor
from sheethook.engine.job_state import StepState
from sheethook.engine.kinds import custom_job
from sheethook.errors import InDoubt, NeedsPerson, TryLater
from sheethook.sheet.escaping import id_cell
from sheethook.sheet.kept_keys import KeptKeys
from sheethook.sheet.records import describe_errors
from sheethook.sheet.tab_reader import TabReader
from sheethook.sheet.time_zone import zone_of
from sheethook.sheet.writer import WriterSession
from sheethook.store.plans import Insert, Plan
from sheethook.store.reports import Item, Report
from sheethook.tables.scrambled_tabs import refuse_scrambled
from sheethook.values import cells, fields

__all__ = ["Cursor", "Http", "InDoubt", "Job", "Response", "Row", "Stop", "TryLater"]

Row = Mapping[str, Any]  # by header


class Stop(NeedsPerson):
    """Ends the run as failed, with a message for the owner. The message is logged."""

    def __init__(self, message: str) -> None:
        super().__init__("job_stopped", message)


class Http:
    """A job's requests to other APIs."""

    def __init__(self, context: JobContext) -> None:
        self._apis = context.apis

    def request(
        self,
        method: str,
        url: str,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        json: Any = None,
        form: Mapping[str, Any] | None = None,
        auth: str | None = None,
        repeatable: bool = True,
    ) -> Response:
        """Send a request, signed in as the `[auth.NAME]` that `auth` names, and return its answer.

        Throttling, 5xx and network errors are retried, and raise TryLater if they persist. A
        request that is not `repeatable`, and may have had its effect, raises InDoubt instead.
        """
        if json is not None and form is not None:
            raise Stop("A request takes only one of json and form.")
        if auth is not None and auth not in self._apis.auth:
            raise Stop(f"The configuration has no [auth.{auth}].")
        if auth is not None and not re.fullmatch(URL_PATTERN, url, re.ASCII):
            raise Stop("A request with auth needs an https:// address, with no spaces or # in it.")
        body = json if form is None else dict(form)
        request = Request(method, url, params or {}, headers or {}, body, is_form=form is not None)
        return self._apis.client(RequestSettings(auth=auth)).send(request, repeatable=repeatable)


class Job:
    """What a step is given: its settings and secrets, HTTP, and the spreadsheet's rows."""

    def __init__(
        self,
        context: JobContext,
        name: str,
        deadline: float,
        state: StepState,
        backlog: Backlog,
        keys: KeptKeys,
    ) -> None:
        self._keys = keys
        self._state = state
        self._backlog = backlog
        self._context = context
        self._deadline = deadline
        self._name = custom_job(name)
        self._section = context.config.jobs[name]
        self.settings: Mapping[str, Any] = self._section.settings
        self.http = Http(context)
        self.counts: Counter[str] = Counter()  # what you add shows in `sheethook jobs`

    @property
    def state(self) -> dict[str, Any]:
        """What the job remembers between runs. Changes to it are saved when the step returns."""
        return self._state.values

    def emit(self, source: str, records: Iterable[Mapping[str, Any]]) -> int:
        """Hand records to a source, as a backfill does. Return how many of them were new."""
        if source not in self._context.config.sources:
            raise Stop(f"The configuration has no source {source}.")
        items = exact_json.loads(exact_json.dumps(list(records), ascii_only=True))
        counts = self._backlog.store(self._context, source, items)
        self.counts.update(counts)
        return counts["accepted"]

    def secret(self, variable: str) -> str:
        """Return the value of a variable that the job's secret_env names."""
        if variable not in self._section.secret_env:
            raise Stop(f"Add {variable} to the job's secret_env.")
        return self._context.secret(variable)

    def rows(self, tab: str, *, key: str, after: str = "", limit: int = 200) -> dict[str, Row]:
        """Return the next rows, in the order of their keys as text, so that a sort skips none.

        A row with an error cell is left out, and named in the job's report.
        """
        sound: dict[str, Row] = {}
        held: dict[str, str] = {}
        refuse_scrambled(self._context, self._spreadsheet(tab), tab)
        with self._session(tab) as session:
            records = self._keys.for_next(session, tab, key, after, limit)
            if not after:
                for number, error in records.key_errors().items():
                    held[f"row {number + 1}"] = describe_errors({key: error})
            # A short block would look like the last one, so those left out are made up for.
            while len(sound) < limit:
                found = records.after(after, limit - len(sound))
                if not found:
                    break
                for one, (row, *others) in found.items():
                    if others:
                        raise Stop(f'Two rows of the tab "{tab}" have the same {key}.')
                    if row.errors:
                        held[one] = describe_errors(row.errors)
                    else:
                        sound[one] = row.values
                after = max(found)
        self._report_held(tab, held)
        return sound

    def _report_held(self, tab: str, held: Mapping[str, str]) -> None:
        if not held:
            return
        saved = self._context.checkpoints.read(self._name).state
        report = Report(self._context.db, self._name, saved.run, saved.started_at)
        report.add([Item(kind="held", tab=tab, id=one, detail=why) for one, why in held.items()])

    def append(self, tab: str, rows: Sequence[Row], *, key: str) -> int:
        """Add the rows whose keys the tab lacks, with any new tab or column. Return how many."""
        if self._context.config.tables_on(tab):
            raise Stop(f'A table adds the rows of "{tab}". Append to another tab.')
        given = _by_key([(row.get(key), row) for row in rows], key)
        columns = _fields_by_header(rows, key)
        with self._session(tab) as session:
            present = _keys_in(session, tab, key)
            new = []
            for row_key, row in given.items():
                if row_key not in present:
                    made = {columns[name].key: _cell(value, session) for name, value in row.items()}
                    made[fields.ID] = id_cell(row_key)
                    new.append(made)
            if new:
                insert = Insert(label=tab, tables=[], fields=list(columns.values()), rows=new)
                session.write(Plan(inserts=[insert]))
        return len(new)

    def update(self, tab: str, changes: Mapping[str, Row], *, key: str) -> int:
        """Set these cells, by key and header, over what they hold. Return the rows found."""
        rows = _by_key(changes.items(), key)
        with self._session(tab) as session:
            values = {}
            for row_key, row in rows.items():
                values[row_key] = {header: _cell(value, session) for header, value in row.items()}
            return len(self._keys.having(session, tab, key, set(values)).set(values))

    def _spreadsheet(self, tab: str) -> str:
        spreadsheet = self._context.config.spreadsheet_for(tab, self._section.spreadsheet)
        if not spreadsheet:
            raise Stop("The job has no spreadsheet. Set one in its section.")
        return spreadsheet

    @contextmanager
    def _session(self, tab: str) -> Iterator[WriterSession]:
        with self._context.writer.lease(self._spreadsheet(tab), self._deadline) as session:
            yield session


def _fields_by_header(rows: Sequence[Row], key: str) -> dict[str, fields.Field]:
    """Return a field for each header in these rows. The key's column holds the rows' ids."""
    columns = {}
    for row in rows:
        for header in row:
            columns[header] = fields.named(header)
    if key in columns:
        columns[key] = fields.Field(fields.ID, key)
    return columns


def _keys_in(session: WriterSession, tab: str, key: str) -> Container[str]:
    """Read the keys of the rows that a tab has, if it exists."""
    found = session.tab(tab, [])
    if found is None:
        return ()
    reader = TabReader.load(session, found, [fields.Field(fields.ID, key)])
    column = reader.tab.tags.get(fields.ID)
    if column is not None and fields.loose(reader.header_of(column)) != fields.loose(key):
        raise Stop(f'The rows of "{tab}" were appended under another key than {key}.')
    return reader.index()


def _by_key(rows: Iterable[tuple[object, Row]], key: str) -> dict[str, Row]:
    """Return the rows by their keys as text, unless one value would replace another."""
    by_key: dict[str, Row] = {}
    for given, row in rows:
        _check_distinct([key, *row])
        cells_given = {header: value for header, value in row.items() if header != key}
        earlier = by_key.setdefault(_key(given, key), row)
        if cells_given != {header: value for header, value in earlier.items() if header != key}:
            raise Stop(f"Two different rows that the job gave have the same {key}.")
    return by_key


def _check_distinct(headers: Iterable[str]) -> None:
    """Refuse two headers that would share a column."""
    spellings: dict[str, str] = {}
    for header in headers:
        first = spellings.setdefault(fields.loose(header), header)
        if first != header:
            raise Stop(
                f'The headers "{first}" and "{header}" differ only in case or spacing, so they '
                "would share a column. Rename one."
            )


def _key(value: object, header: str) -> str:
    found = exact_json.to_id(value)
    if found is None:
        raise Stop(
            f"Each row's {header} must be a whole number, or text of up to 1,000 characters."
        )
    return found


def _cell(value: Any, session: WriterSession) -> cells.Cell:
    """Return the cell for a Python value. A time is written in the spreadsheet's time zone."""
    if isinstance(value, datetime):
        return cells.datetime(value.isoformat(), zone_of(session))
    if isinstance(value, date):
        return cells.date(value.isoformat(), zone_of(session))
    if isinstance(value, float):
        return cells.untyped(exact_json.to_decimal(repr(value)))
    return cells.untyped(value)
