"""Imitates a carrier's API on 127.0.0.1:8090. It knows two of the three sample parcels."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

PARCELS = {
    "00340001": {"status": "delivered", "at": "2026-10-08T14:30:00Z"},
    "00340002": {"status": "moving"},
}


class Carrier(BaseHTTPRequestHandler):
    """Answers GET /parcels?number=NUMBER."""

    def do_GET(self) -> None:
        number = self.path.removeprefix("/parcels?number=")
        if number not in PARCELS:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(PARCELS[number]).encode())


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", 8090), Carrier).serve_forever()
