"""A browser, as a `Node`: it gathers entries, and finds the nearest server with room in each."""

import math
from collections.abc import Iterable, MutableMapping
from random import Random
from typing import NamedTuple

from attrs import evolve

from gameod.directory import hosts
from gameod.directory.claims import together
from gameod.directory.directories import Directories, directories
from gameod.directory.entry import Entry
from gameod.directory.messages import ListedAddress, Listing, ListRow, Vacancy
from gameod.directory.probe import Probe
from gameod.directory.reader import REFRESH_SECONDS, ListReader
from gameod.net.address import DEFAULT_ROOM, Address
from gameod.net.endpoint import EndpointNode
from gameod.net.node import Place
from gameod.net.text import printable
from gameod.net.token_bucket import TokenBucket
from gameod.protocol.handshake import new_endpoint

MAX_PROBES = 16
"""At once."""
PROBE_RATE, PROBE_BURST = 4, 64
REMEASURE_SECONDS = 30.0
RETRY_SECONDS = 10.0
MAX_NEIGHBOURS = 256
TICK_SECONDS = 0.05
PLAN_SECONDS = 1.0


class _Rank(NamedTuple):
    """Of one mirror or relay of an entry. The least is the best."""

    unmeasured: bool
    vacancy: Vacancy
    rtt: float = math.inf


class Browser(EndpointNode):
    """Lists what the directories and the local network offer, and probes each for its RTT."""

    def __init__(
        self,
        directory: Address | Directories | None,
        now: float,
        *,
        random: Random,
        known: MutableMapping[str, str] | None = None,
    ) -> None:
        super().__init__(new_endpoint(self._run, None, random, now))
        known = {} if known is None else known
        sources = directories(directory)
        self._reader = ListReader(self._endpoint, sources, known) if sources else None
        self.settled = False
        """Whether the directory has answered or failed, and the first measurements are over."""
        self._rows: list[ListRow] = []
        self._contacts: dict[str, dict[Address, Vacancy]] = {}
        self._neighbours: list[Address] = []
        self._running: dict[Address, Probe] = {}
        self._results: dict[Address, Probe] = {}
        self._waiting: list[Address] = []
        """To be probed, from the end."""
        self._probe_bucket = TokenBucket(PROBE_RATE, PROBE_BURST, now)
        self._plan_at = now
        self._entries: dict[str, Entry] = {}
        self._stale: set[str] = set()
        self._sorted: list[Entry] | None = None

    @property
    def problem(self) -> str | None:
        return self._reader.problem if self._reader else None

    @property
    def entries(self) -> list[Entry]:
        """Matches first, and in an order that changing figures do not disturb."""
        if self._stale or self._sorted is None:
            self._rebuild()
            self._sorted = sorted(
                self._entries.values(),
                key=lambda each: (each.kind, not each.title, each.title.casefold(), each.key),
            )
        return self._sorted

    def neighbours(self, places: Iterable[Place]) -> None:
        """All the servers and relays that announce themselves on the local network."""
        found = [Address(*place) for place in dict.fromkeys(places) if hosts.is_dialable(place[0])]
        if found[:MAX_NEIGHBOURS] != self._neighbours:
            self._neighbours, self._plan_at = found[:MAX_NEIGHBOURS], -math.inf
            self.settled = False

    # Measuring

    def _run(self, now: float) -> float:
        reader = self._reader
        if reader:
            reader.tick(now)
            if reader.rows is not self._rows:
                self._take_rows(reader.rows)
        for address, probe in list(self._running.items()):
            probe.tick(now)
            if probe.done:
                self._forget(address)
                self._results[address] = self._running.pop(address)
                self._mark_stale(address)
        if now >= self._plan_at:
            self._plan(now)
        while self._waiting and len(self._running) < MAX_PROBES and self._probe_bucket.allows(now):
            self._probe_bucket.spend(1)
            address = self._waiting.pop()
            self._running[address] = Probe(self._endpoint, address, now)
        if not self.settled and (not reader or reader.answered):
            spent = len(self._results) >= PROBE_BURST
            self.settled = spent or all(address in self._results for address in self._running)
        return now + TICK_SECONDS

    def _take_rows(self, rows: list[ListRow]) -> None:
        """Only what has changed is worked out again, since a game's loop is waiting."""
        before = {row.listing.key: row for row in self._rows}
        self._rows, self._plan_at = rows, -math.inf
        for row in rows:
            key = row.listing.key
            if before.pop(key, None) != row:
                self._contacts[key] = {
                    _address(contact): contact.vacancy for contact in row.contacts
                }
                self._stale.add(key)
        for key in before:
            del self._contacts[key]
        self._stale.update(before)

    def _plan(self, now: float) -> None:
        """What was never measured goes first, and of that, whatever has a choice of servers."""
        periods = dict.fromkeys(self._neighbours, REFRESH_SECONDS)
        for contacts in sorted(self._contacts.values(), key=lambda contacts: len(contacts) < 2):
            periods.update(dict.fromkeys(contacts, REMEASURE_SECONDS))
        for address in [address for address in self._results if address not in periods]:
            self._forget(address)
        due = {}
        for address, period in periods.items():
            if not (last := self._results.get(address)):
                due[address] = -math.inf
            elif last.vacancy is Vacancy.NONE:
                due[address] = last.began + min(period, RETRY_SECONDS)
            else:
                due[address] = last.began + period
        overdue = [each for each, at in due.items() if at <= now and each not in self._running]
        self._waiting = sorted(overdue, key=due.__getitem__)[::-1]
        self._plan_at = now + PLAN_SECONDS

    def _forget(self, address: Address) -> None:
        if address in self._results:
            self._mark_stale(address)
            del self._results[address]

    def _mark_stale(self, address: Address) -> None:
        self._stale.update(key for key, contacts in self._contacts.items() if address in contacts)
        if listing := self._results[address].listing:
            self._stale.add(listing.key)

    # Showing

    def _rebuild(self) -> None:
        rows = {row.listing.key: row for row in self._rows}
        local: dict[str, list[Address]] = {}
        for address in self._neighbours:
            if (probe := self._results.get(address)) and probe.listing:
                local.setdefault(probe.listing.key, []).append(address)
        for key in self._stale:
            if key in rows or key in local:
                self._entries[key] = self._entry(key, rows.get(key), local.get(key, []))
            else:
                self._entries.pop(key, None)
        self._stale.clear()

    def _entry(self, key: str, row: ListRow | None, local: list[Address]) -> Entry:
        probes = [self._results[address] for address in local]
        # One process may be heard at several addresses.
        distinct = {(p.address.fingerprint, p.address.port): p.listing for p in probes if p.listing}
        listing = row.listing if row else together(list(distinct.values()))
        contacts = self._contacts.get(key, {}) | {a: self._results[a].vacancy for a in local}
        ranks: dict[Address, _Rank] = {}
        for address, vacancy in contacts.items():
            if not (probe := self._results.get(address)):
                ranks.setdefault(address, _Rank(unmeasured=True, vacancy=vacancy))
            elif probe.listing and listing.room not in ("", DEFAULT_ROOM):
                # A probe tells only of the main room's vacancy.
                ranks[probe.address] = _Rank(unmeasured=False, vacancy=vacancy, rtt=probe.rtt)
            elif probe.listing and probe.listing.key == key and probe.vacancy is not Vacancy.NONE:
                worse = max(vacancy, probe.vacancy)
                ranks[probe.address] = _Rank(unmeasured=False, vacancy=worse, rtt=probe.rtt)
        best = min(ranks.values(), default=None)
        return _entry(
            listing,
            sorted(ranks, key=ranks.__getitem__),
            rtt=best.rtt if best and not best.unmeasured else None,
            endpoints=row.size if row else len(distinct),
            lan=bool(local),
            full=all(vacancy is Vacancy.NONE for vacancy in contacts.values()),
        )


def _address(contact: ListedAddress) -> Address:
    return Address(contact.host, contact.port, fingerprint=contact.fingerprint, learnt=True)


def _entry(
    listing: Listing, best: list[Address], rtt: float | None, endpoints: int, lan: bool, full: bool
) -> Entry:
    room = listing.room if listing.kind == "join" else listing.key
    return Entry(
        key=listing.key,
        kind=listing.kind,
        title=printable(listing.title),
        game=printable(listing.game),
        room=printable(listing.room),
        password=listing.password,
        players=listing.players,
        bots=listing.bots,
        spectators=listing.spectators,
        seats=listing.seats,
        delay=listing.delay,
        endpoints=endpoints,
        lan=lan,
        full=full,
        addresses=tuple(evolve(address, room=room) for address in best),
        rtt=rtt,
    )
