"""The settings of sheethook.toml, each checked by itself."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from sheethook.config import merging, polls
from sheethook.config.auth import AuthSettings
from sheethook.config.fetches import FetchSettings
from sheethook.config.imports import DriveImportSettings
from sheethook.config.jobs import AlertSettings, BackfillSettings, CustomJobSettings, PushSettings
from sheethook.config.messages import MessageSettings
from sheethook.config.polls import PollSettings
from sheethook.config.requests import RequestSettings
from sheethook.config.setting_types import (
    ONE_OR_MORE,
    Expr,
    HeaderName,
    Label,
    Name,
    Origin,
    Section,
    SpreadsheetId,
    Variable,
    matching,
)
from sheethook.config.summaries import Summary
from sheethook.config.tables import Table
from sheethook.config.tuning import Tuning
from sheethook.digest import digest
from sheethook.senders.catalog import PROVIDERS, XERO_SIGNATURE
from sheethook.senders.provider import DELIVERY, Provider
from sheethook.senders.signatures import REPLAY_SECONDS, Hmac, Scheme, Token
from sheethook.values.expressions import Expression

DOUBLE_CLICK_SECONDS = 60  # for this long, the same post to a form is a repeat

_NO_SENDER = Provider(schemes=())  # of a source that is only polled

_BareUrl = Annotated[
    str | None, matching(r"https?://[\w.:-]+(/[^?#\s]*)?", "must be a URL with no query")
]
_WholeUrl = Annotated[
    str | None, matching(r"https?://[!-~]+", "must be a whole URL, in ASCII with no spaces")
]
_LabelOrOff = Annotated[Label | None, BeforeValidator(lambda given: given or None)]
_SectionName = Annotated[
    str, matching(r"(sources|tables)\..+", 'must be "sources.NAME" or "tables.NAME"')
]


def _is_unset(value: object) -> bool:
    """Return whether to leave a setting out of the fingerprint, which is older than it."""
    return not value


class Source(Section):
    """A `[sources.NAME]` section: a sender with an address of its own, a poll, or both."""

    provider: str = ""
    secret_env: Annotated[list[Variable], ONE_OR_MORE] = []
    id: Expr | None = None
    dedupe_seconds: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    events: Expr | None = Field(default=None, exclude_if=_is_unset)
    retry_fields: Annotated[list[Label], ONE_OR_MORE] = Field(default=[], exclude_if=_is_unset)
    allow_get: bool = Field(default=False, exclude_if=_is_unset)
    spreadsheet: SpreadsheetId | None = None
    public_url: _BareUrl = None
    header: HeaderName | None = None
    algorithm: Literal["sha1", "sha256", "sha384", "sha512"] = "sha256"
    encoding: Literal["hex", "base64"] = "hex"
    prefix: str | None = None
    backfill: BackfillSettings | None = None
    poll: PollSettings | None = None
    fetch: dict[Name, FetchSettings] = Field(default={}, exclude_if=lambda fetches: not fetches)
    quiet_hours: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    origins: Annotated[list[Origin], ONE_OR_MORE] = []
    redirect: _WholeUrl = None
    honeypot: Label = "_gotcha"
    max_bytes: int = Field(default=50_000, gt=0, le=1_000_000)
    per_hour: int = Field(default=300, gt=0)
    _named_fields: frozenset[str] = frozenset()  # the fields in its tables' expressions
    _messages: dict[str, MessageSettings] = {}

    @property
    def is_public(self) -> bool:
        """Whether anyone may post to it, with no secret."""
        return self.provider == "form"

    @property
    def repeat_seconds(self) -> float | None:
        """For how long the same body is the same event. None if events have ids of their own."""
        if self.is_public and self.dedupe_seconds is None:
            return DOUBLE_CLICK_SECONDS
        return self.dedupe_seconds

    @cached_property
    def messages(self) -> dict[str, MessageSettings]:
        """The messages that tell of its events, by name."""
        return self._messages

    @property
    def request_expressions(self) -> list[Expression]:
        """Every expression in its fetches and its messages."""
        expressions = []
        for fetch in self.fetch.values():
            expressions += [expression for _, expression in fetch.all_expressions()]
        for message in self._messages.values():
            expressions += [expression for _, expression in message.all_expressions()]
        return expressions

    @cached_property
    def sender(self) -> Provider:
        """The provider's record, fitted to this source's settings and tables."""
        sender = PROVIDERS.get(self.provider, _NO_SENDER).keeping(self._named_fields)
        if (self.header or "").lower() == XERO_SIGNATURE:  # it refuses any other replies
            xero = PROVIDERS["xero"]
            sender = replace(sender, reply=xero.reply, refusal=xero.refusal)
        if self.poll and self.poll.minor_units == "stripe":
            sender = replace(sender, exponents=PROVIDERS["stripe"].exponents)
        return sender.retrying_with(self.retry_fields)

    @cached_property
    def batch(self) -> Expression | None:
        """The expression that gives the events in a body, if they come in an envelope."""
        if self.events or not self.sender.events:
            return self.events
        return Expression(self.sender.events)

    @cached_property
    def methods(self) -> list[str]:
        """The HTTP methods with which an authentic request can come."""
        methods = ["POST"]
        if self.provider == "token":
            methods.append("HEAD")
        if self.allow_get:
            methods.append("GET")
        return methods

    @cached_property
    def takes_token(self) -> bool:
        """Whether a request can carry the secret itself."""
        return any(isinstance(scheme, Token) for scheme in self.schemes)

    @cached_property
    def identity(self) -> Expression:
        """The expression that gives an event's id."""
        if self.id:
            return self.id
        if self.sender.id and self.repeat_seconds is None:
            return Expression(self.sender.id)
        return Expression(f"header('{DELIVERY}')")

    @cached_property
    def record_id(self) -> Expression | None:
        """The expression that gives a polled record's id, if it has a poll and one is known."""
        if self.poll is None:
            return None
        if self.poll.id:
            return self.poll.id
        is_in_body = self.identity is self.id or self.identity.reads_body
        return self.identity if is_in_body and not self.identity.headers else None

    @cached_property
    def pull(self) -> BackfillSettings:
        """The backfill's settings, with the provider's built-in ones filled in."""
        return (self.backfill or BackfillSettings()).over(self.sender.backfill)

    @cached_property
    def schemes(self) -> list[Scheme]:
        """The ways to prove a request, of which any will do. The first is the one to sign with."""
        if self.provider == "token" and self.header:
            return [Token(self.header.lower()), *self.sender.schemes]
        if self.provider != "hmac":
            return [self._safe_from_replay(scheme) for scheme in self.sender.schemes]
        prefixes = ["", f"{self.algorithm}="] if self.prefix is None else [self.prefix]
        header = str(self.header).lower()
        return [Hmac((header,), self.algorithm, self.encoding, prefix) for prefix in prefixes]

    def _safe_from_replay(self, scheme: Scheme) -> Scheme:
        """Accept an old signature only for as long as its request would be a duplicate."""
        if not isinstance(scheme, Hmac) or not self.identity.headers:
            return scheme  # an id from the signed body is remembered for good
        remembered = max(self.repeat_seconds or 0, REPLAY_SECONDS)
        return replace(scheme, max_age=min(scheme.max_age, remembered))

    def url(self, receiver: str, name: str) -> str:
        """Return the address to give the sender, with a variable's name in place of any token."""
        token = f"?token=${self.secret_env[0]}" if self.sender.url_token else ""
        return f"{receiver}/hooks/{name}{token}"

    def secrets(self, environ: Mapping[str, str]) -> dict[str, str]:
        """Return the secrets that are set, by the name of their variable."""
        secrets = {}
        for name in self.secret_env:
            secret = environ.get(name, "").strip()  # `echo` leaves a line break after it
            if secret:
                secrets[name] = secret
        return secrets


class Config(Section):
    """The whole of sheethook.toml."""

    spreadsheet: SpreadsheetId | None = None
    sources: dict[Name, Source] = {}
    tables: dict[Label, Table] = {}
    summaries: dict[Label, Summary] = {}
    auth: dict[Name, AuthSettings] = {}
    pushes: dict[Name, PushSettings] = {}
    messages: dict[Name, MessageSettings] = Field(default={}, exclude_if=lambda given: not given)
    imports: dict[Name, DriveImportSettings] = Field(default={}, exclude_if=_is_unset)
    jobs: dict[Name, CustomJobSettings] = {}
    alerts: AlertSettings = AlertSettings()
    status_tab: _LabelOrOff = "sheethook status"
    retired: list[_SectionName] = []
    tuning: Tuning = Tuning()

    def model_post_init(self, context: object) -> None:
        """Tell each table its name, and each source its messages and named fields. Then merge."""
        self._follow_polls()
        for settings in self.imports.values():
            if settings.complete and settings.table in self.tables:
                self.tables[settings.table]._complete = True
        for name, table in self.tables.items():
            table._name = name
            if source := self.sources.get(table.source):
                for expression in table.expressions.values():
                    source._named_fields |= expression.fields
        for name, message in self.messages.items():
            if source := self.sources.get(message.source):
                source._messages[name] = message
        for source in self.sources.values():
            for expression in source.request_expressions:
                source._named_fields |= expression.fields
        self._merge_tables()

    def _follow_polls(self) -> None:
        """Put in the place of each polled source's table one that follows its records."""
        for name, table in self.tables.items():
            source = self.sources.get(table.source)
            if source and source.poll and source.record_id:
                self.tables[name] = polls.following(
                    table, source.poll, source.record_id, webhooks=bool(source.provider)
                )

    def _merge_tables(self) -> None:
        """Put one table in the place of each tab's tables that say `merge`."""
        for table in list(self.tables.values()):
            if not (table.merge and table.name in self.tables and table.source in self.sources):
                continue
            parts = [other for other in self.sharing_tab_with(table) if other.merge]
            for part in parts:
                part._sender = self.sources[part.source].sender
            for part in parts[1:]:
                del self.tables[part.name]
            self.tables[table.name] = merging.joined(parts)

    def table_named(self, name: str) -> Table | None:
        """Return the table of this name, or the merged table that it is a part of."""
        for table in self.tables.values():
            if any(reader.name == name for reader in table.readers):
                return table
        return None

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all the settings. It is stored, so their serialised form must not change."""
        settings = self.model_dump_json()
        for table in self.tables.values():
            for part in table.parts:
                settings += part.name + part.model_dump_json()
        return digest(settings)

    def spreadsheet_of(self, source: str) -> str:
        """Return the id of the spreadsheet that a source's rows go to, or "" if none is set."""
        return self.sources[source].spreadsheet or self.spreadsheet or ""

    def spreadsheet_for(self, tab: str, given: str | None) -> str:
        """Return the spreadsheet of a tab that a job names, or "" if none is set.

        That is the one given, else that of a table on the tab, else the one at the top of the file.
        Where tables in several spreadsheets have such a tab, the one at the top is preferred.
        """
        if given:
            return given
        of_tables = [self.spreadsheet_of(table.source) for table in self.tables_on(tab)]
        if of_tables and self.spreadsheet not in of_tables:
            return of_tables[0]
        return self.spreadsheet or ""

    def tables_on(self, tab: str, spreadsheet: str | None = None) -> list[Table]:
        """Return the tables that write a tab, in this spreadsheet or else in any.

        Sheets compares tab titles regardless of case.
        """
        tables = []
        for table in self.tables.values():
            if table.source not in self.sources or table.label.casefold() != tab.casefold():
                continue
            if spreadsheet is None or spreadsheet == self.spreadsheet_of(table.source):
                tables.append(table)
        return tables

    @property
    def spreadsheets(self) -> list[str]:
        """The id of every spreadsheet that a source or a job uses."""
        named = [self.spreadsheet_of(source) for source in self.sources]
        for push in self.pushes.values():
            named.append(self.spreadsheet_for(push.tab, push.spreadsheet))
        for summary in self.summaries.values():
            named.append(self.spreadsheet_for(summary.tab, summary.spreadsheet))
        for job in self.jobs.values():
            named.append(job.spreadsheet or self.spreadsheet or "")
        return [spreadsheet for spreadsheet in _distinct(named) if spreadsheet]

    @property
    def archived_tables(self) -> list[Table]:
        """The first table of each tab that has `archive`."""
        tables = [table for table in self.tables.values() if table.archive]
        return [table for table in tables if self.sharing_tab_with(table)[0] is table]

    @property
    def archives(self) -> list[str]:
        """The id of every spreadsheet that is listed to take old rows."""
        listed = []
        for table in self.tables.values():
            listed += table.archive.to if table.archive else []
        return _distinct(listed)

    @property
    def all_spreadsheets(self) -> list[str]:
        """The id of every spreadsheet that the worker must be able to edit."""
        return [*self.spreadsheets, *self.archives]

    @property
    def status_spreadsheets(self) -> list[str]:
        """The id of each spreadsheet that gets a status tab."""
        if not self.status_tab:
            return []
        if not self.sources:
            return self.spreadsheets
        named = _distinct([self.spreadsheet_of(source) for source in self.sources])
        return [spreadsheet for spreadsheet in named if spreadsheet]

    @property
    def requests(self) -> dict[str, RequestSettings]:
        """The settings of every request to another API, by the name of their section."""
        requests: dict[str, RequestSettings] = {}
        for name, source in self.sources.items():
            requests[f"sources.{name}.backfill"] = source.pull
            for fetch, settings in source.fetch.items():
                requests[f"sources.{name}.fetch.{fetch}"] = settings
            if source.poll:
                requests[f"sources.{name}.poll"] = source.poll
        for name, push in self.pushes.items():
            requests[f"pushes.{name}"] = push
        for name, message in self.messages.items():
            requests[f"messages.{name}"] = message
        return requests

    @property
    def job_secrets(self) -> dict[str, str]:
        """The variables that the worker needs, each with a section that names it."""
        sections = {}
        for section, request in self.requests.items():
            for variable in request.variables:
                sections[variable] = section
        for name, auth in self.auth.items():
            for variable in auth.variables:
                sections[variable] = f"auth.{name}"
        for name, job in self.jobs.items():
            for variable in job.secret_env:
                sections[variable] = f"jobs.{name}"
        if self.alerts.webhook_env:
            sections[self.alerts.webhook_env] = "alerts"
        return sections

    @property
    def webhook_sources(self) -> dict[str, Source]:
        """The sources that have an address, by name."""
        return {name: source for name, source in self.sources.items() if source.provider}

    def tables_of(self, source: str) -> list[Table]:
        """Return the tables that a source feeds."""
        return [table for table in self.tables.values() if source in table.sources]

    def readers_of(self, source: str) -> list[Table]:
        """Return the tables that read a source's events, with each part of a merged one apart."""
        readers = []
        for table in self.tables.values():
            readers += [reader for reader in table.readers if reader.source == source]
        return readers

    def sharing_tab_with(self, table: Table) -> list[Table]:
        """Return the tables that write this table's tab, itself included."""
        return self.tables_on(table.label, self.spreadsheet_of(table.source))

    def headers_of(self, source: str) -> frozenset[str]:
        """Return the request headers that are stored with this source's events."""
        settings = self.sources[source]
        headers = settings.identity.headers.union(settings.sender.headers)
        for table in self.readers_of(source):
            for expression in table.expressions.values():
                headers |= expression.headers
        for expression in settings.request_expressions:
            headers |= expression.headers
        return headers


def _distinct(names: list[str]) -> list[str]:
    """Return the names in their order, each once."""
    return list(dict.fromkeys(names))
