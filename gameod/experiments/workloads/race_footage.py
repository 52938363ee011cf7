"""Bot races for a director to work on, and what a spectator would draw of them."""

import io
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gameod.broadcast.director.camera import Actor
from gameod.broadcast.format.chunks import Chunk, Mark
from gameod.broadcast.format.frame_store import FrameStore
from gameod.broadcast.format.frames import FrameState
from gameod.broadcast.format.recording import Recorder, read_recording
from gameod.broadcast.viewer.playback import Playback
from gameod.game import TICK_RATE, Outcome
from gameod.games.racing import Racing
from gameod.games.racing.course import fresh_walls
from gameod.games.racing.state import METRE
from gameod.testing import Cluster, Violation
from gameod.ui.render.camera import Floats

STILLS_A_CHUNK = 6
"""Which makes 30 a second."""
RULES: list[str] = []
TAIL_SECONDS = 30
"""The match goes on after the last round that counts, so that its replays have competition."""


class Still(NamedTuple):
    """The cars as a spectator draws them at one instant."""

    tick: float
    cars: dict[int, Actor]
    leader: int | None
    """The car with the highest score."""


class FilmedCrash(NamedTuple):
    """A crash, with the walls that might hide it."""

    outcome: Outcome
    stills: dict[int, Floats]
    """For each still of its last second, the walls drawn then: x0, y0, x1, y1."""


class FilmedRound(NamedTuple):
    """Its times are stills."""

    size: float
    start: int
    go: int
    """When the countdown ends."""
    end: int
    winners: tuple[int, ...]


class Footage(NamedTuple):
    """A whole race as a spectator would draw it, with its crashes."""

    stills: list[Still]
    crashes: list[FilmedCrash]
    end: int
    """The still at which the round after the last that counts begins."""
    rounds: Sequence[FilmedRound] = ()


def race(cars: int, rounds: int, seed: int) -> FrameStore:
    """A server's bots, at its default rules and mix of skills, as a master relay cuts them."""
    cluster = Cluster(Racing(), 1, seed=seed, rules=RULES, bots=cars, max_players=cars)
    file = io.BytesIO()
    cluster.relay("m", recorder=Recorder(file.write), director=None)

    def ended() -> bool:
        return [line["type"] for line in cluster.log("a")].count("round_end") >= rounds

    if not cluster.network.run_until(ended, 120 * rounds, step=2):
        raise Violation("the rounds did not end")
    cluster.network.run(TAIL_SECONDS)
    file.seek(0)
    return undirected(read_recording(file).broadcasts[0].frame_store)


def undirected(frame_store: FrameStore) -> FrameStore:
    """The same frames without their layers."""
    bare, reader, writer = FrameStore(), FrameState(), FrameState()
    bare.frames = {
        number: writer.write(reader.read(data)) for number, data in frame_store.frames.items()
    }
    return bare


def played(frame_store: FrameStore) -> Iterator[tuple[Playback, list[Outcome]]]:
    """A spectator's playback at each still in turn."""
    playback = Playback(Racing())
    playback.start(0, FrameState())
    state, coming = FrameState(), deque[Mark]()
    for number, data in frame_store.frames.items():
        chunk = Chunk.read(number, state, data)
        playback.add(chunk)
        coming += chunk.marks
    for index in range(len(frame_store.frames) * STILLS_A_CHUNK):
        playback.advance(index / STILLS_A_CHUNK)
        news = []
        while coming and coming[0].at <= index / STILLS_A_CHUNK:
            news.append(coming.popleft().outcome)
        yield playback, news


def _cars(playback: Playback) -> dict[int, Actor]:
    bodies = playback.picture().bodies.items()
    return {p: Actor(b.x / METRE, b.y / METRE, b.facing, 1.0) for p, b in bodies}


def footage_of(frame_store: FrameStore, rounds: int) -> Footage:
    outcomes = [outcome for _, news in played(frame_store) for outcome in news]
    crashes = [FilmedCrash(outcome, {}) for outcome in outcomes if outcome.type == "crash"]
    stills, end, filmed = [], 0, list[FilmedRound]()
    start = go = 0
    for index, (playback, news) in enumerate(played(frame_store)):
        scores = playback.nearby.world.scores if playback.nearby else {}
        cars = _cars(playback)
        leader = max(cars, key=lambda player: scores.get(player, 0), default=None)
        stills.append(Still(playback.tick, cars, leader))
        for crash in crashes:
            left = crash.outcome.tick - playback.tick
            if 0 <= left <= TICK_RATE and crash.outcome.actors[0] in cars:
                crash.stills[index] = _walls(playback)
        race = playback.nearby.world if playback.nearby else None
        if race and playback.tick < race.go:
            go = index + 1
        for outcome in news:
            if outcome.type == "round_start":
                start, end = index, index if outcome.details["round"] == rounds + 1 else end
            elif race and outcome.type == "round_end" and outcome.details["round"] <= rounds:
                filmed.append(FilmedRound(race.size / METRE, start, go, index, outcome.actors))
    return Footage(stills, crashes, end, filmed)


def _walls(playback: Playback) -> Floats:
    """Those that are settled, and those that the cars are laying."""
    nearby = playback.nearby
    assert nearby
    rows = [[at / METRE for at in wall.extent[:4]] for wall in nearby.scenery.values()]
    for player, shown in playback.picture().bodies.items():
        *walls, last = fresh_walls(player, nearby.tracks[player], shown.body)
        rows += ([at / METRE for at in wall.extent[:4]] for wall in walls)
        rows.append([at / METRE for at in (last.x, last.y, shown.x, shown.y)])
    return np.array(rows)
