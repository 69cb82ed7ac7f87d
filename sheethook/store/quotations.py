"""Finds a customer's text in the documents that only quote it, and plans its removal.

Each is read as plain JSON, so that a field which its own module gains later is searched too.
"""

import json
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import unquote

from pydantic import TypeAdapter

from sheethook.cloud.firestore import Database, Delete, Document, Put, Write
from sheethook.rows.mentions import Mentions
from sheethook.store import (
    drive_files,
    erasures,
    job_states,
    listings,
    messages,
    packing,
    snapshots,
    tallies,
)
from sheethook.store.checkpoints import job_at
from sheethook.store.documents import name_of
from sheethook.store.erasures import Erasures
from sheethook.store.reports import Item

ERASED = "sheethook forget erased this text."
RUN_ENDED = "sheethook forget ended this run, because its saved progress named the customer."

_JSON: TypeAdapter[Any] = TypeAdapter(Any)
_ROW_NUMBER = re.compile(r"row \d+")


class Quotation(NamedTuple):
    """What one document holds of the customer, and the write that removes it."""

    items: list[Item]
    write: Write


class Page(NamedTuple):
    """The quotations in some documents of a collection."""

    quotations: list[Quotation]
    last: str  # the name of the last document, or "" at the collection's end


@dataclass(frozen=True)
class Quotations:
    """Searches documents for the text that one run of forget is to erase."""

    db: Database
    mentions: Mentions
    erasures: Erasures
    forget_jobs: Collection[str]  # the names of forget and of its dry run
    can_rewind: Callable[[str], bool]  # says if a job's run may be sent back to its beginning

    def page(self, collection: str, after: str) -> Page:
        """Search the next documents of a collection."""
        limit, search = _COLLECTIONS[collection]
        documents = list(self.db.page(collection, after, limit))
        found = []
        for document in documents:
            if quotation := search(self, document):
                found.append(quotation)
        last = name_of(documents[-1].path) if documents else ""
        return Page(found, last)

    def _in_upload(self, document: Document) -> Quotation | None:
        """Search a part of a file that is waiting to be imported."""
        return self._in_lines(document, "upload_line", lambda line: bool(self.mentions.find(line)))

    def _in_report(self, document: Document) -> Quotation | None:
        """Search a page of a report. A page of erasures holds only hashes, and is left alone."""
        job = document.fields.get("job")
        if job == erasures.JOB:
            return None

        def is_customers(line: Any) -> bool:
            item = Item.model_validate(line)
            if not _ROW_NUMBER.fullmatch(item.id) and self.mentions.in_any([item.id]):
                return True
            if job in self.forget_jobs:  # they quote nothing but ids
                return False
            quoted = [item.detail, item.cells]
            return self.erasures.has_row(item.tab, item.id) or bool(self.mentions.find(quoted))

        return self._in_lines(document, "report_line", is_customers)

    def _in_lines(
        self, document: Document, kind: str, is_customers: Callable[[Any], bool]
    ) -> Quotation | None:
        """Search a document that packs a list, and remove the lines that are the customer's."""
        kept, items = [], []
        lines = _unpacked(document.fields.get("data")) or []
        for number, line in enumerate(lines, 1):
            if is_customers(line):
                where = f"{name_of(document.path)[:12]}, line {number}"
                items.append(Item(kind=kind, tab=document.fields.get("job", ""), id=where))
            else:
                kept.append(line)
        if not items:
            return None
        return Quotation(items, _repacked(document, kept))

    def _in_text_fields(self, document: Document) -> Quotation | None:
        """Search a problem or an alert. The cause and subject are ours, and name the document."""
        erased = self._erased(document.fields, "cause", "subject")
        if not erased:
            return None
        item = _item(document, f"Its {' and '.join(sorted(erased))}.")
        return Quotation([item], Put(document.path, erased, document.version))

    def _in_message(self, document: Document) -> Quotation | None:
        """Search why a message was not sent, which is all that can quote its event."""
        reason = document.fields.get("reason")
        if not reason or reason == ERASED:
            return None
        is_of_erased_event = document.fields.get("event") in self.erasures.by_path
        if not (is_of_erased_event or self.mentions.in_any([reason])):
            return None
        write = Put(document.path, {"reason": ERASED}, document.version)
        return Quotation([_item(document, "Its reason.")], write)

    def _in_packed_fields(self, document: Document) -> Quotation | None:
        """Search a push's outcome or an import's. The rest stays, so nothing is done again."""
        outcome = _unpacked(document.fields.get("data")) or {}
        erased: dict[str, Any] = {**self._erased(outcome, "state")}
        if self.mentions.find(outcome.get("unwritten")):  # an answer's values, for write_back
            erased["unwritten"] = {}
        if not erased:
            return None
        item = _item(document, f"Its {' and '.join(sorted(erased))}.")
        return Quotation([item], _repacked(document, outcome | erased))

    def _in_checkpoint(self, document: Document) -> Quotation | None:
        """Search a job's checkpoint. One that cannot be read is searched as a whole."""
        job = job_at(document.path)
        if job in self.forget_jobs:  # they hold the request, until the real run ends
            return None
        try:
            state = dict(json.loads(document.fields["state"]))
        except (KeyError, TypeError, ValueError):
            return self._in_whole(document)
        changed, parts = self._cleaned_checkpoint(job, state)
        if not changed:
            return None
        # The lease stays its holder's, whose next write fails, as it does after a cancel.
        write = Put(document.path, {"state": json.dumps(state | changed)}, document.version)
        return Quotation([_item(document, " ".join(parts))], write)

    def _cleaned_checkpoint(
        self, job: str, state: dict[str, Any]
    ) -> tuple[dict[str, Any], list[str]]:
        """Return the fields to change, and a sentence about each."""
        changed: dict[str, Any] = {}
        parts = []
        if self.mentions.in_any([state.get("message", "")]):
            changed["message"] = ERASED
            parts.append("Its message.")
        counts = state.get("counts", {})
        if self.mentions.in_any(counts):
            changed["counts"] = {}
            for name, count in counts.items():
                if not self.mentions.in_any([name]):
                    changed["counts"][name] = count
            parts.append("The name of a count.")
        cursor = state.get("cursor") or {}
        if not self.mentions.find(_opened(cursor.get("private"))):
            return changed, parts
        if self.can_rewind(job):
            changed["cursor"] = {}
            parts.append("Its saved progress, so the run goes back to its beginning.")
        else:
            stopped = state.get("stopped") or "cancelled"
            changed |= {"cursor": None, "stopped": stopped, "message": RUN_ENDED}
            parts.append("Its saved progress, so the run ends and cannot be resumed.")
        return changed, parts

    def _in_snapshots(self, document: Document) -> Quotation | None:
        """Search a page of a summary's snapshots. Its figures stay, under another label."""
        write = snapshots.forgotten(
            document,
            is_mention=lambda label: bool(self.mentions.find(_opened([label]))),
            is_erased=self.erasures.by_path.__contains__,
        )
        if write is None:
            return None
        return Quotation([_item(document, "Labels in a summary's past figures.")], write)

    def _in_listing(self, document: Document) -> Quotation | None:
        """Search what a poll knows of its records. A hash of each stays, to keep it out."""
        write = listings.forgotten(document, is_mention=self.mentions.in_any)
        if write is None:
            return None
        return Quotation([_item(document, "Ids and keys of polled records.")], write)

    def _in_job_state(self, document: Document) -> Quotation | None:
        """Search what a custom job remembers. The rest stays, so that the job can go on."""
        write = job_states.forgotten(document, lambda value: bool(self.mentions.find(value)))
        if write is None:
            return None
        return Quotation([_item(document, "Parts of a job's state.")], write)

    def _in_drive_files(self, document: Document) -> Quotation | None:
        """Search what an import remembers of its folder. No file is imported again."""
        write = drive_files.forgotten(document, is_mention=self.mentions.in_any)
        if write is None:
            return None
        return Quotation([_item(document, "Names of files in a Drive folder.")], write)

    def _in_whole(self, document: Document) -> Quotation | None:
        """Search a document that nothing depends on."""
        if not self.mentions.find(_opened(document.fields)):
            return None
        return Quotation([_item(document, "All of it.")], Delete(document.path))

    def _erased(self, fields: dict[str, Any], *spared: str) -> dict[str, str]:
        """Return a replacement for each text field that mentions the customer."""
        erased = {}
        for name, value in fields.items():
            if name not in spared and isinstance(value, str) and self.mentions.in_any([value]):
                erased[name] = ERASED
        return erased


# How many documents to read at once, and how to search one. Uploads and reports can be 1 MiB each.
_COLLECTIONS: dict[str, tuple[int, Callable[[Quotations, Document], Quotation | None]]] = {
    "uploads": (10, Quotations._in_upload),
    "pushed": (400, Quotations._in_packed_fields),
    "imports": (20, Quotations._in_packed_fields),
    "jobs": (20, Quotations._in_checkpoint),
    "problems": (400, Quotations._in_text_fields),
    "outbox": (400, Quotations._in_text_fields),
    messages.COLLECTION: (400, Quotations._in_message),
    "set_aside": (20, Quotations._in_whole),
    "checkups": (20, Quotations._in_whole),
    tallies.COLLECTION: (10, Quotations._in_whole),
    snapshots.COLLECTION: (10, Quotations._in_snapshots),
    listings.PAGES: (10, Quotations._in_listing),
    drive_files.COLLECTION: (10, Quotations._in_drive_files),
    job_states.COLLECTION: (10, Quotations._in_job_state),
    "reports": (10, Quotations._in_report),
}
UPLOADS = "uploads"  # forget searches these first, and the other collections last
QUOTING = [collection for collection in _COLLECTIONS if collection != UPLOADS]


def _opened(value: Any) -> Any:
    """Return a stored value as JSON, with any JSON that is packed or quoted in it opened up."""
    if isinstance(value, dict):
        return {key: _opened(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_opened(inner) for inner in value]
    if value is None:
        return None
    if not isinstance(value, str):
        return str(value)
    if value.startswith("{"):
        with suppress(ValueError):
            return _opened(json.loads(value))
    return _unpacked(value) or value


def _unpacked(data: Any) -> Any:
    """Return packed JSON, or None if this is not that."""
    with suppress(ValueError):
        return packing.decode(_JSON, data)
    return None


def _repacked(document: Document, content: Any) -> Write:
    """Return the write that replaces a document's content, unless it has changed since."""
    return Put(document.path, {"data": packing.pack(_JSON, content)["data"]}, document.version)


def _item(document: Document, detail: str) -> Item:
    """Return the report's line about a document."""
    collection = document.path.partition("/")[0]
    return Item(kind="document", tab=collection, id=unquote(name_of(document.path)), detail=detail)
