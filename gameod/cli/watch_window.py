"""The window of `gameod watch`, apart so that a headless spectator never loads pygame."""

import argparse
import math
import os
from collections.abc import Callable

from gameod.cli.failure import Failure
from gameod.cli.play import open_app
from gameod.game import Outcome
from gameod.ui.app import App
from gameod.ui.session import Showing, Source


def run(args: argparse.Namespace, source: Source, show: Callable[[Outcome], None]) -> None:
    if args.headless:
        os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    with open_app(lambda: App(args.game or "racing", menus=False, view=args.view or "")) as app:
        app.begin(showing := Showing(source, show, closes=False))
        app.run(args.seconds or math.inf)
        for outcome in showing.viewing.news():
            show(outcome)
        if app.problem or showing.viewing.problem:
            raise Failure(app.problem or showing.viewing.problem)
        if args.screenshot:
            app.window.save_picture(args.screenshot)
