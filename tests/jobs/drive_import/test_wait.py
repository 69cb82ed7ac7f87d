from tests.support.drive_folder import JOB, csv, put, run, stock, stockroom


def test_a_small_file_waits_for_no_window():
    world = stockroom()
    put(world, "stock.csv", csv(a=1))
    run(world)
    saved = world.checkpoint(JOB)
    assert stock(world) == {"a": 1}
    assert saved.updated_at - saved.started_at < world.config.tuning.window_seconds
