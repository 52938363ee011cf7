"""Copies that differ, in their game, their settings or their state, say so."""

import io
from random import Random

import pytest
from attrs import define, evolve

from clients.tag import Tag
from gameod.broadcast.format.recording import Recorder, read_recording
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.cli.commands.simulate import QUICK_RACE
from gameod.content.pack.file import read_pack
from gameod.games.racing import Racing
from gameod.online import Status
from gameod.server.cluster.agreement import SharedSettings
from gameod.server.events.pruning import POLICIES
from gameod.testing import Cluster, Conditions
from gameod.testing.history import Violation
from gameod.testing.odd_copies import check_differences, corrupt, restart_oddly
from tests.formats.test_files import PACK, RECORDING
from tests.server.coins import Chest, Coins, Vault, Walk, said, seated, timeline


class Faster(Coins):
    speed = 4


@define
class LargerVault(Vault):
    silver: int = 0


class Larger(Coins):
    world_type = LargerVault

    def start(self, rules, seed):
        world = super().start(rules, seed)
        return LargerVault(world.dice, world.weather)


@pytest.mark.parametrize("other", [Faster, Larger])
def test_a_player_a_spectator_and_a_console_with_another_version_are_refused(other):
    cluster, (ada,) = seated(Coins(), 1)
    cluster.relay("r", director_secret="a secret of the director")
    cluster.run(1)
    games = {"games": lambda _: other()}
    hosts = [
        cluster.join("a", **games),
        cluster.watch("r", **games),
        cluster.console("d", "r", "a secret of the director", **games),
    ]
    cluster.run(3)
    for host in hosts:
        assert host.node.status is Status.CLOSED
        assert "another version of the game" in host.node.problem
        assert "get the same version" in host.node.problem
    assert list(ada.nearby.players) == [ada.me]


def test_a_player_does_not_slide_into_a_server_that_has_come_back_with_another_version():
    cluster, (ada,) = seated(Coins(), 1)
    cluster.kill("a")
    cluster.start("a", game=Faster())
    cluster.run(5)
    assert "another version of the game" in ada.problem


def test_a_recording_needs_its_classes_and_nothing_more():
    cluster, _ = seated(Coins(), 1)
    file = io.BytesIO()
    cluster.relay("r", recorder=Recorder(file.write))
    cluster.run(3)
    recording = read_recording(io.BytesIO(file.getvalue()))
    assert RecordingPlayer(recording, lambda _: Faster()).problem is None
    with pytest.raises(ValueError, match="the recording has another version of the game"):
        RecordingPlayer(recording, lambda _: Larger())
    recording_player = RecordingPlayer(
        read_recording(io.BytesIO(RECORDING.read_bytes())), lambda _: Coins()
    )
    recording_player.advance(2)
    assert "it needs the version of the game that made it" in recording_player.problem


@pytest.mark.parametrize(
    ("odd", "named"),
    [
        ({"game": Larger()}, "different version of the game"),
        ({"game": Faster()}, "different version of the game"),
        ({"password": ""}, "--password-file"),
        ({"password": "another"}, "--password-file"),
        ({"max_players": 8}, "--max-players"),
        ({"rooms": ("side",)}, "--room"),
        ({"max_rooms": 1}, "--max-rooms"),
        ({"content": read_pack(PACK)}, "--content"),
        ({"arenas": {"next": read_pack(PACK)}}, "--arena"),
        ({"policy": POLICIES["none"]}, "--prune-policy"),
        ({"admin_secret": "an earlier secret"}, "--admin-file"),
    ],
)
def test_an_odd_mirror_alone_is_refused_and_both_say_why(odd, named):
    cluster = Cluster(Coins(), 3, password="sesame")
    ada = cluster.join("b", password="sesame").node
    cluster.expect_whole(5)
    match = cluster.match("b").id
    cluster.kill("a")
    cluster.start("a", **odd)
    stranger = cluster.join("a", password=odd.get("password", "wrong")).node
    cluster.run(2)
    cluster.expect_progress(2)
    assert all(named in said(cluster, name) for name in "abc")
    assert [member.name for member in cluster.match("b").view.members] == ["b", "c"]
    assert (cluster.match("a"), cluster.match("b").id) == (None, match)
    assert (ada.status, stranger.me) == (Status.PLAYING, None)
    assert [room.context.name for room in cluster.mirrors["b"].node.rooms] == ["main"]


def test_a_mirror_may_have_its_own_bots_and_no_admin_secret():
    cluster = Cluster(Coins(), 2, started=False)
    cluster.start("a", bots=2, room_bots=1, max_per_address=3)
    cluster.start("b", admin_secret="")
    cluster.run(2)
    assert cluster.whole()


def spoil_world(state):
    state.world.gold = 999


def spoil_scenery(state):
    state.scenery.put(1, evolve(state.scenery[1], gold=999))


def spoil_players(state):
    state.players[1] = evolve(state.players[1], colour=99)


@pytest.mark.parametrize(
    ("mirrors", "odd", "spoil", "field"),
    [
        (3, "a", spoil_world, "world.gold"),
        (3, "b", spoil_scenery, "scenery"),
        (3, "c", spoil_players, "players"),
        (2, "b", spoil_world, "world.gold"),
    ],
)
def test_a_state_that_differs_is_found_named_and_repaired(mirrors, odd, spoil, field):
    cluster, players = seated(Coins(), mirrors, conditions=Conditions(latency=0.04))
    match, seats = cluster.match("a").id, [player.me for player in players]
    spoil(timeline(cluster, odd))
    cluster.run(1)
    assert all(f", in {field}\n" in said(cluster, name) + "\n" for name in cluster.names)
    cluster.run(4)
    assert cluster.whole()
    assert (cluster.match("a").id, [player.me for player in players]) == (match, seats)
    for copy in [player.nearby for player in players] + [timeline(cluster, odd)]:
        assert (copy.world.gold, copy.scenery[1].gold) == (0, 0)
        assert copy.players[1].colour != 99
    assert [name for name in cluster.names if "outvoted" in said(cluster, name)] == [odd]


def test_a_difference_in_large_scenery_is_found_without_a_false_one_before_it():
    class Hoard(Coins):
        def step(self, world, step):
            if step.tick == 1:
                for key in range(5000):
                    step.scenery.put(key, Chest(world.dice))

    cluster, _ = seated(Hoard(), 2)
    assert not cluster.history.differences
    spoil_scenery(timeline(cluster, "b"))
    cluster.run(0.6)
    assert [fields for _, _, fields in cluster.history.differences] == [["scenery"]] * 2


def test_mirrors_keep_one_log_when_a_corrupted_one_starts_its_car_in_anothers_place():
    rules = (*QUICK_RACE, "map=pinwheel", "mode=zone", "zone_seconds=1", "teams=2")
    cluster = Cluster(Racing(), 3, rules=rules, bots=2, conditions=Conditions(latency=0.04))
    cluster.expect_whole(10)
    odd = cluster.match("c").me
    race = timeline(cluster, "c").world
    assert cluster.network.run_until(lambda: race.due is not None, 5)
    assert cluster.network.run_until(lambda: cluster.settled("c") >= race.due - 3, 5, 0.01)
    corrupt(cluster)
    assert cluster.history.has_seen_a_jump(odd)
    cluster.expect_whole(10)
    cluster.run(3)
    cluster.check()
    check_differences(cluster)


class Careless(Coins):
    """Copies positions into its world, although it lets them be pruned."""

    def critical(self, before, after):
        return False

    def obsolete(self, run, nearby):
        return True

    def step(self, world, step):
        super().step(world, step)
        world.throw = sum(body.x for body in step.bodies.values())


def test_a_difference_that_pruning_made_ends_pruning_and_costs_no_mirror():
    cluster, players = seated(Careless(), 3, conditions=Conditions(latency=0.04))
    view = cluster.match("a").view
    for tick in range(360):
        for player in players:
            player.command(Walk(tick % 7 + 1))
        cluster.run(1 / 60)
        if tick == 180:
            dropped = cluster.history.offered - cluster.history.sent
    assert 0 < dropped == cluster.history.offered - cluster.history.sent
    assert all("pruning is off" in said(cluster, name) for name in cluster.names)
    assert "in world.throw" in said(cluster, "a")
    assert cluster.match("a").view == view


def put_float_in_world(world, step):
    world.gold = 0.5


def put_text_in_item(world, step):
    step.scenery.put(2, Chest(world.dice, "1"))


def put_float_in_body(world, step):
    step.spawn(1, evolve(step.bodies[1], x=1.5))


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        (put_float_in_world, "world.gold is the float 0.5, but must be int"),
        (put_text_in_item, "item.gold is the str '1', but must be int"),
        (put_float_in_body, "body.x is the float 1.5, but must be int"),
    ],
)
def test_the_server_names_a_field_of_the_wrong_type(mistake, named):
    class Mistaken(Coins):
        def step(self, world, step):
            super().step(world, step)
            if step.tick == 200:
                mistake(world, step)

    cluster, (ada,) = seated(Mistaken(), 1)
    cluster.history.faulted = lambda error: None
    cluster.run(3)
    assert named in said(cluster, "a")
    assert "its game raised WrongType" in ada.problem


@pytest.mark.parametrize("game", [Coins(), Tag()])
def test_the_simulator_sees_a_corruption_repaired(game):
    cluster, _ = seated(game, 3)
    before = cluster.match("c").me
    corrupt(cluster)
    cluster.expect_whole(5)
    assert cluster.match("c").me != before
    check_differences(cluster)
    cluster.history.corrupted.clear()
    with pytest.raises(Violation, match="differ in"):
        check_differences(cluster)


def test_the_simulator_sees_an_odd_mirror_that_is_let_in(monkeypatch):
    monkeypatch.setattr(SharedSettings, "disagreement", lambda *_: None)
    cluster, _ = seated(Coins(), 3)
    with pytest.raises(Violation, match="was linked to"):
        restart_oddly(cluster, "b", Random(1))
