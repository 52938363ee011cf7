"""Ends one of three real mirrors in mid-round, and reports what the players noticed.

    python -m benchmarks.failover [--repeats N] [--apart MS]

Each run starts three twistd processes with two bots each and six network bots, on loopback. Two
seconds into a round, one mirror gets SIGKILL or SIGTERM; runs without a signal give the noise.
`gap` is the longest wait of any client for an update, and `rest` the longest time for which a
client could not steer. `crashes` counts those within two seconds of the signal.

With `--apart MS` it is done in the simulator instead, with that round trip between the mirrors and
30 ms between each player and every mirror.
"""

import argparse
import functools
import itertools
import signal
import statistics
import tempfile
import time
from pathlib import Path

from gameod.games.racing import Racing
from gameod.testing import Cluster, Conditions
from tests.processes import Machine, agreed_lines, until
from tests.racing_log import check_log

PLAYERS = 6
RULES = (f"min_people={PLAYERS}", "arena_size=1000", "countdown_seconds=0", "round_seconds=10")
ENDINGS = {"no signal": None, "SIGKILL": signal.SIGKILL, "SIGTERM": signal.SIGTERM}


def run(ending, index):
    with tempfile.TemporaryDirectory() as folder, Machine(Path(folder)) as machine:
        mirrors = machine.mirrors("--bots", 2, rules=RULES)
        for mirror in mirrors:
            mirror.expect_members(3)
        bots = machine.bots(*(m.address for m in mirrors), "--count", PLAYERS, "--skill", 3)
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


def simulate(apart_ms, ending, index):
    cluster = Cluster(Racing(), 3, bots=2, rules=RULES, conditions=Conditions(latency=0.015))
    for pair in itertools.combinations(cluster.names, 2):
        cluster.network.change(*pair, latency=apart_ms / 2000)
    players = [cluster.join(name, skill=3).node for name in cluster.names * 2]
    assert cluster.network.run_until(lambda: cluster.log("a"), 30)
    cluster.run(2)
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
    parser.add_argument("--apart", type=float, metavar="MS", help="simulate distant mirrors")
    args = parser.parse_args()
    once = run if args.apart is None else functools.partial(simulate, args.apart)
    results = {name: [] for name in ENDINGS}
    for index in [0, 1, 2] * args.repeats:
        for name, ending in ENDINGS.items():
            results[name].append(once(ending, index))
    print("ending     runs  gap ms: median  most  rest ms: median  most  crashes")
    for name, runs in results.items():
        gaps, rests, crashes = zip(*runs, strict=True)
        print(
            f"{name:10} {len(runs):4} {statistics.median(gaps):15.0f} {max(gaps):5.0f}"
            f" {statistics.median(rests):16.0f} {max(rests):5.0f} {sum(crashes):8}"
        )


if __name__ == "__main__":
    main()
