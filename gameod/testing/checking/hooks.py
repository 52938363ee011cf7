"""Checks the hooks that show a world: `view`, `visible`, `scores` and `poses`."""

import math
from collections.abc import Mapping
from typing import Any

from gameod.game import AnyGame, Pose, Simulation
from gameod.protocol.codec.game_codec import GameCodecs, WrongType
from gameod.protocol.secrets import has_secrets
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.server.simulation.views import ViewerState, Views
from gameod.testing.checking.states import difference, place_of
from gameod.testing.checking.story import Fault


def check_viewers(game: AnyGame, codecs: GameCodecs, timeline: SettledTimeline) -> None:
    """What each player and the audience is sent must be a world that can be shown."""
    views = Views(game, codecs, timeline)
    views.encoded()  # a world that cannot be sent is no fault of `view`
    viewers = (None, *timeline.players) if has_secrets(game) else (None,)
    worlds = {}
    for viewer in viewers:
        view = ViewerState(views, viewer)
        try:
            world = worlds[viewer] = view.world()
        except WrongType as error:
            raise Fault(
                timeline.tick,
                f"view, at {place_of(game.view)}, must return a world that can be sent, but for "
                f"the viewer {viewer}: {error}",
            ) from None
        view.bodies()
        view.scenery()
        game.scores(world)
        if isinstance(game, Simulation):
            _check_poses(game, game.poses(world), timeline.tick)
        if change := difference("world", views.codec.decode(view.encoded_world()), world):
            raise Fault(timeline.tick, f"scores or poses changed the world: {change}")
    for viewer in reversed(viewers) if has_secrets(game) else ():
        if change := difference("world", worlds[viewer], ViewerState(views, viewer).world()):
            raise Fault(
                timeline.tick,
                f"view, at {place_of(game.view)}, gives the viewer {viewer} something else once "
                f"others have been shown theirs, so it keeps state that may leak: {change}",
            )


def _check_poses(game: Simulation[Any, Any], poses: Any, tick: int) -> None:
    if not isinstance(poses, Mapping):
        raise Fault(tick, f"poses, at {place_of(game.poses)}, must return a dict")
    for key, pose in poses.items():
        if not (isinstance(pose, Pose) and all(map(math.isfinite, pose))):
            raise Fault(
                tick,
                f"poses, at {place_of(game.poses)}, gives {pose!r} for {key!r}, "
                "but must give a Pose of finite numbers",
            )
