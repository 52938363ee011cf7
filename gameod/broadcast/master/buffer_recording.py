"""A master's recording of one broadcast."""

from random import Random

from gameod.broadcast.format.layers import Layers
from gameod.broadcast.format.packets import Programme, Signer
from gameod.broadcast.format.recording import Recorder
from gameod.broadcast.format.sealed_pack import seal_pack
from gameod.broadcast.format.standby_protocol import FrameCut
from gameod.content.pack.file import Pack


class BufferRecording:
    """It has a salt of its own, since two masters may record one chunk with different layers."""

    def __init__(
        self, recorder: Recorder, programme: Programme, password: str, random: Random
    ) -> None:
        signer = Signer(password, random)
        own = signer.programme(
            programme.game, programme.title, programme.delay, programme.scene, programme.version
        )
        self._writer = recorder.programme(own, signer.lock)
        self._pack_lock = signer.lock if password else None
        self._has_pack = False
        self._next_frame: int | None = None

    def frame(self, frame: FrameCut) -> None:
        """A standby that pairs again is sent frames that it has had."""
        if self._next_frame is not None and frame.number < self._next_frame:
            return
        was_away = self._next_frame not in (None, frame.number)
        if was_away:
            self._writer.keep_next_keyframe()
        if frame.keyframe:
            self._writer.keyframe(frame.number, frame.keyframe)
        self._writer.frame(frame.number, frame.data)
        if frame.has_gap or was_away:
            self._writer.gap()
        self._next_frame = frame.number + 1

    def layers(self, number: int, layers: Layers) -> None:
        """Those of the empty chunks after the match are left out, as their frames are."""
        if self._next_frame is not None and number < self._next_frame:
            self._writer.layers(number, layers)

    def pack(self, pack: Pack) -> None:
        if not self._has_pack:
            self._has_pack = True
            self._writer.pack(seal_pack(pack, self._pack_lock) if self._pack_lock else pack)
