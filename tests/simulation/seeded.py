"""One seed is one run: it picks the world, which faults are on, and when each strikes."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from random import Random

from tests.simulation import crowds, faults, leads, pricing, short_tabs
from tests.simulation.stage import CONFIG, LEADS, MERGED_CONFIG, POISON, Stage, body_of, update_of
from tests.simulation.upheavals import Upheavals

DAY = 86_400
STORM_SECONDS = 900  # webhooks arrive, and faults strike, for this long, plus any outage

# How likely each kind of trouble is to be on in a run.
TROUBLES = {
    "error": 0.5,
    "lost reply": 0.5,
    "death": 0.4,
    "late effect": 0.5,
    "stall": 0.5,
    "quota": 0.3,
    "duplicate task": 0.4,
    "late task": 0.3,
    "lost task": 0.3,
    "corrupt checkpoint": 0.2,
    "refused event": 0.25,
    "protected tab": 0.2,
    "people": 0.6,
    "updates": 0.5,
    "reconcile": 0.3,
    "outage": 0.03,
}


class Run:
    """Sheets is one of the two worlds in which the protocol is safe.

    Isolated, it refuses a taken marker id even when requests overlap, and then a request may land
    at any time and a worker may stall anywhere. Otherwise a request lands within Google's time
    limit, and a worker may stall anywhere but between looking at its lease and sending.
    """

    def __init__(self, seed, trace=lambda line: None, *, troubles=TROUBLES, laid_out=True):
        self.random = random = Random(seed)
        self.on = {name for name, chance in TROUBLES.items() if random.random() < chance}
        self.on &= set(troubles)
        self.isolated = random.random() < 0.5
        self.slow = random.random() < 0.5  # then a write takes up to half of its timeout
        self.rate = random.choice([0.005, 0.02, 0.05])
        self.struck, self.forged = Counter(), set()
        self._trace = trace
        # With fewer sweeps and longer back-offs, a day takes less time to simulate.
        sweep = 7200 if "outage" in self.on else 600
        budget = random.choice([240, 240, 0.01])
        self._merger = Random(f"merge {seed}")
        self.merged = "updates" in self.on and self._merger.random() < 0.5
        self._leader = Random(f"leads {seed}")
        self._has_leads = "updates" in self.on and self._leader.random() < 0.7
        tuning = f"[tuning]\nsweep_seconds = {sweep}\nbudget_seconds = {budget}\n"
        pricer = Random(f"lookups {seed}")
        has_lookups = pricer.random() < 0.25 and "people" in troubles
        text = MERGED_CONFIG if self.merged else CONFIG
        if self._has_leads:
            text += "\n" + LEADS
        self.stage = Stage(tuning, text + "\n" + pricing.CONFIG * has_lookups)
        self.clock, self.world = self.stage.clock, self.stage.world
        self.world.random.seed(seed)
        self._unisolated = faults.Unisolated(self.world.sheets)
        habits = {"columns": random.random() < 0.6, "typing": random.random() < 0.6}
        self.upheavals = Counter()
        chooser = Random(f"upheavals {seed}")
        acts = chooser.sample(Upheavals.ACTS, chooser.choice([0, 0, 1, 2, 3, 6]))
        self._people = Upheavals(self.stage, random, acts, self._note_upheaval, **habits)
        if random.random() < 0.4 and laid_out:
            self.stage.lay_out("Orders")
        self._pricing = None
        if has_lookups:
            self._pricing = pricing.Pricing(self.stage, pricer, self._people._pins)
        self._crowder = Random(f"crowds {seed}")
        self._is_crowded = Random(f"crowd {seed}").random() < 0.5
        self._has_positions = Random(f"positions {seed}").random() < 0.5
        self._down = None
        self._found = []
        self._storm_ends = self.clock.now() + STORM_SECONDS + (DAY if "outage" in self.on else 0)
        self._last_fault = self._storm_ends

    def violations(self):
        with short_tabs.with_positions() if self._has_positions else nullcontext():
            self.play()
            return self._found + self.stage.verdict()

    def play(self):
        self._trace(f"isolated={self.isolated} rate={self.rate} {sorted(self.on)}")
        self.world.intercept, self.stage.deliver = self._call, self._deliver
        self._plan_webhooks()
        if self._crowder.random() < 0.5:
            span = self._storm_ends - self.clock.now() - 60
            crowds.plan(self.clock, self._crowder, span, self._send)
        if self._pricing:
            self._note("lookups")
            self._pricing.plan(self._storm_ends - self.clock.now() - 60, self._send)
        self._plan_troubles()
        if self._is_crowded:
            self.clock.spawn(self._crowd)
        while self.clock.now() < self._last_fault:
            self.stage.run_until(self._last_fault)
        self.stage.run_until(self._last_fault + self.stage.recovery_seconds)

    def _plan_webhooks(self):
        random, numbers = self.random, iter(range(1000))
        span = self._storm_ends - self.clock.now() - 60
        bursts = [random.uniform(0, random.choice([span, 200])) for _ in range(4)]
        for _ in range(random.randint(4, 14)):
            bodies = [self._body(next(numbers)) for _ in range(random.choice([1, 1, 1, 2, 4]))]
            name, at = random.choice(["shop", "shop", "till"]), random.choice(bursts)
            if random.random() < 0.1:
                self.clock.spawn(partial(self.stage.send, name, bodies, "forged"), at)
                self.forged |= {body["id"] for body in bodies}
                continue
            for _ in range(random.choice([1, 1, 2])):
                delay = random.choice([0, random.uniform(0, 30)])
                self.clock.spawn(partial(self._send, name, bodies), at + delay)
        for version in range(random.randint(3, 10) if "updates" in self.on else 0):
            self._note("updates")
            at = random.choice([random.choice(bursts), random.uniform(0, span)])
            body = self._update(next(numbers), version)
            if self.merged:
                self._plan_call(next(numbers), version, random.choice([at, *bursts]))
                body |= self._state()
            if self._has_leads and self._leader.random() < 0.9:
                body["lead"] = leads.lead_of(self._leader)
            self.clock.spawn(partial(self._send, "crm", [body]), at)

    def _plan_call(self, number, version, at):
        """An event of the other merged table, often while one of the first is being written."""
        self._note("merged tables")
        random = self._merger
        said = {"name": random.choice(["=c0", "=c1", None]), "hours": random.choice([3.5, 4.5])}
        values = {name: value for name, value in said.items() if random.random() < 0.7}
        body = update_of(number, random.randrange(3), version, **values, **self._state())
        self.clock.spawn(partial(self._send, "calls", [body]), at)

    def _state(self):
        return self._merger.choice([{}, {"state": "open"}, {"state": "lost"}])

    def _update(self, number, version):
        """Few values, so that they often change back."""
        said = {
            "name": f"=n{self.random.randrange(3)}",
            "total": self.random.choice([1.5, 2.5, None]),
        }
        values = {name: value for name, value in said.items() if self.random.random() < 0.7}
        return update_of(number, self.random.randrange(3), version, **values)

    def _body(self, number):
        poison = "refused event" in self.on and self.random.random() < 0.1
        extra = self.random.choice([None, None, "a", "b", "c"])
        return body_of(number, name=POISON if poison else None, extra=extra)

    def _send(self, name, bodies):
        padded = self.random.random() < 0.03
        if self.stage.send(name, bodies, padded=padded) != 200 and self.random.random() < 0.5:
            self.clock.sleep(10)
            self.stage.send(name, bodies)

    def _plan_troubles(self):
        troubles = {
            "corrupt checkpoint": self._corrupt,
            "protected tab": self._protect,
            "outage": self._outage,
            "reconcile": self._reconcile,
        }
        for name, trouble in troubles.items():
            if name in self.on:
                self.clock.spawn(trouble, self.random.uniform(5, 300))

    def _crowd(self):
        """Other spreadsheets keep the worker's quota busy, so our sources share their batches."""
        for _ in range(STORM_SECONDS // 30):
            share = self.world.worker._quota.share("crowd", is_live=True)
            for _ in range(15):  # which holds the drains up for half of the time
                share.spend(is_write=True)
            self.clock.sleep(30)

    def _note_sharing(self, call):
        """A shared batch ends the events of several sources in one commit."""
        paths = [write.update.name.partition("/documents/")[2] for write in call.request.writes]
        events = [self.world.store.document(path) for path in paths if path.startswith("events/")]
        if len(events) > 1:
            stored = self.world.store.get_all(events, ["source"])
            if len({event.get("source") for event in stored if event.exists}) > 1:
                self._note("shared batch")

    def _corrupt(self):
        job = self.random.choice(["drain:shop", "drain:till", "drain:crm", "sweep"])
        damage = [{"state": "{"}, {"format": 0}, {"state": '{"cursor": {"suspects": -1}}'}]
        self._note("corrupt checkpoint")
        self.world.store.document(f"jobs/{job}").set(self.random.choice(damage), merge=True)

    def _protect(self):
        if (title := self.stage.titles["Orders"]) in self.world.person.tabs():
            self._note("protected tab")
            lift = self.world.person.protect(title)
            self.clock.sleep(self.random.uniform(10, 500))
            lift()

    def _reconcile(self):
        self.stage.edits.restored = True
        for _ in range(2):
            self._note("reconcile")
            self.world.schedule("reconcile")
            self.clock.sleep(self.random.uniform(0, 300))

    def _outage(self):
        self._down = self.random.choice(["sheets", "sheets", "firestore", "tasks"])
        self._note("outage")
        before = len(self.world.tasks)  # which cannot end while it lasts
        self.clock.sleep(DAY)
        if (added := len(self.world.tasks) - before) > 10:
            self._found.append(f"an outage of {self._down} added {added} tasks")
        self._down = None

    def _strikes(self, name, weight=1):
        if name not in self.on or self.clock.now() >= self._storm_ends or self._down:
            return False
        if self.random.random() >= self.rate * weight:
            return False
        self._note(name)
        return True

    def _note(self, name):
        self.struck[name] += 1
        self._trace(f"{self.clock.now() % 1e6:10.2f}   {name}")

    def _note_upheaval(self, name):
        self.upheavals[name] += 1
        self._trace(f"{self.clock.now() % 1e6:10.2f}   a person's {name}")

    def _delay(self, longest):
        return self._until(self.random.choice([self.random.uniform(0, longest), longest * 0.01]))

    def _until(self, seconds):
        self._last_fault = max(self._last_fault, self.clock.now() + seconds)
        return seconds

    def _deliver(self, delivery):
        if self._strikes("duplicate task", 8):
            self.clock.spawn(partial(self.stage.work, delivery), self._delay(10))
        if self._strikes("late task", 4):
            self.clock.sleep(self._delay(300))
        return 200 if self._strikes("lost task", 6) else self.stage.work(delivery)

    def _call(self, call):
        self._trace(f"{self.clock.now() % 1e6:10.2f} {call.service} {call.method}")
        is_write = call.method == "batchUpdate"
        weight = 5 if is_write else 1
        if is_write and not self.isolated:
            call = self._unisolated.arrive(call)
        if call.method == "BatchWrite":
            call = self._shared(call)
            weight = 0.15 / self.rate  # a run has few of these
        call = self._people.watching(call)
        if (self.isolated or not is_write) and self._strikes("stall", weight / 2):
            self.clock.sleep(self._delay(1000))
        if call.service == "sheets":
            slowest = self.stage.tuning.call_seconds / 2 if is_write and self.slow else 1
            self.clock.sleep(self.random.uniform(0.05, slowest))
            for _ in range(4 if is_write else 1):
                if self._strikes("people", 0.35 / self.rate):
                    self._people.act()
        if call.method == "Commit" and self._is_crowded:
            self._note_sharing(call)
        if short_tabs.looks_up_a_position(call):
            self._note("stored position")
        if is_write and leads.pins_several_tabs(call):
            self._note("shared pinning")
        reply = self._outcome(call, weight)
        if self._pricing and call.writes_rows:
            self._pricing.look()
        self.clock.sleep(self.random.uniform(0, 0.05))
        saves_a_batch = call.method == "Commit" and "/plans/" in call.request.writes[-1].update.name
        if self._strikes("stall", 8 if saves_a_batch else 0.2):
            # About as long as a successor takes to give up waiting, which is the worst moment.
            tuning = self.stage.tuning
            longest = tuning.lease_seconds + tuning.doubt_seconds
            self.clock.sleep(self._until(longest + self.random.uniform(-20, 20)))
        return reply

    def _shared(self, call):
        """Return a call that several requests share, perhaps with some of its writes failing."""
        self._note("shared commit")
        if "error" not in self.on or self._crowder.random() < 0.4:
            return call
        self._note("partial failure")
        positions = range(len(call.request.writes))
        lost = [one for one in positions if self._crowder.random() < 0.3]
        unheard = [one for one in positions if self._crowder.random() < 0.3]
        return crowds.failing_in_part(call, self.world.firestore, lost, unheard)

    def _outcome(self, call, weight):
        if call.service == self._down or self._strikes("error", weight):
            return call.refuse()
        if call.service == "sheets" and self._strikes("quota", 5):
            return call.refuse(429)
        if call.writes_rows and POISON.encode() in call.request:
            self._note("refused event")
            call = replace(call, perform=partial(call.refuse, 400))
        if self._strikes("lost reply", weight):
            faults.lost_reply(self.stage, call)
        if self._strikes("death", weight):
            faults.death(self.stage, call)
        if self._strikes("late effect", weight):
            bounded = call.service == "sheets" and not self.isolated
            faults.late(self.stage, call, self._delay(faults.GOOGLES_LIMIT if bounded else 1000))
        return call.perform()
