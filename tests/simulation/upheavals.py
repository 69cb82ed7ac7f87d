"""People who also cut and paste, delete headers, roll tabs over, and make mistakes."""

import json
from collections import namedtuple
from functools import partial

from tests.simulation.people import People, cell_at, letters

MASS = 6  # rows; sheethook takes the deletion of fewer as one that may be meant
Before = namedtuple("Before", "tags ids during_a_write")


class Upheavals(People):
    """They do none of this while rows are pinned or being taken back, which are known races.
    Until sheethook has followed a paste, they leave the header alone, and the whole tab if its
    newest rows missed the paste. Nor do they leave a pasted column with neither its header nor
    its values, since nothing would then show where it went.

    After a partial sort or a cleared id they leave that tab alone, and when the faults are over
    they answer the alert as the docs tell them to.
    """

    ACTS = ("cut", "delete_header", "roll_over", "sort_partly", "clear_id", "wipe")

    def __init__(self, stage, random, acts, note, **habits):
        super().__init__(stage, random, **habits)
        self._note = note
        self._actions += [partial(self._upheave, name) for name in acts for _ in range(2)]
        self._left_alone = set()
        self._unscrambled = False
        self._at_cut = {}  # by tab, its tags and its ids when a column was last cut

    def _is_open(self, tab, grid):
        if tab in self._left_alone or self._may_have_rows_that_missed_a_paste(tab):
            return False
        return "ID" in grid[0]

    def _has_an_unmended_cut(self, tab):
        return tab in self._at_cut and self._at_cut[tab].tags <= set(self._tags(tab))

    def _may_have_rows_that_missed_a_paste(self, tab):
        if not self._has_an_unmended_cut(tab):
            return False
        before = self._at_cut[tab]
        return before.during_a_write or bool(self._ids(tab) - before.ids)

    def _upheave(self, name, tab, title, grid):
        is_settled = self._is_tagged(tab) and not (self._clearing() or self._pins())
        if is_settled and getattr(self, f"_{name}")(tab, title, grid):
            self._edits.restored = True  # since a reconcile follows
            self._note(name)

    def _cut(self, tab, title, grid):
        if self._is_shifting(tab):
            return False
        one, other = self._random.sample(range(len(grid[0])), 2)
        if self._would_leave_no_trace(grid, one) or self._would_leave_no_trace(grid, other):
            return False
        during_a_write = self._is_a_batch_open()
        if during_a_write and not self._can_cut_during_a_write(tab, grid, (one, other)):
            return False
        self._at_cut[tab] = Before(set(self._tags(tab)), self._ids(tab), during_a_write)
        if self._random.random() < 0.5:
            self._person.swap_columns(title, one, other)
        else:
            self._person.cut_to_end(title, one)
            self._head(title, one, None)
        return True

    def _would_leave_no_trace(self, grid, column):
        """Whether neither its cells nor its header would show where one of our columns went."""
        is_renamed = not grid[0][column] or self._edits.headers.get(grid[0][column]) is not None
        return is_renamed and not self._is_known_by_its_values(grid, column)

    def _is_known_by_its_values(self, grid, column):
        cells = [cell_at(grid, row, column) for row in range(1, len(grid))]
        typed = sum(cell in self._edits.typed for cell in cells)
        return sum(cell != "" for cell in cells) > 2 * typed

    def _may_rename(self, tab, grid, column):
        return not self._has_an_unmended_cut(tab) or self._is_known_by_its_values(grid, column)

    def _may_erase(self, tab, grid):
        has_renamed_column = any(self._edits.headers.get(name) for name in grid[0])
        return not (has_renamed_column and self._has_an_unmended_cut(tab))

    def _our_values(self, grid, column):
        cells = {cell_at(grid, row, column) for row in range(1, len(grid))}
        return cells - {"", *self._edits.typed}

    def _can_cut_during_a_write(self, tab, grid, columns):
        """Whether no rows may be taken back, and the columns' older cells show where they went."""
        if any(name == tab for name, _ in self._edits.unsettled):
            return False
        return all(self._our_values(grid, column) for column in columns)

    def _delete_header(self, tab, title, grid):
        if self._is_shifting(tab) or self._has_an_unmended_cut(tab):
            return False
        if any(grid[1]) and not self._id(grid, 1):  # a note there would become their own header
            return False
        for column in self._renamed_untagged_columns(tab, grid):
            was, values = self._edits.headers[grid[0][column]], self._our_values(grid, column)
            self._stage.answers.append(partial(self._type_header_back, tab, was, values))
        self._person.delete_header(title)
        self._edits.erased.update(grid[0])
        return True

    def _renamed_untagged_columns(self, tab, grid):
        """A column that was renamed before sheethook could tag it has become the person's own."""
        spans = [tag["location"]["dimensionRange"] for tag in self._column_tags(tab)]
        tagged = {span.get("startIndex", 0) for span in spans}
        renamed = [column for column, name in enumerate(grid[0]) if self._edits.headers.get(name)]
        return [column for column in renamed if column not in tagged]

    def _type_header_back(self, tab, was, values):
        """Sheethook restores only its own columns' headers, so this one is left to the person."""
        for title in [self._stage.titles[tab], *self._stage.earlier.get(tab, [])]:
            grid = self._person.grid(title)
            for column in range(max(map(len, grid), default=0)):
                header = cell_at(grid, 0, column)
                is_nameless = self._edits.headers.get(header, header) == ""
                if is_nameless and values & self._our_values(grid, column):
                    self._edits.erased.add(header)
                    self._head(title, column, was)
        return []

    def _roll_over(self, tab, title, grid):
        old = f"Until {next(self._numbers)}"
        self._person.rename(title, old)
        self._person.add_tab(tab)
        self._person.delete(tab, "ROWS", 5, 995)
        if self._random.random() < 0.5:
            self._person.type(tab, "A1", [n for n in grid[0] if n in ("ID", "Name", "Total")])
        self._stage.titles[tab] = tab
        self._stage.earlier.setdefault(tab, []).append(old)
        self._edits.rollovers.append((tab, old, self._record_ids(grid), set(self._stage.sent)))
        return True

    def _sort_partly(self, tab, title, grid):
        """Two columns of the first rows, if each of those rows then has another's cells."""
        header, *lines = [line[:3] for line in grid[:5]]
        if header != ["ID", "Name", "Total"] or self._is_shifting(tab):
            return False
        if not all(self._is_untouched(tab, line) and len(line) == 3 for line in lines):
            return False
        _, names, totals = zip(*lines, strict=True)
        if len(set(names)) < len(lines) or len(set(totals)) < len(lines):
            return False
        if list(totals) == sorted(totals, reverse=True):
            return False
        self._person.sort_part(title, range(1, len(lines) + 1), range(1, 3), by=2)
        self._left_alone.add(tab)
        self._stage.answers.append(self._unscramble)
        return True

    def _unscramble(self):
        if self._unscrambled:
            return []
        told = "tab_scrambled" in self._stage.world.problems()
        self._stage.reconcile("unscramble")
        self._unscrambled = True
        return [] if told else ["nobody was told of a partial sort"]

    def _clear_id(self, tab, title, grid):
        row, column = self._row(grid), grid[0].index("ID")
        line = grid[row]
        if self._is_shifting(tab) or not self._is_untouched(tab, line) or len(line) < 3:
            return False
        if not (row_id := self._id(grid, row)):
            return False
        self._person.type(title, f"{letters(column)}{row + 1}", [""])
        self._left_alone.add(tab)
        self._stage.answers.append(partial(self._type_id_back, title, row_id, line))
        return True

    def _type_id_back(self, title, row_id, was):
        """Only if sheethook could not be sure of the row, and has said so."""
        grid = self._person.grid(title)
        column = grid[0].index("ID")
        wanted = [value for value in was if value not in ("", row_id)]
        for row, line in enumerate(grid):
            if cell_at(grid, row, column) == "" and [v for v in line if v != ""] == wanted:
                self._person.type(title, f"{letters(column)}{row + 1}", [row_id])
                told = {"sheet_incomplete", "id_cleared"} & set(self._stage.world.problems())
                return [] if told else [f"nobody was told that {row_id} has lost its id"]
        return []

    def _wipe(self, tab, title, grid):
        ids = self._record_ids(grid)
        if len(ids) < MASS or self._is_shifting(tab) or not self._may_erase(tab, grid):
            return False
        noted = [word for _, note in self._person.notes(title) for word in note.split()]
        self._person.insert(title, "ROWS", len(grid))
        self._person.delete(title, "ROWS", 1, len(grid) - 1)
        self._forget([*noted, *(value for line in grid[1:] for value in line)])
        self._edits.wiped |= {(tab, row_id) for row_id in ids}
        return True

    def _record_ids(self, grid):
        return {self._id(grid, row) for row in range(1, len(grid))} - {None}

    def _is_untouched(self, tab, line):
        """Whether it is a whole record, as sheethook wrote it."""
        if "" in line or not line or any(value in self._edits.typed for value in line):
            return False
        return not any((tab, value) in self._edits.unsettled for value in line)

    def _is_a_batch_open(self):
        states = [json.loads(one["state"]) for one in self._stage.world.documents("spreadsheets")]
        return any(state.get("batch") for state in states)

    def _is_shifting(self, tab):
        """Whether a column has moved since the last write, which may then be taken back."""
        return tab in self._before_move
