"""Sends a batch under its marker, and settles one whose outcome is not known.

These are steps 3, 4, 6 and 7 of those that writer.py lists.
"""

from dataclasses import replace
from functools import partial

from sheethook.cloud.sheets import Json
from sheethook.config.tuning import Tuning
from sheethook.errors import (
    Moved,
    NeedsPerson,
    OutcomeUnknown,
    Refused,
    TryLater,
    Wait,
)
from sheethook.logs import log
from sheethook.sheet import batch_requests, pinning, typed_tables
from sheethook.sheet.batch_requests import ID_LIMIT
from sheethook.sheet.closing import BatchCloser
from sheethook.sheet.layout import PIN
from sheethook.sheet.placement import Placement
from sheethook.sheet.sheet_reader import Replan
from sheethook.store.plans import Plan
from sheethook.store.writer_state import Batch

MAX_UNHEARD = 4  # then the batch itself may be the cause, and it counts as refused
VOID = "void"  # the value of a marker that was taken only so that its batch can never land


class BatchSender:
    """The part of a session that takes each batch from its first send to its end."""

    def __init__(self, closer: BatchCloser, tuning: Tuning, deadline: float) -> None:
        self._closer = closer
        self._sheets = closer.sheets
        self._spreadsheet = closer.spreadsheet
        self._clock = closer.clock
        self._random = closer.random
        self._document = closer.document
        self._layouts = closer.layouts
        self._watch = closer.watch
        self._tuning = tuning
        self._deadline = deadline
        self._refusal: Refused | None = None
        self._written: str | None = None  # the token of the last batch to land whole
        self._last: str | None = None  # the token of the batch that is to end the session

    def send(self, plan: Plan, *, is_last: bool) -> None:
        """Send a plan as a new batch, and return once that has landed whole and is closed."""
        if self._document.was_given_up(plan):
            raise Refused(f"no answer, and no effect, {MAX_UNHEARD} times in a row")
        # A tab that the batch creates takes an id just above its marker's.
        marker = self._random.randrange(1, ID_LIMIT)
        batch = Batch(marker, token=self._random.randbytes(8).hex())
        placements = self._place(plan)
        self._refusal = None
        self._last = batch.token if is_last else None
        self._send_rows(batch, plan, placements)
        self.settle()
        if self._written == batch.token:
            return
        if self._refusal and self._is_in_place(plan, placements):
            raise self._refusal
        raise Moved("the spreadsheet changed during the write")

    def settle(self) -> None:
        """Bring the open batch to an end, if there is one."""
        self._document.journal.finish()
        voiding = False
        while batch := self._document.state.batch:
            looked_at = self._clock.now()
            value = self._look_up(batch)
            if value == batch.token:
                self._layouts.forget()
                self._finish(batch, self._document.plan(batch))
            elif value is not None:  # voided, or the id is another's
                self._document.close(batch, marked=value == VOID)
            elif looked_at < batch.doubt_until:
                again = min(batch.doubt_until, looked_at + 4 * self._tuning.window_seconds)
                raise Wait("a write may still be in flight", again)
            elif not batch.refused:
                self._resend(batch, self._document.plan(batch))
            elif not batch.unheard:  # every send was answered, so no copy of it can land
                self._document.close(batch, marked=False)
            elif voiding:
                raise TryLater("Sheets refuses even a write of no cells")
            else:
                voiding = True
                void = batch_requests.marker_requests(
                    batch.marker, VOID, self._document.state.spent
                )
                self._send(batch, self._document.plan(batch), void)

    def check_time(self, end: float) -> None:
        """Raise TryLater unless a whole call fits before `end`."""
        if self._clock.now() + self._tuning.call_seconds > end:
            raise TryLater("too little time is left to send")

    def _is_in_place(self, plan: Plan, placements: list[Placement]) -> bool:
        """Return whether nothing has moved since the plan was sent, so no move caused a refusal."""
        if self._layouts.has_lost_focus():
            return False
        if plan.edit is None:
            return self._place(plan) == placements
        token = plan.edit.pins.token
        found = self._sheets.metadata(self._spreadsheet, metadataKey=PIN, metadataValue=token)
        return pinning.in_place([edit.pins for edit in plan.edits], found)

    def _look_up(self, batch: Batch) -> str | None:
        """Return the value of the batch's marker, or None if the spreadsheet has no such id."""
        try:
            return self._sheets.metadata_value(self._spreadsheet, batch.marker)
        except Refused:
            raise TryLater("Sheets refused to say whether a write had landed") from None

    def _place(self, plan: Plan) -> list[Placement]:
        known = self._document.state.tabs
        layout = self._layouts.read_for([insert.label for insert in plan.inserts], known)
        formats = self._layouts.spare_formats
        read = partial(self._watch.read, glimpse=self._layouts.glimpse)
        return self._watch.sheet_reader.place(layout, plan.inserts, known, read, formats)

    def _resend(self, batch: Batch, plan: Plan) -> None:
        """Send a batch that has not landed again, or else save it as one to be dissolved."""
        if plan.edit:
            self._document.save(replace(batch, refused=True), plan)
            return
        if batch.unheard >= MAX_UNHEARD:
            self._document.give_up(batch, plan)
            return
        try:
            placements = self._place(plan)
        except (NeedsPerson, Replan):  # its source will meet this again, and the others can go on
            self._document.save(replace(batch, refused=True), plan)
        else:
            log.warning("batch_resent", marker=batch.marker)
            self._send_rows(batch, plan, placements)

    def _send_rows(self, batch: Batch, plan: Plan, placements: list[Placement]) -> None:
        """Send the plan once, and finish its batch if that is known to have landed."""
        spent = self._document.state.spent
        requests = batch_requests.requests(plan, placements, batch.marker, batch.token, spent)
        if plan.edit:
            requests += pinning.requests(*plan.edits)
        requests = typed_tables.sparing(requests, self._layouts.read().typed_columns)
        spots = tuple(place.spot for place in placements)
        if plan.trial:  # it leaves no rows to check
            spots = ()
        landed = self._send(replace(batch, spots=spots), plan, requests)
        if landed:
            self._finish(landed, plan)

    def _send(self, batch: Batch, plan: Plan, requests: list[Json]) -> Batch | None:
        """Save the batch and make one attempt. Return the batch if it is known to have landed."""
        tuning = self._tuning
        lease_end = self._clock.now() + tuning.lease_seconds
        # Saved as if we were about to die, so that a successor waits out whatever we send.
        doubt = lease_end + tuning.doubt_seconds
        sent = self._document.save(
            replace(batch, unheard=batch.unheard + 1, doubt_until=doubt), plan
        )
        answered = replace(sent, unheard=batch.unheard, doubt_until=0)
        self._layouts.forget()
        try:
            self.check_time(min(lease_end, self._deadline))
            self._layouts.update(requests)
        except OutcomeUnknown as error:
            log.warning("batch_in_doubt", marker=batch.marker, reason=str(error))
            doubt = self._clock.now() + max(tuning.doubt_seconds, error.after)
            self._document.save(replace(sent, doubt_until=doubt), plan)
        except Refused as refusal:  # perhaps only because an earlier send has taken the marker
            self._refusal = refusal
            self._document.save(replace(answered, refused=True), plan)
        except (TryLater, NeedsPerson):  # a plain no, such as a 429
            if answered.unheard:
                self._document.save(answered, plan)
            else:
                self._document.close(answered, marked=False)
            raise
        else:
            return answered
        return None

    def _finish(self, batch: Batch, plan: Plan) -> None:
        is_whole = self._closer.close(batch, plan, is_last=batch.token == self._last)
        self._written = batch.token if is_whole else None
