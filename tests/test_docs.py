"""The docs cover every command, setting and problem, and their examples and links work."""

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
from tests.support.pages import PAGES, USERS_PAGES, blocks, name_of, prose, without_blocks
from tests.support.paths import ROOT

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


def test_every_option_that_a_users_page_names_exists():
    options = {"--help", "--version"}
    for command in COMMANDS.values():
        for parameter in command.params:
            options.update(parameter.opts, parameter.secondary_opts)
    for page in USERS_PAGES:
        named = set(re.findall(r"`(--[a-z-]+)", without_blocks(page)))
        assert named <= options, name_of(page)


def configurations():
    found = []
    for page in PAGES:
        for number, text in enumerate(blocks(page, "toml"), 1):
            found.append(pytest.param(page, text, id=f"{name_of(page)} {number}"))
    return found


@pytest.mark.parametrize(("page", "text"), configurations())
def test_every_configuration_in_a_page_passes_check(page, text, tmp_path):
    for code in blocks(page, "python"):
        if named := re.match(r"# (\w+\.py)", code):  # the file of a custom job
            (tmp_path / named[1]).write_text(code)
    parse(text, str(tmp_path / "sheethook.toml"), strict=True)


@pytest.mark.parametrize("folder", sorted(ROOT.glob("examples/*/")), ids=name_of)
def test_every_example_passes_check_and_has_a_guide(folder):
    load(folder / "sheethook.toml", strict=True)
    assert (folder / "README.md").is_file()


def links(page):
    """Return the file and the section of each link that stays in the project."""
    found = []
    for target in re.findall(r'(?:\]\(|href="|src=")(?!https?:)([^)"]+)', prose(page)):
        file, _, section = target.partition("#")
        found.append(((page.parent / (file or page.name)).resolve(), section))
    return found


def anchors(page):
    """Return the names that GitHub gives a page's sections. A folder shows its README."""
    text = without_blocks(page / "README.md" if page.is_dir() else page)
    headings = re.findall(r"^#+ (.+)", text, re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def is_broken(file, section):
    return not file.exists() or bool(section and section not in anchors(file))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert [link for link in links(page) if is_broken(*link)] == []


def test_every_page_that_the_code_or_a_configuration_names_is_there():
    texts = [SOURCE]
    for pattern in ("infra/*.py", "sheethook/**/*.toml", "examples/*/*.toml", "sheethook.toml"):
        texts += [path.read_text() for path in ROOT.glob(pattern)]
    named = set(re.findall(r"(?<![\w/])(docs/[\w/-]+\.md)#?([\w-]*)", "".join(texts)))
    assert named
    assert [(file, section) for file, section in named if is_broken(ROOT / file, section)] == []


@pytest.mark.parametrize(
    ("contents", "patterns"),
    [
        ("docs/README.md", ["docs/*.md", "examples/*/README.md"]),
        ("docs/internals/README.md", ["docs/internals/*.md"]),
    ],
)
def test_the_contents_list_every_page(contents, patterns):
    unlisted = set()
    for pattern in patterns:
        unlisted.update(ROOT.glob(pattern))
    unlisted -= {file for file, _ in links(ROOT / contents)}
    assert unlisted == {ROOT / contents}
