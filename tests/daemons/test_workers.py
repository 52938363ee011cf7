"""`gameod-server --workers`, as real processes."""

import contextlib
import json
import os
import random
import re
import signal
import socket

import pytest

from gameod.client.client import Client
from gameod.client.picture import Status
from gameod.daemons import server as server_daemon
from gameod.net.address import Address
from gameod.online import connect
from gameod.protocol.admin import AdminClient
from gameod.runtime.driver import Driver
from gameod.runtime.reactor import run_reactor
from tests.daemons.monitoring.test_monitor import Daemon
from tests.daemons.test_trust import install
from tests.ports import free_ports
from tests.processes import SECRET, posix_only, until
from tests.runtime.nodes import issue
from tests.server.saves import market
from tests.server.saves.market import Fair, Give

pytestmark = posix_only
GAME = f"{market.__file__}:Fair"


def eventually(condition, what=""):
    return until(condition, what, pause=run_reactor)


@pytest.fixture
def enter():
    """Joins, and waits for a seat or a refusal."""
    with contextlib.ExitStack() as connections:

        def enter(server, room, name):
            address = f"{server.address}/{room}"
            connection = connect(address, name=name, games=lambda _: Fair(), roam=False)
            client = connections.enter_context(connection).client
            eventually(lambda: client.status in (Status.PLAYING, Status.CLOSED))
            return client

        yield enter


def serve(machine, *options, workers=2, port=0):
    (machine.folder / "admin").write_text(SECRET)
    own = f"--game={GAME}", "--admin-file=admin", *([f"--workers={workers}"] if workers else [])
    port = port or free_ports(3)[0]
    server = machine.server(*own, "--room=room-2", *options, port=port, rules=())
    server.expect("invite: ")
    return server


def admin(server, *words, room="main"):
    """The answer, or the refusal."""
    driver, address = Driver(), Address("127.0.0.1", server.port, room)
    operator = AdminClient(address, SECRET, list(words), {}, random.SystemRandom(), driver.now())
    driver.start(operator)
    eventually(lambda: operator.answer is not None or operator.problem)
    driver.stop()
    return operator.problem or operator.answer


def pids(server, worker=r"\d+"):
    return [int(pid) for pid in re.findall(rf"worker {worker}: process (\d+)", server.out)]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def leave(server, client: Client, room):
    client.leave()
    eventually(lambda: admin(server, "players", room=room) == {"players": []})


@pytest.mark.slow
def test_a_killed_worker_comes_back_with_its_saves_and_the_other_never_notices(machine, enter):
    server = serve(machine, "--http-port=0")
    monitor = Daemon(server)
    bystander, victim = enter(server, "main", "x"), enter(server, "room-2", "y")
    victim.act(Give())
    eventually(lambda: victim.nearby.world.chest == ["y0"])
    eventually(lambda: "'coins': ['y1'" in str(admin(server, "export", "y")))
    eventually(lambda: monitor.get("/healthz") == (200, "ok\n"))

    os.kill(pids(server, 2)[0], signal.SIGKILL)
    server.expect(r"worker 2 has ended by signal 9; it is started again in 0.25 s")
    eventually(lambda: len(pids(server, 2)) == 2)
    newcomer = enter(server, "room-2", "z")
    assert newcomer.nearby.world.chest == ["y0"]
    assert (bystander.status, bystander.figures.failovers) == (Status.PLAYING, 0)

    def status():
        answer = admin(server, "status")
        return all(row["answers"] for row in answer["workers"]) and answer

    answer = eventually(status)
    assert {room["room"]: room["worker"] for room in answer["rooms"]} == {"main": 1, "room-2": 2}
    assert [row["restarts"] for row in answer["workers"]] == [0, 1]
    eventually(lambda: monitor.metrics().get("gameod_players_connected 1") == 1)
    eventually(lambda: monitor.metrics().get("gameod_mirrors 2") == 1)
    assert monitor.metrics()["gameod_worker_restarts_total 2"] == 1
    described = re.findall(r"# HELP (\S+)", monitor.get("/metrics")[1])
    assert len(described) == len(set(described))

    def page():
        shown = json.loads(monitor.get("/status.json?room=room-2")[1])
        return len(shown["rooms"]) == 2 and shown

    assert "z" in [row["name"] for row in eventually(page)["chosen"]["players"]]
    assert "Traceback" not in server.out


@pytest.mark.slow
def test_profiles_and_saves_pass_between_workers_and_to_a_server_without_any(machine, enter):
    server = serve(machine)
    player = enter(server, "main", "x")
    player.act(Give())
    eventually(lambda: player.nearby.world.chest == ["x0"])
    coins = player.profile.coins
    leave(server, player, "main")
    player = enter(server, "room-2", "x")
    assert player.profile.coins == coins
    player.act(Give())
    eventually(lambda: player.nearby.world.chest == ["x1"])
    for pid in server.popen.pid, *pids(server):  # as systemd does
        os.kill(pid, signal.SIGTERM)
    eventually(lambda: not server.running)
    assert not any(is_listening(server.port + offset) for offset in range(3))
    assert "Traceback" not in server.out
    player.leave()

    plain = serve(machine, workers=0, port=server.port)
    player = enter(plain, "room-2", "x")
    assert (player.nearby.world.chest, player.profile.coins) == (["x1"], coins[1:])


@pytest.mark.slow
def test_bans_and_the_certificate_are_one_and_no_worker_outlives_its_parent(
    machine, enter, authority
):
    install(machine.folder, issue("localhost", authority, days=90))
    server = serve(machine, "--certificate=chain.pem", "--key=key.pem")
    cheat, neighbour = enter(server, "main", "cheat"), enter(server, "room-2", "neighbour")
    assert "is not banned, since 1 more" in admin(server, "ban", "cheat")["done"]
    eventually(lambda: cheat.status is Status.CLOSED)
    assert "banned" in enter(server, "room-2", "cheat").problem
    assert neighbour.status is Status.PLAYING
    assert "which removes neighbour" in admin(server, "ban", "neighbour")["done"]
    eventually(lambda: neighbour.status is Status.CLOSED)
    admin(server, "unban", "neighbour", room="room-2")
    assert enter(server, "main", "neighbour").status is Status.PLAYING

    renewed = issue("localhost", authority, days=90)
    install(machine.folder, renewed)
    server.popen.send_signal(signal.SIGHUP)
    server.expect("now using the renewed")
    os.kill(pids(server, 2)[0], signal.SIGKILL)
    eventually(lambda: len(pids(server, 2)) == 2)
    assert "banned" in enter(server, "room-2", "cheat").problem
    for worker, room in enumerate(["main", "room-2"], start=1):
        address = Address("localhost", server.port + worker, room, renewed.fingerprint)
        with connect(address, name=f"guest{worker}", games=lambda _: Fair()) as connection:
            connection.seated()
    assert len(list((machine.folder / "state").glob("bans-*.json"))) == 1

    server.end(signal.SIGKILL)
    eventually(lambda: not any(is_listening(server.port + worker) for worker in (1, 2)))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--workers 0", "give a number from 1 to 256 or auto"),
        ("--workers many", "give a number from 1 to 256 or auto"),
        ("--workers Auto --gateway g", "--gateway gets only one"),
        ("--workers 2 --router", "--router gets only one"),
        ("--workers 2 --port 65534", "port 65534 is too high"),
        ("--workers 2 --port 7460 --http-port 7462", "--http-port 7462 is a worker's"),
    ],
)
def test_what_does_not_go_with_workers_is_refused_in_one_line(words, message, capsys, tmp_path):
    with pytest.raises(SystemExit) as refusal:
        options = server_daemon.Options()
        options.parseOptions([*words.split(), "--state-dir", str(tmp_path)])
        server_daemon.makeService(options)
    assert message in f"{refusal.value}{capsys.readouterr().err}"


@pytest.mark.slow
def test_a_workers_port_that_is_in_use_stops_the_start(machine):
    port = free_ports(3)[0]
    with socket.create_server(("127.0.0.1", port + 2)):
        complaint = machine.server("--workers=2", port=port).complaint()
    assert f"port {port + 2}" in complaint
    assert f"takes the ports {port} to {port + 2}" in complaint
