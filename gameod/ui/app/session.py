"""One stay in a room or at a broadcast: its connection, and any servers started for it."""

import time
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.broadcast.viewer.spectator import Spectator
from gameod.client.client import Client
from gameod.client.picture import Status
from gameod.connections.connection import Connection, close_all, connect
from gameod.daemons.friend_mirror import FriendMirror
from gameod.daemons.hosting.pipe import HostReport, SpeedOrder
from gameod.daemons.local import LocalMirrors
from gameod.errors import ServiceError
from gameod.game import Outcome
from gameod.net.address import Address
from gameod.net.text import NAME_LIMIT
from gameod.runtime.variable_speed import VariableSpeedLoop

Source = Connection[Spectator] | RecordingPlayer
RETRY_SECONDS = 2.0
HANDSHAKE_POLL_SECONDS = 0.05
"""A frame that is late waits for nothing, so a handshake would take one step in each slow frame."""
INVITE_SECONDS = 0.5
"""Between two looks at the addresses that a host can be reached at."""
SURVEY_CHUNKS = 150
"""At least so many in a frame, so that a slow machine has its marks soon too."""


class Session:
    """Connects so many `players` with the `options` of `connect`, under numbered names.

    Local servers are started here, and stopped by `close`.
    """

    def __init__(
        self,
        where: Address | LocalMirrors,
        options: Mapping[str, Any],
        invites: Iterable[str] = (),
        players: int = 1,
    ) -> None:
        self._where, self.invites = where, list(invites)
        self.servers = where if isinstance(where, LocalMirrors) else None
        self.mirror: FriendMirror | None = None
        """Set for a guest who agrees to run one. It is started once the player has a seat."""
        self._options = dict(options)
        self._players = players
        self.autopilot = bool(options.get("skill"))
        self._ready_together = players > 1 and self._options.pop("ready", False)
        """Or a round could begin before the last of them has a seat."""
        self._loop: VariableSpeedLoop | None = None
        if self.servers and self.servers.private and not options.get("link"):
            self._loop = VariableSpeedLoop()
            self._options["_make"] = partial(Connection, loop=self._loop)
        self._connections: list[Connection] = []
        self._invites_due = 0.0
        self.invites_copied = 0
        self.links: list[str] = []
        """A host's, for browsers."""
        self.problem = ""
        self.since: float | None = None
        """When it began to connect."""

    @property
    def clients(self) -> list[Client]:
        return [connection.client for connection in self._connections]

    @property
    def client(self) -> Client | None:
        """The first player's."""
        return self._connections[0].client if self._connections else None

    @property
    def hosting(self) -> bool:
        return bool(self.servers and self.servers.options.takes_guests)

    @property
    def report(self) -> HostReport | None:
        """Of the host's server, or of the guest's mirror."""
        own = self.servers or self.mirror
        return own.report if own else None

    @property
    def guests(self) -> list[str]:
        """The names of the people in the room who are not in this window."""
        if not (self.client and (nearby := self.client.nearby)):
            return []
        here = {client.me for client in self.clients}
        others = (player for key, player in sorted(nearby.players.items()) if key not in here)
        return [player.name for player in others if not (player.skill or player.away)]

    @property
    def dependants(self) -> list[str]:
        """The guests whose game would end with this session."""
        outlives_host = self.report and self.report.outlives_host
        return self.guests if self.hosting and not outlives_host else []

    @property
    def alone(self) -> bool:
        return self._loop is not None and not self.guests

    @property
    def speed(self) -> float:
        return self._loop.speed if self._loop else 1

    @property
    def doing(self) -> str:
        if self.client and self.client.status is Status.WAITING:
            return "Waiting for a majority of the mirrors"
        if self.servers and self.servers.options.web:
            return "Starting a server. The first time, preparing it for browsers takes a minute"
        return "Starting a server" if self.servers else f"Joining {self._where}"

    def set_speed(self, speed: float) -> None:
        """Of the server's time and the players' alike. It stays 1 unless they are `alone`."""
        speed = speed if self.alone else 1
        if self._loop and self.servers and speed != self.speed:
            since = time.perf_counter()
            self.servers.order(SpeedOrder(speed, since))
            self._loop.set_speed(speed, since)

    def poll(self, wait: float) -> None:
        try:
            if address := self._address():
                self._connect(address)
            if self.mirror and self.client and self.client.me is not None:
                self._run_mirror(self.mirror)
        except (ServiceError, ValueError) as error:
            self.problem = str(error)
        if self._connections and self.clients[-1].me is None:
            wait = max(wait, HANDSHAKE_POLL_SECONDS)
        for connection in self._connections:
            connection.poll(wait if connection is self._connections[-1] else 0)
            self.problem = self.problem or connection.client.problem or ""
        if not self._connections:
            time.sleep(wait)
        if self.servers and self.hosting and time.perf_counter() > self._invites_due:
            self._invites_due = time.perf_counter() + INVITE_SECONDS
            self.links = self.servers.links()
            if (invites := self.servers.invites()) != self.invites:
                self.invites, self.invites_copied = invites, 0

    def close(self) -> None:
        try:
            self.set_speed(1)
            close_all(self._connections)
        finally:
            if self.servers:
                self.servers.stop()
            if self.mirror:
                self.mirror.stop()

    def _run_mirror(self, mirror: FriendMirror) -> None:
        mirror.start()
        if shortcut := mirror.report.own_mirror:
            for client in self.clients:
                client.add_shortcut(*shortcut)

    def _address(self) -> Address | None:
        if isinstance(self._where, Address):
            return self._where
        self._where.start()
        return self._where.addresses[0] if self._where.ready() else None

    def _connect(self, address: Address) -> None:
        """One after the other, so that they are seated in order."""
        count = len(self._connections)
        if count == 0:
            self.since = time.perf_counter()
            self._connections.append(connect(address, **self._options))
        elif self.clients[-1].me is None:
            return
        elif count < self._players:
            self._connections.append(connect(address, **self._options_of(count + 1)))
        elif self._ready_together:
            self._ready_together = False
            self.clients[0].set_ready(True)  # and the others follow

    def _options_of(self, player: int) -> dict[str, Any]:
        """The first player's content serves them all."""
        first = self._options
        name = f"{first['name'][: NAME_LIMIT - 2].strip()} {player}"
        colour = (first["colour"] + player - 1) % 256
        return {**first, "name": name, "colour": colour, "content": False}


class SpectatorSession:
    """Gives each outcome once to `observer`. Unless it `closes`, a connection stays open."""

    def __init__(
        self, source: Source, observer: Callable[[Outcome], object] = id, closes: bool = True
    ) -> None:
        self.source, self._observer, self._closes = source, observer, closes
        self.invites: list[str] = []
        self.name = ""
        """In the chat, if not the one in the settings."""
        self.since = self._polled = time.perf_counter()

    @property
    def viewing(self) -> Spectator | RecordingPlayer:
        return self.source.client if isinstance(self.source, Connection) else self.source

    @property
    def problem(self) -> str:
        return self.viewing.problem or ""

    @property
    def over(self) -> bool:
        return self.viewing.status is Status.CLOSED

    @property
    def doing(self) -> str:
        if isinstance(self.viewing, Spectator) and self.viewing.status is Status.WAITING:
            return self.viewing.holdup
        return "Tuning in"

    def poll(self, wait: float) -> None:
        if isinstance(self.source, Connection):
            self.source.poll(wait)
        else:
            due = time.perf_counter() + wait
            while self.source.survey(SURVEY_CHUNKS) and time.perf_counter() < due:
                pass
            time.sleep(max(due - time.perf_counter(), 0))
            before, self._polled = self._polled, time.perf_counter()
            self.source.advance(min(self._polled - before, 0.25))
        self._tell()

    def close(self) -> None:
        if isinstance(self.source, RecordingPlayer):
            self.source.leave()
        elif self._closes:
            self.source.close()
        self._tell()

    def _tell(self) -> None:
        for outcome in self.viewing.news():
            self._observer(outcome)


class Kiosk(SpectatorSession):
    """Never ends: it plays a recording again, and replaces a lost connection.

    `reconnect` is given why the last was lost, and may raise ValueError or ServiceError.
    """

    def __init__(
        self,
        source: Source,
        reconnect: Callable[[str], Source],
        observer: Callable[[Outcome], object] = id,
        closes: bool = True,
    ) -> None:
        super().__init__(source, observer, closes)
        self._reconnect, self._why = reconnect, ""
        self._due: float | None = None
        if isinstance(source, RecordingPlayer):
            source.closes = False

    @property
    def problem(self) -> str:
        return super().problem if isinstance(self.source, RecordingPlayer) else ""

    @property
    def over(self) -> bool:
        return False

    @property
    def doing(self) -> str:
        if self._why and self.viewing.status in (Status.CONNECTING, Status.CLOSED):
            return f"{self._why[:1].upper()}{self._why[1:]}. Trying again"
        return super().doing

    def poll(self, wait: float) -> None:
        super().poll(wait)
        source, now = self.source, time.perf_counter()
        if isinstance(source, RecordingPlayer):
            if source.paused:
                source.seek(0)
                source.paused = False
        elif source.client.problem and self._due is None:
            source.close()
            self._why, self._due = source.client.problem, now + RETRY_SECONDS
        elif self._due is not None and now >= self._due:
            try:
                self.source, self._due = self._reconnect(source.client.problem or ""), None
            except (ValueError, ServiceError) as error:
                self._why, self._due = str(error), now + RETRY_SECONDS
