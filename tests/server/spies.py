"""A game whose first player keeps a secret in every way that there is."""

from attrs import Factory, define, evolve, frozen

from gameod.game import Game, Pose, Simulation

SPY = 1
HIDES_EVERY, HIDES_FOR = 150, 90
"""Ticks. The spy's body is out of sight for the last part of each period."""


@frozen
class Walk:
    dx: int = 0


@frozen
class Walker:
    x: int = 0
    dx: int = 0


@frozen
class Trap:
    x: int
    owner: int = 0


@frozen
class Rules:
    secret: int = 7


@define
class Office:
    secret: int
    notes: dict[int, str] = Factory(dict)
    points: dict[int, int] = Factory(dict)
    hiding: bool = False
    clock: int = 0


class Spies(Game[Office, Walker, Walk]):
    rules_type = Rules
    item_type = Trap
    cell = 50

    def start(self, rules, seed):
        return Office(rules.secret)

    def control(self, body, command, nearby):
        return evolve(body, dx=max(-1, min(command.dx, 1)))

    def advance(self, body, ticks):
        return evolve(body, x=body.x + body.dx * ticks)

    def pose(self, body):
        return Pose(body.x, 0)

    def extent(self, item):
        return item.x, 0, item.x, 0, 1

    def think(self, bot, nearby):
        return Walk(nearby.tick // 20 % 3 - 1)

    def scores(self, world):
        return world.points

    def view(self, world, viewer):
        world.secret = 0
        world.notes = {player: note for player, note in world.notes.items() if player == viewer}
        world.points = {player: n for player, n in world.points.items() if player == viewer}
        return world

    def visible(self, world, viewer, player):
        return player != SPY or not world.hiding

    def visible_item(self, world, viewer, item):
        return item.owner in (0, viewer)

    def step(self, world, step):
        tick, secret = step.tick, world.secret
        for player in step.players:
            if player not in step.bodies:
                step.spawn(player, Walker())
        if tick % 50 == 0:
            world.clock += 1
            step.scenery.put(tick // 50 % 3, Trap(tick % 70))
            step.outcome("chime", weight=50, log={"secret": "x" * secret})
        if SPY not in step.bodies:
            return
        if tick % secret == 0:
            world.notes[SPY] = f"code-{secret}-" * (tick % (40 * secret))
            world.points[SPY] = tick // secret % secret
            step.tell(SPY, "orders", secret=secret)
        if tick % (5 * secret) == 0:
            for key in range(100, 100 + secret):
                if key in step.scenery:
                    step.scenery.remove(key)
                else:
                    step.scenery.put(key, Trap(key, owner=SPY))
        left = -tick % HIDES_EVERY
        world.hiding = 0 < left <= HIDES_FOR
        if 20 < left < HIDES_FOR - 10 and tick % secret == 0:
            step.spawn(SPY, Walker(x=1000 * secret, dx=secret))
        elif left == 2 + secret:
            step.spawn(SPY, Walker())


class ScopedSpies(Spies):
    scope = 60
    coarse = True


@frozen
class Vote:
    choice: int


@define
class Booth:
    """Each player's place and votes are their own secret."""

    places: dict[int, int] = Factory(dict)
    votes: dict[int, list[int]] = Factory(dict)
    clock: int = 0


class Ballot(Simulation[Booth, Walk]):
    rules_type = Rules
    action_type = Vote

    def start(self, rules, seed):
        return Booth()

    def view(self, world, viewer):
        return Booth(
            places={player: x for player, x in world.places.items() if player == viewer},
            votes={player: cast for player, cast in world.votes.items() if player == viewer},
            clock=world.clock,
        )

    def poses(self, world):
        return {player: Pose(x, 0) for player, x in world.places.items()}

    def step(self, world, step):
        world.clock = step.tick // 50
        for player, walk in step.inputs.items():
            world.places[player] = world.places.get(player, 0) + walk.dx
        for player, vote in step.actions:
            world.votes.setdefault(player, []).append(vote.choice)
            step.tell(player, "counted")
        if not any(walk.dx for walk in step.inputs.values()):
            step.sleep(until=50 * (world.clock + 1))
