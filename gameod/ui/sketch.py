"""The short way to show a flat game: draw on a pygame surface of a fixed size, as ever.

This module does not import pygame, so a game's rules and its sketch can share a file.
"""

import abc
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic

from attrs import frozen

from gameod.game import Body, Nearby, Outcome, World
from gameod.ui.toolkit.palette import Colour

if TYPE_CHECKING:
    from pygame import Surface

    from gameod.ui.render.world import Content
else:
    Surface = Any

__all__ = ["Keys", "Scene", "Sketch", "Surface"]


@frozen
class Keys:
    """What the player is pressing. The menu can rebind all of it."""

    x: int = 0
    """-1 for left and 1 for right: the arrows, WASD or a gamepad."""
    y: int = 0
    """-1 for up and 1 for down."""
    held: frozenset[str] = frozenset()
    """The names of the sketch's `buttons` that are down."""
    tapped: frozenset[str] = frozenset()
    """Those that have just gone down. Presses that share a frame are told one by one, in order."""
    mouse: tuple[int, int] = (0, 0)
    """The pixel of the sketch under the pointer."""


@frozen
class Scene(Generic[World, Body]):
    """What to draw in one frame."""

    nearby: Nearby[World, Body]
    tick: float
    """The present, which is a little later than the settled world."""
    bodies: Mapping[int, Body]
    places: Mapping[int, tuple[float, float]]
    """The pose of each body, predicted and smoothed."""
    colours: Mapping[int, Colour]
    me: int | None
    """None for a spectator."""
    outcomes: Sequence[Outcome]
    """Those that are new in this frame, for sounds and effects."""
    content: "Content"
    """The server's pack: `image(name)` and `file(name)` are None until it has streamed in."""

    @property
    def world(self) -> World:
        return self.nearby.world


class Sketch(abc.ABC):
    """Draws a game whose poses are pixels, with y downwards.

    The window scales the picture, names the bodies, and frames it as the director says.
    """

    size: ClassVar[tuple[int, int]] = (800, 600)
    """Of the surface, which is scaled to the window."""
    tagline: ClassVar[str] = ""
    """A line under the game's name in the menu."""
    zoom: ClassVar[float] = 2
    """The most by which the director may enlarge the picture."""
    buttons: ClassVar[Mapping[str, Sequence[str]]] = {}
    """Each button's name and its inputs, such as `{"kick": ("SPACE", "pad:a")}`."""

    @abc.abstractmethod
    def command(self, keys: Keys) -> Any | None:
        """What the player wants now. It is sent only if it would change their body."""

    @abc.abstractmethod
    def draw(self, screen: Surface, scene: Scene[Any, Any]) -> None:
        """Draw the whole picture."""

    def banner(self, scene: Scene[Any, Any]) -> str:
        """A line above the picture."""
        return ""

    def news(self, outcome: Outcome) -> str:
        """An outcome as a line of news; empty to leave it out."""
        return ""
