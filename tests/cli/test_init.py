"""init writes a configuration that works as it stands."""

import json
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sheethook.cli.app import app
from sheethook.ops import samples
from sheethook.ops.ready_made import STARTERS
from sheethook.senders.catalog import PROVIDERS
from tests.support.paths import SHARED, needs_shared
from tests.support.sales import world_of
from tests.support.world import SECRET, World, counts


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SHEETHOOK_CONFIG", raising=False)


def run(*arguments, **options):
    return CliRunner().invoke(app, arguments, **options)


def row_from(sample, *options):
    """The row that a sample makes, under the configuration that was drawn from it."""
    done = run("init", "-", "--spreadsheet", "book", "--force", *options, input=sample)
    assert done.exit_code == 0, done.output
    world = World(Path("sheethook.toml").read_text(encoding="utf-8"))
    world.environ["EVENTS_SECRET"] = SECRET
    assert counts(world.post(sample, "events", headers={"X-Id": "1"})) == {"accepted": 1}
    world.run()
    [row] = world.person.rows("Events", "FORMATTED_VALUE")
    return row


@pytest.mark.parametrize("provider", PROVIDERS)
def test_each_providers_configuration_makes_a_row_of_its_sample(provider):
    assert run("init", provider, "--name", "my-shop").exit_code == 0
    [event] = json.loads(run("preview", "my-shop", "--json").stdout)["events"]
    [row] = event["rows"]
    assert (event["held"], row["notes"]) == ([], {})
    assert len([value for value in row["cells"].values() if value is not None]) >= 3


@pytest.mark.parametrize(
    ("provider", "headers"),
    [
        ("calendly", {"Start", "Name", "Email"}),
        ("meta", {"value.leadgen_id", "value.form_id"}),
        ("github", {"Repository", "Sender", "Title"}),
    ],
)
def test_a_sample_has_what_its_sender_is_used_for(provider, headers):
    run("init", provider)
    [event] = json.loads(run("preview", provider, "--json").stdout)["events"]
    cells = event["rows"][0]["cells"]
    assert headers <= {header for header, value in cells.items() if value}


def test_a_cancelled_calendly_booking_keeps_its_one_row():
    run("init", "calendly")
    world = world_of(Path("sheethook.toml").read_text())
    booked = json.loads(samples.sample(world.config.sources["calendly"], "e1", 1_800_000_000).body)
    cancelled = {"event": "invitee.canceled", "payload": booked["payload"] | {"status": "canceled"}}
    for event in (cancelled, booked):
        world.post(event, "calendly")
        world.run()
    assert [row["Status"] for row in world.person.rows("Bookings")] == ["canceled"]


def test_a_sample_gives_a_column_for_each_field_and_finds_the_id_and_the_times():
    sample = {
        "id": 7,
        "eventId": "e1",
        "ID": "x",
        "paid_at": 1782907200,
        "phone": 1782907200,
        "order": {"placed": "2026-07-01T12:00:00Z", "ship-to": "Zoë", "a.b": [1], "true": 0},
        'say "hi"\n': "`x`",
    }
    assert row_from(json.dumps([sample]).encode()) == {
        "ID": "e1",
        "Received": "2027-01-15 08:00:00",
        "id": "7",
        "ID_": "x",
        "paid_at": "2026-07-01 12:00:00",
        "phone": "1782907200",
        "order.placed": "2026-07-01 12:00:00",
        "order.ship-to": "Zoë",
        "order.a.b": "[1]",
        "order.true": "0",
        'say "hi"': "`x`",
    }


@pytest.mark.slow
@needs_shared
def test_public_payloads_each_give_a_working_configuration():
    paths = sorted((SHARED / "payloads").glob("[ps]*-r*/**/*.json"))[::4]
    assert len(paths) > 15
    for path in paths:
        assert len(row_from(path.read_bytes(), "--id", "header('X-Id')")) > 2


@pytest.mark.parametrize(
    ("arguments", "sample", "message"),
    [
        (["strpe"], "", "Did you mean stripe?"),
        (["-"], "{", "not JSON"),
        (["-"], "[]", "must hold an event"),
        (["-"], '{"name": "x"}', "--id"),
        (["-", "--id", "ref"], '{"id": 1}', "no ref"),
        (["stripe", "--spreadsheet", "https://example.com"], "", "spreadsheet's id"),
        (["stripe", "--name", "a b"], "", "part of a URL"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(arguments, sample, message):
    done = run("init", *arguments, input=sample)
    assert (done.exit_code, message in done.stderr) == (1, True), done.output
    assert not Path("sheethook.toml").exists()


def test_a_present_file_is_replaced_only_by_force():
    Path("sheethook.toml").write_text("mine")
    assert (run("init", "stripe").exit_code, Path("sheethook.toml").read_text()) == (1, "mine")
    assert run("init", "stripe", "--force").exit_code == run("check").exit_code == 0


def test_a_form_builders_tab_has_its_headers_taken_for_questions():
    Path("tab.csv").write_text("ID,Your email,What's `that`?\n")
    assert run("init", "typeform", "--tab", "R", "--headers", "tab.csv").exit_code == 0
    [event] = json.loads(run("preview", "typeform", "--json").stdout)["events"]
    assert event["rows"][0]["cells"]["Your email"] == "a@example.com"


@pytest.mark.parametrize(("provider", "setting"), [("jotform", "key"), ("typeform", "where")])
def test_a_form_builders_tab_still_has_one_row_for_a_response(provider, setting):
    Path("tab.csv").write_text("ID,Your email\n")
    assert run("init", provider, "--tab", "R", "--headers", "tab.csv").exit_code == 0
    written = tomllib.loads(Path("sheethook.toml").read_text())["tables"]["R"]
    assert written[setting] == STARTERS[provider].table[setting]
    assert list(written["columns"]) == ["Your email"]


def test_a_sample_from_test_mode_is_said_to_be_left_out():
    sample = json.dumps(samples.stripe("evt_1", 1_800_000_000, live=False))
    done = run("init", "stripe", "--sample", "-", input=sample)
    assert (done.exit_code, "leaves this sample out" in done.stderr) == (0, True)


@pytest.mark.parametrize(
    ("provider", "fields", "amount"),
    [
        ("square", {"amount": 1250, "currency": "USD"}, 12.5),
        ("paddle", {"amount": "1250", "currency_code": "JPY"}, 1250),
        ("paypal", {"amount": "12.50", "currency_code": "USD"}, "12.50"),
    ],
)
def test_a_samples_amount_in_minor_units_is_shown_in_whole_ones(provider, fields, amount):
    sample = json.dumps({"id": "e1", "event_id": "e1", "data": fields})
    assert run("init", provider, "--sample", "-", input=sample).exit_code == 0
    [event] = json.loads(run("preview", provider, "-", "--json", input=sample).stdout)["events"]
    assert event["rows"][0]["cells"]["data.amount"] == amount


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(
    ("provider", "pattern"),
    [
        ("stripe", "stripe-ruby-mock-events/*.json"),
        ("shopify", "hookdeck-samples/shopify/2024-10/[or]*.json"),
        ("woocommerce", "hookdeck-samples/woocommerce/*/*.json"),
        ("paddle", "hookdeck-samples/paddlebilling/*/*.json"),
    ],
)
def test_a_providers_public_payloads_each_give_a_configuration(provider, pattern):
    paths = sorted((SHARED / "payloads").glob(pattern))
    assert paths
    for path in paths:
        content = json.loads(path.read_text())
        sample = json.dumps(content.get("body", content))
        done = run("init", provider, "--sample", "-", "--force", input=sample)
        assert done.exit_code == 0, (path.name, done.output)


@pytest.mark.parametrize(
    ("provider", "sample"),
    [
        ("zoom", {"event": "x", "payload": {"object": {"topic": "Kept", "password": "PRIVATE"}}}),
        ("slack", {"trigger_id": "1", "text": "Kept", "response_url": "PRIVATE"}),
        ("gumroad", {"sale_id": "1", "full_name": "Kept", "license_key": "PRIVATE"}),
    ],
)
def test_a_samples_credentials_get_no_column_and_are_not_stored(provider, sample):
    Path("sample.json").write_text(json.dumps(sample))
    assert run("init", provider, "--sample", "sample.json").exit_code == 0
    world = world_of(Path("sheethook.toml").read_text())
    assert counts(world.post(sample, provider)) == {"accepted": 1}
    world.run()
    [row] = world.person.rows(*world.config.tables)
    assert "Kept" in row.values()
    assert "PRIVATE" not in row.values()
    assert (
        world.config.sources[provider].sender.private_fields == PROVIDERS[provider].private_fields
    )


def responses(provider, *events, **options):
    assert run("init", provider, "--spreadsheet", "book").exit_code == 0
    world = World(Path("sheethook.toml").read_text(encoding="utf-8"))
    world.environ |= dict.fromkeys(world.config.sources[provider].secret_env, SECRET)
    for event in events:
        world.clock.sleep(60)
        assert counts(world.post(event, provider, **options)) == {"accepted": 1}
        world.run()
    return world.person.rows("Responses")


def test_an_edited_jotform_submission_is_one_row():
    answers = [{"q1_seats": 5, "q2_note": "late"}, {"q1_seats": 7, "q2_note": ""}]
    edits = [{"submissionID": "1", "rawRequest": json.dumps(one)} for one in answers]
    [row] = responses("jotform", *edits)
    assert (row["seats"], row.get("note")) == (7, None)


def test_a_typeform_response_that_was_partial_first_is_one_row():
    answer = {"field": {"id": "seats"}, "type": "number", "number": 5}
    kinds = ("form_response_partial", "form_response")
    events = [
        {"event_id": k, "event_type": k, "form_response": {"answers": [answer]}} for k in kinds
    ]
    assert [row["seats"] for row in responses("typeform", *events)] == [5]
