"""Opening a long recording, seeking in it, and the size of a broadcast's frame store.

    python -m benchmarks.seeking [--minutes M] [--keep FILE]

Sixteen bots of the highest skill race on the simulated network, with a master relay that records
and a spectator. Making 30 minutes takes some minutes; `--keep` saves the recording, or uses it if
it is there. Times are CPU time. A seek lasts until the director's picture, which may be a replay,
has been drawn at 1280x720, and is put beside drawing that picture again.
"""

import argparse
import io
import os
import time
from pathlib import Path
from random import Random

os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy", PYGAME_HIDE_SUPPORT_PROMPT="1")

import numpy as np
import pygame

from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.format.recording import Recorder, read_recording
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.games.racing import Racing
from gameod.games.racing.arena import make
from gameod.games.racing.view import RacePainter
from gameod.testing import Cluster
from gameod.ui.render.world import Content
from gameod.ui.spectator.broadcast_picture import BroadcastPicture
from gameod.ui.toolkit.canvas import Canvas

DELAY = 30


def megabytes_a_minute(frame_store):
    return frame_store.size / 1e6 / (len(frame_store.frames) * CHUNK_SECONDS / 60)


def record(minutes):
    file = io.BytesIO()
    cluster = Cluster(Racing(), 1, bots=16, bot_skill=3, content=make())
    cluster.expect_whole(5)
    master = cluster.relay("m", recorder=Recorder(file.write), delay=DELAY)
    spectator = cluster.watch("m").node
    cluster.run(DELAY)
    buffers = []
    for _ in range(2 * minutes):
        cluster.run(30)
        buffers.append(megabytes_a_minute(master.node.master.delay_buffers[-1].frame_store))
    master.node.close(master.now)
    frame_store = spectator.playhead().frame_store
    print(f"master's buffer: {np.mean(buffers):.2f} MB a minute, at most {max(buffers):.2f}")
    print(
        f"spectator's buffer: {megabytes_a_minute(frame_store):.2f} MB a minute, "
        f"{frame_store.size / 1e6:.1f} MB"
    )
    return file.getvalue()


def timed(work, *arguments):
    began = time.process_time()
    result = work(*arguments)
    return 1000 * (time.process_time() - began), result


def show(recording_player, monitor, canvas, seconds):
    recording_player.seek(seconds)
    playhead = recording_player.playhead()
    assert monitor.draw(canvas, playhead, playhead.cue(playhead.position), 1 / 60)


def report(what, times):
    median, high, most = np.percentile(times, (50, 99, 100))
    print(f"{what}: median {median:.1f} ms, 99 % {high:.1f} ms, longest {most:.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--keep", type=Path)
    args = parser.parse_args()
    data = args.keep.read_bytes() if args.keep and args.keep.exists() else record(args.minutes)
    if args.keep:
        args.keep.write_bytes(data)
    opening, recording_player = timed(lambda: RecordingPlayer(read_recording(io.BytesIO(data))))
    unsealed, _ = timed(lambda: RecordingPlayer(read_recording(io.BytesIO(data[:-1]))))
    length = recording_player.span[1]
    print(f"{length / 60:.1f} minutes in {len(data) / 1e6:.1f} MB")
    print(
        f"opening: {opening:.0f} ms; cut short, so that signatures are checked: {unsealed:.0f} ms"
    )
    print(f"finding the marks, between frames: {timed(recording_player.survey)[0]:.0f} ms")
    parts = recording_player, BroadcastPicture(RacePainter(), Content(recording_player.content))
    parts += (Canvas(pygame.display.set_mode((1280, 720))),)
    for _ in range(100):
        show(*parts, 5)
    random = Random(1)
    places = [random.uniform(0, length) for _ in range(300)]
    places += [min(at // 10 * 10 + 9.9, length) for at in places[:100]]  # the farthest from a key
    times = np.array([[timed(show, *parts, at)[0] for _ in range(2)] for at in places])
    report(f"{len(places)} seeks", times[:, 0])
    report("the same pictures again", times[:, 1])
    report("in reverse", [timed(show, *parts, length / 2 - n / 60)[0] for n in range(900)])
    report("at speed 16", [timed(show, *parts, length / 2 + n * 16 / 60)[0] for n in range(300)])


if __name__ == "__main__":
    main()
