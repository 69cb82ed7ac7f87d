"""Keeps each table's record up with what one batch's events show."""

from sheethook.cloud.firestore import Change
from sheethook.config.tables import Table
from sheethook.rows import missing_fields
from sheethook.rows.extract import Extracted, Extraction
from sheethook.rows.missing_fields import Sightings
from sheethook.store import tables
from sheethook.store.tables import TableRecord

_UNSEEN = Sightings()


class RecordKeeper:
    """The record of one table, as a batch changes it."""

    def __init__(self, table: Table, record: TableRecord) -> None:
        self._record = record
        self._table = table
        self._time_zones = list(record.time_zones)
        watched = set(missing_fields.watched(table))
        self._sightings = {name: one for name, one in record.sightings.items() if name in watched}

    def saw_filters(self, extraction: Extraction, *, may_lack: bool) -> None:
        """Count whether an event had each field of the table's `where`."""
        for reader in self._table.readers:
            for field, is_there in extraction.filtered_by.get(reader.name, {}).items():
                if is_there or not may_lack:
                    self._count(missing_fields.in_filter(reader, field), is_there=is_there)

    def saw_extracted(self, extracted: Extracted, *, may_lack: bool) -> None:
        """Count whether an event had the table's list of items, and each column's field."""
        for name, is_there in missing_fields.in_extracted(extracted):
            if is_there or not may_lack:
                self._count(name, is_there=is_there)

    def saw_update(self, extracted: Extracted) -> None:
        """Count the fields of an update. Only one that updates have usually had can go missing."""
        for name, is_there in missing_fields.in_update(extracted):
            self._sightings.setdefault(name, Sightings(optional=True))
            self._count(name, is_there=is_there)

    def wrote_times(self, time_zone: str) -> None:
        """Note the time zone in which the batch writes the table's dates."""
        if time_zone not in self._time_zones:
            self._time_zones.append(time_zone)

    def changes(self) -> list[Change]:
        """Return what saves the record, which is nothing once its counts have settled."""
        now = {"sightings": self._sightings, "time_zones": self._time_zones}
        updated = self._record.model_copy(update=now)
        if updated == self._record:
            return []
        return [tables.saved(updated)]

    def _count(self, name: str, *, is_there: bool) -> None:
        self._sightings[name] = self._sightings.get(name, _UNSEEN).after(is_there=is_there)
