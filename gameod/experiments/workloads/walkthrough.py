"""A walk through the gallery, drawn offscreen: the rates of data and of frames."""

import math
import time
from statistics import fmean

from gameod.experiments.harness.results import Row
from gameod.experiments.workloads.gallery import Gallery, WalkerPose, walk
from gameod.experiments.workloads.late_join import BROADBAND, FRAME, LateJoin
from gameod.ui.render.camera import Camera
from gameod.ui.render.world import Content

import pygame  # isort: skip  (gameod.ui hides its greeting)

SIZE = 960, 540
EYES = 1.7
SAMPLED = 6
"""Once all in view has been drawn, only one frame in so many is, to save time."""


class _Screen:
    """Draws the content alone: no cars, walls or HUD."""

    def __init__(self, late_join: LateJoin) -> None:
        self.content, self.busy = Content(late_join.library), 0.0
        self._surface = pygame.Surface(SIZE, depth=32)

    def draw(self, pose: WalkerPose, seconds: float) -> None:
        began = time.thread_time()
        fov = 2 * math.atan(math.tan(math.radians(pose.fov / 2)) * SIZE[1] / SIZE[0])
        camera = Camera(SIZE, (pose.x, pose.y, EYES), pose.facing, 0, math.degrees(fov))
        self.content.begin_frame(seconds, self.busy)
        self._surface.fill("black")
        self.content.render(camera).draw(self._surface)
        self.content.end_frame()
        self.busy = time.thread_time() - began


def session(gallery: Gallery, seconds: int, seed: int) -> list[Row]:
    """A row for each second at 1.5 Mbit/s. The client reads nothing while it draws."""
    late_join = LateJoin(gallery.pack(seed), BROADBAND, seed)
    screen, drawn = _Screen(late_join), math.nan
    rows: list[Row] = []
    for second in range(1, seconds + 1):
        before, times = late_join.received, []
        for frame, _ in enumerate(late_join.steps(1, FRAME)):
            complete = screen.content.complete
            if late_join.player.node.nearby and not (complete and frame % SAMPLED):
                screen.draw(walk(seed, late_join.seconds), late_join.seconds)
                times.append(screen.busy)
                if screen.content.complete and not complete:
                    drawn = late_join.seconds + screen.busy
            late_join.network.poll(late_join.player)
            late_join.network.pause(late_join.player, min(screen.busy, 0.9 * FRAME))
        rows.append(
            {
                "scene": "session",
                "kilobits": BROADBAND.kilobits,
                "seed": seed,
                "second": second,
                "received_kilobits": (late_join.received - before) / 125,
                "frames_a_second": 1 / fmean(times),
                "triangles": screen.content.triangles,
                "drawn_seconds": drawn,
            }
        )
    return rows
