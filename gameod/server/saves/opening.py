"""Finds what a room's new match begins with, for the mirror that is to found it."""

from typing import Any

from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.events import SEED_BITS
from gameod.protocol.store import Lease, Record
from gameod.rules import change_rules
from gameod.server.cluster.failover import Opening
from gameod.server.disk import needs_store
from gameod.server.room_context import RoomContext, RoomRefused, wrong_password
from gameod.server.saves import format
from gameod.server.saves.format import OtherClasses
from gameod.server.saves.resume import SavedRoom, valid_picks
from gameod.server.settings import ServerSettings
from gameod.server.store.store import Store, newest
from gameod.server.store.tasks import Contended, Steps, Task, Unavailable, Unreadable

RETRY_SECONDS = 0.1
WARN_SECONDS = 3.0
ABSENT_SECONDS = 8.0
"""The wait for a mirror that may have gone on alone, and so have the newest save."""
MATCH_PATIENCE_SECONDS = 2.0
"""A game that only resumes its matches begins a new one, if the store takes longer than this."""
MATCH_AGE = 3600 * 1000
"""Milliseconds. Nobody comes back for an older match."""


class RoomOpener:
    def __init__(
        self,
        context: RoomContext,
        settings: ServerSettings,
        codecs: GameCodecs,
        store: Store,
        key: str,
    ) -> None:
        self._context, self._settings, self._codecs = context, settings, codecs
        self._store, self._key = store, key
        self._name = f"the save of room {context.name}"

    def open(self) -> Steps[Opening]:
        """Raises RoomRefused."""
        try:
            if needs_store(self._settings.game):
                return (yield from self._open_leased())
            return (yield from self._open_match())
        except Unreadable as error:
            raise RoomRefused(f"{error}. It is left as it is") from error

    def _open_leased(self) -> Steps[Opening]:
        store, began, warned = self._store, self._store.now, False
        while True:
            try:
                records = yield from self._read()
                seen = newest(records)
                saved = self._saved(seen)
                if absent := self._absent(saved):
                    if store.now - began < ABSENT_SECONDS:
                        raise Unavailable(f"mirror {absent} may have a newer save")
                    self._context.warn(
                        f"going on without mirror {absent}, which may have saved more"
                    )
                is_persistent = self._settings.game.persistent
                if saved and is_persistent and saved.head.lock != self._context.lock:
                    raise self._wrong_lock(saved)
                opening = self._opening(saved)
                return opening._replace(lease=(yield from store.acquire(seen)))
            except Contended:
                pass
            except Unavailable as error:
                if not warned and store.now - began > WARN_SECONDS:
                    warned = True
                    self._context.warn(f"the room waits for the store: {error}")
            yield RETRY_SECONDS

    def _read(self) -> Steps[list[Record]]:
        """Every disk in reach is waited for, since any of them may have the newest."""
        count = len(self._store.replicas.names)
        return self._store.peek(self._key, enough=lambda records: len(records) >= count)

    def _saved(self, record: Record) -> SavedRoom | None:
        if record.parts.keys() <= {format.CLOSED}:
            return None
        return SavedRoom(self._settings.game, self._codecs, record, self._name)

    def _absent(self, saved: SavedRoom | None) -> str:
        """One of a view so small that, after one more loss, its saves reached no majority."""
        replicas = self._store.replicas
        if saved is None or replicas.disk.shared or len(saved.head.mirrors) > replicas.majority:
            return ""
        if len(replicas.names) == replicas.size:
            return ""
        return min(set(saved.head.mirrors).difference(replicas.names), default="")

    def _wrong_lock(self, saved: SavedRoom) -> RoomRefused:
        if self._context.name in self._settings.permanent_rooms:
            return RoomRefused(f"{self._name} has a player's password: give --room another name")
        reason = wrong_password(bool(saved.head.lock), was_given=bool(self._context.lock))
        return RoomRefused(reason, of_the_room=False)

    def _opening(self, saved: SavedRoom | None) -> Opening:
        if saved is None:
            return Opening(self._context.rules)
        game = self._settings.game
        picked = valid_picks(self._settings.rules, saved.head.picked)
        if saved.head.persistent and not game.persistent:
            raise Unreadable(f"{self._name} has a world, but the game is no longer persistent")
        if not game.persistent and not self._is_resumed(saved):
            picked = self._context.rules
            saved.drop_match()
        seed = self._store.random.getrandbits(SEED_BITS)
        timeline = saved.timeline(self._rules(picked), seed)
        return Opening(picked, timeline)

    def _rules(self, picked: tuple[str, ...]) -> Any:
        return change_rules(self._settings.rules, picked)

    def _is_resumed(self, saved: SavedRoom) -> bool:
        """Whether a game that is not persistent goes on with this match."""
        context, head = self._context, saved.head
        if not (self._settings.game.resumable and saved.has_match) or context.has_failed:
            return False
        if head.lock != context.lock or self._settings.wall_clock() - head.time > MATCH_AGE:
            return False
        picked = valid_picks(self._settings.rules, head.picked)
        return context.rules in ((), picked) and saved.has_rules(self._rules(picked))

    def _open_match(self) -> Steps[Opening]:
        """It takes no lease. The later match's saves prevail, by the number that it gives them."""
        store, began, seen = self._store, self._store.now, Record(self._key)
        reading = Task(self._read_soon())
        while not reading.done and store.now - began < MATCH_PATIENCE_SECONDS:
            reading.poll(store.now)
            yield 0
        if reading.error:
            raise reading.error
        seen = newest(reading.result or [seen])
        lease: Lease = store.next_lease(max(seen.promised.number, self._settings.wall_clock()))
        opening, saved = Opening(self._context.rules), self._saved(seen)
        try:
            if saved and self._is_resumed(saved):
                opening = self._opening(saved)
        except OtherClasses as error:
            self._context.warn(f"the match begins anew, since {error}")
        return opening._replace(lease=lease)

    def _read_soon(self) -> Steps[list[Record]]:
        while True:
            try:
                return (yield from self._read())
            except Unavailable:
                yield RETRY_SECONDS
