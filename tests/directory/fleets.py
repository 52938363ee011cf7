"""A simulated directory `d`, with whatever registers there and browses it."""

from random import Random

from clients.tag import Tag
from gameod.broadcast.format.packets import Signer
from gameod.broadcast.settings import RelaySettings
from gameod.catalog import read_rules
from gameod.directory.browser import Browser
from gameod.directory.credentials import make_credentials
from gameod.directory.directory import Directory
from gameod.directory.listed import ListedRelay, ListedServer, Publicity
from gameod.directory.messages import ListedAddress, Register, RelayClaim, wrap
from gameod.net.address import DEFAULT_PORT, Address
from gameod.net.endpoint import EndpointNode
from gameod.net.handshake import Farewell
from gameod.protocol.handshake import new_endpoint
from gameod.server.settings import ServerSettings
from gameod.testing import Conditions, Network

SECRET = "a secret of the simulated mirrors"
DIRECTORY = Address("d")


class Script(EndpointNode):
    """Dials once, says what `words(binding)` gives, and keeps the answers."""

    def __init__(self, address, words, now):
        super().__init__(new_endpoint(lambda now: now + 1, None, Random(0), now))
        self.answers, self.farewell = [], None
        self.connection = self._endpoint.dial(address, _Ear(self, words), now)

    def say(self, message):
        self._endpoint.send(self.connection, message)


class _Ear:
    def __init__(self, script, words):
        self._script, self._words = script, words

    def secured(self, connection, now):
        self._script._endpoint.admit(connection)
        for message in self._words(connection.security.binding):
            self._script.say(message)

    def message_received(self, connection, message, now):
        self._script.answers.append(message)

    def failed(self, connection, farewell: Farewell, now):
        self._script.farewell = farewell.reason


def programme(seed=0, title="", game="tag", delay=0.0):
    return Signer("", Random(seed)).programme(game, title, delay, b"")


class Fleet:
    def __init__(self, **limits):
        self.network = Network(0, Conditions(latency=0.005))
        self.run, self._count = self.network.run, 0
        self.start_directory(**limits)

    def start(self, name, build, port=DEFAULT_PORT):
        self._count += 1
        return self.network.start(name, port, lambda now: build(Random(self._count), now))

    def start_directory(self, **limits):
        self.directory = self.start("d", lambda random, now: Directory(random, now, **limits))

    def server(self, name, peers="", publicity=None, title="", **options):
        settings = ServerSettings(
            game=Tag(),
            game_name="tag",
            rules=read_rules(Tag(), ()),
            name=name,
            port=DEFAULT_PORT,
            fingerprint=Network.fingerprint(name),
            peers=tuple(Address(peer) for peer in peers if peer != name),
            **{"secret": SECRET, **options},
        )
        publicity = publicity or Publicity(directory=DIRECTORY, title=title)
        return self.start(name, lambda random, now: ListedServer(settings, publicity, random, now))

    def relay(self, name, upstream="", publicity=None, **options):
        master = {"servers": (Address("a"),), "secret": SECRET, "delay": 0}
        role = {"upstream": Address(upstream)} if upstream else master
        settings = RelaySettings(
            port=DEFAULT_PORT, fingerprint=Network.fingerprint(name), **{**role, **options}
        )
        publicity = publicity or Publicity(directory=DIRECTORY)
        return self.start(name, lambda random, now: ListedRelay(settings, publicity, random, now))

    def script(self, name, words, to=DIRECTORY):
        return self.start(name, lambda _, now: Script(to, words, now), 1000 + self._count).node

    def pretend(self, name, signed, host="", port=DEFAULT_PORT, fingerprint="", seats=10):
        """Register as a relay of the broadcast with this programme."""
        contact = ListedAddress(host, port, fingerprint or Network.fingerprint(name))
        seed, claim = self._count.to_bytes(32), RelayClaim(signed, 0, seats, seats)
        return self.script(
            name, lambda b: [wrap(Register(make_credentials(seed, b"", b), contact, claim))]
        )

    def browser(self, name="u", directory=DIRECTORY):
        def build(random, now):
            return Browser(directory, now, random=random)

        return self.start(name, build, 1000 + self._count)

    def look(self, name="u", kind=None):
        """What a new browser sees once it has settled."""
        host = self.browser(name)
        assert self.network.run_until(lambda: host.node.settled, 30)
        self.network.stop(host)
        assert host.node.problem is None
        return [entry for entry in host.node.entries if kind in (None, entry.kind)]
