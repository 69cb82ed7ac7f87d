"""Lists by POST, GraphQL and offset, and what an answer may hide, as a backfill meets them."""

import pytest

from tests.support.world import World, config, source, table

ITEMS = [{"id": n} for n in range(1, 8)]
IDS = [str(item["id"]) for item in ITEMS]
GRAPHQL = """
method = "POST"
body = "{query: 'query($a: String) { orders(after: $a) { id } }', variables: {a: cursor()}}"
items = "data.nodes"
cursor = "data.end"
more = "data.more"
"""


def pull(api, settings, path="/v1/list", **environ):
    url = f'url = "{api.url}{path}"\nsecret_env = "KEY"' if path else ""
    world = World(config(source(), table(), f"[sources.shop.backfill]\n{url}\n{settings}\n"))
    world.environ |= {"KEY": "the-key", **environ}
    return world, world.run_job("backfill:shop")


def ids(api, settings, path="/v1/list"):
    world, saved = pull(api, settings, path)
    assert saved.status == "succeeded", saved.message
    return world.person.ids("Orders")


def graphql(heard):
    start = int(heard.body["variables"]["a"] or 0)
    return {"data": {"nodes": ITEMS[start : start + 3], "end": str(start + 3), "more": start < 6}}


def test_a_post_has_its_cursor_in_the_body_but_for_the_first_page(api):
    api.answer = lambda h: {"r": ITEMS[4:]} if "after" in h.body else {"r": ITEMS[:4], "next": "c"}
    settings = """method = "POST"\nbody = "{after: cursor(), from: start()}"\nitems = "r"
        cursor = "next"\nstart = 2027-01-01\nstart_format = "unix_ms"
    """
    assert ids(api, settings) == IDS
    assert [(heard.method, heard.body) for heard in api.heard] == [
        ("POST", {"from": 1798761600000}),
        ("POST", {"after": "c", "from": 1798761600000}),
    ]


def test_a_cursor_in_the_address_is_escaped_and_left_out_of_the_first(api):
    api.answer = lambda h: {"r": ITEMS[4:]} if "c" in h.query else {"r": ITEMS[:4], "n": "a&b=/.."}
    assert ids(api, 'items = "r"\ncursor = "n"', "/list?c={cursor()}&x=1") == IDS
    assert [heard.query for heard in api.heard] == [{"x": "1"}, {"c": "a&b=/..", "x": "1"}]


def test_an_offset_counts_the_items_that_came(api):
    api.answer = lambda heard: ITEMS[int(heard.query["skip"]) :][:3]
    assert ids(api, 'offset_param = "skip"') == IDS
    assert [heard.query["skip"] for heard in api.heard] == ["0", "3", "6", "7"]


def test_an_offset_can_be_inside_a_query(api):
    def answer(heard):
        found = ITEMS[int(heard.query["query"].split()[-1]) - 1 :][:4]
        return {"QueryResponse": {"Invoice": found} if found else {}}

    api.answer = answer
    settings = 'items = "QueryResponse.Invoice || `[]`"\nfirst_offset = 1'
    assert ids(api, settings, "/query?query=select * from Invoice startposition {offset()}") == IDS


def test_an_api_that_ignores_the_offset_is_not_taken_to_have_ended(api):
    api.answer = lambda heard: ITEMS
    assert pull(api, 'offset_param = "skip"')[1].problem == "api_unexpected"


def test_the_start_can_be_a_header_and_nothing_new_is_no_error(api):
    api.answer = lambda heard: (304, b"")
    _, saved = pull(api, 'start = 2027-01-01\nstart_header = "If-Modified-Since"\nitems = "a"')
    assert saved.status == "succeeded"
    assert api.heard[0].headers["If-Modified-Since"] == "2027-01-01T00:00:00Z"


COST = {"requestedQueryCost": 900, "throttleStatus": {"currentlyAvailable": 0, "restoreRate": 10.0}}
THROTTLED = {"message": "Throttled", "extensions": {"code": "THROTTLED"}}


@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        ((200, {"errors": [THROTTLED], "extensions": {"cost": COST}}), 90),
        ((400, {"error": {"code": 80005, "type": "OAuthException"}}), 300),
    ],
)
def test_throttling_without_a_429_is_waited_out(api, answer, seconds):
    api.answer = graphql
    api.first(None, answer)
    world, saved = pull(api, GRAPHQL)
    assert world.person.ids("Orders") == IDS
    assert [heard.body["variables"]["a"] for heard in api.heard] == [None, "3", "3", "6"]
    assert seconds <= saved.updated_at - saved.started_at < seconds + 40


@pytest.mark.parametrize(
    "answer",
    [
        {"data": {"nodes": ITEMS * 50, "more": False}, "errors": [{"message": "No scope"}]},
        {"Fault": {"Error": [{"Message": "No scope"}]}},
    ],
)
def test_errors_in_a_200_are_a_refusal(api, answer):
    api.answer = lambda heard: answer
    world, saved = pull(api, GRAPHQL)
    assert (saved.problem, "No scope" in saved.message) == ("api_refuses", True)
    assert world.states() == {}


@pytest.mark.parametrize("target", ["/admin", "/v10/list", "../x", "/v1/%2e%2e/x", "/v1/..%2fx"])
@pytest.mark.parametrize("how", ["link", "redirect"])
def test_credentials_never_leave_the_folder_of_url(api, how, target):
    link = (200, ITEMS, {"Link": f'<{target}>; rel="next"'})
    api.answer = lambda heard: link if how == "link" else (302, {}, {"Location": target})
    assert (pull(api, "")[1].problem, len(api.heard)) == ("api_elsewhere", 1)


def test_the_owner_can_trust_the_whole_host(api):
    api.answer = lambda heard: ITEMS[4:]
    api.first((200, ITEMS[:4], {"Link": '</repositories/1>; rel="next"'}))
    assert ids(api, 'stay_under = "/"') == IDS


def test_a_secret_address_is_neither_stored_nor_logged(api, logged):
    api.answer = lambda heard: (405, {"error": f"no {heard.path} with {heard.query}"})
    api.first((200, ITEMS, {"Link": '<?page=2&key=query-secret>; rel="next"'}))
    world, saved = pull(api, 'url_env = "U"', "", U=f"{api.url}/a/path-secret?key=query-secret")
    assert (saved.problem, api.heard[1].query["page"]) == ("api_refuses", "2")
    assert "-secret" not in str([logged, world.documents("jobs"), world.documents("problems")])
    assert world.config.job_secrets == {"U": "sources.shop.backfill"}


@pytest.mark.parametrize("text", ["leads{id,name}", "{Status}='Open'", "{orders{id}}"])
def test_braces_that_call_no_function_are_sent_as_they_are(api, text):
    api.answer = lambda heard: ITEMS
    assert ids(api, f'request_headers.Filter = "{text}"', f"/v1/list?q={text}") == IDS
    assert (api.heard[0].query, api.heard[0].headers["Filter"]) == ({"q": text}, text)


@pytest.mark.parametrize(
    ("rest", "sign"),
    [
        ({"page": 1, "pages": 3}, "pages"),
        ({"has_more": True}, "has_more"),
        ({"links": {"next": "/v1/list?page=2"}}, "links.next"),
        ({"nextPageToken": "abc"}, "nextPageToken"),
        ({"meta": {"pagination": {"total_pages": 2}}}, "meta.pagination.total_pages"),
        ({"paging": {"next": {"after": "7"}}}, "paging.next"),
        ({"next": True}, "next"),
        ({"total": 20, "next_offset": 7}, "next_offset"),
        ({"count": 7, "next_cursor": "abc"}, "next_cursor"),
        ({"total": 7, "has_more": True}, "has_more"),
        ({"refunds": {"has_more": False}, "has_more": True}, "has_more"),
    ],
)
def test_a_first_page_is_not_taken_for_the_whole_list_if_it_says_that_there_is_more(
    api, rest, sign
):
    api.answer = lambda heard: {"r": ITEMS, **rest}
    world, saved = pull(api, 'items = "r"')
    assert saved.status != "succeeded"
    assert f"Its field {sign} says that there are more pages" in str(world.documents("problems"))
    assert ids(api, 'items = "r"\nmore = "`false`"') == IDS


@pytest.mark.parametrize(
    "rest",
    [
        {"pages": 1, "next": None},
        {"next_cursor": "for-later", "has_more": False},
        {"next_cursor": "for-later", "has_more": "false"},
        {"next_cursor": "for-later", "end_of_stream": True},
        {"total": 7, "next_offset": 7},
        {"meta": {"total_count": "7"}, "links": {"next": "/v1/list?page=2"}},
        {"total_pages": 1, "next_page": 1},
        {"next_cursor": "0"},
        {"next_page": -1},
        {"_links": {"next": {"href": None}}},
        {"next": {"date": "2027-02-01", "amount": 5}},
        {"plan": {"next": "pro"}, "book": {"pages": 300}},
        {"refunds": {"data": [], "has_more": True}},
    ],
    ids=str,
)
def test_a_list_of_one_page_needs_no_way_of_paging(api, rest):
    api.answer = lambda heard: {"r": [item | {"pages": 300} for item in ITEMS], **rest}
    assert ids(api, 'items = "r"') == IDS


def test_a_graphql_list_with_more_pages_needs_a_way_of_paging(api):
    api.answer = lambda h: {"data": {"orders": {"nodes": ITEMS, "pageInfo": {"hasNextPage": True}}}}
    world, _ = pull(api, 'items = "data.orders.nodes"')
    assert "data.orders.pageInfo.hasNextPage says" in str(world.documents("problems"))


def test_an_answer_that_is_one_record_says_nothing_of_pages(api):
    api.answer = lambda heard: {"id": 1, "pages": 300, "next": "The sequel"}
    assert ids(api, 'items = "[@]"') == ["1"]


def test_a_link_header_is_followed_whatever_the_answers_say_of_pages(api):
    link = {"Link": f'<{api.url}/v1/list?page=2>; rel="next"'}
    api.answer = lambda heard: {"r": ITEMS[4:], "total_pages": 2}
    api.first((200, {"r": ITEMS[:4], "total_pages": 2}, link))
    assert ids(api, 'items = "r"') == IDS


def test_a_list_that_is_not_where_items_says_is_pointed_out(api):
    api.answer = lambda heard: {"tags": ["a"], "data": {"rentals": ITEMS}}
    world, _ = pull(api, "")
    assert 'try items = "data.rentals"' in str(world.documents("problems"))


def test_a_refused_key_may_belong_in_another_header(api):
    api.answer = lambda heard: (401, {})
    world, _ = pull(api, "")
    assert "set secret_header" in str(world.documents("problems"))
