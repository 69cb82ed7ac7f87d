"""Reaches the deployment or the dev stack, through Firestore and Tasks."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import SystemRandom

from google.auth.exceptions import GoogleAuthError

from sheethook.clock import SystemClock
from sheethook.cloud import connect
from sheethook.cloud.database_clock import DatabaseClock
from sheethook.cloud.firestore import Database
from sheethook.config.schema import Config
from sheethook.engine.checkpoints import Checkpoints
from sheethook.engine.control import Control, Declined
from sheethook.engine.wakeups import Wakeups
from sheethook.errors import NeedsPerson, TryLater, UserError, Wait
from sheethook.ops.target import Target
from sheethook.store import doctor
from sheethook.store.doctor import DoctorReport
from sheethook.store.events import Events

CLOCK = SystemClock()
LOGIN = "Run: gcloud auth login --update-adc"
FAILURES = (GoogleAuthError, NeedsPerson, TryLater, Wait, TimeoutError)


@dataclass(frozen=True)
class Connection:
    """An open connection to a target, with the configuration that the user has for it."""

    config: Config
    target: Target
    control: Control
    events: Events

    def now(self) -> float:
        """Return the time by the database's clock, since this computer's may be wrong."""
        return self.control.checkpoints.clock.now()


@contextmanager
def connected(config: Config, *, local: bool) -> Iterator[Connection]:
    """Connect to the dev stack or the deployment. A failure in the block becomes a UserError."""
    target = Target.find(local=local)
    try:
        with target.applied():
            yield connect_to(config, target)
    except FAILURES as error:
        raise UserError(explained(error, local=local)) from error


def connect_to(config: Config, target: Target) -> Connection:
    """Return a connection to a target whose environment variables are set."""
    tuning = config.tuning
    client = connect.firestore_client()
    clock = DatabaseClock.from_database(Database(client, CLOCK), CLOCK)
    db = Database(client, clock)
    random = SystemRandom()
    wakeups = Wakeups(connect.queues(tuning.invocation_seconds), clock, random, tuning)
    control = Control(Checkpoints(db, clock, random, tuning), wakeups)
    return Connection(config, target, control, Events(db, random))


def database() -> Database:
    """Return the database of the target that is applied, on this computer's clock."""
    return Database(connect.firestore_client(), CLOCK)


def explained(error: Exception, *, local: bool) -> str:
    """Return what to tell the user about one of the FAILURES."""
    if isinstance(error, GoogleAuthError):
        return f"This machine has no Google credentials. {LOGIN}"
    if isinstance(error, NeedsPerson):
        return f"{error.fix} ({error.detail})" if error.detail else error.fix
    if isinstance(error, Declined):
        return str(error)
    advice = "Is sheethook dev running?" if local else "sheethook doctor may tell why."
    return f"There was no answer ({str(error) or 'from the worker'}). {advice}"


def ask_worker(
    config: Config, target: Target, queue: str, patience: float, **question: bool
) -> DoctorReport:
    """Ask the worker for its report, and raise TimeoutError if none comes in `patience` seconds.

    The worker is private, so a task carries the question, and the answer is left in Firestore.
    """
    request = secrets.token_hex(8)
    body = {"job": "checkup", "checkup": request, **question}
    with target.applied():
        db = database()
        give_up = CLOCK.now() + patience
        connect.queues(config.tuning.invocation_seconds).ensure(queue, request, body, None, 20)
        while (report := doctor.collect(db, request)) is None:
            if CLOCK.now() > give_up:
                raise TimeoutError
            CLOCK.sleep(0.3)
    return report
