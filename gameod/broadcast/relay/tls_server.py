"""A relay's TLS side: it tells of the broadcast, serves content, and carries datagrams."""

import functools
from collections import Counter
from collections.abc import Callable

from attrs import define

from gameod.broadcast.delivery.admission import MAX_RELAYS
from gameod.broadcast.settings import RelaySettings
from gameod.content.delivery.pack_server import PackServer
from gameod.content.delivery.sender import Channel
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell, Ping, TunnelledDatagram
from gameod.net.link.link import Path
from gameod.net.message import Malformed, Message
from gameod.net.rate_limits import source, too_many
from gameod.net.token_bucket import TokenBucket
from gameod.protocol.admin import AdminServer
from gameod.protocol.master_console import ConsoleHello
from gameod.protocol.master_standby import StandbyHello
from gameod.protocol.mirror_player import PlayerHello
from gameod.protocol.operator_daemon import AdminHello
from gameod.protocol.relay_viewer import RelayWelcome, WatchHello

IDLE_SECONDS = 30.0
MESSAGE_RATE, MESSAGE_BURST = 100, 1000


@define
class _WatchStream:
    """The stream of a spectator, or of a relay below."""

    connection: TlsConnection
    messages: TokenBucket
    received: int | None = None
    """Its bytes as of the last search for idle streams."""


class TlsServer:
    endpoint: Endpoint
    admin_server: AdminServer

    def __init__(
        self,
        settings: RelaySettings,
        welcome: Callable[[], RelayWelcome],
        carried: Callable[[bytes, int, float], None],
    ) -> None:
        self.pack_server: PackServer | None = None
        self.console_pack_server: PackServer | None = None
        """For consoles, which have no password, if `pack_server` has a sealed pack."""
        self.console_server: Callable[[TlsConnection, ConsoleHello, float], None] | None = None
        """Takes over the streams of consoles."""
        self.pairing: Callable[[TlsConnection, StandbyHello, float], None] | None = None
        """Takes over those of the other master."""
        self._welcome, self._carried = welcome, carried
        self._most = settings.max_spectators + 4 * MAX_RELAYS
        self._per_address = settings.max_per_address
        self._addresses = Counter[str]()
        self._streams: dict[int, _WatchStream] = {}
        self._swept_at = 0.0

    def secured(self, connection: TlsConnection, now: float) -> None:
        """Whoever dialled speaks first."""

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        admitted = self._streams.get(connection.stream)
        if admitted and not admitted.messages.take(1, now):
            raise Malformed(f"over {MESSAGE_RATE} messages a second")
        if isinstance(message, Ping):
            self.endpoint.send(connection, message)
        elif isinstance(message, TunnelledDatagram) and admitted:
            self._carried(message.data, connection.stream, now)
        elif isinstance(message, AdminHello) and not admitted:
            self.admin_server.hear(connection, message, now)
        elif isinstance(message, PlayerHello):
            reason = "this is a relay and not a game server: watch it with `gameod watch`"
            self.endpoint.disconnect(connection, Farewell(reason))
        elif isinstance(message, ConsoleHello) and not admitted:
            if self.console_server:
                self.console_server(connection, message, now)
            else:
                reason = "only a master relay that was started with --director-file takes a console"
                self.endpoint.disconnect(connection, Farewell(reason))
        elif isinstance(message, StandbyHello) and not admitted:
            if self.pairing:
                self.pairing(connection, message, now)
            else:
                reason = "only a master relay that was started with --standby pairs with another"
                self.endpoint.disconnect(connection, Farewell(reason))
        elif not isinstance(message, WatchHello) or admitted:
            raise Malformed("not a spectator's hello")
        else:
            self._admit(connection, now)

    def _admit(self, connection: TlsConnection, now: float) -> None:
        address = source(connection.security.host)
        if len(self._streams) >= self._most:
            self.endpoint.disconnect(connection, Farewell("the relay is busy", final=False))
        elif self._addresses[address] >= self._per_address + MAX_RELAYS:
            self.endpoint.warn(f"refused {address}: --max-per-address is {self._per_address}", now)
            reason = too_many("spectators", self._per_address)
            self.endpoint.disconnect(connection, Farewell(reason, final=False))
        else:
            self.endpoint.admit(connection)
            self._addresses[address] += 1
            messages = TokenBucket(MESSAGE_RATE, MESSAGE_BURST, now)
            self._streams[connection.stream] = _WatchStream(connection, messages)
            self.endpoint.send(connection, self._welcome())
            self._supply(self.pack_server, connection, now - connection.began, now)

    def supply(self, connection: TlsConnection, rtt: float, now: float) -> bool:
        """Make a console's stream a content channel, if there is content."""
        return self._supply(self.console_pack_server or self.pack_server, connection, rtt, now)

    def _supply(
        self, pack_server: PackServer | None, connection: TlsConnection, rtt: float, now: float
    ) -> bool:
        if pack_server:
            channel = Channel(functools.partial(self.endpoint.write_content, connection), rtt)
            connection.on_content = pack_server.open(connection, channel, now)
        return pack_server is not None

    def _pack_servers(self) -> list[PackServer]:
        return [each for each in (self.pack_server, self.console_pack_server) if each]

    def host(self, path: Path) -> str:
        if isinstance(path, int):
            return self._streams[path].connection.security.host if path in self._streams else ""
        return path[0]

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        if self._streams.pop(connection.stream, None):
            self._addresses[address := source(connection.security.host)] -= 1
            if not self._addresses[address]:
                del self._addresses[address]
        for pack_server in self._pack_servers():
            pack_server.close(connection)

    def carry(self, data: bytes, stream: int) -> None:
        if watcher := self._streams.get(stream):
            self.endpoint.send(watcher.connection, TunnelledDatagram(data))

    def tick(self, now: float) -> None:
        self.admin_server.tick(now)
        for pack_server in self._pack_servers():
            pack_server.tick(now, 0)
        if now - self._swept_at > IDLE_SECONDS:
            for stream in list(self._streams.values()):
                if stream.received == stream.connection.received:
                    self._end(stream.connection, now)
                stream.received = stream.connection.received
            self._swept_at = now

    def reset(self, now: float) -> None:
        for stream in list(self._streams.values()):
            self._end(stream.connection, now)
        self.pack_server = self.console_pack_server = None

    def _end(self, connection: TlsConnection, now: float) -> None:
        farewell = Farewell("the stream is idle, or the broadcast has changed", final=False)
        self.endpoint.disconnect(connection, farewell)
        self.failed(connection, farewell, now)
