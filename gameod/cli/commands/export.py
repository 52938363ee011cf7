"""`gameod export`: a recording, as its director showed it, to MP4 or GIF."""

import argparse
import importlib.util
import math
import os
import re
import signal
from contextlib import closing
from pathlib import Path

import pygame
from rich.console import Console
from rich.progress import track

from gameod.atomic_file import replacing
from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.viewer.highlights import Highlight, highlights, with_cards
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.catalog import games_with
from gameod.cli import arguments
from gameod.cli.failure import Failure, exit_on_sigterm
from gameod.cli.recordings import check_playable, open_recording
from gameod.errors import explained, one_line
from gameod.ui.render.displays import Offscreen
from gameod.ui.spectator.film import Film
from gameod.ui.spectator.graphics import clock
from gameod.ui.toolkit.display import SMALLEST

DEFAULTS = {".mp4": ((1280, 720), 30), ".gif": ((640, 360), 15)}
LARGEST = 3840
HIGHLIGHT_SECONDS = 120
GIF_FPS = 50
"""Browsers slow down a GIF that is faster."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recording", type=Path, metavar="RECORDING")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="a .mp4 or a .gif")
    add("--highlights", action="store_true", help="only the decisive moments and their replays")
    about = "of the highlights; default: a quarter of the whole, up to 2:00"
    add("--length", type=_time, metavar="TIME", help=about)
    about = "by the match's clock at the top right: seconds, or as 1:30"
    add("--from", type=_time, default=0, dest="start", metavar="TIME", help=about)
    add("--to", type=_time, default=math.inf, dest="end", metavar="TIME", help="likewise")
    add("--size", type=_size, metavar="WxH", help="default: 1280x720, and 640x360 for a GIF")
    add("--fps", type=arguments.whole_number(1, 60), help="default: 30, and 15 for a GIF")
    add("--no-game-sounds", action="store_true", help="an MP4 with the commentary alone")
    add("--password-file", type=arguments.password_file, dest="password", metavar="FILE")
    arguments.add_game(parser)
    arguments.add_renderer(parser)


def run(args: argparse.Namespace) -> int:
    output, kind = args.output, args.output.suffix.lower()
    if kind not in DEFAULTS:
        raise Failure(f"cannot write {output}: its name must end in .mp4 or .gif")
    if args.length is not None and not args.highlights:
        raise Failure("--length is for --highlights; to cut the whole, give --from and --to")
    if not importlib.util.find_spec("av"):
        raise Failure("export needs PyAV: pip install '.[media]'")
    size, fps = args.size or DEFAULTS[kind][0], args.fps or DEFAULTS[kind][1]
    if kind == ".gif" and fps > GIF_FPS:
        raise Failure(f"a GIF can have at most {GIF_FPS} pictures a second")
    arguments.check_output(output)
    recording = open_recording(args.recording, args.password or "")
    check_playable(recording, args.recording)
    if output.exists() and output.samefile(args.recording):
        raise Failure(f"cannot write {output}: it is the recording")
    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy", SDL_NO_SIGNAL_HANDLERS="1")
    pygame.display.set_mode(SMALLEST)  # a painter may convert its images
    before = exit_on_sigterm()
    try:
        recording_player = RecordingPlayer(recording, games_with(args.game))
        game_sounds = kind == ".mp4" and not args.no_game_sounds
        scenes = _scenes(recording_player, args)
        with closing(Offscreen(size, args.renderer)) as screen:
            film = Film(recording_player, scenes, screen, fps, game_sounds)
            _write(film, output)
    except ValueError as error:
        raise Failure(f"{args.recording}: {error}") from error
    finally:
        signal.signal(signal.SIGTERM, before)
    voice = ", with commentary" if kind == ".mp4" and film.has_voice else ""
    facts = f"{film.length / fps:.1f} s{voice}, {output.stat().st_size / 1e6:.1f} MB"
    print(one_line(f"{output}: {facts}"))
    return 0


def _scenes(recording_player: RecordingPlayer, args: argparse.Namespace) -> list[Highlight]:
    start = recording_player.place_of(args.start)
    end = recording_player.place_of(args.end, first=start)
    if start >= end:
        first, last = (clock(recording_player.clock_at(at)) for at in recording_player.span)
        problem = f"nothing lies between --from and --to; its clock runs from {first} to {last}"
        raise ValueError(recording_player.problem or problem)
    within = range(start, end)
    if not args.highlights:
        return [Highlight(within)]
    wanted = args.length or min(len(within) * CHUNK_SECONDS / 4, HIGHLIGHT_SECONDS)
    if not (scenes := highlights(recording_player, within, wanted / CHUNK_SECONDS + 1e-6)):
        raise ValueError(
            recording_player.problem or "nothing decisive happens there, so no highlights"
        )
    return with_cards(recording_player, scenes, within)


def _write(film: Film, output: Path) -> None:
    import av

    from gameod.ui.spectator.video import write_gif, write_mp4

    write = write_gif if output.suffix.lower() == ".gif" else write_mp4
    console = Console(stderr=True)
    with explained(f"cannot write {output}"), replacing(output) as draft:
        pictures, hidden = write(film, draft.name), not console.is_terminal
        try:
            for _ in track(
                pictures, "Exporting", film.length, console=console, transient=True, disable=hidden
            ):
                pass
        except av.FFmpegError as error:
            raise Failure(f"cannot write {output}: {error.strerror}") from error


def _time(text: str) -> float:
    if not re.fullmatch(r"(\d{1,6}|\d{1,4}(:[0-5]?\d){1,2})(\.\d*)?", text.strip()):
        raise argparse.ArgumentTypeError(f"must be seconds, or a time such as 1:30, not {text!r}")
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(text.split(":"))))


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,5})\s*[xX\u00d7]\s*(\d{1,5})\s*", text)
    width, height = map(int, found.groups()) if found else (0, 0)
    fits = min(width, height) >= SMALLEST[1] and max(width, height) <= LARGEST
    if not fits or width % 2 or height % 2:
        limits = f"two even numbers from {SMALLEST[1] + 1} to {LARGEST}"
        raise argparse.ArgumentTypeError(f"must be {limits}, such as 1280x720, not {text!r}")
    return width, height
