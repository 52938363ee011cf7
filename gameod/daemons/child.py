"""The process that `LocalMirrors` starts: one server, which lives as long as its standard input.

`hosting/pipe.py` has what it reads and writes.
"""

import contextlib
import functools
import random
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from typing import IO, Any

import attrs
import msgspec
from msgspec.structs import replace
from twisted.internet.defer import Deferred
from twisted.internet.task import LoopingCall, deferLater

from gameod.broadcast.settings import RelaySettings
from gameod.catalog import find_game, game_name, read_rules
from gameod.daemons.common.arena import served_pack
from gameod.daemons.common.garbage_collection import tune_garbage_collection
from gameod.daemons.directory import DirectoryService
from gameod.daemons.handover import Checkpointer
from gameod.daemons.hosting import pipe, reachability
from gameod.daemons.hosting.child_process import parent_pipes
from gameod.daemons.hosting.friends import GuestService, grant_of, host_objection, with_internet
from gameod.daemons.hosting.pipe import READY, ChildSettings, HostReport, Order, SpeedOrder
from gameod.daemons.mirror_service import MirrorService, wall_clock
from gameod.daemons.monitoring.output import guard_standard_streams
from gameod.daemons.relay import RelayService
from gameod.daemons.store.opening import with_store
from gameod.errors import ServiceError, one_line
from gameod.net.address import Address
from gameod.protocol.admin import AdminClient
from gameod.runtime.driver import Driver
from gameod.runtime.files.user_folder import KnownServers, home, own_fingerprints
from gameod.runtime.reactor import steady_reactor
from gameod.runtime.shortages import print_failures_in_callbacks, shortages_explained
from gameod.runtime.variable_speed import VariableSpeedLoop
from gameod.server.disk import needs_store
from gameod.server.friends import Friends
from gameod.server.room_rules import open_rules
from gameod.server.settings import ServerSettings

MIN_SEATS = 64
SPARE_SEATS = 8
"""For people, however many bots there are."""
ANSWER_POLL_SECONDS = 0.02
HANDOVER_SECONDS = 2.0
"""For friends' mirrors to take the guests, or for them to be told that the match is over.
Mirrors of one program all go together, and so need none."""


class _Parent:
    """The program that started this one: it gives orders, and is sent the report."""

    def __init__(self, child: ChildSettings, answers: IO[bytes], loop: VariableSpeedLoop) -> None:
        self._child = child
        self._pipe = answers
        self._loop = loop
        self._report = HostReport()

    def write(self, line: str) -> None:
        with contextlib.suppress(OSError):  # it may be gone already
            self._pipe.write(line.encode(errors="replace") + b"\n")

    def report(self, **changes: Any) -> None:
        """Change these fields of the `HostReport`."""
        self._report = replace(self._report, **changes)
        self.write(msgspec.json.encode(self._report).decode())

    def keep_reporting(self, fields: Callable[[], dict[str, Any]]) -> None:
        def review() -> None:
            current = fields()
            if replace(self._report, **current) != self._report:
                self.report(**current)

        LoopingCall(review).start(reachability.REPORT_SECONDS, now=False)

    def obey(self, order: Order) -> None:
        if isinstance(order, SpeedOrder):
            self._loop.set_speed(order.speed, order.since)
        else:
            Deferred.fromCoroutine(self._administer(list(order.words)))

    async def _administer(self, words: list[str]) -> None:
        child, driver = self._child, Driver()
        address = Address("127.0.0.1", child.port, fingerprint=child.identity.fingerprint)
        operator = AdminClient(
            address, child.admin_secret, words, {}, random.SystemRandom(), driver.now()
        )
        driver.start(operator)
        while operator.answer is None and operator.problem is None:
            await deferLater(steady_reactor(), ANSWER_POLL_SECONDS)
        driver.stop()
        self.report(answer=operator.problem or (operator.answer or {}).get("done", ""))


def _service(
    child: ChildSettings, loop: VariableSpeedLoop, parent: _Parent
) -> MirrorService | RelayService | DirectoryService | GuestService:
    own_fingerprints.add(child.identity.fingerprint)
    if child.role == "directory":
        return DirectoryService(child.identity, child.port, child.interface, child.advertise)
    if child.role == "guest":
        guest = GuestService(child)
        parent.keep_reporting(lambda: reachability.of_guest(guest))
        return guest
    return _relay(child) if child.role == "relay" else _mirror(child, loop, parent)


def _relay(child: ChildSettings) -> RelayService:
    settings = RelaySettings(
        port=child.port,
        fingerprint=child.identity.fingerprint,
        advertise=child.advertise,
        servers=child.peers,
        secret=child.secret,
        password=child.password,
        title=child.publicity.title,
        delay=0,
    )
    return RelayService(settings, child.identity, child.interface, publicity=child.publicity)


def _mirror(child: ChildSettings, loop: VariableSpeedLoop, parent: _Parent) -> MirrorService:
    options = child.options
    game = find_game(options.game)
    rules = read_rules(game, options.rules)
    settings = ServerSettings(
        game=game,
        game_name=game_name(options.game),
        rules=rules,
        resumed=child.handover.resumed(game, rules) if child.handover else None,
        open_rules=open_rules(game, (), options.rules),
        name=child.name,
        port=child.port,
        fingerprint=child.identity.fingerprint,
        advertise=child.advertise,
        peers=child.peers,
        secret=child.secret,
        admin_secret=child.admin_secret,
        password=child.password,
        bots=child.bots,
        bot_skill=options.bot_skill,
        max_players=max(MIN_SEATS, options.bots + SPARE_SEATS),
        own_content=bool(game.content) and not options.content,
    )
    if needs_store(game) and not child.handover:  # a game that is half edited must spoil no save
        settings = with_store(attrs.evolve(settings, wall_clock=wall_clock), home() / "host")
    content = functools.partial(served_pack, options.content, game, home() / "host")
    publicity = with_internet(child.publicity, options)
    known = KnownServers() if publicity.directory or publicity.gateway else None
    objection = host_objection(game, options, settings)
    if options.takes_guests and not (objection or child.peers or child.handover):
        friends = Friends(grant=lambda: grant_of(settings, service.internet.lease))
        settings = attrs.evolve(settings, friends=friends)
    service: MirrorService = MirrorService(
        settings,
        child.identity,
        child.interface,
        publicity=publicity,
        content=content,
        known=known,
        loop=loop,
    )
    if options.takes_guests:
        fingerprint = child.identity.fingerprint
        parent.keep_reporting(lambda: reachability.of_host(service, fingerprint, objection))
    return service


class _Ending:
    """Stops the reactor once, though a logout both signals this process and ends its parent."""

    def __init__(self, leave_with_parent: Callable[[], Awaitable[None]]) -> None:
        self._leave_with_parent = leave_with_parent
        self._reactor = steady_reactor()
        self._has_begun = False

    def on_signal(self, *_: object) -> None:
        self._reactor.callFromThread(lambda: Deferred.fromCoroutine(self._end(with_parent=False)))

    def on_parent_gone(self) -> None:
        self._reactor.callFromThread(lambda: Deferred.fromCoroutine(self._end(with_parent=True)))

    async def _end(self, with_parent: bool) -> None:
        if self._has_begun:
            return
        self._has_begun = True
        if with_parent:
            await self._leave_with_parent()
        self._reactor.stop()


def main() -> None:
    pipe.is_server = True
    orders, answer = parent_pipes()
    guard_standard_streams()
    if not (line := orders.readline()):
        return
    print_failures_in_callbacks()
    child = msgspec.json.decode(line, type=ChildSettings)
    loop = VariableSpeedLoop()
    parent = _Parent(child, answer, loop)
    try:
        with shortages_explained():
            service = _service(child, loop, parent)
    except Exception as error:
        if child.handover:
            child.handover.leave_error(error)
        elif not isinstance(error, ValueError | ServiceError):
            raise
        parent.write(one_line(error))
        sys.exit(1)
    reactor = steady_reactor()
    checkpointer = None
    if child.handover and isinstance(service, MirrorService):
        game = find_game(child.options.game)
        checkpointer = Checkpointer(child.handover, game, service.main_room)
        checkpointer.start()

    async def leave_with_parent() -> None:
        loop.set_speed(1, time.perf_counter())
        if checkpointer:
            checkpointer.hand_over()
        if isinstance(service, MirrorService | GuestService):
            has_guests = child.options.takes_guests and not child.peers
            await service.leave(HANDOVER_SECONDS if has_guests or child.role == "guest" else 0)

    ending = _Ending(leave_with_parent)

    def watch_parent() -> None:
        for line in orders:
            reactor.callFromThread(parent.obey, msgspec.json.decode(line, type=Order))
        ending.on_parent_gone()

    service.startService()
    tune_garbage_collection()
    reactor.addSystemEventTrigger("before", "shutdown", service.stopService)
    threading.Thread(target=watch_parent, daemon=True).start()
    for number in signal.SIGINT, signal.SIGTERM:
        reactor.callWhenRunning(signal.signal, number, ending.on_signal)  # in place of Twisted's
    reactor.callWhenRunning(parent.write, READY)
    reactor.run()


if __name__ == "__main__":
    main()
