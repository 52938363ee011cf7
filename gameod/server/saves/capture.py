"""Turns one settled tick into the parts of a room's record, a slice at a time."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, TypeVar

from attrs import evolve

from gameod.game import AnyGame, Simulation
from gameod.net.message import Malformed, encode
from gameod.protocol.codec.game_codec import Codec, GameCodecs, WrongType
from gameod.server.saves import format
from gameod.server.saves.format import Head, SavedHolding, SavedMatch, SavedPerson
from gameod.server.simulation.admin_state import Absence
from gameod.server.simulation.profiles import Holding
from gameod.server.simulation.settled_timeline import SettledTimeline

T = TypeVar("T")
Parts = dict[str, bytes]
Capture = Generator[None, None, Parts]
"""Yields between two slices of its work."""

SLICE = 100
"""People, bodies or profiles in one slice: under a millisecond of work."""
ITEMS_A_SLICE = 5000
BUCKETS = 251
"""Of the scenery, so that a change rewrites a small part of it. A prime, as keys have patterns."""
_MATCH, _PERSON = Codec(SavedMatch), Codec(SavedPerson)


def _in_slices(items: Iterable[T], work: Callable[[T], object]) -> Iterator[None]:
    for count, item in enumerate(items, 1):
        work(item)
        if count % SLICE == 0:
            yield


def _absent_person(number: int, absence: Absence) -> SavedPerson:
    return SavedPerson(
        number=number,
        player=absence.player,
        occupant=absence.occupant,
        seated=False,
        since=absence.since,
        reserved=absence.reserved,
    )


class Capturer:
    """Of one timeline. A part that has not changed is the same object as in the last capture."""

    def __init__(
        self, game: AnyGame, codecs: GameCodecs, timeline: SettledTimeline, rules: Any
    ) -> None:
        self._game, self._codecs, self._timeline = game, codecs, timeline
        self._rules = codecs.rules.encode(rules)
        self._profile: Codec[Any] = format.codec_of(game.profile_type or int)
        self._layouts = {
            format.LAYOUT: format.layout_of(game, format.room_types(game)),
            format.PROFILE_LAYOUT: format.layout_of(game, format.profile_types(game)),
        }
        self._buckets: dict[int, dict[int, bytes]] = defaultdict(dict)
        self._stale_buckets: set[int] = set()
        self._item_parts: Parts = {}
        self._profile_parts: dict[str, tuple[Holding, bytes]] = {}
        timeline.scenery._forget_saved()

    def capture(self, head: Head) -> Capture:
        """Takes at once whatever a later tick may change in place. Begin no other until it ends."""
        timeline = self._timeline
        parts = {**self._layouts, format.HEAD: encode(head)}
        holdings = dict(timeline.profiles.holdings())
        if not (self._game.persistent or self._game.resumable):
            return self._finish(parts, holdings)
        parts[format.WORLD] = self._codecs.world.encode(timeline.world)
        admin_state = evolve(timeline.admin_state, occupants={}, absent={}, kicks=[])
        match = SavedMatch(
            next_player=timeline.seating.next_player,
            admin_state=admin_state,
            scoreboard=timeline.scoreboard,
            rules=self._rules,
        )
        parts[format.MATCH] = _MATCH.encode(match)
        self._take_scenery()
        has_bodies = not isinstance(self._game, Simulation)
        bodies = timeline.bodies.copy() if has_bodies else {}
        return self._finish_world(parts, holdings, self._people(), bodies)

    def _people(self) -> Iterator[SavedPerson]:
        """Those who are here now, however late it is read."""
        timeline = self._timeline
        players, occupants = dict(timeline.players), dict(timeline.admin_state.occupants)
        absent = dict(timeline.admin_state.absent)
        return itertools.chain(
            (SavedPerson(n, who, occupants[n], seated=True) for n, who in players.items()),
            (_absent_person(number, each) for number, each in absent.items()),
        )

    def _take_scenery(self) -> None:
        scenery = self._timeline.scenery
        changed = scenery._take_unsaved()
        if changed is None:
            self._stale_buckets.update(self._buckets)
            self._buckets.clear()
        keys = scenery if changed is None else changed
        encodings = self._timeline.item_cache.encode(scenery, keys, self._codecs.item)
        for key in keys:
            self._stale_buckets.add(key % BUCKETS)
            if key in encodings:
                self._buckets[key % BUCKETS][key] = encodings[key]
            else:
                self._buckets[key % BUCKETS].pop(key, None)

    def _finish_world(
        self, parts: Parts, holdings: dict[str, Holding], people: Iterable[SavedPerson], bodies: Any
    ) -> Capture:
        encoded_people: list[bytes] = []
        encoded_bodies: dict[int, bytes] = {}

        def add_person(person: SavedPerson) -> None:
            person.occupant = evolve(person.occupant, address="")  # a save is no place for it
            encoded_people.append(_PERSON.encode(person))

        def add_body(player: int) -> None:
            encoded_bodies[player] = self._codecs.body.encode(bodies[player])

        yield from _in_slices(people, add_person)
        yield from _in_slices(bodies, add_body)
        parts |= {format.PEOPLE: encode(encoded_people), format.BODIES: encode(encoded_bodies)}
        yield from self._encode_buckets()
        return (yield from self._finish(parts | self._item_parts, holdings))

    def _encode_buckets(self) -> Iterator[None]:
        done = 0
        while self._stale_buckets:
            number = self._stale_buckets.pop()
            if items := self._buckets.get(number):
                self._item_parts[f"{format.ITEMS}{number}"] = encode(items)
                done += len(items)
            else:
                self._item_parts.pop(f"{format.ITEMS}{number}", None)
            if done > ITEMS_A_SLICE:
                done = 0
                yield

    def _finish(self, parts: Parts, holdings: dict[str, Holding]) -> Capture:
        known, self._profile_parts = self._profile_parts, {}

        def add_profile(id: str) -> None:
            holding, last = holdings[id], known.get(id)
            part = last[1] if last and last[0] is holding else self._checked(holding)
            self._profile_parts[id] = holding, part
            parts[format.PROFILE + id] = part

        yield from _in_slices(holdings, add_profile)
        return parts

    def _checked(self, holding: Holding) -> bytes:
        """A field that holds what it must not ends the room, and is never saved."""
        try:
            self._profile.decode(holding.data)
        except Malformed as error:
            raise WrongType(f"a profile holds what its annotations do not allow: {error}") from None
        return encode(SavedHolding(*holding))
