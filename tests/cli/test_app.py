"""check, preview and send."""

import json

import pytest
from typer.testing import CliRunner

from sheethook.cli.app import app
from sheethook.ops.target import DEPLOYMENT_RECORD, DEV_RECORD, Target
from tests.support.mock_api import Api
from tests.support.paths import ROOT
from tests.support.world import config


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SHEETHOOK_CONFIG", raising=False)
    (tmp_path / "sheethook.toml").write_text(config())
    return lambda *arguments, **options: CliRunner().invoke(app, arguments, **options)


def test_check_shows_what_goes_where_and_never_a_secret(run):
    result = run("check", env={"SECRET": "hunter2"})
    assert (result.exit_code, "hunter2" in result.output) == (0, False)
    assert "POST /hooks/shop (token) to book" in result.stdout
    assert not json.loads(run("check", "--json").stdout)["sources"]["shop"]["secret_set"]


def test_check_names_the_secret_that_a_job_lacks(run, tmp_path):
    push = '[pushes.crm]\ntab = "Orders"\nkey = "ID"\nurl_env = "CRM_URL"\n'
    (tmp_path / "sheethook.toml").write_text(config() + push)
    assert "CRM_URL is not set in this shell, and pushes.crm needs it" in run("check").stdout
    assert "CRM_URL" not in run("check", env={"CRM_URL": "http://127.0.0.1:1"}).stdout


def test_check_lists_mistakes_in_the_order_of_the_file(run, tmp_path):
    mistakes = 'wher = 1\ncolumns.Late = { calc = "today()" }\n'
    (tmp_path / "sheethook.toml").write_text(config() + mistakes)
    first, second = run("check").stderr.splitlines()
    assert "unknown key" in first
    assert "TODAY()" in second


def test_check_fails_with_the_place_of_the_mistake(run, tmp_path):
    (tmp_path / "other.toml").write_text(config() + "wher = 1")
    result = run("check", env={"SHEETHOOK_CONFIG": "other.toml"})
    assert result.exit_code == 1
    assert "other.toml:9: tables.Orders.wher: unknown key" in result.stderr


def test_preview_shows_typed_cells_and_their_notes(run):
    charge = {"id": "ch", "captured": True, "amount_captured": "lots", "currency": "usd"}
    event = {
        "id": "e",
        "type": "charge.succeeded",
        "livemode": True,
        "created": 1782907200,
        "data": {"object": charge},
    }
    arguments = ("preview", "stripe", "-", "--json", "--time-zone", "Asia/Tokyo")
    environ = {"SHEETHOOK_CONFIG": str(ROOT / "sheethook.toml")}
    [found] = json.loads(run(*arguments, input=json.dumps(event), env=environ).stdout)["events"]
    [row] = found["rows"]
    assert list(row["cells"].values()) == ["ch", "2026-07-01 21:00:00", None, "usd", "lots"]
    assert row["notes"] == {"Amount": "Not a number."}


def test_preview_prints_a_payload_as_text_and_stores_nothing(run, tmp_path):
    result = run("preview", "shop", "-", input='[{"id": 1, "a": "[red]:cat:\\u001b[2J"}, {}]')
    assert "[red]:cat:\\x1b[2J" in result.stdout
    assert (result.exit_code, "Held: an event with no id" in result.stdout) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["sheethook.toml"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("preview", "shpo"), "Did you mean shop?"),
        (("preview", "shop", "absent.json"), "No such file"),
        (("preview", "shop", "sheethook.toml"), "not JSON"),
        (("preview", "shop", "-H", "nonsense"), "Name: value"),
        (("preview", "shop", "--time-zone", "Mars"), "no time zone Mars"),
        (("send", "shop"), "sheethook deploy, or add --local"),
        (("send", "shop", "--local"), "sheethook dev"),
    ],
)
def test_bad_input_gets_a_message_that_names_the_cause(run, arguments, message):
    result = run(*arguments, env={"SECRET": "s"})
    assert (result.exit_code, message in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("target", "sent"),
    [("deployment", (False, 0)), ("--local", (True, 4175)), ("--url", (True, 4175))],
)
def test_the_sample_that_is_sent_to_a_deployment_is_a_test_of_no_money(run, tmp_path, target, sent):
    environ = {"SHEETHOOK_CONFIG": str(ROOT / "sheethook.toml"), "STRIPE_SECRET": "s"}
    with Api() as receiver:
        (tmp_path / ".sheethook").mkdir()
        for record in (DEV_RECORD, DEPLOYMENT_RECORD):
            Target(receiver_url=receiver.url, environ={}).save(record)
        options = {"deployment": [], "--local": ["--local"], "--url": ["--url", receiver.url]}
        done = run("send", "stripe", *options[target], env=environ | {"no_proxy": "127.0.0.1"})
    [heard] = receiver.heard
    assert (heard.body["livemode"], heard.body["data"]["object"]["amount_captured"]) == sent
    assert ("is a test" in done.stderr) == (target == "deployment")
