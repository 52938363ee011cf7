from random import Random

import pytest

from gameod.client.picture import Chat, Status
from gameod.content.delivery.library import Library
from gameod.games.racing.state import Drive
from gameod.net.address import Address
from gameod.protocol.admin import AdminClient
from gameod.testing.cluster import ADMIN_SECRET
from tests.clusters import QUICK, assert_one_log, cluster, driving, lines, notes
from tests.content.scenes import crowd

ADA, BOB = "192.0.2.1", "198.51.100.2"
BRIEF = [*QUICK, "round_seconds=2", "min_players=1"]


def match(mirrors=3, **options):
    c = cluster(mirrors, BRIEF, **options)
    ada, bob = c.join("a", "ada", machine=ADA), c.join(c.names[-1], "bob", machine=BOB)
    driving(c, ada, bob)
    return c, ada.node, bob.node


def joined(c, mirror, name):
    client = c.join(mirror, name).node
    c.run(0.6)
    return client


def chat(client):
    return [(item.player, item.text) for item in client.news() if isinstance(item, Chat)]


def next_round(c):
    count = len(lines(c, "a", "round_start"))
    assert c.network.run_until(lambda: len(lines(c, "a", "round_start")) > count, 5)
    c.run(0.1)
    return lines(c, "a", "round_start")[-1]


def test_nothing_is_done_or_told_without_the_operators_own_secret():
    c, ada, _ = match(1)
    for secret in ("a guess", "a secret of the simulated mirrors"):
        with pytest.raises(ValueError, match="wrong secret"):
            c.admin("a", "kick", "ada", secret=secret)
    assert ada.status is Status.PLAYING
    with pytest.raises(ValueError, match="--admin-file"):
        cluster(1, admin_secret="").admin("a", "status")


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (["kick", "zoe"], "nobody in the room main is called 'zoe'"),
        (["kick", "Vega"], "own bots"),
        (["set", "round_second=9"], "there is no rule 'round_second'"),
        (["set", "round_seconds=0"], "must be from 1 to 3600"),
        (["arena", "moon"], "no arena 'moon'; this mirror has default"),
        (["say", "\x1b[2J"], "U\\+001B"),
        (["unban", "zoe"], "the name zoe is not banned"),
        (["ban", "192.0.2.7:5000"], "no IP address or network"),
        (["ban", "[2001:db8::1]:5"], "no IP address or network"),
        (["hold", "on"], "no command 'hold on'"),
        (["delay", "5"], "master relay"),
    ],
)
def test_a_bad_command_is_refused_with_its_reason(command, reason):
    c = cluster(1, bots=1)
    c.run(0.3)
    with pytest.raises(ValueError, match=reason):
        c.admin("a", *command)
    assert "\x1b" not in notes(c, "a")


def test_any_mirror_tells_of_the_players_kicks_mutes_and_speaks():
    c, ada, bob = match()
    rows = c.admin("a", "players")["players"]
    assert {row["name"]: (row["home"], row["address"]) for row in rows} == {
        "ada": ("a", ADA),
        "bob": ("c", BOB),
    }
    c.admin("b", "say", "five", "minutes")
    c.admin("b", "mute", "BOB")
    bob.say("unheard")
    c.run(0.5)
    c.admin("a", "unmute", "bob")
    bob.say("heard")
    c.run(0.5)
    assert [said for said in chat(ada) if "muted" not in said[1]] == [
        (0, "five minutes"),
        (bob.me, "heard"),
    ]
    c.admin("b", "kick", "bob", "too", "loud")
    c.run(0.5)
    assert bob.problem.endswith("the operator has removed you: too loud")
    assert [player.name for player in ada.nearby.players.values()] == ["ada"]
    assert joined(c, "c", "bob").status is Status.PLAYING
    assert_one_log(c)


def test_of_two_changes_of_rules_at_once_neither_is_lost_in_silence():
    c = cluster(2)
    c.expect_whole(5)

    def operator(mirror, change):
        def start(now):
            return AdminClient(
                Address(mirror), ADMIN_SECRET, ["set", change], {}, Random(mirror), now
            )

        return c.network.start(f"operator-{mirror}", 1, start).node

    first, second = operator("a", "arena_size=90"), operator("b", "win_points=7")
    c.run(1)
    assert first.answer
    assert "give this one again" in second.problem
    assert c.admin("b", "status")["rooms"][0]["next_rules"]["arena_size"] == 90


def test_rules_change_with_the_next_round_and_a_late_mirror_has_them():
    c, *_ = match()
    c.admin("b", "set", "arena_size=90")
    assert lines(c, "a", "round_start")[-1]["size"] == 70
    c.kill("b")
    c.start("b")
    c.admin("a", "set", "win_points=7")
    assert next_round(c)["size"] == 90
    rules = c.admin("b", "status")["rooms"][0]["next_rules"]
    assert (rules["arena_size"], rules["win_points"]) == (90, 7)
    c.check()


def test_a_match_is_held_locked_started_and_restarted():
    c, ada, bob = match()
    c.admin("a", "hold")
    c.admin("b", "lock")
    ada.command(Drive(90))  # idle cars would draw
    c.run(4)
    assert len(lines(c, "a", "round_start")) == len(lines(c, "a", "round_end")) == 1
    table = c.admin("c", "standings")["standings"]
    assert {row["name"]: row["score"] for row in table} == lines(c, "a", "round_end")[0]["scores"]
    assert table[0]["place"] == 1
    assert table[0]["score"] > table[1]["score"]
    bob.leave()
    assert all("roster is locked" in joined(c, "b", name).problem for name in ("eve", "ada"))
    late = c.join("b", "bob", machine=BOB, ready=False).node
    c.run(0.5)
    c.admin("c", "start")
    c.run(0.3)
    assert sorted(lines(c, "a", "round_start")[-1]["players"]) == ["ada", "bob"]
    c.admin("a", "restart")
    assert next_round(c)["round"] == 1
    assert set(ada.nearby.world.scores.values()) == {0}
    assert late.nearby.world == ada.nearby.world
    c.admin("a", "unlock")
    assert joined(c, "b", "eve").status is Status.PLAYING
    assert_one_log(c)


def test_the_arena_changes_with_the_next_round_for_players_who_keep_their_seats():
    c = cluster(2, BRIEF, content=crowd(3, 2), arenas={"dunes": crowd(5, 2)})
    library = Library()
    host = c.join("b", content=library)
    driving(c, host)
    me = host.node.me
    c.admin("a", "arena", "dunes")
    assert len(library.things) == 3
    next_round(c)
    c.run(1)
    assert (len(library.things), host.node.me, host.node.status) == (5, me, Status.PLAYING)
    c.admin("a", "arena", "default")
    c.admin("a", "restart")
    c.run(1)
    assert len(library.things) == 3


def test_an_order_is_for_one_room_and_is_refused_without_a_majority():
    c, ada, _ = match()
    eve = joined(c, Address("a", room="attic"), "eve")
    c.admin(Address("b", room="attic"), "say", "upstairs")
    c.run(0.3)
    assert (chat(ada), chat(eve)) == ([], [(0, "upstairs")])
    c.partition("a")
    c.run(1.5)
    with pytest.raises(ValueError, match="no majority"):
        c.admin("a", "hold")


def test_a_locked_room_stays_locked_while_its_players_are_away():
    c, attic = cluster(1), Address("a", room="attic")
    ada = joined(c, attic, "ada")
    c.admin(attic, "lock")
    ada.leave()
    c.run(35)
    assert "roster is locked" in joined(c, attic, "eve").problem
