"""A virtual clock on which many processes take turns, in an order that depends on nothing else."""

import heapq
from functools import partial
from itertools import count

import greenlet


class Timeline:
    def __init__(self):
        self.time = 1_800_000_000.0
        self._waiting = []
        self._order = count()
        self._main = greenlet.getcurrent()

    def now(self):
        return self.time

    def sleep(self, seconds):
        self._wake(greenlet.getcurrent(), seconds)
        self._main.switch()

    def spawn(self, function, after=0):
        self._wake(greenlet.greenlet(function, self._main), after)

    def later(self, function, after):
        """Like `spawn`, for a function that never sleeps, and so needs no process of its own."""
        heapq.heappush(self._waiting, (self.time + after, next(self._order), function))

    def together(self, work, count):
        """What threads do for the real clock: so many processes, all ended on return."""
        parent, errors, running = greenlet.getcurrent(), [], set(range(count))

        def run(number):
            try:
                work()
            except BaseException as error:
                errors.append(error)
            running.remove(number)
            if not running:
                self._wake(parent, 0)

        for number in range(count):
            self.spawn(partial(run, number))
        self._main.switch()
        if errors:
            raise errors[0]

    @property
    def next_turn(self):
        return self._waiting[0][0] if self._waiting else None

    def take_turn(self):
        self.time, _, turn = heapq.heappop(self._waiting)
        turn()

    def _wake(self, process, after):
        self.later(process.switch, after)
