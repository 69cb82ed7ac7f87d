"""A stand-in for Cloud Tasks: queues of HTTP POSTs, kept in SQLite.

https://cloud.google.com/tasks/docs/reference/rest/v2/projects.locations.queues.tasks
"""

import re
import sqlite3
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import grpc
from google.cloud import tasks_v2

from sheethook.clock import Clock
from sheethook.cloud.resources import Queue
from sheethook.local.dispatch import Delivery
from sheethook.local.rpc import Method, RpcFailure, allow_only, invalid, unsupported

__all__ = ["Delivery", "Tasks"]

DAY = 24 * 3600
NAME_TAKEN_SECONDS = DAY  # after its task has ended
MAX_AHEAD_SECONDS = 30 * DAY
RETENTION_SECONDS = 31 * DAY
MIN_DEADLINE_SECONDS = 15
DEFAULT_DEADLINE_SECONDS = 10 * 60
MAX_DEADLINE_SECONDS = 30 * 60
MAX_TASK_BYTES = 100_000
MAX_URL_LENGTH = 2083

_Task = tasks_v2.Task.pb()
_PARENT = re.compile(r"projects/[^/]+/locations/[^/]+/queues/([^/]+)")
_TASK_ID = re.compile(r"[A-Za-z0-9_-]{1,500}")
_OWN_HEADERS = re.compile(
    r"host|content-length|user-agent|x-(google|appengine|cloudtasks)-.*", re.IGNORECASE
)
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS tasks (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    queue TEXT NOT NULL,
    task BLOB NOT NULL,
    due REAL NOT NULL,
    expires REAL NOT NULL,
    in_flight INTEGER NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    executions INTEGER NOT NULL DEFAULT 0,
    last_status INTEGER
);
CREATE INDEX IF NOT EXISTS tasks_by_due ON tasks (queue, in_flight, due);
CREATE TABLE IF NOT EXISTS ended (name TEXT PRIMARY KEY, free_at REAL NOT NULL);
CREATE INDEX IF NOT EXISTS ended_by_time ON ended (free_at);
UPDATE tasks SET in_flight = 0 WHERE in_flight;
"""


class Tasks:
    """Queues are known by their ids, in whichever project and location a caller names."""

    def __init__(self, clock: Clock, queues: Sequence[Queue], *, path: Path | None = None) -> None:
        self.denial = ""  # if set, the caller lacks a permission, and is told this
        self._clock = clock
        self._queues = {queue.name: queue for queue in queues}
        self._in_flight: dict[str, dict[str, Delivery]] = {queue.name: {} for queue in queues}
        self._lock = threading.Lock()
        self._db = sqlite3.connect(path or ":memory:", check_same_thread=False)
        self._db.row_factory = sqlite3.Row
        self._db.executescript(_SCHEMA)
        self._line = (-1, list[sqlite3.Row]())  # next in line, after this many changes of rows

    def methods(self) -> dict[str, Method]:
        create = Method(tasks_v2.CreateTaskRequest.pb(), self._create)
        return {"/google.cloud.tasks.v2.CloudTasks/CreateTask": create}

    def take(self) -> list[Delivery]:
        """What is due now, within each queue's concurrency. It is then in flight."""
        with self._lock, self._db:
            now = self._clock.now()
            return [self._start(row) for row in self._next_in_line() if row["due"] <= now]

    def finish(self, delivery: Delivery, status: int | None) -> None:
        """End the task on a 2xx, or else retry it. Only an attempt's first outcome counts."""
        with self._lock, self._db:
            find = "SELECT * FROM tasks WHERE name = ?"
            row = self._db.execute(find, (delivery.name,)).fetchone()
            if row is None or self._in_flight[row["queue"]].get(delivery.name) != delivery:
                return
            del self._in_flight[row["queue"]][delivery.name]
            due = self._clock.now() + _backoff(self._queues[row["queue"]], row["attempts"])
            if (status is not None and 200 <= status < 300) or due > row["expires"]:
                self._end(delivery.name)
            else:
                self._retry(delivery.name, due, status)

    def next_due(self) -> float | None:
        """When `take` could next give something. A full queue waits for `finish` instead."""
        with self._lock:
            return min((row["due"] for row in self._next_in_line()), default=None)

    def __len__(self) -> int:
        with self._lock:
            return int(self._db.execute("SELECT count(*) FROM tasks").fetchone()[0])

    def _create(self, request: Any) -> Any:
        allow_only(request, ("parent", "task", "response_view"))
        if self.denial:
            raise RpcFailure(grpc.StatusCode.PERMISSION_DENIED, self.denial)
        queue, now = self._queue_id(request.parent), self._clock.now()
        task = _accepted(request, now)
        due = max(task.schedule_time.ToMicroseconds() / 1e6, now)
        task.schedule_time.FromMicroseconds(round(due * 1e6))
        with self._lock, self._db:
            task.name = task.name or f"{request.parent}/tasks/{self._unused_id()}"
            self._check_name_is_free(task.name, now)
            self._db.execute(
                "INSERT INTO tasks (name, queue, task, due, expires) VALUES (?, ?, ?, ?, ?)",
                (task.name, queue, task.SerializeToString(), due, now + RETENTION_SECONDS),
            )
        task.view = request.response_view or _Task.BASIC
        if task.view == _Task.BASIC:
            task.http_request.ClearField("body")
        return task

    def _queue_id(self, parent: str) -> str:
        match = _PARENT.fullmatch(parent)
        if not match:
            raise invalid(f"Invalid queue name {parent!r}.")
        if match[1] not in self._queues:
            raise RpcFailure(grpc.StatusCode.NOT_FOUND, f"The queue does not exist: {parent}")
        return match[1]

    def _unused_id(self) -> str:
        last = self._db.execute("SELECT seq FROM sqlite_sequence").fetchone()
        return f"{last[0] + 1 if last else 1:019}"

    def _check_name_is_free(self, name: str, now: float) -> None:
        self._db.execute("DELETE FROM ended WHERE free_at <= ?", (now,))
        find = "SELECT 1 FROM tasks WHERE name = ? UNION ALL SELECT 1 FROM ended WHERE name = ?"
        if self._db.execute(find, (name, name)).fetchone():
            raise RpcFailure(grpc.StatusCode.ALREADY_EXISTS, f"The task name is taken: {name}")

    def _next_in_line(self) -> list[sqlite3.Row]:
        """Each queue's earliest waiting tasks, as many as it has room for."""
        changes, rows = self._line
        if changes == self._db.total_changes:
            return rows
        rows = []
        for queue in self._queues.values():
            rows += self._db.execute(
                "SELECT * FROM tasks WHERE queue = ? AND in_flight = 0 "
                "ORDER BY due, number LIMIT ?",
                (queue.name, queue.max_concurrent - len(self._in_flight[queue.name])),
            ).fetchall()
        self._line = (self._db.total_changes, rows)
        return rows

    def _start(self, row: sqlite3.Row) -> Delivery:
        self._db.execute(
            "UPDATE tasks SET in_flight = 1, attempts = attempts + 1 WHERE name = ?", (row["name"],)
        )
        delivery = self._in_flight[row["queue"]][row["name"]] = _delivery(row)
        return delivery

    def _retry(self, name: str, due: float, status: int | None) -> None:
        executed = status is not None and status < 500
        self._db.execute(
            "UPDATE tasks SET in_flight = 0, due = ?, last_status = ?, "
            "executions = executions + ? WHERE name = ?",
            (due, status, executed, name),
        )

    def _end(self, name: str) -> None:
        self._db.execute("DELETE FROM tasks WHERE name = ?", (name,))
        free_at = self._clock.now() + NAME_TAKEN_SECONDS
        self._db.execute("INSERT INTO ended VALUES (?, ?)", (name, free_at))


def _accepted(request: Any, now: float) -> Any:
    """A checked copy of the request's task, with its defaults filled in."""
    allow_only(request.task, ("name", "http_request", "schedule_time", "dispatch_deadline"))
    task = _Task()
    task.CopyFrom(request.task)
    if task.ByteSize() > MAX_TASK_BYTES:
        raise invalid(f"The task exceeds the limit of {MAX_TASK_BYTES} bytes.")
    if task.name:
        _check_name(task.name, request.parent)
    _check_target(task.http_request)
    if not task.HasField("dispatch_deadline"):
        task.dispatch_deadline.seconds = DEFAULT_DEADLINE_SECONDS
    if not MIN_DEADLINE_SECONDS <= _deadline(task) <= MAX_DEADLINE_SECONDS:
        raise invalid("The dispatch deadline must be between 15 seconds and 30 minutes.")
    if task.schedule_time.ToMicroseconds() / 1e6 > now + MAX_AHEAD_SECONDS:
        raise invalid("The schedule time must be at most 30 days ahead.")
    task.create_time.seconds = int(now)
    return task


def _check_name(name: str, parent: str) -> None:
    if not name.startswith(f"{parent}/tasks/"):
        raise invalid("A task's name must start with that of its queue.")
    if not _TASK_ID.fullmatch(name.removeprefix(f"{parent}/tasks/")):
        raise invalid("A task's id is 1 to 500 letters, digits, hyphens or underscores.")


def _check_target(http: Any) -> None:
    """An OIDC setting is accepted, but no token is sent: nothing local could check one."""
    allow_only(http, ("url", "http_method", "headers", "body", "oidc_token"))
    if not http.url.startswith(("http://", "https://")) or len(http.url) > MAX_URL_LENGTH:
        raise invalid(f"A task needs an HTTP or HTTPS URL of at most {MAX_URL_LENGTH} characters.")
    if http.http_method and http.http_method != tasks_v2.HttpMethod.POST:
        raise unsupported(f"the HTTP method {tasks_v2.HttpMethod(http.http_method).name}")
    if http.HasField("oidc_token") and not http.oidc_token.service_account_email:
        raise invalid("An OIDC token needs a service account.")


def _deadline(task: Any) -> float:
    return float(task.dispatch_deadline.ToMicroseconds() / 1e6)


def _delivery(row: sqlite3.Row) -> Delivery:
    task = _Task.FromString(row["task"])
    http = task.http_request
    headers = {k: v for k, v in sorted(http.headers.items()) if not _OWN_HEADERS.fullmatch(k)}
    headers |= {
        "User-Agent": "Google-Cloud-Tasks",
        "X-CloudTasks-QueueName": row["queue"],
        "X-CloudTasks-TaskName": task.name.rpartition("/")[2],
        "X-CloudTasks-TaskRetryCount": str(row["attempts"]),
        "X-CloudTasks-TaskExecutionCount": str(row["executions"]),
        "X-CloudTasks-TaskETA": f"{row['due']:.6f}",
    }
    if row["last_status"] is not None:
        headers["X-CloudTasks-TaskPreviousResponse"] = str(row["last_status"])
    return Delivery(task.name, http.url, headers, http.body, _deadline(task))


def _backoff(queue: Queue, attempts: int) -> float:
    """The wait doubles `max_doublings` times, then grows by equal steps, up to the maximum."""
    doublings = min(attempts - 1, queue.max_doublings)
    wait = queue.min_backoff_seconds * 2.0**doublings * (attempts - doublings)
    return min(wait, queue.max_backoff_seconds)
