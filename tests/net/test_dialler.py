from random import Random

import pytest

from gameod.net.address import Address
from gameod.net.dialler import Backoff, DiallerGroup, ForwardingDialler
from gameod.net.handshake import Farewell
from gameod.net.node import Close, Dial, Security
from gameod.protocol.handshake import new_endpoint

A, B = Address("a"), Address("b")
BACKOFF = Backoff(0.25, growth=2, longest=1, refused=5)


class Handler:
    def __init__(self):
        self.greeted, self.reasons = [], []

    def secured(self, connection, now):
        self.greeted.append(connection)

    def failed(self, connection, farewell, now):
        self.reasons.append(farewell.reason)


@pytest.fixture
def endpoint():
    return new_endpoint(lambda now: now + 1, None, Random(0), 0)


def dialler_of(endpoint, **options):
    dialler = ForwardingDialler(endpoint, A, backoff=BACKOFF, **options)
    dialler.handler = Handler()
    return dialler


def wait_after_failure(dialler, final=False):
    now = max(dialler.redial_at, 0)
    assert dialler.dial(now)
    assert not dialler.dial(now)
    dialler.failed(dialler.connection, Farewell("no", final), now)
    assert not dialler.dial(dialler.redial_at - 0.01)
    return dialler.redial_at - now


def test_waits_grow_to_their_limit_and_start_again_after_a_success(endpoint):
    dialler = dialler_of(endpoint)
    assert [wait_after_failure(dialler) for _ in range(4)] == [0.25, 0.5, 1, 1]
    dialler.reset_backoff()
    assert wait_after_failure(dialler) == 0.25
    assert wait_after_failure(dialler, final=True) == 5


def test_a_crowd_does_not_redial_together(endpoint):
    waits = {wait_after_failure(dialler_of(endpoint, random=Random(seed))) for seed in range(20)}
    assert len(waits) == 20
    assert all(0.125 <= wait <= 0.25 for wait in waits)


def test_a_server_with_a_changed_certificate_is_not_greeted(endpoint):
    dialler = dialler_of(endpoint, known={str(A): "1" * 64})
    dialler.dial(0)
    stream = dialler.connection.stream
    endpoint.secured(stream, Security(bytes(32), "127.0.0.1", "2" * 64), 0)
    assert endpoint.actions() == [Dial(stream, A.host, A.port), Close(stream)]
    assert dialler.handler.greeted == []
    assert "has changed" in dialler.handler.reasons[0]


def test_a_group_keeps_one_connection_and_closes_the_rest(endpoint):
    handler = Handler()
    group = DiallerGroup(endpoint, handler, {}, BACKOFF)
    group.dial([A, B], 0)
    first, second = endpoint.actions()
    endpoint.secured(second.stream, Security(bytes(32), "127.0.0.1", "2" * 64), 0)
    group.release(handler.greeted[0])
    assert endpoint.actions() == [Close(first.stream)]
    assert not group.busy
