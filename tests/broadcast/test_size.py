"""Large worlds, scenery and bodies, as spectators, relays, consoles and recordings get them."""

import io

import pytest

from gameod.broadcast.format.recording import Recorder, read_recording
from gameod.broadcast.viewer.playhead import Playhead
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.testing import Cluster, Conditions
from tests.server.hoard import Hoard

slow = pytest.mark.slow


def on_air(bots=0, loss=0, **rules):
    rules = [f"{name}={value}" for name, value in rules.items()]
    c = Cluster(Hoard(), 1, bots=bots, rules=rules, conditions=Conditions(latency=0.02, loss=loss))
    c.files = {"m": io.BytesIO(), "r": io.BytesIO()}
    c.relay("m", director_secret="d", recorder=Recorder(c.files["m"].write))
    c.relay("r", "m", recorder=Recorder(c.files["r"].write))
    return c


def replay(c, relay):
    recording = read_recording(io.BytesIO(c.files[relay].getvalue()))
    recording_player = RecordingPlayer(recording, lambda _: c.game)
    recording_player.seek(recording.seconds)
    return recording_player


def viewers(c):
    """An early spectator and a late one, a console, and both recordings; each at its end."""
    early = c.watch("r").node
    c.run(15)
    late, console = c.watch("r").node, c.console("desk", "m", "d").node
    c.run(15)
    playhead = Playhead(c.game, console.buffer.frame_store)
    assert playhead.seek(console.position)
    ticks = [outcome.tick for outcome in early.news()]
    assert ticks == [*range(ticks[0], ticks[-1] + 1, 60)]
    found = [early, late, playhead, replay(c, "m"), replay(c, "r")]
    for viewer in found:
        assert c.settled("a") - viewer.picture().tick < 6 * 60
    return found


def goods_after(c, changes, every):
    goods = bytearray(c.game.start(c.match("a").state.timeline.world.rules, 0).goods)
    for tick in range(every, every * changes + 1, every):
        goods[tick * 7919 % len(goods)] = tick % 256
    return goods


@pytest.mark.parametrize(
    ("size", "loss"), [(400_000, 0.03), pytest.param(4_000_000, 0, marks=slow)]
)
def test_a_large_world_arrives_and_a_change_costs_about_its_own_size(size, loss):
    c = on_air(world_bytes=size, change_ticks=12, loss=loss)
    for viewer in viewers(c):
        world = viewer.nearby.world
        assert world.changes > 100
        assert world.goods == goods_after(c, world.changes, every=12)
    aired, recorded = c.network.bytes_sent("r", "s1"), c.files["m"].tell()
    c.run(10)
    changes = 50
    assert (c.network.bytes_sent("r", "s1") - aired) / changes < 250
    assert (c.files["m"].tell() - recorded) / changes < 150


def test_a_viewer_goes_back_through_a_large_world():
    c = on_air(world_bytes=400_000, change_ticks=3)
    c.run(16)
    recording_player = replay(c, "m")
    for seconds in 15, 14.7, 13, 3, 2.9, 15.5:
        recording_player.seek(seconds)
        world = recording_player.nearby.world
        assert world.changes == pytest.approx(recording_player.picture().tick / 3, abs=5)
        assert world.goods == goods_after(c, world.changes, every=3)


@pytest.mark.parametrize(
    "items", [8000, *(pytest.param(items, marks=slow) for items in (50_000, 160_000))]
)
def test_much_scenery_arrives(items):
    c = on_air(items=items, item_bytes=30, bots=2)
    scenery = None
    for viewer in viewers(c):
        scenery = scenery or dict(c.match("a").state.timeline.scenery)
        assert len(scenery) == items
        assert dict(viewer.nearby.scenery) == scenery


@slow
def test_large_bodies_arrive_and_a_move_costs_about_its_own_size():
    c = on_air(body_bytes=7000, bots=6)
    for viewer in viewers(c):
        loads = {player: shown.body.load for player, shown in viewer.picture().bodies.items()}
        bodies = c.match("a").state.timeline.bodies
        assert loads == {player: body.load for player, body in bodies.items()} != {}
    aired = c.network.bytes_sent("r", "s1")
    c.run(5)
    assert (c.network.bytes_sent("r", "s1") - aired) / 5 < 3000
