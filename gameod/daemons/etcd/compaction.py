"""Discards etcd's history, which by default grows until a full quota stops all writes."""

import base64
import math

from gameod.daemons.etcd.client import Etcd, EtcdError
from gameod.runtime.driver import warn

HISTORY_BYTES = 256 << 10
"""The fleet writes this much between compactions, and between one and two such spans are kept."""
SHARED_SECONDS = 300.0
"""Compaction cannot be limited to a prefix. Others who use the cluster keep this much history."""
_NUL = base64.b64encode(b"\0").decode()


class Compactor:
    def __init__(self, etcd: Etcd) -> None:
        self._etcd = etcd
        self._written = 0
        self._revision = 0
        """Where the history will begin after the next compaction."""
        self._not_before = -math.inf
        self._warned = False

    def count(self, size: int) -> None:
        """Of a record that some directory of the fleet has written."""
        self._written += size

    async def compact_if_due(self, revision: int, prefix: dict[str, str], now: float) -> None:
        """`prefix` is the range of the fleet's keys. A failure harms no listing."""
        if self._written < HISTORY_BYTES or now < self._not_before:
            return
        previous, self._revision, self._written = self._revision, revision, 0
        if await self._is_shared(prefix):
            self._not_before = now + SHARED_SECONDS
        if not 0 < previous <= revision:  # the first time, or the cluster is a new one
            return
        try:
            await self._etcd.call("kv/compaction", revision=previous)
        except EtcdError as error:
            # Or else another directory came first, or the member is lost, which the fleet logs.
            if "permission denied" in str(error) and not self._warned:
                self._warned = True
                warn(f"cannot compact etcd ({error}): give it --auto-compaction-retention")

    async def _is_shared(self, prefix: dict[str, str]) -> bool:
        below = {"key": _NUL, "range_end": prefix["key"]}
        above = {"key": prefix["range_end"], "range_end": _NUL}
        try:
            for keys in below, above:
                if (await self._etcd.call("kv/range", **keys, count_only=True)).get("count"):
                    return True
        except EtcdError:  # a role that may read only the prefix
            return True
        return False
