"""What each viewer may know of the settled match, by the game's `view` and `visible` hooks.

The hooks are given copies of the world, made with the public codec. So they can neither change
the real one nor throw its secret dice.
"""

from collections.abc import Collection
from typing import Any

from gameod.game import AnyGame, Nearby
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.codec.limits import MAX_WORLD_BYTES, check_size
from gameod.protocol.secrets import hides_bodies, hides_items
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.space.scenery import Scenery


class Views:
    """What all viewers' views are made from. The world is encoded at most once in a tick."""

    def __init__(self, game: AnyGame, codecs: GameCodecs, timeline: SettledTimeline) -> None:
        self.game, self.timeline = game, timeline
        self.codec = codecs.public.world
        self.hides_bodies, self.hides_items = hides_bodies(game), hides_items(game)
        self._tick: int | None = None
        self._encoded = b""
        self._copy: Any = None

    def encoded(self) -> bytes:
        """The world with its secrets. It is the same object for as long as it is unchanged."""
        if self._tick != self.timeline.tick:
            self._tick = self.timeline.tick
            encoded = self.codec.encode(self.timeline.world)
            check_size("the world", len(encoded), MAX_WORLD_BYTES)
            if encoded != self._encoded:
                self._encoded, self._copy = encoded, None
        return self._encoded

    def shared_copy(self) -> Any:
        """For `visible` and `visible_item`, which are called too often to get one each."""
        encoded = self.encoded()
        if self._copy is None:
            self._copy = self.codec.decode(encoded)
        return self._copy


class ViewerState:
    """One viewer's part of the match. The game is asked again only when something has changed."""

    def __init__(self, views: Views, viewer: int | None) -> None:
        self._views, self._game, self._timeline = views, views.game, views.timeline
        self.viewer = viewer
        self._source = b""
        self._encoded = b""
        self._decoded: Any = None
        self._scenery: Scenery[Any] = Scenery(views.game.cell, views.game.extent)
        self._scenery_source: object = None

    def encoded_world(self) -> bytes:
        source, codec = self._views.encoded(), self._views.codec
        if source is not self._source:
            self._source = source
            self._encoded = codec.encode(self._game.view(codec.decode(source), self.viewer))
            self._decoded = None
        return self._encoded

    def world(self) -> Any:
        """As the viewer's client would decode it."""
        encoded = self.encoded_world()
        if self._decoded is None:
            self._decoded = self._views.codec.decode(encoded)
        return self._decoded

    def bodies(self) -> set[int]:
        """The players whose bodies are visible. A player always sees their own."""
        if not self._views.hides_bodies:
            return set(self._timeline.bodies)
        world, visible, viewer = self._views.shared_copy(), self._game.visible, self.viewer
        return {p for p in self._timeline.bodies if p == viewer or visible(world, viewer, p)}

    def scenery(self, changed: Collection[int] = ()) -> Scenery[Any]:
        """The visible items. Those whose keys are in `changed` count as put anew."""
        real, own = self._timeline.scenery, self._scenery
        if not self._views.hides_items:
            return real
        source = self._views.encoded(), real.generation, len(real)
        if source == self._scenery_source:
            return own
        self._scenery_source = source
        world, visible, viewer = self._views.shared_copy(), self._game.visible_item, self.viewer
        items = {key: item for key, item in real.items() if visible(world, viewer, item)}
        for key in [key for key in own if key not in items]:
            own.remove(key)
        for key in sorted(items):  # the real order may tell of the hidden past
            if key in changed or own.get(key) is not items[key]:
                own.put(key, items[key])
        return own

    def nearby(self, live: Nearby[Any, Any]) -> Nearby[Any, Any]:
        """What a server's bot is given in place of `live`."""
        bodies = self.bodies()
        tracks = {player: track for player, track in live.tracks.items() if player in bodies}
        scenery = self.scenery()
        if scenery is self._scenery:
            scenery._take_changes()  # nobody is sent them
        viewers = [self.viewer] if self.viewer is not None and self.viewer in live.profiles else []
        own = {viewer: live.profiles[viewer] for viewer in viewers}
        return Nearby(live.tick, self.world(), scenery, live.players, tracks, profiles=own)
