"""A player is a key and a name, and finds her seat again."""

import pytest
from attrs import Factory, define, frozen
from msgspec.structs import replace

from gameod.client.picture import Chat, Status
from gameod.game import Simulation
from gameod.games.brawl import Brawl
from gameod.net.player_key import PlayerKey
from gameod.protocol.mirror_player import PlayerHello, Welcome
from gameod.testing import Cluster
from tests.clusters import NEAR, cluster
from tests.server.tally import Note, Tally
from tests.server.test_limits import says
from tests.server.turns import SecretTurns, Turns


@frozen
class Keys:
    down: bool = False


@define
class Points:
    points: dict[int, int] = Factory(dict)
    seen: dict[int, bool] = Factory(dict)


class Pressing(Simulation[Points, Keys]):
    """A point for each tick with the key down. The match ends at 1,000."""

    away_seconds = 8

    def start(self, rules, seed):
        return Points()

    def step(self, world, step):
        world.seen = {number: player.away for number, player in step.players.items()}
        for player, keys in step.inputs.items():
            world.points[player] = world.points.get(player, 0) + keys.down
        if max(world.points.values(), default=0) >= 1000:
            step.outcome("match_end")
            world.points = dict.fromkeys(world.points, 1)

    def scores(self, world):
        return world.points


class Keeping(Pressing):
    keeps_away = True


class KeepingTally(Tally):
    keeps_away = True


def room(game, mirrors=2, **options):
    c = Cluster(game, mirrors, conditions=NEAR, **options)
    c.expect_whole(10)
    return c


def enter(c, mirror, name, machine=None, within=5):
    host = c.join(mirror, name, machine=machine or name)
    done = Status.PLAYING, Status.CLOSED
    assert c.network.run_until(lambda: host.node.status in done, within)
    c.run(0.2)
    return host


def who(host):
    assert host.node.status is Status.PLAYING, host.node.problem
    player = host.node.nearby.players[host.node.me]
    return host.node.me, player.name, player.id


def world(c):
    return c.match("a").state.timeline.world


def scores(c):
    answer = c.admin("a", "standings")
    return {row["name"]: (row["score"], row["away"]) for row in answer["standings"]}


@pytest.mark.parametrize("game", [Tally, KeepingTally])
@pytest.mark.parametrize(
    ("mirror", "power_cut", "wait"), [("a", False, 0), ("b", True, 0), ("b", False, 5)]
)
def test_a_restarted_client_has_the_seat_and_numbers_its_actions_afresh(
    game, mirror, power_cut, wait
):
    c = room(game())
    ada = enter(c, "a", "ada")
    before = who(ada)
    ada.node.act(Note(1))
    c.run(0.5)
    c.network.stop(ada, power_cut)
    c.run(wait)
    again = enter(c, mirror, "ada", within=2.5)
    again.node.act(Note(2))
    c.run(0.5)
    assert who(again) == before
    assert not again.node.nearby.players[1].away
    assert world(c).notes == {1: [1, 2]}
    c.check()


@pytest.mark.parametrize("game", [Tally, SecretTurns])
def test_a_second_client_is_another_player_while_the_first_answers(game):
    c = room(game())
    first, second, third = (enter(c, mirror, "ada") for mirror in "aba")
    numbers, names, ids = zip(*map(who, (first, second, third)), strict=True)
    assert (numbers, names, len(set(ids))) == ((1, 2, 3), ("ada", "ada 2", "ada 3"), 3)
    assert first.node.figures.failovers == 0
    c.check()


def test_a_stranger_gets_neither_the_name_nor_the_kept_seat():
    c = room(Pressing(), max_players=2)
    ada = enter(c, "a", "ada")
    before = who(ada)
    c.network.stop(ada)
    c.run(5)
    number, name, id = who(enter(c, "b", "ada", machine="stranger"))
    assert (number, name) == (2, "ada 2")
    assert id != before[2]
    assert "full" in enter(c, "a", "cy").node.problem
    assert who(enter(c, "b", "ada")) == before
    assert "full" in enter(c, "a", "ada").node.problem


def test_a_proof_counts_only_for_its_own_key_and_connection():
    server, key, binding = cluster(1).mirrors["a"], PlayerKey(bytes(32)), b"b" * 32
    hello = PlayerHello("main", "ada", 0, "", bytes(16), 1, False, key=key.public)

    def answer(proof):
        return says(server, "192.0.2.1", replace(hello, proof=proof), binding=binding)[0][0]

    for wrong in b"", key.prove(bytes(32)), PlayerKey(b"x" * 32).prove(binding):
        assert answer(wrong).reason == "the player's key is not proved"
    assert isinstance(answer(key.prove(binding)), Welcome)


@pytest.mark.parametrize("game", [Pressing, Keeping])
def test_others_see_her_away_for_the_stated_time_and_her_score_waits(game):
    c = room(game())
    ada, bob = enter(c, "a", "ada"), enter(c, "b", "bob")
    ada.node.command(Keys(down=True))
    c.run(0.5)
    c.network.stop(ada)
    c.run(5)
    nearby, points = bob.node.nearby, world(c).points[1]
    assert (nearby.players if game.keeps_away else nearby.away)[1].away
    assert world(c).seen == ({1: True, 2: False} if game.keeps_away else {2: False})
    assert scores(c) == {"ada": (points, True), "bob": (0, False)}
    c.run(8)
    assert 1 not in {**nearby.players, **nearby.away}
    again = enter(c, "b", "ada")
    assert scores(c)["ada"] == (points, False)
    again.node.command(Keys(down=True))
    c.run(0.5)
    assert world(c).points[1] > points > 0
    c.check()


@pytest.mark.parametrize("game", [Pressing, Keeping])
def test_a_client_that_slept_goes_on_in_its_seat(game):
    c = room(game(), mirrors=1)
    ada = enter(c, "a", "ada")
    before = who(ada)
    c.network.pause(ada, 30)
    c.run(33)
    ada.node.command(Keys(down=True))
    c.run(0.5)
    assert who(ada) == before
    assert world(c).points[1] > 0


@pytest.mark.parametrize("game", [Tally, KeepingTally, Turns, SecretTurns])
def test_a_client_that_lost_its_seat_meanwhile_hears_what_it_missed_once(game):
    c = room(game())
    ada, bob = enter(c, "a", "ada"), enter(c, "b", "bob")
    bob.node.say("before")
    c.run(0.5)
    c.network.pause(ada, 22)
    bob.node.say("while she has the seat")
    c.run(17)
    bob.node.say("while she has none")
    c.run(8)
    assert who(ada)[0] == 1
    heard = [item.text for item in ada.node.news() if isinstance(item, Chat) and item.player == 2]
    assert heard == ["before", "while she has the seat", "while she has none"]


@pytest.mark.parametrize("kicked", [False, True])
@pytest.mark.parametrize("game", ["racing", "brawl"])
def test_a_duel_in_our_games_waits_with_its_scores(game, kicked):
    c = cluster(1) if game == "racing" else Cluster(Brawl(), 1, conditions=NEAR)
    ada, bob = enter(c, "a", "ada"), enter(c, "a", "bob")
    c.run(2)
    c.admin("a", "score", "ada", "7")
    if kicked:
        c.admin("a", "kick", "ada")
    c.network.stop(ada)
    c.network.stop(bob)
    c.run(10)
    assert scores(c)["ada"][1]
    enter(c, "a", "bob")
    assert who(enter(c, "a", "ada"))[:2] == (1, "ada")
    c.run(1)
    assert scores(c)["ada"][0] >= 7
    assert c.admin("a", "results") == {"results": []}
    c.check()


def test_a_lock_admits_the_key_and_not_the_name():
    c = room(Tally())
    ada = enter(c, "a", "ada")
    c.admin("a", "lock")
    ada.node.leave()
    c.run(1)
    assert "locked" in enter(c, "b", "ada", machine="stranger").node.problem
    assert who(enter(c, "b", "ada"))[:2] == (1, "ada")
    assert "locked" in enter(c, "a", "ada").node.problem


def test_a_roster_is_given_beforehand_and_a_bare_name_goes_to_the_first_key():
    c, other = room(Tally()), room(Tally(), mirrors=1)
    enter(other, "a", "ada")
    key = other.admin("a", "players")["players"][0]["key"]
    with pytest.raises(ValueError, match="NAME=KEY"):
        c.admin("a", "roster", "cy", "ada=12")
    c.admin("a", "roster", f"Ada={key.upper()}", "bob")
    for name, machine in ("cy", "cy"), ("ada", "stranger"):
        assert "locked" in enter(c, "b", name, machine).node.problem
    assert who(enter(c, "b", "ada"))[1] == "ada"
    enter(c, "b", "bob").node.leave()
    c.admin("a", "restart")
    assert "locked" in enter(c, "a", "bob", machine="stranger").node.problem
    assert who(enter(c, "a", "bob"))[1] == "bob"


def test_a_mute_and_a_ban_follow_the_key_to_another_name_and_address():
    c, key = room(Tally()), b"k" * 32
    bob, mal = enter(c, "a", "bob"), c.join("a", "mal", key=key)
    c.run(1)
    c.admin("a", "mute", "mal")
    mal.node.leave()
    eve = c.join("b", "eve", key=key)
    c.run(1)
    eve.node.say("spam")
    c.run(1)
    assert "spam" not in [item.text for item in bob.node.news() if isinstance(item, Chat)]
    c.admin("a", "ban", "eve")
    zed = c.join("a", "zed", key=key)
    c.run(1)
    assert "banned" in zed.node.problem
    c.admin("a", "unban", "eve")
    zed = c.join("a", "zed", key=key)
    c.run(1)
    assert zed.node.status is Status.PLAYING


def test_a_referee_corrects_a_score_and_stops_the_room_after_the_match():
    c = room(Pressing())
    enter(c, "b", "ada")
    with pytest.raises(ValueError, match="whole number"):
        c.admin("a", "score", "ada", "1.5")
    c.admin("a", "score", "ada", "-3")
    assert scores(c) == {"ada": (-3, False)}
    c.admin("a", "finish")
    assert not c.admin("a", "status")["rooms"][0]["held"]
    c.admin("a", "score", "ada", "1000")
    assert c.admin("b", "status")["rooms"][0]["held"]
    (result,) = c.admin("b", "results")["results"]
    assert (result["room"], result["reason"]) == ("main", "finished")
    c.check()


def test_a_score_that_the_game_computes_is_not_corrected():
    c = room(Tally(), mirrors=1)
    enter(c, "a", "ada")
    with pytest.raises(ValueError, match="set_score"):
        c.admin("a", "score", "ada", "3")
