"""The installed Firefox plays too. Playwright drives it by WebDriver BiDi, with no download."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.browsers import Tab, link_of, web_server
from tests.web.screens import (
    CLIENTS,
    SMALL,
    assert_quiet,
    hold_until,
    native_player,
    shown,
    wait_for_colour,
)

pytestmark = pytest.mark.slow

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


@pytest.fixture
def firefox(runtime):
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on the PATH")
    options = {"channel": "moz-firefox", "executable_path": path, "firefox_user_prefs": OFFLINE}
    with sync_playwright() as playwright, playwright.firefox.launch(**options) as browser:
        yield browser


def test_football_in_firefox(machine, firefox):
    game = str(CLIENTS / "football.py")
    server = web_server(machine, game=game)
    native = native_player(machine, server, game)
    tab = Tab(firefox.new_page(**SMALL))
    tab.page.goto(link_of(server, "ada"))
    shown(tab)
    hold_until(tab, "ArrowUp", native, r"Steer\(x=0, y=-1")
    tab.page.keyboard.press("t")
    tab.page.keyboard.type("hello")
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator("#said li")).to_have_text(["ada: hello", "native: heard hello"])
    wait_for_colour(tab, "firefox", (36, 116, 64), share=0.1)
    assert_quiet(tab)
