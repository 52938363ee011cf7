"""Gets the profile of each player who waits at this mirror for a seat in one match."""

from collections.abc import Callable, Container

from attrs import Factory, define

from gameod.game import TICK_RATE
from gameod.game.step import NEVER
from gameod.net.handshake import Farewell
from gameod.protocol.events import Grant
from gameod.protocol.mirror_player import Expelled
from gameod.server.room_context import RoomContext
from gameod.server.saves.profile_leases import ProfileLeases, Progress, RoomLease
from gameod.server.simulation.profiles import UNSTORED
from gameod.server.store.store import Store
from gameod.server.store.tasks import Task, Unreadable

GRANT_TICKS = 2 * TICK_RATE
"""For the last write of a grant, and the join. One that comes too late is followed by a longer."""
PATIENCE_SECONDS = 15.0
"""Enough for another room to give up a client that has crashed, or to lose its own lease."""


@define
class _Wanted:
    id: str
    began: float
    progress: Progress = Factory(Progress)
    task: Task[Grant] | None = None
    ticks: int = GRANT_TICKS


class Grants:
    """For a server without a store. A profile begins empty, and lasts as long as the match."""

    def grant(self, token: bytes, id: str, name: str) -> Grant | Farewell | None:
        """Ask again while it gives None."""
        return Grant(id, UNSTORED, NEVER, b"")

    def keep_only(self, tokens: Container[bytes]) -> None:
        """The others no longer wait."""


class StoredGrants(Grants):
    """A player waits or is refused, and is never given an empty profile in place of theirs."""

    def __init__(
        self,
        context: RoomContext,
        store: Store,
        leases: ProfileLeases,
        room: RoomLease,
        frontier: Callable[[], int],
    ) -> None:
        self._context, self._store, self._leases = context, store, leases
        self._room, self._frontier = room, frontier
        self._wanted: dict[bytes, _Wanted] = {}

    def grant(self, token: bytes, id: str, name: str) -> Grant | Farewell | None:
        now = self._store.now
        if token in self._wanted and self._wanted[token].id != id:
            self._forget(token)
        wanted = self._wanted.setdefault(token, _Wanted(id, now))
        if wanted.task and wanted.task.result:
            if wanted.task.result.until > self._frontier():
                return wanted.task.result
            wanted.task = None
            wanted.ticks *= 2
        if refusal := self._refusal(wanted, name, now):
            self._forget(token)
            return refusal
        if wanted.task is None:
            steps = self._leases.grant(
                id, name, self._room, lambda: self._frontier() + wanted.ticks, wanted.progress
            )
            wanted.task = self._store.start(steps)
        return None

    def _refusal(self, wanted: _Wanted, name: str, now: float) -> Farewell | None:
        error = wanted.task.error if wanted.task else None
        if isinstance(error, Unreadable):
            self._context.warn(f"refused player {name!r}: {error}")
            return Expelled(f"{error!s:.250}")
        if error:
            raise error
        if now - wanted.began < PATIENCE_SECONDS:
            return None
        if wanted.progress.in_use and not wanted.progress.outage:
            return Expelled("your profile is in use in another room: leave that one first")
        reason = wanted.progress.outage or "it does not answer"
        self._context.warn(f"refused player {name!r}, since the store cannot be read: {reason}")
        return Farewell("the server cannot read your profile just now: try again later")

    def keep_only(self, tokens: Container[bytes]) -> None:
        for token in [token for token in self._wanted if token not in tokens]:
            self._forget(token)

    def _forget(self, token: bytes) -> None:
        if task := self._wanted.pop(token).task:
            task.cancel()
