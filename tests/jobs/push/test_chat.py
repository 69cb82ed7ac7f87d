"""A push that tells a chat of rows."""

from sheethook.values import chat
from tests.support import mistakes
from tests.support.pushes import STATUS, push, settings, statuses
from tests.support.world import World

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


def test_a_push_takes_a_text_or_a_body():
    both = settings("http://127.0.0.1:1", TEXT + 'body = "{a: Name}"')
    assert "only one of text and body" in mistakes.message(both)
