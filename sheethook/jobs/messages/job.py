"""Sends the waiting messages for one address. It takes no spreadsheet's lease.

Sections that share an address share a job, and so keep to that address's rate together.
"""

from collections import Counter
from functools import cached_property, partial

from sheethook.config.messages import MessageSettings
from sheethook.engine.job import Attempt, Cursor, Job, Step
from sheethook.jobs.messages import problems
from sheethook.jobs.messages.posts import Drafts, Post, first_for_chat
from sheethook.jobs.messages.send import send
from sheethook.store import documents, messages
from sheethook.values import chat

PAGE = 100  # messages to read for a block, and so the most that are folded into one
PAGE_AFTER_FAILURE = 10  # an outage must not pay to read a whole page at every try
SECONDS = 5  # no request of a block starts after this
GIVE_WAY_SECONDS = 0.1  # any pause ends the task, so that a slow address keeps no drain waiting
BURST_REST_SECONDS = 5  # for which the rest of a burst may gather


class SendMessages(Job):
    """The job for one address. Its subject is the first section that has the address."""

    @property
    def fingerprint(self) -> str:
        """The configuration's, so that a mended one is tried without waiting out a back-off."""
        return self.context.config.fingerprint

    @cached_property
    def _sections(self) -> dict[str, MessageSettings]:
        every = self.context.config.messages
        address = every[self.subject].address
        return {name: settings for name, settings in every.items() if settings.address == address}

    def step(self, cursor: Cursor, attempt: Attempt) -> Step:
        """Send one post to a chat, or a few seconds of them to any other address."""
        limit = PAGE_AFTER_FAILURE if attempt.failures else PAGE
        waiting = messages.first(self.context.db, self._sections, limit)
        if not waiting:
            return Step(None)
        settings = self._sections[self.subject]
        url = self.context.secret(settings.url_env) if settings.url_env else str(settings.url)
        drafts = Drafts(self.context, url, waiting)
        documents.commit(self.context.db, drafts.endings)
        for name, state in sorted(drafts.missed):
            self.context.problems.open(*problems.of_miss(name, state))

        posts = drafts.posts
        is_for_chat = bool(posts) and (bool(posts[0].settings.text) or chat.is_chat(url))
        counts = self._send([first_for_chat(posts)] if is_for_chat else posts)
        has_posts_left = counts.total() < len(posts)
        has_more = has_posts_left or drafts.has_put_off or len(waiting) == limit
        pause = 0.0
        if is_for_chat:
            pause = self._rest(counts.total(), has_more=has_more)
        elif has_posts_left:
            pause = GIVE_WAY_SECONDS
        return Step({} if has_more or pause else None, counts, pause=pause)

    def _send(self, posts: list[Post]) -> Counter[str]:
        """Send as many of the posts as there is time for, and count their messages by outcome."""
        client = self.context.apis.client(self._sections[self.subject])
        until = self.context.now() + min(SECONDS, self.context.config.tuning.call_seconds / 2)
        counts: Counter[str] = Counter()
        for outcome in client.each(posts, partial(send, self.context), until=until):
            if outcome.error:
                raise outcome.error
            counts[str(outcome.value)] += len(outcome.item.messages)
        return counts

    def _rest(self, folded: int, *, has_more: bool) -> float:
        """Return how long the chat's next post must wait. The worker is free meanwhile."""
        rates = [settings.per_second or chat.PER_SECOND for settings in self._sections.values()]
        gap = 1 / min(rates)
        if folded > 1 and not has_more:
            return max(gap, min(self.context.config.tuning.window_seconds, BURST_REST_SECONDS))
        return gap
