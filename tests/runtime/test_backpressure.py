"""Long answers arrive whole, over real sockets and in the simulator."""

import asyncio
from random import Random

import pytest

from gameod.games.racing import Racing
from gameod.net.address import Address
from gameod.net.node import Dial, Write
from gameod.protocol.admin import AdminClient
from gameod.protocol.mirror_mirror import Ban
from gameod.runtime.asyncio_loop import AsyncioLoop
from gameod.runtime.driver import Driver
from gameod.runtime.reactor import run_reactor
from gameod.testing import Cluster
from tests.runtime.nodes import Recorder, turn_until

HERE = "127.0.0.1"
SECRET = "a secret that only the operator of this test knows"


def many_bans(count):
    return tuple(Ban(f"name cheat{number}", number + 1, True, "x" * 160) for number in range(count))


@pytest.mark.parametrize("count", [4000, 10_000])
def test_an_operator_gets_every_ban(network, count):
    _, port = network.server(admin_secret=SECRET, bans=many_bans(count))
    driver = Driver()
    operator = AdminClient(Address(HERE, port), SECRET, ["bans"], {}, Random(0), driver.now())
    driver.start(operator)
    turn_until(lambda: operator.answer or operator.problem)
    driver.stop()
    assert operator.problem is None
    assert len({row["banned"] for row in operator.answer["bans"]}) == count


def test_an_operator_on_a_slow_link_who_stalls_gets_every_ban():
    cluster = Cluster(Racing(), 1, bans=many_bans(4000))
    network = cluster.network
    network.change("a", "operator", rate=60_000)
    network.at(1, lambda: network.change("a", "operator", up=False))
    network.at(4, lambda: network.change("a", "operator", up=True))
    assert len(cluster.admin("a", "bans")["bans"]) == 4000
    assert network.full_streams
    assert not network.stream_losses


def test_a_stream_on_asyncio_pushes_back_and_loses_nothing(network):
    server = network.recorder(HERE)
    writes = [number.to_bytes(4) * 2500 for number in range(2000)]

    async def wait_for(condition):
        while not condition():
            run_reactor(0)
            await asyncio.sleep(0)

    async def write_all():
        client = Recorder()
        client.driver = Driver(loop=AsyncioLoop(asyncio.get_running_loop()))
        client.driver.start(client)
        client.do(Dial(1, HERE, server.port))
        await wait_for(lambda: client.security)
        for data in writes:
            await wait_for(lambda: not client.full.get(1))
            client.do(Write(1, data))
        await wait_for(lambda: len(server.data.get(100, b"")) == 20_000_000)
        stopped = client.driver.stop()
        await wait_for(lambda: stopped.called)
        return client.full

    assert asyncio.run(asyncio.wait_for(write_all(), 60)) == {1: False}
    assert server.data[100] == b"".join(writes)
