"""Two ends of one gameod link in this process, admitted by TLS and on real loopback sockets."""

from contextlib import contextmanager
from random import Random

from gameod.net.address import Address
from gameod.net.endpoint import EndpointNode
from gameod.net.handshake import Ping
from gameod.protocol.handshake import new_endpoint
from gameod.runtime.driver import Driver
from gameod.runtime.reactor import run_reactor, steady_reactor
from gameod.runtime.tls.identity import new_identity


class End(EndpointNode):
    """Ticks 60 times a second, as a mirror does."""

    def __init__(self, listener):
        self.driver, self.link, self._listener = Driver(), None, listener
        super().__init__(new_endpoint(self._run, _Greeter(self), Random(0), self.driver.now()))

    def _run(self, now):
        if self.link:
            self._listener.tick(now)
        return now + 1 / 60

    def begin(self, connection, now):
        self.link = self._listener.link = self._endpoint.link(connection, 1 << 16, now)
        self.link.listener = self._listener


class _Greeter:
    def __init__(self, end):
        self._end = end

    def secured(self, connection, now):
        self._end._endpoint.send(connection, Ping())

    def message_received(self, connection, message, now):
        self._end.begin(connection, now)

    def failed(self, connection, farewell, now):
        raise ConnectionError(farewell.reason)


@contextmanager
def linked(near, far):
    """Each listener gets a `link`, and must have `tick(now)`."""
    dialler, answerer = ends = End(near), End(far)
    port = answerer.driver.listen(new_identity(), 0, "127.0.0.1")
    dialler._endpoint.dial(Address("127.0.0.1", port), _Greeter(dialler), dialler.driver.now())
    for end in ends:
        end.driver.start(end)
    try:
        run_until(lambda: all(end.link and end.link.proven for end in ends))
        yield
    finally:
        for end in ends:
            end.driver.stop()


def run_until(condition, seconds=60):
    deadline = steady_reactor().seconds() + seconds
    while not condition():
        if steady_reactor().seconds() > deadline:
            raise TimeoutError("the benchmark made no progress")
        run_reactor(0.05)
