"""The live timeline: each body's newest events, which wait for no other mirror."""

from collections import defaultdict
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
        self._unsettled: dict[int, list[int]] = defaultdict(list)
        """By tick, whose tracks have an event in it."""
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
            elif isinstance(event, Release):
                self._stop(member, [event.player], event.tick)
            elif isinstance(event, Halt):
                self._stop(member, self._timeline.seats, event.tick)

    def _stop(self, home: Member, players: Iterable[int], tick: int) -> None:
        for player in players:
            if self._timeline.seating.is_home(home, player):
                self._stops.setdefault(player, tick)

    def replace(self, players: Iterable[int]) -> None:
        """Start these players' tracks afresh from the settled state."""
        timeline, tracks = self._timeline, self.nearby.tracks
        homes = set()
        for player in players:
            self._stops.pop(player, None)
            self._fresh.pop(player, None)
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
        tracks, rewind = self.nearby.tracks, self._game.rewind_ticks
        for tick in [tick for tick in self._unsettled if tick <= settled]:
            for player in self._unsettled.pop(tick):
                if track := tracks.get(player):
                    track._settle(settled, rewind)
                    moves, first = self.moves[player], track.states[0][0]
                    while moves and moves[0].tick < first:
                        del moves[0]

    def as_heard(self, tick: int) -> Nearby[Any, Any]:
        """`nearby`, with each track saying how far it is certain."""
        seats, tracks = self._timeline.seats, self.nearby.tracks
        heard: dict[Member | None, int] = {None: self._timeline.tick + 1}
        heard.update((home, log.frontier + 1) for home, log in self._event_logs.items())
        for player, track in tracks.items():
            track.heard = heard[seats[player].home]
        for player in self._stops.keys() & tracks.keys():
            tracks[player].heard = min(tracks[player].heard, self._stops[player])
        self.nearby._move_on(tick)
        return self.nearby

    def _extend(self, move: Move) -> None:
        player, tick = move.player, move.tick
        track = self.nearby.tracks.get(player)
        if track is None or track.epoch != move.epoch:
            return
        moves = self.moves[player]
        if moves and moves[-1].tick >= tick:
            return
        track._add(tick, self._read_body(move.state))
        if (state := self._public_body(move.state)) is not move.state:
            move = replace(move, state=state)
        moves.append(move)
        self._fresh.setdefault(player, []).append(move)
        self._unsettled[tick].append(player)
