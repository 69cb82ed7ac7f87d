"""The docs cover every command, setting, problem and log line, and their examples load."""

import re

import pytest

from sheethook.cli import app
from sheethook.config.auth import AuthSettings
from sheethook.config.imports import DriveImportSettings
from sheethook.config.jobs import (
    AlertSettings,
    BackfillSettings,
    CustomJobSettings,
    PushSettings,
)
from sheethook.config.load import load, parse
from sheethook.config.polls import PollSettings
from sheethook.config.requests import ListSettings, RequestSettings
from sheethook.config.schema import Config, Source
from sheethook.config.summaries import Summary
from sheethook.config.tables import Column, Table, Tiebreak
from sheethook.config.tuning import Tuning
from sheethook.senders.catalog import PROVIDERS
from tests.support.paths import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES += sorted(ROOT.glob("examples/*/README.md"))
SOURCE = "".join(path.read_text() for path in (ROOT / "sheethook").rglob("*.py"))
COMMANDS = {name: app.load_command(name) for name in app.COMMANDS}


def settings(*sections):
    return [field.alias or name for one in sections for name, field in one.model_fields.items()]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("commands", [f"sheethook {name}" for name in COMMANDS]),
        ("commands", [p.opts[0] for c in COMMANDS.values() for p in c.params if "--" in p.opts[0]]),
        ("configuration", settings(Config, Source, Table, Column, Tiebreak, Tuning, AlertSettings)),
        ("jobs", settings(CustomJobSettings)),
        ("requests", settings(ListSettings, AuthSettings)),
        ("backfill", set(settings(BackfillSettings)) - set(settings(ListSettings))),
        ("polls", set(settings(PollSettings)) - set(settings(ListSettings))),
        ("push", set(settings(PushSettings)) - set(settings(RequestSettings))),
        ("drive", settings(DriveImportSettings)),
        ("summaries", settings(Summary)),
        ("receiving", list(PROVIDERS)),
        ("problems", re.findall(r'log\.(?:info|warning|error)\(\s*"(\w+)"', SOURCE)),
    ],
    ids=[
        "commands",
        "options",
        "settings",
        "jobs",
        "requests",
        "backfill",
        "polls",
        "push",
        "drive",
        "summaries",
        "providers",
        "log actions",
    ],
)
def test_everything_is_documented(page, names):
    text = (ROOT / f"docs/{page}.md").read_text()
    assert names
    assert [name for name in names if not re.search(rf"`{name}[` ]", text)] == []


def test_the_runbook_has_one_entry_for_each_problem_and_no_other():
    runbook = (ROOT / "docs/problems.md").read_text().partition("## Logs")[0]
    entries = re.findall(r"^\| `(\w+)` \|", runbook, re.M)
    assert sorted(entries) == sorted(
        set(re.findall(r'(?:NeedsPerson|__init__)\(\s*"(\w+)"', SOURCE))
    )


def test_every_example_configuration_loads():
    examples = [
        e for page in PAGES for e in re.findall(r"```toml\n(.*?)```", page.read_text(), re.S)
    ]
    assert len(examples) >= 2
    assert all(config.tables or config.messages for config in map(parse, examples))
    assert len([load(path) for path in ROOT.glob("examples/*/sheethook.toml")]) >= 3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_to_a_section_leads_to_a_heading(page):
    broken = []
    for file, section in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text()):
        if section not in anchors(page.parent / (file or page.name)):
            broken.append(f"{file}#{section}")
    assert broken == []
