from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.directory import hosts
from gameod.directory.browser import Browser
from gameod.directory.credentials import make_credentials
from gameod.directory.directory import PAGE_BURST, PAGE_BYTES, RENEWAL_BURST, Directory
from gameod.directory.messages import (
    LABEL_LIMIT,
    LEASE_SECONDS,
    MAX_CONTACTS,
    Browse,
    ListedAddress,
    Listing,
    ListRow,
    Page,
    Register,
    RelayClaim,
    wrap,
)
from gameod.directory.registry import MemoryRegistry, Registration
from gameod.net.address import Address
from gameod.net.handshake import write_handshake
from gameod.net.message import encode
from gameod.net.node import Close, Dial, Security, Write
from gameod.protocol.directory_client import DirectoryEnvelope
from tests.directory.fleets import Fleet, programme

DOOR = ListedAddress("", 1, "0" * 64)
SECURITY = Security(bytes(32), "192.0.2.1")


def request(binding=SECURITY.binding):
    return Register(
        make_credentials(bytes(32), b"", binding), DOOR, RelayClaim(programme(), 0, 1, 1)
    )


def figures(key="0", **changes):
    plain = {"kind": "watch", "game": "tag", "title": "", "password": False, "seats": 1}
    return Listing(key=key * 64, **{**plain, **changes})


def test_registrations_are_limited_for_each_address_and_in_all():
    fleet = Fleet(most=5, most_per_address=2)
    names = ["x", "x", "x", "2001:db8::1", "2001:db8::2", "2001:db8::3", "y", "z"]
    scripts = []
    for number, name in enumerate(names):
        scripts.append(fleet.pretend(name, programme(number)))
        fleet.run(0.1)
    crowded = "one address may register 2 servers and relays"
    assert [script.farewell for script in scripts] == [
        *(None, None, crowded) * 2,
        None,
        "the directory is full, with 5 servers and relays",
    ]
    assert len(fleet.look()) == 5


def test_a_flood_of_requests_is_refused_and_others_are_still_served():
    fleet = Fleet()
    renewer = fleet.script("x", lambda binding: [wrap(request(binding))] * 100)
    readers = [fleet.script("y", lambda _: [wrap(Browse(""))] * 200) for _ in range(3)]
    fleet.pretend("y", programme(1))
    fleet.run(0.1)
    assert (len(renewer.answers), renewer.farewell) == (RENEWAL_BURST, "too many renewals")
    assert sum(len(reader.answers) for reader in readers) == PAGE_BURST
    assert readers[-1].farewell == "too many requests from this address"
    assert len(fleet.look()) == 1


@pytest.mark.parametrize(
    ("teller", "host", "meant"),
    [
        ("8.8.8.8", "", "8.8.8.8"),
        ("8.8.8.8", "127.0.0.1", "8.8.8.8"),
        ("8.8.8.8", "::ffff:127.0.0.1", "8.8.8.8"),
        ("8.8.8.8", "localhost", "8.8.8.8"),
        ("8.8.8.8", "example.org", "example.org"),
        ("8.8.8.8", "10.0.0.1", None),
        ("10.0.0.2", "10.0.0.1", "10.0.0.1"),
        ("10.0.0.2", "169.254.0.1", None),
        ("10.0.0.2", "239.1.1.1", None),
        ("10.0.0.2", "0.0.0.0", None),
        ("127.0.0.1", "::1", "::1"),
    ],
)
def test_which_hosts_a_stranger_may_name(teller, host, meant):
    assert hosts.named_by(teller, host) == meant


def test_a_registration_has_its_senders_address_or_the_one_that_it_advertises():
    fleet = Fleet()
    fleet.server("a", advertise="example.org")
    group = fleet.pretend("x", programme(), "239.1.1.1")
    fleet.run(2)
    assert group.farewell == "others cannot be sent to 239.1.1.1"
    fleet.look()
    assert fleet.network.bytes_sent("u", "example.org") > 0 == fleet.network.bytes_sent("u", "a")


def test_a_strangers_words_are_made_printable_and_odd_figures_refused():
    fleet = Fleet()
    fleet.pretend("x", programme(title="\x1b[2J\n" + "a" * 250, game="\u202e" * 255))
    odd = fleet.pretend("y", programme(1, delay=float("nan")))
    fleet.run(0.1)
    (entry,) = fleet.look()
    assert (entry.title, entry.game) == ("?[2J?" + "a" * 155, "?" * LABEL_LIMIT)
    assert "delay is out of range" in odd.farewell


def test_the_largest_row_fits_a_page():
    wide, many = "\N{CHEQUERED FLAG}", 10**9
    counts = dict.fromkeys(("seats", "players", "bots", "spectators"), many)
    texts = {"title": wide * 160, "game": wide * LABEL_LIMIT, "room": wide * LABEL_LIMIT}
    contacts = [ListedAddress("h" * 253, 65535, "0" * 64, 1)] * MAX_CONTACTS
    assert len(encode(ListRow(figures(**counts, **texts, delay=1.5), many, contacts))) < PAGE_BYTES


@st.composite
def spoilt(draw, said):
    data = bytearray(encode(said))
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(data) - 1))
        data[at : at + draw(st.integers(0, 2))] = draw(st.binary(max_size=2))
    return write_handshake(DirectoryEnvelope(bytes(data)))


@settings(max_examples=150)
@given(st.lists(st.binary(max_size=40) | spoilt(request()) | spoilt(Browse("")), max_size=4))
def test_any_bytes_get_answers_on_their_own_stream_alone_and_leave_nothing_behind(pieces):
    registry = MemoryRegistry()
    directory = Directory(Random(0), 0, registry)
    stream = directory.accept(0)
    directory.secured(stream, SECURITY, 0)
    for piece in pieces:
        directory.received(stream, piece, 0)
        directory.datagram(piece, ("192.0.2.9", 9), 0)
    directory.tick(LEASE_SECONDS + 1)
    actions = directory.actions()
    assert all(isinstance(each, Write | Close) and each.stream == stream for each in actions)
    assert (actions[-1], registry.count()) == (Close(stream), 0)


PAGE = Page(
    [ListRow(figures("1"), 1, [DOOR]), ListRow(figures("2", kind="join"), 1, [DOOR])], False
)


@settings(max_examples=150)
@given(spoilt(PAGE))
def test_whatever_a_directory_says_its_entries_are_safe_to_show(data):
    browser = Browser(Address("d"), 0, random=Random(0))
    browser.tick(0)
    (dial,) = browser.actions()
    browser.secured(dial.stream, SECURITY, 0)
    browser.received(dial.stream, data, 0)
    browser.tick(0.1)
    assert sum(isinstance(each, Dial) for each in browser.actions()) <= 2
    assert not (browser.problem and browser.entries)
    for entry in browser.entries:
        assert (entry.title + entry.game + entry.room + entry.address.invite).isprintable()


@given(st.lists(st.tuples(*map(st.sampled_from, ("pqrs", "xy", "012", (0, 4, 9)))), max_size=20))
def test_the_registry_holds_exactly_the_leases_that_are_running(steps):
    registry, model, now = MemoryRegistry(), {}, 0
    for lease, source, key, wait in steps:
        now += wait
        ended = [name for name, (at, _) in model.items() if now - at > LEASE_SECONDS]
        assert sorted(registry.expire(now)) == sorted(ended)
        model = {name: held for name, held in model.items() if name not in (*ended, lease)}
        if key == "0":
            registry.remove(lease)
        else:
            model[lease] = now, Registration(source, DOOR, figures(key))
            registry.put(lease, model[lease][1], now)
        held = sorted((each.listing.key, each.source) for _, each in model.values())
        groups = [sorted((e.listing.key, e.source) for e in g) for g in registry.groups("")]
        assert [pair for group in groups for pair in group] == held
        assert registry.count("x") == sum(source == "x" for _, source in held)
