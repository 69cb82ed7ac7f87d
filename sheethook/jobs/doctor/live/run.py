"""Runs the experiments, times their calls, and cleans up."""

import statistics
import time
from collections import defaultdict
from dataclasses import replace

from sheethook.cloud.drive import Drive
from sheethook.cloud.sheets import Json, Send
from sheethook.errors import NeedsPerson, OutcomeUnknown, Refused, TryLater, Wait
from sheethook.jobs.doctor.findings import REPORT_IT, Check, failure_as_finding
from sheethook.jobs.doctor.live import (
    archiving,
    cells,
    drive_files,
    exactly_once,
    looks,
    moves,
    tabs,
)
from sheethook.jobs.doctor.live.experiment import Experiment
from sheethook.jobs.doctor.live.scratch import Scratch, ScratchTab
from sheethook.logs import describe, log
from sheethook.sheet.writer import Writer, WriterSession
from sheethook.store.doctor import Finding
from sheethook.store.plans import Plan

QUOTA_WAITS = (20, 20, 25)  # seconds; the quota is by the minute
EXPERIMENTS = [
    *exactly_once.EXPERIMENTS,
    *moves.EXPERIMENTS,
    *cells.EXPERIMENTS,
    *tabs.EXPERIMENTS,
    *archiving.EXPERIMENTS,
    *looks.EXPERIMENTS,
    *drive_files.EXPERIMENTS,
]


class LiveTest:
    """One run of `doctor --live`, in a session that holds the spreadsheet's lease."""

    def __init__(
        self, writer: Writer, drive: Drive, spreadsheet: str, session: WriterSession
    ) -> None:
        self._seconds: dict[str, list[float]] = defaultdict(list)  # of each call, by method
        patient = replace(writer, sheets=writer.sheets.with_sender(self._send_patiently))
        self._scratch = Scratch(patient, drive, spreadsheet)
        self._cleaner = Scratch(writer, drive, spreadsheet)  # the last clean-up has its own waits
        self._session = session
        self._clock = writer.clock

    def run(self, stop_at: float) -> list[Finding]:
        """Return a finding for each experiment that can start before `stop_at`.

        If the worker dies, the queue sends its task again, and that run cleans up first.
        """
        findings: list[Finding] = []
        try:
            with failure_as_finding(Check("live test"), findings):
                self._scratch.clean_up()
                own_tabs = self._scratch.add_tabs(len(EXPERIMENTS))
                for experiment, tab in zip(EXPERIMENTS, own_tabs, strict=True):
                    if self._clock.now() > stop_at:
                        raise TryLater("the worker's time ran out before the other experiments")
                    self._session.write(Plan())  # renews the lease, or raises if it was lost
                    findings.append(_try(experiment, tab))
        finally:
            findings.append(self._clean_up())
        return [*findings, *self._timings()]

    def _clean_up(self) -> Finding:
        """Delete the scratch tabs, with a few more tries if Sheets is busy."""
        check = Check("the scratch tabs are deleted")
        for wait in (0, *QUOTA_WAITS):
            self._clock.sleep(wait)
            try:
                self._cleaner.clean_up()
            except TryLater:
                continue
            except (NeedsPerson, Refused) as error:
                return check.stopped_by(error)
            return check.passed()
        fix = "Run this again, or delete the tabs whose names start with sheethook-doctor-."
        return check.failed("Sheets did not answer.", fix)

    def _send_patiently(self, method: str, send: Send) -> Json:
        """Send a request. If the quota is used up, it had no effect, so wait and send it again."""
        for wait in QUOTA_WAITS:
            try:
                return self._send_timed(method, send)
            except OutcomeUnknown:
                raise
            except TryLater:
                self._clock.sleep(wait)
        return self._send_timed(method, send)

    def _send_timed(self, method: str, send: Send) -> Json:
        began = time.monotonic()
        try:
            return send()
        finally:
            self._seconds[method].append(time.monotonic() - began)

    def _timings(self) -> list[Finding]:
        findings = []
        for method, seconds in sorted(self._seconds.items()):
            median = statistics.median(seconds)
            detail = f"{len(seconds)} made, median {median:.2f} s, slowest {max(seconds):.2f} s."
            findings.append(Check(f"calls of {method}").passed(detail))
        return findings


def _try(experiment: Experiment, tab: ScratchTab) -> Finding:
    """Run one experiment. Whatever goes wrong in it becomes its finding."""
    check = Check(experiment.claim)
    try:
        outcome = experiment.run(tab)
    except (NeedsPerson, Refused, TryLater, Wait) as error:
        return check.stopped_by(error)
    except Exception as error:
        log.warning("job_crashed", job="checkup", **describe(error))
        return check.failed(f"Google's reply caused a {type(error).__name__}.", REPORT_IT)
    if outcome.ok:
        return check.passed(outcome.seen)
    return check.failed(f"{experiment.risk} {outcome.seen}".strip(), REPORT_IT)
