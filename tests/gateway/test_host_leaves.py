"""Three friends' windows, each behind a NAT with random ports, who meet through a gateway."""

import json
import os
import signal
from pathlib import Path

import pytest

from tests.gateway.homes import INTERNET, add_home, daemon, invite, make_internet
from tests.processes import GAMEOD, SECRET, until

pytestmark = pytest.mark.slow

GAME = str(Path(__file__).with_name("last_round.py"))
NO_SCREEN = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}


def window(home, name, *options):
    command = *GAMEOD, "play", "--game", GAME, "--name", name, *options
    return home.run(*command, env=NO_SCREEN)


def kill_with_its_server(process):
    """As a crash of the whole program: the server gets no chance to hand over."""
    pid = process.popen.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    assert children
    for child in children:
        os.kill(int(child), signal.SIGKILL)
    process.end(signal.SIGKILL)


def seen(process):
    """What the window has shown: the round's seed, its clock, and who is in it."""
    return [json.loads(line) for line in process.out.split("\n")[:-1] if line.startswith("{")]


def wait_for(process, condition):
    until(lambda: seen(process) and condition(seen(process)[-1]), lambda: process.out + process.err)
    return seen(process)[-1]


@pytest.fixture
def friends(machine):
    make_internet(machine)
    homes = [add_home(machine, number) for number in (1, 2, 3)]
    for each in machine, homes[0]:
        (each.folder / "secret").write_text(SECRET)
    daemon(machine, "gateway", "--secret-file=secret")
    host = window(homes[0], "ann", "--gateway", INTERNET, "--gateway-secret-file=secret")
    address = invite(host).invite
    bob = window(homes[1], "bob", address, "--mirror")
    bob.expect("Your mirror stands by: 2 guests must run a mirror, and one does")
    assert "goes on if you leave" not in host.out
    cid = window(homes[2], "cid", address, "--mirror")
    host.expect("The match goes on if you leave")
    for guest in bob, cid:
        guest.expect("Your mirror keeps the match going")
        wait_for(guest, lambda shown: len(shown["players"]) == 3)
    return host, bob, cid


@pytest.mark.parametrize("crash", [lambda host: host.end(signal.SIGKILL), kill_with_its_server])
def test_the_other_two_finish_the_round_when_the_hosting_window_is_killed(friends, crash):
    host, *guests = friends
    before = seen(guests[0])[-1]
    assert not before["finished"]
    crash(host)
    for guest in guests:
        after = wait_for(guest, lambda shown: shown["finished"])
        assert (after["seed"], after["players"]) == (before["seed"], ["bob", "cid"])
        assert guest.running


def test_the_host_goes_on_when_both_guests_crash_at_once(friends):
    host, *guests = friends
    before = seen(host)[-1]
    for guest in guests:
        kill_with_its_server(guest)
    after = wait_for(host, lambda shown: shown["finished"])
    assert (after["seed"], after["players"]) == (before["seed"], ["ann"])
    assert after["seconds"] > before["seconds"]
    assert host.out.count("The match ends when you leave") > 1
