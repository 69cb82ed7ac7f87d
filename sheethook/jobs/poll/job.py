"""A poll's run: reads the list a page at a time, and stores the records that have changed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from sheethook.apis.answers import unexpected
from sheethook.apis.paging import Page, Pager, PageRefused
from sheethook.config.polls import PollSettings
from sheethook.digest import digest
from sheethook.engine.feed import Feed
from sheethook.engine.job import Attempt, Cursor, Job, Step, cursor_of, read_cursor
from sheethook.engine.listing import Listing, Seen, Update, has_too_few, size_of
from sheethook.engine.record_keys import RecordKeys
from sheethook.errors import NeedsPerson
from sheethook.intake import records
from sheethook.intake.arrivals import Arrival
from sheethook.jobs.poll import readings, webhooks
from sheethook.jobs.poll.dates import Dates
from sheethook.jobs.poll.position import Position
from sheethook.jobs.poll.query import between
from sheethook.senders import bodies
from sheethook.store import listings, poll_positions
from sheethook.store.poll_positions import PollPosition
from sheethook.words import counted

REMOVALS_AT_ONCE = 2_000
# A record's row has a key, and so takes the drain the memory of about this many plain ones.
RECORD_WEIGHT = 2.4


class Poll(Job):
    """The job that polls one source's API."""

    @property
    def settings(self) -> PollSettings:
        poll = self.context.config.sources[self.subject].poll
        assert poll
        return poll

    @property
    def fingerprint(self) -> str:
        return digest(self.settings.model_dump_json(exclude={"schedule"}))

    @cached_property
    def _listing(self) -> Listing:
        return Listing(self.context, listings.of_poll(self.subject), self.subject)

    def step(self, cursor: Cursor, attempt: Attempt) -> Step:
        """Read one page, mark some removals, or wait for the run's rows."""
        position = read_cursor(cursor, Position)
        dates = Dates(self.settings, attempt.started_at)
        position.keep_pace(self.context)
        self._listing.refresh()
        if position.stage == "begin":
            position = self._begin(position, dates)
        if position.stage == "webhooks":
            return self._look_at_webhooks(position, attempt.started_at)
        if position.stage == "end":
            Feed(self.context, self.subject).await_rows(self._listing.stored_at)
            return Step(None)
        if position.stage == "remove":
            return self._remove(position)
        return self._read_page(position, dates)

    def _begin(self, position: Position, dates: Dates) -> Position:
        stored = self._stored_position()
        position = position.but(stage="read", is_first=not stored.has_finished)
        has_webhooks = self.subject in self.context.config.webhook_sources
        if has_webhooks and not self.settings.since and self._listing.stored_at:
            position = position.but(stage="webhooks")
        return dates.first_query(position, None if position.everything else stored.reached)

    def _look_at_webhooks(self, position: Position, began: float) -> Step:
        """Note which records the next of the webhooks since the last run have spoken of."""
        stored = self._stored_position()
        after, until = stored.webhooks_until, position.webhooks_before
        if page := webhooks.next_page(self.context, self.subject, after, until):
            self._listing.save(webhooks.outdated(self.context, self._listing, page))
            return Step(cursor_of(position.but(webhooks_before=page[-1].received_at)))
        if until:
            moved = stored.model_copy(update={"webhooks_until": began})
            poll_positions.save(self.context.db, self.subject, moved)
        return Step(cursor_of(position.but(stage="read")))

    def _read_page(self, position: Position, dates: Dates) -> Step:
        query = between(self.settings, position.start, position.end)
        try:
            page = Pager(self.context.apis, self.settings).read(position, query)
        except PageRefused as refusal:
            if dates.is_too_recent(position, refusal):
                return Step(cursor_of(self._go_on(position, None, dates)))
            if not dates.says_too_many(refusal):
                raise
            return Step(cursor_of(dates.narrowed(position)))

        if dates.needs_next_page(position, page.items):
            page.refuse_unread_pages()
        position = page.next
        position.may_be_cut_short |= self._ends_abruptly(page)
        found = records.on_page(self.context.config.sources[self.subject], page.items)
        counts = self._store(position, found)
        repeats = self._note_seen(position, found)
        position = dates.after_page(position, page.items, repeats=repeats)
        if not position.ended or position.end is not None:
            position.may_have_shifted = True
        position.goes_by_place |= position.by_place
        if position.ended or dates.is_capped(position):
            position = self._after_query(position, dates)
        return Step(cursor_of(position), {**counts, "pages": 1})

    def _after_query(self, position: Position, dates: Dates) -> Position:
        """Return what follows a query's last page, which may be the same query again."""
        if self._could_lose_a_record(position):
            if not readings.is_last(position):
                return dates.same_query(readings.following(position))
            position = position.but(ceiling=min(position.ceiling, position.start or 0))
        if not self.settings.complete:
            position = position.but(reading=1, seen_before="")
        if dates.is_capped(position):
            return self._go_on(position, dates.narrowed(position), dates)
        return self._go_on(position, dates.next_window(position), dates)

    def _could_lose_a_record(self, position: Position) -> bool:
        """Return whether the query may have skipped a record that no later run would ask for."""
        if not self.settings.since or readings.is_confirmed(position):
            return False
        return readings.may_have_skipped(position, self._stored_position().longest_page)

    def _ends_abruptly(self, page: Page[Position]) -> bool:
        """Return whether a complete list has ended in a way that a failure could look like."""
        last = page.next
        has_list = page.content is not None and page.content.body != {}
        if has_list or last.short or not (self.settings.complete and last.ended and last.page):
            return False
        return last.longest >= self._stored_position().longest_page

    def _store(self, position: Position, found: list[Arrival]) -> Counter[str]:
        """Store the records that have changed, hold those that need a person, and count them."""
        if any(len(record.raw) > bodies.MAX_BODY for record in found):
            raise unexpected("One of its items is over 8 MiB")
        counts: Counter[str] = Counter()
        if held := [record for record in found if record.held]:
            counts, _ = Feed(self.context, self.subject).store(held, position.stored_at)
        sound = [record for record in found if not record.held]
        changes = self._changes(position, sound)
        updates = RecordKeys(self.context, self.subject).without_forgotten(self._listing, changes)
        counts.update(map(self._counted_as, updates))
        if position.reading == 1:  # a second reading meets them all again
            counts["unchanged"] = len(sound) - len(changes)
            counts["forgotten"] = len(changes) - len(updates)
        self._save(position, updates)
        return counts

    def _changes(self, position: Position, found: list[Arrival]) -> list[Update]:
        """Return an update for each record that is to be stored."""
        record_keys = RecordKeys(self.context, self.subject)
        refills = position.refill and position.reading == 1
        changes = []
        for record in found:
            keys = record_keys.besides_id(record) if self.settings.complete else ()
            if change := self._listing.change_of(record, keys):
                changes.append(Update(change.entry, replace(record, first_run=position.is_first)))
            elif refills and (known := self._listing.entry_of(str(record.id))):
                changes.append(Update(known, replace(record, first_run=True)))  # it is no news
        return changes

    def _counted_as(self, update: Update) -> str:
        known = self._listing.entry_of(update.entry.id)
        if known is None:
            return "new"
        return "refilled" if known == update.entry else "changed"

    def _save(self, position: Position, updates: Sequence[Update]) -> None:
        self._listing.save(updates)
        position.stored_at = self._listing.stored_at
        if updates:
            size = sum(map(size_of, updates))
            position.note(
                Feed(self.context, self.subject), round(RECORD_WEIGHT * len(updates)), size
            )

    def _note_seen(self, position: Position, found: list[Arrival]) -> bool:
        """Add a page's records to those seen, and return whether any was there already."""
        seen = Seen(position.seen)
        repeats = False
        for record in found:
            if record.id is None:
                position.has_nameless = True
            elif not record.held and (place := self._listing.place_of(record.id)) is not None:
                repeats |= place in seen
                seen.add(place)
        position.seen = seen.packed()
        return repeats

    def _go_on(self, position: Position, following: Position | None, dates: Dates) -> Position:
        """Save how far a query has moved the poll, and return what the run does next."""
        stored = self._stored_position()
        moved = stored.model_copy(update={"has_finished": stored.has_finished or not following})
        if self.settings.complete or position.by_place:
            moved.longest_page = max(stored.longest_page, position.longest)
        reached = dates.reached(position, following)
        if reached is not None:
            moved.reached = max(reached, stored.reached or 0)
        if stored.reached is None:
            dates.require_times(position)
        if moved != stored:
            poll_positions.save(self.context.db, self.subject, moved)
        return following or self._after_list(position, dates)

    def _after_list(self, position: Position, dates: Dates) -> Position:
        """Return what follows the list's last page."""
        if not self.settings.complete:
            return position.but(stage="end", seen="")
        _, missing = self._listing.count(readings.met(position))
        if missing and self._is_unsettled(position) and not readings.is_last(position):
            return dates.first_query(readings.following(position), None)
        return position.but(stage="remove")

    def _is_unsettled(self, position: Position) -> bool:
        """Return whether what a complete list lacks may only have slipped between two pages."""
        if not position.may_have_shifted:
            return False
        if position.goes_by_place:
            return not readings.is_confirmed(position)
        return position.reading == 1  # even a cursor can pass a record that moves as it changes

    def _remove(self, position: Position) -> Step:
        """Mark the next records that a complete list has lacked."""
        seen = readings.met(position)
        self._require_believable(position, seen)
        updates = list(islice(self._listing.removals(seen), REMOVALS_AT_ONCE))
        self._save(position, updates)
        if len(updates) < REMOVALS_AT_ONCE:
            position = position.but(stage="end", seen="", seen_before="")
        removed = sum(update.entry.state == "removed" for update in updates)
        return Step(cursor_of(position), {"removed": removed})

    def _require_believable(self, position: Position, seen: Seen) -> None:
        """Raise NeedsPerson if what the list lacks may well be there."""
        met, missing = self._listing.count(seen)
        if not missing or position.accept_removals:
            return
        if position.has_nameless:
            doubt = "It also has an item with no id, which is held."
        elif position.may_be_cut_short:
            doubt = "It may have been cut short, since a full page was followed by no list."
        elif self._is_unsettled(position):
            doubt = "Records went on leaving it while it was read, which can hide others."
        elif has_too_few(met, missing):
            doubt = "Check that the API's account and filters are still the same."
        else:
            return
        fix = (
            f"The list lacks {missing:,} of {counted(met + missing, 'records')}, "
            f"and none was marked as removed. {doubt} If they are gone, run: "
            f"sheethook poll {self.subject} --accept-removals"
        )
        raise NeedsPerson("poll_doubtful", fix)

    def _stored_position(self) -> PollPosition:
        return poll_positions.read(self.context.db, self.subject, self.settings.scope)
