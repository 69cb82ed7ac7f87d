"""Chooses a summary's charts: one for each currency, with a series for each group. No I/O."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sheethook.config.summary_plan import SummaryPlan
from sheethook.jobs.summary.result import Result, label_text
from sheethook.store.panels import Chart
from sheethook.values.cells import EMPTY, Cell

MAX_CHARTS = 6
MAX_SERIES = 10
MAX_BARS = 40  # of groups that are not periods
MAX_COLUMN_SERIES = 3  # more than this over time are drawn as lines


class Point(NamedTuple):
    """A figure, and where it is among the summary's rows and headers."""

    cell: Cell
    row: int
    position: int


Series = dict[Cell, Point]  # by the label along the chart's bottom


class ChartKey(NamedTuple):
    """What keeps figures in separate charts."""

    currencies: tuple[str, ...]  # among their labels
    source: tuple[str, ...]  # the fixed codes or the columns that give their value its currency


def charts_of(plan: SummaryPlan, result: Result) -> list[Chart]:
    """Return a summary's charts."""
    values = _charted_values(plan, result)
    along = _along(plan)
    if not values or along is None:
        return []
    found: dict[ChartKey, dict[str, Series]] = {}
    sources = _currency_sources(plan, values)
    for value, labels, point in _points(plan, result, values):
        currencies = []
        names = []
        for place, label in labels.items():
            if plan.groups[place].is_currency:
                currencies.append(label_text(plan.groups[place], label.value))
            elif place != along and label != EMPTY:
                names.append(_name(plan, place, label))
        if len(values) > 1 or not names:
            names.append(value)
        series = found.setdefault(ChartKey(tuple(currencies), sources[value]), {})
        series.setdefault(", ".join(names), {})[labels[along]] = point

    charts = []
    for key, series in list(found.items())[:MAX_CHARTS]:
        shown = [value for value in values if sources[value] == key.source]
        title = _title(plan, shown, along, key.currencies)
        charts.append(_chart(plan, result, along, title, series))
    return charts


def _title(plan: SummaryPlan, values: list[str], along: int, currencies: tuple[str, ...]) -> str:
    """Return what a chart shows, as in "Revenue, Margin by month and Product, USD"."""
    groups = [plan.groups[along].period or plan.groups[along].header]
    for place, group in enumerate(plan.groups):
        if place != along and not group.is_currency:
            groups.append(group.period or group.header)
    subject = f"{', '.join(values)} by {' and '.join(groups)}"
    return ", ".join([subject, *currencies])


def _charted_values(plan: SummaryPlan, result: Result) -> list[str]:
    """Return the values that `chart` names, or else the first, where a chart is usual."""
    settings = plan.settings
    if isinstance(settings.chart, list):
        return list(dict.fromkeys(settings.chart))
    is_asked_for = "chart" in settings.model_fields_set
    is_comparison = settings.sort or settings.top or settings.across
    if settings.chart and (is_asked_for or is_comparison or settings.on or result.is_in_series):
        return [next(iter(settings.values))]
    return []


def _along(plan: SummaryPlan) -> int | None:
    """Return the place of the group that goes along the bottom: the period, or else the first."""
    if plan.time is not None:
        return plan.time
    return next((place for place, group in enumerate(plan.groups) if not group.is_currency), None)


def _currency_sources(plan: SummaryPlan, values: list[str]) -> dict[str, tuple[str, ...]]:
    """Return where each value has its currency from. One with none joins the first that has."""
    sources = {}
    for value in values:
        named: set[str] = set()
        for amount in plan.amounts_of(plan.settings.formulas[value]):
            named |= amount.currency_codes | amount.currency_columns
        sources[value] = tuple(sorted(named))
    first = next(filter(None, sources.values()), ())
    return {value: source or first for value, source in sources.items()}


def _points(
    plan: SummaryPlan, result: Result, values: list[str]
) -> Iterator[tuple[str, dict[int, Cell], Point]]:
    """Yield each figure that is not a total, after its value's name and its labels by place."""
    for position, column in enumerate(result.values, len(result.labels)):
        if column.value not in values:
            continue
        for number, row in enumerate(result.rows):
            if row.kind == "total":
                continue
            labels = dict(zip(plan.down, row.cells, strict=False))
            if plan.across is not None:
                labels[plan.across] = Cell(column.across)
            yield column.value, labels, Point(row.cells[position], number, position)


def _name(plan: SummaryPlan, place: int, label: Cell) -> str:
    if isinstance(label.value, str):
        return label.value
    return label_text(plan.groups[place], label.value)


def _chart(
    plan: SummaryPlan, result: Result, along: int, title: str, series: dict[str, Series]
) -> Chart:
    """Return one chart. Its title says so if there is too much to show."""
    if len(series) > MAX_SERIES:
        title += f" (the largest {MAX_SERIES} of {len(series):,} series)"
        largest = sorted(series, key=lambda name: -_size(series[name]))[:MAX_SERIES]
        series = {name: series[name] for name in largest}
    labels = _labels(series, is_time=along == plan.time)
    if along != plan.time and len(labels) > MAX_BARS:
        title += f" (the first {MAX_BARS} of {len(labels):,})"
        labels = labels[:MAX_BARS]

    data = [[EMPTY, *map(Cell, series)]]
    for label in labels:
        figures = [one[label].cell if label in one else EMPTY for one in series.values()]
        data.append([Cell(_name(plan, along, label)), *figures])
    positions = list(range(1, len(series) + 1))
    is_line = along == plan.time and len(series) > MAX_COLUMN_SERIES
    chart = Chart(title[:200], 0, len(labels), 0, positions, is_line, _percentages(series), data)
    if along == plan.across:
        return chart
    return _from_table(chart, result, plan.down.index(along), labels, series) or chart


def _labels(series: dict[str, Series], *, is_time: bool) -> list[Cell]:
    """Return the labels along the bottom: in order of time, or else in that of the rows."""
    places: dict[Cell, tuple[float, int]] = {}
    for one in series.values():
        for label, point in one.items():
            place = (float(point.row), point.position)
            if is_time:
                day = label.value if isinstance(label.value, float) else math.inf
                place = (day, point.position)
            places[label] = min(place, places.get(label, place))
    return sorted(places, key=places.__getitem__)


def _size(series: Series) -> float:
    numbers = [point.cell.value for point in series.values()]
    return sum(abs(number) for number in numbers if isinstance(number, float))


def _percentages(series: dict[str, Series]) -> list[int]:
    """Return the places of the series that are percentages, if they are among others."""
    places = []
    for place, one in enumerate(series.values()):
        if any("%" in (point.cell.pattern or "") for point in one.values()):
            places.append(place)
    return places if len(places) < len(series) else []


def _from_table(
    chart: Chart, result: Result, x: int, labels: list[Cell], series: dict[str, Series]
) -> Chart | None:
    """Return the chart as one of the summary's own cells, if they lie as a chart needs them.

    That is side by side in one run of rows, and if the series need names, under their headers.
    """
    first = min(point.row for one in series.values() for point in one.values())
    positions = []
    for name, one in series.items():
        rows = [one[label].row for label in labels if label in one]
        position = next(iter(one.values())).position
        if rows != list(range(first, first + len(labels))):
            return None
        if len(series) > 1 and (first or name != result.headers[position]):
            return None
        positions.append(position)
    return replace(chart, first=first, x=x, series=positions, data=[])
