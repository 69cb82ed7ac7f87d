"""A document that one worker at a time may change, and only while nobody has taken it over."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from random import Random
from typing import Generic, TypeVar

from pydantic import BaseModel

from sheethook.clock import Clock
from sheethook.cloud.firestore import Changed, Database, Document, Write
from sheethook.errors import TryLater, Wait
from sheethook.store.chunks import Damaged
from sheethook.store.documents import save_if_unchanged

FORMAT = 1
LONGEST_SECONDS = 3600  # no setting makes a lease this long, so one that is counts as damaged

State = TypeVar("State", bound=BaseModel)


class LeaseLost(Wait):
    """Another worker changed the document first."""


class LaterFormat(Damaged):
    """A later release stored the document, in a format that this one cannot read."""


class Lease(Generic[State]):
    """A document with a state and a lease.

    Every write is conditional on the version last seen, so a stalled holder changes nothing.
    """

    def __init__(
        self, db: Database, clock: Clock, random: Random, path: str, blank: State, seconds: float
    ) -> None:
        self.db = db
        self._clock = clock
        self._random = random
        self._blank = blank
        self._seconds = seconds
        self.path = path
        self.found: Document | None = None
        self.state = blank  # as last read, saved or staged
        self.until = 0.0
        self._nonce = ""  # of our last write

    @property
    def taken(self) -> bool:
        """Whether anyone holds the lease, as of the last read or write."""
        return self._clock.now() < self.until

    @property
    def silent_seconds(self) -> float:
        """How long ago the holder last saved."""
        return self._clock.now() - (self.until - self._seconds)

    @property
    def is_stuck(self) -> bool:
        """Whether the holder has saved nothing for half a lease, which is a whole call's time."""
        return self.silent_seconds > self._seconds / 2

    @property
    def look_again_at(self) -> float:
        """The earliest time at which a waiter should look again, or 0 if it may do so at once.

        A holder that is stuck has probably died, so the waits grow until the lease runs out.
        """
        if not self.is_stuck:
            return 0
        return min(self._clock.now() + self.silent_seconds / 2, self.until)

    def read(self) -> None:
        """Read the document, without taking the lease. Raises Damaged."""
        self.load(self.db.get(self.path))
        self.check_length()

    def load(self, found: Document | None) -> None:
        """Take the state from this document. Raises Damaged, but never because of the time."""
        self.found = found
        self._reset()
        if self.found is None:
            return
        fields = self.found.fields
        stored_format = fields.get("format")
        if isinstance(stored_format, int) and stored_format > FORMAT:
            raise LaterFormat(f"{self.path} was stored by a later release")
        if stored_format != FORMAT:
            raise Damaged(f"{self.path} has no known format")
        try:
            state = self._blank.model_validate_json(fields["state"])
            until = float(fields["lease_until"])
        except (KeyError, TypeError, ValueError):
            raise Damaged(f"{self.path} cannot be read") from None
        self.state = state
        self.until = until

    def check_length(self) -> None:
        """Raise Damaged, and count the lease as free, if it ends too far ahead to be real."""
        if self.until > self._clock.now() + LONGEST_SECONDS:
            self._reset()
            raise Damaged(f"{self.path} has a lease longer than any that we take")

    def save(self, state: State, also: Sequence[Write] = ()) -> None:
        """Take or renew the lease, in one commit with the other writes."""
        self._commit(state, self._clock.now() + self._seconds, also)

    def stage(self, state: State) -> None:
        """Change the state without a write. The next one saves it, and a crash loses it."""
        self.state = state

    def release(self, state: State, also: Sequence[Write] = ()) -> None:
        """Save the state and free the lease, in one commit with the other writes."""
        self._commit(state, 0.0, also)

    def amend(self, state: State, also: Sequence[Write] = ()) -> None:
        """Change the state under its holder, whose next write fails. The lease stays theirs."""
        holders_nonce = self._stored_nonce if self.until else None
        self._commit(state, self.until, also, holders_nonce)

    def give_back(self) -> None:
        """After a write has failed, free the lease if it is still ours, as after an `amend`."""
        with suppress(Damaged, LeaseLost, TryLater):
            self.read()
            if self.taken and self._stored_nonce == self._nonce:
                self.release(self.state)

    @contextmanager
    def released_on_error(self) -> Iterator[None]:
        """Free the lease if the block raises, so that nobody has to wait for it to run out."""
        try:
            yield
        except Exception:
            with suppress(LeaseLost, TryLater):  # then it is not ours, or it runs out by itself
                self.release(self.state)
            raise

    @property
    def _stored_nonce(self) -> str | None:
        return self.found.fields.get("stamp") if self.found else None

    def _reset(self) -> None:
        self.state = self._blank
        self.until = 0.0

    def _commit(
        self, state: State, until: float, also: Sequence[Write], nonce: str | None = None
    ) -> None:
        nonce = nonce or self._random.randbytes(8).hex()
        fields = {
            "format": FORMAT,
            "state": state.model_dump_json(),
            "lease_until": until,
            "stamp": nonce,
        }
        version = self.found.version if self.found else None
        try:
            self.found = save_if_unchanged(self.db, self.path, fields, version, also)
        except Changed:
            raise LeaseLost(f"another worker has {self.path}") from None
        self.state = state
        self.until = until
        self._nonce = nonce
