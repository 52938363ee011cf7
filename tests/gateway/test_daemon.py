"""Real daemons on loopback."""

import asyncio
import http.server
import json
import socket
import threading

import pytest
from async_upnp_client.const import HttpRequest

from gameod.connections.browsing import browse
from gameod.daemons import gateway, relay, server
from gameod.daemons.storage.leases import LeaseFile
from gameod.errors import ServiceError
from gameod.gateway.reservations import Reservation
from gameod.runtime.port_mapping import PortMapping
from gameod.runtime.upnp import OneHostRequester
from tests.gateway.homes import daemon, invite, metrics
from tests.ports import free_ports
from tests.processes import GAMEOD, PATIENCE, SECRET, TAG, posix_only, until

LOOPBACK = "--interface=127.0.0.1"


@pytest.mark.slow
@posix_only
def test_a_server_and_a_relay_are_listed_joined_and_watched_through_a_gateway(machine):
    (machine.folder / "secret").write_text(SECRET)
    own = LOOPBACK, "--port=0"
    door = daemon(machine, "gateway", *own, "--http-port=0", "--ports=20000-29999")
    listing = invite(daemon(machine, "directory", *own))
    shared = "--secret-file=secret", "--gateway", invite(door), "--directory", listing
    options = LOOPBACK, f"--port={free_ports(1)[0]}", "--bots=2", "--content=none", *shared
    mirror = daemon(machine, "server", *options)
    master = daemon(machine, "relay", *own, "--server", invite(mirror), "--delay=0", *shared)
    with browse(str(listing)) as browsing:
        until(lambda: len(browsing.entries) == 2, pause=browsing.poll)
        ports = {entry.address.port for entry in browsing.entries}
    assert ports == {invite(mirror).port, invite(master).port}
    assert metrics(door)["gateway_hosts"] == 2

    watcher = machine.run(*GAMEOD, "watch", invite(master).invite, "--headless", "--json")
    until(lambda: "watching" in watcher.err, lambda: watcher.err + master.out)
    assert "this is a gateway" in machine.bots(invite(door)).complaint()
    with socket.create_connection(("127.0.0.1", invite(mirror).port), PATIENCE) as stranger:
        stranger.sendall(b"\0gameod\0" + bytes(16))
        with pytest.raises(ConnectionResetError):
            stranger.recv(1)
    counted = metrics(door)
    assert counted["gateway_datagrams_total"] > 0 == counted["gateway_over_quota_total"]

    mirror.end()
    assert invite(daemon(machine, "server", *options)) == invite(mirror)
    assert "Traceback" not in door.out + mirror.out + master.out


@pytest.mark.parametrize(
    ("kind", "words", "message"),
    [
        (gateway, "--ports 8000-7000", "write the first and the last port"),
        (gateway, "--ports 1-60000", "at most 10000 ports"),
        (server, "--gateway g --router", "only one of --advertise, --gateway and --router"),
        (server, "--gateway-port 7500", "need --gateway"),
        (relay, "--upstream r --gateway g --advertise me", "only one of"),
    ],
)
def test_a_bad_option_is_refused_in_one_line(kind, words, message, capsys, tmp_path):
    with pytest.raises(SystemExit) as refusal:
        options = kind.Options()
        options.parseOptions([*words.split(), "--state-dir", str(tmp_path)])
        kind.makeService(options)
    assert message in f"{refusal.value}{capsys.readouterr().err}"


@pytest.mark.parametrize("text", ["7500-7599", " 7500 - 7599 ", "7500\u20137599", "7500:7599"])
def test_a_range_of_ports_is_read_as_people_type_it(text):
    (options := gateway.Options()).parseOptions(["--ports", text])
    assert options["ports"] == range(7500, 7600)


def test_the_file_of_leases_has_version_1(tmp_path):
    row = {"port": 7500, "key": "ab", "source": "192.0.2.1", "party": ""}
    path = tmp_path / "leases-7440.json"
    path.write_text(json.dumps({"version": 1, "leases": [row]}))
    assert LeaseFile(tmp_path, 7440).read() == [Reservation(**row)]
    path.write_text("{")
    with pytest.raises(ServiceError, match="is damaged"):
        LeaseFile(tmp_path, 7440).read()
    LeaseFile(tmp_path, 7440).write([Reservation(**row)])
    assert json.loads(path.read_text()) == {"version": 1, "leases": [row]}


def test_a_router_cannot_send_the_host_elsewhere(monkeypatch):
    monkeypatch.setattr("gameod.runtime.upnp.REQUEST_SECONDS", PATIENCE)
    asked = []

    class Redirect(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(302)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def get(host):
        request = HttpRequest("GET", f"http://127.0.0.1:{router.server_port}/root?a", {}, None)
        return asyncio.run(OneHostRequester(host).async_http_request(request))

    with http.server.HTTPServer(("127.0.0.1", 0), Redirect) as router:
        threading.Thread(target=router.serve_forever, args=[0.01], daemon=True).start()
        try:
            assert get("127.0.0.1").status_code == 302
            with pytest.raises(ValueError, match="another host"):
                get("127.0.0.2")
        finally:
            router.shutdown()
    assert asked == ["/root?a"]


def test_no_test_outside_a_namespace_can_search_for_a_router():
    news = []
    PortMapping(7460, "127.0.0.1", news.append).start()
    assert news == ["the router is not asked, since GAMEOD_ROUTER is off"]


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_a_player_behind_the_gateway_is_told_that_the_server_has_stopped(machine, host):
    machine.isolate()
    door = daemon(machine, "gateway", f"--interface={host}", "--max-rate=100")
    mirror = daemon(machine, "server", "--gateway", invite(door).invite, "--game", TAG)
    player = machine.bots(invite(mirror).invite, "--game", TAG)
    mirror.expect(f"has connected from {host}")
    mirror.end()
    player.wait()
    assert "the server has stopped" in player.err
