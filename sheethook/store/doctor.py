"""What `doctor` and `check` exchange with the two functions through Firestore."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from pydantic import BaseModel

from sheethook.cloud.firestore import Database, Delete, Put
from sheethook.cloud.resources import INDEXES
from sheethook.digest import digest

FORMAT = 1
SCHEDULES = ("sweep", "reconcile")


class Finding(BaseModel, defer_build=True):
    """The result of one check, with its fix if it failed."""

    check: str
    ok: bool
    detail: str = ""
    fix: str = ""
    shared: str = ""  # the check and its detail with nothing private, for a bug report


class TabHeader(BaseModel, defer_build=True):
    """A tab's title, labels, header and column tags."""

    title: str
    labels: list[str]  # under which tables write it
    header_row: int
    header: list[str]
    tags: dict[str, int]


class DoctorReport(BaseModel, defer_build=True):
    """The worker's answer to one request from a command."""

    format: Literal[1] = 1
    fingerprint: str  # of the configuration that the worker runs
    findings: list[Finding]
    tabs: dict[str, list[TabHeader]] = {}  # by spreadsheet


def answer(db: Database, request: str, report: DoctorReport) -> None:
    """Leave the worker's report for the command that asked."""
    db.commit([Put(f"checkups/{request}", {"report": report.model_dump_json()})])


def collect(db: Database, request: str) -> DoctorReport | None:
    """Return the report and delete it, or return None if the worker has not answered yet."""
    found = db.get(f"checkups/{request}")
    if found is None:
        return None
    db.commit([Delete(found.path)])
    return DoctorReport.model_validate_json(found.fields["report"])


@contextmanager
def expected_ping(db: Database) -> Iterator[str]:
    """Yield a token with which the receiver can be pinged once, inside the block."""
    token = secrets.token_hex(16)
    db.commit([Put(_ping_path(token), {"format": FORMAT, "used": False})])
    try:
        yield token
    finally:
        db.commit([Delete(_ping_path(token))])


def is_ping_expected(db: Database, token: str) -> bool:
    found = db.get(_ping_path(token))
    return found is not None and not found.fields["used"]


def use_ping(db: Database, token: str) -> None:
    db.commit([Put(_ping_path(token), {"used": True})])


def _ping_path(token: str) -> str:
    return f"checkups/ping-{digest(token)}"


def try_indexes(db: Database) -> None:
    """Query each composite index. Raises NeedsPerson if one is missing or is still being built."""
    for collection, fields in INDEXES.composite:
        list(db.query(collection, {}, order=fields, only=[], limit=1))


def note_schedule(db: Database, job: str, now: float) -> None:
    """Record that a schedule has called the worker."""
    db.commit([Put(f"schedules/{job}", {"format": FORMAT, "called_at": now})])


def last_scheduled(db: Database, job: str) -> float | None:
    """Return when a job's schedule last called, or None if it never has."""
    found = db.get(f"schedules/{job}")
    return found.fields["called_at"] if found else None
