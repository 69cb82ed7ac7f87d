"""The page at /, and what its scripts ask for under /page/."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import flask
from pydantic import ValidationError

from sheethook.config.schema import Config
from sheethook.errors import UserError
from sheethook.local.page import document, editing, grid, panels, trying
from sheethook.local.page.document import Note
from sheethook.local.page.editing import Selected, Typed
from sheethook.local.page.trying import Payload
from sheethook.local.sheets.errors import Json
from sheethook.local.sheets.service import Sheets
from sheethook.ops import recent_events, remote
from sheethook.ops.remote import Connection
from sheethook.ops.target import Target

MAX_REQUEST_BYTES = 32 * 2**20  # the largest payload, escaped as JSON


class Page:
    """The page of one stack. It asks for the configuration and the notes at each request."""

    def __init__(
        self,
        sheets: Sheets,
        config: Callable[[], Config],
        notes: Callable[[], Sequence[Note]],
        target: Callable[[], Target],
    ) -> None:
        self._sheets = sheets
        self._config = config
        self._notes = notes
        self._target = target
        self._connection: Connection | None = None
        self._run = secrets.token_hex(4)  # since a stand-in counts its changes from 0 at each start

    def added_to(self, app: flask.Flask) -> flask.Flask:
        """Add the page to an app, and return that app."""
        page = flask.Blueprint("page", __name__)
        page.get("/")(document.live)
        for name, answer in self._answers().items():
            page.add_url_rule(f"/page/{name}", name, _view(answer), methods=["POST"])
        page.after_request(_with_headers)
        app.register_blueprint(page)
        return app

    def _answers(self) -> dict[str, Callable[[Json], Any]]:
        """Return, by name, what answers each thing that the scripts ask."""
        sheets, config, connection = self._sheets, self._config, self._connected
        return {
            "state": lambda _: self._state(),
            "view": self._tab_view,
            "type": lambda asked: editing.enter(sheets, Typed(**asked)),
            "checkboxes": lambda asked: editing.add_checkboxes(sheets, Selected(**asked)),
            "rows": lambda asked: editing.grow(sheets, Selected(**asked), "ROWS"),
            "column": lambda asked: editing.grow(sheets, Selected(**asked), "COLUMNS"),
            "tab": lambda asked: editing.add_tab(sheets, asked["book"], asked["title"]),
            "events": lambda asked: recent_events.newest(connection(), asked["limit"]),
            "event": lambda asked: panels.event(connection(), sheets, asked["path"]),
            "problems": lambda _: panels.problems(connection()),
            "jobs": lambda _: panels.job_list(connection()),
            "run": lambda asked: panels.run_job(connection(), asked["name"]),
            "sample": lambda asked: trying.sample(config(), asked["source"]).model_dump(),
            "preview": lambda asked: trying.preview(config(), sheets, Payload(**asked)),
            "send": self._send,
        }

    def _state(self) -> Json:
        config = self._config()
        sources = []
        for name, source in config.sources.items():
            sources.append({"name": name, "provider": source.provider})
        return {
            "revision": f"{self._run}-{self._sheets.revision}",
            "settings": config.fingerprint,
            "books": grid.books(self._sheets),
            "inUse": config.all_spreadsheets,
            "statusTab": config.status_tab,
            "sources": sources,
            "notes": [asdict(note) for note in self._notes()],
        }

    def _tab_view(self, asked: Json) -> Json:
        with grid.looking_at(self._sheets, asked["book"], asked["tab"]) as (book, tab):
            return grid.view(book, tab, asked["blocks"])

    def _send(self, asked: Json) -> Json:
        return asdict(trying.send(self._config(), self._target().receiver_url, Payload(**asked)))

    def _connected(self) -> Connection:
        """Return a connection for the current configuration. Its clients last while that does."""
        config, connection = self._config(), self._connection
        if connection is None or connection.config is not config:
            connection = self._connection = remote.connect_to(config, self._target())
        return connection


def _view(answer: Callable[[Json], Any]) -> Callable[[], tuple[flask.Response, int]]:
    """Return a view that takes JSON, which no form on another site can post, and gives JSON."""

    def view() -> tuple[flask.Response, int]:
        flask.request.max_content_length = MAX_REQUEST_BYTES
        try:
            return flask.jsonify(answer(flask.request.get_json())), 200
        except (UserError, ValidationError) as error:
            return flask.jsonify(error=str(error)), 400
        except remote.FAILURES as error:
            return flask.jsonify(error=remote.explained(error, local=True)), 503

    return view


def _with_headers(response: flask.Response) -> flask.Response:
    response.headers["Content-Security-Policy"] = f"{document.policy()}; frame-ancestors 'none'"
    response.headers["Cross-Origin-Opener-Policy"] = "same-origin"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cache-Control"] = "no-store"
    return response
