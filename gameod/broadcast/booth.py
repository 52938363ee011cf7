"""Where people reach a master's broadcast: consoles that have proved the secret, and the chat."""

import hmac
import math

from attrs import Factory, define

from gameod.broadcast.gate import Gate
from gameod.broadcast.images import MAX_IMAGE
from gameod.broadcast.intercom import (
    Aired,
    Footage,
    Intercom,
    Notice,
    Opening,
    Speech,
    Supply,
    Undo,
    Whereabouts,
    Withdrawn,
    read_from_console,
)
from gameod.broadcast.layers import Layers
from gameod.broadcast.mixer import Mixer
from gameod.broadcast.orders import REPLAY_REACH, HandBack, Order, Overlay, Take, end_of
from gameod.broadcast.settings import RelaySettings
from gameod.broadcast.studio import Studio
from gameod.broadcast.words import Line
from gameod.wire.admission import ConsoleHello, Farewell, Greeting, Talk, prove_director
from gameod.wire.codec import Malformed
from gameod.wire.switchboard import Call, Switchboard

MAX_CONSOLES = 8
MAX_BACKLOG = 32 << 20
FOOTAGE_AHEAD = 96_000
"""Bytes of frames that are queued for a console before they are needed."""
USUAL_RTT = 0.1
TURN_SECONDS = 1.0
"""Another may speak once the commentator has been silent for so long."""
LAST_SHOT = 10
"""The chunks for which the last order of a console that has gone still holds."""


@define(eq=False)
class _Console:
    intercom: Intercom
    next: int | None = None
    """The frame to send, once it has had its opening."""
    supplied: bool = False
    reach: int = 0
    """The furthest chunk that it has been at, or given an order for."""
    given: list[Order] = Factory(list)
    """Its orders that may be still to air."""
    told: tuple[str, float] = "", -math.inf


class Booth:
    def __init__(self, board: Switchboard, gate: Gate, settings: RelaySettings) -> None:
        self._board, self._gate, self._secret = board, gate, settings.director_secret
        if self._secret and not settings.upstream:
            gate.booth = self.admit
        self._mixer: Mixer | None = None
        self._consoles: dict[Call, _Console] = {}
        self._director: _Console | None = None
        """Who last gave an order that would otherwise hold for ever."""
        self._speaker: tuple[_Console | None, float] = None, -math.inf

    def put_on(self, studio: Studio, now: float) -> None:
        for call in list(self._consoles):
            self._end(call, "the broadcast has changed", now)
        self._mixer, studio.mixer = Mixer(studio, now), self._mix

    def remark(self, line: Line, now: float) -> None:
        if self._mixer:
            self._mixer.floor.hear(line, self._mixer.studio.aired, now)

    def tick(self, now: float) -> None:
        for call, console in list(self._consoles.items()):
            if console.intercom.silent(now) or console.intercom.backlog > MAX_BACKLOG:
                self._end(call, "the console is silent, or cannot keep up", now)
                continue
            if self._mixer:
                self._feed(console, self._mixer, 0)
            waits = console.next is not None and not console.supplied
            if waits and self._gate.supply(call, USUAL_RTT, now):
                console.supplied = True
                console.intercom.send(Supply())
            console.intercom.flush(now)

    # Admission

    def admit(self, call: Call, hello: ConsoleHello, now: float) -> None:
        secret, binding = self._secret, call.security.binding
        if not hmac.compare_digest(hello.proof, prove_director(secret, binding, dialler=True)):
            self._board.hang_up(call, Farewell("wrong secret"))
        elif len(self._consoles) >= MAX_CONSOLES:
            self._board.hang_up(call, Farewell(f"it has {MAX_CONSOLES} consoles already", False))
        else:
            self._board.keep(call)
            self._board.say(call, ConsoleHello(prove_director(secret, binding, dialler=False)))
            intercom = Intercom(self._board, call, read_from_console, MAX_IMAGE + 1000, now)
            call.caller, self._consoles[call] = self, _Console(intercom)
            self._board.note(f"a console has joined from {call.security.host}")

    def secured(self, call: Call, now: float) -> None:
        """The gate has seen to that."""

    def failed(self, call: Call, farewell: Farewell, now: float) -> None:
        """Its orders still air, up to where it had come."""
        console = self._consoles.pop(call)
        self._gate.failed(call, farewell, now)
        self._board.note(f"the console at {call.security.host} has left: {farewell.reason}")
        if console is self._director and self._mixer:
            back = HandBack(max(console.reach, self._mixer.studio.aired))
            self._mixer.rundown.add(back)
            self._tell_all(back)

    def _end(self, call: Call, reason: str, now: float) -> None:
        self._board.hang_up(call, farewell := Farewell(reason, final=False))
        self.failed(call, farewell, now)

    # From consoles

    def heard(self, call: Call, message: Greeting, now: float) -> None:
        console, mixer = self._consoles[call], self._mixer
        if not isinstance(message, Talk):
            raise Malformed("not a console's message")
        for said in console.intercom.hear(message, now):
            if not mixer or console.next is None:
                raise Malformed("a console spoke before it had a picture")
            try:
                if isinstance(said, Whereabouts):
                    console.reach = max(console.reach, min(said.chunk, mixer.studio.cut))
                elif isinstance(said, Speech):
                    self._speak(console, mixer, said, now)
                elif isinstance(said, Undo):
                    self._undo(console, mixer)
                else:
                    self._obey(console, mixer, mixer.order(said))
            except ValueError as error:
                if console.told[0] != str(error) or now - console.told[1] > 2:
                    console.told = str(error), now
                    console.intercom.send(Notice(str(error)))

    def _speak(self, console: _Console, mixer: Mixer, speech: Speech, now: float) -> None:
        if self._speaker[0] is not console and now - self._speaker[1] < TURN_SECONDS:
            raise ValueError("another commentator is speaking")
        self._speaker = console, now
        if not mixer.speak(speech.chunk, speech.data):
            raise ValueError("some speech came too late to air")

    def _obey(self, console: _Console, mixer: Mixer, order: Order) -> None:
        console.given = [*_waiting(console, mixer), order]
        console.reach = max(console.reach, end_of(order), order.chunk + LAST_SHOT)
        if isinstance(order, Take | Overlay):
            self._director = console
        self._tell_all(order)

    def _undo(self, console: _Console, mixer: Mixer) -> None:
        if not (waiting := _waiting(console, mixer)):
            raise ValueError("every order has aired already")
        *console.given, last = waiting
        mixer.rundown.remove(last)
        self._tell_all(Withdrawn(last))

    # To consoles

    def _tell_all(self, order: Order | Withdrawn) -> None:
        for console in self._consoles.values():
            if console.next is not None:
                console.intercom.send(order)

    def _mix(self, number: int, automatic: Layers) -> Layers:
        assert self._mixer
        layers = self._mixer.mix(number, automatic)
        for console in self._consoles.values():
            self._feed(console, self._mixer, number + 1)
            if console.next is not None:
                console.intercom.send(Aired(number, layers))
        return layers

    def _feed(self, console: _Console, mixer: Mixer, needed: int) -> None:
        """Frames go at the console's pace, but always before they air and leave the tape."""
        studio, intercom = mixer.studio, console.intercom
        if console.next is None:
            keys = (key for key in studio.tape.keys if key >= studio.aired - REPLAY_REACH)
            if (first := next(keys, None)) is None:
                return
            key, console.next = studio.tape.keys[first], first
            intercom.send(
                Opening(studio.programme, first, key, studio.aired, studio.cut, studio.lead)
            )
            for order in mixer.rundown.orders:
                intercom.send(order)
            needed = max(needed, studio.aired)
        while console.next < (studio.cut if intercom.backlog < FOOTAGE_AHEAD else needed):
            intercom.send(Footage(studio.tape.frames[console.next]))
            console.next += 1


def _waiting(console: _Console, mixer: Mixer) -> list[Order]:
    return [order for order in console.given if order.chunk >= mixer.studio.aired]
