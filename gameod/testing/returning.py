"""A player whose program crashes, and who starts it again."""

from gameod.client.client import Client
from gameod.testing.cluster import Cluster
from gameod.testing.history import Violation
from gameod.testing.network import Host


class ReturningPlayer:
    """Made while the player has a seat. She must find it again, unless the match is another."""

    def __init__(self, cluster: Cluster, host: Host[Client]) -> None:
        self._cluster, self._host = cluster, host
        self._before = self._seat()

    def crash(self, machine: bool) -> str:
        self._cluster.network.stop(self._host, machine)
        self._cluster.players.remove(self._host)
        return f"{'power off' if machine else 'kill'} player {self._host.name}"

    def restart(self, mirror: str) -> Client:
        self._host = self._cluster.join(mirror, machine=self._host.name, skill=2)
        return self._host.node

    def check(self) -> None:
        before, after = self._before, self._seat()
        if after is None:
            raise Violation(f"player {self._host.name} is not back: {self._host.node.problem}")
        if before and before[0] == after[0] and before != after:
            raise Violation(f"a player who had the seat {before[1:]} came back to {after[1:]}")

    def _seat(self) -> tuple[str, int, str, str] | None:
        """The match, and her number, name and id in it."""
        client = self._host.node
        if not (client._replica and client.me in client._replica.players):
            return None
        player = client._replica.players[client.me]
        return client._replica.match, client.me, player.name, player.id
