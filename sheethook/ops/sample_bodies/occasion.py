"""What a sample event is about, whoever sends it."""

import zlib
from dataclasses import dataclass
from datetime import UTC, datetime

CENTS = 4175
EMAIL = "a@example.com"
FIRST_NAME, LAST_NAME = "Sample", "Customer"
NAME = f"{FIRST_NAME} {LAST_NAME}"
PHONE = "+15555550100"
PRODUCT = "A sample product"
MESSAGE = "A sample message"
HOUR = 3600


@dataclass(frozen=True)
class Occasion:
    """One sample's id and time. One that is not `live` is a test, with an amount of 0."""

    id: str
    now: int  # in Unix seconds
    live: bool

    @property
    def number(self) -> int:
        """The number of its order or record, which is another for each sample."""
        return 1000 + zlib.crc32(self.id.encode()) % 1_000_000

    @property
    def cents(self) -> int:
        return CENTS if self.live else 0

    @property
    def dollars(self) -> str:
        return f"{self.cents / 100:.2f}"

    @property
    def mode(self) -> str:
        return "live" if self.live else "test"

    @property
    def time(self) -> str:
        """Its time in ISO 8601, as in 2027-01-04T10:00:00Z."""
        return _iso(self.now)

    def tomorrow(self, hour: int) -> str:
        """Return that hour of the next day, in UTC, as the time of a meeting."""
        midnight = self.now - self.now % (24 * HOUR)
        return _iso(midnight + (24 + hour) * HOUR)


def _iso(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
