import tomllib

import pytest

from sheethook.config.load import parse
from sheethook.ops.event_fields import MAX_FIELDS, fields_of
from sheethook.rows.extract import read_all
from sheethook.values.expressions import Event

SETTINGS = """
spreadsheet = "book"
[sources.shop]
provider = "token"
secret_env = "SECRET"
id = "id"
[tables."Order lines"]
source = "shop"
{each}
[tables."Order lines".columns]
Email = "id"
"""


def tables(each="", line=""):
    return parse(SETTINGS.format(each=each) + line + "\n").readers_of("shop")


def lines(body, each="", **parts):
    fields = fields_of(Event(body, parts.pop("headers", {}), 0, **parts), tables(each))
    return [field.lines[0].line for field in fields if field.lines]


def test_a_line_has_a_header_that_is_free_and_the_type_that_the_value_needs():
    body = {
        "id": 7,
        "customer": {"email": "a@example.com", "firstName": "Ann"},
        "total": "50.45",
        "sku": "007",
        "created": 1772460900,
        "due": "2026-03-02",
        "number": 1772460900,
    }
    assert lines(body) == [
        '"Event id" = "id"',
        '"Customer email" = "customer.email"',
        '"First name" = "customer.firstName"',
        'Total = { from = "total", type = "number" }',
        'Sku = "sku"',
        'Created = { from = "created", type = "datetime" }',
        'Due = { from = "due", type = "date" }',
        'Number = "number"',
    ]


def test_a_table_with_each_reads_its_items_fields_from_the_item():
    body = {"name": "#1", "items": [{"sku": "A"}]}
    each = 'each = "items[?sku]"'
    assert lines(body, each) == ['Name = "event().name"', 'Sku = "sku"']
    assert lines(body) == ['Name = "name"', 'Sku = "items[0].sku"']


def test_answers_the_query_and_fetched_answers_have_lines_too():
    found = lines(
        {"a": 1},
        headers={"?shop": "north"},
        answers={"What's up": "x"},
        fetched={"fee": {"net": 1}},
    )
    assert [next(iter(tomllib.loads(line).values())) for line in found] == [
        "answer('What\\'s up')",
        "query('shop')",
        "a",
        "fetched('fee').net",
    ]


def test_a_name_with_a_space_is_written_without_backslashes():
    assert lines({"first name": "Ann"}) == ["""\"First name" = '"first name"'"""]


ODD_NAMES = ["a b", 'say "hi"', "it's", "back\\slash", "data[email]", "a.b", "größe", "1", "", "_"]


@pytest.mark.parametrize("name", [*ODD_NAMES, "a\nb", "a\x7f", "null", "None", "true"])
def test_whatever_a_field_is_called_its_line_loads_and_gives_its_value(name):
    event = Event({name: "wanted"}, {}, 0)
    [line] = lines(event.body)
    [extracted] = read_all(tables(line=line), "e1", event).taken
    assert [value.data for value in extracted.rows["e1"].values()] == [None, "wanted"]


def test_only_the_first_fields_of_a_huge_event_are_listed():
    assert len(lines({f"f{number}": 1 for number in range(5000)})) == MAX_FIELDS
