"""A server's rooms: opened when someone asks for one, and closed when it has stood empty.

A room is known by its name and its lock together. So if two people open one name at two mirrors
at once, with different passwords, each gets a room of their own and neither sees the other's.
"""

import hashlib
import hmac
import itertools
import math
import unicodedata
from collections.abc import Iterator, Sequence
from random import Random

from attrs import define, evolve
from msgspec.structs import replace

from gameod.net.address import DEFAULT_ROOM
from gameod.net.endpoint import Endpoint
from gameod.net.handshake import Farewell
from gameod.net.rate_limits import source
from gameod.protocol.mirror_mirror import MirrorHello, RoomEnded
from gameod.protocol.mirror_player import Expelled
from gameod.protocol.names import look_alike
from gameod.server.bans import Bans
from gameod.server.disk import needs_store
from gameod.server.overload import TURN_SECONDS, Overload
from gameod.server.placement import IDLE_ROOM
from gameod.server.results import Results
from gameod.server.room import Room
from gameod.server.room_context import EndedElsewhere, RoomContext, RoomRefused, wrong_password
from gameod.server.room_faults import RoomFaults
from gameod.server.room_rules import gives_way, other_rules, picked_rules
from gameod.server.settings import ServerSettings
from gameod.server.store.store import Store

EMPTY_SECONDS = 30.0
"""An empty room stays open so long, for players who come back."""
WANTED_SECONDS = 5.0
"""After so long empty, other mirrors no longer open it, or it could never close."""
REVIEW_SECONDS = 0.25
"""Between two looks for rooms to close or reopen."""
REOPEN_SECONDS = 5.0
"""After an exception has ended a permanent room."""
LOCK_BYTES = 16
LOCK_ITERATIONS = 2000
"""About a millisecond, which each join spends on the server's one thread."""
MAX_SUSPECTS = 32
SPARE_SHARE = 1 / 4
"""Of one room's seats. With fewer free in all the public rooms together, another is opened."""
WAKES = 120
"""Several rooms are woken together, at most so often in a second, or less in larger batches."""
BATCHED_FLUSH_SECONDS = 0.045
"""Under overload, links are flushed about once an update."""


@define
class _OpenRoom:
    """A room, and when it was last in use."""

    room: Room
    used_at: float
    spare: bool
    begun: bool = False
    """Whether its first players have been asked if these are the rules that they wanted."""


def _is_reserved(room: Room) -> bool:
    """A hold or a lock would be lost if the room closed while its players were away."""
    admin_state = room.timeline.admin_state if room.timeline else None
    return admin_state is not None and (admin_state.held or admin_state.roster is not None)


def _load_report(room: Room) -> str:
    name, load = room.context.name, room.load
    if not load.shedding:
        return f"room {name} no longer overloads the server"
    cost = f"takes {load.cost:.0%} of a core"
    return f"overloaded by room {name}, which {cost}: {load.shedding.description}"


def _farewell(room: Room, fault: BaseException) -> RoomEnded:
    if isinstance(fault, EndedElsewhere):
        return fault.ended if fault.ended.refused else replace(fault.ended, reason=str(fault))
    if isinstance(fault, RoomRefused):
        return RoomEnded(f"{fault!s:.250}", refused=True, of_the_room=fault.of_the_room)
    reason = f"the room has ended: its game raised {type(fault).__name__}"
    if not (timeline := room.timeline):
        return RoomEnded(reason)
    occupants = timeline.admin_state.everyone
    keys = {occupants[player].key for player in timeline.acting if player in occupants}
    return RoomEnded(reason, tick=timeline.tick, suspects=tuple(sorted(keys))[:MAX_SUSPECTS])


class Rooms:
    """Opens and closes rooms, and gives each its turn at the core."""

    def __init__(
        self,
        endpoint: Endpoint,
        settings: ServerSettings,
        bans: Bans,
        store: Store | None,
        random: Random,
    ) -> None:
        self._store = store
        self._is_saved = store is not None and needs_store(settings.game)
        self.faults = RoomFaults()
        self._endpoint, self._settings, self._bans, self._random = endpoint, settings, bans, random
        packs = {"": settings.content, **settings.arenas}
        make = settings.make_pack_server
        self.pack_servers = {name: make(pack) for name, pack in packs.items() if pack}
        self._open_rooms: dict[tuple[str, bytes], _OpenRoom] = {}
        self._permanent = dict.fromkeys(settings.permanent_rooms, -math.inf)
        """Those that are always there, each with the time before which it may not reopen."""
        self._private_names: set[str] = set()
        """Those that a spare room cannot have, since a player's private room is saved so."""
        self.draining = False
        self.results = Results(settings.results, settings.keep_result, has_store=store is not None)
        self.overload = Overload(settings.work_clock, endpoint.now)
        self._reviewed_at = endpoint.now
        self._mirrors_in_reach, self._known_bans = 0, bans.shared
        self._reopen(endpoint.now)
        self.main = self._open_rooms[settings.main_room, b""].room

    def __iter__(self) -> Iterator[Room]:
        return (entry.room for entry in self._open_rooms.values())

    def named(self, name: str) -> Room | None:
        return next((room for room in self if room.context.name == name), None)

    def for_player(
        self, name: str, password: str, host: str, now: float, rules: Sequence[str] = ()
    ) -> Room | Farewell:
        """`rules` are those that the player asks for, each as `RULE=VALUE`."""
        lock = b"" if name in self._permanent else self._lock(name, password)
        if entry := self._open_rooms.get((name, lock)):
            if problem := other_rules(entry.room, rules):
                return Expelled(problem)  # as every other mirror would
            entry.used_at, entry.room.context.wanted = now, True
            entry.room.wake(now)
            return entry.room
        if self.named(name):
            is_private = (name, b"") not in self._open_rooms
            return Farewell(wrong_password(is_private, was_given=bool(password)))
        if refusal := self._closed(name):
            return refusal
        names = (*self._permanent, *(other for other, _ in self._open_rooms))
        if any(look_alike(name, other) for other in names if other != IDLE_ROOM):
            return Farewell("another room has a name that looks the same: check the spelling")
        limit = self._settings.max_rooms
        if not limit:
            return Farewell(f"there is no room {name!r} here")
        if self._at_limit:
            return Farewell(f"the server has its limit of {limit} rooms: join one of those")
        try:
            picked = picked_rules(self._settings, rules)
        except ValueError as error:
            return Farewell(f"{error!s:.250}")
        return self._past_share(source(host)) or self._open(name, lock, source(host), now, picked)

    def for_mirror(self, hello: MirrorHello, now: float) -> Room | Farewell:
        """The other mirror has proved the secret, and has kept to the limit on rooms.

        An address that opens rooms at two mirrors at once is past its share before either knows.
        """
        if entry := self._open_rooms.get((hello.room, hello.lock)):
            if entry.room.context.rules == hello.rules:
                return entry.room
            farewell = Farewell("the room was opened with other rules elsewhere", final=False)
            if not gives_way(entry.room.context, hello):
                return farewell
            if hello.room in self._permanent:  # its save has the rules that a player once picked
                entry.room.context.rules = hello.rules
                return entry.room
            entry.room.close(farewell)
            del self._open_rooms[hello.room, hello.lock]
        if refusal := self._closed(hello.room):
            return refusal
        if not hello.wanted:
            return Farewell("no such room", final=False)
        if hello.opener and self._past_share(hello.opener):
            return Farewell("the address that opened it has its share of the rooms", final=False)
        return self._open(hello.room, hello.lock, hello.opener, now, hello.rules)

    def _past_share(self, address: str) -> Farewell | None:
        share = max(self._settings.max_rooms // 2, 1)
        if sum(room.context.opener == address for room in self) < share:
            return None
        return Farewell(f"your address has opened its limit of {share} rooms")

    def keep_a_spare(self, now: float) -> None:
        """For those who will take any room: when the open ones are nearly full, open another.

        Every mirror sees the same seats, and so comes to the same name.
        """
        seats = self._settings.max_players
        free, wanted = 0, SPARE_SHARE * seats
        for entry in sorted(self._open_rooms.values(), key=lambda entry: entry.spare):
            if timeline := entry.room.timeline:
                context = entry.room.context
                is_private = context.lock or timeline.admin_state.roster is not None
                if not is_private and context.name != IDLE_ROOM:
                    free += seats - len(timeline.players) - len(timeline.seating.reserved)
            if free >= wanted or not timeline:
                if entry.spare:
                    entry.used_at = now
                return
        names = (f"room-{number}" for number in itertools.count(2))
        name = next(filter(self._suits_a_spare, names))
        if not (self._at_limit or self._closed(name)) and self._settings.room_bots < wanted:
            self._open(name, b"", "", now, spare=True)

    def _suits_a_spare(self, name: str) -> bool:
        is_taken = self.named(name) or name in self._private_names
        return not is_taken and self._settings.serves(name)

    @property
    def _at_limit(self) -> bool:
        opened = sum(name not in self._permanent for name, _ in self._open_rooms)
        return opened >= self._settings.max_rooms

    def tick(self, now: float) -> float:
        several = len(self._open_rooms) > 1
        deadline = self.overload.work_clock() + TURN_SECONDS
        self._tell_sleeping_rooms(now)
        due_rooms = [room for room in self if room.due <= now or not several]
        for room in sorted(due_rooms, key=lambda room: room.load.cost):
            room.load.begin_turn(deadline)
            room.tick(now)
            room.load.end_turn()
        if self._store:
            self._check_resumed_rules()
        self._shed(now)
        has_fault = any(room.context.fault for room in due_rooms)
        if has_fault or now - self._reviewed_at > REVIEW_SECONDS:
            self._reviewed_at = now
            self._review(now)
        # Those that sleep have their turns with the main room's, and so in batches.
        dues = [room.due for room in self if not room.sleep.asleep]
        due = min(dues, default=now + REVIEW_SECONDS)
        wakes = WAKES / max(self.overload.batch, 1)
        return math.ceil(due * wakes) / wakes if several else due

    def _tell_sleeping_rooms(self, now: float) -> None:
        """Of what only the main room hears at once: a mirror's silence, and a new ban."""
        in_reach = len(self.main.failover.membership.alive)
        if in_reach < self._mirrors_in_reach:
            for room in self:
                room.wake(now)
        if self._bans.shared is not self._known_bans:
            for room in self:
                if room.sleep.asleep and room.players.sessions:
                    room.due = now
        self._mirrors_in_reach, self._known_bans = in_reach, self._bans.shared

    def _check_resumed_rules(self) -> None:
        """A saved room has the rules of whoever first opened it, and not of today's opener."""
        for entry in self._open_rooms.values():
            if entry.begun or not entry.room.timeline:
                continue
            entry.begun, players = True, entry.room.players
            for session in list(players.sessions.values()):
                is_new = players.name_of(session.token) is None
                if is_new and (problem := other_rules(entry.room, session.hello.rules)):
                    players.disconnect(session, Expelled(problem))

    def _shed(self, now: float) -> None:
        changed = self.overload.review([room.load for room in self], now)
        self._endpoint.flush_seconds = BATCHED_FLUSH_SECONDS if self.overload.batch else 0
        if not changed:
            return
        for room in self:
            if room.load in changed:
                warning = bool(room.load.shedding)
                self._endpoint.log(_load_report(room), warning, room=room.context.name)

    def _lock(self, name: str, password: str) -> bytes:
        if not password:
            return b""
        text = unicodedata.normalize("NFC", f"room\0{name}\0{password}").encode()
        if self._settings.game.persistent:  # its save must outlast the secret
            return hashlib.pbkdf2_hmac("sha256", text, b"gameod room", LOCK_ITERATIONS, LOCK_BYTES)
        return hmac.digest(self._settings.secret.encode(), text, "sha256")[:LOCK_BYTES]

    def _closed(self, name: str) -> Farewell | None:
        if self.draining:
            return Farewell("the server is stopping", final=False)
        if refusal := self._closed_by_faults(name):
            return refusal
        if name in self._permanent:
            return Farewell("the room has failed, and will reopen in a few seconds", final=False)
        return None

    def _closed_by_faults(self, name: str) -> Farewell | None:
        now = self._endpoint.now
        is_refused = self._store is not None and not self.faults.has_failed(name, now)
        return self.faults.closed(name, now) if self._is_saved or is_refused else None

    def _open(
        self,
        name: str,
        lock: bytes,
        opener: str,
        now: float,
        rules: tuple[str, ...] = (),
        spare: bool = False,
    ) -> Room:
        settings, store = self._settings, self._store
        if name == IDLE_ROOM:
            settings, store = evolve(settings, bots=0), None
        elif name != DEFAULT_ROOM:
            settings = evolve(settings, bots=settings.room_bots)
        context = RoomContext(self._endpoint, name, lock, opener, rules=rules)
        context.has_failed = self.faults.has_failed(name, now)
        room = Room(
            context, settings, self.pack_servers, self._bans, self.results, store, self._random
        )
        self._open_rooms[name, lock] = _OpenRoom(room, used_at=now, spare=spare)
        if name not in self._permanent:
            context.log("opened, with a password" if lock else "opened")
        if rules:
            context.log(f"its opener picked {', '.join(rules)}")
        return room

    def _reopen(self, now: float) -> None:
        for name, after in self._permanent.items():
            if (name, b"") in self._open_rooms or now < after or self.draining:
                continue
            if not self._closed_by_faults(name):
                room = self._open(name, b"", "", now)
                if name == self._settings.main_room:
                    self.main = room

    def _review(self, now: float) -> None:
        for key, entry in list(self._open_rooms.items()):
            room, context = entry.room, entry.room.context
            if context.name in self._permanent or room.has_people or _is_reserved(room):
                entry.used_at = now
            context.wanted = now - entry.used_at < WANTED_SECONDS
            if context.fault:
                self._end(entry, context.fault, now)
            elif now - entry.used_at > EMPTY_SECONDS and not room.saves.waiting:
                text = f"room {context.name}: closed, since it was empty"
                self._endpoint.log(text, room=context.name)
                room.close(Farewell("the room has closed"))
            else:
                continue
            del self._open_rooms[key]
        self._reopen(now)

    def _end(self, entry: _OpenRoom, fault: BaseException, now: float) -> None:
        room = entry.room
        name, ended = room.context.name, _farewell(room, fault)
        if ended.of_the_room:
            self.faults.add(name, ended, now)
        elif entry.spare:
            self._private_names.add(name)
        if ended.refused:
            self._endpoint.log(f"room {name} is not opened: {fault}", ended.of_the_room, room=name)
            room.close(ended)
            return
        self._settings.observer.faulted(fault)
        match, timeline = room.failover.match, room.timeline
        at = f"in match {match.id} at tick {timeline.tick}" if match and timeline else ""
        room.context.report_fault(at or "as it began")
        if not self._is_saved:
            self._end_unsaved(room, ended, now)
            return
        is_stuck = self.faults.is_stuck(name, now)
        room.close(ended, comes_back=not is_stuck)
        if is_stuck:
            text = f"room {name} stays closed, since its save always leads to that: mend the game"
            self._endpoint.log(text, warning=True, room=name)

    def _end_unsaved(self, room: Room, ended: RoomEnded, now: float) -> None:
        """Its match is lost. The players and the operator are told how the next one begins."""
        name = room.context.name
        advice, when = "join again", "when a player asks for it"
        if name in self._permanent:
            self._permanent[name] = now + REOPEN_SECONDS
            when = f"in {REOPEN_SECONDS:g} s"
            advice = f"join again {when}"
        room.players.disconnect_all(Farewell(f"{ended.reason:.200}; {advice} for a new match"))
        room.close(ended)
        self._endpoint.log(
            f"room {name} opens again {when}, with a new match", warning=True, room=name
        )
