"""Tells a column that was cut and pasted from one that was renamed or copied. No I/O.

A tag stays behind when its column's cells are cut. Headers alone cannot say what happened: Total
may have moved to the far end, or it may have been renamed beside a person's own Total. So the
values that we wrote decide, and the headers settle what they leave open.

A cut moves cells, and metadata belongs to the column:
https://developers.google.com/workspace/sheets/api/reference/rest/v4/spreadsheets/request#CutPasteRequest
https://developers.google.com/workspace/sheets/api/guides/metadata
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from sheethook.sheet.headers.sample import Sample
from sheethook.store.known_tabs import Headers

Moves = dict[str, int | None]  # by field key, its new column, or None if it no longer has one


@dataclass(frozen=True)
class _Suspect:
    """A column whose header is no longer over its tag. Tables that share it each have a key."""

    keys: list[str]
    header: str
    tagged: int | None  # None if the tag was deleted with its column
    votes: Counter[int]

    @property
    def votes_at_tag(self) -> int:
        return 0 if self.tagged is None else self.votes[self.tagged]

    @property
    def is_at_home(self) -> bool:
        """Whether its tagged column holds its values, and none holds more of them."""
        return 0 < self.votes_at_tag == max(self.votes.values())


@dataclass(frozen=True)
class PastedColumns:
    """A tab whose header row has changed, and the evidence of what was done to it."""

    expected: Headers
    tags: Mapping[str, int]
    header: Mapping[int, str]  # by column, the texts that the header row has now
    header_row: int
    sample: Sample

    def moves(self) -> Moves:
        """Return the new column of each field whose cells have left its tag."""
        suspects = self._suspects()
        free = set(range(max(map(len, self.sample.rows.values()), default=0)))
        free -= set(self.tags.values()) - {suspect.tagged for suspect in suspects}
        at_home = {suspect.tagged for suspect in suspects if suspect.is_at_home}
        moves: Moves = {}
        staying = []
        for suspect in suspects:
            column = self._by_header(suspect, free)
            if column is None:
                column = self._by_values(suspect, free - (at_home - {suspect.tagged}))
            if column is None or self._is_held_by_another(column, suspect, suspects):
                staying.append(suspect)
                continue
            free.remove(column)
            moves |= dict.fromkeys(suspect.keys, column)
        return moves | self._displaced(staying, free)

    def _displaced(self, staying: list[_Suspect], free: set[int]) -> Moves:
        """Return a new column, or None, for each of these fields that another was pasted over."""
        moves: Moves = {}
        for suspect in staying:
            if suspect.tagged is not None and suspect.tagged not in free:
                column = next(iter(self._named(suspect, free)), None)
                free.discard(column)
                moves |= dict.fromkeys(suspect.keys, column)
        return moves

    def left_behind(self, moves: Moves) -> list[int]:
        """Return the records whose cells are still in the old columns.

        They lay outside the range that was cut, or landed just after the paste.
        """
        shifts = self.shifts(moves)
        rows = []
        for number in self.sample.records:
            at_old = at_new = 0
            for key, column in moves.items():
                if column is not None and key in self.tags:
                    at_old += self.sample.holds(number, self.tags[key], [key])
                    at_new += self.sample.holds(number, column, [key])
            in_the_way = [self.sample.value(number, n) for n in shifts.values() if n not in shifts]
            if at_old > at_new and all(value == "" for value in in_the_way):
                rows.append(number)
        return sorted(rows)

    def shifts(self, moves: Moves) -> dict[int, int]:
        """Return the new column for each old one."""
        shifts = {}
        for key, column in moves.items():
            if column is not None and key in self.tags:
                shifts[self.tags[key]] = column
        return shifts

    def _suspects(self) -> list[_Suspect]:
        """Return the suspects, the best evidenced first, since a column goes to its first claim."""
        suspects: list[_Suspect] = []
        for (tagged, text), keys in self._changed_headers().items():
            if tagged is not None:
                keys = [key for key, column in self.tags.items() if column == tagged]
            if all(tagged is None or tagged != other.tagged for other in suspects):
                suspects.append(_Suspect(keys, text, tagged, self.sample.votes(keys)))
        return sorted(suspects, key=lambda one: -max(one.votes.values(), default=0))

    def _changed_headers(self) -> dict[tuple[int | None, str], list[str]]:
        """Return the keys whose header is not over their tag, by tagged column and header."""
        keys_of: dict[tuple[int | None, str], list[str]] = {}
        for key, text in self._texts().items():
            tagged = self.tags.get(key)
            if tagged is None or self.header.get(tagged) != text:
                keys_of.setdefault((tagged, text), []).append(key)
        return keys_of

    def _texts(self) -> dict[str, str]:
        """Return the expected headers. A column with none on record may have moved as well."""
        texts = dict(self.expected.texts)
        on_record = {self.tags.get(key) for key in texts}
        for key, column in self.tags.items():
            if column not in on_record:
                texts[key] = ""
        return texts

    def _named(self, suspect: _Suspect, free: set[int]) -> list[int]:
        """Return the free columns that now have its header."""
        return [column for column in sorted(free) if self.header.get(column) == suspect.header]

    def _by_header(self, suspect: _Suspect, free: set[int]) -> int | None:
        """Return the column that now has its header, if its cells went there too."""
        named = self._named(suspect, free)
        if not named:
            return None
        column = max(named, key=suspect.votes.__getitem__)
        if suspect.tagged is None or suspect.votes[column] > suspect.votes_at_tag:
            return column
        was_seen_to_move = any(key in self.expected.cut for key in suspect.keys)
        if was_seen_to_move or self._has_left(suspect.keys, suspect.tagged, column):
            return column
        if suspect.votes[column] < suspect.votes_at_tag:
            return None
        return column if self._wins_tie(suspect, suspect.tagged, column) else None

    def _wins_tie(self, suspect: _Suspect, tagged: int, column: int) -> bool:
        """Whether a field has moved to a column that holds as many of our values as its tagged one.

        A header left behind that is blank or another field's says so. With none of our values in
        either column, the one with more cells that we may have filled wins.
        """
        left_there = self.header.get(tagged)
        if left_there is None or left_there in self.expected.texts.values():
            return True
        if suspect.votes_at_tag:
            return False
        remaining = self.sample.perhaps_ours(suspect.keys, tagged, self.header_row)
        moved = self.sample.perhaps_ours(suspect.keys, column, self.header_row)
        return not remaining or remaining < moved

    def _has_left(self, keys: list[str], tagged: int, column: int) -> bool:
        """Whether most of our values in that column are there alone, as after a cut and not a copy.

        The tagged column may hold more of them still, in rows that missed the paste.
        """
        there = [n for n in self.sample.records if self.sample.holds(n, column, keys)]
        copied = [n for n in there if self.sample.holds(n, tagged, keys)]
        return 2 * len(copied) < len(there)

    def _by_values(self, suspect: _Suspect, free: set[int]) -> int | None:
        """Return the column that half of its values have left for, under whatever header."""
        if suspect.tagged is None or not free:
            return None
        column = max(sorted(free), key=suspect.votes.__getitem__)
        votes = suspect.votes[column]
        if 2 * votes >= self.sample.written(suspect.keys) and votes > 2 * suspect.votes_at_tag:
            return column
        return None

    @staticmethod
    def _is_held_by_another(column: int, claimant: _Suspect, suspects: list[_Suspect]) -> bool:
        """Whether it is another field's column, which was only given the claimant's header."""
        if claimant.votes[column]:
            return False
        return any(other.tagged == column and other.votes_at_tag for other in suspects)
