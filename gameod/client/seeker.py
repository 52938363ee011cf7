"""Finds a mirror that will have the player: at first, after a loss, and when another is nearer."""

import math
from collections.abc import Callable, Iterable, MutableMapping

from attrs import evolve
from msgspec.structs import replace

from gameod.wire.address import Address
from gameod.wire.admission import (
    BANNED,
    REMOVED,
    Contact,
    Farewell,
    Greeting,
    Ping,
    PlayerHello,
    Welcome,
)
from gameod.wire.codec import Malformed
from gameod.wire.switchboard import Call, Switchboard
from gameod.wire.trust import Introductions, doubt

MAX_MIRRORS = 64
RETRY_SECONDS = 0.4
HELLO_SECONDS = 1.0
"""How long to wait for the answer to a hello, beyond the time that its handshake took."""
PINGS = 3


class Seeker:
    """Dials several mirrors at once, and says hello to the first to answer: the nearest."""

    def __init__(
        self,
        board: Switchboard,
        hello: PlayerHello,
        known: MutableMapping[str, str],
        on_welcome: Callable[[Call, Welcome, float], None],
    ) -> None:
        self._board, self._hello, self._known, self._on_welcome = board, hello, known, on_welcome
        self.mirrors: dict[str, Address] = {}
        """Every mirror that the client has been told of, by name."""
        self.refusal: Farewell | None = None
        """The last, with the address in its reason."""
        self._introductions = Introductions(known)
        self.expulsion: str | None = None
        """Why the operator will not have this player, once a mirror has said so."""
        self._calls: dict[Address, Call] = {}
        self._greeted: tuple[Call, float] | None = None
        self._retry_at: dict[Address, float] = {}

    @property
    def busy(self) -> bool:
        return bool(self._calls)

    def learn(self, contacts: Iterable[Contact], sender: Address) -> None:
        for contact in contacts:
            self.mirrors.pop(contact.name, None)
            self.mirrors[contact.name] = contact.address(sender)
            self._introductions.add(self.mirrors[contact.name])
            if len(self.mirrors) > MAX_MIRRORS:
                del self.mirrors[next(iter(self.mirrors))]

    def seek(self, addresses: Iterable[Address], now: float) -> None:
        if self._greeted and now > self._greeted[1] and len(self.mirrors) > 1:
            call = self._greeted[0]
            self._board.hang_up(call)
            self.failed(call, Farewell("no answer", final=False), now)
        self._retry_at = {address: at for address, at in self._retry_at.items() if at > now}
        for address in addresses if not self._greeted else ():
            if address not in self._calls and address not in self._retry_at:
                self._calls[address] = self._board.dial(address, self, now)

    def shun(self, address: Address, now: float) -> None:
        self._retry_at[address] = now + RETRY_SECONDS

    def stop(self, but: Call | None = None) -> None:
        for address, call in list(self._calls.items()):
            if call is not but:
                self._board.hang_up(call)
                del self._calls[address]
        self._greeted = None

    def secured(self, call: Call, now: float) -> None:
        if reason := doubt(call, self._known):
            self._board.hang_up(call)
            self.failed(call, Farewell(reason), now)
            return
        self.stop(but=call)
        self._greeted = call, now + HELLO_SECONDS + 2 * (now - call.began)
        self._hello = replace(self._hello, visit=self._hello.visit + 1)
        self._board.say(call, self._hello)

    def heard(self, call: Call, message: Greeting, now: float) -> None:
        if not isinstance(message, Welcome):
            raise Malformed("not a server's answer")
        assert call.address
        self.mirrors[message.mirror] = evolve(call.address, fingerprint=call.security.fingerprint)
        self._on_welcome(call, message, now)
        self._hello = replace(self._hello, eager=False)
        self._calls.clear()
        self._greeted = None

    def failed(self, call: Call, farewell: Farewell, now: float) -> None:
        assert call.address
        self._calls.pop(call.address, None)
        if self._greeted and self._greeted[0] is call:
            self._greeted = None
        self.shun(call.address, now)
        self.learn(farewell.mirrors, call.address)
        self.refusal = Farewell(f"cannot join {call.address}: {farewell.reason}", farewell.final)
        if farewell.reason.startswith((BANNED, REMOVED)):
            self.expulsion = self.refusal.reason


class Pinger:
    """Measures the round trip to one mirror."""

    def __init__(self, board: Switchboard, address: Address, now: float) -> None:
        self._board, self._left, self._sent_at = board, PINGS, now
        self.address = address
        self.rtt = math.inf
        self.done = False
        board.dial(address, self, now)

    def secured(self, call: Call, now: float) -> None:
        self._sent_at = now
        self._board.say(call, Ping())

    def heard(self, call: Call, message: Greeting, now: float) -> None:
        self.rtt, self._left = min(self.rtt, now - self._sent_at), self._left - 1
        if self._left:
            self.secured(call, now)
        else:
            self._board.hang_up(call)
            self.done = True

    def failed(self, call: Call, farewell: Farewell, now: float) -> None:
        self.done = True
