"""A clock that the test moves."""


class ManualClock:
    """Moves only when told to, or slept on."""

    def __init__(self, now=1_800_000_000.0):
        self.time = now

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.time += seconds


class ClockSignal:
    """What a `threading.Event` is for the real clock, on any clock that can be slept on."""

    def __init__(self, clock):
        self._clock = clock
        self._is_set = False

    def set(self):
        self._is_set = True

    def wait(self, timeout):
        pause = 0.002
        while not self._is_set and timeout > 0:
            self._clock.sleep(min(pause, timeout))
            timeout -= pause
            pause *= 1.5
