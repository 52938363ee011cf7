"""Checks that each player knows their view and no more, and is told each thing once."""

from collections import defaultdict
from typing import Any, NamedTuple

from gameod.client.client import Client
from gameod.game import AnyGame, Outcome
from gameod.protocol.game_codec import GameCodecs
from gameod.protocol.mirror_player import Told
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
        self._run()

    def _run(self) -> None:
        for host in self._cluster.players:
            self._look_at(host.node)
        network = self._cluster.network
        network.at(network.now + WATCH_SECONDS, self._run)

    def _look_at(self, client: Client) -> None:
        news = client.news()
        self._heard[client] += ((new.type, new.tick) for new in news if isinstance(new, Outcome))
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
        if history.corrupted or not (self._known or self._anyone_was_told()):
            return
        for host in self._cluster.players:
            self._look_at(host.node)
        for match, record in history.matches.items():
            told: dict[int, list[tuple[str, int]]] = defaultdict(list)
            public = set()
            for timeline, settled in history.replay(match, max(record.reached.values(), default=0)):
                public.update((outcome.type, outcome.tick) for outcome in settled.outcomes)
                for player, item in settled.private:
                    if isinstance(item, Told):
                        told[player].append((item.kind, item.tick))
                for knowledge in self._known[match].get(timeline.tick, ()):
                    self._check_knowledge(timeline, knowledge)
            if len(history.matches) == 1:
                self._check_told(told, public)

    def _anyone_was_told(self) -> bool:
        timelines = (host.node.room.timeline for host in self._cluster.mirrors.values())
        return any(seat.told for each in timelines if each for seat in each.seats.values())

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

    def _check_told(
        self, told: dict[int, list[tuple[str, int]]], public: set[tuple[str, int]]
    ) -> None:
        """In the seat that each has now. They may have missed the end of an earlier one."""
        for client, heard in self._heard.items():
            home = client._failover.home
            if not (home and home.player and (due := told[home.player])):
                continue
            first, last = due[0][1], client._news_until[1]
            due = [each for each in due if each[1] <= last and each not in public]
            got = [each for each in heard if each[1] >= first and each not in public]
            if got != due:
                raise Violation(f"player {home.player} was told {got}, not {due}")


def _shows_item(game: AnyGame, world: Any, player: int, item: Any) -> bool:
    return item is not None and game.visible_item(world, player, item)
