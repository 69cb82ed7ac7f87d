"""Runs a step function that the owner wrote."""

import importlib.util
import json
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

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
            fix = f"A request that must not repeat is in doubt: {error}. Check it, and then resume."
            raise NeedsPerson("job_stopped", fix) from None
        except (Exception, SystemExit) as error:
            log.warning("job_crashed", job=self.name, **describe(error))
            fix = f"Your code raised an error. Mend it, deploy, and resume {self.name}."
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

    @cached_property
    def _function(self) -> Callable[[api.Job, Cursor], object]:
        """The owner's step function, loaded from its file when it is first needed."""
        file, _, name = self.context.config.jobs[self.subject].run.partition(":")
        spec = importlib.util.spec_from_file_location(
            f"sheethook_job_{self.subject}", self.context.folder / file
        )
        assert spec
        assert spec.loader
        module = importlib.util.module_from_spec(spec)
        sys.modules[spec.name] = module
        spec.loader.exec_module(module)
        function: Callable[[api.Job, Cursor], object] = getattr(module, name)
        return function


def _checked_copy(cursor: object) -> Cursor | None:
    """Return a cursor as it would come back from storage. Raises an error if it cannot be stored.

    A step then sees no difference when the run goes on in another invocation.
    """
    text = json.dumps(cursor, allow_nan=False)
    if not isinstance(cursor, dict | None) or len(text) > MAX_CURSOR_BYTES:
        raise TypeError("a step must return None, or a dict of up to 100 KB of JSON")
    copy: Cursor | None = json.loads(text)
    return copy
