"""A client's copy of the match, built from one mirror's changes and updates."""

from collections import deque
from collections.abc import Callable
from typing import Any

from gameod.client.distant import DistantPoses
from gameod.client.picture import Chat
from gameod.game import AnyGame, Nearby, Outcome, Player, Track
from gameod.net.message import Malformed
from gameod.net.text import printable
from gameod.protocol.codec.game_codec import Codec, GameCodecs
from gameod.protocol.codec.shared import shared_decoder
from gameod.protocol.codec.successive import SuccessiveDecoder
from gameod.protocol.events import Move
from gameod.protocol.mirror_player import COARSE_STEPS, Changes, News, Placed, Said, Update
from gameod.protocol.outcomes import read_outcome
from gameod.space.scenery import Scenery

_read_player = shared_decoder(Codec(Player))
MAX_EARLY_MOVES = 2048
MAX_STATES = 256
MAX_SETTLED_STATES = 8
"""Only those that come and are settled between two frames are needed."""


def track_of(placed: Placed, game: AnyGame, read_body: Callable[[bytes], Any]) -> Track[Any]:
    first = placed.tick, read_body(placed.state)
    return Track(game.advance, placed.epoch, [first], placed.resting)


class Replica:
    def __init__(
        self, game: AnyGame, codecs: GameCodecs, whole: Changes, early: deque[Move]
    ) -> None:
        if whole.match is None or whole.world is None:
            raise Malformed("changes came before the state that they change")
        self._game = game
        self._read_body = shared_decoder(codecs.body)
        self._read_item = shared_decoder(codecs.item)
        self.match, self.held = whole.match, whole.held
        self.players: dict[int, Player] = {}
        self._worlds = SuccessiveDecoder(game.world_type, codecs.world)
        self._distant = DistantPoses(self.players, step=max(game.scope // COARSE_STEPS, 1))
        self.nearby: Nearby[Any, Any] = Nearby(
            whole.tick, None, Scenery(game.cell, game.extent), self.players, distant=self._distant
        )
        self.confirmed: dict[int, Track[Any]] = {}
        """As the mirror has them. In `nearby`, the player's own track is predicted further."""
        self.settled: dict[int, deque[tuple[int, Any]]] = {}
        """The last states that each track has let go, which may be still to be drawn."""
        self.placed: dict[int, Placed] = {}
        self.update = Update(whole.tick, age=None, applied=0, number=0, trails=[])
        self._early = early
        """Moves that overtook the change which begins their epoch."""
        self._gone: dict[int, Track[Any]] = {}
        """Tracks that left the scope. The moves of a return may have overtaken that news."""
        self._unsettled: set[int] = set()
        """The players whose tracks may have more than one state."""
        self.change(whole)

    def change(self, changes: Changes) -> None:
        nearby = self.nearby
        self.held = changes.held
        if changes.world is not None:
            nearby.world = self._worlds.decode(changes.world)
        for player, data in changes.players.items():
            nearby.away.pop(player, None)
            if data is None:
                self.players.pop(player, None)
                self._gone.pop(player, None)
            else:
                self.players[player] = _read_player(data)
                if self.players[player].away and not self._game.keeps_away:
                    nearby.away[player] = self.players.pop(player)
                    self._gone.pop(player, None)
        if changes.cleared:
            nearby.scenery.clear()
        nearby.scenery._follow(changes.scenery, self._read_item)
        if changes.bodies:
            self._place(changes.bodies)
        self._settle(changes.tick)

    def take(self, update: Update, moves: list[Move]) -> None:
        if update.tick >= self.update.tick:
            self.update = update
            self._distant.take(update.distant)
        for move in moves:
            self._insert(move)

    def _settle(self, tick: int) -> None:
        for player in list(self._unsettled):
            track = self.confirmed[player]
            self.settled[player] += track._settle(tick, self._game.rewind_ticks)
            if len(track.states) == 1:
                self._unsettled.remove(player)

    def _place(self, bodies: dict[int, Placed | None]) -> None:
        for player, placed in bodies.items():
            old = self.confirmed.get(player) or self._gone.pop(player, None)
            if placed is None:
                if old and player in self.players:
                    self._gone[player] = old
                for known in (self.placed, self.confirmed, self.settled, self.nearby.tracks):
                    known.pop(player, None)
                self._unsettled.discard(player)
                continue
            track = track_of(placed, self._game, self._read_body)
            if old and old.epoch == track.epoch and not old.resting:
                for tick, body in old.states:
                    if tick >= placed.tick:
                        track._add(tick, body)
            self._unsettled.add(player)
            self.placed[player] = placed
            self.settled[player] = deque(maxlen=MAX_SETTLED_STATES)
            self.confirmed[player] = self.nearby.tracks[player] = track
        early = list(self._early)
        self._early.clear()
        for move in early:
            if move.player in self.confirmed or move.tick > self.update.tick - MAX_STATES:
                self._insert(move)

    def _insert(self, move: Move) -> None:
        track = self.confirmed.get(move.player)
        if track is None or move.epoch > track.epoch:
            self._early.append(move)
        elif move.epoch == track.epoch and (track.resting or move.tick >= track.states[0][0]):
            track._add(move.tick, self._read_body(move.state), replacing=True)
            del track.states[:-MAX_STATES]
            self._unsettled.add(move.player)


def read_news(item: News) -> Outcome | Chat:
    if isinstance(item, Said):
        return Chat(item.player, printable(item.name), printable(item.text), item.team)
    return read_outcome(item)
