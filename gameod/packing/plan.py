"""What is to be packed. It is worked out, and checked, before any slow work starts."""

from collections.abc import Callable, Sequence
from pathlib import Path

from attrs import Factory, define, frozen

from gameod.content.builder import Waypoint
from gameod.content.nurbs import Surface

Warn = Callable[[str], None]


@frozen
class Look:
    """What takes the place of a shape's own materials."""

    texture: Path | None = None
    colour: int | None = None
    glows: bool = False
    exact: bool = False
    """Whether the shape's textures must end without loss."""


@frozen
class Shape:
    source: Path | Surface
    look: Look = Look()
    y_up: bool | None = None
    """None for what is usual in the source's format."""


@frozen
class Picture:
    source: Path
    exact: bool = False


@frozen
class Named:
    where: str
    """What to blame in a message: empty, if the file's own path says it all."""
    name: str
    what: Shape | Picture | Path
    preload: bool = False


@frozen
class Spot:
    at: Sequence[float]
    turn: float = 0
    path: Sequence[Waypoint] = ()


@frozen
class Placed:
    where: str
    what: Shape
    spots: Sequence[Spot]
    scale: float = 1
    height: float | None = None
    """In metres. It replaces `scale`."""
    standing: bool = False
    """Whether a spot is for the middle of the underside, rather than the origin."""
    scope: float | None = None


@define
class Plan:
    arena: float = 200
    scope: float = 300
    start: tuple[float, float, float] | None = None
    named: list[Named] = Factory(list)
    placed: list[Placed] = Factory(list)
    exhibits: bool = False
    """Whether to stand the named models around the arena, for want of a scene."""
