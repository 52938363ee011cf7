"""Writes one match's saves to disks. Only the newest waits, however long a disk is down."""

from concurrent.futures import Future
from typing import Any, NamedTuple

from attrs import define

from gameod.protocol.store import Failed, Version, Write
from gameod.server.saves.capture import Parts
from gameod.server.saves.profile_leases import RoomLease
from gameod.server.store.replicas import Replicas

RETRY_SECONDS = 0.5


class Save(NamedTuple):
    version: Version
    parts: Parts


@define
class _Target:
    """One disk, which is sent one write at a time."""

    has: Save | None = None
    sent: tuple[Save, Future[Any]] | None = None
    is_whole: bool = True
    reached: Version | None = None
    """The newest of this writer's versions that it has, or has passed."""
    retry_at: float = 0


class SaveWriter:
    def __init__(self, replicas: Replicas, room: RoomLease) -> None:
        self._replicas, self._room = replicas, room
        self.newest: Save | None = None
        self.problem = ""
        """Why the last write to this mirror's own disk failed, if it did."""
        self._targets: dict[str, _Target] = {}

    def offer(self, tick: int, parts: Parts, writer: str) -> None:
        self.newest = Save(Version(self._room.lease, tick, writer), parts)

    def has_written(self, name: str) -> bool:
        target = self._targets.get(name)
        return self.newest is None or bool(target and target.reached == self.newest.version)

    def tick(self, names: list[str], now: float) -> None:
        """Brings these disks up to the newest save."""
        for name in names:
            target = self._targets.setdefault(name, _Target())
            if target.sent and target.sent[1].done():
                self._answered(name, target, now)
            is_free = target.sent is None and now >= target.retry_at
            if is_free and self.newest and not self.has_written(name):
                target.is_whole = target.has is None
                write = self._write(self.newest, target.has)
                target.sent = self.newest, self._replicas.ask(name, write)

    def _write(self, save: Save, base: Save | None) -> Write:
        if base is None:
            return Write(self._room.key, save.version, dict(save.parts))
        parts: dict[str, bytes | None] = dict.fromkeys(base.parts.keys() - save.parts.keys())
        parts |= {name: data for name, data in save.parts.items() if base.parts.get(name) != data}
        return Write(self._room.key, save.version, parts, base.version)

    def _answered(self, name: str, target: _Target, now: float) -> None:
        assert target.sent
        save, reply = target.sent[0], target.sent[1].result()
        target.sent = target.has = None
        problem = ""
        if isinstance(reply, Failed):
            problem = reply.reason
        elif reply.promised > self._room.lease:
            problem = "another match has taken the room's lease"
        elif reply.version >= save.version:
            target.reached = save.version
            target.has = save if reply.version == save.version else None
        if problem or (target.is_whole and target.reached != save.version):
            target.retry_at = now + RETRY_SECONDS
        if name == self._replicas.me:
            self.problem = problem
