"""The rows of a second keyed table, whose tab is pinned together with that of the first."""

import json


def lead_of(random):
    """Return what an event says of a lead. No deal has these values, so a stray cell shows."""
    said = {"name": f"=l{random.randrange(3)}", "total": random.choice([5.5, 6.5, None])}
    values = {name: value for name, value in said.items() if random.random() < 0.8}
    return {"id": f"l{random.randrange(3)}", **values}


def pins_several_tabs(call):
    """Return whether a write places pins on more than one tab, or checks such pins."""
    tabs = set()
    for request in json.loads(call.request)["requests"]:
        created = request.get("createDeveloperMetadata", {}).get("developerMetadata", {})
        if created.get("metadataKey") == "sheethook1.pin":
            tabs.add(created["location"]["dimensionRange"]["sheetId"])
    return len(tabs) > 1
