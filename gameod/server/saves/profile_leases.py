"""Passes a profile from room to room, so that it is never in two.

While a room holds a profile, that room's record has it, and so a trade is saved whole or not at
all. The profile's own record only names the room. It is free again once a durable save of the
room says that the player has left, or that the grant was never used.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from attrs import define

from gameod.game import AnyGame
from gameod.net.message import encode
from gameod.protocol.events import Grant
from gameod.protocol.store import Lease, Record, Version
from gameod.server.disk import profile_key
from gameod.server.saves import format
from gameod.server.saves.capture import Parts
from gameod.server.saves.format import Holder, Reader, SavedHolding, read_part
from gameod.server.store.store import Store, newest
from gameod.server.store.tasks import Contended, Steps, Unavailable

T = TypeVar("T")
STALE_SECONDS = 6.0
"""A room that has saved nothing for so long, while the store works, loses its lease."""
RETRY_SECONDS = 0.2
OUTAGE_RETRY_SECONDS = 1.0


class RoomLease(NamedTuple):
    key: str
    lease: Lease


@define
class Progress:
    """Why a profile is not to be had yet, for the player who waits."""

    in_use: bool = False
    outage: str = ""
    _seen: object = None
    _since: float = 0

    def unchanged_for(self, seen: object, now: float) -> float:
        if seen != self._seen:
            self._seen, self._since = seen, now
        return now - self._since


class _Free(NamedTuple):
    """A profile that no room holds."""

    parts: Parts
    """Empty if the player has none yet."""
    fenced: Record | None = None
    """The record of the room that it was taken from, as that was written just now."""


class ProfileLeases:
    """Each method tries until it succeeds or is cancelled, but raises Unreadable."""

    def __init__(self, store: Store, game: AnyGame, game_name: str) -> None:
        self._store, self._game, self._game_name = store, game, game_name
        self._types = format.profile_types(game)

    def grant(
        self, id: str, name: str, room: RoomLease, until: Callable[[], int], progress: Progress
    ) -> Steps[Grant]:
        """`until` gives the last tick at which a join may bring the grant."""

        def take(seen: Record, free: _Free) -> Steps[Grant]:
            profile = self._in_todays_class(free.parts, f"the profile {id} of {name}")
            lease = yield from self._store.acquire(seen)
            holder = Holder(room.key, room.lease.number, lease.number, until())
            parts = {**free.parts, format.HOLDER: encode(holder)}
            yield from self._store.write(seen.key, Version(lease), parts, label=name)
            return Grant(id, lease.number, holder.until, profile)

        return (yield from self._once_free(id, take, progress, room))

    def release(self, id: str, lease: int, room: RoomLease) -> Steps[None]:
        """Ends once the profile's own record has what this lease left, or something later."""

        def put_back(seen: Record, free: _Free) -> Steps[None]:
            new = yield from self._store.acquire(seen)
            yield from self._store.write(seen.key, Version(new), free.parts, seen.label)

        yield from self._once_free(id, put_back, Progress(), room, only=lease)

    def delete(self, id: str, progress: Progress) -> Steps[None]:
        """A disk that is given an empty profile takes the player's name out of its results too."""

        def erase(seen: Record, free: _Free) -> Steps[None]:
            lease = yield from self._store.acquire(seen)
            yield from self._store.write(seen.key, Version(lease), {})
            if room := free.fenced:
                parts = {n: data for n, data in room.parts.items() if n != format.PROFILE + id}
                version = Version(room.version.lease, room.version.tick, writer="delete")
                yield from self._store.write(room.key, version, parts)

        yield from self._once_free(id, erase, progress, own=None, close=True)

    def read(self, id: str) -> Steps[Parts]:
        """The newest that is saved, wherever that is. Raises Unavailable too."""
        seen = newest((yield from self._store.peek(profile_key(self._game_name, id))))
        if holder := _holder(seen):
            room = newest((yield from self._store.peek(holder.room, _names(id))))
            if (saved := _holding(room, id)) and saved.lease >= holder.lease:
                return _parts_of(room, saved)
        return _without_holder(seen)

    def _once_free(
        self,
        id: str,
        change: Callable[[Record, _Free], Steps[T]],
        progress: Progress,
        own: RoomLease | None,
        only: int | None = None,
        close: bool = False,
    ) -> Steps[T]:
        """Waits until no room holds the profile, and then makes the `change`.

        `own` is the caller's room, whose lease is never taken from it. With `only`, a holder of any
        other lease is not waited for, and stays in the parts. With `close`, a room that has stopped
        is fenced even if its save frees the profile, so that the change can write to that save.
        """
        store = self._store
        while True:
            try:
                seen = newest((yield from store.peek(profile_key(self._game_name, id))))
                holder = _holder(seen)
                free: _Free | None
                if holder is None or only not in (None, holder.lease):
                    free = _Free(seen.parts)
                else:
                    free = yield from self._from_room(id, seen, holder, progress, own, close)
                progress.outage = ""
                if free:
                    return (yield from change(seen, free))
            except Contended:
                pass
            except Unavailable as error:
                progress.outage = str(error)
                progress.unchanged_for(None, store.now)
                yield OUTAGE_RETRY_SECONDS
            yield RETRY_SECONDS * store.random.uniform(0.5, 1.5)

    def _from_room(
        self,
        id: str,
        seen: Record,
        holder: Holder,
        progress: Progress,
        own: RoomLease | None,
        close: bool,
    ) -> Steps[_Free | None]:
        store = self._store
        records = yield from store.peek(holder.room, _names(id), lambda r: bool(store.durable(r)))
        latest = newest(records)
        is_closed = format.CLOSED in latest.parts
        if (room := store.durable(records)) and not (close and is_closed):
            saved = _holding(room, id)
            if saved and saved.lease == holder.lease and saved.left:
                return _Free(_parts_of(room, saved))
            version = room.version
            expired = (version.lease.number, version.tick) > (holder.room_lease, holder.until)
            if expired and (saved is None or saved.lease < holder.lease):
                return _Free(_without_holder(seen))
        progress.in_use = True
        quiet = progress.unchanged_for((latest.promised, latest.version), store.now)
        if own == (latest.key, latest.promised) or not (is_closed or quiet > STALE_SECONDS):
            return None
        return (yield from self._fence(id, seen, holder, latest))

    def _fence(self, id: str, seen: Record, holder: Holder, latest: Record) -> Steps[_Free | None]:
        """Ends the lease of a room that is gone or cut off, and marks the player as having left."""
        store = self._store
        room = newest((yield from store.peek(holder.room)))
        if room.version != latest.version:
            return None
        lease = yield from store.acquire(room)
        parts, free = {**room.parts, format.CLOSED: b""}, _without_holder(seen)
        saved = _holding(room, id)
        if saved and saved.lease == holder.lease:
            saved.left = True
            parts[format.PROFILE + id] = encode(saved)
            free = _parts_of(room, saved)
        version = Version(lease, room.version.tick)
        yield from store.write(room.key, version, parts)
        return _Free(free, Record(room.key, lease, version, parts=parts))

    def _in_todays_class(self, parts: Parts, name: str) -> bytes:
        assert self._game.profile_type
        if not parts:
            return format.codec_of(self._game.profile_type).encode(self._game.profile_type())
        layout = format.read_layout(parts, format.PROFILE_LAYOUT, name)
        reader = Reader(self._game, self._types, layout, name)
        return reader.encoded("profile", parts.get(format.DATA, b""))


def _names(id: str) -> tuple[str, ...]:
    return format.PROFILE + id, format.PROFILE_LAYOUT, format.CLOSED


def _holder(record: Record) -> Holder | None:
    if format.HOLDER not in record.parts:
        return None
    return read_part(record.parts, format.HOLDER, Holder, f"the save {record.key}")


def _holding(room: Record, id: str) -> SavedHolding | None:
    if format.PROFILE + id not in room.parts:
        return None
    return read_part(room.parts, format.PROFILE + id, SavedHolding, f"the save {room.key}")


def _parts_of(room: Record, saved: SavedHolding) -> Parts:
    return {format.PROFILE_LAYOUT: room.parts[format.PROFILE_LAYOUT], format.DATA: saved.data}


def _without_holder(record: Record) -> Parts:
    return {name: data for name, data in record.parts.items() if name != format.HOLDER}
