"""The times and the limits that an owner can set, and the times that follow from them."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_TASK_SECONDS = 1800
CHARACTER_LIMIT = 150_000_000
SHEETS_QUOTA = 60
DELAY_SECONDS = 15
DELAY_WINDOWS = 3


class Tuning(BaseModel):
    """The `[tuning]` section."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    window_seconds: float = Field(default=5, ge=0.1, le=3600)
    # How long an invocation may work. A task may run for 1,800 s in all.
    budget_seconds: float = Field(default=240, gt=0, le=1500)
    # How long a write with no reply may yet land. Google may work on a request for 180 s.
    # https://developers.google.com/workspace/sheets/api/limits
    doubt_seconds: float = Field(default=200, gt=0, le=3600)
    sweep_seconds: float = Field(default=600, ge=0.1, le=86400)
    retention_days: float = Field(default=35, ge=0)
    # The most cells that Google allows in a spreadsheet. It is a setting because no call gives it.
    cell_limit: int = Field(default=20_000_000, gt=0)
    # The next four are left out of the configuration's fingerprint unless they are set.
    # About how many characters a spreadsheet's cells can hold. Google does not state it.
    character_limit: int = Field(
        default=CHARACTER_LIMIT, gt=0, exclude_if=lambda limit: limit == CHARACTER_LIMIT
    )
    # The reads, and the writes, that Google allows one account a minute. No call gives it either.
    sheets_quota: int = Field(
        default=SHEETS_QUOTA, ge=0, exclude_if=lambda limit: limit == SHEETS_QUOTA
    )
    # The timeout of a Sheets call, for a slow spreadsheet. Google itself gives up after 180 s.
    chosen_call_seconds: float | None = Field(
        default=None, alias="call_seconds", ge=5, le=180, exclude_if=lambda seconds: seconds is None
    )
    # The longest that a row waits for its batch.
    chosen_delay_seconds: float | None = Field(
        default=None,
        alias="max_delay_seconds",
        ge=0.1,
        le=3600,
        exclude_if=lambda seconds: seconds is None,
    )

    @model_validator(mode="after")
    def _fits_in_a_task(self) -> Self:
        if self.invocation_seconds > MAX_TASK_SECONDS:
            raise ValueError(
                f"budget_seconds and twice call_seconds may add up to {MAX_TASK_SECONDS:,} at most"
            )
        return self

    @property
    def max_delay_seconds(self) -> float:
        """The longest that a row waits for its batch. Unless it is set, it is 1 to 3 windows."""
        usual = min(DELAY_SECONDS, DELAY_WINDOWS * self.window_seconds)
        return self.chosen_delay_seconds or max(usual, self.window_seconds)

    @property
    def call_seconds(self) -> float:
        """The timeout of a Sheets call. A full batch needs a few seconds, whatever the budget."""
        return self.chosen_call_seconds or min(max(self.budget_seconds / 4, 5), 60)

    @property
    def lease_seconds(self) -> float:
        """How long a lease lasts: time to prepare a write and send it. Each save renews it."""
        return 2 * self.call_seconds

    @property
    def invocation_seconds(self) -> float:
        """The hard limit of an invocation: its budget, and time for the last block to end."""
        return max(self.budget_seconds + self.lease_seconds, 30)

    @property
    def max_backoff_seconds(self) -> float:
        """The longest wait before a retry.

        It is short enough that rows follow soon after a fix, and too long to use up the quota.
        """
        return max(self.sweep_seconds / 5, self.window_seconds, 3)

    @property
    def overdue_seconds(self) -> float:
        """How long work may wait before it counts as overdue.

        That is longer than it takes to recover from a lost task and then a dead worker.
        """
        return self.sweep_seconds + self.lease_seconds + self.doubt_seconds + self.max_delay_seconds
