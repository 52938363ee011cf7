"""The brawl as a `Game`, and what an order, an action and an effect may do."""

from attrs import evolve

from gameod.game import Bot, Extent, Game, Pose, Run, Step
from gameod.games.brawl import bots, state
from gameod.games.brawl.envelope import envelope_is_clear
from gameod.games.brawl.referee import settle
from gameod.games.brawl.ruins.plan import METRE
from gameod.games.brawl.shots import trace
from gameod.games.brawl.state import (
    Bout,
    Fighter,
    Fire,
    Fired,
    Knock,
    LiveBout,
    Order,
    Pickup,
    Rules,
    Standing,
)
from gameod.games.brawl.walking import advanced, velocity, walk
from gameod.space import Dice


class Brawl(Game[Bout, Fighter, Order]):
    rules_type = Rules
    item_type = Pickup
    action_type = Fire | Fired
    effect_type = Fired | Knock
    rewind_ticks = state.REWIND
    cell = 16 * METRE
    metre = METRE
    scope = state.SCOPE
    resumable = True
    painter = "gameod.games.brawl.view:BrawlPainter"
    content = "gameod.games.brawl.ruins.pack:make"

    def start(self, rules: Rules, seed: int) -> Bout:
        return Bout(rules, Dice(seed))

    def control(self, body: Fighter, command: Order, nearby: LiveBout) -> Fighter:
        dx, dy = velocity(command.heading, command.pace)
        return evolve(
            body,
            yaw=command.yaw % state.FULL_TURN,
            pitch=max(-state.MAX_PITCH, min(command.pitch, state.MAX_PITCH)),
            dx=dx,
            dy=dy,
            stride=state.STRIDE if dx or dy else 0,
        )

    def check_action(self, player: int, action: Fire | Fired, nearby: LiveBout) -> Fired | None:
        """Only the home says what a shot hit, so a `Fired` from a client is dropped."""
        if isinstance(action, Fire) and player in nearby.tracks:
            return trace(player, action, nearby)
        return None

    def affect(self, body: Fighter, effect: Fired | Knock) -> Fighter:
        if isinstance(effect, Knock):
            x, y = walk(body.x, body.y, effect.dx, effect.dy, 1)
            return evolve(body, x=x, y=y)
        shot = evolve(effect.shot, number=body.shot.number + 1 if body.shot else 1)
        return evolve(body, reload=state.WEAPONS[shot.weapon].reload, shot=shot)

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

    def set_score(self, world: Bout, player: int, score: int) -> None:
        world.standings.setdefault(player, Standing()).score = score

    def critical(self, before: Fighter, after: Fighter) -> bool:
        return False

    def obsolete(self, run: Run[Fighter], nearby: LiveBout) -> bool:
        return envelope_is_clear(run)

    def extent(self, item: Pickup) -> Extent:
        return item.x, item.y, item.x, item.y, state.REACH
