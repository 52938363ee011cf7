"""The live timeline: each body's newest events, which wait for no other mirror."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from gameod.game import AnyGame, Nearby, Track
from gameod.protocol.events import Event, Halt, Member, Move, Release
from gameod.server.events.event_log import EventLog
from gameod.server.simulation.settled_timeline import SettledTimeline


class LiveTimeline:
    def __init__(
        self,
        game: AnyGame,
        read_body: Callable[[bytes], Any],
        public_body: Callable[[bytes], bytes],
        timeline: SettledTimeline,
        event_logs: Mapping[Member, EventLog],
    ) -> None:
        self._game, self._read_body = game, read_body
        self._public_body = public_body
        self._timeline, self._event_logs = timeline, event_logs
        self.nearby: Nearby[Any, Any] = Nearby(
            timeline.tick, timeline.world, timeline.scenery, timeline.players, away=timeline.away
        )
        self.nearby.profiles = timeline.profiles
        self.moves: dict[int, list[Move]] = {}
        """The events behind each track's states, as they are passed on to players."""
        self._stops: dict[int, int] = {}
        """The tick of an unsettled release or cut, after which a body stands still."""
        self._fresh: dict[int, list[Move]] = {}
        self._unsettled: set[int] = set()
        """Whose tracks have more than one state."""
        self.replace(timeline.bodies)

    def take_fresh(self) -> dict[int, list[Move]]:
        """Each body's events since the last call."""
        fresh, self._fresh = self._fresh, {}
        return fresh

    def add(self, member: Member, events: Iterable[Event]) -> None:
        """Take new events. Those of an epoch still to be settled are found again by `replace`."""
        for event in events:
            if isinstance(event, Move):
                self._extend(event)
            elif isinstance(event, Release | Halt):
                for player, seat in self._timeline.seats.items():
                    if seat.home == member and (isinstance(event, Halt) or event.player == player):
                        self._stops.setdefault(player, event.tick)

    def replace(self, players: Iterable[int]) -> None:
        """Start these players' tracks afresh from the settled state."""
        timeline, tracks = self._timeline, self.nearby.tracks
        homes = set()
        for player in players:
            self._stops.pop(player, None)
            self._fresh.pop(player, None)
            self._unsettled.discard(player)
            if player not in timeline.bodies:
                tracks.pop(player, None)
                self.moves.pop(player, None)
                continue
            seat, first = timeline.seats[player], (timeline.tick + 1, timeline.bodies[player])
            tracks[player] = Track(self._game.advance, seat.epoch, [first], seat.resting)
            self.moves[player] = []
            homes.add(seat.home)
        for member, log in self._event_logs.items():
            if member in homes:
                self.add(member, log.between(timeline.tick, log.frontier).events)

    def forget_settled(self) -> None:
        settled, self.nearby.world = self._timeline.tick, self._timeline.world
        for player in list(self._unsettled):
            track, moves = self.nearby.tracks[player], self.moves[player]
            track._settle(settled, self._game.rewind_ticks)
            while moves and moves[0].tick < track.states[0][0]:
                del moves[0]
            if len(track.states) == 1:
                self._unsettled.remove(player)

    def as_heard(self, tick: int) -> Nearby[Any, Any]:
        """`nearby`, with each track saying how far it is certain."""
        timeline = self._timeline
        for player, track in self.nearby.tracks.items():
            home = timeline.seats[player].home
            heard = (self._event_logs[home].frontier if home else timeline.tick) + 1
            track.heard = min(heard, self._stops.get(player, heard))
        self.nearby._move_on(tick)
        return self.nearby

    def _extend(self, move: Move) -> None:
        track, moves = self.nearby.tracks.get(move.player), self.moves.get(move.player, [])
        if track and track.epoch == move.epoch and not (moves and moves[-1].tick >= move.tick):
            track._add(move.tick, self._read_body(move.state))
            if (state := self._public_body(move.state)) is not move.state:
                move = replace(move, state=state)
            moves.append(move)
            self._fresh.setdefault(move.player, []).append(move)
            self._unsettled.add(move.player)
