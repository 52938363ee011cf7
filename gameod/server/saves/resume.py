"""Makes the settled timeline of a new match from a room's record, in today's classes."""

from collections.abc import Iterable, Mapping
from typing import Any

from gameod.game import AnyGame, Simulation
from gameod.game.simulation import idle_body
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.store import Record
from gameod.rules import change_rules
from gameod.server.saves import format
from gameod.server.saves.format import Reader, SavedHolding, SavedMatch, SavedPerson, read_part
from gameod.server.simulation.admin_state import Absence
from gameod.server.simulation.profiles import UNSTORED, Holding
from gameod.server.simulation.scoreboard import STOPPED
from gameod.server.simulation.seat import Seat
from gameod.server.simulation.settled_timeline import SettledTimeline, TimelineState
from gameod.server.store.tasks import Unreadable


def valid_picks(rules: Any, picked: Iterable[str]) -> tuple[str, ...]:
    """Without any that today's game no longer has, or allows."""
    valid: list[str] = []
    for pick in picked:
        try:
            change_rules(rules, [*valid, pick])
        except ValueError:
            continue
        valid.append(pick)
    return tuple(valid)


class SavedRoom:
    """Its methods raise Unreadable, with the `name`."""

    def __init__(self, game: AnyGame, codecs: GameCodecs, record: Record, name: str) -> None:
        self._game, self._codecs, self._name = game, codecs, name
        self._parts, self._tick = record.parts, record.version.tick
        layout = format.read_layout(record.parts, format.LAYOUT, name)
        self._reader = Reader(game, format.room_types(game), layout, name)
        self.head = read_part(record.parts, format.HEAD, format.Head, name)

    @property
    def has_match(self) -> bool:
        return format.WORLD in self._parts

    def drop_match(self) -> None:
        """Keep only its profiles."""
        self._parts = {name: data for name, data in self._parts.items() if name != format.WORLD}

    def has_rules(self, rules: Any) -> bool:
        """Whether it was opened with these."""
        return bool(self._rules(self._match().rules) == self._codecs.rules.encode(rules))

    def timeline(self, rules: Any, seed: int) -> SettledTimeline:
        """Its seats wait for their players. New fields of the world get what `start` gives."""
        game, codecs = self._game, self._codecs
        fresh = SettledTimeline.start(game, codecs, rules, seed)
        state = fresh.state()
        if self.has_match:
            self._read_match(state, rules, fresh.world)
        seated = {player.id for player in state.players.values()}
        state.profiles = self._holdings(seated)
        timeline = SettledTimeline.from_state(game, codecs, state)
        timeline.load_scenery()
        timeline.seating.await_new_clients()
        return timeline

    def _match(self) -> SavedMatch:
        match: SavedMatch = self._reader.value("match", self._part(format.MATCH))
        return match

    def _part(self, part: str) -> bytes:
        if part not in self._parts:
            raise Unreadable(f"{self._name} is damaged: it has no {part}")
        return self._parts[part]

    def _rules(self, data: bytes | None) -> bytes | None:
        """None if they do not fit today's class: rules are the operator's to give again."""
        try:
            return None if data is None else self._reader.encoded("rules", data)
        except Unreadable:
            return None

    def _read_match(self, state: TimelineState, rules: Any, fresh_world: Any) -> None:
        reader, match = self._reader, self._match()
        state.tick, state.next_player = self._tick, match.next_player
        state.admin_state, state.scoreboard = match.admin_state, match.scoreboard
        if state.scoreboard.last and state.scoreboard.last.reason == STOPPED:
            state.scoreboard.last = None  # it goes on after all
            state.scoreboard.scored = any(state.scoreboard.scores.values())
        self._read_people(state)
        self._read_things(state)
        if self.has_rules(rules):
            state.admin_state.rules = self._rules(state.admin_state.rules)
        else:
            state.admin_state.rules = None
            reader.replacements[self._game.rules_type] = rules
        state.world = reader.encoded("world", self._part(format.WORLD), fresh_world)

    def _read_people(self, state: TimelineState) -> None:
        admin_state = state.admin_state
        for data in read_part(self._parts, format.PEOPLE, list[bytes], self._name):
            person: SavedPerson = self._reader.value("person", data)
            number, occupant = person.number, person.occupant
            if person.seated:
                state.players[number], admin_state.occupants[number] = person.player, occupant
                state.seats[number] = Seat(occupant.token, visit=0, home=None, joined=self._tick)
            else:
                absence = Absence(person.player, occupant, person.since, 0, person.reserved)
                admin_state.absent[number] = absence

    def _read_things(self, state: TimelineState) -> None:
        game, reader = self._game, self._reader
        if isinstance(game, Simulation):
            held = self._codecs.body.encode(idle_body(game))
            state.bodies = dict.fromkeys(state.players, held)
        else:
            bodies = read_part(self._parts, format.BODIES, dict[int, bytes], self._name)
            state.bodies = {player: reader.encoded("body", data) for player, data in bodies.items()}
        items: dict[int, bytes] = {}
        for part in _named(self._parts, format.ITEMS):
            items |= read_part(self._parts, part, dict[int, bytes], self._name)
        state.scenery = {key: reader.encoded("item", items[key]) for key in sorted(items)}

    def _holdings(self, seated: set[str]) -> dict[str, Holding]:
        if not (parts := _named(self._parts, format.PROFILE)):
            return {}
        layout = format.read_layout(self._parts, format.PROFILE_LAYOUT, self._name)
        reader = Reader(self._game, format.profile_types(self._game), layout, self._name)
        if self._game.profile_type is None:
            raise Unreadable(f"{self._name} has profiles, but the game has no profile_type")
        holdings = {}
        for part in parts:
            id = part.removeprefix(format.PROFILE)
            saved = read_part(self._parts, part, SavedHolding, self._name)
            if saved.lease != UNSTORED or id in seated or self._game.persistent:
                data = reader.encoded("profile", saved.data)
                holdings[id] = Holding(saved.lease, 0, data, saved.left or id not in seated)
        return holdings


def _named(parts: Mapping[str, bytes], prefix: str) -> list[str]:
    return sorted(part for part in parts if part.startswith(prefix))
