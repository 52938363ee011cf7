"""Each game is played in Chromium by real keys or clicks, and a native player sees that."""

import itertools
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.processes import until
from tests.web.screens import (
    CLIENTS,
    NOTE_SOUNDS,
    SMALL,
    assert_quiet,
    hold_until,
    picture,
    playing,
    wait_for_colour,
    wait_for_sound,
)

pytestmark = pytest.mark.slow

OWN_CONTENT = "--content="
TINY = {"viewport": {"width": 480, "height": 300}}
"""WebGL runs on the processor here."""
OPEN_BRAWL = """
from gameod.games import brawl

class OpenBrawl(brawl.Brawl):
    crowd = 1000
"""
"""The native player is told of ada, however far apart they spawn."""


def test_football(machine, visit):
    tab, native = playing(machine, visit, str(CLIENTS / "football.py"))
    hold_until(tab, "ArrowUp", native, r"Steer\(x=0, y=-1")
    hold_until(tab, "Space", native, "kick=True")
    wait_for_colour(tab, "football", (36, 116, 64), share=0.1)
    assert_quiet(tab)


def test_shove_with_its_sounds(machine, visit):
    tab, native = playing(machine, visit, str(CLIENTS / "shove.py"))
    tab.page.evaluate(NOTE_SOUNDS)
    hold_until(tab, "a", native, r"Input\(x=-1")
    hold_until(tab, "x", native, "shove=True")
    wait_for_sound(tab, "seconds == 0.1")  # the swing
    assert not (np.abs(picture(tab, "shove") - (255, 0, 255)).sum(2) < 60).any(), "a colour key"
    assert_quiet(tab)


def test_swarm_aims_with_the_mouse(machine, visit):
    tab, native = playing(machine, visit, str(CLIENTS / "swarm.py"))
    hold_until(tab, "s", native, r"Input\(x=0, y=1")
    tab.page.mouse.move(5, 210)
    tab.page.mouse.down()
    native.expect(r"aim=-?1[2-8]\d, fire=True")  # to the left
    wait_for_colour(tab, "swarm", (38, 43, 54), share=0.1)
    assert_quiet(tab)


def test_eights_is_played_by_clicks(machine, visit):
    game = str(CLIENTS / "eights.py")
    tab, native = playing(machine, visit, game, rules=["turn_seconds=3600"], skill=3)
    native.expect("ada cued turn")
    width, height = SMALL["viewport"].values()
    scale = width / 960
    deck, suit_for_an_eight = (420, 262), (380, 365)
    hand = [(x, 470) for x in range(200, 770, 40)]
    places = itertools.cycle(place for card in hand for place in (card, suit_for_an_eight, deck))

    def click_next():
        x, y = next(places)
        tab.page.mouse.click(width / 2 + (x - 480) * scale, height / 2 + (y - 270) * scale)
        return re.search("ada cued (play|draw)", native.out.partition("ada cued turn")[2])

    until(click_next)
    wait_for_colour(tab, "eights", (250, 247, 238), share=0.004)
    assert_quiet(tab)


def test_racing_from_its_lobby(machine, visit):
    rules = ["min_people=2", "countdown_seconds=0", "pause_seconds=0", "lobby_seconds=0"]
    tab, native = playing(machine, visit, "racing", OWN_CONTENT, rules=rules, skill=3, window=TINY)
    expect(tab.page.locator("#lobby-players li")).to_have_text(
        [re.compile("native"), re.compile("ada.*Not ready")]
    )
    picture(tab, "racing-lobby")
    tab.page.get_by_role("button", name="Ready").click()
    expect(tab.page.locator("#lobby")).to_be_hidden()
    native.expect("ada has Car")

    def turn():
        tab.page.keyboard.press("q", delay=300)
        return re.search(r"corners=[1-9]", native.out)

    until(turn)
    assert colours_in_the_middle(tab, "racing") > 200
    assert_quiet(tab)


def test_the_brawl_looks_with_the_mouse(machine, visit):
    (machine.folder / "open_brawl.py").write_text(OPEN_BRAWL)
    tab, native = playing(machine, visit, "open_brawl.py", OWN_CONTENT, window=TINY)
    start = native.expect(r"ada has Fighter.* yaw=(\d+)")[1]
    page = tab.page
    expect(page.locator("#aim")).to_be_visible()
    page.mouse.click(240, 150)
    expect(page.locator("#aim")).to_be_hidden()
    steps = itertools.cycle(range(250, 400, 10))

    def look():
        page.mouse.move(next(steps), 150)
        return set(re.findall(r"yaw=(\d+)", native.out)) != {start}

    until(look)
    hold_until(tab, "w", native, "dx=-?[1-9]|dy=-?[1-9]")
    page.mouse.down()
    native.expect(r"shot=(?!None)")
    assert colours_in_the_middle(tab, "brawl") > 200
    assert_quiet(tab)


def colours_in_the_middle(tab, name):
    """Only a 3D picture has many there."""
    return len(np.unique(picture(tab, name)[110:190, 180:300].reshape(-1, 3), axis=0))
