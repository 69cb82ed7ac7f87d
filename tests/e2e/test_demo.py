"""The page that the demo leaves, and the ways in which its verdict can fail."""

import re
import shutil
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import QUIET
from tests.support.processes import sheethook

# With no markers, the reply that the demo loses doubles its rows.
DEMO_WITHOUT_MARKERS = """
from sheethook.cli.app import main
from sheethook.sheet import batch_requests
from sheethook.sheet.sending import BatchSender

BatchSender._look_up = lambda *_: None
batch_requests.marker_requests = lambda *_: []
main()
"""

# Every row is written once, but its margin comes from a wrong cost.
DEMO_WITH_A_WRONG_COST = """
from sheethook.cli.app import main
from sheethook.local.demo import shop

costs = shop.cost_list()
costs[1][1] = "$0.01"
shop.cost_list = lambda: costs
main()
"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_opens_on_the_dashboard_and_tells_what_was_survived(tmp_path):
    done = sheethook(tmp_path, "demo")
    assert (done.returncode, done.stderr) == (0, "")
    assert "58 figures (0 wrong)" in done.stdout
    assert "Every event is in the sheet exactly once" in done.stdout
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page()
        page.goto((tmp_path / "sheethook-demo.html").as_uri())
        expect(page.get_by_role("tab")).to_have_text(["Dashboard", "Sales", "Products"])
        expect(page.locator("#charts canvas")).to_have_count(2)
        expect(page.locator("#grid")).to_contain_text("$15,025.00")
        told = [
            "100 webhooks came twice",
            re.compile(r"refused writes of \d+ and \d+ rows"),
            re.compile(r"broke during a write of \d+ row"),
            "=SUM(A:A) and <b>Fragile</b>",
        ]
        expect(page.locator(".note li")).to_contain_text(told)
        page.get_by_role("tab", name="Sales").click()
        for note in ("=SUM(A:A)", "<b>Fragile</b>"):
            expect(page.locator("#grid")).to_contain_text(note)


def test_the_demo_fails_when_a_row_is_doubled(tmp_path):
    done = sheethook(tmp_path, "-c", DEMO_WITHOUT_MARKERS, "demo", command=sys.executable)
    assert (done.returncode, "FAILED" in done.stdout) == (1, True)
    assert ("1 reply lost" in done.stdout, " 0 extra" in done.stdout) == (True, False)
    assert "The demo failed." in (tmp_path / "sheethook-demo.html").read_text()


def test_the_demo_fails_when_the_dashboard_differs_from_the_sales(tmp_path):
    done = sheethook(tmp_path, "-c", DEMO_WITH_A_WRONG_COST, "demo", command=sys.executable)
    assert (done.returncode, "(0 missing, 0 extra)" in done.stdout) == (1, True)
    assert "FAILED: the dashboard is wrong. All time, Margin shows $9,620.76" in done.stdout


def test_a_page_with_no_folder_is_refused_before_anything_is_sent(tmp_path):
    done = sheethook(tmp_path, "demo", "--page", "nowhere/demo.html")
    assert (done.returncode, "There is no folder nowhere" in done.stderr) == (1, True)
