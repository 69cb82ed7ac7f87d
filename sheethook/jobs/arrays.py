"""Long arrays, which the receiver stores whole and the drain splits into events."""

import zlib
from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from sheethook import exact_json
from sheethook.cloud.firestore import Change
from sheethook.engine.context import JobContext
from sheethook.engine.feed import Feed
from sheethook.intake import arrivals
from sheethook.intake.messages import NONE_DUE
from sheethook.store import arrays, documents
from sheethook.store.events import MAX_ADDED, StoredEvent
from sheethook.values.expressions import Event

BLOCK_ELEMENTS = 2_500  # as many as a batch takes
KEPT_ARRAYS = 4  # in memory; only those that came within a second or two are split side by side


@dataclass(frozen=True)
class _ParsedArray:
    """An array in compressed slices, since its parsed elements would take much of the memory."""

    request: Event  # with no body
    length: int
    slices: dict[int, bytes]  # by the position of the first element of each

    @classmethod
    def of(cls, array: Event, start: int) -> "_ParsedArray":
        """Return an array's elements from this position on."""
        slices = {}
        for first in range(start, len(array.body), MAX_ADDED):
            text = exact_json.dumps(array.body[first : first + MAX_ADDED], ascii_only=True)
            slices[first] = zlib.compress(text.encode(), 1)
        return cls(replace(array, body=None), len(array.body), slices)

    def slice_at(self, first: int) -> Event:
        """Return the request as it would be with only the slice that starts here."""
        elements: list[Any] = exact_json.loads(zlib.decompress(self.slices[first]))
        return replace(self.request, body=elements)


class ArraySplitter:
    """Stores the elements of one source's long arrays as events, a block at a time."""

    def __init__(self, context: JobContext, source: str) -> None:
        self._context = context
        self._source = source
        self._unfinished: dict[str, _ParsedArray] = {}  # by path, the last used at the end

    def store_block(self, stored: StoredEvent) -> tuple[Change, Counter[str]]:
        """Store an array's next elements, and return the record of that and their counts.

        The rest of the array then waits until those have their rows. Raises Damaged or Unreadable.
        """
        array = self._parsed(stored)
        stop = min(stored.split_to + BLOCK_ELEMENTS, array.length)
        counts: Counter[str] = Counter()
        for first in range(stored.split_to, stop, MAX_ADDED):
            counts += self._store_slice(stored, array, first)
        done = stop == array.length
        if done:
            self._unfinished.pop(stored.path, None)
        else:
            db = self._context.db
            documents.commit(db, [arrays.moved_back(db, stored, stop)])
        return stored.split(stop, done=done), counts

    def _parsed(self, stored: StoredEvent) -> _ParsedArray:
        """Return an array from memory, or else read it and keep it there."""
        array = self._unfinished.pop(stored.path, None)
        if array is None or stored.split_to not in array.slices:
            sender = self._context.config.sources[self._source].sender
            opened = self._context.events.open(stored, sender)
            as_it_came = replace(opened, received_at=arrays.came_at(stored).timestamp())
            array = _ParsedArray.of(as_it_came, stored.split_to)
        others = list(self._unfinished.items())[1 - KEPT_ARRAYS :]
        self._unfinished = dict(others) | {stored.path: array}
        return array

    def _store_slice(self, stored: StoredEvent, array: _ParsedArray, first: int) -> Counter[str]:
        """Store one slice's events, and wake the fetches and messages that they need."""
        settings = self._context.config.sources[self._source]
        elements = arrivals.from_array(settings, array.slice_at(first), skipped=first)
        if stored.is_replayed:
            elements = [replace(one, due=NONE_DUE) for one in elements]
        counts = self._context.events.add(self._source, elements, secret=stored.secret)
        feed = Feed(self._context, self._source)
        feed.wake(one.awaits for one in elements if one.awaits)
        feed.wake_messages(chain.from_iterable(one.messages.now for one in elements))
        return counts
