"""Three servers and their players, far apart in one network namespace. Needs Linux.

Each has a `near` address of its own, and the others reach it at its `far` one. That leads through
a TUN device, which holds each packet for its pair's delay.
"""

import heapq
import itertools
import multiprocessing
import os
import select
import subprocess
import time

from benchmarks.support.line import open_line

SERVERS, PLAYERS, PORT = (1, 2, 3), 9, 7460
_IPV4_HEADER = 0x45
_SOURCE_SIDE, _SOURCE_HOST, _TARGET_SIDE, _TARGET_HOST = 14, 15, 18, 19
"""Where an IP header has the last two bytes of its addresses."""


def near(host):
    return f"10.78.0.{host}"


def far(host):
    return f"10.78.1.{host}"


def start(between_servers, to_players):
    """Seconds each way. Call it in a namespace; the packets are carried until this program ends."""
    tun = open_line()
    commands = [f"addr add {near(host)} dev line" for host in (*SERVERS, PLAYERS)]
    for command in *commands, f"route add {far(0)}/24 dev line src {near(PLAYERS)}":
        subprocess.run(["ip", *command.split()], check=True)
    context = multiprocessing.get_context("fork")
    context.Process(target=_carry, args=(tun, between_servers, to_players), daemon=True).start()


def _carry(tun, between_servers, to_players):
    """The source becomes far and the target near, which keeps the checksums right."""
    held, order, parent = [], itertools.count(), os.getppid()
    while os.getppid() == parent:
        wait = max(held[0][0] - time.monotonic(), 0) if held else 1
        is_ready = select.select([tun], [], [], wait)[0]
        now = time.monotonic()
        if is_ready and (packet := bytearray(os.read(tun, 2048)))[0] == _IPV4_HEADER:
            packet[_SOURCE_SIDE], packet[_TARGET_SIDE] = packet[_TARGET_SIDE], packet[_SOURCE_SIDE]
            has_player = PLAYERS in (packet[_SOURCE_HOST], packet[_TARGET_HOST])
            delay = to_players if has_player else between_servers
            heapq.heappush(held, (now + delay, next(order), packet))
        while held and held[0][0] <= now:
            os.write(tun, heapq.heappop(held)[2])
