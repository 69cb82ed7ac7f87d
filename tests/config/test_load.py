"""A mistake in the configuration is refused with its place and the likely fix."""

import pytest

from sheethook.config.load import ConfigError, load, parse
from tests.support.mistakes import message
from tests.support.paths import ROOT
from tests.support.world import config, source, table


def test_a_mistake_is_given_with_its_line_and_key():
    assert message(config(source(), table(settings='\nwher = "a"'))) == (
        "sheethook.toml:9: tables.Orders.wher: unknown key. Did you mean where?"
    )


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ('where = "paid == true"', "Write `true`"),
        ('where = "paid != None"', "Write `null`"),
        ("where = 'type == \"paid\"'", "write 'paid'"),
        ("where = '\"paid\" == type'", "write 'paid'"),
        ("where = 'contains(tags, \"vip\")'", "write 'vip'"),
        ('columns.A = "&id"', "write &&"),
        ("columns.A = \"header('X-Auth-Token')\"", "credential"),
        ('where = "total > 10"', "`backticks`"),
        ("where = \"type = 'a'\"", "Compare with =="),
        ('where = ""', "cannot be empty"),
        ("where = 5", "must be an expression"),
        ('where = "lenght(a)"', "Try length()"),
        ('where = "length(a, b)"', "takes 1 argument"),
        ('where = "header(name)"', "single quotes"),
        ("columns.A = \"header('Authorization')\"", "credential"),
        ('columns.A = { form = "a" }', "Did you mean from?"),
        ('columns.A = { from = "a", type = "int" }', "'number'"),
        ('columns.A = { from = "a", minor_units = true }', 'need type = "money"'),
        ('columns.A = { from = "a", type = "money", minor_units = true }', "needs a currency"),
        ('columns.A = { from = "a", type = "money", currency = "Cur" }', "must be a column"),
        ('columns.ID = "a"', "set id_column"),
        ('columns.A = "a"\ncolumns.B = { from = "b", header = "A" }', "already has the header"),
        (f'tab = "{"x" * 101}"', "1 to 100 characters"),
    ],
)
def test_a_mistake_in_a_table_names_the_fix(settings, advice):
    found = message(config(source(), table(settings=settings)))
    assert advice in found
    assert ": tables.Orders." in found


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (config(source(provider="strpe"), table()), "Did you mean stripe?"),
        (config(source(settings=""), table()), "needs an id"),
        (config(source(provider="hmac"), table()), "needs the header"),
        (config(source(provider="stripe", settings='encoding = "hex"'), table()), "only to"),
        (config(source(), table(source="shpo")), "Did you mean shop?"),
        (config(source()), "feeds no table"),
        (config(source('"a/b"'), table()), "part of a URL"),
        (source() + table(), "has no spreadsheet"),
        (config().replace('"book"', '"https://example.com/x"'), "spreadsheet's id"),
        (config() + table("orders"), "shares a tab with Orders"),
        (config() + "[tuning]\nwindow_seconds = 0", "greater than"),
        (config() + "[tuning]\nwindow = 1", "Did you mean window_seconds?"),
        (config() + "[tabels.A]", "Did you mean tables?"),
        ("spreadsheet = book", "not valid TOML"),
        ("", "sources: is required"),
    ],
    ids=range(15),
)
def test_a_mistake_elsewhere_names_the_fix(text, advice):
    assert advice in message(text)


@pytest.mark.parametrize("secret", ["abc-123/xyz", "whsec_abc", "shpss_abc4567890abcdef1234567890"])
def test_a_secret_pasted_in_place_of_its_name_is_not_repeated(secret):
    found = message(config().replace("SECRET", secret))
    assert "not its value" in found
    assert "abc" not in found


@pytest.mark.parametrize(
    "where", ["paid == `true`", "a.true", "\"event-type\" == 'x'", 'a == "b c".d', "{null: a}"]
)
def test_what_only_looks_like_a_trap_is_allowed(where):
    loaded = parse(config(source(), table(settings=f"where = '''{where} '''")))
    assert loaded.tables["Orders"].where.text.strip() == where


@pytest.mark.parametrize(
    "given",
    [
        "1Ab-C_",
        "https://docs.google.com/spreadsheets/d/1Ab-C_/edit?gid=0#gid=0",
        "https://docs.google.com/spreadsheets/u/1/d/1Ab-C_",
    ],
)
def test_a_spreadsheet_is_given_by_id_or_url(given):
    assert parse(config().replace("book", given)).spreadsheet_of("shop") == "1Ab-C_"


def test_a_file_saved_on_windows_is_read_and_other_encodings_are_named(tmp_path):
    path, text = tmp_path / "sheethook.toml", config().replace("\n", "\r\n")
    path.write_bytes(text.encode("utf-8-sig"))
    assert list(load(path).tables) == ["Orders"]
    path.write_bytes(text.encode("utf-16"))
    with pytest.raises(ConfigError, match="Save it again as UTF-8"):
        load(path)


def test_the_example_loads():
    assert list(load(ROOT / "sheethook.toml").sources) == ["stripe"]


PULL = '[sources.shop.backfill]\nurl = "https://example.com"\n'
PUSH = '[pushes.crm]\ntab = "Orders"\nkey = "ID"\nurl = "https://example.com"\n'


@pytest.mark.parametrize(
    ("section", "advice"),
    [
        ("[sources.shop.backfill]", "needs a url"),
        (PULL + 'itms = "data"', "sources.shop.backfill.itms: unknown key. Did you mean items?"),
        (PULL + 'cursor = "next"', "go together"),
        (PULL + 'next_url = "next"\npage_param = "p"', "only one of"),
        (PULL + 'start = "2026-01-01"', "a date with no quotes"),
        (PULL + "start = 2026-01-01", "needs start_param"),
        (PULL + 'secret_env = "sk_live_abc"', "not its value"),
        (PULL + 'request_headers.X-Api-Key = "abc"', "use secret_env"),
        (PUSH.replace("https", "http"), "https://"),
        (PUSH.replace("//", "//user:password@"), "no user name"),
        (PUSH + 'schedule = "daily"', "cron line"),
        (PUSH + 'schedule = "0 0 31 2 *"', "cron line"),
        (PUSH + 'status_column = "id"', "nothing else fills"),
        ('[jobs.a]\nrun = "../a.py:step"', "beside this one"),
        ('[jobs.a]\nrun = "nowhere.py:step"', "no file nowhere.py"),
        (table("B", settings='closed_before = "2026-01-01"'), "a date with no quotes"),
        (table("B", settings='date_column = "When"'), "of type date or datetime"),
    ],
)
def test_a_mistake_in_a_job_is_refused_with_its_fix(section, advice):
    assert advice in message(config() + section)


def test_a_backfill_is_refused_where_ids_come_from_a_header():
    assert "no id of its own" in message(config(source("shop", "shopify", ""), PULL, table()))


def test_the_error_lists_each_mistake_with_its_place_and_line():
    text = 'spreadsheet = "book"\n[sources.shop]\nprovider = 3\n[tables.Orders]\nwhere = "a"\n'
    with pytest.raises(ConfigError) as caught:
        parse(text)
    assert caught.value.mistakes == [
        (("sources", "shop", "provider"), 3, "must be text, in quotes"),
        (("tables", "Orders", "source"), 4, "is required"),
    ]
    assert str(caught.value).splitlines() == [
        "sheethook.toml:3: sources.shop.provider: must be text, in quotes",
        "sheethook.toml:4: tables.Orders.source: is required",
    ]


def test_a_file_that_cannot_be_parsed_is_one_mistake_with_no_place():
    with pytest.raises(ConfigError) as caught:
        parse("spreadsheet = book")
    [mistake] = caught.value.mistakes
    assert mistake.place == ()
    assert mistake.line is None
    assert str(caught.value) == f"sheethook.toml: {mistake.message}"
