import attrs
import pytest

from clients.tag import Tag
from gameod.broadcast.viewer.spectator import Spectator
from gameod.client.picture import Status
from gameod.directory.browser import PROBE_BURST, PROBE_RATE
from gameod.directory.credentials import make_credentials
from gameod.directory.listed import Publicity
from gameod.directory.messages import MAX_CONTACTS, Inquiry, ListedAddress, Register, unwrap, wrap
from gameod.net.address import DEFAULT_PORT, Address
from gameod.protocol.relay_viewer import WatchHello
from gameod.testing import Network
from tests.directory.fleets import Fleet, programme


def watch(fleet, address, name="s"):
    def build(random, now):
        return Spectator(address, now, random=random, games=lambda _: Tag())

    return fleet.start(name, build).node


def hosts(entry):
    return [address.host for address in entry.addresses]


def on_air(**master):
    fleet = Fleet()
    fleet.server("a", bots=2, publicity=Publicity())
    fleet.master = fleet.relay("m", **master)
    fleet.run(2)
    return fleet


def signed_programme(fleet):
    """As anyone may have it, by asking."""
    spy = fleet.script("spy", lambda _: [WatchHello()], Address("m"))
    fleet.run(0.1)
    return spy.answers[0].programme


def test_the_mirrors_of_a_match_are_one_entry_and_the_nearest_leads():
    fleet = Fleet()
    for name, latency in zip("abc", (0.04, 0.01, 0.02), strict=True):
        fleet.server(name, "abc", bots=1, title="Cup" * (name == "c"))
        fleet.network.change("u", name, latency=latency)
    fleet.server("e", title="Another match with the same secret")
    fleet.run(5)
    other, cup = fleet.look()
    assert (cup.title, cup.endpoints, cup.players, hosts(cup)) == ("Cup", 3, 3, ["b", "c", "a"])
    assert cup.rtt == pytest.approx(0.02, abs=0.001)
    assert hosts(other) == ["e"]


def test_the_relays_of_a_broadcast_are_one_entry_and_the_nearest_with_room_leads():
    fleet = on_air(title="Final", max_spectators=0, tree_secret="ours")
    fleet.relay("late", delay=20, password="x", title="Late")
    for name, latency in (("near", 0.002), ("far", 0.03)):
        fleet.relay(name, "m", max_spectators=1, tree_secret="ours")
        fleet.network.change("u", name, latency=latency)
    fleet.run(3)
    final, late = fleet.look()
    assert (late.kind, late.delay, late.password, hosts(late)) == ("watch", 20, True, ["late"])
    assert (final.endpoints, final.seats, hosts(final)) == (3, 2, ["near", "far", "m"])

    first = watch(fleet, final.address, "s1")
    fleet.run(3)
    final, _ = fleet.look()
    assert (bool(first.nearby), final.spectators, hosts(final)) == (True, 1, ["far", "m"])

    watch(fleet, final.address, "s2")
    fleet.run(5)
    final, _ = fleet.look()
    assert (final.spectators, final.full, final.address) == (2, True, None)


def test_a_relay_leaves_the_list_when_its_broadcast_has_ended():
    fleet = on_air()
    fleet.relay("r", "m")
    fleet.run(2)
    fleet.network.stop(fleet.master)
    assert [hosts(entry) for entry in fleet.look()] == [["r"]]
    fleet.run(12)
    assert fleet.look() == []


def test_a_spectator_accepts_only_the_broadcast_that_was_chosen():
    fleet = on_air()
    fleet.relay("x", publicity=Publicity(lan=True), title="Forged")
    fleet.network.change("u", "x", latency=0.001)
    fleet.pretend("x", signed_programme(fleet))
    fleet.run(2)
    (entry,) = fleet.look()
    assert (entry.endpoints, hosts(entry)) == (2, ["m"])

    astray = attrs.evolve(entry.address, host="x", fingerprint=Network.fingerprint("x"))
    misled = watch(fleet, Address.parse(astray.invite))
    led = watch(fleet, Address.parse(entry.address.invite), "s2")
    fleet.run(2)
    assert misled.problem == "cannot watch x:7460: it does not carry the broadcast in the invite"
    assert (misled.status, misled.title, misled.frames) == (Status.CLOSED, "", 0)
    assert led.nearby


def test_a_stranger_cannot_hide_a_relay_by_naming_it_or_by_numbers():
    fleet = on_air()
    signed = signed_programme(fleet)
    fleet.pretend("x", signed, "m", fingerprint=Network.fingerprint("m"), seats=0)
    for number in range(2 * MAX_CONTACTS):
        fleet.pretend("x", signed, port=number + 1)
    fleet.run(0.5)
    fleet.relay("r", "m")
    fleet.run(2)
    assert [sorted(hosts(entry)) for entry in fleet.look()] == [["m", "r"]]


def test_a_mirrors_claim_is_of_no_use_to_whoever_is_shown_it():
    fleet = Fleet()
    fleet.server("a", password="open")
    fleet.run(2)
    spy = fleet.script("x", lambda _: [wrap(Inquiry())], Address("a"))
    fleet.run(0.1)
    contact = ListedAddress("", DEFAULT_PORT, Network.fingerprint("x"))
    claim = unwrap(spy.answers[0])
    thief = fleet.script(
        "x", lambda b: [wrap(Register(make_credentials(bytes(32), b"", b), contact, claim))]
    )
    fleet.run(0.1)
    assert "no proof of being a mirror of that match" in thief.farewell
    assert [(entry.endpoints, hosts(entry)) for entry in fleet.look()] == [(1, ["a"])]


def test_neighbours_give_the_same_entries_and_join_the_directorys():
    fleet = on_air(publicity=Publicity(lan=True), title="Hall")
    fleet.relay("r", "m")
    fleet.server("b", publicity=Publicity(lan=True, title="Attic"))
    fleet.run(3)
    alone, both = fleet.browser(directory=None).node, fleet.browser().node
    for browser in (alone, both):
        browser.neighbours((name, DEFAULT_PORT) for name in ("a", "b", "m", "gone", "224.0.0.1"))
    fleet.run(1)
    assert [(e.title, e.lan, hosts(e)) for e in alone.entries] == [
        ("Attic", True, ["b"]),
        ("Hall", True, ["m"]),
    ]
    assert alone.entries[0].address.fingerprint == Network.fingerprint("b")
    assert [sorted(hosts(entry)) for entry in both.entries] == [["b"], ["m", "r"]]
    assert fleet.network.bytes_sent("u", "224.0.0.1") == 0

    fleet.network.stop(fleet.master)
    fleet.run(4.5)
    assert [entry.title for entry in alone.entries] == ["Attic"]
    alone.neighbours([])
    fleet.run(0.1)
    assert alone.entries == []


def test_a_long_list_comes_whole_over_a_slow_link_and_few_of_it_are_pinged():
    fleet = Fleet()
    names = [f"r{number}" for number in range(300)]
    for number, name in enumerate(names):
        fleet.pretend(name, programme(number, title="\N{CHEQUERED FLAG}" * 160))
    fleet.network.change("u", "d", latency=0.16)
    browser = fleet.browser().node
    assert fleet.network.run_until(lambda: browser.entries, 14)
    assert fleet.network.now > 10  # longer than a directory keeps a browser's stream
    assert (len(browser.entries), browser.problem) == (300, None)
    fleet.run(2)
    pinged = sum(fleet.network.bytes_sent("u", name) > 0 for name in names)
    assert PROBE_BURST <= pinged <= PROBE_BURST + 3 * PROBE_RATE
