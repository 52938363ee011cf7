"""Large keys, narrow links, long outages, and the way back afterwards."""

from random import Random

import pytest

from gameod.broadcast.format.frames import FrameState
from gameod.client.picture import Status
from gameod.content.delivery.library import Library
from tests.broadcast.shows import GROUP, assert_saw_the_log, public_log, show, watching
from tests.content.scenes import crowd

pytestmark = pytest.mark.slow


@pytest.fixture
def pad_keyframes(monkeypatch):
    """What follows a deflated key is not read."""

    def pad(size):
        key, padding = FrameState.keyframe, Random(1).randbytes(size)
        monkeypatch.setattr(FrameState, "keyframe", lambda state: key(state) + padding)

    return pad


@pytest.mark.parametrize(
    ("size", "link", "seconds"),
    [(20_000, {"rate": 7000, "latency": 0.075}, 6), (500_000, {}, 12)],
    ids=["modem", "huge"],
)
def test_a_newcomer_gets_a_keyframe_that_takes_longer_than_it_is_kept(
    pad_keyframes, size, link, seconds
):
    pad_keyframes(size)
    c = show(warm=10)
    c.network.change("m", "s1", **link)
    host = c.watch("m")
    assert c.network.run_until(lambda: host.node.nearby, seconds)
    c.run(5)
    assert_saw_the_log(c, host, frozen=3 * 60)


def test_a_newcomer_who_is_cut_off_with_half_a_keyframe_gets_another(pad_keyframes):
    pad_keyframes(100_000)
    c = show()
    host = c.watch("m")
    assert c.network.run_until(lambda: host.node.bytes_received > 10_000, 1, step=0.01)
    c.network.change("m", "s1", up=False)
    c.run(12)
    assert not host.node.nearby
    c.network.change("m", "s1", up=True)
    assert c.network.run_until(lambda: host.node.nearby, 6)


def test_a_relay_and_a_spectator_miss_no_outcome_in_an_outage_of_45_seconds():
    c = show()
    c.relay("r", "m")
    c.run(5)
    direct, below = watching(c), watching(c, "r")
    c.run(1)
    for up, seconds in ((False, 45), (True, 8)):
        for name in ("s1", "r", "s2"):
            c.network.change("m", name, up=up)
        c.run(seconds)
    for host in (direct, below):
        assert_saw_the_log(c, host, frozen=48 * 60, at_least=30)


def test_a_master_that_was_suspended_keeps_its_clock():
    c = show()
    host = watching(c)
    c.network.pause(c.master, 12)
    c.run(24)
    assert_saw_the_log(c, host, frozen=10 * 60)


def test_a_venue_goes_back_to_its_own_relay_and_group_when_the_master_has_restarted():
    c = show()
    lan = c.relay("lan", "m", group=GROUP)
    c.run(1)
    hosts = [watching(c, "lan") for _ in range(2)]
    c.network.stop(c.master)
    c.run(9)
    master = c.relay("m").node
    assert c.network.run_until(lambda: master.publisher.spectators, 15)
    c.run(20)
    assert (master.publisher.spectators, lan.node.publisher.spectators) == (0, 2)
    assert {host.node.transport for host in hosts} == {"multicast"}


def test_what_multicast_loses_is_asked_of_the_own_relay_and_not_of_one_above():
    c = show()
    c.relay("lan", "m", group=GROUP)
    c.run(3)
    host = watching(c, "lan")
    c.run(5)
    c.network.change("lan", "s1", multicast_loss=0.5)
    c.run(10)
    assert c.network.bytes_sent("s1", "m") == 0
    assert_saw_the_log(c, host)


def test_content_comes_from_another_relay_when_its_source_hangs():
    c = show(cluster_options={"content": crowd(6, 3)})
    relay = c.relay("r", "m")
    c.run(3)
    host = watching(c, "r", link={}, content=Library())
    c.network.change("r", "s1", rate=5000)
    c.network.pause(relay, 100)
    c.run(20)
    assert host.node.needs_content
    assert c.network.run_until(lambda: not host.node.needs_content, 12)


@pytest.mark.parametrize("things", [3, 0])
def test_another_arena_follows_when_the_old_match_has_aired(things):
    c = show(warm=9, delay=4, cluster_options={"content": crowd(2, 2)})
    host = watching(c, content=Library())
    c.run(2)
    old = public_log(c, "a")
    c.kill("a")
    c.start("a", content=crowd(things, 2) if things else None)
    c.run(4)
    assert len(host.node.content.things) == 2
    c.run(12)
    seen = [outcome.line for outcome in host.node.news()]
    ending = old[seen[0]["seq"] - 1 :]
    assert seen[: len(ending)] == ending
    assert seen[len(ending) :] == public_log(c, "a")[: len(seen) - len(ending)] != []
    assert len(host.node.content.things) == things


def test_a_browser_dials_again_when_its_stream_has_ended():
    c = show(director=None, warm=5)
    c.network.browsers.add("s1")
    host = watching(c)
    c.network.stop(c.master)
    again = c.relay("m", director=None).node
    assert c.network.run_until(lambda: again.publisher.spectators, 10)
    assert c.network.run_until(lambda: host.node.status is Status.PLAYING, 5)


def test_a_browser_that_ticks_after_a_stall_before_it_reads_keeps_its_stream():
    c = show(director=None, warm=5)
    c.network.browsers.add("s1")
    host = watching(c)
    c.run(7)
    streams = list(host.ends)
    c.network.pause(host, 5)
    c.network.stall(host, 5.2)
    c.run(8)
    assert list(host.ends) == streams
    assert_saw_the_log(c, host, frozen=host.node.frozen_frames, at_least=3)
