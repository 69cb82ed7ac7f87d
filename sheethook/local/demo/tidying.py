"""What the shop's owner would do by hand before showing the spreadsheet to anyone."""

from sheethook.local.sheets.owner import Owner

TABS = ("Dashboard", "Sales", "Products")
DATE_COLUMN = 3  # of the tab Sales, from 0


def tidy(owner: Owner) -> None:
    """Delete the empty first tab, put the other tabs in order, and sort the sales by date."""
    ids = {tab["title"]: tab.get("sheetId", 0) for tab in owner.tabs()}
    if not ids.keys() >= set(TABS):  # the checks will say what is missing
        return
    owner.change({"deleteSheet": {"sheetId": ids["Sheet1"]}})
    for index, title in enumerate(TABS):
        properties = {"sheetId": ids[title], "index": index}
        owner.change({"updateSheetProperties": {"properties": properties, "fields": "index"}})
    sales = {"sheetId": ids["Sales"], "startRowIndex": 1}
    by_date = {"dimensionIndex": DATE_COLUMN, "sortOrder": "ASCENDING"}
    owner.change({"sortRange": {"range": sales, "sortSpecs": [by_date]}})
