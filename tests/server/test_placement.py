"""A server's front and its workers, in the simulator."""

from collections import Counter
from random import Random

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from clients.tag import Tag
from gameod.client.picture import Status
from gameod.directory.browser import Browser
from gameod.directory.directory import Directory
from gameod.directory.listed import ListedServer, Publicity
from gameod.net.address import DEFAULT_PORT, Address
from gameod.server.front import Front
from gameod.server.monitoring import mirror_trouble
from gameod.server.placement import IDLE_ROOM, Placement
from gameod.testing import Cluster, Network
from tests.clusters import NEAR
from tests.directory.fleets import DIRECTORY
from tests.server.saves.market import Fair, Give

FIRST, SECOND = DEFAULT_PORT + 1, DEFAULT_PORT + 2


def placement_of(workers, *rooms):
    return Placement(DEFAULT_PORT, tuple(range(FIRST, FIRST + workers)), rooms)


class Machines(Cluster):
    """Each mirror is a front and its workers, which `mirrors` has as a1, a2 and so on."""

    def __init__(self, mirrors=1, workers=2, directory=None, game=None, **options):
        super().__init__(game or Tag(), mirrors, conditions=NEAR, started=False, **options)
        self._publicity = Publicity(directory=directory)
        self.placements, self.fronts = {}, {}
        for name in self.names:
            self.start_machine(name, workers[name] if isinstance(workers, dict) else workers)
        self.run(2)

    def _own(self, name):
        return evolve(self._settings, name=name, fingerprint=Network.fingerprint(name))

    def start_machine(self, name, workers):
        placement = evolve(placement_of(workers), is_persistent=self.game.persistent)
        self.placements[name] = placement
        self.fronts[name] = self.network.start(
            name,
            DEFAULT_PORT,
            lambda now: Front(self._own(name), placement, lambda hello: {}, Random(0), now),
        )
        for worker in placement.workers:
            self.start_worker(name, worker)

    def start_worker(self, name, worker):
        port = self.placements[name].port_of(worker)
        peers = tuple(Address(other, port) for other in self.names if other != name)
        own = evolve(
            self._own(name), port=port, peers=peers, placement=self.placements[name], worker=worker
        )
        if disk := self.disks.get(name):
            own = evolve(own, disk=disk.mount(self.network, self._random()))
        host = self.network.start(
            name, port, lambda now: ListedServer(own, self._publicity, self._random(), now)
        )
        self.mirrors[f"{name}{worker}"] = host
        self.every_mirror.append(host)

    def restart(self, workers):
        """The lone machine, a. Its players have gone."""
        for host in self.players:
            host.node.leave()
        self.run(1)
        for name in list(self.mirrors):
            self.kill(name)
        self.network.stop(self.fronts["a"])
        self.start_machine("a", workers)
        self.run(1)

    def enter(self, room, port=DEFAULT_PORT, mirror="a", **options):
        client = self.join(Address(mirror, port, room), **options).node
        assert self.network.run_until(lambda: client.status in (Status.PLAYING, Status.CLOSED), 25)
        return client

    def seated(self, worker):
        rooms = self.mirrors[worker].node.rooms
        return {room.context.name: len(room.players.sessions) for room in rooms}


@settings(max_examples=30, derandomize=True)
@given(st.integers(1, 9), st.lists(st.sampled_from(["main", "a", "b", "final", "room-3"])))
def test_permanent_rooms_are_dealt_evenly_whatever_their_order(workers, rooms):
    dealt = placement_of(workers, *rooms).permanent_rooms
    shares = Counter(dealt.values())
    assert dealt.keys() >= {"main", *rooms}
    assert len(shares) == workers
    assert max(shares.values()) - min(shares.values()) <= 1
    assert placement_of(workers, *reversed(rooms)).permanent_rooms == dealt


def test_other_rooms_are_spread_and_those_that_look_alike_are_together():
    placement = placement_of(4)
    shares = Counter(placement.worker_of(f"table {number}") for number in range(400))
    assert min(shares[worker] for worker in placement.workers) > 70
    for one, other in ("main", "rnain"), ("room-2", "roorn-2"), ("cave", "c\u0430ve"):
        assert placement.worker_of(one) == placement.worker_of(other)
    for number in range(20):
        assert placement.worker_of(f"cove {number}") == placement.worker_of(f"c0ve {number}")


@pytest.mark.parametrize("port", [DEFAULT_PORT, SECOND])
def test_players_meet_in_their_room_whichever_port_they_are_given(port):
    c = Machines()
    rooms = ["main", "Room-2", "attic", "den", "cellar", "porch"]
    for room in rooms:
        assert c.enter(room).status is Status.PLAYING
        assert c.enter(room, port).status is Status.PLAYING
    first, second = c.seated("a1"), c.seated("a2")
    assert first | second == {room.lower(): 2 for room in rooms}
    assert not first.keys() & second.keys()
    assert min(len(first), len(second)) > 1


def test_a_workers_refusal_reaches_the_player_and_a_closed_port_is_named():
    c = Machines()
    assert c.enter("den", password="one").status is Status.PLAYING
    assert "wrong password" in c.enter("den", password="another").problem
    assert "looks the same" in c.enter("rnain").problem
    c.kill("a2")
    assert f"a:{SECOND}: connection refused" in c.enter("room-2").problem
    with pytest.raises(ValueError, match=f"give its server's port, {DEFAULT_PORT}"):
        c.admin(Address("a", FIRST), "status")


def test_saved_worlds_keep_their_names_and_passwords_with_any_number_of_workers():
    c = Machines(game=Fair(), workers=1)
    passwords = {"room-2": "sesame", "roorn-3": "", "(idle)": ""}
    for visit, workers in enumerate([3, 2, None]):
        for room, password in passwords.items():
            ada = c.enter(room, room_password=password, name=room, machine=room)
            assert ada.problem is None
            assert ada.nearby.world.chest == [f"{room}{coin}" for coin in range(visit)]
            ada.act(Give())
        c.run(0.5)
        assert "needs a password" in c.enter("room-2").problem
        assert not any(mirror_trouble(host.node) for host in c.mirrors.values())
        if workers:
            c.restart(workers)
    assert c.disks["a"].records.read(f"fair/room/default/{IDLE_ROOM}").parts == {}


@pytest.mark.slow
def test_spare_worlds_pass_over_a_saved_private_one_and_no_idle_room_is_listed():
    c = Machines(game=Fair(), workers=1, directory=DIRECTORY)
    c.network.start("d", DIRECTORY.port, lambda now: Directory(Random(0), now))
    names = (f"room-{number}" for number in range(2, 99))
    private, spare, *_ = (name for name in names if placement_of(2, "x").worker_of(name) == 2)
    c.enter(private, room_password="sesame")
    c.restart(workers=2)
    c.run(5)
    browser = c.network.start("u", 1, lambda now: Browser(DIRECTORY, now, random=Random(0))).node
    assert c.network.run_until(lambda: browser.settled, 30)
    assert {entry.room for entry in browser.entries if entry.rtt is not None} == {"main", spare}
    assert IDLE_ROOM not in [entry.room for entry in browser.entries]
    assert c.enter(private, room_password="sesame").status is Status.PLAYING


def test_players_and_a_broadcast_outlast_their_worker_and_the_others_never_notice():
    c = Machines(room_bots=1)
    bystander, victim = c.enter("main"), c.enter("room-2")
    master = c.relay("r", servers=(Address("a", room="room-2"),))
    assert c.network.run_until(lambda: c.mirrors["a2"].node.room.masters, 5)
    c.kill("a2")
    c.run(2)
    newcomer = c.join(Address("a", room="room-2")).node
    c.run(1)
    c.start_worker("a", 2)
    c.run(4)
    assert c.seated("a2") == {"room-2": 2}
    assert victim.status is newcomer.status is bystander.status is Status.PLAYING
    assert (victim.figures.failovers, bystander.figures.failovers) == (1, 0)
    assert victim.figures.longest_rest_ms > 2000
    assert bystander.figures.longest_rest_ms == 0
    assert c.mirrors["a2"].node.room.masters
    assert "bad input" not in str(master.notes)
    c.check()


@pytest.mark.slow
def test_workers_mirror_those_of_their_number_and_take_over_each_others_players():
    c = Machines(mirrors=3, room_bots=1)
    bystander, victim = c.enter("main"), c.enter("room-2")
    match = c.match("b2").id
    c.kill("a2")
    c.run(3)
    assert victim.status is bystander.status is Status.PLAYING
    assert (victim.figures.failovers, bystander.figures.failovers) == (1, 0)
    assert c.match("b2").id == match
    c.start_worker("a", 2)
    c.run(3)
    assert {len(c.match(worker).view.members) for worker in c.mirrors} == {3}
    c.check()


def test_mirrors_with_other_numbers_of_workers_are_refused():
    c = Machines(mirrors=2, workers={"a": 2, "b": 3})
    assert "must have the same --workers" in str(c.mirrors["a1"].notes)
    assert not c.mirrors["a1"].node.room.failover.peers.linked


def test_both_logs_name_the_option_if_only_one_mirror_has_workers():
    c = Machines()
    settings = evolve(c._own("b"), peers=(Address("a"),))
    plain = c.network.start(
        "b", DEFAULT_PORT, lambda now: ListedServer(settings, Publicity(), Random(0), now)
    )
    c.run(2)
    for host in c.fronts["a"], plain:
        assert "must have the same --workers" in str(host.notes)


@pytest.mark.slow
def test_a_directory_lists_every_workers_rooms_and_each_opens_spares_of_its_own():
    c = Machines(directory=DIRECTORY, max_players=1)
    c.network.start("d", DIRECTORY.port, lambda now: Directory(Random(0), now))
    c.enter("main")
    c.enter("room-2")
    c.run(5)
    browser = c.network.start("u", 1, lambda now: Browser(DIRECTORY, now, random=Random(0))).node
    assert c.network.run_until(lambda: browser.settled, 30)
    spares = [entry for entry in browser.entries if not entry.players]
    assert len(browser.entries) == 4
    assert sorted(entry.address.port for entry in spares) == [FIRST, SECOND]
    for entry in spares:
        assert entry.rtt is not None
        assert c.enter(entry.room).status is Status.PLAYING
    assert sum(c.seated("a1").values()) == sum(c.seated("a2").values()) == 2


@pytest.mark.slow
def test_a_standby_master_gets_its_votes_from_the_rooms_worker():
    c = Machines(room_bots=2)
    own = {"servers": (Address("a", room="room-2"),), "director": None}
    master = c.relay("m", standby=Address("n"), **own)
    assert c.network.run_until(lambda: master.node.programme, 10)
    standby = c.relay("n", standby=Address("m"), **own).node.pairing
    assert c.network.run_until(lambda: standby.is_in_step, 10)
    c.run(2)
    assert not standby.is_on_air
    c.network.stop(master, machine=True)
    assert c.network.run_until(lambda: standby.is_on_air, 10)
