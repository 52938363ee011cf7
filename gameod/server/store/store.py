"""Reads and writes records on a majority of the disks."""

from collections.abc import Callable, Collection
from random import Random
from typing import TypeVar

from gameod.net.endpoint import Endpoint
from gameod.protocol.store import Acquire, Failed, Lease, Peek, Record, Request, Version, Write
from gameod.server.disk import Disk
from gameod.server.settings import ServerSettings
from gameod.server.store.catch_up import CatchUp
from gameod.server.store.replicas import Replicas
from gameod.server.store.tasks import (
    POLL_SECONDS,
    Contended,
    Steps,
    Task,
    Unavailable,
    Unreadable,
)

T = TypeVar("T")
ANSWER_SECONDS = 30.0
"""Time for the largest save to cross a link. A mirror that is lost fails at once."""
STRAGGLER_SECONDS = 1.0
"""Once a majority has answered, the longest wait for answers that would help."""
OWNER_BITS = 62
IDLE_SECONDS = 1.0

Enough = Callable[[list[Record]], bool]


def newest(records: list[Record]) -> Record:
    """The newest version of any of them, with the highest promise of any."""
    best = max(records, key=lambda record: record.version)
    promised = max(record.promised for record in records)
    return Record(best.key, promised, best.version, best.label, best.parts)


class Store:
    """One mirror's way to the records. Its methods are steps of a `Task`."""

    def __init__(
        self, endpoint: Endpoint, settings: ServerSettings, disk: Disk, random: Random
    ) -> None:
        self._endpoint = endpoint
        self.random = Random(random.getrandbits(64))
        self.replicas = Replicas(endpoint, settings, disk, self.random)
        self._tasks: list[Task[object]] = []
        if not disk.shared:
            self.start(CatchUp(self.replicas, endpoint.log).run())

    @property
    def now(self) -> float:
        return self._endpoint.now

    def start(self, steps: Steps[T]) -> Task[T]:
        task = Task(steps)
        self._tasks.append(task)  # type: ignore[arg-type]
        return task

    def tick(self, now: float) -> float:
        self.replicas.tick(now)
        for task in list(self._tasks):
            task.poll(now)
        self._tasks = [task for task in self._tasks if not task.done]
        self.replicas.flush(now)
        due = min((task.due for task in self._tasks), default=now + IDLE_SECONDS)
        return now + POLL_SECONDS if self.replicas.busy else max(due, now + POLL_SECONDS)

    def peek(
        self, key: str, names: tuple[str, ...] | None = None, enough: Enough | None = None
    ) -> Steps[list[Record]]:
        """The record as a majority has it, or as more do if a majority is not `enough`."""
        return self._gather(Peek(key, names), enough or (lambda records: True))

    def durable(self, records: list[Record]) -> Record | None:
        """A version from which every later one will descend, if these show one.

        A majority has it, or a later one of the same lease, and has promised no higher lease.
        """
        majority = self.replicas.majority
        unfenced = [record for record in records if record.promised == record.version.lease]
        for lease in {record.promised for record in unfenced}:
            same = [record for record in unfenced if record.promised == lease]
            if len(same) >= majority:
                return sorted(same, key=lambda record: record.version)[-majority]
        return None

    def next_lease(self, above: int) -> Lease:
        return Lease(above + 1, self.random.getrandbits(OWNER_BITS))

    def acquire(self, seen: Record) -> Steps[Lease]:
        """A new lease on a record that is still as it was `seen`. Raises Contended."""
        lease = self.next_lease(seen.promised.number)

        def promised(records: list[Record]) -> list[Record]:
            return [record for record in records if record.promised == lease]

        def enough(records: list[Record]) -> bool:
            return len(promised(records)) >= self.replicas.majority

        records = yield from self._gather(Acquire(seen.key, lease), enough)
        # What was seen may be newer than this majority's. It descends from that, so it may stand.
        if not enough(records) or newest(promised(records)).version > seen.version:
            raise Contended(seen.key)
        return lease

    def write(
        self, key: str, version: Version, parts: dict[str, bytes], label: str = ""
    ) -> Steps[None]:
        """Raises Contended. Even then, or after Unavailable, it may yet take effect."""

        def enough(records: list[Record]) -> bool:
            written = sum(record.version == version for record in records)
            return written >= self.replicas.majority

        records = yield from self._gather(Write(key, version, dict(parts), label=label), enough)
        if not enough(records):
            raise Contended(key)

    def _gather(self, request: Request, enough: Enough) -> Steps[list[Record]]:
        replicas, deadline = self.replicas, self.now + ANSWER_SECONDS
        waiting = [replicas.ask(name, request) for name in replicas.names]
        records: list[Record] = []
        failures: list[Failed] = []
        while waiting and self.now < deadline:
            yield 0
            for future in [future for future in waiting if future.done()]:
                waiting.remove(future)
                reply = future.result()
                (records if isinstance(reply, Record) else failures).append(reply)
            if len(records) >= replicas.majority:
                deadline = min(deadline, self.now + STRAGGLER_SECONDS)
                if enough(records):
                    break
        if len(records) < replicas.majority:
            raise self._failure(failures, len(records))
        return records

    def _failure(self, failures: Collection[Failed], answers: int) -> Exception:
        size = self.replicas.size
        damaged = [failure for failure in failures if failure.damaged]
        if size - len(damaged) < self.replicas.majority:
            return Unreadable(damaged[0].reason)
        reasons = [failure.reason for failure in failures]
        if size > 1:
            reasons.insert(0, f"{answers} of the {size} mirrors' disks can be read")
        return Unavailable("; ".join(reasons) or "it does not answer")
