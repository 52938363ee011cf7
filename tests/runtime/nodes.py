"""Nodes under real drivers in the test's own process, and certificates for them."""

import datetime
import itertools
import random
import socket

import attrs
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from gameod.catalog import find_game, read_rules
from gameod.runtime.driver import Driver
from gameod.runtime.reactor import run_reactor
from gameod.runtime.tls.identity import Identity, new_identity
from gameod.server.server import Server
from gameod.server.settings import ServerSettings
from tests.processes import SHORT_ROUNDS, until


def _has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


needs_ipv6 = pytest.mark.skipif(not _has_ipv6(), reason="this machine has no IPv6 loopback")


def turn_until(condition):
    return until(condition, pause=run_reactor)


class Recorder:
    """A node that remembers what it is told, and does what the test says."""

    def __init__(self):
        self.driver = Driver()
        self.security, self.data, self.reasons = {}, {}, {}
        self.datagrams, self.ticks, self.full = [], [], {}
        self._numbers, self._actions = itertools.count(100), []

    def do(self, *actions):
        self._actions += actions
        self.driver.act()

    def accept(self, now, host):
        return next(self._numbers)

    def secured(self, stream, security, now):
        self.security[stream] = security

    def received(self, stream, data, now):
        self.data.setdefault(stream, bytearray()).extend(data)

    def closed(self, stream, reason, now):
        self.reasons[stream] = reason

    def backpressure(self, stream, full, now):
        self.full[stream] = full

    def datagram(self, data, source, now):
        self.datagrams.append((data, source))

    def tick(self, now):
        self.ticks.append(len(self.datagrams))
        return now + 0.02

    def held_up(self, seconds, now):
        pass

    def actions(self):
        actions, self._actions = self._actions, []
        return actions


class Network:
    """Starts nodes on loopback, and stops them all at its end."""

    def __init__(self):
        self._drivers = []

    def recorder(self, interface=None, identity=None):
        node = Recorder()
        self._drivers.append(node.driver)
        if interface is not None:
            node.identity = identity or new_identity()
            node.port = node.driver.listen(node.identity, 0, interface)
        node.driver.start(node)
        return node

    def server(self, identity=None, port=0, **settings):
        """The driver of a racing server, and its port."""
        driver, game, identity = Driver(), find_game("racing"), identity or new_identity()
        self._drivers.append(driver)
        port = driver.listen(identity, port, "127.0.0.1")
        plain = ServerSettings(
            game=game,
            game_name="racing",
            rules=read_rules(game, SHORT_ROUNDS),
            name="a",
            port=port,
            fingerprint=identity.fingerprint,
        )
        driver.start(Server(attrs.evolve(plain, **settings), random.Random(1), driver.now()))
        return driver, port

    def stop(self):
        stopping = [driver.stop() for driver in self._drivers]
        run_reactor(0)
        turn_until(lambda: all(stopped.called for stopped in stopping))


def issue(name, issuer=None, *, authority=False, days=1):
    """An identity for the host `name`, with its issuer's chain."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    now = datetime.datetime.now(datetime.UTC)
    builder = x509.CertificateBuilder(
        issuer_name=issuer.certificate.subject if issuer else subject,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - datetime.timedelta(days=9),
        not_valid_after=now + datetime.timedelta(days=days),
    )
    builder = builder.add_extension(x509.BasicConstraints(authority, None), critical=True)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False)
    signer = serialization.load_pem_private_key(issuer.key, None) if issuer else key
    pem = serialization.Encoding.PEM
    return Identity(
        builder.sign(signer, hashes.SHA256()).public_bytes(pem) + (issuer.chain if issuer else b""),
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
    )
