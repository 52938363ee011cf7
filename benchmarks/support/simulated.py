"""Real mirrors and a crowd of racers on the simulated network, with each node's CPU time."""

import functools
import itertools
import time
from collections import Counter
from random import Random

from benchmarks.support.crowd import PER_MOMENT, Field, Racer
from benchmarks.support.routes import roam
from gameod.catalog import read_rules
from gameod.games.racing import Racing
from gameod.net.address import DEFAULT_PORT, Address
from gameod.net.endpoint import EndpointNode
from gameod.net.link.link import SEND_INTERVAL
from gameod.protocol.handshake import new_endpoint
from gameod.protocol.mirror_player import PlayerHello
from gameod.server.server import Server
from gameod.server.settings import ServerSettings
from gameod.testing.network import Conditions, Network

LATENCY = 0.01
"""Seconds one way, between any two hosts."""
FRAMES_A_TURN = 3
"""A client acknowledges a download in every frame, or its sender would take some for lost."""
ARRIVAL_SECONDS = 1.0
COUNTDOWN_SECONDS = 2
PATIENCE_SECONDS = 30


class TimedNetwork(Network):
    """Counts the CPU time of each call of a node. Carrying out its actions is not counted."""

    def __init__(self, seed):
        super().__init__(seed, Conditions(latency=LATENCY))
        self.cpu = Counter()

    def _call(self, host, call, last=False):
        def timed(node, now):
            began = time.thread_time()
            call(node, now)
            self.cpu[host.name] += time.thread_time() - began

        super()._call(host, timed if isinstance(host.node, Server) else call, last)


class _Squad(EndpointNode):
    """The racers of one socket, who send at one moment of every twentieth of a second."""

    def __init__(self, now):
        super().__init__(new_endpoint(self._run, None, Random(0), now))
        self.racers, self._frames = [], itertools.cycle(range(FRAMES_A_TURN))

    def _run(self, now):
        if next(self._frames) == 0:
            for racer in self.racers:
                racer.turn(now)
        return now + SEND_INTERVAL / FRAMES_A_TURN


class SimulatedRace:
    """One room. The racers are dealt to the mirrors by turns, wherever their cars start."""

    def __init__(self, players, mirrors, seed=1):
        self.network, self.counts = TimedNetwork(seed), Counter()
        self._random, self._field, self._players = Random(seed), Field(), players
        self._names = [chr(ord("a") + index) for index in range(mirrors)]
        self._squads = []
        self.mirrors = [self._start_mirror(name) for name in self._names]

    @property
    def racers(self):
        return self._field.racers

    def _start_mirror(self, name):
        game = Racing()
        rules = "round_seconds=3600", f"countdown_seconds={COUNTDOWN_SECONDS}"
        settings = ServerSettings(
            game=game,
            game_name="racing",
            rules=read_rules(game, (*rules, f"min_players={self._players}")),
            name=name,
            port=DEFAULT_PORT,
            fingerprint=Network.fingerprint(name),
            peers=tuple(Address(other) for other in self._names if other != name),
            secret="a secret of the benchmark's mirrors",
            max_players=self._players,
        )
        random = Random(self._random.getrandbits(64))
        return self.network.start(name, DEFAULT_PORT, functools.partial(Server, settings, random))

    def begin(self, metres):
        """Runs until the countdown ends. Each car then has a route of that length."""
        self._run_until(self._mirrors_are_joined)
        for first in range(0, self._players, PER_MOMENT):
            self._add_squad(range(first, min(first + PER_MOMENT, self._players)))
            self.network.run(ARRIVAL_SECONDS * PER_MOMENT / self._players)
        self._run_until(lambda: all(racer.car for racer in self.racers))
        cars = [racer.car for racer in self.racers]
        routes = [racer.route for racer in self.racers]
        for _ in roam(self._field.size, cars, routes, self._random, metres):
            pass
        self._run_until(lambda: all(racer.tick >= racer.go for racer in self.racers))

    def _mirrors_are_joined(self):
        matches = [mirror.node.room.failover.match for mirror in self.mirrors]
        return all(
            each and each.state and len(each.view.members) == len(matches) for each in matches
        )

    def _run_until(self, condition):
        if not self.network.run_until(condition, PATIENCE_SECONDS):
            raise TimeoutError(f"the race has not begun: {self.network.notes[-3:]}")

    def _add_squad(self, numbers):
        host = self.network.start(f"squad{numbers[0]}", 1, _Squad)
        self._squads.append(host)
        for number in numbers:
            hello = PlayerHello(
                room="main",
                name=f"racer {number}",
                colour=number % 256,
                password="",
                token=self._random.randbytes(16),
                visit=1,
                ready=True,
            )
            racer = Racer(host.node.endpoint, hello, self._field, self.counts, None)
            host.node.racers.append(racer)
            home = self._names[number % len(self._names)]
            host.node.endpoint.dial(Address(home), racer, host.now)

    def scene_update_rates(self):
        return [
            racer.net_stats.mean_rate(squad.now)
            for squad in self._squads
            for racer in squad.node.racers
        ]

    def warnings(self):
        """Such as that the mirrors' states differ, or that one was cut."""
        return [note.text for mirror in self.mirrors for note in mirror.notes if note.warning]

    def audit(self):
        """Checks what one racer knows of the cars and walls around it."""
        self._random.choice([racer for racer in self.racers if racer.car]).audit()
