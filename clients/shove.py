"""Shove, a platformer: `python clients/shove.py [ADDRESS]`.

Climb to the flag and stay nearest to it. Shove the others off, or shove a crate at them.
"""

from itertools import combinations

from shove_bots import choose_input
from shove_world import (
    CRATE_SPOTS,
    FLAG_REACH,
    FLAG_X,
    FLAG_Y,
    GRAVITY,
    HALF,
    JUMP,
    LAVA,
    RUN,
    SHOVE_COOLDOWN,
    SHOVE_REACH,
    START_SPOTS,
    TILE,
    WIDTH,
    Box,
    Hero,
    Input,
    Rules,
    World,
    collide,
    fall,
    slide,
    tile_at,
)

from gameod.game import TICK_RATE, Bot, Nearby, Pose, Simulation, Step

GRIP, AIR_GRIP, STUNNED_GRIP = 0.3, 0.16, 0.03
"""The part of the way to the wanted speed that a hero gains in a tick."""
CRATE_FRICTION = 0.9
AT_REST = 0.1
"""A lower speed counts as none."""
COYOTE_TICKS = 6
"""A jump still works so long after running off an edge."""
SHOVE_SPEED, SHOVE_LIFT, CRATE_SPEED = 8.5, 5.0, 13.0
STUN_TICKS = 24
PAUSE = 3 * TICK_RATE


class Shove(Simulation[World, Input]):
    title = "Shove"
    rules_type = Rules
    painter = "shove_view:ShoveSketch"
    metre = 20
    think_ticks = 2

    def start(self, rules: Rules, seed: int) -> World:
        return World(rules, new_crates())

    def step(self, world: World, step: Step[Input]) -> None:
        world.heroes = {
            player: world.heroes.get(player) or new_hero(player) for player in step.inputs
        }
        for player, keys in step.inputs.items():
            steer(world, player, keys, step)
        for player, keys in step.inputs.items():
            if keys.shove and not world.heroes[player].cooldown:
                shove(world, player, step)
        move_boxes(world)
        burn(world, step)
        if world.winner is None:
            hold_flag(world, step)
        elif step.tick >= world.next_round and not step.held:
            begin_round(world, step)

    def poses(self, world: World) -> dict[object, Pose]:
        poses: dict[object, Pose] = {}
        for player, hero in world.heroes.items():
            poses[player] = Pose(hero.x, hero.y, radius=HALF)
        for index, crate in enumerate(world.crates):
            poses["crate", index] = Pose(crate.x, crate.y, radius=HALF)
        return poses

    def scores(self, world: World) -> dict[int, int]:
        return world.wins

    def think(self, bot: Bot[Input], nearby: Nearby[World, Input]) -> Input | None:
        return choose_input(bot, nearby.world)


def new_crates() -> list[Box]:
    return [Box(x, y) for x, y in CRATE_SPOTS]


def new_hero(player: int) -> Hero:
    """Odd players start on the left, and even ones on the right."""
    x, y = START_SPOTS[player // 2 % (len(START_SPOTS) // 2)]
    return Hero(x, y) if player % 2 else Hero(WIDTH - x, y, facing=-1)


def steer(world: World, player: int, keys: Input, step: Step[Input]) -> None:
    hero = world.heroes[player]
    direction = max(-1, min(keys.x, 1))  # a cheat can send any number
    hero.facing = direction or hero.facing
    hero.cooldown = max(hero.cooldown - 1, 0)
    if hero.stunned:
        hero.stunned -= 1
        hero.vx += (direction * RUN - hero.vx) * STUNNED_GRIP
        return
    hero.vx += (direction * RUN - hero.vx) * (AIR_GRIP if hero.airborne else GRIP)
    if abs(hero.vx) < AT_REST:
        hero.vx = 0.0
    if not hero.airborne:
        hero.shoved_by = None
    if keys.jump and hero.airborne < COYOTE_TICKS:
        hero.vy = -JUMP
        hero.airborne = COYOTE_TICKS
        step.cue("jump", [player], x=hero.x, y=hero.y + HALF)
    elif not keys.jump and hero.vy < 0:
        hero.vy += GRAVITY  # letting go cuts a jump short


def shove(world: World, player: int, step: Step[Input]) -> None:
    hero = world.heroes[player]
    hero.cooldown = SHOVE_COOLDOWN
    step.cue("swing", [player], x=hero.x, y=hero.y)
    for box in [*world.heroes.values(), *world.crates]:
        ahead = (box.x - hero.x) * hero.facing
        if not (0 < ahead < SHOVE_REACH and abs(box.y - hero.y) < 1.5 * HALF):
            continue
        if isinstance(box, Hero):
            box.vx = hero.facing * SHOVE_SPEED
            box.stunned = STUN_TICKS
            box.shoved_by = player
            box.vy = -SHOVE_LIFT
        else:
            box.vx = hero.facing * CRATE_SPEED
            box.vy = -SHOVE_LIFT / 2
        step.cue("hit", [player], x=box.x, y=box.y)


def move_boxes(world: World) -> None:
    for crate in world.crates:
        if not crate.airborne:
            crate.vx = crate.vx * CRATE_FRICTION if abs(crate.vx) > AT_REST else 0.0
    boxes = [*world.heroes.values(), *world.crates]
    for box in boxes:
        if box.vx:
            slide(box, box.vx)
        fall(box)
    for one, other in combinations(boxes, 2):
        if abs(one.x - other.x) < 2 * HALF and abs(one.y - other.y) < 2 * HALF:
            if isinstance(one, Hero) and abs(other.vx) > 1.5 * RUN:
                one.stunned = STUN_TICKS
            collide(one, other)


def burn(world: World, step: Step[Input]) -> None:
    """A hero in the lava starts again, and a crate drops back on to its spot."""
    for player, hero in world.heroes.items():
        if tile_at(hero.x, hero.y) != LAVA:
            continue
        step.cue("burn", x=hero.x, y=hero.y)
        if hero.shoved_by and hero.shoved_by in step.players:
            name, by = step.players[player].name, step.players[hero.shoved_by].name
            step.outcome("dunk", [hero.shoved_by, player], weight=60, player=name, by=by)
        world.heroes[player] = new_hero(player)
        world.heroes[player].held = hero.held
    for index, crate in enumerate(world.crates):
        if tile_at(crate.x, crate.y) == LAVA:
            step.cue("burn", x=crate.x, y=crate.y)
            x, y = CRATE_SPOTS[index]
            world.crates[index] = Box(x, y - TILE)


def hold_flag(world: World, step: Step[Input]) -> None:
    gaps = {
        player: abs(hero.x - FLAG_X)
        for player, hero in world.heroes.items()
        if abs(hero.x - FLAG_X) < FLAG_REACH and -FLAG_REACH < hero.y - FLAG_Y <= 0
    }
    world.holder = min(gaps, key=lambda player: gaps[player], default=None)
    if world.holder is None:
        return
    hero = world.heroes[world.holder]
    hero.held += 1
    if hero.held % TICK_RATE == 0:
        step.cue("point", x=hero.x, y=hero.y - HALF)
    if hero.held >= world.rules.hold_seconds * TICK_RATE:
        world.winner = world.holder
        world.wins[world.winner] = world.wins.get(world.winner, 0) + 1
        world.next_round = step.tick + PAUSE
        step.outcome("win", [world.winner], weight=100, player=step.players[world.winner].name)


def begin_round(world: World, step: Step[Input]) -> None:
    world.rules = step.begin_round(world.rules)
    world.heroes = {player: new_hero(player) for player in step.inputs}
    world.crates = new_crates()
    world.holder = None
    world.winner = None


if __name__ == "__main__":
    from gameod.launch import launch

    launch(__file__)
