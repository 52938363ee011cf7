"""Browsers in the simulator: clients without UDP, whose tabs are closed and reloaded."""

import pytest

from gameod.catalog import find_game
from gameod.client.picture import Status
from gameod.server.players.player_session import RELOAD_SECONDS
from gameod.testing import Cluster
from gameod.testing.network import Conditions
from gameod.testing.stories import simulate
from tests.processes import TAG
from tests.server.players.test_returning import Pressing

LINK = Conditions(latency=0.02)


class Patient(Pressing):
    keeps_away = True
    away_seconds = 60


def with_a_browser(game, mirrors=1):
    cluster = Cluster(game, mirrors, conditions=LINK)
    cluster.network.browsers.update(("phone", "s1"))
    cluster.expect_whole(10)
    native, browser = cluster.join("a"), cluster.join("a", "ada", machine="phone")
    assert cluster.network.run_until(lambda: browser.node.status is Status.PLAYING, 5)
    return cluster, native, browser


def test_a_browser_tunnels_at_once():
    cluster = Cluster(find_game(TAG), 1, conditions=LINK)
    cluster.network.browsers.add("phone")
    cluster.network.change("a", "office", udp=False)
    cluster.expect_whole(10)
    browser, blocked = cluster.join("a", machine="phone"), cluster.join("a", machine="office")
    cluster.network.run_until(lambda: browser.node.status is Status.PLAYING, 5, step=0.01)
    assert browser.node.figures.transport == "tls"
    assert blocked.node.status is Status.CONNECTING


def test_a_browser_watches_without_first_trying_udp():
    cluster, _, _ = with_a_browser(find_game(TAG))
    cluster.relay("r")
    cluster.run(7)
    cluster.network.change("r", "s2", udp=False)
    browser, blocked = cluster.watch("r"), cluster.watch("r")
    cluster.run(25)
    assert browser.node.status is Status.PLAYING
    assert browser.node.seconds_to_picture < blocked.node.seconds_to_picture - 0.5
    assert abs(browser.node.nearby.tick - blocked.node.nearby.tick) < 60


def test_a_closed_tab_frees_its_seat():
    cluster, native, browser = with_a_browser(Pressing())
    cluster.network.stop(browser)
    cluster.run(RELOAD_SECONDS + 1)
    assert list(native.node.nearby.players) == [native.node.me]
    assert not native.node.nearby.away


def test_a_game_that_keeps_the_absent_waits_for_a_closed_tab():
    cluster, native, browser = with_a_browser(Patient())
    cluster.network.stop(browser)
    cluster.run(RELOAD_SECONDS + 2)
    assert native.node.nearby.players[browser.node.me].away


@pytest.mark.parametrize("seconds", [0.5, RELOAD_SECONDS - 2, RELOAD_SECONDS + 2])
def test_a_reloaded_page_is_the_same_player(seconds):
    cluster, native, browser = with_a_browser(Pressing())
    cluster.network.stop(browser)
    cluster.run(seconds)
    was_kept = browser.node.me in native.node.nearby.players
    again = cluster.join("a", "ada", machine="phone")
    cluster.run(2)
    assert (again.node.status, again.node.me) == (Status.PLAYING, browser.node.me)
    assert was_kept == (seconds < RELOAD_SECONDS)


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_browsers_come_through_a_story_of_faults(seed):
    assert simulate(find_game(TAG), seed, mirrors=3, browsers=True).violation is None
