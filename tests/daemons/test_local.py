"""Mirrors that a game starts for itself: they serve one match, and nothing outlives them."""

import os
import signal
import socket
import sys
import threading
from pathlib import Path

import pytest

from gameod.catalog import games_with
from gameod.connections.browsing import browse
from gameod.connections.connection import connect, watch
from gameod.daemons.local import LocalMirrors
from gameod.errors import ServiceError
from gameod.net.address import Address
from tests.connections.test_connection import settle
from tests.processes import until

SHOWN = ("cmdline", "environ")
needs_proc = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs /proc")


def children_of(parent):
    return [
        int(pid)
        for task in Path(f"/proc/{parent}/task").iterdir()
        for pid in (task / "children").read_text().split()
    ]


def runs(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.slow
def test_three_mirrors_share_their_bots_and_a_password(home):
    with LocalMirrors(3, bots=4, password="sésame", content="none") as mirrors:
        assert not mirrors.ready()
        until(mirrors.ready)
        with connect(mirrors.addresses[2], name="ada", password="sésame") as ada:
            assert settle(ada) is None
            until(lambda: len(ada.client.nearby.players) == 5, pause=ada.poll)
            names = {player.name for player in ada.client.nearby.players.values()}
    assert names == {"ada", "Vega", "Rook", "Altair", "Quill"}
    assert [path.name for path in home.iterdir()] == ["player_key.json"]
    for address in mirrors.addresses:
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection((address.host, address.port))


@pytest.mark.slow
def test_a_local_broadcast_is_in_its_directory_and_can_be_watched():
    with LocalMirrors(bots=2, content="none", broadcast=True, title="Demo") as servers:
        until(servers.ready)
        with browse(servers.directory) as browser:
            until(lambda: sum(bool(e.address) for e in browser.entries) == 2, pause=browser.poll)
            entries = {entry.kind: entry for entry in browser.entries}
        with watch(entries["watch"].address) as spectator:
            until(lambda: spectator.client.nearby, pause=spectator.poll)
            assert spectator.client.title == entries["join"].title == "Demo"
    for address in (servers.relay, servers.directory):
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection((address.host, address.port))


def test_a_mirror_that_cannot_start_says_why():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with LocalMirrors(port=port) as busy, LocalMirrors(rules=["speed=1"]) as mistyped:
            with pytest.raises(ServiceError, match=f"^cannot listen on TCP port {port} .*use$"):
                until(busy.ready)
            with pytest.raises(ServiceError, match="no rule 'speed'"):
                until(mistyped.ready)


@needs_proc
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
@pytest.mark.slow
def test_nothing_is_left_when_the_parent_is_ended(machine, how):
    program = """if True:
        import signal, time
        from gameod.daemons.local import LocalMirrors
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            with LocalMirrors(2, password="ses" + "ame") as mirrors:
                while not mirrors.ready():
                    time.sleep(0.02)
                print("ready", flush=True)
                time.sleep(600)
        except KeyboardInterrupt:
            pass
    """
    temporary = machine.folder / "temporary"
    temporary.mkdir()
    env = {"TMPDIR": str(temporary)}
    parent = machine.run(sys.executable, "-c", program, env=env, start_new_session=True)
    parent.expect("ready")
    children = children_of(parent.popen.pid)
    assert len(children) == 2
    for pid in children:
        assert all(b"sesame" not in Path(f"/proc/{pid}/{f}").read_bytes() for f in SHOWN)
    os.killpg(parent.popen.pid, getattr(signal, how))
    parent.wait()
    until(lambda: not any(map(runs, children)))
    assert (parent.err, list(temporary.iterdir())) == ("", [])


@needs_proc
@pytest.mark.parametrize("signal_after", [0, 0.03])
@pytest.mark.slow
def test_a_mirror_ends_cleanly_when_a_logout_signals_it_and_ends_its_parent(capfd, signal_after):
    game, others = "tests.server.saves.market:Fair", set(children_of(os.getpid()))
    games = games_with(game)
    with LocalMirrors(game=game) as mirrors:
        until(mirrors.ready)
        (child,) = set(children_of(os.getpid())) - others
        with connect(mirrors.addresses[0], name="ada", games=games) as ada:
            until(lambda: ada.client.profile, pause=ada.poll)
            logout = threading.Timer(signal_after, os.kill, [child, signal.SIGTERM])
            logout.start()
            mirrors.stop()
            logout.join()
    assert capfd.readouterr().err == ""


def test_a_public_host_has_invites_that_work_and_keeps_its_certificate(machine):
    adapters = "ip link add docker0 type veth peer name wlan0 && ip link set wlan0 up"
    addresses = "ip addr add 172.17.0.1/16 dev docker0 && ip addr add 192.168.1.9/24 dev wlan0"
    machine.isolate(setup=f"{adapters} && ip link set docker0 up && {addresses}")
    program = """if True:
        import json, time
        from gameod.connections.connection import connect
        from gameod.daemons.local import LocalMirrors
        with LocalMirrors(public=True, port=7460) as host:
            while not host.ready():
                time.sleep(0.02)
            with connect(host.invites()[0], name="ada") as ada:
                while not (ada.client.me or ada.client.problem):
                    ada.poll(0.02)
        print(json.dumps([ada.client.problem, host.invites(), LocalMirrors(public=True).invites()]))
    """
    problem, invites, later = machine.run(sys.executable, "-c", program).report()
    assert problem is None
    assert [str(Address.parse(i)) for i in invites] == ["192.168.1.9:7460", "172.17.0.1:7460"]
    assert Address.parse(later[0]).fingerprint == Address.parse(invites[0]).fingerprint


@pytest.mark.slow
def test_a_local_broadcast_of_a_match_with_a_password_has_one_of_its_own():
    with LocalMirrors(bots=2, content="none", broadcast=True, password="sesame") as servers:
        until(servers.ready)
        assert servers.relay_password != "sesame"
        friend = watch(servers.relay, password=servers.relay_password)
        with friend, watch(servers.relay) as stranger:
            until(lambda: friend.client.nearby and stranger.client.problem, pause=friend.poll)
            assert "needs a password" in stranger.client.problem
