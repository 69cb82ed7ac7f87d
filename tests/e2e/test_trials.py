"""Each page's "Trying it out" gives the rows and the requests that the page describes."""

import re
import socket

import pytest

from sheethook.config.load import PLACEHOLDER
from tests.support.paths import ROOT
from tests.support.terminal import Terminal

HEADING = "\n## Trying it out\n"
MOCK = "http://127.0.0.1:9000"
# By page: a tab, and some of the cells of each of its rows.
ROWS = {
    "receiving": ("Orders", [{"total": 20}]),
    "polls": ("Tickets", [{"Subject": "Late parcel", "Status": "open"}]),
    "fetches": ("Fees", [{"Fee": 0.59, "Net": 9.41}]),
    "backfill": ("Payments", [{"Amount": 19.99}]),
    "push": ("Leads", [{"CRM id": "c-1", "CRM": "Sent"}]),
    "import": ("Stock", [{"Qty": 12}, {"Qty": 3}]),
    "drive": ("Stock", [{"Qty": 12}, {"Qty": 3}]),
}
# By page: what its mock prints.
HEARD = {"messages": '{"text":', "push": '{"properties":'}


def block(language, text):
    found = re.search(rf"```{language}\n(.*?)```", text, re.S)
    return found[1] if found else None


def aimed_at_the_mock(text):
    """Return the page's configuration, changed as its trial says."""
    text = re.sub(r"https://[\w.-]+", MOCK, text)
    text, count = re.subn(r"^backfill = { ", rf'\g<0>url = "{MOCK}/events", ', text, flags=re.M)
    assert count == text.count("backfill"), "a backfill with no url would call the real sender"
    return text


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def has_cells(rows, wanted):
    if len(rows) != len(wanted):
        return False
    return all(cells.items() <= row.items() for row, cells in zip(rows, wanted, strict=True))


def test_every_trial_is_tried():
    pages = {page.stem for page in ROOT.glob("docs/*.md") if HEADING in page.read_text()}
    assert pages == ROWS.keys() | HEARD.keys()


@pytest.mark.parametrize("name", ROWS | HEARD)
def test_a_trial_gives_what_its_page_says(name, tmp_path):
    page = (ROOT / f"docs/{name}.md").read_text()
    trial = page.partition(HEADING)[2].partition("\n## ")[0]
    starting, *later = re.split(r"^# Once .*", block("sh", trial), flags=re.M)
    with Terminal(tmp_path) as terminal:
        person = terminal.person(PLACEHOLDER)
        configuration = aimed_at_the_mock(block("toml", page))
        (tmp_path / "sheethook.toml").write_text(terminal.with_own_ports(configuration))
        if mock := block("python", trial):
            file = re.search(r"as `(\w+\.py)`", trial)[1]
            (tmp_path / file).write_text(terminal.with_own_ports(mock))

        terminal.paste(starting)
        terminal.wait_for((tmp_path / ".sheethook/stack.json").exists)
        if "9000" in trial:
            terminal.wait_for(lambda: is_listening(terminal.mock_port))
        terminal.paste(later[0])
        for commands in later[1:]:  # these wait for the first row
            terminal.wait_for(lambda: person.rows(ROWS[name][0]))
            terminal.paste(commands)

        if name in ROWS:
            tab, wanted = ROWS[name]
            terminal.wait_for(lambda: has_cells(person.rows(tab), wanted))
        if name in HEARD:
            terminal.wait_for(lambda: f"\n{HEARD[name]}" in terminal.printed)
