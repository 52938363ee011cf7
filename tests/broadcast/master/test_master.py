import math
from itertools import pairwise

import pytest

from clients.tag import Tag
from gameod.client.picture import Status
from gameod.games.racing.state import MAX_SPEED
from gameod.net.address import Address
from gameod.testing import Cluster
from tests.broadcast.shows import assert_saw_the_log, public_log, show, watching
from tests.clusters import cluster
from tests.server.hoard import Hoard


def said(host):
    return "\n".join(note.text for note in host.notes)


def test_a_spectator_sees_the_logs_outcomes_and_cars_that_glide_along_their_walls():
    c = show(3, cluster_options={"bots": 2})
    host = watching(c)
    pictures = []
    for _ in range(600):
        c.run(1 / 60)
        c.network.poll(host)
        pictures.append((host.node.nearby.world.round, host.node.picture()))
    steps = [
        math.dist((a.x, a.y), (b.bodies[player].x, b.bodies[player].y))
        for (before, first), (after, b) in pairwise(pictures)
        for player, a in first.bodies.items()
        if before == after and player in b.bodies
    ]
    assert len(steps) > 1000
    assert 0 < max(steps) < 1.5 * MAX_SPEED * 1000
    assert_saw_the_log(c, host)


def test_any_game_can_be_broadcast():
    c = Cluster(Tag(), 1, bots=6, rules=["truce_seconds=1"])
    c.relay("m")
    c.run(5)
    host = watching(c)
    c.run(25)
    assert_saw_the_log(c, host, at_least=2)
    assert len(host.node.picture().bodies) == 6


@pytest.mark.parametrize("delay", [0, 5])
@pytest.mark.parametrize("end", ["kill", "power", "drain"])
@pytest.mark.slow
def test_the_master_moves_to_another_mirror_without_losing_or_repeating_an_outcome(end, delay):
    c = show(3, warm=6 + delay, delay=delay)
    host = watching(c)
    c.run(2)
    c.drain("a") if end == "drain" else c.kill("a", machine=end == "power")
    c.run(delay + 14)
    assert_saw_the_log(c, host)
    assert "following mirror b" in said(c.master) or "following mirror c" in said(c.master)


def test_a_mirror_that_never_had_the_master_gives_it_each_world_that_it_missed():
    c = Cluster(Hoard(), 3, rules=["world_bytes=3000", "change_ticks=15"], bots=1)
    c.expect_whole(5)
    master = c.relay("m", delay=3)
    c.run(6)
    host, true, seen = watching(c), {}, {}
    c.network.change("m", "a", up=False)
    for _ in range(240):
        c.run(0.05)
        c.network.poll(host)
        for worlds, world in (
            (true, c.match("c").state.timeline.world),
            (seen, host.node.nearby.world),
        ):
            worlds[world.changes] = world.goods
    assert "lost the mirror at a" in said(master)
    during = range(min(true), max(seen))
    assert len(during) > 10
    assert [seen.get(number) for number in during] == [true[number] for number in during]


def test_after_a_long_absence_the_master_still_gives_every_outcome_once():
    c = show()
    host = watching(c)
    c.network.change("m", "a", up=False)
    c.run(8)
    assert host.node.status is Status.WAITING
    c.run(12)
    c.network.change("m", "a", up=True)
    c.run(12)
    assert_saw_the_log(c, host, at_least=15)


def test_masters_with_different_delays_follow_one_match_and_take_no_players_seat():
    c = show(cluster_options={"max_players": 6}, warm=0, delay=1)
    c.relay("late", delay=6)
    c.run(12)
    early, late = watching(c), watching(c, "late")
    c.run(8)
    assert early.node.picture().tick - late.node.picture().tick == pytest.approx(300, abs=25)
    for host in (early, late):
        assert_saw_the_log(c, host)


def test_nothing_leaves_the_master_before_its_delay():
    c = show(warm=0, delay=8)
    host = c.watch("m")
    c.run(7.9)
    assert (c.master.node.publisher.history.newest, host.node.nearby) == (-1, None)
    assert host.node.status is Status.WAITING
    c.run(2)
    assert host.node.nearby


def test_a_master_with_the_wrong_secret_gets_nothing():
    c = show(secret="x" * 32, warm=3)
    assert "wrong secret" in said(c.master)
    assert c.network.bytes_sent("a", "m") < 2000


@pytest.mark.parametrize(
    ("mistake", "complaint"),
    [
        ({"standby": Address("a")}, "this is a game server and not a master relay"),
        ({"servers": (Address("a", room="mian"),)}, "the room mian is not open yet"),
    ],
)
def test_a_master_with_a_mistaken_address_is_told_the_cause(mistake, complaint):
    assert complaint in said(show(warm=3, **mistake).master)


def test_the_ending_airs_after_the_server_has_died():
    c = show(warm=0, delay=30)
    c.run(32)
    host = watching(c)
    c.run(5)
    log = public_log(c, "a")
    c.kill("a")
    c.run(38)
    seen = [outcome.line for outcome in host.node.news()]
    assert seen == log[seen[0]["seq"] - 1 :]
    assert (len(seen) > 25, host.node.frozen_frames, host.node.status) == (True, 0, Status.WAITING)


def test_spectators_follow_into_a_new_match_and_to_a_restarted_master():
    c = show()
    host = watching(c)
    c.kill("a")
    c.start("a")
    c.run(12)
    assert host.node.news()[-1].line["match"] == c.match("a").id
    c.network.stop(c.master)
    c.relay("m")
    c.run(14)
    host.node.news()
    c.run(8)
    assert_saw_the_log(c, host, frozen=host.node.frozen_frames)


def test_a_long_delay_is_buffered_by_time_and_can_be_entered_anywhere():
    c = show(warm=25, delay=20)
    buffer = c.master.node.master.delay_buffers[0]
    frame_store = buffer.frame_store
    numbers = [number for number in frame_store.frames if number < buffer.cut]
    assert 17 * 5 <= len(numbers) <= 20 * 5
    ticks = [frame_store.state_before(number).tick for number in numbers]
    assert {b - a for a, b in pairwise(ticks[1:])} == {12}


def test_a_minority_mirror_broadcasts_no_outcome():
    c = show(3)
    host = watching(c)
    for name in "bc":
        c.network.change("m", name, up=False)
    c.partition("a", one_way=True)
    c.run(15)
    seen = [outcome.line for outcome in host.node.news()]
    assert seen[-1]["seq"] <= len(public_log(c, "a")) < len(public_log(c, "b")) - 4
    assert seen == public_log(c, "b")[seen[0]["seq"] - 1 : seen[-1]["seq"]]


@pytest.mark.parametrize(
    ("password", "problem"), [("", "needs a password"), ("Zolw", "wrong password"), ("żółw", None)]
)
def test_a_password_guards_a_broadcast_from_spectators_and_relays_alike(password, problem):
    c = show(password="żółw")
    c.relay("r", "m")
    c.run(5)
    seen = []
    c.network.tamper = lambda data, source, _: (source[0] == "r" and seen.append(data)) or data
    host = c.watch("r", password=password)
    c.run(8)
    if problem:
        assert problem in host.node.problem
    else:
        assert_saw_the_log(c, host)
        assert len(seen) > 40


def test_each_kind_of_client_is_told_when_it_has_dialled_the_other_kind_of_server():
    c = cluster(1)
    c.relay("m")
    player, spectator, nobody = c.join("m"), c.watch("a"), c.watch(Address("a", 9))
    c.run(1)
    assert "gameod watch" in player.node.problem
    assert "gameod play" in spectator.node.problem
    assert "connection refused" in nobody.node.problem


def test_a_mirrors_load_does_not_depend_on_the_audience():
    def sent(spectators):
        c = show()
        for _ in range(spectators):
            c.watch("m")
        c.run(3)
        return sum(c.network.bytes_sent("a", other) for other in ("m", "s1", "s2"))

    assert sent(30) == pytest.approx(sent(0), rel=0.05)
