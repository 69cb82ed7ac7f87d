"""Archive: moves each tab's old months to its archives, a block of rows at a time.

A run goes down a tab, and goes down it again until it finds nothing more to move. So it also
catches the rows that a sort has carried behind it, and those that changed while they were moving.
"""

from collections import Counter
from dataclasses import dataclass, field

from pydantic import BaseModel, NonNegativeInt, PositiveInt

from sheethook.config.archive import ArchiveSettings
from sheethook.config.tables import Table
from sheethook.engine import kinds
from sheethook.engine.job import Attempt, Cursor, Job, Step, cursor_of, read_cursor
from sheethook.errors import NeedsPerson, Wait
from sheethook.jobs.archive.adopting import adopt_block
from sheethook.jobs.archive.ages import Arrivals
from sheethook.jobs.archive.choosing import (
    DOUBLED,
    UNMOVABLE,
    UNSENT,
    WINDOW_ROWS,
    Block,
    Chooser,
    doubled,
)
from sheethook.jobs.archive.copying import Copier, no_room
from sheethook.jobs.archive.doubles import find_doubles
from sheethook.jobs.push.unsent import UnsentRows
from sheethook.sheet import size
from sheethook.sheet.tab_reader import TabReader
from sheethook.store.archives import Ledger
from sheethook.store.register import Register
from sheethook.store.reports import Item
from sheethook.tables.archive import moving
from sheethook.tables.archive.tabs import Archives
from sheethook.tables.tab import TableTab
from sheethook.values import periods, times
from sheethook.values.fields import ID
from sheethook.words import counted

MAX_PASSES = 10  # down one tab; what is still left waits for the next run
MAX_FRUITLESS = 4  # passes in a row that find old rows, and can move none
MAX_DOUBLES = 5_000  # that a run lists of one archive

# By the kind of row that a run has reported, its problem's cause and text. The gravest is first.
_PROBLEMS = {
    DOUBLED: (
        "archived_twice",
        "Some rows are in both the live tab and an archive, so summaries count them twice.",
    ),
    UNMOVABLE: (
        "archive_refused",
        "Some old rows stay in the live tab, since moving them would change a running figure "
        "such as =SUM($D$2:D9). Make it build on the row above, as =E8+D9 does.",
    ),
    UNSENT: (
        "archive_refused",
        "Some old rows stay in the live tab, since a push has yet to send them. Run that push, "
        "or make its where pass over them.",
    ),
}


class TabPosition(BaseModel):
    """How far a run has come with one tab."""

    before: int  # the first day that stays
    zone: str
    earlier: dict[int, int] = {}  # rows that earlier runs have moved, by month
    months: dict[int, int] = {}  # rows that this run has moved or would move, by month
    in_use: list[str] = []  # the archives that are yet to be compared with the live tab
    unknown: list[str] = []  # the archives that may have rows which no move put there
    row: NonNegativeInt = 0  # the next to look at, in the first of those or else in the tab
    passes: NonNegativeInt = 0
    fruitless: NonNegativeInt = 0
    moved_before: NonNegativeInt = 0  # by this run, when the pass began
    has_met_any: bool = False  # this pass has found rows to move
    most: PositiveInt = WINDOW_ROWS  # rows in a block
    first_archive: NonNegativeInt = 0  # those before it are full


class Position(BaseModel):
    """How far a run has come through the tabs."""

    tab: NonNegativeInt = 0
    within: TabPosition | None = None
    problem: list[str] = []  # the cause, fix, detail and place of the first that stopped a tab


@dataclass(frozen=True)
class Archive(Job):
    """The job that moves old rows to the archives, or its dry run."""

    _arrivals: dict[tuple[str, int], Arrivals] = field(default_factory=dict)  # by run and tab

    @property
    def fingerprint(self) -> str:
        return self.context.config.fingerprint

    @property
    def _limits(self) -> size.Limits:
        return size.Limits.of(self.context.config.tuning, self.context.environ)

    def step(self, cursor: Cursor, attempt: Attempt) -> Step:
        """Take one step with the present tab. One that needs a person holds no other up."""
        position = read_cursor(cursor, Position)
        tables = self.context.config.archived_tables
        if position.tab >= len(tables):
            return self._conclude(position, attempt)
        try:
            return self._work_on(tables[position.tab], position, attempt)
        except NeedsPerson as problem:
            parts = [problem.cause, problem.fix, problem.detail, problem.about]
            position.problem = position.problem or parts
            return self._next_tab(tables[position.tab], position, attempt)

    def _work_on(self, table: Table, position: Position, attempt: Attempt) -> Step:
        context, within = self.context, position.within
        arrivals = self._load_arrivals(table, position, within, attempt) if within else None
        with context.sheet(context.config.spreadsheet_of(table.source), attempt) as session:
            archives = Archives(TableTab.load(context.config, context.db, session, table))
            ledger = archives.records.ledger()
            if within is None or arrivals is None:
                position.within = self._begin(archives, ledger, table)
                return Step(cursor_of(position))
            if ledger.move and not self.dry_run:
                moving.advance(archives, ledger, ledger.move)
                self._note_outcome(within, ledger, archives.records.ledger(), table)
                return Step(cursor_of(position))
            if not self.dry_run:
                within.months = Counter(ledger.moved) - Counter(within.earlier)
                self._give_way_to_readers()
            if within.in_use:
                if not self._report_doubles(archives, within.in_use.pop(0), attempt):
                    return Step(cursor_of(position))
            elif within.unknown:
                self._adopt(archives, within)
                return Step(cursor_of(position))
            elif self._look_further(archives, arrivals, within, attempt):
                return Step(cursor_of(position))
        return self._next_tab(table, position, attempt)

    def _begin(self, archives: Archives, ledger: Ledger, table: Table) -> TabPosition:
        """Fix the day before which rows move. Summaries then reread what people may have edited."""
        today = times.local_day(self.context.now(), archives.live.maker.zone)
        this_month = periods.start(today, "month")
        before = periods.shifted(this_month, "month", -_settings(table).keep_months)
        if not self.dry_run:
            archives.outdate(archives.spreadsheets)
        zone = archives.live.session.read_layout().time_zone
        unknown = [one for one in _settings(table).to if one not in archives.spreadsheets]
        return TabPosition(
            before=before,
            zone=zone,
            earlier=ledger.moved,
            in_use=archives.spreadsheets,
            unknown=unknown,
        )

    def _report_doubles(self, archives: Archives, spreadsheet: str, attempt: Attempt) -> bool:
        """List the live rows that an archive has too, and return whether there are any.

        The tab's rows must then stay, since a move would put those in the archives twice.
        """
        ids = find_doubles(archives, spreadsheet)[:MAX_DOUBLES]
        items = [doubled(archives.live.label, row_id, spreadsheet) for row_id in ids]
        self.context.report(self.name, attempt).add(items)
        return bool(items)

    def _adopt(self, archives: Archives, within: TabPosition) -> None:
        """Look at the next rows of an archive that no move has written."""
        row = adopt_block(archives, within.unknown[0], within.row, dry_run=self.dry_run)
        within.row = row or 0
        if row is None:
            del within.unknown[0]

    def _load_arrivals(
        self, table: Table, position: Position, within: TabPosition, attempt: Attempt
    ) -> Arrivals:
        """Read the tab's registers, once for a run and with no lease held."""
        name = (attempt.run, position.tab)
        if name not in self._arrivals:
            config = self.context.config
            spreadsheet = config.spreadsheet_of(table.source)
            registers = []
            for sharing in config.sharing_tab_with(table):
                registers.append(Register(self.context.db, spreadsheet, sharing.name))
            self._arrivals.clear()
            zone = times.zone_named(within.zone)
            self._arrivals[name] = Arrivals(registers, within.before, zone)
        return self._arrivals[name]

    def _give_way_to_readers(self) -> None:
        """Raise Wait while a job runs that goes through the rows, and would miss one that moved."""
        for name, job in kinds.configured(self.context.config).items():
            if job.kind.needs_still_rows:
                saved = self.context.checkpoints.read(name).state
                if saved.running:
                    raise Wait(f"waiting for {name}", saved.not_before)

    def _look_further(
        self, archives: Archives, arrivals: Arrivals, within: TabPosition, attempt: Attempt
    ) -> bool:
        """Deal with the next block of rows. Return False if there are no more."""
        reader = self._reader(archives.live)
        if reader is None:
            return False
        if within.row >= reader.tab.row_count:
            if self.dry_run:
                self._require_room(archives, reader, sum(within.months.values()))
                return False
            if not within.has_met_any or within.passes + 1 == MAX_PASSES:
                return False
            _start_next_pass(within, archives.live.label)
        # The holding tab needs room too, however full the spreadsheet is.
        room = self._limits.cells - reader.session.read_layout().cells
        most = min(within.most, room // reader.tab.column_count)
        pushes = self._pushes_of(archives.live, attempt)
        chooser = Chooser(archives, reader, arrivals, within.before, pushes)
        block = chooser.next_block(within.row, most)
        self.context.report(self.name, attempt).add(block.staying)
        if self.dry_run:
            months = Counter(row.month for row in block.rows.values())
            months.update(block.namesakes if archives.live.is_shared else [])
            within.months = Counter(within.months) + months
        elif block.rows:
            block.end = self._copy(archives, reader, block, within)
        within.row = block.end
        return True

    def _pushes_of(self, live: TableTab, attempt: Attempt) -> dict[str, UnsentRows]:
        """Return, for each push of the tab, what tells the rows that it has yet to send."""
        config = self.context.config
        pushes = {}
        for name, push in config.pushes.items():
            spreadsheet = config.spreadsheet_for(push.tab, push.spreadsheet)
            if spreadsheet == live.spreadsheet and push.tab.casefold() == live.label.casefold():
                pushes[name] = UnsentRows(self.context, name, attempt.run)
        return pushes

    def _reader(self, live: TableTab) -> TabReader | None:
        """Return a reader of the tab if it has ids. A real run tags any column that has no tag."""
        wanted = list(dict.fromkeys(field for table in live.tables for field in table.all_fields))
        reader = live.reader(wanted)
        if reader is None or ID not in reader.columns:
            return None
        if self.dry_run:
            return reader
        return live.reader_with(field for field in wanted if field.key in reader.columns)

    def _copy(
        self, archives: Archives, reader: TabReader, block: Block, within: TabPosition
    ) -> int:
        """Open the block's move, and return the row from which to go on."""
        listed = _settings(archives.live.opened_for).to
        copier = Copier(archives, reader.tab.sheet_id, self._limits)
        move = copier.copy(block, listed[within.first_archive :])
        within.first_archive = listed.index(move.archive)
        within.has_met_any = True
        left = [row.number for row_id, row in block.rows.items() if row_id not in move.rows]
        return min(left, default=block.end)

    def _note_outcome(self, within: TabPosition, old: Ledger, new: Ledger, table: Table) -> None:
        """Follow the rows up as some are deleted. After a refusal, try fewer, down to one."""
        deleted = sum(new.moved.values()) - sum(old.moved.values())
        within.row = max(within.row - deleted, 0)
        within.has_met_any = True
        if new.move or new.refusal is None or old.move is None:
            return
        if len(old.move.rows) == 1:
            fix = (
                f'Sheets refuses to take old rows out of the tab "{table.label}". Remove any '
                "filter or protection from it. If the spreadsheet is full, delete some unused "
                "rows. Then run: sheethook archive"
            )
            raise NeedsPerson("archive_refused", fix, new.refusal)
        within.most = max(len(old.move.rows) // 8, 1)
        within.row = 0

    def _require_room(self, archives: Archives, reader: TabReader, rows: int) -> None:
        """Raise NeedsPerson unless the archives can be opened, and would take so many rows."""
        copier = Copier(archives, reader.tab.sheet_id, self._limits)
        columns = max(len(reader.header), len(set(reader.tab.tags.values())))
        for spreadsheet in _settings(archives.live.opened_for).to:
            if rows > 0:
                with archives.visit(spreadsheet, to_change=False) as archive:
                    rows -= max(copier.room(archive, columns), 0)
        if rows > 0:
            raise no_room(archives.live.label)

    def _next_tab(self, table: Table, position: Position, attempt: Attempt) -> Step:
        """Report how many rows of each month have moved, and go on to the next tab."""
        months = position.within.months if position.within else {}
        items = []
        for month, count in sorted(months.items()):
            name = periods.name(month, "month")
            kind = "to move" if self.dry_run else "moved"
            detail = counted(count, "rows")
            items.append(Item(kind=kind, tab=table.label, id=name, detail=detail))
        self.context.report(self.name, attempt).add(items)
        following = Position(tab=position.tab + 1, problem=position.problem)
        return Step(cursor_of(following), {"rows": sum(months.values())})

    def _conclude(self, position: Position, attempt: Attempt) -> Step:
        """Start the jobs that follow it, and end the run."""
        config, control = self.context.config, self.context.control
        self._arrivals.clear()
        if not self.dry_run:
            for summary in config.summaries:
                control.restart(kinds.summary_job(summary))
            for spreadsheet in config.all_spreadsheets:
                control.start(kinds.inspection_job(spreadsheet))
        if position.problem:
            return Step(None, problem=NeedsPerson(*position.problem))
        counts = self.context.report(self.name, attempt).counts()
        for kind, (cause, why) in _PROBLEMS.items():
            if counts[kind]:
                fix = f"{why} To see which rows, run: sheethook jobs report {self.name}"
                return Step(None, problem=NeedsPerson(cause, fix))
        return Step(None)


def _start_next_pass(within: TabPosition, label: str) -> None:
    """Go back to the top of the tab. Raise NeedsPerson if that has stopped getting anywhere."""
    moved = sum(within.months.values())
    within.fruitless = within.fruitless + 1 if moved == within.moved_before else 0
    if within.fruitless == MAX_FRUITLESS:
        fix = (
            f'Some old rows of the tab "{label}" stay there, since they or their copies kept '
            "changing. If a script edits that tab or its archive, pause it, and run: "
            "sheethook archive"
        )
        raise NeedsPerson("archive_unsettled", fix)
    within.row = 0
    within.passes += 1
    within.moved_before = moved
    within.has_met_any = False


def _settings(table: Table) -> ArchiveSettings:
    assert table.archive is not None
    return table.archive
