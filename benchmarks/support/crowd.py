"""A cheap crowd of racers who speak the real protocol, each on an encrypted link of its own.

Unlike a `Client`, a racer keeps no scene: it follows a planned route, and notes what it is told.
"""

import functools
import sys
from collections import Counter, deque
from random import Random

from msgspec.structs import replace

from gameod.client.net_stats import NetStats
from gameod.content.delivery.library import Library
from gameod.game import TICK_RATE
from gameod.games.racing import Racing
from gameod.games.racing.state import METRE, START_SPEED, Drive, Wall
from gameod.net.endpoint import EndpointNode
from gameod.net.link.link import SEND_INTERVAL
from gameod.net.message import read_json_object
from gameod.net.player_key import PlayerKey
from gameod.net.timing import ProcessingDelay
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.game_time import SharedTime
from gameod.protocol.handshake import new_endpoint
from gameod.protocol.mirror_player import (
    MAX_FROM_MIRROR,
    Announced,
    Changes,
    Commands,
    PlayerHello,
    Seated,
    Time,
    read_from_mirror,
    read_update,
)
from gameod.protocol.trails import MAX_BACK, TrailReader
from gameod.runtime.driver import Driver
from gameod.space.geometry import HEADINGS, UNIT
from gameod.space.grid import Grid

GAME = Racing()
CODECS = GameCodecs(GAME)
PER_MOMENT, PER_SOCKET = 10, 50
"""Racers who send at the same moment, and who share a socket."""
LEAD = 24
"""Ticks by which commands are sent early, so that a pause of this process spoils no route."""
PUSH_TICKS = 12
SIGHT = 100 * METRE
SETTLED = TICK_RATE
"""A racer must know of every car within sight, and of each wall and turn that is so old."""


class Cache:
    """Of someone who has played in this arena before."""

    empty = False

    def __init__(self, pack):
        self._units = pack.units

    def load(self, name):
        return list(self._units[name].records)


class Field:
    """What all the racers of one room have done, by which each one's knowledge is checked."""

    def __init__(self):
        self.racers, self.size = [], None
        self.walls, self.grid = {}, Grid(SIGHT // 4)

    def lay(self, wall, tick):
        self.walls[wall.key] = tick
        self.grid.add(wall.key, wall.extent)


class Racer:
    def __init__(self, endpoint, hello, field, counts, cache):
        self._endpoint, self._hello, self._field, self._counts = endpoint, hello, field, counts
        self.link = self.me = self.car = None
        self.net_stats, self.tick = NetStats(), 0
        self._walls, self._bodies, self._latest = set(), set(), {}
        self._trails = TrailReader()
        self._number, self._expected, self._turned = 0, {}, deque([0], 16)
        self._pushed = self._confirmed = self._idle_until = 0
        self.route, self._library = deque(), cache and Library(cache)
        field.racers.append(self)

    def secured(self, connection, now):
        key = PlayerKey(2 * self._hello.token)
        proof = key.prove(connection.security.binding)
        self._endpoint.send(connection, replace(self._hello, key=key.public, proof=proof))

    def message_received(self, connection, welcome, now):
        self.link = self._endpoint.link(connection, MAX_FROM_MIRROR, now)
        self.link.listener, self._time = self, SharedTime(self.link)
        if self._library:
            connection.on_content = self._library.received
            self._library.attach(
                functools.partial(self._endpoint.write_content, connection), begun=False
            )

    def failed(self, connection, farewell, now):
        self.ended(farewell, now)

    def ended(self, farewell, now):
        self.link = self.car = None
        self._counts["dropped"] += 1
        print(f"{self._hello.name} was dropped: {farewell.reason}", file=sys.stderr)

    def message(self, data, now):
        message = read_from_mirror(data)
        if isinstance(message, Changes):
            self._change(message)
        elif isinstance(message, Time):
            self._time.heard = message
        elif isinstance(message, Seated):
            self.me = message.player

    def _change(self, changes):
        self._walls.update(changes.scenery)
        for news in changes.news:
            if not self._field.size and isinstance(news, Announced):
                self._field.size = round(read_json_object(news.details)["size"] * METRE)
        for player, placed in changes.bodies.items():
            if placed is None:
                self._bodies.discard(player)
            else:
                self._bodies.add(player)
                self._latest[player] = max(placed.tick, self._latest.get(player, 0))
            if player == self.me and placed is None:
                self.car = None
            elif player == self.me and not self._number:
                self.car, self._at = CODECS.body.decode(placed.state), placed.tick
                self._epoch, self.go = placed.epoch, placed.tick + self.car.hold

    def payload(self, data, now):
        update, time = read_update(data), self._time.theirs(now)
        if time is not None:
            self.tick = update.tick
            age = (
                None if update.age is None else time - (update.tick / TICK_RATE - update.age / 1e3)
            )
            self.net_stats.update(age, now)
        for trail in update.trails:
            self._latest[trail[0]] = update.tick - trail[1] // (MAX_BACK + 1)
            if trail[0] == self.me:
                moves = self._trails.read(replace(update, trails=[trail]))
                if moves and self._expected:
                    self._confirm(moves[-1].tick, moves[-1].state, update.applied)

    def _confirm(self, tick, state, applied):
        """If a command came late, go on from where the car really is."""
        if tick <= self._confirmed:
            return
        self._confirmed, expected = tick, self._expected.pop(tick, None)
        self._counts["confirmed" if expected == state else "surprised"] += 1
        if applied == self._number:
            self._expected.clear()
            if expected != state and self.car:
                self.car, self._at = CODECS.body.decode(state), tick

    def turn(self, now):
        """Twenty times a second."""
        if self.car and self.route:
            horizon = round(self._time.theirs(now) * TICK_RATE) + LEAD
            if horizon >= self._idle_until and (commands := self._drive(horizon)):
                self.link.send_message(Commands(self._epoch, self._at, commands))
        if self._library and self.car:
            x, y = GAME.advance(self.car, self.tick + LEAD - self._at).position
            self._library.look(x / METRE, y / METRE, self.car.heading)
            self._library.flush(now)
        if self.link and self.link.ready(now):
            self.link.send(now)

    def _drive(self, horizon):
        """A turn at the end of each leg, and the throttle to win back the speed that it costs."""
        commands = []
        while True:
            car, route = self.car, self.route
            (_, x, y), (dx, dy) = route[0], HEADINGS[car.heading]
            left = ((x - car.x) * dx + (y - car.y) * dy) // UNIT**2 - car.distance
            corner = self._at + car.hold + max(round(left / car.speed), 1)
            push = max(self._pushed + PUSH_TICKS, self._at + 1)
            if car.speed < START_SPEED and push < corner and push <= horizon:
                self._pushed = push
                commands.append(self._command(push, Drive(0, 1)))
            elif corner <= horizon and len(route) > 1:
                route.popleft()
                turn = (route[0].heading - car.heading + 180) % 360 - 180
                commands.append(self._command(corner, Drive(turn)))
                self._field.lay(Wall.between(self.me, car, self.car), corner)
                self._turned.append(corner)
                self._counts["turns"] += 1
            else:
                self._idle_until = min(corner, push) if car.speed < START_SPEED else corner
                return commands

    def _command(self, tick, drive):
        self.car = GAME.control(GAME.advance(self.car, tick - self._at), drive, None)
        self._at, self._number = tick, self._number + 1
        self._expected[tick] = CODECS.body.encode(self.car)
        self._counts["commands"] += 1
        return self._number, tick, CODECS.command.encode(drive)

    def audit(self):
        field, counts, (x, y) = self._field, self._counts, self.car.position
        driving = {racer.me for racer in field.racers if racer.car}
        for key in field.grid.near((x, y, x, y, SIGHT)):
            if field.walls[key] < self.tick - SETTLED and key >> 18 in driving:
                counts["known" if key in self._walls else "unknown"] += 1
        for other in field.racers:
            if other.car and max(abs(other.car.x - x), abs(other.car.y - y)) < SIGHT:
                turned = max((at for at in other._turned if at < self.tick - SETTLED), default=0)
                known = other.me in self._bodies and self._latest[other.me] >= turned
                counts["known" if known else "unknown"] += 1
        counts["audits"] += 1
        counts["cars in scope"] += len(self._bodies)


class Squad(EndpointNode):
    """The racers of one socket. Each group of them sends at its own moment of every interval."""

    def __init__(self, processing_delay):
        self.driver, self.racers = Driver(), []
        self._phases, self._dues = [], []
        endpoint = new_endpoint(self._run, None, Random(0), self.driver.now())
        endpoint.processing_delay = processing_delay
        endpoint.flush_seconds = 0.9 * SEND_INTERVAL  # the racers' turns send all that there is
        super().__init__(endpoint)

    def add(self, racer, phase):
        if len(self.racers) % PER_MOMENT == 0:
            self._phases.append(phase)
            self._dues.append(0)
        self.racers.append(racer)

    def _run(self, now):
        for group, phase in enumerate(self._phases):
            if self._dues[group] <= now:
                self._dues[group] = now + SEND_INTERVAL * (1 - (now / SEND_INTERVAL - phase) % 1)
                for racer in self.racers[group * PER_MOMENT : (group + 1) * PER_MOMENT]:
                    racer.turn(now)
        return min(self._dues)


class Crowd:
    def __init__(self, address, count, seats, cache=None, seed=1):
        self.counts, self.racers, self._squads, random = Counter(), [], [], Random(seed)
        self._fields = []
        processing_delay = ProcessingDelay()  # what holds up one squad holds up all
        for number in range(count):
            if number % seats == 0:
                self._fields.append(field := Field())
                room = f"r{number // seats}" if number else "main"
            if number % PER_SOCKET == 0:
                self._squads.append(squad := Squad(processing_delay))
            hello = PlayerHello(
                room, f"racer {number}", number % 256, "", random.randbytes(16), 1, True
            )
            self.racers.append(racer := Racer(squad.endpoint, hello, field, self.counts, cache))
            squad.add(racer, phase=number / count)
        self._address, self._random, self._started = address, random, 0

    def arrive(self):
        """Lets a squad join if the last has. Returns whether all have cars."""
        last = self._squads[self._started - 1].racers if self._started else ()
        if self._started < len(self._squads) and all(racer.me for racer in last):
            squad = self._squads[self._started]
            self._started += 1
            for racer in squad.racers:
                squad.endpoint.dial(self._address, racer, squad.driver.now())
            squad.driver.start(squad)
        return all(racer.car for racer in self.racers)

    def plan(self, planner):
        """A generator, to be run during the countdown."""
        for field in self._fields:
            cars, routes = ([getattr(r, part) for r in field.racers] for part in ("car", "route"))
            yield from planner(field.size, cars, routes, self._random)

    @property
    def driving(self):
        return [racer for racer in self.racers if racer.car]

    @property
    def walls(self):
        return sum(len(field.walls) for field in self._fields)

    def audit(self):
        if driving := self.driving:
            self._random.choice(driving).audit()

    def close(self):
        for squad in self._squads:
            squad.driver.stop()
