"""Where the ids of a long tab were, kept so that a few can be looked up at a cost that is fixed.

A name's hash chooses one of many slots, and each slot is a field of a page. A lookup asks only for
its own field, while storing a whole column takes one write for thousands of rows. No id is stored.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from pydantic import BaseModel, PositiveInt, TypeAdapter

from sheethook.cloud.firestore import Change, Database, Document
from sheethook.digest import digest
from sheethook.errors import NeedsPerson
from sheethook.store import packing

NAMES_A_SLOT = 12  # when a column is stored. It is stored afresh once there are twice as many.
SLOTS_A_PAGE = 512  # which makes a page about 100 to 200 KB
SLOTS_A_CALL = 512

Spans = Mapping[str, range]  # for each name, the rows from the first that has it to the last


class Outdated(Exception):
    """The stored positions cannot be used, so the whole id column has to be read."""


class Landmarks(BaseModel):
    """What the stored part of an id column was like, by which a change to it is noticed."""

    end: int = 0  # the row after that part
    checksum: int = 0  # of all of it
    samples: dict[int, int] = {}  # the checksums of a few of its cells, by row
    gaps: list[tuple[int, int]] = []  # the start and the stop of some runs of rows with no id


class Head(BaseModel):
    """The document above a tab's pages."""

    landmarks: Landmarks
    slots: PositiveInt
    names: int  # in all of the slots


_HEAD = TypeAdapter(Head)


class StoredPositions:
    """One tab's positions, for the length of a session. They change only under the lease."""

    def __init__(self, db: Database, spreadsheet: str, sheet_id: int) -> None:
        self._db = db
        self._path = f"positions/{digest(spreadsheet, sheet_id)}"
        self._slots: dict[int, str] = {}  # those that have been read, by number
        self.head = _head_in(db.get(self._path))

    def spans(self, head: Head, names: Iterable[str]) -> list[tuple[str, range]]:
        """Return the spans that are stored for these names. Rarely, one is another name's."""
        hashes = {name: _hashed(name, head) for name in names}
        self._read_slots(head, {slot for slot, _ in hashes.values()})
        found = []
        for name, (slot, fingerprint) in hashes.items():
            for entry in self._slots[slot].split():
                if entry.startswith(fingerprint):
                    found.append((name, _parsed(entry.removeprefix(fingerprint))))
        return found

    def replaced(self, landmarks: Landmarks, spans: Spans) -> list[Change]:
        """Return the changes that store a whole column, in place of what was there."""
        deletions = dict(self.deleted())
        head = Head(landmarks=landmarks, slots=len(spans) // NAMES_A_SLOT + 1, names=len(spans))
        slots = dict.fromkeys(range(head.slots), "") | _entries(spans, head)
        return list((deletions | dict(self._saved(head, slots))).items())

    def extended(self, head: Head, landmarks: Landmarks, spans: Spans) -> list[Change]:
        """Return the changes that add the rows under those that are stored."""
        names = head.names + len(spans)
        is_crowded = names > 2 * NAMES_A_SLOT * head.slots
        if is_crowded or _head_in(self._db.get(self._path)) != head:
            raise Outdated
        added = _entries(spans, head)
        self._read_slots(head, added)
        slots = {slot: self._slots[slot] + entries for slot, entries in added.items()}
        self._slots |= slots
        self.head = Head(landmarks=landmarks, slots=head.slots, names=names)
        return self._saved(self.head, slots)

    def deleted(self) -> list[Change]:
        """Return the changes that delete the head and its pages, if there are any."""
        if self.head is None:
            return []
        pages = [self._page_of(slot) for slot in range(0, self.head.slots, SLOTS_A_PAGE)]
        return [(path, None) for path in (self._path, *pages)]

    def _read_slots(self, head: Head, wanted: Collection[int]) -> None:
        """Read those of these slots that are not at hand, and see that they belong to this head."""
        unread = sorted(slot for slot in wanted if slot not in self._slots)
        for first in range(0, len(unread), SLOTS_A_CALL):
            slots = unread[first : first + SLOTS_A_CALL]
            pages = sorted({self._page_of(slot) for slot in slots})
            only = ["format", "data", *map(_field, slots)]
            found = self._db.get_all([self._path, *pages], only)
            if _head_in(found.get(self._path)) != head:
                raise Outdated
            for slot in slots:
                page = found.get(self._page_of(slot))
                if page is None or _field(slot) not in page.fields:
                    raise Outdated
                self._slots[slot] = page.fields[_field(slot)]

    def _saved(self, head: Head, slots: Mapping[int, str]) -> list[Change]:
        pages: dict[str, dict[str, object]] = {}
        for slot, entries in slots.items():
            page = pages.setdefault(self._page_of(slot), {"format": packing.FORMAT})
            page[_field(slot)] = entries
        return [(self._path, packing.pack(_HEAD, head)), *pages.items()]

    def _page_of(self, slot: int) -> str:
        return f"{self._path}/pages/{slot // SLOTS_A_PAGE}"


def _head_in(document: Document | None) -> Head | None:
    """Return the head. A damaged one counts as none, since the tab can give it all again."""
    if document:
        with suppress(NeedsPerson):
            return packing.unpack(_HEAD, document)
    return None


def _field(slot: int) -> str:
    return f"s{slot}"


def _hashed(name: str, head: Head) -> tuple[int, str]:
    """Return a name's slot, and the fingerprint that tells it from the others there."""
    hashed = hashlib.sha256(name.encode(errors="replace")).digest()
    return int.from_bytes(hashed[:8]) % head.slots, hashed[8:12].hex()


def _entries(spans: Spans, head: Head) -> dict[int, str]:
    """Return the text that stands for these spans in each slot."""
    slots: dict[int, str] = {}
    for name, span in spans.items():
        slot, fingerprint = _hashed(name, head)
        rows = f"{span[0]}" if len(span) == 1 else f"{span[0]}-{span[-1]}"
        slots[slot] = f"{slots.get(slot, '')}{fingerprint}{rows} "
    return slots


def _parsed(rows: str) -> range:
    first, _, last = rows.partition("-")
    return range(int(first), int(last or first) + 1)
