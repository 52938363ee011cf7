"""The settled step: damage, pickups, the beacon, spawns, and the start and end of a match.

It reads a position in two places only, `_collect` and `_pulse`. `envelope` must cover both.
"""

from attrs import evolve

from gameod.game import TICK_RATE, Step
from gameod.games.brawl import state
from gameod.games.brawl.ruins.plan import BLOCK, GIFTS, PLAZAS, TILE, Gift
from gameod.games.brawl.shots import LENGTH, direction
from gameod.games.brawl.state import Bout, Fighter, Fired, Knock, Phase, Pickup, Standing

_STREET = BLOCK * TILE // 2 - TILE // 2
"""From the middle of a block to the middle of the free tiles along its edge."""
_GATES = tuple(
    (sign * out * along + side * (1 - along), sign * out * (1 - along) + side * along, yaw)
    for along, sign, yaw in ((1, -1, 0), (1, 1, 1800), (0, -1, 900), (0, 1, 2700))
    for out in (_STREET + 7 * TILE, _STREET + 12 * TILE)
    for side in (-_STREET, _STREET)
)
"""Where fighters appear: in the streets that lead to a plaza, facing it."""


def settle(bout: Bout, step: Step[Fighter]) -> None:
    for player in [player for player in bout.standings if player not in step.players]:
        if not bout.standings[player].score:  # any other is kept for the player's return
            del bout.standings[player]
    if bout.phase is Phase.LOBBY:
        _wait(bout, step)
        return
    _wound(bout, step)
    for player, body in sorted(step.bodies.items()):
        if player not in step.resting and player not in step.placed:
            _collect(bout, step, player, body)
            _pulse(bout, step, player, body)
    known = {**step.players, **step.away}
    scores = {p: standing.score for p, standing in bout.standings.items() if p in known}
    best = max(scores.values(), default=0)
    if best >= bout.rules.match_points or step.tick >= bout.ends or not known:
        _end(bout, step, best)
        return
    if not bout.beacon_stays(step.tick):
        _move_beacon(bout, step)
    _spawn(bout, step)


def _wait(bout: Bout, step: Step[Fighter]) -> None:
    rules, players = step.ordered_rules or bout.rules, step.players.values()
    ready = [player for player in players if player.ready]
    if step.held or not ready or sum(not player.skill for player in ready) < rules.min_people:
        bout.due = None
        step.sleep()
        return
    earliest = bout.since and bout.since + rules.pause_seconds * TICK_RATE
    patience = 0 if len(ready) == len(players) else rules.lobby_seconds * TICK_RATE
    due = max(step.tick + patience, earliest)
    bout.due = due if bout.due is None else min(bout.due, due)
    if step.tick < bout.due:
        return
    bout.phase, bout.since, bout.due, bout.champion = Phase.FIGHT, step.tick, None, None
    bout.rules, bout.standings = step.begin_round(bout.rules), {}
    for key, (gift, (x, y)) in enumerate(GIFTS):
        if step.scenery.get(key) != Pickup(gift, x, y):
            step.scenery.put(key, Pickup(gift, x, y))
    step.outcome("match_start", players=sorted(player.name for player in ready))
    _spawn(bout, step)


def _end(bout: Bout, step: Step[Fighter], best: int) -> None:
    known = {**step.players, **step.away}
    standings = sorted(each for each in bout.standings.items() if each[0] in known)
    leaders = [player for player, standing in standings if standing.score == best]
    bout.phase, bout.since = Phase.LOBBY, step.tick
    bout.champion = leaders[0] if len(leaders) == 1 else None
    winner = None if bout.champion is None else known[bout.champion].name
    scores = {known[player].name: standing.score for player, standing in standings}
    step.outcome("match_end", leaders, 100, winner=winner, scores=scores)
    for player in step.bodies:
        step.remove(player)
    step.unready()


def _spawn(bout: Bout, step: Step[Fighter]) -> None:
    """A shield, rather than a look at where the others are, keeps a newcomer safe."""
    gates: list[int] = []  # shuffled, so that those who come together come apart
    for player in sorted(step.players):
        if player in step.bodies or not step.players[player].ready:
            continue
        standing = bout.standings.setdefault(player, Standing())
        if step.tick >= standing.due:
            bout.lives += 1
            standing.health, standing.shielded = state.HEALTH, step.tick + state.SHIELD_TICKS
            gates = gates or bout.dice.sample(range(len(_GATES)), len(_GATES))
            x, y, yaw = _GATES[gates.pop()]
            step.spawn(player, Fighter(bout.lives, bout.beacon[0] + x, bout.beacon[1] + y, yaw))


def _wound(bout: Bout, step: Step[Fighter]) -> None:
    """Every shot of a tick counts, so two fighters can fell each other."""
    shots = [(player, fired) for player, fired in step.actions if _fire(bout, step, player, fired)]
    for player, fired in shots:
        for victim, target in step.bodies.items():
            if target.life == fired.shot.victim:
                _hit(bout, step, player, victim, fired)


def _fire(bout: Bout, step: Step[Fighter], player: int, fired: Fired) -> bool:
    """Returns whether the shot counts: its fighter still lives, and has reloaded."""
    body = step.bodies.get(player)
    if body is None or body.life != fired.life:
        return False
    standing = bout.standings[player]
    if step.tick < standing.due - state.PATIENCE:
        return False
    standing.due = max(standing.due, step.tick) + state.WEAPONS[fired.shot.weapon].reload
    standing.shielded = 0
    step.affect(player, fired)
    return True


def _hit(bout: Bout, step: Step[Fighter], shooter: int, victim: int, fired: Fired) -> None:
    mine, theirs = bout.standings[shooter], bout.standings[victim]
    weapon = state.WEAPONS[fired.shot.weapon]
    if not theirs.health or step.tick < theirs.shielded:
        return
    damage = min(weapon.damage * (2 if step.tick < mine.charged else 1), theirs.health)
    theirs.health -= damage
    kind, weight = "hit", damage // 3
    if not theirs.health:
        kind, weight = "frag", 75 if fired.shot.weapon == state.LANCE else 60
        mine.score += bout.rules.frag_points
        theirs.due, theirs.charged = step.tick + bout.rules.respawn_seconds * TICK_RATE, 0
        step.remove(victim)
    elif weapon.knock:
        dx, dy = direction(fired.yaw)
        step.affect(victim, Knock(dx * weapon.knock // LENGTH, dy * weapon.knock // LENGTH))
    step.outcome(
        kind,
        (shooter, victim),
        weight,
        player=step.players[shooter].name,
        victim=step.players[victim].name,
        weapon=weapon.name,
        damage=damage,
    )


def _collect(bout: Bout, step: Step[Fighter], player: int, body: Fighter) -> None:
    standing = bout.standings[player]
    for pickup in step.scenery.near((body.x, body.y, body.x, body.y, 0)):
        away = max(abs(pickup.x - body.x), abs(pickup.y - body.y))
        if away > state.REACH or step.tick < pickup.due:
            continue
        if pickup.gift is Gift.CHARGE:
            standing.charged = step.tick + state.CHARGE_TICKS
        elif standing.health < state.HEALTH:
            standing.health = min(standing.health + state.HEALING, state.HEALTH)
        else:
            continue
        key = GIFTS.index((pickup.gift, (pickup.x, pickup.y)))
        step.scenery.put(key, evolve(pickup, due=step.tick + state.RETURN_TICKS[pickup.gift]))
        name, gift = step.players[player].name, pickup.gift.name.lower()
        weight = 30 if pickup.gift is Gift.CHARGE else 8
        step.outcome("pickup", [player], weight, player=name, gift=gift)


def _pulse(bout: Bout, step: Step[Fighter], player: int, body: Fighter) -> None:
    x, y = bout.beacon
    inside = (body.x - x) ** 2 + (body.y - y) ** 2 <= state.BEACON_RADIUS**2
    if inside and not step.tick % state.PULSE_TICKS:
        bout.standings[player].score += 1
        step.outcome("point", [player], 5, player=step.players[player].name)


def _move_beacon(bout: Bout, step: Step[Fighter]) -> None:
    x, y = bout.beacon
    next_door = [
        index
        for index, (other_x, other_y) in enumerate(PLAZAS)
        if abs(other_x - x) + abs(other_y - y) == 3 * BLOCK * TILE
    ]
    bout.plaza = bout.dice.choice(next_door)
    step.outcome("beacon", plaza=bout.plaza)
