"""Simulated clusters for tests to tell stories about."""

from gameod.client.picture import Status
from gameod.games.racing import Racing
from gameod.testing import Cluster, Conditions

QUICK = ["arena_size=70", "round_seconds=5", "countdown_seconds=0", "pause_seconds=0"]
ENDLESS = ["match_points=1000000"]
ROOMY = ["arena_size=3000", "round_seconds=600", "countdown_seconds=0", "min_players=1"]
"""One long round, in which nobody crashes by accident."""
NEAR = Conditions(latency=0.005)


def cluster(mirrors=3, rules=QUICK, conditions=NEAR, game=None, **options):
    return Cluster(
        game or Racing(), mirrors, rules=[*rules, *ENDLESS], conditions=conditions, **options
    )


def driving(cluster, *hosts):
    """Run until each of these players is at the wheel."""

    def at_the_wheel(client):
        return client.status is Status.PLAYING and client.me in client.nearby.tracks

    assert cluster.network.run_until(lambda: all(at_the_wheel(h.node) for h in hosts), 15)
    cluster.run(0.3)


def car(cluster, mirror, host):
    """A player's car, as a mirror has settled it."""
    return cluster.match(mirror).state.timeline.bodies[host.node.me]


def notes(cluster, mirror):
    return "\n".join(note.text for note in cluster.mirrors[mirror].notes)


def lines(cluster, mirror, kind):
    return [line for line in cluster.log(mirror) if line["type"] == kind]


def assert_one_log(cluster):
    """Every running mirror's log is the same, but for the newest lines, and is right."""
    cluster.check()
    logs = sorted((cluster.log(name) for name in cluster.mirrors), key=len)
    assert len(logs[-1]) - 4 <= len(logs[0]) > 0
    assert all(log[: len(logs[0])] == logs[0] for log in logs)
