"""Changes under a lease that must all be made, even if they are too large for one commit.

They are stored first, in the commit that would have made them, and then made in parts. Each part
records how far they have come, so whoever next has the lease makes the rest, and none twice.
"""

import json
import zlib
from collections.abc import Sequence
from typing import Generic, TypeVar

from pydantic import BaseModel

from sheethook.cloud.firestore import Change, Delete, Put, TooBig, Write
from sheethook.store import chunks, documents
from sheethook.store.leases import Lease


class Journalled(BaseModel):
    """The part of a lease's state that says what its holders have left unfinished."""

    journal_chunks: int = 0  # how many chunks hold changes that are still to be made
    journal_done: int = 0  # how many of their writes have been made
    litter: list[str] = []  # the paths of chunks that nothing needs, and that are to be deleted


State = TypeVar("State", bound=Journalled)


class Journal(Generic[State]):
    """Saves a lease's state together with changes or chunks of any size."""

    def __init__(self, lease: Lease[State]) -> None:
        self._lease = lease
        self._parent = f"{lease.path}/journal/changes"

    def commit(self, state: State, changes: Sequence[Change], *, frees: bool = False) -> None:
        """Save the state and make the changes. To the lease's holders, that is all or nothing.

        If it `frees` the lease, it does so in the same commit, unless the changes need several.
        """
        save = self._lease.release if frees else self._lease.save
        try:
            save(state, documents.writes_of(changes))
        except TooBig:
            parts = chunks.split(zlib.compress(json.dumps(changes).encode(), 3))
            state = state.model_copy(update={"journal_chunks": len(parts)})
            self.save_with_chunks(state, self._parent, parts)
            self.finish()

    def save_with_chunks(self, state: State, parent: str, parts: Sequence[bytes]) -> None:
        """Store chunks, and a state that refers to them. It is saved only once they all are."""
        paths = chunks.paths(parent, len(parts))
        writes = [Put(path, {"data": part}) for path, part in zip(paths, parts, strict=True)]
        try:
            self._lease.save(state, writes)
        except TooBig:
            documents.in_parts(writes, lambda part: self._update(part, litter=paths))
            self._lease.save(state)

    def finish(self) -> None:
        """Make the changes that are still to be made, and delete the litter. Raises Damaged."""
        state = self._lease.state
        if state.journal_chunks:
            writes = documents.writes_of(self._read())
            documents.in_parts(writes[state.journal_done :], self._make)
            paths = chunks.paths(self._parent, state.journal_chunks)
            self._update([], journal_chunks=0, journal_done=0, litter=paths)
        if litter := self._lease.state.litter:
            documents.in_parts([Delete(path) for path in litter], self._update)
            self._update([], litter=[])

    def _read(self) -> list[Change]:
        try:
            packed = chunks.read(self._lease.db, self._parent, self._lease.state.journal_chunks)
            changes: list[Change] = json.loads(zlib.decompress(packed))
        except (chunks.Damaged, zlib.error, ValueError):
            self._update([])  # raises if it is only that another worker has finished them
            raise chunks.Damaged("the changes of the last batch cannot be read") from None
        return changes

    def _make(self, writes: Sequence[Write]) -> None:
        self._update(writes, journal_done=self._lease.state.journal_done + len(writes))

    def _update(self, writes: Sequence[Write], **fields: object) -> None:
        self._lease.save(self._lease.state.model_copy(update=fields), writes)
