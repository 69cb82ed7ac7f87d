"""Old orders move to the archives while events come, calls fail, and people sort and type."""

from collections import Counter
from contextlib import nullcontext
from functools import partial
from itertools import count
from random import Random

from tests.simulation import faults, short_tabs
from tests.simulation.stage import Stage
from tests.support import archives
from tests.support.world import Died

STORM_SECONDS = 1200
ROWS = 24
# The first archive is full after about half of the old rows.
TUNING = "[tuning]\ncell_limit = 29_000\nbudget_seconds = {}\n"
WAYS = (faults.error, faults.lost_reply, faults.death, faults.late)
ORDERS = ("ASCENDING", "DESCENDING")


class Run:
    """People touch the live tab at any moment at all, and only sort the archives.

    They type in their own column, which no update writes.
    """

    def __init__(self, seed):
        self.random = random = Random(seed)
        self.keyed = random.random() < 0.7
        self.fault_rate = random.choice([0, 0.01, 0.03])
        self.act_rate = random.choice([0.05, 0.15, 0.3])
        text = archives.settings(archives.KEYED * self.keyed)
        self.stage = Stage(TUNING.format(random.choice([240, 0.01])), text)
        self.clock, self.world = self.stage.clock, self.stage.world
        self.world.random.seed(seed)
        self.orders = {}  # as they should end, by id
        self.typed = {}  # by id, the latest remark and note
        self.struck = Counter()
        self._numbers = count(1)
        self._has_positions = Random(f"positions {seed}").random() < 0.5
        self._found = []
        self._written = set()  # the ids that have been seen in the sheet
        self._storm_ends = self._last_fault = self.clock.now() + STORM_SECONDS

    def violations(self):
        with short_tabs.with_positions() if self._has_positions else nullcontext():
            self._play()
            return self._found + self._verdict()

    def _play(self):
        self._set_up()
        self.world.intercept = self._call
        for _ in range(self.random.randint(2, 8)):
            self.clock.spawn(self._send, self.random.uniform(0, 300))
        for job in ("archive", "archive", "summary:Months", "summary:Months", "reconcile"):
            self.clock.spawn(partial(self._start, job), self.random.uniform(0, 200))
        while self.clock.now() < self._last_fault:
            self.stage.run_until(self._last_fault)
        self.stage.run_until(self._last_fault + self.stage.recovery_seconds)
        self._start("reconcile")
        self.stage.run_until(self.clock.now() + 3000)

    def _set_up(self):
        for number in range(ROWS):
            age = self.random.choice([5, 4, 3, 3, 1, 0])
            self.orders[f"o{number}"] = archives.order(self.world, number, age, total=number + 1)
        self.clock.spawn(partial(self.world.post, list(self.orders.values())))
        self.stage.run_until(self.clock.now() + 30)
        self.world.person.add_column("Orders", "Remark")
        self.world.person.add_tab("Blank")
        self.world.person.delete("Blank", "ROWS", 1, 999)
        self.world.person.do(deleteSheet={"sheetId": self.world.person.id_of("Sheet1")})
        self._written = set(self.orders)

    def _start(self, job):
        self.world.control.start(job)

    def _send(self):
        """A new order, or a change to one that may be anywhere by now. It is sent until taken."""
        number = next(self._numbers)
        event = archives.order(self.world, 100 + number, self.random.choice([0, 4]), total=number)
        if self.keyed and self.random.random() < 0.7:
            event = self.orders[f"o{self.random.randrange(ROWS)}"] | {"id": f"u{number}"}
            event |= {"at": 1 + number, "name": f"changed{number}"}
            self.struck["updates"] += 1
        self.orders[event["order"]] = event
        while True:
            try:
                if self.world.post(event).status == 200:
                    return
            except Died:
                pass
            self.clock.sleep(10)

    def _call(self, call):
        is_storm = self.clock.now() < self._storm_ends
        if call.service == "sheets":
            self.clock.sleep(self.random.uniform(0.05, 1))
            is_cut = archives.cuts_rows(call)
            if is_storm and self.random.random() < (0.6 if is_cut else self.act_rate):
                self._act(is_cut)
        if short_tabs.looks_up_a_position(call):
            self.struck["stored position"] += 1
        weight = 5 if call.method == "batchUpdate" else 1
        try:
            if is_storm and self.random.random() < self.fault_rate * weight:
                return self._fail(call)
            return call.perform()
        finally:
            if call.method == "batchUpdate":
                self._look()

    def _fail(self, call):
        way = self.random.choice([*WAYS, None])
        self.struck["faults"] += 1
        self._last_fault = max(self._last_fault, self.clock.now() + 400)
        if way is None:  # the worker stalls, and may lose its leases
            self.clock.sleep(self.random.uniform(100, 400))
            return call.perform()
        return way(self.stage, call)

    def _act(self, is_cut):
        person = self.world.person
        header, *lines = person.grid("Orders")
        act = self.random.choice(["type", "type", "type", "note", "sort", "sort an archive"])
        self.struck[f"{act} at the cut" if is_cut else act] += 1
        numbers = [number for number, line in enumerate(lines, 1) if line]
        if act == "sort":
            person.sort("Orders", self.random.randrange(4), self.random.choice(ORDERS))
        elif act == "sort an archive":
            archive = self.world.person_in(self.random.choice(self.world.config.archives))
            if archive.rows("Orders"):
                archive.sort("Orders", self.random.randrange(4), self.random.choice(ORDERS))
        elif numbers:
            number, text = self.random.choice(numbers), f"typed{next(self._numbers)}"
            self.typed[lines[number - 1][0], act] = text
            if act == "note":
                person.set_note("Orders", number, header.index("Remark"), text)
            else:
                person.type("Orders", f"E{number + 1}", [text])

    def _look(self):
        """No row is ever in no place, and a summary never misses one or counts it twice."""
        present = {row.get("ID") for row in archives.every_row(self.world)}
        if lost := self._written - present:
            self._found.append(f"{sorted(lost)} are in no place")
        self._written = present - {None}
        if "Months" in self.world.person.tabs():
            first = archives.totals_of(self.orders[f"o{n}"] for n in range(ROWS))
            most = archives.totals_of(self.orders.values())
            shown = archives.shown_totals(self.world)
            for month in most if shown else ():
                if not first.get(month, 0) <= shown.get(month, 0) <= most[month]:
                    self._found.append(f"the summary shows {shown}, of {most}")

    def _verdict(self):
        world, found = self.world, []
        rows = archives.every_row(world)
        expected = sorted((key, one["name"], one["total"]) for key, one in self.orders.items())
        there = sorted((row.get("ID", ""), row.get("Name"), row.get("Total")) for row in rows)
        if there != expected:
            found.append(f"the rows differ: {set(there) ^ set(expected)} of {len(there)}")
        typed = {(row.get("ID"), "type"): row["Remark"] for row in rows if "Remark" in row}
        for person in map(world.person_in, world.config.all_spreadsheets):
            for number, note in person.notes("Orders") if person.rows("Orders") else ():
                typed[person.grid("Orders")[number][0], "note"] = note
        if typed != self.typed:
            found.append(f"what was typed differs: {typed.items() ^ self.typed.items()}")
        kept = [key for key, one in self.orders.items() if one["date"] > archives.month(world, 2)]
        if archives.places(world)[0] != sorted(kept):
            found.append(f"the live tab has {archives.places(world)[0]}")
        if archives.shown_totals(world) != archives.totals_of(self.orders.values()):
            found.append(f"the totals are {archives.shown_totals(world)}")
        left = [*world.problems(), *world.person.tabs().keys() - {"Blank", "Orders", "Months"}]
        return found + [f"{name} is left" for name in left if name != "archive_nearly_full"]
