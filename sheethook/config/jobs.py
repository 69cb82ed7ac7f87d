"""The settings of the long jobs."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field

from sheethook.config.requests import ListSettings, RequestSettings, TextTemplate
from sheethook.config.setting_types import (
    ONE_OR_MORE,
    Expr,
    Header,
    HeaderName,
    Label,
    Section,
    SpreadsheetId,
    Variable,
    matching,
)
from sheethook.values import row_references
from sheethook.values.templates import Template


def _cron(line: str) -> str:
    if len(line.split()) != 5 or not _ever_fires(line):
        raise ValueError('must be a cron line of five fields, in UTC, such as "0 6 * * *"')
    # https://cloud.google.com/scheduler/docs/configuring/cron-job-schedules
    if not re.fullmatch(r"([\d\s*/,-]|[A-Za-z]{3})+", line):
        raise ValueError("cannot have L, W or #, which Cloud Scheduler does not take")
    return line


def _ever_fires(cron_line: str) -> bool:
    try:
        times = CronSim(cron_line, datetime.fromtimestamp(0, UTC))
        return next(times, None) is not None
    except CronSimError:
        return False


Cron = Annotated[str, AfterValidator(_cron)]


class BackfillSettings(ListSettings):
    """A source's `backfill` section: how to list its past events from the sender's API."""

    headers: dict[HeaderName, str] = {}
    before_reconcile: bool = False

    def over(self, built_in: dict[str, Any]) -> "BackfillSettings":
        """Return a provider's built-in settings, with those that are set here in their place."""
        defaults = BackfillSettings.model_validate(built_in)
        given = {name: getattr(self, name) for name in self.model_fields_set}
        given["params"] = defaults.params | self.params
        if self.url_env:
            given["url"] = self.url
        return defaults.model_copy(update=given)


class PushSettings(RequestSettings):
    """A `[pushes.NAME]` section: which rows of a tab go to an API, and how."""

    tab: Label
    key: Header
    method: Literal["POST", "PUT", "PATCH", "DELETE"] = "POST"
    spreadsheet: SpreadsheetId | None = None
    where: Expr | None = None
    text: TextTemplate | None = None
    columns: Annotated[list[Header], Field(min_length=1)] | None = None
    case_sensitive_keys: bool = False
    status_column: Header | None = None
    write_back: dict[Header, Expr] = {}
    at_most_once: bool | None = None
    schedule: Cron | None = None
    immediate: bool = False

    def templates(self) -> Iterator[tuple[str, Template]]:
        """Yield each template, after the name of its setting."""
        yield from super().templates()
        if self.text:
            yield "text", self.text

    @property
    def may_create_twice(self) -> bool:
        """Whether it looks like a push that creates records, and the owner has not said.

        A POST whose answer is kept mostly makes a record and gives its id. Many APIs ignore
        Idempotency-Key, and would make another for each repeat.
        """
        return self.at_most_once is None and self.method == "POST" and bool(self.write_back)

    @property
    def sends_once(self) -> bool:
        """Whether a request that may have arrived is never made again unasked."""
        if self.text and self.at_most_once is None:  # a chat would show every repeat
            return True
        return bool(self.at_most_once) or self.may_create_twice

    @property
    def sends_whole_row(self) -> bool:
        """Whether the row goes as one object by header, by itself or within the body."""
        if self.body:
            return row_references.takes_whole_row(self.body)
        return not self.text and self.method != "DELETE"


class AlertSettings(Section):
    """The `[alerts]` section: where to send word of a problem."""

    webhook_env: Variable | None = None  # the URL is the secret


class CustomJobSettings(Section):
    """A `[jobs.NAME]` section: a job that the owner wrote."""

    run: Annotated[
        str,
        matching(
            r"(?!sheethook/|main\.py)([\w-]+/)*[\w-]+\.py:\w+",
            'must be a file of yours beside this one and a function in it, as in "rates.py:step"',
        ),
    ]
    schedule: Cron | None = None
    spreadsheet: SpreadsheetId | None = None
    secret_env: Annotated[list[Variable], ONE_OR_MORE] = []
    settings: dict[str, Any] = Field(default_factory=dict)

    @property
    def file(self) -> str:
        """The path of its Python file, from the folder of the configuration."""
        return self.run.partition(":")[0]
