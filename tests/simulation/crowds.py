"""Webhooks that come at the same moment, and so share Firestore calls, and how those can fail."""

from dataclasses import replace
from functools import partial

from google.rpc import code_pb2, status_pb2

from tests.simulation.stage import body_of

FIRST_NUMBER = 500  # past those of a run's other events


def plan(clock, random, span, send):
    """Plan a crowd or two, with copies of one event, and with arrays, which share no call."""
    for crowd in range(random.randint(1, 2)):
        at = random.uniform(0, random.choice([span, 200]))
        numbers = range(FIRST_NUMBER + 10 * crowd, FIRST_NUMBER + 10 * crowd + 5)
        for _ in range(random.randint(3, 8)):
            number = random.choice(numbers)
            bodies = [body_of(number)]
            if random.random() < 0.1:
                bodies.append(body_of(number + 2))  # of the same source
            name = "till" if number % 2 else "shop"
            delay = random.choice([0, 0, 0.005, 0.03])
            clock.spawn(partial(send, name, bodies), at + delay)


def failing_in_part(call, firestore, lost=(), unheard=()):
    """Return a BatchWrite whose writes at these positions fail: with no effect, or after it."""

    def perform():
        request = type(call.request)()
        request.CopyFrom(call.request)
        for position in sorted(lost, reverse=True):
            del request.writes[position]
        reply = firestore.methods()["/google.firestore.v1.Firestore/BatchWrite"].handle(request)
        for position in sorted(lost):
            reply.status.insert(position, status_pb2.Status(code=code_pb2.ABORTED))
            reply.write_results.add()
        for position in unheard:
            reply.status[position].code = code_pb2.DEADLINE_EXCEEDED
        return reply

    return replace(call, perform=perform)
