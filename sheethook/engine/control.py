"""Starts, cancels and resumes long jobs, for the commands, the schedules and other jobs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sheethook.cloud.firestore import Write
from sheethook.engine import kinds
from sheethook.engine.checkpoints import Checkpoints
from sheethook.engine.job import Cursor
from sheethook.engine.wakeups import Wakeups
from sheethook.errors import TryLater, Wait
from sheethook.store.checkpoints import Checkpoint, UnreadableCheckpoint
from sheethook.store.leases import Lease, LeaseLost


class Declined(Wait):
    """A job was left as it is. The message says why, and what to do."""


@dataclass(frozen=True)
class Control:
    """The controls of the long jobs.

    Each change is recorded before its task is made, so the sweep makes up for a lost task.
    """

    checkpoints: Checkpoints
    wakeups: Wakeups

    def start(
        self, name: str, cursor: Cursor | None = None, also: Sequence[Write] = ()
    ) -> Checkpoint:
        """Start a run from `cursor`, with `also` in the same commit, or join the one under way.

        Joining drops `also`, and raises Declined if that run was not asked what `cursor` holds.
        """

        def decide(saved: Checkpoint) -> Checkpoint:
            if saved.running and cursor and not saved.was_asked_for(cursor):
                raise Declined(
                    f"Another {name} is running, so this one was not started. "
                    f"Wait for it, or run: sheethook jobs cancel {name}"
                )
            if saved.running:
                return saved
            if saved.failed_midway and kinds.kind_of(name).resumes:
                return _resumed(saved)
            return self.checkpoints.new_run(saved, cursor)

        return self._change(name, decide, also)

    def restart(self, name: str) -> Checkpoint:
        """Start a new run, in place of any that is under way."""
        return self._change(name, self.checkpoints.new_run)

    def resume(self, name: str) -> Checkpoint:
        """Take a stopped run up from its cursor. One that got to its end is left as it is."""
        return self._change(name, _resumed)

    def cancel(self, name: str) -> Checkpoint:
        """Stop a run, and drop its problem. A block that has begun goes on to its end."""

        def decide(saved: Checkpoint) -> Checkpoint:
            if saved.problem:
                self.checkpoints.problems.clear(name, saved.problem)
            if saved.status == "succeeded":
                return saved
            return saved.but(stopped="cancelled", message="", problem=None)

        return self._change(name, decide)

    def discard(self, name: str) -> None:
        """Cancel a run that has not ended, and leave nothing to resume it from."""
        self.cancel(name)
        self._change(name, lambda saved: saved.but(cursor=None, request=""))

    def _change(
        self, name: str, decide: Callable[[Checkpoint], Checkpoint], also: Sequence[Write] = ()
    ) -> Checkpoint:
        """Save what `decide` makes of the checkpoint, and wake the job if it is to run."""
        for _ in range(10):
            with suppress(LeaseLost):
                lease = self._read(name)
                state = decide(lease.state)
                if state != lease.state:
                    lease.amend(state, also)
                if state.running:
                    self.wakeups.now(name, self.checkpoints.random.randbytes(8).hex())
                return state
        raise TryLater("the job's saved progress keeps changing")

    def _read(self, name: str) -> Lease[Checkpoint]:
        """Return a checkpoint that can be changed. One that no release could read is set aside."""
        lease = self.checkpoints.read(name)
        if isinstance(lease.state, UnreadableCheckpoint):
            if lease.state.is_later:
                raise Declined(f"{name} was left as it is. {lease.state.message}")
            self.checkpoints.set_aside(name, lease, restart=False)
        return lease


def _resumed(saved: Checkpoint) -> Checkpoint:
    if saved.cursor is None:
        return saved
    return saved.but(stopped=None, message="", failures=0, not_before=0)
