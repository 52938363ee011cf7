"""A room in which nothing happens costs little, and wakes for whatever does."""

import itertools
from random import Random

import pytest

from gameod.client.picture import Chat, Status
from gameod.game import TICK_RATE, Game, Outcome
from gameod.games.brawl import Brawl
from gameod.games.racing import Racing
from gameod.net.address import Address
from gameod.testing import Cluster, Conditions
from gameod.testing.once import OnceWatcher
from gameod.testing.stories import FAULTS, FaultInjector, random_conditions
from tests.clusters import NEAR, lines, notes
from tests.server.spies import Spies, Walk, Walker
from tests.server.turns import Play, SecretTurns, Turns
from tests.server.wiretap import wiretap

AT_ONCE = 0.3
"""Seconds: what the same takes in a room that is awake, and far less than a sleeping one's turn."""


def rooms(c):
    return [host.node.rooms.named("den") for host in c.mirrors.values()]


def is_asleep(c):
    return all(room and room.sleep.asleep for room in rooms(c))


def enter(c, mirror, **options):
    client = c.join(Address(mirror, room="den"), **options).node
    assert c.network.run_until(lambda: client.status is Status.PLAYING, 10)
    return client


def fall_asleep(c):
    assert c.network.run_until(lambda: is_asleep(c), 12)
    c.run(2.3)
    assert is_asleep(c)


def sleeping(game, mirrors=3, conditions=NEAR, **options):
    c = Cluster(game, mirrors, conditions=conditions, **options)
    ada, bob = (enter(c, mirror, ready=False) for mirror in (c.names[0], c.names[-1]))
    fall_asleep(c)
    return c, ada, bob


def soon(c, condition, seconds=AT_ONCE):
    return c.network.run_until(condition, seconds, step=0.01)


def heard(client, kind):
    return [item for item in client.news() if isinstance(item, Outcome) and item.type == kind]


@pytest.mark.parametrize("game", [Turns, SecretTurns, Racing, Brawl])
def test_a_waiting_player_costs_a_datagram_a_second_and_sees_nothing_amiss(game):
    c, ada, _ = sleeping(game(), mirrors=1)
    with wiretap(c.network) as datagrams:
        c.run(10)
    assert 9 <= len(datagrams["p1"]) <= 12
    assert ada.status is Status.PLAYING
    assert ada.figures.sur > 8
    assert ada.figures.longest_gap_ms < 200
    assert ada.picture().tick == pytest.approx(ada.own_tick, abs=1)


@pytest.mark.parametrize("game", [Turns, pytest.param(SecretTurns, marks=pytest.mark.slow)])
def test_an_action_and_then_its_timer_take_effect_at_their_own_ticks(game):
    c, ada, bob = sleeping(game(), rules=["turn_seconds=7"])
    tick = ada.own_tick
    ada.act(Play(7))
    assert ada.picture().world.played == [7]
    assert soon(c, lambda: bob.nearby.world.played == [7])
    fall_asleep(c)
    assert soon(c, lambda: heard(bob, "too_slow"), 7)
    assert bob.own_tick < tick + (7 + AT_ONCE) * TICK_RATE
    c.run(0.2)
    assert [line["tick"] - tick for line in c.log("b")] == [0, 7 * TICK_RATE]
    c.check()


@pytest.mark.slow
def test_a_join_a_command_a_ban_and_a_goodbye_are_each_heard_at_once():
    c, ada, bob = sleeping(Turns())
    den = Address("b", room="den")
    eve = c.join(den, "eve").node
    assert soon(c, lambda: len(ada.nearby.players) == 3)
    fall_asleep(c)
    c.admin(den, "say", "hello")
    assert soon(c, lambda: any(isinstance(item, Chat) for item in ada.news()))
    fall_asleep(c)
    c.admin("a", "ban-name", "eve")
    assert soon(c, lambda: eve.status is Status.CLOSED)
    fall_asleep(c)
    bob.leave()
    c.network.poll(c.players[1])
    assert soon(c, lambda: len(ada.nearby.players) == 1)


@pytest.mark.slow
@pytest.mark.parametrize(("game", "machine"), [(Turns, True), (SecretTurns, False)])
def test_a_lost_mirror_is_cut_at_once_and_its_player_keeps_the_seat(game, machine):
    c, ada, bob = sleeping(game())
    seat = ada.me
    c.kill("a", machine)
    assert soon(c, lambda: len(rooms(c)[0].failover.match.view.members) == 2, 0.3 + 1.2 * machine)
    assert soon(c, lambda: ada.figures.failovers and ada.status is Status.PLAYING, 4)
    ada.act(Play(1))
    assert soon(c, lambda: bob.nearby.world.played == [1], 1)
    assert ada.me == seat
    c.start("a")
    assert soon(c, lambda: all(room and room.timeline for room in rooms(c)), 5)
    fall_asleep(c)
    c.check()


def test_one_who_is_awaited_is_given_up_at_the_same_tick_as_in_a_room_that_is_awake():
    c, ada, bob = sleeping(Turns(), mirrors=1)
    c.network.stop(c.players[1])
    assert soon(c, lambda: bob.me in ada.nearby.away, 5)
    timeline = rooms(c)[0].timeline
    since = timeline.admin_state.absent[bob.me].since
    fall_asleep(c)
    assert soon(c, lambda: not ada.nearby.away, Turns.away_seconds)
    assert timeline.stepped_at == since + Turns.away_seconds * TICK_RATE


def test_a_secret_action_wakes_no_other_players_link():
    c, ada, _ = sleeping(SecretTurns())
    with wiretap(c.network) as datagrams:
        ada.act(Play(7, hidden=True))
        assert soon(c, lambda: rooms(c)[-1].timeline.world.hidden == [7])
        c.run(3)
    assert len(datagrams["p2"]) <= 4
    assert len({len(data) for _, data in datagrams["p2"]}) <= 2


def test_a_client_whose_machine_was_lost_in_its_sleep_is_not_taken_to_answer():
    c, ada, _ = sleeping(SecretTurns(), mirrors=1)
    c.network.stop(c.players[0], machine=True)
    again = enter(c, "a", machine="p1")
    assert again.me == ada.me


class Strolling(Spies):
    """The second player begins five seconds' walk beyond the first's scope."""

    scope = 60

    def step(self, world, step):
        for player in step.joined:
            step.spawn(player, Walker(x=(player - 1) * (self.scope + 5 * TICK_RATE)))
        step.sleep()


class OpenStrolling(Strolling):
    view, visible, visible_item = Game.view, Game.visible, Game.visible_item


@pytest.mark.slow
@pytest.mark.parametrize("game", [OpenStrolling, Strolling])
def test_a_body_that_moves_without_events_comes_into_scope_in_time(game):
    c, ada, bob = sleeping(game(), mirrors=1)
    ada.command(Walk(1))
    c.run(4.9)
    assert bob.me not in ada.nearby.tracks
    assert soon(c, lambda: bob.me in ada.nearby.tracks and ada.me in bob.nearby.tracks, 0.5)
    ada.command(Walk(0))
    c.run(0.5)
    fall_asleep(c)


def test_a_bot_keeps_its_room_awake():
    c = Cluster(Turns(), 1, room_bots=1, rules=["turn_seconds=6"], conditions=NEAR)
    enter(c, "a").act(Play(1))
    c.run(6.5)
    first, second = lines(c, "a", "played")
    assert second["tick"] - first["tick"] < 6.2 * TICK_RATE


@pytest.mark.slow
@pytest.mark.parametrize(("game", "seed"), [(Turns, 0), (SecretTurns, 1)])
def test_each_action_counts_once_through_sleep_loss_and_lost_mirrors(game, seed):
    random = Random(seed)
    conditions = Conditions(latency=random.choice([0.005, 0.08]), jitter=0.01, loss=0.03)
    c = Cluster(game(), 3, seed=seed, conditions=conditions, drift=1e-4, rules=["turn_seconds=6"])
    players = [enter(c, name) for name in c.names]
    sleeps = 0
    for card in range(5):
        c.run(random.uniform(2, 11))
        sleeps += is_asleep(c)
        victim, fault = random.choice(c.names), random.randrange(6)
        if fault < 2:
            c.kill(victim, machine=fault == 1)
        elif fault == 2:
            c.drain(victim)
        elif fault == 3:
            c.partition([victim], one_way=random.random() < 0.5)
        c.run(random.choice([0, 0.1, 2]))
        random.choice(players).act(Play(card))
        assert soon(c, lambda n=card: all(n in p.nearby.world.played for p in players), 12)
        c.heal()
        if victim not in c.mirrors:
            c.start(victim)
        assert soon(c, lambda: all(room and room.timeline for room in rooms(c)), 15)
    assert sleeps
    assert all(player.nearby.world.played == list(range(5)) for player in players)
    assert not any("differ" in notes(c, name) for name in c.names)
    c.check()


def mend(c):
    c.heal()
    for source, target in itertools.permutations(c.names, 2):
        c.network.change(source, target, rate=0, udp=True, loss=0)
    for name in c.names:
        c.overload(name)
        if name not in c.mirrors:
            c.start(name)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_a_sleeping_room_survives_the_simulators_faults_and_sleeps_again(seed):
    """The simulator's own stories play in the main room, which never sleeps."""
    random = Random(seed)
    game = [Turns, SecretTurns][seed % 2]()
    conditions = random_conditions(random)
    c = Cluster(game, 3, seed=seed, conditions=conditions, drift=0.002, rules=["turn_seconds=600"])
    c.expect_whole(20)
    players = [enter(c, random.choice(c.names)) for _ in range(2)]
    once = OnceWatcher(c)
    for player in players:
        once.watch(player)
    assert c.network.run_until(lambda: is_asleep(c), 30)
    seats, match = [player.me for player in players], rooms(c)[0].failover.match.id
    injector = FaultInjector(c, random)
    for card in range(2):
        c.network.notes.append((c.network.now, "fault", getattr(injector, random.choice(FAULTS))()))
        c.run(random.choice([0, 0.5, 2, 5]))
        if random.random() < 0.5:
            random.choice(players).act(Play(card, hidden=random.random() < 0.5))
        else:
            players[0].say("still there?")
        c.run(random.choice([0, 2]))
    mend(c)
    assert c.network.run_until(lambda: c.whole() and is_asleep(c), 40)
    assert all(player.status is Status.PLAYING for player in players)
    players[0].act(Play(9))
    assert soon(c, lambda: all(9 in player.nearby.world.played for player in players), 5)
    [view] = {room.failover.match.view for room in rooms(c)}
    assert len(view.members) == 3
    if view.match == match:
        assert [player.me for player in players] == seats
    once.check()
    c.check()
