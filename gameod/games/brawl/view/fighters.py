"""Draws the fighters, and chooses the clips by which they run, aim and fall."""

import math

from gameod.drawing import Camera, DrawList, Figure, Playing
from gameod.games.brawl.ruins import fighter
from gameod.games.brawl.ruins.clips import FALL_SECONDS, STEEPEST_AIM
from gameod.games.brawl.ruins.plan import Gift
from gameod.games.brawl.state import Standing
from gameod.games.brawl.view import shapes
from gameod.games.brawl.view.cast import STEP_METRES, WRECK_SECONDS, Cast, DrawnFighter
from gameod.games.brawl.view.player_camera import PlayerCamera
from gameod.painter import Frame

SINKING_SECONDS = 0.6
"""A fallen fighter sinks into the ground at a metre a second, before it goes."""
_ANY_WIDTH = 9
"""A figure is as large as fits its size, so the height decides."""


def add_fighters(
    draw_list: DrawList, frame: Frame, cast: Cast, player_camera: PlayerCamera
) -> None:
    """Each is a plain stand-in until the pack's model has come, or if the pack has none."""
    camera, tick = draw_list.camera, frame.picture.tick
    has_model = frame.content.has_model(fighter.NAME)
    for player, actor in cast.actors.items():
        if actor is player_camera.inside or not _in_view(camera, actor.x, actor.y, 1.5):
            continue
        standing = frame.nearby.world.standings.get(player, Standing())
        shimmer = 0.45 + 0.25 * math.sin(cast.now * 25) if tick < standing.shielded else 0
        figure = _figure(actor, _clips(actor, cast.now), max(actor.flash, shimmer))
        if has_model:
            draw_list.figures.append(figure)
        else:
            step = 0.65 * actor.pace * math.sin(actor.phase)
            draw_list.facets.append(shapes.stand_in(figure, actor.body.pitch / 10, step))
        if tick < standing.charged:
            colour = shapes.GIFT_COLOURS[Gift.CHARGE]
            draw_list.facets.append(
                shapes.gem((actor.x, actor.y, 2.3), 0.16, colour, 200 * cast.now)
            )
    for actor, since in cast.wrecks:
        under = math.dist((actor.x, actor.y), camera.position[:2]) < 1  # it would blind
        if under or not _in_view(camera, actor.x, actor.y, 3):
            continue
        seconds = cast.now - since
        sunk = max(seconds - WRECK_SECONDS + SINKING_SECONDS, 0)
        clips = [Playing("fall", seconds, loop=False)]
        figure = _figure(actor, clips, flash=max(1 - 5 * seconds, 0), z=-sunk)
        if has_model:
            draw_list.figures.append(figure)
        else:
            draw_list.facets.append(shapes.stand_in(figure, fallen=min(seconds / FALL_SECONDS, 1)))


def _figure(actor: DrawnFighter, clips: list[Playing], flash: float, z: float = 0) -> Figure:
    return Figure(
        fighter.NAME,
        at=(actor.x, actor.y, z),
        size=(_ANY_WIDTH, _ANY_WIDTH, fighter.HEIGHT),
        yaw=actor.yaw,
        tint=actor.colour,
        clips=clips,
        flash=flash,
    )


def _clips(actor: DrawnFighter, now: float) -> list[Playing]:
    """The legs follow the ground that is covered, and run in reverse to go the other way."""
    drift = math.radians(actor.heading - actor.yaw)
    ahead, left = math.cos(drift), math.sin(drift)
    steps = actor.walked / STEP_METRES
    aim = 0.5 + actor.body.pitch / 10 / (2 * STEEPEST_AIM)
    return [
        Playing("idle", now, weight=1 - actor.pace),
        Playing("run", math.copysign(steps, ahead), weight=actor.pace * ahead**2),
        Playing("sidestep", math.copysign(steps, left), weight=actor.pace * left**2),
        Playing("aim", aim, loop=False, only="chest"),
    ]


def _in_view(camera: Camera, x: float, y: float, radius: float) -> bool:
    away = math.dist((x, y, 1), camera.position)
    return away < 3 * radius or (away < 150 and bool(camera.spot((x, y, 1), radius)))
