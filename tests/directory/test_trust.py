"""Every role remembers whom it has verified, and says nothing to another at that address."""

from random import Random

import pytest

from gameod.directory.listed import ListedServer, Publicity
from gameod.net.address import Address
from gameod.net.certificate_pinning import MAX_LEARNT, Introductions, store_key
from gameod.testing.network import Network
from tests.clusters import cluster
from tests.directory.fleets import DIRECTORY, Fleet

OTHER = "f" * 64


def known_as(*names):
    return {f"{name}:7460": Network.fingerprint(name) for name in names}


def test_a_player_remembers_mirrors_that_it_has_only_heard_of():
    c, known = cluster(3), {}
    c.expect_whole(5)
    c.join(Address("a", fingerprint=Network.fingerprint("a")), known=known)
    c.run(1)
    assert known == known_as("a", "b", "c")


def test_a_mirror_that_is_heard_of_serves_but_replaces_no_verified_key():
    c, known = cluster(3), {"b:7460": OTHER, "c:7460": OTHER}
    c.expect_whole(5)
    client = c.join("a", known=known).node
    c.run(1)
    c.kill("a")
    assert c.network.run_until(lambda: client.figures.failovers == 1, 10)
    assert known == known_as("a") | {"b:7460": OTHER, "c:7460": OTHER}


@pytest.mark.parametrize("changed", [False, True])
def test_a_master_and_a_relay_follow_only_whom_they_remember(changed):
    c = cluster(1)
    above, below = ({"a:7460": OTHER}, {"m:7460": OTHER}) if changed else ({}, {})
    master, relay = c.relay("m", known=above), c.relay("r", "m", known=below)
    c.run(3)
    assert (master.node.programme is None) == changed
    for host in master, relay:
        assert any("certificate has changed" in note.text for note in host.notes) == changed
    if not changed:
        assert (above, below) == (known_as("a"), known_as("m"))


def test_servers_and_relays_register_only_with_the_directory_that_they_remember():
    fleet, known = Fleet(), {str(DIRECTORY): OTHER}
    settings, listed = fleet.server("a").node.settings, Publicity(directory=DIRECTORY)
    server = fleet.start("b", lambda _, now: ListedServer(settings, listed, Random(1), now, known))
    relay = fleet.relay("m", known=known)
    fleet.run(4)
    for host in server, relay:
        said = [note.text for note in host.notes if "directory" in note.text]
        assert said
        assert all("certificate has changed" in text for text in said)


@pytest.mark.parametrize(
    "spellings",
    [
        ("example.org", "Example.ORG", "example.org."),
        ("bücher.example", "xn--bcher-kva.example", "BÜCHER.example."),
        ("2001:db8::1", "2001:DB8:0:0:0:0:0:1"),
        ("192.0.2.7", "::ffff:192.0.2.7", "::ffff:c000:207"),
        ("localhost", "127.0.0.1", "::1"),
    ],
)
def test_the_spellings_of_a_host_are_one(spellings):
    assert len({store_key(host, 7460) for host in spellings}) == 1


def test_a_server_cannot_fill_or_damage_the_store():
    known = {}
    introductions = Introductions(known)
    introductions.add(Address("a", fingerprint="not a fingerprint"))
    for port in range(1, 1000):
        introductions.add(Address("b", port, fingerprint=OTHER))
    assert list(known.values()) == [OTHER] * (MAX_LEARNT - 1)
