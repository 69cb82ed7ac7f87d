"""Every example on the page about expressions gives what the page says."""

import re
from dataclasses import replace
from datetime import datetime

import pytest
from jmespath.functions import Functions

from sheethook import exact_json
from sheethook.config.load import ConfigError, parse
from sheethook.intake import arrivals
from sheethook.senders.http_messages import Request
from sheethook.values import calc, expressions
from tests.support.paths import ROOT
from tests.support.world import World, config, source

PAGE = (ROOT / "docs/expressions.md").read_text()
BODY = re.search(r"```json\n(.*?)```", PAGE, re.S)[1]
TOML = re.search(r"```toml\n(.*?)```", PAGE, re.S)[1]
TABLE = TOML[TOML.index("[tables.Orders]") :]


def lines_under(heading, text=PAGE):
    """The cells of every line of the tables whose header starts so."""
    lines = []
    for body in re.findall(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", text, re.M):
        for line in body.splitlines():
            lines.append([cell.replace("\\|", "|") for cell in line[2:-2].split(" | ")])
    return lines


def code(cell):
    return re.fullmatch(r"(`+)(.*)\1", cell)[2].strip()


def examples(heading, text=PAGE):
    lines = lines_under(heading, text)
    return {code(written): exact_json.loads(code(gives)) for written, gives, _ in lines}


def functions_shown(heading, section):
    """The functions that the examples call, in the section of this title or those below it."""
    level = section.split()[0]
    text = PAGE.split(f"\n{section}\n")[1].split(f"\n{level} ")[0]
    return set(re.findall(r"(\w+)\(", " ".join(examples(heading, text))))


def sheet(settings=""):
    world = World(config(source(), TABLE + settings))
    world.post(BODY.encode())
    world.run()
    assert world.person.notes("Orders") == []
    return world.person


def test_the_configuration_makes_the_row():
    [row] = sheet().rows("Orders", "FORMATTED_VALUE")
    assert list(row)[1:] == list(parse(TOML).tables["Orders"].columns)
    assert [list(row.values())] == lines_under("ID")


@pytest.mark.parametrize(("text", "gives"), examples("Expression").items())
def test_an_expression(text, gives):
    expression = expressions.Expression(text)
    request = Request("https://example.com/hooks/shop?shop=north", {"x-topic": "orders"}, b"")
    now = datetime.fromisoformat("2026-03-04T23:30Z").timestamp()
    event = arrivals.without_body(expression.headers, request, now)
    found = expression.evaluate(replace(event, body=exact_json.loads(BODY)))
    assert exact_json.dumps(found) == exact_json.dumps(gives)


def test_the_calcs():
    calcs = examples("Calc")
    [row] = sheet("".join(f'"{text}".calc = "{text}"\n' for text in calcs)).rows("Orders")
    assert {text: str(row[text]) for text in calcs} == {
        text: str(gives) for text, gives in calcs.items()
    }


def test_every_function_of_expressions_has_an_example():
    assert functions_shown("Expression", "## Functions") == set(expressions.FUNCTIONS)
    assert set(expressions.FUNCTIONS) >= set(Functions.FUNCTION_TABLE)


def test_every_function_of_calc_has_an_example():
    shared = functions_shown("Expression", "### Text and choices")
    assert shared | functions_shown("Calc", "## Functions") == set(calc.FUNCTIONS)


def with_filter(where):
    return re.sub("where = .*", f"where = '''{where} '''", TOML)


@pytest.mark.parametrize(("mistake", "fix", "why"), lines_under("Mistake"))
def test_a_mistake_is_refused_and_its_fix_is_not(mistake, fix, why):
    parse(with_filter(code(fix)))
    with pytest.raises(ConfigError, match="where"):
        parse(with_filter(code(mistake)))


def test_the_column_in_three_quotes():
    column = re.search(r"`(Note = .*?)`", PAGE)[1]
    [row] = sheet(column).rows("Orders")
    assert row["Note"] == exact_json.loads(BODY)["Delivery note"]
