"""Short meetings of every role, on the simulated network. Each is the same every time.

A scene yields its network, the seconds to let pass, and what a user's program does meanwhile.
"""

import contextlib
import functools
from random import Random

from fuzz.audience import Audience
from gameod.broadcast.format.cues import CameraShot, Clip, Framing
from gameod.broadcast.format.director_orders import (
    Caption,
    CutTo,
    HandBack,
    ImageOrder,
    ReplayOrder,
)
from gameod.content.delivery.library import Library
from gameod.games.brawl import Brawl
from gameod.games.racing import Racing
from gameod.net.address import Address
from gameod.net.message import Malformed
from gameod.protocol.admin import AdminClient
from gameod.protocol.mirror_mirror import Ban
from gameod.server.settings import Observer
from gameod.testing import Cluster, Conditions
from gameod.testing.cluster import ADMIN_SECRET
from gameod.testing.history import History
from tests.broadcast.consoles import DIRECTOR, noise
from tests.content.scenes import crowd
from tests.directory.fleets import Fleet

RACE = "arena_size=40", "round_seconds=1", "countdown_seconds=0", "pause_seconds=0"
COMMANDS = (
    ("status",),
    ("players",),
    ("set", "win_points=7"),
    ("say", "hello"),
    ("ban", "192.0.2.0/24", "why"),
    ("unban", "192.0.2.0/24"),
    ("mute", "p1"),
    ("arena", "default"),
    ("standings",),
    ("kick", "p1", "why"),
    ("ban-name", "p2"),
    ("bans",),
    ("hold",),
    ("lock",),
    ("restart",),
    ("drain",),
)
ARENA = crowd(2, 3)
PICTURE = noise(8)


class Strict(Observer):
    """An exception that would end a room is a fault."""

    def faulted(self, error):
        raise error


class Trusting(Observer):
    """Mirrors trust each other: one that lies may end a room, but never a process."""

    def faulted(self, error):
        if isinstance(error, MemoryError):
            raise error


def cluster(mirrors=1, game=None, observer=Strict, **options):
    game, rules = game or Racing(), (*(() if game else RACE), "lobby_seconds=0")
    blind = type("Blind", (observer, History), {name: getattr(observer, name) for name in _SEEN})
    link = Conditions(latency=0.002)
    return Cluster(game, mirrors, rules=rules, conditions=link, observer=blind(game, ()), **options)


_SEEN = [name for name in vars(Observer) if not name.startswith("_")]


def _pause(c, seconds):
    audience = Audience()

    def look():
        for host in c.spectators[:1]:
            with contextlib.suppress(Malformed):
                audience.watch(host.node.playhead())
        for host in (*c.players, *c.spectators):
            host.node.picture()
            host.node.news()

    return c.network, seconds, look


def _refusable(action, *arguments):
    with contextlib.suppress(ValueError):
        action(*arguments)


def player(game=None, udp=True):
    c = cluster(game=game, bots=1, password="open")
    c.network.change("p1", "a", udp=udp)
    client = c.join("a", skill=3, password="open").node
    client.say("hello")
    client.set_ready(True)
    yield _pause(c, 1.6 if udp else 2.2)
    client.leave()
    yield _pause(c, 0.1)


def streaming():
    c = cluster(content=ARENA)
    for _ in range(2):
        (library := Library()).look(0, 0, 0)
        library.named("floor")
        c.join(Address("a", room="attic"), content=library, upload=1e5, room_password="key")
        yield _pause(c, 0.5)
    c.players[-1].node.leave()
    c.join("a", content=library)
    yield _pause(c, 0.3)


def mirrors():
    """One comes late and is given the state; then a player's home dies."""
    c = cluster(3, observer=Trusting, bots=1, started=False, bans=[Ban("name eve", 1, True, "")])
    c.start("a"), c.start("b")
    yield _pause(c, 0.5)
    c.join("a").node.say("hello")
    yield _pause(c, 1.2)
    c.start("c")
    yield _pause(c, 1.0)
    c.kill("a")
    yield _pause(c, 1.0)


def rooms():
    """A private room opens on two mirrors, which pass on an operator's orders and a seat."""
    c = cluster(2, observer=Trusting)
    yield _pause(c, 0.5)
    clients = [c.join(Address(at, room="attic"), room_password="key").node for at in "ab"]
    yield _pause(c, 0.7)
    clients[0].set_ready(False)
    yield from _commands(c, Address("a", room="attic"), COMMANDS[2:4])
    clients[0].leave()
    yield from _commands(c, Address("b"), [("drain",)])
    yield _pause(c, 0.6)


def _commands(c, address, commands):
    for port, words in enumerate(commands):
        command = address, ADMIN_SECRET, [*words], {}, Random(port)
        c.network.start("operator", port + 1, functools.partial(AdminClient, *command))
        yield _pause(c, 0.1)


def operator():
    c = cluster()
    c.join("a"), c.join("a")
    yield _pause(c, 0.2)
    yield from _commands(c, Address("a"), COMMANDS)


def broadcast():
    """Spectators are fed by a relay, by a peer, through a stream, and by multicast."""
    c = cluster(bots=2, content=ARENA)
    c.relay("m", director=None, group=("239.1.1.1", 7480))
    yield _pause(c, 0.3)
    c.relay("r", "m")
    yield _pause(c, 0.4)
    c.network.change("s3", "m", udp=False)
    for relay, upload in ("r", 1e5), ("r", 0), ("m", 0), ("m", 0):
        c.watch(relay, content=Library(), upload=upload, multicast=relay == "m")
        yield _pause(c, 0.2)
    _refusable(c.spectators[0].node.say, "ada", "hello")
    yield _pause(c, 3.7)


def console():
    c = cluster(bots=2, content=ARENA)
    c.relay("m", director=None, director_secret=DIRECTOR, delay=1)
    yield _pause(c, 0.3)
    node = c.console("d", "m", DIRECTOR, content=Library(), back=0).node
    spectator = c.watch("m").node
    yield _pause(c, 1.4)
    shot, soon = CameraShot(Framing.CHASE, (1,)), min(max(int(node.position), 0), 99) + 2
    for order in (
        CutTo(soon, shot),
        ReplayOrder(soon + 1, shot, Clip(100, 50), 2),
        Caption(soon, "final", 3),
        ImageOrder(soon, PICTURE),
        HandBack(soon + 3),
        HandBack(soon + 4),
    ):
        _refusable(node.order, order)
    _refusable(node.undo)
    _refusable(node.speak, soon - 2, b"\1\2")
    yield _pause(c, 1.6)
    spectator.leave()
    yield from _commands(c, Address("m"), [("status",), ("delay", "2")])


def standby():
    """It pairs with a master that has a console, and takes over when that dies."""
    c = cluster(bots=2, content=ARENA)
    settings = {"director": None, "director_secret": DIRECTOR, "delay": 0.6}
    masters = [c.relay(name, standby=Address(other), **settings) for name, other in ("mn", "nm")]
    yield _pause(c, 1)
    node, spectator = c.console("d", "m", DIRECTOR, back=0).node, c.watch("n").node
    yield _pause(c, 1.6)
    _refusable(node.order, Caption(min(max(int(node.position), 0), 99), "final", 3))
    _refusable(spectator.say, "ada", "hello")
    yield _pause(c, 0.3)
    c.network.stop(max(masters, key=lambda host: host.node.pairing.is_on_air))
    yield _pause(c, 1.2)


def directory():
    fleet = Fleet()
    fleet.server("a")
    fleet.relay("m", director=None)
    yield fleet.network, 0.6, lambda: None
    browser = fleet.browser().node
    yield fleet.network, 0.6, lambda: browser.entries


brawler, tunnel = functools.partial(player, Brawl()), functools.partial(player, udp=False)
WITH_DATAGRAMS = player, brawler, tunnel, streaming, mirrors, broadcast, console, standby
ALL = *WITH_DATAGRAMS, rooms, operator, directory
