"""For `from pygame.locals import *`."""

# ruff: noqa: F401, F403

from .color import Color
from .constants import *
from .rect import Rect
