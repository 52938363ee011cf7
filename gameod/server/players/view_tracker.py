"""The changes for one viewer of a game that has secrets.

What is sent, and when, must follow from the `ViewerState` alone. Even a number that counts hidden
things, such as a body's epoch, would give a secret away.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from attrs import evolve
from msgspec.structs import replace

from gameod.game import Nearby, Track
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.events import Move
from gameod.protocol.mirror_master import Motion
from gameod.protocol.mirror_player import Changes, Placed
from gameod.server.cluster.match import MatchState
from gameod.server.players.changes import ChangeTracker, no_changes
from gameod.server.simulation.item_cache import ItemCache
from gameod.server.simulation.views import ViewerState, Views


class _Sighting(NamedTuple):
    """What a viewer has been told of a body that it can see."""

    since: int
    """The tick from which the viewer may know the body."""
    epoch: int
    """Stands in for the real one: the tick at which the viewer was last sent the body anew."""


class ViewTracker(ChangeTracker):
    """Withdraws what goes out of sight, and sends what comes into sight without its past."""

    def __init__(
        self, state: MatchState, codecs: GameCodecs, views: Views, viewer: int | None
    ) -> None:
        super().__init__(state, codecs)
        self._views, self._view = views, ViewerState(views, viewer)
        self.viewer = viewer
        self._sightings: dict[int, _Sighting] = {}
        if views.hides_items:
            self._scenery, self._item_cache = self._view.scenery(), ItemCache()

    def difference(self, keys: list[int]) -> Changes | None:
        if self._views.hides_items:
            keys = self._view.scenery(set(keys))._take_changes()
        if self._views.hides_bodies:
            self._follow_bodies()
        return super().difference(keys)

    def _follow_bodies(self) -> None:
        visible, known = self._view.bodies(), set(self._sightings)
        self._placed = (self._placed & visible) | (visible ^ known)
        tick = self._timeline.tick + 1
        for player in self._placed:
            earlier = self._sightings.pop(player, None)
            if player in visible:
                self._sightings[player] = _Sighting(earlier.since if earlier else tick, epoch=tick)

    def _encode_world(self) -> bytes:
        return self._view.encoded_world()

    def _bodies(self) -> Collection[int]:
        return sorted(self._sightings) if self._views.hides_bodies else super()._bodies()

    def _is_open(self, player: int) -> bool:
        """Whether this body could never have been hidden from the viewer."""
        return player == self.viewer or not self._views.hides_bodies

    def placement(self, player: int) -> Placed | None:
        placed = super().placement(player)
        if placed is None or self._is_open(player):
            return placed
        if player not in self._sightings:
            return None
        since, epoch = self._sightings[player]
        tick = max(placed.tick, since)
        state = self._codecs.body.encode(self._state.live.nearby.tracks[player].at(tick))
        return Placed(tick, epoch, max(placed.born, since), placed.resting, self._unnumbered(state))

    def _unnumbered(self, state: bytes) -> bytes:
        """An input's number counts its player's hidden inputs too, and only they need it."""
        if not self._is_simulation:
            return state
        held = self._codecs.body.decode(state)
        return self._codecs.body.encode(type(held)(0, held.input))

    def shown_motions(self, motions: list[Motion]) -> list[Motion]:
        if not self._views.hides_bodies:
            return motions
        return [
            (player, tick, self._unnumbered(state), critical)
            for player, tick, state, critical in motions
            if player in self._sightings
        ]

    def shown(self, moves: Mapping[int, list[Move]]) -> Mapping[int, list[Move]]:
        if not self._views.hides_bodies:
            return moves
        shown = {}
        for player in sorted(moves.keys() & self._sightings.keys()):
            since, epoch = self._sightings[player]
            own = moves[player]
            if player != self.viewer:
                own = [
                    replace(move, epoch=epoch, state=self._unnumbered(move.state))
                    for move in own
                    if move.tick >= since
                ]
            if own:
                shown[player] = own
        return shown

    def nearby(self) -> Nearby[Any, Any]:
        live = self._state.live.nearby
        if not self._views.hides_bodies:
            return live
        tracks = {
            player: _track_from(live.tracks[player], sighting.since)
            for player, sighting in sorted(self._sightings.items())
        }
        return evolve(live, tracks=tracks)

    def restatement(self) -> Changes | None:
        if not (self._views.hides_bodies or self._views.hides_items):
            return None
        whole = self.whole()
        bodies = {player: whole.bodies.get(player) for player in whole.players}
        return replace(no_changes(whole.tick), bodies=bodies, cleared=True, scenery=whole.scenery)


def _track_from(track: Track[Any], since: int) -> Track[Any]:
    if track.states[0][0] >= since:
        return track
    later = [state for state in track.states if state[0] > since]
    return evolve(track, states=[(since, track.at(since)), *later])
