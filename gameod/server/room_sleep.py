"""A room in which nothing is happening takes a turn a second or fewer, and its links sleep.

Each turn settles the ticks since the last, so sleep changes no outcome. Whatever could make an
event wakes the room first. The main room never sleeps: its links notice a lost mirror for all.
"""

import math
import zlib
from collections.abc import Iterable

from gameod.game import TICK_RATE, AnyGame
from gameod.net.link.link import Link
from gameod.net.link.sleep import AWAKE_SECONDS, SLEEP_SECONDS
from gameod.protocol.secrets import has_secrets
from gameod.server.cluster.failover import MAX_UNSETTLED_SECONDS, Failover
from gameod.server.disk import needs_store
from gameod.server.hosted_match import HostedMatch
from gameod.server.room_context import RoomContext
from gameod.server.room_players import RoomPlayers

TURN_GAP = 0.9 * SLEEP_SECONDS
"""Seconds between turns: so few that the links need no keepalives besides."""
LONE_GAPS = 4
"""So many pass between turns if no mirror or store waits to hear of the room, and no timer is near.
That is well short of the pause after which a room takes its process to have been suspended."""
WAKE_AHEAD_TICKS = round(1.5 * SLEEP_SECONDS * TICK_RATE)
"""Before a timer: a turn's gap, and time for the mirrors to catch up with each other."""
MAX_SLEEP_LAG_TICKS = round((MAX_UNSETTLED_SECONDS - 3 * SLEEP_SECONDS) * TICK_RATE)
"""Settling takes up to three turns. If losses add more, the room wakes before its clock stops."""


class RoomSleep:
    """Offers sleep to the players and then, if all of them agree, to the other mirrors.

    In a game that has secrets, players' links do not follow the room: see `ViewDispatcher`.
    """

    def __init__(
        self, context: RoomContext, game: AnyGame, failover: Failover, players: RoomPlayers
    ) -> None:
        self._context, self._failover, self._players = context, failover, players
        self._has_secrets = has_secrets(game)
        self._needs_store = needs_store(game)
        self._game_has_slept = False
        self.asleep = False
        self._woke_at = -math.inf
        self._is_offering = False
        self._active_at = context.endpoint.now
        self._phase = LONE_GAPS * TURN_GAP * zlib.crc32(context.name.encode()) / 2**32
        """Spreads the rooms' turns, even after they have all been woken at once."""

    def awake_for(self, now: float) -> float:
        """Seconds. Beyond these, the other mirrors' frontiers are old only because they slept."""
        return 0 if self._is_offering else now - self._woke_at

    def next_turn(self, now: float) -> float:
        gap, match = TURN_GAP, self._failover.match
        if match and match.state and self._failover.peers.configured == 1 and not self._needs_store:
            spare_ticks = match.state.timeline.next_due() - match.frontier - WAKE_AHEAD_TICKS
            if spare_ticks > LONE_GAPS * TURN_GAP * TICK_RATE and len(match.view.members) == 1:
                gap *= LONE_GAPS
        return now + gap - (now - self._phase) % gap

    def review(self, hosted: HostedMatch | None, now: float) -> None:
        """After each turn. `hosted` is None if the room must stay awake whatever its match does."""
        if hosted and self._has_secrets:
            timeline = hosted.state.timeline
            self._game_has_slept |= timeline.wake_at > timeline.tick
            if self._game_has_slept:
                self._offer(self._player_links())
        if not (hosted and self._is_quiet(hosted)):
            self.wake(now)
        elif now >= self._active_at + AWAKE_SECONDS:
            self._is_offering = True
            players, peers = self._player_links(), self._peer_links()
            self._offer(players)
            if all(link.sleep.drowsy for link in players):
                self._offer(peers)
            self.asleep = all(link.sleep.asleep for link in (*players, *peers))

    def wake(self, now: float) -> None:
        self._active_at = now
        if self._is_offering:
            self._is_offering = self.asleep = False
            self._woke_at = now
            players = [] if self._has_secrets else self._player_links()
            for link in *players, *self._peer_links():
                link.wake(now)

    def _player_links(self) -> list[Link]:
        return [session.link for session in self._players.sessions.values()]

    def _peer_links(self) -> list[Link]:
        return [peer.link for peer in self._failover.peers.linked.values()]

    def _offer(self, links: Iterable[Link]) -> None:
        for link in links:
            link.sleep.on_wake = self._context.wake
            link.offer_sleep()

    def _is_quiet(self, hosted: HostedMatch) -> bool:
        """A game that does not sleep is stepped a turn's ticks at a time, if nobody has a seat."""
        failover, timeline = self._failover, hosted.state.timeline
        match = failover.match
        if not match or match.frontier - timeline.tick > MAX_SLEEP_LAG_TICKS:
            return False
        if timeline.players and timeline.next_due() <= match.frontier + WAKE_AHEAD_TICKS:
            return False
        if any(log.next_busy(timeline.tick) <= log.frontier for log in match.event_logs.values()):
            return False
        members = failover.membership.members
        is_whole = len(match.view.members) - 1 == len(members) == len(failover.peers.linked)
        return (
            is_whole
            and all(peer.status.has_state for peer in members)
            and match.view_change.promised is None
            and hosted.home.is_idle
            and hosted.dispatcher.is_still
        )
