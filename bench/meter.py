"""Counts what Google would bill for a world's work, on the virtual clock."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from tests.support.world import Call, World

# Assumed, since Google is not at hand: the seconds that a call or a webhook takes.
CALL_SECONDS = {"sheets": 0.5, "firestore": 0.03, "tasks": 0.05, "drive": 0.5}
WEBHOOK_SECONDS = 0.2

Usage = dict[str, float]  # by the kind of thing that is billed


class Meter:
    """The meter of one world. No two requests overlap here, so none shares an instance's time."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._used: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._user = ""
        self._stand_ins_seconds = 0.0
        self._work: Callable[[bytes], int] = world.work
        world.intercept = self._call
        world.work = self._invoke

    def read(self) -> dict[str, Usage]:
        """Return what "webhooks" and each kind of job have used since the last reading."""
        used = {user: dict[str, float](counts) for user, counts in self._used.items()}
        self._used.clear()
        return used

    def post(self, event: dict[str, Any]) -> None:
        self._charge("webhooks", lambda: self.world.post(event))
        self._used["webhooks"]["millisecond"] += int(WEBHOOK_SECONDS * 1e3)

    def post_at(self, moment: float, event: dict[str, Any]) -> float:
        """Run the tasks up to this time, post an event then, and return the time of its 200.

        A task may have run past that time. A sender would not wait for it, so the clock goes back.
        """
        clock = self.world.clock
        self.run_until(moment)
        task_ended_at = clock.now()
        clock.time = moment
        self.post(event)
        answered_at: float = clock.now()
        clock.time = max(answered_at, task_ended_at)
        return answered_at

    def run_until(self, moment: float) -> None:
        self.world.run(moment - self.world.clock.now())
        self.world.clock.time = max(self.world.clock.time, moment)

    def _invoke(self, body: bytes) -> Any:
        kind = json.loads(body)["job"].partition(":")[0]
        began = self._elapsed()
        status = self._charge(kind, lambda: self._work(body))
        tenths = 1 + int((self._elapsed() - began) * 10)
        self._used[kind].update({"task operation": 1, "millisecond": 100 * tenths})
        return status

    def _charge(self, user: str, request: Callable[[], Any]) -> Any:
        self._user = user
        before = self.world.firestore.operations.copy()
        reply = request()
        self._used[user].update(self.world.firestore.operations - before)
        self._used[user]["request"] += 1
        return reply

    def _elapsed(self) -> float:
        """Return a clock of our own waits and our own CPU time."""
        return float(self.world.clock.now() + time.process_time() - self._stand_ins_seconds)

    def _call(self, call: Call) -> Any:
        used = self._used[self._user]
        used["task operation"] += call.service == "tasks"
        used["batch"] += self._user == "drain" and call.writes_rows
        self.world.clock.sleep(CALL_SECONDS[call.service])
        began = time.process_time()
        try:
            return call.perform()
        finally:
            self._stand_ins_seconds += time.process_time() - began
