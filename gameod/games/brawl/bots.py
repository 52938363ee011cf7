"""The automated opponents. They use only what a player's client would have heard.

A bot has no memory: whatever it keeps up for a while is drawn by lot from the time.
"""

import math
from typing import NamedTuple

from gameod.game import Bot
from gameod.games.brawl import state
from gameod.games.brawl.routes import waypoint
from gameod.games.brawl.ruins.plan import METRE, TILE, Gift, Place, lot, middle_of
from gameod.games.brawl.shots import fighters, in_sight
from gameod.games.brawl.state import Fighter, Fire, LiveBout, Order, Sighting, Standing
from gameod.games.brawl.walking import velocity, walk


class Skill(NamedTuple):
    """How well a bot sees, aims and moves."""

    sight: int
    field: int
    """Degrees to either side within which it notices a fighter who has not hit it."""
    turn: int
    """Degrees in one thought."""
    tremor: float
    """The standard deviation of a shot, in degrees."""
    eagerness: float
    """The chance that it fires in a thought in which it could."""
    pace: int
    caution: int
    """The health below which it goes looking for more."""


SKILLS = {
    1: Skill(24 * METRE, 60, 7, 5.5, 0.1, 70, 35),
    2: Skill(32 * METRE, 80, 10, 3.8, 0.18, 88, 50),
    3: Skill(42 * METRE, 100, 14, 2.5, 0.33, 100, 60),
}
EARSHOT = 6 * METRE
DETOUR = 22 * METRE
"""How far off a pickup is worth going for."""


def think(bot: Bot[Fighter], nearby: LiveBout) -> Order | None:
    me, skill = bot.body, SKILLS[bot.skill]
    goal, urgent = _goal(bot, nearby)
    heading = _course(me, goal)
    look = float(heading)
    mark = _foe(me, skill, nearby)
    if foe := nearby.derived(fighters)[mark] if mark else None:
        look = _bearing(me, (foe.x, foe.y))
        if not urgent:
            heading = _dodge(me, look, heading, nearby.tick)
    swing = _swing(me, look)
    yaw = me.yaw / 10 + max(-skill.turn, min(swing, skill.turn))
    due = nearby.world.standings.get(bot.player, Standing()).due
    able = abs(swing) < skill.turn and due <= nearby.tick and not bot.waiting
    if foe and able and bot.random.random() < skill.eagerness:
        far = math.dist((me.x, me.y), (foe.x, foe.y)) > 22 * METRE
        weapon = state.LANCE if far and bot.skill > 1 else state.BLASTER
        yaw += bot.random.gauss(0, skill.tremor)
        sighting = Sighting(mark, heard=nearby.tracks[mark].states[-1][0], seen=nearby.tick)
        bot.act(Fire(weapon, round(yaw * 10), 0, sighting))
    order = Order(round(yaw * 10) % state.FULL_TURN, 0, heading, skill.pace)
    same = abs(swing) < 3 and math.dist(velocity(heading, skill.pace), (me.dx, me.dy)) < 8
    return None if same and not bot.actions and me.stride > state.STRIDE // 3 else order


def _goal(bot: Bot[Fighter], nearby: LiveBout) -> tuple[Place, bool]:
    """Where to go, and whether to go straight there even under fire."""
    me, bout = bot.body, nearby.world
    standing = bout.standings.get(bot.player, Standing())
    wanted = {
        Gift.HEALTH: standing.health < SKILLS[bot.skill].caution,
        Gift.CHARGE: bot.skill > 1 and standing.charged < nearby.tick,
    }
    pickups = [
        (distance, (pickup.x, pickup.y))
        for pickup in nearby.scenery.near((me.x, me.y, me.x, me.y, DETOUR))
        if wanted[pickup.gift] and pickup.due <= nearby.tick
        if (distance := math.dist((me.x, me.y), (pickup.x, pickup.y))) < DETOUR
    ]
    if pickups:
        return min(pickups)[1], True
    x, y = bout.beacon
    angle = math.radians(lot(me.life) + nearby.tick * (0.9 if me.life % 2 else -0.9))
    radius = (3 + lot(me.life, nearby.tick // 200) % 3) * METRE
    if math.dist((me.x, me.y), (x, y)) > 2 * state.BEACON_RADIUS:
        return (x, y), False
    return (x + round(radius * math.cos(angle)), y + round(radius * math.sin(angle))), False


def _course(me: Fighter, goal: Place) -> int:
    heading = round(_bearing(me, waypoint((me.x, me.y), goal))) % 360
    if _snagged(me, heading):  # on a corner, which the middle of its own tile is clear of
        return round(_bearing(me, middle_of(me.x // TILE, me.y // TILE))) % 360
    return heading


def _snagged(me: Fighter, heading: int) -> bool:
    reached = walk(me.x, me.y, *velocity(heading, 100), 4)
    return math.dist(reached, (me.x, me.y)) < 2 * state.SPEED


def _dodge(me: Fighter, bearing: float, course: int, tick: int) -> int:
    """Across the line of fire, to one side or the other, for half of the time."""
    choice = lot(me.life, (tick + 11 * me.life) // 45) % 4
    heading = round(bearing + (80 if choice else -80)) % 360
    return course if choice > 1 or _snagged(me, heading) else heading


def _foe(me: Fighter, skill: Skill, nearby: LiveBout) -> int:
    """The player to shoot at, or 0."""
    noticed = []
    for player, other in nearby.derived(fighters).items():
        distance = math.dist((me.x, me.y), (other.x, other.y))
        standing = nearby.world.standings.get(player, Standing())
        if other.life == me.life or distance > state.SCOPE or nearby.tick < standing.shielded:
            continue
        provoked = other.shot and other.shot.victim == me.life
        aside = abs(_swing(me, _bearing(me, (other.x, other.y))))
        if provoked or distance < EARSHOT or (distance < skill.sight and aside < skill.field):
            noticed.append((distance + aside * 100, player, other))
    for _, player, other in sorted(noticed):
        if in_sight(me.x, me.y, other.x, other.y):
            return player
    return 0


def _bearing(me: Fighter, place: Place) -> float:
    return math.degrees(math.atan2(place[1] - me.y, place[0] - me.x))


def _swing(me: Fighter, bearing: float) -> float:
    return (bearing - me.yaw / 10 + 180) % 360 - 180
