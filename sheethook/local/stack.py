"""The whole product on 127.0.0.1: both functions, unchanged, and the stand-ins that they call.

It is all one process, so that stopping it, by whatever signal, leaves nothing behind.
"""

import logging
import math
import os
import socket
import sqlite3
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from wsgiref.types import WSGIApplication

from werkzeug.serving import make_server

from sheethook.clock import SystemClock
from sheethook.cloud.resources import INDEXES, NIGHTLY, QUEUES, schedule_body
from sheethook.config.schema import Config
from sheethook.engine.kinds import RECONCILE, SWEEP, configured, owners_schedules
from sheethook.local import rpc
from sheethook.local.dispatch import LOOPBACK, Dispatcher
from sheethook.local.drive.service import Drive
from sheethook.local.drive.transport import with_drive
from sheethook.local.firestore.service import Firestore
from sheethook.local.functions import Function
from sheethook.local.guard import guarded
from sheethook.local.page.document import Note
from sheethook.local.page.routes import Page
from sheethook.local.saved import FILE, PROJECT, database_of
from sheethook.local.scheduler import Scheduler
from sheethook.local.sheets import filling
from sheethook.local.sheets.service import Sheets
from sheethook.local.sheets.transport import wsgi_app
from sheethook.local.tasks import Tasks
from sheethook.ops.owners_files import OwnersFiles
from sheethook.ops.running import Running
from sheethook.ops.target import Target
from sheethook.store.abandoned import free_leases

COPY = "running/sheethook.toml"  # in the state folder: what the functions read
OLD_JOB_SECONDS = 5  # a reload waits so long for what is under way, which is enough for a drain


class Stack:
    """The functions find everything through the environment, so a process runs one stack.

    It uses ports `port` to `port` + 3, or any free ones for port 0. Raises OSError if a port or
    the state folder is in use. `lists` are the rows of tabs to fill, by spreadsheet and title.
    With `files`, the functions run a copy of those, which only `reload` changes.
    """

    def __init__(
        self,
        config: Config,
        state: Path,
        port: int,
        *,
        files: OwnersFiles | None = None,
        quota: int = 60,
        cell_limit: int | None = None,
        lists: Mapping[tuple[str, str], list[list[str]]] | None = None,
        around_sheets: Callable[[WSGIApplication], WSGIApplication] = lambda app: app,
    ) -> None:
        logging.getLogger("werkzeug").setLevel(logging.CRITICAL)  # its lines would show ?token=
        clock = SystemClock()
        self.running: Running | None = None  # what came of the last save, given `files`
        self._state = state
        self._cell_limit = cell_limit
        ports = [port + offset if port else 0 for offset in range(4)]
        with ExitStack() as self._cleanup:
            self._lock(state)
            self.sheets = Sheets(clock, path=state / "sheets.db", quota=quota)
            self.drive = Drive(state / "drive")
            self._configure(config, files)
            for (spreadsheet, title), rows in (lists or {}).items():
                filling.fill(self.sheets, spreadsheet, title, rows)
            self.tasks = tasks = Tasks(clock, QUEUES, path=state / "tasks.db")
            firestore = Firestore(clock, INDEXES, path=state / FILE)
            self.database = database_of(firestore)
            free_leases(self.database)  # the lock shows that their holders have gone
            server, rpc_port = rpc.serve([firestore, tasks], ports[3])
            self._cleanup.callback(server.stop, None)
            page = Page(self.sheets, lambda: self.config, self._notes, lambda: self.target)
            sheets_app = page.added_to(with_drive(wsgi_app(self.sheets), self.drive))
            sheets_port = self._serve(guarded(around_sheets(sheets_app), has_page=True), ports[1])
            self._receiver, self._worker = Function("receive"), Function("work")
            worker_port = self._serve(guarded(self._worker), ports[2])
            self.environ = _environ(rpc_port, sheets_port, worker_port)
            os.environ.update(self.environ)
            # The quota is the stand-in's, so it says nothing of a service that takes its place.
            is_used = self.environ["SHEETS_EMULATOR_HOST"] == f"{LOOPBACK}:{sheets_port}"
            os.environ["SHEETHOOK_SHEETS_QUOTA"] = str(quota if is_used else 0)
            # The receiver is not guarded: tunnels and forms reach it, and it checks each sender.
            self.receiver_url = _url(self._serve(self._receiver, ports[0]))
            self.sheets_url = _url(sheets_port)
            self._scheduler = Scheduler(clock)
            self._schedule(at_once={SWEEP})  # to find what the last run stored and never queued
            if files:
                self._note(Running.of(config, files))
            dispatcher = Dispatcher(clock, [tasks, self._scheduler], worker_port)
            dispatcher.start()
            self._cleanup.callback(dispatcher.stop)
            self._cleanup = self._cleanup.pop_all()

    def __enter__(self) -> "Stack":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._cleanup.close()

    @property
    def target(self) -> Target:
        """The addresses by which commands and the page reach the stack."""
        return Target(receiver_url=self.receiver_url, environ=self.environ)

    def reload(self, config: Config, files: OwnersFiles) -> bool:
        """Run another configuration, on the same ports and state.

        Return False if a job is still under way with the one before.
        """
        at_once = {SWEEP, *_stale_tabs(self.config, config)}
        self._configure(config, files)
        self._worker.renew()  # first, so that it knows each source that the receiver does
        self._receiver.renew()
        is_everywhere = self._worker.wait_for_old(OLD_JOB_SECONDS)
        self._schedule(at_once)
        self._note(Running.of(config, files))
        return is_everywhere

    def refuse(self, files: OwnersFiles, mistake: str) -> None:
        """Go on as before, and let the page and the commands know why these files are not run."""
        assert self.running
        update = {"file": files.path.resolve(), "refused": files.fingerprint, "mistake": mistake}
        self._note(self.running.model_copy(update=update))

    def _notes(self) -> list[Note]:
        """Return what the page is to say above the spreadsheet."""
        running = self.running
        notes = []
        if running and running.mistake:
            title = "This was not loaded. The last good configuration keeps running."
            notes.append(Note(title, running.mistake.splitlines(), "mistake"))
        if running and running.warnings:
            notes.append(Note("Secrets are missing", running.warnings, "warning"))
        return notes

    def _note(self, running: Running) -> None:
        running.save(self._state)
        self.running = running

    def _configure(self, config: Config, files: OwnersFiles | None) -> None:
        """Make ready what new instances of the functions will need."""
        cell_limit = self._cell_limit or config.tuning.cell_limit
        self.sheets.limit_cells(cell_limit)
        os.environ["SHEETHOOK_CELL_LIMIT"] = str(cell_limit)
        for spreadsheet in config.all_spreadsheets:
            self.sheets.ensure(spreadsheet)
            self.drive.ensure(spreadsheet)
        if files:
            files.copy_to(self._state / COPY)
            os.environ["SHEETHOOK_CONFIG"] = str(self._state.resolve() / COPY)
        self.config = config

    def _schedule(self, at_once: set[str]) -> None:
        """Have the scheduler hold the configuration's schedules, and run these jobs now."""
        tuning = self.config.tuning
        schedules: dict[str, str | float] = dict.fromkeys(at_once, math.inf)
        schedules |= {SWEEP: tuning.sweep_seconds, RECONCILE: NIGHTLY}
        schedules |= owners_schedules(self.config)
        url = self.environ["SHEETHOOK_WORKER_URL"]
        self._scheduler.clear()
        for job, when in schedules.items():
            body = schedule_body(job).encode()
            self._scheduler.add(job, when, url, body, tuning.invocation_seconds, now=job in at_once)

    def _lock(self, state: Path) -> None:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        (state / ".gitignore").write_text("*\n")  # the state holds payloads
        lock = sqlite3.connect(state / "lock", timeout=1)
        self._cleanup.callback(lock.close)
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise OSError(f"Another sheethook dev is already using {state}.") from None

    def _serve(self, app: WSGIApplication, port: int) -> int:
        try:
            listener = socket.create_server((LOOPBACK, port), backlog=1024)
        except OSError as error:
            raise OSError(f"Cannot listen on {LOOPBACK}:{port}. Is the port taken?") from error
        with listener:
            server = make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        self._cleanup.callback(server.shutdown)
        return server.port


def _url(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"


def _stale_tabs(before: Config, after: Config) -> list[str]:
    """Return the jobs that write summaries and dashboards, if the settings of any have changed."""
    shown = {"summaries"}
    if before.model_dump_json(include=shown) == after.model_dump_json(include=shown):
        return []
    jobs = configured(after)
    return [name for name, job in jobs.items() if job.kind.refresh_seconds and not job.dry_run]


def _environ(rpc_port: int, sheets_port: int, worker_port: int) -> dict[str, str]:
    given = os.environ.get
    return {
        "FIRESTORE_EMULATOR_HOST": given("FIRESTORE_EMULATOR_HOST") or f"{LOOPBACK}:{rpc_port}",
        "SHEETS_EMULATOR_HOST": given("SHEETS_EMULATOR_HOST") or f"{LOOPBACK}:{sheets_port}",
        "TASKS_EMULATOR_HOST": f"{LOOPBACK}:{rpc_port}",
        "SHEETHOOK_PROJECT": PROJECT,
        "SHEETHOOK_REGION": "local",
        "SHEETHOOK_WORKER_URL": _url(worker_port),
        "SHEETHOOK_INVOKER": f"invoker@{PROJECT}.iam.gserviceaccount.com",
        "no_grpc_proxy": f"{LOOPBACK},localhost",
    }
