"""From a value to a cell. What does not fit its type stays the text that it came as, flagged."""

import math
from datetime import tzinfo
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any, NamedTuple

from sheethook import exact_json
from sheethook.values import notes, number_formats, times
from sheethook.values.money import Exponents, currency_code

# Sheets' limit for a cell, which its API counts in UTF-16 units. Google gives the number for files
# converted from Excel: https://support.google.com/drive/answer/37603
MAX_TEXT = 50_000
MAX_DIGITS = 15  # Sheets shows no more of an integer
CELL_DIGITS = Context(prec=MAX_DIGITS, rounding=ROUND_HALF_UP)
DATE = number_formats.DATE
DATETIME = number_formats.DATETIME
PERCENT = number_formats.PERCENT
CUT = " … [cut]"

# Sheets is reported to drop this character, which separates the fields of a barcode. So it is
# written out, in the way that sheet/escaping.py writes the control characters of an id.
_GROUP_SEPARATOR = "\x1d"
_GROUP_SEPARATOR_SHOWN = "⟦U+001D⟧"

_TRUE_WORDS = ("true", "yes", "y", "on", "1")
_FALSE_WORDS = ("false", "no", "n", "off", "0")


class Cell(NamedTuple):
    """What we write in one cell of a sheet."""

    value: str | float | bool | None = None
    pattern: str | None = None  # a number format
    note: str | None = None
    formula: bool = False  # only ever from the configuration

    @property
    def is_failure(self) -> bool:
        """Whether the cell has no value, and a note that says why."""
        return self.value is None and bool(self.note)

    @property
    def day(self) -> int | None:
        """The serial number of a date cell's day, or None for any other cell."""
        if isinstance(self.value, float) and (self.pattern or "").startswith("y"):
            return math.floor(self.value)
        return None


EMPTY = Cell()


def same(one: object, other: object) -> bool:
    """Return whether two cells' values are the same. Python alone would take TRUE for 1."""
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def text(value: Any, limit: int = MAX_TEXT) -> Cell:
    """Return a text cell. Text that had to be cut, or was not valid Unicode, gets a note."""
    whole = exact_json.to_text(value).replace(_GROUP_SEPARATOR, _GROUP_SEPARATOR_SHOWN)
    if whole.isascii() and 0 < len(whole) <= limit:
        return Cell(whole)
    encoded = whole.encode("utf-16-le", "surrogatepass")  # two bytes for each unit
    if len(encoded) > 2 * limit:
        room = limit - len(CUT)
        kept = encoded[: 2 * room].decode("utf-16-le", "ignore")
        return Cell(kept + CUT, note=notes.CUT.format(limit))
    clean = encoded.decode("utf-16-le", "replace")
    if clean != whole:
        return Cell(clean, note=notes.NOT_UNICODE)
    return Cell(whole) if whole else EMPTY


def flagged(value: Any, why: str) -> Cell:
    """Return the value as text, with a note that says why it is not of its column's type."""
    cell = EMPTY if value is None else text(value)
    note = why.encode(errors="replace").decode()
    if cell.note:
        note = f"{note} {cell.note}"
    return cell._replace(note=note)


def untyped(value: Any) -> Cell:
    """Return the cell of a column with no type: a boolean or a number stays one, if it fits."""
    if value is None or isinstance(value, bool):
        return Cell(value)
    if exact_json.is_number(value):
        double = _double(Decimal(value))
        if double is not None:
            return Cell(double)
    return text(value)


def json(value: Any) -> Cell:
    """Return a text cell that holds the value as JSON."""
    return text(exact_json.dumps(value))


def number(value: Any, shift: int = 0) -> Cell:
    """Return a number cell, with the decimal point moved `shift` places to the left."""
    exact = exact_json.to_decimal(value)
    if exact is None:
        return flagged(value, notes.NOT_A_NUMBER)
    sign, digits, exponent = exact.as_tuple()
    double = _double(Decimal((sign, digits, int(exponent) - shift)))
    if double is None:
        return flagged(value, notes.TOO_MANY_DIGITS)
    return Cell(double)


def percent(value: Any) -> Cell:
    """Return a number cell that shows as a percentage. Both 0.2 and "20%" are 20%."""
    has_sign = isinstance(value, str) and value.rstrip().endswith("%")
    cell = number(value.rstrip()[:-1], shift=2) if has_sign else number(value)
    return flagged(value, cell.note) if cell.note else cell._replace(pattern=PERCENT)


def fitted(result: Decimal) -> Decimal:
    """Round a result's fraction to what a cell holds. Its whole part is never rounded."""
    return CELL_DIGITS.plus(result) if abs(result) < 10**MAX_DIGITS else result


def money(value: Any, currency: Any, minor_units: Exponents | None) -> Cell:
    """Return a number cell that shows its currency's sign and decimal places.

    `minor_units` is given if the value is in cents or the like, and says how to convert it.
    """
    code = currency_code(currency) or ""
    shift = 0
    if minor_units is not None:
        if not code:
            return flagged(value, notes.NO_CURRENCY)
        shift = minor_units.get(code, 2)
    cell = number(value, shift)
    if cell.note:
        return cell
    return cell._replace(pattern=number_formats.of_money(code))


def boolean(value: Any) -> Cell:
    """Return a TRUE or FALSE cell, from a boolean or a word such as yes or off."""
    word = exact_json.to_text(value).strip().lower()
    if word in _TRUE_WORDS:
        return Cell(True)
    if word in _FALSE_WORDS:
        return Cell(False)
    return flagged(value, notes.NOT_A_BOOLEAN)


def datetime(value: Any, zone: tzinfo) -> Cell:
    """Return a cell with the date and time on the zone's wall clock."""
    days = times.serial(value, zone)
    if days is None:
        return flagged(value, notes.NOT_A_DATE)
    return Cell(days, DATETIME)


def date(value: Any, zone: tzinfo) -> Cell:
    """Return a cell with the date in the zone, and no time."""
    cell = datetime(value, zone)
    if not isinstance(cell.value, float):
        return cell
    return Cell(float(math.floor(cell.value)), DATE)


def _double(exact: Decimal) -> float | None:
    """Return the double that Sheets would store, if every digit can be read back from it."""
    double = float(exact)
    if abs(exact) < 10**MAX_DIGITS and Decimal(repr(double)) == exact:
        return double
    return None
