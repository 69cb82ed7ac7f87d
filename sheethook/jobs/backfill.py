"""Backfill: pulls a paged API into a source, through the same dedupe as its webhooks."""

from sheethook.apis.paging import ListPosition, Pager, Query, configured_start
from sheethook.config.jobs import BackfillSettings
from sheethook.digest import digest
from sheethook.engine.backlog import Backlog
from sheethook.engine.feed import Feed
from sheethook.engine.job import Attempt, Cursor, Job, Step, cursor_of, read_cursor


class Position(ListPosition, Backlog):
    """How far a run has come through the API's pages, and how far ahead of the drain it is."""


class Backfill(Job):
    """The job that pulls one source's API."""

    @property
    def settings(self) -> BackfillSettings:
        return self.context.config.sources[self.subject].pull

    @property
    def fingerprint(self) -> str:
        return digest(self.settings.model_dump_json())

    def step(self, cursor: Cursor, attempt: Attempt) -> Step:
        """Fetch one page, and store its items as events."""
        position = read_cursor(cursor, Position)
        if position.ended:
            Feed(self.context, self.subject).await_rows(position.stored_at)
            return Step(None)
        position.keep_pace(self.context)

        query = Query(start=configured_start(self.settings, attempt.started_at))
        page = Pager(self.context.apis, self.settings).read(position, query)
        page.refuse_unread_pages()
        if page.content is None:
            return Step(cursor_of(page.next))
        headers = {name.lower(): value for name, value in self.settings.headers.items()}
        counts = page.next.store(self.context, self.subject, page.items, headers)
        return Step(cursor_of(page.next), {**counts, "pages": 1})
