"""Three real mirrors with network bots: one log on any network, and through any one's end."""

import signal

import pytest

from tests.processes import SHORT_ROUNDS, agreed_lines, posix_only, until
from tests.racing_log import check_log
from tests.runtime.nodes import needs_ipv6

pytestmark = posix_only

pytestmark = pytest.mark.slow


BOTS = 6
UDP = "meta l4proto udp"
# A round starts only once every bot has a seat, and walls are near enough to be hit.
RULES = (*SHORT_ROUNDS, f"min_people={BOTS}", "arena_size=60", "match_points=1000")
LONG_RULES = (*RULES, "arena_size=1500", "round_seconds=12")


def start(machine, *options, rules=RULES, **how):
    mirrors = machine.mirrors(*options, rules=rules, **how)
    for mirror in mirrors:
        mirror.expect_members(3)
    bots = machine.bots(*(m.address for m in mirrors), "--count", BOTS)
    until(lambda: sum(mirror.out.count("has connected") for mirror in mirrors) >= BOTS)
    return mirrors, bots


def wait_for(mirrors, kind, count):
    until(
        lambda: all(len(mirror.outcomes(kind)) >= count for mirror in mirrors),
        lambda: "".join(mirror.out for mirror in mirrors),
    )


def finish(mirrors, bots):
    """The bots' report, and the agreed log."""
    lines = agreed_lines(mirrors)
    bots.end(signal.SIGINT)
    report = bots.report()
    assert (report["joined"], bots.err) == (BOTS, "")
    assert all("Traceback" not in mirror.out + mirror.err for mirror in mirrors)
    return report, lines


def three_rounds(machine, **how):
    mirrors, bots = start(machine, "--bots", 1, **how)
    wait_for(mirrors, "round_end", 3)
    report, lines = finish(mirrors, bots)
    assert check_log(lines) >= 3
    assert len(lines[0]["players"]) == BOTS + 3
    assert {"wall", "car"} & {line.get("cause") for line in lines}
    return report


def on_ipv6(machine):
    assert three_rounds(machine, host="::1")["connected_at_end"] == BOTS


def with_datagrams_over_1200_bytes_dropped(machine):
    machine.isolate("udp length > 1208")
    assert three_rounds(machine)["connected_at_end"] == BOTS
    assert machine.dropped() == 0


def with_a_fifth_of_udp_lost(machine):
    machine.isolate(f"{UDP} numgen random mod 100 < 20")
    three_rounds(machine)
    assert machine.dropped() > 100


def with_udp_blocked(machine):
    machine.isolate(UDP)
    assert three_rounds(machine)["transports"] == {"tls": BOTS}


def when_a_client_is_killed(machine):
    mirrors, bots = start(machine)
    victim = machine.bots(mirrors[0].address, "--name", "victim")
    until(lambda: any("victim1" in r["players"] for r in mirrors[0].outcomes("round_start")))
    victim.end(signal.SIGKILL)
    wait_for(mirrors, "round_end", len(mirrors[0].outcomes("round_end")) + 2)
    report, lines = finish(mirrors, bots)
    assert check_log(lines) >= 2
    assert report["connected_at_end"] == BOTS


def when_a_mirror_is_killed_in_a_round(machine):
    (victim, *survivors), bots = start(machine, "--bots", 1, rules=LONG_RULES)
    wait_for([victim], "round_start", 1)
    victim.end(signal.SIGKILL)
    wait_for(survivors, "round_end", 1)
    report, lines = finish(survivors, bots)
    assert agreed_lines([victim, *survivors]) == lines[: len(victim.lines())]
    assert check_log(lines) >= 1
    assert "left" not in {line.get("cause") for line in lines}
    assert report["failovers"] >= BOTS // 3
    assert report["connected_at_end"] == BOTS


def through_a_rolling_restart(machine):
    mirrors, bots = start(machine, rules=LONG_RULES)
    ports = [mirror.port for mirror in mirrors]
    wait_for(mirrors, "round_start", 1)
    for index, port in enumerate(ports):
        mirrors[index].end(signal.SIGTERM)
        assert "Traceback" not in mirrors[index].out
        mirrors[index] = machine.mirror(port, ports, rules=LONG_RULES)
        for mirror in [mirrors[index], *mirrors]:
            mirror.expect_members(3)
    rounds = len(mirrors[0].outcomes("round_start"))
    wait_for(mirrors, "round_end", rounds)
    report, lines = finish(mirrors, bots)
    assert check_log(lines) >= rounds
    assert "left" not in {line.get("cause") for line in lines}
    assert report["failovers"] >= BOTS
    assert report["connected_at_end"] == BOTS


SCENARIOS = [
    pytest.param(through_a_rolling_restart),
    pytest.param(when_a_mirror_is_killed_in_a_round),
    pytest.param(when_a_client_is_killed),
    pytest.param(with_udp_blocked),
    pytest.param(with_a_fifth_of_udp_lost),
    pytest.param(with_datagrams_over_1200_bytes_dropped),
    pytest.param(on_ipv6, marks=needs_ipv6),
]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_mirrors_write_one_log(plays, scenario):
    plays[scenario].result()
