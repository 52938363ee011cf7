"""Keeps a directory's `SharedRegistry` in step with its fleet's, through etcd.

A directory holds one etcd lease, and writes under `PREFIX` `v1/` `ITS LEASE/` `REGISTRATION`. So
no directory overwrites another's keys, and those of one that dies go when its lease runs out. Each
round asks what has changed; a watch would need as many calls to show that it is still alive.
"""

import base64
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from twisted.internet.defer import Deferred
from twisted.internet.task import LoopingCall
from twisted.logger import Logger

from gameod.daemons.etcd.client import Etcd, EtcdError
from gameod.daemons.etcd.compaction import Compactor
from gameod.directory.messages import LEASE_SECONDS
from gameod.directory.registry import Registration
from gameod.directory.shared import SharedRegistry
from gameod.runtime.driver import note, warn
from gameod.runtime.reactor import steady_reactor

ROUND_SECONDS = 0.5
MAX_CHANGES = 100
"""In one transaction; etcd takes 128 by default."""
MAX_TRANSACTIONS = 10
"""In one round, so that a long refill does not hold up the lease's renewal."""

_log = Logger("gameod")


class _Copy(NamedTuple):
    """One registration as etcd holds it."""

    holder: str
    """The etcd lease of the directory that wrote it."""
    lease: str
    record: bytes
    registration: Registration | None


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()


class Fleet:
    """Publishes this directory's registrations, and follows the others'."""

    def __init__(self, etcd: Etcd, prefix: str, registry: SharedRegistry) -> None:
        self._etcd, self._registry, self._prefix = etcd, registry, f"{prefix}v1/".encode()
        self._range = {"key": _text(self._prefix), "range_end": _text(self._prefix[:-1] + b"0")}
        self._compactor = Compactor(etcd) if etcd.access.compact else None
        self._holder = ""
        self._revision = 0
        self._copies: dict[str, _Copy] = {}
        """By their keys as the gateway spells them, the last written last."""
        self.working: bool | None = None
        self._warned = False
        self._reactor = steady_reactor()
        self._rounds = LoopingCall(lambda: Deferred.fromCoroutine(self._round()))
        self._rounds.clock = self._reactor

    def start(self) -> None:
        self._rounds.start(ROUND_SECONDS)

    def stop(self) -> Deferred[Any]:
        """The lease is left to run out, so that a restart takes nothing off the list."""
        if self._rounds.running:
            self._rounds.stop()
        return self._etcd.close()

    async def _round(self) -> None:
        failures = []
        for _ in range(len(self._etcd.urls) + bool(self.working)):  # once more, for a stale token
            try:
                await self._renew()
                await self._read()
                await self._write()
                await self._compact()
            except EtcdError as error:
                failures.append(str(error))
            except Exception:  # or there would be no further round
                _log.failure("etcd's answer could not be used")
                return
            else:
                if not self.working:
                    note(f"sharing the list through etcd at {self._etcd.urls[0]}")
                self.working = True
                return
            if not self._rounds.running:
                return
        if self.working is not False:
            why = "; ".join(failures[-len(self._etcd.urls) :])
            warn(f"not sharing the list through etcd: {why}; will keep trying")
        self.working = False

    async def _renew(self) -> None:
        call = self._etcd.call
        if not (self._holder and (await call("lease/keepalive", ID=self._holder)).get("TTL")):
            self._holder = (await call("lease/grant", TTL=round(LEASE_SECONDS)))["ID"]
            self._copies, self._revision = {}, 0  # this may be a new cluster

    async def _read(self) -> None:
        call = self._etcd.call
        answer = await call("kv/range", **self._range, min_mod_revision=self._revision + 1)
        if (revision := int(answer["header"]["revision"])) < self._revision:  # from a backup
            self._copies, self._revision = {}, 0
            await self._read()
            return
        for pair in sorted(answer.get("kvs", ()), key=lambda pair: int(pair["mod_revision"])):
            self._copies.pop(pair["key"], None)
            self._copies[pair["key"]] = self._copy(pair)
            if self._compactor:
                self._compactor.count(len(pair["key"]) + len(pair.get("value", "")))
        if len(self._copies) != int(answer.get("count", 0)):  # it counts the unchanged too
            answer = await call("kv/range", **self._range, keys_only=True)
            keys = {pair["key"] for pair in answer.get("kvs", ())}
            self._copies = {key: copy for key, copy in self._copies.items() if key in keys}
        self._revision = revision
        others = {
            copy.lease: copy.registration
            for copy in self._copies.values()
            if copy.registration and copy.holder != self._holder
        }
        self._registry.learn(others, self._reactor.seconds())

    def _copy(self, pair: dict[str, str]) -> _Copy:
        name = base64.b64decode(pair["key"]).removeprefix(self._prefix).decode(errors="replace")
        holder, _, lease = name.partition("/")
        record = base64.b64decode(pair.get("value", ""))
        if not (registration := self._registry.open(lease, record)) and not self._warned:
            self._warned = True
            warn("ignoring records in etcd: give every directory the same --secret-file")
        return _Copy(holder, lease, record, registration)

    async def _write(self) -> None:
        changes = list(itertools.islice(self._changes(), MAX_CHANGES * MAX_TRANSACTIONS))
        for start in range(0, len(changes), MAX_CHANGES):
            await self._etcd.call("kv/txn", success=changes[start : start + MAX_CHANGES])

    async def _compact(self) -> None:
        if self._compactor:
            now = self._reactor.seconds()
            await self._compactor.compact_if_due(self._revision, self._range, now)

    def _changes(self) -> Iterator[dict[str, Any]]:
        """From what etcd was seen to hold, so that whatever failed or was lost is written again."""
        wanted, held = self._registry.records, {}
        for key, copy in self._copies.items():
            if copy.holder == self._holder:
                held[copy.lease] = copy.record
                if copy.lease not in wanted:
                    yield {"request_delete_range": {"key": key}}
        for lease, record in wanted.items():
            if held.get(lease) != record:
                key = _text(self._prefix + f"{self._holder}/{lease}".encode())
                yield {"request_put": {"key": key, "value": _text(record), "lease": self._holder}}
