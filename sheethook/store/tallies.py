"""A tally is what a summary has added up from some rows. The tallies of any rows can be merged.

A run over a large tab stores one after each block, until it has read the last.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Context, Decimal
from typing import Any

from pydantic import TypeAdapter

from sheethook.cloud.firestore import Database, Delete, Put
from sheethook.digest import digest
from sheethook.errors import NeedsPerson
from sheethook.store import documents, packing

COLLECTION = "tallies"
MAX_GROUPS = 20_000
MAX_LISTED = 50  # of the cells that were not counted
SAMPLED_ROWS = 5  # of a bucket, by which forget tells that it is one customer's
_EXACT = Context(prec=400)  # digits that a sum may have before it is rounded


@dataclass
class Sum:
    """One aggregate of one group, as far as it has been added up."""

    function: str = "sum"
    count: int = 0  # of the values so far
    value: Decimal = Decimal(0)  # their sum, or the least or greatest
    # For distinct, a hash of each value, with how many values it stands for: 1, until a snapshot.
    members: dict[str, int] = field(default_factory=dict)

    def add(self, number: Decimal, count: int = 1) -> None:
        """Take in a number, which may be the sum, the least or the greatest of several."""
        if not self.count:
            self.value = number
        elif self.function == "min":
            self.value = min(self.value, number)
        elif self.function == "max":
            self.value = max(self.value, number)
        else:
            self.value = _EXACT.add(self.value, number)
        self.count += count

    def merge(self, other: "Sum") -> None:
        """Take in the same aggregate of other rows."""
        if other.count:
            self.add(other.value, other.count)
        self.members.update(other.members)

    @property
    def figure(self) -> Decimal | None:
        """What it comes to. The average, the least and the greatest of no values are None."""
        if self.function == "count":
            return Decimal(self.count)
        if self.function == "distinct":
            return Decimal(sum(self.members.values()))
        if self.function == "sum":
            return self.value
        if not self.count:
            return None
        return _EXACT.divide(self.value, self.count) if self.function == "avg" else self.value


@dataclass
class Bucket:
    """One group of rows: the values that they share, and their aggregates."""

    labels: list[Any]
    sums: dict[str, Sum]  # by the key of each aggregate; one that is absent is not known
    sample: list[str] = field(default_factory=list)  # the lowest hashes of its rows' ids

    @classmethod
    def like(cls, other: "Bucket", labels: list[Any]) -> "Bucket":
        """Return a bucket with no rows, and with the other's aggregates."""
        return cls(labels, {key: Sum(one.function) for key, one in other.sums.items()})

    def merge(self, other: "Bucket") -> None:
        """Take in the other's rows. An aggregate that either lacks is no longer known."""
        for key in self.sums.keys() - other.sums.keys():
            del self.sums[key]
        for key, so_far in self.sums.items():
            so_far.merge(other.sums[key])
        self.take_sample(other.sample)

    def take_sample(self, hashes: Iterable[str]) -> None:
        self.sample = sorted({*self.sample, *hashes})[:SAMPLED_ROWS]

    def respell(self, labels: list[Any]) -> None:
        """Meet its labels in some spelling. The same one is kept, whatever order rows are in."""
        if labels != self.labels:
            self.labels = min(labels, self.labels, key=repr)


@dataclass
class Tally:
    """All that has been added up from some rows."""

    buckets: dict[str, Bucket] = field(default_factory=dict)
    rows: int = 0  # how many are in the buckets
    passed_over: int = 0  # how many `where` did not choose
    uncounted: int = 0  # how many rows and cells could not be counted
    listed: list[str] = field(default_factory=list)  # the reasons for the first of those

    def skip(self, number: int, why: str) -> None:
        """Note that a row, or one of its cells, is not counted."""
        self.uncounted += 1
        if len(self.listed) < MAX_LISTED:
            self.listed.append(f"Row {number + 1}: {why}")

    def merge(self, other: "Tally") -> None:
        """Take in a tally of other rows under the same settings, which is left as it is."""
        for key, bucket in other.buckets.items():
            if key not in self.buckets:
                self.buckets[key] = Bucket.like(bucket, bucket.labels)
            self.buckets[key].merge(bucket)
            self.buckets[key].respell(bucket.labels)
        self.rows += other.rows
        self.passed_over += other.passed_over
        self.uncounted += other.uncounted
        self.listed = [*self.listed, *other.listed][:MAX_LISTED]
        self.check_size()

    def put_after(self, earlier: "Tally") -> None:
        """Take in a tally of the rows above, whose reasons are listed first."""
        listed = [*earlier.listed, *self.listed][:MAX_LISTED]
        self.merge(earlier)
        self.listed = listed

    def check_size(self) -> None:
        """Raise NeedsPerson if it has too many groups."""
        if len(self.buckets) > MAX_GROUPS:
            raise too_large(f"The summary has too many groups: {MAX_GROUPS:,} is the most.")


_TALLY = TypeAdapter(Tally)


def too_large(why: str) -> NeedsPerson:
    """Return the error for a summary that is past one of its limits."""
    return NeedsPerson("summary_too_large", f"{why} Group by less.")


def fitting(fields: dict[str, Any]) -> dict[str, Any]:
    """Return a document's packed fields. Raises NeedsPerson if they are too large for it."""
    if len(fields["data"]) > packing.MAX_BYTES:
        raise too_large("The summary's groups take too much room to be stored.")
    return fields


@dataclass(frozen=True)
class BlockTallies:
    """The stored tallies of one summary's run."""

    db: Database
    summary: str

    def save(self, tally: Tally) -> str:
        """Store a tally and return its name. That is made from its content, so none is replaced."""
        tally.check_size()
        packed = fitting(packing.pack(_TALLY, tally))
        name = digest(self.summary, packed["data"])[:20]
        self.db.commit([Put(f"{COLLECTION}/{name}", packed | self._owner)])
        return name

    def has(self, name: str) -> bool:
        """Say whether a tally is still stored. Forget deletes those that name a customer."""
        return bool(self.db.get_all([f"{COLLECTION}/{name}"], ["format"]))

    def merged(self, names: Iterable[str]) -> Tally | None:
        """Return these tallies as one, or None if one has gone, as it may after a forget."""
        whole = Tally()
        for name in names:
            document = self.db.get(f"{COLLECTION}/{name}")
            if document is None:
                return None
            whole.merge(packing.unpack(_TALLY, document))
        return whole

    def discard(self) -> None:
        """Delete them, with any that an earlier run has left."""
        while found := list(self.db.page(COLLECTION, "", 100, only=[], equal=self._owner)):
            documents.commit(self.db, [Delete(document.path) for document in found])

    @property
    def _owner(self) -> dict[str, str]:
        return {"summary": digest(self.summary)}
