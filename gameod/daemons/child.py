"""The process that `LocalMirrors` starts: one server, which lives as long as its standard input.

It reads one line of `ChildSettings`, so that no secret is in the process list or on disk, and
answers with one line: READY, or why it could not start.
"""

import contextlib
import functools
import os
import sys
import threading

import msgspec
from twisted.internet.defer import Deferred

from gameod.broadcast.settings import RelaySettings
from gameod.catalog import find_game, game_name, read_rules
from gameod.daemons.common.arena import served_pack
from gameod.daemons.common.garbage_collection import tend_memory
from gameod.daemons.directory import DirectoryService
from gameod.daemons.local import READY, ChildSettings
from gameod.daemons.mirror_service import MirrorService
from gameod.daemons.monitoring.output import guard_standard_streams
from gameod.daemons.relay import RelayService
from gameod.errors import ServiceError, one_line
from gameod.runtime.files.user_folder import KnownServers, home, own_fingerprints
from gameod.runtime.reactor import steady_reactor
from gameod.runtime.shortages import print_failures_in_callbacks, shortages_explained
from gameod.server.settings import ServerSettings


def _service(orders: ChildSettings) -> MirrorService | RelayService | DirectoryService:
    own_fingerprints.add(orders.identity.fingerprint)
    if orders.role == "directory":
        return DirectoryService(orders.identity, orders.port, orders.interface, orders.advertise)
    return _relay(orders) if orders.role == "relay" else _mirror(orders)


def _relay(orders: ChildSettings) -> RelayService:
    settings = RelaySettings(
        port=orders.port,
        fingerprint=orders.identity.fingerprint,
        advertise=orders.advertise,
        servers=orders.peers,
        secret=orders.secret,
        password=orders.password,
        title=orders.publicity.title,
        delay=0,
    )
    return RelayService(settings, orders.identity, orders.interface, publicity=orders.publicity)


def _mirror(orders: ChildSettings) -> MirrorService:
    game = find_game(orders.game)
    settings = ServerSettings(
        game=game,
        game_name=game_name(orders.game),
        rules=read_rules(game, orders.rules),
        name=orders.name,
        port=orders.port,
        fingerprint=orders.identity.fingerprint,
        advertise=orders.advertise,
        peers=orders.peers,
        secret=orders.secret,
        password=orders.password,
        bots=orders.bots,
        bot_skill=orders.bot_skill,
        max_players=orders.seats,
        own_content=bool(game.content) and not orders.content,
    )
    content = functools.partial(served_pack, orders.content, game, home() / "host")
    known = KnownServers() if orders.publicity.directory else None
    return MirrorService(
        settings, orders.identity, orders.interface, None, orders.publicity, content, known
    )


def main() -> None:
    # The answer has the pipe to itself, whatever a game prints.
    answer = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    guard_standard_streams()
    if not (line := sys.stdin.buffer.readline()):
        return
    print_failures_in_callbacks()
    try:
        with shortages_explained():
            service = _service(msgspec.json.decode(line, type=ChildSettings))
    except (ValueError, ServiceError) as error:
        print(one_line(error), file=answer, flush=True)
        sys.exit(1)
    reactor = steady_reactor()

    async def end() -> None:
        if isinstance(service, MirrorService):
            await service.leave(patience=0)  # the others are going too, so nobody can take over
        reactor.stop()

    def watch_parent() -> None:
        os.read(0, 1)
        reactor.callFromThread(lambda: Deferred.fromCoroutine(end()))

    service.startService()
    tend_memory()
    reactor.addSystemEventTrigger("before", "shutdown", service.stopService)
    threading.Thread(target=watch_parent, daemon=True).start()
    with contextlib.suppress(OSError), answer:  # the parent may be gone already
        print(READY, file=answer)
    reactor.run()


if __name__ == "__main__":
    main()
