"""Has positions stored for tabs of any length, since no simulated tab is long."""

from contextlib import contextmanager
from unittest.mock import patch

from sheethook.sheet import landmarks, positions
from sheethook.store import positions as stored


@contextmanager
def with_positions():
    with (
        patch.multiple(positions, LONG_ROWS=2, UNSTORED_ROWS=2),
        patch.multiple(landmarks, LAST_ROWS=2, SPREAD_ROWS=1),
        patch.multiple(stored, NAMES_A_SLOT=2, SLOTS_A_PAGE=2),
    ):
        yield


def looks_up_a_position(call):
    """Return whether a call reads a page of a tab's stored positions."""
    if call.method != "BatchGetDocuments":
        return False
    return any("/positions/" in name and "/pages/" in name for name in call.request.documents)
