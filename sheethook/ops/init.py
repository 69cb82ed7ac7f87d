"""Makes a first configuration, from a provider's name, a sample event or a tab's headers."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomlkit

from sheethook.config.load import parse
from sheethook.config.mistakes import suggest
from sheethook.config.schema import Source
from sheethook.errors import UserError
from sheethook.files import grid
from sheethook.intake import deliveries
from sheethook.ops import payloads, recipes, starters
from sheethook.ops.config_file import ConfigFile, standing_alone, verified
from sheethook.ops.ready_made import FORM_BUILDERS, STARTERS, Starter, TableSettings
from sheethook.ops.user_files import opened
from sheethook.senders.bodies import Unreadable
from sheethook.senders.catalog import PROVIDERS
from sheethook.senders.http_messages import Request
from sheethook.senders.provider import without
from sheethook.values.expressions import Event, ExpressionFailed


@dataclass(frozen=True)
class Draft:
    """A configuration of one source and one table, which is not written yet."""

    spreadsheet: str
    name: str  # of the source
    source: dict[str, str]  # its settings
    starter: Starter
    sample: dict[str, Any] | None
    warnings: tuple[str, ...] = ()  # what the owner should check in it

    @property
    def provider(self) -> str:
        return self.source["provider"]

    @property
    def id_expression(self) -> str:
        """Where an event has its id, or "" if it has none."""
        return str(self.source.get("id") or PROVIDERS[self.provider].id or "")


@dataclass(frozen=True)
class Tab:
    """A tab that is in use, whose headers are to be the table's columns."""

    spreadsheet: str
    title: str
    headers: list[str]


def provider_and_sample(start: str, sample: Path | None) -> tuple[str, Path | None]:
    """Take `start` for a provider's name, or else for a sample from a sender that uses a token."""
    if start in PROVIDERS:
        return start, sample
    is_file = start == "-" or Path(start).is_file()
    if sample or not is_file:
        advice = suggest(start, [*PROVIDERS, *recipes.NAMES])
        raise UserError(f"{start} is not a provider, a recipe or a file. {advice}")
    return "token", Path(start)


def first_event(provider: str, sample: Path, content_type: str) -> dict[str, Any]:
    """Return the event in a sample file, or the first of them."""
    source = Source(provider=provider)
    request = Request("", {"content-type": content_type}, payloads.read(sample))
    try:
        delivery = deliveries.read(source, deliveries.inflated(request), ())
        with suppress(deliveries.NoBatch):  # the sample is one event, without its envelope
            delivery = deliveries.unwrapped(source, delivery, ())
    except Unreadable as error:
        raise UserError(f"{sample}: {error}.") from None
    body = delivery.body
    event = body[0] if isinstance(body, list) and body else body
    if not isinstance(event, dict):
        raise UserError(f"{sample} must hold an event as an object, or an array of them.")
    return event


def new_draft(
    provider: str,
    sample: dict[str, Any] | None,
    spreadsheet: str,
    name: str | None,
    event_id: str | None,
) -> Draft:
    """Return the provider's ready-made table, fitted to the sample if there is one."""
    if not name:
        name = "events" if provider in ("token", "hmac") else provider
    source = _source(provider, name, event_id or _guess_id(provider, sample))
    draft = Draft(spreadsheet, name, source, STARTERS.get(provider, Starter()), sample)
    sender = PROVIDERS[provider]
    if sample is None or sender.answers(Event(sample, {}, 0)) is not None:
        return draft
    public = without(sample, sender.private_fields)
    return replace(draft, starter=starters.from_sample(provider, public, draft.id_expression))


def tab_from_file(spreadsheet: str, title: str, file: Path) -> Tab:
    """Read a tab's headers from its download as CSV."""
    with opened(file) as stream:
        return Tab(spreadsheet, title, grid.read(stream).header)


def fitted_to_tab(draft: Draft, tab: Tab) -> Draft:
    """Return the draft with its table under this tab's headers, and with what needs checking."""
    starter = draft.starter
    if draft.provider in FORM_BUILDERS:
        starter = Starter(table=starter.table | starters.from_questions(tab.headers))
    offered = starters.with_id_column(starter, tab.headers, draft.id_expression)
    table, unmatched = starters.from_headers(tab.headers, offered)
    warnings = []
    if unmatched:
        warnings.append(f"No field matches these, so they are left alone: {', '.join(unmatched)}")
    if "columns" not in offered:
        warnings.append(
            "Each expression is a guess from its header. Check them, or give a --sample."
        )
    if table.get("key") == starter.key_by_event:
        warnings.append(
            f"The tab has ids only of events, so two events for one {starter.table['key']} make "
            "two rows. To have one, add a column of those ids, and set id_column and key."
        )
    elif "key" in table:
        warnings.append(
            f"An old row is known only if its {table['id_column']} holds {table['key']}."
        )
    fitted = replace(starter, title=tab.title, table=table)
    return replace(draft, spreadsheet=tab.spreadsheet, starter=fitted, warnings=tuple(warnings))


def with_free_title(draft: Draft, file: ConfigFile) -> Draft:
    """Return the draft with a title that none of the file's tabs has."""
    title = file.free_title(draft.starter.title, draft.name)
    return replace(draft, starter=replace(draft.starter, title=title))


def write(draft: Draft, file: ConfigFile) -> None:
    """Write the draft to a file, unless it would not work."""
    sections = _sections(draft)
    [source] = verified(standing_alone(sections, draft.spreadsheet), file.path).sources.values()
    _require_id(source, draft.sample)
    file.write(sections, draft.spreadsheet)


def leaves_sample_out(draft: Draft) -> bool:
    """Tell whether the `where` of the draft's table refuses its sample."""
    if draft.sample is None:
        return False
    [table] = parse(standing_alone(_sections(draft), draft.spreadsheet)).tables.values()
    return table.where is not None and not table.where.holds(Event(draft.sample, {}, 0))


def _guess_id(provider: str, sample: dict[str, Any] | None) -> str | None:
    """Return an expression for the event's id, or None if the provider needs none."""
    if PROVIDERS[provider].id or provider == "form":
        return None
    if sample is None:
        return "event_id"
    if found := starters.id_field(sample):
        return found
    raise UserError(
        "No field looks like the event's id. Name it with --id, as in --id ref. If there is none, "
        "run init without the sample, and put dedupe_seconds in place of id."
    )


def _source(provider: str, name: str, event_id: str | None) -> dict[str, str]:
    """Return the settings of the source."""
    if provider == "form":
        return {"provider": provider, "origins": "https://example.com"}
    variable = recipes.variable_prefix(name) + "SECRET"
    source = {"provider": provider, "secret_env": variable}
    if event_id:
        source["id"] = event_id
    if provider == "hmac":
        source["header"] = "X-Signature"
    return source


def _sections(draft: Draft) -> str:
    """Return the text of the source and its table, with each column on one line."""
    table: TableSettings = {"source": draft.name, **draft.starter.table}
    columns = tomlkit.table()
    for header, column in table.get("columns", {}).items():
        if isinstance(column, dict):
            inline = tomlkit.inline_table()
            inline.update(column)
            column = inline
        columns[header] = column
    if columns:
        table["columns"] = columns
    document = {
        "sources": {draft.name: draft.source},
        "tables": {draft.starter.title: table},
    }
    return tomlkit.dumps(document).encode(errors="replace").decode()


def _require_id(source: Source, sample: dict[str, Any] | None) -> None:
    """Raise a UserError if the source finds no id in the sample."""
    if sample is None or source.id is None or source.id.headers:
        return
    try:
        found = source.identity.evaluate(Event(sample, {}, 0))
    except ExpressionFailed as error:
        raise UserError(f"Nothing was written, because it would not work:\n{error}") from None
    if found is None:
        raise UserError(f"The sample has no {source.id}. Name the event's id with --id.")
