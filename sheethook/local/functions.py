"""The two functions as the dev stack serves them: each can give way to a new instance."""

import threading
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import functions_framework

from sheethook import functions


class Function:
    """A WSGI application that hands each request to the newest instance of one function.

    An instance reads the configuration once. As in a deployment, an old one ends what it has begun.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._app = self._new_instance()
        self._busy: list[WSGIApplication] = []  # the instance of each request under way
        self._changed = threading.Condition()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with self._changed:
            app = self._app
            self._busy.append(app)
        try:
            return app(environ, start_response)
        finally:
            with self._changed:
                self._busy.remove(app)
                self._changed.notify_all()

    def renew(self) -> None:
        """Give every later request to a new instance."""
        self._app = self._new_instance()

    def wait_for_old(self, seconds: float) -> bool:
        """Wait for the old instances to end their requests, and return whether they have."""
        with self._changed:
            return self._changed.wait_for(lambda: set(self._busy) <= {self._app}, seconds)

    def _new_instance(self) -> WSGIApplication:
        app: WSGIApplication = functions_framework.create_app(
            self._name, functions.__file__, "http"
        )
        return app
