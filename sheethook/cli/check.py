"""sheethook check"""

from dataclasses import asdict
from typing import Any

from sheethook.cli.output import AsJson, Local, say_json
from sheethook.config import file_tables
from sheethook.config.load import config_path
from sheethook.config.schema import Config
from sheethook.ops import check as checking
from sheethook.ops.check import Findings, SeenTabs, SourcePlan, TablePlan
from sheethook.ops.configuration import configuration
from sheethook.terminal import say


def check(local: Local = False, as_json: AsJson = False) -> None:
    """Validate the configuration, and show what goes where, and what existing tabs would get.

    Example: sheethook check
    """
    config = configuration(strict=True)
    findings = checking.check(config, _compare_with_stored(config, local=local))
    if as_json:
        say_json(_as_json(findings))
    else:
        _show(findings)


def _compare_with_stored(config: Config, *, local: bool) -> SeenTabs:
    if not checking.has_stored_state():
        return checking.NO_WORKER
    # Google's clients load slowly, and a configuration alone has no need of them.
    from sheethook.local import saved
    from sheethook.ops import check_stored

    return check_stored.compare(config, saved.database, local=local)


def _as_json(findings: Findings) -> dict[str, Any]:
    content = asdict(findings)
    for name, source in findings.sources.items():
        tables = {title: _table_as_json(table) for title, table in source.tables.items()}
        content["sources"][name]["tables"] = tables
    return content


def _table_as_json(table: TablePlan) -> dict[str, Any]:
    content: dict[str, Any] = {"tab": table.tab, "columns": table.columns}
    if table.adoption:
        content["adoption"] = asdict(table.adoption) | {"words": table.words}
    return content


def _way_in(name: str, source: SourcePlan) -> str:
    if name == file_tables.SOURCE:
        return "Imported files"
    if source.provider:
        return f"POST /hooks/{name} ({source.provider})"
    return f"Poll {name}" if source.is_polled else f"Records that a job emits as {name}"


def _show(findings: Findings) -> None:
    for name, source in findings.sources.items():
        way_in = _way_in(name, source)
        say(f"{way_in} to {source.spreadsheet}" if source.tables else way_in, "bold")
        for table in source.tables.values():
            say(f"  {table.tab}: {', '.join(table.columns)}")
            for line in table.words:
                say(f"    {line}")
        for title, address in source.messages.items():
            say(f"  Message {title}, to {address}")
        if not source.secret_set:
            say(f"  {' or '.join(source.secret_env)} is not set in this shell", "yellow")
    say(f"Jobs: {', '.join(findings.jobs)}")
    for hint in findings.hints:
        say(hint, "yellow")
    if findings.tabs_unseen:
        say(f"Existing tabs were not looked at. {findings.tabs_unseen}", "yellow")
    say(f"{config_path()} is valid.", "green")
