"""The whole product on 127.0.0.1: both functions, unchanged, and the stand-ins that they call.

It is all one process, so that stopping it, by whatever signal, leaves nothing behind.
"""

import logging
import os
import socket
import sqlite3
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from wsgiref.types import WSGIApplication

import functions_framework
from werkzeug.serving import make_server

from sheethook import functions
from sheethook.clock import SystemClock
from sheethook.cloud.resources import INDEXES, NIGHTLY, QUEUES, schedule_body
from sheethook.config.schema import Config
from sheethook.engine.kinds import RECONCILE, SWEEP, owners_schedules
from sheethook.local import rpc
from sheethook.local.dispatch import LOOPBACK, Dispatcher
from sheethook.local.drive.service import Drive
from sheethook.local.drive.transport import with_drive
from sheethook.local.firestore.service import Firestore
from sheethook.local.saved import FILE, PROJECT, database_of
from sheethook.local.scheduler import Scheduler
from sheethook.local.sheets import filling
from sheethook.local.sheets.service import Sheets
from sheethook.local.sheets.transport import wsgi_app
from sheethook.local.tasks import Tasks
from sheethook.store.abandoned import free_leases


class Stack:
    """The functions find everything through the environment, so a process runs one stack.

    It uses ports `port` to `port` + 3, or any free ones for port 0. Raises OSError if a port or
    the state folder is in use. `lists` are the rows of tabs to fill, by spreadsheet and title.
    """

    def __init__(
        self,
        config: Config,
        state: Path,
        port: int,
        *,
        quota: int = 60,
        cell_limit: int | None = None,
        lists: Mapping[tuple[str, str], list[list[str]]] | None = None,
        around_sheets: Callable[[WSGIApplication], WSGIApplication] = lambda app: app,
    ) -> None:
        logging.getLogger("werkzeug").setLevel(logging.CRITICAL)  # its lines would show ?token=
        clock, cell_limit = SystemClock(), cell_limit or config.tuning.cell_limit
        ports = [port + offset if port else 0 for offset in range(4)]
        with ExitStack() as self._running:
            self._lock(state)
            self.sheets = Sheets(
                clock, path=state / "sheets.db", quota=quota, cell_limit=cell_limit
            )
            self.drive = Drive(state / "drive")
            for spreadsheet in config.all_spreadsheets:
                self.sheets.ensure(spreadsheet)
                self.drive.ensure(spreadsheet)
            for (spreadsheet, title), rows in (lists or {}).items():
                filling.fill(self.sheets, spreadsheet, title, rows)
            self.tasks = tasks = Tasks(clock, QUEUES, path=state / "tasks.db")
            firestore = Firestore(clock, INDEXES, path=state / FILE)
            free_leases(database_of(firestore))  # the lock shows that their holders have gone
            server, rpc_port = rpc.serve([firestore, tasks], ports[3])
            self._running.callback(server.stop, None)
            sheets_app = with_drive(wsgi_app(self.sheets), self.drive)
            sheets_port = self._serve(around_sheets(sheets_app), ports[1])
            worker_port = self._serve(_function("work"), ports[2])
            self.environ = _environ(rpc_port, sheets_port, worker_port)
            os.environ.update(self.environ, SHEETHOOK_CELL_LIMIT=str(cell_limit))
            # The quota is the stand-in's, so it says nothing of a service that takes its place.
            is_used = self.environ["SHEETS_EMULATOR_HOST"] == f"{LOOPBACK}:{sheets_port}"
            os.environ["SHEETHOOK_SHEETS_QUOTA"] = str(quota if is_used else 0)
            self.receiver_url = _url(self._serve(_function("receive"), ports[0]))
            self.sheets_url = _url(sheets_port)
            dispatcher = Dispatcher(clock, [tasks, _schedules(config, worker_port)], worker_port)
            dispatcher.start()
            self._running.callback(dispatcher.stop)
            self._running = self._running.pop_all()

    def __enter__(self) -> "Stack":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._running.close()

    def _lock(self, state: Path) -> None:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        (state / ".gitignore").write_text("*\n")  # the state holds payloads
        lock = sqlite3.connect(state / "lock", timeout=1)
        self._running.callback(lock.close)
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
        self._running.callback(server.shutdown)
        return server.port


def _url(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"


def _function(name: str) -> WSGIApplication:
    app: WSGIApplication = functions_framework.create_app(name, functions.__file__, "http")
    return app


def _schedules(config: Config, worker_port: int) -> Scheduler:
    """The sweep also runs at once, to find what the last run stored and never queued."""
    scheduler, tuning = Scheduler(SystemClock()), config.tuning
    schedules: dict[str, str | float] = {
        SWEEP: tuning.sweep_seconds,
        RECONCILE: NIGHTLY,
        **owners_schedules(config),
    }
    for job, when in schedules.items():
        body = schedule_body(job).encode()
        scheduler.add(
            job, when, _url(worker_port), body, tuning.invocation_seconds, now=job == SWEEP
        )
    return scheduler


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
