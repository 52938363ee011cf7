"""Whether workers share the load, beside one process with the same players. Needs Linux.

    python -m benchmarks.workers [--quick]

Real network bots race on loopback in two rooms, and all are given the server's one address. Each
process's CPU time is taken while they play. Then a worker is killed.
"""

import os
import re
import signal
import time
from collections.abc import Iterator

from benchmarks.support.processes import cpu_of, temporary_machine
from benchmarks.support.table import Row, parser_for, print_rows
from tests.processes import until

ROOMS = "main", "other"
RULES = "countdown_seconds=0", "pause_seconds=0", "lobby_seconds=0", "arena_size=600"
MOST_SHARE = 0.6
"""Of the workers' CPU time, for the busier of two."""


def worker_pids(server):
    return [int(pid) for pid in re.findall(r"worker \d+: process (\d+)", server.out)]


def play(machine, players, seconds, *options):
    """The server, and the cores that its first process and then each of its workers took."""
    seats = f"--max-players={players}", f"--room={ROOMS[1]}", "--port=0"
    server = machine.server(*seats, *options, rules=RULES)
    address = server.expect(r"invite: gameod://(\S+)/main")[1]
    for room in ROOMS:
        machine.bots(f"{address}/{room}", "--count", players, "--skill", 1, "--seconds", 600)
    until(lambda: server.out.count("has connected") >= len(ROOMS) * players, lambda: server.out)
    time.sleep(1)
    pids = [server.popen.pid, *worker_pids(server)]
    before, began = [cpu_of(pid) for pid in pids], time.monotonic()
    time.sleep(seconds)
    used = [cpu_of(pid) - spent for pid, spent in zip(pids, before, strict=True)]
    return server, [each / (time.monotonic() - began) for each in used]


def seconds_to_return(server, players):
    """From `kill -9` of a worker until another serves, and until its players are back."""
    connected, began = server.out.count("has connected"), time.monotonic()
    os.kill(worker_pids(server)[0], signal.SIGKILL)
    until(lambda: len(worker_pids(server)) > len(ROOMS), lambda: server.out)
    serving = time.monotonic() - began
    until(lambda: server.out.count("has connected") >= connected + players, lambda: server.out)
    return serving, time.monotonic() - began


def rows(quick: bool) -> Iterator[Row]:
    players, seconds = (20, 4) if quick else (60, 10)
    with temporary_machine() as machine:
        _, (alone,) = play(machine, players, seconds)
    yield Row(f"Two rooms of {players} players in one process", f"{alone:.3f} of a core")
    with temporary_machine() as machine:
        server, (front, *workers) = play(machine, players, seconds, "--workers=2")
        share = max(workers) / sum(workers)
        measured = f"{workers[0]:.3f} and {workers[1]:.3f} of a core, and the front {front:.3f}"
        yield Row("  on two workers", measured, f"< {MOST_SHARE:.0%} on one", share < MOST_SHARE)
        serving, back = seconds_to_return(server, players)
        yield Row("  after kill -9 of one", f"serving in {serving:.1f} s, all back in {back:.1f} s")


if __name__ == "__main__":
    print_rows(rows(parser_for(__doc__).parse_args().quick))
