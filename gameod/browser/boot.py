"""The first Python that runs in a browser's worker. sandbox/worker.js calls `main`."""

import gc
import json
import sys
from pathlib import Path
from typing import Any

import gameod
from gameod.browser import absent, cryptography
from gameod.browser.ports import Port


async def main(settings: Any) -> None:
    """`settings` is a JavaScript object, with the ports, the canvases and the manifest."""
    system = Port(settings.system)
    with system.reporting_errors():
        gc.disable()  # importing makes many objects that all stay
        await _start(settings, system)
        gc.freeze()
        gc.enable()
        system.send("started")


async def _start(settings: Any, system: Port) -> None:
    """Each import needs the steps before it."""
    absent.install()
    cryptography.install()
    folder = Path(settings.gameFolder)
    sys.path.append(str(folder))
    gameod.__path__.append(str(folder / "gameod"))  # a shipped game lies there

    from gameod.browser import screen

    await screen.prepare(settings.canvases, [path for path in folder.rglob("*") if path.is_file()])

    from gameod.browser.host import Host
    from gameod.catalog import find_game

    manifest = json.loads(settings.manifest)
    screen.start(Host(settings, manifest, find_game(manifest["reference"]), system))
