"""A player who changes mirrors without end, as a modified client could, and what it may gain."""

from msgspec.structs import replace

from gameod.client.client import Client
from gameod.server.simulation.seating import HOMELESS_TICKS
from gameod.testing.cluster import Cluster
from gameod.testing.history import Violation
from gameod.testing.network import Host

WATCH_SECONDS = 0.05
"""Shorter than a handover between distant mirrors, so that a rest during one is seen."""


class MirrorHopper:
    """Makes a player leave each home within `stay` seconds, until `stop`.

    The cluster's run raises Violation if the player's body rests though no mirror was lost.
    """

    def __init__(self, cluster: Cluster, player: Host[Client], stay: float = 0) -> None:
        self._cluster, self._player, self._stay = cluster, player, stay
        self._hop_at = cluster.network.now
        self._stopped = False
        self._run()

    def stop(self) -> None:
        self._stopped = True

    def _run(self) -> None:
        if self._stopped:
            return
        network = self._cluster.network
        home = self._player.node._failover.home
        if home and home.player is not None and network.now >= self._hop_at:
            home.advice = replace(home.advice, leave=True)  # as if the mirror were stopping
            self._hop_at = network.now + self._stay
        self._check_rest()
        network.at(network.now + WATCH_SECONDS, self._run)

    def _check_rest(self) -> None:
        cluster, client = self._cluster, self._player.node
        if any(host.node.room.context.draining for host in cluster.every_mirror):
            return  # a mirror that is stopping hands its bodies over at rest
        for name in cluster.mirrors:
            match = cluster.match(name)
            if not (match and match.state):
                continue
            timeline = match.state.timeline
            player = client.me or 0
            if player not in timeline.bodies or timeline.players[player].skill:
                continue
            seat = timeline.seats[player]
            if seat.resting and not self._follows_a_loss(match.id, seat.since):
                raise Violation(
                    f"unfair: player {player} rests from tick {seat.since} on mirror {name}, "
                    "though no mirror was lost"
                )

    def _follows_a_loss(self, match: str, tick: int) -> bool:
        """A body that is spawned while its seat waits for a home also begins to rest then."""
        for decision in self._cluster.history.matches[match].decisions.values():
            latest = decision.view.at + HOMELESS_TICKS + 1
            if decision.state and decision.view.at - 1 <= tick <= latest:
                return True  # every mirror was lost, and the match goes on from a save
            for member, piece in decision.ranges:
                if member not in decision.view.members and piece.hi < tick <= latest:
                    return True
        return False
