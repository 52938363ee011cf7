"""A database as a mirror's `Disk`, with a thread of its own so that the reactor never waits."""

import functools
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from gameod.daemons.store import results
from gameod.daemons.store.database import Database, StoreError
from gameod.daemons.store.records import Records
from gameod.protocol.store import Failed
from gameod.runtime.files import disk
from gameod.server.disk import LocalRequest
from gameod.server.results import Record

MAX_WAITING = 4096
"""Requests. A room has only one save among them."""
MAX_BATCH = 256
"""Requests that share one sync."""
MAX_UNWRITTEN = 1024
"""Results that wait for a store that is down. The daemon's log has each of them too."""
RETRY_SECONDS = 1.0
CLOSE_SECONDS = 1.0
HEALTHY_SECONDS = 2.0
"""Without a failure, before the daemon counts as healthy again."""

_Job = tuple[LocalRequest, Future[Any]]


class ThreadedDisk:
    """`on_close` is called in the thread, once the database is closed."""

    def __init__(
        self, database: Database, game: str, on_close: Callable[[], object] = lambda: None
    ) -> None:
        self._database, self._game, self._on_close = database, game, on_close
        self.name, self.shared = database.name, database.shared
        self.votes = database.shared or database.meta("votes") is not None
        database.close()  # no connection may cross a fork
        self._trouble = ""
        """Why the last transaction failed, if it did."""
        self._failed_at: float | None = None
        self._records = Records(database)
        self._jobs: queue.Queue[_Job | None] = queue.Queue(MAX_WAITING)
        self._unwritten: deque[Record] = deque(maxlen=MAX_UNWRITTEN)
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="store", daemon=True)

    def start(self) -> None:
        """After any fork, as twistd's."""
        self._thread.start()

    def submit(self, request: LocalRequest) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            self._jobs.put_nowait((request, future))
        except queue.Full:
            future.set_result(Failed(f"{self.name} cannot keep up"))
        return future

    def add_result(self, record: Record) -> Record:
        record = results.stamped(record)
        self._unwritten.append(record)
        self._wake()
        return record

    def close(self) -> int:
        """Waits a moment for what is still to be written. Returns how many results were not."""
        self._closing = True
        self._wake()
        if self._thread.is_alive():
            self._thread.join(CLOSE_SECONDS)
        return len(self._unwritten)

    def _wake(self) -> None:
        if self._jobs.empty():
            self._jobs.put(None)

    def _run(self) -> None:
        while True:
            jobs = self._take_jobs()
            is_last = self._closing and self._jobs.empty()
            self._write_results()
            self._serve(jobs)
            self._review_health()
            if is_last:
                break
        self._database.close()
        self._on_close()

    def _review_health(self) -> None:
        """A full disk can still be read, so one transaction that succeeds proves nothing."""
        if self._failed_at is None or time.monotonic() - self._failed_at < HEALTHY_SECONDS:
            return
        if self._transact(lambda: self._database.set_meta("recovered", str(time.time()))):
            self._failed_at = None
            disk.written("store")

    def _take_jobs(self) -> list[_Job]:
        try:
            jobs = [self._jobs.get(timeout=RETRY_SECONDS)]
        except queue.Empty:
            return []
        while len(jobs) < MAX_BATCH and not self._jobs.empty():
            jobs.append(self._jobs.get())
        return [job for job in jobs if job]

    def _serve(self, jobs: list[_Job]) -> None:
        """In a shared database each has a transaction of its own, so that none can deadlock."""
        batches = [[job] for job in jobs] if self.shared else [jobs]
        failure = None
        for batch in filter(None, batches):
            answers = [failure] * len(batch) if failure else self._answers(batch)
            for (_, future), answer in zip(batch, answers, strict=True):
                future.set_result(answer)
            failure = Failed(self._trouble) if self._trouble else None

    def _answers(self, batch: list[_Job]) -> list[Any]:
        answers: list[Any] = []
        if self._transact(lambda: answers.extend(self._records.answer(r) for r, _ in batch)):
            return answers
        return [Failed(self._trouble)] * len(batch)

    def _write_results(self) -> None:
        while self._unwritten:
            record = self._unwritten[0]
            add = functools.partial(results.add, self._database, self._game, record)
            if not self._transact(add):
                return
            if self._unwritten[0] is record:  # or a full queue has dropped it meanwhile
                self._unwritten.popleft()

    def _transact(self, work: Callable[[], object]) -> bool:
        try:
            self._database.begin()
            work()
            self._database.commit()
        except Exception as error:  # without this thread, nothing would ever be answered
            self._database.rollback()
            is_expected = isinstance(error, StoreError)
            self._trouble = str(error) if is_expected else f"{self.name}: {error!r}"
            self._failed_at = time.monotonic()
            disk.failed("store", self._trouble)
        else:
            self._trouble = ""
        return not self._trouble
