"""Compares the sheet with the sales that were sent, which it adds up without the product's help."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile
from json import loads
from typing import Any, NamedTuple

from sheethook.local.demo.shop import SPREADSHEET, Sale, Webhook
from sheethook.local.sheets.service import Sheets

# The summaries of shop.toml.
HEADLINES, MONTHS, PRODUCTS = "All time", "By month", "By product"


class Row(NamedTuple):
    """The cells of a row that must be as they were sent."""

    id: str
    revenue: float
    note: str


class Place(NamedTuple):
    """Where a figure is on the dashboard. A headline has no label."""

    summary: str
    label: str
    header: str


Figures = dict[Place, str]  # as the dashboard's reader sees them


def rows_sent(webhooks: Sequence[Webhook]) -> Counter[Row]:
    """Return the rows that the tab Sales must hold."""
    return Counter(Row(hook.row_id, hook.sale.revenue / 100, hook.sale.note) for hook in webhooks)


def rows_shown(sheets: Sheets) -> Counter[Row]:
    """Return the rows that the tab Sales holds. A note that ran as a formula gives its result."""
    header, *records = _values(sheets, "Sales", "UNFORMATTED_VALUE")
    rows: Counter[Row] = Counter()
    for record in records:
        cells = dict(zip(header, record, strict=False))
        rows[Row(cells.get("ID", ""), cells.get("Revenue", 0), cells.get("Note", ""))] += 1
    return rows


def figures_sent(sales: Sequence[Sale]) -> Figures:
    """Return each figure that the dashboard must show."""
    groups: dict[tuple[str, str], list[Sale]] = defaultdict(list)
    for sale in sales:
        groups[HEADLINES, ""].append(sale)
        groups[MONTHS, f"{sale.at:%Y-%m}"].append(sale)
        groups[MONTHS, "Total"].append(sale)
        groups[PRODUCTS, sale.product.name].append(sale)
        groups[PRODUCTS, "Total"].append(sale)
    figures = {}
    for (summary, label), members in groups.items():
        for header, text in _totals(summary, members).items():
            figures[Place(summary, label, header)] = text
    return figures


def _totals(summary: str, sales: Sequence[Sale]) -> dict[str, str]:
    """Return the figures that a summary gives for these sales, by header."""
    revenue = sum(sale.revenue for sale in sales)
    margin = sum(sale.margin for sale in sales)
    totals = {"Revenue": _dollars(revenue), "Margin": _dollars(margin)}
    if summary == PRODUCTS:
        totals["Sold"] = str(sum(sale.quantity for sale in sales))
    else:
        totals["Sales"] = str(len(sales))
    if summary == HEADLINES:
        totals["Average sale"] = _dollars(revenue / len(sales))
    return totals


def _dollars(cents: float) -> str:
    return f"${cents / 100:,.2f}"


def figures_shown(sheets: Sheets) -> Figures:
    """Return each figure on the dashboard."""
    rows = _values(sheets, "Dashboard", "FORMATTED_VALUE")
    figures = {}
    for number, row in enumerate(rows):
        if HEADLINES in row:  # the captions, which are under the figures and their headers
            for header, text in zip(rows[number - 2], rows[number - 1], strict=False):
                figures[Place(HEADLINES, "", header)] = text
        elif row in ([MONTHS], [PRODUCTS]):
            headers, *lines = takewhile(bool, rows[number + 1 :])
            for label, *texts in lines:
                for header, text in zip(headers[1:], texts, strict=False):
                    figures[Place(row[0], label, header)] = text
    return figures


def differences(sent: Figures, shown: Figures) -> list[str]:
    """Return a sentence for each figure that is wrong, is missing, or should not be there."""
    sentences = []
    for place in sent | shown:
        if sent.get(place) != shown.get(place):
            name = ", ".join(filter(None, place))
            is_shown, is_sent = shown.get(place, "nothing"), sent.get(place, "nothing")
            sentences.append(f"{name} shows {is_shown}, but the sales come to {is_sent}.")
    return sentences


def _values(sheets: Sheets, tab: str, rendering: str) -> list[list[Any]]:
    """Return a tab's rows, or one empty row if it has none or is not there."""
    url = f"/v4/spreadsheets/{SPREADSHEET}/values/{tab}?valueRenderOption={rendering}"
    _, reply = sheets.handle("GET", url, owner=True)
    rows: list[list[Any]] = loads(reply).get("values", [[]])
    return rows
