"""The page round a game: its form, chat, gamepad, phone layout and the files that a game brings."""

import re
import wave

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.processes import TAG, until
from tests.web.browsers import link_of, web_server
from tests.web.screens import (
    CLIENTS,
    NOTE_SOUNDS,
    PHONE,
    SMALL,
    assert_quiet,
    hold_until,
    native_player,
    picture,
    playing,
    share_of,
    shown,
    wait_for_colour,
    wait_for_sound,
)

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
PLUG_IN_A_GAMEPAD = """() => {
    const buttons = Array.from({length: 17}, () => ({pressed: false, value: 0}));
    navigator.getGamepads = () => [null, {axes: [1, 0, 0, 0], buttons}];
    dispatchEvent(new Event("gamepadconnected"));
}"""


def test_tag_from_the_form_to_a_lost_server(machine, visit):
    (machine.folder / "password").write_text("open sesame")
    server = web_server(machine, "--password-file", "password")
    native = native_player(machine, server, TAG, password="open sesame")
    tab = visit(link_of(server), **SMALL)
    page = tab.page
    page.get_by_label("Name").fill("ada")
    page.locator("#password").fill("wrong")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#problem")).to_contain_text("password")
    picture(tab, "refused")
    page.locator("#password").fill("open sesame")
    page.keyboard.press("Enter")
    shown(tab)
    expect(page.locator("#scores .name")).to_have_count(2)
    hold_until(tab, "ArrowUp", native, "dx=0, dy=-1")
    wait_for_colour(tab, "tag", (16, 26, 56), share=0.3)

    page.keyboard.press("t")
    page.keyboard.type(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#said li")).to_have_text([f"ada: {MARKUP}", f"native: heard {MARKUP}"])
    assert page.locator("img").count() == 0
    assert "dx=-1" not in native.out, "the A that was typed has steered"

    page.evaluate(PLUG_IN_A_GAMEPAD)
    native.expect("dx=1, dy=0")
    page.get_by_role("button", name="Full screen").click()
    page.wait_for_selector("html:fullscreen")

    server.popen.kill()
    expect(page.locator("#banner")).to_contain_text("Lost the server")
    expect(page.locator("#problem")).to_have_text(re.compile(r"\w+ \w+ \w+"))
    picture(tab, "lost")
    assert_quiet(tab)


def test_a_phone_gets_touch_controls_that_fit(machine, visit):
    tab, native = playing(machine, visit, str(CLIENTS / "football.py"), window=PHONE)
    page = tab.page
    expect(page.locator("#touch button")).to_have_text(["Kick"])
    stage, stick, kick = (
        page.locator(name).bounding_box() for name in ("#stage", ".stick", "#touch button")
    )
    for box in stick, kick:
        assert stage["y"] + stage["height"] <= box["y"] <= 740 - box["height"]
        assert 0 <= box["x"] <= 390 - box["width"]
    fingers = [
        {"id": 1, "x": stick["x"] + 8, "y": stick["y"] + stick["height"] / 2},
        {"id": 2, "x": kick["x"] + 30, "y": kick["y"] + 30},
    ]
    touch = page.context.new_cdp_session(page)
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": fingers})
    native.expect(r"x=-1, y=0, kick=True")
    wait_for_colour(tab, "phone", (36, 116, 64), share=0.05)
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    native.expect(r"(?s)kick=True.*x=0, y=0, kick=False")
    page.set_viewport_size({"width": 740, "height": 360})
    until(lambda: share_of((7, 8, 22), picture(tab, "phone-sideways")[100:200, :90]) == 1)
    wait_for_colour(tab, "phone-sideways", (36, 116, 64), share=0.12)
    assert_quiet(tab)


WORDS = """
from pathlib import Path
from typing import Literal

import pygame
from attrs import define, frozen

from gameod.game import Simulation
from gameod.sketch import Sketch

HERE = Path(__file__).parent
BADGE = pygame.image.load(HERE / "badge.png")


@frozen
class Input:
    pass


@frozen
class Word:
    text: str


@frozen
class Choices:
    side: Literal["north", "south"] = "north"


@define
class World:
    side: str = ""


class Words(Simulation[World, Input]):
    action_type = Word
    choices_type = Choices

    def start(self, rules, seed):
        return World()

    def step(self, world, step):
        for choices in step.choices.values():
            world.side = choices.side
        for player, word in step.actions:
            step.outcome("word", [player], text=f"{world.side} says {word.text}")


class WordsSketch(Sketch):
    def __init__(self):
        self.badge = pygame.transform.scale(BADGE.convert_alpha(), (400, 300))
        self.ping = pygame.mixer.Sound(HERE / "ping.wav")
        self.font = pygame.font.SysFont("Courier New", 60)

    def typing(self, scene):
        return True

    def actions(self, keys):
        if keys.line == "oops":
            pygame.surfarray.array3d(self.badge)
        return [Word(keys.line)] if keys.line else []

    def draw(self, screen, scene):
        screen.fill("navy")
        screen.blit(self.badge, (200, 100))
        screen.blit(self.font.render(scene.line, True, self.badge.get_at((1, 1))), (200, 450))
        if scene.outcomes:
            self.ping.play()

    def news(self, outcome):
        return outcome.details["text"]
"""


def test_a_game_with_files_choices_typing_and_a_fault(machine, visit):
    (machine.folder / "words.py").write_text(WORDS)
    Image.new("RGB", (8, 6), (250, 120, 10)).save(machine.folder / "badge.png")
    with wave.open(str(machine.folder / "ping.wav"), "wb") as ping:
        ping.setparams((1, 2, 8000, 0, "NONE", ""))
        ping.writeframes((9000 * np.sin(np.arange(2000) * np.pi / 8)).astype("<i2").tobytes())
    tab = visit(link_of(web_server(machine, game="words.py")), **SMALL)
    page = tab.page
    page.evaluate(NOTE_SOUNDS)
    page.get_by_label("Name").fill("ada")
    page.get_by_label("Side").select_option("south")
    page.get_by_role("button", name="Play").click()
    shown(tab)
    page.wait_for_selector("#line-form:not([hidden])", state="attached")
    page.keyboard.type("tea timx")
    page.keyboard.press("Backspace")
    page.keyboard.type("e")
    assert share_of((250, 120, 10), picture(tab, "words")) > 0.1
    page.keyboard.press("Enter")
    expect(page.locator("#news")).to_have_text("south says tea time")
    wait_for_sound(tab, "Math.abs(hertz - 500) < 20 && Math.abs(seconds - 0.25) < 0.01")
    assert_quiet(tab)

    page.keyboard.type("oops\n")
    expect(page.locator("#problem")).to_contain_text("'surfarray'")
    expect(page.get_by_role("button", name="Reload the page")).to_be_visible()
    picture(tab, "crash")
