"""The calls that the Firestore stand-in answers."""

import math
import threading
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from sheethook.clock import Clock
from sheethook.cloud.resources import Indexes
from sheethook.local.firestore import fields, limits, protos, writes
from sheethook.local.firestore.indexes import Catalog
from sheethook.local.firestore.planning import plan
from sheethook.local.firestore.scanning import matches
from sheethook.local.firestore.storage import Storage
from sheethook.local.rpc import Method, RpcFailure, allow_only, invalid, unsupported

ENTRIES_A_READ = 1000  # a count is billed by the index entries that it covers


class Firestore:
    """One call runs at a time, so each sees and leaves a consistent database."""

    def __init__(self, clock: Clock, indexes: Indexes, *, path: Path | None = None) -> None:
        self.operations: Counter[str] = Counter()  # billed: "read", "write" and "delete"
        self._clock = clock
        self._catalog = Catalog(indexes)
        self._storage = Storage(self._catalog, path)
        self._time = self._storage.last_commit
        self._lock = threading.Lock()

    def methods(self) -> dict[str, Method]:
        service = "/google.firestore.v1.Firestore"
        return {
            f"{service}/Commit": Method(protos.CommitRequest, self._commit),
            f"{service}/BatchWrite": Method(protos.BatchWriteRequest, self._batch_write),
            f"{service}/BatchGetDocuments": Method(protos.BatchGetRequest, self._get),
            f"{service}/RunQuery": Method(protos.QueryRequest, self._query),
            f"{service}/RunAggregationQuery": Method(protos.CountRequest, self._count),
        }

    def _commit(self, request: Any) -> Any:
        allow_only(request, ("database", "writes"))
        limits.check_request(request)
        deletes = sum(write.HasField("delete") for write in request.writes)
        with self._lock:
            reply = protos.CommitResponse(commit_time=self._tick(at_least=1))
            with self._storage.commit(self._time):
                touched = 0
                for write in request.writes:
                    touched += self._write(write, request.database, reply.write_results.add())
                    limits.check_commit(touched)
            self._bill("write", len(request.writes) - deletes)
            self._bill("delete", deletes)
        return reply

    def _batch_write(self, request: Any) -> Any:
        """Make each write by itself, unless one is malformed or two are of the same document."""
        allow_only(request, ("database", "writes"))
        limits.check_request(request)
        names = [writes.target(write) for write in request.writes]
        if len(set(names)) < len(names):
            raise invalid("the same document cannot be written more than once in a single request")
        for name, write in zip(names, request.writes, strict=True):
            limits.check_document_name(name, request.database)
            if write.HasField("update"):
                limits.admit(write.update)
        reply = protos.BatchWriteResponse()
        steps = [(one, reply.write_results.add(), reply.status.add()) for one in request.writes]
        with self._lock:
            # Firestore promises no order, so a caller must not get used to that of its request.
            for write, result, status in reversed(steps):
                try:
                    self._write_alone(write, request.database, result)
                except RpcFailure as failure:
                    status.code, status.message = failure.code().value[0], failure.details()
        return reply

    def _write_alone(self, write: Any, database: str, result: Any) -> None:
        self._tick(at_least=1)
        with self._storage.commit(self._time):
            self._write(write, database, result)
        self._bill("delete" if write.HasField("delete") else "write", 1)

    def _write(self, write: Any, database: str, result: Any) -> int:
        """Make one write, and return how many bytes it counts for."""
        name = writes.target(write)
        limits.check_document_name(name, database)
        old, new = self._storage.get(name), None
        writes.check_precondition(write.current_document, name, old)
        if write.HasField("update"):
            new = writes.updated(write, old, self._time, result)
            result.update_time.CopyFrom(new.update_time)
        entries = set() if new is old else self._storage.replace(name, old, new)
        return limits.touched_bytes(old, new, entries)

    def _get(self, request: Any) -> list[Any]:
        allow_only(request, ("database", "documents", "mask"))
        limits.check_request(request)
        # Firestore promises no order, so a caller must not get used to that of its request.
        names = sorted(set(request.documents))
        for name in names:
            limits.check_document_name(name, request.database)
        with self._lock:
            time = self._tick()
            documents = [self._storage.get(name) for name in names]
            self._bill("read", len(names))
        if request.HasField("mask"):
            paths = [fields.parse(each) for each in request.mask.field_paths]
            documents = [each and fields.project(each, paths) for each in documents]
        return [
            protos.BatchGetResponse(found=found, missing=None if found else name, read_time=time)
            for name, found in zip(names, documents, strict=True)
        ]

    def _query(self, request: Any) -> list[Any]:
        allow_only(request, ("parent", "structured_query"))
        query = request.structured_query
        planned = plan(request.parent, query, self._catalog)
        paths = [fields.parse(each.field_path) for each in query.select.fields]
        with self._lock:
            time = self._tick()
            documents = [self._storage.get(name) for name in matches(self._storage, planned)]
            self._bill("read", max(len(documents), 1))
        if paths:
            documents = [fields.project(each, paths) for each in documents]
        # With no results, one reply still carries the time of the read.
        return [protos.QueryResponse(document=each, read_time=time) for each in documents or [None]]

    def _count(self, request: Any) -> list[Any]:
        allow_only(request, ("parent", "structured_aggregation_query"))
        query = request.structured_aggregation_query
        alias, up_to = _counted(query.aggregations)
        planned = plan(request.parent, query.structured_query, self._catalog)
        with self._lock:
            reply = protos.CountResponse(read_time=self._tick())
            count = sum(1 for _ in islice(matches(self._storage, planned), up_to))
            self._bill("read", max(math.ceil(count / ENTRIES_A_READ), 1))
        reply.result.aggregate_fields[alias].integer_value = count
        return [reply]

    def _tick(self, at_least: int = 0) -> Timestamp:
        """Follow the clock, but move on by `at_least` microseconds whatever it does."""
        self._time = max(round(self._clock.now() * 1e6), self._time + at_least)
        seconds, microseconds = divmod(self._time, 10**6)
        return Timestamp(seconds=seconds, nanos=microseconds * 1000)

    def _bill(self, operation: str, count: int) -> None:
        if count:
            self.operations[operation] += count


def _counted(aggregations: Any) -> tuple[str, int | None]:
    """The name of a query's one count, and where to stop counting."""
    if len(aggregations) != 1:
        raise unsupported(f"a query with {len(aggregations)} aggregations")
    [aggregation] = aggregations
    allow_only(aggregation, ("count", "alias"))
    up_to = aggregation.count.up_to.value if aggregation.count.HasField("up_to") else None
    if up_to is not None and up_to < 1:
        raise invalid("The bound of a count must be above zero.")
    return aggregation.alias or "field_1", up_to
