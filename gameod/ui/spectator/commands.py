"""What a spectator's actions do to the camera and to time, in a window or a browser."""

import bisect
import math
from collections.abc import Callable
from functools import partial

from gameod.broadcast.format.chunks import Mark
from gameod.broadcast.viewer.highlights import is_weighty
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.broadcast.viewer.viewing import Viewing
from gameod.ui.spectator.camera_choice import CameraChoice
from gameod.ui.spectator.keys import Mode

SKIP_SECONDS = 5
RUN_UP = 3.0
"""The seconds before a mark that going to it goes to."""


def commands(viewing: Viewing, camera_choice: CameraChoice) -> dict[str, Callable[[], object]]:
    """By the names of the actions. They hold for this moment only."""
    modes = list(Mode)
    following = modes[(modes.index(camera_choice.mode) + 1) % len(modes)]
    return {
        **{mode.value: partial(camera_choice.choose, mode) for mode in modes},
        "watch_camera": partial(camera_choice.choose, following),
        "watch_previous": partial(camera_choice.step, -1),
        "watch_next": partial(camera_choice.step, 1),
        "watch_pause": partial(_pause, viewing),
        "watch_back": partial(viewing.seek, viewing.seconds - SKIP_SECONDS),
        "watch_on": partial(viewing.seek, viewing.seconds + SKIP_SECONDS),
        "watch_earlier": partial(_to_mark, viewing, -1),
        "watch_later": partial(_to_mark, viewing, 1),
        "watch_slower": partial(viewing.shift, -1),
        "watch_faster": partial(viewing.shift, 1),
        "watch_start": partial(viewing.seek, 0),
        "watch_live": partial(_to_end, viewing),
    }


def weighty_marks(viewing: Viewing) -> list[Mark]:
    """Those that a timeline shows."""
    start = viewing.span[0]
    return [mark for mark in viewing.marks if mark.at >= start and is_weighty(mark.outcome)]


def _pause(viewing: Viewing) -> None:
    if isinstance(viewing, RecordingPlayer) and viewing.seconds >= viewing.span[1]:
        viewing.seek(0)
    viewing.paused = not viewing.paused


def _to_end(viewing: Viewing) -> None:
    viewing.paused, viewing.speed = False, 1
    viewing.seek(math.inf)


def _to_mark(viewing: Viewing, step: int) -> None:
    """Go to just before the next mark or, with -1, the previous."""
    places = [max(mark.at - RUN_UP, viewing.span[0]) for mark in weighty_marks(viewing)]
    if step > 0:
        found = places[bisect.bisect(places, viewing.seconds + 0.01) :][:1]
    else:  # as with tracks of music, so that pressing twice goes back by two
        found = places[: bisect.bisect(places, viewing.seconds - 1)][-1:]
    for place in found:
        viewing.seek(place)
