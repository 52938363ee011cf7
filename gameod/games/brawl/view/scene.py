"""Describes the ruins, and everyone and everything in them."""

import math
from collections.abc import Sequence

import numpy as np

from gameod.drawing import Camera, DrawList, Facets, Floats, ring
from gameod.games.brawl.ruins.pack import VIEWER_SCOPE
from gameod.games.brawl.ruins.plan import METRE, OBSTACLES, TILE, Form
from gameod.games.brawl.state import BEACON_RADIUS, PULSE_TICKS, SCOPE, Bout, Pickup
from gameod.games.brawl.view import desert, shapes
from gameod.games.brawl.view.cast import Cast
from gameod.games.brawl.view.fighters import add_fighters
from gameod.games.brawl.view.player_camera import PlayerCamera
from gameod.painter import WHITE, Frame

STAND_IN = (222, 190, 150)
SHADOW_METRES = 44
PICKUP_METRES = 45
GEM_HEIGHT = 5.5
GEM_CLEARANCE = 13
"""The beacon's gem would fill the picture of a director's camera that is nearer than this."""
ORNAMENTS = {
    Form.HEAD: (0.8, 6.4),
    Form.COLUMN: (0.6, 7),
    Form.OBELISK: (0.6, 9),
    Form.PALM: (0.2, 6.5),
}
"""Half the width, and the height, of what casts a shadow from a plinth."""

_BOXES = (
    np.array(
        [(*o.middle, o.width * TILE / 2, o.depth * TILE / 2, o.form.height) for o in OBSTACLES]
    )
    / METRE
)
"""A row an obstacle: the middle of its foot, half its width and depth, and its height."""
_ORNAMENTS = np.array(
    [
        (x, y, ORNAMENTS[o.form][0], *ORNAMENTS[o.form])
        for o, (x, y) in zip(OBSTACLES, _BOXES[:, :2].tolist(), strict=True)
        if o.form in ORNAMENTS
    ]
)
_CASTERS = np.vstack([_BOXES, _ORNAMENTS])


def describe(camera: Camera, frame: Frame, cast: Cast, player_camera: PlayerCamera) -> DrawList:
    """A camera that a director puts far from its subject sees farther into the fog."""
    bout: Bout = frame.nearby.world
    away = math.dist(player_camera.subject, camera.position) if player_camera.subject else 0
    sight = min(SCOPE / METRE + away, math.hypot(0.6 * VIEWER_SCOPE, camera.position[2]))
    beacon = bout.beacon[0] / METRE, bout.beacon[1] / METRE
    fighters = [(actor.x, actor.y, 0.22, 0.22, 1.8) for actor in cast.actors.values()]
    draw_list = DrawList(
        camera,
        sky=desert.evening_sky(),
        floor=desert.GROUND,
        weather=desert.EVENING._replace(sight=sight),
        glow=0.5,
        without=_in_the_way(camera, player_camera.subject) if player_camera.subject else (),
        shadow_boxes=np.vstack([_within(_CASTERS, camera, SHADOW_METRES + away), *fighters]),
    )
    draw_list.facets += _stand_ins(camera, frame, sight)
    add_fighters(draw_list, frame, cast, player_camera)
    draw_list.facets += _pickups(camera, frame, cast.now)
    _add_ring(draw_list, beacon, frame.picture.tick)
    _add_beam(draw_list, beacon)
    clearance = GEM_CLEARANCE if player_camera.subject else 0
    if clearance <= math.dist(beacon, camera.position[:2]) < sight:
        draw_list.facets.append(shapes.gem((*beacon, GEM_HEIGHT), 1, shapes.BEACON, 50 * cast.now))
    return draw_list


def _within(boxes: Floats, camera: Camera, metres: float) -> Floats:
    x, y, _ = camera.position
    near: Floats = boxes[np.hypot(boxes[:, 0] - x, boxes[:, 1] - y) < metres]
    return near


def _in_the_way(camera: Camera, subject: Sequence[float]) -> list[list[float]]:
    """The ornaments that would hide the subject, or fill the picture. Their plinths stay."""
    near = _within(_ORNAMENTS, camera, math.dist(subject, camera.position))
    eye, sight = camera.position, subject - camera.position
    offsets = near[:, :2] - eye[:2]
    share = (offsets @ sight[:2] / max(sight[:2] @ sight[:2], 1e-6)).clip(0, 1)
    aside = np.linalg.norm(offsets - np.outer(share, sight[:2]), axis=1)
    hiding = (aside < 5.5 - 4 * share**0.5) & (eye[2] + share * sight[2] < near[:, 4] + 4)
    return [[x, y, Form.HEAD.height / METRE] for x, y in near[hiding & (share < 1), :2].tolist()]


def _stand_ins(camera: Camera, frame: Frame, sight: float) -> list[Facets]:
    """A plain box for each obstacle whose model has not come, so that none is ever invisible."""
    near = _within(_BOXES, camera, sight)
    middles, halves = near[:, [0, 1, 4]] * (1, 1, 0.5), near[:, 2:] * (1, 1, 0.5)
    seen = np.flatnonzero(camera.touches(middles.T, np.linalg.norm(halves, axis=1)))
    there = frame.content.has_thing
    missing = (
        seen[[not there((x, y, 0)) for x, y in near[seen, :2].tolist()]] if len(seen) else seen
    )
    return [shapes.boxes(middles[missing], 2 * halves[missing], STAND_IN)] if len(missing) else []


def _pickups(camera: Camera, frame: Frame, seconds: float) -> list[Facets]:
    x, y, _ = camera.position.tolist()
    return [
        shapes.pickup(pickup.gift, pickup.x / METRE, pickup.y / METRE, seconds)
        for pickup in pickups_near(frame, x, y, PICKUP_METRES)
        if camera.spot((pickup.x / METRE, pickup.y / METRE, 0.9), 0.6)
    ]


def pickups_near(frame: Frame, x: float, y: float, metres: float) -> list[Pickup]:
    """Those that are there to be taken."""
    at, radius = (round(x * METRE), round(y * METRE)), round(metres * METRE)
    return [
        pickup
        for pickup in frame.nearby.scenery.values()
        if pickup.due <= frame.picture.tick and math.dist((pickup.x, pickup.y), at) < radius
    ]


def _add_ring(draw_list: DrawList, at: tuple[float, float], tick: float) -> None:
    """The beacon's edge, and a wave that reaches it at each pulse."""
    if math.dist(at, draw_list.camera.position[:2]) > 90:
        return
    radius = BEACON_RADIUS / METRE
    wave = radius * (tick % PULSE_TICKS) / PULSE_TICKS
    for outer, wide, colour in ((radius, 0.3, shapes.BEACON), (wave, 0.07, WHITE)):
        (a, b), (d, c) = (ring(*at, r, sides=36) for r in (outer, max(outer - wide, 0)))
        draw_list.polygon(np.stack([a, b, c, d], 1), colour)


def _add_beam(draw_list: DrawList, at: tuple[float, float]) -> None:
    """It shows the way from anywhere, over the fog."""
    away = math.dist(at, draw_list.camera.position[:2])
    foot, top = (*at, GEM_HEIGHT + 1.4), (*at, 60 + 8 * away)
    draw_list.beam(foot, top, 0.1 * (1 + away / 40), shapes.BEACON)
