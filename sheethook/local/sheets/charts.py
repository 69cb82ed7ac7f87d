"""Basic charts, kept and checked. Their ranges do not follow later moves."""

from sheethook.local.sheets import ranges
from sheethook.local.sheets.errors import Json, Refusal, required, unsupported
from sheethook.local.sheets.model import Area, Call, Tab


def add(call: Call, request: Json) -> Json:
    chart = dict(required(request, "chart"))
    tab = _anchored_tab(call, required(chart, "position"))
    _check(call, required(chart, "spec"))
    taken = {one["chartId"] for other in call.book.tabs for one in other.charts}
    if "chartId" not in chart:
        chart["chartId"] = call.book.new_id(taken)
    if chart["chartId"] in taken:
        raise Refusal(f"An embedded object with id {chart['chartId']} already exists.")
    call.undo.assign(tab, "charts", [*tab.charts, chart])
    return {"chart": chart}


def update(call: Call, request: Json) -> None:
    tab, chart = _find(call, request.get("chartId", 0))
    _check(call, spec := required(request, "spec"))
    call.undo.assign(tab, "charts", [c | {"spec": spec} if c is chart else c for c in tab.charts])


def move(call: Call, request: Json) -> Json:
    tab, chart = _find(call, request.get("objectId", 0))
    if required(request, "fields") != "*":
        raise unsupported("changing a part of a chart's position")
    position = required(request, "newPosition")
    if _anchored_tab(call, position) is not tab:
        raise unsupported("moving a chart to another sheet")
    moved = [one | {"position": position} if one is chart else one for one in tab.charts]
    call.undo.assign(tab, "charts", moved)
    return {"position": position}


def delete(call: Call, request: Json) -> None:
    tab, chart = _find(call, request.get("objectId", 0))
    call.undo.assign(tab, "charts", [other for other in tab.charts if other is not chart])


def _anchored_tab(call: Call, position: Json) -> Tab:
    """Return the tab that a position is in, after checking that it has such a cell."""
    if "overlayPosition" not in position:
        raise unsupported("a chart on a sheet of its own")
    anchor = required(position["overlayPosition"], "anchorCell")
    tab = call.book.tab(anchor.get("sheetId", 0))
    row, column = anchor.get("rowIndex", 0), anchor.get("columnIndex", 0)
    ranges.clip(tab, Area(range(row, row + 1), range(column, column + 1)))
    return tab


def _find(call: Call, chart_id: int) -> tuple[Tab, Json]:
    for tab in call.book.tabs:
        for chart in tab.charts:
            if chart["chartId"] == chart_id:
                return tab, chart
    raise Refusal(f"No embedded object with id: {chart_id}")


def _check(call: Call, spec: Json) -> None:
    if "basicChart" not in spec:
        raise unsupported("this kind of chart")
    basic = spec["basicChart"]
    required(basic, "chartType")
    if not basic.get("series"):  # Sheets is reported to answer this with 500, and not with 400
        raise Refusal("Internal error encountered.", 500)
    if len(basic.get("domains", [])) > 1:
        raise Refusal("Only a single domain is supported.")
    axes = ["BOTTOM_AXIS"] if basic["chartType"] == "BAR" else ["LEFT_AXIS", "RIGHT_AXIS"]
    if any(one.get("targetAxis", axes[0]) not in axes for one in basic["series"]):
        raise Refusal(f"This chart's series may only target {' or '.join(axes)}.")
    data = [
        *(required(d, "domain") for d in basic.get("domains", [])),
        *(required(s, "series") for s in basic["series"]),
    ]
    sources = [required(required(one, "sourceRange"), "sources") for one in data]
    if len(set(map(len, sources))) > 1:
        raise Refusal("The domain and all series must have the same number of source ranges.")
    for source in (source for listed in sources for source in listed):
        tab, area = ranges.from_grid_range(call.book, source)
        if ranges.clip(tab, area) != area or 1 not in map(len, area):
            raise Refusal("A chart's source must be within the grid, and one row or column.")
