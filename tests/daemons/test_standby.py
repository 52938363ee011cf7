"""Real masters that are killed and stopped."""

import signal

import pytest

from gameod.daemons.relay import Options, makeService
from tests.broadcast.shows import public
from tests.daemons.masters import Masters
from tests.daemons.test_broadcast import relay, seconds_pass, verdict, watch
from tests.processes import GAMEOD, posix_only


@posix_only
@pytest.mark.slow
def test_a_broadcast_outlives_each_master_in_turn(machine):
    masters = Masters(machine, "--delay", 2, server_options=("--bots", 4, "--content", "none"))
    server, first = masters.server, masters.in_step()
    below = relay(machine, "--upstream", masters.addresses[first], "--record", "below.rec")
    spectator = watch(machine, masters.addresses[first])
    seconds_pass(server, 3)
    for how in (signal.SIGKILL, signal.SIGTERM):
        dead = masters.in_step()
        masters.processes[dead].end(how)
        masters.start(dead)
    masters.in_step()
    due = server.outcomes()[-1]["seq"]
    seconds_pass(server, 8)
    assert verdict(server, spectator)["outcomes"][-1]["seq"] >= due
    below.end()
    assert below.out.count("broadcasting") == 1
    summary = machine.run(*GAMEOD, "inspect", "below.rec", "--json").report()
    seen = summary["outcomes"]
    assert (summary["flaw"], seen[-1]["seq"] >= due) == (None, True)
    assert seen == public(server.outcomes())[seen[0]["seq"] - 1 : seen[-1]["seq"]]


def test_only_a_master_has_a_standby():
    parsed = Options()
    parsed.parseOptions(["--upstream", "localhost:1", "--standby", "localhost:2"])
    with pytest.raises(SystemExit, match="--standby is for the master relay alone"):
        makeService(parsed)
