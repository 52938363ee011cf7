"""One mirror as a Twisted service: it listens, plays, and hands its players over when stopped."""

import os
import random
import time
from collections.abc import Callable, MutableMapping
from pathlib import Path
from typing import Any

import attrs
from twisted.application.service import Service
from twisted.internet.defer import Deferred
from twisted.internet.task import deferLater

from gameod.content.pack.file import Pack
from gameod.daemons.common.discovery import Announcement
from gameod.daemons.common.internet import InternetAccess
from gameod.daemons.storage.match_log import MatchLogFile
from gameod.daemons.store.threaded_disk import ThreadedDisk
from gameod.daemons.watchdog import Watchdog
from gameod.directory.listed import ListedServer, Publicity
from gameod.runtime.driver import Driver, note, warn
from gameod.runtime.loops import Loop
from gameod.runtime.reactor import steady_reactor
from gameod.runtime.tls.identity import Identity
from gameod.server.monitoring import Counters, mirror_figures, mirror_trouble
from gameod.server.room import Room
from gameod.server.settings import ServerSettings

DRAIN_SECONDS = 5.0
LAST_SAVE_SECONDS = 4.5
"""However impatient the caller is. With a disk that works, it takes a fraction of a second."""
POLL_SECONDS = 0.02
GATHER_SECONDS, CROWD = 0.008, 12
"""When datagrams come so many at a time, waking for each would cost more than the wait."""


def wall_clock() -> int:
    """Milliseconds since 1970. They date saves, and order the changes to bans."""
    return time.time_ns() // 1_000_000


class MirrorService(Service):
    """Takes its port and opens its log when made, while a failure can still reach the terminal."""

    def __init__(
        self,
        settings: ServerSettings,
        identity: Identity,
        interface: str,
        *,
        log: Path | None = None,
        publicity: Publicity | None = None,
        content: Callable[[], Pack | None] = lambda: None,
        known: MutableMapping[str, str] | None = None,
        loop: Loop | None = None,
    ) -> None:
        self.driver = Driver(loop=loop)
        self._counters = Counters()
        port = self.driver.listen(identity, settings.port, interface, settings.max_per_address)
        self.driver.gather(GATHER_SECONDS, CROWD)
        # Those who come while the content is made or read wait for it, and are not refused.
        self._settings = attrs.evolve(
            settings,
            port=port,
            content=content(),
            observer=self._counters,
            work_clock=self.driver.work.seconds,
        )
        self._disk = settings.disk if isinstance(settings.disk, ThreadedDisk) else None
        self._watchdog = Watchdog(settings.game)
        self._log = MatchLogFile(log) if log else None
        self.record = self._log.append if self._log else None
        """Takes the lines of the match log."""
        publicity, now = publicity or Publicity(), self.driver.now()
        self._server = ListedServer(self._settings, publicity, random.SystemRandom(), now, known)
        self._announcement = Announcement(publicity.lan, interface, port)
        self.internet = InternetAccess(
            self._server,
            self.driver,
            publicity,
            identity,
            listens_at=(interface, port),
            known=known,
        )
        self._web = None
        if publicity.web and settings.placement:
            from gameod.daemons.common.web import serve_at_worker  # slow to import

            self._web = serve_at_worker(self._server, self.driver, identity, settings.placement)
        elif publicity.web:
            from gameod.daemons.common.web import serve_players

            title = publicity.title
            self._web = serve_players(self._server, self.driver, identity, self.internet, title)
        elif publicity.websockets:
            from gameod.daemons.common.web import take_players

            self._web = take_players(self._server, self.driver, identity)

    @property
    def settings(self) -> ServerSettings:
        return self._settings

    @property
    def server(self) -> ListedServer:
        return self._server

    @property
    def main_room(self) -> Room:
        return self._server.room

    def startService(self) -> None:
        self.running = True
        settings = self._settings
        if settings.placement:  # its parent logs the invites
            note(f"process {os.getpid()} serves {', '.join(settings.permanent_rooms)}")
        else:
            note(f"mirror {settings.name} serves {settings.game_name} on port {settings.port}")
            self.internet.start(settings.advertise, settings.rooms)
        self._announcement.start()
        self._watchdog.start()
        if self._disk:
            self._disk.start()
        self.driver.start(self.internet.node, self.record)
        self._server.on_drain = lambda: steady_reactor().callLater(0, steady_reactor().stop)

    def reopen_files(self) -> None:
        if self._log:
            self._log.reopen()

    def trouble(self) -> str | None:
        return mirror_trouble(self._server) or self.internet.trouble()

    def figures(self, room: str) -> dict[str, Any]:
        return mirror_figures(self._server, self._counters, self.driver.now(), room)

    def stopService(self) -> Deferred[None]:
        return Deferred.fromCoroutine(self.leave(DRAIN_SECONDS))

    async def leave(self, patience: float) -> None:
        if not self.running:
            return
        self.running = False
        if self._disk:
            patience = max(patience, LAST_SAVE_SECONDS)
        deadline = self.driver.now() + patience
        self._server.drain(self.driver.now())
        self.driver.tick()
        announcement_ended = self._announcement.stop()
        router_closed = self.internet.stop()  # now, in case this process is killed while it waits
        while not self._server.drained and self.driver.now() < deadline:
            await deferLater(steady_reactor(), POLL_SECONDS)
        self._watchdog.stop()
        if self._web:
            self._web.close()
        await self.driver.stop()
        await announcement_ended
        await router_closed
        if self._disk and (lost := self._disk.close()):
            warn(f"{lost} results could not be stored, and are in this log alone")
        if self._log:
            self._log.close()
