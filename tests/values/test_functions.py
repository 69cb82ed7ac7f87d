"""The functions of expressions, and what is said when one is misused."""

from decimal import Decimal

import pytest

from sheethook import exact_json
from sheethook.values import notes
from sheethook.values.expressions import FUNCTIONS, Event, Expression, ExpressionFailed

BODY = exact_json.loads("""{
    "name": " Ann ", "zip": 1234, "price": 1.10, "total": "150.00", "fee": "9.00", "unset": null,
    "flag": "false", "blank": "", "who": {"a": 1}, "tags": ["a", null, 2],
    "items": [{"p": "9.5"}, {"p": 10}, {"p": null}, {"p": 0.1}],
    "json": "{\\"n\\": 0.10000000000000000001}"
}""")


def value(text, body=BODY):
    return Expression(text).evaluate(Event(body, {}, 0))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("upper(trim(name))", "ANN"),
        ("concat(zip, '/', unset, price)", "1234/1.10"),
        ("concat(unset, absent)", None),
        ("replace(zip, '2', unset)", "134"),
        ("split(blank, ',')", []),
        ("if(flag || `0` == zip, length(zip), 'no')", "no"),
        ("if('N', 'yes', 'no')", "no"),
        ("if(!flag && name, 'yes')", "yes"),
        ("if(absent, 'yes')", None),
        ("money(`-5`, 'eur')", "-0.05 EUR"),
        ("money('1250', 'JPY')", "1250 JPY"),
        ("money(`1250.5`, 'USD')", "12.505 USD"),
        (
            "money(`12345678901234567890123456789012`, 'KWD')",
            "12345678901234567890123456789.012 KWD",
        ),
        ("parse_json(json).n", Decimal("0.10000000000000000001")),
        ("parse_json(who).a", 1),
        ("fixed('0.125')", "0.13"),
        ("fixed(`-0.001`)", "0.00"),
        ("fixed(`-2.5`, `0`)", "-3"),
        ("fixed(blank)", None),
        ("from_base64('w6k_Pw')", "é??"),
        ("sum(items[].p)", Decimal("19.6")),
        ("sum([unset, blank])", None),
        ("sum(`[]`)", 0),
        ("avg([total, unset, fee])", Decimal("79.5")),
        ("max([fee, total, unset])", "150.00"),
        ("min_by(items, &p).p", Decimal("0.1")),
        ('sort_by(`[{"a": 2}, {}, {"a": 1}, {}]`, &a)', [{}, {}, {"a": 1}, {"a": 2}]),
        ("join('-', tags)", "a-2"),
        ("merge(who, unset)", {"a": 1}),
        ("[total > `100`, fee < total, unset > `1`, blank < `1`]", [True, True, None, None]),
        ("'2026-01-02' > '2026-01-01'", True),
        (
            "[contains(unset, 'a'), starts_with(zip, '12'), ends_with(unset, 'a')]",
            [False, True, False],
        ),
        ("[type(price), type(unset), floor(price), ceil(fee)]", ["number", "null", 1, 9]),
    ],
)
def test_values(text, expected):
    assert value(text) == expected


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
def test_no_function_fails_on_an_event_that_lacks_its_fields(name):
    lacking = {"concat": " ", "if": "No", "merge": {}, "to_array": [None], "to_string": "null"}
    found = value(FUNCTIONS[name].example, {})
    if name not in ("hash", "received_at", "type"):
        assert (found or None) == (lacking.get(name) or None)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("lower(who)", "lower() needs text, and got an object."),
        ("sum(tags)", "sum() needs a number, and got other text."),
        ("sum(zip)", "sum() needs a list, and got a number."),
        ("sort(tags)", "sort() needs only numbers or only text, and got a number and text."),
        ("fixed(zip, `1000000`)", "fixed() needs from 0 to 15 places, and got another number."),
        ("money(zip, unset)", "money() needs a currency code such as USD, and got nothing."),
        ("parse_json(name)", "parse_json() needs JSON, and got other text."),
        ("from_base64(json)", "from_base64() needs text in base64, and got something else."),
        ("name > `1`", "it compares a number with text that is not one."),
    ],
)
def test_a_failure_is_in_plain_words_and_is_known_as_our_note(text, why):
    with pytest.raises(ExpressionFailed) as failure:
        value(text)
    assert str(failure.value) == f"{text} failed: {why}"
    assert notes.ours_in(f"Ask Ann\n{failure.value}") == str(failure.value)


@pytest.mark.parametrize(
    ("text", "body"),
    [("parse_json(@)", "[" * 500 + "]" * 500), ("replace(@, 'a', @)", "a" * 5_000)],
    ids=["deep", "long"],
)
def test_a_result_that_is_too_large_is_refused(text, body):
    with pytest.raises(ExpressionFailed, match="and got more"):
        value(text, body)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("quantity * price", "calc"),
        ("amount / `100`", "calc"),
        ("round(total)", "calc"),
        ("line-items[0]", '"line-items"'),
        ("first + ' ' + last", "concat"),
        ("total > 100", "backticks"),
        ("a and b", "&& for and"),
        ("status in ['a']", "contains"),
        ("paid ? 'y' : 'n'", "To choose"),
        ("items.0.sku", r"items\[0\]"),
        ("{{customer.email}}", "path alone"),
        ("Your name", "double quotes"),
        ("lower(a", "do not pair up"),
        ("a..b", "goes wrong at: .b"),
        ("email.toLowerCase()", "Try lower"),
        ("email.lower()", r"as in lower\(email\)"),
        ("flow(a)", "are listed in"),
        ('concat(a, " ", b)', "write ' '"),
        ('if(a, "Yes", "No")', "write 'Yes'"),
        ("if(a == 'x' || 'y', b)", "always holds"),
        ("join(tags, ', ')", "separator first"),
        ("sort_by(items, price)", "needs an &"),
        ("query(name)", "single quotes"),
    ],
)
def test_a_mistake_gets_its_fix(text, advice):
    with pytest.raises(ValueError, match=advice):
        Expression(text)
