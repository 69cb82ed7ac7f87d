"""What stops a deployment before it can do harm."""

import re
from collections.abc import Iterator, Mapping
from random import SystemRandom
from typing import get_args

from sheethook.config.load import PLACEHOLDER
from sheethook.config.schema import Config
from sheethook.errors import NeedsPerson, TryLater
from sheethook.store import events, writer_state
from sheethook.tables import settings_changes

from . import database
from .gcloud import Gcloud, Stop

EXAMPLE_SPREADSHEETS = (PLACEHOLDER, "1AbC", "1XyZ", "1Old", "1Older")
EXAMPLE_SECRET = re.compile(r"(whsec_)?(example|secret|test|changeme|\.\.\.|…)", re.IGNORECASE)
THIS_COMPUTER = re.compile(r"\s*https?://(127\.0\.0\.1|localhost)(?![\w.-])", re.IGNORECASE)
GOOGLES_LIMIT_SECONDS = 180  # https://developers.google.com/workspace/sheets/api/limits


def check_values(config: Config, environ: Mapping[str, str]) -> None:
    """Stop at a placeholder for a spreadsheet or a secret, a mock's address, or unsafe tuning."""
    for name, source in config.sources.items():
        if config.spreadsheet_of(name) in EXAMPLE_SPREADSHEETS:
            raise Stop(f"The spreadsheet of {name} is the example's placeholder. Put in your own.")
        if any(EXAMPLE_SECRET.fullmatch(secret) for secret in source.secrets(environ).values()):
            raise Stop(f"The secret of {name} is a placeholder, which anyone could guess.")
    for spreadsheet in config.spreadsheets:  # a push or a summary may name one that no source has
        if spreadsheet in EXAMPLE_SPREADSHEETS:
            raise Stop(f"The spreadsheet {spreadsheet} is a placeholder. Put in your own.")
    for spreadsheet in config.archives:
        if spreadsheet in EXAMPLE_SPREADSHEETS:
            raise Stop(f"The archive {spreadsheet} is the example's placeholder. Put in your own.")
    _check_addresses(config, environ)
    if config.tuning.doubt_seconds <= GOOGLES_LIMIT_SECONDS:
        raise Stop(
            f"Google may work on a write for {GOOGLES_LIMIT_SECONDS} s, so doubt_seconds must be "
            "above that. Remove it from [tuning]."
        )


def _check_addresses(config: Config, environ: Mapping[str, str]) -> None:
    """Stop at addresses on this computer. They are not shown, since some are secrets."""
    local = []
    for setting, address in _called_addresses(config, environ):
        if THIS_COMPUTER.match(address):
            local.append(f"  {setting}")
    if local:
        heading = "These addresses are on this computer, which a deployment cannot reach:"
        raise Stop("\n".join([heading, *local, "Put in the real ones, in place of your mocks."]))


def _called_addresses(config: Config, environ: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each address that the worker calls, after the name of its setting."""
    for section, request in config.requests.items():
        if request.url:
            yield f"{section}.url", request.url.text
        if variable := request.url_env:
            yield f"{variable} in this shell, for {section}.url_env", environ.get(variable, "")
    for name, auth in config.auth.items():
        if auth.token_url:
            yield f"auth.{name}.token_url", auth.token_url
    if variable := config.alerts.webhook_env:
        yield f"{variable} in this shell, for alerts.webhook_env", environ.get(variable, "")


def check_stored_data(gcloud: Gcloud, config: Config) -> None:
    """Stop at a configuration that what is stored could not follow."""
    stored = events.Events(database.opened(gcloud), SystemRandom())
    try:
        _check_nothing_vanished(config, _holding_data(stored))
        obstacles = settings_changes.obstacles(config, stored)
    except (NeedsPerson, TryLater) as error:
        raise Stop(f"Could not ask Firestore which sources hold data. {error}") from None
    if obstacles:
        raise Stop("\n".join(obstacles))


def _check_nothing_vanished(config: Config, holding_data: set[str]) -> None:
    """Stop if a source or table that holds data is no longer in the configuration.

    Ids are remembered by name, so after a rename every retry would make a second row.
    """
    named = {f"sources.{n}" for n in config.sources} | {f"tables.{n}" for n in config.tables}
    if vanished := sorted(holding_data - named - set(config.retired)):
        listed = ", ".join(f'"{name}"' for name in vanished)
        raise Stop(
            f"These hold data, but are not in the configuration: {listed}.\n"
            "If you renamed one, put its name back: a table's title can change through `tab`.\n"
            f"If you mean to drop them, put this at the top of the file: retired = [{listed}]"
        )


def _holding_data(stored: events.Events) -> set[str]:
    """Return the sources and tables that have stored data, as the configuration names them."""
    found = set()
    for state in get_args(events.State):
        for name, _ in stored.oldest_by_source(state):
            found.add(f"sources.{name}")
    for name in writer_state.tables_with_rows(stored.db):
        found.add(f"tables.{name}")
    return found
