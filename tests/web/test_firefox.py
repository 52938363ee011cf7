"""The installed Firefox plays too. It is driven through Marionette, which is built into it."""

import base64
import json
import shutil
import socket

import pytest

from tests.processes import until
from tests.web.browsers import BROWSER_PATIENCE, link_of, web_server
from tests.web.screens import CLIENTS, native_player, pixels_of, share_of

pytestmark = pytest.mark.slow

ARROW_UP, ENTER = "\ue013", "\ue007"
OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "services.settings.server": "data:,",
    "dom.push.connection.enabled": False,
    "browser.region.network.url": "",
    **dict.fromkeys(
        (
            "app.normandy.enabled",
            "app.update.auto",
            "browser.safebrowsing.malware.enabled",
            "browser.safebrowsing.phishing.enabled",
            "datareporting.policy.dataSubmissionEnabled",
            "extensions.update.enabled",
            "media.gmp-manager.updateEnabled",
            "network.captive-portal-service.enabled",
            "network.connectivity-service.enabled",
            "toolkit.telemetry.enabled",
        ),
        False,
    ),
}


class Marionette:
    """Each message is JSON, after its length and a colon."""

    def __init__(self, connection):
        self._connection, self._stream = connection, connection.makefile("rb")
        self._read()
        self.call("NewSession")

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def call(self, command, **parameters):
        data = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._connection.sendall(b"%d:%s" % (len(data), data))
        _, _, error, result = self._read()
        assert not error, error
        return result.get("value")

    def evaluate(self, expression):
        return self.call("ExecuteScript", script=f"return {expression}", args=[])

    def keys(self, keys, kinds=("keyDown", "keyUp")):
        steps = [{"type": kind, "value": key} for key in keys for kind in kinds]
        self.call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": steps}])

    def picture(self):
        return pixels_of(base64.b64decode(self.call("TakeScreenshot", full=False)), "firefox")


@pytest.fixture
def firefox(machine, runtime):
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on the PATH")
    (profile := machine.folder / "profile").mkdir()
    preferences = {**OFFLINE, "marionette.port": 0}
    lines = [f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in preferences.items()]
    (profile / "user.js").write_text("".join(lines))
    options = "--headless", "--marionette", "--no-remote", "--profile", profile
    size = {"MOZ_HEADLESS_WIDTH": "720", "MOZ_HEADLESS_HEIGHT": "520"}
    process = machine.run(path, *options, env={**size, "HOME": str(profile)})
    port = int(process.expect(r"Listening on port (\d+)")[1])
    with socket.create_connection(("127.0.0.1", port), BROWSER_PATIENCE) as connection:
        yield Marionette(connection)
    process.end()


def test_football_in_firefox(machine, firefox):
    def wait_for(expression):
        text = "document.body.innerText"
        until(lambda: firefox.evaluate(expression), lambda: firefox.evaluate(text))

    game = str(CLIENTS / "football.py")
    server = web_server(machine, game=game)
    native = native_player(machine, server, game)
    firefox.call("Navigate", url=link_of(server, "ada"))
    wait_for("document.body.dataset.status != 'loading'")
    wait_for("document.getElementById('door').hidden")
    firefox.keys(ARROW_UP, kinds=["keyDown"])
    native.expect(r"Steer\(x=0, y=-1")
    firefox.keys(f"thello{ENTER}")
    wait_for("document.getElementById('said').textContent == 'ada: hellonative: heard hello'")
    until(lambda: share_of((36, 116, 64), firefox.picture()) > 0.1)
