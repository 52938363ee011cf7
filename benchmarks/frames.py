"""Times whole frames of a round in both views, with and without the default arena.

    python benchmarks/frames.py [--frames N] [--size WIDTH HEIGHT] [--pictures DIR]

Each frame goes through the real painter and HUD, with explosions and engine sound, and no GPU.
The crowded round has 16 cars and 2,000 wall segments, and the usual one has 4 and 200, each in the
rules' arena for so many. In the chase view the player looks across from a corner, so that nearly
every wall is in view, or from the middle; in the top view the player is in the middle. The last
case decodes a mesh of 60,000 triangles and a texture of 2048 by 2048, which fill much of the view.
The reference, timed between the frames, clears the window and draws 2,000 plain lines.
"""

import argparse
import os
import statistics
import time
from itertools import islice, product
from pathlib import Path
from random import Random

import numpy as np

from gameod.client.picture import Figures, Picture, Shown
from gameod.content.builder import PackBuilder
from gameod.content.library import Library
from gameod.content.scene import Part
from gameod.game import Nearby, Outcome, Player, Track
from gameod.games.racing import Racing, arena
from gameod.games.racing.arena.forms import skin, turned
from gameod.games.racing.state import CELL, METRE, Car, Phase, Race, Rules, Wall
from gameod.games.racing.view import RacePainter
from gameod.space.geometry import Line, first_touch
from gameod.space.scenery import Scenery
from gameod.ui import hud
from gameod.ui.canvas import Canvas
from gameod.ui.controls import Controls
from gameod.ui.painter import Frame
from gameod.ui.palette import Colours
from gameod.ui.settings import Settings
from gameod.ui.window import Window
from gameod.ui.world import Content

import pygame  # isort: skip  (gameod.ui hides its greeting)

CROWDED, USUAL = (16, 2000, 400), (4, 200, 200)
"""Cars, walls and metres."""
WARM_UP = 90
GAME = Racing()


def wander(player, count, scenery, size, random):
    """Lay a car's share of the walls, in straights, corners and curves, crossing nothing."""
    column, row = divmod(player - 1, 4)
    path = [Line(size * (2 * column + 1) // 8, size * (2 * row + 1) // 8, 90 * (player % 4))]
    curve = failures = 0
    while len(path) <= count:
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
    return Car(*path[-1], speed=500, corners=len(path) - 1)


def round_of(count, walls, metres):
    size, random, scenery = metres * METRE, Random(1), Scenery(CELL, GAME.extent)
    players = {p: Player(f"bot-a{p}", p, skill=2, ready=True) for p in range(1, count + 1)}
    cars = {player: wander(player, walls // count, scenery, size, random) for player in players}
    scores = {player: random.randrange(25) for player in players}
    race = Race(Rules(), 0, Phase.RACING, 3, 1, size, -999, 99_999, racers=players, scores=scores)
    assert len(scenery) == walls
    return Nearby(0, race, scenery, players), cars


def frames(nearby, cars, view, corner, window, content):
    """The cars creep along the clear ends of their paths, and one explodes every second."""
    controls, colours, size = Controls(), Colours(), nearby.world.size
    controls.bind([*RacePainter.actions, *hud.ACTIONS], {})
    colours.assign(nearby.players, 1)
    start = (size // 40, size // 40, 45) if corner else (size // 2, size // 2, 45)
    cars = cars | {1: Car(*start, speed=500, corners=9999)}
    tick = 0
    while True:
        tick += 1
        bodies, outcomes = {}, []
        for player, car in cars.items():
            now = Car(*car.line, tick * 10 % 1400, car.speed, car.corners)
            nearby.tracks[player] = Track(GAME.advance, 0, [(tick, now)])
            bodies[player] = Shown(now, tick, *now.position, now.heading)
        if tick % 60 == 1:
            at = start[0] / METRE + 25, start[1] / METRE + 15
            details = {"player": "bot-a2", "cause": "wall", "wall_of": "bot-a3", "at": at}
            outcomes.append(Outcome("crash", tick, (2, 3), 80, details))
        picture = Picture(tick, bodies)
        speaker = window.speaker
        parts = colours, controls, speaker, view, 1 / 60, outcomes, content
        yield Frame(nearby, picture, 1, *parts, scores=nearby.world.scores)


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


def measure(window, source, count, done=lambda content: False):
    """The times of up to `count` frames, and the median time of the reference."""
    surface, display, random = window.surface, hud.Hud(RacePainter()), Random(1)
    starts = [(random.randrange(540), random.randrange(540)) for _ in range(2000)]
    lines = [
        ((x, y), (x + random.randint(-20, 20), y + random.randint(-20, 20))) for x, y in starts
    ]
    ours, plain = [0], []

    def draw(frame):
        frame.content.begin_frame(frame.picture.tick / 60, ours[-1] / 1000)
        display.draw(Canvas(surface), frame, Figures("a", ping_ms=20, sur=30))

    for frame in islice(source, count):
        plain.append(timed(reference, surface, lines))
        window.speaker.next_frame()
        ours.append(timed(draw, frame))
        if done(frame.content):
            break
    return ours[1:], statistics.median(plain)


def show(label, times, base, content):
    median, worst = np.percentile(times, (50, 99))
    figures = median, worst, max(times), median / base, content.triangles, content.pace.capacity
    print(label.ljust(34), "{:6.1f} {:6.1f} {:8.1f} {:12.1f} {:10} {:9.2f}".format(*figures))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--size", type=int, nargs=2, default=(960, 540))
    parser.add_argument("--pictures", type=Path, help="a folder for each case's last frame")
    args = parser.parse_args()
    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    window = Window(Settings(window=tuple(args.size)))
    print(f"{args.size[0]}x{args.size[1]}, pygame {pygame.version.ver}, milliseconds of CPU")
    print(
        "targets at 960x540: a median under 12 with no content; 14 and a p99 of 25 with the arena"
    )
    print(" " * 34, "median    p99  longest  / reference  triangles  capacity")
    places = ("chase", "corner"), ("chase", "middle"), ("top", "middle")
    packs = ("bare", None), ("arena", arena.make())
    for name, numbers in (("crowded", CROWDED), ("usual", USUAL)):
        race = round_of(*numbers)
        for (view, place), (kind, pack) in product(places, packs):
            content, label = Content(Library.of(pack)), f"{name} {view} {place} {kind}"
            source = frames(*race, view, place == "corner", window, content)
            times, base = measure(window, source, WARM_UP + max(args.frames, 2))
            show(label, times[WARM_UP:], base, content)
            if args.pictures:
                window.save_picture(args.pictures / f"{label.replace(' ', '-')}.png")

    def decoded(content):
        return (picture := content.image("picture")) and picture.get_width() == 2048

    content = Content(Library.of(heavy_pack()))
    times, base = measure(window, frames(*race, "chase", False, window, content), 5000, decoded)
    show(f"decoding, for {len(times)} frames", times[3:], base, content)
    window.close()


if __name__ == "__main__":
    main()
