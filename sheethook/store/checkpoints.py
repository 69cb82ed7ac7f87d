"""Each job's one document: its lease, and the checkpoint of its latest run."""

import json
from dataclasses import dataclass
from random import Random
from typing import Any, Literal
from urllib.parse import quote, unquote

from pydantic import BaseModel

from sheethook.clock import Clock
from sheethook.cloud.firestore import Database, Document, Put
from sheethook.config.tuning import Tuning
from sheethook.digest import digest
from sheethook.store.chunks import Damaged
from sheethook.store.documents import name_of
from sheethook.store.leases import LaterFormat, Lease

Status = Literal["running", "succeeded", "failed", "cancelled"]
# Small, plain JSON. A run starts from {}. It is logged, except for what it has under "private".
Cursor = dict[str, Any]

DAMAGED = "Its saved progress is damaged. The next routine check sets that aside."
FROM_LATER_RELEASE = "A later release saved its progress. Upgrade sheethook on this computer."


class Checkpoint(BaseModel):
    """How far a job's latest run has got."""

    run: str = ""
    step: int = 0
    cursor: Cursor | None = None  # None once the run has got to its end
    request: str = ""  # until the run ends, a digest of the cursor that it was asked to start from
    stopped: Literal["failed", "cancelled"] | None = None
    message: str = ""  # why it failed, or what it is waiting for
    counts: dict[str, int] = {}
    progress: float | None = None
    fingerprint: str | None = None  # None until a worker has seen the run
    started_at: float = 0  # by the clock of the first worker that saw the run
    updated_at: float = 0
    not_before: float = 0
    failures: int = 0  # in a row; sets the length of the back-off
    problem: str | None = None  # the cause that is open

    @property
    def running(self) -> bool:
        return self.cursor is not None and not self.stopped

    @property
    def failed_midway(self) -> bool:
        """Whether it failed with a cursor from which it could go on."""
        return self.stopped == "failed" and self.cursor is not None

    @property
    def status(self) -> Status:
        if self.stopped:
            return self.stopped
        return "running" if self.running else "succeeded"

    def but(self, **changes: object) -> "Checkpoint":
        """Return a copy with these fields changed."""
        return self.model_copy(update=changes)

    def was_asked_for(self, cursor: Cursor) -> bool:
        """Return whether this run started from that cursor, wherever it has got to since."""
        return self.request == _request(self.run, cursor)


class UnreadableCheckpoint(Checkpoint):
    """What a reader sees in place of a checkpoint that cannot be read. It is never stored."""

    run: str = "unreadable"
    stopped: Literal["failed", "cancelled"] | None = "failed"
    is_later: bool = False  # a later release stored it, so it may well be sound


@dataclass(frozen=True)
class StoredCheckpoints:
    """The stored checkpoints. `read` and `all` change nothing, and do not depend on the time."""

    db: Database
    clock: Clock
    random: Random
    tuning: Tuning

    def new_run(self, before: Checkpoint, cursor: Cursor | None = None) -> Checkpoint:
        """Return the first checkpoint of a run, which keeps the problem of the one before."""
        now = self.clock.now()
        run = self.random.randbytes(8).hex()
        return Checkpoint(
            run=run,
            cursor=cursor or {},
            request=_request(run, cursor) if cursor else "",
            started_at=now,
            updated_at=now,
            problem=before.problem,
        )

    def read(self, name: str) -> Lease[Checkpoint]:
        """Return a job's document, whose `state` is the checkpoint. No lease is taken."""
        return self._lease(name, self.db.get(_path(name)))

    def all(self) -> list[tuple[str, Lease[Checkpoint]]]:
        """Return each job that has a checkpoint, with its name."""
        jobs = []
        for found in self.db.query("jobs", {}, limit=1000):
            name = job_at(found.path)
            jobs.append((name, self._lease(name, found)))
        return jobs

    def copy_aside(self, name: str, lease: Lease[Checkpoint]) -> Put:
        """Return the write that keeps a copy of a job's document, as it was read."""
        path = f"set_aside/{quote(name, safe=':')}:{self.random.randbytes(8).hex()}"
        return Put(path, lease.found.fields if lease.found else {})

    def _lease(self, name: str, found: Document | None) -> Lease[Checkpoint]:
        seconds = self.tuning.lease_seconds
        lease = Lease(self.db, self.clock, self.random, _path(name), Checkpoint(), seconds)
        try:
            lease.load(found)
        except LaterFormat:
            lease.state = UnreadableCheckpoint(message=FROM_LATER_RELEASE, is_later=True)
        except Damaged:
            lease.state = UnreadableCheckpoint(message=DAMAGED)
        return lease


def job_at(path: str) -> str:
    """Return the name of the job whose document this is."""
    return unquote(name_of(path))


def _request(run: str, cursor: Cursor) -> str:
    return digest(run, json.dumps(cursor, sort_keys=True))


def _path(name: str) -> str:
    return f"jobs/{quote(name, safe=':')}"
