"""What `check` says of table settings that are valid, and yet may not do what was meant."""

import re

from sheethook.config.schema import Config, Source
from sheethook.config.tables import Table

_ANY_SENDER = ("token", "hmac", "standard")  # the providers whose bodies can have any shape
_LIST_OF_EVENTS = re.compile(r"(^|[._])(events|notifications)(\[\*?\])?$", re.IGNORECASE)
_EVENT_ID = re.compile(r"\w*event_?id|id|uuid", re.IGNORECASE)


def hints(config: Config) -> list[str]:
    """Return a few sentences for each table that may surprise its owner."""
    found = []
    for table in config.tables.values():
        for reader in table.readers:
            if column := _filtered_column(reader):
                found.append(_stale_column(reader, column))
            if _reads_batch(config.sources[reader.source], reader):
                found.append(_overlapping_batches(reader))
        sharing = config.sharing_tab_with(table)
        if len(sharing) > 1 and table is sharing[0]:
            found.append(_own_rows(sharing))
    return found


def _stale_column(table: Table, column: str) -> str:
    return (
        f"tables.{table.name}: where tests the field that {column} shows. If that field changes, "
        "the event is passed over, and the row keeps its old value. To have the row marked "
        "instead, add remove_when."
    )


def _overlapping_batches(table: Table) -> str:
    return (
        f"tables.{table.name}: if {table.each} is a batch of events, one that comes in two batches "
        f'gets two rows. In that case, leave each out, and give the source events = "{table.each}" '
        "and the id of one item."
    )


def _own_rows(sharing: list[Table]) -> str:
    names = []
    for table in sharing:
        names.append(" merged with ".join(reader.name for reader in table.readers))
    return (
        f"The tables {' and '.join(names)} share the tab {sharing[0].label}, and each has its own "
        "rows. For one row for each key, give each of them a key and merge = true."
    )


def _filtered_column(table: Table) -> str | None:
    """Return a column that would go stale when its record stops matching `where`."""
    if table.by_record:  # its row follows its record
        return None
    if table.remove_when or not (table.where and table.key and table.version):
        return None
    for name, column in table.columns.items():
        shown = column.expression.fields if column.expression else frozenset()
        if shown <= table.where.fields and not shown <= table.key.fields:
            return name
    return None


def _reads_batch(source: Source, table: Table) -> bool:
    """Tell whether `each` seems to go through a batch, whose events could come again in another.

    This is a guess from names. A parcel's `events` are its own, and some batches never overlap.
    """
    if table.each is None or table.key or source.batch or source.provider not in _ANY_SENDER:
        return False
    if _LIST_OF_EVENTS.search(table.each.spelling):
        return True
    has_no_id = source.repeat_seconds is not None or source.identity.spelling == "hash(@)"
    return has_no_id and bool(table.item_key and _EVENT_ID.fullmatch(table.item_key.spelling))
