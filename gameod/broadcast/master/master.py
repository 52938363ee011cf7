"""What a master relay does beyond any other: it follows a mirror, and runs the delay buffers."""

import functools
import math
from collections.abc import Iterator
from random import Random
from typing import Protocol

from gameod.broadcast.delivery.packet_history import PacketHistory
from gameod.broadcast.format.packets import SignedPacket, Signer, check
from gameod.broadcast.format.recording import Recorder
from gameod.broadcast.format.sealed_pack import seal_pack
from gameod.broadcast.format.standby_protocol import (
    BufferOpened,
    ChunkAired,
    FrameCut,
    JournalEntry,
    KeptPackets,
    NextBuffer,
    PackCopied,
)
from gameod.broadcast.format.subscription_protocol import ChatLine
from gameod.broadcast.master.buffer_recording import BufferRecording
from gameod.broadcast.master.delay_buffer import DelayBuffer
from gameod.broadcast.master.journal import Journal
from gameod.broadcast.master.mirror_connection import MirrorConnection
from gameod.broadcast.master.mixer import Mixer
from gameod.broadcast.settings import RelaySettings
from gameod.content.delivery.copier import Copier, checked_pack
from gameod.content.pack.file import Pack, pack_pieces
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Contact
from gameod.net.message import Malformed
from gameod.protocol.mirror_master import MasterWelcome
from gameod.versions import Version

REPAIR_SECONDS = 1.0
"""A broadcast stays on the air so long after its end, so that its last packets can be repaired."""
MIN_AIR_SECONDS = 6.0
"""Relays and spectators take some seconds to find a new broadcast, and would miss a shorter one."""


class MasterListener(Protocol):
    """The relay that a master airs from."""

    @property
    def history(self) -> PacketHistory: ...

    def went_on_air(self, mixer: Mixer, now: float) -> None:
        """With the mixer's delay buffer, and an empty history."""

    def pack_ready(self, delay_buffer: DelayBuffer) -> None:
        """The delay buffer that is on the air has its pack."""

    def aired(self, packets: list[SignedPacket], now: float) -> None: ...


class Master:
    """From `take_over` on it makes the broadcast. Until then it copies what `follow` is given."""

    def __init__(
        self,
        endpoint: Endpoint,
        settings: RelaySettings,
        random: Random,
        recorder: Recorder | None,
        listener: MasterListener,
    ) -> None:
        self._endpoint = endpoint
        self._settings = settings
        self._random = random
        self._listener = listener
        self._recorder = recorder
        self._recordings: dict[bytes, BufferRecording] = {}
        """By the key of the broadcast."""
        self.delay, self._title = settings.delay, settings.title
        self.delay_buffers: list[DelayBuffer] = []
        """The first is on the air. Another game, arena or delay is a new broadcast, which waits."""
        self.mixer: Mixer | None = None
        self.journal = Journal()
        self.is_active = False
        """Whether it makes the broadcast."""
        self.show_began_at: float | None = None
        """When the first of its broadcasts was opened, here or at the master that it copies."""
        self._named_standby: Contact | None = None
        self._began_at, self._ended_at = -math.inf, math.inf
        self._closed = False
        self.mirror_connection = MirrorConnection(endpoint, settings, self._welcomed)

    @property
    def due(self) -> float:
        """When it must next tick."""
        return self.delay_buffers[0].due if self.is_active and self.delay_buffers else math.inf

    def set_delay(self, seconds: float, now: float) -> None:
        """A longer one leaves a pause in the broadcast, and a shorter one makes it hurry."""
        self.delay = seconds
        if self.delay_buffers:
            last = self.delay_buffers[-1].programme
            self._begin_anew(last.game, last.version, last.scene, now)

    def hear_chat(self, line: ChatLine, now: float) -> None:
        if self.mixer:
            self.mixer.chat_queue.hear(line, self.mixer.delay_buffer.aired, now)

    def tick(self, now: float, may_air: bool) -> None:
        if self._closed:  # the buffer has gone to the recording, and must not air early
            return
        self.mirror_connection.tick(now)
        if self.is_active and self.delay_buffers:
            for buffer in self.delay_buffers:
                buffer.tick(now)
            if may_air:
                self._air(now)

    def close(self, now: float) -> None:
        self._closed, self.is_active = True, False
        self.mirror_connection.close()
        self.journal.release()
        for buffer in self.delay_buffers:
            if recording := self._recordings.get(buffer.programme.key):
                for number, layers in buffer.direct_the_rest(now):
                    recording.layers(number, layers)

    def _air(self, now: float) -> None:
        buffer = self.delay_buffers[0]
        another_is_due = any(other.has_due for other in self.delay_buffers[1:])
        free_at = max(self._ended_at + REPAIR_SECONDS, self._began_at + MIN_AIR_SECONDS)
        if another_is_due and now >= free_at:
            self.journal.add(NextBuffer())
            self._go_to_next_buffer(now)
            return
        for chunk, packets in buffer.air(hurry=another_is_due):
            self.journal.add(chunk, functools.partial(self._publish, buffer, chunk, packets))
        if buffer.end is not None and self._listener.history.newest_chunk + 1 >= buffer.end:
            self._ended_at = min(self._ended_at, now)

    def _publish(self, buffer: DelayBuffer, chunk: ChunkAired, packets: list[SignedPacket]) -> None:
        if recording := self._recordings.get(buffer.programme.key):
            recording.layers(chunk.number, chunk.layers)
        if buffer is self.delay_buffers[0] and not self._closed:
            self._listener.aired(packets, self._endpoint.now)

    def _keep(self, buffer: DelayBuffer, packets: list[SignedPacket]) -> None:
        if buffer is self.delay_buffers[0]:
            for packet in packets:
                self._listener.history.add(packet, self._endpoint.now)

    def _record(self, buffer: DelayBuffer, frame: FrameCut) -> None:
        recording = self._recordings.get(frame.key)
        if recording and (buffer.end is None or frame.number < buffer.end):
            recording.frame(frame)

    # Broadcasts

    def _welcomed(self, connection: TlsConnection, welcome: MasterWelcome, now: float) -> None:
        if not self.is_active:
            return
        scene = welcome.scene[:16]
        last = self.delay_buffers[-1].programme if self.delay_buffers else None
        wanted = welcome.game, welcome.version, scene
        if not last or (last.game, last.version, last.scene) != wanted:
            self._begin_anew(*wanted, now)
        if scene and not self.delay_buffers[-1].pack:
            write = functools.partial(self._endpoint.write_content, connection)
            connection.on_content = Copier(
                scene, write, functools.partial(self._pack_copied, scene)
            ).received

    def _begin_anew(self, game: str, version: Version, scene: bytes, now: float) -> None:
        signer = Signer(self._settings.password, self._random)
        programme = signer.programme(game, self._title, self.delay, scene, version)
        buffer = DelayBuffer(signer, programme, now)
        self._finish_last(buffer, now)
        self.journal.add(buffer.opening())
        self._add(buffer, now)
        self.mirror_connection.frame_cutter = buffer.frame_cutter

    def _finish_last(self, following: DelayBuffer, now: float) -> None:
        if self.delay_buffers:
            self.delay_buffers[-1].finish(now)
            following.continue_from(self.delay_buffers[-1])

    def _add(self, buffer: DelayBuffer, now: float) -> None:
        programme, settings = buffer.programme, self._settings
        self.delay, self._title = programme.delay, programme.title
        if self.show_began_at is None:
            self.show_began_at = now
        if self._recorder and programme.key not in self._recordings:
            self._recordings[programme.key] = BufferRecording(
                self._recorder, programme, settings.password, self._random
            )
        if settings.director:
            buffer.director = settings.director(
                programme.game,
                lambda text: self._endpoint.log(text, warning=True),
                programme.version,
            )
        buffer.on_frame = lambda frame: self.journal.add(
            frame, functools.partial(self._record, buffer, frame)
        )
        self.delay_buffers.append(buffer)
        if len(self.delay_buffers) == 1:
            self._go_on_air(now)
        for other in self.delay_buffers:
            if other.pack:
                self._take_pack(other.programme.scene, other.pack)

    def _go_to_next_buffer(self, now: float) -> None:
        self._recordings.pop(self.delay_buffers.pop(0).programme.key, None)
        self._began_at = now
        self._go_on_air(now)

    def _go_on_air(self, now: float) -> None:
        buffer = self.delay_buffers[0]
        self._ended_at, self._named_standby = math.inf, None
        self.mixer = Mixer(buffer, self.journal.add, now, self._settings.logo)
        self._listener.went_on_air(self.mixer, now)
        if buffer.pack:
            self._listener.pack_ready(buffer)

    def _pack_copied(self, scene: bytes, pack: Pack) -> None:
        """The standby must seal these very bytes, and not another mirror's order of them."""
        self.journal.add(_pack_entry(scene, pack), functools.partial(self._take_pack, scene, pack))

    def _take_pack(self, scene: bytes, pack: Pack) -> None:
        for buffer in self.delay_buffers:
            if buffer.pack or buffer.programme.scene != scene:
                continue
            buffer.pack = buffer.public_pack = pack
            if self._settings.password:
                buffer.public_pack = seal_pack(pack, buffer.signer.lock)
            if recording := self._recordings.get(buffer.programme.key):
                recording.pack(pack)
            if buffer is self.delay_buffers[0] and not self._closed:
                self._listener.pack_ready(buffer)

    # With a standby

    def name_standby(self, contact: Contact) -> None:
        """Sign where the other master is, for the audience. Called on each tick."""
        if not self.delay_buffers or contact == self._named_standby:
            return
        self._named_standby = contact
        buffer, last = self.delay_buffers[0], self._listener.history.standby
        packet = buffer.signer.standby(contact, last.seq + 1 if last else 1)
        self.journal.add(KeptPackets([packet.raw]), functools.partial(self._keep, buffer, [packet]))

    def snapshot(self, now: float) -> Iterator[JournalEntry]:
        """What makes an empty standby a copy of this master, whose journal must hold nothing."""
        for buffer in self.delay_buffers:
            yield buffer.opening()
            yield from buffer.frames(now)
        packs = {each.programme.scene: each.pack for each in self.delay_buffers if each.pack}
        yield from (_pack_entry(scene, pack) for scene, pack in packs.items())
        if self.mixer:
            yield KeptPackets([packet.raw for packet in self._listener.history.everything()])
            yield from self.mixer.snapshot()

    def follow(self, entry: JournalEntry, now: float) -> None:
        """As the standby. Raises Malformed."""
        if isinstance(entry, BufferOpened):
            buffer = DelayBuffer.copy_of(entry, self._settings.password, now)
            self._finish_last(buffer, now)
            self._add(buffer, now)
        elif not self.mixer:
            raise Malformed("a standby must first be sent a broadcast")
        elif isinstance(entry, FrameCut):
            buffer = self._buffer_of(entry.key)
            buffer.take_frame(entry, now)
            self._record(buffer, entry)
        elif isinstance(entry, ChunkAired):
            buffer = self.delay_buffers[0]
            packets = _read_packets(buffer, entry.packets)
            buffer.take_chunk(entry.number, packets[-1])
            self._publish(buffer, entry, packets)
        elif isinstance(entry, KeptPackets):
            buffer = self.delay_buffers[0]
            self._keep(buffer, _read_packets(buffer, entry.packets))
        elif isinstance(entry, PackCopied):
            self._take_pack(entry.scene, checked_pack(entry.file, entry.scene))
        elif not isinstance(entry, NextBuffer):
            self.mixer.add(entry)
        elif len(self.delay_buffers) > 1:
            self._go_to_next_buffer(now)
        else:
            raise Malformed("there is no next broadcast")

    def take_over(self, now: float) -> None:
        """Go on from the last entry that was followed, if there is any."""
        self.is_active = True
        for buffer in self.delay_buffers:
            buffer.take_over(now)
        if self.mixer:
            self.mixer.take_over()
        last = self.delay_buffers[-1].frame_cutter if self.delay_buffers else None
        self.mirror_connection.start_again(last)

    def step_down(self) -> None:
        """Forget the broadcasts. Their recordings go on if the other master sends them again."""
        self.journal.discard()
        keys = [buffer.programme.key for buffer in self.delay_buffers]
        if keys:
            self._recordings = {key: kept for key, kept in self._recordings.items() if key in keys}
        if self.is_active:
            self.mirror_connection.start_again(None)
        self.is_active, self.show_began_at = False, None
        self.delay_buffers, self.mixer = [], None

    def _buffer_of(self, key: bytes) -> DelayBuffer:
        for buffer in self.delay_buffers:
            if buffer.programme.key == key:
                return buffer
        raise Malformed("a frame is not part of a broadcast")


def _pack_entry(scene: bytes, pack: Pack) -> PackCopied:
    return PackCopied(scene, b"".join(pack_pieces(pack)))


def _read_packets(buffer: DelayBuffer, raws: list[bytes]) -> list[SignedPacket]:
    """Raises Malformed."""
    packets = [packet for raw in raws if (packet := check(buffer.programme.key, raw))]
    if len(packets) < len(raws):
        raise Malformed("a packet is not part of the broadcast")
    return packets
