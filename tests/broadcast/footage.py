"""One short race as frames, for tests to lay cues, voice and pictures over."""

import functools
import io
from random import Random

from gameod.broadcast.format.frames import FrameState, with_layers
from gameod.broadcast.format.layers import NO_LAYERS
from gameod.broadcast.format.packets import PacketKind, Signer
from gameod.broadcast.format.recording import Recorder, read_recording
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from tests.broadcast.shows import public_log, show


@functools.cache
def race():
    """Its frames, with the automatic director's cues, and the match log."""
    file = io.BytesIO()
    c = show(warm=16, recorder=Recorder(file.write))
    c.master.node.close(c.master.now)
    return read_recording(io.BytesIO(file.getvalue())).broadcasts[0].frame_store, public_log(c, "a")


def recording(layers=None, chunks=range(75), key_every=10):
    """The bytes of a recording of that race, with these layers by chunk, and no others."""
    frame_store, file, signer = race()[0], io.BytesIO(), Signer("", Random(1))
    recorder, reader, writer = Recorder(file.write), frame_store.state_before(0), FrameState()
    recorder.programme(signer.programme("racing", "Final", 0, b""))
    for number in range(chunks.stop):
        key, frame = writer.keyframe(), writer.write(reader.read(frame_store.frames[number]))
        if number in chunks:
            if number % key_every == 0:
                recorder.packets(signer.packets(PacketKind.KEYFRAME, number, key))
            chunk = with_layers(frame, (layers or {}).get(number, NO_LAYERS))
            recorder.packets(signer.packets(PacketKind.CHUNK, number, chunk))
    recorder.close()
    return file.getvalue()


def recording_player(data=None):
    return RecordingPlayer(read_recording(io.BytesIO(data or recording())))


def first_crash():
    """Its mark, at a position."""
    playhead = recording_player().playhead()
    return next(mark for mark in playhead.marks(8, 70) if mark.outcome.type == "crash")
