"""Keeps a session's layout from one call to the next, and reads it again when it is stale."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from sheethook.clock import Clock
from sheethook.cloud.sheets import Json, Sheets
from sheethook.errors import Moved
from sheethook.sheet import focus
from sheethook.sheet.glimpse import FRESH_SECONDS, KEPT_SECONDS, Glimpse, top_filters
from sheethook.sheet.layout import LAYOUT_AND_FORMATS, LAYOUT_AND_VALUES, LAYOUT_FIELDS, Layout
from sheethook.sheet.new_formats import SpareFormats
from sheethook.sheet.sheet_reader import SheetReader
from sheethook.store.known_tabs import Focus, KnownTab


class LayoutCache:
    """One session's layout. It is of the whole spreadsheet, unless it is narrowed to a focus."""

    def __init__(self, sheets: Sheets, spreadsheet: str, clock: Clock) -> None:
        self._clock = clock
        self._sheets = sheets
        self._spreadsheet = spreadsheet
        self._reader = SheetReader(sheets, spreadsheet)
        self._layout: Layout | None = None
        self._focus: Focus | None = None
        self._spare_rows: dict[int, int] = {}  # by sheet id, where the last write left each
        self.spare_formats: SpareFormats = {}  # as of the last narrow read
        self._to_glimpse: dict[int, list[Json]] = {}  # filters for the next read, by sheet id
        self._is_for_headers = False  # those filters are of top rows, and not for an append
        self._glimpse: Glimpse | None = None
        self._glimpsed_at = 0.0
        self._glimpse_seconds = FRESH_SECONDS  # for which it counts as fresh

    @property
    def glimpse(self) -> Glimpse | None:
        """The values that came with the layout, while they are fresh."""
        is_fresh = self._clock.now() < self._glimpsed_at + self._glimpse_seconds
        return self._glimpse if is_fresh else None

    @property
    def header_glimpse(self) -> Glimpse | None:
        """The glimpse, if it was brought for its headers."""
        return self.glimpse if self._is_for_headers else None

    @property
    def is_narrow(self) -> bool:
        return self._focus is not None

    @property
    def whole(self) -> Layout | None:
        """The layout of the whole spreadsheet, if that is at hand."""
        return None if self._focus else self._layout

    @property
    def size(self) -> tuple[str, int] | None:
        """The spreadsheet's id and its cells, if a layout is at hand."""
        if self._layout is None:
            return None
        if self._focus:
            return self._spreadsheet, focus.cells(self._focus, self._layout)
        return self._spreadsheet, self._layout.cells

    def next_focus(self, known: Sequence[KnownTab]) -> Focus | None:
        """Return the focus for later sessions, if the whole layout is at hand."""
        if whole := self.whole:
            return focus.of(whole, known)
        return None

    def narrow(self, to: Focus, known: Sequence[KnownTab]) -> None:
        """Leave the other tabs out of the layout, unless it has already been read."""
        if to.titles and self._layout is None:
            self._focus = to
            self._spare_rows = {tab.sheet_id: tab.last_row for tab in known}

    def bring_along(self, filters: dict[int, list[Json]]) -> None:
        """Have the next read, if it is narrow, bring a glimpse of these parts of these tabs."""
        if self._layout is None:
            self._to_glimpse = filters
            self._is_for_headers = False

    def bring_headers(self, labels: Iterable[str]) -> None:
        """Have the next read, if it is narrow, bring a glimpse of the top rows of these tabs."""
        if self._focus and self._layout is None:
            self._to_glimpse = top_filters(self._focus, labels)
            self._is_for_headers = True

    @contextmanager
    def keeping_glimpse(self) -> Iterator[None]:
        """Let the glimpse outlast writes that change no header, id or row count."""
        kept = self._glimpse
        yield
        if kept and self._layout and kept.fits(self._layout):
            self._glimpse = kept
            self._glimpse_seconds = KEPT_SECONDS

    def forget(self) -> None:
        """Drop the layout, since the spreadsheet may have changed."""
        self._layout = None
        self._glimpse = None

    def read(self) -> Layout:
        """Return the layout, and read it if it is not at hand."""
        if self._layout is None:
            self._layout = self._read_narrow() or self._reader.layout()
        return self._layout

    def read_for(self, labels: Iterable[str], known: Sequence[KnownTab]) -> Layout:
        """Return a layout in which these labels' tabs can be looked for."""
        for label in labels:
            if self._focus and not focus.covers(self._focus, label, known):
                self.widen()
        return self.read()

    def update(self, requests: list[Json]) -> None:
        """Send one batchUpdate, and keep the layout in its reply."""
        self.forget()
        ranges = focus.ranges(self._focus) if self._focus else []
        reply = self._sheets.update(self._spreadsheet, requests, LAYOUT_FIELDS, ranges)
        self._layout = Layout.parse(reply)
        if self._focus and not focus.holds(self._focus, self._layout):
            self.widen()

    def has_lost_focus(self) -> bool:
        """Return whether a tab of the focus was renamed or deleted, which refuses any update."""
        wanted = self._focus
        if wanted is None:
            return False
        # This read also gives the focus up if rows were deleted, which refuses no update.
        return not focus.is_among(wanted, self.read())

    def _read_narrow(self) -> Layout | None:
        """Return the layout of the focus. Give the focus up if its tabs are not as they were."""
        if self._focus:
            with suppress(Moved):  # one of them was deleted, or many of its rows were
                layout = self._read_with_glimpse(self._focus) or self._read_plain(self._focus)
                if focus.holds(self._focus, layout):
                    return layout
        self.widen()
        return None

    def _read_plain(self, wanted: Focus) -> Layout:
        reply = self._reader.parts(LAYOUT_AND_FORMATS, focus.filters(wanted, self._spare_rows))
        layout = Layout.parse(reply)
        self.spare_formats = focus.spare_formats(reply, layout, self._spare_rows)
        return layout

    def _read_with_glimpse(self, wanted: Focus) -> Layout | None:
        """Return the layout and keep its glimpse, if one was asked for and Sheets can give it."""
        chosen, self._to_glimpse = self._to_glimpse, {}
        if not chosen:
            return None
        filters = focus.filters_with(wanted, chosen)
        try:
            reply = self._reader.parts(LAYOUT_AND_VALUES, filters)
        except Moved:  # with rows or columns deleted, a filter starts past the tab's edge
            return None
        layout = Layout.parse(reply)
        if focus.holds(wanted, layout):
            with_spare_row = [] if self._is_for_headers else list(chosen)
            spare_rows = {sheet_id: self._spare_rows[sheet_id] for sheet_id in with_spare_row}
            self.spare_formats = focus.spare_formats(reply, layout, spare_rows)
            self._glimpse = Glimpse.parse(reply, layout, filters)
            self._glimpsed_at = self._clock.now()
            self._glimpse_seconds = FRESH_SECONDS
        return layout

    def widen(self) -> None:
        """Give up the focus, if there is one, so that the layout has every tab from now on."""
        if self._focus:
            self._focus = None
            self.forget()
