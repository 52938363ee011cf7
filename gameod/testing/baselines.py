"""Checks that the events which players decode from differences are those that were published."""

from gameod.game import Simulation
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.events import Move
from gameod.protocol.secrets import has_secrets
from gameod.testing.cluster import Cluster
from gameod.testing.history import Violation

WATCH_SECONDS = 1.0
"""A client keeps its baselines for longer than this."""


class BaselineWatcher:
    """Notes the events that the players hold while a cluster runs."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._held: set[tuple[int, int, bytes]] = set()
        """The player, tick and state of each."""
        renumbered = isinstance(cluster.game, Simulation) and has_secrets(cluster.game)
        if not renumbered:
            self._run()

    def _run(self) -> None:
        for host in self._cluster.players:
            if home := host.node._failover.home:
                for moves in home._trails._baselines.values():
                    self._held.update((m.player, m.tick, m.state) for m in moves.values())
        network = self._cluster.network
        network.at(network.now + WATCH_SECONDS, self._run)

    def check(self) -> None:
        """Raises Violation."""
        public_body = GameCodecs(self._cluster.game).public_body
        published = {
            (event.player, event.tick, public_body(event.state))
            for match in self._cluster.history.matches.values()
            for events in match.published.values()
            for event in events
            if isinstance(event, Move)
        }
        if false := self._held - published:
            player, tick, _ = min(false)
            raise Violation(f"a client has an event of player {player} at {tick} that nobody made")
