"""What is to be packed. It is worked out, and checked, before any slow work starts."""

from collections.abc import Callable, Sequence
from pathlib import Path

from attrs import Factory, define, frozen

from gameod.content.codecs.nurbs import Surface
from gameod.content.pack.builder import Waypoint

Warn = Callable[[str], None]


@frozen
class PlannedMaterial:
    """What takes the place of a shape's own materials."""

    texture: Path | None = None
    colour: int | None = None
    glows: bool = False
    exact: bool = False
    """Whether the shape's textures must end without loss."""


@frozen
class PlannedShape:
    """A mesh or surface to encode."""

    source: Path | Surface
    look: PlannedMaterial = PlannedMaterial()
    y_up: bool | None = None
    """None for what is usual in the source's format."""
    clip: str | None = None
    """The one that loops. None for the builder's choice."""


@frozen
class PlannedImage:
    """An image to encode."""

    source: Path
    exact: bool = False


@frozen
class PlannedModel:
    """Content that the game asks for by name."""

    where: str
    """What to blame in a message: empty, if the file's own path says it all."""
    name: str
    what: PlannedShape | PlannedImage | Path
    preload: bool = False


@frozen
class Spot:
    """Where a thing stands, or the path that it follows."""

    at: Sequence[float]
    turn: float = 0
    path: Sequence[Waypoint] = ()


@frozen
class PlannedThing:
    """Content that the scene places, at one or more spots."""

    where: str
    what: PlannedShape
    spots: Sequence[Spot]
    scale: float = 1
    height: float | None = None
    """In metres. It replaces `scale`."""
    standing: bool = False
    """Whether a spot is for the middle of the underside, rather than the origin."""
    scope: float | None = None


@define
class Plan:
    """All that goes into one pack."""

    arena: float = 200
    scope: float = 300
    start: tuple[float, float, float] | None = None
    named: list[PlannedModel] = Factory(list)
    placed: list[PlannedThing] = Factory(list)
    exhibits: bool = False
    """Whether to stand the named models around the arena, for want of a scene."""
