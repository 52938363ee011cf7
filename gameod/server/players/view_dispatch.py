"""In a game that has secrets, each player has a tracker and a dispatcher of their own."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.events import Move
from gameod.server.cluster.match import MatchState
from gameod.server.players.changes import no_changes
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

    Only a player's own news wakes their link, and one that is asleep gets no heartbeats. So
    neither tells them that a secret action has woken the room.
    """

    def __init__(
        self, settings: ServerSettings, codecs: GameCodecs, state: MatchState, views: Views
    ) -> None:
        self._settings, self._codecs, self._state, self._views = settings, codecs, state, views
        self._channels: dict[PlayerSession, _Channel] = {}
        self._informed: set[PlayerSession] = set()
        """Those who have been sent more than a heartbeat in this update."""
        self._held = state.timeline.admin_state.held

    @property
    def is_still(self) -> bool:
        """As `Dispatcher.is_still`."""
        return all(channel.dispatcher.is_still for channel in self._channels.values())

    def add(self, settled: SettledTick) -> None:
        for channel in self._channels.values():
            channel.tracker.add(settled)

    def forget(self, session: PlayerSession) -> None:
        self._channels.pop(session, None)

    def send_settled(self, keys: list[int], sessions: Collection[PlayerSession], tick: int) -> None:
        """`keys` are those of the scenery that has changed."""
        timeline = self._state.timeline
        heartbeat = replace(no_changes(timeline.tick), held=self._held)
        self._held = timeline.admin_state.held
        for session in sessions:
            if not (channel := self._follow_seat(session)):
                continue
            tracker = channel.tracker
            changes = tracker.difference(keys)
            if changes not in (None, heartbeat) or tracker.viewer in tracker.private_news:
                self._informed.add(session)
            elif session.link.sleep.asleep:
                continue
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
            if not (session.updates and (channel := self._channels.get(session))):
                continue
            has_news = session in self._informed or channel.tracker.shown(fresh)
            if has_news or not channel.dispatcher.is_still:
                session.link.wake(now)
            if not session.link.sleep.asleep:
                channel.dispatcher.send_live(fresh, [session], tick, age, now)
        self._informed.clear()

    def _follow_seat(self, session: PlayerSession) -> _Channel | None:
        """A session whose seat has changed begins again with the whole state."""
        viewer = self._state.timeline.by_token.get(session.token)
        channel = self._channels.get(session)
        if channel and channel.tracker.viewer == viewer:
            return channel
        if channel or viewer is not None:  # or it would forget since when it has asked for a seat
            self.forget(session)
            session.reset()
        if viewer is None:
            return None
        tracker = ViewTracker(self._state, self._codecs, self._views, viewer)
        dispatcher = Dispatcher(self._settings, self._state, tracker)
        self._channels[session] = _Channel(tracker, dispatcher)
        return self._channels[session]
