"""A directory, servers, relays and commands in real processes, on loopback."""

import json
import re
import shlex
import signal
import socket

import pytest

from gameod.cli.main import main
from gameod.connections.addresses import directory_address
from gameod.connections.browsing import browse
from gameod.daemons.local import LocalMirrors
from gameod.net.address import Address
from tests.ports import free_ports
from tests.processes import FOREGROUND, GAMEOD, SECRET, TAG, posix_only, until

TITLE = "[bold]Cup $(x) <b>"


def daemon(machine, kind, *options):
    process = machine.run(
        *FOREGROUND, f"gameod-{kind}", "--port=0", "--interface=127.0.0.1", *options
    )
    return process, Address.parse(process.expect(r"invite: (gameod://\S+#[0-9a-f]{64})")[1])


@posix_only
@pytest.mark.slow
def test_matches_and_broadcasts_are_listed_watched_and_withdrawn(machine, capsys):
    def gameod(*words, code=0):
        assert main([str(word) for word in words]) == code
        return capsys.readouterr()

    def expect(*kinds):
        until(lambda: tuple(e.kind for e in browsing.entries) == kinds, pause=browsing.poll)

    directory, address = daemon(machine, "directory", "--state-dir=directory")
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind((address.host, address.port))  # free, so nothing there answers datagrams
    assert "Nothing to join or watch" in gameod("list", address).out
    assert "lists no broadcast" in gameod("watch", address, "--headless", code=1).err
    several = f"127.0.0.1:{free_ports(1)[0]},{address}"
    assert "lists no broadcast" in gameod("watch", several, "--headless", code=1).err
    assert "this is a directory" in gameod("bots", address, code=1).err

    (machine.folder / "secret").write_text(SECRET)
    shared = ["--secret-file=secret", f"--directory={address.invite}"]
    server = machine.server(*shared, "--bots=2", "--title", TITLE)
    master = ["--state-dir=relay", "--server", server.address, "--delay=0", *shared]
    relay, _ = daemon(machine, "relay", *master)
    with browse(str(address)) as browsing:
        until(lambda: [e.bots for e in browsing.entries] == [2, 0], pause=browsing.poll)
        match, show = json.loads(gameod("list", address, "--json").out)["entries"]
        assert (match["title"], match["invite"]) == (TITLE, server.invite)
        assert (show["kind"], show["game"], show["rtt_ms"] > 0) == ("watch", "racing", True)
        assert f"/{show['key']}#" in show["invite"]
        table = gameod("list", address).out
        assert TITLE in table
        commands = [shlex.split(line)[1:] for line in re.findall(r"gameod \w+ .*", table)]
        assert commands == [["play", match["invite"]], ["watch", show["invite"]]]
        watcher = machine.run(*GAMEOD, "watch", address, "--headless")
        until(lambda: "watching" in watcher.err, lambda: watcher.err)
        watcher.popen.kill()

        with LocalMirrors(game=TAG, directory=address, title="Ada's") as local:
            second, _ = daemon(machine, "relay", *master)
            expect("join", "join", "watch", "watch")
            assert {e.title: e.address for e in browsing.entries}["Ada's"] == local.addresses[0]
        undecided = gameod("watch", address, "--headless", code=1).err
        assert f"2 broadcasts: see them with `gameod list {address}`" in undecided

    relay.end()
    second.end(signal.SIGKILL)
    until(lambda: len(json.loads(gameod("list", address, "--json").out)["entries"]) == 1)
    directory.end()
    server.expect("not listed in the directory")
    assert "Traceback" not in directory.out + server.out + relay.out
    assert "connection refused" in gameod("list", address, code=1).err


@pytest.mark.parametrize(
    ("text", "port"),
    [
        ("example.org", 7450),
        (" example.org:7460 ", 7460),
        ("[::7460]", 7450),
        ("[::1]:7460", 7460),
        ("gameod://example.org/main#" + "ab" * 32, 7450),
        ("<gameod://example.org:81/main>", 81),
    ],
)
def test_an_address_without_a_port_means_a_directorys(text, port):
    assert directory_address(text).port == port
