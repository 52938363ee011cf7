"""Discovery by multicast DNS, only ever inside a network namespace that has no way out."""

import subprocess
import sys

import pytest

from tests.processes import FOREGROUND, GAMEOD, SECRET, TAG

WIRE = (
    "ip link add one type veth peer name two && ip addr add 10.9.0.1/24 dev one"
    " && ip link set one up && ip link set two up"
)
HOST = """
import sys
from gameod.connections.browsing import browse
from gameod.daemons.local import LocalMirrors

def until(count):
    while len(browsing.entries) != count:
        browsing.poll(0.05)
    print(*(f"{entry.title}@{entry.address.host}" for entry in browsing.entries), flush=True)

with browse(lan=True) as browsing:
    with LocalMirrors(game=sys.argv[1], lan=True, title="Attic"):
        until(3)
        input()
    until(2)
"""


@pytest.mark.slow
def test_those_who_ask_to_be_found_are_found(machine):
    machine.isolate(setup=WIRE)
    (machine.folder / "secret").write_text(SECRET)
    options = [f"--game={TAG}", "--bots=2", "--secret-file=secret"]
    server = machine.server(*options, "--lan", "--title=Hall", host="10.9.0.1", rules=())
    quiet = machine.server(*options, host="10.9.0.1", rules=())
    relay = machine.run(
        *(*FOREGROUND, "gameod-relay", "--state-dir=relay", "--secret-file=secret", "--lan"),
        *("--server", quiet.address, "--delay=0", "--title=Show"),
    )
    host = machine.run(sys.executable, "-c", HOST, TAG, stdin=subprocess.PIPE)
    host.expect("Attic@10.9.0.1 Hall@10.9.0.1 Show@10.9.0.1\n")

    attic, hall, show = machine.run(*GAMEOD, "list", "--lan", "--json").report()["entries"]
    assert (attic["game"], attic["lan"], show["kind"]) == ("tag", True, "watch")
    assert (hall["players"], hall["invite"]) == (2, server.invite)

    host.popen.communicate(b"\n", timeout=60)
    assert host.out.splitlines()[1:] == ["Hall@10.9.0.1 Show@10.9.0.1"]
    for daemon in (relay, server):
        daemon.end()
        assert "Server Shut Down" in daemon.out
    assert "Traceback" not in relay.out + server.out + host.err
