"""Two ways to reach the stand-in: over HTTP, and in process."""

from collections.abc import Callable
from http import HTTPStatus
from io import BytesIO
from typing import Any
from urllib.parse import quote

import flask
import requests
from requests.adapters import BaseAdapter

from sheethook.local.sheets.errors import Refusal, unsupported
from sheethook.local.sheets.service import Sheets

# It is given a request's verb, its URL and its body, and then its Range header if it has one.
Handle = Callable[..., tuple[int, bytes]]

JSON = "application/json; charset=UTF-8"


def wsgi_app(sheets: Sheets) -> flask.Flask:
    """The API under /v4/, and a way to unshare under /sharing/."""
    app = flask.Flask(__name__, static_folder=None)
    app.url_map.merge_slashes = False

    @app.route("/v4/<path:_>", methods=["GET", "POST", "PUT"])
    def api(_: str) -> flask.Response:
        request = flask.request
        url = f"{quote(request.path, safe='/:')}?{request.query_string.decode(errors='replace')}"
        owner = request.headers.get("X-Sheethook-Owner") == "1"
        status, body = sheets.handle(request.method, url, request.get_data(), owner=owner)
        return flask.Response(body, status, content_type=JSON)

    @app.route("/sharing/<spreadsheet>", methods=["PUT", "DELETE"])
    def sharing(spreadsheet: str) -> tuple[str, int]:
        sheets.deny(spreadsheet, denied=flask.request.method == "DELETE")
        return "", 204

    @app.errorhandler(404)
    @app.errorhandler(405)
    def elsewhere(_: Exception) -> tuple[flask.Response, int]:
        return _refuse(unsupported(f"{flask.request.method} {flask.request.path}", 501))

    return app


def session(handle: Handle) -> requests.Session:
    """A session that opens no socket: whatever the URL, `handle` answers."""
    client = requests.Session()
    client.trust_env = False
    for scheme in ("http://", "https://"):
        client.mount(scheme, _InProcess(handle))
    return client


def _refuse(refusal: Refusal) -> tuple[flask.Response, int]:
    return flask.jsonify(refusal.envelope()), refusal.code


class _InProcess(BaseAdapter):
    def __init__(self, handle: Handle) -> None:
        super().__init__()
        self._handle = handle

    def send(self, request: requests.PreparedRequest, *_: Any, **__: Any) -> requests.Response:
        body = request.body.encode() if isinstance(request.body, str) else request.body or b""
        if not isinstance(body, bytes):
            raise TypeError("The Sheets stand-in does not support streamed bodies.")
        arguments = [request.method or "GET", request.path_url, body]
        if "Range" in request.headers:
            arguments.append(request.headers["Range"])
        status, content = self._handle(*arguments)
        response = requests.Response()
        response.status_code, response.reason = status, HTTPStatus(status).phrase
        response.headers["Content-Type"] = JSON
        response.encoding = "utf-8"
        response.raw = BytesIO(content)
        response.request, response.url = request, request.url or ""
        return response

    def close(self) -> None:
        """There is no connection to close."""
