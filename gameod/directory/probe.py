"""Asks one mirror or relay what it is, and measures the round trip to it."""

import math

from attrs import evolve

from gameod.directory.claims import checked
from gameod.directory.messages import Claim, Figures, Inquiry, Vacancy, unwrap, wrap
from gameod.wire.address import Address
from gameod.wire.admission import Farewell, Greeting, Ping
from gameod.wire.codec import Malformed
from gameod.wire.switchboard import Call, Switchboard
from gameod.wire.trust import doubt

PINGS = 2
PROBE_SECONDS = 3.0


class Probe:
    """Once `done`, it has `figures` unless it failed, and `address` has the fingerprint."""

    def __init__(self, board: Switchboard, address: Address, now: float) -> None:
        self._board, self._left, self._sent_at = board, PINGS, now
        self.address, self.began = address, now
        self.figures: Figures | None = None
        self.vacancy = Vacancy.NONE
        self.rtt = math.inf
        self.done = False
        self._call = board.dial(address, self, now)

    def tick(self, now: float) -> None:
        if now - self.began > PROBE_SECONDS:
            self._end()

    def secured(self, call: Call, now: float) -> None:
        if doubt(call, {}):
            self._end()
            return
        self.address = evolve(self.address, fingerprint=call.security.fingerprint, learnt=True)
        self._sent_at = now
        self._board.say(call, wrap(Inquiry()))

    def heard(self, call: Call, message: Greeting, now: float) -> None:
        if self.figures is None:
            if not isinstance(claim := unwrap(message), Claim):
                raise Malformed("not an answer to an inquiry")
            self.figures, self.vacancy = checked(claim, call.security.binding)
        self.rtt = min(self.rtt, now - self._sent_at)
        if self._left:
            self._left, self._sent_at = self._left - 1, now
            self._board.say(call, Ping())
        else:
            self._end()

    def failed(self, call: Call, farewell: Farewell, now: float) -> None:
        self.done = True

    def _end(self) -> None:
        self._board.hang_up(self._call)
        self.done = True
