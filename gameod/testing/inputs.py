"""Checks that a `Simulation` loses no input, and that its clients' own steps stay right."""

import itertools
from collections import defaultdict
from typing import Any

from gameod.client.client import Client
from gameod.client.held_input import HeldInput
from gameod.client.picture import Status
from gameod.client.settled_world import SettledWorld
from gameod.game import Simulation
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.space.analog import same_presses
from gameod.testing.cluster import Cluster
from gameod.testing.history import Violation

LOOK_SECONDS = 0.04
"""Less than the time between two of a client's messages, so that no input goes unseen."""

SeatKey = tuple[str, int, int]
"""The match, the player, and the tick at which the seat was taken."""


class InputWatcher:
    """Compares the inputs that clients sent with those that a single server settles."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._codecs = cluster, GameCodecs(cluster.game).public
        self._sent: dict[SeatKey, dict[int, Any]] = defaultdict(dict)
        self._worlds: dict[SettledWorld, None] = {}
        self._spoilt: set[SettledWorld] = set()
        if isinstance(cluster.game, Simulation):
            self._look()

    def spoil(self) -> str:
        """A client's settled world goes back by a few ticks, as if its steps had gone wrong."""
        host = self._cluster.players[-1]
        if not (world := _world_of(host.node)):
            return f"{host.name} has no world to spoil"
        nearby = world.settled.nearby
        earlier = nearby.world
        self._cluster.run(0.2)
        nearby.world, world._encoded = earlier, None
        self._spoilt.add(world)
        return f"spoil the settled world of {host.name}"

    def expect_repair(self, deadline: float) -> None:
        """Run until each client has had a settled world that is a single server's."""
        cluster = self._cluster
        for host in cluster.players:
            world = _world_of(host.node)
            if world not in self._spoilt or host.node.status is not Status.PLAYING:
                continue
            assert world
            if not self._comes_right(world, deadline):
                raise Violation(f"the world of {host.name} was not corrected in {deadline:g} s")

    def check(self) -> None:
        if not isinstance(self._cluster.game, Simulation):
            return
        if any(world.desyncs for world in self._worlds if world not in self._spoilt):
            raise Violation(
                "a client's steps gave another world than its mirror's: `step` reads something "
                "that is not in the world, such as a cache or a global"
            )
        history = self._cluster.history
        for key, match in history.matches.items():
            held: dict[SeatKey, int] = {}
            for timeline, settled in history.replay(key, match.last_tick):
                for player in {move.player for move in settled.moves} & timeline.seats.keys():
                    seat, body = (key, player, timeline.seats[player].born), timeline.bodies[player]
                    if problem := _problem(self._sent[seat], held.get(seat, 0), body):
                        raise Violation(f"at tick {timeline.tick}, player {player} {problem}")
                    held[seat] = body.number

    def _comes_right(self, world: SettledWorld, deadline: float) -> bool:
        cluster, encode = self._cluster, self._codecs.world.encode
        true: set[tuple[int, bytes]] = set()

        def is_right() -> bool:
            states = (match.state for name in cluster.mirrors if (match := cluster.match(name)))
            timelines = [state.timeline for state in states if state]
            true.update((timeline.tick, encode(timeline.world)) for timeline in timelines)
            is_in_use = any(_world_of(host.node) is world for host in cluster.players)
            return not is_in_use or (world.settled.tick, encode(world.settled.nearby.world)) in true

        return cluster.network.run_until(is_right, deadline, step=0.01)

    def _look(self) -> None:
        network = self._cluster.network
        for host in self._cluster.players:
            own = host.node._predictor
            if isinstance(own, HeldInput) and own._life:
                sent = (queued for queued in own._changes if queued.number <= own._ever_sent)
                self._sent[own._life].update((number, held) for number, _, held in sent)
            if world := _world_of(host.node):
                self._worlds[world] = None
        network.at(network.now + LOOK_SECONDS, self._look)


def _world_of(client: Client) -> SettledWorld | None:
    return client._session.simulation if client._session else None


def _problem(sent: dict[int, Any], before: int, body: Any) -> str | None:
    """What is wrong with a change from the input numbered `before` to this body's."""
    if body.number < before:
        return f"went back from input {before} to input {body.number}"
    if sent.get(body.number, body.input) != body.input:
        return f"holds {body.input}, which is not their input number {body.number}"
    passed = [sent[number] for number in range(before + 1, body.number + 1) if number in sent]
    for skipped, following in itertools.pairwise(passed):
        if not same_presses(skipped, following):
            return f"lost the input {skipped}"
    return None
