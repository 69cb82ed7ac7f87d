"""The trouble that no job runs into, and that the sweep therefore looks for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sheethook.config.schema import Config
from sheethook.engine.checkpoints import Checkpoints
from sheethook.engine.kinds import drain_job
from sheethook.errors import NeedsPerson
from sheethook.jobs.sweep import quota
from sheethook.jobs.sweep.spreadsheets import spreadsheet_problems
from sheethook.jobs.sweep.tables import table_problems
from sheethook.jobs.sweep.unwoken import unwoken_problem
from sheethook.sheet.size import Limits
from sheethook.store import refusals, tables, writer_state
from sheethook.store.events import Events
from sheethook.store.problems import Problem
from sheethook.store.search import Search
from sheethook.words import counted

# A stranger can make these come and go, so each is told at most once a day.
REFUSALS = ("bad_signatures", "secret_unset", "wrong_origin", "form_flooded")
# Only an inspection of the spreadsheet can tell that one of these is over.
INSPECTED = ("sheet_nearly_full", "sheet_in_trash")
# The problems that the sweep opens, and so also clears.
CAUSES = (
    "events_waiting",
    "events_unwoken",
    "events_held",
    quota.CAUSE,
    "fetch_waiting",
    "messages_waiting",
    "message_in_doubt",
    "message_failed",
    "source_unknown",
    *INSPECTED,
    "archive_nearly_full",
    "source_quiet",
    "field_missing",
    "time_zone_changed",
    "column_changed",
    *REFUSALS,
)
DAY_IN_SWEEPS = 144  # so that tests, with their short sweeps, need not wait a day

Found = tuple[str, NeedsPerson]  # a problem, after the source or spreadsheet that has it


@dataclass(frozen=True)
class HealthChecks:
    """Looks for trouble with each source and each spreadsheet."""

    config: Config
    events: Events
    checkpoints: Checkpoints
    limits: Limits

    @property
    def day(self) -> float:
        """The length of a day in seconds, as counted in sweeps."""
        return DAY_IN_SWEEPS * self.config.tuning.sweep_seconds

    @property
    def _now(self) -> float:
        return self.checkpoints.clock.now()

    def run(self, pending: Mapping[str, float], known: list[Problem]) -> list[Found]:
        """Return all the trouble that there is now.

        `pending` says since when each source has had events waiting. `known` are the open problems.
        """
        found: list[Found] = []
        configured = {name: since for name, since in pending.items() if name in self.config.sources}
        short = quota.short_of_quota(self.checkpoints, configured, known)
        if short:
            found.append((quota.SUBJECT, quota.quota_problem()))
        for source, since in pending.items():
            if source not in short:
                found += self._waiting_events(source, since, known)
        found += self._unwoken_events(pending, known)
        found += self._held_events()
        found += self._spreadsheets()
        found += self._tables()
        for source in self.config.sources:
            found += self._senders(source)
        return found

    def _waiting_events(self, source: str, since: float, known: list[Problem]) -> Iterator[Found]:
        """Yield a problem if a source's pending events are not getting their rows."""
        if source not in self.config.sources:
            fix = "Events wait for a source that is not in the configuration. Put it back."
            yield source, NeedsPerson("source_unknown", fix)
        elif self._is_stuck(source, since, known):
            fix = (
                "Events are stored but are not reaching the sheet. They will once Google answers "
                "again. If this lasts, run: sheethook doctor"
            )
            yield source, NeedsPerson("events_waiting", fix)

    def _is_stuck(self, source: str, since: float, known: list[Problem]) -> bool:
        """Say whether events have waited too long, with nothing else to explain it.

        Once the owner has been told of the wait, that problem stays open until the wait is over.
        """
        if self._now - since <= self.config.tuning.overdue_seconds:
            return False
        if any(one.subject == source and one.cause == "events_waiting" for one in known):
            return True
        is_parked = any(one.subject == drain_job(source) for one in known)
        return not is_parked and not self._is_catching_up(source)

    def _is_catching_up(self, source: str) -> bool:
        """Say whether the source's drain has lately done some work, without trouble."""
        drain = self.checkpoints.read(drain_job(source)).state
        is_recent = self._now - drain.updated_at < self.config.tuning.lease_seconds
        return is_recent and bool(drain.counts) and not (drain.failures or drain.message)

    def _unwoken_events(
        self, pending: Mapping[str, float], known: list[Problem]
    ) -> Iterator[Found]:
        """Yield a problem for each source whose events keep waiting for the sweep."""
        reported = {one.subject for one in known if one.cause == "events_unwoken"}
        for source in self.config.sources:
            if source not in pending and source not in reported:
                continue
            since = pending.get(source)
            if problem := unwoken_problem(self.events.db, self.checkpoints, source, since):
                yield source, problem

    def _held_events(self) -> Iterator[Found]:
        fix = (
            "Some events are held without their rows. To see why, run: sheethook events "
            "--state held. Mend the cause, and run: sheethook replay"
        )
        for source, _ in self.events.oldest_by_source("held"):
            yield source, NeedsPerson("events_held", fix)

    def _spreadsheets(self) -> Iterator[Found]:
        """Yield the trouble that the writer has recorded of each spreadsheet."""
        return spreadsheet_problems(
            self.config, writer_state.by_spreadsheet(self.events.db), self.limits
        )

    def _tables(self) -> Iterator[Found]:
        """Yield the trouble that the tables' records show, by source."""
        records = tables.load(self.events.db, self.config.tables)
        for source in self.config.sources:
            recorded = [table for table in self.config.tables_of(source) if table.name in records]
            for problem in table_problems(recorded, records):
                yield source, problem

    def _senders(self, source: str) -> Iterator[Found]:
        """Yield the problems of a source whose requests are refused, or have stopped coming."""
        settings = self.config.sources[source]
        refused = refusals.read(self.events.db, source)
        if not settings.quiet_hours and refused == refusals.Refusals():
            return
        latest = Search(self.events).latest_webhook(source)
        accepted_at = latest.received_at if latest else 0
        for problem in self._refused(refused, accepted_at, " or ".join(settings.secret_env)):
            yield source, problem
        if settings.quiet_hours:
            yield from self._quiet(
                source, accepted_at or refused.watched_since, settings.quiet_hours
            )

    def _quiet(self, source: str, since: float | None, hours: float) -> Iterator[Found]:
        """Yield a problem if no webhook has come for so many hours.

        For a source that has never had one, the first sweep stores the time to count from.
        """
        if not since:
            refusals.write(self.events.db, source, watched_since=self._now)
        elif self._now - since > 3600 * hours:
            fix = (
                f"No webhook has come for {counted(hours, 'hours')}. See whether the "
                "sender has switched it off, and backfill what was missed."
            )
            yield source, NeedsPerson("source_quiet", fix)

    def _refused(
        self, refused: refusals.Refusals, accepted_at: float, secret: str
    ) -> Iterator[NeedsPerson]:
        """Yield a problem for each reason for which a source has lately refused requests."""

        def is_a_run(times: list[float], length: int = 1) -> bool:
            """Say whether so many came after the last accepted webhook, and one within a week."""
            is_long = len(times) >= length and times[-length] > accepted_at
            return is_long and times[-1] >= self._now - 7 * self.day

        if is_a_run(refused.secret_unset):
            fix = f"Requests are turned away: {secret} is not set. Export it, and deploy."
            yield NeedsPerson("secret_unset", fix)
        if is_a_run(refused.bad_signatures, refusals.RUN):
            fix = (
                f"Requests are failing the signature check. Unless they are a stranger's, put the "
                f"sender's present secret in {secret}, deploy, and have it send them again."
            )
            yield NeedsPerson("bad_signatures", fix)
        if max(refused.wrong_origin, default=0) > self._now - self.day:
            fix = (
                "The form has turned a site away. If that is yours, add it to origins, with and "
                "without www, and let its referrer policy give its origin."
            )
            yield NeedsPerson("wrong_origin", fix)
        if max(refused.form_flooded, default=0) > self._now - self.day:
            fix = "The form is turning submissions away. Unless they are spam, raise per_hour."
            yield NeedsPerson("form_flooded", fix)
