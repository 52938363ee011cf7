"""A directory, servers, relays and commands in real processes, on loopback."""

import re
import shlex
import socket

import pytest

from gameod.services.browsing import browse, directory_address
from gameod.services.local import LocalMirrors
from gameod.wire.address import Address
from tests.processes import FOREGROUND, GAMEOD, SECRET, posix_only, until

TITLE = "[bold]Cup $(x) <b>"


def daemon(machine, kind, *options):
    process = machine.run(
        *FOREGROUND, f"gameod-{kind}", "--port=0", "--interface=127.0.0.1", *options
    )
    return process, Address.parse(process.expect(r"invite: (gameod://\S+#[0-9a-f]{64})")[1])


@posix_only
def test_a_match_and_its_broadcast_are_listed_joined_watched_and_withdrawn(machine):
    directory, address = daemon(machine, "directory", "--state-dir=directory")
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind((address.host, address.port))  # free, so nothing there answers datagrams
    (machine.folder / "secret").write_text(SECRET)
    shared = ["--secret-file=secret", f"--directory={address.invite}"]
    server = machine.server(*shared, "--bots=2", "--title", TITLE)
    master = ["--state-dir=relay", "--server", server.address, "--delay=0", *shared]
    relay, _ = daemon(machine, "relay", *master)

    with browse(address) as browsing:

        def expect(*kinds):
            until(lambda: tuple(e.kind for e in browsing.entries) == kinds, pause=browsing.poll)

        relay.expect("] listed in the directory")
        expect("join", "watch")
        table, listed = (machine.run(*GAMEOD, "list", address, *how) for how in ([], ["--json"]))
        watcher = machine.run(*GAMEOD, "watch", address, "--headless")
        match, show = listed.report()["entries"]
        assert (match["title"], match["bots"], match["invite"]) == (TITLE, 2, server.invite)
        assert (show["kind"], show["game"], show["rtt_ms"] > 0) == ("watch", "racing", True)
        assert f"/{show['key']}#" in show["invite"]
        assert table.wait() == 0
        assert TITLE in table.out
        commands = [shlex.split(line) for line in re.findall(r"gameod \w+ .*", table.out)]
        assert commands == [
            ["gameod", "play", match["invite"]],
            ["gameod", "watch", show["invite"]],
        ]
        until(lambda: "watching" in watcher.err, lambda: watcher.err)
        watcher.popen.kill()

        second, _ = daemon(machine, "relay", *master)
        second.expect("] listed in the directory")
        undecided = machine.run(*GAMEOD, "watch", address, "--headless")
        assert f"2 broadcasts: see them with `gameod list {address}`" in undecided.complaint()

        relay.end()
        second.popen.kill()
        expect("join")
    directory.end()
    server.expect("not listed in the directory")
    assert "Traceback" not in directory.out + server.out + relay.out
    assert "connection refused" in machine.run(*GAMEOD, "list", address).complaint()


def test_a_player_who_hosts_can_be_listed(machine):
    _, address = daemon(machine, "directory", "--state-dir=directory")
    with LocalMirrors(game="tag", directory=address, title="Ada's") as local:

        def look():
            with browse(str(address)) as browsing:
                return browsing.settle()

        (entry,) = until(look)
    assert (entry.title, entry.address) == ("Ada's", local.addresses[0])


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
