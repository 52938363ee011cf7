"""A worker process of `gameod-server --workers`: an ordinary server, with a share of the rooms.

`workers/channel.py` has what it and its parent tell each other.
"""

import os
import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
from twisted.internet.defer import Deferred
from twisted.internet.task import LoopingCall, deferLater
from twisted.logger import formatEvent, globalLogBeginner

from gameod.daemons.common.garbage_collection import tune_garbage_collection
from gameod.daemons.mirror_service import MirrorService
from gameod.daemons.monitoring import output
from gameod.daemons.server import PROGRAM, mirror_service, server_settings
from gameod.daemons.store.opening import with_file, with_store
from gameod.daemons.workers import channel, options
from gameod.errors import ServiceError, one_line
from gameod.protocol.admin import PATIENCE, Answer, Pending
from gameod.runtime.driver import warn
from gameod.runtime.reactor import steady_reactor
from gameod.runtime.shortages import log_shortages_briefly, shortages_explained
from gameod.server.admin.people import people

if TYPE_CHECKING:
    from gameod.daemons.monitoring.readings import Readings

POLL_SECONDS = 0.02
"""Between two looks at a command that is pending."""


class _Worker:
    """Runs the server that its parent describes, and answers for it."""

    def __init__(self) -> None:
        self.exit_status = 0
        self._reactor = steady_reactor()
        self._service: MirrorService | None = None
        self._readings: Readings
        self._channel = channel.Channel(channel.DESCRIPTOR, channel.ToWorker, self._received)
        self._is_ending = False
        self._channel.closed.addCallback(self.end)
        self._reactor.addSystemEventTrigger(
            "before", "shutdown", lambda: Deferred.fromCoroutine(self._stop())
        )
        observer: Any = self._log
        globalLogBeginner.beginLoggingTo([observer], redirectStandardIO=False)

    def end(self, *_: object) -> None:
        """Often called twice: a terminal or systemd signals it, and so does the parent."""
        if not self._is_ending:
            self._is_ending = True
            self._reactor.callFromThread(self._reactor.stop)

    def _log(self, event: dict[str, Any]) -> None:
        """Any thread may log. The parent's log has Twisted's own notices already."""
        level, text = event["log_level"].name, formatEvent(event)
        if level in ("debug", "info") and event.get("log_namespace") != "gameod":
            return
        if failure := event.get("log_failure"):
            text += "\n" + failure.getTraceback()
        text = text.encode(errors="backslashreplace").decode()
        message = channel.Log(level, text, event.get("gameod_fields", {}))
        if threading.current_thread() is threading.main_thread():
            self._channel.send(message)
        else:
            self._reactor.callFromThread(self._channel.send, message)

    async def _stop(self) -> None:
        if self._service:
            await self._service.stopService()
        await self._channel.close()

    def _received(self, message: channel.ToWorker) -> None:
        if isinstance(message, channel.Start):
            self._start(message)
        elif not self._service:
            return
        elif isinstance(message, channel.Certificate):
            self._service.driver.answering.show(message.identity)
        elif isinstance(message, channel.BansChanged):
            self._service.server.bans.receive(self._service.settings.name, message.bans)
        elif isinstance(message, channel.Forget):
            self._service.server.rooms.results.forget(message.name)
        else:
            Deferred.fromCoroutine(self._reply(self._service, message))

    def _start(self, start: channel.Start) -> None:
        self.exit_status = 1
        try:
            with shortages_explained():
                self._service = self._make_service(start)
        except (ValueError, ServiceError) as error:
            warn(f"cannot start: {one_line(error)}")
            self.end()
            return
        self._service.startService()
        self.exit_status = 0
        tune_garbage_collection()
        LoopingCall(self._beat).start(channel.HEARTBEAT_SECONDS)

    def _beat(self) -> None:
        self._channel.send(channel.Heartbeat())

    def _make_service(self, start: channel.Start) -> MirrorService:
        args, send = options.restored(start.options), self._channel.send
        settings = attrs.evolve(
            server_settings(args, start.identity),
            placement=start.placement,
            worker=start.worker,
            bans=start.bans.bans,
            keep_bans=lambda bans: send(channel.BansChanged(bans)),
        )
        if args.store:
            settings = with_store(settings, args.state_dir, args.store, args.group)
        elif start.store_file:
            settings = with_file(settings, Path(start.store_file))
        service = mirror_service(args, settings, start.identity, match_log=None)
        if args.match_log:
            service.record = lambda entry: send(channel.MatchLog(entry))
        if args.http_port is not None:
            from gameod.daemons.monitoring.readings import Readings  # slow to import

            self._readings = Readings(PROGRAM, service)
        return service

    async def _reply(self, service: MirrorService, ask: channel.Ask) -> None:
        try:
            reply = channel.Reply(ask.number, value=await self._answer(service, ask.request))
        except ValueError as error:
            reply = channel.Reply(ask.number, refusal=str(error))
        self._channel.send(reply)

    async def _answer(self, service: MirrorService, request: channel.Request) -> object:
        match request:
            case channel.Command():
                return await self._execute(service, request)
            case channel.ListPeople():
                return list(people(service.server.rooms))
            case channel.Read("trouble"):
                return await self._readings.trouble()
            case channel.Read("metrics"):
                return await self._readings.metrics()
        return await self._readings.status(request.room)

    async def _execute(self, service: MirrorService, command: channel.Command) -> Answer:
        result = service.server.commands.execute(command.hello, command.elsewhere)
        if not isinstance(result, Pending):
            return result
        deadline = service.driver.now() + PATIENCE
        while not result.poll(deadline, service.driver.now()):
            await deferLater(self._reactor, POLL_SECONDS)
        return result.answer


def _end_with_parent() -> None:
    """A parent that is killed takes its workers along, so that the next finds the ports free."""
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # which is for the parent
    threading.Thread(target=_end_with_parent, daemon=True).start()
    output.guard_standard_streams()
    log_shortages_briefly()
    worker = _Worker()
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, worker.end)
    steady_reactor().run(installSignalHandlers=False)
    sys.exit(worker.exit_status)


if __name__ == "__main__":
    main()
