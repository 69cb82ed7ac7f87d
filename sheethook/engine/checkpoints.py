"""The jobs' checkpoints, with what is done about one that is damaged."""

from dataclasses import dataclass
from functools import cached_property

from sheethook.engine.kinds import kind_of
from sheethook.engine.problems import Problems
from sheethook.errors import NeedsPerson
from sheethook.store.checkpoints import Checkpoint, StoredCheckpoints, UnreadableCheckpoint
from sheethook.store.chunks import Damaged
from sheethook.store.leases import Lease

LONGEST_BACK_OFF_SECONDS = 86_400  # no setting makes one this long, so one that is counts as damage


@dataclass(frozen=True)
class Checkpoints(StoredCheckpoints):
    """The stored checkpoints, and the problems that they name."""

    account: str = ""  # the worker's, for a fix to name

    @cached_property
    def problems(self) -> Problems:
        return Problems(self.db, self.clock, self.account)

    def repair(self, name: str, lease: Lease[Checkpoint], *, restart: bool = False) -> None:
        """Set a damaged checkpoint aside. This judges times, so it is for the worker alone."""
        if self._is_damaged(lease):
            self.set_aside(name, lease, restart=restart or kind_of(name).harmless)

    def set_aside(self, name: str, lease: Lease[Checkpoint], *, restart: bool) -> None:
        """Keep a copy of the checkpoint, and have its run start again or count as failed."""
        copy = self.copy_aside(name, lease)
        outcome = "starts again" if restart else "has stopped, until it is next started"
        fix = f"The job's saved progress was damaged, so it {outcome}. A copy is at {copy.path}."
        problem = NeedsPerson("checkpoint_damaged", fix)
        self.problems.open_for_job(name, problem)
        state = self.new_run(Checkpoint(problem=problem.cause))
        if not restart:
            state = state.but(cursor=None, stopped="failed", message=fix)
        lease.release(state, [copy])

    def _is_damaged(self, lease: Lease[Checkpoint]) -> bool:
        if isinstance(lease.state, UnreadableCheckpoint):
            return True
        try:
            lease.check_length()
        except Damaged:
            return True
        return not lease.state.not_before < self.clock.now() + LONGEST_BACK_OFF_SECONDS
