"""Decides what becomes of each row of a push, and has it sent if it is due."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from sheethook.jobs.push.columns import Selection
from sheethook.jobs.push.keys import Spellings, Standing
from sheethook.jobs.push.parcel import Parcel
from sheethook.jobs.push.send import ELSEWHERE, RowSender
from sheethook.sheet.records import RecordRow, describe_errors
from sheethook.store.pushed import PushedKey, PushOutcome
from sheethook.values.expressions import ExpressionFailed
from sheethook.values.yes_or_no import Answer, Condition

WENT_ELSEWHERE = "it went to an earlier destination, and not to this one"
MAY_CREATE_TWICE = (
    "it has changed since it was sent, and another POST could make a second record. "
    "Set at_most_once = true to pass over such rows, or false to send them"
)
STATUSES = {
    "sent": "Sent",
    "failed": "Failed",
    "in_doubt": "In doubt",
    "held": "Held",
    ELSEWHERE: "Held",
}


def is_held(status: object) -> bool:
    """Say whether a status cell's value is one that we write for a held row."""
    return str(status).startswith("Held: ")


class Result(NamedTuple):
    """What became of one key."""

    key: str
    kind: str  # what is counted
    state: str = ""  # what the status column shows, if it is one of STATUSES
    detail: str = ""
    acted: bool = False  # a request was made for it in this block
    answered: bool = True  # the API has accepted or refused it
    pushed_key: PushedKey | None = None  # its document, unless that did not have to be read
    parcel: Parcel | None = None  # its row, if `where` takes that

    @property
    def status(self) -> str:
        """The text for the row's status cell."""
        label = STATUSES.get(self.state, "")
        if label and self.detail:
            return f"{label}: {self.detail}"
        return label or self.detail


class Choice(NamedTuple):
    """The row to send for a key, or else what is said of the key. With neither, it is skipped."""

    parcel: Parcel | None = None
    trouble: Result | None = None


@dataclass(frozen=True)
class RowBlock:
    """Some rows of a push, with all that is needed to send them once the lease is given up."""

    keys: list[str]
    rows: Mapping[str, list[RecordRow]]  # of those keys, and in a dry run of their other spellings
    columns: Selection
    where: Condition | None
    questions: Collection[str]
    spellings: Spellings
    sender: RowSender
    removal_flags: Collection[str]  # the headers under which a tick keeps a row from being sent
    dry_run: bool

    def statuses_of(self, key: str) -> list[object]:
        """Return what the status cell holds in each of a key's rows, if the push has a status."""
        if not self.columns.status:
            return []
        return [row.values.get(self.columns.status) for row in self.rows[key]]

    def handle(self, key: str, standing: Standing, *, last_try: bool) -> Result:
        """Send a key's row if it is due. Raises TryLater if that should be tried again."""
        result = self._handle(key, standing, last_try=last_try)
        return result._replace(pushed_key=standing.pushed_key)

    def _handle(self, key: str, standing: Standing, *, last_try: bool) -> Result:
        pushed_key = standing.pushed_key
        parcel, trouble = self.choose(key, pushed_key.outcome)
        if parcel:
            clash = standing.clash or self._clash_in_dry_run(key, pushed_key)
            if reason := clash or self._created_before(parcel, pushed_key.outcome):
                return Result(key, "held", "held", reason)
            if self.sender.is_due(pushed_key.outcome, parcel):
                return self._send(parcel, pushed_key, last_try=last_try)
        if not self.dry_run:
            self._settle(key, pushed_key, parcel)
        if trouble and not self.sender.is_final(pushed_key.outcome):
            return trouble
        result = self._result(key, pushed_key.outcome)
        if parcel and result.state == "in_doubt" and self.wanted_answer(parcel):
            return result._replace(kind="in_doubt")  # at every run, until its record has an id
        if parcel or trouble:
            return result._replace(parcel=parcel)
        return result._replace(kind="skipped")

    def choose(self, key: str, known: PushOutcome) -> Choice:
        """Choose what to send for a key. Its rows that `where` accepts must all agree.

        Values from an answer count as written, so a crash before their write changes no choice.
        """
        parcels = []
        for read in self.rows[key]:
            row = read._replace(values=self.sender.write_back.applied_to(read.values, known))
            parcel, trouble = self._choose_row(key, row)
            if trouble:
                return Choice(trouble=trouble)
            if parcel:
                parcels.append(parcel)
        if any(parcel.request != parcels[0].request for parcel in parcels):
            detail = f"{len(parcels)} different rows have this key"
            return Choice(trouble=Result(key, "failed", "failed", detail))
        return Choice(parcels[0]) if parcels else Choice()

    def _choose_row(self, key: str, row: RecordRow) -> Choice:
        try:
            verdict = self._judge(row)
        except ExpressionFailed as error:
            return Choice(trouble=Result(key, "failed", "failed", f"where: {error}"))
        if verdict.no:
            return Choice()
        identity = self.spellings.identity(key)
        parcel = Parcel(
            key, identity, row.values, self.columns, self.sender.settings, self.sender.url
        )
        doubt = verdict.doubt or self._errors_in(row) or self._waiting_in(row) or parcel.flaw()
        if doubt:
            return Choice(trouble=Result(key, "held", "held", doubt))
        return Choice(parcel)

    def wanted_answer(self, parcel: Parcel) -> str:
        """Return the empty `write_back` column for want of which `where` takes a row, or "".

        The row's request then creates a record, and the column is for that record's id.
        """
        for header in self.columns.write_back.values():
            if self.where and header in self.where.fields and parcel.values.get(header) is None:
                with suppress(ExpressionFailed):
                    if self._judge(RecordRow(parcel.values | {header: "1"}, {})).no:
                        return header
        return ""

    def _created_before(self, parcel: Parcel, known: PushOutcome) -> str:
        """Return the reason for holding a row whose request could make its record again, or ""."""
        if self.sender.state_of(known) != "sent":
            return ""
        if header := self.wanted_answer(parcel):
            return f"it was sent, but has no {header}. Look that up at the API, and type it in"
        if self.sender.settings.may_create_twice and parcel.differs_from(known):
            return MAY_CREATE_TWICE
        return ""

    def _errors_in(self, row: RecordRow) -> str:
        """Return a text that names the error cells among those to be sent, or "" for none."""
        errors = {}
        for header in self.columns.sent.values():
            if header in row.errors:
                errors[header] = row.errors[header]
        return describe_errors(errors)

    def _waiting_in(self, row: RecordRow) -> str:
        """Return a text that names a cell to be sent that waits for a lookup, or "" for none."""
        for header in self.columns.sent.values():
            if header in row.waiting:
                return f"{header} waits for a lookup. See its note"
        return ""

    def _judge(self, row: RecordRow) -> Answer:
        """Return what `where` says of a row. A removed row gets a no."""
        if any(row.values.get(flag) is True for flag in self.removal_flags):
            return Answer(yes=False)
        if self.where is None:
            return Answer(yes=True)
        values = row.values
        status = self.columns.status or ""
        if is_held(values.get(status)):  # or holding a row could make `where` pass over it
            values = values | {status: None}
        return self.where.judge(values, row.errors, self.questions)

    def _clash_in_dry_run(self, key: str, pushed_key: PushedKey) -> str:
        """Return the clash that a real run would meet, having sent an earlier spelling."""
        if self.dry_run and not pushed_key.is_used:
            for twin in sorted(self.spellings.twins(key)):
                if twin < key and twin in self.rows and self.choose(twin, PushOutcome()).parcel:
                    return self.spellings.clash(key, twin)
        return ""

    def _send(self, parcel: Parcel, pushed_key: PushedKey, *, last_try: bool) -> Result:
        """Send a row that is due. A dry run only says what it would send."""
        if self.dry_run:
            return Result(parcel.key, "would_send", detail=parcel.shown)
        if pushed_key.outcome.cells is None:
            self.spellings.claim(parcel.key)
        after = self.sender.send(parcel, pushed_key, last_try=last_try)
        return self._result(parcel.key, pushed_key.outcome)._replace(acted=True, parcel=after)

    def _settle(self, key: str, pushed_key: PushedKey, parcel: Parcel | None) -> None:
        """Bring the stored outcome of a row that is not due up to date."""
        self.sender.settle(pushed_key)
        known = pushed_key.outcome
        if parcel is None or not pushed_key.is_used:
            return
        # An outcome stored by release 17c7891 has one digest for the row, and made no claim.
        if known.cells is None:
            self.spellings.claim(key)
        if parcel.differs_from(known):
            updated = known.with_digests(known.cells or {}, known.body, known.placeholders)
        else:  # the settings may have gained a body or a placeholder
            updated = known.with_digests(
                known.cells or parcel.cells, parcel.body, parcel.placeholders
            )
        if updated != known:
            pushed_key.save(updated)

    def _result(self, key: str, known: PushOutcome) -> Result:
        """Return the result that a key's stored outcome amounts to."""
        state = self.sender.state_of(known)
        if state == ELSEWHERE:
            return Result(key, "sent_elsewhere", state, WENT_ELSEWHERE)
        if state == "unsent":
            return Result(key, "skipped")
        state = {"deferred": "failed", "sending": "in_doubt"}.get(state, state)
        kind = state
        if known.run == self.sender.run:
            if state == "sent" and known.detail:
                kind = "not_written_back"
        elif state == "sent":
            kind = "unchanged"
        elif state == "in_doubt" and self.sender.is_final(known):
            kind = "in_doubt_before"  # an earlier run reported it, and it may well have arrived
        return Result(key, kind, state, known.detail, answered=known.state in ("sent", "failed"))
