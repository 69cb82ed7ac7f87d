from sheethook.store.abandoned import free_leases
from tests.support.world import World, die


def test_after_its_leases_are_freed_a_dead_workers_batch_is_settled_at_once():
    world = World()
    world.post({"id": 1})
    world.on_write(die)
    world.run(1)
    assert world.states() == {"1": "pending"}

    free_leases(world.control.checkpoints.db)
    world.post({"id": 2})
    world.run(20)
    assert world.states() == {"1": "written", "2": "written"}
    assert world.person.ids("Orders") == ["1", "2"]
