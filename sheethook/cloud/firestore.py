"""Firestore, as reads, one-index queries and atomic commits.

The client's own retries are switched off on every call: they outlast its timeout by a minute or
more, and on a broken query stream they either crash or never end.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from google.api_core import exceptions
from google.cloud import firestore
from google.cloud.firestore_v1 import types
from google.rpc import code_pb2

from sheethook.clock import Clock
from sheethook.cloud import firestore_messages as messages
from sheethook.cloud.firestore_messages import NAME, Message, Query
from sheethook.errors import NeedsPerson, TryLater

TIMEOUT_SECONDS = 20  # for a call with its retries, unless the caller has less time
PAUSES = (0.1, 0.2)  # seconds between a call's tries
SHORTEST_TRY_SECONDS = 0.05  # which a try gets even if the deadline has passed
# Only its text tells a commit that is too large from one that is invalid in another way.
_TOO_BIG = re.compile(r"(transaction|write) too big|payload size exceeds", re.IGNORECASE)

T = TypeVar("T")
Version = datetime  # when a document was last written
# A document's path, and fields to merge in, all plain JSON; or None to delete it.
Change = tuple[str, dict[str, Any] | None]


class Exists(Exception):
    """A document to create is there already, perhaps from our own attempt whose reply was lost."""


class Changed(Exception):
    """A document is not at the expected version, perhaps through our own earlier attempt."""


class TooBig(Exception):
    """A commit is over 10 MiB, counting the whole of each document that it changes or deletes.

    None of it was made.
    https://docs.cloud.google.com/firestore/native/docs/manage-data/transactions
    """


@dataclass(frozen=True)
class Document:
    """A document as it was read, with the version on which a later write can depend."""

    path: str
    fields: dict[str, Any]
    version: Version


@dataclass(frozen=True)
class Create:
    """A write that makes a document. The commit raises Exists if it is there already."""

    path: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Put:
    """A write that merges fields into a document, and merges maps key by key.

    An empty map has no keys to merge, so it replaces the stored one. With a version, the commit
    raises Changed unless the document is at that version.
    Masks and preconditions are described at
    https://cloud.google.com/php/docs/reference/cloud-firestore/latest/V1.UpdateDocumentRequest
    """

    path: str
    fields: dict[str, Any]
    version: Version | None = None


@dataclass(frozen=True)
class Delete:
    """A write that deletes a document, if it exists."""

    path: str


Write = Create | Put | Delete


class Database:
    """The project's Firestore database. Its methods raise our errors in place of the client's."""

    def __init__(self, client: firestore.Client, clock: Clock) -> None:
        self._client = client
        self._clock = clock
        self._name = client._database_string
        self._root = f"{self._name}/documents"

    def get(self, path: str) -> Document | None:
        return self.get_all([path]).get(path)

    def get_all(
        self, paths: Sequence[str], only: list[str] | None = None, deadline: float | None = None
    ) -> dict[str, Document]:
        """Return those of the documents that exist, by path, with all fields or `only` some."""
        if not paths:
            return {}

        def call(timeout: float) -> dict[str, Document]:
            documents = {}
            for reply in self._read(paths, only, timeout):
                if reply.HasField("found"):
                    document = self._document(reply.found)
                    documents[document.path] = document
            return documents

        return self._retrying(call, deadline)

    def read_time(self) -> float:
        """Return the time by Firestore's clock, which every read reports."""

        def call(timeout: float) -> float:
            [nothing] = self._read(["clock/now"], None, timeout)
            return messages.read_time(nothing.read_time).timestamp()

        return self._retrying(call, None)

    def commit(self, writes: Sequence[Write], deadline: float | None = None) -> Version:
        """Make all of the writes or none, and return the first document's new version.

        Raises TooBig, so many or large documents go through `documents.commit` or a `Journal`.
        """

        request = types.CommitRequest.pb()(database=self._name)
        for write in writes:
            self._set_write(request.writes.add(), write)

        def call(timeout: float) -> Version:
            try:
                reply = self._call("commit", types.CommitRequest.wrap(request), timeout)
            except exceptions.AlreadyExists:  # not its base class, which Aborted shares
                raise Exists from None
            except exceptions.FailedPrecondition:
                raise Changed from None
            except exceptions.InvalidArgument as error:
                if _TOO_BIG.search(error.message):
                    raise TooBig from None
                raise
            first = types.CommitResponse.pb(reply).write_results[0]
            return messages.read_time(first.update_time)

        return self._retrying(call, deadline)

    def create_each(self, writes: Sequence[Create], deadline: float) -> dict[str, bool]:
        """Try once to create different documents, in one call that is not atomic.

        Returns by path whether each was created or was there already. One that failed in another
        way is left out. A write that is invalid can have the whole call refused.
        https://cloud.google.com/firestore/docs/reference/rpc/google.firestore.v1
        """
        request = types.BatchWriteRequest.pb()(database=self._name)
        for write in writes:
            self._set_write(request.writes.add(), write)
        timeout = max(deadline - self._clock.now(), SHORTEST_TRY_SECONDS)
        with _translated():
            reply = self._call("batch_write", types.BatchWriteRequest.wrap(request), timeout)
        created = {}
        for write, status in zip(writes, types.BatchWriteResponse.pb(reply).status, strict=True):
            if status.code in (code_pb2.OK, code_pb2.ALREADY_EXISTS):
                created[write.path] = status.code == code_pb2.OK
        return created

    def query(
        self,
        collection: str,
        equal: Mapping[str, object],
        *,
        order: Sequence[str] = (),
        after: str | None = None,
        before: object = None,
        start: tuple[object, str] | None = None,
        only: list[str] | None = None,
        limit: int,
    ) -> Iterator[Document]:
        """Stream the documents whose fields have the `equal` values, so a caller can stop early.

        `after` and `before` are bounds on the first field of `order`. `start` is a value of that
        field and a document's name, and the results begin just after it.
        """
        conditions = _conditions(equal)
        if after is not None:
            conditions.append((order[0], ">", after))
        if before is not None:
            conditions.append((order[0], "<", before))
        if start:
            order = [*order, NAME]
        return self._stream(Query(collection, conditions, order, only, start or (), limit))

    def count(self, collection: str, equal: Mapping[str, object], order: str) -> int:
        """Count the documents whose fields have the `equal` values.

        `order` is the field that the index ends in. Each thousand is billed as one read.
        https://firebase.google.com/docs/firestore/pricing#aggregation_queries
        """
        query = Query(collection, _conditions(equal), [order])
        request = types.RunAggregationQueryRequest.pb()()
        counting = request.structured_aggregation_query
        request.parent = messages.set_query(counting.structured_query, query, self._root)
        counting.aggregations.add(alias="count").count.SetInParent()

        def call(timeout: float) -> int:
            wrapped = types.RunAggregationQueryRequest.wrap(request)
            replies = list(self._call("run_aggregation_query", wrapped, timeout))
            results = [reply.result for reply in replies if reply.result]
            return int(results[0].aggregate_fields["count"].integer_value)

        return self._retrying(call, None)

    def page(
        self,
        collection: str,
        after: str,
        limit: int,
        only: list[str] | None = None,
        equal: Mapping[str, object] | None = None,
    ) -> Iterator[Document]:
        """Stream documents in the order of their names, starting after the name `after`."""
        start = [after] if after else []
        return self._stream(Query(collection, _conditions(equal or {}), [NAME], only, start, limit))

    def _read(
        self, paths: Sequence[str], only: list[str] | None, timeout: float
    ) -> Iterator[Message]:
        """Return a reply for each path, whether or not its document exists."""
        request = types.BatchGetDocumentsRequest.pb()(database=self._name)
        request.documents.extend(f"{self._root}/{path}" for path in paths)
        if only is not None:
            request.mask.SetInParent()
            request.mask.field_paths.extend(only)
        wrapped = types.BatchGetDocumentsRequest.wrap(request)
        replies = self._call("batch_get_documents", wrapped, timeout)
        return map(types.BatchGetDocumentsResponse.pb, replies)

    def _stream(self, query: Query) -> Iterator[Document]:
        request = types.RunQueryRequest.pb()()
        request.parent = messages.set_query(request.structured_query, query, self._root)
        with _translated():
            replies = self._call("run_query", types.RunQueryRequest.wrap(request), TIMEOUT_SECONDS)
            for reply in map(types.RunQueryResponse.pb, replies):
                if reply.HasField("document"):
                    yield self._document(reply.document)

    def _set_write(self, message: Message, write: Write) -> None:
        name = f"{self._root}/{write.path}"
        match write:
            case Create(fields=fields):
                messages.set_create(message, name, fields)
            case Put(fields=fields, version=version):
                messages.set_merge(message, name, fields, version)
            case Delete():
                message.delete = name

    def _document(self, message: Message) -> Document:
        path = message.name.split("/", 5)[5]  # after projects/P/databases/D/documents
        fields = messages.read_fields(message.fields)
        return Document(path, fields, messages.read_time(message.update_time))

    def _call(self, method: str, request: object, timeout: float) -> Any:
        """Send a request once, through the generated client that the library's own calls use."""
        send = getattr(self._client._firestore_api, method)
        return send(request, retry=None, timeout=timeout, metadata=self._client._rpc_metadata)

    def _retrying(self, call: Callable[[float], T], deadline: float | None) -> T:
        """Make a call with the seconds that are left, and repeat it after a transient error."""
        end = deadline or self._clock.now() + TIMEOUT_SECONDS

        def attempt() -> T:
            with _translated():
                seconds_left = end - self._clock.now()
                return call(max(seconds_left, SHORTEST_TRY_SECONDS))

        for pause in PAUSES:
            try:
                return attempt()
            except TryLater:
                if self._clock.now() + pause >= end:
                    raise
            self._clock.sleep(pause)
        return attempt()


def _conditions(equal: Mapping[str, object]) -> list[tuple[str, str, object]]:
    return [(name, "==", value) for name, value in equal.items()]


@contextmanager
def _translated() -> Iterator[None]:
    """Raise our errors in place of the client's.

    https://docs.cloud.google.com/firestore/native/docs/understand-error-codes
    """
    try:
        yield
    except exceptions.FailedPrecondition as error:
        fix = "Run sheethook deploy, which creates the Firestore index and waits for it."
        raise NeedsPerson("index_missing", fix, error.message) from None
    except (exceptions.PermissionDenied, exceptions.NotFound) as error:
        fix = "Check that the Firestore database exists, and that this account may use it."
        raise NeedsPerson("database_denied", fix, error.message) from None
    except exceptions.InvalidArgument:
        raise  # a fault of ours, which no retry would mend
    except exceptions.GoogleAPIError as error:
        raise TryLater(f"Firestore: {type(error).__name__}") from None
