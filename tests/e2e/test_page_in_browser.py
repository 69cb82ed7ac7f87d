"""The page of `sheethook dev`, in Chromium. The tests share one browser and one stack."""

import json
import re
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug import Response
from werkzeug.serving import make_server

from sheethook.local.page import document
from sheethook.local.page.document import Note
from tests.support.browser import MARKUP, OTHER_NAME, QUIET
from tests.support.processes import Dev, eventually, http
from tests.support.sheets_client import Client, add_tab, text, write
from tests.support.world import SECRET

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
expect.set_options(timeout=60_000)

SETTINGS = """
spreadsheet = "book"
tuning = { window_seconds = 0.2 }

[sources.shop]
provider = "token"
secret_env = "SECRET"
id = "id"

[sources.stripe]
provider = "stripe"
secret_env = "SECRET"

[sources.contact]
provider = "form"
origins = ["SITE"]

[summaries.Sales]
tab = "Orders"
by = "Item"
chart = true
values.Total = "sum(Amount)"

[tables.Payments]
source = "stripe"
columns.Email = "data.object.billing_details.email"

[tables.Messages]
source = "contact"
columns.Name = "name"

[tables.Stock]
source = "shop"
where = "type == 'stock'"
key = "sku"
version = "received_at()"
columns.SKU = "sku"
columns.Cost = { lookup = "Prices", match = { SKU = "SKU" }, take = "Cost", type = "number" }

[tables.Orders]
source = "shop"
where = "type == 'order'"

[tables.Orders.columns]
Item = { from = "item", width = 150 }
Amount = { from = "amount", type = "number", format = "$#,##0.00" }
"""


@pytest.fixture(scope="module")
def site():
    """The address of another site on this computer, with a blank page."""
    server = make_server("127.0.0.1", 0, Response("<body>", mimetype="text/html"), threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


@pytest.fixture(scope="module")
def dev(tmp_path_factory, site):
    folder = tmp_path_factory.mktemp("page")
    (folder / "sheethook.toml").write_text(SETTINGS.replace("SITE", site))
    with Dev(folder, "--sheets-quota", "0") as stack:
        yield stack


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def window(browser):
    """A blank window. No script in it may fail."""
    window = browser.new_page(viewport={"width": 1400, "height": 800})
    failures = []
    window.on("pageerror", lambda error: failures.append(error.message))
    yield window
    window.close()
    assert failures == []


@pytest.fixture
def page(window, dev):
    """The page, which may ask nothing of any other address, and may break no rule of its policy."""
    address = f"http://127.0.0.1:{dev.port + 1}/"
    asked, said = [], []
    window.on("request", lambda request: asked.append(request.url))
    window.on("console", lambda message: said.append(message.text))
    window.goto(address)
    yield window
    assert [url for url in asked if not url.startswith(address)] == []
    assert [line for line in said if "Content Security Policy" in line] == []


def choose(page, name):
    page.get_by_role("tab", name=name, exact=name != "Problems").click()


def cell(page, a1):
    return page.locator(f"#cell-{int(a1[1:]) - 1}-{ord(a1[0]) - ord('A')}")


def open_tab(page, title, first_cell):
    choose(page, title)
    expect(cell(page, "A1")).to_have_text(first_cell)


def type_row(page, first, second):
    page.keyboard.type(first)
    page.keyboard.press("Tab")
    page.keyboard.type(f"{second}\n")


def event(page, event_id):
    return page.locator("#event-list > details", has=page.get_by_text(event_id, exact=True))


def order(dev, event_id, **fields):
    assert dev.post({"id": event_id, "type": "order", "item": "Mug", "amount": 5} | fields).ok


def test_a_price_list_is_typed_into_a_new_tab_and_a_preview_looks_in_it(page, dev):
    expect(page.locator("#connection")).to_have_text("Live")
    page.get_by_label("Add a tab").click()
    page.keyboard.type("Prices\n")
    expect(page.locator("#cell-name")).to_have_text("A1")
    type_row(page, "SKU", "Cost")
    type_row(page, "MUG", "=2+2.5")
    expect(cell(page, "B2")).to_have_text("4.5")
    assert dev.person.grid("Prices", "FORMULA") == [["SKU", "Cost"], ["MUG", "=2+2.5"]]

    choose(page, "Try a payload")
    page.get_by_label("Payload").fill('{"id": "s1", "type": "stock", "sku": "MUG"}')
    expect(page.locator("#preview tr", has_text="Cost")).to_have_text("Cost4.5")
    expect(page.locator("#preview")).to_contain_text("No row in Orders: where")

    page.reload()
    expect(cell(page, "B2")).to_have_text("4.5")
    choose(page, "Try a payload")
    expect(page.locator("#preview tr", has_text="Cost")).to_have_text("Cost4.5")


def test_cells_are_pasted_cleared_and_ticked(page, dev):
    dev.person.make_tab("Leads", ["Name"])
    open_tab(page, "Leads", "Name")
    cell(page, "A2").click()
    paste = """(editor, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", text);
        editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }"""
    page.locator("#editor").evaluate(paste, "Ann\nBo\nCy\n")
    cell(page, "A4").get_by_text("Cy").click()
    page.keyboard.press("Delete")
    cell(page, "B2").click()
    page.get_by_role("button", name="Checkboxes").click()
    cell(page, "B3").get_by_role("checkbox").click()
    eventually(lambda: dev.person.grid("Leads") == [["Name"], ["Ann", False], ["Bo", True]])
    expect(cell(page, "B3").get_by_role("checkbox")).to_be_checked()


def test_the_keyboard_moves_amends_and_cuts_as_in_a_spreadsheet(page, dev):
    dev.person.make_tab("Keys", ["Name"])
    open_tab(page, "Keys", "Name")
    cell(page, "A2").click()
    for key in ["a", "ArrowRight", "b", "ArrowLeft", "F2", "ArrowLeft", "c", "Enter"]:
        page.keyboard.press(key)
    eventually(lambda: dev.person.grid("Keys") == [["Name"], ["ca", "b"]])
    cell(page, "B2").click()
    for key in ["Control+x", "ArrowDown", "Control+v", "PageDown"]:
        page.keyboard.press(key)
    eventually(lambda: dev.person.grid("Keys") == [["Name"], ["ca"], ["", "b"]])
    expect(page.locator("#cell-name")).to_have_text("B23")


def test_a_narrow_window_has_every_button_in_sight(page):
    page.set_viewport_size({"width": 360, "height": 740})
    expect(page.get_by_role("button", name="Last row")).to_be_in_viewport(ratio=1)


def test_what_is_being_typed_outlasts_a_refresh_and_a_clash(page, dev):
    dev.person.make_tab("Notes", ["Note"])
    open_tab(page, "Notes", "Note")
    cell(page, "A2").click()
    page.keyboard.type("half a")
    dev.person.type("Notes", "A2", ["theirs", "beside"])
    expect(cell(page, "B2")).to_have_text("beside")
    page.keyboard.type(" thought\n")
    expect(page.get_by_role("alert")).to_contain_text("A2 changed while you were typing")
    expect(page.locator("#editor")).to_have_value("half a thought")
    assert dev.person.grid("Notes")[1] == ["theirs", "beside"]
    page.keyboard.press("Enter")
    eventually(lambda: dev.person.grid("Notes")[1] == ["half a thought", "beside"])


def test_what_is_typed_while_the_stack_is_down_does_not_look_saved(page, dev):
    dev.person.make_tab("Down", ["Note"], ["old"])
    open_tab(page, "Down", "Note")
    page.route("**/page/*", lambda route: route.abort())
    expect(page.locator("#connection")).to_have_text("Not connected")
    cell(page, "A2").click()
    page.keyboard.type("new\n")
    expect(page.get_by_role("alert")).to_contain_text("Nothing answers")
    expect(page.locator("#editor")).to_have_value("new")
    page.keyboard.press("Escape")
    expect(cell(page, "A2")).to_have_text("old", timeout=5000)
    expect(page.locator("#cell-content")).to_have_text("old")


def test_events_come_newest_first_with_their_rows_or_why_they_have_none(page, dev):
    order(dev, "o1", amount=1234.5)
    assert dev.post({"id": "p1", "type": "ping"}).ok
    expect(event(page, "p1")).to_contain_text("where: type == 'order' is false")
    expect(page.locator("#event-list summary code").first).to_have_text("p1")
    event(page, "o1").click()
    expect(event(page, "o1").locator("tr", has_text="Amount")).to_have_text("Amount$1,234.50")
    expect(event(page, "o1").locator("pre")).to_contain_text('"amount": 1234.5')
    order(dev, "o2")
    expect(event(page, "o2")).to_contain_text("In Orders")
    event(page, "o1").get_by_role("button", name="Show row").click()  # so it has stayed open
    expect(page.locator("#cell-content")).to_have_text("o1")
    assert cell(page, "B1").bounding_box()["width"] == 150


def test_a_sample_is_previewed_and_sent_and_a_fields_line_makes_a_column(page, dev):
    choose(page, "Try a payload")
    page.get_by_label("Source").select_option("stripe")
    page.get_by_role("button", name="Use a sample").click()
    expect(page.locator("#preview tr", has_text="Email")).to_contain_text("@")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#answer")).to_contain_text("It is stored.")
    eventually(lambda: "Payments" in dev.person.tabs() and dev.person.rows("Payments"))
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#answer")).to_contain_text("It had come before")

    page.get_by_label("Source").select_option("shop")
    page.get_by_label("Payload").fill('{"no": "id"}')
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#answer .bad")).to_contain_text("It is held.")
    page.get_by_label("Payload").fill("{")
    expect(page.locator("#preview")).to_contain_text("would be answered with 400")
    page.get_by_label("Payload").fill('{"id": "t", "type": "order", "amount": 5, "city": "Oslo"}')
    expect(page.locator("#preview tr", has_text="Amount")).to_have_text("Amount$5.00")
    page.get_by_role("button", name="Oslo").click()
    line = page.locator(".column-lines .line", has_text="[tables.Orders.columns]").locator("code")
    settings = dev.log.with_name("sheethook.toml")
    good = settings.read_text() + line.inner_text() + "\n"
    settings.write_text(good)
    expect(page.locator("#preview tr", has_text="City")).to_have_text("CityOslo")

    settings.write_text(good + 'Broken = "a["\n')
    expect(page.locator(".note.bad")).to_contain_text(f":{len(good.splitlines()) + 1}")
    settings.write_text(good)
    expect(page.locator(".note.bad")).to_have_count(0)


def test_a_job_is_run_by_its_button_and_its_chart_is_drawn(page, dev):
    order(dev, "o3", item="Teapot", amount=40)
    expect(event(page, "o3")).to_contain_text("In Orders")
    choose(page, "Jobs")
    page.get_by_label("Run summary:Sales").click()
    expect(page.locator("#jobs .item", has_text="summary:Sales")).to_contain_text("succeeded")
    counts = re.compile(r"rows: \d+ · groups: \d+")  # in the order in which commands print them
    expect(page.locator("#jobs .item", has_text="summary:Sales")).to_contain_text(
        counts, timeout=5000
    )
    open_tab(page, "Sales", "Item")
    expect(page.locator("#blocks")).to_contain_text("Teapot")
    drawn = """canvas => {
        const { labels, datasets } = Chart.getChart(canvas).data;
        return datasets[0].data[labels.indexOf("Teapot")];
    }"""
    assert page.get_by_role("img", name="Total").evaluate(drawn) == 40


def test_a_held_event_shows_why_and_is_a_problem(page, dev):
    assert dev.post({"id": "h1", "type": "stock"}).ok
    expect(event(page, "h1")).to_contain_text("held")
    expect(event(page, "h1")).to_contain_text("key")
    choose(page, "Problems")
    expect(page.locator("#problems")).to_contain_text("sheethook events --state held")
    expect(page.locator("#problem-count")).to_be_visible()


def test_a_problem_shows_with_its_fix_until_it_is_mended(page, dev):
    def run_and_look():
        choose(page, "Jobs")
        page.get_by_label("Run reconcile").click()
        choose(page, "Problems")

    order(dev, "o4")
    expect(event(page, "o4")).to_contain_text("In Orders")
    dev.share(False)
    try:
        run_and_look()
        expect(page.locator("#problems")).to_contain_text("as an Editor")
    finally:
        dev.share(True)
    run_and_look()
    expect(page.locator("#problems")).not_to_contain_text("as an Editor")


def test_users_text_stays_text(page, dev):
    dev.person.make_tab(MARKUP, [MARKUP])
    dev.person.set_note(MARKUP, 0, 0, MARKUP)
    assert dev.post({"id": MARKUP, "type": "order", "item": MARKUP, MARKUP: MARKUP}).ok
    open_tab(page, MARKUP, MARKUP)
    cell(page, "A1").click()
    expect(page.locator("#cell-note")).to_have_text(MARKUP)
    event(page, MARKUP).click()
    expect(event(page, MARKUP).locator("tr", has_text="Item")).to_have_text(f"Item{MARKUP}")
    event(page, MARKUP).locator("button.field").last.click()
    event(page, MARKUP).get_by_role("button", name="Try this payload").click()
    expect(page.locator("#preview")).to_contain_text(MARKUP)
    assert (page.locator("img, b").count(), page.title()) == (0, "sheethook")
    parse = "html => { try { document.body.innerHTML = html } catch (error) { return error.name } }"
    assert page.evaluate(parse, MARKUP) == "TypeError"


def test_a_tab_of_fifty_thousand_rows_draws_only_those_in_sight(page, dev):
    dev.person.make_tab("Long", *([f"row {number}", number] for number in range(1, 50_001)))
    open_tab(page, "Long", "row 1")
    page.get_by_role("button", name="Last row").click()
    expect(cell(page, "A50000")).to_be_in_viewport()
    place = cell(page, "A50000").bounding_box()["y"]
    page.keyboard.type("the end\n")
    dev.person.type("Long", "B49999", ["changed"])
    expect(cell(page, "B49999")).to_have_text("changed")
    eventually(lambda: dev.person.call("GET", "/values/Long!A50000")["values"] == [["the end"]])
    assert cell(page, "A50000").bounding_box()["y"] == place
    assert page.get_by_role("row").count() < 250


def test_another_site_can_neither_read_nor_act_but_its_form_is_received(window, dev, site):
    sheets, worker = (f"http://127.0.0.1:{dev.port + offset}" for offset in (1, 2))
    new_tab = {"requests": [{"addSheet": {"properties": {"title": "Theirs"}}}]}
    calls = [
        ("GET", f"{sheets}/", None),
        ("GET", f"{sheets}/v4/spreadsheets/book", None),
        ("GET", f"{sheets}/drive/v3/files/book", None),
        ("POST", f"{sheets}/v4/spreadsheets/book:batchUpdate", json.dumps(new_tab)),
        ("POST", f"{sheets}/page/tab", '{"book": "book", "title": "Theirs"}'),
        ("POST", f"{worker}/", '{"job": "reconcile"}'),
    ]
    call = "([method, url, body]) => fetch(url, { method, body, mode: 'no-cors' }).catch(() => 0)"
    for address in (site, site.replace("127.0.0.1", OTHER_NAME)):
        window.goto(address)
        for method, url, body in calls:
            with window.expect_response(url) as reply:
                window.evaluate(call, [method, url, body])
            assert reply.value.status == 403
    assert "Theirs" not in dev.person.tabs()
    reach = "url => fetch(url, { mode: 'no-cors' }).then(() => true, () => false)"
    assert not window.evaluate(reach, f"http://127.0.0.1:{dev.port + 3}/")  # which is gRPC

    window.goto(site)
    post = """url => fetch(url, { method: "POST", body: new URLSearchParams({ name: "Ann" }) })
        .then(reply => reply.status)"""
    assert window.evaluate(post, f"{dev.url}/hooks/contact") == 200
    window.evaluate("url => { location = url }", sheets)  # a link to the page works
    expect(window.locator("#connection")).to_have_text("Live")


def test_another_host_name_reaches_only_the_receiver(window, dev):
    for offset in (1, 2):
        assert window.goto(f"http://{OTHER_NAME}:{dev.port + offset}/").status == 403
    tunnel = {"Host": "tunnel.example", "X-Forwarded-Proto": "https"}
    url = f"{dev.url}/hooks/shop?token={SECRET}"
    assert http.post(url, json={"id": "far"}, headers=tunnel, timeout=30).json()["accepted"] == 1


def test_a_saved_copy_shows_its_note_and_cells_and_asks_for_nothing(window, tmp_path):
    api = Client()
    ending = "</script><!--" + MARKUP
    api.batch(add_tab(MARKUP), write(0, 0, [text(ending)]))
    path = tmp_path / "saved.html"
    path.write_text(document.saved(api.sheets, [Note("Survived", [MARKUP])]), encoding="utf-8")
    asked = []
    window.on("request", lambda request: asked.append(request.url))
    window.goto(path.as_uri())
    expect(window.locator(".note li")).to_have_text(MARKUP)
    cell(window, "A1").click()
    window.keyboard.type("no\n")
    expect(cell(window, "A1")).to_have_text(ending)
    expect(window.get_by_role("tab", name="Events")).to_be_hidden()
    assert (asked, window.locator("img, b").count()) == ([path.as_uri()], 0)


def test_a_mistake_in_the_saved_file_shows_with_its_line_until_it_is_mended(page, dev):
    file = dev.log.with_name("sheethook.toml")
    good = file.read_text()
    notes = page.locator("#notes")
    file.write_text(f"{json.dumps(MARKUP)} = 1\n{good}")
    expect(notes).to_contain_text("The last good configuration keeps running.")
    expect(notes).to_contain_text(f"sheethook.toml:1: {MARKUP}: unknown key.")
    order(dev, "despite-the-mistake")
    expect(event(page, "despite-the-mistake")).to_be_visible()

    added = '[sources.new]\nprovider = "stripe"\nsecret_env = "UNSET"\n[tables.New]\nsource = "new"'
    file.write_text(f"{good}\n{added}\n")
    expect(notes).to_contain_text("UNSET is not set, so the source new answers 503.")
    expect(notes).not_to_contain_text("unknown key")
    file.write_text(good)
    expect(notes).to_be_empty()
