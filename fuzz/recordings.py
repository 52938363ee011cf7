"""Recordings: as plain bytes, under the end's hash, and inside signatures and deflate streams."""

import contextlib
import hashlib
import io
import zlib
from random import Random

from fuzz import scenes
from fuzz.audience import Audience
from fuzz.liar import signed_programme
from fuzz.mutation import encode, read
from gameod.broadcast.format.cues import CameraShot, Clip, Cue, Framing
from gameod.broadcast.format.images import name_of, pieces
from gameod.broadcast.format.layers import Layers, Remark
from gameod.broadcast.format.packets import PacketKind, Signer, read_programme
from gameod.broadcast.format.recording import MAGIC, Recorder, read_recording
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.games.brawl import Brawl
from gameod.games.racing import Racing
from gameod.net.message import Malformed

GAMES = {"racing": Racing(), "brawl": Brawl()}
Signed = tuple[bytes, bool, list[tuple[bool, int, bytes, bytes]]]
"""The programme, whether it has an end, and (is a key, chunk, plain bytes, layers)."""
_SHOT = CameraShot(Framing.TWO_SHOT, (1, 2), 10, 20, 300, (5, 5), 1, 0, (40, 3))
LAYERS = (
    Layers(Cue(0, _SHOT, None, "hi", name_of(scenes.PICTURE)), image=pieces(scenes.PICTURE)[0]),
    Layers(),
    Layers(Cue(2, CameraShot(Framing.ZOOM, (1,)), Clip(50, 50)), b"\0\1v", (Remark("a", "b"),)),
)
_HEAD = len(MAGIC) + 2


def _recorded(game, **options):
    file, c = io.BytesIO(), scenes.cluster(game=game, bots=2, **options)
    master = c.relay("m", director=None, recorder=Recorder(file.write))
    c.run(2)
    master.node.close(master.now)
    return file.getvalue()


def seeds():
    for game, options in (None, {}), (Brawl(), {}), (None, {"content": scenes.ARENA}):
        yield (data := _recorded(game, **options))
        yield encode([data[_HEAD : -5 - 32]])
        [recorded] = read_recording(io.BytesIO(data)).broadcasts
        state = recorded.frame_store.state_before(first := min(recorded.frame_store.keyframes))
        entries = [(True, first, encode(state.whole()), b"")]
        for number, each in recorded.frame_store.frames.items():
            entries.append((False, number, encode(state.read(each)), encode(LAYERS[number % 3])))
        programme = Signer("", Random(1)).programme(recorded.programme.game, "", 0, b"")
        for count in (4, len(entries)):
            yield encode([encode(read_programme(programme)), count > 4, entries[:count]])


def _signed(programme, ended, entries):
    file, signer = io.BytesIO(), Signer("", Random(1))
    recorder = Recorder(file.write)
    recorder.programme(signed_programme(signer, programme))
    for key, chunk, plain, layers in entries[:32]:
        data = zlib.compress(plain, 1, -15) + layers
        recorder.packets(
            signer.packets(PacketKind.KEYFRAME if key else PacketKind.CHUNK, chunk % 2**32, data)
        )
    if ended:
        recorder.close()
    return file.getvalue()


def run(data):
    """As `gameod inspect`, and as `gameod watch` with a viewer who goes to and fro."""
    if case := read(data, Signed):
        data = _signed(*case)
    elif case := read(data, tuple[bytes]):
        data = MAGIC + b"\0\1" + case[0] + b"\0\0\0\0\x20" + hashlib.sha256(case[0]).digest()
    try:
        recording = read_recording(io.BytesIO(data))
    except ValueError:
        return False
    with contextlib.suppress(Malformed):
        list(recording.lines())
    recording_player = RecordingPlayer(recording, lambda name: GAMES.get(name, GAMES["racing"]))
    recording_player.closes, audience = False, Audience()
    for seconds in (0.1, 0.5, 1.3, 0.9, 0.2, 9):
        recording_player.seek(seconds)
        recording_player.advance(0.05)
        recording_player.picture()
        recording_player.news()
        with contextlib.suppress(Malformed):
            audience.watch(recording_player.playhead())
    recording_player.leave()
    return recording.seconds > 0
