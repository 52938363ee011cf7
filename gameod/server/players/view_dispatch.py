"""In a game that has secrets, each player has a tracker and a dispatcher of their own."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.events import Move
from gameod.server.cluster.match import MatchState
from gameod.server.players.dispatch import Dispatcher
from gameod.server.players.player_session import PlayerSession
from gameod.server.players.view_tracker import ViewTracker
from gameod.server.settings import ServerSettings
from gameod.server.simulation.settled_tick import SettledTick
from gameod.server.simulation.views import Views


class _Channel(NamedTuple):
    """One player's tracker and dispatcher."""

    tracker: ViewTracker
    dispatcher: Dispatcher


class ViewDispatcher:
    """A connection gets nothing of the match until it has a seat.

    It is not given the audience's view meanwhile, since a game may show a delayed broadcast
    more than it shows any player.
    """

    def __init__(
        self, settings: ServerSettings, codecs: GameCodecs, state: MatchState, views: Views
    ) -> None:
        self._settings, self._codecs, self._state, self._views = settings, codecs, state, views
        self._channels: dict[PlayerSession, _Channel] = {}

    def add(self, settled: SettledTick) -> None:
        for channel in self._channels.values():
            channel.tracker.add(settled)

    def forget(self, session: PlayerSession) -> None:
        self._channels.pop(session, None)

    def send_settled(self, keys: list[int], sessions: Collection[PlayerSession], tick: int) -> None:
        """`keys` are those of the scenery that has changed."""
        for session in sessions:
            if channel := self._follow_seat(session):
                changes = channel.tracker.difference(keys)
                channel.dispatcher.send_settled(changes, [session], tick)

    def send_live(
        self,
        fresh: Mapping[int, list[Move]],
        sessions: Collection[PlayerSession],
        tick: int,
        age: int,
        now: float,
    ) -> None:
        for session in sessions:
            if session.updates and (channel := self._channels.get(session)):
                channel.dispatcher.send_live(fresh, [session], tick, age, now)

    def _follow_seat(self, session: PlayerSession) -> _Channel | None:
        """A session whose seat has changed begins again with the whole state."""
        viewer = self._state.timeline.by_token.get(session.token)
        channel = self._channels.get(session)
        if channel and channel.tracker.viewer == viewer:
            return channel
        self.forget(session)
        session.reset()
        if viewer is None:
            session.heard = self._state.match, self._state.timeline.tick  # the rest is owed
            return None
        tracker = ViewTracker(self._state, self._codecs, self._views, viewer)
        dispatcher = Dispatcher(self._settings, self._state, tracker)
        self._channels[session] = _Channel(tracker, dispatcher)
        return self._channels[session]
