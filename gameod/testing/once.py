"""Checks that actions reach `step`, and effects their bodies, exactly once and in order."""

from collections import defaultdict
from typing import Any

from gameod.client.client import Client
from gameod.client.picture import Status
from gameod.game import Game
from gameod.protocol.events import Act, Affected
from gameod.protocol.inputs.actions import OnceCodec
from gameod.testing.cluster import Cluster
from gameod.testing.history import Violation

SeatKey = tuple[str, int, int]
"""The match, the tick at which the seat was taken, and the player."""


class OnceWatcher:
    """Compares what clients gave and homes applied with what a single server settles."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._codec = cluster, OnceCodec(cluster.game, "action")
        self._given: dict[SeatKey, dict[int, bytes]] = defaultdict(dict)
        """Each seat's actions, by the number that they should have."""

    def watch(self, client: Client) -> None:
        """From its first action on."""
        act = client.act

        def noted(action: Any) -> None:
            act(action)
            if client._actions and client._actions._seat and client.me:
                own = self._given[(*client._actions._seat, client.me)]
                own[len(own) + 1] = self._codec.encode(action)

        client.act = noted  # type: ignore[method-assign]

    def expect_delivery(self, deadline: float) -> None:
        """Run until every action and effect that is now on its way has arrived."""
        cluster = self._cluster
        clients = [host.node for host in cluster.players if host.node.status is Status.PLAYING]
        given_by = {client: client.own_tick for client in clients}
        match = cluster.match(min(cluster.mirrors))
        seats = match.state.timeline.seats if match and match.state else {}
        owed = {p: (seat.born, seat.affected + len(seat.effects)) for p, seat in seats.items()}

        def late() -> list[str]:
            actions = [
                f"an action of player {client.me}"
                for client in clients
                if any(tick < given_by[client] for tick, _ in client.unsettled_actions())
            ]
            effects = [
                f"an effect on player {player}"
                for player, seat in seats.items()
                if player in owed and seat.effects
                if seat.born == owed[player][0] and seat.affected < owed[player][1]
            ]
            return actions + effects

        if not cluster.network.run_until(lambda: not late(), deadline):
            raise Violation(f"stall: {late()[0]} did not arrive within {deadline:g} s")

    def check(self) -> None:
        game, history = self._cluster.game, self._cluster.history
        if not (game.action_type or game.effect_type):
            return
        unchanged = type(game).check_action is Game.check_action
        for key, match in history.matches.items():
            counts: dict[SeatKey, int] = defaultdict(int)
            for timeline, settled in history.replay(key, match.last_tick):
                for event, effects in settled.applied:
                    if match.effects[event.player, event.epoch, event.tick] != effects:
                        raise Violation(
                            f"at tick {event.tick}, the home of player {event.player} "
                            "applied other effects than the oldest that were pending"
                        )
                for player, action in settled.actions if unchanged else ():
                    seat = key, timeline.seats[player].joined, player
                    counts[seat] += 1
                    given = self._given.get(seat)
                    if given and given.get(counts[seat]) != self._codec.encode(action):
                        raise Violation(
                            f"at tick {timeline.tick}, step got {action} from player {player}, "
                            f"which is not their action number {counts[seat]}"
                        )


def has_unsettled(cluster: Cluster, name: str) -> bool:
    """Whether this mirror has published an action or applied an effect that it has not settled."""
    match = cluster.match(name)
    if not (match and match.state):
        return False
    own = match.event_logs[match.me].between(match.state.timeline.tick, match.frontier)
    return any(isinstance(event, Act | Affected) for event in own.events)
