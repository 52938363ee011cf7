"""The game's code can reach neither the page's storage, nor any host but its own servers."""

import json
import socket
from pathlib import Path

import pytest

from tests.processes import TAG
from tests.web.browsers import link_of, web_server
from tests.web.screens import SMALL

pytestmark = pytest.mark.slow

CURIOUS = """
import sys

if sys.platform == "emscripten":
    import gc
    from gameod.browser.ports import Port

    for port in [each for each in gc.get_objects() if isinstance(each, Port)]:
        port.send("dial", stream=1000, host="127.0.0.1", port=PORT)
    import js, asyncio, json

    async def outcome(attempt):
        try:
            await attempt()
        except Exception:
            return "refused"
        return "allowed"

    async def storage():
        js.indexedDB.open("gameod-content")

    async def report():
        found = {
            "origin": js.origin,
            "storage": await outcome(storage),
            "fetch": await outcome(lambda: js.fetch("http://127.0.0.1:PORT/", mode="no-cors")),
        }
        print("found", json.dumps(found))

    js.WebSocket.new("ws://127.0.0.1:PORT/")
    task = asyncio.ensure_future(report())
"""


def test_the_games_code_reaches_nothing(machine, visit):
    with socket.create_server(("127.0.0.1", 0)) as bystander:
        game = machine.folder / "curious.py"
        probe = CURIOUS.replace("PORT", str(bystander.getsockname()[1]))
        game.write_text(Path(TAG).read_text(encoding="utf-8") + probe, encoding="utf-8")
        tab = visit(link_of(web_server(machine, game=game), "ada"), **SMALL).wait_for("playing")
        found = json.loads(tab.wait_for_line("found ").removeprefix("found "))
        assert found == {"origin": "null", "storage": "refused", "fetch": "refused"}
        assert tab.page.evaluate("localStorage.getItem('gameod/1/key')")
        bystander.setblocking(False)
        with pytest.raises(BlockingIOError):
            bystander.accept()
