import pytest
from werkzeug import Response
from werkzeug.test import Client

from sheethook.local.guard import guarded

LINK = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("POST", "/", {}, 200),
        ("POST", "/", {"Host": "localhost:8081", "Origin": "http://localhost:8081"}, 200),
        ("GET", "/", LINK, 200),
        ("GET", "/", {"Host": "localhost.example"}, 403),
        ("GET", "/", {"Host": "other.test:8081", "Sec-Fetch-Site": "same-origin"}, 403),
        ("POST", "/", {"Origin": "https://elsewhere.example"}, 403),
        ("POST", "/", {"Origin": "http://127.0.0.1:3000"}, 403),
        ("POST", "/", {"Origin": "null"}, 403),
        ("POST", "/", LINK, 403),
        ("GET", "/v4/spreadsheets/book", LINK, 403),
        ("GET", "/", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ("GET", "/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
    ],
)
def test_only_programs_and_the_ports_own_page_are_served(method, path, headers, status):
    client = Client(guarded(Response("private"), has_page=True))
    reply = client.open(path, method=method, headers={"Host": "127.0.0.1:8081"} | headers)
    assert (reply.status_code, reply.text == "private") == (status, status == 200)


def test_no_link_leads_to_a_port_that_has_no_page():
    assert Client(guarded(Response())).get("/", headers=LINK).status_code == 403
