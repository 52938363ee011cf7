"""What a room keeps for one copy of a match, from gaining its state until losing it."""

from collections.abc import Collection
from random import Random

from gameod.game import Simulation
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.codec.profiles import public_profile
from gameod.protocol.mirror_player import OwnProfile
from gameod.protocol.secrets import has_secrets
from gameod.server.cluster.match import Match, MatchState
from gameod.server.masters.feed import Feed, MasterSession
from gameod.server.overload import RoomLoad
from gameod.server.players.changes import ChangeTracker
from gameod.server.players.dispatch import Dispatcher
from gameod.server.players.home import Home
from gameod.server.players.player_session import PlayerSession
from gameod.server.players.replay_dispatch import ReplayDispatcher
from gameod.server.players.view_dispatch import ViewDispatcher
from gameod.server.players.view_tracker import ViewTracker
from gameod.server.saves.grants import Grants
from gameod.server.settings import ServerSettings
from gameod.server.simulation.settled_tick import SettledTick
from gameod.server.simulation.views import Views


class HostedMatch:
    """Input goes in through `home`. What is settled comes to `add`, and out to viewers."""

    def __init__(
        self,
        settings: ServerSettings,
        codecs: GameCodecs,
        match: Match,
        state: MatchState,
        load: RoomLoad,
        random: Random,
        grants: Grants,
    ) -> None:
        self.state, self._game = state, settings.game
        state.timeline.scenery._take_changes()  # whoever hears of this copy gets it whole first
        game = settings.game
        self._views = views = Views(game, codecs, state.timeline) if has_secrets(game) else None
        self.home = Home(settings, codecs, match, state, load, random, views, grants)
        self.dispatcher: Dispatcher | ViewDispatcher
        if views:
            self._tracker: ChangeTracker = ViewTracker(state, codecs.public, views, viewer=None)
            self.dispatcher = ViewDispatcher(settings, codecs.public, state, views)
        elif isinstance(game, Simulation):
            self._tracker = ChangeTracker(state, codecs.public)
            self.dispatcher = ReplayDispatcher(settings, codecs.public, state, self._tracker)
        else:
            self._tracker = ChangeTracker(state, codecs.public)
            self.dispatcher = Dispatcher(settings, state, self._tracker)
        self._public_body = codecs.public_body
        self._feed: Feed | None = None
        """None until the room is broadcast, since its history costs time and memory."""
        self._skipped = 0
        self._me = match.me

    def add(self, settled: SettledTick) -> None:
        self._tracker.add(settled)
        if self._feed:
            self._feed.add(settled)
        if isinstance(self.dispatcher, ViewDispatcher | ReplayDispatcher):
            self.dispatcher.add(settled)
        # Or the time at which a home looks at its seats would tell of a hidden body's spawn.
        always = self._views and self._views.hides_bodies
        if always or settled.players or any(map(self._concerns_home, settled.placed)):
            self.home.seats_changed = True
        for player in settled.affected:
            self.home.schedule.due[player] = 0

    def _concerns_home(self, placed: int) -> bool:
        """Not if the game has only spawned or removed a body that another mirror moves."""
        timeline = self.state.timeline
        seat = timeline.seats.get(placed)
        return not seat or seat.born != timeline.tick or self._me in (seat.home, seat.heir)

    def settled_due(self, batch: int) -> bool:
        """Ask once in each update. Under overload, settled changes skip `batch` of them."""
        if self._views and self._views.hides_bodies:
            return True  # or the live updates would go on showing a body that has been hidden
        due = self._skipped >= batch
        self._skipped = 0 if due else self._skipped + 1
        return due

    def send_settled(
        self,
        sessions: Collection[PlayerSession],
        masters: list[MasterSession],
        tick: int,
        broadcast: bool,
    ) -> None:
        for session in sessions if self._game.action_type else ():
            session.confirm_actions(self.state.timeline)
        for session in sessions if self._game.profile_type else ():
            self._send_profile(session)
        keys = self.state.timeline.scenery._take_changes()
        changes = self._tracker.difference(keys)
        if isinstance(self.dispatcher, ViewDispatcher):
            self.dispatcher.send_settled(keys, sessions, tick)
        else:
            self.dispatcher.send_settled(changes, sessions, tick)
        if self._feed:
            self._feed.update(changes, masters, tick)
        elif broadcast:
            self._feed = Feed(self.state, self._tracker, self._public_body)

    def _send_profile(self, session: PlayerSession) -> None:
        timeline = self.state.timeline
        player = timeline.by_token.get(session.token)
        if player is None or player not in timeline.profiles:
            session.sent_profile = b""
        elif (data := timeline.profiles.encoded(player)) is not session.sent_profile:
            session.sent_profile = data
            session.link.send_message(OwnProfile(player, public_profile(self._game, data)))

    def send_live(
        self, sessions: Collection[PlayerSession], tick: int, age: int, now: float
    ) -> None:
        self.dispatcher.send_live(self.state.live.take_fresh(), sessions, tick, age, now)
