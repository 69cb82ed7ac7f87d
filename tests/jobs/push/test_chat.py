"""A push that tells a chat of rows."""

import pytest

from sheethook.values import chat
from tests.support import mistakes
from tests.support.pushes import STATUS, push, settings, statuses
from tests.support.world import World, config, source, table

TEXT = 'where = "Late"\ntext = "*{Name}* has kept bike {Bike no.}"\n'


def rentals(api, more):
    world = World(settings(api.url, more))
    rows = [["a", "Ann <!here>", 7, True], ["b", "Bo", 8, False]]
    world.person.make_tab("Queue", ["Email", "Name", "Bike no.", "Late"], *rows)
    return world


def test_a_text_tells_of_each_row_once_when_it_first_passes_where(api):
    world = rentals(api, TEXT)
    push(world)
    world.person.type("Queue", "C2", [9])
    world.person.type("Queue", "D3", [True])
    assert push(world)[0] == "succeeded"
    assert [heard.body for heard in api.heard] == [
        {"text": "*Ann &lt;!here&gt;* has kept bike 7"},
        {"text": "*Bo* has kept bike 8"},
    ]


def test_a_text_can_be_sent_again_when_a_value_in_it_changes(api):
    world = rentals(api, TEXT + "at_most_once = false")
    push(world)
    push(world)
    world.person.type("Queue", "C2", [9])
    push(world)
    assert [heard.body["text"][-1] for heard in api.heard] == ["7", "9"]


def test_a_row_whose_text_is_empty_is_held(api):
    world = rentals(api, STATUS + 'text = "{Name}"')
    world.person.type("Queue", "B2", [""])
    push(world)
    assert statuses(world) == {"a": "Held: its text is empty", "b": "Sent"}


def test_a_cell_in_a_body_is_no_markup_in_a_chat_and_is_unchanged_elsewhere(api, monkeypatch):
    body = """where = "Late"\nbody = "{text: concat('<!channel> ', Name)}"\n"""
    push(rentals(api, body))
    monkeypatch.setattr(chat, "SLACK", api.url)
    push(rentals(api, body))
    texts = [heard.body["text"] for heard in api.heard]
    assert texts == ["<!channel> Ann <!here>", "<!channel> Ann &lt;!here&gt;"]


def test_an_amount_can_be_told_with_its_cents(api):
    world = World(settings(api.url, """text = 'Owes €{fixed("Unit price")}'"""))
    world.person.make_tab("Queue", ["Email", "Unit price"], ["a", 209.3], ["b", 7])
    push(world)
    assert [heard.body["text"] for heard in api.heard] == ["Owes €209.30", "Owes €7.00"]


def test_a_money_column_is_not_taken_for_cents():
    paid = table(settings='columns.Paid = { from = "paid", type = "money", currency = "EUR" }')
    section = """[pushes.owed]\ntab = "Orders"\nkey = "ID"\nurl_env = "CHAT"
        text = "{money(Paid, 'EUR')}"
    """
    assert "Use fixed()" in mistakes.message(config(source(), paid, section))


@pytest.mark.parametrize(
    ("url", "more", "advice"),
    [
        ("http://127.0.0.1:1", TEXT + 'body = "{a: Name}"', "only one of text and body"),
        ("http://127.0.0.1:1", 'text = " "', "needs a text"),
        (chat.SLACK + "T1/B2/c3", TEXT, "name it in url_env"),
    ],
)
def test_a_text_is_checked_as_that_of_a_message_is(url, more, advice):
    assert advice in mistakes.message(settings(url, more))
