"""What a game supplies to be played in a window, and what it is given in each frame."""

import abc
from collections.abc import Collection, Iterable, Mapping, MutableMapping, Sequence
from typing import Any, ClassVar

from attrs import Factory, frozen

from gameod.client.picture import Picture
from gameod.game import Nearby, Outcome
from gameod.space.viewpoint import Viewpoint
from gameod.ui.render.world import Content
from gameod.ui.toolkit.canvas import Canvas, Spans
from gameod.ui.toolkit.controls import Action, Controls
from gameod.ui.toolkit.palette import Colour, Colours
from gameod.ui.toolkit.sound import Speaker

HUD_PARTS = "scores", "hints", "connection", "news"
"""What the window draws over every game, unless its painter has it `hidden`."""


@frozen
class Frame:
    """What to draw in one frame."""

    nearby: Nearby[Any, Any]
    picture: Picture
    me: int | None
    """None for a spectator."""
    colours: Colours
    """By player."""
    controls: Controls
    speaker: Speaker
    view: str
    """One of the painter's `views`."""
    seconds: float
    """Since the last frame; short even after a stall."""
    outcomes: Sequence[Outcome] = ()
    """Those since the last frame that are recent enough for a sound or an effect."""
    content: Content = Factory(Content)
    """As much of the server's pack as has come."""
    viewpoint: Viewpoint | None = None
    """For a spectator, where to draw from. A player's camera is the painter's own choice."""
    followed: Sequence[int] = ()
    """The players that `viewpoint` is about, the most important first."""
    scores: Mapping[int, int] = Factory(dict)
    """What `Game.scores` says of the world."""
    cues: Sequence[Outcome] = ()
    """Those since the last frame. In a `Simulation` they come as soon as they are predicted."""
    is_backdrop: bool = False
    """Whether bots are playing behind the menus. Text is then not shown, and the HUD need not
    be drawn."""
    preferences: MutableMapping[str, float] = Factory(dict)
    """Numbers for the painter to keep with the player's settings, such as a camera's distance."""


@frozen
class Lobby:
    """What to show while the game waits for players to be ready."""

    title: str
    note: str
    rematch: bool = False
    """Whether a match has just ended. A broadcast then shows its results."""
    viewpoint: Viewpoint | None = None
    """From where a broadcast shows the empty arena behind its card."""


class Painter(abc.ABC):
    """Draws one game and reads its controls. The window adds chat, scores, news and menus."""

    tagline: ClassVar[str] = ""
    """A line under the game's name in the menu."""
    actions: ClassVar[Sequence[Action]] = ()
    hints: ClassVar[Mapping[str, Sequence[str]]] = {}
    """The key hints: a word, and the names of the actions that it is for."""
    mouse_look: ClassVar[bool] = False
    """Whether to capture the mouse during play, for `Controls.motion`."""
    pointer: ClassVar[bool] = False
    """Whether to show the mouse's pointer during play."""
    hidden: ClassVar[Collection[str]] = ()
    """What the window leaves out: any of `scores`, `hints`, `connection` and `news`."""
    views: ClassVar[Sequence[str]] = ("top",)
    """The names of the views that a player can cycle through."""
    hosting_rules: ClassVar[Sequence[str]] = ()
    """`RULE=VALUE` settings for a server that the window starts."""
    hosting_bots: ClassVar[int] = 1
    """The fewest bots that `gameod play` starts, unless it is told how many."""
    split_screen: ClassVar[bool] = True
    """Whether to offer it to two to four players in one window, if the game has no secrets."""
    statistics: ClassVar[Mapping[str, tuple[str, int | None]] | None] = None
    """The columns of a spectator's table: each heading, with the type of outcome that it counts
    and the player's place among its actors, or None for any. By default the commonest types, for
    the first actor."""

    @abc.abstractmethod
    def commands(self, controls: Controls, tick: int, body: Any | None) -> Iterable[Any]:
        """What to send in this frame, given the player's tick and last drawn body."""

    @abc.abstractmethod
    def draw(self, canvas: Canvas, frame: Frame) -> None:
        """Draw the world, and the game's own HUD."""

    @property
    def typing(self) -> bool:
        """Whether the keyboard now writes to `Controls.text_input`."""
        return False

    def take_actions(self) -> Iterable[Any]:
        """What to send with `act` in this frame. It is called after `commands`."""
        return ()

    def report(self, outcome: Outcome, frame: Frame) -> Spans:
        """An outcome as a line of news; empty to leave it out."""
        return ()

    def colours(self, nearby: Nearby[Any, Any]) -> Mapping[int, Colour]:
        """Of the players who are not to have their own colour, as in teams. For every screen."""
        return {}

    def is_out(self, frame: Frame) -> bool:
        """Whether the player can only watch until the next round. A game alone then runs fast."""
        return False

    def backdrop(self, canvas: Canvas, seconds: float) -> bool:
        """Draw what is behind the menus, and return True. By default bots play there."""
        return False

    def lobby(self, frame: Frame) -> Lobby | None:
        """None during play, and for a game that has no lobby."""
        return None


def next_view(painter: Painter, view: str) -> str:
    views = painter.views
    return views[(views.index(view) + 1) % len(views)]
