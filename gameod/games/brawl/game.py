"""The brawl as a `Game`, and what an order may do."""

from attrs import evolve

from gameod.game import Bot, Extent, Game, Pose, Run, Step
from gameod.games.brawl import bots, state
from gameod.games.brawl.envelope import envelope_is_clear
from gameod.games.brawl.referee import settle
from gameod.games.brawl.ruins.plan import METRE
from gameod.games.brawl.shots import shoot
from gameod.games.brawl.state import Bout, Fighter, LiveBout, Order, Pickup, Rules
from gameod.games.brawl.walking import advanced, velocity
from gameod.space import Dice

PATIENCE = 3
"""A shot ordered up to this many ticks too soon, as after a late one, waits and is not lost."""


class Brawl(Game[Bout, Fighter, Order]):
    rules_type = Rules
    item_type = Pickup
    cell = 16 * METRE
    metre = METRE
    scope = state.SCOPE
    painter = "gameod.games.brawl.view:BrawlPainter"
    content = "gameod.games.brawl.ruins.pack:make"

    def start(self, rules: Rules, seed: int) -> Bout:
        return Bout(rules, Dice(seed))

    def control(self, body: Fighter, command: Order, nearby: LiveBout) -> Fighter | None:
        weapon = state.WEAPONS.get(command.fire)
        if weapon and 0 < body.reload <= PATIENCE:
            return None
        dx, dy = velocity(command.heading, command.pace)
        body = evolve(
            body,
            yaw=command.yaw % state.FULL_TURN,
            pitch=max(-state.MAX_PITCH, min(command.pitch, state.MAX_PITCH)),
            dx=dx,
            dy=dy,
            stride=state.STRIDE if dx or dy else 0,
        )
        if not weapon or body.reload:
            return body
        others = (track.at(nearby.tick) for track in nearby.tracks.values())
        shot = shoot(body, command.fire, others, command.mark)
        return evolve(body, reload=weapon.reload, shot=shot)

    def advance(self, body: Fighter, ticks: int) -> Fighter:
        return advanced(body, ticks)

    def step(self, world: Bout, step: Step[Fighter]) -> None:
        settle(world, step)

    def pose(self, body: Fighter) -> Pose:
        return Pose(body.x, body.y, body.yaw // 10, state.TALL // 2)

    def think(self, bot: Bot[Fighter], nearby: LiveBout) -> Order | None:
        return bots.think(bot, nearby)

    def scores(self, world: Bout) -> dict[int, int]:
        return {player: standing.score for player, standing in world.standings.items()}

    def critical(self, before: Fighter, after: Fighter) -> bool:
        return after.shot != before.shot

    def obsolete(self, run: Run[Fighter], nearby: LiveBout) -> bool:
        return envelope_is_clear(run)

    def extent(self, item: Pickup) -> Extent:
        return item.x, item.y, item.x, item.y, state.REACH
