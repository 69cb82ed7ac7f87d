"""Opens the database that a dev stack keeps in its folder, whether or not the stack is running."""

import os
from pathlib import Path

from sheethook.clock import SystemClock
from sheethook.cloud.firestore import Database
from sheethook.cloud.resources import DATABASE, INDEXES
from sheethook.local import rpc
from sheethook.local.firestore.service import Firestore

PROJECT = "local"
FILE = "firestore.db"


def database(state: Path) -> Database | None:
    """Return it for reading, or None if there is none, or the stack uses an emulator instead."""
    if os.environ.get("FIRESTORE_EMULATOR_HOST") or not (state / FILE).exists():
        return None
    return _opened(state / FILE)


def scratch_database() -> Database:
    """Return an empty database, which lasts as long as the command."""
    return _opened(None)


def _opened(path: Path | None) -> Database:
    return database_of(Firestore(SystemClock(), INDEXES, path=path))


def database_of(firestore: Firestore) -> Database:
    """Return the database that a stand-in in this process holds."""
    channel = rpc.channel([firestore])
    return Database(rpc.firestore_client(channel, PROJECT, DATABASE), SystemClock())
