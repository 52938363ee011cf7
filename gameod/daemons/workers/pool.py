"""The parent process of a server that has workers, as a Twisted service.

It answers at the server's address, and holds what there is one of: the bans, the match log, the
daemon's log and the lock on the store. No player's packet passes through it.
"""

import argparse
import random
from typing import TYPE_CHECKING, Any

from twisted.application.service import Service
from twisted.internet.defer import Deferred, DeferredList

from gameod.daemons.common import daemon
from gameod.daemons.common.arena import served_pack
from gameod.daemons.storage.certificate_renewal import OperatorCertificate
from gameod.daemons.storage.match_log import MatchLogFile
from gameod.daemons.store.threaded_disk import ThreadedDisk
from gameod.daemons.workers import channel, options
from gameod.daemons.workers.commands import PoolCommands
from gameod.daemons.workers.process import Worker
from gameod.protocol.mirror_mirror import BanList
from gameod.runtime.driver import Driver, note
from gameod.runtime.reactor import steady_reactor
from gameod.runtime.tls.identity import Identity
from gameod.server.bans import Bans
from gameod.server.front import TICK_SECONDS, Front
from gameod.server.placement import Placement
from gameod.server.settings import ServerSettings

if TYPE_CHECKING:
    from gameod.daemons.monitoring.readings import Readings


class PoolService(Service):
    """Does all that may fail when it is made, so that a bad option is one line at the terminal."""

    def __init__(
        self, args: argparse.Namespace, settings: ServerSettings, identity: Identity
    ) -> None:
        self._settings = settings
        self._args = argparse.Namespace(**vars(args) | {"name": settings.name})
        if args.store:
            self._args.group = settings.group
        self._first_identity = self._identity = identity
        self.driver = Driver()
        port = self.driver.listen(identity, args.port, args.interface or "", args.max_per_address)
        self._placement = placement = Placement(
            front_port=port,
            worker_ports=options.worker_ports(args),
            named_rooms=settings.rooms,
            is_persistent=settings.game.persistent,
        )
        content = served_pack(args.content, settings.game, args.state_dir)  # made once, for all
        self._log = MatchLogFile(args.match_log) if args.match_log else None
        self._bans = Bans(settings.bans, keep=self._keep_bans)
        self._workers = [Worker(each, self._greeting, self._received) for each in placement.workers]
        self._has_invited = False
        commands = PoolCommands(settings, placement, self._workers, self._bans, self._drain)
        self._front = Front(
            settings, placement, commands.execute, random.SystemRandom(), self.driver.now()
        )
        self._web = None
        if args.web:
            from gameod.daemons.common.web import serve_at_front  # slow to import

            self._web = serve_at_front(
                settings,
                placement,
                self.driver,
                identity,
                title=args.title or "",
                has_content=content is not None,
            )

    def startService(self) -> None:
        self.running = True
        settings, placement = self._settings, self._placement
        ports = ", ".join(map(str, placement.worker_ports))
        note(
            f"mirror {settings.name} serves {settings.game_name} on port {placement.front_port}, "
            f"and its workers on {ports}: open all of these for TCP and UDP"
        )
        self.driver.start(self._front)
        for worker in self._workers:
            worker.start()

    def stopService(self) -> Deferred[None]:
        return Deferred.fromCoroutine(self._stop())

    def reopen_files(self) -> None:
        if self._log:
            self._log.reopen()

    def show_certificate(self, identity: Identity) -> None:
        self.driver.answering.show(identity)
        self._identity = identity
        self._tell_all(channel.Certificate(identity))

    def readings(self, program: str, certificate: OperatorCertificate | None) -> "Readings":
        from gameod.daemons.workers.readings import PoolReadings  # slow to import

        return PoolReadings(program, self, certificate, self._workers)

    def trouble(self) -> str | None:
        if not self.running:
            return "stopping"
        absent = (each.number for each in self._workers if not each.ready)
        return "; ".join(f"worker {number} is being started" for number in absent) or None

    def figures(self, room: str) -> dict[str, Any]:
        """What can be told while no worker answers."""
        settings = self._settings
        return {
            "name": settings.name,
            "game": settings.game_name,
            "seats": settings.max_players,
            "mirrors": [],
            "configured": 1 + len(settings.peers),
            "chosen": None,
        }

    async def _stop(self) -> None:
        """The front stays to the last, since a worker that is stopping names the other mirrors."""
        if not self.running:
            return
        self.running = False
        await DeferredList([Deferred.fromCoroutine(each.stop()) for each in self._workers])
        if self._web:
            self._web.close()
        await self.driver.stop()
        if self._log:
            self._log.close()

    def _drain(self) -> None:
        steady_reactor().callLater(TICK_SECONDS, steady_reactor().stop)

    def _greeting(self, worker: int) -> list[channel.ToWorker]:
        """A worker goes by the first certificate, as the front does, and shows the newest."""
        disk = self._settings.disk
        start = channel.Start(
            worker=worker,
            placement=self._placement,
            options=options.of_worker(self._args, self._placement, worker),
            identity=self._first_identity,
            store_file=disk.name if isinstance(disk, ThreadedDisk) and not disk.shared else "",
            bans=self._bans.shared,
        )
        return [start, channel.Certificate(self._identity)]

    def _received(self, message: channel.ToParent) -> None:
        if isinstance(message, channel.MatchLog) and self._log:
            self._log.append(message.entry)
        elif isinstance(message, channel.BansChanged):
            self._bans.receive(self._settings.name, message.bans)
        elif not self._has_invited and all(worker.ready for worker in self._workers):
            self._has_invited = True
            self._note_invites()

    def _keep_bans(self, bans: BanList) -> None:
        """Raises OSError."""
        self._tell_all(channel.BansChanged(bans))
        self._settings.keep_bans(bans)

    def _tell_all(self, message: channel.ToWorker) -> None:
        for worker in self._workers:
            worker.send(message)

    def _note_invites(self) -> None:
        daemon.note_invites(
            interface=self._args.interface or "",
            advertise=self._settings.advertise,
            port=self._placement.front_port,
            fingerprint=self._settings.fingerprint,
            rooms=list(self._placement.permanent_rooms),
            web=daemon.web_scheme(self._args),
        )
