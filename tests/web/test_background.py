"""A tab that is really hidden, whose timers Chromium throttles as it does for a user."""

import time

import pytest

from tests.processes import TAG, until
from tests.web.browsers import BROWSER_PATIENCE, link_of, web_server
from tests.web.devtools import Chromium
from tests.web.screens import native_player

pytestmark = pytest.mark.slow

HIDDEN_SECONDS = 60
THROTTLE_SOON = "--enable-features=IntensiveWakeUpThrottling:grace_period_seconds/10"
"""Or the harshest throttling, of one timer a minute, would begin only after five minutes."""
STATE = "[document.hidden, document.body?.dataset.status]"


def test_a_player_keeps_their_seat_in_a_background_tab(runtime, machine):
    server = web_server(machine)
    native = native_player(machine, server, TAG)
    chromium = Chromium(machine, "--window-size=720,520", THROTTLE_SOON)
    tab = chromium.open(link_of(server, "ada"))
    deadline = time.monotonic() + BROWSER_PATIENCE
    while (state := chromium.evaluate(tab, STATE)) != [False, "playing"]:
        assert time.monotonic() < deadline, (
            state,
            chromium.evaluate(tab, "document.body.innerText"),
        )
        chromium.send("Page.bringToFront", tab)  # Chromium's own first tab may open after this one
        time.sleep(0.5)
    until(lambda: chromium.evaluate(tab, "document.getElementById('door').hidden"))

    chromium.open("about:blank")
    until(lambda: chromium.evaluate(tab, STATE) == [True, "playing"])
    time.sleep(HIDDEN_SECONDS)
    until(lambda: chromium.evaluate(tab, STATE) == [True, "playing"])

    chromium.send("Page.bringToFront", tab)
    until(lambda: chromium.evaluate(tab, STATE) == [False, "playing"])
    chromium.send("Input.dispatchKeyEvent", tab, type="keyDown", code="ArrowLeft", key="ArrowLeft")
    native.expect(r"ada has .*dx=-1,")
    assert "player 'ada' was disconnected: the connection timed out" not in server.out
    assert "player 'ada' has left" not in server.out
