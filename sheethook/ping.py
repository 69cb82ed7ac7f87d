"""The doctor's ping, by which the receiver tries its own permissions.

The doctor first leaves a token's hash in the database. So only someone who may write to the
database can make a ping that does anything.
"""

from dataclasses import dataclass, field

from sheethook.clock import Clock
from sheethook.cloud.firestore import Database
from sheethook.config.schema import Config
from sheethook.engine.kinds import SWEEP, drain_job
from sheethook.engine.wakeups import Wakeups
from sheethook.errors import NeedsPerson, TryLater
from sheethook.intake import form
from sheethook.intake.rate_limit import RateLimit
from sheethook.senders.http_messages import Reply, Request, json_reply, unavailable
from sheethook.store import doctor

PATH = "/ping"
HEADER = "x-sheethook-ping"  # carries the token
PER_HOUR = 100  # on an instance, since even a stranger's ping costs a read


@dataclass(frozen=True)
class Pings:
    """Answers the pings that one instance of the receiver gets."""

    config: Config
    db: Database
    wakeups: Wakeups
    clock: Clock
    _limit: RateLimit = field(default_factory=lambda: RateLimit(PER_HOUR), init=False)

    def answer(self, head: Request) -> Reply:
        """Do what a webhook needs, which is a read, a write and a task, and say how that went."""
        token = head.header(HEADER)
        if self._limit.take(form.visitor(head), self.clock.now()):
            return json_reply({"error": "there have been too many pings for now"}, 429)
        try:
            is_owners = doctor.is_ping_expected(self.db, token)
        except (NeedsPerson, TryLater):  # the caller may be anyone, so Google's text is left out
            return unavailable("the database cannot be read")
        if not is_owners:
            return json_reply({"error": "no such ping is expected"}, 401)
        try:
            doctor.use_ping(self.db, token)
            self.wakeups.now(self._harmless_job(), token)
        except NeedsPerson as problem:
            return unavailable(f"{problem.cause}: {problem.detail}")
        except TryLater as error:
            return unavailable(str(error))
        return json_reply({"ok": True})

    def _harmless_job(self) -> str:
        """Return a job on the queue that all drains share."""
        sources = list(self.config.sources)
        return drain_job(sources[0]) if sources else SWEEP
