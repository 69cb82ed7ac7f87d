"""The checks on how a source finds the events in a request."""

import re
from collections.abc import Iterator

from sheethook.config.mistakes import Mistake, Place
from sheethook.config.schema import Config, Source
from sheethook.config.tables import Table
from sheethook.values.expressions import ENVELOPE

_ANY_SENDER = ("token", "hmac", "standard")  # the providers whose bodies can have any shape
_LIST_OF_EVENTS = re.compile(r"(^|[._])(events|notifications)(\[\*?\])?$", re.IGNORECASE)
_EVENT_ID = re.compile(r"\w*event_?id|id|uuid", re.IGNORECASE)


def mistakes(config: Config, name: str) -> Iterator[Mistake]:
    """Yield the mistakes in a source's `events` and `retry_fields`, and in using envelope()."""
    place = ("sources", name)
    source = config.sources[name]
    if source.events:
        yield from _events((*place, "events"), source)
    if source.batch is None and ENVELOPE in config.headers_of(name):
        yield Mistake(place, 'needs its batch named for envelope() to work: events = "events"')
    if source.id and source.id.spelling in source.retry_fields:
        yield Mistake((*place, "retry_fields"), "has the id, which must be the same on a retry")
    for table in config.tables_of(name):
        for reader in table.readers:
            if reader.source == name and _reads_batch(source, reader):
                yield _batch_mistake(reader)


def _reads_batch(source: Source, table: Table) -> bool:
    """Tell whether `each` seems to go through a batch, whose events could come again in another."""
    if table.each is None or table.key or source.batch or source.provider not in _ANY_SENDER:
        return False
    if table.each.spelling.startswith("event()"):  # by which the owner says that it is no batch
        return False
    if _LIST_OF_EVENTS.search(table.each.spelling):
        return True
    has_no_id = source.repeat_seconds is not None or source.identity.spelling == "hash(@)"
    return has_no_id and bool(table.item_key and _EVENT_ID.fullmatch(table.item_key.spelling))


def _batch_mistake(table: Table) -> Mistake:
    return Mistake(
        ("tables", table.name, "each"),
        "would give two rows to an item that comes in two batches. Leave it out, and give the "
        f'source events = "{table.each}" and the id of one item. If the items are instead parts '
        f'of one event, write each = "event().{table.each}"',
    )


def _events(place: Place, source: Source) -> Iterator[Mistake]:
    assert source.events
    if source.is_public:
        yield Mistake(place, "does not apply to a form, which takes one submission at a time")
    elif not (source.events.reads_body and source.events.sees_only_its_subject):
        yield Mistake(place, 'must name a list in the body and nothing else: events = "events"')
