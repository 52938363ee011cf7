"""Measures what a `Simulation` that hides nothing costs one of its players.

    python -m benchmarks.simulation [--quick]

Eight players chase 200 things that bounce about, on the simulated network with a round trip of
150 ms and 2 % loss. Each changes its keys about five times a second. With a mouse, each also gives
a new aim in every frame. A frame's time is the CPU time of all that one client does: it receives,
decrypts, steps the settled world, rolls back, smooths, and gives its picture and cues. The game's
`step` and `poses` are taken out of it. Bytes include IP and UDP headers.
"""

import gc
import statistics
import time
from dataclasses import dataclass
from random import Random

from benchmarks.support.table import Row, parser_for, print_rows
from gameod.game import TICK_RATE, Pose, Simulation
from gameod.net.link.congestion_control import IP_HEADERS
from gameod.space import Dice
from gameod.testing import Cluster, Conditions

PLAYERS, THINGS, SIDE = 8, 200, 1000
FRAME_MS, KILOBYTES = 2, 10
"""The limits: gameod's mean share of a frame, and a player's kilobytes a second."""
KEY_CHANGES = 5 / TICK_RATE


@dataclass(frozen=True)
class Input:
    x: int = 0
    y: int = 0
    fire: bool = False
    aim: tuple[int, int] = (0, 0)


@dataclass
class Thing:
    x: float
    y: float
    dx: float = 0.0
    dy: float = 0.0


@dataclass
class World:
    things: list[Thing]
    players: dict[int, Thing]


class Chase(Simulation[World, Input]):
    def start(self, rules, seed):
        throw = Dice(seed).uniform_float
        things = [
            Thing(throw(0, SIDE), throw(0, SIDE), throw(-2, 2), throw(-2, 2)) for _ in range(THINGS)
        ]
        return World(things, {})

    def step(self, world, step):
        began = time.thread_time()
        for player, held in step.inputs.items():
            body = world.players.setdefault(player, Thing(100.0 * player, SIDE / 2))
            body.x = (body.x + 3 * held.x) % SIDE
            body.y = (body.y + 3 * held.y) % SIDE
            if held.fire and step.tick % 10 == 0:
                step.cue("shot", [player], x=held.aim[0], y=held.aim[1])
        hunters = list(world.players.values())
        for index, thing in enumerate(world.things):
            if hunters:  # so that every late input moves an eighth of them
                hunter = hunters[index % len(hunters)]
                thing.dx = 0.99 * thing.dx + (hunter.x - thing.x) / 20_000
                thing.dy = 0.99 * thing.dy + (hunter.y - thing.y) / 20_000
            thing.x += thing.dx
            thing.y += thing.dy
        _spent[0] += time.thread_time() - began

    def poses(self, world):
        began = time.thread_time()
        poses = {("thing", index): Pose(t.x, t.y) for index, t in enumerate(world.things)}
        poses |= {player: Pose(body.x, body.y) for player, body in world.players.items()}
        _spent[0] += time.thread_time() - began
        return poses


_spent = [0.0]
"""CPU seconds in the game's own code."""


class Stopwatch:
    """Adds up the CPU time of calls, without the game's."""

    def __init__(self):
        self.seconds = 0.0

    def timed(self, function):
        def call(*arguments, **options):
            began = time.thread_time() - _spent[0]
            try:
                return function(*arguments, **options)
            finally:
                self.seconds += time.thread_time() - _spent[0] - began

        return call


def measure(mirrors, mouse, seconds):
    """Each frame's milliseconds, the kilobytes a second, and the mean depth of a rollback."""
    cluster = Cluster(Chase(), mirrors, conditions=Conditions(latency=0.075, loss=0.02))
    cluster.expect_whole(15)
    hosts = [cluster.join(cluster.names[index % mirrors]) for index in range(PLAYERS)]
    cluster.expect_whole(15)
    cluster.run(2)
    network, client, watch = cluster.network, hosts[0].node, Stopwatch()
    call, timed_call = network._call, watch.timed(network._call)

    def call_host(host, *arguments, **options):
        return (timed_call if host is hosts[0] else call)(host, *arguments, **options)

    network._call = call_host
    draw = watch.timed(lambda: (client.picture(), client.cues()))
    commands = [watch.timed(client.command), *(host.node.command for host in hosts[1:])]
    random, keys = Random(1), [(0, 0, False)] * PLAYERS
    aims = [(SIDE // 2, SIDE // 2)] * PLAYERS
    sizes, frames, depths = [], [], []

    def count(data, source, target):
        if target == hosts[0].place:
            sizes.append(len(data) + IP_HEADERS)
        return data

    network.tamper = count
    gc.collect()
    gc.freeze()  # a real client's collector does not walk the mirrors and the other players
    for _ in range(seconds * TICK_RATE):
        watch.seconds = 0
        cluster.run(1 / TICK_RATE)
        for index, host in enumerate(hosts):
            network.poll(host)
            if random.random() < KEY_CHANGES:
                keys[index] = random.randint(-1, 1), random.randint(-1, 1), random.random() < 0.5
            if mouse:
                aims[index] = tuple(place + random.randint(-9, 9) for place in aims[index])
            commands[index](Input(*keys[index], aims[index]))
        draw()
        frames.append(1000 * watch.seconds)
        depths.append(client.figures.rollback_ticks)
    kilobytes = sum(sizes) / seconds / 1000
    return frames, kilobytes, statistics.mean(depths)


def rows(quick):
    for mirrors, mouse in (1, False), (1, True), (3, True):
        frames, kilobytes, depth = measure(mirrors, mouse, seconds=4 if quick else 10)
        case = f"Simulation, {mirrors} mirror{'s' * (mirrors > 1)}, {'mice' if mouse else 'keys'}"
        mean, worst = statistics.mean(frames), statistics.quantiles(frames, n=100)[-1]
        measured = f"{mean:.2f} ms (99th percentile {worst:.2f}), {depth:.0f} ticks deep"
        yield Row(f"{case}: a frame", measured, f"under {FRAME_MS} ms", mean < FRAME_MS)
        measured = f"{kilobytes:.1f} KB/s"
        yield Row(f"{case}: received", measured, f"under {KILOBYTES} KB/s", kilobytes < KILOBYTES)


if __name__ == "__main__":
    print_rows(rows(parser_for(__doc__).parse_args().quick))
