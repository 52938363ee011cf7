"""A game that writes down every action and effect, so that a lost or repeated one shows."""

from attrs import Factory, define, evolve, frozen

from gameod.game import Game, Pose, Simulation


@frozen
class Note:
    number: int
    text: str = ""


@frozen
class Shove:
    """Asks for so many effects on a player."""

    player: int
    times: int = 1


@frozen
class Push:
    serial: int
    distance: int = 0


@frozen
class Walk:
    speed: int = 0


@frozen
class Walker:
    x: int = 0
    speed: int = 0
    commands: int = 0
    pushes: tuple[int, ...] = ()


@define
class Book:
    notes: dict[int, list[int]] = Factory(dict)
    pushes: dict[int, int] = Factory(dict)


class Tally(Game[Book, Walker, Walk]):
    action_type = Note | Shove
    effect_type = Push
    bodies = True
    distance = 0

    def start(self, rules, seed):
        return Book()

    def control(self, body, command, nearby):
        return evolve(body, speed=command.speed % 10, commands=body.commands + 1)

    def advance(self, body, ticks):
        return evolve(body, x=body.x + body.speed * ticks)

    def affect(self, body, effect):
        return evolve(body, x=body.x + effect.distance, pushes=(*body.pushes, effect.serial))

    def pose(self, body):
        return Pose(body.x, 0, 0, 20)

    def step(self, world, step):
        for player in step.players:
            if self.bodies and player not in step.bodies:
                step.spawn(player, Walker())
        for player, action in step.actions:
            if isinstance(action, Note):
                world.notes.setdefault(player, []).append(action.number)
                step.outcome("note", [player], count=len(world.notes[player]))
                continue
            for _ in range(action.times):
                serial = world.pushes.get(action.player, 0)
                if step.affect(action.player, Push(serial, self.distance)):
                    world.pushes[action.player] = serial + 1
        self.audit(world, step)

    def audit(self, world, step):
        for player, body in step.bodies.items():
            pending = [effect.serial for effect in step.pending_effects(player)]
            assert [*body.pushes, *pending] == list(range(world.pushes.get(player, 0)))


class Bodiless(Tally):
    bodies = False

    def think_without_body(self, bot, nearby):
        if not bot.waiting:
            bot.act(Note(len(nearby.world.notes.get(bot.player, ()))))


class Notebook(Simulation[Book, Walk]):
    action_type = Note

    def start(self, rules, seed):
        return Book()

    def step(self, world, step):
        for player, action in step.actions:
            world.notes.setdefault(player, []).append(action.number)
