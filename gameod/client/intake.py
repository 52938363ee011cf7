"""A player's content: from whichever mirror is its home and, if it shares, from other players."""

import functools
from random import Random

from gameod.client.visit import Visit
from gameod.content.library import Library
from gameod.content.swarm import SWAP, Swarm
from gameod.wire.budget import Budget
from gameod.wire.node import Datagram, Place
from gameod.wire.places import reachable
from gameod.wire.switchboard import Switchboard


class Intake:
    def __init__(self, board: Switchboard, library: Library, upload: float, random: Random) -> None:
        self._board, self._library, self.shares = board, library, upload > 0
        self.eager = library.empty and not self.shares
        self._swarm = Swarm(library, self._send, random, Budget(upload, upload, board.now))
        board.stray = self._take

    def open(self, home: Visit, now: float) -> None:
        write = functools.partial(self._board.pour, home.call) if home.has_content else None
        self._swarm.fetching = False
        if from_peers := self.shares and home.has_content and home.has_sharers:
            self._swarm.begin(now)
        self._library.attach(write, self.eager, from_peers)
        home.call.tap, self.eager = self._library.received, False

    def cut_off(self, home: Visit) -> bool:
        """As after a change of address, which ends the TLS stream but not the link."""
        lives_on = home.link.severed_at is None and not self._board.is_open(home.call)
        return home.has_content and lives_on

    def tick(self, home: Visit, now: float) -> None:
        while home.swappers:
            swapper = home.swappers.popleft()
            if self.shares and (place := reachable(swapper.place, home.call.security.host)):
                self._swarm.meet(place, swapper.token, now)
        self._swarm.tick(now)
        self._library.flush(now)

    def _take(self, data: bytes, source: Place, now: float) -> None:
        if data.startswith(SWAP):
            self._swarm.take(data, source, now)

    def _send(self, data: bytes, place: Place) -> None:
        self._board.act(Datagram(data, place))
