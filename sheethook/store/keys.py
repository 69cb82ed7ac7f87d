"""For each key of a table that has them, one document with what is known of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, TypeAdapter

from sheethook.cloud.firestore import Change, Database, Delete, Document, Put, Version, Write
from sheethook.digest import digest
from sheethook.rows.keyed import KeyedRow, KeyState
from sheethook.store import packing
from sheethook.values import times

FORMAT = 2
COLLECTIONS = ("keys", "drafts")


def _from_format_1(state: Any) -> Any:
    """Convert the ranks of format 1, which had no arrival, and a version in the sender's unit."""

    def converted(rank: list[Any]) -> list[Any]:
        version, tiebreak, event = rank
        return [times.in_seconds(Decimal(version)), tiebreak, 0, event]

    for name in state.keys() & {"rank", "floor"}:
        state[name] = converted(state[name])
    for row in state.get("rows", {}).values():
        row["rank"] = converted(row["rank"])
        for fact in row.get("facts", {}).values():
            fact[0] = converted(fact[0])
    return state


_STATE = TypeAdapter(KeyState)
_ROWS = TypeAdapter(dict[str, KeyedRow])
_FORMAT_1: TypeAdapter[KeyState] = TypeAdapter(Annotated[KeyState, BeforeValidator(_from_format_1)])


def path(spreadsheet: str, table: str, key: str) -> str:
    """Return the path of a key, which is changed only under that spreadsheet's lease."""
    return f"keys/{digest(spreadsheet, table, key)}"


def draft_path(path: str, job: str) -> str:
    """Return where a job keeps its draft of the key at this path."""
    return f"drafts/{path.removeprefix('keys/')}-{job}"


def is_draft(where: str) -> bool:
    return where.startswith("drafts/")


def is_key(where: str) -> bool:
    return where.startswith("keys/")


def load(db: Database, paths: Iterable[str]) -> dict[str, KeyState]:
    """Return the state at each path. That of a key with no document is empty."""
    wanted = list(dict.fromkeys(paths))
    found = db.get_all(wanted)
    states = {}
    for one in wanted:
        states[one] = _unpacked(found[one]) if one in found else KeyState()
    return states


def versions(db: Database, paths: Sequence[str]) -> dict[str, Version]:
    """Return the version of each of these keys that has a document."""
    found = db.get_all(paths, only=["format"])
    return {one: document.version for one, document in found.items()}


def load_latest(
    db: Database, choices: Mapping[str, Sequence[str]]
) -> dict[str, tuple[str, KeyState]]:
    """For each path, return whichever of its choices was saved last, with the state there."""
    wanted: list[str] = []
    for paths in choices.values():
        wanted += paths
    found = db.get_all(wanted)
    latest = {}
    for own, paths in choices.items():
        documents = [found[one] for one in paths if one in found]
        if documents:
            newest = max(documents, key=lambda document: document.version)
            latest[own] = (newest.path, _unpacked(newest))
        else:
            latest[own] = (own, KeyState())
    return latest


def page(db: Database, collection: str, after: str) -> list[tuple[Document, KeyState]]:
    """Return the next keys or drafts of any table, past or present, in the order of their names."""
    documents = db.page(collection, after, 100)
    return [(found, _unpacked(found)) for found in documents]


def saved(where: str, state: KeyState) -> Change:
    """Return the change that stores a key's state."""
    return where, _whole(state)


class PartSaver:
    """Saves a key whose rows are written a group at a time: whole at first, then each group alone.

    Each change that it returns must be committed before the next is.
    """

    def __init__(self, where: str) -> None:
        self._where = where
        self._patches = 0  # since it was last saved whole
        self._room = 0  # for more of them, in bytes

    def saved(self, state: KeyState, row_ids: Iterable[str]) -> Change:
        """Return the change that stores a state in which only these rows have changed since."""
        if self._room > 0:
            rows = {row_id: state.rows[row_id] for row_id in row_ids}
            patch = packing.pack(_ROWS, rows)["data"]
            self._room -= len(patch)
            if self._room >= 0:
                self._patches += 1
                return self._where, {"patches": {f"{self._patches:06}": patch}}
        fields = _whole(state)
        self._patches = 0
        self._room = packing.MAX_BYTES - len(fields["data"])
        return self._where, fields


def saved_draft(where: str, draft: KeyState, now: float) -> Change:
    """Return the change that stores a draft, with a time so that an abandoned one expires."""
    return where, packing.pack(_STATE, draft, FORMAT) | {"made_at": now}


def saved_at(where: str, state: KeyState, version: Version | None) -> Write:
    """Return a write of a key's state that needs no lease, since it names the version read."""
    return Put(where, _whole(state), version)


def deleted(where: str) -> Write:
    """Return the write that deletes a key or a draft."""
    return Delete(where)


def size(state: KeyState) -> int:
    """Return how many bytes a state takes in its document."""
    return len(packing.pack(_STATE, state)["data"])


def _whole(state: KeyState) -> dict[str, Any]:
    """Return the fields of a key's document. The empty map replaces any patches."""
    return packing.pack(_STATE, state, FORMAT) | {"patches": {}}


def _unpacked(document: Document) -> KeyState:
    if document.fields.get("format") == 1:
        return packing.unpack(_FORMAT_1, document)
    state = packing.unpack(_STATE, document, FORMAT)
    for _, patch in sorted(document.fields.get("patches", {}).items()):
        as_document = replace(document, fields={"format": FORMAT, "data": patch})
        state = state.with_rows(packing.unpack(_ROWS, as_document, FORMAT))
    return state
