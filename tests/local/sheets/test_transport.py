import httplib2
import pytest

from sheethook.local.sheets.transport import session, wsgi_app
from tests.support.sheets_client import (
    ID,
    add_tab,
    resources,
)

URL = f"/v4/spreadsheets/{ID}"


def test_the_real_client_works_over_loopback_whatever_the_title(api, address):
    a1 = "'a//b: 100% + é?'!A1"
    api.batch(add_tab("a//b: 100% + é?"))
    request = resources()["values"].update(
        spreadsheetId=ID, range=a1, valueInputOption="RAW", body={"values": [["é"]]}
    )
    request.uri = request.uri.replace("http://127.0.0.1/", address)
    http = httplib2.Http(proxy_info=None, timeout=5)
    assert request.execute(http=http)["updatedRange"] == a1
    http.close()
    assert api.read(a1) == [["é"]]


def test_a_header_makes_the_caller_the_owner(api):
    api.sheets.deny(ID)
    client = wsgi_app(api.sheets).test_client()
    assert client.get(URL).status_code == 403
    assert client.get(URL, headers={"X-Sheethook-Owner": "1"}).status_code == 200


def test_another_api_gets_an_error_envelope(api):
    response = wsgi_app(api.sheets).test_client().get("/drive/v3/files")
    assert (response.status_code, response.json["error"]["status"]) == (501, "UNIMPLEMENTED")


def test_a_fault_raised_around_the_handler_reaches_the_caller(api):
    def lose_reply(*request):
        api.sheets.handle(*request)
        raise TimeoutError

    with pytest.raises(TimeoutError):
        session(lose_reply).put(
            f"http://127.0.0.1{URL}/values/A1?valueInputOption=RAW", json={"values": [[1]]}
        )
    assert api.read() == [[1]]
