"""Carries out an operator's commands at a mirror. Whatever changes a match becomes an event."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence

import attrs

from gameod.net.player_key import DIGEST_BYTES
from gameod.net.text import checked_chat, checked_room, checked_shown_name
from gameod.protocol.admin import Answer, Pending
from gameod.protocol.codec.game_codec import Codec, GameCodecs
from gameod.protocol.events import MAX_RULES_BYTES, AdminEvent, Verb
from gameod.protocol.mirror_mirror import Ban
from gameod.protocol.names import look_alike
from gameod.protocol.operator_daemon import AdminHello
from gameod.rules import change_rules
from gameod.server.admin import status
from gameod.server.admin.people import Person, people, person_of
from gameod.server.admin.player_data import PlayerData
from gameod.server.bans import (
    KEY,
    NAME,
    BanIndex,
    Bans,
    subject_of,
    subject_of_host,
    subject_of_name,
)
from gameod.server.room import Room
from gameod.server.rooms import Rooms
from gameod.server.settings import FIRST_ARENA, ServerSettings
from gameod.server.simulation.admin_state import name_keys
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.server.store.store import Store

_ADDRESS_LIKE = r"\d+\.\d+\.\d+|\[?[0-9a-fA-F]*:[0-9a-fA-F]*:"
_KEYED_NAME = rf"(.+)=([0-9a-fA-F]{{{2 * DIGEST_BYTES}}})"
_SCORE = r"[-+]?[0-9]{1,9}"
_NOT_SPREAD = "it is stored at this mirror alone: the others get it once they are in reach"
_PLAIN = {
    "hold": "the game is asked to begin no round until `start`",
    "start": "the hold is lifted, and everyone is ready",
    "lock": "only those who have a seat now can take one",
    "finish": "a hold begins when this match ends",
    "unlock": "anyone can take a seat",
}
"""The commands that take no words, and what the operator is told of each."""


class AdminCommands:
    """Those for the whole server. It passes the rest on to a room's match."""

    def __init__(
        self,
        settings: ServerSettings,
        rooms: Rooms,
        bans: Bans,
        store: Store | None,
        drain: Callable[[], None],
    ) -> None:
        self._player_data = PlayerData(settings, store, rooms.results) if store else None
        self._settings, self._rooms, self._bans, self._drain = settings, rooms, bans, drain

    def execute(self, hello: AdminHello, elsewhere: Sequence[Person] = ()) -> Answer | Pending:
        """Raises ValueError with a line for the operator. `elsewhere` are other workers' people."""
        verb, words = hello.verb, hello.words
        match verb, words:
            case "status", []:
                return status.server_status(self._settings, self._rooms)
            case ("results", []) | ("export" | "delete", [_]):
                return self._from_store(verb, words)
            case "drain", []:
                self._drain()
                return {"done": "the mirror is handing its players over, and will then stop"}
            case "bans", []:
                active = self._bans.active
                return {"bans": [{"banned": b.subject, "reason": b.reason} for b in active]}
            case "ban" | "ban-name", [who, *reason]:
                room = self._rooms.named(checked_room(hello.room))
                everyone = [*people(self._rooms), *elsewhere]
                return self._ban(room, who, _reason(reason), everyone, by_address=verb == "ban")
            case "unban", [_, *_]:
                change = self._bans.lift(" ".join(" ".join(words).split()))
                return self._once_spread(change, {"done": f"{_subjects(change)} may join again"})
            case "delay", _:
                raise ValueError("this is a game server: a delay is set at the master relay")
        name = checked_room(hello.room)
        room, result = self._rooms.named(name), self._rooms.results.last.get(name)
        timeline = room.timeline if room else None
        if (verb, words) == ("standings", []) and (timeline or result):
            return status.standings_or_result(timeline, result)
        if not room or not timeline:
            raise ValueError(f"the room {hello.room!r} has no match at this mirror")
        return _MatchCommands(self._settings, room, timeline).execute(verb, words)

    def _from_store(self, verb: str, words: list[str]) -> Answer | Pending:
        data = self._player_data
        if verb == "results":
            return data.results() if data else {"results": self._rooms.results.recent}
        if data is None:
            raise ValueError("this server has no store")
        may_be_id = len(words[0]) >= 2 * DIGEST_BYTES
        who = words[0] if may_be_id else checked_shown_name(words[0])
        return data.export(who) if verb == "export" else data.delete(who)

    def _ban(
        self, room: Room | None, who: str, reason: str, everyone: list[Person], by_address: bool
    ) -> Pending:
        """Mirrors then remove whoever is on the list, so it needs no event and no home."""
        subjects = [subject_of(who)]
        sharers: list[Person] = []
        if subjects[0].startswith(NAME) and (person := _seated(room, checked_shown_name(who))):
            subjects = [subject_of_name(person.name)]
            address = subject_of_host(person.address)
            if by_address:
                sharers = _sharers(person, everyone)
                if not sharers:
                    subjects.append(address)
                if all(each.key != person.key for each in _others(person, everyone)):
                    subjects.append(KEY + person.key)
        elif subjects[0].startswith(NAME) and re.match(_ADDRESS_LIKE, who):
            raise ValueError(f"{who} is no IP address or network; give one without a port")
        change = self._bans.add(subjects, reason)
        index = BanIndex(change)
        removed = [each for each in everyone if index.find(each.name, each.address, each.key)]
        done = f"banned {_subjects(change)}"
        if removed:
            done += f", which removes {_names(removed)}"
        if sharers:
            done += f"; the {address} is not banned, since {len(sharers)} more are playing from it"
        rows = [{"name": each.name, "room": each.room, "address": each.address} for each in removed]
        return self._once_spread(change, {"done": done, "removed": rows})

    def _once_spread(self, change: list[Ban], answer: Answer) -> Pending:
        return Pending(answer, functools.partial(self._has_spread, change), _NOT_SPREAD)

    def _has_spread(self, change: list[Ban]) -> bool:
        """Whether the mirrors in reach have it and are a majority, so that it outlasts this one."""
        failover = self._rooms.main.failover
        holders = {self._settings.name, *self._bans.holders(change)}
        if any(peer.member.name not in holders for peer in failover.membership.alive):
            return False
        if match := failover.match:
            return match.view.is_quorum({m for m in match.view.members if m.name in holders})
        return 2 * len(holders) > failover.peers.configured


def _reason(words: list[str]) -> str:
    return checked_chat(" ".join(words)) if words else ""


def _roster_event(entry: str) -> AdminEvent:
    keyed = re.fullmatch(_KEYED_NAME, entry.strip())
    if "=" in entry and not keyed:
        raise ValueError(f"in {entry!r}, write NAME=KEY with the key as `gameod key` shows it")
    name, key = keyed.groups() if keyed else (entry, "")
    return AdminEvent(0, Verb.ROSTER, text=key.lower(), keys=name_keys(checked_shown_name(name)))


def _subjects(change: list[Ban]) -> str:
    return " and ".join(f"the {ban.subject}" for ban in change)


def _names(some: list[Person]) -> str:
    return ", ".join(person.name for person in some)


def _meant(typed: str, names: Iterable[str]) -> str | None:
    """An operator cannot be expected to type a name's Cyrillic or invisible characters."""
    alike = [name for name in names if look_alike(name, typed)]
    candidates = [name for name in alike if name.lower() == typed.lower()] or alike
    if typed in candidates:
        return typed
    if len(candidates) > 1:
        raise ValueError(f"{typed} could be {' or '.join(candidates)}: copy one from `players`")
    return candidates[0] if candidates else None


def _find(timeline: SettledTimeline, typed: str) -> int | None:
    players = timeline.players | timeline.away
    numbers = {player.name: number for number, player in players.items()}
    if (name := _meant(typed, numbers)) is None:
        return None
    if players[numbers[name]].skill:
        raise ValueError(f"{name} is one of the server's own bots")
    return numbers[name]


def _seated(room: Room | None, typed: str) -> Person | None:
    if not (room and room.timeline) or (player := _find(room.timeline, typed)) is None:
        return None
    name = (room.timeline.players | room.timeline.away)[player].name
    return person_of(room, name, room.timeline.admin_state.everyone[player])


def _others(person: Person, everyone: list[Person]) -> list[Person]:
    """All but those whom the ban of this person's name removes too."""
    return [each for each in everyone if not look_alike(each.name, person.name)]


def _sharers(person: Person, everyone: list[Person]) -> list[Person]:
    """The others at this person's address."""
    address = subject_of_host(person.address)
    return [each for each in _others(person, everyone) if subject_of_host(each.address) == address]


@attrs.frozen
class _MatchCommands:
    """The commands that concern one room's match."""

    settings: ServerSettings
    room: Room
    timeline: SettledTimeline

    def execute(self, verb: str, words: list[str]) -> Answer | Pending:
        match verb, words:
            case "players", []:
                return {"players": status.players(self.room, self.timeline)}
            case "kick", [who, *reason]:
                player, name = self._person(who)
                event = AdminEvent(0, Verb.KICK, player, _reason(reason))
                return self._submit(f"{name} is out", event)
            case "mute", [who]:
                _, name = self._person(who)
                event = AdminEvent(0, Verb.MUTE, text=name, keys=name_keys(name))
                return self._submit(f"{name} is muted", event)
            case "unmute", [who]:
                return self._unmute(checked_shown_name(who))
            case "say", [_, *_]:
                event = AdminEvent(0, Verb.SAY, text=checked_chat(" ".join(words)))
                return self._submit("said", event)
            case "set", [_, *_]:
                return self._set(words)
            case "roster", [_, *_]:
                return self._roster(words)
            case "score", [who, score]:
                return self._score(who, score)
            case "arena", [name]:
                return self._arena(name)
            case "restart", []:
                event = AdminEvent(0, Verb.RESTART, rules=self._rules([]))
                return self._submit("the match has begun anew", event)
            case _, [] if verb in _PLAIN:
                return self._submit(_PLAIN[verb], AdminEvent(0, Verb[verb.upper()]))
        raise ValueError(f"a game server has no command {' '.join((verb, *words))!r}")

    def _submit(self, done: str, event: AdminEvent) -> Pending:
        tick = self.room.submit(event)
        return Pending({"done": done}, functools.partial(self._reached, tick))

    def _reached(self, tick: int) -> bool:
        return self.room.timeline is self.timeline and self.timeline.tick >= tick

    def _person(self, typed: str) -> tuple[int, str]:
        if (player := _find(self.timeline, checked_shown_name(typed))) is None:
            raise ValueError(f"nobody in the room {self.room.context.name} is called {typed!r}")
        return player, (self.timeline.players | self.timeline.away)[player].name

    def _roster(self, entries: list[str]) -> Pending:
        *earlier, last = map(_roster_event, entries)
        for event in earlier:
            self.room.submit(event)
        return self._submit("they are on the roster, and the room is locked to others", last)

    def _score(self, who: str, typed: str) -> Pending:
        """It is tried on a copy first, since only the game knows where it keeps its scores."""
        player, name = self._person(who)
        if not re.fullmatch(_SCORE, typed):
            raise ValueError(f"a score is a whole number of up to nine digits, not {typed!r}")
        game, score = self.settings.game, int(typed)
        codec = GameCodecs(game).world
        world = codec.copy(self.timeline.world)
        try:
            game.set_score(world, player, score)
            taken = game.scores(codec.decode(codec.encode(world))).get(player, 0) == score
        except Exception as error:  # whatever the game raises would otherwise end the room
            raise ValueError(f"the game refuses that score: {error!s:.200}") from error
        if not taken:
            raise ValueError("this game's scores cannot be corrected: it must define set_score")
        event = AdminEvent(0, Verb.SCORE, player, name, score=score)
        return self._submit(f"the score of {name} is {score}", event)

    def _unmute(self, typed: str) -> Pending:
        player, name = 0, _meant(typed, self.timeline.admin_state.muted)
        if name is None:
            player, name = self._person(typed)
        return self._submit(f"{name} is unmuted", AdminEvent(0, Verb.UNMUTE, player, name))

    def _set(self, changes: list[str]) -> Pending:
        """The event has all the rules, so it is void if another has changed them meanwhile."""
        admin_state, rules = self.timeline.admin_state, self._rules(changes)
        event = AdminEvent(0, Verb.RULES, rules=rules, rules_changes=admin_state.rules_changes)
        pending = self._submit("the rules change with the next round, or with `restart`", event)

        def done() -> bool:
            if pending.done() and self._rules(changes) != admin_state.rules:
                raise ValueError("another command changed the rules just then: give this one again")
            return pending.done()

        return pending._replace(done=done)

    def _rules(self, changes: list[str]) -> bytes:
        rules = change_rules(self.room.next_rules, changes)
        data = Codec(self.settings.game.rules_type).encode(rules)
        if len(data) > MAX_RULES_BYTES:
            raise ValueError(f"rules of more than {MAX_RULES_BYTES} bytes cannot be changed")
        return data

    def _arena(self, name: str) -> Pending:
        if name != FIRST_ARENA and name not in self.settings.arenas:
            known = ", ".join((FIRST_ARENA, *self.settings.arenas))
            raise ValueError(f"there is no arena {name!r}; this mirror has {known}")
        done = "the arena changes with the next round, or with `restart`"
        event = AdminEvent(0, Verb.ARENA, text="" if name == FIRST_ARENA else name)
        return self._submit(done, event)
