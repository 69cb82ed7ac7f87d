"""One stored event: its states, its fields, and the changes that can be made to it."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sheethook.cloud.firestore import (
    Change,
    Database,
    Document,
    Put,
    Version,
    Write,
)
from sheethook.config.fetches import queue_name
from sheethook.digest import digest
from sheethook.store import chunks
from sheethook.store.chunks import Damaged

FORMAT = 1
MAX_ROW_IDS = 1_000  # characters of them, for each table
MAX_REASON = 2_000  # characters of why an event was ignored

State = Literal[
    "fetching",
    "pending",
    "held",
    "written",
    "ignored",
    "split",
    "suppressed",
    "forgotten",
    "written.expired",
    "ignored.expired",
    "split.expired",
    "suppressed.expired",
]
WITH_BODIES: tuple[State, ...] = (
    "fetching",
    "pending",
    "held",
    "written",
    "ignored",
    "split",
    "suppressed",
)
_NO_ANSWERS = {"answers": None, "answers_size": 0, "answer_chunks": 0}
Via = Literal["webhook", "backfill", "poll", "import"]


def outcome_of(state: str) -> str:
    """Return what became of an event in this state, whether or not its body has expired.

    One that waits for a fetch is pending, as its owner sees it.
    """
    if state == "fetching":
        return "pending"
    return state.removesuffix(".expired")


def path_of(source: str, event_id: str, table: str | None = None) -> str:
    """Return the path of the event with this id, or of such a line imported into a table."""
    if table is None:
        return f"events/{digest(source, event_id)}"
    return f"events/{digest(source, 'import', table, event_id)}"


def state_after(change: Change) -> str:
    """Return the state in which a change from `finish` or `hold` leaves its event."""
    _, fields = change
    assert fields is not None
    return str(fields["state"])


def queued(source: str, fetch: str, due_at: float) -> dict[str, Any]:
    """Return the fields of an event that is in the queue of a fetch."""
    return {"state": "fetching", "fetch": queue_name(source, fetch), "fetch_at": due_at}


def reason_replaced(path: str, text: str) -> Write:
    """Return the write that puts this text in place of an event's reason."""
    return Put(path, {"reason": text})


@dataclass(frozen=True)
class StoredEvent:
    """A stored event, as it was read.

    Its methods change nothing. A `Change` that one returns goes in a plan, under the spreadsheet's
    lease. A `Write` needs no lease, and fails if the event has changed since it was read.
    """

    path: str
    fields: dict[str, Any]
    version: Version

    @classmethod
    def of(cls, document: Document) -> "StoredEvent":
        return cls(document.path, document.fields, document.version)

    @property
    def source(self) -> str:
        return str(self.fields["source"])

    @property
    def state(self) -> str:
        return str(self.fields["state"])

    @property
    def outcome(self) -> str:
        return outcome_of(self.state)

    @property
    def secret(self) -> str | None:
        """The variable whose secret verified it."""
        return self.fields.get("secret")

    @property
    def name(self) -> str:
        """What to call it in a report: its id, or its path if it has none."""
        return str(self.fields["id"] or self.path)

    @property
    def id(self) -> str:
        return str(self.fields["id"])

    @property
    def received_at(self) -> float:
        return float(self.fields["received_at"].timestamp())

    @property
    def given_id(self) -> str | None:
        """Its id, or None if it came with none or that has been erased."""
        given: str | None = self.fields["id"]
        return given

    @property
    def is_under_its_id(self) -> bool:
        """Whether it is stored where its id says. One that was held on arrival is not."""
        return self.path == path_of(self.source, self.given_id or "", self.table)

    @property
    def via(self) -> Via:
        via: Via = self.fields["via"]
        return via

    @property
    def table(self) -> str | None:
        """The table that it was imported into, if it is a line of a file."""
        return self.fields.get("table")

    @property
    def size(self) -> int:
        """The length of its body and its answers in bytes, before compression."""
        return int(self.fields.get("size", 0) + self.fields.get("answers_size", 0))

    @property
    def awaited_fetch(self) -> str | None:
        """The name of the fetch that it is waiting for, if any."""
        if self.state != "fetching":
            return None
        return str(self.fields["fetch"]).removeprefix(queue_name(self.source, ""))

    @property
    def later_messages(self) -> list[str]:
        """The names of the messages that are to be queued once its fetches have ended."""
        return list(self.fields.get("later_messages") or [])

    @property
    def has_answers(self) -> bool:
        return bool(self.fields.get("answers_size"))

    @property
    def content_type(self) -> str:
        return str(self.fields["content_type"])

    @property
    def headers(self) -> dict[str, str]:
        """The request headers that were kept, until its body goes."""
        return dict(json.loads(self.fields.get("headers") or "{}"))

    @property
    def reason(self) -> str | None:
        """Why it was held or ignored, or why its fetch is to be tried again."""
        return self.fields.get("reason")

    @property
    def is_array(self) -> bool:
        """Whether it is an array that the receiver left for the drain to split."""
        return "split_to" in self.fields

    @property
    def split_to(self) -> int:
        """How many of an array's elements have been stored as events."""
        return int(self.fields["split_to"])

    @property
    def rows(self) -> dict[str, list[str]]:
        """The ids of its first few rows, for each table that has taken it in."""
        return self.fields.get("rows") or {}

    @property
    def tables_written(self) -> set[str]:
        """The tables in which it has rows."""
        return {table for table, ids in self.rows.items() if ids}

    @property
    def is_imported(self) -> bool:
        """Whether it is a line of a file."""
        return "table" in self.fields

    @property
    def is_removal(self) -> bool:
        """Whether it only says which rows a complete list no longer has."""
        return "removal" in self.fields

    @property
    def is_from_first_run(self) -> bool:
        """Whether a poll found it while first reading its list, so that it may be old news."""
        return "first_run" in self.fields

    @property
    def is_replayed(self) -> bool:
        return "replayed" in self.fields

    @property
    def changed_the_sheet(self) -> bool:
        """Whether its latest pass added or changed a row. Only a replay records that."""
        return bool(self.fields.get("changed", True))

    def row_ids(self, table: str) -> list[str]:
        """Return the ids of the first few rows that it has in this table."""
        return list(self.rows.get(table, []))

    def was_taken_by(self, table: str) -> bool:
        """Return whether the table has taken it in, with rows or without."""
        return table in self.rows

    def wrote(self, table: str, row_ids: list[str]) -> Change:
        """Return the record of its rows in a table.

        Only the first few ids are kept, to stay within a document's limit. The register has all.
        """
        kept = []
        length = 0
        for row_id in row_ids:
            if length >= MAX_ROW_IDS:
                break
            kept.append(row_id)
            length += len(row_id)
        return self.path, {"rows": {table: kept}}

    def finish(
        self, *, has_rows: bool, failed: Mapping[str, str], passed_over: Mapping[str, str]
    ) -> Change:
        """Return its outcome, given why tables could not read it, or made no row of it."""
        if failed:
            return self.path, {"state": "held", "reason": json.dumps(failed)}
        if has_rows:
            return self.path, {"state": "written"}
        reason = "; ".join(f"{table}: {why}" for table, why in passed_over.items())
        return self.path, {"state": "ignored", "reason": reason[:MAX_REASON]}

    def replayed_with(self, *, changed: bool) -> Change:
        """Return the record of whether a replay of it added or changed a row."""
        return self.path, {"changed": changed}

    def hold(self, reason: str) -> Change:
        """Return the change that sets it aside until it is replayed."""
        return self.path, {"state": "held", "reason": reason}

    def forget(self, *, id_too: bool) -> list[Change]:
        """Return the changes that erase it.

        The document stays, under the hash of its id, so that the event is still a duplicate.
        """
        erased = ["body", "headers", "digest", "reason", "rows"]
        if id_too:
            erased.append("id")
        emptied: dict[str, Any] = dict.fromkeys(erased, None)
        if self.has_answers:
            emptied |= _NO_ANSWERS
        changes: list[Change] = [(self.path, emptied | {"state": "forgotten", "chunks": 0})]
        for path in self.chunk_paths():
            changes.append((path, None))
        return changes

    def split(self, position: int, *, done: bool) -> Change:
        """Return the record that an array's elements are stored up to this position."""
        state = "split" if done else "pending"
        return self.path, {"state": state, "split_to": position}

    def pending_again(self) -> Write:
        """Return the write that hands it back to the drain, as a replay."""
        return Put(self.path, {"state": "pending", "reason": None, "replayed": True}, self.version)

    def dismissed(self) -> Write:
        """Return the write that gives up on a held event."""
        return Put(self.path, {"state": "ignored"}, self.version)

    def received_again(self) -> Write:
        """Return the write that retires a held body, which has now been stored as events."""
        return Put(self.path, {"state": "split", "reason": None}, self.version)

    def expired(self, state: State) -> Write:
        """Return the write that drops the body of an event in this state, and keeps its id."""
        emptied: dict[str, Any] = {"state": f"{state}.expired", "chunks": 0}
        emptied |= {"body": None, "headers": None, "reason": None}
        if self.has_answers:
            emptied |= _NO_ANSWERS
        # A row's id can be a customer's address, which nothing could find here any more.
        emptied["rows"] = {table: [] for table in self.rows}
        return Put(self.path, emptied, self.version)

    def chunk_paths(self) -> list[str]:
        """Return the chunks that hold its body and answers, if those are too large for it."""
        return chunks.paths(self.path, self.fields.get("chunks", 0)) + self.answer_paths()

    def answer_paths(self, count: int | None = None) -> list[str]:
        """Return the chunks that hold its answers, or that would if they took so many."""
        first = self.fields.get("chunks", 0)
        if count is None:
            count = self.fields.get("answer_chunks", 0)
        return chunks.paths(self.path, first + count)[first:]


def raw_body(db: Database, event: StoredEvent) -> bytes:
    """Return an event's body as it came. Raises Damaged."""
    if event.fields.get("format") != FORMAT:
        raise Damaged("it was stored by a later release")
    if event.state not in WITH_BODIES:
        raise Damaged("its body is no longer kept")
    packed = event.fields.get("body")
    if not packed:
        packed = chunks.read(db, event.path, event.fields.get("chunks", 0))
    try:
        return zlib.decompress(packed)
    except (zlib.error, TypeError):
        raise Damaged("its stored body is damaged") from None
