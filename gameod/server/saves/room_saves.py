"""A room's side of the store, through all the matches that it has at this mirror."""

from gameod.protocol.codec.game_codec import GameCodecs
from gameod.server.cluster.failover import Opening
from gameod.server.cluster.match import Match
from gameod.server.disk import needs_store, room_key, uses_store
from gameod.server.room_context import RoomContext
from gameod.server.saves.grants import Grants
from gameod.server.saves.match_saves import MatchSaves
from gameod.server.saves.opening import RoomOpener
from gameod.server.saves.profile_leases import RoomLease
from gameod.server.settings import ServerSettings
from gameod.server.store.store import Store
from gameod.server.store.tasks import Task

KEY_LOCK_BYTES = 2
"""Enough to tell two rooms of one name apart, and too few to confirm a guess at a password."""
OPENING_SECONDS = 1.0
"""If this mirror has not been the one to found for so long, what it has read may be outdated."""


class RoomSaves:
    """It does nothing if the server has no store, or the game no use for one."""

    def __init__(
        self,
        context: RoomContext,
        settings: ServerSettings,
        codecs: GameCodecs,
        store: Store | None,
    ) -> None:
        self._context, self._settings, self._codecs = context, settings, codecs
        self._store = store if uses_store(settings.game) else None
        name = context.name
        if context.lock and not settings.game.persistent:  # such a name is not its opener's alone
            name += f"/{context.lock[:KEY_LOCK_BYTES].hex()}"
        if not needs_store(settings.game):  # it takes no lease, so it must never meet a world
            name += "/match"
        self._key = room_key(settings.game_name, settings.group, name)
        self._opening: Task[Opening] | None = None
        self._asked_at = 0.0
        self.match: MatchSaves | None = None

    @property
    def grants(self) -> Grants:
        return self.match.grants if self.match else Grants()

    @property
    def waiting(self) -> bool:
        """Whether it has what would be lost, were the room to close now."""
        return bool(self.match and self.match.trouble and needs_store(self._settings.game))

    def opening(self, now: float) -> Opening | None:
        """The founder asks until it is given one. Raises RoomRefused."""
        context = self._context
        if self._store is None:
            return Opening(context.rules)
        if self._opening is None or now - self._asked_at > OPENING_SECONDS:
            opener = RoomOpener(context, self._settings, self._codecs, self._store, self._key)
            self._opening = Task(opener.open())
        task = self._opening
        task.poll(now)
        self._asked_at = now
        if task.error:
            raise task.error
        if task.done:
            self._opening = None
        return task.result

    def follow(self, match: Match | None) -> None:
        """This mirror has gained or lost its copy of a match."""
        if self.match:
            self.match.close()
        self.match = self._opening = None
        if self._store and match and (state := match.state):
            room = RoomLease(self._key, state.lease)
            self.match = MatchSaves(
                self._context, self._settings, self._codecs, self._store, room, match, state
            )
