"""Who has a seat under which name, and what an operator has set, in one match.

All of it follows from events, so every mirror has the same. That is why names are compared by the
keys that an event carries: another mirror's Unicode tables might give other keys.
"""

import zlib
from collections import Counter

from attrs import Factory, define, field, frozen

from gameod.game import TICK_RATE, Player
from gameod.net.caches import transient_cache
from gameod.protocol.codec.limits import MAX_SEATS
from gameod.protocol.events import AdminEvent, Join, Verb
from gameod.protocol.names import skeletons
from gameod.server.simulation.scoreboard import EMPTY, Result

KICK_TICKS = 60 * TICK_RATE
"""For so long a client that was kicked while it had no mirror is refused when it reconnects."""
MAX_ABSENT = 256
"""Leavers whom a match remembers, beside those who are away."""
MAX_ROSTER = 2 * MAX_SEATS
_DIGIT_SKELETONS = str.maketrans("01", "ol")

Keys = tuple[int, ...]


@transient_cache(4096)
def name_keys(name: str) -> Keys:
    """The CRC of the name in small letters, and then of each skeleton. Not for the settled step.

    A CRC is short, and can be continued with the number that a second `ada` is given.
    """
    return tuple(zlib.crc32(text.encode()) for text in (name.lower(), *sorted(skeletons(name))))


def _with_suffix(keys: Keys, suffix: str) -> Keys:
    skeleton = suffix.translate(_DIGIT_SKELETONS)
    return tuple(
        zlib.crc32((skeleton if index else suffix).encode(), key) for index, key in enumerate(keys)
    )


@define
class Occupant:
    """Who has a seat, as moderation needs to know them."""

    token: bytes
    keys: Keys
    """Of the name that is shown."""
    address: str
    """From which it last connected; empty for a server's bot."""
    muted_as: str = ""
    """The muted name that it has, asked for, or had with the same key."""
    id: str = ""
    key: str = ""
    """The fingerprint of its key. Like `id`, it is empty for a server's bot."""


@define
class Absence:
    """A player who has left the match, as they will find things if they return."""

    player: Player
    occupant: Occupant
    since: int
    epoch: int
    """The last of their seat. Epochs go on from it, so that no old event can count again."""
    reserved: bool
    """Whether a seat is kept for them, for as long as they are away."""
    joined: int = 0
    acted: int = 0
    """The seat's, so that the same client can go on with its actions."""


@frozen
class RosterEntry:
    """A name by its first key, and the fingerprint that it needs. With none, the first has it."""

    name: int
    key: str


@frozen
class Kick:
    """A seat that an operator has taken away, when and why."""

    token: bytes
    tick: int
    reason: str


@define
class AdminState:
    """The part of the settled state that is the framework's, and that `AdminEvent`s change."""

    occupants: dict[int, Occupant] = Factory(dict)
    absent: dict[int, Absence] = Factory(dict)
    """Oldest first. Their names stay theirs."""
    muted: dict[str, Keys] = Factory(dict)
    muted_keys: dict[str, str] = Factory(dict)
    """By fingerprint, the name under which each was muted."""
    kicks: list[Kick] = Factory(list)
    roster: list[RosterEntry] | None = None
    """While it is locked, who may take a seat."""
    held: bool = False
    finishing: bool = False
    """Whether a hold begins when the game ends its match."""
    rules: bytes | None = None
    """For every later round, in place of those that the mirrors were started with."""
    rules_changes: int = 0
    arena: str = ""
    next_arena: str = ""
    _numbers: dict[str, int] = field(init=False, factory=dict, eq=False, repr=False)
    _taken_keys: Counter[int] = field(init=False, factory=Counter, eq=False, repr=False)
    """Indexes of `everyone`, by id and by name, so that a join does not go through the crowd."""
    _last_numbers: dict[Keys, int] = field(init=False, factory=dict, eq=False, repr=False)
    """For a name that several have asked for, a number up to which all are taken."""

    @property
    def everyone(self) -> dict[int, Occupant]:
        """Those with a seat, and those who are remembered."""
        return {player: each.occupant for player, each in self.absent.items()} | self.occupants

    def number_of(self, id: str) -> int | None:
        return self._numbers.get(id)

    def rebuild_indexes(self) -> None:
        """For a state that was decoded, and so has none."""
        self._numbers.clear()
        self._taken_keys.clear()
        self._last_numbers.clear()
        for player, occupant in self.everyone.items():
            self._index(player, occupant)

    def _index(self, player: int, occupant: Occupant) -> None:
        if occupant.id:
            self._numbers[occupant.id] = player
        self._taken_keys.update(occupant.keys)

    def _unindex(self, occupant: Occupant) -> None:
        self._numbers.pop(occupant.id, None)
        self._last_numbers.clear()
        for key in occupant.keys:
            self._taken_keys[key] -= 1
            if not self._taken_keys[key]:
                del self._taken_keys[key]

    def admits(self, join: Join, id: str) -> bool:
        """Whether the roster, if it is locked, has this key and the name that it would get."""
        if self.roster is None:
            return True
        if (player := self.number_of(id)) is not None:
            name = self.everyone[player].keys[0]
        else:
            name = _with_suffix(join.keys, self._free_suffix(join.keys))[0]
        entries = [RosterEntry(name, join.key), RosterEntry(name, "")]
        if id == join.id and join.key:  # a stranger who came earlier may have the name
            entries.append(RosterEntry(join.keys[0], join.key))
        return any(entry in self.roster for entry in entries)

    def seat(self, player: int, join: Join, id: str) -> str:
        """Returns the player's name, which looks like nobody else's."""
        if absence := self.absent.pop(player, None):
            name, occupant = absence.player.name, absence.occupant
            occupant.token, occupant.address = join.token, join.address
        else:
            suffix = self._free_suffix(join.keys)
            if suffix:
                self._last_numbers[join.keys] = int(suffix)
            name, keys = join.name + suffix, _with_suffix(join.keys, suffix)
            own = {*keys, *join.keys}
            mutes = [text for text, muted in self.muted.items() if own.intersection(muted)]
            muted_as = min(mutes, default=self.muted_keys.get(join.key, ""))
            occupant = Occupant(join.token, keys, join.address, muted_as, id=id, key=join.key)
            self._index(player, occupant)
        self.occupants[player] = occupant
        if self.roster and (unclaimed := RosterEntry(occupant.keys[0], "")) in self.roster:
            self.roster[self.roster.index(unclaimed)] = RosterEntry(unclaimed.name, join.key)
        return name

    def unseat(self, player: int) -> Occupant:
        """A bot is forgotten at once. A person must be put among the `absent`."""
        occupant = self.occupants.pop(player)
        if not occupant.id:
            self._unindex(occupant)
        return occupant

    def end_match(self, result: Result) -> None:
        """A world outlasts an empty room, and with it the scores that it keeps by player."""
        if result.reason != EMPTY:
            self.forget()
        if self.finishing and result.by_the_game:
            self.held, self.finishing = True, False

    def forget(self, keep: int = 0) -> None:
        """Let go of the oldest leavers who are no longer away, but for so many."""
        gone = [player for player, absence in self.absent.items() if not absence.player.away]
        for player in gone[: max(len(gone) - keep, 0)]:
            self._unindex(self.absent.pop(player).occupant)

    def kick_of(self, token: bytes, tick: int) -> Kick | None:
        recent = (kick for kick in self.kicks if tick - kick.tick < KICK_TICKS)
        return next((kick for kick in recent if kick.token == token), None)

    def apply(self, event: AdminEvent) -> None:
        match event.verb:
            case Verb.KICK:
                self._kick(event)
            case Verb.MUTE:
                self._mute(event)
            case Verb.UNMUTE:
                self._unmute(event)
            case Verb.LOCK:
                away = [each.occupant for each in self.absent.values() if each.reserved]
                here = [*self.occupants.values(), *away]
                self.roster = [RosterEntry(each.keys[0], each.key) for each in here]
            case Verb.ROSTER:
                others = [entry for entry in self.roster or () if entry.name != event.keys[0]]
                self.roster = [*others, RosterEntry(event.keys[0], event.text)][-MAX_ROSTER:]
            case Verb.FINISH:
                self.finishing = True
            case Verb.UNLOCK:
                self.roster = None
            case Verb.HOLD | Verb.START:
                self.held, self.finishing = event.verb is Verb.HOLD, False
            case Verb.RULES if event.rules_changes == self.rules_changes:
                self.rules = event.rules
                self.rules_changes += 1
            case Verb.RESTART if self.rules is None:
                self.rules = event.rules
            case Verb.ARENA:
                self.next_arena = event.text

    def _kick(self, event: AdminEvent) -> None:
        if occupant := self.occupants.get(event.player):
            self.kicks = [kick for kick in self.kicks if event.tick - kick.tick < KICK_TICKS]
            self.kicks.append(Kick(occupant.token, event.tick, event.text))
        elif absence := self.absent.get(event.player):
            absence.reserved = False

    def _mute(self, event: AdminEvent) -> None:
        self.muted[event.text] = event.keys
        for occupant in self.everyone.values():
            if set(event.keys).intersection(occupant.keys):
                occupant.muted_as = event.text
                self.muted_keys[occupant.key] = event.text

    def _unmute(self, event: AdminEvent) -> None:
        self.muted.pop(event.text, None)
        self.muted_keys = {key: name for key, name in self.muted_keys.items() if name != event.text}
        for player, occupant in self.everyone.items():
            if player == event.player or occupant.muted_as == event.text:
                self.muted_keys.pop(occupant.key, None)
                occupant.muted_as = ""

    def _free_suffix(self, keys: Keys) -> str:
        suffix, number = "", self._last_numbers.get(keys, 1)
        while any(key in self._taken_keys for key in _with_suffix(keys, suffix)):
            number += 1
            suffix = f" {number}"
        return suffix
