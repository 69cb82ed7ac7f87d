"""docs/tutorial.md, followed from an empty folder, gives what it says.

Three things differ from a reader's run. uv does the work of pip, since it has a cache. gcloud is
the fake one, whose receiver and database are a world's. The commands in NEEDS_GOOGLE are left out.
"""

import json
import os
import re
import shlex

import pytest

from sheethook.config.load import PLACEHOLDER
from tests.infra.fake_gcloud import as_program
from tests.support.installing import UV, needs_uv
from tests.support.paths import ROOT
from tests.support.processes import eventually
from tests.support.terminal import Terminal

pytestmark = [pytest.mark.slow, needs_uv]

PAGE = (ROOT / "docs/tutorial.md").read_text()
NEEDS_GOOGLE = ("gcloud auth login --update-adc\n", "sheethook doctor\n")
PARTS = re.compile(
    r"^```(?P<language>\w+)\n(?P<code>(?s:.*?))^```"
    r"|tab `(?P<tab>\w+)`.*:\n\n(?P<table>(?:\|.*\n)+)",
    re.M,
)


def step(number):
    return PAGE.partition(f"\n## {number}. ")[2].partition("\n## ")[0]


def cells(table):
    header, _, *rows = table.splitlines()
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in [header, *rows]]


class Reader:
    """Runs each block of commands, saves each configuration, and checks each output and table."""

    def __init__(self, terminal, folder):
        self.terminal, self.file = terminal, folder / "sheethook.toml"
        self.look = lambda tab: terminal.person(PLACEHOLDER).grid(tab, "FORMATTED_VALUE")
        self.tabs_seen = []
        self._printed = ""

    def follow(self, *numbers):
        for part in PARTS.finditer("\n".join(map(step, numbers))):
            if part["table"]:
                self._expect_tab(part["tab"], cells(part["table"]))
            elif part["language"] == "toml":
                self.file.write_text(part["code"])
            elif part["language"] == "text":
                self._expect_lines(part["code"].splitlines())
            else:
                self._run(part["code"])

    def _run(self, commands):
        for command in NEEDS_GOOGLE:
            commands = commands.replace(command, ":\n")
        self._printed = self.terminal.paste(commands)
        if "sheethook dev" in commands:
            self.terminal.wait_for((self.file.parent / ".sheethook/stack.json").exists)

    def _expect_lines(self, lines):
        printed = iter(self._printed.splitlines())
        assert [line for line in lines if line not in printed] == [], self._printed  # in order

    def _expect_tab(self, tab, rows):
        try:
            eventually(lambda: self.look(tab) == rows, seconds=60, pause=0.2)
        finally:
            assert self.look(tab) == rows
        self.tabs_seen.append(tab)


def test_the_tutorial_leads_from_nothing_to_a_deployed_sheet(project, tmp_path):
    world, saved, programs = project.world, tmp_path / "project.json", tmp_path / "programs"
    (tmp_path / "sheethook.toml").unlink()
    (tmp_path / "sheethook").symlink_to(ROOT)
    saved.write_text(json.dumps(project.state))
    programs.mkdir()
    as_program(programs / "gcloud")

    with Terminal(tmp_path, FAKE_GCLOUD=str(saved), PYTHONPATH="") as terminal:
        reader = Reader(terminal, tmp_path / "my-shop")
        terminal.paste(f'pip() {{ {shlex.quote(UV)} pip "$@"; }}')
        terminal.paste(f"PATH={shlex.quote(str(programs))}:$PATH")
        reader.follow(1)
        assert "my-shop/.venv/bin/sheethook" in terminal.paste("command -v sheethook")
        reader.follow(2, 3, 4, 5)

        url = "https://docs.google.com/spreadsheets/d/book/edit"
        reader.file.write_text(reader.file.read_text().replace(PLACEHOLDER, url))
        terminal.paste(f"export FIRESTORE_EMULATOR_HOST={os.environ['FIRESTORE_EMULATOR_HOST']}")
        reader.follow(6)

        # The world becomes the deployment, with the configuration and the secret that were sent.
        project.state = json.loads(saved.read_text())
        world.environ["SHOP_SECRET"] = project.service("receiver")["environ"]["SHOP_SECRET"]
        world.deploy(project.mounted())

        def look_at_the_deployment(tab):
            world.run()
            return world.person.grid(tab, "FORMATTED_VALUE")

        reader.look = look_at_the_deployment
        reader.follow(7, 8)

    project.state = json.loads(saved.read_text())
    assert reader.tabs_seen == ["Orders", "Orders", "Sales", "Orders"]
    assert (project.all("run services"), project.all("firestore databases")) == ({}, {})
    assert step(9) == "", "a new step must be followed too"
