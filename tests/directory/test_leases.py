import pytest

from clients.tag import Tag
from gameod.client.client import Client
from gameod.client.picture import Status
from gameod.directory.listed import Publicity
from gameod.directory.messages import LEASE_SECONDS
from gameod.net.address import Address
from gameod.testing import Network
from tests.directory.fleets import DIRECTORY, Fleet


def join(fleet, address, name="p", **options):
    def build(random, now):
        return Client(address, now, name=name, random=random, games=lambda _: Tag(), **options)

    return fleet.start(name, build).node


def warnings(host):
    return [note.text for note in host.notes if note.warning]


def test_a_server_is_listed_with_figures_that_follow_its_players():
    fleet = Fleet()
    fleet.server("a", title="Friday", bots=2, max_players=3, max_rooms=0, password="open")
    browser = fleet.browser().node
    fleet.run(4)
    (entry,) = browser.entries
    assert (entry.kind, entry.title, entry.game, entry.room) == ("join", "Friday", "tag", "main")
    assert (entry.players, entry.bots, entry.seats, entry.password) == (2, 2, 3, True)
    assert entry.address == Address("a", fingerprint=Network.fingerprint("a"))
    assert entry.rtt == pytest.approx(0.01, abs=0.001)

    player = join(fleet, entry.address, password="open")
    fleet.run(4.5)
    (entry,) = browser.entries
    assert player.status is Status.PLAYING
    assert (entry.players, entry.bots, entry.full, entry.address) == (3, 2, True, None)


@pytest.mark.parametrize("end", ["stopped", "killed", "power cut"])
def test_a_server_vanishes_at_once_unless_its_machine_goes_silent(end):
    fleet = Fleet()
    server = fleet.server("a")
    fleet.run(2)
    assert fleet.look()
    if end == "stopped":
        server.node.drain(server.now)
    else:
        fleet.network.stop(server, machine=end == "power cut")
    fleet.run(0.1)
    if end == "power cut":
        (entry,) = fleet.look()
        assert (entry.address, entry.full) == (None, False)
        fleet.run(LEASE_SECONDS - 3)
    assert fleet.look() == []


def test_a_lease_is_renewed_for_as_long_as_its_server_runs():
    fleet = Fleet()
    server = fleet.server("a")
    fleet.run(2 * LEASE_SECONDS + 2)
    assert len(fleet.look()) == 1
    assert warnings(server) == []


@pytest.mark.parametrize("machine", [False, True])
def test_play_goes_on_without_the_directory_and_the_list_refills(machine):
    fleet = Fleet()
    server, browser = fleet.server("a"), fleet.browser().node
    player = join(fleet, Address("a"))
    fleet.run(4)
    (before,) = browser.entries
    fleet.network.stop(fleet.directory, machine)
    fleet.run(35)
    assert browser.problem.startswith("cannot list d:7460: ")
    assert browser.entries == []
    (line,) = warnings(server)
    assert line.startswith("not listed in the directory at d:7460")
    assert (player.status, player.figures.longest_gap_ms < 100) == (Status.PLAYING, True)

    fleet.start_directory()
    assert fleet.network.run_until(lambda: browser.entries, 9)
    assert (browser.entries[0].key, browser.problem) == (before.key, None)


def test_a_server_that_dials_again_replaces_its_own_lease():
    fleet = Fleet()
    server = fleet.server("a")
    fleet.run(2)
    (stream,) = server.ends
    del server.ends[stream]  # as when a NAT forgets: only one end learns of it
    server.node.closed(stream, "connection reset", server.now)
    fleet.run(2)
    assert [entry.endpoints for entry in fleet.look()] == [1]


def test_a_mirror_is_listed_only_while_it_has_a_majority():
    fleet = Fleet()
    fleet.server("a", "abc")
    fleet.run(2)
    assert fleet.look() == []
    fleet.server("b", "abc"), fleet.server("c", "abc")
    fleet.run(6)
    assert [entry.endpoints for entry in fleet.look()] == [3]
    for other in "ab":
        fleet.network.change("c", other, up=False)
    fleet.run(6)
    assert [sorted(a.host for a in entry.addresses) for entry in fleet.look()] == [["a", "b"]]


def test_whoever_dials_the_wrong_kind_of_address_is_told_so():
    fleet = Fleet()
    fleet.server("a", publicity=Publicity())
    server = fleet.server("b", publicity=Publicity(directory=Address("a")))
    player, browser = join(fleet, DIRECTORY), fleet.browser(directory=Address("a")).node
    fleet.run(8)
    assert player.problem.startswith("cannot join d:7460: this is a directory")
    assert browser.problem == "cannot list a:7460: this is a game server and not a directory"
    (line,) = warnings(server)
    assert "this is a game server and not a directory" in line
