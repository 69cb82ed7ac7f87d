"""The mistakes in a message."""

import pytest

from sheethook.config import message_hints
from sheethook.config.load import parse
from tests.support import mistakes
from tests.support.messages import message
from tests.support.world import config, source, table


@pytest.mark.parametrize(
    ("section", "advice"),
    [
        (message(of="shpo"), "no such source"),
        (message(settings=""), "needs a text"),
        (message(settings="text = \"{answer('Name')}\""), "answer()"),
        (message(settings='text = "x"\nbody = "{a: a}"'), "only one of text and body"),
        (message(settings='text = "{a b}"'), "{a b}"),
        (message(settings="text = \"{fetched('fee')}\""), "there is no [sources.shop.fetch.fee]"),
        (message(settings="text = \"{header('authorization')}\""), "authorization"),
        (
            message().replace(
                'url_env = "CHAT_URL"', 'url = "https://hooks.slack.com/services/T9"'
            ),
            "name it in url_env",
        ),
    ],
)
def test_it_is_refused_with_advice(section, advice):
    refusal = mistakes.message(config(source(), table(), section))
    assert advice in refusal
    assert "T9" not in refusal


def test_a_message_that_names_a_column_in_place_of_a_field_gets_a_hint():
    columns = 'columns = { days = "days", Price = { calc = "days * 5" } }'

    def hints(text):
        section = message(settings=f'text = "{text}"')
        return message_hints.hints(parse(config(source(), table(settings=columns), section)))

    [hint] = hints("{days} days for {Price}")
    assert "cannot see a row's Price." in hint
    assert hints("{days} days for {name}") == []
