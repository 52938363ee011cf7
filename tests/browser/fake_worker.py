"""`python fake_worker.py GAME [RECORDING]`: runs the screen as a browser's worker would.

It has the stand-in for pygame, and lacks what a browser lacks. It prints the last state that the
page was sent, and how many calls crossed into JavaScript in each frame.

With `--press KEY` for the recording, it plays on a simulated server and taps that key a few times.
It then prints the camera's height in each frame.
"""

import asyncio
import json
import sys
import time
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import gameod.browser
from gameod.browser import absent

FRAMES = 30


def imitate_a_browser(has_numpy):
    bindings = MagicMock()
    bindings.flat.measure.return_value = "[9, 0, 9, 8, -2, 8, 2]"
    bindings.webgl.beginFrame.return_value = 1
    ffi = MagicMock(JsException=OSError)
    sys.modules.update({"gameod_js": bindings, "js": ffi, "pyodide": ffi, "pyodide.ffi": ffi})
    sys.path.insert(0, str(Path(gameod.browser.__file__).with_name("standins")))
    absent.install()
    finder = sys.meta_path.pop()
    sys.meta_path.insert(0, finder)
    if has_numpy:
        absent.LIBRARIES.remove("numpy")
    return bindings


def start_screen(reference, **more):
    from gameod.browser import screen
    from gameod.catalog import find_game

    asyncio.run(screen.prepare(MagicMock(), []))
    game, handlers, sent, timers = find_game(reference), {}, {}, []
    host = SimpleNamespace(
        game=game,
        game_named=lambda name: game,
        canvases=MagicMock(),
        on=handlers.__setitem__,
        send=lambda kind, /, **fields: sent.update({kind: fields}),
        each_frame=timers.append,
        every=lambda seconds, call: timers.append(call),
        **more,
    )
    screen.start(host)
    return handlers, sent, timers


def press(reference, key):
    from gameod.catalog import find_game
    from gameod.testing import Cluster

    cluster = Cluster(find_game(reference), mirrors=1, rules=["min_players=1"])
    connection = MagicMock(client=cluster.join("a").node)
    cluster.run(5)  # past the countdown, in which the camera comes down
    imitate_a_browser(has_numpy=True)
    handlers, _, timers = start_screen(reference, connect=lambda **options: connection)
    from gameod.drawing import Renderer

    heights = []
    Renderer.draw = lambda self, canvas, content, drawn: heights.append(drawn.camera.position[2])
    handlers["join"](defaultdict(str))
    for frame in range(FRAMES):
        if frame == FRAMES - 5:
            handlers["input"]({"inputs": [["key", key, down] for down in [True, False] * 10]})
        time.sleep(0.02)
        for call in timers:
            call()
    print(json.dumps(heights))


def main(reference, recording=None):
    bindings = imitate_a_browser(has_numpy=bool(recording))
    handlers, sent, timers = start_screen(reference)
    calls = []
    if recording:
        handlers["recording"]({"data": Path(recording).read_bytes(), "password": ""})
        handlers["order"]({"order": "seek", "value": 1})
        handlers["order"]({"order": "watch_statistics"})
        for _ in range(FRAMES):
            time.sleep(0.01)
            bindings.reset_mock()
            for call in timers:
                call()
            calls.append([name for name, *_ in bindings.method_calls])
    print(json.dumps({"calls": calls, "sent": sent}, default=repr))


if __name__ == "__main__":
    if "--press" in sys.argv:
        press(sys.argv[1], sys.argv[3])
    else:
        main(*sys.argv[1:])
