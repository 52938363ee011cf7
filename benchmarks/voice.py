"""How far commentary is from its picture after two relays that lose packets. Needs Linux.

    python -m benchmarks.voice [--seconds S] [--delay S] [--loss PERCENT]

A mirror with 16 bots, a master and two relays in a row run in a network namespace of their own,
which drops TCP and UDP packets to and from the relays. A click each second goes into a console's
microphone, and is timed as it comes out of a spectator's mixer. The error is the tick that the
spectator then sees, less the tick that the commentator saw.

Both devices are SDL's disk driver on a pipe, which another process serves at the true rate. The
output pipe holds 23 ms, as a sound card's buffer does, and that is counted. The C library holds as
much again before the pipe, and that is not.
"""

import argparse
import fcntl
import math
import multiprocessing
import os
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.support.processes import temporary_machine
from gameod.broadcast.format.layers import Layers
from gameod.broadcast.format.packets import MAX_DATA, MAX_PACKET
from gameod.broadcast.format.speech import RATE
from gameod.broadcast.viewer.playhead import Playhead
from gameod.connections.commentary import Commentator
from gameod.connections.connection import watch
from gameod.connections.console import ConsoleConnection
from gameod.game import TICK_RATE
from gameod.net.address import Address
from gameod.net.link.congestion_control import IP_HEADERS
from gameod.net.message import encode
from gameod.ui.console.microphone import BLOCK, Microphone
from gameod.ui.spectator.voice import Voice
from gameod.ui.toolkit import sound
from tests.processes import FOREGROUND, SECRET

PORTS = 7471, 7472, 7473
DIRECTOR = "the secret of this benchmark's commentator"
PAGE = 4096
PERIOD = 50_000
"""Samples between clicks, so that they fall at every place in a chunk and in a frame."""


def speak(path, began, until):
    """Each block is written when its last sample has been spoken."""
    click = np.zeros(PERIOD)
    click[:960] = 20_000 * np.sin(np.arange(960) * math.tau * 1000 / RATE)
    with open(path, "wb", buffering=0) as pipe:  # noqa: PTH123
        began.value, at = time.monotonic(), 0
        while not until.is_set():
            time.sleep(max(began.value + (at + BLOCK) / RATE - time.monotonic(), 0))
            pipe.write(click[np.arange(at, at + BLOCK) % PERIOD].astype(np.int16).tobytes())
            at += BLOCK


def listen(path, heard):
    """Each page is read when its first sample is to sound."""
    with open(path, "rb", buffering=0) as pipe:  # noqa: PTH123
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PAGE)
        began, pages = time.monotonic(), []
        while page := pipe.read(PAGE):
            pages.append(page)
            time.sleep(max(began + len(pages) * PAGE / 4 / sound.RATE - time.monotonic(), 0))
    loud = np.flatnonzero(abs(np.frombuffer(b"".join(pages), np.int16)[::2].astype(int)) > 5000)
    onsets = loud[np.diff(loud, prepend=-sound.RATE) > sound.RATE // 20]
    heard.put(began + (onsets - PAGE / 4) / sound.RATE)


def measure(folder, seconds):
    """Runs inside the namespace."""
    microphone_pipe, speaker_pipe = folder / "mouth", folder / "ear"
    os.mkfifo(microphone_pipe), os.mkfifo(speaker_pipe)
    os.environ.update(SDL_AUDIODRIVER="disk", SDL_DISKAUDIODELAY="0")
    os.environ.update(SDL_DISKAUDIOFILEIN=str(microphone_pipe), SDL_DISKAUDIOFILE=str(speaker_pipe))
    began, done, heard = (
        multiprocessing.Value("d"),
        multiprocessing.Event(),
        multiprocessing.Queue(),
    )
    for job, *given in ((speak, microphone_pipe, began, done), (listen, speaker_pipe, heard)):
        multiprocessing.Process(target=job, args=given, daemon=True).start()
    viewer = watch(Address("127.0.0.1", PORTS[-1]), peers=False, multicast=False)
    viewer.seated(90)
    directing = ConsoleConnection(Address("127.0.0.1", PORTS[0]), secret=DIRECTOR, back=math.inf)
    console, spectator = directing.console, viewer.client
    while not console.rolling:
        assert not console.problem, console.problem
        directing.poll(0.01)
    sound.Speaker()
    commentator, voice = Commentator(console, Microphone()), Voice()
    own = Playhead(console.buffer.game, console.buffer.frame_store)
    said, seen, sizes, start = [], [], {}, time.monotonic()
    while (passed := time.monotonic() - start) < seconds + 7:
        directing.poll(1 / 60)
        viewer.poll()
        now, playhead, commentator.muted = time.monotonic(), spectator.playhead(), passed > seconds
        commentator.tick()
        voice.play(playhead.layers, playhead.position, 1)
        own.seek(console.position)
        said.append((now, own.picture().tick))
        seen.append((now, playhead.picture().tick))
        if (layers := playhead.layers(number := int(playhead.position))) and layers.voice:
            sizes[number] = (
                len(encode(Layers(voice=layers.voice))),
                len(playhead.frame_store.frames[number]),
            )
    commentator.source.close(), done.set(), sound.pygame.mixer.quit()
    clicks = began.value + np.arange(1000) * PERIOD / RATE
    clicks = clicks[(clicks > start + 1) & (clicks < start + seconds - 0.3)]
    spoken = np.interp(clicks, *np.transpose(said))
    sounded = np.interp(heard.get(timeout=10), *np.transpose(seen))
    report(spoken, sounded, sizes.values(), spectator.frozen_frames)


def report(spoken, sounded, sizes, frozen):
    errors = np.array([min(sounded - tick, key=abs) for tick in spoken]) * 1000 / TICK_RATE
    found = errors[abs(errors) < 500]
    print(f"clicks heard: {len(found)} of {len(errors)}; frozen frames: {frozen}")
    print(
        f"voice after picture: median {np.median(found):.0f} ms, "
        f"from {found.min():.0f} to {found.max():.0f} (target: within 60)"
    )
    packet = MAX_PACKET - MAX_DATA + IP_HEADERS
    costs = [
        own + packet * (math.ceil(whole / MAX_DATA) - math.ceil((whole - own) / MAX_DATA))
        for own, whole in sizes
    ]
    print(f"voice as aired: {np.mean(costs) * 5 * 8 / 1000:.1f} kbit/s (target: 16)")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--delay", type=int, default=5)
    parser.add_argument("--loss", type=int, default=5)
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.inside:
        measure(args.inside, args.seconds)
        return
    with temporary_machine() as machine:
        ports, chance = f"{PORTS[0]}-{PORTS[-1]}", f"numgen random mod 100 < {args.loss}"
        machine.isolate(
            f"th dport {ports} {chance}",
            f"th sport {ports} th dport != {ports} th dport != 7460 {chance}",
        )
        (machine.folder / "secret").write_text(SECRET)
        (machine.folder / "director").write_text(DIRECTOR)
        secret, rules = ("--secret-file", "secret"), ["round_seconds=20", "match_points=1000000"]
        server = machine.server("--bots", 16, *secret, port=7460, rules=rules)
        role = (
            "--server",
            server.address,
            "--delay",
            args.delay,
            "--director-file=director",
            *secret,
        )
        for port in PORTS:
            where = "--port", port, "--interface", "127.0.0.1", "--state-dir", "state"
            machine.run(*FOREGROUND, "gameod-relay", *where, *role).expect("broadcasting")
            role = "--upstream", f"127.0.0.1:{port}"
        options = "--inside", machine.folder, "--seconds", args.seconds
        environment = {"PYTHONPATH": Path(__file__).resolve().parents[1]}
        inside = machine.run(sys.executable, "-m", "benchmarks.voice", *options, env=environment)
        failed = inside.popen.wait(args.seconds + 120)
        print(inside.err if failed else f"{inside.out}packets dropped: {machine.dropped()}")
        sys.exit(failed)


if __name__ == "__main__":
    main()
