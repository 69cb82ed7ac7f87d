"""The whole stack over real sockets, through the installed command."""

import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from twilio.request_validator import RequestValidator
from typer.testing import CliRunner

from sheethook.cli.app import app
from sheethook.cloud.sheets import Sheets
from sheethook.errors import OutcomeUnknown
from sheethook.senders.catalog import PROVIDERS
from tests.support import senders
from tests.support.processes import QUICK, Dev, eventually, free_ports, http, sheethook
from tests.support.sheets_gate import SheetsGate
from tests.support.world import SECRET, config, source, table

SETTINGS = {"token": 'id = "order.id"', "hmac": 'id = "header(\'X-Id\')"\nheader = "X-Sig"'}
SIGNED = [name for name in PROVIDERS if name != "form"]
EVERY_PROVIDER = config(
    source(),
    table(),
    *(source(name, name, SETTINGS.get(name, "")) + table(name, name) for name in SIGNED),
    '[sources.form]\nprovider = "form"\norigins = "https://example.com"\n',
    table("form", "form", 'columns.Message = "message"'),
    QUICK,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dev")
    (folder / "sheethook.toml").write_text(EVERY_PROVIDER)
    return folder


@pytest.fixture(scope="module")
def dev(folder):
    with Dev(folder, "--sheets-quota", "0") as running:
        yield running


def test_send_signs_a_sample_that_becomes_a_row_for_every_shared_secret(dev, folder, monkeypatch):
    monkeypatch.chdir(folder)
    run = CliRunner(env={"SECRET": SECRET, "SHEETHOOK_CONFIG": None}).invoke
    sent = {name: run(app, ["send", name, "--local"]) for name in PROVIDERS}
    for name in ("paypal", "sendgrid"):
        assert f"Only {name} has the key" in sent.pop(name).output
    assert [name for name, done in sent.items() if '"accepted": 1' not in done.output] == []
    assert all(len(eventually(lambda name=name: dev.person.ids(name))) == 1 for name in sent)


@pytest.mark.parametrize("provider", ["shopify", "twilio"])
def test_a_file_sent_twice_is_one_event(dev, folder, provider):
    (folder / "event.json").write_text('{"MessageSid": "SM1"}')
    arguments = ("send", provider, "event.json", "--url", dev.url, "--json")
    first, second = (json.loads(sheethook(folder, *arguments).stdout)["body"] for _ in range(2))
    assert ('"accepted": 1' in first, '"duplicate": 1' in second) == (True, True)


def test_send_fails_when_the_secret_is_wrong_or_unset(dev, folder):
    wrong = sheethook(folder, "send", "stripe", "--local", SECRET="wrong")
    unset = sheethook(folder, "send", "stripe", "--local", SECRET="")
    assert (wrong.returncode, wrong.stdout[:3]) == (1, "401")
    assert (unset.returncode, "Set SECRET" in unset.stderr) == (1, True)


def test_racing_copies_of_an_event_are_accepted_once_and_no_token_is_logged(dev):
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(dev.post, [{"id": "race"}] * 32))
    assert sum(reply.json()["accepted"] for reply in replies) == 1
    assert eventually(lambda: dev.person.ids("Orders")).count("race") == 1
    assert SECRET not in dev.log.read_text()


def test_the_statuses_reach_the_sender_over_http(dev):
    url, options = f"{dev.url}/hooks/shop", {"params": {"token": SECRET}, "timeout": 30}
    endless = (b"0" * 2**20 for _ in range(9))
    replies = [
        http.post(url, data=b"{", **options),
        http.post(url, json={"id": 1}, timeout=30),
        http.post(f"{dev.url}/hooks/nobody", **options),
        http.put(url, **options),
        http.post(url, data=b"0" * (8 * 2**20 + 1), **options),
        http.post(url, data=endless, **options),
    ]
    assert [reply.status_code for reply in replies] == [400, 401, 404, 405, 413, 413]
    assert all("error" in reply.json() for reply in replies)


def test_twilio_verifies_behind_a_proxy_that_ends_tls(dev):
    form, path = {"MessageSid": "SM2"}, "/hooks/twilio?a=b%20c"
    signature = RequestValidator(SECRET).compute_signature(f"https://x.run.app{path}", form)
    headers = {"Host": "x.run.app", "X-Forwarded-Proto": "https", "X-Twilio-Signature": signature}
    assert http.post(dev.url + path, data=form, headers=headers, timeout=30).status_code == 200


@pytest.mark.parametrize("name", ["square", "hubspot"])
def test_a_signed_url_verifies_behind_a_proxy_that_ends_tls(dev, name, monkeypatch):
    monkeypatch.setattr(senders, "URL", f"https://x.run.app/hooks/{name}")
    signed = senders.SIGNERS[name]({"event_id": 1, "objectId": 1}, {}, SECRET, int(time.time()))
    headers = {"Host": "x.run.app", "X-Forwarded-Proto": "https", **signed.headers}
    reply = http.post(f"{dev.url}/hooks/{name}", signed.body, headers=headers, timeout=30)
    assert reply.json()["accepted"] == 1


def test_a_second_stack_in_the_folder_or_on_the_port_is_refused(dev, folder, tmp_path):
    (tmp_path / "sheethook.toml").write_text(config())
    same_folder = sheethook(folder, "dev", "--port", str(free_ports()))
    same_port = sheethook(tmp_path, "dev", "--port", str(dev.port))
    assert (same_folder.returncode, "already using" in same_folder.stderr) == (1, True)
    assert (same_port.returncode, "Is the port taken?" in same_port.stderr) == (1, True)


def test_kill_9_in_the_middle_of_a_backlog_loses_and_repeats_nothing(tmp_path):
    (tmp_path / "sheethook.toml").write_text(config() + QUICK)
    has_rows, killed = threading.Event(), threading.Event()

    def stall_once_there_are_rows():
        if dev.person.ids("Orders"):
            gate.shut = True
            has_rows.set()
            killed.wait()

    with SheetsGate() as gate:
        gate.after_write = stall_once_there_are_rows
        with gate.dev(tmp_path) as dev:
            assert dev.post([{"id": n} for n in range(10_000)]).json()["accepted"] == 10_000
            eventually(has_rows.is_set)
            assert len(dev.person.ids("Orders")) < 10_000
            assert dev.post({"id": "last"}).status_code == 200
        killed.set()
    with Dev(tmp_path) as dev:
        eventually(lambda: '"job": "drain:shop"' in (log := dev.log.read_text()) and _ended(log))
        assert dev.post({"id": 17}).json()["duplicate"] == 1
        ids = dev.person.ids("Orders")
        ids.remove("last")  # which may overtake the rest of the array
        assert ids == list(map(str, range(10_000)))


def _ended(log):
    return any("drain:shop" in line and '"cursor": null' in line for line in log.splitlines())


def test_a_firestore_that_never_answers_gets_503_before_the_sender_gives_up(tmp_path):
    (tmp_path / "sheethook.toml").write_text(config())
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host = f"127.0.0.1:{silent.getsockname()[1]}"
        with Dev(tmp_path, FIRESTORE_EMULATOR_HOST=host) as dev:
            began = time.monotonic()
            reply = dev.post({"id": 1})
            assert time.monotonic() - began < 10
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "5")


def test_a_write_is_not_resent_when_the_connection_drops():
    posts = []

    class HangUp(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(self.rfile.read(int(self.headers["Content-Length"])))

    with ThreadingHTTPServer(("127.0.0.1", 0), HangUp) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with pytest.raises(OutcomeUnknown):
            Sheets(http, f"http://127.0.0.1:{server.server_port}/", 5).update("book", [])
        server.shutdown()
    assert len(posts) == 1
