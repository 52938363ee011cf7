"""Who has a seat under which name, and what an operator has set, in one match.

All of it follows from events, so every mirror has the same. That is why names are compared by the
keys that an event carries: another mirror's Unicode tables might give other keys.
"""

import functools
import zlib

from attrs import Factory, define, frozen

from gameod.game import TICK_RATE
from gameod.protocol.events import AdminEvent, Join, Verb
from gameod.protocol.names import skeletons

KICK_TICKS = 60 * TICK_RATE
"""For so long a client that was kicked while it had no mirror is refused when it reconnects."""
_DIGIT_SKELETONS = str.maketrans("01", "ol")

Keys = tuple[int, ...]


@functools.lru_cache(4096)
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
    """The muted name that it has, or asked for."""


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
    muted: dict[str, Keys] = Factory(dict)
    kicks: list[Kick] = Factory(list)
    roster: list[int] | None = None
    """While it is locked, the first key of each name that may take a seat."""
    held: bool = False
    rules: bytes | None = None
    """For every later round, in place of those that the mirrors were started with."""
    rules_changes: int = 0
    arena: str = ""
    next_arena: str = ""

    def admits(self, keys: Keys) -> bool:
        """Whether the roster, if it is locked, has the very name that a newcomer would get."""
        return self.roster is None or _with_suffix(keys, self._free_suffix(keys))[0] in self.roster

    def seat(self, player: int, join: Join) -> str:
        """Returns the player's name, which looks like nobody else's."""
        suffix = self._free_suffix(join.keys)
        keys = _with_suffix(join.keys, suffix)
        own = {*keys, *join.keys}
        mutes = [name for name, muted in self.muted.items() if own.intersection(muted)]
        self.occupants[player] = Occupant(join.token, keys, join.address, min(mutes, default=""))
        return join.name + suffix

    def kick_of(self, token: bytes, tick: int) -> Kick | None:
        recent = (kick for kick in self.kicks if tick - kick.tick < KICK_TICKS)
        return next((kick for kick in recent if kick.token == token), None)

    def apply(self, event: AdminEvent) -> None:
        match event.verb:
            case Verb.KICK if occupant := self.occupants.get(event.player):
                self.kicks = [kick for kick in self.kicks if event.tick - kick.tick < KICK_TICKS]
                self.kicks.append(Kick(occupant.token, event.tick, event.text))
            case Verb.MUTE:
                self._mute(event)
            case Verb.UNMUTE:
                self._unmute(event)
            case Verb.LOCK:
                self.roster = sorted(occupant.keys[0] for occupant in self.occupants.values())
            case Verb.UNLOCK:
                self.roster = None
            case Verb.HOLD | Verb.START:
                self.held = event.verb is Verb.HOLD
            case Verb.RULES if event.rules_changes == self.rules_changes:
                self.rules = event.rules
                self.rules_changes += 1
            case Verb.RESTART if self.rules is None:
                self.rules = event.rules
            case Verb.ARENA:
                self.next_arena = event.text

    def _mute(self, event: AdminEvent) -> None:
        self.muted[event.text] = event.keys
        for occupant in self.occupants.values():
            if set(event.keys).intersection(occupant.keys):
                occupant.muted_as = event.text

    def _unmute(self, event: AdminEvent) -> None:
        self.muted.pop(event.text, None)
        for player, occupant in self.occupants.items():
            if player == event.player or occupant.muted_as == event.text:
                occupant.muted_as = ""

    def _free_suffix(self, keys: Keys) -> str:
        taken = {key for occupant in self.occupants.values() for key in occupant.keys}
        suffix, number = "", 1
        while taken.intersection(_with_suffix(keys, suffix)):
            number += 1
            suffix = f" {number}"
        return suffix
