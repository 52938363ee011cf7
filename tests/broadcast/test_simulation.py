"""A `Simulation` as its audience sees it."""

import itertools

import pytest

from gameod.broadcast.format.frames import CHUNK_SECONDS
from tests.client.shove import SPEED, Input, Shove
from tests.client.test_simulation import FRAME, SOUND, seated


class Duel(Shove):
    def step(self, world, step):
        shots = world.shots
        super().step(world, step)
        if world.shots > shots:
            step.outcome("shot", [min(step.inputs)], weight=80)


class Veiled(Duel):
    def visible(self, world, viewer, player):
        return False


@pytest.mark.parametrize("game", [Duel, Veiled])
def test_the_world_moves_in_every_frame_and_each_cue_comes_once(game):
    cluster, ada = seated(game(), conditions=SOUND)
    ada.command(Input(move=-1))
    cluster.relay("m", delay=3)
    host = cluster.watch("m")
    spectator = host.node
    assert cluster.network.run_until(lambda: spectator.picture().bodies, 20)
    start = spectator.picture().tick
    assert cluster.network.run_until(lambda: spectator.picture().tick > start, 20)
    for shot in range(6):
        ada.command(Input(move=-1, fire=shot % 2 == 0))
    cluster.run(4)
    seen, cues = [], []
    for _ in range(300):
        cluster.run(FRAME)
        cluster.network.poll(host)
        seen.append(spectator.picture())
        cues += spectator.cues()

    for before, after in itertools.pairwise(seen):
        assert after.tick > before.tick
        moved = before.poses[ada.me].x - after.poses[ada.me].x
        assert moved == pytest.approx(SPEED * (after.tick - before.tick))
        assert after.world.steps - before.world.steps == int(after.tick) - int(before.tick)
    assert [cue.type for cue in cues] == ["shot"] * 3

    playhead = spectator.playhead()
    now = playhead.position
    assert playhead.cues(now - 5 / CHUNK_SECONDS, now) == cues
    assert playhead.cue(now).shot.actors == (ada.me,)
    forwards = playhead.picture()
    playhead.seek(now - 3.3)
    assert playhead.picture().poses[ada.me].x > forwards.poses[ada.me].x
    playhead.seek(now)
    assert playhead.picture().poses == forwards.poses
    assert playhead.actors()[ada.me].x == forwards.poses[ada.me].x / game.metre
