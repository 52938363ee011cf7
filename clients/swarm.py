"""Swarm, a co-op shooter: `python clients/swarm.py [ADDRESS]`.

Outlast the waves. Shots, bombs and bugs all wear the walls away. Nothing is hidden and the dice are
public, so every client predicts every bug.
"""

import math

from swarm_bots import choose_input
from swarm_bugs import Cells, bugs_by_cell, bugs_near, hatch, move_bugs
from swarm_world import (
    BLAST_RADIUS,
    BOMB_RELOAD,
    BUG_RADIUS,
    FULL_HEALTH,
    FUSE,
    HEIGHT,
    MARINE_RADIUS,
    REVIVE_TICKS,
    TILE,
    WALL,
    WIDTH,
    Input,
    Marine,
    Missile,
    Rules,
    World,
    damage_tile,
    fits,
    new_map,
    tile_centre,
    tile_index,
)

from gameod.game import TICK_RATE, Bot, Nearby, Pose, Simulation, Step
from gameod.space import Dice, cos, sin

WALK, SHOT_SPEED, BOMB_SPEED = 2.8, 13.0, 9.0
GUN_RELOAD, SHOT_TICKS = 7, 32
BOMB_FRICTION = 0.955
HIT_RADIUS = BUG_RADIUS + 4
MAX_BUGS, MORE_BUGS = 200, 50
WAVE_PAUSE, ROUND_PAUSE = 3 * TICK_RATE, 5 * TICK_RATE


class Swarm(Simulation[World, Input]):
    title = "Swarm"
    rules_type = Rules
    painter = "swarm_view:SwarmSketch"
    metre = 20
    think_ticks = 6

    def start(self, rules: Rules, seed: int) -> World:
        dice = Dice(seed, public=True)
        return World(rules, dice, new_map(dice), countdown=WAVE_PAUSE)

    def step(self, world: World, step: Step[Input]) -> None:
        world.marines = {
            player: world.marines.get(player) or new_marine(player) for player in step.inputs
        }
        if not world.marines:
            return
        for player, keys in step.inputs.items():
            if world.marines[player].health:
                walk(world, world.marines[player], keys)
                use_weapons(world, player, keys, step)
            else:
                await_revival(world, world.marines[player], step)
        cells = bugs_by_cell(world)
        move_bugs(world, cells, step)
        world.shots = [shot for shot in world.shots if fly(world, shot, cells, step)]
        world.bombs = [bomb for bomb in world.bombs if roll(world, bomb, step)]
        run_waves(world, step)

    def poses(self, world: World) -> dict[object, Pose]:
        poses: dict[object, Pose] = {}
        for player, marine in world.marines.items():
            poses[player] = Pose(marine.x, marine.y, marine.aim, MARINE_RADIUS)
        for number, bug in world.bugs.items():
            poses["bug", number] = Pose(bug.x, bug.y)
        return poses

    def scores(self, world: World) -> dict[int, int]:
        return world.kills

    def think(self, bot: Bot[Input], nearby: Nearby[World, Input]) -> Input | None:
        return choose_input(bot, nearby.world)


def new_marine(player: int) -> Marine:
    angle = player * 3 * math.pi / 4
    return Marine(WIDTH / 2 + 60 * cos(angle), HEIGHT / 2 + 60 * sin(angle))


def walk(world: World, marine: Marine, keys: Input) -> None:
    dx = max(-1, min(keys.x, 1))  # a cheat can send any number
    dy = max(-1, min(keys.y, 1))
    speed = WALK / math.sqrt(2) if dx and dy else WALK
    if dx and fits(world.tiles, marine.x + dx * speed, marine.y):
        marine.x += dx * speed
    if dy and fits(world.tiles, marine.x, marine.y + dy * speed):
        marine.y += dy * speed


def use_weapons(world: World, player: int, keys: Input, step: Step[Input]) -> None:
    marine = world.marines[player]
    marine.gun_reload = max(marine.gun_reload - 1, 0)
    marine.bomb_reload = max(marine.bomb_reload - 1, 0)
    if keys.fire or keys.bomb:
        marine.aim = keys.aim % 360
    if keys.fire and not marine.gun_reload:
        marine.gun_reload = GUN_RELOAD
        world.shots.append(launch_missile(player, marine, SHOT_SPEED, SHOT_TICKS))
        step.cue("shot", [player], x=marine.x, y=marine.y)
    if keys.bomb and not marine.bomb_reload:
        marine.bomb_reload = BOMB_RELOAD
        world.bombs.append(launch_missile(player, marine, BOMB_SPEED, FUSE))


def launch_missile(player: int, marine: Marine, speed: float, ticks: int) -> Missile:
    angle = marine.aim * math.pi / 180
    vx, vy = speed * cos(angle), speed * sin(angle)
    return Missile(player, marine.x, marine.y, vx, vy, ticks)


def await_revival(world: World, marine: Marine, step: Step[Input]) -> None:
    helped = any(
        other.health and abs(other.x - marine.x) + abs(other.y - marine.y) < 2 * TILE
        for other in world.marines.values()
    )
    marine.revival = marine.revival + 1 if helped else 0
    if marine.revival >= REVIVE_TICKS:
        marine.health = FULL_HEALTH // 2
        marine.revival = 0
        step.cue("revive", x=marine.x, y=marine.y)


def fly(world: World, shot: Missile, cells: Cells, step: Step[Input]) -> bool:
    """Move a shot, and return whether it flies on."""
    shot.x += shot.vx
    shot.y += shot.vy
    shot.ticks_left -= 1
    index = tile_index(shot.x, shot.y)
    if world.tiles[index]:
        destroyed = damage_tile(world.tiles, index, 1)
        step.cue("crumble" if destroyed else "ricochet", x=shot.x, y=shot.y)
        return False
    for number in bugs_near(cells, shot.x, shot.y):
        bug = world.bugs.get(number)
        if bug and abs(bug.x - shot.x) < HIT_RADIUS and abs(bug.y - shot.y) < HIT_RADIUS:
            wound(world, number, 1, shot.owner, step)
            return False
    return shot.ticks_left > 0


def roll(world: World, bomb: Missile, step: Step[Input]) -> bool:
    """Move a bomb, which bounces off walls, and return whether it has yet to explode."""
    if world.tiles[tile_index(bomb.x + bomb.vx, bomb.y)]:
        bomb.vx = -bomb.vx / 2
    else:
        bomb.x += bomb.vx
    if world.tiles[tile_index(bomb.x, bomb.y + bomb.vy)]:
        bomb.vy = -bomb.vy / 2
    else:
        bomb.y += bomb.vy
    bomb.vx *= BOMB_FRICTION
    bomb.vy *= BOMB_FRICTION
    bomb.ticks_left -= 1
    if not bomb.ticks_left:
        explode(world, bomb, step)
    return bomb.ticks_left > 0


def explode(world: World, bomb: Missile, step: Step[Input]) -> None:
    def is_in_blast(x: float, y: float) -> bool:
        dx, dy = x - bomb.x, y - bomb.y
        return dx * dx + dy * dy < BLAST_RADIUS * BLAST_RADIUS

    step.cue("blast", [bomb.owner], x=bomb.x, y=bomb.y)
    for index, tile in enumerate(world.tiles):
        if tile and is_in_blast(*tile_centre(index)):
            damage_tile(world.tiles, index, WALL)
    caught = [number for number, bug in world.bugs.items() if is_in_blast(bug.x, bug.y)]
    for number in caught:
        wound(world, number, world.bugs[number].health, bomb.owner, step)
    if len(caught) >= 15 and bomb.owner in step.players:
        name = step.players[bomb.owner].name
        step.outcome("bomb", [bomb.owner], weight=50, player=name, bugs=len(caught))


def wound(world: World, number: int, damage: int, player: int, step: Step[Input]) -> None:
    bug = world.bugs[number]
    bug.health -= damage
    if bug.health <= 0:
        del world.bugs[number]
        world.kills[player] = world.kills.get(player, 0) + 1
        step.cue("splat", [player], x=bug.x, y=bug.y)


def run_waves(world: World, step: Step[Input]) -> None:
    if world.countdown > 1:
        world.countdown -= 1
    elif world.result:
        if not step.held:
            begin_round(world, step)
    elif world.countdown:
        world.countdown = 0
        hatch(world, min(world.rules.first_wave + world.wave * MORE_BUGS, MAX_BUGS))
        world.wave += 1
        step.outcome("wave", weight=20, wave=world.wave)
    elif not any(marine.health for marine in world.marines.values()):
        end_round(world, "defeat", step)
    elif not world.bugs and world.wave >= world.rules.waves:
        end_round(world, "victory", step)
    elif not world.bugs:
        world.countdown = WAVE_PAUSE
        for marine in world.marines.values():
            marine.health = FULL_HEALTH


def end_round(world: World, result: str, step: Step[Input]) -> None:
    world.result = result
    world.countdown = ROUND_PAUSE
    step.outcome(result, list(world.marines), weight=100, wave=world.wave)


def begin_round(world: World, step: Step[Input]) -> None:
    world.rules = step.begin_round(world.rules)
    world.tiles = new_map(world.dice)
    world.marines = {player: new_marine(player) for player in step.inputs}
    world.bugs = {}
    world.kills = {}
    world.wave = 0
    world.result = ""
    world.countdown = WAVE_PAUSE


if __name__ == "__main__":
    from gameod.launch import launch

    launch(__file__)
