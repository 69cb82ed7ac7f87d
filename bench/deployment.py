"""The functions as deployed: each in a process of its own, with only the pinned packages."""

import json
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from werkzeug.serving import WSGIRequestHandler, make_server

from bench import shop
from sheethook.clock import Clock, SystemClock
from sheethook.cloud.resources import INDEXES, QUEUES
from sheethook.local import rpc
from sheethook.local.firestore.service import Firestore
from sheethook.local.sheets.service import Sheets
from sheethook.local.sheets.transport import wsgi_app
from sheethook.local.tasks import Tasks
from sheethook.senders.catalog import PROVIDERS
from sheethook.senders.http_messages import Request
from tests.support.paths import ROOT
from tests.support.processes import ENVIRON
from tests.support.world import SECRET

HOST = "127.0.0.1"
PINNED = ROOT / ".venv" / "pinned"


@dataclass
class Function:
    process: psutil.Popen
    port: int

    @property
    def processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children()]

    def cpu_seconds(self) -> float:
        return float(sum(sum(one.cpu_times()[:2]) for one in self.processes))


def connect(port: int) -> HTTPConnection:
    """Waits for the function to listen."""
    for _ in range(10_000):
        with suppress(ConnectionRefusedError):
            (connection := HTTPConnection(HOST, port, timeout=120)).connect()
            return connection
        time.sleep(0.005)
    raise RuntimeError("the function did not start")


def post(connection: HTTPConnection, body: object) -> None:
    post_bytes(connection, json.dumps(body).encode())


def post_bytes(connection: HTTPConnection, body: bytes) -> None:
    request = Request("", {"content-type": "application/json"}, body)
    signed = PROVIDERS["stripe"].schemes[0].sign(request, SECRET, time.time())
    connection.request("POST", "/hooks/shop", signed.body, dict(signed.headers))
    reply = connection.getresponse()
    if (text := reply.read()) and reply.status != 200:
        raise RuntimeError(f"{reply.status} {text!r}")


class _Unlogged(WSGIRequestHandler):
    def log(self, *given: object) -> None:
        pass


class Google:
    """The stand-ins, in this process."""

    def __init__(self, clock: Clock | None = None) -> None:
        clock = clock or SystemClock()
        self.worker_port = _free_port()
        self.firestore, self.tasks = Firestore(clock, INDEXES), Tasks(clock, QUEUES)
        self.sheets = Sheets(clock)
        self.sheets.ensure("book")
        self._rpc, port = rpc.serve([self.firestore, self.tasks], 0)
        self._http = make_server(HOST, 0, wsgi_app(self.sheets), True, request_handler=_Unlogged)
        threading.Thread(target=self._http.serve_forever, daemon=True).start()
        self.environ = {
            "FIRESTORE_EMULATOR_HOST": f"{HOST}:{port}",
            "TASKS_EMULATOR_HOST": f"{HOST}:{port}",
            "SHEETS_EMULATOR_HOST": f"{HOST}:{self._http.port}",
            "SHEETHOOK_PROJECT": "local",
            "SHEETHOOK_REGION": "local",
            "SHEETHOOK_WORKER_URL": f"http://{HOST}:{self.worker_port}",
            "SHEETHOOK_INVOKER": "invoker@local.iam.gserviceaccount.com",
            "no_grpc_proxy": HOST,
            "THREADS": "16",
            "PYTHONPATH": str(ROOT),  # for a function whose source is in this folder
        }

    def close(self) -> None:
        self._rpc.stop(None)
        self._http.shutdown()

    @contextmanager
    def function(
        self, target: str, source: str = "main.py", config: str = shop.CONFIG
    ) -> Iterator[Function]:
        port = self.worker_port if target == "work" else _free_port()
        where = (f"--source={ROOT / source}", f"--host={HOST}", f"--port={port}")
        command = [pinned_python(), "-m", "functions_framework", f"--target={target}", *where]
        with TemporaryDirectory() as folder:
            (Path(folder) / "sheethook.toml").write_text(config)
            environ = ENVIRON | self.environ
            process = psutil.Popen(command, cwd=folder, env=environ, stdout=subprocess.DEVNULL)
            function = Function(process, port)
            try:
                yield function
            finally:
                for one in function.processes:
                    one.kill()
                process.wait()


@cache
def pinned_python() -> Path:
    """The tests' own packages would slow a start, since Google's clients import what they find."""
    uv = [str(ROOT / ".tools/bin/uv"), "--quiet"]
    subprocess.check_call([*uv, "venv", "--allow-existing", "-p", ROOT / ".venv", PINNED])
    pins = ("--compile-bytecode", "-r", str(ROOT / "requirements.txt"))
    subprocess.check_call([*uv, "pip", "install", "--python", PINNED, *pins])
    return Path(PINNED / "bin/python")


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])
