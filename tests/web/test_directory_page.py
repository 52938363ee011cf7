"""A directory's page lists its matches, and leads to those that a browser can join or watch."""

import pytest
from playwright.sync_api import expect

from tests.processes import FOREGROUND, SECRET
from tests.web.browsers import link_of, web_relay, web_server
from tests.web.screens import SMALL, assert_quiet, picture

pytestmark = pytest.mark.slow

TITLE = "<img src=x> Cup"


def test_matches_are_listed_searched_and_opened(machine, visit):
    (machine.folder / "secret").write_text(SECRET)
    options = "--web", "--port=0", "--interface=127.0.0.1", "--state-dir=directory"
    directory = machine.run(*FOREGROUND, "gameod-directory", *options)
    listed = "--directory=" + directory.expect(r"invite: (gameod://\S+#[0-9a-f]{64})")[1]
    tab = visit(link_of(directory), **SMALL)
    page = tab.page
    expect(page.locator("#summary")).to_have_text("No match is listed just now.")

    server = web_server(machine, listed, "--secret-file=secret", "--bots=2", "--title", TITLE)
    link = link_of(server)
    relay = web_relay(machine, server, listed)
    machine.server(listed, "--title", "Native only")
    cards = page.locator("#matches li")
    expect(cards).to_have_count(3)
    expect(cards.last).to_contain_text("Needs the installed game")
    expect(cards.first).to_contain_text(TITLE)
    assert page.locator("img").count() == 0
    watch = page.get_by_role("link", name="Watch").get_attribute("href")
    assert watch.split("/")[2] == link_of(relay).split("/")[2]
    picture(tab, "directory")

    page.get_by_label("Search").fill("NATIVE")
    expect(cards).to_have_count(1)
    page.get_by_label("Search").fill("")
    assert_quiet(tab)
    page.get_by_role("link", name="Join").click()
    expect(page.get_by_role("heading", name=TITLE)).to_be_visible()
    assert page.url == link
