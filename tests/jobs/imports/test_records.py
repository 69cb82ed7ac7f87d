"""An imported record is one row with the right numbers, or the import stops first and says why."""

from contextlib import closing
from datetime import UTC, datetime

import pytest

from sheethook.engine import staging
from sheethook.files.unclear import Unclear
from sheethook.rows.line_ids import MadeId, content_of
from sheethook.store import uploads
from sheethook.store.uploads import ImportOptions
from sheethook.values.numerals import DecimalSign
from tests.support.import_runs import ITEMS, KEYED, attempt, counts, refusal, shop
from tests.support.importing import lines_of
from tests.support.world import World, config, die, source, table

ORDERS = KEYED + 'columns = { Order = "number", Status = "status", Total = "total" }\n'
TILL = 'columns = { Day = "day", Item = "item", Price = { from = "price", type = "money" } }'
PAYMENTS = """
columns.Paid = { from = "created", type = "datetime" }
columns.Status = "status"
columns.Amount = { from = "amount", type = "money", currency = "USD", minor_units = true }
"""
TOTALS = '[summaries.Sums]\ntab = "Orders"\nvalues.Sum = "sum(Total)"\n'


def import_as_released(world, into_lines):
    """Stores lines as the first release did: as text, with no review and no record of the file."""
    into, db = world.config.tables["Orders"], world.control.checkpoints.db
    with closing(uploads.Spool(into_lines)) as spool:
        staged = uploads.stage(db, into, spool, ImportOptions(), world.clock.now())
    old = {"version": 1, "shape": uploads.shape(into, 1)}
    old["bases"] = [staging._basis(into, set(into_lines[0][1]))]
    world.control.start(
        "import:Orders", also=[uploads.make_current("Orders", staged.model_copy(update=old))]
    )
    world.run()


def till(*items):
    return "Day,Item,Price\n" + "".join(f"2027-01-04,{item},3.50\n" for item in items)


def size(world):
    return len(world.person.ids("Orders"))


def test_a_file_with_no_ids_takes_them_from_the_key_and_its_amounts_add_up():
    world = shop(ORDERS, TOTALS)
    assert counts(world, "Order,Status,Total\n1001,new,10\n1002,new,20\n") == {"accepted": 2}
    world.post({"id": "e1", "number": 1001, "at": 1, "status": "paid", "total": 10})
    world.run()
    found = [(row["ID"], row["Status"], row["Total"]) for row in world.person.rows("Orders")]
    assert found == [("1001", "paid", 10), ("1002", "new", 20)]
    world.run_job("summary:Sums")
    assert world.person.grid("Sums") == [["Sum"], [30]]


def test_automatic_columns_show_the_key_under_its_path():
    world = shop('key = "order.number"\nversion = "at"')
    counts(world, "Order.Number,status\n7,new\n")
    world.post({"id": "e1", "order": {"number": 7}, "at": 1})
    world.run()
    assert world.person.ids("Orders") == ["7"]


@pytest.mark.parametrize(
    ("item_key", "ids"),
    [('item_key = "sku"', ["7#mug", "7#cap", "7#mug#2"]), ("", ["7#1", "7#2", "7#3"])],
)
def test_items_get_the_ids_that_their_webhook_gives_them(item_key, ids):
    world = shop(ITEMS + item_key)
    counts(world, "Order,SKU,Qty\n7,mug,1\n7,cap,2\n7,mug,1\n")
    items = [{"sku": sku, "qty": 5} for sku in ("mug", "cap", "mug")]
    world.post({"id": "e1", "number": 7, "at": 1, "items": items})
    world.run()
    assert [(row["ID"], row["Qty"]) for row in world.person.rows("Orders")] == [(i, 5) for i in ids]


@pytest.mark.parametrize(
    ("settings", "text", "cause"),
    [
        (ORDERS, "Status,Total\nnew,1", "line 2 has no key.* as <number>, under the header ID"),
        (ORDERS, "Order,Total\n1,1\n,2", "line 3 has no key.* Fill in its Order"),
        (ORDERS, "ID,Total\n1,1\n,2", "line 3 has no key"),
        (ORDERS, "ID,Order\n55,1001", "its ID is 55.* the id 1001 from Order"),
        (ORDERS, "Order,Total\n1,1\n1,2", "lines 2 and 3 differ"),
        (ORDERS, "Order,Total\n1001.0,1", "a spreadsheet has formatted"),
        (ORDERS, "Order;Total\n1,001;1", "a spreadsheet has formatted"),
        (ORDERS, "Order,Total\n1.23457E+15,1", "has rounded it"),
        (ITEMS + 'item_key = "sku"', "Order,Qty\n7,1", "as <number>#<sku>"),
        (ITEMS, "ID,Order,SKU\n8,7,mug", "8 is not the id of an item"),
    ],
)
def test_a_line_that_a_webhook_would_not_find_stops_the_import(settings, text, cause):
    with pytest.raises(Unclear, match=cause):
        attempt(shop(settings), text)


def test_amounts_become_numbers_and_codes_stay_text():
    world = shop("", TOTALS.replace("Total", "Points"))
    header = "Zip;Phone;Card;Tax ID;Order total;Points\n"
    counts(
        world, header + "90210;+12025550100;4111111111111111111;55;1.234,50 €;n/a\n2;;;6;-3;07\n"
    )
    assert [row[1:] for row in world.person.grid("Orders")[1:]] == [
        ["90210", "+12025550100", "4111111111111111111", "55", 1234.5, "n/a"],
        ["2", "", "", "6", -3, 7],
    ]
    remarked = sorted(item.detail.split()[0] for item in world.report("import:Orders"))
    assert remarked == ["Points", "Tax", "Zip"]


def test_a_column_with_no_type_follows_what_webhooks_put_in_it():
    world = shop('columns = { Weight = "weight", Zip = "zip", Total = "total" }')
    world.post({"id": "a", "weight": 2.5, "zip": 10115, "total": "9.00"})
    world.run()
    counts(world, "Weight,Zip,Total\n4,01067,8.00\n1234567890123456789,80331,7\n")
    assert [row[1:] for row in world.person.grid("Orders")[2:]] == [
        [4, "01067", "8.00"],
        ["1234567890123456789", 80331, "7"],
    ]


def test_separators_in_an_amount_with_no_type_are_never_guessed():
    world, text = shop(ORDERS), 'Order,Total\na,"1,234"\n'
    assert "--decimal point or --decimal comma" in refusal(world, text)
    assert "some a comma" in refusal(world, "Order;Total\na;1,5\nb;2.5\n")
    assert "currency signs" in refusal(world, "Order;Total\na;$1\nb;€2\n")
    counts(world, text, decimal=DecimalSign.point)
    assert world.person.rows("Orders")[0]["Total"] == 1234


@pytest.mark.slow
@pytest.mark.parametrize(("first", "second"), [(40, 25), (25, 40), (25, 25)])
def test_two_tills_lines_are_never_dropped_on_a_guess(first, second):
    world, text = shop(TILL), till(*["Coffee"] * second)
    counts(world, till(*["Coffee"] * first), origin="one")
    message = refusal(world, text, origin="two")
    assert ("--new-lines" in message, "--skip-shared" in message) == (True, True)
    assert counts(world, text, origin="two", new_lines=True) == {"accepted": second}
    assert counts(world, text, origin="two", new_lines=True) == {"duplicate": second}
    assert counts(world, text, origin="two") == {"duplicate": second}
    longer = text + "2027-01-04,Coffee,3.5\n"
    assert "--skip-shared" in refusal(world, longer, origin="two")
    added = counts(world, longer, origin="two", skip_shared=True)
    assert added == {"duplicate": second, "accepted": 1}
    assert size(world) == first + second + 1


def test_a_file_that_grows_at_one_path_needs_less_to_tell_it_by():
    world = shop(TILL)
    for items in ("a", "abaaa", "abaaaaab"):
        counts(world, till(*items), origin="today")
    assert size(world) == 8


def test_a_file_that_was_refused_is_not_remembered_as_imported():
    world, text = shop(TILL), till("a", "b")
    world.post({"id": "1", "day": "2027-01-04", "item": "a", "price": 3.5})
    assert "counted twice" in refusal(world, text, origin="one")
    counts(world, till(*"bcd"), origin="two")
    assert "--skip-shared" in refusal(world, text, origin="one")


def test_new_lines_adds_every_line():
    world = shop(TILL)
    counts(world, till("Coffee", "Coffee", "Cake"))
    assert counts(world, till("Coffee", "Coffee", "Tea"), new_lines=True) == {"accepted": 3}
    assert "--skip-shared" in refusal(world, till("Tea", "Soup"))


def test_exports_that_overlap_need_a_word_once_and_one_that_holds_the_others_needs_none():
    world = shop(TILL)
    counts(world, till(*"abc"), origin="january")
    assert "2 of its 4 lines" in refusal(world, till(*"bcde"), origin="february")
    overlap = counts(world, till(*"bcde"), origin="february", skip_shared=True)
    assert overlap == {"duplicate": 2, "accepted": 2}
    assert counts(world, till(*"edcb"), origin="a copy") == {"duplicate": 4}
    assert counts(world, till(*"zabcdey"), origin="year") == {"duplicate": 5, "accepted": 2}
    assert counts(world, till(*"abc"), origin="january") == {"duplicate": 3}


def test_a_small_till_within_a_large_one_is_in_doubt_and_a_longer_roll_is_not():
    world = shop(TILL)
    counts(world, till(*"aabacbaa"), origin="noon")
    assert "--new-lines" in refusal(world, till(*"ccaaaaaabbb"), origin="other till")
    assert counts(world, till(*"aabacbaaca"), origin="night") == {"duplicate": 8, "accepted": 2}


def test_files_that_the_release_imported_add_nothing_twice_and_hide_no_other_files_lines():
    world, texts = shop(TILL), [till(*["Coffee"] * 40), till(*"abc")]
    for text in texts:
        import_as_released(world, lines_of(text, world.config.tables["Orders"]))
    assert "--new-lines" in refusal(world, till(*["Coffee"] * 25), origin="two")
    assert "leave out --new-lines" in refusal(world, texts[1], origin="other", new_lines=True)
    assert counts(world, texts[0], origin="one") == {"duplicate": 40}
    assert counts(world, till(*"abcd"), origin="longer") == {"duplicate": 3, "accepted": 1}


def test_a_line_that_the_release_took_into_a_keyed_table_without_its_key_is_not_doubled():
    world, values = shop(ORDERS), {"Order": "1001", "Total": "10"}
    import_as_released(world, [(str(MadeId(content_of(values))), values)])
    assert "not their key" in refusal(world, "Order,Total\n1001,12\n")
    assert counts(world, "Order,Total\n1001,10\n1002,20\n") == {"duplicate": 1, "accepted": 1}
    assert size(world) == 2


def test_an_export_with_record_ids_does_not_go_in_beside_rows_with_event_ids():
    world, text = shop(PAYMENTS), "id,Paid,Amount\nch_2,2031-01-01 02:30,5.00\n"
    world.post({"id": "evt_1", "created": 1932777000, "amount": 2000})
    assert "has no key" in refusal(world, text)
    assert counts(world, text, new_lines=True) == {"accepted": 1}
    assert counts(world, text) == {"duplicate": 1}
    stripe = World(config(source(provider="stripe", settings=""), table(settings=PAYMENTS)))
    assert "start with evt_" in refusal(stripe, text)


@pytest.mark.slow
@pytest.mark.parametrize("row_id", ["5001", ""])
def test_a_record_that_came_by_webhook_is_noticed_in_another_zone_and_wording(row_id):
    world = shop(PAYMENTS)
    world.post(
        {"id": "88", "created": "2031-03-31T19:30:00", "status": "succeeded", "amount": 2000}
    )
    header, old = "ID,Paid,Status,Amount\n", "4000,2031-02-01 10:00,Paid,20.00\n"
    assert "counted twice" in refusal(world, f"{header}{old}{row_id},2031-04-01 02:30,Paid,20.00\n")
    assert [item.detail for item in world.report("import:Orders")] == ["may be the record in row 2"]
    assert counts(world, header + old) == {"accepted": 1}
    assert counts(world, header + old.replace("4000", "4001")) == {"accepted": 1}


def test_a_row_that_was_typed_with_no_id_is_noticed():
    world = shop(ORDERS)
    world.person.make_tab("Orders", ["Order", "Status", "Total"], [1001, "new", 10])
    assert "under no id" in refusal(world, "Order,Total\n1001,10\n")


def test_the_counts_say_what_changed_in_the_sheet():
    world = shop(KEYED + 'id_column = "SKU"\ncolumns.Qty = { from = "qty", type = "number" }')
    world.person.make_tab("Orders", ["SKU", "Qty"], ["typed", 1])
    counts(world, "SKU,Qty\nA,10\nB,2\nD,4\n")
    world.person.delete("Orders", "ROWS", 4)
    world.post({"id": "e1", "number": "W", "at": 1, "qty": 6})
    assert counts(world, "SKU,Qty\nA,3\nB,2.0\nC,1\nD,4\ntyped,1\nW,7\n") == {
        "differing": 2,
        "duplicate": 2,
        "accepted": 1,
        "imported_and_since_removed": 1,
    }
    assert world.found("import:Orders") == [("differing", "A"), ("differing", "W")]
    found = {row["SKU"]: row["Qty"] for row in world.person.rows("Orders")}
    assert found == {"typed": 1, "A": 10, "B": 2, "W": 6, "C": 1}


def test_a_block_that_is_repeated_is_counted_once():
    world = shop(TILL)
    world.once(lambda call: call.method == "Commit" and "/events/" in str(call.request), die)
    assert attempt(world, till(*"abc")).counts == {"accepted": 3}
    assert size(world) == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "other_kind", "same_kind"),
    [
        (5550001234567, "1001", "555000123456"),
        (1002, "#1001", "999"),
        ("ch_3MmlLrLkdIwHu7ix0", "pi_3MmlLrLkdIwHu7ix0", "ch_3MmlLrLkdIwHu7ix1"),
        ("mug_blue", "1001", "cap_red"),
    ],
)
def test_ids_of_another_kind_than_the_tables_keys_stop_the_import(key, other_kind, same_kind):
    world = shop(KEYED + PAYMENTS)
    world.post({"id": "e1", "number": key, "at": 1, "amount": 2000})
    world.run()
    other = f"ID,Amount\n{other_kind},20.00\n"
    assert "counted twice" in refusal(world, other)
    assert counts(world, f"ID,Amount\n{same_kind},20.00\n") == {"accepted": 1}
    assert counts(world, other, new_lines=True) == {"accepted": 1}
    assert counts(world, other) == {"duplicate": 1}


@pytest.mark.parametrize("item_key", ['item_key = "sku"', ""])
def test_an_item_that_its_orders_webhook_lacks_is_not_added(item_key):
    world = shop(ITEMS + item_key)
    world.post({"id": "e1", "number": 7, "at": 1, "items": [{"sku": "mug", "qty": 1}]})
    world.run()
    done = counts(world, "Order,SKU,Qty\n7,mug,1\n7,cap,2\n8,cap,4\n")
    assert done == {"duplicate": 1, "differing": 1, "accepted": 1}
    assert [row["Qty"] for row in world.person.rows("Orders")] == [1, 4]


def test_an_export_of_the_tab_does_not_bring_removed_items_back():
    world = shop(ITEMS + 'item_key = "sku"')
    text = "ID,Order,SKU,Qty,Removed\n7#mug,7,mug,1,\n7#cap,7,cap,2,TRUE\n7#pen,7,pen,4,FALSE\n"
    assert counts(world, text) == {"accepted": 2}
    assert world.person.ids("Orders") == ["7#mug", "7#pen"]


def test_a_calcs_result_without_what_it_is_made_from_stops_the_import():
    world = shop('columns = { Day = "day", In = "amount", Amount = { calc = "In" } }')
    with pytest.raises(Unclear, match="Amount is worked out afresh from In, which the file lacks"):
        attempt(world, "Day,Amount\nMonday,5\n")
    counts(world, "Day,In,Amount\nMonday,5,5\n")
    assert world.person.rows("Orders")[0]["Amount"] == 5


def test_a_quiet_tills_few_sales_among_a_busy_ones_are_in_doubt():
    world = shop(TILL)
    counts(world, till("Coffee", "Tea", "Soup"), origin="quiet")
    busy = till("Tea", "Cake", "Soup", "Bun", "Coffee")
    assert "--new-lines" in refusal(world, busy, origin="busy")
    assert counts(world, busy, origin="busy", new_lines=True) == {"accepted": 5}


def test_a_longer_export_in_another_order_is_known_by_its_many_different_lines():
    world, items = shop(TILL), [f"Item {number}" for number in range(41)]
    counts(world, till(*items[1::2]), origin="noon")
    assert counts(world, till(*items), origin="night") == {"duplicate": 20, "accepted": 21}


def sold(world, days_ago, amount=10):
    day = datetime.fromtimestamp(world.clock.now() - days_ago * 86_400, UTC).date()
    return f"Paid,Amount\n{day},{amount}\n"


def test_a_line_whose_webhook_may_still_come_is_not_imported():
    world = shop(PAYMENTS)
    till = sold(world, 0, 5)
    assert counts(world, till) == {"accepted": 1}  # no sender has been heard from
    world.post({"id": "first", "created": int(world.clock.now()), "amount": 700})
    world.run()
    assert counts(world, till) == {"duplicate": 1}
    assert "last 3 days" in refusal(world, sold(world, 1))
    world.post({"id": "late", "created": int(world.clock.now()) - 86_400, "amount": 1000})
    world.run()
    assert counts(world, sold(world, 4, 20)) == {"accepted": 1}
    assert counts(world, sold(world, 0, 30), new_lines=True) == {"accepted": 1}
    assert [row["Amount"] for row in world.person.rows("Orders")] == [5, 7, 10, 20, 30]


def test_a_line_that_a_backfill_may_bring_waits_for_it(api):
    pull = f'id = "id"\nbackfill = {{ url = "{api.url}/", start = 30, start_param = "since" }}'
    world = World(config(source(settings=pull), table(settings=PAYMENTS)))
    listed = {"id": "a", "created": int(world.clock.now()) - 20 * 86_400, "amount": 1000}
    api.answer = lambda heard: [listed]
    assert "backfill shop first" in refusal(world, sold(world, 20))
    assert counts(world, sold(world, 40, 5)) == {"accepted": 1}
    world.run_job("backfill:shop")
    assert "look like lines" in refusal(world, sold(world, 20))
    assert counts(world, sold(world, 20, 7)) == {"accepted": 1}
    assert [row["Amount"] for row in world.person.rows("Orders")] == [5, 10, 7]


def test_reconcile_tells_of_a_webhook_that_doubled_a_row_imported_without_its_key():
    world, both = shop(ORDERS), [{"Order": number, "Total": "10"} for number in ("1001", "1002")]
    import_as_released(world, [(str(MadeId(content_of(values))), values) for values in both])
    assert world.run_job("reconcile").status == "succeeded"
    world.post({"id": "e1", "number": 1001, "at": 1, "total": 10})
    world.run()
    assert world.run_job("reconcile").problem == "sheet_incomplete"
    assert world.found() == [("conflict", world.person.ids("Orders")[0])]
    world.person.type("Orders", "B2", ["", "", ""])
    assert (world.run_job("reconcile").status, world.problems()) == ("succeeded", [])


def test_a_line_that_looks_like_a_row_is_refused_when_no_quota_is_to_spare():
    world = shop(PAYMENTS)
    world.post({"id": "a", "created": int(world.clock.now()) - 20 * 86_400, "amount": 1000})
    world.run()
    world.environ["SHEETHOOK_SHEETS_QUOTA"] = "1"
    world.restart()
    world.upload("Orders", sold(world, 20))
    world.run(600)
    assert "look like lines" in world.checkpoint("import:Orders").message
