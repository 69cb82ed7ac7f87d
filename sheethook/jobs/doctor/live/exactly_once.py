"""Experiments on what makes a write land once and in the right place: markers, traces and pins."""

from concurrent.futures import ThreadPoolExecutor

from sheethook.jobs.doctor import trials
from sheethook.jobs.doctor.live.experiment import Experiment, Outcome
from sheethook.jobs.doctor.live.scratch import ADDED, TOKEN, ScratchTab, rows_of
from sheethook.sheet import batch_requests, filters, pinning
from sheethook.sheet.layout import PIN, trace_prefix
from sheethook.store.known_tabs import Spot
from sheethook.store.plans import Edit, Insert, Pins
from sheethook.values.cells import Cell

# The races take 12 of the 60 writes that a minute allows.
# https://developers.google.com/workspace/sheets/api/limits
RACES = 3
RACERS = 4


def layout_in_reply(tab: ScratchTab) -> Outcome:
    """Add a row with a new column, and look for its traces in the reply."""
    insert = tab.insert(rows_of("d"), ADDED)
    tab.send(tab.batch(insert))
    scratch = tab.scratch
    landing = scratch.reader.landing(scratch.layout, insert, trace_prefix(TOKEN, 0), Spot(4, 1))
    return Outcome(landing.written.get(ADDED.key) == 2 and not landing.misplaced)


def marker_in_sequence(tab: ScratchTab) -> Outcome:
    """Send one batch twice, with its marker last, so that a part of it could land again."""
    scratch = tab.scratch
    marker = scratch.new_id()
    requests = tab.batch(tab.insert(rows_of("d")), marker)
    before = scratch.sheets.metadata_value(scratch.spreadsheet, marker)
    tab.send(requests)
    repeated = scratch.accepts([*requests[1:], requests[0]])
    after = scratch.sheets.metadata_value(scratch.spreadsheet, marker)
    marker_appeared = before is None and after == TOKEN
    return Outcome(marker_appeared and not repeated and tab.column(0) == list("abcd"))


def marker_in_a_race(tab: ScratchTab) -> Outcome:
    """Send one batch from several threads at once, and count its rows."""
    names = [f"race{number}" for number in range(RACES)]
    with ThreadPoolExecutor(RACERS) as racers:
        for name in names:
            requests = tab.batch(tab.insert(rows_of([name])))
            list(racers.map(tab.scratch.accepts, [requests] * RACERS))
    ids = tab.column(0)
    return Outcome(all(ids.count(name) == 1 for name in names))


def pins_guard_an_edit(tab: ScratchTab) -> Outcome:
    """Try a pinned edit twice: with its row left in place, and with it moved."""
    scratch = tab.scratch
    tab.send(pinning.requests(Edit(pins=_pin(tab, [1]), rows={1: {1: Cell("edited")}})))
    pins = _pin(tab, [3])
    tab.send([batch_requests.move_row(tab.sheet_id, 3, up_to=1)])
    stale = Edit(pins=pins, rows={3: {1: Cell("astray")}})
    landed = scratch.accepts(list(pinning.requests(stale)))
    found = scratch.sheets.metadata(scratch.spreadsheet, metadataKey=PIN, metadataValue=TOKEN)
    move_shows = bool(found) and not pinning.in_place([pins], found)
    return Outcome(not landed and move_shows and tab.column(1) == ["c", "edited", "b"])


def full_size_edit(tab: ScratchTab) -> Outcome:
    """Edit as many rows as one batch may, so far apart that each needs three pins."""
    clock = tab.scratch.clock
    tab.send(tab.batch(tab.insert(rows_of(f"row{n}" for n in range(3 * pinning.MAX_ROWS)))))
    rows = list(range(2, 3 * pinning.MAX_ROWS, 3))
    began = clock.now()
    pins = _pin(tab, rows)
    pinned = clock.now()
    found = tab.scratch.reader.lines([filters.rows_filter(tab.now, range(n, n + 1)) for n in rows])
    lines = found.get(tab.now.sheet_id, {})
    read = clock.now()
    requests = list(pinning.requests(Edit(pins=pins, rows={n: {1: Cell("edited")} for n in rows})))
    tab.send(requests)
    seen = (
        f"{len(pins.lines)} pins took {pinned - began:.1f} s, the read {read - pinned:.1f} s, "
        f"and {len(requests):,} requests {clock.now() - read:.1f} s."
    )
    edited = [row for row, value in enumerate(tab.column(1), 1) if value == "edited"]
    return Outcome(sorted(lines) == edited == rows, seen)


def trial_undoes_itself(tab: ScratchTab) -> Outcome:
    """Send a trial of a row, a column and a tab, and compare what is there before and after."""
    scratch = tab.scratch
    before = tab.now
    title = scratch.new_title()
    new_tab = Insert(label=title, tables=[], fields=[ADDED], rows=[{}])
    inserts = [tab.insert(rows_of("d"), ADDED), new_tab]
    tab.send(trials.requests(scratch.reader, scratch.layout, inserts, scratch.random))
    is_as_before = tab.now == before and scratch.layout.titled(title) is None
    return Outcome(is_as_before and tab.column(0) == list("abc"))


def _pin(tab: ScratchTab, rows: list[int]) -> Pins:
    pins = pinning.pins(tab.now, rows, [0, 1], TOKEN, tab.scratch.new_id())
    tab.send(pinning.place_pins([pins], [TOKEN]))
    return pins


EXPERIMENTS = [
    Experiment(
        "a write's reply shows where its columns are",
        layout_in_reply,
        "A column moved during a write would go unnoticed.",
    ),
    Experiment(
        "a repeated marker id is refused, and all of its batch with it",
        marker_in_sequence,
        "A write that lands after its resend would double its rows.",
    ),
    Experiment(
        f"a marker id is taken once when {RACERS} writes race, in {RACES} tries",
        marker_in_a_race,
        "Rows could double if a write landed after doubt_seconds, so do not lower that.",
    ),
    Experiment(
        "an edit lands if its row is still in place, and is refused if it has moved",
        pins_guard_an_edit,
        "Updates in place would be refused, or could reach the wrong row after a sort.",
    ),
    Experiment(
        f"an edit of {pinning.MAX_ROWS} scattered rows lands",
        full_size_edit,
        "A burst of updates would miss its rows.",
    ),
    Experiment(
        "a trial leaves no row, column or tab behind",
        trial_undoes_itself,
        "A refused event, or doctor itself, could leave a stray row.",
    ),
]
