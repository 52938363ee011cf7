"""A TLS stream to a relay that is trusted: the one that the user named, or one above it.

It gives the programme, and so the key that everything else is checked by. It is kept open only
while it carries content, or the broadcast itself where UDP is blocked, or nothing is on the air.
"""

import math
from collections import deque
from collections.abc import Callable, MutableMapping
from random import Random

from gameod.net.address import Address
from gameod.net.certificate_pinning import Introductions
from gameod.net.dialler import Backoff, Dialler
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Contact, Farewell, Ping, TunnelledDatagram
from gameod.net.message import Malformed, Message
from gameod.protocol.relay_viewer import RelayWelcome, WatchHello

REDIAL = Backoff(0.75, growth=1.5, longest=5)
REOPEN_SECONDS = 0.5
"""The least rest after a stream that has served its purpose."""
STALL_SECONDS = 25.0
"""A stream that brings nothing for so long is closed. It may rest while peers give content."""
OWN_STALL_SECONDS, READ_SECONDS = 1.0, 0.5
"""A busy page may tick before it reads what came meanwhile, so it gets time to, after a stall."""
HOLD = 6.0, 900.0
"""How long one relay is waited at for a broadcast, at first and at most."""
PING_SECONDS = 10.0
MAX_ADDRESSES = 40
"""More than a relay's lineage, the relay that was named, and the two masters."""


class Upstream(Dialler):
    """Dials the named relay, those above it and the standby master, in turn."""

    def __init__(
        self,
        endpoint: Endpoint,
        address: Address,
        known: MutableMapping[str, str],
        random: Random,
        on_listing: Callable[[TlsConnection, RelayWelcome, float], None],
        on_carried: Callable[[bytes, int, float], None],
    ) -> None:
        super().__init__(endpoint, address, known, REDIAL, random)
        self._on_listing, self._on_carried = on_listing, on_carried
        self._introductions = Introductions(known)
        self.named, self._addresses = address, [address]
        self.masters: deque[Address] = deque(maxlen=2)
        """The last that the broadcast has named as its standby. The two take turns at that."""
        self.refusal: Farewell | None = None
        """Why the last attempt failed, with the address."""
        self.answered = False
        self._welcomed = False
        self._bytes_before = self._bytes_seen = 0
        self._seen_at = 0.0
        self._ticked_at, self._reads_until = endpoint.now, -math.inf
        self.echoed_at = self._pinged_at = self._waited_at = -math.inf
        self._hold, self._held_since = HOLD[0], -math.inf

    @property
    def bytes_received(self) -> int:
        return self._bytes_before + (self.connection.received if self.connection else 0)

    def open(self, now: float) -> None:
        self.address = self._addresses[0]
        if self.dial(now):
            self._welcomed = False

    def learn_standby(self, contact: Contact) -> None:
        address = contact.address(self.named)
        self._introductions.add(address)
        if address not in self.masters:
            self.masters.append(address)
        self._addresses = list(dict.fromkeys([*self._addresses, address]))[-MAX_ADDRESSES:]

    def tick(self, patience: float, now: float) -> None:
        """A stream that is silent for `patience` is left, if another relay is known."""
        if now - self._ticked_at > OWN_STALL_SECONDS:
            self._reads_until = now + READ_SECONDS
        self._ticked_at = now
        if not self.connection or self.bytes_received != self._bytes_seen:
            self._bytes_seen, self._seen_at = self.bytes_received, now
        may_move = self._welcomed and len(self._addresses) > 1 and now >= self._reads_until
        silence = now - self._seen_at
        if silence > STALL_SECONDS or (may_move and silence > patience):
            self.close(now, useful=False)

    def wait(self, now: float) -> None:
        """Called on each tick while the relay has nothing to show.

        It ends the stream when a new broadcast begins. Another relay may have one that this one
        lacks, so they are tried in turn, but ever more rarely.
        """
        if now - self._waited_at > 3 * REDIAL.longest:  # something has aired since
            self._hold = HOLD[0]
        self._waited_at = now
        if now - self._held_since > self._hold and now >= self._reads_until:
            self._hold = min(4 * self._hold, HOLD[1])
            self.close(now, useful=False)
        elif self.connection and now - self._pinged_at > PING_SECONDS:
            self._pinged_at = now
            self._endpoint.send(self.connection, Ping())

    def close(self, now: float, useful: bool = True) -> None:
        """If it was not `useful`, the next try is later, and at another relay."""
        if not self.connection:
            return
        self._bytes_before = self.bytes_received
        self.disconnect()
        if useful:
            self.reset_backoff()
            self.pause(REOPEN_SECONDS, now)
        else:
            self.back_off(now)
            self._addresses.append(self._addresses.pop(0))

    def greet(self, connection: TlsConnection, now: float) -> None:
        self._endpoint.send(connection, WatchHello())

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        assert connection.address
        if isinstance(message, TunnelledDatagram) and self._welcomed:
            self._on_carried(message.data, connection.stream, now)
        elif isinstance(message, Ping) and self._welcomed:
            self.echoed_at = now
        elif isinstance(message, RelayWelcome) and not self._welcomed:
            self._endpoint.admit(connection)
            self._welcomed, self.answered, self.refusal = True, True, None
            self._held_since = self._pinged_at = now
            above = [contact.address(connection.address) for contact in message.lineage[1:]]
            for address in above:
                self._introductions.add(address)
            known = connection.address, *above, *self.masters, self.named
            self._addresses = list(dict.fromkeys(known))
            self._on_listing(connection, message, now)
        else:
            raise Malformed("not a relay's answer")

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        self.refusal = Farewell(
            f"cannot watch {connection.address}: {farewell.reason}", farewell.final
        )
        self.close(now, useful=False)
