"""Times whole frames of the racing game at 960 by 540, with no GPU.

    python -m benchmarks.frames [--quick] [--pictures DIR]

Each frame goes through the real painter and HUD, with an explosion every second and engine sound.
The player drives a lap: from a corner, where every wall is in view, through the middle of the
walls, and back along two sides, under the stands. The crowded round has 16 cars and 2,000 wall
segments, and the usual one has 4 and 200. The massive one is the crowded one within an arena of
500 cars, where the others are distant and walls keep leaving the player's scope. The last case
decodes a mesh of 60,000 triangles and a texture of 2048 by 2048, which fill much of the view.
The reference, timed between the frames, clears the window and draws 2,000 plain lines.
The cases without a target draw every eighth frame of the lap, and a quick run every sixth.
"""

import argparse
import math
import os
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.support.table import Row
from gameod.client.picture import Figures, Picture, Shown
from gameod.content.delivery.library import Library
from gameod.content.pack.builder import PackBuilder
from gameod.content.pack.scene import Part
from gameod.game import Nearby, Outcome, Player, Pose, Track
from gameod.games.racing import Racing, arena
from gameod.games.racing.arena.forms import skin, turned
from gameod.games.racing.state import CELL, METRE, Car, Phase, Race, Rules, Wall
from gameod.games.racing.view import RacePainter
from gameod.space import Dice
from gameod.space.geometry import Line, first_touch
from gameod.space.scenery import Scenery
from gameod.ui import hud
from gameod.ui.painter import Frame
from gameod.ui.render.world import Content
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.palette import Colours
from gameod.ui.toolkit.settings import UserSettings
from gameod.ui.toolkit.window import Window

import pygame  # isort: skip  (gameod.ui hides its greeting)

CROWDED, USUAL, MASSIVE = (16, 2000, 400), (4, 200, 200), (16, 2000, 400, 500)
"""Cars, walls and metres; and the cars of the whole arena."""
MEDIAN, WORST = 14, 25
"""The limits, in milliseconds: the second is for the 99th percentile."""
SPEED, WARM_UP = 500, 60
GAME = Racing()


def lap(size):
    """Its three lines, each with its length in millimetres."""
    near, side = size // 40, (size * 19 // 20 - 3 * METRE) * 1000 // METRE
    first = Line(near + 3 * METRE, near, 45), int(side * math.sqrt(2))
    second = Line(*first[0].point(first[1]), 180), side
    return first, second, (Line(*second[0].point(side), 270), side)


def wander(player, share, scenery, size, random):
    """Lay a car's share of the walls, in straights, corners and curves, crossing nothing."""
    column, row = divmod(player - 1, 4)
    path = [Line(size * (2 * column + 1) // 8, size * (2 * row + 1) // 8, 90 * (player % 4))]
    curve = failures = 0
    while len(path) <= share:
        line, index = path[-1], len(path) - 1
        curve = curve if random.random() < 0.75 else random.choice((0, 0, 9, -9))
        length = 1200 if curve else random.randrange(size // 80_000, size // 12_000)
        walls = scenery.near(line.stretch(0, length + 1500))
        if all(size // 20 < at < size * 19 // 20 for at in line.point(length)) and not any(
            first_touch(line, 0, length + 1500, wall.line, wall.length) for wall in walls
        ):
            wall = Wall(player, index, *line, length)
            scenery.put(wall.key, wall)
            turn = curve or random.choice((90, -90, 90, -90, 45, -45))
            path.append(Line(*line.point(length), (line.heading + turn) % 360))
            continue
        failures += 1
        if failures % 6:
            path[-1] = Line(line.x, line.y, (line.heading + 90) % 360)
        else:  # boxed in: go on somewhere else
            path[-1] = Line(*(random.randrange(size // 10, size * 9 // 10) for _ in "xy"), 0)
    return Car(*path[-1], speed=SPEED, corners=len(path) - 1)


def round_of(near, walls, metres, everyone=0):
    size, random, scenery = metres * METRE, Random(1), Scenery(CELL, GAME.extent)
    ids = range(1, max(near, everyone) + 1)
    players = {p: Player(f"bot-a{p}", p, skill=2, ready=True) for p in ids}
    route = lap(size)
    lane = Wall(1, 9999, *route[0][0], route[0][1])  # keeps the others' walls out of the way
    scenery.put(lane.key, lane)
    cars = {player: wander(player, walls // near, scenery, size, random) for player in ids[:near]}
    scenery.remove(lane.key)
    assert len(scenery) == walls
    scores = {player: random.randrange(25) for player in players}
    size = max(size, 100 * METRE * math.isqrt(everyone))
    race = Race(
        Rules(), Dice(), Phase.RACING, 3, 1, size, -999, 99_999, racers=players, scores=scores
    )
    distant = {p: Pose(random.randrange(size), random.randrange(size)) for p in ids[near:]}
    return Nearby(0, race, scenery, players, distant=distant), cars, route


def driven(route, stride):
    """The player's car at every so many ticks of the lap."""
    for index, (line, length) in enumerate(route):
        for distance in range(0, length, SPEED * stride):
            yield Car(*line, distance, SPEED, 9999 + 2 * index)


def frames(nearby, cars, own, view, window, content, stride=1):
    """The others creep along the clear ends of their paths."""
    controls, colours, scenery = Controls(), Colours(), nearby.scenery
    controls.bind([*RacePainter.actions, *hud.ACTIONS], {})
    colours.assign(nearby.players)
    for number, mine in enumerate(own):
        tick, bodies, outcomes = number * stride + 1, {}, []
        for player, car in cars.items():
            now = mine if player == 1 else Car(*car.line, tick * 10 % 1400, SPEED, car.corners)
            nearby.tracks[player] = Track(GAME.advance, 0, [(tick, now)])
            bodies[player] = Shown(now, tick, *now.position, now.heading)
        if (tick - 1) % 60 < stride:
            at = [side / METRE for side in mine.line.point(mine.distance + 30_000)]
            details = {"player": "bot-a2", "cause": "wall", "wall_of": "bot-a3", "at": at}
            outcomes.append(Outcome("crash", tick, (2, 3), 80, details))
        if nearby.distant and number % 3 == 0:
            scenery.put(oldest := next(iter(scenery)), scenery[oldest])
        parts = colours, controls, window.speaker, view, stride / 60, outcomes, content
        yield Frame(nearby, Picture(tick, bodies), 1, *parts, scores=nearby.world.scores)


def heavy_pack():
    """A bumpy ball of 20 m, just ahead of the middle of the arena."""
    angles = np.linspace(0, np.pi, 152)
    ball = turned(np.stack([np.sin(angles), np.cos(angles)], 1), 200)
    ball *= 10 + 0.4 * np.sin(ball * 14).prod(2, keepdims=True)
    y, x = np.ogrid[:2048, :2048]
    waves = [128 + 120 * np.sin(x / k + 3 * np.sin(y / (2 * k))) for k in (9, 23, 61)]
    pixels = np.dstack([*waves, np.full((2048, 2048), 255)]).astype(np.uint8)
    pack = PackBuilder()
    part = Part(pack.mesh(skin(ball, (1, 1))), pack.texture(pixels))
    pack.place(pack.model([part], y_up=False), (116, 128, 10))
    pack.name("picture", part.texture)
    return pack.build()


def timed(work, *args):
    """Milliseconds of CPU."""
    cpu = time.thread_time()
    work(*args)
    pygame.display.flip()
    return 1000 * (time.thread_time() - cpu)


def reference(surface, lines):
    surface.fill("black")
    for start, end in lines:
        pygame.draw.line(surface, (0, 225, 255), start, end)


def measure(window, source):
    """The time of each frame, and the median time of the reference."""
    surface, display, random = window.surface, hud.Hud(RacePainter()), Random(1)
    starts = [(random.randrange(540), random.randrange(540)) for _ in range(2000)]
    lines = [
        ((x, y), (x + random.randint(-20, 20), y + random.randint(-20, 20))) for x, y in starts
    ]
    ours, plain = [0], []

    def draw(frame):
        frame.content.begin_frame(frame.picture.tick / 60, ours[-1] / 1000)
        display.draw(Canvas(surface), frame, Figures("a", ping_ms=20, sur=30))

    for number, frame in enumerate(source):
        if number % 10 == 0:
            plain.append(timed(reference, surface, lines))
        window.speaker.next_frame()
        ours.append(timed(draw, frame))
    return ours[1:], np.median(plain)


def drive(window, numbers, view, pack, stride):
    """A lap, after a wait at its start: the times, the reference's, and the content."""
    (nearby, cars, route), content = round_of(*numbers), Content(Library.of(pack))
    own = list(driven(route, stride))
    source = frames(nearby, cars, own[:1] * WARM_UP + own, view, window, content, stride)
    times, base = measure(window, source)
    return times[WARM_UP:], base, content


def decode(window):
    (nearby, cars, _), content = round_of(*USUAL), Content(Library.of(heavy_pack()))

    def waiting():
        for _ in range(5000):
            if (picture := content.image("picture")) and picture.get_width() == 2048:
                return
            yield Car(100 * METRE, 100 * METRE, 45, 0, SPEED, 9999)

    return measure(window, frames(nearby, cars, waiting(), "chase", window, content))[0][3:]


def rows(quick: bool, pictures: Path | None = None) -> Iterator[Row]:
    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    window, pack = Window(UserSettings(window=(960, 540))), arena.make()
    cases = [
        ("Chase view, 16 cars, 2,000 walls", CROWDED, "chase", pack, 1, True),
        ("Chase view, 4 cars, 200 walls", USUAL, "chase", pack, 1, True),
        ("Chase view, 500 cars, 16 of them near", MASSIVE, "chase", pack, 8, False),
        ("Chase view, 16 cars, no content", CROWDED, "chase", None, 8, False),
        ("Top view, 16 cars, 2,000 walls", CROWDED, "top", pack, 8, False),
    ]
    try:
        for what, *case, stride, judged in cases[:1] if quick else cases:
            times, base, content = drive(window, *case, 6 if quick else stride)
            median, worst = np.percentile(times, (50, 99))
            figures = f"median {median:.1f} ms, p99 {worst:.1f} ms"
            if judged:
                met = bool(median <= MEDIAN and worst <= WORST)
                yield Row(what, figures, f"{MEDIAN} ms, {WORST} ms", met)
                seconds = np.array_split(times, len(times) // 60)
                yield Row(
                    "  its slowest 60 frames", f"median {max(map(np.median, seconds)):.1f} ms"
                )
                yield Row(
                    "  beside 2,000 plain lines", f"{median / base:.1f} x their {base:.1f} ms"
                )
                yield Row("  rendering capacity at the end", f"{content.pace.capacity:.2f}")
            else:
                yield Row(what, figures)
            if pictures:
                pictures.mkdir(parents=True, exist_ok=True)
                window.save_picture(pictures / f"{what}.png")
        if not quick:
            times = decode(window)
            figures = f"median {np.median(times):.1f} ms, longest {max(times):.1f} ms"
            yield Row("Chase view, decoding a large mesh and texture", figures)
    finally:
        window.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--pictures", type=Path, help="a folder for each case's last frame")
    for row in rows(**vars(parser.parse_args())):
        print(*row, sep=" | ")
