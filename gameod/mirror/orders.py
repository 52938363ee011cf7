"""Carries out an operator's commands at a mirror. Whatever changes a match becomes an event."""

import functools
import re
from collections.abc import Callable

import attrs

from gameod.catalog import read_rules
from gameod.mirror import status
from gameod.mirror.bans import Bans, subject_of
from gameod.mirror.room import Room
from gameod.mirror.rooms import Rooms
from gameod.mirror.settings import FIRST_ARENA, Settings
from gameod.mirror.settlement import Settlement
from gameod.wire.admin import Answer, Pending
from gameod.wire.admission import AdminHello
from gameod.wire.codec import Codec
from gameod.wire.events import MAX_RULES_BYTES, Order, Verb
from gameod.wire.text import checked_chat, checked_name, checked_room

_ADDRESS_LIKE = r"\d+\.\d+\.\d+|\[?[0-9a-fA-F]*:[0-9a-fA-F]*:"
_PLAIN = {
    "hold": "no round will begin until `start`",
    "start": "the hold is lifted, and everyone is ready",
    "lock": "only the names that have a seat now can take one",
    "unlock": "anyone can take a seat",
}


class Orders:
    def __init__(
        self, settings: Settings, rooms: Rooms, bans: Bans, drain: Callable[[], None]
    ) -> None:
        self._settings, self._rooms, self._bans, self._drain = settings, rooms, bans, drain

    def carry_out(self, hello: AdminHello) -> Answer | Pending:
        """Raises ValueError with a line for the operator."""
        verb, words = hello.verb, hello.words
        match verb, words:
            case "status", []:
                return status.server_status(self._settings, self._rooms)
            case "drain", []:
                self._drain()
                return {"done": "the mirror is handing its players over, and will then stop"}
            case "bans", []:
                active = self._bans.active
                return {"bans": [{"banned": b.subject, "reason": b.reason} for b in active]}
            case "unban", [_, *_]:
                who = " ".join(words)
                shown = who.lower() in (ban.subject for ban in self._bans.active)
                self._bans.set(subject := who.lower() if shown else subject_of(who), False)
                return {"done": f"the {subject} may join again"}
            case "delay", _:
                raise ValueError("this is a game server: a delay is set at the master relay")
        room = self._rooms.named(checked_room(hello.room))
        if not room or not room.settlement:
            raise ValueError(f"the room {hello.room!r} has no match at this mirror")
        return _Match(self._settings, self._bans, room, room.settlement).carry_out(verb, words)


@attrs.frozen
class _Match:
    settings: Settings
    bans: Bans
    room: Room
    settlement: Settlement

    def carry_out(self, verb: str, words: list[str]) -> Answer | Pending:
        match verb, words:
            case "players", []:
                return {"players": status.players(self.room, self.settlement)}
            case "standings", []:
                return {"standings": status.standings(self.settings, self.settlement)}
            case "kick" | "ban" | "ban-name", [who, *reason]:
                return self._expel(verb, who, checked_chat(" ".join(reason)) if reason else "")
            case "mute" | "unmute", [who]:
                name = checked_name(who)
                if name.lower() not in self.settlement.conduct.muted:
                    self._person(name)
                return self._order(f"{name} is {verb}d", Verb[verb.upper()], text=name)
            case "say", [_, *_]:
                return self._order("said", Verb.SAY, text=checked_chat(" ".join(words)))
            case "set", [_, *_]:
                done = "the rules change with the next round, or with `restart`"
                return self._order(done, Verb.RULES, rules=self._rules(words))
            case "arena", [name]:
                return self._arena(name)
            case "restart", []:
                return self._order("the match has begun anew", Verb.RESTART, rules=self._rules([]))
            case _, [] if verb in _PLAIN:
                return self._order(_PLAIN[verb], Verb[verb.upper()])
        raise ValueError(f"a game server has no command {' '.join((verb, *words))!r}")

    def _order(
        self, done: str, verb: Verb, player: int = 0, text: str = "", rules: bytes = b""
    ) -> Pending:
        tick = self.room.order(Order(0, verb, player, text, rules))
        return Pending({"done": done}, functools.partial(self._reached, tick))

    def _reached(self, tick: int) -> bool:
        return self.room.settlement is self.settlement and self.settlement.tick >= tick

    def _find(self, name: str) -> int | None:
        players = self.settlement.players.items()
        return next((key for key, player in players if player.name.lower() == name.lower()), None)

    def _person(self, name: str) -> int:
        if (player := self._find(name)) is None:
            raise ValueError(f"nobody in the room {self.room.plaque.name} is called {name!r}")
        if self.settlement.players[player].skill:
            raise ValueError(f"{name} is one of the server's own bots")
        return player

    def _expel(self, verb: str, who: str, reason: str) -> Answer | Pending:
        if verb == "kick":
            return self._order(f"{who} is out", Verb.KICK, self._person(checked_name(who)), reason)
        subject, who = subject_of(who), " ".join(who.split())
        player = None if self._find(who) is None else self._person(who)
        if player is None:
            if subject.startswith("name ") and re.match(_ADDRESS_LIKE, who):
                raise ValueError(f"{who} is no IP address or network; give one without a port")
            self.bans.set(subject, True, reason)
            return {"done": f"the {subject} is banned"}
        if verb == "ban-name":
            return self._order(f"the name {who} is banned", Verb.BAN_NAME, player, reason)
        return self._order(f"{who} is banned, by name and by address", Verb.BAN, player, reason)

    def _rules(self, changes: list[str]) -> bytes:
        game, rules = self.settings.game, status.next_rules(self.settings, self.settlement)
        present = [f"{name}={int(value)}" for name, value in attrs.asdict(rules).items()]
        data = Codec(game.rules_type).encode(read_rules(game, [*present, *changes]))
        if len(data) > MAX_RULES_BYTES:
            raise ValueError(f"rules of more than {MAX_RULES_BYTES} bytes cannot be changed")
        return data

    def _arena(self, name: str) -> Pending:
        if name != FIRST_ARENA and name not in self.settings.arenas:
            known = ", ".join((FIRST_ARENA, *self.settings.arenas))
            raise ValueError(f"there is no arena {name!r}; this mirror has {known}")
        done = "the arena changes with the next round, or with `restart`"
        return self._order(done, Verb.ARENA, text="" if name == FIRST_ARENA else name)
