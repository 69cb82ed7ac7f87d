"""The checks on how a source finds the events in a request."""

from collections.abc import Iterator

from sheethook.config.mistakes import Mistake, Place
from sheethook.config.schema import Config, Source
from sheethook.values.expressions import ENVELOPE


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


def _events(place: Place, source: Source) -> Iterator[Mistake]:
    assert source.events
    if source.is_public:
        yield Mistake(place, "does not apply to a form, which takes one submission at a time")
    elif not (source.events.reads_body and source.events.sees_only_its_subject):
        yield Mistake(place, 'must name a list in the body and nothing else: events = "events"')
