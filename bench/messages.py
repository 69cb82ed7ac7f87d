"""From a webhook's 200 to its message, and the calls that a message adds to its event's."""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from tests.support.messages import message, telling
from tests.support.mock_api import Api
from tests.support.processes import Dev, eventually
from tests.support.world import Call, config, source, table

LONE = 8
BURST = 500


def measure() -> Iterator[str]:
    waits = _waits()
    yield f"a lone one: median {median(waits):.2f} s, at most {max(waits):.2f} s in {LONE} tries"
    for events in (1, BURST):
        added = _calls(events, message()) - _calls(events, "")
        calls = ", ".join(f"{name} {count:,}" for name, count in sorted(added.items()))
        yield f"added by the messages of {events:,} at once: {calls}"


def _waits() -> list[float]:
    """Time lone events by the wall clock, on `sheethook dev` with the default settings."""
    heard_at: list[float] = []
    waits: list[float] = []
    with TemporaryDirectory() as name, Api() as api:
        api.answer = lambda heard: heard_at.append(time.monotonic())
        folder = Path(name)
        (folder / "sheethook.toml").write_text(config(source(), table(), message()))
        with Dev(folder, CHAT_URL=api.url) as dev:
            for number in range(LONE):
                time.sleep(Random(number).uniform(1, 3))  # any sooner, and it would not be alone
                dev.post({"id": f"e{number}", "name": "Ann"}).raise_for_status()
                answered_at = time.monotonic()
                eventually(lambda: len(heard_at) > len(waits), 60)
                waits.append(heard_at[-1] - answered_at)
    return waits


def _calls(events: int, section: str) -> Counter[str]:
    """Count the billed operations and the posts for so many events, on a simulated clock."""
    with Api() as api:
        world = telling(api, source(), table(), section)
        calls: Counter[str] = Counter()

        def counted(call: Call) -> object:
            if call.service != "firestore":
                calls["posts" if call.service == "api" else call.service] += 1
            return call.perform()

        world.intercept = counted
        world.post([{"id": f"e{n}", "name": f"Customer {n}"} for n in range(events)])
        world.run()
    for kind in ("read", "write"):
        calls[f"Firestore {kind}s"] = world.firestore.operations[kind]
    return calls
