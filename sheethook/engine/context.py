"""What the worker hands to each job."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from random import Random

from sheethook.apis import secrets
from sheethook.apis.client import Apis
from sheethook.cloud.drive import Drive
from sheethook.cloud.firestore import Database
from sheethook.cloud.http import Http
from sheethook.config.schema import Config
from sheethook.engine.checkpoints import Checkpoints
from sheethook.engine.control import Control
from sheethook.engine.job import Attempt
from sheethook.engine.problems import Problems
from sheethook.sheet.quota import Quota
from sheethook.sheet.writer import Writer, WriterSession
from sheethook.store.events import Events
from sheethook.store.reports import Report


@dataclass(frozen=True)
class JobContext:
    """The configuration, and everything through which a job reaches the world."""

    config: Config
    folder: Path  # of the configuration, beside which are the owner's custom jobs
    environ: Mapping[str, str]
    events: Events
    writer: Writer  # a long job's keeps to its quota share
    quota: Quota
    control: Control
    apis: Apis
    drive: Drive

    @property
    def http(self) -> Http:
        return self.apis.http

    @property
    def db(self) -> Database:
        return self.events.db

    @property
    def checkpoints(self) -> Checkpoints:
        return self.control.checkpoints

    @property
    def problems(self) -> Problems:
        return self.checkpoints.problems

    @property
    def random(self) -> Random:
        return self.writer.random

    def now(self) -> float:
        return self.writer.clock.now()

    def sheet(self, spreadsheet: str, attempt: Attempt) -> AbstractContextManager[WriterSession]:
        """Give way to live events, and return a session with the spreadsheet, to use in `with`."""
        self.writer.give_way()
        return self.writer.lease(spreadsheet, attempt.deadline)

    def report(self, job: str, attempt: Attempt) -> Report:
        """Return the report of the run that this attempt is part of."""
        return Report(self.db, job, attempt.run, attempt.started_at)

    def secret(self, variable: str) -> str:
        """Return the value of an environment variable. Raises NeedsPerson if it has none."""
        return secrets.secret(self.environ, variable)
