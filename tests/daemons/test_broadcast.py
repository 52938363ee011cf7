"""Real relays and spectators. Multicast runs only inside a network namespace made for it."""

import signal

import pytest

from gameod.content.pack.file import write_pack
from gameod.daemons.relay import Options, makeService
from tests.broadcast.shows import public
from tests.content.scenes import crowd
from tests.ports import free_ports
from tests.processes import FOREGROUND, GAMEOD, SECRET, SHORT_ROUNDS, posix_only, until

pytestmark = [posix_only, pytest.mark.slow]

RULES = (*SHORT_ROUNDS, "arena_size=60", "match_points=1000000")
GROUPS = "ip route add 239.0.0.0/8 dev lo src 127.0.0.1"
VETH = (
    "ip link add v0 type veth peer name v1 && ip link set v0 up && ip link set v1 up && "
    "ip -6 addr add fd00::1/64 dev v0 nodad && ip -6 addr add fd00::2/64 dev v1 nodad"
)
MULTICAST = "ip daddr 224.0.0.0/4 meta l4proto udp"


def relay(machine, *options, host="127.0.0.1"):
    own = ["--port", free_ports(1)[0], "--interface", host, "--state-dir", "relay"]
    process = machine.run(*FOREGROUND, "gameod-relay", *own, *options)
    process.address = process.expect(r"invite: (gameod://\S+)")[1]
    return process


def broadcast(machine, *options, content="none", **how):
    (machine.folder / "secret").write_text(SECRET)
    server = machine.server(
        "--bots", 4, "--secret-file", "secret", "--content", content, rules=RULES
    )
    server.expect_members(1)
    master = ["--server", server.address, "--secret-file", "secret", "--delay", 0]
    return server, relay(machine, *master, *options, **how)


def watch(machine, address, *options, home="spectator"):
    env = {"GAMEOD_HOME": str(machine.folder / home)}
    process = machine.run(*GAMEOD, "watch", address, "--headless", "--json", *options, env=env)
    until(lambda: "watching" in process.err or not process.running)
    return process


def seconds_pass(server, seconds):
    """Of game time."""
    goal = until(server.outcomes)[-1]["tick"] + 60 * (seconds + 1)
    until(lambda: server.outcomes()[-1]["tick"] >= goal)


def verdict(server, spectator):
    spectator.end(signal.SIGINT)
    report = spectator.report()
    seen = report["outcomes"]
    assert len(seen) >= 4
    assert seen == public(server.outcomes())[seen[0]["seq"] - 1 : seen[-1]["seq"]]
    assert report["frames"] > 0
    return report


def through_a_relay_that_is_killed_and_into_a_recording(machine):
    server, master = broadcast(machine, "--record", "match.rec")
    below = relay(machine, "--upstream", master.address)
    below.expect("fed by")
    spectator = watch(machine, below.address)
    seconds_pass(server, 2)
    below.end(signal.SIGKILL)
    killed_at = len(server.outcomes())
    seconds_pass(server, 8)
    report = verdict(server, spectator)
    assert (report["transport"], report["outcomes"][-1]["seq"] > killed_at) == ("unicast", True)
    master.end()
    replay = watch(machine, "match.rec").report()
    summary = machine.run(*GAMEOD, "inspect", "match.rec", "--json").report()
    assert (replay["transport"], replay["outcomes"]) == ("file", summary["outcomes"])
    assert all(line in replay["outcomes"] for line in report["outcomes"])
    assert replay["frames"] == pytest.approx(60 * summary["seconds"], abs=1)
    data = (machine.folder / "match.rec").read_bytes()
    (machine.folder / "cut.rec").write_bytes(data[: len(data) // 2])
    cut = watch(machine, "cut.rec")
    assert 0 < cut.report()["frames"] < replay["frames"]
    assert "cut short" in cut.err
    relay(machine, "--upstream", master.address, "--record", "match.rec").expect("match-2.rec")
    assert (machine.folder / "match.rec").read_bytes() == data


def with_multicast_filtered_and_restored(machine):
    machine.isolate(MULTICAST, setup=GROUPS)
    server, master = broadcast(machine, "--multicast", "239.1.1.1:7480")
    filtered, throughout = (watch(machine, master.address) for _ in range(2))
    seconds_pass(server, 7)
    assert (verdict(server, filtered)["transport"], machine.dropped() > 50) == ("unicast", True)
    machine.run("nft", "flush chain inet t c").wait()
    seconds_pass(server, 3)
    machine.run("nft", f"add rule inet t c {MULTICAST} drop").wait()
    seconds_pass(server, 3)
    machine.run("nft", "flush chain inet t c").wait()
    seconds_pass(server, 5)
    assert verdict(server, throughout)["transport"] == "multicast"


def with_40_percent_of_multicast_lost(machine):
    machine.isolate(f"{MULTICAST} numgen random mod 100 < 40", setup=GROUPS)
    server, master = broadcast(machine, "--multicast", "239.1.1.1:7480")
    spectator = watch(machine, master.address)
    seconds_pass(server, 8)
    verdict(server, spectator)
    assert machine.dropped() > 50


def by_ipv6_multicast_alone(machine):
    machine.isolate(setup=VETH)
    options = "--multicast", "[ff15::7460]:7480", "--multicast-interface", "v0"
    server, master = broadcast(machine, *options, "--multicast-ttl", 4)
    invite = master.expect(r"multicast alone: (\S+)")[1]
    spectator = watch(machine, invite, "--multicast-interface", "v1")
    seconds_pass(server, 8)
    assert verdict(server, spectator)["transport"] == "multicast"


def from_a_peer_behind_a_nat_until_it_is_killed(machine):
    """The relay's machine routes between two homes, each with a router that masquerades."""
    machine.isolate(
        setup="ip addr add 10.0.0.1/32 dev lo && echo 1 > /proc/sys/net/ipv4/ip_forward"
    )
    write_pack(crowd(20, 10), machine.folder / "arena.pack")
    server, master = broadcast(machine, content="arena.pack", host="10.0.0.1")
    first, second = machine.behind_nat(1), machine.behind_nat(2)
    sharer = watch(first, master.address, "--share", home="first")
    cache = first.folder / "first" / "cache" / "1"
    until(lambda: cache.is_dir() and sum(f.stat().st_size for f in cache.iterdir()) > 275_000)
    seconds_pass(server, 3)  # until the relay has heard that it can share
    spectator, orphan = (
        watch(second, master.address, "--peers", home=home) for home in ("second", "third")
    )
    seconds_pass(server, 8)
    report = verdict(server, spectator)
    assert report["fed_by_peer"]
    assert report["content_bytes_from_peers"] > 0.8 * report["content_bytes"] > 200_000
    sharer.end(signal.SIGKILL)
    killed_at = len(server.outcomes())
    seconds_pass(server, 7)
    report = verdict(server, orphan)
    assert (report["fed_by_peer"], report["outcomes"][-1]["seq"] > killed_at) == (False, True)


def in_the_recordings_of_masters_stopped_and_killed_within_their_delay(machine):
    server, stopped = broadcast(machine, "--delay", 30, "--record", "stopped.rec")
    killed = relay(
        machine, "--server", server.address, "--secret-file", "secret", "--record", "killed.rec"
    )
    killed.expect("broadcasting")
    seconds_pass(server, 6)
    due = server.outcomes()[-1]["seq"]
    seconds_pass(server, 1)
    stopped.end()
    killed.end(signal.SIGKILL)
    for name, flaw in ("stopped.rec", None), ("killed.rec", "the recording is cut short"):
        summary = machine.run(*GAMEOD, "inspect", name, "--json").report()
        seen = summary["outcomes"]
        assert (summary["flaw"], seen[-1]["seq"] >= due) == (flaw, True)
        assert seen == public(server.outcomes())[seen[0]["seq"] - 1 : seen[-1]["seq"]]


SCENARIOS = [
    with_multicast_filtered_and_restored,
    through_a_relay_that_is_killed_and_into_a_recording,
    from_a_peer_behind_a_nat_until_it_is_killed,
    with_40_percent_of_multicast_lost,
    by_ipv6_multicast_alone,
    in_the_recordings_of_masters_stopped_and_killed_within_their_delay,
]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_spectator_sees_the_match_log(plays, scenario):
    plays[scenario].result()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "either --server"),
        (["--server", "localhost:1"], "--secret-file"),
        (["--upstream", "localhost:1", "--open"], "master relay alone"),
        (["--upstream", "localhost:1", "--delay", "5"], "master relay alone"),
        (["--upstream", "localhost:1", "--multicast", "10.0.0.1:5"], "not a multicast group"),
        (["--upstream", "localhost:1", "--parity", "nan"], "from 0 to 3"),
        (["--upstream", "localhost:1", "--record", "no/such/folder"], "cannot record"),
    ],
)
def test_a_relays_bad_option_gives_one_line(options, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as exit:
        parsed = Options()
        parsed.parseOptions(["--port=0", "--interface=127.0.0.1", "--state-dir=.", *options])
        makeService(parsed)
    [line] = (capsys.readouterr().err or exit.value.code).splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--open"], "either --password-file, or --open"), ([], "may hold no other's secret")],
)
def test_a_password_that_would_mislead_or_give_a_secret_away_is_refused(
    options, cause, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_text(SECRET)
    master = ["--server=localhost:1", "--secret-file=secret", "--password-file=secret"]
    parsed = Options()
    parsed.parseOptions(["--port=0", "--interface=127.0.0.1", "--state-dir=.", *master, *options])
    with pytest.raises(SystemExit, match=cause):
        makeService(parsed)
