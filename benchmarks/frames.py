"""Times whole frames of a 16-car round with 2,000 wall segments, in both views.

    python benchmarks/frames.py [--frames N] [--size WIDTH HEIGHT] [--pictures DIR]

Each frame goes through the real painter and HUD, with explosions and engine sound, and no GPU.
In the chase view the player looks across the arena from a corner, so that nearly every wall is in
view; in the top view the player is in the middle. The 400 m arena is the rules' size for 16 cars.
The reference, timed between the frames, clears the window and draws each wall as a plain line.
"""

import argparse
import os
import statistics
import time
from pathlib import Path
from random import Random

from gameod.client.picture import Figures, Picture, Shown
from gameod.game import Nearby, Outcome, Player, Track
from gameod.games.racing import Racing
from gameod.games.racing.state import CELL, METRE, Car, Phase, Race, Rules, Wall, stretch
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

import pygame  # isort: skip  (gameod.ui hides its greeting)

CARS, WALLS, WARM_UP = 16, 2000, 30
TARGET_MS = 12
GAME = Racing()


def wander(player, scenery, size, random):
    """Lay a car's share of the walls, in straights, corners and curves, crossing nothing."""
    column, row = divmod(player - 1, 4)
    path = [Line(size * (2 * column + 1) // 8, size * (2 * row + 1) // 8, 90 * (player % 4))]
    curve = failures = 0
    while len(path) <= WALLS // CARS:
        line, index = path[-1], len(path) - 1
        curve = curve if random.random() < 0.75 else random.choice((0, 0, 9, -9))
        length = 1200 if curve else random.randrange(size // 80_000, size // 12_000)
        walls = scenery.near(stretch(line, 0, length + 1500))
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


def crowded_round(metres):
    size, random, scenery = metres * METRE, Random(1), Scenery(CELL, GAME.extent)
    players = {p: Player(f"bot-a{p}", p, skill=2, ready=True) for p in range(1, CARS + 1)}
    cars = {player: wander(player, scenery, size, random) for player in players}
    scores = {player: random.randrange(25) for player in players}
    race = Race(Rules(), 0, Phase.RACING, 3, 1, size, -999, 99_999, racers=players, scores=scores)
    assert len(scenery) == WALLS
    return Nearby(0, race, scenery, players), cars


def frames(nearby, cars, view, window):
    """The cars creep along the clear ends of their paths, and one explodes every second."""
    controls, colours, size = Controls(), Colours(), nearby.world.size
    controls.bind([*RacePainter.actions, *hud.ACTIONS], {})
    colours.assign(nearby.players, 1)
    start = (size // 40, size // 40, 45) if view == "chase" else (size // 2, size // 2, 45)
    cars = cars | {1: Car(*start, speed=500, corners=WALLS)}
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
        yield Frame(nearby, picture, 1, colours, controls, window.speaker, view, 1 / 60, outcomes)


def timed(work, *args):
    wall, cpu = time.perf_counter(), time.thread_time()
    work(*args)
    pygame.display.flip()
    return 1000 * (time.perf_counter() - wall), 1000 * (time.thread_time() - cpu)


def reference(surface, lines):
    surface.fill("black")
    for start, end in lines:
        pygame.draw.line(surface, (0, 225, 255), start, end)


def measure(window, nearby, cars, view, count):
    surface, display = window.surface, hud.Hud(RacePainter())
    scale = surface.get_height() / nearby.world.size
    ends = [[at * scale for at in wall.extent[:4]] for wall in nearby.scenery.values()]
    lines, ours, plain = [(tuple(end[:2]), tuple(end[2:])) for end in ends], [], []
    for _, frame in zip(range(WARM_UP + count), frames(nearby, cars, view, window), strict=False):
        plain.append(timed(reference, surface, lines))
        window.speaker.next_frame()
        ours.append(timed(display.draw, Canvas(surface), frame, Figures("a", ping_ms=20, sur=30)))
    wall, cpu = zip(*ours[WARM_UP:], strict=True)
    base = statistics.median(cpu for _, cpu in plain[WARM_UP:])
    median, worst = statistics.median(wall), statistics.quantiles(wall, n=100)[98]
    return median, worst, statistics.median(cpu), statistics.median(cpu) / base


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--size", type=int, nargs=2, default=(960, 540))
    parser.add_argument("--pictures", type=Path, help="a folder for each case's last frame")
    args = parser.parse_args()
    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    window = Window(Settings(window=tuple(args.size)))
    print(f"{CARS} cars, {WALLS} walls, {args.size[0]}x{args.size[1]}, pygame {pygame.version.ver}")
    print(f"target at 960x540: a median under {TARGET_MS} ms")
    print("view   median ms  p99 ms  CPU ms  CPU / reference")
    nearby, cars = crowded_round(400)
    for view in RacePainter.views:
        figures = measure(window, nearby, cars, view, max(args.frames, 2))
        print("{:5} {:10.1f} {:7.1f} {:7.1f} {:16.1f}".format(view, *figures))
        if args.pictures:
            window.save_picture(args.pictures / f"{view}.png")
    window.close()


if __name__ == "__main__":
    main()
