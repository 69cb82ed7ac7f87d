"""A chart's place and figures, for Chart.js to draw."""

from typing import NamedTuple

from sheethook.local.page import cells
from sheethook.local.sheets import calculation, display, ranges
from sheethook.local.sheets.errors import Json, Refusal
from sheethook.local.sheets.model import Book

DEFAULT_SIZE = (600, 371)  # pixels, as in Sheets


class Point(NamedTuple):
    """One cell of a chart's source."""

    number: float | None
    text: str


def described(book: Book, chart: Json) -> Json:
    """Return a basic chart with the values that its sources have now."""
    overlay, basic = chart["position"]["overlayPosition"], chart["spec"]["basicChart"]
    skipped = basic.get("headerCount", 0)
    series = []
    for one in basic["series"]:
        points = _points(book, one["series"])
        series.append(
            {
                "name": points[0].text if skipped and points else "",
                "isOnRight": one.get("targetAxis") == "RIGHT_AXIS",
                "numbers": [point.number for point in points[skipped:]],
                "texts": [point.text for point in points[skipped:]],
            }
        )
    labels = [""] * len(series[0]["texts"])
    for domain in basic.get("domains", []):
        labels = [point.text for point in _points(book, domain["domain"])[skipped:]]
    return {
        "title": chart["spec"].get("title", ""),
        "isLine": basic["chartType"] == "LINE",
        "hasLegend": bool(skipped) and basic.get("legendPosition") != "NO_LEGEND",
        "row": overlay["anchorCell"].get("rowIndex", 0),
        "column": overlay["anchorCell"].get("columnIndex", 0),
        "left": overlay.get("offsetXPixels", 0),
        "top": overlay.get("offsetYPixels", 0),
        "width": overlay.get("widthPixels", DEFAULT_SIZE[0]),
        "height": overlay.get("heightPixels", DEFAULT_SIZE[1]),
        "labels": labels,
        "series": series,
    }


def _points(book: Book, data: Json) -> list[Point]:
    """Return the cells of a source, or none if that has gone."""
    try:
        tab, area = ranges.from_grid_range(book, data["sourceRange"]["sources"][0])
        rows, columns = ranges.clip(tab, area)
    except Refusal:
        return []
    points = []
    for column in columns:
        values = calculation.shown(book, tab, column, rows.start, rows.stop)
        for value, style in zip(values, cells.styles(tab, column, rows), strict=True):
            number = value if isinstance(value, int | float) else None
            points.append(Point(number, display.formatted(value, style, book.properties["locale"])))
    return points
