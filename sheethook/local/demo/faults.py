"""The faults that the demo puts before Sheets, and the record of those that struck."""

import io
import socket
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from json import dumps
from typing import Literal
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

Fault = Literal["refused", "lost"]
# For the first writes of rows, in turn. Each of the two sources needs a write, so all strike.
PLANNED: tuple[Fault, ...] = ("refused", "lost", "refused")


@dataclass(frozen=True)
class Strike:
    """A fault that has happened, and the rows of the write that it struck."""

    fault: Fault
    row_ids: list[str]


class Faults:
    """A layer before Sheets that counts its calls, refuses two writes and loses one's reply.

    It strikes only writes of rows, since a fault in any other would prove nothing.
    """

    def __init__(self, row_ids: Iterable[str]) -> None:
        self.counts = Counter(writes=0, reads=0, refused=0, lost=0)
        self.strikes: list[Strike] = []
        self._quoted_ids = {row_id: dumps(row_id).encode() for row_id in row_ids}

    def around(self, app: WSGIApplication) -> WSGIApplication:
        """Return the Sheets stand-in, with the faults before it."""

        def faulty(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
            if not environ["PATH_INFO"].endswith(":batchUpdate"):
                self.counts["reads"] += 1
                return app(environ, start)
            self.counts["writes"] += 1
            return self._write(app, environ, start)

        return faulty

    def _write(
        self, app: WSGIApplication, environ: WSGIEnvironment, start: StartResponse
    ) -> Iterable[bytes]:
        body = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))
        fault = self._strike(body)
        if fault == "refused":
            start("429 Too Many Requests", [("Content-Type", "application/json")])
            return [b'{"error": {"code": 429, "status": "RESOURCE_EXHAUSTED"}}']
        reply = app(environ | {"wsgi.input": io.BytesIO(body)}, start)
        if fault == "lost":
            environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        return reply

    def _strike(self, body: bytes) -> Fault | None:
        """Return the fault that this write is to meet, if any, and record it."""
        if len(self.strikes) == len(PLANNED) or b"updateCells" not in body:
            return None
        row_ids = [row_id for row_id, quoted in self._quoted_ids.items() if quoted in body]
        if not row_ids:
            return None
        fault = PLANNED[len(self.strikes)]
        self.strikes.append(Strike(fault, row_ids))
        self.counts[fault] += 1
        return fault
