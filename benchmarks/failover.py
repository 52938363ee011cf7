"""Ends one of three real mirrors in mid-round, and reports what the players noticed.

    python -m benchmarks.failover [--repeats N] [--apart MS [--real]] [--quick]

Each run starts three twistd processes with two bots each and six network bots, on loopback. Two
seconds into a round, one mirror gets SIGKILL or SIGTERM; runs without a signal give the noise.
`gap` is the longest wait of any client for an update, and `rest` the longest time for which a
client could not steer. `crashes` counts those within two seconds of the signal.

With `--apart MS` it is done in the simulator instead, with that delay each way between the mirrors,
and 15 ms between each player and every mirror. Each run stops its mirror at another moment between
two datagrams. `--real` has the same delays between real processes, in a network namespace.
"""

import argparse
import functools
import itertools
import signal
import statistics
import time
from random import Random

from benchmarks.support import distance
from benchmarks.support.line import enter_namespace
from benchmarks.support.processes import temporary_machine
from gameod.games.racing import Racing
from gameod.net.link.link import SEND_INTERVAL
from gameod.testing import Cluster, Conditions
from tests.processes import SECRET, agreed_lines, until
from tests.racing_log import check_log

PLAYERS = 6
RULES = (f"min_people={PLAYERS}", "arena_size=1000", "countdown_seconds=0", "round_seconds=10")
ENDINGS = {"no signal": None, "SIGKILL": signal.SIGKILL, "SIGTERM": signal.SIGTERM}
PLAYER_DELAY = 0.015


def on_loopback(machine):
    """Returns the mirrors, and the addresses at which players reach them."""
    mirrors = machine.mirrors("--bots", 2, rules=RULES)
    return mirrors, [mirror.address for mirror in mirrors]


def far_apart(machine):
    (machine.folder / "secret").write_text(SECRET)
    mirrors, port = [], distance.PORT
    addresses = [f"{distance.far(host)}:{port + host}" for host in distance.SERVERS]
    for name, host, own in zip("abc", distance.SERVERS, addresses, strict=True):
        options = ["--name", name, "--secret-file", "secret", "--bots", 2]
        options += [f"--peer={other}" for other in addresses if other != own]
        server = machine.server(*options, host=distance.near(host), port=port + host, rules=RULES)
        mirrors.append(server)
    return mirrors, addresses


def run(start, ending, index):
    with temporary_machine() as machine:
        mirrors, addresses = start(machine)
        for mirror in mirrors:
            mirror.expect_members(3)
        bots = machine.bots(*addresses, "--count", PLAYERS, "--skill", 3)
        until(lambda: mirrors[0].outcomes("round_start"))
        time.sleep(2)
        before = len(mirrors[0].outcomes("crash"))
        victim = mirrors.pop(index) if ending else None
        if victim:
            victim.popen.send_signal(ending)
        time.sleep(2)
        crashes = len(mirrors[0].outcomes("crash")) - before
        until(lambda: all(mirror.outcomes("round_end") for mirror in mirrors))
        bots.end(signal.SIGINT)
        report, lines = bots.report(), agreed_lines(mirrors)
        assert check_log(lines) == 1
        assert "left" not in {line.get("cause") for line in lines}
        assert report["connected_at_end"] == PLAYERS
        return report["longest_gap_ms"], report["longest_rest_ms"], crashes


def simulate(apart_ms, random, ending, index):
    conditions, seed = Conditions(latency=PLAYER_DELAY), random.getrandbits(32)
    cluster = Cluster(Racing(), 3, seed=seed, bots=2, rules=RULES, conditions=conditions)
    for pair in itertools.combinations(cluster.names, 2):
        cluster.network.change(*pair, latency=apart_ms / 1000)
    players = []
    for name in cluster.names * 2:
        players.append(cluster.join(name, skill=3).node)
        cluster.run(random.uniform(0, SEND_INTERVAL))
    assert cluster.network.run_until(lambda: cluster.log("a"), 30)
    cluster.run(2 + random.uniform(0, SEND_INTERVAL))
    victim, survivor = cluster.names[index], cluster.names[index - 1]
    before = len(cluster.log(survivor))
    if ending == signal.SIGKILL:
        cluster.kill(victim)
    elif ending:
        cluster.drain(victim)
    cluster.run(2)
    crashes = sum(line["type"] == "crash" for line in cluster.log(survivor)[before:])
    cluster.run(2)
    cluster.check()
    gap = max(player.figures.longest_gap_ms for player in players)
    return gap, max(player.figures.longest_rest_ms for player in players), crashes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=2, help="runs for each mirror and signal")
    parser.add_argument("--apart", type=float, metavar="MS", help="delay each way between mirrors")
    parser.add_argument("--real", action="store_true", help="with --apart, use real processes")
    parser.add_argument("--quick", action="store_true", help="only SIGKILL, once for each mirror")
    args = parser.parse_args()
    once = functools.partial(run, on_loopback)
    if args.apart is not None and args.real:
        enter_namespace()
        distance.start(between_servers=args.apart / 1000, to_players=PLAYER_DELAY)
        once = functools.partial(run, far_apart)
    elif args.apart is not None:
        once = functools.partial(simulate, args.apart, Random(0))
    results = {name: [] for name in (["SIGKILL"] if args.quick else ENDINGS)}
    for index in [0, 1, 2] * (1 if args.quick else args.repeats):
        for name, runs in results.items():
            runs.append(once(ENDINGS[name], index))
            print(f"{name} at mirror {'abc'[index]}: rest {runs[-1][1]:.0f} ms", flush=True)
    print("ending     runs  gap ms: median  most  rest ms: median  most  crashes")
    for name, runs in results.items():
        gaps, rests, crashes = zip(*runs, strict=True)
        print(
            f"{name:10} {len(runs):4} {statistics.median(gaps):15.0f} {max(gaps):5.0f}"
            f" {statistics.median(rests):16.0f} {max(rests):5.0f} {sum(crashes):8}"
        )


if __name__ == "__main__":
    main()
