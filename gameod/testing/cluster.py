"""Mirrors and players of one match, running the production code on a simulated network."""

import contextlib
import functools
import hashlib
import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator
from random import Random
from typing import Any

from attrs import evolve

from gameod.broadcast.director.director import make_director
from gameod.broadcast.relay.relay import Relay
from gameod.broadcast.settings import RelaySettings
from gameod.broadcast.viewer.console import Console
from gameod.broadcast.viewer.spectator import Spectator
from gameod.catalog import read_rules
from gameod.client.client import Client
from gameod.client.picture import Status
from gameod.game import TICK_RATE, AnyGame
from gameod.net.address import DEFAULT_PORT, Address
from gameod.protocol.admin import AdminClient
from gameod.server.cluster.failover import MAX_UNSETTLED_SECONDS
from gameod.server.cluster.match import Match
from gameod.server.disk import needs_store
from gameod.server.room_rules import open_rules
from gameod.server.server import Server
from gameod.server.settings import ServerSettings
from gameod.testing.disks import SimulatedDisk
from gameod.testing.history import History, Violation
from gameod.testing.network import Conditions, Host, Network

MAX_HELD_TICKS = int(2.5 * MAX_UNSETTLED_SECONDS * TICK_RATE)
MAX_BACKLOG = 1 << 20
MAX_TURN = 1.0
"""Seconds for which an overloaded mirror may work without hearing anyone."""
ADMIN_SECRET = "a secret of the simulated operator"


class Cluster:
    """The mirrors are named a, b, c and so on. Each runs `bots` bots.

    In a game that is persistent or has profiles, or with `saves`, each has a disk that outlasts
    its process. With a `store` they share that one instead, as other groups may.
    """

    def __init__(
        self,
        game: AnyGame,
        mirrors: int = 3,
        *,
        seed: int = 0,
        rules: Iterable[str] = (),
        conditions: Conditions | None = None,
        drift: float = 0,
        started: bool = True,
        saves: bool = False,
        store: SimulatedDisk | None = None,
        **settings: Any,
    ) -> None:
        self.game, self.network = game, Network(seed, conditions)
        self.names = [chr(ord("a") + index) for index in range(mirrors)]
        self.disks: dict[str, SimulatedDisk] = {}
        if saves or store or needs_store(game):
            self.disks = {name: store or SimulatedDisk() for name in self.names}
        self._drift = drift
        self._costs: dict[str, dict[str, float]] = {}
        """By mirror, the seconds that each method of the game takes there."""
        rules = tuple(rules)
        parsed = read_rules(game, rules)
        settings.setdefault("open_rules", open_rules(game, (), rules))
        self._settings = ServerSettings(  # `settings` are its other fields
            game=game,
            game_name=type(game).__name__.lower(),
            rules=parsed,
            name="",
            port=DEFAULT_PORT,
            fingerprint="",
            secret="a secret of the simulated mirrors",
            **{"observer": History(game, parsed), "admin_secret": ADMIN_SECRET, **settings},
        )
        assert isinstance(self._settings.observer, History)
        self.history = self._settings.observer
        self.mirrors: dict[str, Host[Server]] = {}
        """Those that are running."""
        self.players: list[Host[Client]] = []
        self.spectators: list[Host[Spectator]] = []
        self.every_mirror: list[Host[Server]] = []
        """Each process that has run, including those that were stopped."""
        for name in self.names if started else ():
            self.start(name)
        self._watch()

    # What may happen

    def start(self, name: str, /, **settings: Any) -> Host[Server]:
        """Start a mirror, or start it again with nothing but its name and its disk."""
        peers = tuple(Address(other) for other in self.names if other != name)
        own = {"name": name, "fingerprint": Network.fingerprint(name), "peers": peers, **settings}
        own["work_clock"] = lambda: self.network.worked[name]
        if disk := self.disks.get(name):
            own["disk"] = disk.mount(self.network, self._random())
            own["keep_result"] = functools.partial(disk.add_result, self._settings.game_name)
        host = self.network.start(
            name,
            DEFAULT_PORT,
            lambda now: Server(evolve(self._settings, **own), self._random(), now),
            self._some_drift(),
        )
        self.mirrors[name] = host
        self.every_mirror.append(host)
        return host

    def join(self, mirror: str | Address, name: str = "", **options: Any) -> Host[Client]:
        """Connect a player, with any of `Client`'s options. Its `machine` is p1, p2 and so on.

        Each machine has its own key, so the same machine and name are the same player.
        """
        machine = options.pop("machine", f"p{len(self.players) + 1}")
        options.setdefault("key", hashlib.sha256(machine.encode()).digest())
        address = Address(mirror) if isinstance(mirror, str) else mirror
        options = {"ready": True, "roam": False, "games": lambda _: self.game, **options}
        host = self.network.start(
            machine,
            1 + sum(host.name == machine for host in self.players),
            lambda now: Client(
                address, now, name=name or machine, random=self._random(), **options
            ),
            self._some_drift(),
        )
        self.players.append(host)
        return host

    def relay(self, name: str, upstream: str = "", **settings: Any) -> Host[Relay]:
        """Start a relay, with fields of `RelaySettings`; without an upstream, a master."""
        recorder = settings.pop("recorder", None)
        master = {"servers": (Address(self.names[0]),), "secret": self._settings.secret, "delay": 0}
        master["director"] = functools.partial(make_director, game=self.game)
        role = {"upstream": Address(upstream)} if upstream else master
        own = {"port": DEFAULT_PORT, "fingerprint": Network.fingerprint(name), **role, **settings}
        own.setdefault("admin_secret", ADMIN_SECRET)
        return self.network.start(
            name,
            DEFAULT_PORT,
            lambda now: Relay(RelaySettings(**own), self._random(), now, recorder),
            self._some_drift(),
        )

    def watch(self, relay: str | Address, **options: Any) -> Host[Spectator]:
        """Connect a spectator, with `Spectator`'s options. Its machine is s1, s2 and so on."""
        address = Address(relay) if isinstance(relay, str) else relay
        options = {"games": lambda _: self.game, **options}
        host = self.network.start(
            f"s{len(self.spectators) + 1}",
            1,
            lambda now: Spectator(address, now, random=self._random(), **options),
            self._some_drift(),
        )
        self.spectators.append(host)
        return host

    def console(self, name: str, relay: str, secret: str, **options: Any) -> Host[Console]:
        """Connect a director or a commentator, with `Console`'s options."""
        options = {"secret": secret, "games": lambda _: self.game, **options}
        return self.network.start(
            name,
            1,
            lambda now: Console(Address(relay), now, random=self._random(), **options),
            self._some_drift(),
        )

    def admin(self, host: str | Address, *command: str, secret: str = "") -> dict[str, Any]:
        """As `gameod admin`: runs until it has the answer. Raises ValueError with a refusal."""
        address = Address(host) if isinstance(host, str) else host
        secret = secret or self._settings.admin_secret
        started = self.network.start(
            "operator",
            1,
            lambda now: AdminClient(address, secret, [*command], {}, self._random(), now),
        )
        operator = started.node
        self.network.run_until(lambda: operator.answer is not None or bool(operator.problem), 30)
        self.network.stop(started)
        if operator.answer is None:
            raise ValueError(operator.problem)
        return operator.answer

    def kill(self, name: str, machine: bool = False) -> None:
        """As `kill -9`; or, for the whole machine, as a power cut."""
        self.network.stop(self.mirrors.pop(name), machine)
        if name in self.disks and not self.disks[name].shared:
            self.disks[name].lose_power()

    def wipe(self, name: str) -> None:
        """Give a mirror that is not running a new, empty disk."""
        self.disks[name] = SimulatedDisk()

    def drain(self, name: str) -> None:
        """As SIGTERM: runs until the mirror has handed over, and then ends it."""
        host = self.mirrors[name]
        host.node.drain(host.now)
        if not self.network.run_until(lambda: host.node.drained, 10, step=1 / TICK_RATE):
            raise Violation(f"mirror {name} did not finish draining")
        self.kill(name)

    def partition(self, some: Iterable[str], one_way: bool = False) -> None:
        """Cut these mirrors off from the rest; if `one_way`, they still hear but are not heard."""
        inside = list(some)
        for source, target in itertools.product(inside, self.names):
            if target not in inside:
                self.network.change(source, target, both=not one_way, up=False)

    def overload(self, name: str, *, think: float = 0, step: float = 0) -> None:
        """Make each call of the game's `think` and `step` take so many seconds at this mirror."""
        self._costs[name] = {"think": think, "step": step} if think or step else {}
        self.network.around_call = self._charging

    @contextlib.contextmanager
    def _charging(self, name: str) -> Iterator[None]:
        """The game is the caller's, so its methods are replaced only during one call of a node."""
        costs, attributes = self._costs.get(name, {}), vars(self.game)
        own = {method: attributes[method] for method in costs if method in attributes}
        for method, seconds in costs.items():
            attributes[method] = functools.partial(
                self._charge, getattr(self.game, method), seconds
            )
        try:
            yield
        finally:
            for method in costs:
                del attributes[method]
            attributes.update(own)

    def _charge(self, method: Callable[..., Any], seconds: float, *arguments: Any) -> Any:
        network = self.network
        network.spend(seconds)
        if (host := network.calling) and host.paused_until > network.now + MAX_TURN:
            raise Violation(f"stall: mirror {host.name} did not answer for {MAX_TURN:g} s")
        return method(*arguments)

    def heal(self) -> None:
        """Bring every link up. Loss and delay stay as they are."""
        machines = [*self.names, *(host.name for host in self.players)]
        for source, target in itertools.product(machines, self.names):
            self.network.change(source, target, up=True)

    def run(self, seconds: float) -> None:
        self.network.run(seconds)

    # What can be seen

    def match(self, name: str) -> Match | None:
        return self.mirrors[name].node.room.failover.match

    def settled(self, name: str) -> int:
        match = self.match(name)
        return match.state.timeline.tick if match and match.state else 0

    def log(self, name: str) -> list[dict[str, Any]]:
        """The match log of the mirror's present process."""
        return [json.loads(entry.line) for entry in self.mirrors[name].entries]

    def majority_can_talk(self) -> bool:
        conditions = self.network.conditions
        return any(
            all(conditions(a, b).up for a, b in itertools.permutations(some, 2))
            for some in itertools.combinations(self.mirrors, len(self.names) // 2 + 1)
        )

    def whole(self) -> bool:
        """Whether the running mirrors share one view and its state, and each player has a seat."""
        matches = [self.match(name) for name in self.mirrors]
        views = {match.view if match and match.state else None for match in matches}
        view = views.pop()
        return (
            not views
            and view is not None
            and set(view.members) == {match.me for match in matches if match}
            and all(
                p.node.status in (Status.PLAYING, Status.CLOSED) for p in self.players if p.running
            )
        )

    # What must be true

    def expect_progress(self, deadline: float) -> None:
        """Run until some mirror has settled half a second of what is still to come."""
        began = self.network.now
        ahead = {match.id: match.frontier for n in self.mirrors if (match := self.match(n))}

        def progressed() -> bool:
            return any(
                (match := self.match(name))
                and self.settled(name) > ahead.get(match.id, 0) + TICK_RATE // 2
                for name in self.mirrors
            )

        if not self.network.run_until(progressed, deadline):
            raise Violation(f"stall: nothing was settled within {deadline:g} s of {began:.1f} s")

    def expect_whole(self, deadline: float) -> None:
        if not self.network.run_until(self.whole, deadline):
            states = {
                name: match.view if (match := self.match(name)) else None for name in self.mirrors
            }
            players = [player.node.status.value for player in self.players]
            raise Violation(f"stall: not whole within {deadline:g} s: {states}, players {players}")

    def check(self) -> None:
        """The logs agree and have no gaps, and every outcome is that of a single server."""
        self.history.check()
        if losses := self.network.stream_losses:
            raise Violation(f"a stream lost bytes, {losses[0]}")
        lines: dict[tuple[str, int], bytes] = {}
        for host in self.every_mirror:
            last: dict[str, int] = {}
            for entry in host.entries:
                if lines.setdefault((entry.match, entry.number), entry.line) != entry.line:
                    raise Violation(f"the logs differ at line {entry.number}, on {host.name}")
                if last.get(entry.match, entry.number - 1) + 1 != entry.number:
                    raise Violation(f"the log of {host.name} has a gap before line {entry.number}")
                last[entry.match] = entry.number
            if faults := [note.text for note in host.notes if "bad input" in note.text]:
                raise Violation(f"mirror {host.name} says: {faults[0]}")

    def _watch(self) -> None:
        """Check the bounds on queues, for as long as the cluster runs."""
        for name, host in self.mirrors.items():
            room, match = host.node.room, self.match(name)
            held = (
                max((s.frontier - s.floor for s in match.event_logs.values()), default=0)
                if match and match.state
                else 0
            )
            ends = [*room.players.sessions.values(), *room.failover.peers.linked.values()]
            backlog = max((end.link.backlog for end in ends), default=0)  # type: ignore[attr-defined]
            cuts = math.isfinite(self._settings.max_lag_seconds)
            if (held > MAX_HELD_TICKS and cuts) or backlog > MAX_BACKLOG:
                raise Violation(f"unbounded queue: {name} holds {held} ticks and {backlog} bytes")
        self.network.at(self.network.now + 0.5, self._watch)

    def _random(self) -> Random:
        return Random(self.network.random.getrandbits(64))

    def _some_drift(self) -> float:
        return self.network.random.uniform(-self._drift, self._drift)
