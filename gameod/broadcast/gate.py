"""A relay's TLS side: it tells of the broadcast, serves content, and carries datagrams."""

import functools
from collections import Counter
from collections.abc import Callable

from gameod.broadcast.places import MAX_RELAYS
from gameod.broadcast.settings import RelaySettings
from gameod.content.depot import Depot
from gameod.content.supplier import Channel
from gameod.wire.admin import Office
from gameod.wire.admission import (
    AdminHello,
    Carried,
    ConsoleHello,
    Farewell,
    Greeting,
    Listing,
    Ping,
    PlayerHello,
    WatchHello,
)
from gameod.wire.budget import Budget
from gameod.wire.codec import Malformed
from gameod.wire.crowds import source, too_many
from gameod.wire.link import Path
from gameod.wire.switchboard import Call, Switchboard

IDLE_SECONDS = 30.0
MESSAGE_RATE, MESSAGE_BURST = 100, 1000


class Gate:
    board: Switchboard
    office: Office

    def __init__(
        self,
        settings: RelaySettings,
        listing: Callable[[], Listing],
        carried: Callable[[bytes, int, float], None],
    ) -> None:
        self.depot: Depot | None = None
        self.console_depot: Depot | None = None
        """Another, where `depot` has a sealed pack. Consoles have no password to open that."""
        self.booth: Callable[[Call, ConsoleHello, float], None] | None = None
        """Takes over the streams of consoles."""
        self._listing, self._carried = listing, carried
        self._most = settings.max_spectators + 4 * MAX_RELAYS
        self._per_address = settings.max_per_address
        self._addresses = Counter[str]()
        self._budgets: dict[int, Budget] = {}
        self._calls: dict[int, Call] = {}
        self._counts: dict[int, int] = {}
        self._swept_at = 0.0

    def secured(self, call: Call, now: float) -> None:
        """Whoever dialled speaks first."""

    def heard(self, call: Call, message: Greeting, now: float) -> None:
        admitted, address = call.stream in self._calls, source(call.security.host)
        if admitted and not self._budgets[call.stream].take(1, now):
            raise Malformed(f"over {MESSAGE_RATE} messages a second")
        if isinstance(message, Ping):
            self.board.say(call, message)
        elif isinstance(message, Carried) and admitted:
            self._carried(message.data, call.stream, now)
        elif isinstance(message, AdminHello) and not admitted:
            self.office.hear(call, message, now)
        elif isinstance(message, PlayerHello):
            reason = "this is a relay and not a game server: watch it with `gameod watch`"
            self.board.hang_up(call, Farewell(reason))
        elif isinstance(message, ConsoleHello) and not admitted:
            if self.booth:
                self.booth(call, message, now)
            else:
                reason = "only a master relay that was started with --director-file takes a console"
                self.board.hang_up(call, Farewell(reason))
        elif not isinstance(message, WatchHello) or admitted:
            raise Malformed("not a spectator's hello")
        elif len(self._calls) >= self._most:
            self.board.hang_up(call, Farewell("the relay is busy", final=False))
        elif self._addresses[address] >= self._per_address + MAX_RELAYS:
            self.board.complain(f"refused {address}: --max-per-address is {self._per_address}", now)
            self.board.hang_up(call, Farewell(too_many("spectators", self._per_address), False))
        else:
            self.board.keep(call)
            self._addresses[address] += 1
            self._budgets[call.stream] = Budget(MESSAGE_RATE, MESSAGE_BURST, now)
            self._calls[call.stream] = call
            self.board.say(call, self._listing())
            self._supply(self.depot, call, now - call.began, now)

    def supply(self, call: Call, rtt: float, now: float) -> bool:
        """Make a console's stream a content channel, if there is content."""
        return self._supply(self.console_depot or self.depot, call, rtt, now)

    def _supply(self, depot: Depot | None, call: Call, rtt: float, now: float) -> bool:
        if depot:
            channel = Channel(functools.partial(self.board.pour, call), rtt)
            call.tap = depot.open(call, channel, now)
        return depot is not None

    def _depots(self) -> list[Depot]:
        return [depot for depot in (self.depot, self.console_depot) if depot]

    def host(self, path: Path) -> str:
        if isinstance(path, int):
            return call.security.host if (call := self._calls.get(path)) else ""
        return path[0]

    def failed(self, call: Call, farewell: Farewell, now: float) -> None:
        if self._calls.pop(call.stream, None):
            del self._budgets[call.stream]
            self._addresses[address := source(call.security.host)] -= 1
            if not self._addresses[address]:
                del self._addresses[address]
        for depot in self._depots():
            depot.close(call)

    def carry(self, data: bytes, stream: int) -> None:
        if call := self._calls.get(stream):
            self.board.say(call, Carried(data))

    def tick(self, now: float) -> None:
        self.office.tick(now)
        for depot in self._depots():
            depot.tick(now, 0)
        if now - self._swept_at > IDLE_SECONDS:
            for stream, call in list(self._calls.items()):
                if self._counts.get(stream) == call.received:
                    self._end(call, now)
            self._counts = {stream: call.received for stream, call in self._calls.items()}
            self._swept_at = now

    def reset(self, now: float) -> None:
        for call in list(self._calls.values()):
            self._end(call, now)
        self.depot = self.console_depot = None

    def _end(self, call: Call, now: float) -> None:
        farewell = Farewell("the stream is idle, or the broadcast has changed", final=False)
        self.board.hang_up(call, farewell)
        self.failed(call, farewell, now)
