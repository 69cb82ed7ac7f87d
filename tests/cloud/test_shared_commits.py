"""Webhooks that come together, through the receiver, on a timeline."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from random import Random

import pytest

from sheethook.cloud.firestore import Create, Exists
from sheethook.cloud.shared_commits import GATHER_SECONDS, SharedCommits
from sheethook.local.rpc import invalid
from tests.simulation.crowds import failing_in_part
from tests.simulation.timeline import Timeline
from tests.support.world import World, config, counts, source, table

CALL_SECONDS = 0.03
ACCEPTED, DUPLICATE = {"accepted": 1}, {"duplicate": 1}


class Crowd:
    """Requests that come while the call for an event named "ahead" is under way."""

    def __init__(self):
        slack, github = source("chat", "slack"), source("code", "github")
        tables = (table(), table("Chat", "chat"), table("Code", "code"))
        self.clock = Timeline()
        self.world = World(config(source(), slack, github, *tables), clock=self.clock)
        self.world.intercept = self._call
        self.shared = lambda call: call.perform()
        self.calls = []  # the method and the number of writes
        self.replies, self.seconds = {}, {}  # by position

    def send(self, *bodies, names=()):
        """Return the replies' counts, or the status of one that has none."""
        self.clock.spawn(partial(self.world.post, {"id": "ahead"}))
        for position, body in enumerate(bodies):
            name = names[position] if names else "shop"
            self.clock.spawn(partial(self.post, position, body, name))
        self.wait()
        replies = [self.replies[position] for position in range(len(bodies))]
        return [counts(reply) if reply.status == 200 else reply.status for reply in replies]

    def post(self, position, body, name="shop"):
        began = self.clock.now()
        self.replies[position] = self.world.post(body, name)
        self.seconds[position] = self.clock.now() - began

    def wait(self):
        while self.clock.next_turn is not None:
            self.clock.take_turn()

    def stored(self):
        return sorted(set(self.world.states()) - {"ahead"})

    def _call(self, call):
        if call.method not in ("Commit", "BatchWrite"):
            return call.perform()
        self.calls.append((call.method, len(call.request.writes)))
        self.clock.sleep(CALL_SECONDS)
        return self.shared(call) if call.method == "BatchWrite" else call.perform()


def events(*ids):
    return [{"id": one} for one in ids]


@pytest.fixture
def crowd():
    return Crowd()


def test_a_lone_request_waits_for_nobody(crowd):
    for position in range(2):
        crowd.clock.spawn(partial(crowd.post, position, {"id": position}), after=position)
    crowd.wait()
    assert crowd.calls == [("Commit", 1)] * 2
    assert crowd.seconds == pytest.approx({0: CALL_SECONDS, 1: CALL_SECONDS}, abs=1e-4)


def test_requests_that_come_during_a_call_share_the_next(crowd):
    assert crowd.send(*events(*"abcd")) == [ACCEPTED] * 4
    assert crowd.calls == [("Commit", 1), ("BatchWrite", 4)]
    assert crowd.stored() == list("abcd")
    assert crowd.seconds[0] == pytest.approx(GATHER_SECONDS + CALL_SECONDS, abs=1e-4)


def test_a_duplicate_or_another_body_with_a_known_id_fails_no_neighbour(crowd):
    crowd.send(*events("a", "b"))
    replies = crowd.send({"id": "a"}, {"id": "b", "other": 1}, {"id": "c"})
    assert replies == [DUPLICATE, {"held": 1}, ACCEPTED]


def test_two_copies_in_one_group_are_stored_once(crowd):
    first, other, second = crowd.send(*events("a", "b", "a"))
    assert other == ACCEPTED
    assert [first, second] in ([ACCEPTED, DUPLICATE], [DUPLICATE, ACCEPTED])
    assert ("BatchWrite", 2) in crowd.calls
    assert crowd.stored() == ["a", "b"]


def test_an_array_an_event_in_chunks_and_a_large_one_have_their_own_commits(crowd):
    large = {"id": "large", "noise": Random(0).randbytes(200_000).hex()}
    chunked = {"id": "chunked", "noise": Random(0).randbytes(1_000_000).hex()}
    crowd.send({"id": "a"}, events("x", "y"), large, chunked, {"id": "b"})
    assert crowd.calls[1:] == [("Commit", 2), ("Commit", 1), ("Commit", 3), ("BatchWrite", 2)]


def refuse_as_invalid(call):
    raise invalid("A write is malformed.")


@pytest.mark.parametrize(
    "fault", [refuse_as_invalid, lambda call: call.refuse(), lambda call: call.lose_reply()]
)
def test_when_the_whole_call_fails_each_request_stores_its_own(crowd, fault):
    crowd.shared = fault
    assert crowd.send(*events(*"abc")) == [ACCEPTED] * 3
    assert crowd.stored() == list("abc")


def test_a_write_that_cannot_be_encoded_fails_alone(crowd):
    def unencodable():
        with pytest.raises(UnicodeEncodeError):
            crowd.world.post({"id": "bad"}, content_type="application/json; a=\ud800")

    crowd.clock.spawn(unencodable, after=0.001)
    assert crowd.send(*events("a", "b")) == [ACCEPTED] * 2
    assert crowd.stored() == ["a", "b"]


def test_only_the_writes_that_failed_are_made_again(crowd):
    def partly(call):
        return failing_in_part(call, crowd.world.firestore, lost=[0], unheard=[2]).perform()

    crowd.shared = partly
    assert crowd.send(*events(*"abcd")) == [ACCEPTED] * 4
    assert crowd.calls[1:] == [("BatchWrite", 4), ("Commit", 1), ("Commit", 1)]
    assert crowd.stored() == list("abcd")


def test_no_200_is_given_for_a_write_that_keeps_failing(crowd):
    def refusing_b(call):
        if call.method == "BatchWrite":
            return failing_in_part(call, crowd.world.firestore, lost=[1]).perform()
        is_b = call.method == "Commit" and 'string_value: "b"' in str(call.request)
        return call.refuse() if is_b else crowd._call(call)

    crowd.world.intercept = refusing_b
    assert crowd.send(*events(*"abc")) == [ACCEPTED, 503, ACCEPTED]
    assert crowd.stored() == ["a", "c"]


def test_a_hung_call_holds_nobody_past_their_own_deadline(crowd):
    def hang(call):
        crowd.clock.sleep(24)  # which GitHub's request allows
        call.time_out()

    crowd.shared = hang
    crowd.clock.spawn(partial(crowd.post, "later", {"id": "later"}), after=1)
    assert crowd.send(*events("a", "b"), names=["code", "chat"]) == [ACCEPTED] * 2
    assert crowd.seconds[1] < 2.5
    assert crowd.seconds["later"] == pytest.approx(GATHER_SECONDS + CALL_SECONDS, abs=1e-4)


def test_with_real_threads_each_document_is_created_by_one_of_its_writers():
    world = World()
    world.intercept = lambda call: call.after(partial(time.sleep, 0.002))  # so that calls overlap
    commits = SharedCommits(world.receiver.events.db, world.clock)

    def create(number):
        with suppress(Exists):
            commits.commit([Create(f"things/{number // 2}", {"by": number})], None)
            return number
        return None

    with ThreadPoolExecutor(16) as pool:
        creators = set(pool.map(create, range(100))) - {None}
    assert len(creators) == 50
    assert {thing["by"] for thing in world.documents("things")} == creators
