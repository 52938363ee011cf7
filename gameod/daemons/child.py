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
from gameod.daemons.common.garbage_collection import tune_garbage_collection
from gameod.daemons.directory import DirectoryService
from gameod.daemons.handover import Checkpointer
from gameod.daemons.local import READY, ChildSettings
from gameod.daemons.mirror_service import MirrorService
from gameod.daemons.monitoring.output import guard_standard_streams
from gameod.daemons.relay import RelayService
from gameod.errors import ServiceError, one_line
from gameod.runtime.files.user_folder import KnownServers, home, own_fingerprints
from gameod.runtime.reactor import steady_reactor
from gameod.runtime.shortages import print_failures_in_callbacks, shortages_explained
from gameod.server.room_rules import open_rules
from gameod.server.settings import ServerSettings


def _service(child: ChildSettings) -> MirrorService | RelayService | DirectoryService:
    own_fingerprints.add(child.identity.fingerprint)
    if child.role == "directory":
        return DirectoryService(child.identity, child.port, child.interface, child.advertise)
    return _relay(child) if child.role == "relay" else _mirror(child)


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


def _mirror(child: ChildSettings) -> MirrorService:
    game = find_game(child.game)
    rules = read_rules(game, child.rules)
    settings = ServerSettings(
        game=game,
        game_name=game_name(child.game),
        rules=rules,
        resumed=child.handover.resumed(game, rules) if child.handover else None,
        open_rules=open_rules(game, (), child.rules),
        name=child.name,
        port=child.port,
        fingerprint=child.identity.fingerprint,
        advertise=child.advertise,
        peers=child.peers,
        secret=child.secret,
        password=child.password,
        bots=child.bots,
        bot_skill=child.bot_skill,
        max_players=child.seats,
        own_content=bool(game.content) and not child.content,
    )
    content = functools.partial(served_pack, child.content, game, home() / "host")
    known = KnownServers() if child.publicity.directory else None
    return MirrorService(
        settings, child.identity, child.interface, None, child.publicity, content, known
    )


def main() -> None:
    # The answer has the pipe to itself, whatever a game prints.
    answer = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    guard_standard_streams()
    if not (line := sys.stdin.buffer.readline()):
        return
    print_failures_in_callbacks()
    child = msgspec.json.decode(line, type=ChildSettings)
    try:
        with shortages_explained():
            service = _service(child)
    except Exception as error:
        if child.handover:
            child.handover.leave_error(error)
        elif not isinstance(error, ValueError | ServiceError):
            raise
        print(one_line(error), file=answer, flush=True)
        sys.exit(1)
    reactor = steady_reactor()
    checkpointer = None
    if child.handover and isinstance(service, MirrorService):
        checkpointer = Checkpointer(child.handover, find_game(child.game), service.main_room)
        checkpointer.start()

    async def end() -> None:
        if checkpointer:
            checkpointer.hand_over()
        if isinstance(service, MirrorService):
            await service.leave(patience=0)  # the others are going too, so nobody can take over
        reactor.stop()

    def watch_parent() -> None:
        os.read(0, 1)
        reactor.callFromThread(lambda: Deferred.fromCoroutine(end()))

    service.startService()
    tune_garbage_collection()
    reactor.addSystemEventTrigger("before", "shutdown", service.stopService)
    threading.Thread(target=watch_parent, daemon=True).start()
    with contextlib.suppress(OSError), answer:  # the parent may be gone already
        print(READY, file=answer)
    reactor.run()


if __name__ == "__main__":
    main()
