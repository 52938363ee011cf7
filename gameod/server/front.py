"""What answers at the address of a server that has workers. It runs no room and no game's code."""

from collections.abc import Callable
from random import Random

from gameod.net.endpoint import EndpointNode, TlsConnection
from gameod.net.handshake import Farewell, Ping
from gameod.net.message import Message
from gameod.protocol.admin import PATIENCE, AdminServer, Answer, Pending
from gameod.protocol.handshake import new_endpoint
from gameod.protocol.mirror_master import MasterHello
from gameod.protocol.mirror_mirror import MirrorHello
from gameod.protocol.mirror_player import PlayerHello
from gameod.protocol.operator_daemon import AdminHello
from gameod.server.placement import Placement
from gameod.server.settings import ServerSettings

TICK_SECONDS = 0.1
ADMIN_PATIENCE = PATIENCE + 3
"""Longer than a worker's, whose own word on a command that is overdue says more."""


class Front(EndpointNode):
    """Redirects each player and master relay to its room's worker, and hears the operator."""

    def __init__(
        self,
        settings: ServerSettings,
        placement: Placement,
        execute: Callable[[AdminHello], Answer | Pending],
        random: Random,
        now: float,
    ) -> None:
        super().__init__(new_endpoint(self._run, _Admission(self._answer), random, now))
        self._settings, self._placement = settings, placement
        self._admin_server = AdminServer(
            self._endpoint, settings.admin_secret, execute, patience=ADMIN_PATIENCE
        )

    def _run(self, now: float) -> float:
        self._admin_server.tick(now)
        return now + TICK_SECONDS

    def _answer(self, connection: TlsConnection, message: Message, now: float) -> None:
        if isinstance(message, Ping):
            self._endpoint.send(connection, message)
        elif isinstance(message, AdminHello):
            self._admin_server.hear(connection, message, now)
        elif isinstance(message, MirrorHello):
            reason = "different settings: mirrors must have the same --workers"
            self._endpoint.warn(f"refused a mirror at {connection.security.host}: {reason}", now)
            self._endpoint.disconnect(connection, Farewell(reason))
        else:
            self._endpoint.disconnect(connection, self._farewell(message))

    def _farewell(self, message: Message) -> Farewell | None:
        settings, placement = self._settings, self._placement
        if isinstance(message, PlayerHello | MasterHello):
            return placement.redirect(
                message.room, settings.name, settings.fingerprint, at_port=placement.front_port
            )
        return Farewell("this is a game server: join it with `gameod play`")


class _Admission:
    """The front keeps nothing for a stream, and only answers what comes on it."""

    def __init__(self, answer: Callable[[TlsConnection, Message, float], None]) -> None:
        self._answer = answer

    def secured(self, connection: TlsConnection, now: float) -> None:
        """Whoever dialled speaks first."""

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        self._answer(connection, message, now)

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        """There is nothing to forget."""
