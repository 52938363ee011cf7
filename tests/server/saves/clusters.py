"""Simulated mirrors with disks, and what happens to them."""

from gameod.net.address import Address
from gameod.testing import Cluster
from gameod.testing.disks import SimulatedDisk
from tests.clusters import NEAR
from tests.server.saves.market import Fair


def market(game=None, mirrors=3, **options):
    options.setdefault("conditions", NEAR)
    return Cluster(game or Fair(), mirrors, **options)


def two_groups(**options):
    """Two lone servers, a and b, with one store."""
    cluster = market(mirrors=2, store=SimulatedDisk(shared=True), started=False, **options)
    for name in cluster.names:
        cluster.start(name, peers=(), group=name)
    return cluster


def enter(cluster, name, mirror="a", room="main", **options):
    """Runs until she is seated or refused."""
    host = cluster.join(Address(mirror, room=room), name, machine=name, **options)
    assert cluster.network.run_until(lambda: host.node.profile or host.node.problem, 40)
    return host.node


def timeline(cluster, room="main"):
    """The furthest of the running mirrors'."""
    rooms = (host.node.rooms.named(room) for host in cluster.mirrors.values())
    timelines = [each.timeline for each in rooms if each and each.timeline]
    return max(timelines, key=lambda each: each.tick, default=None)


def stop_all(cluster):
    """As SIGTERM for every mirror at once."""
    for host in cluster.mirrors.values():
        host.node.drain(host.now)
    while cluster.mirrors:
        assert cluster.network.run_until(lambda: _drained(cluster), 10, step=0.01)
        cluster.kill(_drained(cluster)[0])


def _drained(cluster):
    return [name for name, host in cluster.mirrors.items() if host.node.drained]


def restart(cluster, names=None, **settings):
    """Cuts the power of those that run, and runs until the main room is back."""
    for name in list(cluster.mirrors):
        cluster.kill(name)
    for name in names or cluster.names:
        cluster.start(name, **settings)
    assert cluster.network.run_until(lambda: timeline(cluster), 20, step=0.01)
