"""Keeps other sites, and other host names, from reaching a local port through a browser.

The stand-ins, the page and the worker ask for no credentials, so this is all that guards them.
"""

from collections.abc import Iterable
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug import Request, Response

OWN_NAMES = ("127.0.0.1", "localhost")
REFUSAL = "This port serves only 127.0.0.1 and localhost, and no other site's page.\n"


def guarded(app: WSGIApplication, *, has_page: bool = False) -> WSGIApplication:
    """Return the app, with a 403 for each request that is not this computer's own.

    If it has a page at /, another site may link to that.
    """

    def checked(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        if _is_own(Request(environ, populate_request=False, shallow=True), has_page):
            return app(environ, start)
        return Response(REFUSAL, 403)(environ, start)

    return checked


def _is_own(request: Request, has_page: bool) -> bool:
    """Tell whether a request is from a program on this computer, or from the port's own page."""
    host = request.headers.get("Host", "")
    if host.partition(":")[0].lower() not in OWN_NAMES:  # any name can be pointed at 127.0.0.1
        return False
    origin = request.headers.get("Origin")
    if origin and urlsplit(origin).netloc != host:
        return False
    # An image or a script is asked for with no Origin. https://www.w3.org/TR/fetch-metadata/
    site = request.headers.get("Sec-Fetch-Site", "none")
    return site in ("none", "same-origin") or (has_page and _follows_a_link(request))


def _follows_a_link(request: Request) -> bool:
    """Tell whether someone is opening the page itself, which the linking site cannot read."""
    is_whole_window = request.headers.get("Sec-Fetch-Dest") == "document"
    return is_whole_window and (request.method, request.path) == ("GET", "/")
