"""What tests of the page share: a native player beside the browser's, and its picture and sound."""

import io
import os
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.processes import until
from tests.web.browsers import BROWSER_PATIENCE, link_of, web_server

CLIENTS = Path(__file__).parents[2] / "clients"
SMALL = {"viewport": {"width": 720, "height": 420}}
PHONE = {"viewport": {"width": 390, "height": 740}, "is_mobile": True, "has_touch": True}
NOTE_SOUNDS = """() => {
    window.sounds = [];
    const start = AudioBufferSourceNode.prototype.start;
    AudioBufferSourceNode.prototype.start = function (...times) {
        const samples = this.buffer.getChannelData(0);
        const rises = samples.filter((value, at) => value > 0 && samples[at - 1] <= 0).length;
        sounds.push({seconds: this.buffer.duration, hertz: rises / this.buffer.duration});
        return start.apply(this, times);
    };
}"""

expect.set_options(timeout=1000 * BROWSER_PATIENCE)


def native_player(machine, server, game, skill=0, password=""):
    """With a `skill`, it plays as a bot does. It answers ada's chat."""
    link_of(server)
    script = Path(__file__).with_name("native_player.py")
    native = machine.run(sys.executable, script, server.address, game, skill, password)
    native.expect("seated")
    return native


def playing(machine, visit, game, *options, rules=(), skill=0, window=SMALL):
    """A tab in which ada sees the match, and the native player."""
    server = web_server(machine, *options, game=game, rules=rules)
    native = native_player(machine, server, game, skill)
    return shown(visit(link_of(server, "ada"), **window)), native


def shown(tab):
    """Waits until the form has given way to the match."""
    tab.page.wait_for_selector("#door[hidden], #problem:not(:empty)", state="attached")
    assert not tab.page.inner_text("#problem"), "\n".join(tab.console)
    return tab


def hold_until(tab, key, native, pattern):
    tab.page.keyboard.down(key)
    native.expect(pattern)
    tab.page.keyboard.up(key)


def picture(tab, name):
    return pixels_of(tab.page.screenshot(), name)


def pixels_of(png, name):
    """As RGB. The file is also kept in the folder that GAMEOD_SCREENSHOTS names, if any."""
    if folder := os.environ.get("GAMEOD_SCREENSHOTS"):
        Path(folder, f"{name}.png").write_bytes(png)
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), int)


def share_of(colour, pixels):
    return (np.abs(pixels - colour).max(2) <= 3).mean()


def wait_for_colour(tab, name, colour, share):
    until(lambda: share_of(colour, picture(tab, name)) > share)


def wait_for_sound(tab, condition):
    """After `NOTE_SOUNDS`. `condition` is JavaScript about `seconds` and `hertz`."""
    check = f"() => sounds.some(({{seconds, hertz}}) => {condition})"
    tab.page.wait_for_function(check, polling=500)


def assert_quiet(tab):
    """Nothing has failed in the page or the worker, and WebGL has refused nothing."""
    marks = "uncaught", "Traceback", "cannot ", "GL_INVALID", "INVALID_", "Content Security"
    assert [line for line in tab.console if any(mark in line for mark in marks)] == []
