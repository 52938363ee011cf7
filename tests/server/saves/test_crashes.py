"""Whatever is killed and whenever, no coin is doubled or gone, and at most a second is lost."""

from random import Random

import pytest

from gameod.client.picture import Status
from gameod.game import TICK_RATE
from gameod.net.address import Address
from gameod.server.saves import profile_leases
from gameod.testing import Conditions
from gameod.testing.saving import StoreFaults, check_resumed
from gameod.testing.stories import simulate
from tests.server.saves.clusters import enter, market, restart, stop_all, timeline, two_groups
from tests.server.saves.market import Bazaar, Fair, minted

NAMES = "ada", "bob", "cyd"


def coins(room):
    return sorted([*room.world.chest, *(c for each in room.profiles.values() for c in each.coins)])


def rejoin(c, players, address):
    for name in NAMES:
        if name not in players or players[name].status is Status.CLOSED:
            players[name] = c.join(address(), name, machine=name, skill=1).node


def kill_all(times, seed):
    """Every tenth time one mirror has missed the last, and every tenth another has no disk."""
    c, random, players = market(seed=seed, conditions=Conditions(latency=0.01)), Random(seed), {}
    faults, most_lost = StoreFaults(c, random), 0
    disks = set()
    for turn in range(times):
        disks.update(c.disks.values())
        if turn % 10 == 1:
            c.kill(random.choice(c.names))
        rejoin(c, players, lambda: random.choice(sorted(c.mirrors)))
        assert c.network.run_until(lambda: timeline(c) and len(timeline(c).profiles) == 3, 20)
        c.run(random.uniform(0, 1.2))
        if turn % 10 == 3:
            faults.empty_disk()
        match = list(c.history.matches.values())[-1]
        faults.blackout()
        assert c.network.run_until(
            lambda m=match: list(c.history.matches.values())[-1] is not m, 20
        )
        first = list(c.history.matches.values())[-1].decisions[1]
        most_lost = max(most_lost, max(match.reached.values(), default=0) - (first.view.at - 1))
        assert c.network.run_until(lambda: timeline(c) and len(timeline(c).profiles) == 3, 20)
        assert coins(timeline(c)) == minted(*NAMES)
    assert most_lost <= TICK_RATE
    assert timeline(c).world.trades > times
    check_resumed(c)
    return sum(disk.lost_writes for disk in disks)


def test_a_few_power_cuts():
    kill_all(4, seed=1)


@pytest.mark.slow
def test_two_hundred_power_cuts():
    unsynced = kill_all(200, seed=2)
    assert unsynced > 0


def roam(c, places, seed, turns):
    """The players try every place, also while they are in another, and things fail meanwhile."""
    random, clients = Random(seed), []
    for _ in range(turns):
        name, address = random.choice(NAMES), random.choice(places)
        for other in clients:
            here = (other[1].room == address.room and len(places) > 2) or other[1] == address
            if other[0] == name and (here or random.random() < 0.7):
                other[2].leave()
        clients = [other for other in clients if other[2].status is not Status.CLOSED]
        c.run(random.choice((0.3, 1.5)))
        clients.append((name, address, c.join(address, name, machine=name, skill=1).node))
        c.run(random.uniform(0, 1))
        yield random
    for _, _, client in clients:
        client.leave()
    c.run(10)


def audit(c, rooms):
    """Everyone comes to the first room. Second clients had coins of their own, with a space."""
    for name in NAMES:
        assert enter(c, name, *rooms[0]).profile
    found = coins(c.mirrors[rooms[0][0]].node.rooms.named(rooms[0][1]).timeline)
    for number, (mirror, room) in enumerate(rooms[1:]):
        found += enter(c, f"auditor{number}", mirror, room).nearby.world.chest
    for name in NAMES:
        found += enter(c, name, *rooms[0]).profile.coins
    return sorted(coin for coin in found if " " not in coin)


def two_rooms(seed, turns):
    c = market(seed=seed)
    places = [Address(mirror, room=room) for mirror in "ab" for room in ("main", "attic")]
    for random in roam(c, places, seed, turns):
        if random.random() < 0.25:
            StoreFaults(c, random).blackout()
    return audit(c, [("a", "main"), ("b", "attic")])


def cut_off(c, name):
    """One group trades on without the store, while one of its players turns to the other."""
    server = c.mirrors[name].node
    server.settings.disk.cut_off = True
    seated = server.room.timeline.players.values() if server.room.timeline else ()
    other = next(each for each in c.names if each != name)
    movers = [player.name for player in seated if player.name in NAMES][:1]
    clients = [c.join(other, mover, machine=mover, skill=1).node for mover in movers]
    c.run(9)
    server.settings.disk.cut_off = False
    for client in clients:
        client.leave()


def two_groups_apart(seed, turns):
    c = two_groups(seed=seed)
    for random in roam(c, [Address("a"), Address("b")], seed, turns):
        name, chance = random.choice(c.names), random.random()
        if chance < 0.15:
            c.kill(name)
            c.start(name, peers=(), group=name)
        elif chance < 0.4:
            cut_off(c, name)
    return audit(c, [("a", "main"), ("b", "main")])


@pytest.mark.slow
@pytest.mark.parametrize("story", [two_rooms, two_groups_apart])
def test_players_who_are_in_two_places_at_once_double_nothing(story):
    assert story(seed=1, turns=12) == minted(*NAMES)


def one_group_cut_off():
    c = two_groups()
    traders = [enter(c, name, skill=1) for name in NAMES]
    c.run(1)
    cut_off(c, "a")
    c.run(3)
    for trader in traders:
        trader.leave()
    c.run(3)
    return audit(c, [("a", "main"), ("b", "main")])


@pytest.mark.slow
def test_a_profile_that_is_taken_without_fencing_its_room_would_be_noticed(monkeypatch):
    def take(self, id, seen, holder, latest):
        yield 0
        saved = profile_leases._holding(latest, id)
        return saved and profile_leases._Free(profile_leases._parts_of(latest, saved))

    assert one_group_cut_off() == minted(*NAMES)
    monkeypatch.setattr(profile_leases.ProfileLeases, "_fence", take)
    assert one_group_cut_off() != minted(*NAMES)


@pytest.mark.slow
def test_a_mirror_that_was_down_for_long_catches_up_and_can_stand_in():
    c = market()
    c.expect_whole(5)
    c.kill("c")
    for name in NAMES:
        client = enter(c, name, skill=1)
        c.run(3)
        client.leave()
    c.run(3)
    chest = list(timeline(c).world.chest)
    stop_all(c)
    restart(c, "ac")
    assert timeline(c).world.chest == chest
    c.run(5)
    stop_all(c)
    c.wipe("a")
    c.wipe("b")
    restart(c)
    assert audit(c, [("a", "main")]) == minted(*NAMES)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_the_simulators_stories_have_the_stores_faults(seed):
    report = simulate([Fair(), Bazaar()][seed], seed, mirrors=3, faults=5)
    assert report.violation is None, "\n".join(report.story)
