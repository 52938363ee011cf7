"""Reads ahead in the delay buffer: who is where, what stands in the way, and what is notable.

This is the only part of the director that calls the game's code.
"""

import contextlib
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from attrs import define

from gameod.broadcast.director.camera import Actor, surround
from gameod.broadcast.director.obstacles import Obstacles
from gameod.broadcast.format.chunks import Chunk
from gameod.broadcast.format.frames import CHUNK_TICKS, BroadcastFrame, Cut, FrameState
from gameod.game import AnyGame, AnySimulation, Pose, Simulation, Track
from gameod.net.delta import apply_delta
from gameod.net.text import printable
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.mirror_player import Announced, Changes

MAX_METRES = 1e7
AFTERMATH_CHUNKS = 8
"""A body that lasts no longer than this after a moment cannot be cut to afterwards."""
LAST_CRASH_CHUNKS = 20
"""An arena that empties so soon after a moment has only lost its last body: the match goes on."""

T = TypeVar("T")


class Blind(Exception):
    """There is no pose to be had: the game is missing, or its code failed."""


class _LazyBody(NamedTuple):
    """A body that is decoded and advanced only if its pose is needed. Most never are."""

    data: bytes
    resting: bool = False
    ticks: int = 0
    pose: Pose | None = None
    """In a `Simulation`, which has its poses in its world."""

    def advance(self, ticks: int) -> "_LazyBody":
        return self if self.resting else _LazyBody(self.data, False, self.ticks + ticks)


@define(eq=False)
class Life:
    """One body, from its spawn until it is removed or spawned again."""

    player: int
    born: int
    """As the mirrors have it, in ticks."""
    start: float
    track: Track[_LazyBody]
    end: float = math.inf


@define(eq=False)
class Moment:
    """What an audience would want to see: an outcome, or several that are one event."""

    at: float
    actors: tuple[int, ...]
    weight: int
    life: Life
    """Of the first actor."""
    noticed: int
    """The chunk that was airing when it came into view."""
    aftermath: bool = False
    """It follows from another of the same tick, as a win does from the last crash."""
    seen: bool = False
    obscure: bool = False
    """Much of it was hidden, from every place that was tried."""
    replayed: bool = False

    @property
    def seen_well(self) -> bool:
        return self.seen and not self.obscure

    @property
    def fatal(self) -> bool:
        return self.life.end <= self.at


class Lookahead:
    """It ignores outcomes lighter than `notable`, and complains of the game's first failure."""

    def __init__(
        self, game: AnyGame | None, notable: float, complain: Callable[[str], object]
    ) -> None:
        self._notable = notable
        self._game = game
        self._complain = complain
        self._complained = False
        self.end = 0
        """The next chunk to read."""
        self.lives: list[Life] = []
        self.moments: list[Moment] = []
        self.obstacles = Obstacles()
        self.openings: list[int] = []
        """The chunks in which most of the bodies are new, as when a round starts."""
        self.emptyings: list[int] = []
        """The chunks in which the last body goes, as when a match is over."""
        self._starts: dict[int, Actor] = {}
        """For the last openings, a circle about where the bodies stood."""
        self._state, self._spans = FrameState(), dict[int, tuple[int, int]]()
        self._living: dict[int, Life] = {}
        self._codecs: GameCodecs | None = None
        self._bodies: dict[bytes, Any] = {}
        self._world = b""
        self._players: set[int] = set()

    def begin_at(self, number: int, state: FrameState) -> None:
        """In the middle of a broadcast, with the state before this chunk."""
        tick = state.tick
        whole = BroadcastFrame(tick, [Cut(tick, [], state.whole())])
        self._spans[number - 1] = tick, tick
        self._take(Chunk(number - 1, tick, tick, whole), number)
        self.end, self._state = number, state

    def read(self, data: bytes, airing: int) -> None:
        chunk = Chunk.read(self.end, self._state, data)
        self._spans[self.end] = chunk.start, chunk.end
        had_bodies = bool(self._living)
        self._take(chunk, airing)
        new = sum(life.start >= self.end for life in self._living.values())
        if 2 * new > len(self._living):
            self._open()
        elif had_bodies and not self._living:
            self.emptyings.append(self.end)
        self.end += 1
        self._bring_forward()

    def _open(self) -> None:
        self.openings.append(self.end)
        with contextlib.suppress(Blind):
            actors = {
                p: self._ask(self._actor, k.track.states[0][1]) for p, k in self._living.items()
            }
            self._starts[self.end] = surround(actors)

    def _bring_forward(self) -> None:
        """A winner who is about to go too is filmed at the win, in place of what caused it."""
        for moment in self.moments:
            if moment.aftermath and moment.life.end < moment.at + AFTERMATH_CHUNKS:
                cause = next(m for m in self.moments if m.at == moment.at and m.fatal)
                moment.weight = cause.weight + 1
                moment.actors = moment.life.player, cause.life.player
                moment.aftermath, moment.replayed = False, True

    def starting_ground(self, position: float) -> Actor | None:
        """A circle about where the bodies stood at the last opening."""
        earlier = [chunk for chunk in self._starts if chunk <= position]
        return self._starts[earlier[-1]] if earlier else None

    def break_after(self, position: float) -> float:
        """The first chunk after this one in which the arena opens anew, or is cleared."""
        cleared = (chunk for chunk in self.emptyings if chunk > position + LAST_CRASH_CHUNKS)
        opened = (chunk for chunk in self.openings if chunk > position)
        return min((*cleared, *opened), default=math.inf)

    def forget(self, before: int) -> None:
        self._spans = {chunk: span for chunk, span in self._spans.items() if chunk >= before}
        self.lives = [life for life in self.lives if life.end >= before]
        self.moments = [moment for moment in self.moments if moment.at >= before]
        self.openings = [chunk for chunk in self.openings if chunk >= before]
        self.emptyings = [chunk for chunk in self.emptyings if chunk >= before]
        for chunk in [chunk for chunk in self._starts if chunk < before][:-1]:
            del self._starts[chunk]
        self.obstacles.forget(before)
        self._bodies.clear()
        tick = self._tick(before)
        for life in self.lives:
            life.track._settle(tick)

    def alive(self, start: float, end: float) -> list[Life]:
        """Those that are there all that time, for all that is known."""
        return [life for life in self.lives if life.start <= start and life.end > end]

    def actor(self, life: Life, position: float) -> Actor:
        """Beyond what has been read, it is where it would go with no command. Raises Blind."""
        tick = self._tick(max(life.start, min(position, life.end)))
        body = life.track.at(tick)
        return self._ask(self._actor, body)

    def _pose(self, game: AnyGame, codecs: GameCodecs, data: bytes, ticks: int) -> Pose:
        if (body := self._bodies.get(data)) is None:
            body = self._bodies[data] = codecs.body.decode(data)
        return game.pose(game.advance(body, ticks) if ticks else body)

    def _player_poses(self, game: AnySimulation, codecs: GameCodecs) -> dict[int, Pose]:
        poses = game.poses(codecs.world.decode(self._world))
        return {player: poses[player] for player in self._players if player in poses}

    def _actor(self, game: AnyGame, codecs: GameCodecs, body: _LazyBody) -> Actor:
        x, y, facing, radius = body.pose or self._pose(game, codecs, body.data, body.ticks)
        actor = Actor(x / game.metre, y / game.metre, facing % 360, radius / game.metre)
        if not sum(map(abs, actor)) < MAX_METRES:
            raise ValueError(f"a pose is out of all bounds: {actor}")
        return actor

    def _put(self, game: AnyGame, codecs: GameCodecs, key: int, data: bytes) -> None:
        self.obstacles.put(key, game.extent(codecs.item.decode(data)), game.metre, self.end)

    def _ask(self, question: Callable[..., T], *arguments: Any) -> T:
        if not self._game:
            raise Blind
        try:
            self._codecs = self._codecs or GameCodecs(self._game, recorded=True)
            return question(self._game, self._codecs, *arguments)
        except Exception as error:
            if not self._complained:
                self._complained = True
                cause = printable(f"{type(error).__name__}: {error}")[:200]
                self._complain(f"the game's code failed ({cause}), so some shots will be plain")
            raise Blind from error

    def _tick(self, position: float) -> int:
        chunk = max(min(math.floor(position), self.end - 1), next(iter(self._spans)))
        start, end = self._spans[chunk]
        into = position - chunk
        ticks = min(into, 1) * (end - start) + max(into - 1, 0) * min(end - start, CHUNK_TICKS)
        return start + math.floor(ticks + 1e-6)

    def _take(self, chunk: Chunk, airing: int) -> None:
        is_simulation = isinstance(self._game, Simulation)
        for cut in chunk.frame.cuts:
            if changes := cut.changes:
                before = dict(self._living)
                if is_simulation:
                    self._follow_poses(cut, changes, chunk.position(cut.tick))
                else:
                    self._place(changes, chunk.position(cut.tick))
                self._build(changes)
                news = [item for item in changes.news if isinstance(item, Announced)]
                self._notice(chunk, news, self._living | before, airing)
            for player, back, data in () if is_simulation else cut.motions:
                if life := self._living.get(player):
                    life.track._add(cut.tick - back, _LazyBody(data))

    def _follow_poses(self, cut: Cut, changes: Changes, position: float) -> None:
        """A player of a `Simulation` lives for as long as it has a pose."""
        if cut.world_delta is not None:
            self._world = apply_delta(self._world, cut.world_delta)
        elif changes.world is not None:
            self._world = changes.world
        is_whole = changes.match is not None
        known = set() if is_whole else self._players - changes.players.keys()
        self._players = known | {player for player, data in changes.players.items() if data}
        try:
            poses = self._ask(self._player_poses)
        except Blind:
            poses = {}
        for player in [player for player in self._living if is_whole or player not in poses]:
            self._living.pop(player).end = position
        for player, pose in sorted(poses.items()):
            body = _LazyBody(b"", resting=True, pose=pose)
            if life := self._living.get(player):
                life.track._add(cut.tick, body)
            else:
                track = Track(_LazyBody.advance, 0, [(cut.tick, body)])
                self._living[player] = Life(player, cut.tick, position, track)
                self.lives.append(self._living[player])

    def _place(self, changes: Changes, position: float) -> None:
        absent = () if changes.match is None else self._living.keys() - changes.bodies.keys()
        for player, placed in (dict.fromkeys(absent) | changes.bodies).items():
            life = self._living.get(player)
            if life and not (placed and placed.born == life.born and changes.match is None):
                self._living.pop(player).end = position
                life = None
            if not placed:
                continue
            body = _LazyBody(placed.state, placed.resting)
            if life:
                life.track._add(placed.tick, body)
            else:
                track = Track(_LazyBody.advance, placed.epoch, [(placed.tick, body)])
                self._living[player] = Life(player, placed.born, position, track)
                self.lives.append(self._living[player])

    def _build(self, changes: Changes) -> None:
        if changes.cleared:
            self.obstacles.clear(self.end)
        for key, data in changes.scenery.items():
            try:
                if data is not None:
                    self._ask(self._put, key, data)
                    continue
            except Blind:
                pass
            self.obstacles.remove(key, self.end)

    def _notice(
        self, chunk: Chunk, news: list[Announced], lives: dict[int, Life], airing: int
    ) -> None:
        """Of one tick's outcomes, those that end a body come first: the rest can be seen after."""
        found: list[Moment] = []
        for item in news:
            actors = tuple(dict.fromkeys(a for a in item.actors if a in lives))[:2]
            if actors and item.weight >= self._notable:
                at, life = chunk.position(item.tick), lives[actors[0]]
                if life.end < math.inf:
                    life.end = at
                found.append(Moment(at, actors, item.weight, life, airing))
        found.sort(key=lambda moment: (not moment.fatal, -moment.weight))
        kept: list[Moment] = []
        for moment in found:
            together = [other for other in kept if other.at == moment.at]
            if twin := next((o for o in together if set(o.actors) == set(moment.actors)), None):
                twin.weight += moment.weight // 2
                continue
            if together and together[0].fatal and not moment.fatal:
                together[0].weight += moment.weight
                moment.aftermath = True
            kept.append(moment)
        self.moments += kept
