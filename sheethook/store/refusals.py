"""The latest requests that a source has refused. Anyone can cause one, so few are written down."""

from contextlib import suppress
from typing import Literal

from pydantic import BaseModel

from sheethook.clock import Clock
from sheethook.cloud.firestore import Database, Put
from sheethook.errors import NeedsPerson, TryLater

FORMAT = 1
RUN = 5  # so many bad signatures, with no good one since, are a problem
SECONDS = 0.5  # for a write, so that the refusal is still prompt

Reason = Literal["bad_signatures", "secret_unset", "wrong_origin", "form_flooded"]


class Refusals(BaseModel, defer_build=True):
    """For each reason, the times of a source's latest refusals."""

    bad_signatures: list[float] = []
    secret_unset: list[float] = []
    wrong_origin: list[float] = []
    form_flooded: list[float] = []
    watched_since: float | None = None  # by the sweep, for a source that has never had an event


def read(db: Database, source: str, deadline: float | None = None) -> Refusals:
    path = f"sources/{source}"
    found = db.get_all([path], deadline=deadline).get(path)
    return Refusals.model_validate(found.fields) if found else Refusals()


def write(db: Database, source: str, deadline: float | None = None, **fields: object) -> None:
    """Set these fields of a source's `Refusals`, and leave the others."""
    db.commit([Put(f"sources/{source}", {"format": FORMAT, **fields})], deadline)


class RefusalRecorder:
    """Records a source's first few refusals on an instance, and then one in each period."""

    def __init__(self, db: Database, clock: Clock, period: float) -> None:
        self._db = db
        self._clock = clock
        self._period = period
        # Each record costs a period. By source, this is when those so far will have been paid for.
        self._paid_at: dict[str, float] = {}

    def note(self, source: str, reason: Reason) -> None:
        """Record a refusal, unless too many have been lately, or Firestore is slow or failing."""
        now = self._clock.now()
        paid_at = max(self._paid_at.get(source, 0), now - RUN * self._period) + self._period
        if paid_at > now + self._period / 2:
            return
        self._paid_at[source] = paid_at
        with suppress(TryLater, NeedsPerson):
            times = getattr(read(self._db, source, now + SECONDS), reason)
            write(self._db, source, now + 2 * SECONDS, **{reason: [*times, now][-RUN:]})
