"""The short way to show a flat game: draw on a pygame surface of a fixed size, as ever.

This module does not import pygame, so a game's rules and its sketch can share a file.
"""

import abc
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic

from attrs import field, frozen

from gameod.game import Body, Nearby, Outcome, Pose, Scenery, World
from gameod.ui.toolkit.names import check_name
from gameod.ui.toolkit.palette import Colour
from gameod.ui.toolkit.waves import Floats

if TYPE_CHECKING:
    from pygame import Rect, Surface, Vector2

    from gameod.ui.render.world import Content
else:
    Rect = Any
    Surface = Any

__all__ = ["Keys", "Place", "Scene", "Sketch", "Surface", "draw_text"]

Place = tuple[float, float]

ANCHORS = (
    *("topleft", "midtop", "topright"),
    *("midleft", "center", "midright"),
    *("bottomleft", "midbottom", "bottomright"),
)


@frozen(kw_only=True)
class Scene(Generic[World, Body]):
    """What to draw in one frame."""

    world: World
    """A `Simulation`'s predicted world, or a `Game`'s settled one."""
    scenery: Scenery[Any]
    """The scenery that goes with `world`."""
    nearby: Nearby[World, Body]
    tick: float
    """The present, which is a little later than the settled world."""
    bodies: Mapping[int, Body]
    places: Mapping[Any, tuple[float, float]]
    """Each body, or each key of a `Simulation`'s `poses`, predicted and smoothed."""
    poses: Mapping[Any, Pose]
    """The same, each with its facing and radius."""
    colours: Mapping[int, Colour]
    me: int | None
    """None for a spectator."""
    profile: Any = None
    """The player's own, predicted as `world` is. None for a spectator, and before a seat."""
    outcomes: Sequence[Outcome]
    """Those that are new in this frame, for sounds and effects."""
    cues: Sequence[Outcome]
    """Likewise, from `step.cue`. A `Simulation`'s come once, as soon as they are predicted."""
    content: "Content"
    """The server's pack: `image(name)` and `file(name)` are None until it has streamed in."""
    seconds: float
    """Since the last frame, for animation. It slows down in a replay."""
    camera: tuple[int, int]
    """The place in the world that is at the picture's top left corner."""
    pointer: tuple[int, int]
    """The pixel of the picture under the mouse."""
    line: str
    """What the player has typed since the last Enter, while the sketch is `typing`."""
    _player: Callable[[str | Floats, Place | None, float], None] = field(repr=False)

    @property
    def mouse(self) -> tuple[int, int]:
        """The place in the world under the mouse."""
        return self.pointer[0] + self.camera[0], self.pointer[1] + self.camera[1]

    def to_screen(self, place: Sequence[float]) -> tuple[float, float]:
        """The pixel of the picture at which to draw a place in the world."""
        return place[0] - self.camera[0], place[1] - self.camera[1]

    def play(
        self, sound: str | Floats, at: tuple[float, float] | None = None, volume: float = 1
    ) -> None:
        """Play a WAV, Ogg or MP3 file of the pack by its name, or a `tone`, `melody` or `noise`.

        From a place `at` in the world, it is panned, and quieter the farther that is from view.
        """
        self._player(sound, at, volume)


@frozen
class Keys:
    """What the player is pressing. Asking a set for a name that it can never hold is an error."""

    x: int = 0
    """-1 for left and 1 for right: the arrows, WASD or a gamepad."""
    y: int = 0
    """-1 for up and 1 for down."""
    held: frozenset[str] = frozenset()
    """The names of the sketch's `buttons` that are down."""
    tapped: frozenset[str] = frozenset()
    """Those that have just gone down. Presses that share a frame are told one by one, in order."""
    mouse: tuple[int, int] = (0, 0)
    """The place in the world under the mouse. With a click, it is where that click was made."""
    pointer: tuple[int, int] = (0, 0)
    """The same as a pixel of the picture, for things that do not scroll."""
    clicked: frozenset[str] = frozenset()
    """The mouse button that has just gone down, if any: `left`, `middle`, `right`, `back` or
    `forward`."""
    mouse_held: frozenset[str] = frozenset()
    """The mouse buttons that are down."""
    wheel: int = 0
    """How many notches the wheel has just turned, away from the player."""
    text: str = ""
    """The characters just typed, while the sketch is `typing`."""
    line: str = ""
    """The line that the player has just ended with Enter, while the sketch is `typing`."""
    _scene: Scene[Any, Any] | None = field(default=None, eq=False, repr=False)

    @property
    def scene(self) -> Scene[Any, Any]:
        """The last that was drawn, which is what the player is looking at."""
        if self._scene is None:
            raise ValueError("these keys were made without a scene")
        return self._scene


class Sketch(abc.ABC):
    """Draws a game whose poses are pixels, with y downwards.

    The window scales the picture, names the players, and frames it as the director says.
    """

    size: ClassVar[tuple[int, int]] = (800, 600)
    """Of the surface, which is scaled to the window."""
    world_size: tuple[float, float] | None = None
    """If the world is larger than the picture, the camera scrolls within this, from (0, 0).
    A side may be `math.inf`, and the sketch may change it, as for a new level."""
    tagline: ClassVar[str] = ""
    """A line under the game's name in the menu."""
    zoom: ClassVar[float] = 2
    """The most by which the director may enlarge the picture."""
    buttons: ClassVar[Mapping[str, Sequence[str]]] = {}
    """Each button's name and its inputs, such as `{"kick": ("SPACE", "mouse:left", "pad:a")}`."""
    split_screen: ClassVar[bool] = True
    """Whether to offer that, if the game has keys and no secrets. Only one player has a mouse."""
    hidden: ClassVar[Collection[str]] = ()
    """What the window leaves out: any of `labels`, `scores`, `hints`, `connection`, `news`,
    `pointer` and `move`, which is the hint for the arrows."""

    @abc.abstractmethod
    def draw(self, screen: Surface, scene: Scene[Any, Any]) -> None:
        """Draw the whole picture."""

    def command(self, keys: Keys) -> Any | None:
        """The player's command, or in a `Simulation` their input. Only a change is sent.

        None changes nothing, so the last input is still held.
        """
        return None

    def actions(self, keys: Keys) -> Iterable[Any] | None:
        """What the player does once, such as playing a card. They need no body for it."""
        return ()

    def focus(self, scene: Scene[Any, Any]) -> tuple[float, float] | None:
        """The place that a player's camera centres on; by default their own. None stays put."""
        return scene.places.get(scene.me) if scene.me is not None else None

    def typing(self, scene: Scene[Any, Any]) -> bool:
        """Whether the keyboard writes text now. If so, its characters press no button."""
        return False

    def is_out(self, scene: Scene[Any, Any]) -> bool:
        """Whether the player can only watch until the next round. A game alone then runs fast."""
        return False

    def backdrop(self, screen: Surface, seconds: float) -> None:  # noqa: B027 - it is optional
        """Draw what is behind the menus, so long after the last frame. By default bots play."""

    def banner(self, scene: Scene[Any, Any]) -> str:
        """A line above the picture."""
        return ""

    def news(self, outcome: Outcome) -> str:
        """An outcome as a line of news; empty to leave it out."""
        return ""


def draw_text(
    surface: Surface,
    text: object,
    at: "Sequence[float] | Vector2",
    size: float = 20,
    colour: str | Sequence[int] = "white",
    anchor: str = "center",
) -> Rect:
    """Draw one or more lines, `size` pixels to the em, and return the rectangle that they fill.

    `anchor` is the point of that rectangle that is put `at`, by its name in `pygame.Rect`.
    """
    from gameod.ui.toolkit.text import draw_lines  # here, because it imports pygame

    check_name(anchor, ANCHORS, "anchor")
    return draw_lines(surface, str(text).split("\n"), tuple(at), size, colour, anchor)
