"""Counts what goes between the worker and the stand-ins."""

from collections import Counter
from contextlib import contextmanager


@contextmanager
def traffic(world):
    """The bytes that each service returns, the bytes sent to Firestore, and the calls to Sheets."""
    used = Counter()
    before = world.intercept

    def count(call):
        reply = before(call)
        if call.service == "sheets":
            used.update(sheets=len(reply[1]), calls=1)
        elif call.service == "firestore":
            parts = reply if isinstance(reply, list) else [reply]
            size = sum(part.ByteSize() for part in parts)
            used.update(firestore=size, stored=call.request.ByteSize())
        return reply

    world.intercept = count
    try:
        yield used
    finally:
        world.intercept = before
