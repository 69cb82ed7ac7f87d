"""Work done side by side, passed in wherever it is needed so that a test can supply its own way."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

# Runs a function so many times at once, waits for all to end, and raises the first one's error.
Together = Callable[[Callable[[], None], int], None]


class Signal(Protocol):
    """What one thread sets and others wait for, such as a `threading.Event`."""

    def set(self) -> None: ...

    def wait(self, timeout: float) -> object:
        """Return once it has been set, or after so many seconds."""


def in_threads(work: Callable[[], None], count: int) -> None:
    """Run a function in so many threads, none of which outlives the call."""
    with ThreadPoolExecutor(count) as pool:
        runs = [pool.submit(work) for _ in range(count)]
    for run in runs:
        run.result()
