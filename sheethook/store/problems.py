"""Problems: the one kind of record for whatever needs a person."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from sheethook.cloud.firestore import Database, Document, Put, Write
from sheethook.digest import digest
from sheethook.errors import WORKERS_ACCOUNT
from sheethook.store import outbox

FORMAT = 1
NOTICES = ("sheet_repaired",)  # causes that the owner should know of, and need not act on

# What a subject names. A source, a spreadsheet and a job can all have the same name.
SubjectKind = Literal["job", "source", "spreadsheet", "other"]
# For the causes that no job runs into. One that is left out is "other", and concerns everyone.
SUBJECT_KINDS: dict[str, SubjectKind] = {
    "events_waiting": "source",
    "events_unwoken": "source",
    "events_held": "source",
    "source_unknown": "source",
    "source_quiet": "source",
    "bad_signatures": "source",
    "secret_unset": "source",
    "wrong_origin": "source",
    "form_flooded": "source",
    "field_missing": "source",
    "time_zone_changed": "source",
    "column_changed": "source",
    "sheet_nearly_full": "spreadsheet",
    "total_misses_rows": "spreadsheet",
    "formula_misread": "spreadsheet",
    "sheet_in_trash": "spreadsheet",
    "archive_nearly_full": "other",
    "quota_short": "other",
    "lookup_waiting": "other",
    "lookup_unreadable": "other",
    "fetch_waiting": "other",
    "messages_waiting": "other",
    "message_in_doubt": "other",
    "message_failed": "other",
    "drive_file_refused": "other",
    "drive_file_late": "other",
    "sheet_repaired": "other",
    "chat_refuses": "other",
}


class Problem(BaseModel):
    """Something that needs a person, or that did."""

    cause: str
    subject: str  # the job, source or spreadsheet that met it
    kind: SubjectKind
    about: str  # where the trouble is. Problems that share this and their cause share one alert.
    fix: str
    detail: str = ""  # may quote a cell or an API, so it is in no log and no alert
    open: bool = True
    opened: datetime
    cleared: datetime | None = None
    told: datetime | None = None  # of its last alert; before `opened` while the next is put off

    @property
    def is_told(self) -> bool:
        """Whether an alert has gone out since it was opened."""
        return self.told is not None and self.told >= self.opened

    @property
    def needs_person(self) -> bool:
        return self.cause not in NOTICES

    def is_of(self, kind: SubjectKind, subject: str) -> bool:
        """Return whether this is the job, source or spreadsheet that met it."""
        return (self.kind, self.subject) == (kind, subject)

    @property
    def spreadsheet(self) -> str | None:
        """The id of the spreadsheet in which `about_spreadsheet` placed the trouble, if it did."""
        kind, _, spreadsheet = self.about.partition(",")[0].partition(" ")
        return spreadsheet if kind == "spreadsheet" else None

    def is_in_spreadsheet(self, spreadsheet: str) -> bool:
        """Return whether `about_spreadsheet` placed the trouble in this spreadsheet."""
        return self.spreadsheet == spreadsheet


def about_spreadsheet(spreadsheet: str, within: str = "") -> str:
    """Return the `about` of trouble in a spreadsheet, or in the part of it that `within` names.

    This text is a stored format, since no other field says which spreadsheet a job's problem is
    in. `Problem.is_in_spreadsheet` reads it.
    """
    if within:
        return f"spreadsheet {spreadsheet}, {within}"
    return f"spreadsheet {spreadsheet}"


def naming_account(fix: str, account: str) -> str:
    """Return a fix as it is stored, with the worker's address after the placeholder for it.

    The code that raises a problem does not know the address, so it writes WORKERS_ACCOUNT.
    """
    if not account:
        return fix
    return fix.replace(WORKERS_ACCOUNT, f"{WORKERS_ACCOUNT}, {account},")


def get(db: Database, subject: str, cause: str) -> Problem | None:
    found = db.get(_path(cause, subject))
    return _problem(found) if found else None


def all_open(db: Database) -> list[Problem]:
    documents = db.query("problems", {"open": True}, limit=1000)
    return [_problem(found) for found in documents]


def open_alike(db: Database, cause: str, about: str) -> list[Problem]:
    """Return the open problems that have this cause in this place."""
    equal = {"open": True, "cause": cause, "about": about}
    documents = db.query("problems", equal, limit=1000)
    return [_problem(found) for found in documents]


def save(db: Database, problem: Problem, alert: str | None, now: float) -> None:
    """Store a problem, and in the same commit leave any alert about it in the outbox."""
    path = _path(problem.cause, problem.subject)
    writes: list[Write] = [Put(path, {"format": FORMAT, **problem.model_dump()})]
    if alert:
        writes.append(outbox.posted(alert, path, now, is_all_clear=not problem.open))
    db.commit(writes)


def _problem(document: Document) -> Problem:
    """Return a stored problem. If it was stored with no kind, its cause tells that."""
    kind = SUBJECT_KINDS.get(document.fields["cause"], "job")
    return Problem.model_validate({"kind": kind, **document.fields})


def _path(cause: str, subject: str) -> str:
    return f"problems/{digest(cause, subject)}"
