"""What a valid configuration would do."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sheethook.config import message_hints, table_hints
from sheethook.config.blanks import blanks_in
from sheethook.config.schema import Config
from sheethook.config.tables import Table
from sheethook.engine import kinds
from sheethook.ops.target import deployment_record, dev_record

if TYPE_CHECKING:
    from sheethook.ops.adoption import ExistingTab, NewTab


@dataclass(frozen=True)
class TablePlan:
    """A table's tab and headers, and what would happen to that tab, if it could be seen."""

    tab: str
    columns: list[str]
    adoption: "NewTab | ExistingTab | None" = None
    words: list[str] = field(default_factory=list)  # the adoption, in sentences


@dataclass(frozen=True)
class SourcePlan:
    """Where a source's events go, and whether this shell has its secret."""

    provider: str
    is_polled: bool
    spreadsheet: str
    secret_env: Sequence[str]
    secret_set: bool
    tables: dict[str, TablePlan]
    messages: dict[str, str]  # by name, where each goes


@dataclass(frozen=True)
class Findings:
    """What `sheethook check` reports about a valid configuration."""

    sources: dict[str, SourcePlan]
    jobs: list[str]
    tabs_unseen: str | None  # the reason, if some tabs could not be looked at
    hints: list[str]  # on settings that are valid, and may not do what was meant


@dataclass(frozen=True)
class SeenTabs:
    """The plans of the tables whose spreadsheets the worker has looked at."""

    plans: dict[str, TablePlan]  # by table
    why_not_all: str | None = None


NO_WORKER = SeenTabs({}, "That needs a deployment, or sheethook dev and --local.")


def has_stored_state() -> bool:
    """Return whether this folder has a dev stack or a deployment to compare with."""
    return dev_record().parent.exists() or deployment_record().exists()


def check(config: Config, seen: SeenTabs) -> Findings:
    """Describe the configuration."""
    sources = {name: _source_plan(config, name, seen) for name in config.sources}
    hints = setting_hints(config)
    for variable, section in config.job_secrets.items():
        if not os.environ.get(variable, "").strip():
            hints.append(f"{variable} is not set in this shell, and {section} needs it.")
    return Findings(sources, _jobs(config), seen.why_not_all, hints)


def setting_hints(config: Config) -> list[str]:
    """Return the hints that follow from the file alone, whatever this shell has."""
    hints = table_hints.hints(config) + message_hints.hints(config)
    if unfilled := blanks(config):
        hints.append(f"Fill in {', '.join(unfilled)}. Until then, the API is not called.")
    return hints


def blanks(config: Config) -> list[str]:
    """Return the blanks of recipes that are still to be filled in."""
    polls = [source.poll for source in config.sources.values()]
    return blanks_in(*config.auth.values(), *polls)


def _jobs(config: Config) -> list[str]:
    """Return the long jobs, without the dry runs, and without the import that every table has."""
    imports = {kinds.import_job(table) for table in config.tables}
    jobs = []
    for name, job in kinds.configured(config).items():
        if job.kind.listed and not job.dry_run and name not in imports:
            jobs.append(name)
    return jobs


def _source_plan(config: Config, name: str, seen: SeenTabs) -> SourcePlan:
    source = config.sources[name]
    return SourcePlan(
        provider=source.provider,
        is_polled=source.poll is not None,
        spreadsheet=config.spreadsheet_of(name),
        secret_env=source.secret_env,
        secret_set=not source.secret_env or bool(source.secrets(os.environ)),
        tables=_table_plans(config, name, seen),
        messages={title: message.address for title, message in source.messages.items()},
    )


def _table_plans(config: Config, source: str, seen: SeenTabs) -> dict[str, TablePlan]:
    """Return a plan under the name of each table of the source. Merged ones have the same."""
    plans = {}
    for table in config.tables_of(source):
        for reader in table.readers:
            if reader.source == source:
                plans[reader.name] = seen.plans.get(table.name) or unseen_plan(table)
    return plans


def unseen_plan(table: Table) -> TablePlan:
    """Return what can be said of a table without a look at its tab."""
    columns = [column.header for column in table.all_fields]
    if not table.columns:
        columns.append("(one column a field)")
    return TablePlan(table.label, columns)
