"""How players fare while their server is flooded. Real processes on loopback; needs Linux.

    python -m benchmarks.floods [--seconds S] [--rate N] [--idle N] [--party N]

It starts a server, and eight network bots race there. In each flood one process sends it
datagrams: a third are random, a third are a player's with the counter changed, so that the server
must try to decrypt them, and a third are a player's as they were. Another opens idle
connections, all at once, and opens each again when it is closed. These are silent, or silent after
a TLS handshake, and come from 250 other addresses or from the players' own. A newcomer joins as the
flood begins and every second after. Last, a party joins from the players' address, alone and in
two of the floods.

The server and the floods each have a session of their own, among which Linux shares the cores.
"""

import argparse
import contextlib
import itertools
import multiprocessing
import os
import random
import selectors
import socket
import statistics
import time

from OpenSSL import SSL

from benchmarks.support.processes import cpu, megabytes, temporary_machine
from gameod.client.picture import Status
from gameod.connections.connection import close_all, connect
from gameod.net.node import Datagram
from gameod.runtime.reactor import run_reactor
from gameod.runtime.shortages import allow_many_files
from tests.processes import FOREGROUND, until

PLAYERS = 8
OWN, OTHERS = ["127.0.0.1"], [f"127.0.1.{n}" for n in range(1, 251)]
FLOODS = {
    "silent, others": (False, OTHERS),
    "silent, own": (False, OWN),
    "TLS, others": (True, OTHERS),
    "TLS, own": (True, OWN),
}
RULES = "round_seconds=20", "countdown_seconds=1", "pause_seconds=1", "lobby_seconds=0"


def hello(context):
    """A TLS client in memory, which has its first words ready."""
    client = SSL.Connection(context)
    client.set_connect_state()
    with contextlib.suppress(SSL.WantReadError):
        client.do_handshake()
    return client


def idle(port, hosts, count, tls, turns):
    context, selector = SSL.Context(SSL.TLS_METHOD), selectors.DefaultSelector()
    prepared, opened = [hello(context) for _ in range(count * tls)], 0

    def speak(sock, client):
        with contextlib.suppress(SSL.WantReadError):
            sock.send(client.bio_read(65536))

    for _ in turns:
        for _ in range(count - len(selector.get_map())):
            sock = socket.create_connection(("127.0.0.1", port), 5, (hosts[opened % len(hosts)], 0))
            client = tls and (prepared.pop() if prepared else hello(context))
            selector.register(sock, selectors.EVENT_READ, client)
            opened += 1
            if client:
                speak(sock, client)
        for (sock, _, _, client), _ in selector.select(0.02):
            try:
                if not (data := sock.recv(65536)):
                    raise EOFError
                client.bio_write(data)
                with contextlib.suppress(SSL.WantReadError):
                    client.recv(65536)
                speak(sock, client)
            except (OSError, EOFError, SSL.Error):
                selector.unregister(sock)
                sock.close()
    return [opened]


def pelt(port, hosts, rate, genuine, turns):
    dice, sent, size = random.Random(1), 0, 0
    junk = [dice.randbytes(dice.randrange(1, 1200)) for _ in genuine]
    forged = [data[:4] + (2**40).to_bytes(8) + data[12:] for data in genuine]
    datagrams = itertools.cycle(itertools.chain(*zip(junk, forged, genuine, strict=True)))
    senders = [socket.socket(type=socket.SOCK_DGRAM) for _ in hosts]
    for sender, host in zip(senders, hosts, strict=True):
        sender.bind((host, 0))
    for passed in turns:
        for _ in range(min(int(passed * rate) - sent, rate // 10)):
            size += senders[sent % len(senders)].sendto(next(datagrams), ("127.0.0.1", port))
            sent += 1
        time.sleep(0.002)
    return [sent / passed, size / passed]


def serve(pipe, work, *arguments):
    """From one word on the pipe to the next, and for two minutes at most."""

    def turns():
        pipe.send("ready")
        pipe.recv()
        began = time.monotonic()
        while (passed := time.monotonic() - began) < 120 and not pipe.poll():
            yield passed

    os.setsid()
    pipe.send(work(*arguments, turns()))


@contextlib.contextmanager
def flooding(server, kind, genuine, args):
    """Gives a list, which afterwards holds datagrams and bytes a second, and connections made."""
    if kind is None:
        yield [0, 0, 0]
        return
    (tls, hosts), spawn, pipes, done = kind, multiprocessing.get_context("spawn"), [], []

    def exchange(word):
        until(lambda: all(pipe.poll() for pipe in pipes), pause=run_reactor)
        heard = [pipe.recv() for pipe in pipes]
        for pipe in pipes if word else ():
            pipe.send(word)
        return heard

    with contextlib.ExitStack() as stack:
        for work, *rest in ((pelt, args.rate, genuine), (idle, args.idle, tls)):
            ours, theirs = spawn.Pipe()
            process = spawn.Process(target=serve, args=(theirs, work, server.port, hosts, *rest))
            process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
            pipes.append(ours)
        exchange("begin")
        yield done
        for pipe in pipes:
            pipe.send("stop")
        done += itertools.chain(*exchange(None))


def overheard(connection):
    """A second or so of what this player sends."""
    client, actions, genuine = connection.client, connection.client.actions, []

    def tapped():
        done = actions()
        genuine.extend(each.data for each in done if isinstance(each, Datagram))
        return done

    client.actions = tapped
    until(lambda: len(genuine) > 20, pause=run_reactor)
    client.actions = actions
    return genuine


def seated(connection):
    return connection.client.status is Status.PLAYING


def measure(server, players, seconds):
    """The players' rates, how long each newcomer took, and the server's memory and load."""
    rates, waits, sizes, newcomer, since = [], [], [], None, -1.0
    began, used = time.monotonic(), cpu(server)
    while (now := time.monotonic() - began) < seconds or newcomer:
        if newcomer and (seated(newcomer) or newcomer.client.problem):
            waits.append(now - since if seated(newcomer) else float("inf"))
            if newcomer.client.problem:
                print("a newcomer failed:", newcomer.client.problem)
            newcomer.close()
            newcomer = None
        elif not newcomer and now - since >= 1:
            newcomer, since = connect(server.address, name=f"new{len(waits)}", roam=False), now
        run_reactor(0.02)
        rates += (each.client.figures.sur for each in players)
        sizes.append(megabytes(server, files=False))
    return rates, waits, max(sizes), (cpu(server) - used) / (time.monotonic() - began)


def party(server, size):
    began, ours, theirs = time.monotonic(), time.process_time(), cpu(server)
    sessions = [connect(server.address, name=f"guest{n}", roam=False) for n in range(size)]
    until(
        lambda: all(each.client.me or each.client.problem for each in sessions), pause=run_reactor
    )
    count = sum(not each.client.problem for each in sessions)
    ours, theirs = time.process_time() - ours, cpu(server) - theirs
    report = f"{count} of {size} seated in {time.monotonic() - began:.1f} s"
    report += f"; CPU time of the clients {ours:.1f} s, and of the server {theirs:.1f} s"
    close_all(sessions)
    return report


def run(machine, args):
    seats, alone = args.party + 2 * PLAYERS, ("setsid", *FOREGROUND)
    server = machine.server("--max-players", seats, rules=RULES, twistd=alone)
    server.expect_members(1)
    players = [connect(server.address, name=f"p{n}", ready=True, skill=2) for n in range(PLAYERS)]
    until(lambda: all(map(seated, players)), pause=run_reactor)
    genuine, logged = overheard(players[0]), len(server.out.splitlines())
    print(f"{'flood':15} datagrams/s  MB/s  opened  SUR  least  slowest join  MB  cores  load")
    for name, kind in [("none", None), *FLOODS.items(), *FLOODS.items()]:
        with flooding(server, kind, genuine, args) as sent:
            rates, waits, memory, cores = measure(server, players, args.seconds)
        print(
            f"{name:15} {sent[0]:11.0f} {sent[1] / 1e6:5.1f} {sent[2]:7}"
            f" {statistics.harmonic_mean(rates):4.1f} {min(rates):6.1f} {max(waits):11.2f} s"
            f" {memory:3.0f} {cores:6.2f} {os.getloadavg()[0]:5.1f}",
            flush=True,
        )
    for name in "none", "silent, own", "TLS, own":
        with flooding(server, FLOODS.get(name), genuine, args):
            print(f"a party, with the flood {name!r}:", party(server, args.party), flush=True)
    print(f"{sum(map(seated, players))} of {PLAYERS} players are playing at the end")
    print(f"the server logged {len(server.out.splitlines()) - logged} lines")
    close_all(players)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=15, help="of each flood")
    parser.add_argument("--rate", type=int, default=20_000, help="datagrams a second")
    parser.add_argument("--idle", type=int, default=1000, help="connections")
    parser.add_argument("--party", type=int, default=200)
    args = parser.parse_args()
    with temporary_machine() as machine:
        os.environ["GAMEOD_HOME"] = str(machine.folder)
        allow_many_files()
        run(machine, args)


if __name__ == "__main__":
    main()
