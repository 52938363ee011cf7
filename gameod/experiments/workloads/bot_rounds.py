"""Rounds among racing bots, on the game's own hooks alone: no mirror, no network, no encoding."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from gameod.game import Bot, Nearby, Outcome, Player, Scenery, Step, Track
from gameod.games.racing import Racing
from gameod.games.racing.state import Car, Race, Rules
from gameod.server.simulation.bodies import Leaping


class Round(NamedTuple):
    """How one round began, and what happened in it."""

    size: int
    starts: dict[int, Car]
    outcomes: list[Outcome]
    """From `round_start` to `round_end`."""
    turns: dict[int, list[tuple[int, int]]]
    """Each player's turns: the tick and the degrees."""


def bot_rounds(rules: Rules, skills: Sequence[int], seed: int = 0) -> Iterator[Round]:
    """Without end. The players are numbered from 1, and one of skill 0 never touches a key."""
    game, random = Racing(), Random(seed)
    race = game.start(rules, seed)
    players = {
        p: Player(f"p{p}", skill=skill or 1, ready=True) for p, skill in enumerate(skills, 1)
    }
    bodies = Leaping(game.advance)
    nearby: Nearby[Race, Car] = Nearby(0, race, Scenery(game.cell, game.extent), players)
    current = Round(0, {}, [], {})
    while True:
        nearby._move_on(tick := nearby.tick + 1)
        step = Step(tick, players, bodies, nearby.scenery)
        for player in nearby.tracks:
            if (tick + player) % game.think_ticks or not skills[player - 1]:
                continue
            car = bodies[player]
            command = game.think(Bot(player, car, skills[player - 1], random), nearby)
            if command and (after := game.control(car, command, nearby)):
                step.before[player], bodies[player] = car, after
                if command.turn:
                    current.turns[player].append((tick, command.turn))
        for player in step.before:
            nearby.tracks[player].states = [(tick, bodies[player])]
        game.step(race, step)
        bodies.move_on(step.resting)
        for player, body in step.placed.items():
            if body is None:
                del bodies[player], nearby.tracks[player]
            else:
                bodies[player] = body
                nearby.tracks[player] = Track(game.advance, 0, [(tick + 1, body)])
        for outcome in step.outcomes:
            if outcome.type == "round_start":
                current = Round(race.size, dict(bodies), [], {player: [] for player in bodies})
            current.outcomes.append(outcome)
            if outcome.type == "round_end":
                yield current
