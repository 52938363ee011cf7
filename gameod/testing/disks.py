"""A simulated disk: the real tables in memory, with syncs that take time and can be cut short."""

from concurrent.futures import Future
from random import Random
from typing import Any

from gameod.daemons.store import results
from gameod.daemons.store.database import Sqlite
from gameod.daemons.store.records import Records
from gameod.protocol.store import Failed
from gameod.server.disk import LocalRequest
from gameod.server.results import Record
from gameod.testing.network import Network

SYNC_SECONDS = 0.001, 0.004, 0.01, 0.03
"""Each sync takes one of these."""


class SimulatedDisk:
    """A `shared` one stands for PostgreSQL. It outlasts the mirrors, and any cluster."""

    def __init__(self, shared: bool = False) -> None:
        self.shared = shared
        self.database = Sqlite(None)
        self.records = Records(self.database)
        self.down = False
        """While set, every request fails."""
        self.lost_writes = 0
        """Transactions that a power cut has undone."""
        self._waiting: list[tuple[LocalRequest, Future[Any]]] = []
        self._syncing: object = None

    def mount(self, network: Network, random: Random) -> "MountedDisk":
        """For one process."""
        return MountedDisk(self, network, random)

    def lose_power(self) -> None:
        """What is not yet synced is gone."""
        self.lost_writes += self._syncing is not None
        self.database.rollback()
        self._waiting, self._syncing = [], None

    def add_result(self, game: str, record: Record) -> Record:
        record = {"time": "2000-01-01T00:00:00+00:00", **record}
        results.add(self.database, game, record)
        return record

    def _submit(self, request: LocalRequest, network: Network, random: Random) -> Future[Any]:
        future: Future[Any] = Future()
        self._waiting.append((request, future))
        if self._syncing is None:
            self._begin(network, random)
        return future

    def _begin(self, network: Network, random: Random) -> None:
        jobs, self._waiting = self._waiting, []
        self.database.begin()
        answers = [(future, self.records.answer(request)) for request, future in jobs]
        self._syncing = answers

        def synced() -> None:
            if self._syncing is answers:
                self._end(answers)
                if self._waiting:
                    self._begin(network, random)

        network.at(network.now + random.choice(SYNC_SECONDS), synced)

    def _end(self, answers: list[tuple[Future[Any], Any]]) -> None:
        self._syncing = None
        self.database.commit()
        for future, answer in answers:
            future.set_result(answer)


class MountedDisk:
    """A mirror's `Disk`."""

    def __init__(self, disk: SimulatedDisk, network: Network, random: Random) -> None:
        self._disk, self._network, self._random = disk, network, random
        self.shared = disk.shared
        self.votes = disk.shared or disk.database.meta("votes") is not None
        self.cut_off = False
        """While set, this mirror's requests fail, and others' to a shared disk do not."""

    def submit(self, request: LocalRequest) -> Future[Any]:
        if not (self._disk.down or self.cut_off):
            return self._disk._submit(request, self._network, self._random)
        future: Future[Any] = Future()
        future.set_result(Failed("the simulated store is down"))
        return future
