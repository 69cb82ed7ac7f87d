from sheethook.store.events import Events
from sheethook.store.search import Search
from tests.support.world import World


def test_without_messages_the_details_of_many_events_take_one_query():
    world = World()
    world.post([{"id": number} for number in range(10)])
    search = Search(Events(world.control.checkpoints.db, world.random))
    stored = list(search.newest_first(["shop"], None))
    before = world.firestore.operations["read"]
    assert [search.details(world.config, one).messages for one in stored] == [{}] * 10
    assert world.firestore.operations["read"] - before == 1
