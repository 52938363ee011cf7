"""A relay's link: the directed show with commentary, following, rewinding and a recording."""

import re
import wave
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.processes import GAMEOD, TAG
from tests.web.browsers import link_of, web_mirrors, web_relay
from tests.web.screens import (
    NOTE_SOUNDS,
    SMALL,
    assert_quiet,
    picture,
    shown,
    wait_for_colour,
    wait_for_sound,
)

pytestmark = pytest.mark.slow

FORMATS = Path(__file__).parents[1] / "formats"
FIELD, LOGO = (16, 26, 56), (10, 200, 200)
DIRECTOR = "a secret that only the director of this test knows"


def write_tone(path, hertz, seconds):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        phases = np.arange(16_000 * seconds) * 2 * np.pi * hertz / 16_000
        file.writeframes((9000 * np.sin(phases)).astype("<i2").tobytes())


def test_watching_live_and_then_a_recording(machine, visit):
    (machine.folder / "director").write_text(DIRECTOR)
    write_tone(machine.folder / "speech.wav", hertz=440, seconds=120)
    (mirror,) = web_mirrors(machine, "--bots", 3, count=1)
    Image.new("RGB", (64, 64), LOGO).save(machine.folder / "logo.png")
    relay = web_relay(machine, mirror, "--director-file", "director", "--logo", "logo.png")
    link = link_of(relay, "eve")
    tab = shown(visit(link, **SMALL))
    page = tab.page
    tag = page.locator("#tag")
    expect(tag).to_contain_text("LIVE")
    wait_for_colour(tab, "watching", FIELD, share=0.2)
    wait_for_colour(tab, "watching", LOGO, share=0.001)

    page.evaluate(NOTE_SOUNDS)
    page.locator("#scores li").last.click()
    expect(tag).to_contain_text("Following bot-")
    expect(page.get_by_role("button", name="Follow")).to_have_attribute("aria-pressed", "true")

    page.keyboard.press("t")
    page.keyboard.type("<i>well</i> played\n")
    expect(page.locator("#said li")).to_have_text(["eve: <i>well</i> played"])
    page.keyboard.press("ArrowLeft")
    expect(tag).to_contain_text("BEHIND")
    page.get_by_role("button", name="Pause").click()
    expect(tag).to_contain_text("PAUSED")
    picture(tab, "rewound")
    page.get_by_role("button", name="Live").click()
    expect(tag).to_contain_text(re.compile("LIVE|REPLAY"))
    expect(page.locator("#said li")).to_have_count(1)

    address = re.search(r"//([^/]+)", link)[1]
    options = "--headless", "--director-file", "director", "--sound", "speech.wav"
    commentator = machine.run(*GAMEOD, "commentate", address, *options, "--game", TAG)
    wait_for_sound(tab, "Math.abs(hertz - 440) < 10 && Math.abs(seconds - 0.2) < 0.005")
    commentator.end()

    page.set_input_files("#recording", FORMATS / "racing-1.rec")
    expect(page.locator("#problem")).to_contain_text("and not racing")
    page.set_input_files("#recording", __file__)
    expect(page.locator("#problem")).to_have_text("Not a gameod recording.")
    page.set_input_files("#recording", FORMATS / "tag-1.rec")
    expect(page.locator("#door")).to_be_hidden()
    expect(page.locator("#time")).to_have_text(re.compile(r"(\d+:\d\d) / \1"))
    page.locator("#place").click(position={"x": 1, "y": 5})
    expect(page.locator("#time")).to_contain_text("0:00 /")
    page.set_viewport_size({"width": 390, "height": 740})
    wait_for_colour(tab, "recording", FIELD, share=0.1)
    assert_quiet(tab)
