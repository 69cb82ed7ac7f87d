"""Thirty busy sources in ten spreadsheets, under the Sheets quota, on a virtual clock."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from random import Random
from statistics import median
from typing import Any

from tests.simulation.stage import Stage
from tests.support.world import Call, source, table

SPREADSHEETS = [f"book{number}" for number in range(10)]
SOURCES = [f"shop{number}" for number in range(30)]
MINUTES = 40
GAP_SECONDS = 20  # between a source's events, on average. They come at random.
SECONDS = {"sheets": 0.5, "drive": 0.2, "firestore": 0.02, "tasks": 0.02}  # that a call takes
COLUMNS = 'columns = { Name = "name", Total = "total" }\n'
KEYED = COLUMNS + 'key = "order"\nversion = "total"\n'
# The tables' settings, and the share of events that change an earlier row.
CASES = {
    "plain tables": (COLUMNS, 0.0),
    "keyed tables, where a tenth of the events change a row": (KEYED, 0.1),
    "keyed tables, where half of the events change a row": (KEYED, 0.5),
}


def measure() -> Iterator[str]:
    for name, (settings, updates) in CASES.items():
        yield f"{name}: {_Traffic(settings, updates).run()}"


class _Traffic:
    """One run, which counts the answers of Sheets."""

    def __init__(self, settings: str, updates: float) -> None:
        text = 'spreadsheet = "book0"\nstatus_tab = "Status"\n'
        for number, name in enumerate(SOURCES):
            spreadsheet = SPREADSHEETS[number % len(SPREADSHEETS)]
            text += source(name, settings=f'id = "id"\nspreadsheet = "{spreadsheet}"')
            text += table(f"Orders{number}", name, settings)
        self.stage = Stage(text=text)
        self.world = self.stage.world
        self.world.intercept = self._slowly
        self.updates = updates
        self.statuses: Counter[int] = Counter()

    def run(self) -> str:
        """Send the events, wait for the last rows, and describe how that went."""
        clock = self.stage.clock
        end = clock.now() + 60 * MINUTES
        for name in SOURCES:
            clock.spawn(partial(self._send, name, end))
        self.stage.run_until(end)
        tabs = sum("Status" in self.world.person_in(book).tabs() for book in SPREADSHEETS)
        while self.world.tasks.next_due() is not None:
            self.stage.run_until(clock.now() + 60)
        waits = self._waits()
        problems = {found["cause"] for found in self.world.documents("problems")}
        return (
            f"{len(waits):,} events wait {median(waits):.0f} s at the median, "
            f"{waits[len(waits) * 99 // 100]:.0f} s at the 99th percentile and "
            f"{waits[-1]:.0f} s at most; {self.statuses[429]} of {self.statuses.total():,} calls "
            f"get 429; {tabs} status tabs; problems: {', '.join(sorted(problems)) or 'none'}"
        )

    def _send(self, name: str, end: float) -> None:
        clock, random = self.stage.clock, Random(name)
        number = 0
        clock.sleep(random.expovariate(1 / GAP_SECONDS))
        while clock.now() < end:
            number += 1
            order = random.randint(1, number) if random.random() < self.updates else number
            body = {"id": f"e{number}", "order": f"o{order}", "name": name, "total": number}
            self.world.post(json.dumps(body).encode(), name)
            clock.sleep(random.expovariate(1 / GAP_SECONDS))

    def _slowly(self, call: Call) -> Any:
        self.stage.clock.sleep(SECONDS[call.service])
        reply = call.perform()
        if call.service == "sheets":
            self.statuses[reply[0]] += 1
        return reply

    def _waits(self) -> list[float]:
        """Return the time from each event's arrival until it was recorded as written, in order."""
        waits = []
        for event in self.world.store.collection("events").stream():
            if event.get("state") != "written":
                raise RuntimeError(f"an event is {event.get('state')}")
            waits.append(event.update_time.timestamp() - event.get("received_at").timestamp())
        return sorted(waits)
