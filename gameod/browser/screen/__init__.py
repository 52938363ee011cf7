"""Draws the match in the worker, and tells the page what to show round it.

`start` is kept apart from `prepare`, since the modules that it imports need what that sets up.
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gameod.browser.absent import is_absent
from gameod.browser.screen.stand_in import batch, bindings, pygame

if TYPE_CHECKING:
    from gameod.browser.host import Host

IMAGE_TYPES = ".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp"


async def prepare(canvases: Any, game_files: Iterable[Path]) -> None:
    """Make ready what a game's modules may use as they are imported."""
    from gameod.browser.screen import sound, waves

    batch.binding = bindings.flat
    batch.binding.open(canvases.flat, bindings.shapes)
    sys.modules["gameod.ui.toolkit.sound"] = sound
    if is_absent("numpy"):
        sys.modules["gameod.ui.toolkit.waves"] = waves
    images = [path.read_bytes() for path in game_files if path.suffix.lower() in IMAGE_TYPES]
    for decoded in [pygame.image._decode(data) for data in images]:
        await decoded


def start(host: "Host") -> None:
    from gameod.browser.screen.app import App

    App(host)
