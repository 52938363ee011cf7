"""Games in which numbered coins change hands, so that one which is doubled or gone shows."""

from attrs import Factory, define, frozen

from gameod.game import Game, Pose, Simulation

STARTING_COINS = 5


@define
class Purse:
    coins: list[str] = Factory(list)
    is_new: bool = True


@frozen
class Rules:
    fee: int = 0


@define
class Market:
    rules: Rules
    chest: list[str] = Factory(list)
    trades: int = 0
    steps: int = 0
    poisoned_at: int = 0


@frozen
class Stall:
    x: int


@frozen
class Give:
    """The oldest coin, to a player or with 0 to the chest."""

    to: int = 0


@frozen
class Take:
    pass


@frozen
class Build:
    x: int


@frozen
class Break:
    """Raises at once, or so many ticks later."""

    after: int = 0


@frozen
class Walk:
    speed: int = 0


def trade(world, step):
    world.steps += 1
    if step.tick == world.poisoned_at:
        raise RuntimeError("poisoned")
    for player in step.joined:
        if step.profiles[player].is_new:
            name = step.players[player].name
            step.profiles[player] = Purse([f"{name}{n}" for n in range(STARTING_COINS)], False)
    for player, action in step.actions:
        if player in step.profiles:
            _act(world, step, step.profiles[player].coins, action)


def _act(world, step, coins, action):
    match action:
        case Give(to) if coins and (not to or to in step.profiles):
            (step.profiles[to].coins if to else world.chest).append(coins.pop(0))
            world.trades += 1
        case Take() if world.chest:
            coins.append(world.chest.pop(0))
            world.trades += 1
        case Build(x):
            step.scenery.put(x, Stall(x))
        case Break(0):
            coins.clear()
            raise RuntimeError("as asked")
        case Break(after):
            world.poisoned_at = step.tick + after


class _Trading:
    persistent = True
    profile_type = Purse
    item_type = Stall
    rules_type = Rules
    action_type = Give | Take | Build | Break

    def start(self, rules, seed):
        return Market(rules)

    def extent(self, item):
        return item.x, 0, item.x, 0, 1

    def think(self, bot, nearby):
        if not bot.waiting and bot.random.random() < 0.5:
            bot.act(bot.random.choice([Take(), *(Give(to) for to in (0, *nearby.players))]))


class Bazaar(_Trading, Simulation[Market, Walk]):
    def step(self, world, step):
        trade(world, step)


class Fair(_Trading, Game[Market, Walk, Walk]):
    def control(self, body, command, nearby):
        return command

    def advance(self, body, ticks):
        return body

    def pose(self, body):
        return Pose(0, 0)

    def step(self, world, step):
        for player in step.joined:
            step.spawn(player, Walk())
        trade(world, step)


def minted(*names):
    return sorted(f"{name}{number}" for name in names for number in range(STARTING_COINS))
