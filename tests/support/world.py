"""The real receiver and worker, on Google's real clients, against the stand-ins, in one process."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from random import Random
from urllib.parse import urlsplit

import grpc
import requests

from sheethook.cloud.drive import Drive
from sheethook.cloud.firestore import Database
from sheethook.cloud.http import Http
from sheethook.cloud.resources import DATABASE, INDEXES, QUEUES, schedule_body
from sheethook.cloud.shared_commits import SharedCommits
from sheethook.cloud.sheets import Sheets
from sheethook.cloud.tasks import Queues
from sheethook.config.load import parse
from sheethook.engine.checkpoints import Checkpoints
from sheethook.engine.control import Control
from sheethook.engine.wakeups import Wakeups
from sheethook.local import rpc
from sheethook.local.drive import service as drive_service
from sheethook.local.firestore.service import Firestore
from sheethook.local.sheets import service, snapshot, transport
from sheethook.local.tasks import Tasks
from sheethook.receiver import Receiver
from sheethook.senders.http_messages import Request
from sheethook.store import reports
from sheethook.store.events import Events
from sheethook.threads import in_threads
from sheethook.worker import Worker
from tests.support.clock import ClockSignal, ManualClock
from tests.support.importing import start_import
from tests.support.paths import ROOT
from tests.support.person import Person

PROJECT = "my-shop"
SECRET = "whsec_c2hlZXRob29rLXRlc3Qtc2VjcmV0"
SWEEP = b'{"job": "sweep"}'


def source(name="shop", provider="token", settings='id = "id"'):
    return f'[sources.{name}]\nprovider = "{provider}"\nsecret_env = "SECRET"\n{settings}\n'


def table(name="Orders", source="shop", settings=""):
    return f'[tables.{name}]\nsource = "{source}"\n{settings}\n'


def config(*sections):
    return 'spreadsheet = "book"\n' + "".join(sections or (source(), table()))


class Died(BaseException):
    """The process is gone. Nothing that handles errors sees this, so no clean-up runs."""


@dataclass
class Call:
    """One call on its way to a stand-in."""

    service: str
    method: str
    request: object
    perform: Callable
    url: str = ""

    @property
    def writes_rows(self):
        return self.method == "batchUpdate" and b"updateCells" in self.request

    @property
    def pins_rows(self):
        return self.method == "batchUpdate" and b".pin" in self.request and not self.writes_rows

    def after(self, act):
        """Something happens just before the call arrives."""
        act()
        return self.perform()

    def refuse(self, status=503):
        """An error, with no effect."""
        if self.service in ("sheets", "drive"):
            return status, json.dumps({"error": {"code": status, "message": "Nein."}}).encode()
        if self.service == "api":
            raise requests.ConnectionError
        raise rpc.RpcFailure(grpc.StatusCode.UNAVAILABLE, "injected")

    def time_out(self):
        if self.service in ("sheets", "drive", "api"):
            raise requests.Timeout
        raise rpc.RpcFailure(grpc.StatusCode.DEADLINE_EXCEEDED, "injected")

    def lose_reply(self):
        self.perform_unheard()
        self.time_out()

    def perform_unheard(self):
        with suppress(rpc.RpcFailure):
            self.perform()


class World:
    def __init__(self, text=None, *, clock=None, quota=0, folder=ROOT, **limits):
        self.folder = folder
        self.clock = clock or ManualClock()
        self.random = Random(0)
        self.environ = {"SECRET": SECRET, "SHEETHOOK_SHEETS_QUOTA": str(quota)}
        self.certificates, self.fetched = {}, []
        self.intercept = lambda call: call.perform()
        self.firestore = Firestore(self.clock, INDEXES)
        self.tasks = Tasks(self.clock, QUEUES)
        self.sheets = service.Sheets(self.clock, quota=quota, **limits)
        self.drive = drive_service.Drive()
        self.person = self.person_in("book")
        channel = rpc.channel([self.firestore, self.tasks], self._around_rpc)
        self._db = Database(rpc.firestore_client(channel, PROJECT, DATABASE), self.clock)
        self._tasks_client = rpc.tasks_client(channel)
        self._sheets = Sheets(transport.session(self._around_sheets), "http://127.0.0.1/", 60)
        self._drive = Drive(transport.session(self._around_drive), "http://127.0.0.1/", 60)
        self.deploy(text or config())

    def deploy(self, text):
        # The status tab is written by every sweep, which only its own tests want to see.
        text = text if "status_tab" in text else f"status_tab = false\n{text}"
        self.config = parse(text, str(self.folder / "sheethook.toml"))
        for spreadsheet in self.config.all_spreadsheets:
            self.sheets.ensure(spreadsheet)
            self.drive.ensure(spreadsheet)
        self.restart()

    def restart(self):
        """New instances of both functions, which remember nothing."""
        commits = SharedCommits(self._db, self.clock, partial(ClockSignal, self.clock))
        events = Events(self._db, self.random, commits.commit)
        self.receiver = Receiver(
            self.config, self.environ, events, self._wakeups(), self.clock, self._certificate
        )
        together = getattr(self.clock, "together", in_threads)  # a timeline has no threads
        http = Http(self._session(), self.clock, self.random, self.config.tuning, together)
        parts = (self._db, self._wakeups(), self._sheets, self._drive, http)
        self.worker = Worker(
            self.config, self.folder, self.environ, *parts, self.clock, self.random
        )

    @property
    def control(self):
        """What the commands use, past any fault."""
        client = rpc.tasks_client(rpc.channel([self.tasks]))
        db = Database(self.store, self.clock)
        checkpoints = Checkpoints(db, self.clock, self.random, self.config.tuning)
        return Control(checkpoints, self._wakeups(client))

    def checkpoint(self, job):
        return self.control.checkpoints.read(job).state

    def run_job(self, job, cursor=None, seconds=86_400):
        """Starts it, runs every task, and returns its checkpoint."""
        self.clock.sleep(1)
        self.control.start(job, cursor)
        self.run(seconds)
        return self.checkpoint(job)

    def schedule(self, job):
        return self.work(schedule_body(job).encode())

    def report(self, job="reconcile"):
        """The items of its latest run."""
        found = reports.items(Database(self.store, self.clock), run=self.checkpoint(job).run)
        return sorted(found, key=lambda item: (item.kind, item.id))

    def found(self, job="reconcile"):
        return [(item.kind, item.id) for item in self.report(job)]

    def save_version(self):
        """Returns what restores the spreadsheet to this moment, metadata and all."""
        saved = snapshot.dump(self.sheets._books["book"])
        return lambda: self.sheets._books.update(book=snapshot.load(saved))

    def copy_spreadsheet(self, name):
        """Make a copy under this id, metadata and all."""
        self.sheets._books[name] = snapshot.load(snapshot.dump(self.sheets._books["book"]))

    def upload(self, name, text, **choices):
        """What `sheethook import` does before it waits."""
        return start_import(self.control, self.config.tables[name], text, **choices)

    def person_in(self, spreadsheet):
        return Person(partial(self.sheets.handle, owner=True), spreadsheet)

    @cached_property
    def store(self):
        """Firestore as the console shows it, past any fault."""
        return rpc.firestore_client(rpc.channel([self.firestore]), PROJECT, DATABASE)

    def documents(self, collection):
        return [found.to_dict() for found in self.store.collection(collection).stream()]

    def states(self):
        return {event["id"]: event["state"] for event in self.documents("events")}

    def problems(self):
        return sorted(found["cause"] for found in self.documents("problems") if found["open"])

    def request(self, body, name="shop", headers=None, content_type="application/json"):
        raw = body if isinstance(body, bytes) else json.dumps(body).encode()
        url = f"https://hooks.example.com/hooks/{name}"
        return Request(url, {"content-type": content_type}, raw).with_headers(
            {header.lower(): value for header, value in (headers or {}).items()}
        )

    def deliver(self, request, name="shop", method="POST"):
        head = replace(request, body=b"")
        return self.receiver.handle(method, f"/hooks/{name}", head, lambda n: request.body[:n])

    def post(self, body, name="shop", secret=SECRET, **options):
        request = self.request(body, name, **options)
        signed = self.config.sources[name].schemes[0].sign(request, secret, self.clock.now())
        return self.deliver(signed, name)

    def work(self, body):
        """The status, or None if the worker died."""
        try:
            return self.worker.handle(body).status
        except Died:
            self.restart()
            return None

    def run(self, seconds=3600):
        """Runs tasks as they fall due, until there are none or the time is up."""
        began = self.clock.now()
        end = began + seconds
        while (due := self.tasks.next_due()) is not None and due <= end:
            self.clock.time = max(self.clock.time, due)
            for delivery in self.tasks.take():
                self.tasks.finish(delivery, self.work(delivery.body))
        if due is not None:
            self.clock.time = max(self.clock.time, end)
        if self.clock.now() == began:  # a lone event has no wait, but the next must come after it
            self.clock.time += min(seconds, 0.001)

    def sweep(self):
        return self.work(SWEEP)

    def once(self, matches, act):
        """The next call that `matches` goes to `act` in place of its stand-in."""
        before, waiting = self.intercept, [True]

        def intercept(call):
            return act(call) if waiting and matches(call) and waiting.pop() else before(call)

        self.intercept = intercept

    def on_write(self, act):
        self.once(lambda call: call.writes_rows, act)

    def _certificate(self, url):
        self.fetched.append(url)
        return self.certificates.get(url, b"")

    def _wakeups(self, client=None):
        tuning, place = self.config.tuning, "projects/test/locations/here"
        client = client or self._tasks_client
        queues = Queues(client, place, "http://127.0.0.1", "a@b", tuning.invocation_seconds)
        return Wakeups(queues, self.clock, self.random, tuning)

    def _session(self):
        """Real HTTP, to 127.0.0.1 alone, with each request open to a fault."""
        world = self

        class Loopback(requests.adapters.HTTPAdapter):
            def send(self, request, **options):
                assert urlsplit(request.url).hostname == "127.0.0.1"
                perform = partial(super().send, request, **options)
                return world.intercept(Call("api", request.method, request, perform))

        session = requests.Session()
        session.mount("http://", Loopback())
        session.mount("https://", Loopback())
        return session

    def _around_rpc(self, method, request, perform):
        name = "tasks" if method == "CreateTask" else "firestore"
        return self.intercept(Call(name, method, request, perform))

    def _around_sheets(self, verb, url, body):
        path = url.partition("?")[0]
        method = path.rpartition(":")[2] if ":" in path else "get"
        perform = partial(self.sheets.handle, verb, url, body)
        return self.intercept(Call("sheets", method, body, perform, url))

    def _around_drive(self, verb, url, body, byte_range=None):
        path = url.partition("?")[0]
        method = {"files": "list", "export": "export"}.get(path.rpartition("/")[2], "get")
        perform = partial(self.drive.handle, verb, url, byte_range)
        return self.intercept(
            Call("drive", "download" if byte_range else method, body, perform, url)
        )


def die(call):
    call.perform_unheard()
    raise Died


def counts(reply):
    """The reply's counts that are not zero."""
    content = json.loads(reply.body)
    return {kind: content[kind] for kind in ("accepted", "duplicate", "held") if content[kind]}
