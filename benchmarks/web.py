"""What a browser costs its user, a server and a relay. Needs Linux and Chromium.

    python -m benchmarks.web [--quick] [visits] [players] [spectators]

A visit's CPU time is that of all Chromium's processes, from opening a link in a new profile until
the status is `playing`. The players are real clients with racing's bot at the wheel, by turns on
UDP and on WebSockets. Each of the spectators is a WebSocket that takes a lease, renews it at a
moment of its own, and decrypts each packet to check that none is missing.
"""

import contextlib
import random
import resource
import socket
import statistics
import time
from collections.abc import Iterator

from benchmarks.relay import RULES, share_of
from benchmarks.support.lease_holder import LeaseHolder
from benchmarks.support.processes import megabytes, temporary_machine
from benchmarks.support.stock_pyodide import stock_page
from benchmarks.support.table import Row, interleaved, parser_for, print_rows
from gameod.broadcast.format.subscription_protocol import ASK_SECONDS
from gameod.client.client import Client
from gameod.client.picture import Status
from gameod.net.address import Address
from gameod.net.framing import Frames
from gameod.net.handshake import MAX_FRAME, TunnelledDatagram, write_handshake
from gameod.protocol.handshake import read_handshake
from gameod.protocol.relay_viewer import WatchHello
from gameod.runtime.driver import Driver
from gameod.runtime.reactor import run_reactor, run_until_fired
from gameod.web.gather import gather
from tests.processes import SECRET, until
from tests.runtime.nodes import turn_until
from tests.web.browsers import Tab, chromium, link_of, web_relay, web_server
from tests.web.raw_browser import BrowserDriver, RawBrowser
from tests.web.traffic import CountingProxy

PLAYERS, MOST_RATIO = 16, 2
SPECTATORS, ARRIVING_AT_ONCE = 2000, 100
WINDOW = {"width": 720, "height": 420}
SETTLE_SECONDS = 1.0


def browser_cpu(devtools):
    """Seconds, by process."""
    processes = devtools.send("SystemInfo.getProcessInfo")["processInfo"]
    return {process["id"]: process["cpuTime"] for process in processes}


def cpu_to_play(browser, link):
    devtools = browser.new_browser_cdp_session()
    with browser.new_context(viewport=WINDOW) as context:
        page = context.new_page()
        page.wait_for_timeout(1000 * SETTLE_SECONDS)
        before = browser_cpu(devtools)
        page.goto(link, wait_until="commit")
        page.evaluate(
            """() => new Promise((resolve) => {
                const check = () => document.body?.dataset.status === "playing" && resolve();
                new MutationObserver(check).observe(document, {subtree: true, attributes: true});
                check();
            })"""
        )
        after = browser_cpu(devtools)
    return sum(seconds - before.get(process, 0) for process, seconds in after.items())


def visits(machine, quick):
    server = web_server(machine)
    link = link_of(server, "ada")
    with chromium() as browser, stock_page(gather()) as stock:
        with CountingProxy(server.port) as proxy, browser.new_context(viewport=WINDOW) as context:
            sizes = []
            for _ in range(2):
                with context.new_page() as page:
                    page.goto(link.replace(server.address, f"127.0.0.1:{proxy.port}"))
                    Tab(page).wait_for("playing")
                sizes.append(proxy.take_count())
        trials = (lambda: cpu_to_play(browser, link)), (lambda: cpu_to_play(browser, stock))
        ours, theirs = interleaved(1 if quick else 5, *trials)
    first, second = sizes
    yield Row("A first visit to tag", f"{first / 1e6:.2f} MB", "8 MB", first <= 8e6)
    yield Row("A second visit", f"{second / 1e3:.1f} KB", "under 100 KB", second < 1e5)
    yield Row(
        "CPU time until playing, beside stock Pyodide's start",
        f"{ours / theirs:.2f} x ({ours:.1f} s and {theirs:.1f} s)",
        "at most 1 x",
        ours <= theirs,
    )


def share_with_players(server, make_driver, seconds):
    address, drivers, clients = Address.parse(server.invite), [], []
    for number in range(PLAYERS if make_driver else 0):
        drivers.append(driver := make_driver())
        options = {"name": f"p{number}", "random": random.SystemRandom(), "skill": 1}
        clients.append(Client(address, driver.now(), ready=True, **options))
        driver.start(clients[-1])
    turn_until(lambda: all(client.status is Status.PLAYING for client in clients))
    run_reactor(2 * SETTLE_SECONDS)
    share, _ = share_of(server, run_reactor, seconds)
    for client in clients:
        client.leave()
    run_until_fired(*(driver.stop() for driver in drivers))
    return share


def players(machine, quick):
    rules = "round_seconds=3", *RULES[1:]
    server = web_server(machine, game="racing", rules=rules)
    fingerprint = Address.parse(server.invite).fingerprint
    kinds = None, Driver, lambda: BrowserDriver(fingerprint)
    trials = [lambda kind=kind: share_with_players(server, kind, 4) for kind in kinds]
    idle, native, browsers = interleaved(1 if quick else 3, *trials)
    ratio = (browsers - idle) / (native - idle)
    yield Row(
        f"A server's CPU time for {PLAYERS} browsers, beside as many native players",
        f"{ratio:.2f} x ({browsers:.3f} and {native:.3f} of a core; {idle:.3f} when empty)",
        f"at most {MOST_RATIO} x",
        ratio <= MOST_RATIO,
    )


class Spectator(LeaseHolder):
    def __init__(self, address):
        super().__init__()
        self.socket = socket.create_connection((address.host, address.port))
        self._page = RawBrowser(self.socket.sendall, address.fingerprint)
        self._frames = Frames(MAX_FRAME)
        self.has_greeted = False

    def greet(self):
        """Blocks for one answer."""
        self._page.receive(self.socket.recv(1 << 16) or None)
        if self._page.payload:
            self._page.write(write_handshake(WatchHello()))
            self.socket.setblocking(False)
            self.has_greeted = True

    def read(self):
        with contextlib.suppress(BlockingIOError):
            while data := self.socket.recv(1 << 16):
                self._frames.feed(self._page.receive(data))
        for message in map(read_handshake, self._frames.take_all()):
            if isinstance(message, TunnelledDatagram):
                self.take(message.data)

    def renew(self):
        self._page.write(write_handshake(TunnelledDatagram(self.renewal())))


def attend(crowd):
    """Each has a turn. Returns whether all are admitted."""
    began = time.monotonic()
    for index, spectator in enumerate(crowd):
        time.sleep(max(began + ASK_SECONDS * index / len(crowd) - time.monotonic(), 0))
        spectator.read()
        spectator.renew()
    return all(spectator.admitted for spectator in crowd)


def spectators(machine, quick):
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    (machine.folder / "secret").write_text(SECRET)
    server = machine.server("--bots", 16, "--bot-skill", 3, "--secret-file", "secret", rules=RULES)
    relay = web_relay(machine, server, "--max-per-address", SPECTATORS, game="racing")
    address, crowd = Address.parse(link_of(relay)), []
    while len(crowd) < SPECTATORS:
        arriving = [Spectator(address) for _ in range(ARRIVING_AT_ONCE)]
        while waiting := [each for each in arriving if not each.has_greeted]:
            for spectator in waiting:
                spectator.greet()
        crowd += arriving
    until(lambda: attend(crowd))
    cores = statistics.median(share_of(relay, attend, crowd)[0] for _ in range(3 if quick else 10))
    due, memory = crowd[0].seq, megabytes(relay)
    for spectator in crowd:
        spectator.read()
        spectator.socket.close()
    served = sum(each.has_all(due) for each in crowd)
    yield Row(
        "Browsers at one relay who missed no packet",
        f"{served:,}, on {cores:.2f} of a core and in {memory:.0f} MB",
        f"{SPECTATORS:,} on one core",
        served >= SPECTATORS and cores < 1,
    )


PARTS = {part.__name__: part for part in (visits, players, spectators)}


def rows(quick: bool, parts=PARTS) -> Iterator[Row]:
    for name in parts:
        with temporary_machine() as machine:
            yield from PARTS[name](machine, quick)


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)} (default: all)")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    print_rows(rows(args.quick, args.parts or PARTS))
