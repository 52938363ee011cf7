"""Where people reach a master's broadcast: consoles that have proved the secret."""

import hmac
import math

from attrs import Factory, define

from gameod.broadcast.format.console_protocol import (
    BROADCAST_CHANGED,
    Aired,
    BufferedFrame,
    ConsoleOpening,
    ConsolePosition,
    ContentFollows,
    Notice,
    Speech,
    StandbyIs,
    Undo,
    Withdrawn,
    read_from_console,
)
from gameod.broadcast.format.director_orders import (
    REPLAY_REACH,
    CutTo,
    HandBack,
    ImageOrder,
    Order,
)
from gameod.broadcast.format.images import MAX_IMAGE
from gameod.broadcast.format.layers import Layers
from gameod.broadcast.format.talk_channel import TalkChannel
from gameod.broadcast.master.mixer import Mixer, reach_of
from gameod.broadcast.master.pairing import Pairing
from gameod.broadcast.relay.tls_server import TlsServer
from gameod.broadcast.settings import RelaySettings
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Contact, Farewell
from gameod.net.message import Malformed, Message
from gameod.protocol.master_console import ConsoleHello, Talk, prove_director

MAX_CONSOLES = 8
MAX_BACKLOG = 32 << 20
PREFETCH_BYTES = 96_000
"""Bytes of frames that are queued for a console before they are needed."""
USUAL_RTT = 0.1
TURN_SECONDS = 1.0
"""Another may speak once the commentator has been silent for so long."""
_STANDING_BY = "this master is not the one on the air"


@define(eq=False)
class _ConsoleSession:
    """One connected console."""

    channel: TalkChannel
    next: int | None = None
    """The frame to send, once it has had its opening."""
    supplied: bool = False
    reach: int = 0
    """The furthest chunk that it has been at, or given an order for."""
    given: list[Order] = Factory(list)
    """Its orders that may be still to air."""
    told: tuple[str, float] = "", -math.inf
    standby: Contact | None = None
    """The last that it was told of."""


class ConsoleServer:
    def __init__(self, endpoint: Endpoint, tls_server: TlsServer, settings: RelaySettings) -> None:
        self._endpoint = endpoint
        self._tls_server = tls_server
        self._secret = settings.director_secret
        self.pairing: Pairing | None = None
        if self._secret and not settings.upstream:
            tls_server.console_server = self.admit
        self._mixer: Mixer | None = None
        self._consoles: dict[TlsConnection, _ConsoleSession] = {}
        self._director: _ConsoleSession | None = None
        """Who last gave an order that would otherwise hold for ever."""
        self._speaker: tuple[_ConsoleSession | None, float] = None, -math.inf

    @property
    def _standby(self) -> Contact | None:
        return self.pairing.contact if self.pairing else None

    @property
    def _stands_by(self) -> bool:
        return self.pairing is not None and not self.pairing.master.is_active

    def go_on_air(self, mixer: Mixer, now: float) -> None:
        for connection in list(self._consoles):
            self._end(connection, BROADCAST_CHANGED.reason, now)
        self._mixer, mixer.delay_buffer.mixer = mixer, self._mix

    def tick(self, now: float) -> None:
        for connection, console in list(self._consoles.items()):
            if self._stands_by:
                self._end(connection, _STANDING_BY, now)
                continue
            if self._standby and console.standby != self._standby:
                console.standby = self._standby
                console.channel.send(StandbyIs(self._standby))
            if console.channel.silent(now) or console.channel.backlog > MAX_BACKLOG:
                self._end(connection, "the console is silent, or cannot keep up", now)
                continue
            if self._mixer:
                self._feed(console, self._mixer, 0)
            waits = console.next is not None and not console.supplied
            if waits and self._tls_server.supply(connection, USUAL_RTT, now):
                console.supplied = True
                console.channel.send(ContentFollows())
            console.channel.flush(now)

    # Admission

    def admit(self, connection: TlsConnection, hello: ConsoleHello, now: float) -> None:
        secret, binding = self._secret, connection.security.binding
        if not hmac.compare_digest(hello.proof, prove_director(secret, binding, dialler=True)):
            self._endpoint.disconnect(connection, Farewell("wrong secret"))
        elif self._stands_by:
            others = [self._standby] if self._standby else []
            self._endpoint.disconnect(connection, Farewell(_STANDING_BY, False, others))
        elif len(self._consoles) >= MAX_CONSOLES:
            self._endpoint.disconnect(
                connection, Farewell(f"it has {MAX_CONSOLES} consoles already", False)
            )
        else:
            self._endpoint.admit(connection)
            self._endpoint.send(
                connection, ConsoleHello(prove_director(secret, binding, dialler=False))
            )
            channel = TalkChannel(
                self._endpoint, connection, read_from_console, MAX_IMAGE + 1000, now
            )
            connection.handler, self._consoles[connection] = self, _ConsoleSession(channel)
            self._endpoint.log(f"a console has joined from {connection.security.host}")

    def secured(self, connection: TlsConnection, now: float) -> None:
        """Never called: a console's connection is secured before it is handed over."""

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        """Its orders still air, up to where it had come."""
        console = self._consoles.pop(connection)
        self._tls_server.failed(connection, farewell, now)
        self._endpoint.log(f"the console at {connection.security.host} has left: {farewell.reason}")
        if console is self._director and self._mixer:
            back = HandBack(max(console.reach, self._mixer.delay_buffer.aired))
            self._mixer.add(back)
            self._tell_all(back)

    def _end(self, connection: TlsConnection, reason: str, now: float) -> None:
        self._endpoint.disconnect(connection, farewell := Farewell(reason, final=False))
        self.failed(connection, farewell, now)

    # From consoles

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        console, mixer = self._consoles[connection], self._mixer
        if not isinstance(message, Talk):
            raise Malformed("not a console's message")
        for said in console.channel.hear(message, now):
            if not mixer or console.next is None:
                raise Malformed("a console spoke before it had a picture")
            try:
                if isinstance(said, ConsolePosition):
                    console.reach = max(console.reach, min(said.chunk, mixer.delay_buffer.cut))
                elif isinstance(said, Speech):
                    self._speak(console, mixer, said, now)
                elif isinstance(said, Undo):
                    self._undo(console, mixer)
                else:
                    self._obey(console, mixer, mixer.order(said))
            except ValueError as error:
                if console.told[0] != str(error) or now - console.told[1] > 2:
                    console.told = str(error), now
                    console.channel.send(Notice(str(error)))

    def _speak(self, console: _ConsoleSession, mixer: Mixer, speech: Speech, now: float) -> None:
        if self._speaker[0] is not console and now - self._speaker[1] < TURN_SECONDS:
            raise ValueError("another commentator is speaking")
        self._speaker = console, now
        if not mixer.speak(speech):
            raise ValueError("some speech came too late to air")

    def _obey(self, console: _ConsoleSession, mixer: Mixer, order: Order) -> None:
        console.given = [*_waiting(console, mixer), order]
        console.reach = max(console.reach, reach_of(order))
        if isinstance(order, CutTo | ImageOrder):
            self._director = console
        self._tell_all(order)

    def _undo(self, console: _ConsoleSession, mixer: Mixer) -> None:
        if not (waiting := _waiting(console, mixer)):
            raise ValueError("every order has aired already")
        *console.given, last = waiting
        mixer.add(Withdrawn(last))
        self._tell_all(Withdrawn(last))

    # To consoles

    def _tell_all(self, order: Order | Withdrawn) -> None:
        for console in self._consoles.values():
            if console.next is not None:
                console.channel.send(order)

    def _mix(self, number: int, automatic: Layers) -> Layers:
        assert self._mixer
        layers = self._mixer.mix(number, automatic)
        for console in self._consoles.values():
            self._feed(console, self._mixer, number + 1)
            if console.next is not None:
                console.channel.send(Aired(number, layers))
        return layers

    def _feed(self, console: _ConsoleSession, mixer: Mixer, needed: int) -> None:
        """Frames go at the console's pace, but always before they air and are forgotten."""
        buffer, channel = mixer.delay_buffer, console.channel
        if console.next is None:
            keyframes = buffer.frame_store.keyframes
            usable = range(buffer.aired - REPLAY_REACH, buffer.cut)
            console.next = next((number for number in keyframes if number in usable), None)
            if console.next is None:
                return
            opening = ConsoleOpening(
                programme=buffer.signed_programme,
                first=console.next,
                keyframe=keyframes[console.next],
                aired=buffer.aired,
                cut=buffer.cut,
                depth=buffer.lead,
            )
            channel.send(opening)
            for order in mixer.rundown.orders:
                channel.send(order)
            needed = max(needed, buffer.aired)
        while console.next < (buffer.cut if channel.backlog < PREFETCH_BYTES else needed):
            channel.send(BufferedFrame(buffer.frame_store.frames[console.next]))
            console.next += 1


def _waiting(console: _ConsoleSession, mixer: Mixer) -> list[Order]:
    return [order for order in console.given if order.chunk >= mixer.delay_buffer.aired]
