"""The few cells of an id column that show whether its rows are where they were. No I/O."""

import zlib
from collections.abc import Mapping, Sequence
from itertools import groupby

from sheethook.store.positions import Landmarks

LAST_ROWS = 10  # a row that is inserted or deleted anywhere above them moves these
SPREAD_ROWS = 8  # these show a sort or a paste that leaves the last rows alone
MAX_GAPS = 20  # the longest are watched, since a row may be typed or pasted into one


def of(ids: Sequence[str]) -> Landmarks:
    """Return the landmarks of a column that has these ids, from its first row on."""
    landmarks = extended(Landmarks(), ids)
    for part in range(SPREAD_ROWS):
        row = len(ids) * (2 * part + 1) // (2 * SPREAD_ROWS)
        landmarks.samples[row] = _checksum([ids[row]])
    return landmarks


def extended(old: Landmarks, ids: Sequence[str]) -> Landmarks:
    """Return the landmarks of the same column, with these ids under the rows that it had."""
    end = old.end + len(ids)
    samples = {row: one for row, one in old.samples.items() if row < old.end - LAST_ROWS}
    for row in range(max(end - LAST_ROWS, 0), end):
        is_new = row >= old.end
        samples[row] = _checksum([ids[row - old.end]]) if is_new else old.samples[row]
    gaps = sorted([*old.gaps, *_gaps(ids, old.end)], key=lambda gap: (gap[1] - gap[0], gap))
    checksum = _checksum(ids, old.checksum)
    return Landmarks(end=end, checksum=checksum, samples=samples, gaps=gaps[-MAX_GAPS:])


def runs(landmarks: Landmarks) -> list[range]:
    """Return the rows that `hold` needs."""
    samples = [range(row, row + 1) for row in landmarks.samples]
    return samples + [range(*gap) for gap in landmarks.gaps]


def hold(landmarks: Landmarks, ids: Mapping[int, str]) -> bool:
    """Return whether the landmarks are as they were, given the ids that were read, by row."""
    for row, checksum in landmarks.samples.items():
        if _checksum([ids.get(row, "")]) != checksum:
            return False
    return not any(start <= row < stop for start, stop in landmarks.gaps for row in ids)


def describe(landmarks: Landmarks, column: Sequence[str]) -> bool:
    """Return whether a whole column begins with just the ids that the landmarks were made of."""
    return _checksum(column[: landmarks.end]) == landmarks.checksum


def _gaps(ids: Sequence[str], first_row: int) -> list[tuple[int, int]]:
    gaps = []
    start = first_row
    for is_filled, run in groupby(ids, key=bool):
        stop = start + len(list(run))
        if not is_filled:
            gaps.append((start, stop))
        start = stop
    return gaps


def _checksum(ids: Sequence[str], so_far: int = 0) -> int:
    for row_id in ids:
        so_far = zlib.crc32(f"{row_id}\n".encode(errors="replace"), so_far)
    return so_far
