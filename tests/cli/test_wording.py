"""What the commands say reads as English, with no Python showing through."""

import re

import pytest
from typer.testing import CliRunner

from sheethook.cli.app import COMMANDS, app
from sheethook.cli.following import counted
from sheethook.store.checkpoints import Checkpoint
from tests.support.mistakes import message
from tests.support.world import config, source, table


@pytest.mark.slow
@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_an_example_and_no_python_types(command):
    shown = CliRunner().invoke(app, [*command.split(), "--help"]).output
    assert "Example: " in shown
    assert re.findall(r"<\w+", shown) == []


def test_help_says_what_an_option_takes_and_nothing_for_a_flag():
    shown = CliRunner().invoke(app, ["init", "--help"]).output
    assert re.search(r"--sample +FILE", shown)
    assert re.search(r"--force +Replace", shown)


def test_a_count_of_one_is_singular():
    counts = {"pages": 1, "groups": 1, "rows": 1_200_000, "files_not_imported": 1, "success": 1}
    said = counted(Checkpoint(counts=counts))
    assert said == "1 page, 1 group, 1,200,000 rows, 1 file not imported, 1 success"


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ('sheet = "A"', "The choices are source, tab,"),
        ('colour = "red"', "The choices are"),
        ('columns.A = { path = "a" }', "The choices are from,"),
        ('columns.A = "sqrt(a)"', "The functions are listed"),
        ('kye = "a"', "Did you mean key?"),
        ('columns.A = "trmi(a)"', "Try trim()"),
        ('merge = "yes"', "must be true or false, with no quotes"),
    ],
)
def test_only_a_likely_name_is_suggested(setting, advice):
    assert advice in message(config(source(), table(settings=setting)))
