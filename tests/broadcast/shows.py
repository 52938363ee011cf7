"""Simulated broadcasts for tests to tell stories about."""

from gameod.client.picture import Status
from tests.clusters import cluster

GROUP = ("239.1.1.1", 7480)


def public(log):
    """Racing's match log, without what the game gives to the log alone."""
    private = "inset", "path", "paths", "teams", "obstacles"
    return [{name: line[name] for name in line if name not in private} for line in log]


def public_log(c, mirror):
    return public(c.log(mirror))


def show(mirrors=1, warm=7, cluster_options=(), **master):
    """A match of bots, and its master relay `m` with some seconds on the air."""
    c = cluster(mirrors, **{"bots": 3 // mirrors, **dict(cluster_options)})
    c.expect_whole(5)
    c.master = c.relay("m", **master)
    c.run(warm)
    return c


def watching(c, relay="m", link=None, **options):
    if link:
        c.network.change(f"s{len(c.spectators) + 1}", "m", **link)
    host = c.watch(relay, **options)
    assert c.network.run_until(lambda: host.node.nearby, 2), host.node.problem
    return host


def assert_saw_the_log(c, host, frozen=0, at_least=4):
    """It has shown an unbroken stretch of the match log, up to near its end, and plays on."""
    spectator = host.node
    seen, log = [outcome.line for outcome in spectator.news()], public_log(c, max(c.mirrors))
    assert len(seen) >= at_least
    assert seen == log[seen[0]["seq"] - 1 : seen[-1]["seq"]]
    due = [line for line in log if line["tick"] < spectator.picture().tick - 6]
    assert seen[-1]["seq"] >= len(due)
    behind = (c.settled(max(c.mirrors)) - spectator.picture().tick) / 60
    assert spectator.delay - 0.2 < behind < spectator.delay + 1.2
    assert (spectator.status, spectator.frames > 0) == (Status.PLAYING, True)
    assert spectator.frozen_frames <= frozen
