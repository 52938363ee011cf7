"""The course of a match: lobby, countdown, crashes, scores and winners."""

import math

from gameod.game import TICK_RATE, Player, Step
from gameod.games.racing import teams
from gameod.games.racing.boxing import boxed_by
from gameod.games.racing.crashes import Crash, crashes
from gameod.games.racing.lookout import Lookout
from gameod.games.racing.maps import outlines
from gameod.games.racing.starts import starting_cars
from gameod.games.racing.state import METRE, OBSTACLE, Car, Phase, Race, Wall, wall_key
from gameod.games.racing.traffic import Traffic
from gameod.games.racing.zone import count_the_zone
from gameod.space.geometry import HEADINGS, Exact

GATHER_TICKS = TICK_RATE
"""The lobby waits this long once all are ready, so that those who come together start together."""

Point = tuple[float, float]


def settle(race: Race, step: Step[Car]) -> None:
    if step.choices:
        wishes = race.wishes | {player: chosen.team for player, chosen in step.choices.items()}
        race.wishes = {p: team for p, team in sorted(wishes.items()) if team and p in step.players}
    if race.phase is Phase.LOBBY:
        _wait_in_lobby(race, step)
        return
    _drive(race, step)
    if race.phase is Phase.RACING:
        _judge(race, step)
    elif race.due is not None and step.tick >= race.due and not step.held:
        _end_pause(race, step)


def _drive(race: Race, step: Step[Car]) -> None:
    """Lay this tick's walls, and take out the cars that crash or leave."""
    for player, before in step.before.items():
        after = step.bodies[player] if player in step.bodies else step.left[player]
        if after.corners != before.corners:
            _lay(race, step, Wall.between(player, before, after))
    wrecks = [(p, car, Crash(0, "left", None, car.distance)) for p, car in step.left.items()]
    for wreck in wrecks:
        _wreck(race, step, *wreck)
    for player, crash in crashes(race, step):
        wrecks.append((player, step.bodies[player], crash))
        _wreck(race, step, *wrecks[-1])
    if race.phase is Phase.RACING:
        for wreck in wrecks:
            _score_crash(race, step, *wreck)


def _judge(race: Race, step: Step[Car]) -> None:
    """End the round if at most one side is left, or one has held the zone."""
    if step.placed or len(step.bodies) < 2:
        sides = (race.side(player) for player in step.bodies if player not in step.placed)
        first = next(sides, None)
        if first is None or (len(race.racers) > 1 and all(side == first for side in sides)):
            _end_round(race, step, first)
            return
    if race.zone_radius and (holder := count_the_zone(race, step)) is not None:
        _end_round(race, step, holder)


def _lay(race: Race, step: Step[Car], wall: Wall) -> None:
    step.scenery.put(wall.key, wall)
    race.lookout.laid(wall)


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
        step.sleep()
        return
    latest = step.tick + (GATHER_TICKS if everyone else race.rules.lobby_seconds * TICK_RATE)
    if race.champion is not None and race.ended is not None:  # time to read the results
        latest = max(latest, race.ended + 2 * race.rules.pause_seconds * TICK_RATE)
    race.due = latest if race.due is None else min(race.due, latest)
    if step.tick >= race.due:
        race.scores, race.champion, race.first_round = {}, None, race.round + 1
        race.team_scores = {}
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
    race.lookout, race.traffic = Lookout(), Traffic()
    race.ended = race.due = race.winner = race.holder = None
    race.held = {}
    race.size = METRE * (rules.arena_size or max(160, 10 * math.isqrt(100 * len(field))))
    race.go = step.tick + 1 + hold
    race.closing = race.go + (ticks - hold) // 2
    race.rim_speed = race.size // 2 // (step.tick + ticks - race.closing) + 1
    _carry_scores(race, step)
    obstacles = _put_obstacles(race, step)
    order = teams.starting_order(race)
    cars = dict(zip(order, starting_cars(race, len(order), hold), strict=True))
    for player in field:
        step.spawn(player, cars[player])
    step.outcome(
        "round_start",
        round=race.round,
        size=race.size / METRE,
        players=[player.name for player in field.values()],
        map=rules.map.name,
        mode=rules.mode,
        log={
            "teams": {field[p].name: teams.TEAM_NAMES[team] for p, team in race.teams.items()},
            "obstacles": obstacles,
        },
    )


def _carry_scores(race: Race, step: Step[Car]) -> None:
    """Pick the round's teams, and give each racer the score that they start it with."""
    kept = {p: score for p, score in race.scores.items() if score or p in step.players}
    if race.first_round < race.round and race.rules.teams != len(race.team_scores):
        kept, race.team_scores = {}, {}  # the operator has changed the teams
    race.teams = teams.pick_teams(race, race.racers)
    race.team_scores = {t: race.team_scores.get(t, 0) for t in range(1, race.rules.teams + 1)}
    if race.teams:
        kept = {player: race.team_scores[team] for player, team in race.teams.items()}
    race.scores = dict(sorted((dict.fromkeys(race.racers, 0) | kept).items()))


def _put_obstacles(race: Race, step: Step[Car]) -> list[list[Point]]:
    """Clear the floor but for the map's obstacles. Returns the corners of each."""
    step.scenery.clear()
    corners = []
    for outline in outlines(race.rules.map, race.size):
        corners.append([(line.x / METRE, line.y / METRE) for line, _ in outline])
        for line, length in outline:
            wall = Wall(OBSTACLE, len(step.scenery), *line, length)
            step.scenery.put(wall.key, wall)
    return corners


def _wreck(race: Race, step: Step[Car], player: int, car: Car, crash: Crash) -> None:
    _lay(race, step, Wall.behind(player, car, crash.distance))
    step.remove(player)


def _score_crash(race: Race, step: Step[Car], player: int, car: Car, crash: Crash) -> None:
    """A rival scores whose wall the car hit, or else one who boxed it in."""
    boxer = None
    if crash.blame is not None and race.are_rivals(player, crash.blame):
        rival: int | None = crash.blame
    elif crash.cause in ("left", "car"):
        rival = None
    else:
        rival = boxer = boxed_by(race, step.scenery, step.tick, player, car, crash.distance)
    if rival is not None and crash.cause != "car":
        teams.award(race, rival, race.rules.cut_points)
    actors = [player] if rival is None else [player, rival]
    at = _point(car, crash.distance)
    inset = race.inset(step.tick)
    inset_then = inset + (race.inset(step.tick + 1) - inset) * crash.time
    step.outcome(
        "crash",
        actors,
        weight=_weight(crash, is_takedown=rival is not None, is_boxed=boxer is not None),
        round=race.round,
        player=race.racers[player].name,
        cause=crash.cause,
        wall_of=None if crash.blame is None else race.racers[crash.blame].name,
        boxed_by=None if boxer is None else race.racers[boxer].name,
        at=at,
        log={"inset": float(inset_then / METRE), "path": [*_corners(step, player, car), at]},
    )


def _weight(crash: Crash, is_takedown: bool, is_boxed: bool) -> int:
    """By default a director replays from 50, and highlights begin at 30."""
    if is_takedown:
        return 45 if is_boxed else 80
    return 10 if crash.cause == "left" else 25


def _end_round(race: Race, step: Step[Car], winner: int | None) -> None:
    race.phase, race.ended, race.winner = Phase.PAUSE, step.tick, winner
    race.due = step.tick + race.rules.pause_seconds * TICK_RATE
    driving = [player for player in step.bodies if player not in step.placed]
    winners = [] if winner is None else teams.members(race, winner)
    winners.sort(key=lambda player: player not in driving)
    if winners:
        teams.award(race, winners[0], race.rules.win_points)
    known = {**step.players, **step.away, **race.racers}
    scores = {known[player].name: score for player, score in race.scores.items() if player in known}
    step.outcome(
        "round_end",
        winners,
        weight=80,
        round=race.round,
        winner=None if winner is None else teams.side_name(race, winner),
        scores=scores,
        log={"paths": {known[p].name: _corners(step, p, step.bodies[p]) for p in driving}},
    )
    seated = step.players.keys() & (race.teams or race.scores).keys()
    present = {race.side(player): race.scores[player] for player in seated}
    best = max(present.values(), default=0)
    leaders = [side for side, score in present.items() if score == best]
    if best >= race.rules.match_points and len(leaders) == 1:
        race.champion = champion = leaders[0]
        step.unready()
        name = teams.TEAM_NAMES[champion] if race.teams else known[champion].name
        actors = teams.members(race, champion) if race.teams else leaders
        step.outcome("match_end", actors, weight=100, round=race.round, winner=name, scores=scores)


def _corners(step: Step[Car], player: int, car: Car) -> list[Point]:
    """The car's start and corners. Unlike its position, these are exact within a pruned span."""
    walls = (step.scenery.get(wall_key(player, index)) for index in range(car.corners))
    return [(wall.x / METRE, wall.y / METRE) for wall in walls if wall] + [_point(car, 0)]


def _point(car: Car, distance: Exact) -> Point:
    dx, dy = HEADINGS[car.heading]
    return float((car.x + dx * distance) / METRE), float((car.y + dy * distance) / METRE)
