"""The bots of one process of `gameod bots`.

A further process writes an empty line once it has loaded. It then reads its `Squad` from standard
input, so that no password is in the process list. It plays until its time is up or that input ends,
and then writes a `SquadReport`.
"""

import contextlib
import functools
import gc
import io
import math
import subprocess
import threading
import time
from collections.abc import Iterator
from typing import cast

import msgspec

from gameod.catalog import games_with
from gameod.client.client import Client
from gameod.client.picture import Figures, Status
from gameod.connections.bad_link import BadLink
from gameod.connections.connection import Connection, close_all, connect
from gameod.daemons.hosting.child_process import launch_module, parent_pipes
from gameod.errors import ServiceError, explained, one_line
from gameod.net.address import Address
from gameod.runtime.shortages import allow_many_files

POLL_SECONDS = 0.05
GC_THRESHOLDS = 10_000, 2, 150
"""Each bot has a whole match of its own, so a search of the whole heap for cycles can take a
second, in which nobody steers. With these it waits for some five million new objects."""
_CANNOT_START = "cannot start another process of bots"


class Squad(msgspec.Struct, kw_only=True):
    """Which bots a process runs, and how."""

    invites: list[str]
    numbers: list[int]
    """Of its bots among all, from 0."""
    seconds: float | None
    skill: int | None
    prefix: str
    password: str
    room_password: str
    game: str | None
    link: BadLink | None

    def invite_of(self, number: int) -> str:
        return self.invites[number % len(self.invites)]


class SquadReport(msgspec.Struct, kw_only=True):
    figures: list[Figures]
    """Of each bot that got a seat."""
    playing: int
    problems: list[str]
    """Of each bot that was closed, or never got a seat."""
    load: float
    """The share of the time for which the process worked, or waited for a core to do so."""
    interrupted: bool


class _LoadMeter:
    """The drivers' time has the waits for a core, and CPU time has the event loop's own work."""

    def __init__(self, connections: list[Connection]) -> None:
        self._timers = [connection._driver.work for connection in connections]
        self.restart()

    def restart(self) -> None:
        self._began, self._cpu, self._worked = time.monotonic(), time.process_time(), self._work()

    def load(self) -> float:
        busy = max(self._work() - self._worked, time.process_time() - self._cpu)
        return min(busy / max(time.monotonic() - self._began, POLL_SECONDS), 1)

    def _work(self) -> float:
        return sum(timer.seconds() for timer in self._timers)


@contextlib.contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    usual = gc.get_threshold()
    gc.set_threshold(*GC_THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_rare_garbage_collection()
def play(squad: Squad, stop: threading.Event) -> SquadReport:
    """Until the time is up, no bot is left, `stop` is set, or Ctrl-C. Raises ValueError."""
    connections: list[Connection] = []
    joined: set[Client] = set()
    try:
        _connect(squad, connections)
        clients = [connection.client for connection in connections]
        meter = _LoadMeter(connections)
        end = time.monotonic() + (squad.seconds or math.inf)
        interrupted = False
        try:
            while (left := end - time.monotonic()) > 0 and not stop.is_set():
                if not joined:
                    meter.restart()
                connections[0].poll(min(left, POLL_SECONDS))
                for client in clients:
                    client.news()  # or each would keep a thousand outcomes
                    if client.me is not None:
                        joined.add(client)
                if all(client.status is Status.CLOSED for client in clients):
                    break
        except KeyboardInterrupt:
            interrupted = True
        return SquadReport(
            figures=[client.figures for client in joined],
            playing=sum(client.status is Status.PLAYING for client in joined),
            problems=[
                _problem(client, squad.invite_of(number))
                for client, number in zip(clients, squad.numbers, strict=True)
                if client.problem or client not in joined
            ],
            load=meter.load(),
            interrupted=interrupted,
        )
    finally:
        close_all(connections)


def _problem(client: Client, invite: str) -> str:
    if client.problem:
        return one_line(client.problem)
    address = Address.parse(invite)
    if client.status is Status.WAITING:
        return f"{address} is still waiting for a majority of its mirrors"
    return f"{address} did not answer in time"


def _connect(squad: Squad, connections: list[Connection]) -> None:
    games = functools.cache(games_with(squad.game))  # a search of the installed games is slow
    for number in squad.numbers:
        turn, place = divmod(number, len(squad.invites))
        connection = connect(
            squad.invite_of(number),
            name=f"{squad.prefix}{number + 1}",
            colour=number % 256,
            password=squad.password,
            room_password=squad.room_password,
            ready=True,
            skill=squad.skill or 1 + (turn + place) % 3,
            roam=False,
            link=squad.link,
            games=games,
        )
        connections.append(connection)


class SquadProcess:
    """A squad that plays in a process of its own."""

    def __init__(self) -> None:
        with explained(_CANNOT_START):
            self._process: subprocess.Popen[bytes] = launch_module(__name__)
        self._reports = io.BufferedReader(cast(io.RawIOBase, self._process.stdout))

    def wait_until_loaded(self) -> None:
        self._reports.readline()

    def begin(self, squad: Squad) -> None:
        assert self._process.stdin
        with explained(_CANNOT_START):
            self._process.stdin.write(msgspec.json.encode(squad) + b"\n")

    def wait(self) -> None:
        """Until it begins to report."""
        self._reports.peek()

    def stop(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def report(self) -> SquadReport:
        """Waits for it to end. Raises ServiceError."""
        with self._reports:
            written = self._reports.read()
        code = self._process.wait()
        if not written:
            raise ServiceError(f"a process of bots ended with status {code}")
        answer = msgspec.json.decode(written, type=SquadReport | str)
        if isinstance(answer, str):
            raise ServiceError(answer)
        assert isinstance(answer, SquadReport)
        return answer


def main() -> None:
    orders, reports = parent_pipes()
    with contextlib.suppress(OSError):  # the first process has gone, and its orders end too
        reports.write(b"\n")
    if not (line := orders.readline()):
        return
    stop = threading.Event()

    def stop_with_the_input() -> None:
        orders.read()
        stop.set()

    threading.Thread(target=stop_with_the_input, daemon=True).start()
    allow_many_files()
    answer: SquadReport | str
    try:
        answer = play(msgspec.json.decode(line, type=Squad), stop)
    except (ValueError, ServiceError) as error:
        answer = str(error)
    with contextlib.suppress(OSError), io.BufferedWriter(reports) as pipe:  # it has gone
        pipe.write(msgspec.json.encode(answer))


if __name__ == "__main__":
    main()
