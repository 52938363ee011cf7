"""What the audience notices when a master dies and its standby goes on. Needs Linux.

    python -m benchmarks.standby [--quick]

A mirror races 16 bots for two masters with no delay, which is the hardest case. The one on the air
is killed, or is suspended, as if its machine had gone silent; then it is brought back. A socket
holds a lease at a relay below and times the chunks, which normally come every 0.2 s. A real
`gameod watch`, which was given one master's address, counts its frozen frames.
"""

import signal
import time
from collections.abc import Iterator

from benchmarks.relay import RULES, Listener, report_of, true_to
from benchmarks.support.processes import temporary_machine
from benchmarks.support.table import Row, parser_for, print_rows
from gameod.broadcast.delivery.packet_history import BEHIND_SECONDS
from gameod.broadcast.format.subscription_protocol import ASK_SECONDS
from gameod.net.address import Address
from tests.daemons.masters import Masters
from tests.daemons.test_broadcast import relay, watch

WATCH_SECONDS, POLL_SECONDS = 4.5, 0.005
FAULTS = {"kill -9": signal.SIGKILL, "silence": signal.SIGSTOP, "SIGTERM": signal.SIGTERM}


def longest_pause(listener, seconds):
    """Between two chunks, or from the last to the end."""
    began = renewed_at = came_at = time.monotonic()
    longest, seq = 0, listener.seq
    listener.renew()
    while (now := time.monotonic()) - began < seconds:
        listener.read()
        longest = max(longest, now - came_at)
        if listener.seq != seq:
            came_at, seq = now, listener.seq
        if now - renewed_at > ASK_SECONDS / 4:
            renewed_at = now
            listener.renew()
        time.sleep(POLL_SECONDS)
    return longest


def pause_after(fault, masters, listener):
    number = masters.in_step()
    longest_pause(listener, ASK_SECONDS)
    process = masters.processes[number]
    process.popen.send_signal(fault)
    pause = longest_pause(listener, WATCH_SECONDS)
    if fault == signal.SIGSTOP:
        process.popen.send_signal(signal.SIGCONT)
    else:
        process.wait()
        masters.start(number)
    return pause


def rows(quick: bool) -> Iterator[Row]:
    with temporary_machine() as machine:
        bots = "--bots", 16, "--bot-skill", 3
        masters = Masters(machine, "--delay", 0, server_options=bots, rules=RULES)
        first = masters.addresses[masters.in_step()]
        below = Address.parse(relay(machine, "--upstream", first).address)
        spectator = watch(machine, first)
        listener = Listener("127.0.0.1", (below.host, below.port))
        pauses = {name: [] for name in FAULTS}
        with listener.socket:
            for name in [*FAULTS] * (1 if quick else 5):
                pauses[name].append(pause_after(FAULTS[name], masters, listener))
        time.sleep(BEHIND_SECONDS)
        report, log = report_of(spectator), masters.server.outcomes()
    for name, seconds in pauses.items():
        what, longest = f"The longest pause at a relay after a master's {name}", max(seconds)
        yield Row(what, f"{longest:.2f} s", f"under {BEHIND_SECONDS:g} s", longest < BEHIND_SECONDS)
    frozen, seen = report["frozen_frames"], report["outcomes"]
    yield Row("A spectator's frozen frames", f"{frozen} of {report['frames']:,}", "0", not frozen)
    is_whole = true_to(log, seen)
    yield Row("Its outcomes are the log's", f"{is_whole}, of {len(seen)}", "True", is_whole)


if __name__ == "__main__":
    print_rows(rows(parser_for(__doc__).parse_args().quick))
