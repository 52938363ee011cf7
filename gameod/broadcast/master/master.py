"""What a master relay does beyond any other: it follows a mirror, and runs the delay buffers."""

import functools
import math
from collections.abc import Callable
from random import Random

from gameod.broadcast.format.packets import SignedPacket, read_programme
from gameod.broadcast.format.recording import Recorder
from gameod.broadcast.format.sealed_pack import seal_pack
from gameod.broadcast.master.delay_buffer import DelayBuffer
from gameod.broadcast.master.mirror_connection import MirrorConnection
from gameod.broadcast.settings import RelaySettings
from gameod.content.delivery.copier import Copier
from gameod.content.pack.file import Pack
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.protocol.mirror_master import MasterWelcome

REPAIR_SECONDS = 1.0
"""A broadcast stays on the air so long after its end, so that its last packets can be repaired."""
MIN_AIR_SECONDS = 6.0
"""Relays and spectators take some seconds to find a new broadcast, and would miss a shorter one."""


class Master:
    """`on_air` is told of the delay buffer that is on the air, and again when that has its pack."""

    def __init__(
        self,
        endpoint: Endpoint,
        settings: RelaySettings,
        random: Random,
        recorder: Recorder | None,
        on_air: Callable[[DelayBuffer, float], None],
    ) -> None:
        self._endpoint = endpoint
        self._settings = settings
        self._random = random
        self._on_air = on_air
        self._recorder = recorder
        self.delay = settings.delay
        self.delay_buffers = [DelayBuffer(self.delay, settings.password, random, endpoint.now)]
        """The first is on the air. Another game, arena or delay is a new broadcast, which waits."""
        self._welcome: MasterWelcome | None = None
        self._began_at, self._ended_at = -math.inf, math.inf
        self._closed = False
        self.mirror_connection = MirrorConnection(
            endpoint, settings, self.delay_buffers[0].frame_cutter, self._welcomed
        )

    @property
    def due(self) -> float:
        """When it must next tick."""
        return math.inf if self._closed else self.delay_buffers[0].due

    def set_delay(self, seconds: float, now: float) -> None:
        """A longer one leaves a pause in the broadcast, and a shorter one makes it hurry."""
        self.delay = seconds
        if self._welcome:
            self._begin_anew(self._welcome, now)
        else:
            self.delay_buffers = [DelayBuffer(seconds, self._settings.password, self._random, now)]
            self.mirror_connection.frame_cutter = self.delay_buffers[0].frame_cutter

    def tick(self, now: float) -> list[SignedPacket]:
        """The packets that air now."""
        if self._closed:  # the buffer has gone to the recording, and must not air early
            return []
        self.mirror_connection.tick(now)
        for buffer in self.delay_buffers:
            buffer.tick(now)
        another_is_due = any(buffer.has_due for buffer in self.delay_buffers[1:])
        if self.delay_buffers[0].has_ended:
            self._ended_at = min(self._ended_at, now)
        free_at = max(self._ended_at + REPAIR_SECONDS, self._began_at + MIN_AIR_SECONDS)
        if another_is_due and now >= free_at:
            del self.delay_buffers[0]
            self._began_at, self._ended_at = now, math.inf
            self._on_air(self.delay_buffers[0], now)
            return []
        return self.delay_buffers[0].air(hurry=another_is_due)

    def close(self) -> None:
        self._closed = True
        self.mirror_connection.close()
        for buffer in self.delay_buffers:
            if buffer.writer:
                buffer.record_the_rest()

    def _welcomed(self, connection: TlsConnection, welcome: MasterWelcome, now: float) -> None:
        self._welcome, scene = welcome, welcome.scene[:16]
        if not self.delay_buffers[0].programme:
            self._announce(self.delay_buffers[0], welcome)
            self._on_air(self.delay_buffers[0], now)
        last = read_programme(self.delay_buffers[-1].programme)
        if (last.game, last.version, last.scene) != (welcome.game, welcome.version, scene):
            self._begin_anew(welcome, now)
        if scene and not self.delay_buffers[-1].pack:
            write = functools.partial(self._endpoint.write_content, connection)
            connection.on_content = Copier(
                scene, write, functools.partial(self._take_pack, scene)
            ).received

    def _begin_anew(self, welcome: MasterWelcome, now: float) -> None:
        buffer = DelayBuffer(self.delay, self._settings.password, self._random, now)
        buffer.continue_from(self.delay_buffers[-1])
        self._announce(buffer, welcome)
        self.delay_buffers.append(buffer)
        self.mirror_connection.frame_cutter = buffer.frame_cutter
        for other in self.delay_buffers:
            if other.pack:
                self._take_pack(read_programme(other.programme).scene, other.pack)

    def _announce(self, buffer: DelayBuffer, welcome: MasterWelcome) -> None:
        title, scene = self._settings.title, welcome.scene[:16]
        buffer.programme = buffer.signer.programme(
            welcome.game, title, self.delay, scene, welcome.version
        )
        if self._recorder:
            buffer.writer = self._recorder.programme(buffer.programme, buffer.signer.lock)
        if make_director := self._settings.director:
            buffer.director = make_director(
                welcome.game, lambda text: self._endpoint.log(text, True), welcome.version
            )

    def _take_pack(self, scene: bytes, pack: Pack) -> None:
        for buffer in self.delay_buffers:
            if buffer.pack or read_programme(buffer.programme).scene != scene:
                continue
            buffer.pack = buffer.public_pack = pack
            if self._settings.password:
                buffer.public_pack = seal_pack(pack, buffer.signer.lock)
            if buffer.writer:
                buffer.writer.pack(buffer.public_pack)
            if buffer is self.delay_buffers[0]:
                self._on_air(buffer, self._endpoint.now)
