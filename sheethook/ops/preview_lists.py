"""The lists that a preview looks values up in, which come from files or from a tab's rows."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sheethook.config.tables import Column, Table
from sheethook.errors import UserError
from sheethook.files import grid
from sheethook.ops.user_files import opened
from sheethook.rows.lookups import ListFor
from sheethook.values.fields import loose
from sheethook.values.lookup_list import LookupList


def lists_from(tables: Iterable[Table], files: Mapping[str, Path]) -> ListFor:
    """Return what gives each of the tables' lookups its list, given files by the tabs' titles."""
    columns: list[Column] = []
    for table in tables:
        columns += table.lookups.values()
    lists = {}
    for title, file in files.items():
        reading = [one for one in columns if str(one.lookup).casefold() == title.casefold()]
        if not reading:
            raise UserError(f"No lookup of this source reads a tab {title}.")
        for column in reading:
            rows = rows_of(file, column.listed_headers)
            lists[column.lookup, *column.listed_headers] = list_in(rows, column)

    def list_for(column: Column) -> LookupList:
        advice = f"to preview it, add --tab '{column.lookup}=FILE.csv'"
        return lists.get((column.lookup, *column.listed_headers), LookupList(failure=advice))

    return list_for


def list_in(rows: list[list[Any]], column: Column, flags: Sequence[str] = ()) -> LookupList:
    """Return a lookup's list from its tab's rows. `flags` head the columns that mark removals."""
    # Google's clients come with this, and a preview with no list has no need of them.
    from sheethook.tables.lookup_tabs import ListCells

    headers = column.listed_headers
    wanted = set(map(loose, headers))
    top = next((n for n, row in enumerate(rows) if wanted <= set(map(loose, row))), 0)
    return ListCells.of_grid(str(column.lookup), rows[top:], headers, flags).list_for(column)


def rows_of(file: Path, headers: Iterable[str]) -> list[list[str]]:
    """Return a file's rows from its header down, given some headers to know that by."""
    with opened(file) as stream:
        found = grid.read(stream, set(map(loose, headers)))
        return [found.header, *(row.cells for row in found.rows())]
