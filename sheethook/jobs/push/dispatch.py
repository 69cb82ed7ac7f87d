"""Goes through a block's keys in order, with up to `concurrency` requests under way at once."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sheethook.apis.pace import Outcome
from sheethook.errors import NeedsPerson, TryLater
from sheethook.jobs.push.keys import Standing
from sheethook.jobs.push.rows import Result, RowBlock
from sheethook.jobs.push.settled import Settled
from sheethook.sheet import pinning

# The keys of one step that are not settled. Their cells take up to three writes under one lease,
# and only one if their rows lie together.
MAX_KEYS = pinning.MAX_ADJACENT_ROWS
KEYS_A_THREAD = 50  # whose documents are read at once
TRIES = 3  # of one row, each with its own retries, before it is left for the next run
MAX_UNANSWERED = 3  # rows one after another, after which the API is taken to be down


class _ApiDown(TryLater):
    """No further request is to start."""


@dataclass
class Dispatch:
    """One step's work on a block."""

    block: RowBlock
    settled: Settled
    until: float  # the time after which no request starts
    failures: int  # of this step, in a row
    unanswered: int  # how many of the latest rows got no answer
    results: dict[str, Result] = field(default_factory=dict)
    errors: list[TryLater | NeedsPerson] = field(default_factory=list)  # in the order of their keys

    def run(self) -> None:
        """Handle keys until time runs out or the API fails. Every request has ended on return."""
        unsettled = self._take_settled()
        if not self.block.dry_run:
            self.settled.drop(unsettled)
        for group in self._groups(unsettled):
            self._handle_all(group)
            is_late = self.block.sender.context.now() > self.until
            if self.errors or is_late or self.unanswered >= MAX_UNANSWERED:
                return

    @property
    def done(self) -> list[Result]:
        """The results up to the first key that has none. The next block starts at that key."""
        results = []
        for key in self.block.keys:
            if key not in self.results:
                break
            results.append(self.results[key])
        return results

    @property
    def to_tell(self) -> list[Result]:
        """The results that are done, and later ones, since the run may never get to those again."""
        done = {result.key for result in self.done}
        results = self.results.values()
        return [result for result in results if result.key in done or result.pushed_key]

    @property
    def pause(self) -> float:
        """The longest that the API has asked us to wait, in seconds."""
        asked = [error.after for error in self.errors if isinstance(error, TryLater)]
        return max(asked, default=0)

    def _take_settled(self) -> list[str]:
        """Give each settled key its result, and return the others, as many as a step takes."""
        unsettled: list[str] = []
        for key in self.block.keys:
            if result := self.settled.result(key):
                self.results[key] = result
            elif len(unsettled) < MAX_KEYS:
                unsettled.append(key)
            else:
                break
        return unsettled

    def _groups(self, keys: list[str]) -> Iterator[list[str]]:
        """Yield groups of keys that can go at once.

        Two spellings of a key cannot, since what is sent for one decides what becomes of the other.
        After a failure the first key goes alone, to spare an API that is in trouble.
        """
        size = KEYS_A_THREAD * self.block.sender.settings.concurrency
        room = 1 if self.failures else size
        group: dict[str, None] = {}
        for key in keys:
            if len(group) == room or any(twin in group for twin in self.block.spellings.twins(key)):
                yield list(group)
                group = {}
                room = size
            group[key] = None
        if group:
            yield list(group)

    def _handle_all(self, keys: list[str]) -> None:
        items = list(zip(keys, self.block.spellings.standings(keys), strict=True))
        if self.block.dry_run:  # which does not even sign in
            outcomes = [Outcome(item, self._handle(item)) for item in items]
        else:
            outcomes = self.block.sender.client.each(items, self._handle, until=self.until)
        for outcome in outcomes:
            if outcome.value:
                self.results[outcome.value.key] = outcome.value
            elif isinstance(outcome.error, TryLater | NeedsPerson):
                self.errors.append(outcome.error)
            elif outcome.error:
                raise outcome.error

    def _handle(self, item: tuple[str, Standing]) -> Result:
        """Handle one key, in whichever thread."""
        key, standing = item
        is_first = key == self.block.keys[0]
        if self.unanswered >= MAX_UNANSWERED and not is_first:
            raise _ApiDown("the API is not answering")
        last_try = is_first and self.failures + 1 >= TRIES
        result = self.block.handle(key, standing, last_try=last_try)
        if result.acted:
            self.unanswered = 0 if result.answered else self.unanswered + 1
        return result
