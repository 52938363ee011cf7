"""One worker as its parent sees it: a process that is started again whenever it ends or hangs."""

import contextlib
import functools
import itertools
import os
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from twisted.internet import defer
from twisted.internet.defer import Deferred, fail
from twisted.internet.error import ProcessExitedAlready
from twisted.internet.protocol import ProcessProtocol
from twisted.internet.task import LoopingCall
from twisted.logger import Logger, LogLevel
from twisted.python.failure import Failure

from gameod.daemons.workers import channel
from gameod.daemons.workers.channel import Ask, Channel, Heartbeat, Log, Reply, Request, ToWorker
from gameod.protocol.admin import PATIENCE
from gameod.runtime.driver import note, warn
from gameod.runtime.loops import Timer, TwistedLoop
from gameod.runtime.reactor import steady_reactor
from gameod.runtime.streams import LINGER_SECONDS

FIRST_WAIT, LONGEST_WAIT = 0.25, 30.0
"""Seconds before a worker is started again. Each time the wait doubles."""
STEADY_SECONDS = 60.0
"""After a run of this length, the wait is the first again."""
SILENT_SECONDS = 15
"""Longer than a game's `start` may take, and shorter than a client goes on trying."""
STARTING_SECONDS = 300
"""For a worker to read its game, its packs and the store."""
STOPPING_SECONDS = 10.0
"""Twice what a worker gives itself to hand its players over and to save."""
ANSWER_SECONDS = PATIENCE + 1
MAX_LINE = 10_000
"""Bytes of what a worker prints, before they are logged without their line's end."""

_log = Logger("gameod")


class Unanswered(ValueError):
    """The worker is not running, or is too busy. The message is for the operator."""


class Worker(ProcessProtocol):
    """`greeting` gives the first messages of each process. `receive` takes what is for the pool."""

    transport: Any

    def __init__(
        self,
        number: int,
        greeting: Callable[[int], list[ToWorker]],
        receive: Callable[[channel.ToParent], None],
    ) -> None:
        self.number, self._greeting, self._receive = number, greeting, receive
        self.pid: int | None = None
        self.ready = False
        self.restarts = 0
        self._loop = TwistedLoop()
        self._folder = Path.cwd()  # which twistd may leave before it starts a service
        self._environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        self._channel: Channel | None = None
        self._numbers = itertools.count()
        self._asked: dict[int, Deferred[Any]] = {}
        self._printed = b""
        self._started_at, self._wait = 0.0, FIRST_WAIT
        self._silent_seconds = 0.0
        self._watch = LoopingCall(self._check_heartbeat)
        self._watch.clock = steady_reactor()
        self._timer: Timer | None = None
        self._stopped: Deferred[None] | None = None

    def start(self) -> None:
        self._started_at, self._silent_seconds = self._loop.now(), 0
        try:
            self._channel = Channel(self._spawn(), channel.ToParent, self._received)
        except OSError as error:
            self._start_later(f"cannot be started: {error.strerror}")
            return
        for message in self._greeting(self.number):
            self.send(message)
        self._watch.start(channel.HEARTBEAT_SECONDS, now=False)

    async def stop(self) -> None:
        """Returns when the process has ended, and its last messages have been read."""
        self._loop.cancel(self._timer)
        if self.pid is None or self._channel is None:
            return
        self._stopped = Deferred()
        self._signal(signal.SIGTERM)
        kill = functools.partial(self._kill, f"has not stopped in {STOPPING_SECONDS:g} s")
        self._timer = self._loop.call_later(STOPPING_SECONDS, kill)
        await self._stopped
        with contextlib.suppress(defer.TimeoutError):
            await self._channel.closed.addTimeout(LINGER_SECONDS, steady_reactor())

    def send(self, message: ToWorker) -> None:
        """One that is not running misses it, and is greeted with the present state."""
        if self._channel:
            self._channel.send(message)

    def ask(self, request: Request, seconds: float = ANSWER_SECONDS) -> Deferred[Any]:
        """Fails with `Unanswered`, or with a ValueError that has the worker's refusal."""
        if not self.ready:
            return fail(Unanswered(f"worker {self.number} is being started"))
        number = next(self._numbers)
        answer = self._asked[number] = Deferred()
        self.send(Ask(number, request))

        def give_up(*_: object) -> None:
            del self._asked[number]
            raise Unanswered(f"worker {self.number} does not answer")

        return answer.addTimeout(seconds, steady_reactor(), onTimeoutCancel=give_up)

    def _spawn(self) -> int:
        """Returns this end of the channel. The worker watches its standard input for its end."""
        own, theirs = socket.socketpair()
        with own, theirs:
            steady_reactor().spawnProcess(
                self,
                sys.executable,
                [sys.executable, "-P", "-m", "gameod.daemons.worker"],
                env=self._environment,
                path=str(self._folder),
                childFDs={0: "w", 1: "r", 2: "r", channel.DESCRIPTOR: theirs.fileno()},
            )
            self.pid = self.transport.pid
            return own.detach()

    def _received(self, message: channel.ToParent) -> None:
        self._silent_seconds = 0
        if isinstance(message, Log):
            text = f"worker {self.number}: {message.text}"
            level = LogLevel.levelWithName(message.level)
            fields = {**message.fields, "worker": str(self.number)}
            _log.emit(level, "{text}", text=text, gameod_fields=fields)
        elif isinstance(message, Reply):
            self._replied(message)
        else:
            self.ready |= isinstance(message, Heartbeat) and self.pid is not None
            self._receive(message)

    def _replied(self, reply: Reply) -> None:
        if (answer := self._asked.pop(reply.number, None)) is None:
            return
        if reply.refusal:
            answer.errback(ValueError(reply.refusal))
        else:
            answer.callback(reply.value)

    def _check_heartbeat(self) -> None:
        """It counts its own calls, so a parent that was held up blames no worker."""
        self._silent_seconds += channel.HEARTBEAT_SECONDS
        limit = SILENT_SECONDS if self.ready else STARTING_SECONDS
        if self._silent_seconds >= limit:
            self._silent_seconds = 0
            self._kill(f"has been silent for {limit} s")

    def _kill(self, reason: str) -> None:
        warn(f"worker {self.number} {reason}, and is killed", worker=str(self.number))
        self._signal(signal.SIGKILL)

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessExitedAlready):
            self.transport.signalProcess(number)

    def childDataReceived(self, childFD: int, data: bytes) -> None:
        *lines, self._printed = (self._printed + data).split(b"\n")
        if len(self._printed) > MAX_LINE:
            lines.append(self._printed)
            self._printed = b""
        for line in lines:
            text = line.decode(errors="replace")
            note(f"worker {self.number}: {text}", worker=str(self.number))

    def processExited(self, reason: Failure) -> None:
        """Not `processEnded`, which would wait for any child that the game has left running."""
        ending: Any = reason.value
        self.pid, self.ready = None, False
        self.transport.closeStdin()
        if self._watch.running:
            self._watch.stop()
        while self._asked:
            _, answer = self._asked.popitem()
            answer.errback(Unanswered(f"worker {self.number} has ended"))
        if self._stopped:
            self._loop.cancel(self._timer)
            self._stopped.callback(None)
        elif ending.signal:
            self._start_later(f"has ended by signal {ending.signal}")
        else:
            self._start_later(f"has ended with status {ending.exitCode}")

    def _start_later(self, what: str) -> None:
        if self._loop.now() - self._started_at > STEADY_SECONDS:
            self._wait = FIRST_WAIT
        text = f"worker {self.number} {what}; it is started again in {self._wait:g} s"
        warn(text, worker=str(self.number))
        self._timer = self._loop.call_later(self._wait, self.start)
        self._wait = min(2 * self._wait, LONGEST_WAIT)
        self.restarts += 1
