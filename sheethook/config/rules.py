"""The checks that span several settings."""

from collections.abc import Iterator
from pathlib import Path

from sheethook.config import (
    archive_rules,
    column_rules,
    expression_rules,
    fetch_rules,
    import_rules,
    job_rules,
    message_rules,
    poll_rules,
    source_rules,
    table_rules,
)
from sheethook.config.mistakes import Mistake, Place, credentials, suggest
from sheethook.config.schema import Config, Source
from sheethook.senders.catalog import PROVIDERS

# The settings of a source that only some providers take, with those providers.
_ONLY_FOR = {
    ("header",): ("hmac", "token"),
    ("algorithm", "encoding", "prefix"): ("hmac",),
    ("allow_get",): ("token",),
    ("origins", "redirect", "honeypot", "max_bytes", "per_hour"): ("form",),
}


def mistakes(config: Config, folder: Path) -> Iterator[Mistake]:
    """Yield every mistake in a configuration whose settings are each valid by themselves."""
    if not (config.sources or config.pushes or config.summaries or config.jobs):
        yield Mistake(("sources",), "is required, unless the file has a push, a summary or a job")
    for name, source in config.sources.items():
        yield from _source(config, name, source)
    in_tables: list[Mistake] = []
    for table in config.tables.values():
        in_tables += table_rules.mistakes(config, table)
    yield from in_tables
    if not in_tables:  # these count on sound tables
        yield from expression_rules.mistakes(config)
        yield from fetch_rules.mistakes(config)
        yield from column_rules.mistakes(config)
        yield from import_rules.mistakes(config)
        yield from archive_rules.mistakes(config)
        yield from _summaries(config)
    yield from _generated_tabs(config)
    yield from job_rules.mistakes(config, folder)
    yield from message_rules.mistakes(config)


def doubts(config: Config) -> Iterator[Mistake]:
    """Yield the likely mistakes that only the sheet could show to be right.

    Only `sheethook check` refuses these.
    """
    from sheethook.config import summary_columns  # which the functions' cold start does not need

    for name in config.summaries:
        yield from summary_columns.doubts(config, name)


def _summaries(config: Config) -> Iterator[Mistake]:
    if not config.summaries:
        return
    from sheethook.config import summary_rules  # which would slow every other cold start

    for name in config.summaries:
        yield from summary_rules.mistakes(config, name)


def _generated_tabs(config: Config) -> Iterator[Mistake]:
    """Yield a mistake for each title that is taken. Sheets compares titles regardless of case."""
    taken: set[tuple[str, str]] = set()
    for name, summary in config.summaries.items():
        tab = (config.spreadsheet_for(summary.tab, summary.spreadsheet), name.casefold())
        if tab in taken:
            yield Mistake(("summaries", name), "is the name of another summary's tab")
        taken.add(tab)
    if title := config.status_tab:
        has_summary = any(title.casefold() == name for _, name in taken)
        if has_summary or config.tables_on(title):
            yield Mistake(("status_tab",), "is the name of another tab")


def _source(config: Config, name: str, source: Source) -> Iterator[Mistake]:
    place = ("sources", name)
    if not source.provider:
        yield from poll_rules.without_provider(config, place, source)
    elif source.provider in PROVIDERS:
        yield from _webhooks(config, name, source)
    else:
        message = f"no such provider. {suggest(source.provider, PROVIDERS)}"
        yield Mistake((*place, "provider"), message)
        return
    if source.messages and not config.tables_of(name):
        return
    if not config.spreadsheet_of(name):
        yield Mistake(place, "has no spreadsheet: set one here, or at the top of the file")
    if not config.tables_of(name):
        yield Mistake(place, f'feeds no table: add [tables.NAME] with source = "{name}"')


def _webhooks(config: Config, name: str, source: Source) -> Iterator[Mistake]:
    """Yield the mistakes in how a source takes its provider's requests."""
    place = ("sources", name)
    yield from _identity(place, source)
    if source.is_public:
        yield from _form(config, name, source)
    elif not source.secret_env:
        yield Mistake((*place, "secret_env"), "is required")
    if source.provider == "hmac" and not source.header:
        yield Mistake(place, 'needs the header that holds the signature: header = "X-Signature"')
    yield from _settings_of_other_providers(place, source)
    yield from source_rules.mistakes(config, name)


def _settings_of_other_providers(place: Place, source: Source) -> Iterator[Mistake]:
    for settings, providers in _ONLY_FOR.items():
        if source.provider in providers:
            continue
        names = " or ".join(f'"{provider}"' for provider in providers)
        for setting in settings:
            if setting in source.model_fields_set:
                yield Mistake((*place, setting), f"applies only to provider = {names}")


def _identity(place: Place, source: Source) -> Iterator[Mistake]:
    """Yield the mistakes in how the source tells a repeat from a new event."""
    if source.id and source.dedupe_seconds is not None:
        yield Mistake((*place, "dedupe_seconds"), "is only for a sender whose events have no id")
    elif not (source.id or source.sender.id) and source.repeat_seconds is None:
        message = (
            'needs an id: say where each event has its own, as in id = "event_id". If there is '
            "none, set dedupe_seconds: for how long an identical body is a repeat, or 0 to keep "
            "every delivery"
        )
        yield Mistake(place, message)
    yield from credentials((*place, "id"), source.id, source)


def _form(config: Config, name: str, source: Source) -> Iterator[Mistake]:
    """Yield the mistakes in a source that anyone can post to."""
    place = ("sources", name)
    if not source.origins:
        yield Mistake(place, 'needs the sites that may post: origins = ["https://example.com"]')
    for setting in {"secret_env", "id"} & source.model_fields_set:
        yield Mistake((*place, setting), "does not apply to a form, which is public")
    for table in config.tables_of(name):
        if not table.columns:
            message = "needs its columns named, or a stranger could add columns through the form"
            yield Mistake(("tables", table.name), message)
