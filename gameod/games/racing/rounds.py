"""The course of a match: lobby, countdown, crashes, scores and winners."""

import math

from gameod.game import TICK_RATE, Player, Step
from gameod.games.racing.crashes import Crash, crashes
from gameod.games.racing.lookout import Lookout
from gameod.games.racing.state import CELL, METRE, Car, Phase, Race, Wall, wall_key
from gameod.space.geometry import HEADINGS, Exact

GATHER_TICKS = TICK_RATE
"""The lobby waits this long once all are ready, so that those who come together start together."""

Point = tuple[float, float]


def settle(race: Race, step: Step[Car]) -> None:
    if race.phase is Phase.LOBBY:
        _wait_in_lobby(race, step)
        return
    for player, before in step.before.items():
        after = step.bodies[player] if player in step.bodies else step.left[player]
        if after.corners != before.corners:
            _lay(race, step, Wall.between(player, before, after))
    for player, car in step.left.items():
        _wreck(race, step, player, car, Crash(0, "left", None, car.distance))
    for player, crash in crashes(race, step):
        _wreck(race, step, player, step.bodies[player], crash)
    if race.phase is Phase.PAUSE:
        if race.due is not None and step.tick >= race.due and not step.held:
            _end_pause(race, step)
    elif len(step.bodies) - len(step.placed) < 2:
        driving = [player for player in step.bodies if player not in step.placed]
        if len(driving) < min(len(race.racers), 2):
            _end_round(race, step, driving)


def _lay(race: Race, step: Step[Car], wall: Wall) -> None:
    step.scenery.put(wall.key, wall)
    race.lookout.laid(wall.owner, wall.line, wall.length)


def _field(race: Race, step: Step[Car]) -> dict[int, Player]:
    """Who would start a round now: nobody, if too few are ready."""
    ready = {key: player for key, player in step.players.items() if player.ready}
    people, rules = sum(not p.skill for p in ready.values()), step.ordered_rules or race.rules
    return ready if len(ready) >= rules.min_players and people >= rules.min_people else {}


def _wait_in_lobby(race: Race, step: Step[Car]) -> None:
    field = _field(race, step)
    everyone = len(field) == len(step.players)
    if (
        step.held
        or not field
        or not (everyone or any(not player.skill for player in field.values()))
    ):
        race.due = None
        return
    latest = step.tick + (GATHER_TICKS if everyone else race.rules.lobby_seconds * TICK_RATE)
    race.due = latest if race.due is None else min(race.due, latest)
    if step.tick >= race.due:
        race.scores, race.champion, race.first_round = {}, None, race.round + 1
        _start_round(race, step, field)


def _end_pause(race: Race, step: Step[Car]) -> None:
    for player in step.bodies:
        step.remove(player)
    if race.champion is None and (field := _field(race, step)):
        _start_round(race, step, field)
    elif race.champion is not None or not step.away:  # or the match waits for their return
        race.phase, race.due = Phase.LOBBY, None


def _start_round(race: Race, step: Step[Car], field: dict[int, Player]) -> None:
    rules = race.rules = step.begin_round(race.rules)
    ticks = rules.round_seconds * TICK_RATE
    hold = min(rules.countdown_seconds * TICK_RATE, ticks // 3)
    race.phase, race.round, race.racers = Phase.RACING, race.round + 1, field
    race.lookout = Lookout(CELL)
    race.ended = race.due = race.winner = None
    race.size = METRE * (rules.arena_size or max(160, 10 * math.isqrt(100 * len(field))))
    race.go = step.tick + 1 + hold
    race.closing = race.go + (ticks - hold) // 2
    race.rim_speed = race.size // 2 // (step.tick + ticks - race.closing) + 1
    kept = {p: score for p, score in race.scores.items() if score or p in step.players}
    race.scores = dict(sorted((dict.fromkeys(field, 0) | kept).items()))
    step.scenery.clear()
    for player, car in zip(field, _starting_grid(race, len(field), hold), strict=True):
        step.spawn(player, car)
    step.outcome(
        "round_start",
        round=race.round,
        size=race.size / METRE,
        players=[player.name for player in field.values()],
    )


def _starting_grid(race: Race, count: int, hold: int) -> list[Car]:
    """Cars in shuffled cells of a lattice, out of line with each other and facing open floor."""
    side = math.isqrt(count - 1) + 1
    pitch = race.size * 4 // 5 // side
    cars = []
    for cell in race.dice.sample(range(side * side), count):
        x, y = (
            race.size // 10 + index * pitch + pitch // 4 + race.dice.randrange(pitch // 2)
            for index in divmod(cell, side)
        )
        if (cell // side + cell % side) % 2:
            heading = 0 if 2 * x < race.size else 180
        else:
            heading = 90 if 2 * y < race.size else 270
        cars.append(Car(x, y, heading, hold=hold))
    return cars


def _wreck(race: Race, step: Step[Car], player: int, car: Car, crash: Crash) -> None:
    _lay(race, step, Wall.behind(player, car, crash.distance))
    step.remove(player)
    if race.phase is not Phase.RACING:
        return
    actors = [player] if crash.blame in (None, player) else [player, crash.blame]
    if crash.cause == "wall" and crash.blame != player and crash.blame is not None:
        race.scores[crash.blame] += race.rules.cut_points
    at = _point(car, crash.distance)
    inset = race.inset(step.tick)
    inset_then = inset + (race.inset(step.tick + 1) - inset) * crash.time
    step.outcome(
        "crash",
        [actor for actor in actors if actor is not None],
        weight=10 if crash.cause == "left" else 40 * len(actors),
        round=race.round,
        player=race.racers[player].name,
        cause=crash.cause,
        wall_of=None if crash.blame is None else race.racers[crash.blame].name,
        at=at,
        log={"inset": float(inset_then / METRE), "path": [*_corners(step, player, car), at]},
    )


def _end_round(race: Race, step: Step[Car], driving: list[int]) -> None:
    race.phase, race.ended = Phase.PAUSE, step.tick
    race.due = step.tick + race.rules.pause_seconds * TICK_RATE
    race.winner = driving[0] if driving else None
    if race.winner is not None:
        race.scores[race.winner] += race.rules.win_points
    known = {**step.players, **step.away, **race.racers}
    scores = {known[player].name: score for player, score in race.scores.items() if player in known}
    step.outcome(
        "round_end",
        driving,
        weight=60,
        round=race.round,
        winner=None if race.winner is None else known[race.winner].name,
        scores=scores,
        log={"paths": {known[p].name: _corners(step, p, step.bodies[p]) for p in driving}},
    )
    present = {player: score for player, score in race.scores.items() if player in step.players}
    best = max(present.values(), default=0)
    leaders = [player for player, score in present.items() if score == best]
    if best >= race.rules.match_points and len(leaders) == 1:
        race.champion = leaders[0]
        step.unready()
        name = known[race.champion].name
        step.outcome("match_end", leaders, weight=100, round=race.round, winner=name, scores=scores)


def _corners(step: Step[Car], player: int, car: Car) -> list[Point]:
    """The car's start and corners. Unlike its position, these are exact within a pruned span."""
    walls = (step.scenery.get(wall_key(player, index)) for index in range(car.corners))
    return [(wall.x / METRE, wall.y / METRE) for wall in walls if wall] + [_point(car, 0)]


def _point(car: Car, distance: Exact) -> Point:
    dx, dy = HEADINGS[car.heading]
    return float((car.x + dx * distance) / METRE), float((car.y + dy * distance) / METRE)
