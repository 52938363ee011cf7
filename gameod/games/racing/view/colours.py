"""The colours of teams, and of those who have left walls behind."""

from gameod.games.racing.course import LiveRace
from gameod.games.racing.state import Race
from gameod.painter import PLAYERS, Colour, Frame

TEAM_SHADES: dict[int, tuple[Colour, ...]] = {
    1: ((0, 190, 255), (60, 110, 255), (130, 215, 255)),
    2: ((255, 140, 20), (255, 85, 30), (255, 190, 90)),
    3: ((90, 255, 50), (20, 190, 80), (180, 255, 140)),
    4: ((255, 60, 200), (190, 70, 255), (255, 150, 220)),
}
"""The first is the team's own. Its members take them in turn."""


def race_colours(nearby: LiveRace) -> dict[int, Colour]:
    race = nearby.world
    gone = race.racers.keys() - nearby.players.keys()
    colours = {player: PLAYERS[race.racers[player].colour % len(PLAYERS)] for player in gone}
    counts = dict.fromkeys(TEAM_SHADES, 0)
    for player, team in race.teams.items():
        colours[player] = TEAM_SHADES[team][counts[team] % len(TEAM_SHADES[team])]
        counts[team] += 1
    return colours


def side_colour(frame: Frame, side: int) -> Colour:
    race: Race = frame.nearby.world
    return TEAM_SHADES[side][0] if race.teams and side in TEAM_SHADES else frame.colours[side]
