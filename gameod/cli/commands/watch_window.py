"""The window of `gameod watch`, apart so that a headless spectator never loads pygame."""

import argparse
import math
import os
from collections.abc import Callable

from gameod.cli.commands.play import open_app
from gameod.cli.failure import Failure
from gameod.game import Outcome
from gameod.ui.app.session import Kiosk, Source, SpectatorSession


def run(
    args: argparse.Namespace,
    source: Source,
    reconnect: Callable[[str], Source],
    show: Callable[[Outcome], None],
) -> None:
    """A kiosk calls `reconnect` for another source. The caller closes the last."""
    if args.headless:
        os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    options = {"menus": False, "view": args.view or "", "kiosk": args.kiosk}
    with open_app(args.game or "racing", renderer=args.renderer, **options) as app:
        session = (
            Kiosk(source, reconnect, show, False)
            if args.kiosk
            else SpectatorSession(source, show, False)
        )
        session.name = args.name or ""
        app.begin(session)
        app.run(args.seconds or math.inf)
        if problem := app.problem or session.problem:
            raise Failure(problem)
        if args.screenshot:
            app.window.save_picture(args.screenshot)
