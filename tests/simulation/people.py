"""People who sort, insert, delete and type, and who remember what they did."""

from dataclasses import replace
from itertools import count

from tests.simulation.stage import KEYED_TABS


class People:
    """They keep out of the races that are outside the guarantee.

    While rows are tagged to be cleared, they type over nothing, and they move no column if they
    are people who type. While rows are pinned, they type over nothing, and do not both insert and
    delete, which could put a new row or column in the very place of a pinned one.
    """

    def __init__(self, stage, random, *, columns, typing):
        self._stage, self._random, self._typing = stage, random, typing
        self._person, self._edits = stage.world.person, stage.edits
        self._numbers = count()
        self._before_move, self._since_pinning = {}, {}
        self._actions = [self._sort, self._insert_rows, self._delete_row, self._rename_tab]
        if typing:
            self._actions += [self._annotate, self._annotate, self._type_over, self._rename_column]
        if columns:
            self._actions += [self._insert_column, self._move_column, self._delete_column]

    def act(self):
        tabs = list(self._stage.titles)
        favourites = [tab for tab in tabs if tab in ("Orders", *KEYED_TABS)]
        tab = self._random.choice(tabs + favourites)
        if len(grid := self._grid(tab)) > 1 and self._is_open(tab, grid):
            self._random.choice(self._actions)(tab, self._stage.titles[tab], grid)

    def watching(self, call):
        """The rows that come next after a column has moved may be taken back and rewritten."""

        def perform():
            reply = call.perform()
            while reply[0] == 200 and self._before_move:
                tab, before = self._before_move.popitem()
                self._edits.unsettled |= {(tab, row_id) for row_id in self._ids(tab) - before}
            return reply

        return replace(call, perform=perform) if call.writes_rows else call

    def _is_open(self, tab, grid):
        return True

    def _may_rename(self, tab, grid, column):
        return True

    def _may_erase(self, tab, grid):
        return True

    def _grid(self, tab):
        return self._person.grid(self._stage.titles[tab])

    def _ids(self, tab):
        return {value for line in self._grid(tab) for value in line} & self._stage.ids

    def _id(self, grid, row):
        found = cell_at(grid, row, grid[0].index("ID"))
        return found if found in self._stage.ids else None

    def _row(self, grid):
        """Most often one of the newest."""
        return max(self._random.randrange(1, len(grid)) for _ in range(3))

    def _sort(self, tab, title, grid):
        order = self._random.choice(["ASCENDING", "DESCENDING"])
        self._person.sort(title, self._random.randrange(len(grid[0])), order)

    def _insert_rows(self, tab, title, grid):
        at, many = self._random.randint(1, len(grid)), self._random.choice([1, 2, 30])
        if self._may("insert"):
            self._person.insert(title, "ROWS", at, many)

    def _delete_row(self, tab, title, grid):
        if len(grid) > 2 and self._may_erase(tab, grid) and self._may("delete"):
            at = self._row(grid)
            noted = [
                word
                for row, note in self._person.notes(title)
                if row == at
                for word in note.split()
            ]
            self._person.delete(title, "ROWS", at)
            self._edits.deleted[tab, self._id(grid, at)] += 1
            self._forget([*grid[at], *noted])

    def _rename_tab(self, tab, title, grid):
        self._stage.titles[tab] = f"It's {next(self._numbers)}"
        self._person.rename(title, self._stage.titles[tab])

    def _annotate(self, tab, title, grid):
        """In a column of their own: beside a record, or in a row of their own under the last."""
        if not (own := self._own_columns(grid)):
            self._add_column(tab, title, len(grid[0]))
        elif self._random.random() < 0.2 and self._may("insert"):
            self._person.insert(title, "ROWS", len(grid))
            self._type(tab, [*grid, []], len(grid), own[0])
        elif cell_at(grid, row := self._row(grid), own[0]) == "":
            self._type(tab, grid, row, own[0])

    def _type_over(self, tab, title, grid):
        row, column = self._row(grid), self._random.randrange(len(grid[0]))
        was = cell_at(grid, row, column)
        ours = was not in ("", *self._stage.ids, *self._edits.typed)
        is_safe = self._may_erase(tab, grid) and not (self._clearing() or self._pins())
        if ours and grid[0][column] != "ID" and is_safe:
            self._type(tab, grid, row, column)

    def _type(self, tab, grid, row, column):
        text = f"typed{next(self._numbers)}"
        self._person.type(self._stage.titles[tab], f"{letters(column)}{row + 1}", [text])
        self._edits.typed[text] = (tab, self._id(grid, row))

    def _rename_column(self, tab, title, grid):
        column = self._random.randrange(len(grid[0]))
        was = grid[0][column]
        if was != "ID" and was not in self._edits.headers and self._may_rename(tab, grid, column):
            self._unsettle(tab)
            self._edits.renamed_untagged |= not self._is_tagged(tab)
            self._head(title, column, was)

    def _head(self, title, column, was):
        header = f"Header{next(self._numbers)}"
        self._person.type(title, f"{letters(column)}1", [header])
        self._edits.headers[header] = was

    def _own_columns(self, grid):
        return [n for n, name in enumerate(grid[0]) if self._edits.headers.get(name, "") is None]

    def _insert_column(self, tab, title, grid):
        self._add_column(tab, title, self._random.randrange(len(grid[0])))

    def _add_column(self, tab, title, at):
        if self._may("insert") and self._may_move_columns(tab):
            self._person.insert(title, "COLUMNS", at)
            self._head(title, at, None)

    def _move_column(self, tab, title, grid):
        start, to = self._random.sample(range(len(grid[0])), 2)
        if self._may_move_columns(tab):
            self._person.move_column(title, start, to + (to > start))

    def _delete_column(self, tab, title, grid):
        """One of their own, unless ids have strayed into it."""
        for column in self._own_columns(grid)[:1]:
            cells = [cell_at(grid, row, column) for row in range(len(grid))]
            if (
                not self._stage.ids & set(cells)
                and self._may("delete")
                and self._may_move_columns(tab)
            ):
                self._person.delete(title, "COLUMNS", column)
                self._edits.headers.pop(cells[0])
                self._forget(cells)

    def _forget(self, values):
        for value in values:
            self._edits.typed.pop(value, None)

    def _may_move_columns(self, tab):
        if self._typing and self._clearing():
            return False
        self._unsettle(tab)
        return True

    def _unsettle(self, tab):
        """Until a tab's columns are tagged, a header that changes also undoes the last write."""
        self._before_move.setdefault(tab, self._ids(tab))
        if not self._is_tagged(tab):
            self._edits.unsettled |= {(tab, row_id) for row_id in self._stage.ids}

    def _is_tagged(self, tab):
        tags = self._tags(tab)
        return len(tags) >= 3 and "id" in tags.values()

    def _tags(self, tab):
        """Return each column tag's value by its id."""
        return {tag["metadataId"]: tag["metadataValue"] for tag in self._column_tags(tab)}

    def _column_tags(self, tab):
        where = {"sheetId": self._person.id_of(self._stage.titles[tab])}
        found = self._metadata(metadataKey="sheethook1.column", metadataLocation=where)
        return [one["developerMetadata"] for one in found]

    def _clearing(self):
        return bool(self._metadata(metadataKey="sheethook1.trace", locationType="ROW"))

    def _pins(self):
        found = self._metadata(metadataKey="sheethook1.pin")
        return {one["developerMetadata"]["metadataValue"] for one in found}

    def _may(self, action):
        return all(
            self._since_pinning.setdefault(pins, action) == action for pins in sorted(self._pins())
        )

    def _metadata(self, **lookup):
        body = {"dataFilters": [{"developerMetadataLookup": lookup}]}
        found = self._person.call("POST", "/developerMetadata:search", body)
        return found.get("matchedDeveloperMetadata", [])


def cell_at(grid, row, column):
    return grid[row][column] if column < len(grid[row]) else ""


def letters(column):
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)
