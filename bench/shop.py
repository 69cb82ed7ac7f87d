"""The shop that every part measures: Stripe-signed events into a table of ten columns."""

from typing import Any

from bench import real_size
from tests.support.world import config, source, table

COLUMNS = """
[tables.Orders.columns]
Paid = { from = "created", type = "datetime" }
Customer = "email"
Name = "name"
Product = "product"
Country = "country"
Quantity = { from = "quantity", type = "number" }
Currency = "currency"
Amount = { from = "amount", type = "money", currency = "Currency", minor_units = true }
Note = "note"
"""
CONFIG: str = config(source(provider="stripe", settings=""), table(), COLUMNS)
SUMMARY = """
[summaries.Revenue]
tab = "Orders"
by = ["Paid:month", "Currency"]
values = { Gross = "sum(Amount)", Orders = "count()" }
"""


def event(number: int) -> dict[str, Any]:
    """Return an event of about 240 bytes, which has only what the columns read."""
    return {
        "id": f"evt_{number:024}",
        "created": 1_790_000_000 + 30 * number,
        "email": f"customer{number % 5000}@example.com",
        "name": f"Customer {number % 5000}",
        "product": f"Product {number % 40}",
        "country": "GB",
        "quantity": 1 + number % 3,
        "currency": "usd",
        "amount": 500 + number % 9000,
        "note": "Leave it by the door",
    }


def real_event(number: int) -> dict[str, Any]:
    """Return an event of 3 to 30 KB, as real ones are, which makes the same row as `event`."""
    small = event(number)
    return small | real_size.details(number, small["created"])


SIZES = {"240 bytes": event, "3 to 30 KB": real_event}


def arrays(count: int, first: int = 0) -> list[list[dict[str, Any]]]:
    """As many at a time as the receiver stores one by one."""
    end = first + count
    return [[event(n) for n in range(at, min(at + 500, end))] for at in range(first, end, 500)]


def csv(count: int) -> str:
    header = "Paid,Customer,Name,Product,Country,Quantity,Currency,Amount,Note\n"
    line = "2026-07-01 12:00,{email},{name},{product},GB,{quantity},USD,{amount}.50,{note}\n"
    return header + "".join(line.format_map(event(number)) for number in range(count))
