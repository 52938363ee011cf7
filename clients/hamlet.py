"""Hamlet, a world that lasts: `python clients/hamlet.py [ADDRESS]`.

Gather wood, stone and grain, trade them at the market, and build. The land, the buildings and the
market are the room's. What you carry is your profile, and goes with you to any room of the server.
"""

from collections.abc import Iterator
from typing import Annotated, Literal

from attrs import Factory, define, evolve, frozen

from gameod.game import TICK_RATE, Bot, Extent, Nearby, Pose, Scenery, Simulation, Step
from gameod.space import Dice

COLUMNS, ROWS, TILE = 22, 17, 32
SPEED = 3
REACH = 2 * TILE
REGROW_TICKS = 12 * TICK_RATE
MAX_OFFERS, MAX_OWN_OFFERS = 8, 2
WILD_PLOTS = 60
BOT_HOUSES, BOT_GOODS = 3, 40
"""A bot is content with so many. In a world that lasts, it would otherwise take all the land."""

Good = Literal["wood", "stone", "grain"]
Building = Literal["path", "fence", "house", "mill"]
GOODS: tuple[Good, ...] = "wood", "stone", "grain"
COSTS: dict[Building, dict[Good, int]] = {
    "path": {"stone": 1},
    "fence": {"wood": 2},
    "house": {"wood": 6, "stone": 4, "grain": 2},
    "mill": {"wood": 8, "stone": 8, "grain": 8},
}
RENOWN: dict[Building, int] = {"path": 0, "fence": 0, "house": 1, "mill": 3}

Amount = Annotated[int, range(1, 100)]
Tile = tuple[Annotated[int, range(COLUMNS)], Annotated[int, range(ROWS)]]
Direction = Annotated[int, range(-1, 2)]


@frozen
class Receipt:
    """For an offer. Once its listing has gone from that land's market, it is worth the price."""

    land: int
    listing: int
    want: Good
    price: int


@define
class Settler:
    """The profile."""

    goods: dict[Good, int] = Factory(lambda: dict.fromkeys(GOODS, 0))
    craft: Good | None = None
    """They gather three times as much of this, which is a reason to trade."""
    renown: int = 0
    receipts: list[Receipt] = Factory(list)
    """Kept here so that the world holds nothing for sellers who never return."""


@frozen
class Plot:
    """An item of the scenery: something that grows, or a building."""

    tile: Tile
    kind: Good | Building
    ripe_at: int = 0
    owner: str = ""
    """A player's id, since their number lasts only while they keep coming back."""
    owner_name: str = ""


@frozen
class Offer:
    """An action. The market keeps what is offered, so it sells while its seller is away."""

    give: Good
    amount: Amount
    want: Good
    price: Amount


@frozen
class Listing:
    offer: Offer
    seller: str
    seller_name: str


@define
class Land:
    """The world."""

    id: int
    places: dict[int, tuple[int, int]] = Factory(dict)
    renown: dict[int, int] = Factory(dict)
    """Copied from the profiles, which only their own players can see."""
    market: dict[int, Listing] = Factory(dict)
    offers_made: int = 0
    settlers: int = 0


@frozen
class Walk:
    x: Direction = 0
    y: Direction = 0


@frozen
class Gather:
    tile: Tile


@frozen
class Build:
    tile: Tile
    kind: Building


@frozen
class Demolish:
    tile: Tile


@frozen
class Buy:
    """Buying your own offer withdraws it."""

    listing: int


class Hamlet(Simulation[Land, Walk]):
    title = "Hamlet"
    persistent = True
    profile_type = Settler
    item_type = Plot
    action_type = Gather | Build | Demolish | Offer | Buy
    painter = "hamlet_view:HamletSketch"
    cell = 4 * TILE
    think_ticks = 6

    def start(self, rules: None, seed: int, scenery: Scenery[Plot]) -> Land:
        tiles = [(x, y) for x in range(COLUMNS) for y in range(ROWS)]
        for index, tile in enumerate(Dice(seed).sample(tiles, WILD_PLOTS)):
            scenery.put(key_of(tile), Plot(tile, GOODS[index % len(GOODS)]))
        return Land(id=seed)

    def step(self, world: Land, step: Step[Walk]) -> None:
        for player in step.joined:
            welcome(world, step.profiles[player], player)
        world.places = {p: walked(world.places[p], keys) for p, keys in step.inputs.items()}
        world.renown = {player: world.renown[player] for player in step.players}
        for player, action in step.actions:
            act(world, step, player, action)
        if step.joined or step.actions:
            for player in step.players:
                pay(world, step, player)

    def poses(self, world: Land) -> dict[int, Pose]:
        return {player: Pose(x, y, radius=12) for player, (x, y) in world.places.items()}

    def scores(self, world: Land) -> dict[int, int]:
        return world.renown

    def extent(self, item: Plot) -> Extent:
        return *centre(item.tile), *centre(item.tile), TILE // 2

    def think(self, bot: Bot[Walk], nearby: Nearby[Land, Walk]) -> Walk | None:
        """Gathers what is nearest, trades its craft for what it lacks, and builds houses."""
        place, settler = nearby.world.places.get(bot.player), nearby.profiles.get(bot.player)
        if place is None or settler is None or bot.waiting:
            return None
        if bot.random.random() < 0.1:
            for action in bargains(nearby.world, settler, nearby.players[bot.player].id):
                bot.act(action)
        here = place[0] // TILE, place[1] // TILE
        may_build = settler.renown < BOT_HOUSES and key_of(here) not in nearby.scenery
        if may_build and can_pay(settler, COSTS["house"]):
            bot.act(Build(here, "house"))
        plots = nearby.scenery.values()
        ripe = [plot.tile for plot in plots if not plot.owner and plot.ripe_at <= nearby.tick]
        if not ripe or sum(settler.goods.values()) > BOT_GOODS:
            return Walk()
        tile = min(ripe, key=lambda tile: distance(place, tile))
        if distance(place, tile) <= TILE:
            bot.act(Gather(tile))
        x, y = (there - own for own, there in zip(place, centre(tile), strict=True))
        return Walk((x > TILE // 2) - (x < -TILE // 2), (y > TILE // 2) - (y < -TILE // 2))


def key_of(tile: Tile) -> int:
    return tile[1] * COLUMNS + tile[0]


def centre(tile: Tile) -> tuple[int, int]:
    return tile[0] * TILE + TILE // 2, tile[1] * TILE + TILE // 2


def distance(place: tuple[int, int], tile: Tile) -> int:
    x, y = centre(tile)
    return max(abs(x - place[0]), abs(y - place[1]))


def walked(place: tuple[int, int], keys: Walk) -> tuple[int, int]:
    x = min(max(place[0] + SPEED * keys.x, 0), COLUMNS * TILE - 1)
    y = min(max(place[1] + SPEED * keys.y, 0), ROWS * TILE - 1)
    return x, y


def can_pay(settler: Settler, cost: dict[Good, int]) -> bool:
    return all(settler.goods[good] >= amount for good, amount in cost.items())


def welcome(world: Land, settler: Settler, player: int) -> None:
    world.places[player] = centre((COLUMNS // 2 + player % 5 - 2, ROWS // 2))
    world.renown[player] = settler.renown
    if settler.craft is None:
        settler.craft = GOODS[world.settlers % len(GOODS)]
        world.settlers += 1


def act(world: Land, step: Step[Walk], player: int, action: object) -> None:
    match action:
        case Offer():
            offer(world, step, player, action)
        case Buy(listing) if listing in world.market:
            buy(world, step, player, listing)
        case Gather(tile) | Build(tile) | Demolish(tile):
            if distance(world.places[player], tile) <= REACH:
                work(step, player, action, step.scenery.get(key_of(tile)))
                world.renown[player] = step.profiles[player].renown


def work(step: Step[Walk], player: int, action: object, plot: Plot | None) -> None:
    settler, who = step.profiles[player], step.players[player]
    match action:
        case Gather(tile) if plot and not plot.owner and plot.ripe_at <= step.tick:
            settler.goods[plot.kind] += 3 if plot.kind == settler.craft else 1
            step.scenery.put(key_of(tile), evolve(plot, ripe_at=step.tick + REGROW_TICKS))
            step.cue("gather", player)
        case Build(tile, kind) if plot is None and can_pay(settler, COSTS[kind]):
            for good, amount in COSTS[kind].items():
                settler.goods[good] -= amount
            settler.renown += RENOWN[kind]
            step.scenery.put(key_of(tile), Plot(tile, kind, 0, who.id, who.name))
            step.cue("build", player)
            if RENOWN[kind]:
                step.outcome("built", player, 40, player=who.name, kind=kind)
        case Demolish(tile) if plot and plot.owner == who.id and plot.kind not in GOODS:
            for good, amount in COSTS[plot.kind].items():  # type: ignore[index]
                settler.goods[good] += amount
            settler.renown -= RENOWN[plot.kind]  # type: ignore[index]
            step.scenery.remove(key_of(tile))


def offer(world: Land, step: Step[Walk], player: int, offered: Offer) -> None:
    settler, who = step.profiles[player], step.players[player]
    own = sum(listing.seller == who.id for listing in world.market.values())
    has_room = own < MAX_OWN_OFFERS and len(world.market) < MAX_OFFERS
    if has_room and offered.give != offered.want and settler.goods[offered.give] >= offered.amount:
        settler.goods[offered.give] -= offered.amount
        world.offers_made += 1
        world.market[world.offers_made] = Listing(offered, who.id, who.name)
        settler.receipts.append(Receipt(world.id, world.offers_made, offered.want, offered.price))


def buy(world: Land, step: Step[Walk], player: int, number: int) -> None:
    settler, who, listing = step.profiles[player], step.players[player], world.market[number]
    offered = listing.offer
    if listing.seller == who.id:
        withdrawn = Receipt(world.id, number, offered.want, offered.price)
        settler.receipts = [receipt for receipt in settler.receipts if receipt != withdrawn]
    elif settler.goods[offered.want] < offered.price:
        return
    else:
        settler.goods[offered.want] -= offered.price
        bought = f"{offered.amount} {offered.give}"
        step.outcome("trade", player, 20, player=who.name, seller=listing.seller_name, of=bought)
    settler.goods[offered.give] += offered.amount
    del world.market[number]


def pay(world: Land, step: Step[Walk], player: int) -> None:
    """For whatever of theirs has sold here."""
    settler = step.profiles[player]
    for receipt in list(settler.receipts):
        if receipt.land == world.id and receipt.listing not in world.market:
            settler.receipts.remove(receipt)
            settler.goods[receipt.want] += receipt.price
            step.tell(player, "paid", good=receipt.want, amount=receipt.price)


def bargains(world: Land, settler: Settler, id: str) -> Iterator[Offer | Buy]:
    """What a bot would do at the market."""
    scarce = min(GOODS, key=lambda good: settler.goods[good])
    for number, listing in world.market.items():
        offered = listing.offer
        is_fair = offered.give == scarce and offered.price <= offered.amount
        if listing.seller != id and is_fair and settler.goods[offered.want] >= offered.price:
            yield Buy(number)
            return
    if settler.craft and settler.goods[settler.craft] >= 9:
        yield Offer(settler.craft, 3, scarce, 2)


if __name__ == "__main__":
    from gameod.launch import launch

    launch(__file__)
