"""The port of football_solo.py, for two teams: `python clients/football.py [ADDRESS]`.

Positions are pixels and speeds pixels a tick. football_view.py draws it.
"""

from collections.abc import Mapping

from attrs import Factory, define, evolve, frozen

from gameod.game import TICK_RATE, Bot, Nearby, Pose, Simulation, Step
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
    players: dict[int, Player] = Factory(dict)
    score: list[int] = Factory(lambda: [0, 0])
    goals: dict[int, int] = Factory(dict)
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


class Football(Simulation[Match, Steer]):
    rules_type = Rules
    painter = "football_view:FootballSketch"
    earlier_versions = ("football_1.py",)
    metre = 16

    def start(self, rules: Rules, seed: int) -> Match:
        return Match(rules, Dice(seed, public=True))

    def step(self, world: Match, step: Step[Steer]) -> None:
        pick_teams(world, step)
        for number, keys in step.inputs.items():
            world.players[number] = steer(world.players[number], keys)
        play_ball(world, step)
        for number, player in world.players.items():
            world.players[number] = evolve(player, pos=GROUND.nearest(player.pos + player.vel))
        if step.tick == world.kick_off:
            kick_off(world, step)
        elif step.tick > world.kick_off and not PITCH.collidepoint(world.ball.pos):
            score(world, step)

    def poses(self, world: Match) -> dict[object, Pose]:
        poses: dict[object, Pose] = {"ball": Pose(*world.ball.pos.xy, radius=BALL)}
        for number, player in world.players.items():
            poses[number] = Pose(*player.pos.xy, radius=PLAYER)
        return poses

    def scores(self, world: Match) -> dict[int, int]:
        return world.goals

    def think(self, bot: Bot[Steer], nearby: Nearby[Match, Steer]) -> Steer | None:
        """The nearest of a team gets behind the ball and shoots, and the others cover."""
        world = nearby.world
        if bot.player not in world.players or bot.random.random() > 0.1 + bot.skill / 5:
            return None
        me = world.players[bot.player]
        ball = IN_PLAY.nearest(world.ball.pos + world.ball.vel * 4)
        ends = Vector2(PITCH.left, PITCH.centery), Vector2(PITCH.right, PITCH.centery)
        aim, gap = (ends[1 - me.team] - ball).normalize(), me.pos.distance_to(ball)
        others = world.players.values()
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


def team_of(world: Match, number: int) -> int | None:
    return world.players[number].team if number in world.players else None


def line_up(team: int, dice: Dice) -> Player:
    return Player(team, PITCH.center + Vector2(300 * team - 150, dice.uniform(-150, 150)))


def pick_teams(world: Match, step: Step[Steer]) -> None:
    """Whoever has no team joins the smaller one."""
    world.players = {number: p for number, p in world.players.items() if number in step.inputs}
    for number in step.inputs:
        if number not in world.players:
            teams = [player.team for player in world.players.values()]
            world.players[number] = line_up(min(0, 1, key=teams.count), world.dice)


def steer(player: Player, keys: Steer) -> Player:
    """A cheat can send any numbers, so take only their direction."""
    vel = Vector2(keys.x, keys.y).normalize() * RUN * (0.75 if keys.kick else 1)
    return evolve(player, vel=vel, kicking=keys.kick)


def play_ball(world: Match, step: Step[Steer]) -> None:
    had_it = [team_of(world, number) for number in world.ball.touched_by]
    world.ball = roll(world.ball, world.players)
    for number in world.ball.touched_by:
        if team_of(world, number) not in had_it:
            step.outcome("tackle", [number], weight=15, player=step.players[number].name)


def kick_off(world: Match, step: Step[Steer]) -> None:
    is_over = max(world.score) >= world.rules.goals
    if is_over and step.held:
        world.kick_off += 1
        return
    vel = Vector2(0, world.dice.choice((-1, 1))).rotate(world.dice.uniform(-10, 10))
    world.ball = Ball(vel=vel)
    for number, player in world.players.items():
        world.players[number] = line_up(player.team, world.dice)
    if is_over:
        world.rules = step.begin_round(world.rules)
        world.score, world.goals, world.players = [0, 0], {}, {}
        pick_teams(world, step)


def score(world: Match, step: Step[Steer]) -> None:
    team = world.scored = int(world.ball.pos.x < PITCH.centerx)
    world.score[team] += 1
    world.kick_off = step.tick + CHEER
    scorers = [number for number in world.ball.touched_by if team_of(world, number) == team]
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
