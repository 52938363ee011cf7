"""What a master relay does beyond any other: it follows a mirror, and runs the studios."""

import functools
import math
from collections.abc import Callable
from random import Random

from gameod.broadcast.packets import Packet, read_programme
from gameod.broadcast.recording import Recorder
from gameod.broadcast.sealed_pack import seal_pack
from gameod.broadcast.seat import Seat
from gameod.broadcast.settings import RelaySettings
from gameod.broadcast.studio import Studio
from gameod.content.copier import Copier
from gameod.content.pack import Pack
from gameod.wire.admission import MasterWelcome
from gameod.wire.switchboard import Call, Switchboard

REPAIR_SECONDS = 1.0
"""A broadcast stays on the air so long after its end, so that its last packets can be repaired."""
MIN_AIR_SECONDS = 6.0
"""Relays and spectators take some seconds to find a new broadcast, and would miss a shorter one."""


class Master:
    """`on_air` is told of the studio that is on the air, and again when that has its pack."""

    def __init__(
        self,
        board: Switchboard,
        settings: RelaySettings,
        random: Random,
        recorder: Recorder | None,
        on_air: Callable[[Studio, float], None],
    ) -> None:
        self._board, self._settings, self._random, self._on_air = board, settings, random, on_air
        self._recorder = recorder
        self.delay = settings.delay
        self.studios = [Studio(self.delay, settings.password, random, board.now)]
        """The first is on the air. Another game, arena or delay is a new broadcast, which waits."""
        self._welcome: MasterWelcome | None = None
        self._began_at, self._ended_at = -math.inf, math.inf
        self._closed = False
        self.seat = Seat(board, settings, self.studios[0].cutter, self._seated)

    @property
    def due(self) -> float:
        """When it must next tick."""
        return math.inf if self._closed else self.studios[0].due

    def set_delay(self, seconds: float, now: float) -> None:
        """A longer one leaves a pause in the broadcast, and a shorter one makes it hurry."""
        self.delay = seconds
        if self._welcome:
            self._begin_anew(self._welcome, now)
        else:
            self.studios = [Studio(seconds, self._settings.password, self._random, now)]
            self.seat.cutter = self.studios[0].cutter

    def tick(self, now: float) -> list[Packet]:
        """The packets that air now."""
        if self._closed:  # the buffer has gone to the recording, and must not air early
            return []
        self.seat.tick(now)
        for studio in self.studios:
            studio.tick(now)
        another_is_due = any(studio.has_due for studio in self.studios[1:])
        if self.studios[0].has_ended:
            self._ended_at = min(self._ended_at, now)
        free_at = max(self._ended_at + REPAIR_SECONDS, self._began_at + MIN_AIR_SECONDS)
        if another_is_due and now >= free_at:
            del self.studios[0]
            self._began_at, self._ended_at = now, math.inf
            self._on_air(self.studios[0], now)
            return []
        return self.studios[0].air(hurry=another_is_due)

    def close(self) -> None:
        self._closed = True
        self.seat.close()
        for studio in self.studios:
            if studio.reel:
                studio.record_the_rest()

    def _seated(self, call: Call, welcome: MasterWelcome, now: float) -> None:
        self._welcome, scene = welcome, welcome.scene[:16]
        if not self.studios[0].programme:
            self._announce(self.studios[0], welcome)
            self._on_air(self.studios[0], now)
        last = read_programme(self.studios[-1].programme)
        if (last.game, last.version, last.scene) != (welcome.game, welcome.version, scene):
            self._begin_anew(welcome, now)
        if scene and not self.studios[-1].pack:
            write = functools.partial(self._board.pour, call)
            call.tap = Copier(scene, write, functools.partial(self._take_pack, scene)).received

    def _begin_anew(self, welcome: MasterWelcome, now: float) -> None:
        studio = Studio(self.delay, self._settings.password, self._random, now)
        studio.continue_from(self.studios[-1])
        self._announce(studio, welcome)
        self.studios.append(studio)
        self.seat.cutter = studio.cutter
        for other in self.studios:
            if other.pack:
                self._take_pack(read_programme(other.programme).scene, other.pack)

    def _announce(self, studio: Studio, welcome: MasterWelcome) -> None:
        title, scene = self._settings.title, welcome.scene[:16]
        studio.programme = studio.signer.programme(
            welcome.game, title, self.delay, scene, welcome.version
        )
        if self._recorder:
            studio.reel = self._recorder.programme(studio.programme, studio.signer.lock)
        if hire := self._settings.director:
            studio.director = hire(
                welcome.game, lambda text: self._board.note(text, True), welcome.version
            )

    def _take_pack(self, scene: bytes, pack: Pack) -> None:
        for studio in self.studios:
            if studio.pack or read_programme(studio.programme).scene != scene:
                continue
            studio.pack = studio.public_pack = pack
            if self._settings.password:
                studio.public_pack = seal_pack(pack, studio.signer.lock)
            if studio.reel:
                studio.reel.pack(studio.public_pack)
            if studio is self.studios[0]:
                self._on_air(studio, self._board.now)
