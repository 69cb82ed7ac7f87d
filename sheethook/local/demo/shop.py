"""A made-up coffee shop: its products, nine months of its sales, and their webhooks."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from random import Random
from typing import Any

from sheethook.ops import samples

SPREADSHEET = "demo"
# The sales of each month, which grow, with two dips.
SALES_BY_MONTH = (26, 33, 39, 35, 44, 51, 47, 57, 68)
EVENTS = sum(SALES_BY_MONTH)
OPENS_AT, OPEN_FOR = timedelta(hours=9), timedelta(hours=9)
FORMULA, MARKUP = "=SUM(A:A)", "<b>Fragile</b>"
# By the sale's number. These come early, so that they are in sight when the tab is opened.
HOSTILE_NOTES = {3: FORMULA, 8: MARKUP, 13: "+1 more bag next time"}
USUAL_NOTES = ("Gift wrap, please", "Leave it by the side door", "No receipt in the box, please")
SHARE_WITH_NOTES = 0.15


@dataclass(frozen=True)
class Product:
    """Something that the shop sells. Its price and cost are in cents."""

    name: str
    price: int
    cost: int
    quantities: tuple[int, ...] = (1,)  # an order has any one of these


SUBSCRIPTION = Product("Subscription", 3400, 1610)
# Each product that can be ordered, with its share of the orders.
ORDERED = {
    Product("House blend", 1650, 720, (1, 2, 2, 3, 4)): 34,
    Product("Espresso", 1800, 790, (1, 1, 2, 3)): 24,
    Product("Decaf", 1750, 860, (1, 1, 2)): 11,
    Product("Grinder", 7900, 4650): 8,
    Product("Gift box", 4800, 2380): 12,
    Product("Mug", 1400, 540, (1, 2, 2)): 11,
}


@dataclass(frozen=True)
class Sale:
    """An order through Shopify, or a subscription's payment through Stripe."""

    number: int
    at: datetime
    product: Product
    quantity: int = 1
    note: str = ""

    @property
    def revenue(self) -> int:
        """What was paid, in cents."""
        return self.quantity * self.product.price

    @property
    def margin(self) -> int:
        """What is left after the product's cost, in cents."""
        return self.revenue - self.quantity * self.product.cost


@dataclass(frozen=True)
class Webhook:
    """The event that tells of a sale, with the id that its row must have."""

    source: str
    id: str
    row_id: str
    body: Any
    sale: Sale


def cost_list() -> list[list[str]]:
    """Return the rows of the tab Products, as its owner would type them."""
    rows = [["Product", "Cost"]]
    for product in (*ORDERED, SUBSCRIPTION):
        rows.append([product.name, f"${product.cost / 100:.2f}"])
    return rows


def webhooks(today: date) -> list[Webhook]:
    """Return an event for each sale of the last nine whole months, oldest first."""
    random = Random(1)  # so that each run has the same totals
    hooks = []
    for number, at in enumerate(_times(today)):
        if number % 4 == 2:
            hooks.append(_charge(Sale(number, at, SUBSCRIPTION)))
            continue
        [product] = random.choices(list(ORDERED), list(ORDERED.values()))
        quantity = random.choice(product.quantities)
        note = ""
        if random.random() < SHARE_WITH_NOTES:
            note = random.choice(USUAL_NOTES)
        hooks.append(_order(Sale(number, at, product, quantity, HOSTILE_NOTES.get(number, note))))
    return hooks


def _times(today: date) -> list[datetime]:
    """Return the time of each sale, in order."""
    random = Random(1)
    times = []
    end = datetime(today.year, today.month, 1, tzinfo=UTC)
    for count in reversed(SALES_BY_MONTH):
        start = (end - timedelta(days=1)).replace(day=1)
        for _ in range(count):
            day = start + timedelta(days=random.randrange((end - start).days))
            moment = day + OPENS_AT + OPEN_FOR * random.random()
            times.append(moment.replace(microsecond=0))
        end = start
    return sorted(times)


def _order(sale: Sale) -> Webhook:
    order = samples.shopify(1001 + sale.number, f"{sale.revenue / 100:.2f}", sale.note)
    order["created_at"] = order["updated_at"] = sale.at.isoformat()
    order["line_items"][0] |= {
        "title": sale.product.name,
        "price": f"{sale.product.price / 100:.2f}",
        "quantity": sale.quantity,
        "current_quantity": sale.quantity,
    }
    return Webhook("shopify", f"hook-{sale.number:04}", str(order["id"]), order, sale)


def _charge(sale: Sale) -> Webhook:
    event = samples.stripe(f"evt_{sale.number:04}", sale.at.timestamp(), sale.revenue)
    charge = event["data"]["object"]
    charge["description"] = sale.product.name
    return Webhook("stripe", event["id"], charge["id"], event, sale)
