"""Steps a broadcast `Simulation` from one cut's world towards the next, for every frame."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

from gameod.client.picture import Picture
from gameod.client.pose_smoothing import TELEPORT_METRES, Poses, is_teleport
from gameod.client.rollback import shown_players
from gameod.game import AnySimulation, Nearby, Pose
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.inputs.local_world import LocalWorld, Settled, input_changes, tick_inputs

MAX_TICKS = 24
"""Twice a frame's. Past this the world stands until the next cut."""


class BetweenCuts:
    """What the steps cannot know, such as a hidden input, is made up evenly by the next cut."""

    def __init__(
        self,
        game: AnySimulation,
        codecs: GameCodecs,
        nearby: Nearby[Any, Any],
        tick: int,
        held: bool,
        following: tuple[int, Any] | None,
    ) -> None:
        """`nearby` is as of `tick`. `following` is the next cut's tick and world."""
        self._metre, self._first = game.metre, tick
        last = min(following[0], tick + MAX_TICKS) if following else tick + 1
        default, tracks = game.command_type(), nearby.tracks
        inputs = {p: tracks[p].at(tick).input if p in tracks else default for p in nearby.players}
        settled = Settled(nearby, tick, dict(sorted(inputs.items())), wake_at=0, held=held)
        self._worlds, self._inputs = [nearby.world], [settled.inputs]
        self._scenery = nearby.scenery
        self._poses: list[Poses] = [game.poses(nearby.world)]
        local: LocalWorld | None = LocalWorld(game, codecs, settled)
        for given in tick_inputs(settled, input_changes(tracks, tick), last).values():
            world, poses = self._worlds[-1], self._poses[-1]
            try:
                if local:
                    local.step(given)
                    world, poses = local.share(), game.poses(local.world)
            except Exception:  # the game's: it may need what the audience is not told
                local = None
            self._worlds.append(world)
            self._inputs.append(given.inputs)
            self._poses.append(poses)
        if following and tick < following[0] == last:
            self._lean_towards(game.poses(following[1]))

    def picture(self, time: float) -> Picture:
        last = len(self._poses) - 1
        index = max(0, min(math.floor(time) - self._first, last))
        share = max(0, min(time - self._first - index, 1))
        poses = dict(self._poses[index])
        later = self._poses[min(index + 1, last)]
        beside = index - 1 if index else 1
        for key, pose in poses.items():
            move = _move(pose, later.get(key))
            if move and not is_teleport(move, self._speed(key, beside), self._metre):
                x, y, facing, radius = pose
                poses[key] = Pose(x + move.real * share, y + move.imag * share, facing, radius)
        bodies = shown_players(poses, self._inputs[index], time)
        return Picture(time, bodies, self._worlds[index], self._scenery, poses)

    def _speed(self, key: Hashable, index: int) -> float:
        if index + 1 >= len(self._poses):
            return 0
        return abs(_move(self._poses[index].get(key), self._poses[index + 1].get(key)))

    def _lean_towards(self, truth: Mapping[Hashable, Pose]) -> None:
        ticks, stepped = len(self._poses) - 1, self._poses[-1]
        if stepped == truth:
            return
        errors = {
            key: complex(true.x - stepped[key].x, true.y - stepped[key].y)
            for key, true in truth.items()
            if key in stepped
        }
        farthest = 2 * TELEPORT_METRES * self._metre
        errors = {key: error for key, error in errors.items() if 0 < abs(error) <= farthest}
        for index in range(1, ticks + 1):
            poses = self._poses[index] = dict(self._poses[index])
            for key in errors.keys() & poses.keys():
                x, y, facing, radius = poses[key]
                shift = errors[key] * index / ticks
                poses[key] = Pose(x + shift.real, y + shift.imag, facing, radius)


def _move(before: Pose | None, after: Pose | None) -> complex:
    return complex(after.x - before.x, after.y - before.y) if before and after else 0j
