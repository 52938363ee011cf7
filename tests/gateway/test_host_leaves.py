"""Three friends' windows, each behind a NAT with random ports."""

import json
import os
import re
import signal
from pathlib import Path

import pytest

from tests.gateway.homes import (
    INTERNET,
    ROUTER_ON,
    add_home,
    daemon,
    forwarded,
    invite,
    make_internet,
    start_upnp,
)
from tests.processes import GAMEOD, SECRET, until

pytestmark = pytest.mark.slow

GAME = str(Path(__file__).with_name("last_round.py"))
NO_SCREEN = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}


def window(home, name, *options):
    (home.folder / "password").write_text("sesame")
    command = *GAMEOD, "play", "--game", GAME, "--name", name, "--password-file=password", *options
    return home.run(*command, env=NO_SCREEN | ROUTER_ON)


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
    host = window(
        homes[0], "ann", "--friends", "--gateway", INTERNET, "--gateway-secret-file=secret"
    )
    address = invite(host).invite
    bob = window(homes[1], "bob", address, "--mirror")
    bob.expect("Your mirror stands by: 2 guests must run a mirror, and one does")
    assert "goes on if you leave" not in host.out
    cid = window(homes[2], "cid", address, "--mirror")
    return host, bob, cid


def wait_until_all_vote(host, guests):
    """Returns what the host then shows."""

    def last_word(process):
        return "".join(re.findall(r"(?:The match|Your mirror) .*", process.out)[-1:])

    for guest in guests:
        wait_for(guest, lambda shown: len(shown["players"]) == 3)
        until(lambda guest=guest: "keeps the match going" in last_word(guest), lambda: host.out)
    until(lambda: "goes on if you leave" in last_word(host), lambda: host.out)
    assert not seen(host)[-1]["finished"]
    return seen(host)[-1]


def finish_without_host(host, guests, crash):
    before = wait_until_all_vote(host, guests)
    crash(host)
    for guest in guests:
        after = wait_for(guest, lambda now: now["finished"] and now["players"] == ["bob", "cid"])
        assert (after["seed"], guest.running) == (before["seed"], True)


def test_the_other_two_finish_the_round_when_the_hosts_program_crashes(friends):
    host, *guests = friends
    finish_without_host(host, guests, kill_with_its_server)


def test_without_a_gateway_it_is_enough_that_one_guests_router_opens_a_port(machine):
    make_internet(machine)
    homes = [add_home(machine, number) for number in (1, 2, 3)]
    for home in homes[:2]:
        start_upnp(home)
    host = window(homes[0], "ann", "--friends", "--router")
    bob = window(homes[1], "bob", invite(host).invite, "--mirror", "--router")
    cid = window(homes[2], "cid", invite(host).invite, "--mirror")
    finish_without_host(host, [bob, cid], lambda host: host.end(signal.SIGKILL))
    until(lambda: not forwarded(homes[0]), "the killed window's port to close")


def test_a_host_who_has_not_allowed_it_grants_no_mirror(machine):
    make_internet(machine)
    daemon(machine, "gateway")
    host = window(machine, "ann", "--gateway", INTERNET)
    guest = window(machine, "bob", invite(host).invite, "--mirror")
    guest.expect("You run no mirror: this server takes no players' mirrors")
    host.expect("The match ends when you leave, since guests' mirrors are off")


def test_the_host_goes_on_when_both_guests_crash_at_once(friends):
    host, *guests = friends
    before = wait_until_all_vote(host, guests)
    for guest in guests:
        kill_with_its_server(guest)
    after = wait_for(host, lambda shown: shown["finished"])
    assert (after["seed"], after["players"]) == (before["seed"], ["ann"])
    assert after["seconds"] > before["seconds"]
    host.expect("(?s)goes on if you leave.*The match ends when you leave")
