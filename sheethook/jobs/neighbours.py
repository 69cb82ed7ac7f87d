"""Finds the events of a spreadsheet's other sources that can join a drain's batch.

A batch costs about as many calls for three sources as for one, so they share it while the quota is
busy. Each source keeps its own drain, which sees to whatever a shared batch leaves.
"""

from sheethook.config.schema import Config
from sheethook.engine.context import JobContext
from sheethook.engine.kinds import drain_job
from sheethook.intake.fetches import next_fetch
from sheethook.senders.bodies import Unreadable
from sheethook.store.chunks import Damaged
from sheethook.store.events import StoredEvent
from sheethook.tables.batch import BATCH_BYTES

NEIGHBOUR_EVENTS = 200  # of one source. More than that are a backlog, for its own drain.


def neighbours_of(config: Config, source: str) -> list[str]:
    """Return the other sources that have tables in this one's spreadsheet."""
    spreadsheet = config.spreadsheet_of(source)
    found = []
    for other in config.sources:
        is_beside = other != source and config.spreadsheet_of(other) == spreadsheet
        if is_beside and config.tables_of(other):
            found.append(other)
    return found


def joining(context: JobContext, neighbours: list[str]) -> list[StoredEvent]:
    """Return the pending events that can join a batch. It needs the spreadsheet's lease."""
    events: list[StoredEvent] = []
    for source in neighbours:
        page, more = context.events.pending(source, NEIGHBOUR_EVENTS)
        if page and not more and _can_join(context, source, page):
            events += page
        if sum(stored.size for stored in events) > BATCH_BYTES:
            break
    return events


def _can_join(context: JobContext, source: str, page: list[StoredEvent]) -> bool:
    """Say whether a source is in no trouble, and its events need nothing but their rows."""
    drain = context.checkpoints.read(drain_job(source)).state
    if drain.problem or drain.cursor:  # it is parked, or is past its first batch
        return False
    return not any(missing_fetch(context, stored) for stored in page)


def missing_fetch(context: JobContext, stored: StoredEvent) -> str | None:
    """Return the fetch whose answer a pending event lacks, as a replayed one may."""
    source = context.config.sources[stored.source]
    if not source.fetch or stored.is_array or stored.is_imported or stored.is_removal:
        return None
    try:
        return next_fetch(source, context.events.open(stored, source.sender))
    except (Damaged, Unreadable):  # for which its batch holds it
        return None
