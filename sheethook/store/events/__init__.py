"""Events: stored once under their id, and pending until a drain says what became of them."""

from sheethook.store.events.collection import MAX_ADDED, MAX_PENDING_BYTES, Events
from sheethook.store.events.stored import (
    MAX_REASON,
    WITH_BODIES,
    State,
    StoredEvent,
    Via,
    outcome_of,
    path_of,
    queued,
    reason_replaced,
    state_after,
)

__all__ = [
    "MAX_ADDED",
    "MAX_PENDING_BYTES",
    "MAX_REASON",
    "WITH_BODIES",
    "Events",
    "State",
    "StoredEvent",
    "Via",
    "outcome_of",
    "path_of",
    "queued",
    "reason_replaced",
    "state_after",
]
