"""What a job is: a step from one small cursor to the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, TypeVar

from pydantic import BaseModel, ValidationError

from sheethook.errors import NeedsPerson
from sheethook.store.checkpoints import Cursor as Cursor

if TYPE_CHECKING:
    from sheethook.engine.context import JobContext

Shape = TypeVar("Shape", bound=BaseModel)
T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    """What one block of a job did, and where the next one starts."""

    cursor: Cursor | None  # None ends the run
    counts: Mapping[str, int] = field(default_factory=dict)
    progress: float | None = None  # from 0 to 1, where the job can tell
    problem: NeedsPerson | None = None  # ends the run as failed, with this block counted
    alerts: bool = True  # False if the sweep tells of that problem
    pause: float = 0  # seconds for which the next block must wait


@dataclass(frozen=True)
class Attempt:
    """What a job is told about the try at one of its blocks."""

    run: str
    started_at: float  # of the run
    deadline: float  # of the invocation
    failures: int  # of this step, in a row
    parked: bool  # a person has been asked to mend the cause


@dataclass(frozen=True)
class Job:
    """The base of every job. The worker builds one from its entry in kinds.py, and keeps it."""

    context: "JobContext"
    name: str
    subject: str = ""  # the source, table or other thing that it is for, if its kind has subjects
    dry_run: bool = False

    # Whether a run starts again, or stops, if its fingerprint changes or its place is lost.
    restarts: ClassVar[bool] = True

    @property
    def fingerprint(self) -> str:
        """A digest of the settings that the cursor depends on."""
        return ""

    @property
    def takes_turns(self) -> bool:
        """Whether each block holds another lease, which keeps two workers from overlapping.

        The first block of a live run then needs none on the checkpoint, and most runs have one.
        """
        return False

    def is_idle(self, rested: float) -> bool:
        """Return whether a live job is known to have nothing to do, so that no run need start.

        `rested` is how many seconds ago its last run ended.
        """
        return False

    def step(self, cursor: Cursor, attempt: Attempt) -> Step:
        """Do one block, which must be safe to repeat."""
        raise NotImplementedError


class BadCursor(Exception):
    """A job cannot make sense of its cursor."""


def read_cursor(cursor: Cursor, shape: type[Shape]) -> Shape:
    """Return a cursor as the job's own model of its position. Raises BadCursor."""
    try:
        return shape.model_validate(cursor)
    except ValidationError:
        raise BadCursor from None


def requested(request: T | None) -> T:
    """Return what a command put in the job's first cursor, or fail if no command started it."""
    if request is None:
        raise NeedsPerson(
            "job_unasked", "This job takes its orders from its command. Run that again."
        )
    return request


def cursor_of(position: BaseModel) -> Cursor:
    """Return the cursor that stores a job's position, with each field under its stored name."""
    return position.model_dump(mode="json", by_alias=True, exclude_defaults=True)
