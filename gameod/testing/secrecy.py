"""Checks that each player knows their view and no more, and gets each outcome once."""

import itertools
from collections import defaultdict
from typing import Any, NamedTuple

from gameod.client.client import Client
from gameod.game import AnyGame, Outcome
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.mirror_player import EVERYONE, Announced
from gameod.protocol.secrets import has_secrets
from gameod.server.players.changes import WORLD_BYTES_PER_TICK
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.testing.cluster import Cluster
from gameod.testing.history import Violation

WATCH_SECONDS = 0.1


class _Knowledge(NamedTuple):
    """What a client held when its home had told it of the ticks up to one."""

    player: int
    world: bytes
    bodies: set[int]
    keys: set[int]


class SecrecyWatcher:
    """Notes what the players know while a cluster runs. It takes their news."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._game = cluster, cluster.game
        self._codec = GameCodecs(cluster.game).public.world
        self._known: dict[str, dict[int, list[_Knowledge]]] = defaultdict(dict)
        """By match and tick."""
        self._heard: dict[Client, list[tuple[str, int]]] = defaultdict(list)
        """The type and tick of each outcome."""
        self._seats: dict[Client, tuple[tuple[str, int | None] | None, int]] = {}
        """Each one's match and number, and the tick after which `_heard` has their outcomes."""
        self._run()

    def _run(self) -> None:
        for host in self._cluster.players:
            self._look_at(host.node)
        network = self._cluster.network
        network.at(network.now + WATCH_SECONDS, self._run)

    def _look_at(self, client: Client) -> None:
        news = client.news()
        self._heard[client] += ((new.type, new.tick) for new in news if isinstance(new, Outcome))
        match, tick = client._news_until
        if self._seats.get(client, (None, 0))[0] != (match, client.me):
            self._seats[client], self._heard[client] = ((match, client.me), tick), []
        home = client._failover.home
        if has_secrets(self._game) and home and home.replica and home.player:
            replica = home.replica
            knowledge = _Knowledge(
                player=home.player,
                world=self._codec.encode(replica.nearby.world),
                bodies=set(replica.confirmed),
                keys=set(replica.nearby.scenery),
            )
            self._known[replica.match].setdefault(home.settled, []).append(knowledge)

    def check(self) -> None:
        """Compare the notes with what a single server would have allowed. Raises Violation."""
        history = self._cluster.history
        if history.corrupted:
            return
        running = [host.node for host in self._cluster.players]
        for client in [*self._heard, *running]:  # one that crashed may have news left
            self._look_at(client)
        for match, record in history.matches.items():
            outcomes: list[tuple[int, Announced]] = []
            for timeline, settled in history.replay(match, record.last_tick):
                news = settled.news(timeline.tick)
                outcomes += ((player, item) for player, item in news if isinstance(item, Announced))
                for knowledge in self._known[match].get(timeline.tick, ()):
                    self._check_knowledge(timeline, knowledge)
            for client in self._heard:
                self._check_outcomes(client, match, outcomes)

    def _check_knowledge(self, timeline: SettledTimeline, known: _Knowledge) -> None:
        game, codec, player = self._game, self._codec, known.player
        world = codec.decode(codec.encode(timeline.world))
        where = f"leak: at tick {timeline.tick}, player {player}"
        for other in sorted(known.bodies - {player}):
            if not game.visible(world, player, other):
                raise Violation(f"{where} knows the hidden body of player {other}")
        for key in sorted(known.keys):
            if not _shows_item(game, world, player, timeline.scenery.get(key)):
                raise Violation(f"{where} knows the hidden item {key}")
        view = codec.encode(game.view(world, player))
        if view != known.world and len(view) < WORLD_BYTES_PER_TICK:  # a larger one may be stale
            raise Violation(f"{where} has {codec.decode(known.world)}, not {codec.decode(view)}")

    def _check_outcomes(
        self, client: Client, match: str, outcomes: list[tuple[int, Announced]]
    ) -> None:
        """Since the player was first seen in the seat that they have now."""
        seat, first = self._seats.get(client, (None, 0))
        if client.me is None or seat != (match, client.me):
            return
        ticks = range(first + 1, client._news_until[1] + 1)
        own = (item for player, item in outcomes if player in (EVERYONE, client.me))
        due = [(item.kind, item.tick) for item in own if item.tick in ticks]
        for got, right in itertools.zip_longest(self._heard[client], due):
            if got != right:
                raise Violation(f"player {client.me} got the outcome {got} in place of {right}")


def _shows_item(game: AnyGame, world: Any, player: int, item: Any) -> bool:
    return item is not None and game.visible_item(world, player, item)
