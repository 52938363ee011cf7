"""The whole window for a game to draw on, with its controls, sounds and colours."""

from gameod.client.picture import Picture, Shown
from gameod.ui.hud import MARGIN
from gameod.ui.painter import Frame, Lobby, Painter
from gameod.ui.toolkit.canvas import CENTRE, LEFT, RIGHT, Canvas, Point, Spans
from gameod.ui.toolkit.controls import Action, Controls
from gameod.ui.toolkit.palette import (
    ACCENT,
    ALARM,
    BLACK,
    GOLD,
    GOOD,
    MUTED,
    NIGHT,
    PLAYERS,
    TEXT,
    WHITE,
    Colour,
    mix,
)
from gameod.ui.toolkit.sound import Hum, Speaker
from gameod.ui.toolkit.waves import melody, noise, tone

__all__ = [
    "ACCENT",
    "ALARM",
    "BLACK",
    "CENTRE",
    "GOLD",
    "GOOD",
    "LEFT",
    "MARGIN",
    "MUTED",
    "NIGHT",
    "PLAYERS",
    "RIGHT",
    "TEXT",
    "WHITE",
    "Action",
    "Canvas",
    "Colour",
    "Controls",
    "Frame",
    "Hum",
    "Lobby",
    "Painter",
    "Picture",
    "Point",
    "Shown",
    "Spans",
    "Speaker",
    "melody",
    "mix",
    "noise",
    "tone",
]
