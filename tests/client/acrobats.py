"""A game whose bodies run, jump, bounce, dash, circle and teleport, between a floor and a wall."""

from attrs import define, evolve, frozen

from gameod.game import Game, Pose
from gameod.space.geometry import HEADINGS, UNIT

WALL = 600
RADIUS = 15
JUMP, HEIGHT = 14, 105
DASH_SPEED, DASH_TICKS = 20, 5
CIRCLE_RADIUS, CIRCLE_TICKS = 40, 36
TELEPORT = 400


@frozen
class Stunt:
    run: int = 0
    rise: int = 0
    bounces: int = 0
    dash: int = 0
    """Its direction. The body goes out, and comes back."""
    circle: bool = False
    teleport: int = 0


@frozen
class Acrobat:
    x: int = 0
    height: int = 0
    run: int = 0
    rise: int = 0
    bounces: int = 0
    dash: int = 0
    dashing: int = 0
    circling: int = 0


@define
class Ring:
    pass


class Acrobats(Game[Ring, Acrobat, Stunt]):
    def start(self, rules, seed):
        return Ring()

    def control(self, body, command, nearby):
        body = evolve(body, run=command.run, x=min(body.x + command.teleport, WALL))
        if command.rise and not body.height:
            body = evolve(body, rise=command.rise, bounces=command.bounces)
        if command.dash and not body.dashing:
            body = evolve(body, dash=command.dash, dashing=2 * DASH_TICKS)
        if command.circle and not body.circling:
            body = evolve(body, circling=CIRCLE_TICKS)
        return body

    def advance(self, body, ticks):
        x, height, rise, bounces = body.x, body.height, body.rise, body.bounces
        dashing = body.dashing
        while ticks and (height or rise or dashing):
            dash = 0 if not dashing else DASH_SPEED if dashing > DASH_TICKS else -DASH_SPEED
            x = min(x + body.run + body.dash * dash, WALL)
            if height + rise > 0:
                height, rise = height + rise, rise - 1
            elif bounces:
                height, rise, bounces = 0, -rise * 2 // 3, bounces - 1
            else:
                height = rise = 0
            body = evolve(body, circling=max(body.circling - 1, 0))
            dashing, ticks = max(dashing - 1, 0), ticks - 1
        x, circling = min(x + body.run * ticks, WALL), max(body.circling - ticks, 0)
        return Acrobat(x, height, body.run, rise, bounces, body.dash, dashing, circling)

    def pose(self, body):
        across, up = HEADINGS[body.circling * 360 // CIRCLE_TICKS % 360]
        x = min(body.x + CIRCLE_RADIUS * up // UNIT, WALL)
        return Pose(x, body.height + CIRCLE_RADIUS * (UNIT - across) // UNIT, radius=RADIUS)

    def step(self, world, step):
        for player in step.players:
            if player not in step.bodies:
                step.spawn(player, Acrobat())


ACTS = {
    "jump": {20: Stunt(rise=JUMP)},
    "running jump": {0: Stunt(run=3), 50: Stunt(run=3, rise=JUMP), 110: Stunt()},
    "sprinting hop": {0: Stunt(run=-9), 50: Stunt(run=-9, rise=7), 110: Stunt()},
    "turn in the air": {0: Stunt(run=4), 50: Stunt(run=4, rise=JUMP), 58: Stunt(-4), 100: Stunt()},
    "bounce": {20: Stunt(rise=JUMP, bounces=3)},
    "dash": {20: Stunt(dash=1)},
    "dash back": {0: Stunt(run=2), 50: Stunt(run=2, dash=-1), 100: Stunt()},
    "reversals": {0: Stunt(run=5), 40: Stunt(run=-5), 50: Stunt(run=5), 80: Stunt()},
    "wall": {0: Stunt(run=10), 90: Stunt(run=-3), 110: Stunt()},
    "circle": {20: Stunt(circle=True)},
    "teleport": {0: Stunt(run=2), 50: Stunt(run=2, teleport=TELEPORT), 80: Stunt()},
    "still": {},
}
"""Commands by tick. Each act ends with the body standing on the floor."""
