"""A summary's archived rows. An archive is read again only after it or a setting changes."""

from collections.abc import Collection
from dataclasses import dataclass

from pydantic import BaseModel

from sheethook.config.summary_plan import SummaryPlan
from sheethook.digest import digest
from sheethook.jobs.summary.blocks import Reading, count_block, shape_of
from sheethook.jobs.summary.tally import OpenTally
from sheethook.sheet.tab_reader import TabReader
from sheethook.store.archive_tallies import ArchiveTallies, Counted
from sheethook.store.tallies import Tally
from sheethook.tables.archive.tabs import Archives


class Recount(BaseModel):
    """The reading of an archive that is under way."""

    archive: str
    revision: int
    reading: Reading = Reading()
    is_done: bool = False


@dataclass(frozen=True)
class ArchivedRows:
    """What the archives of one summary's tab add to it."""

    archives: Archives
    summary: str
    plan: SummaryPlan

    def next_recount(self, recounted: Collection[str]) -> Recount | None:
        """Begin to read an archive whose stored tallies are out of date, if there is one.

        A run reads each once, so that a stream of late updates cannot keep it from ending.
        """
        for archive, revision in self.archives.known.revisions.items():
            stored = self._stored(archive)
            counted = stored.load()
            is_usable = counted is not None and counted.settings == self._settings
            if not (
                counted and is_usable and (counted.revision == revision or archive in recounted)
            ):
                stored.discard()
                return Recount(archive=archive, revision=revision)
        return None

    def count_block(self, recount: Recount) -> tuple[Recount, int] | None:
        """Tally an archive's next rows, and say how many they were. None means start again."""
        stored = self._stored(recount.archive)
        counted = Counted(settings=self._settings, revision=recount.revision)
        with self.archives.visit(recount.archive, to_change=False) as archive:
            if archive.found is None:
                stored.save(counted)
                return recount.model_copy(update={"is_done": True}), 0
            reader = TabReader.load(archive.session, archive.found, self.plan.wanted)
            zone = archive.maker.zone
            block = count_block(reader, self.plan, zone, recount.reading, OpenTally())
        if block is None:
            return None
        block.tally.listed = [f"Archive {recount.archive}, {why}" for why in block.tally.listed]
        block.after.tallies.append(stored.blocks.save(block.tally))
        if block.is_last:
            counted.tallies = block.after.tallies
            counted.lacking = [f.header for f in self.plan.needed if f.key not in reader.columns]
            stored.save(counted)
        after = recount.model_copy(update={"reading": block.after, "is_done": block.is_last})
        return after, block.tally.rows + block.tally.passed_over

    def whole(self) -> tuple[Tally, list[str]] | None:
        """Return the tally of all the archives, with any footnotes. None if a part has gone."""
        whole = Tally()
        footnotes = []
        for archive in self.archives.spreadsheets:
            stored = self._stored(archive)
            counted = stored.load()
            if counted is None or counted.settings != self._settings:
                return None
            tally = stored.blocks.merged(counted.tallies)
            if tally is None:
                stored.discard()
                return None
            whole.merge(tally)
            for header in counted.lacking:
                footnotes.append(f'Taken as empty: "{header}", which the archive {archive} lacks')
        return whole, footnotes

    @property
    def _settings(self) -> str:
        live = self.archives.live
        settings = [table.model_dump_json(exclude={"archive"}) for table in live.tables]
        settings.append(self.plan.settings.model_dump_json())
        return digest(
            shape_of(self.plan), str(live.maker.zone), self.archives.known.name, *settings
        )

    def _stored(self, archive: str) -> ArchiveTallies:
        return ArchiveTallies(self.archives.live.db, self.summary, archive)
