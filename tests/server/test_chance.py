"""No player or spectator can foresee a secret throw."""

from attrs import evolve

from gameod.protocol.codec.game_codec import GameCodecs
from gameod.space import Dice
from gameod.testing import Cluster
from tests.server.coins import Coins, Vault, Walk, seated, timeline


def next_throw(dice):
    return evolve(dice).randrange(2**64)


def test_only_public_dice_reach_players_and_spectators():
    cluster, (ada, bob) = seated(Coins(), 2)
    cluster.relay("r")
    cluster.run(1)
    spectator = cluster.watch("r").node
    cluster.run(2)
    ada.command(Walk(1))  # so that her body travels in an event too
    cluster.run(6)
    truth = timeline(cluster, "a")
    for viewer in ada, bob, spectator:
        nearby = viewer.nearby
        body = nearby.tracks[ada.me].at(nearby.tick)
        assert body.dx == 1
        assert next_throw(nearby.world.weather) == next_throw(truth.world.weather)
        assert next_throw(nearby.world.dice) != next_throw(truth.world.dice)
        assert next_throw(nearby.scenery[1].luck) != next_throw(truth.scenery[1].luck)
        assert next_throw(body.luck) != next_throw(truth.bodies[ada.me].luck)
    assert timeline(cluster, "b").bodies[ada.me].luck == truth.bodies[ada.me].luck
    cluster.check()


def test_what_is_sent_of_secret_dice_tells_nothing():
    encode, weather = GameCodecs(Coins()).public.world.encode, Dice(1, public=True)
    thrown = Dice(2)
    thrown.random()
    assert len({encode(Vault(dice, weather)) for dice in (Dice(1), Dice(2), thrown)}) == 1
    assert next_throw(Dice(1)) != next_throw(weather)


def seeds_of_a_match(seed):
    seeds = []

    class Noting(Coins):
        def start(self, rules, seed):
            seeds.append(seed)
            return super().start(rules, seed)

    cluster = Cluster(Noting(), 2, seed=seed)
    cluster.run(2)
    cluster.admin("b", "restart")
    cluster.run(1)
    return seeds, cluster.match("a").id


def test_each_start_draws_a_secret_seed_that_the_mirrors_share():
    (first, same, second, again), match = seeds_of_a_match(1)
    assert first == same != second == again
    assert min(first, second) > 2**32
    assert first not in (int(match, 16), int(match, 16) >> 1)
    assert seeds_of_a_match(1)[0] == [first, same, second, again]
    assert {first, second}.isdisjoint(seeds_of_a_match(2)[0])
