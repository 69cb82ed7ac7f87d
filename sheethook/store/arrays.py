"""How far a long array has been split, and where it waits among its source's pending events.

After each block, its `received_at` moves on, so that the events before it get their rows. Its
`recency` keeps the time at which it came.
"""

from datetime import UTC, datetime, timedelta

from sheethook.cloud.firestore import Database, Put, Write
from sheethook.store.documents import name_of
from sheethook.store.events import StoredEvent

LET_PAST = 2_500  # the most events that overtake an array after one block of it
_ALL = 2**31 - 1  # the largest limit that a query takes
_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)


def came_at(event: StoredEvent) -> datetime:
    """Return when an event was received, wherever it now waits."""
    return _EPOCH - int(event.fields["recency"]) * _MICROSECOND


def moved_back(db: Database, array: StoredEvent, split_to: int) -> Write:
    """Return the write that puts an array behind its stored elements and other waiting events.

    It stays ahead of the next array, so that arrays are split in the order in which they came.
    """
    place = came_at(array) + (split_to + 1) * _MICROSECOND
    place = max(place, array.fields["received_at"])
    behind = db.query(
        "events",
        {"state": "pending", "source": array.source},
        order=["received_at"],
        start=(place, name_of(array.path)),
        only=["received_at", "split_to"],
        limit=LET_PAST,
    )
    for document in behind:
        if StoredEvent.of(document).is_array:
            break
        place = document.fields["received_at"] + _MICROSECOND
    return Put(array.path, {"received_at": place}, array.version)


def is_any_pending_from(db: Database, source: str, time: float) -> bool:
    """Return whether an event that came by this time is pending, even an array that has moved."""
    equal = {"state": "pending", "source": source}
    for document in db.query("events", equal, order=["received_at"], only=["recency"], limit=_ALL):
        if came_at(StoredEvent.of(document)).timestamp() <= time:
            return True
    return False
