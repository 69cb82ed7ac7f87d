"""Each long job, with something to do, and what an onlooker should find when it has ended."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

from sheethook.store import poll_positions
from tests.simulation.stage import Stage
from tests.support import archives, drive_folder, price_list
from tests.support import fetches as fee_api
from tests.support.crm import Crm, create_then_update
from tests.support.issuer import SECRETS, Issuer, auth
from tests.support.looks import charts
from tests.support.messages import message
from tests.support.mock_api import Api, carrier, stripe_events
from tests.support.paths import ROOT, example
from tests.support.polled_api import COMPLETE, JOB, SINCE, Tickets, polled, tickets_table
from tests.support.world import Died, config, source, table

ORDERS = table(settings='columns.Name = "name"')


def server():
    return _server_of(os.getpid())


@cache
def _server_of(process):
    return Api().__enter__()


@dataclass
class Case:
    """`size` is about how many blocks it takes."""

    job: str
    stage: Stage
    look: Callable
    expected: object
    start: Callable | None = None

    def begin(self):
        (self.start or partial(self.stage.world.control.start, self.job))()

    def violations(self):
        world, found = self.stage.world, []
        saved = world.checkpoint(self.job)
        if (seen := self.look()) != self.expected:
            found.append(f"{seen} is not {self.expected}")
        if saved.status != "succeeded" and saved.problem != "rows_failed":
            found.append(f"it is {saved.status}: {saved.message}")
        reports = {saved.problem, "sheet_repaired", "message_in_doubt"}
        if len(world.tasks) or set(world.problems()) - reports:
            found.append(f"{len(world.tasks)} tasks and {world.problems()} are left")
        return found


def _stage(text, tuning, events=(), **options):
    server().heard.clear()
    stage = Stage(tuning, text=text, **options)
    stage.world.environ |= dict.fromkeys(
        ["SHOP_SECRET", "CARRIER_KEY"], stage.world.environ["SECRET"]
    )
    if events:
        stage.clock.spawn(partial(stage.world.post, events))
        stage.run_until(stage.clock.now() + 30)
    return stage


def _sending(stage, events):
    """Returns what starts a sender, which tries until it gets a 200."""

    def send():
        while True:
            with suppress(Died):
                if stage.world.post(events).status == 200:
                    return
            stage.clock.sleep(1)

    return partial(stage.clock.spawn, send)


def reconcile(size=1, tuning=""):
    events = [{"id": f"e{n}", "name": f"n{n}"} for n in range(4)]
    others = [table(f"Other{n}") for n in range(size - 1)]
    stage = _stage(config(source(), ORDERS, *others), tuning, events)
    person = stage.world.person
    person.remove("Orders", "e0")
    person.type("Orders", "B2", ["edited"])
    person.append("Orders", ["e3", "n3"], ["mine", "typed"])
    rows = [["e0", "n0"], ["e1", "edited"], ["e2", "n2"], ["e3", "n3"], ["mine", "typed"]]
    report = [("edited", "e1"), ("removed", "e3"), ("restored", "e0")]

    def look():
        return sorted(filter(None, person.grid("Orders")[1:])), stage.world.found()

    return Case("reconcile", stage, look, (rows, report))


def backfill(size=2, tuning=""):
    events = [{"id": f"e{n}", "name": f"n{n}"} for n in range(2 * size)]
    server().answer = stripe_events(events, 2)
    section = f'[sources.shop.backfill]\nurl = "{server().url}"\nsecret_env = "SECRET"\n'
    stage = _stage(config(source("shop", "stripe", ""), section, ORDERS), tuning, events[:1])
    rows = sorted([event["id"], event["name"]] for event in events)
    return Case("backfill:shop", stage, lambda: sorted(stage.world.person.grid("Orders")[1:]), rows)


def token_renewal(size=2, tuning=""):
    """Each page needs a new token. A spent refresh token works until its successor is used."""
    events = [{"id": f"e{n}", "name": f"n{n}"} for n in range(2 * size)]
    issuer, seen = Issuer(stripe_events(events, 2), grace=True), []

    def answer(heard):
        if heard.query and heard.query.get("starting_after") not in seen:
            seen.append(heard.query.get("starting_after"))
            issuer.access = {}
        return issuer(heard)

    server().answer = answer
    section = f'[sources.shop.backfill]\nurl = "{server().url}"\nauth = "books"\n'
    stage = _stage(config(source("shop", "stripe", ""), section, ORDERS, auth(server())), tuning)
    world = stage.world
    world.environ |= SECRETS

    def look():
        stored = str(world.documents("tokens"))
        in_the_clear = [token for token in issuer.issued if token in stored]
        return sorted(world.person.ids("Orders")), in_the_clear

    return Case("backfill:shop", stage, look, (sorted(event["id"] for event in events), []))


def _polling(size, tuning, settings):
    """Returns a stage on which a first run has ended, the API, and the time before that run."""
    tickets = server().answer = Tickets()
    stage = _stage(config(polled(server().url, settings), tickets_table()), tuning)
    began = stage.clock.now()
    for number in range(2 * size):
        tickets.put(f"r{number}", began - 9000, name="old")
    stage.clock.spawn(partial(stage.world.control.start, JOB))
    stage.run_until(began + 60)
    return stage, tickets, began


def poll(size=2, tuning=""):
    """Each change is stored once, and the position ends at the latest."""
    stage, tickets, began = _polling(size, tuning, SINCE)
    world = stage.world
    for number in range(size, 3 * size):
        tickets.put(f"r{number}", began - 5000 + number, name="new")

    def look():
        position = poll_positions.read(world.control.checkpoints.db, "tickets", settings.scope)
        rows = sorted(world.person.grid("Tickets")[1:])
        return rows, len(world.documents("events")), position.reached

    settings = world.config.sources["tickets"].poll
    rows = sorted([one["id"], one["name"]] for one in tickets.records.values())
    return Case(JOB, stage, look, (rows, 4 * size, int(began) - 5001 + 3 * size))


def complete_poll(tuning=""):
    """One record changes, one goes, and one is new."""
    stage, tickets, _ = _polling(2, tuning, COMPLETE)
    world = stage.world
    tickets.put("r0", name="new")
    tickets.put("r4", name="new")
    del tickets.records["r1"]

    def look():
        return sorted(world.person.grid("Tickets")[1:]), len(world.documents("events"))

    rows = [["r0", "new"], ["r1", "old", True], ["r2", "old"], ["r3", "old"], ["r4", "new"]]
    return Case(JOB, stage, look, (rows, 7))


def importing(size=1, tuning=""):
    names = ["same"] * 2 + [f"n{n}" for n in range(200 * (size - 1))]
    stage = _stage(config(source(), ORDERS), tuning)
    world = stage.world

    def look():
        return [row["Name"] for row in world.person.rows("Orders")], world.documents("uploads")

    start = partial(world.upload, "Orders", "\n".join(["Name", *names]))
    return Case("import:Orders", stage, look, (names, []), start)


def updating(tuning=""):
    """A whole list changes a row, adds one and lacks one, and a person's correction stays."""
    stock = '[tables.Stock]\ncomplete = true\ncolumns.Qty = { type = "number" }\n'
    stage = _stage(config(stock), tuning)
    world = stage.world
    stage.clock.spawn(partial(world.upload, "Stock", "ID,Qty\na,1\nb,2\nc,3"))
    stage.run_until(stage.clock.now() + 90)
    world.person.type("Stock", "B3", [20])

    def look():
        return world.person.grid("Stock")[1:], len(world.documents("events"))

    rows = [["a", 10], ["b", 20], ["c", 3, True], ["d", 4]]
    start = partial(world.upload, "Stock", "ID,Qty\na,10\nb,2\nd,4", update=True)
    return Case("import:Stock", stage, look, (rows, 6), start)


def drive_import(size=2, tuning=""):
    """Each file adds a row and changes a shared one, once and in order."""
    stage = _stage(drive_folder.importing("update = true"), tuning)
    world = drive_folder.with_folder(stage.world)
    rows = [["shared", size - 1]]
    for number in range(size):
        text = drive_folder.csv(shared=number, **{f"own{number}": number})
        drive_folder.put(world, f"{number}.csv", text, age=size - number)
        rows.append([f"own{number}", number])

    def look():
        return world.person.grid("Stock")[1:], len(world.documents("events"))

    return Case(drive_folder.JOB, stage, look, (rows, 2 * size))


def _pushing(size, tuning, settings):
    server().answer = lambda heard: {}
    section = f'[pushes.crm]\ntab = "Queue"\nkey = "Key"\nurl = "{server().url}"\n'
    stage = _stage(config() + section + 'status_column = "Status"\n' + settings, tuning)
    keys = [f"k{n}" for n in range(size)]
    stage.world.person.make_tab("Queue", ["Key"], *([key] for key in keys))
    return stage, keys


def push(size=2, tuning="", settings=""):
    """An API that honours Idempotency-Key acts once for each row."""
    stage, keys = _pushing(size, tuning, settings)

    def look():
        acted = {heard.headers["Idempotency-Key"]: heard.body["Key"] for heard in server().heard}
        return sorted(acted.values()), stage.world.person.grid("Queue")

    return Case("push:crm", stage, look, (keys, [["Key", "Status"], *([k, "Sent"] for k in keys)]))


def push_at_most_once(size=2, tuning="", settings=""):
    """Each row is sent once, or else is reported as in doubt and sent no more than once."""
    stage, keys = _pushing(size, tuning, "at_most_once = true\n" + settings)

    def look():
        heard, reported = [one.body["Key"] for one in server().heard], stage.world.found("push:crm")
        return [
            (row["Status"], heard.count(row["Key"])) == ("Sent", 1)
            or (("in_doubt", row["Key"]) in reported and heard.count(row["Key"]) <= 1)
            for row in stage.world.person.rows("Queue")
        ]

    return Case("push:crm", stage, look, [True] * len(keys))


def push_in_parallel(tuning=""):
    return push(3, tuning, "concurrency = 3\n")


def push_at_most_once_in_parallel(tuning=""):
    return push_at_most_once(3, tuning, "concurrency = 3\n")


def write_back(tuning=""):
    """An API that honours Idempotency-Key gives each row one id, which reaches that row."""
    more = 'concurrency = 2\nat_most_once = false\nwrite_back.Ref = "id"\n'
    stage, keys = _pushing(2, tuning, more)
    server().answer = lambda heard: {"id": heard.headers["Idempotency-Key"]}

    def look():
        given = {heard.headers["Idempotency-Key"]: heard.body["Key"] for heard in server().heard}
        return len(given), [given.get(row.get("Ref")) for row in stage.world.person.rows("Queue")]

    return Case("push:crm", stage, look, (len(keys), keys))


def creating(tuning=""):
    """No record is made twice, and its id reaches its row unless that is reported as in doubt."""
    crm = server().answer = Crm()
    stage = _stage(create_then_update(server().url, "concurrency = 2"), tuning)
    world = stage.world
    world.person.make_tab("Queue", ["Email", "Name"], ["a", "A"], ["b", "B"])

    def is_right(row):
        made = [ref for ref, contact in crm.contacts.items() if contact["email"] == row["Email"]]
        if ("in_doubt", row["Email"]) in world.found("push:create"):
            return len(made) <= 1
        return made == [row.get("CRM id")]

    def look():
        return [is_right(row) for row in world.person.rows("Queue")]

    return Case("push:create", stage, look, [True, True])


def immediate_push(tuning=""):
    """A row that arrives is sent, with no schedule."""
    server().answer = lambda heard: {}
    section = f'[pushes.crm]\ntab = "Orders"\nkey = "ID"\nurl = "{server().url}"\n'
    stage = _stage(config(source(), ORDERS, section, "immediate = true\n"), tuning)
    stage.clock.spawn(partial(stage.world.post, {"id": "a", "name": "A"}))
    stage.run_until(stage.clock.now() + 0.01)

    def look():
        return {(heard.headers["Idempotency-Key"], heard.body["ID"]) for heard in server().heard}

    return Case("push:crm", stage, lambda: [key for _, key in look()], ["a"], lambda: None)


def own_job(size=1, tuning=""):
    server().answer = carrier
    text = example("tracking").replace("https://carrier.example.com", server().url)
    numbers = [f"{n:02}" for n in range(1, 2 * size + 1)]
    events = [{"event_id": number, "tracking": number} for number in numbers]
    stage = _stage(text.replace("= 20", "= 2"), tuning, events, folder=ROOT / "examples/tracking")
    person = stage.world.person

    def look():
        delivered = [row["Tracking"] for row in person.rows("Deliveries")]
        return [row.get("Status") for row in person.rows("Parcels")], delivered

    return Case("job:tracking", stage, look, (["delivered", "moving"] * size, numbers[::2]))


def fetches(tuning=""):
    """One fetch builds on another, two are made at once, and some answers are late."""

    def answer(heard):
        record = heard.path.rpartition("/")[2]
        is_first_try = [one.path for one in server().heard].count(heard.path) == 1
        if "fees" in heard.path:
            return (404, {}) if is_first_try and record == "e1" else fee_api.fees(heard)
        return {"txn": None if is_first_try and record == "e2" else record}

    server().answer = answer
    settings = "where = \"id != 'e0'\"\nconcurrency = 2"
    charge = fee_api.fetch(f"{server().url}/charges/{{id}}", "charge", settings)
    fee = fee_api.fetch(f"{server().url}/fees/{{fetched('charge').txn}}")
    stage = _stage(config(source(), charge, fee, table(settings=fee_api.COLUMNS)), tuning)
    world = stage.world
    world.environ["API_KEY"] = fee_api.KEY

    def look():
        return (
            sorted(world.person.ids("Orders")),
            fee_api.fee_by_id(world),
            set(world.states().values()),
        )

    expected = (["e0", "e1", "e2"], {"e0": None, "e1": 1, "e2": 2}, {"written"})
    return Case("fetch:shop.fee", stage, look, expected, _sending(stage, fee_api.events(3)))


def messages(tuning=""):
    """Each is sent once, or else is reported as in doubt and sent no more than once.

    Two are folded, and two wait for a fetch and have a body.
    """
    server().answer = lambda heard: {} if heard.body else fee_api.fees(heard)
    fee = fee_api.fetch(f"{server().url}/fees/{{id}}")
    order = message(settings='text = "order {id}"')
    later = message("fee", "body = \"{text: concat('fee e', fetched('fee').fee)}\"")
    stage = _stage(config(source(), fee, order, later), tuning)
    world = stage.world
    world.environ |= {"API_KEY": fee_api.KEY, "CHAT_URL": server().url}

    def is_right(stored):
        posts = [heard.body["text"] for heard in server().heard if heard.body]
        event = world.store.document(stored["event"]).get().to_dict()
        times = "\n".join(posts).splitlines().count(f"{stored['message']} {event['id']}")
        if stored["state"] == "in_doubt":
            return times <= 1 and "message_in_doubt" in world.problems()
        return (stored["state"], times) == ("sent", 1)

    def look():
        return [is_right(stored) for stored in world.documents("messages")]

    return Case("messages:order", stage, look, [True] * 4, _sending(stage, fee_api.events(2)))


def _asking(stage, job, request):
    return partial(stage.world.control.start, job, {"private": {"request": request}})


def summary(tuning=""):
    section = '[summaries.Names]\ntab = "Orders"\nby = "Name"\nvalues.Rows = "count()"'
    events = [{"id": n, "name": name} for n, name in enumerate("aab")]
    stage = _stage(config(source(), ORDERS, section), tuning, events)
    return Case(
        "summary:Names",
        stage,
        partial(stage.world.person.grid, "Names"),
        [["Name", "Rows"], ["a", 2], ["b", 1]],
    )


def dashboard(tuning=""):
    section = '[summaries.Names]\ntab = "Orders"\nby = "Name"\nvalues.Rows = "count()"'
    section += '\non = "Board"'
    events = [{"id": n, "name": name} for n, name in enumerate("aab")]
    stage = _stage(config(source(), ORDERS, section), tuning, events)
    drawn = {"Rows by Name": {None: {"a": 2, "b": 1}}}
    return Case("summary:Names", stage, partial(charts, stage.world), drawn)


def replay(tuning=""):
    stage = _stage(config(source(), ORDERS), tuning, [{"id": "a"}, {"ref": "b"}])
    world = stage.world
    world.deploy(config(source(settings='id = "id || ref"'), ORDERS, table("New")))
    start = _asking(stage, "replay", {"sources": ["shop"], "states": ["written", "held"]})
    return Case(
        "replay",
        stage,
        lambda: [sorted(world.person.ids(t)) for t in ("Orders", "New")],
        [["a", "b"]] * 2,
        start,
    )


def fill(tuning=""):
    stage = _stage(config(source(), ORDERS), tuning, [{"id": "a", "name": "n", "city": "c"}])
    stage.world.deploy(config(source(), ORDERS, 'columns.City = "city"'))
    grid = [["ID", "Name", "City"], ["a", "n", "c"]]
    return Case(
        "fill",
        stage,
        partial(stage.world.person.grid, "Orders"),
        grid,
        _asking(stage, "fill", ["Orders"]),
    )


def lookups(tuning=""):
    """An appended row and a keyed one have waited for their price list."""
    carts = table("Carts", settings=price_list.KEYED + price_list.COLUMNS)
    events = [{"id": "a", "order": "a", "v": 1, "sku": "A", "qty": 3}]
    stage = _stage(config(source(), table(settings=price_list.COLUMNS), carts), tuning, events)
    world = stage.world
    world.person.make_tab("Products", ["SKU", "Cost"], ["A", 2])

    def look():
        tabs = ("Orders", "Carts")
        return [(price_list.figures(world, tab), world.person.notes(tab)) for tab in tabs]

    def start():
        for name in ("Orders", "Carts"):
            world.control.start(f"lookups:{name}")

    return Case("lookups:Orders", stage, look, [({"a": (2, 6)}, [])] * 2, start)


def forget(tuning=""):
    stage = _stage(config(source(), ORDERS), tuning, [{"id": "a", "name": "Anna"}, {"id": "b"}])
    world = stage.world
    left = (["b"], {"a": "forgotten", "b": "written"})
    return Case(
        "forget",
        stage,
        lambda: (world.person.ids("Orders"), world.states()),
        left,
        _asking(stage, "forget", ["Anna"]),
    )


def archive(tuning=""):
    """One row changes once it is copied, and another at the very moment of its deletion."""
    stage = _stage(archives.settings(archives.KEYED), tuning)
    world = stage.world
    orders = [archives.order(world, number, age) for number, age in enumerate([4, 3, 3, 0])]
    stage.clock.spawn(partial(world.post, orders))
    stage.run_until(stage.clock.now() + 30)

    def typing(row_id):
        def act(call):
            for person in map(world.person_in, ["book", "old"]):
                if row_id in (ids := person.ids("Orders")):
                    person.type("Orders", f"C{ids.index(row_id) + 2}", ["typed"])
                    break
            return call.perform()

        return act

    world.once(archives.copies_rows, typing("o0"))
    world.once(archives.cuts_rows, typing("o1"))

    def look():
        names = sorted((row["ID"], row["Name"]) for row in archives.every_row(world))
        return names, archives.places(world), archives.shown_totals(world), len(world.person.tabs())

    names = [("o0", "typed"), ("o1", "typed"), ("o2", "name2"), ("o3", "name3")]
    expected = (names, [["o3"], ["o0", "o1", "o2"], []], archives.totals_of(orders), 3)
    return Case("archive", stage, look, expected)


CHAINS = (
    reconcile,
    backfill,
    poll,
    importing,
    drive_import,
    push,
    push_at_most_once,
    own_job,
)  # that have a `size`
PUSHES = (push_in_parallel, push_at_most_once_in_parallel, write_back, creating, immediate_push)
JOBS = (
    *CHAINS,
    *PUSHES,
    complete_poll,
    updating,
    token_renewal,
    fetches,
    messages,
    summary,
    dashboard,
    replay,
    fill,
    lookups,
    forget,
    archive,
)
