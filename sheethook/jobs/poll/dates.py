"""Which dates each of a run's queries asks for, and how far its answers move the poll. No I/O."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

from sheethook import exact_json
from sheethook.apis import answers
from sheethook.apis.paging import PageRefused, configured_start, formatted
from sheethook.config.polls import PollSettings
from sheethook.errors import NeedsPerson
from sheethook.jobs.poll.position import Position
from sheethook.jobs.poll.query import first_end, moment_at
from sheethook.values import times
from sheethook.values.expressions import Event, ExpressionFailed

LONGEST_LAG_SECONDS = 86_400  # an older window that the API does not have is a failure


@dataclass(frozen=True)
class Dates:
    """The planner of one run's queries."""

    settings: PollSettings
    now: float  # when the run began

    def first_query(self, position: Position, reached: float | None) -> Position:
        """Return the position of a run's first query, given how far earlier runs have come."""
        configured = configured_start(self.settings, self.now)
        start = configured.timestamp() if configured else None
        if reached is not None:
            earliest = start if start and isinstance(self.settings.start, date) else 0
            start = max(reached - self.settings.overlap_seconds, earliest)
        # A record that changes from now on may be on a page that the run has passed.
        position = position.but(ceiling=self.now)
        return self._query(position, start, first_end(self.settings, start, self.now))

    def after_page(self, position: Position, items: Sequence[Any], *, repeats: bool) -> Position:
        """Return the position after a page, which `repeats` if it has an earlier one's record."""
        is_first_page = position.listed == 0
        position = position.but(listed=position.listed + len(items), answers=position.answers + 1)
        moments = self._moments(items)
        if not moments:
            return position
        self._require_order(position, moments)
        position = position.but(latest=max(*moments, position.latest or 0))
        if is_first_page:
            position = position.but(first_page_latest=position.latest)
        if repeats:
            # A record has moved to a later page, and may have pushed another back to one that was
            # read already. The next run starts early enough to find that.
            safe = position.first_page_latest or position.start or 0
            position = position.but(ceiling=min(position.ceiling, safe))
        if self._passes_start(position, moments):
            position = position.but(ended=True)
        return position

    def needs_next_page(self, position: Position, items: Sequence[Any]) -> bool:
        """Return whether records would be lost if a query ended with this first page."""
        cap = self.settings.max_results
        if cap is not None and len(items) >= cap:  # a narrower query asks for the rest
            return False
        return not self._passes_start(position, self._moments(items[-1:]))

    def require_times(self, position: Position) -> None:
        """Raise NeedsPerson if the query has had records, and `since` has found no time in any."""
        since = self.settings.since
        if since and position.listed and position.latest is None:
            raise answers.unexpected(f"None of its records has a time in {since}. Check since")

    def is_capped(self, position: Position) -> bool:
        """Return whether the query has more records than the API will give for it."""
        cap = self.settings.max_results
        if cap is None:
            return False
        if position.ended:
            return position.listed >= cap
        return position.offset + position.longest > cap

    def says_too_many(self, refusal: PageRefused) -> bool:
        """Return whether the API has refused a query for the number of its records."""
        if self.settings.too_many is None:
            return False
        with suppress(ExpressionFailed):
            return self.settings.too_many.holds(Event(answers.object_in(refusal.reply), {}, 0))
        return False

    def is_too_recent(self, position: Position, refusal: PageRefused) -> bool:
        """Return whether the API has no data yet for a last window, which the next run covers.

        PayPal answers 404 if a window starts within its latest three hours.
        """
        if refusal.reply.status != 404 or position.page or not position.is_later_window:
            return False
        overlap = self.settings.overlap_seconds if self.settings.since else 0
        return (position.start or 0) > self.now - min(overlap, LONGEST_LAG_SECONDS)

    def same_query(self, position: Position) -> Position:
        """Return the first page of the query that has just been read."""
        return self._query(position, position.start, position.end)

    def narrowed(self, position: Position) -> Position:
        """Return a query for half of the window, or else for the records after the latest seen."""
        start, end = position.start, position.end
        if self.settings.window_days and start is not None and end is not None:
            middle = (start + end) / 2
            if self._sent(start) != self._sent(middle) != self._sent(end):
                return self._query(position, start, middle)
        elif position.latest and not self.settings.newest_first:
            moves_on = self._sent(position.latest) != self._sent(start or 0)
            if moves_on:
                return self._query(position, position.latest, end)
        fix = (
            "The API has more records than it gives for one query, and the poll cannot ask for "
            "fewer. Give it window_days, or since with the oldest first, and a finer start_format."
        )
        raise NeedsPerson("poll_capped", fix)

    def next_window(self, position: Position) -> Position | None:
        """Return the query for the window after this one, if there is one."""
        start, end = position.start, position.end
        if start is None or end is None or end >= self.now:
            return None
        widest = first_end(self.settings, end, self.now) or self.now
        position = position.but(is_later_window=True)
        return self._query(position, end, min(end + 2 * (end - start), widest))

    def reached(self, position: Position, following: Position | None) -> float | None:
        """Return the time before which all is stored, now that a query is done with."""
        since = self.settings.since
        if since is None:
            return None
        if following:
            moment = following.start
        elif since.reads_body:
            moment = position.latest
        else:
            moment = self.now
        return None if moment is None else min(moment, position.ceiling)

    def _query(self, position: Position, start: float | None, end: float | None) -> Position:
        if not self.settings.complete:
            position = position.but(seen="")
        position = position.but(answers=0, listed=0, latest=None, first_page_latest=None)
        return position.rewound().but(start=start, end=end)

    def _passes_start(self, position: Position, moments: list[float]) -> bool:
        """Return whether a list with the newest first has come to records before the start."""
        if not (self.settings.newest_first and position.start and moments):
            return False
        return moments[-1] < position.start

    def _sent(self, seconds: float) -> object:
        return formatted(self.settings, moment_at(seconds))

    def _moments(self, items: Sequence[Any]) -> list[float]:
        """Return the `since` of each item that has one, in seconds."""
        since = self.settings.since
        moments: list[float] = []
        if since is None:
            return moments
        for item in items:
            with suppress(ExpressionFailed):
                value = since.evaluate(Event(item, {}, self.now))
                seconds = times.unix_seconds(value)
                if seconds is None and self.settings.start_format == "unix":
                    seconds = exact_json.to_decimal(value)
                if seconds is not None:
                    moments.append(float(seconds))
        return moments

    def _require_order(self, position: Position, moments: list[float]) -> None:
        """Raise NeedsPerson if the run would skip records for counting on the list's order."""
        first, last = moments[0], moments[-1]
        if self.settings.newest_first and first < last:
            raise answers.unexpected("It does not list the newest first, as newest_first says")
        goes_on_from_latest = not (self.settings.window_days or self.settings.newest_first)
        if goes_on_from_latest and self.is_capped(position) and first > last:
            raise answers.unexpected("It must list the oldest first, to get past max_results")
