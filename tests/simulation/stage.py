"""Senders, the task queue and the schedule, around one world on a timeline."""

import json
from contextlib import suppress
from functools import partial

from sheethook.local.scheduler import Scheduler
from tests.simulation.checker import Edits, Sent, Update, violations
from tests.simulation.timeline import Timeline
from tests.support.world import SECRET, SWEEP, Died, World, config, source, table

COLUMNS = 'columns.Name = "name"\ncolumns.Total = { from = "total", type = "money" }'
CONFIG = config(
    source(),
    source("till"),
    table("Orders", settings=COLUMNS),
    table("Extras", settings='where = "extra"'),
    table("Sales", "till", COLUMNS),
    source("crm"),
    table("Deals", "crm", COLUMNS + '\nkey = "deal"\nversion = "version"'),
)
# The same, with a second table in the rows of Deals. Both fill Name, and either can remove a row.
MERGE = """
tab = "Deals"
merge = true
remove_when = "state == 'lost'"
"""
MERGED_CONFIG = (
    CONFIG
    + MERGE
    + source("calls")
    + table("Calls", "calls", f'{MERGE}key = "deal"\nversion = "version"')
    + 'columns = { Name = "name", Hours = "hours" }\n'
)
# A second keyed table. An event that changes a deal and a lead has their tabs pinned together.
LEADS = table(
    "Leads",
    "crm",
    """
where = "lead"
key = "lead.id"
version = "version"
columns.Name = "lead.name"
columns.Total = { from = "lead.total", type = "money" }
""",
)
UPDATERS = ("crm", "calls")  # the sources of the tables of Deals, in the order of the file
TABS = ("Orders", "Extras", "Sales", "Deals")
KEYED_TABS = ("Deals", "Leads")
POISON = "poison"  # a name that Sheets can be made to refuse


class Stage:
    def __init__(self, tuning="", text=CONFIG, **options):
        self.clock = Timeline()
        self.world = World(f"{text}\n{tuning}", clock=self.clock, quota=60, **options)
        self.tuning = self.world.config.tuning
        self.sent, self.edits = {}, Edits()
        self.prices = None  # unless some tables have lookups
        self.titles = {tab: tab for tab in TABS}
        if LEADS in text:
            self.titles["Leads"] = "Leads"
        self.earlier = {}  # by tab, the titles of those that it took over from
        self.answers = []  # what the owner does about alerts, once the faults are over
        self.deliver = self.work  # what becomes of a task that is due
        self._schedule = Scheduler(self.clock)
        period, deadline = self.tuning.sweep_seconds, self.tuning.invocation_seconds
        self._schedule.add("sweep", period, "http://127.0.0.1", SWEEP, deadline)

    def send(self, name, bodies, secret=SECRET, *, padded=False):
        """Returns the status, or None for no answer. A padded array is split by the worker."""
        events = [self._event(name, body) for body in bodies]
        raw = json.dumps(bodies if padded or len(bodies) > 1 else bodies[0]).encode()
        status = None
        with suppress(Died):
            status = self.world.post(raw + b" " * (padded << 20), name, secret).status
        for event in events:
            event.statuses.append(status)
        return status

    def _event(self, name, body):
        if body["id"] not in self.sent:
            self.sent[body["id"]] = _expected(name, body)
            if "lead" in body:
                self.sent[f"{body['id']} in Leads"] = _of_lead(body, self.sent[body["id"]])
        return self.sent[body["id"]]

    def lay_out(self, tab):
        """A tab that is there before sheethook is, with a column of the owner's."""
        self.world.person.add_tab(tab)
        self.world.person.delete(tab, "ROWS", 5, 995)
        self.world.person.type(tab, "A1", ["Name", "ID", "Mine", "Total"])
        self.edits.headers["Mine"] = None

    def work(self, delivery):
        return self.world.work(delivery.body)

    def run_until(self, end):
        queues = (self.world.tasks, self._schedule)
        while True:
            due = min(self.world.tasks.next_due() or end, self._schedule.next_due() or end)
            turn = self.clock.next_turn
            if turn is not None and turn <= min(due, end):
                self.clock.take_turn()
                continue
            self.clock.time = max(self.clock.time, min(due, end))
            if due >= end:
                return
            for queue in queues:
                for delivery in queue.take():
                    self.clock.spawn(partial(self._dispatch, queue, delivery))

    def _dispatch(self, queue, delivery):
        """Past its deadline a task counts as failed, though its worker carries on."""
        answered = []

        def finish(status=None):
            if not answered:
                answered.append(status)
                queue.finish(delivery, status)

        self.clock.later(finish, after=delivery.deadline_seconds)
        finish(self.deliver(delivery))

    @property
    def recovery_seconds(self):
        """From the last fault to the last row: a sweep, a lease, the wait, a back-off, the work."""
        return self.tuning.overdue_seconds + self.tuning.max_backoff_seconds + 300

    def verdict(self):
        unfinished = self._answer_alerts() + self._unfinished()
        titles = self.titles | {title: title for old in self.earlier.values() for title in old}
        grids = {tab: self.world.person.grid(title) for tab, title in titles.items()}
        notes = [note for title in self._keyed_titles() for note in self._notes(title)]
        for tab in self.prices.TABS if self.prices else ():
            grids[tab] = [line[:3] for line in self.world.person.grid(tab)]
            self.prices.saw(self.world.person.rows(tab), self.clock.now())
        if self.prices:
            rows = [row for tab in self.prices.TABS for row in self.world.person.rows(tab)]
            unfinished += self.prices.violations(rows)
        return violations(self.sent.values(), self.edits, grids, notes) + unfinished

    def reconcile(self, request=None):
        self.world.control.start("reconcile", request and {"private": {"request": [request]}})
        self.run_until(self.clock.now() + 300)

    def _answer_alerts(self):
        if not self.answers:
            return []
        self.reconcile()
        if self.world.checkpoint("reconcile").running:
            return ["reconcile has not ended"]
        found = [complaint for answer in self.answers for complaint in answer()]
        self.run_until(self.clock.now() + self.recovery_seconds)
        return found

    @property
    def ids(self):
        """Of every row that there may be."""
        return {getattr(event, "key", event.id) for event in self.sent.values()}

    def _keyed_titles(self):
        for tab in KEYED_TABS:
            if tab in self.titles:
                yield self.titles[tab]
                yield from self.earlier.get(tab, [])

    def _notes(self, title):
        if len(grid := self.world.person.grid(title)) < 2:
            return []
        ids = [next((value for value in line if value in self.ids), None) for line in grid]
        return [(ids[row], note) for row, note in self.world.person.notes(title)]

    def _unfinished(self):
        """What the checker cannot see: that nothing is left over, and that holding was right."""
        found = [f"{len(self.world.tasks)} tasks are left"] if len(self.world.tasks) else []
        states = self.world.states()
        for event in self.sent.values():
            state = states.get(event.id)
            if (state or 200 in event.statuses) and state != ("written" if event.rows else "held"):
                found.append(f"{event.id} is {state}")
        for _ in range(2 * self.edits.restored):  # the first may report what the storm has left
            self.reconcile()
        # One more sweep, since the last may have come before the last event was settled.
        self.clock.spawn(self.world.sweep)
        self.run_until(self.clock.now() + 30)
        expected = {"events_held"} if "held" in states.values() else set()
        allowed = {"sheet_repaired"}
        if self.edits.renamed_untagged:  # its field gets a new column, which older rows lack
            allowed.add("sheet_incomplete")
        if (problems := set(self.world.problems()) - allowed) != expected:
            found.append(f"the open problems are {problems}, not {expected}")
        return found


def body_of(number, *, name=None, extra=None):
    body = {"id": f"e{number}", "name": name or f"=n{number}", "total": number + 0.25}
    return body | ({"extra": {extra: f"x{number}"}} if extra else {})


def update_of(number, deal, version, **values):
    return {"id": f"e{number}", "deal": f"d{deal}", "version": version, **values}


def _expected(name, body):
    if name not in UPDATERS:
        return Sent(body["id"], _rows(name, body))
    cells = {field.title(): body[field] for field in ("name", "total", "hours") if field in body}
    if "state" in body:
        cells["Removed"] = True if body["state"] == "lost" else None
    rows = {"Deals": {"ID": body["deal"], **cells}}
    return Update(
        body["id"], rows, key=body["deal"], version=body["version"], table=UPDATERS.index(name)
    )


def _of_lead(body, event):
    """Return the same event as Leads sees it: under another key, but with the same answers."""
    lead = body["lead"]
    cells = {field.title(): lead[field] for field in ("name", "total") if field in lead}
    rows = {"Leads": {"ID": lead["id"], **cells}}
    return Update(event.id, rows, event.statuses, key=lead["id"], version=event.version)


def _rows(name, body):
    if body["name"] == POISON:
        return {}
    row = {"ID": body["id"], "Name": body["name"], "Total": body["total"]}
    if name == "till":
        return {"Sales": row}
    if "extra" not in body:
        return {"Orders": row}
    plain = {key: body[key] for key in ("id", "name", "total")}
    extras = {f"extra.{key}": value for key, value in body["extra"].items()}
    return {"Orders": row, "Extras": {"ID": body["id"], **plain, **extras}}
