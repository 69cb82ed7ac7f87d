"""Tries a write to each tab of a spreadsheet, in a batch that undoes itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from sheethook.cloud.sheets import Json
from sheethook.config.dashboards import generated_tabs
from sheethook.config.jobs import PushSettings
from sheethook.config.schema import Config
from sheethook.config.tables import Table
from sheethook.errors import WORKERS_ACCOUNT, NeedsPerson, Refused
from sheethook.jobs.doctor.findings import Check, failure_as_finding
from sheethook.sheet import batch_requests, generated, typed_tables
from sheethook.sheet.batch_requests import ID_LIMIT
from sheethook.sheet.layout import MARKER, TRACE, Layout, Tab
from sheethook.sheet.placement import Placement
from sheethook.sheet.sheet_reader import SheetReader
from sheethook.sheet.writer import WriterSession, refused_for_good
from sheethook.store.doctor import Finding
from sheethook.store.plans import Insert, Plan
from sheethook.tables.looks import looks_of
from sheethook.values import fields
from sheethook.values.cells import Cell
from sheethook.values.fields import Field

_NEW_FIELD = Field(fields.automatic_key("sheethook trial"), "sheethook trial")


class Trials:
    """The trials of one spreadsheet's tabs, under its lease."""

    def __init__(
        self, config: Config, spreadsheet: str, session: WriterSession, random: Random
    ) -> None:
        self._config = config
        self._spreadsheet = spreadsheet
        self._session = session
        self._random = random

    def run(self) -> list[Finding]:
        """Return a finding for each tab. They share one write, unless that is refused."""
        findings: list[Finding] = []
        inserts = list(self._generated_inserts())
        for tables in self._tables_by_tab():
            with failure_as_finding(Check("tab", tables[0].label), findings):
                inserts.append(self._table_insert(tables))
        for push in self._pushes_that_write():
            with failure_as_finding(Check("tab", push.tab), findings):
                inserts = self._with_push_columns(inserts, push)
        all_pass = self._refusal(inserts) is None
        for insert in inserts:
            check = Check("tab", insert.label)
            refusal = None if all_pass else self._diagnosis(insert)
            if refusal:
                findings.append(check.stopped_by(refusal))
            else:
                findings.append(check.passed("It takes a trial row."))
        return findings

    def _tables_by_tab(self) -> Iterator[list[Table]]:
        for table in self._config.tables.values():
            sharing = self._config.tables_on(table.label, self._spreadsheet)
            if sharing and sharing[0] is table:
                yield sharing

    def _table_insert(self, tables: list[Table]) -> Insert:
        """Return a row with a cell of the right kind in each column that these tables write."""
        label = tables[0].label
        names = [table.name for table in tables]
        tab = self._session.tab_as_it_is(label, names)
        row: dict[Field, Cell] = {}
        for table in tables:
            row |= _sample_row(table, tab)
        return _insert(label, names, tab, row)

    def _generated_inserts(self) -> Iterator[Insert]:
        """Yield a row for each summary, dashboard and status tab that has been made."""
        for name in sorted(generated_tabs(self._config, self._spreadsheet)):
            if tab := generated.find(self._session, name):
                row = {Field(key, ""): Cell("-") for key in tab.tags}
                yield _insert(tab.title, [], tab, row)

    def _pushes_that_write(self) -> Iterator[PushSettings]:
        for push in self._config.pushes.values():
            is_here = self._config.spreadsheet_for(push.tab, push.spreadsheet) == self._spreadsheet
            if is_here and (push.status_column or push.write_back):
                yield push

    def _with_push_columns(self, inserts: list[Insert], push: PushSettings) -> list[Insert]:
        """Return the inserts, with a cell in each column that a push writes. A tab has one."""
        headers = list(push.write_back)
        if push.status_column:
            headers.append(push.status_column)
        for position, insert in enumerate(inserts):
            if insert.label.casefold() == push.tab.casefold():
                return [*inserts[:position], _widened(insert, headers), *inserts[position + 1 :]]
        tab = self._session.tab_as_it_is(push.tab, [])
        if tab is None:  # the check of the push itself says so
            return inserts
        return [*inserts, _widened(_insert(push.tab, [], tab, {}), [push.key, *headers])]

    def _diagnosis(self, insert: Insert) -> NeedsPerson | None:
        """Return why a tab does not take its row, if it does not."""
        refusal = self._refusal([insert])
        if refusal is None or _NEW_FIELD not in insert.fields:
            return refusal
        present = [field for field in insert.fields if field != _NEW_FIELD]
        row = {field.key: insert.rows[0][field.key] for field in present}
        if self._refusal([insert.model_copy(update={"fields": present, "rows": [row]})]):
            return refusal
        fix = (
            "The tab takes rows, but not the column that an event with a new field needs. If its "
            f"header is protected, let {WORKERS_ACCOUNT} edit it, or list the table's columns."
        )
        return NeedsPerson(refusal.cause, fix, refusal.detail)

    def _refusal(self, inserts: list[Insert]) -> NeedsPerson | None:
        """Send one trial of these inserts, and return what stops it, if anything does."""
        if not inserts:
            return None
        session = self._session
        try:
            layout = session.read_layout()
            session.send_repeatable(requests(session.sheet_reader, layout, inserts, self._random))
        except Refused as refusal:
            return refused_for_good(refusal)
        except NeedsPerson as problem:
            return problem
        return None


def requests(
    reader: SheetReader, layout: Layout, inserts: list[Insert], random: Random
) -> list[Json]:
    """Return a trial that leaves nothing behind, even if it lands late. It mends nothing first.

    The writer's own trial leaves its marker and its traces, and may extend a Table.
    """
    placements: Sequence[Placement] = reader.place(
        layout, inserts, [], lambda _, filters: reader.read(filters)
    )
    placements = [replace(place, emptied=False) for place in placements]  # its tags are to stay
    marker = random.randrange(1, ID_LIMIT)
    token = random.randbytes(8).hex()
    plan = Plan(inserts=inserts, trial=True)
    earlier_traces = batch_requests.delete_metadata(metadataKey=TRACE)
    made = []
    traces = []
    for request in batch_requests.requests(plan, placements, marker, token, []):
        entry = request.get("createDeveloperMetadata", {}).get("developerMetadata", {})
        if entry.get("metadataKey") == TRACE:
            traces.append(entry["metadataValue"])
        if request != earlier_traces and "updateTable" not in request:
            made.append(request)
    for trace in traces:
        made.append(batch_requests.delete_metadata(metadataKey=TRACE, metadataValue=trace))
    made.append(batch_requests.delete_metadata(metadataKey=MARKER, metadataId=marker))
    return typed_tables.sparing(made, layout.typed_columns)


def _sample_row(table: Table, tab: Tab | None) -> dict[Field, Cell]:
    """Return a row of a table. With automatic columns, it has those of the tab and one more."""
    row = dict.fromkeys(table.all_fields, Cell("-"))
    looks = looks_of([table])
    for name, column in table.columns.items():
        field = table.fields[name]
        pattern = looks[field.key].format or looks[field.key].pattern
        if column.formula:
            row[field] = Cell(table.template(column.formula), pattern, formula=True)
        elif pattern:
            row[field] = Cell(0.0, pattern)
    if not table.columns:
        for key in filter(fields.is_automatic, tab.tags if tab else ()):
            row[Field(key, "")] = Cell("-")
        row[_NEW_FIELD] = Cell("-")
    return row


def _widened(insert: Insert, headers: list[str]) -> Insert:
    """Return the insert, with a cell under each of these headers that it lacks."""
    present = {fields.loose(field.header) for field in insert.fields}
    added = [fields.named(header) for header in headers if fields.loose(header) not in present]
    row = insert.rows[0] | {field.key: Cell("-") for field in added}
    return insert.model_copy(update={"fields": [*insert.fields, *added], "rows": [row]})


def _insert(label: str, tables: list[str], tab: Tab | None, row: dict[Field, Cell]) -> Insert:
    by_key = {field.key: cell for field, cell in row.items()}
    sheet_id = tab.sheet_id if tab else None
    return Insert(label=label, tables=tables, fields=list(row), rows=[by_key], sheet_id=sheet_id)
