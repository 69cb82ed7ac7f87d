"""Saving the configuration or a job's file while the dev stack runs."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from sheethook.cli.app import app
from tests.support.processes import QUICK, Dev, eventually
from tests.support.world import SECRET

RELOADED, REFUSED = "Reloaded sheethook.toml.", "The last good configuration keeps running."
BASE = f"""spreadsheet = "book"
{QUICK}
[sources.shop]
provider = "token"
secret_env = "SECRET"
id = "id"

[tables.Orders]
source = "shop"
columns.Name = "name"
"""
JOB = '[jobs.mine]\nrun = "mine.py:step"\n'


def source(name, secret="SECRET", more=""):
    return (
        f'[sources.{name}]\nprovider = "token"\nsecret_env = "{secret}"\nid = "id"\n{more}\n'
        f'[tables.{name}]\nsource = "{name}"\n'
    )


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reload")
    (folder / "sheethook.toml").write_text(BASE)
    with Dev(folder, "--sheets-quota", "0") as running:
        running.post({"id": "first", "name": "a"})
        eventually(lambda: running.person.ids("Orders"))
        yield running


@pytest.fixture(autouse=True)
def in_its_folder(dev, monkeypatch):
    monkeypatch.chdir(dev.log.parent)


def run(*arguments, **environ):
    runner = CliRunner(env={"SECRET": SECRET, "SHEETHOOK_CONFIG": None, **environ})
    return runner.invoke(app, arguments)


def write(path, text):
    path.write_bytes(text.encode())


def rename_over(path, text):
    write(path.with_suffix(".tmp"), text)
    os.replace(path.with_suffix(".tmp"), path)


def as_notepad(path, text):
    write(path, "\ufeff" + text.replace("\n", "\r\n"))


def save(dev, text, answer=RELOADED, *, how=write, name="sheethook.toml"):
    """Save a file, and return what the stack printed up to its answer."""
    start = len(dev.log.read_text())
    how(dev.log.with_name(name), f"{text}# {start}\n")
    eventually(lambda: answer in dev.log.read_text()[start:], 60)
    return dev.log.read_text()[start:]


@pytest.mark.parametrize("how", [write, rename_over, as_notepad])
def test_a_new_source_takes_events_however_the_file_is_saved(dev, how):
    name = how.__name__
    assert dev.post({"id": 1}, name).status_code != 200
    printed = save(dev, BASE + source(name), how=how)
    assert f"/hooks/{name}" in printed
    assert "/hooks/shop" not in printed
    assert dev.post({"id": 1}, name).status_code == 200
    assert eventually(lambda: dev.person.ids(name)) == ["1"]


def test_a_list_that_looks_like_a_batch_is_loaded_with_a_hint(dev):
    printed = save(dev, BASE + source("parcels") + 'each = "events"\n')
    assert "tables.parcels: if events is a batch of events" in printed


def test_events_that_come_during_reloads_each_get_one_row(dev):
    save(dev, BASE + source("busy"))
    done = threading.Event()

    def send():
        ids = []
        while not done.wait(0.03):
            ids.append(f"e{len(ids)}")
            assert dev.post({"id": ids[-1]}, "busy").status_code == 200
        return ids

    with ThreadPoolExecutor() as pool:
        sending = pool.submit(send)
        try:
            for _ in range(3):
                save(dev, BASE + source("busy"))
        finally:
            done.set()
    sent = sending.result()
    eventually(lambda: len(dev.person.ids("busy")) >= len(sent))
    assert sorted(dev.person.ids("busy")) == sorted(sent)


@pytest.mark.parametrize(
    ("mistake", "shown"),
    [
        ('colour = "red"\n', "sheethook.toml:16: tables.Orders.colour: unknown key"),
        ("oops\n", "line 16"),
        ('key = "name"\nversion = "id"\n', "sheethook.toml: tables.Orders"),
    ],
)
def test_a_mistake_is_shown_and_the_last_good_configuration_runs(dev, mistake, shown):
    save(dev, BASE)
    assert shown in save(dev, BASE + mistake, REFUSED)
    assert dev.post({"id": shown, "name": "b"}).status_code == 200
    eventually(lambda: shown in dev.person.ids("Orders"))
    refused = run("status", "--local")
    assert refused.exit_code == 1
    assert shown in refused.output


def test_a_file_that_goes_missing_is_followed_when_it_returns(dev):
    assert "No such file" in save(dev, "", REFUSED, how=lambda path, _: path.unlink())
    assert "unknown key" not in save(dev, BASE)


def test_a_command_waits_for_the_file_that_was_just_saved(dev):
    write(dev.log.with_name("sheethook.toml"), BASE + source("sudden"))
    assert '"accepted": 1' in run("send", "sudden", "--local").output


def test_a_command_with_another_file_is_refused(dev):
    write(dev.log.with_name("other.toml"), BASE + source("other"))
    refused = run("send", "shop", "--local", SHEETHOOK_CONFIG="other.toml")
    assert "but this command would use other.toml" in refused.output


def test_an_environment_has_a_stack_of_its_own(dev, tmp_path):
    refused = run("send", "shop", "--local", "--env", "staging")
    assert "Run sheethook dev --env staging" in refused.output
    write(tmp_path / "sheethook.toml", BASE)
    with Dev(tmp_path, "--env", "staging"):
        assert [path.name for path in tmp_path.glob(".sheethook*")] == [".sheethook.staging"]


def test_a_new_source_without_its_secret_asks_senders_to_try_again(dev):
    printed = save(dev, BASE + source("new", "NEW_SECRET"))
    assert "NEW_SECRET is not set, so the source new answers 503." in printed
    assert dev.post({"id": 1}, "new").status_code == 503
    sent = run("send", "new", "--local", NEW_SECRET=SECRET)
    assert "The dev stack was started without NEW_SECRET." in sent.output


def test_a_new_spreadsheet_is_made(dev):
    save(dev, BASE + source("away", more='spreadsheet = "second"'))
    dev.post({"id": "far"}, "away")
    url = "/v4/spreadsheets/second/values/away"
    eventually(lambda: b"far" in dev._as_owner("GET", url, b"")[1])


def test_a_job_runs_as_its_file_was_last_saved_and_its_errors_have_lines(dev):
    code = "def step(job, cursor):\n    job.counts['{}'] += 1\n".format
    assert "there is no file mine.py" in save(dev, BASE + JOB, REFUSED)
    for word in ("one", "two"):
        save(dev, code(word), name="mine.py")
        assert f"1 {word}" in run("jobs", "start", "job:mine", "--local").output
    assert "mine.py:2: " in save(dev, "\ndef step(:\n", REFUSED, name="mine.py")
    assert "mine.py:2: " in run("check").output
    assert "still runs an earlier" in run("status", "--local").output

    save(dev, "def step(job, cursor):\n\n    return {}['BAG']\n", name="mine.py")
    assert "mine.py, line 3" in run("jobs", "start", "job:mine", "--local").output
    assert '"file": "mine.py", "line": 3' in dev.log.read_text()

    printed = save(dev, BASE + JOB + 'schedule = "0 5 * * *"\n')
    assert "job:mine runs on the schedule 0 5 * * *, in UTC." in printed
