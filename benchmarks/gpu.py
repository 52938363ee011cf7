"""Times a frame's work before OpenGL's driver, at 1920 by 1080, beside the software's frame.

    python -m benchmarks.gpu [--quick] [--rasterise] [--pictures DIR]

The race and its lap are those of `benchmarks.frames`: the whole default arena, 16 cars and 2,000
walls, through the real painter and HUD. The case with 20,000 walls has each of those cut in ten.
The cases take turns, each with 20 consecutive frames. Every third such run of the lap is timed (in
a quick run every twelfth). Between runs, OpenGL's cases go on refining content frame by frame as
in play, without the driver. Times are the thread's CPU time, less that within the calls of OpenGL.
OpenGL is held at its full detail, while the software chooses its own.

It needs no display. A driver that draws on the processor gets every call, but is told to fill one
pixel unless `--rasterise` is given, since it would take about a second a frame.
"""

import argparse
import os
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from benchmarks.frames import CROWDED, GAME, WARM_UP, driven, frames, heavy_pack, round_of
from benchmarks.support.table import Row
from gameod.client.picture import Figures
from gameod.content.delivery.library import Library
from gameod.games.racing import arena
from gameod.games.racing.state import CELL, METRE, Car, Wall
from gameod.games.racing.view import RacePainter
from gameod.space.scenery import Scenery
from gameod.ui import hud
from gameod.ui.render.displays import Offscreen
from gameod.ui.render.world import Content
from gameod.ui.toolkit.sound import Speaker
from gameod.ui.toolkit.window import freeze_imports

import pygame  # isort: skip  (gameod.ui hides its greeting)

SIZE = 1920, 1080
TURN = 20
LEAD_IN = 60
"""Frames that are made before each run, so that the last explosion's sparks are in flight."""
GLIMPSE = 10
"""Before those, one frame in so many is made, to ask for the content that comes into view."""
MEDIAN, WORST = 4, 8
"""The limits, in milliseconds: the second is for the 99th percentile."""
FRAME = 1000 / 60


class Case:
    def __init__(self, screen, pack, race, own, view="chase"):
        self.screen, self.content = screen, Content(Library.of(pack))
        self.device = screen.screen.device if screen.screen else SimpleNamespace(driver_seconds=0)
        self.window = SimpleNamespace(speaker=Speaker())
        self.frames = frames(*race, own, view, self.window, self.content)
        self.hud = hud.Hud(RacePainter())
        self.busy = 0.0
        self.times = []
        self.decoding = []
        """That part of each time."""
        self.refining = []
        """Whether each frame decoded or uploaded anything."""

    def step(self):
        """Time the next frame."""
        decoding = self.draw()
        self.times.append(1000 * self.busy)
        self.decoding.append(1000 * decoding)
        self.refining.append(self.content.decoding)

    def skip(self, count):
        """Pass over so many frames. The last is drawn, since it follows another case's."""
        with patch.object(self.device, "run", lambda *_: None, create=True):
            for left in reversed(range(1, count)):
                matters = self.content.decoding or left < LEAD_IN or left % GLIMPSE == 0
                if self.screen.screen and matters:
                    self.draw()
                else:
                    next(self.frames)
        self.draw()

    def draw(self):
        """Returns the seconds that decoding took."""
        frame = next(self.frames)
        self.window.speaker.next_frame()
        if self.screen.screen:
            self.content.pace.capacity = 1
        began = time.thread_time() - self.device.driver_seconds
        self.content.begin_frame(frame.picture.tick / 60, self.busy)
        decoding = time.thread_time() - self.device.driver_seconds - began
        self.hud.draw(self.screen.canvas(), frame, Figures("a", ping_ms=20, sur=30))
        if self.screen.screen:
            self.screen.screen.send_canvas()
        self.busy = time.thread_time() - self.device.driver_seconds - began
        return decoding

    def percentiles(self):
        return np.percentile(self.times, (50, 99))


def tenfold(nearby):
    scenery = Scenery(CELL, GAME.extent)
    for wall in nearby.scenery.values():
        length = wall.numerator // wall.denominator // 10
        for part in range(10):
            start = wall.line.point(length * part)
            piece = Wall(wall.owner, 20_000 + 10 * wall.index + part, *start, wall.heading, length)
            scenery.put(piece.key, piece)
    nearby.scenery = scenery
    return nearby


def fill_one_pixel(device):
    """Of each target from now on."""
    create = device.create_target

    def scissored(*args):
        handle = create(*args)
        for target in device._targets.values():
            target.framebuffer.scissor = 0, 0, 1, 1
        return handle

    device.create_target = scissored


def refinement(screen):
    """While a mesh of 60,000 triangles and a texture of 2048 by 2048 are decoded and uploaded."""
    own = [Car(100 * METRE, 100 * METRE, 45, 0, 0, 9999)] * 5000
    case = Case(screen, heavy_pack(), round_of(4, 200, 200)[:2], own)
    while not case.content.complete:
        case.step()
    case.step()
    first = len(case.times)
    while case.content.decoding and len(case.times) < len(own):
        case.step()
    times, decoding = case.times[first:], case.decoding[first:]
    met = bool(np.percentile(times, 99) <= WORST and max(times) < FRAME)
    limits = f"p99 {WORST} ms, longest {FRAME:.1f} ms"
    yield Row(f"Refining a large mesh and texture, {len(times)} frames", spread(times), limits, met)
    yield Row("  of which decoding", spread(decoding))


def spread(times):
    median, worst, longest = np.percentile(times, (50, 99, 100))
    return f"median {median:.1f} ms, p99 {worst:.1f} ms, longest {longest:.1f} ms"


def rows(quick: bool, rasterise: bool = False, pictures: Path | None = None) -> Iterator[Row]:
    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    pygame.display.init()
    freeze_imports()  # as a window does
    with closing(Offscreen(SIZE, "gl")) as screen:
        if not screen.screen:
            yield Row("OpenGL", "not available here")
            return
        device = screen.screen.device
        device.clock = time.thread_time
        if not (rasterise or pictures or device.accelerated):
            fill_one_pixel(device)
        yield Row("OpenGL's driver", device.name)
        yield from lap(screen, 12 if quick else 3, pictures)
        if not quick:
            yield from refinement(screen)


def lap(screen, every, pictures):
    pack, (nearby, cars, route) = arena.make(), round_of(*CROWDED)
    driving = list(driven(route, stride=1))
    own = driving[:1] * WARM_UP + driving
    gl = Case(screen, pack, (nearby, cars), own)
    cases = {
        "gl": gl,
        "tenfold": Case(screen, pack, (tenfold(round_of(*CROWDED)[0]), cars), own),
        "top": Case(screen, pack, (nearby, cars), own, view="top"),
        "software": Case(Offscreen(SIZE, "software"), pack, (nearby, cars), own),
    }
    for case in cases.values():
        for _ in range(WARM_UP - 1):
            case.draw()
    firsts = range(0, len(driving) - TURN, every * TURN)
    for first in firsts:
        for name, case in cases.items():
            case.skip((every - 1) * TURN if first else 1)
            for _ in range(TURN):
                case.step()
            if pictures and first == firsts[len(firsts) // 2]:
                pictures.mkdir(parents=True, exist_ok=True)
                pygame.image.save(case.screen.picture(), pictures / f"{name}.png")
    (median, worst), (more, _), (top, _), (software, _) = (c.percentiles() for c in cases.values())
    yield Row(
        "Before the driver, 16 cars, 2,000 walls",
        f"median {median:.1f} ms, p99 {worst:.1f} ms",
        f"{MEDIAN} ms, {WORST} ms",
        bool(median <= MEDIAN and worst <= WORST),
    )
    times, refining = np.array(gl.times), np.array(gl.refining)
    for what, chosen in ("refine content", refining), ("do not", ~refining):
        if chosen.any():
            yield Row(f"  the {chosen.sum()} frames that {what}", spread(times[chosen]))
    share, growth = median / software, more / median
    figures = f"{share:.2f} x its {software:.1f} ms"
    yield Row("  beside the software's frame", figures, "0.25 x", bool(share < 0.25))
    yield Row("  with 20,000 walls", f"{growth:.2f} x, {more:.1f} ms", "2 x", bool(growth < 2))
    yield Row("  in the top view", f"median {top:.1f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--rasterise", action="store_true", help="also on a software driver")
    parser.add_argument("--pictures", type=Path, help="a folder for a frame of each case")
    for row in rows(**vars(parser.parse_args())):
        print(*row, sep=" | ")
