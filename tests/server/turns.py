"""A turn-based game that sleeps, in the open and with secret moves."""

from attrs import Factory, define, evolve, frozen

from gameod.game import TICK_RATE, Simulation


@frozen
class Rules:
    turn_seconds: int = 20


@frozen
class Play:
    card: int
    hidden: bool = False


@define
class Table:
    rules: Rules
    played: list[int] = Factory(list)
    hidden: list[int] = Factory(list)
    deadline: int = 0


class Turns(Simulation[Table, None]):
    rules_type = Rules
    action_type = Play
    away_seconds = 12

    def start(self, rules, seed):
        return Table(rules)

    def step(self, world, step):
        for player, play in step.actions:
            if play.hidden:
                world.hidden.append(play.card)
            else:
                world.played.append(play.card)
                world.deadline = step.tick + world.rules.turn_seconds * TICK_RATE
                step.outcome("played", player, card=play.card)
        if step.tick == world.deadline:
            step.outcome("too_slow")
        step.sleep(world.deadline if step.tick < world.deadline else None)

    def think(self, bot, nearby):
        if nearby.tick > nearby.world.deadline > 0 and not bot.waiting:
            bot.act(Play(0))


class SecretTurns(Turns):
    def view(self, world, viewer):
        return evolve(world, hidden=[])
