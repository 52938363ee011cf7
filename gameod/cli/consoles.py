"""What `gameod direct` and `gameod commentate` have in common."""

import argparse
import contextlib
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from gameod.broadcast.viewer.console import Console
from gameod.catalog import games_with
from gameod.cli import arguments
from gameod.cli.failure import Failure, exit_on_sigterm, tell
from gameod.client.picture import Status
from gameod.connections.addresses import relay_address
from gameod.connections.commentary import Commentator, SoundFile
from gameod.connections.console import ConsoleConnection
from gameod.connections.opus import require
from gameod.connections.slides import read_slide
from gameod.net.message import Malformed
from gameod.runtime.arguments import secret_file
from gameod.ui.console.loop import ConsoleLoop
from gameod.ui.console.microphone import Microphone
from gameod.ui.render.displays import display_for
from gameod.ui.toolkit.settings import SettingsFile
from gameod.ui.toolkit.window import Window


def add_arguments(parser: argparse.ArgumentParser, microphone: str) -> None:
    add, source = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("address", type=relay_address, metavar="ADDRESS", help="the master relay")
    about = "the secret that the master was given"
    add("--director-file", type=secret_file, required=True, metavar="FILE", help=about)
    source("--sound", type=Path, metavar="FILE", help="speak from a sound file")
    source("--microphone", nargs="?", const="", metavar="NAME", help=microphone)
    arguments.add_game(parser)
    add("--seconds", type=arguments.positive_number, metavar="S", help="end after so long")
    add("--screenshot", type=Path, metavar="PNG", help="save the last frame")
    arguments.add_renderer(parser)


def run(
    args: argparse.Namespace, directing: bool, images: Sequence[Path] = (), headless: bool = False
) -> int:
    arguments.check_output(args.screenshot)
    exit_on_sigterm()
    slides = [(path.name, read_slide(path)) for path in images]
    try:
        with contextlib.ExitStack() as stack:
            _run(args, stack, directing, slides, headless)
    except (ValueError, Malformed) as error:
        raise Failure(str(error)) from error
    return 0


def _run(
    args: argparse.Namespace,
    stack: contextlib.ExitStack,
    directing: bool,
    slides: list[tuple[str, bytes]],
    headless: bool,
) -> None:
    speaks = args.sound or args.microphone is not None
    if speaks:
        require()
    file = SoundFile(args.sound) if args.sound else None
    connection = ConsoleConnection(
        args.address,
        secret=args.director_file,
        back=10 if directing else math.inf,
        games=games_with(args.game),
        content=not headless,
    )
    console = stack.enter_context(contextlib.closing(connection)).console
    end = time.monotonic() + (args.seconds or math.inf)
    _until(
        console, end, lambda: console.status is not Status.CONNECTING, lambda: connection.poll(0.01)
    )
    window = None
    if not headless:
        window = Window(SettingsFile().settings, display=display_for(args.renderer))
        stack.callback(window.close)
    commentator = Commentator(console, file or Microphone(args.microphone)) if speaks else None
    if commentator:
        stack.callback(commentator.source.close)
        stack.callback(commentator.commentary.pause)
    if window:
        loop = ConsoleLoop(connection, window, directing, commentator, slides)
        _until(console, end, lambda: not loop.running, loop.step)
        if args.screenshot:
            window.save_picture(args.screenshot)
    elif commentator:
        _until(
            console, end, lambda: commentator.source.ended, lambda: _speak(connection, commentator)
        )
    if console.status is Status.CONNECTING:
        raise Failure(f"no answer came from {args.address} before the run ended")


def _speak(connection: ConsoleConnection, commentator: Commentator) -> None:
    connection.poll(0.02)
    commentator.tick()
    while connection.console.notices:
        tell(connection.console.notices.popleft())


def _until(
    console: Console, end: float, done: Callable[[], bool], step: Callable[[], None]
) -> None:
    while not (console.problem or done()) and time.monotonic() < end:
        step()
    if console.problem:
        raise Failure(console.problem)
