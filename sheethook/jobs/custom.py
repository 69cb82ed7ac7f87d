"""Runs a step function that the owner wrote."""

import json
import sys
import traceback
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import ModuleType

from sheethook import api
from sheethook.digest import digest
from sheethook.engine.backlog import Backlog
from sheethook.engine.job import Attempt, BadCursor, Cursor, Job, Step, cursor_of, read_cursor
from sheethook.engine.job_state import StepState
from sheethook.errors import InDoubt, NeedsPerson, TryLater, Wait
from sheethook.logs import describe, log
from sheethook.sheet.kept_keys import KeptKeys

MAX_CURSOR_BYTES = 100_000


@dataclass(frozen=True)
class CustomJob(Job):
    """A job that the owner wrote."""

    restarts = False  # only its owner knows whether that would be safe
    _keys: dict[str, KeptKeys] = field(default_factory=dict)  # only the present run's, by id

    @property
    def fingerprint(self) -> str:
        """A digest of the job's settings. Its code is left out, so that a mended run can resume."""
        settings = self.context.config.jobs[self.subject]
        return digest(settings.model_dump_json(exclude={"schedule", "secret_env"}))

    def step(self, cursor: Cursor, attempt: Attempt) -> Step:
        """Call the owner's function once. Its cursor is kept in the private part of ours."""
        before = cursor.get("private", {})
        if cursor.keys() - {"private", "backlog"} or not isinstance(before, dict):
            raise BadCursor
        self.context.writer.give_way()
        backlog = read_cursor(cursor.get("backlog", {}), Backlog)
        backlog.keep_pace(self.context)
        state = StepState(self.context, self.name)
        keys = self._keys_of(attempt)
        job = api.Job(self.context, self.subject, attempt.deadline, state, backlog, keys)
        after = self._call(job, before, state)
        counts = Counter({str(name): int(count) for name, count in job.counts.items()})
        if after is None:
            return self._last_step(counts, attempt)
        following = {"private": after}
        if backlog.sources:
            following["backlog"] = cursor_of(backlog)
        return Step(following, counts)

    def _keys_of(self, attempt: Attempt) -> KeptKeys:
        """Return the run's key columns. None is kept past a problem, as its fix may be an edit."""
        if attempt.run not in self._keys or attempt.parked:
            self._keys.clear()
        return self._keys.setdefault(attempt.run, KeptKeys())

    def _call(self, job: api.Job, cursor: Cursor, state: StepState) -> Cursor | None:
        """Return the function's next cursor, or None at its end. A crash becomes a problem."""
        try:
            returned = _checked_copy(self._function(job, _checked_copy(cursor) or {}))
            state.save()
            return returned
        except (NeedsPerson, TryLater, Wait):
            raise
        except InDoubt as error:
            fix = (
                f"A request may have arrived, and must not be repeated: {error}. Check, and resume."
            )
            raise NeedsPerson("job_stopped", fix) from None
        except (Exception, SystemExit) as error:
            line = _line_in(self._path, error)
            log.warning("job_crashed", job=self.name, file=self._file, line=line, **describe(error))
            place = f"{self._file}, line {line}" if line else self._file
            fix = f"Your code raised an error in {place}. Mend it, deploy, and resume {self.name}."
            raise NeedsPerson("job_raised", fix, ascii(error)[:500]) from None

    def _last_step(self, counts: Counter[str], attempt: Attempt) -> Step:
        """End the run, and count each row that it was not given once, however often it asked."""
        self._keys.clear()
        held = self.context.report(self.name, attempt).counts()["held"]
        if not held:
            return Step(None, counts)
        counts["held"] += held
        fix = f"Rows with an error cell were left out. See: sheethook jobs report {self.name}"
        return Step(None, counts, problem=NeedsPerson("rows_failed", fix))

    @property
    def _file(self) -> str:
        """The owner's file, as the configuration names it."""
        return self.context.config.jobs[self.subject].file

    @property
    def _path(self) -> str:
        return str((self.context.folder / self._file).absolute())

    @cached_property
    def _function(self) -> Callable[[api.Job, Cursor], object]:
        """The owner's step function, loaded from its file when it is first needed."""
        name = self.context.config.jobs[self.subject].run.partition(":")[2]
        module = ModuleType(f"sheethook_job_{self.subject}")
        module.__file__ = self._path
        sys.modules[module.__name__] = module
        # An import would cache the bytecode, and miss an edit of the same size in the same second.
        exec(compile(Path(self._path).read_bytes(), self._path, "exec"), vars(module))
        if not callable(getattr(module, name, None)):
            fix = f"{self._file} has no function {name}. Mend it, deploy, and resume {self.name}."
            raise NeedsPerson("job_raised", fix)
        function: Callable[[api.Job, Cursor], object] = getattr(module, name)
        return function


def _line_in(path: str, error: BaseException) -> int | None:
    """Return the last line of this file that the error came through, if any."""
    if isinstance(error, SyntaxError) and error.filename == path:
        return error.lineno
    last = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename == path:
            last = line
    return last


def _checked_copy(cursor: object) -> Cursor | None:
    """Return a cursor as it would come back from storage. Raises an error if it cannot be stored.

    A step then sees no difference when the run goes on in another invocation.
    """
    text = json.dumps(cursor, allow_nan=False)
    if not isinstance(cursor, dict | None) or len(text) > MAX_CURSOR_BYTES:
        raise TypeError("a step must return None, or a dict of up to 100 KB of JSON")
    copy: Cursor | None = json.loads(text)
    return copy
