"""The stages of forget that go through keys and events, and record what is to be erased."""

from collections.abc import Callable, Sequence
from itertools import product

from sheethook.engine.feed import Feed
from sheethook.engine.job import Step
from sheethook.errors import Wait
from sheethook.jobs.forget.search import CustomerSearch, Findings
from sheethook.jobs.forget.step import ForgetStep
from sheethook.store import arrays, documents, erasures, keys, writer_state
from sheethook.store.events import WITH_BODIES, State, StoredEvent
from sheethook.store.search import Search, place_of

# Past retention, or once erased, an event still has its id.
SEARCHED: tuple[State, ...] = (
    *WITH_BODIES,
    "written.expired",
    "ignored.expired",
    "split.expired",
    "forgotten",
)


def list_spreadsheets(step: ForgetStep) -> Step:
    """Put in the cursor every spreadsheet that has ever been written."""
    written = set()
    for state in writer_state.states(step.db):
        if state.size:
            written.add(state.size[0])
    return step.next_stage(spreadsheets=sorted(written))


def await_drains(step: ForgetStep) -> Step:
    """Wait for the rows of pending events, and put in the cursor every source that has events."""
    events = step.context.events
    pending = dict(events.oldest_by_source("pending"))
    until = step.position.since + 1
    for source, settings in step.config.sources.items():
        is_behind = source in pending and arrays.is_any_pending_from(events.db, source, until)
        if source in pending or settings.fetch:
            Feed(step.context, source).await_rows(until)
        if is_behind:
            raise Wait("waiting for rows to reach the sheet")
    sources: set[str] = set()
    for state in SEARCHED:
        for source, _ in events.oldest_by_source(state):
            sources.add(source)
    return step.next_stage(sources=sorted(sources))


def find_keys(step: ForgetStep) -> Step:
    """Record the keys in one page whose states mention the customer."""
    position = step.position
    if position.part >= len(keys.COLLECTIONS):
        return step.next_stage()
    page = keys.page(step.db, keys.COLLECTIONS[position.part], position.after)
    if not page:
        return step.next_part()
    search = _search_of(step)
    found = []
    for document, state in page:
        if erasure := search.of_key(document.path, state):
            found.append(erasure)
    step.commit(erasures.saved(step.report, found))
    last, _ = page[-1]
    return step.advance(after=documents.name_of(last.path))


def find_events(step: ForgetStep) -> Step:
    """Record the events in one page that mention the customer, and their keys."""
    return _search_events(step, SEARCHED, _search_of(step).add_mentioning)


def find_related_events(step: ForgetStep) -> Step:
    """Record the events in one page that do not mention the customer, but are for their keys."""
    found = step.erasures.by_path.values()
    if not any(erasure.kind == "key" and not erasure.shared for erasure in found):
        return step.next_stage()

    def examine(stored: StoredEvent, findings: Findings) -> None:
        _search_of(step).add_related(stored, step.erasures, findings)

    return _search_events(step, WITH_BODIES, examine)


def _search_events(
    step: ForgetStep, states: Sequence[State], examine: Callable[[StoredEvent, Findings], None]
) -> Step:
    """Examine the next page of events, and save the findings. A part is one state of one source."""
    position = step.position
    parts = list(product(states, position.sources))
    if position.part >= len(parts):
        return step.next_stage()
    state, source = parts[position.part]
    page = Search(step.context.events).page(source, state, position.event)
    if not page:
        return step.next_part()
    findings = Findings()
    for stored in page:
        examine(stored, findings)
    listed = step.report.changes(findings.kept)
    step.commit([*erasures.saved(step.report, findings.erasures), *listed])
    return step.advance(event=place_of(page[-1]))


def _search_of(step: ForgetStep) -> CustomerSearch:
    spreadsheets = step.position.spreadsheets
    events = step.context.events
    return CustomerSearch(step.config, events, step.mentions, spreadsheets, step.homes)
