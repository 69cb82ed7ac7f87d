"""Long arrays, which the receiver stores whole and the drain splits into events."""

from collections import Counter
from dataclasses import replace
from itertools import chain

from sheethook.cloud.firestore import Change
from sheethook.engine.context import JobContext
from sheethook.engine.feed import Feed
from sheethook.intake import arrivals
from sheethook.intake.messages import NONE_DUE
from sheethook.store.events import MAX_ADDED, StoredEvent

BLOCK_ELEMENTS = 2_500  # as many as a batch takes


class ArraySplitter:
    """Stores the elements of one source's long arrays as events, a block at a time."""

    def __init__(self, context: JobContext, source: str) -> None:
        self._context = context
        self._source = source

    def store_block(self, stored: StoredEvent) -> tuple[Change, Counter[str]]:
        """Store an array's next elements, and return the record of that and their counts.

        Raises Damaged or Unreadable.
        """
        events = self._context.events
        settings = self._context.config.sources[self._source]
        array = events.open(stored, settings.sender)
        feed = Feed(self._context, self._source)
        start = stored.split_to
        stop = min(start + BLOCK_ELEMENTS, len(array.body))
        counts: Counter[str] = Counter()
        for first in range(start, stop, MAX_ADDED):
            end = min(first + MAX_ADDED, stop)
            elements = arrivals.from_array(settings, array, first, end)
            if stored.is_replayed:
                elements = [replace(one, due=NONE_DUE) for one in elements]
            counts += events.add(self._source, elements, secret=stored.secret)
            feed.wake(one.awaits for one in elements if one.awaits)
            feed.wake_messages(chain.from_iterable(one.messages.now for one in elements))
        return stored.split(stop, done=stop == len(array.body)), counts
