"""A summary of many blocks does no more for each row than a summary of one."""

import pytest

from sheethook.digest import digest
from sheethook.jobs.summary import blocks, buckets
from sheethook.store import packing, tallies
from tests.support.summaries import shop, shown

BY_PRODUCT = 'by = "Product"\nvalues.Qty = "sum(Qty)"'
BLOCK_ROWS = 20


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 9 * BLOCK_ROWS)


def sales_of(products, settings=BY_PRODUCT):
    """Return a shop whose tab ends after ten sales of each product, which lie far apart."""
    rows = 10 * products
    world = shop(settings, *({"Product": f"P{n % products:02}"} for n in range(rows)))
    world.person.delete("Orders", "ROWS", rows + 1, 999 - rows)
    world.person.delete("Orders", "COLUMNS", 9, 17)
    return world


def ten_of_each(products):
    return [[f"P{n:02}", "10"] for n in range(products)]


def calls_of(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)

    def noted(*given):
        calls.append(given)
        return real(*given)

    monkeypatch.setattr(owner, name, noted)
    return calls


def times_read(world, text):
    """Return how often a refresh is sent this text by Sheets."""
    replies = []

    def note(call):
        reply = call.perform()
        if call.service == "sheets":
            replies.append(reply[1])
        return reply

    world.intercept = note
    shown(world)
    return b"".join(replies).count(text)


def after_saves(monkeypatch, count, act):
    """Have something happen once so many tallies have been stored."""
    saves, real = [], tallies.BlockTallies.save

    def save(self, tally):
        saves.append(real(self, tally))
        if len(saves) == count:
            act(self)
        return saves[-1]

    monkeypatch.setattr(tallies.BlockTallies, "save", save)


@pytest.mark.parametrize("products", [2, 20])
def test_each_group_is_made_once_and_none_is_merged(monkeypatch, products):
    world = sales_of(products)
    made = calls_of(monkeypatch, buckets, "empty")
    merged = calls_of(monkeypatch, tallies.Bucket, "merge")
    assert shown(world)[1:] == ten_of_each(products)
    assert (len(made), len(merged)) == (products, 0)


def test_ids_are_not_read_again_where_the_figures_own_columns_show_a_move():
    assert times_read(sales_of(10), b'"s55"') == 1


@pytest.mark.parametrize(
    "settings",
    ['values.Rows = "count()"', BY_PRODUCT.replace('"Product"', '["Email", "Date", "Status"]')],
)
def test_ids_are_read_again_for_a_summary_of_no_column_or_of_many(settings):
    assert times_read(sales_of(10, settings), b'"s55"') == 2


def test_a_move_is_seen_among_rows_that_are_empty_in_the_figures_columns(monkeypatch):
    world = sales_of(10, 'by = "Status"\nvalues.Rows = "count()"')
    world.person.type("Orders", "E3", *[[""]] * 99)
    after_saves(monkeypatch, 2, lambda _: world.person.insert("Orders", "ROWS", 5, 1))
    assert shown(world)[1:] == [["paid", "1"], ["(blank)", "99"]]


def test_a_new_instance_goes_on_from_the_stored_tally(monkeypatch):
    world = sales_of(10)
    saves = calls_of(monkeypatch, tallies.BlockTallies, "save")

    def die(call):
        world.restart()
        return call.refuse()

    world.once(lambda call: call.service == "sheets" and len(saves) == 2, die)
    assert shown(world)[1:] == ten_of_each(10)
    assert (len(saves), world.documents("tallies")) == (4, [])


def test_a_block_that_fails_after_its_rows_are_added_counts_once(monkeypatch):
    world = sales_of(10)
    after_saves(monkeypatch, 2, lambda _: 1 / 0)
    assert world.run_job("summary:S").problem == "job_crashed"
    world.control.resume("summary:S")
    world.run()
    assert world.person.grid("S", "FORMATTED_VALUE")[1:] == ten_of_each(10)


def test_a_tally_that_has_been_deleted_is_not_taken_from_memory(monkeypatch):
    world = sales_of(10)
    after_saves(monkeypatch, 3, lambda stored: stored.discard())
    assert times_read(world, b'"s35"') == 2  # since it starts again
    assert world.person.grid("S", "FORMATTED_VALUE")[1:] == ten_of_each(10)


def test_groups_that_do_not_fit_in_one_document_are_stored_in_several(monkeypatch):
    world = sales_of(10)
    names = [digest(number)[:40] for number in range(100)]
    world.person.type("Orders", "C2", *[[f"P{name}"] for name in names])
    monkeypatch.setattr(packing, "MAX_BYTES", 2_000)
    assert shown(world)[1:] == [[f"P{name}", "1"] for name in sorted(names)]
