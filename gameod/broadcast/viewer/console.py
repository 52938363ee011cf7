"""A director's or a commentator's place in a master relay's delay buffer, as a `Node`."""

import functools
import hmac
import math
from collections import deque
from collections.abc import Callable, MutableMapping
from random import Random
from types import SimpleNamespace
from typing import Any

from gameod.broadcast.delivery.packet_history import BEHIND_SECONDS
from gameod.broadcast.format.console_protocol import (
    BROADCAST_CHANGED,
    Aired,
    BufferedFrame,
    ConsoleOpening,
    ConsolePosition,
    ContentFollows,
    FromConsole,
    Notice,
    Speech,
    StandbyIs,
    ToConsole,
    Undo,
    Withdrawn,
    read_to_console,
)
from gameod.broadcast.format.director_orders import Order, checked
from gameod.broadcast.format.frames import CHUNK_SECONDS, MAX_FRAME_BYTES
from gameod.broadcast.format.packets import read_programme
from gameod.broadcast.format.talk_channel import TalkChannel
from gameod.broadcast.viewer.console_buffer import ConsoleBuffer
from gameod.catalog import installed_game
from gameod.client.picture import Status
from gameod.content.delivery.library import Library
from gameod.game import AnyGame
from gameod.net.address import Address
from gameod.net.dialler import Backoff, ForwardingDialler
from gameod.net.endpoint import EndpointNode, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.message import Malformed, Message
from gameod.net.text import printable
from gameod.protocol.handshake import new_endpoint
from gameod.protocol.master_console import ConsoleHello, Talk, prove_director
from gameod.versions import check_version

REDIAL = Backoff(1.0)
TICK_SECONDS, GIVE_UP_SECONDS = 0.05, 60.0
MARGIN = 1
"""The chunks by which it keeps behind the newest frame, so that its picture is smooth."""
SLACK = 5
"""The chunks by which frames may be late before it gives no more orders or speech."""


class Console(EndpointNode):
    """It stands `back` seconds behind the newest frame, but never behind what is airing."""

    def __init__(
        self,
        address: Address,
        now: float,
        *,
        secret: str,
        random: Random,
        back: float = 10,
        games: Callable[[str], AnyGame] = installed_game,
        known: MutableMapping[str, str] | None = None,
        content: Library | None = None,
    ) -> None:
        super().__init__(new_endpoint(self._run, None, random, now))
        self.address, self.content = address, content
        self.status = Status.CONNECTING
        """WAITING until there is a picture, and MOVING while the relay is lost."""
        self.problem: str | None = None
        self.buffer: ConsoleBuffer | None = None
        self.notices: deque[str] = deque(maxlen=16)
        """What the master has refused. Take them from the left."""
        self._secret, self._games = secret, games
        self._back = max(back / CHUNK_SECONDS, MARGIN)
        self._channel: TalkChannel | None = None
        self._heard_at = now
        self._reported = -1
        self._other_master: Address | None = None
        handler: Any = SimpleNamespace(  # apart, since a node has a `secured` of its own
            secured=self._greet, message_received=self._hear, failed=self._lose
        )
        self._dialler = ForwardingDialler(
            self._endpoint, address, {} if known is None else known, REDIAL
        )
        self._dialler.handler = handler

    @property
    def position(self) -> float:
        """Its place. It stands at the first frame until the time for that has come."""
        return max(self._behind_newest(self._held_back), self.buffer.first if self.buffer else 0)

    @property
    def newest(self) -> float:
        """The position that is entering the buffer."""
        return self._behind_newest(0)

    @property
    def airing(self) -> float:
        """The position that is leaving the master."""
        return self._behind_newest(self.buffer.depth if self.buffer else 0)

    @property
    def audience(self) -> float:
        """The position that spectators see."""
        return self.airing - BEHIND_SECONDS / CHUNK_SECONDS

    @property
    def ahead(self) -> float:
        """The seconds by which it sees the match before the audience."""
        return (self.position - self.audience) * CHUNK_SECONDS

    @property
    def rolling(self) -> bool:
        """Whether its picture moves, and it can give orders and speak."""
        if not (self._channel and (buffer := self.buffer) and buffer.timed):
            return False
        return buffer.first < self.position < buffer.cut + SLACK

    def move(self, seconds: float) -> None:
        """Go further ahead of the audience or, by a negative time, nearer to it."""
        back = self.newest - self.position - seconds / CHUNK_SECONDS
        self._back = max(back, MARGIN)

    def order(self, order: Order) -> None:
        """Raises ValueError with a line for the user."""
        self._send(checked(order))

    def undo(self) -> None:
        """Withdraw its last order that has yet to air. Raises ValueError as `order` does."""
        self._send(Undo())

    def speak(self, chunk: int, speech: bytes) -> None:
        if self.rolling:
            self._send(Speech(chunk, speech))

    def leave(self) -> None:
        self._dialler.disconnect(Farewell("it was closed"))
        self._channel, self.status = None, Status.CLOSED

    def _send(self, message: FromConsole) -> None:
        if not (self._channel and self.rolling):
            raise ValueError("there is no picture to direct yet")
        self._channel.send(message)
        self._channel.flush(self._endpoint.now)

    @property
    def _held_back(self) -> float:
        return min(self._back, self.buffer.depth + MARGIN if self.buffer else MARGIN)

    def _behind_newest(self, chunks: float) -> float:
        return (
            self.buffer.clock.time(self._endpoint.now) / CHUNK_SECONDS - chunks
            if self.buffer
            else 0
        )

    def _run(self, now: float) -> float:
        connection = self._dialler.connection
        if connection and self._channel and self._channel.silent(now):
            self._dialler.failed(connection, Farewell("it has gone silent", final=False), now)
        if self.status is not Status.CLOSED:
            self._dialler.dial(now)
        if self.buffer and self._channel:
            self.buffer.tick(now)
            self.status = Status.PLAYING if self.rolling else Status.WAITING
            if self.rolling and self._reported != (chunk := math.floor(self.position)):
                self._reported = chunk
                self._channel.send(ConsolePosition(chunk))
        if self._channel:
            self._channel.flush(now)
        if self.content:
            self.content.flush(now)
        return now + TICK_SECONDS

    def _greet(self, connection: TlsConnection, now: float) -> None:
        proof = prove_director(self._secret, connection.security.binding, dialler=True)
        self._endpoint.send(connection, ConsoleHello(proof))

    def _hear(self, connection: TlsConnection, message: Message, now: float) -> None:
        if isinstance(message, Talk) and self._channel:
            self._heard_at = now
            try:
                for said in self._channel.hear(message, now):
                    self._take(said, connection, now)
            except ValueError as error:
                self._dialler.failed(connection, Farewell(str(error)), now)
        elif not isinstance(message, ConsoleHello) or self._channel:
            raise Malformed("not a master relay's answer")
        elif hmac.compare_digest(
            message.proof, prove_director(self._secret, connection.security.binding, dialler=False)
        ):
            self._endpoint.admit(connection)
            self._channel = TalkChannel(
                self._endpoint, connection, read_to_console, MAX_FRAME_BYTES, now
            )
            self.buffer, self.status, self._heard_at = None, Status.WAITING, now
        else:
            self._dialler.failed(connection, Farewell("it does not know the secret"), now)

    def _take(self, said: ToConsole, connection: TlsConnection, now: float) -> None:
        if isinstance(said, ConsoleOpening):
            programme = read_programme(said.programme)
            game = self._games(programme.game)
            check_version(game, programme.game, programme.version, "the broadcast")
            self.buffer = ConsoleBuffer(said, game, programme, now)
            if self.content and not programme.scene:
                self.content.setting, self.content.things = None, {}
                self.content.attach(None, begun=True)
        elif isinstance(said, StandbyIs):
            self._other_master = said.contact.address(self._dialler.address)
        elif not self.buffer:
            raise Malformed("a console must first be sent an opening")
        elif isinstance(said, BufferedFrame):
            self.buffer.add(said.data, now)
            self.buffer.tick(now)
        elif isinstance(said, Aired):
            self.buffer.add_aired(said)
        elif isinstance(said, Notice):
            self.notices.append(printable(said.text))
        elif isinstance(said, Withdrawn):
            self.buffer.rundown.remove(said.order)
        elif not isinstance(said, ContentFollows):
            self.buffer.rundown.add(said)
        elif self.content:
            self.content.attach(
                functools.partial(self._endpoint.write_content, connection), begun=False
            )
            connection.on_content = self.content.received

    def _lose(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        never = self.status is Status.CONNECTING and not farewell.mirrors
        self._channel = None
        for contact in farewell.mirrors[:1]:
            self._other_master = contact.address(self._dialler.address)
        is_refused = farewell.final and self._dialler.address == self.address
        if self._other_master and farewell != BROADCAST_CHANGED:
            self._dialler.address, self._other_master = self._other_master, self._dialler.address
        if is_refused or never or now - self._heard_at > GIVE_UP_SECONDS:
            stranger = never and farewell.reason.startswith("bad input")
            reason = "it is not a master relay" if stranger else farewell.reason
            self.problem = printable(f"cannot join {self.address}: {reason}")
            self.status = Status.CLOSED
        elif self.status is not Status.CONNECTING:
            self.status = Status.MOVING
