"""A pack: a scene, and every unit that it needs."""

from collections.abc import Mapping

from attrs import frozen

from gameod.content.scene import Scene
from gameod.content.unit import Unit


@frozen(eq=False)
class Pack:
    scene: Scene
    units: Mapping[bytes, Unit]
