"""Who is on which team, and what the teams have scored."""

from collections import Counter
from collections.abc import Mapping
from itertools import zip_longest

from gameod.game import Player
from gameod.games.racing.state import Race

TEAM_NAMES = {1: "Blue team", 2: "Orange team", 3: "Green team", 4: "Pink team"}


def pick_teams(race: Race, field: Mapping[int, Player]) -> dict[int, int]:
    """Each player's team: as wished, or else as before while that keeps the teams even."""
    teams = range(1, race.rules.teams + 1)
    if not teams:
        return {}
    picked = {player: race.wishes[player] for player in field if race.wishes.get(player) in teams}
    if len(picked) == len(field) and len(set(picked.values())) == 1:
        picked = {}  # they would have nobody to race
    sizes = Counter(picked.values())
    others = sorted(field.keys() - picked.keys(), key=lambda player: (field[player].skill, player))
    for player in others:
        before = race.teams.get(player, 0)
        if before in teams and sizes[before] < len(field) // len(teams):
            picked[player] = before
            sizes[before] += 1
    for player in others:
        if player not in picked:
            before = race.teams.get(player, -1)
            picked[player] = min(teams, key=lambda team: (sizes[team], team != before))
            sizes[picked[player]] += 1
    return dict(sorted(picked.items()))


def starting_order(race: Race) -> list[int]:
    """The racers in an order drawn by lot, in which the teams take turns."""
    order = race.dice.sample(list(race.racers), len(race.racers))
    by_team: dict[int, list[int]] = {}
    for player in order:
        by_team.setdefault(race.teams.get(player, 0), []).append(player)
    return [player for row in zip_longest(*by_team.values()) for player in row if player]


def members(race: Race, side: int) -> list[int]:
    return [player for player in race.racers if race.side(player) == side]


def side_name(race: Race, side: int) -> str:
    return TEAM_NAMES[side] if race.teams else race.racers[side].name


def award(race: Race, player: int, points: int) -> None:
    set_score(race, player, race.scores[player] + points)


def set_score(race: Race, player: int, score: int) -> None:
    """Each member of a team has the team's score, so that the standings rank the teams."""
    race.scores[player] = score
    if team := race.teams.get(player):
        race.team_scores[team] = score
        race.scores.update(dict.fromkeys(members(race, team), score))
