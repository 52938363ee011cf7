"""The port of football_solo.py, for two teams: `python clients/football.py [ADDRESS]`.

Positions are pixels and speeds pixels a tick. football_view.py draws it.
"""

from collections.abc import Mapping

from attrs import Factory, define, evolve, frozen

from gameod.game import TICK_RATE, Bot, Game, Nearby, Pose, Step
from gameod.space import Dice, Fixed, Rect, Vector2

WIDTH, HEIGHT = 840, 520
PITCH = Rect(50, 40, 740, 440)
NETS = Rect(20, 165, 800, 190)
PLAYER, BALL = 15, 9
RUN, KICK, REACH = 3.0, 9.5, 30
FRICTION, BOUNCE = 0.985, 0.8

GROUND = Rect(0, 0, WIDTH, HEIGHT).inflate(-2 * PLAYER, -2 * PLAYER)
IN_PLAY, IN_NETS = PITCH.inflate(-2 * BALL, -2 * BALL), NETS.inflate(-2 * BALL, -2 * BALL)
TEAMS = "Red", "Blue"
CHEER = 2 * TICK_RATE


@frozen
class Rules:
    goals: int = 5
    """That win a match."""


@frozen
class Steer:
    x: int = 0
    y: int = 0
    kick: bool = False


@frozen
class Player:
    team: int
    pos: Vector2
    vel: Vector2 = Factory(Vector2)
    kicking: bool = False


@frozen
class Ball:
    pos: Vector2 = PITCH.center
    vel: Vector2 = Factory(Vector2)
    touched_by: tuple[int, ...] = ()


@define
class Match:
    rules: Rules
    dice: Dice
    ball: Ball = Factory(Ball)
    tick: int = 0
    """The last in which the ball rolled."""
    score: list[int] = Factory(lambda: [0, 0])
    goals: dict[int, int] = Factory(dict)
    teams: dict[int, int] = Factory(dict)
    kick_off: int = 0
    """The tick at which the cheering of a goal ends."""
    scored: int = 0
    """The team that scored it."""


def roll(ball: Ball, players: Mapping[int, Player]) -> Ball:
    """The ball a tick later. Touches at once are averaged, so that no player comes first."""
    pushes, shove = {}, Vector2()
    for number, player in players.items():
        away = ball.pos - player.pos
        if (gap := away.length()) < REACH:
            normal = away.normalize()
            if player.kicking:
                pushes[number] = normal * max(Fixed(), KICK - ball.vel.dot(normal))
            elif gap < PLAYER + BALL:
                pushes[number] = normal * max(Fixed(), (player.vel - ball.vel).dot(normal)) * 1.25
                shove += normal * (PLAYER + BALL - gap)
    vel = (ball.vel + sum(pushes.values(), Vector2()) / max(len(pushes), 1)) * FRICTION
    wanted = ball.pos + shove.clamp_magnitude(2 * RUN) + vel
    pos = min(IN_PLAY.nearest(wanted), IN_NETS.nearest(wanted), key=wanted.distance_to)
    if pos != wanted:
        normal = (pos - wanted).normalize()
        vel -= normal * min(Fixed(), vel.dot(normal)) * (1 + Fixed(BOUNCE))
    return Ball(pos, vel, tuple(sorted(pushes)) or ball.touched_by)


class Football(Game[Match, Player, Steer]):
    rules_type = Rules
    painter = "football_view:FootballSketch"
    metre = 16

    def start(self, rules: Rules, seed: int) -> Match:
        return Match(rules, Dice(seed))

    def control(self, body: Player, command: Steer, nearby: Nearby[Match, Player]) -> Player:
        vel = Vector2(command.x, command.y).normalize() * RUN * (0.75 if command.kick else 1)
        return evolve(body, vel=vel, kicking=command.kick)

    def advance(self, body: Player, ticks: int) -> Player:
        pos = GROUND.nearest(body.pos + body.vel * ticks)
        return Player(body.team, pos, body.vel, body.kicking)

    def pose(self, body: Player) -> Pose:
        return Pose(round(body.pos.x), round(body.pos.y), radius=PLAYER)

    def step(self, world: Match, step: Step[Player]) -> None:
        had_it = {world.teams.get(number) for number in world.ball.touched_by}
        world.ball, world.tick = roll(world.ball, step.bodies), step.tick
        for number in world.ball.touched_by:
            if number in step.bodies and world.teams.get(number) not in had_it:
                step.outcome("tackle", [number], weight=15, player=step.players[number].name)
        over = max(world.score) >= world.rules.goals
        if step.tick == world.kick_off and over and step.held:
            world.kick_off += 1
        if step.tick == world.kick_off:
            vel = Vector2(0, world.dice.choice((-1, 1))).rotate(world.dice.uniform(-10, 10))
            world.ball = Ball(vel=vel)
            if over:
                world.rules = step.begin_round(world.rules)
                world.score, world.goals, world.teams = [0, 0], {}, {}
        elif step.tick > world.kick_off and not PITCH.collidepoint(world.ball.pos):
            score(world, step)
        world.teams = {
            number: team for number, team in world.teams.items() if number in step.players
        }
        for number in step.players:
            if number not in step.bodies or step.tick == world.kick_off:
                team = world.teams.setdefault(number, min(0, 1, key=[*world.teams.values()].count))
                spot = PITCH.center + Vector2(300 * team - 150, world.dice.uniform(-150, 150))
                step.spawn(number, Player(team, spot))

    def scores(self, world: Match) -> dict[int, int]:
        return world.goals

    def think(self, bot: Bot[Player], nearby: Nearby[Match, Player]) -> Steer | None:
        """The nearest of a team gets behind the ball and shoots, and the others cover."""
        if bot.random.random() > 0.1 + bot.skill / 5:
            return None
        me, world = bot.body, nearby.world
        ball = IN_PLAY.nearest(world.ball.pos + world.ball.vel * (nearby.tick - world.tick + 4))
        ends = Vector2(PITCH.left, PITCH.centery), Vector2(PITCH.right, PITCH.centery)
        aim, gap = (ends[1 - me.team] - ball).normalize(), me.pos.distance_to(ball)
        others = (track.at(nearby.tick) for n, track in nearby.tracks.items() if n != bot.player)
        nearer = sum(p.team == me.team and p.pos.distance_to(ball) < gap for p in others)
        behind = (ball - me.pos).normalize().dot(aim)
        if nearer:
            target = ends[me.team].lerp(ball, 0.5) + Vector2(0, 70 if nearer % 2 else -70)
        elif behind < 0.2:
            side = aim.rotate(90 if aim.cross(me.pos - ball) > 0 else -90)
            target = ball - aim * 25 + side * 35
        else:
            target = ball - aim * (10 if behind > 0.93 else 34)
        way = (target - me.pos).rotate(bot.random.gauss(0, 24 / bot.skill))
        if nearer and way.length() < 25:
            return Steer()
        return Steer(round(way.x), round(way.y), gap < REACH + 20 and behind > 0.88)


def score(world: Match, step: Step[Player]) -> None:
    team = world.scored = int(world.ball.pos.x < PITCH.centerx)
    world.score[team] += 1
    world.kick_off = step.tick + CHEER
    scorers = [number for number in world.ball.touched_by if world.teams.get(number) == team]
    scorers = [number for number in scorers if number in step.players]
    for number in scorers:
        world.goals[number] = world.goals.get(number, 0) + 1
    names = [step.players[number].name for number in scorers]
    step.outcome("goal", scorers, weight=80, team=TEAMS[team], by=names, score=[*world.score])
    if world.score[team] >= world.rules.goals:
        step.outcome("win", scorers, weight=100, team=TEAMS[team])
        world.kick_off += CHEER


if __name__ == "__main__":
    from gameod.launch import launch

    launch(__file__)
