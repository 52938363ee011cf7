"""The state of football's first version, which was a `Game`, so that its recordings still play."""

from typing import Any, NoReturn

from attrs import define
from football import GROUND, PLAYER, Ball, Player, Rules, Steer

from gameod.game import Game, Pose
from gameod.space import Dice


@define
class Match:
    rules: Rules
    dice: Dice
    ball: Ball
    tick: int
    score: list[int]
    goals: dict[int, int]
    teams: dict[int, int]
    kick_off: int
    scored: int


class FirstFootball(Game[Match, Player, Steer]):
    title = "Football"
    painter = "football_view:FirstFootballSketch"
    metre = 16

    def advance(self, body: Player, ticks: int) -> Player:
        pos = GROUND.nearest(body.pos + body.vel * ticks)
        return Player(body.team, pos, body.vel, body.kicking)

    def pose(self, body: Player) -> Pose:
        return Pose(round(body.pos.x), round(body.pos.y), radius=PLAYER)

    def scores(self, world: Match) -> dict[int, int]:
        return world.goals

    def start(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise ValueError("this version only plays recordings; football.py plays matches")

    control = step = start
