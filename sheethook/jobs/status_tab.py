"""The status tab: tells a spreadsheet's readers, in plain words, whether it is up to date."""

from typing import NamedTuple

from sheethook.engine.health import Health
from sheethook.engine.job import Attempt, Cursor, Job, Step
from sheethook.engine.kinds import RECONCILE, drain_job, poll_job, status_job
from sheethook.engine.problems import in_words
from sheethook.errors import NeedsPerson, Refused
from sheethook.jobs.reconcile.outcomes import REPAIRS
from sheethook.sheet import generated
from sheethook.sheet.generated import Generated, Stamp
from sheethook.sheet.time_zone import zone_of
from sheethook.sheet.writer import WriterSession
from sheethook.store.checkpoints import Checkpoint
from sheethook.store.problems import Problem
from sheethook.store.search import Search
from sheethook.values import cells

HEADERS = ["What", "State", "When"]
WIDTHS = {"What": 220, "State": 560, "When": 160}  # in pixels; longer text is wrapped
TRIES = 3  # after which the tab is left for the next sweep
QUIET_SWEEPS = 6  # while nothing changes, the tab is written once in so many
LEFT_OUT = ("left_out", "gone", "dismissed")  # among reconcile's counts


class StatusLine(NamedTuple):
    """One row of the tab."""

    what: str
    state: str
    when: float | None = None


class StatusTab(Job):
    """The job that writes one spreadsheet's status tab."""

    def step(self, cursor: Cursor, attempt: Attempt) -> Step:
        """Read how things stand, and replace the tab."""
        if attempt.failures >= TRIES:
            # This raises no alert. If events are waiting too, the sweep alerts for that.
            fix = "Sheets is not answering. The status tab will be tried again."
            return Step(None, problem=NeedsPerson("job_gave_up", fix), alerts=False)
        with self.context.sheet(self.subject, attempt) as session:
            problems = self.context.problems.current()
            # Only the whole layout can show that the owner has made room.
            if all(problem.cause != "sheet_nearly_full" for problem in problems):
                session.focus_on(self._title)
            lines = self._lines(problems)
            try:
                self._write(session, lines)
            except Refused:
                # A full spreadsheet takes no new row, but its cells can still be written.
                room = generated.room(session, self._title)
                if not 0 < room < len(lines):
                    raise
                self._write(session, _folded(lines, room))
        return Step(None)

    @property
    def _title(self) -> str:
        return str(self.context.config.status_tab)

    def _write(self, session: WriterSession, lines: list[StatusLine]) -> None:
        zone = zone_of(session)
        rows = []
        for line in lines:
            when = cells.EMPTY if line.when is None else cells.datetime(int(line.when), zone)
            rows.append([cells.text(line.what), cells.text(line.state), when])
        # The half keeps the time from running out just as a sweep starts.
        fresh_seconds = (QUIET_SWEEPS - 0.5) * self.context.config.tuning.sweep_seconds
        last_checked = Stamp(row=1, position=HEADERS.index("When"), fresh_seconds=fresh_seconds)
        tab = Generated(self._title, HEADERS, rows, [], stamp=last_checked, wrapped=WIDTHS)
        generated.replace(session, tab)

    def _lines(self, problems: list[Problem]) -> list[StatusLine]:
        """Read how things stand, and return the tab's rows."""
        config = self.context.config
        runs = self._runs()
        health = Health(config.tuning, self.context.now(), runs, problems)

        details = []
        warnings = []
        for source in config.sources:
            if config.spreadsheet_of(source) == self.subject:
                line, of_source = self._source(source, health)
                details.append(line)
                warnings += of_source
        warnings += health.of_jobs()
        nightly = runs.get(RECONCILE)
        if nightly:
            when = nightly.updated_at or None
            details.append(StatusLine("Nightly check", _outcome(nightly), when))

        problems = [problem for problem in health.problems if not self._is_elsewhere(problem)]
        minutes = max(round((QUIET_SWEEPS + 2) * config.tuning.sweep_seconds / 60), 2)
        stale = f"If this is over {minutes} minutes ago, new rows may not be arriving."
        return [
            StatusLine("Status", _headline(problems, warnings)),
            StatusLine("Last checked", stale, health.now),
            *details,
            *_trouble_lines(problems, warnings),
        ]

    def _runs(self) -> dict[str, Checkpoint]:
        """Read the checkpoint of each job that has ever run."""
        runs = {}
        for job, lease in self.context.checkpoints.all():
            if lease.state.run:
                runs[job] = lease.state
        return runs

    def _source(self, source: str, health: Health) -> tuple[StatusLine, list[str]]:
        """Read a source's events, and return its row and its warnings."""
        search = Search(self.context.events)
        latest = search.latest_webhook(source)
        waiting = search.count(source, "pending")
        held = search.count(source, "held")
        has_fetches = bool(self.context.config.sources[source].fetch)
        fetching = search.count(source, "fetching") if has_fetches else 0
        oldest = self.context.events.oldest_pending(source) if waiting else None
        longest_wait = health.now - oldest if oldest else 0

        sentences = []
        if waiting:
            sentences.append(f"{waiting:,} waiting to be written.")
        if fetching:
            sentences.append(f"{fetching:,} waiting for another service to answer.")
        if held:
            sentences.append(f"{held:,} could not be written, and will be kept.")
        poll = self.context.config.sources[source].poll
        if poll:
            line = _poll_line(source, health.runs.get(poll_job(source)), sentences)
        else:
            all_well = "Up to date." if latest else "No webhook has come yet."
            when = latest.received_at if latest else None
            line = StatusLine(f"Latest event from {source}", " ".join(sentences) or all_well, when)
        return line, health.of_source(source, held, longest_wait) + health.of_poll(source, poll)

    def _is_elsewhere(self, problem: Problem) -> bool:
        """Say whether a problem does not belong on this tab.

        It may be another spreadsheet's, or this job's own, which is over once the tab is written.
        """
        config = self.context.config
        if problem.is_of("job", self.name):
            return True
        for source in config.sources:
            is_its = problem.is_of("source", source) or problem.is_of("job", drain_job(source))
            if is_its:
                return config.spreadsheet_of(source) != self.subject
        for other in set(config.spreadsheets) - {self.subject}:
            is_its = problem.is_of("spreadsheet", other) or problem.is_of("job", status_job(other))
            if is_its or problem.is_in_spreadsheet(other):
                return True
        return False


def _poll_line(source: str, run: Checkpoint | None, sentences: list[str]) -> StatusLine:
    """Return a polled source's row, with any sentences about its events."""
    what = f"Latest poll of {source}"
    if run is None:
        return StatusLine(what, " ".join(["It has not run yet.", *sentences]))
    if run.stopped:
        sentences = ["It did not get to its end.", *sentences]
    all_well = "Under way." if run.running else "Up to date."
    return StatusLine(what, " ".join(sentences) or all_well, run.started_at or None)


def _headline(problems: list[Problem], warnings: list[str]) -> str:
    if warnings or any(problem.needs_person for problem in problems):
        return "Something needs attention. See below."
    return "All is well."


def _trouble_lines(problems: list[Problem], warnings: list[str]) -> list[StatusLine]:
    """Return a row for each problem, and then one for each warning."""
    lines = []
    for problem in problems:
        what = f"Problem with {in_words(problem, problem.about)}"
        lines.append(StatusLine(what, problem.fix, problem.opened.timestamp()))
    for warning in warnings:
        lines.append(StatusLine("Warning", warning))
    return lines


def _outcome(nightly: Checkpoint) -> str:
    """Return what the latest reconcile found."""
    if nightly.running:
        return "It is running."
    if nightly.stopped:
        return "It did not prove the sheet complete."

    found = {kind for kind, count in nightly.counts.items() if count}
    sentences = []
    if found.intersection(REPAIRS):
        sentences.append("It made repairs.")
    if found.intersection(LEFT_OUT):
        sentences.append("It left out rows that were deleted on purpose, or dismissed.")
    if not sentences:
        sentences.append("It found nothing missing.")
    if "edited" in found:
        sentences.append(f"Rows with new edits: {nightly.counts['edited']:,}.")
    return " ".join(sentences)


def _folded(lines: list[StatusLine], room: int) -> list[StatusLine]:
    """Return the lines in so many rows, the last of which holds all that are left over."""
    kept = lines[: room - 1]
    left_over = lines[room - 1 :]
    text = "\n".join(f"{line.what}: {line.state}" for line in left_over)
    return [*kept, StatusLine("More", text)]
