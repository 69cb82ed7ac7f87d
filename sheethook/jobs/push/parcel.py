"""A row as a push sends it, and the digests that tell whether it has changed since."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sheethook import exact_json
from sheethook.apis.messaging import without_markup
from sheethook.apis.request import Request, shown_address
from sheethook.config.jobs import PushSettings
from sheethook.digest import digest
from sheethook.jobs.push.columns import Selection
from sheethook.sheet.records import Record
from sheethook.store.pushed import PushOutcome
from sheethook.values.expressions import Event
from sheethook.values.templates import Scope, Unfillable

SHOWN_BODY = 2_000  # characters, in a dry run


@dataclass(frozen=True)
class Parcel:
    """A row that is to go. If it has a `flaw`, its request and digests raise Unfillable."""

    key: str
    identity: str  # what its key counts as, so that retyping it is no change
    values: Record
    columns: Selection
    settings: PushSettings
    url: str = field(default="", repr=False)  # which says whether it goes to a chat, and to which

    @cached_property
    def request(self) -> Request:
        """Its request, without credentials."""
        whole_row = self._whole_row(self.values) if self.columns.whole else None
        return without_markup(self.settings, self._scope(self.values), self.url, whole_row)

    @property
    def shown(self) -> str:
        """Its method, address and body, as a dry run shows them."""
        request = self.request
        parts = [request.method, shown_address(self.settings, request)]
        if request.body is not None:
            parts.append((request.form or exact_json.dumps(request.body))[:SHOWN_BODY])
        return " ".join(parts)

    @property
    def content(self) -> str:
        """A digest of the whole body."""
        return _content(self.request.body)

    @cached_property
    def cells(self) -> dict[str, str]:
        """A digest of each filled cell that is sent, by its column's first name."""
        cells = {}
        for name, header in self.columns.sent.items():
            value = self.values.get(header)
            if value is not None:
                compared = self.identity if header == self.columns.key else exact_json.dumps(value)
                cells[name] = digest(self.identity, compared)[:16]
        return cells

    @cached_property
    def body(self) -> str:
        """A digest of what the setting `body` gives, or "" if there is none."""
        if not self.settings.body:
            return ""
        return self._digest(self._compared_scope.evaluate(self.settings.body))

    @cached_property
    def placeholders(self) -> str:
        """A digest of the placeholders' values, or "" if there are none."""
        values: list[Any] = []
        for _, template in self.settings.templates():
            values += map(self._compared_scope.value_of, template.placeholders)
        return self._digest(values) if values else ""

    @property
    def digests(self) -> tuple[dict[str, str], str, str]:
        """All that an outcome keeps, to tell a change by."""
        return self.cells, self.body, self.placeholders

    def flaw(self) -> str:
        """Return why no request can be made of it, or "" if one can."""
        try:
            _ = self.request, self.body, self.placeholders
        except Unfillable as error:
            return str(error)
        return ""

    def differs_from(self, known: PushOutcome) -> bool:
        """Say whether its request has changed. A column that is no longer sent changes nothing."""
        if known.placeholders and self.placeholders and known.placeholders != self.placeholders:
            return True
        if known.body:
            return known.body != self.body
        if self.body:  # the last request, if there was one, had the whole row
            return known.content != self.content
        if known.cells is None:
            return known.content not in self._released_contents()
        return any(known.cells.get(name) != self.cells.get(name) for name in self.columns.whole)

    def _released_contents(self) -> list[str]:
        """Return what release 17c7891 may have stored: the whole row, with any renamed status."""
        row = {name: self.values[header] for name, header in self.columns.defaults.items()}
        statuses = {header: self.values[header] for header in self.columns.renamed_statuses}
        return [_content(row), _content(row | statuses)]

    @cached_property
    def _compared_scope(self) -> Scope:
        """What the request is made from, with the key in the form that its spellings share."""
        if isinstance(self.values[self.columns.key], str):
            return self._scope(self.values | {self.columns.key: self.identity})
        return self._scope(self.values)

    def _scope(self, values: Record) -> Scope:
        """Return what templates and a body can see, which is no more than is to be sent."""
        named = {name: values.get(header) for name, header in self.columns.named.items()}
        return Scope(Event(self._whole_row(values) | named, {}, 0), named)

    def _whole_row(self, values: Record) -> Record:
        return {header: values.get(header) for header in self.columns.whole.values()}

    def _digest(self, value: Any) -> str:
        return digest(self.identity, exact_json.dumps(value, sort_keys=True))[:16]


def _content(body: Any) -> str:
    """Return a digest of a body without its empty fields."""
    if isinstance(body, Mapping):
        body = {name: value for name, value in body.items() if value is not None}
    return digest(exact_json.dumps(body, sort_keys=True))[:32]
