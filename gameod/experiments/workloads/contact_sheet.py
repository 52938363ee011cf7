"""Draws pictures of a show with the racing painter and its arena."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gameod.broadcast.format.frame_store import FrameStore
from gameod.content.delivery.library import Library
from gameod.experiments.workloads.race_footage import played
from gameod.experiments.workloads.shot_judge import SCREEN, STILL_SECONDS, Take
from gameod.game import TICK_RATE
from gameod.games.racing import arena
from gameod.games.racing.view import RacePainter
from gameod.ui.painter import Frame
from gameod.ui.render.world import Content
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.palette import Colours
from gameod.ui.toolkit.sound import Speaker

import pygame  # isort: skip  (gameod.ui hides its greeting)

RUN_UP = 8
"""Stills drawn before each picture, for sparks to fly and cars to swing."""
MOST_DRAWINGS = 200


def pictures(
    frame_store: FrameStore, takes: Sequence[Take]
) -> Iterator[tuple[Take, NDArray[np.uint8]]]:
    """In the order of the match, which for replays is not that of the show."""
    surface, content = pygame.Surface(SCREEN, depth=32), Content(Library.of(arena.make()))
    painter, colours, controls, speaker = RacePainter(), Colours(), Controls(), Speaker()
    controls.bind(painter.actions, {})
    speaker.volume, due = 0, sorted(takes, key=lambda take: -take.still)
    for index, (playback, outcomes) in enumerate(played(frame_store)):
        while due and index >= due[-1].still - RUN_UP and (nearby := playback.nearby):
            take, seconds = due[-1], STILL_SECONDS
            colours.assign(nearby.players)
            for _ in range(MOST_DRAWINGS):
                content.begin_frame(playback.tick / TICK_RATE, 0)
                parts = nearby, playback.picture(), None, colours, controls, speaker, "chase"
                frame = Frame(
                    *parts, seconds, outcomes, content, take.viewpoint, take.cue.shot.actors
                )
                painter.draw(Canvas(surface), frame)
                content.end_frame()
                seconds, outcomes = 1e-3, []
                if index < take.still or not content.decoding:
                    break
            if index < take.still:
                break
            yield due.pop(), pygame.surfarray.array3d(surface).swapaxes(0, 1)
        if not due:
            return
