"""What a room keeps for one copy of a match, from gaining its state until losing it."""

from collections.abc import Collection
from random import Random

from gameod.protocol.game_codec import GameCodecs
from gameod.server.cluster.match import Match, MatchState
from gameod.server.masters.feed import Feed, MasterSession
from gameod.server.overload import RoomLoad
from gameod.server.players.changes import ChangeTracker
from gameod.server.players.dispatch import Dispatcher
from gameod.server.players.home import Home
from gameod.server.players.player_session import PlayerSession
from gameod.server.settings import ServerSettings
from gameod.server.simulation.settled_timeline import SettledTick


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
    ) -> None:
        self.state = state
        self.home = Home(settings, codecs, match, state, load, random)
        self._tracker = ChangeTracker(state, codecs.public)
        self._feed = Feed(state, self._tracker, codecs.public_body)
        self.dispatcher = Dispatcher(settings, state, self._tracker)
        self._skipped = 0

    def add(self, settled: SettledTick) -> None:
        self._tracker.add(settled)
        self._feed.add(settled)
        if settled.players or settled.placed:
            self.home.seats_changed = True

    def settled_due(self, batch: int) -> bool:
        """Ask once in each update. Under overload, settled changes skip `batch` of them."""
        due = self._skipped >= batch
        self._skipped = 0 if due else self._skipped + 1
        return due

    def send_settled(
        self, sessions: Collection[PlayerSession], masters: list[MasterSession], tick: int
    ) -> None:
        changes = self._tracker.difference()
        self.dispatcher.send_settled(changes, sessions, tick)
        self._feed.update(changes, masters, tick)
