"""The viewer scope's three regions, and how much of a unit is worth sending."""

import enum
import math
from typing import NamedTuple

from gameod.content.delivery.messages import Look
from gameod.content.pack.scene import Thing

VISIBLE = 0.6
"""The share of the viewer scope's radius within which things are drawn."""
ANGLE_STEP = 10
"""Degrees within which the nearer thing goes first."""
BROADBAND = 187_500
"""Bytes a second at which a link counts as fully able: 1.5 Mbit/s."""


class Region(enum.IntEnum):
    """Where a thing lies in the viewer scope. A lower number is more urgent."""

    VISIBLE = 1
    POTENTIAL = 2
    """Visible after a turn of the head, or after moving straight on."""
    PREFETCH = 3


class Sight(NamedTuple):
    """How a viewer sees a thing. Sights sort in the order in which things are sent."""

    region: Region
    column: int
    depth: float
    angle: float
    """From the line of sight to the thing's nearer edge, as a share of 180 degrees."""
    distance: float
    """As a share of the distance at which the two scopes part."""


CENTRAL = Sight(Region.VISIBLE, 0, 0, 0, 0)


def sight(look: Look, scope: int, thing: Thing, x: float, y: float) -> Sight | None:
    """None unless the viewer scope, of radius `scope`, overlaps that of a thing now at (x, y)."""
    dx, dy = x - look.x, y - look.y
    distance = math.hypot(dx, dy)
    if distance > scope + thing.scope:
        return None
    angle = 0.0
    if distance > thing.radius:
        bearing = abs((math.degrees(math.atan2(dy, dx)) - look.facing + 180) % 360 - 180)
        angle = max(bearing - math.degrees(math.asin(thing.radius / distance)), 0)
    aside, beyond = angle - look.fov / 2, distance - thing.scope - VISIBLE * scope
    region = Region(1 + (aside > 0) + (beyond > 0))
    # The two halves of the second region share a queue, so each counts from its own edge.
    column = int((aside if aside > 0 else angle) // ANGLE_STEP)
    depth = beyond if beyond > 0 else distance
    return Sight(region, column, depth, angle / 180, distance / (scope + thing.scope))


def optimal(records: int, seen: Sight, bandwidth: float, capacity: float) -> int:
    """P_opti: the base and a share of the refinements, with four equal weights.

    `bandwidth` is in bytes a second, and `capacity` is from 0 to 1.
    """
    share = (min(bandwidth / BROADBAND, 1) + capacity + 2 - seen.angle - seen.distance) / 4
    return 1 + math.ceil((records - 1) * share)
