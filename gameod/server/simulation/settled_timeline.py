"""The settled timeline: the events of each tick and the game's step, the same on every mirror."""

import functools
import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from attrs import define, evolve

from gameod.game import AnyGame, Player, Simulation, Step
from gameod.game.simulation import idle_body
from gameod.net.message import encode
from gameod.protocol.codec.game_codec import Codec, GameCodecs
from gameod.protocol.events import (
    Act,
    AdminEvent,
    Affected,
    Event,
    Member,
    Move,
    Ready,
    Say,
    Verb,
)
from gameod.protocol.inputs.actions import OnceCodec
from gameod.protocol.mirror_player import Said
from gameod.protocol.names import OPERATOR
from gameod.protocol.outcomes import announce
from gameod.protocol.secrets import public_scores
from gameod.server.events.event_log import EventLog
from gameod.server.simulation.admin_state import AdminState
from gameod.server.simulation.bodies import Leaping, Stepping
from gameod.server.simulation.item_cache import ItemCache
from gameod.server.simulation.profiles import Holding, Profiles
from gameod.server.simulation.scoreboard import STOPPED, Scoreboard
from gameod.server.simulation.seat import Seat
from gameod.server.simulation.seating import Seating
from gameod.server.simulation.settled_tick import SettledTick
from gameod.space.scenery import Scenery


@define
class TimelineState:
    """A snapshot, with the game's own things encoded."""

    tick: int
    next_player: int
    seats: dict[int, Seat]
    players: dict[int, Player]
    bodies: dict[int, bytes]
    world: bytes
    scenery: dict[int, bytes]
    admin_state: AdminState
    scoreboard: Scoreboard
    wake_at: int
    profiles: dict[str, Holding]


STATE_CODEC = Codec(TimelineState)


class SettledTimeline:
    """Never rolled back. Nothing but the events decides how it changes."""

    def __init__(
        self,
        game: AnyGame,
        codecs: GameCodecs,
        world: Any,
        admin_state: AdminState,
        scoreboard: Scoreboard,
    ) -> None:
        self._game, self._codecs = game, codecs
        self._read_rules = functools.lru_cache(1)(codecs.rules.decode)
        self._action_codec = OnceCodec(game, "action")
        self._effect_codec = OnceCodec(game, "effect")
        self.tick = 0
        """The last settled tick. The bodies stand at the start of the next."""
        self.stepped_at = 0
        """The last tick in which the game's step ran."""
        self.wake_at = 0
        """The tick until which the game has asked to sleep."""
        self.world = world
        self.scenery: Scenery[Any] = Scenery(game.cell, game.extent)
        self.item_cache = ItemCache()
        self._unloaded: Iterator[tuple[int, bytes]] = iter(())
        """A snapshot's items that are not yet in the scenery."""
        self.bodies = Leaping(game.advance) if game.leaps else Stepping(game.advance)
        self.admin_state, self.scoreboard = admin_state, scoreboard
        self.profiles = Profiles(game)
        self.acting: list[int] = []
        """While the game's step runs, and so after it has raised: whose actions it was given."""
        self.seating = seating = Seating(game, self.bodies, admin_state, scoreboard, self.profiles)
        self.seats, self.by_token = seating.seats, seating.by_token
        self.players, self.away = seating.players, seating.away

    @classmethod
    def start(cls, game: AnyGame, codecs: GameCodecs, rules: Any, seed: int) -> "SettledTimeline":
        self = cls(game, codecs, None, AdminState(), Scoreboard())
        self._start(rules, seed)
        return self

    def _start(self, rules: Any, seed: int) -> None:
        start: Callable[..., Any] = self._game.start
        self.scenery.clear()
        if "scenery" in inspect.signature(start).parameters:
            start = functools.partial(start, scenery=self.scenery)
        self.world = start(rules, seed)

    def snapshot(self) -> bytes:
        return STATE_CODEC.encode(self.state())

    def state(self) -> TimelineState:
        """It shares the seats, the players and the admin state."""
        codecs = self._codecs
        bodies = {player: codecs.body.encode(body) for player, body in self.bodies.items()}
        scenery = self.item_cache.encode(self.scenery, self.scenery, codecs.item)
        return TimelineState(
            tick=self.tick,
            next_player=self.seating.next_player,
            seats=self.seats,
            players=self.players,
            bodies=bodies,
            world=codecs.world.encode(self.world),
            scenery=scenery,
            admin_state=self.admin_state,
            scoreboard=self.scoreboard,
            wake_at=self.wake_at,
            profiles=self.profiles.holdings(),
        )

    @classmethod
    def restore(cls, game: AnyGame, codecs: GameCodecs, snapshot: bytes) -> "SettledTimeline":
        self = cls.begin_restoring(game, codecs, snapshot)
        self.load_scenery()
        return self

    @classmethod
    def begin_restoring(
        cls, game: AnyGame, codecs: GameCodecs, snapshot: bytes
    ) -> "SettledTimeline":
        """It is whole once `load_scenery` says so."""
        return cls.from_state(game, codecs, STATE_CODEC.decode(snapshot))

    @classmethod
    def from_state(
        cls, game: AnyGame, codecs: GameCodecs, state: TimelineState
    ) -> "SettledTimeline":
        """As `begin_restoring`."""
        world = codecs.world.decode(state.world)
        self = cls(game, codecs, world, state.admin_state, state.scoreboard)
        self.tick = self.seating.tick = state.tick
        self.wake_at = state.wake_at
        self.seating.next_player = state.next_player
        self.seating.restore(state.seats, state.players)
        self.profiles.restore(state.profiles, {p: who.id for p, who in state.players.items()})
        self.bodies.update((p, codecs.body.decode(body)) for p, body in state.bodies.items())
        self._unloaded = iter(state.scenery.items())
        return self

    def load_scenery(self, most: int | None = None) -> bool:
        """Put up to so many of the snapshot's items in place. Returns whether all now are."""
        count = 0
        for key, data in itertools.islice(self._unloaded, most):
            item = self._codecs.item.decode(data)
            self.scenery.put(key, item)
            self.item_cache.remember(key, item, data)
            count += 1
        return count != most

    def await_new_clients(self) -> None:
        """After a reload, every seat waits for a client that counts everything from 0 again."""
        self.seating.await_new_clients()
        self.admin_state.rules = None
        self.wake_at = 0

    def next_due(self) -> int:
        """The next tick in which something may happen without an event."""
        if self.wake_at <= self.tick + 1:
            return self.tick + 1
        return min(self.wake_at, self.seating.next_due())

    def skip_to(self, tick: int, event_logs: Mapping[Member, EventLog]) -> None:
        """Pass the ticks before this one, for as long as `step` would only move the bodies on."""
        tick = min(tick, self.next_due())
        if tick <= self.tick + 1:
            return
        tick = min(tick, *(log.next_busy(self.tick) for log in event_logs.values()))
        resting = {player for player, seat in self.seats.items() if seat.resting}
        while self.tick < tick - 1:  # one by one, as rounding may differ in a longer advance
            self.bodies.move_on(resting)
            self.tick += 1

    def step(self, event_logs: Mapping[Member, EventLog]) -> SettledTick:
        """Settle the next tick, which every log must have reached. They are in name order."""
        self.tick = self.seating.tick = tick = self.tick + 1
        step, settled = Step(tick, self.players, self.bodies, self.scenery), SettledTick()
        step._queued_effects, step.away = self._queued_effects, self.away
        settled.actions = step.actions
        others: list[tuple[Member, bytes, Event]] = []
        for member, log in event_logs.items():
            for event in log.events(tick):
                if isinstance(event, Move):
                    self._move(event, step, settled)
                elif isinstance(event, Affected):
                    self._affected(event, settled)
                else:
                    others.append((member, encode(event), event))
            step.resting.update(move.player for move in log.spans(tick) if self._current(move))
        step.before = dict(sorted(step.before.items()))
        for member, _, event in sorted(others, key=lambda other: other[:2]):
            self._apply(member, event, step, settled)
        self.seating.review(step, settled)
        if tick >= self.wake_at or others or settled.moves or settled.players:
            self._step_game(step, settled)
        self._finish(step, settled)
        for result in settled.results:
            self.admin_state.end_match(result)
        for line in settled.team_chat:
            self._say_to_team(line, settled)
        return settled

    def _say_to_team(self, line: Say, settled: SettledTick) -> None:
        """After the game's step, so that the world knows of every player that it is asked about."""
        if line.player not in self.players:
            return
        team = self._game.team(self.world, line.player)
        if team is None:
            notice = Said(0, OPERATOR, "you are on no team, so nobody got that")
            settled.private.append((line.player, notice))
            return
        said = Said(line.player, self.players[line.player].name, line.text, team=True)
        for player, who in self.players.items():
            if not who.skill and self._game.team(self.world, player) == team:
                settled.private.append((player, said))

    def _step_game(self, step: Step[Any], settled: SettledTick) -> None:
        if isinstance(self._game, Simulation):
            self._give_inputs(step, settled)
        step.held, rules = self.admin_state.held, self.admin_state.rules
        step.ordered_rules = None if rules is None else self._read_rules(rules)
        if kind := self._game.choices_type:
            step.choices = {player: self._choices(kind, player) for player in step.joined}
        step.profiles, self.acting = self.profiles, [player for player, _ in step.actions]
        self._game.step(self.world, step)
        self.acting = []
        self.stepped_at, self.wake_at = self.tick, step.wake_at
        if step.placed and isinstance(self._game, Simulation):
            raise TypeError("a Simulation has no bodies to spawn or remove: change its world")
        scores = public_scores(self._game, self._codecs, self.world)
        settled.results += self.scoreboard.follow(scores, step)
        if step.round_begun:
            self.admin_state.arena = self.admin_state.next_arena

    def _choices(self, kind: type, player: int) -> Any:
        data = self.seats[player].choices
        return Codec[Any](kind).decode(data) if data else kind()

    def _give_inputs(self, step: Step[Any], settled: SettledTick) -> None:
        """In a `Simulation` each seat has a body, which holds its input."""
        game = self._game
        for player in self.players.keys() - self.bodies.keys():
            self.bodies[player] = idle_body(game)
            self.seats[player].born = self.tick
            settled.placed.add(player)
        step.inputs = {player: self.bodies[player].input for player in sorted(self.players)}
        step.left = {player: body.input for player, body in step.left.items()}
        step.bodies, step.before = {}, {}

    def _current(self, move: Move | Affected) -> bool:
        """An epoch has one home, so this also checks who wrote the event."""
        return move.player in self.bodies and self.seats[move.player].epoch == move.epoch

    def _move(self, move: Move, step: Step[Any], settled: SettledTick) -> None:
        if self._current(move):
            player, bodies = move.player, self.bodies
            settled.moves.append(move)
            step.before[player] = bodies[player]
            bodies[player] = self._codecs.read_body(move.state)
            self.seats[player].resting = False

    def _affected(self, event: Affected, settled: SettledTick) -> None:
        """It counts exactly when its move does, so no effect is lost or applied twice."""
        if self._current(event):
            seat = self.seats[event.player]
            settled.applied.append((event, seat.effects[: event.count]))
            del seat.effects[: event.count]
            seat.affected += event.count

    def _queued_effects(self, player: int) -> list[Any]:
        effects = self.seats[player].effects if player in self.bodies else ()
        return [self._effect_codec.decode(data) for data in effects]

    def _apply(self, member: Member, event: Event, step: Step[Any], settled: SettledTick) -> None:
        match event:
            case AdminEvent():
                self._apply_admin(event, step, settled)
            case Act() | Ready() | Say() if not self.seating.is_home(member, event.player):
                pass
            case Act():
                self._act(event, step)
            case Ready():
                self.players[event.player] = evolve(self.players[event.player], ready=event.ready)
                settled.players.add(event.player)
            case Say():
                self._say(event, settled)
            case _:
                self.seating.apply(member, event, step, settled)

    def _act(self, event: Act, step: Step[Any]) -> None:
        seat = self.seats[event.player]
        if event.number == seat.acted + 1:
            seat.acted = event.number
            if event.action:
                step.actions.append((event.player, self._action_codec.decode(event.action)))

    def _say(self, line: Say, settled: SettledTick) -> None:
        if self.admin_state.occupants[line.player].muted_as:
            return
        if line.team:
            settled.team_chat.append(line)
        else:
            settled.said.append(Said(line.player, self.players[line.player].name, line.text))

    def _apply_admin(self, event: AdminEvent, step: Step[Any], settled: SettledTick) -> None:
        self.admin_state.apply(event)
        match event.verb:
            case Verb.KICK if event.player in self.seats:
                settled.players.add(event.player)
            case Verb.STOP:
                settled.results += self.scoreboard.end(STOPPED, self.tick, self.players)
            case Verb.SCORE if event.player in self.admin_state.everyone:
                self._game.set_score(self.world, event.player, event.score)
                self.scoreboard.correct(event.player, event.score)
                text = f"the score of {event.text} is set to {event.score}"
                settled.said.append(Said(0, OPERATOR, text))
            case Verb.SAY:
                settled.said.append(Said(0, OPERATOR, event.text))
            case Verb.MUTE | Verb.UNMUTE:
                text = f"{event.text} is {event.verb.name.lower()}d"
                settled.said.append(Said(0, OPERATOR, text))
            case Verb.START:
                self.players.update({p: evolve(who, ready=True) for p, who in self.players.items()})
                settled.players.update(self.players)
            case Verb.RESTART:
                self._restart(event, step, settled)

    def _restart(self, event: AdminEvent, step: Step[Any], settled: SettledTick) -> None:
        """The seats stay. The game's step then finds what it found in its first tick."""
        settled.results += self.scoreboard.end("restart", self.tick, self.players)
        self.scoreboard.round, self.scoreboard.scores = 0, {}
        rules = self._read_rules(self.admin_state.rules or event.rules)
        self._start(rules, event.seed)
        self.admin_state.arena = self.admin_state.next_arena
        if not isinstance(self._game, Simulation):  # whose players go on holding their inputs
            for player in self.bodies:
                self.seats[player].epoch += 1
                self.seats[player].effects.clear()
                settled.placed.add(player)
            self.bodies.clear()
        for held in (step.before, step.left):
            held.clear()
        step.joined = sorted(self.players)
        settled.said.append(Said(0, OPERATOR, "the match begins anew"))

    def _finish(self, step: Step[Any], settled: SettledTick) -> None:
        bodies = self.bodies
        bodies.move_on(step.resting)
        for player, body in step.placed.items():
            if player in self.seats:
                self.seating.begin_life(player)
                settled.placed.add(player)
                if body is None:
                    bodies.pop(player, None)
                else:
                    bodies[player] = body
        for player, effects in step.affected.items():
            if seat := self.seats.get(player):
                seat.effects += map(self._effect_codec.encode, effects)
                settled.affected.add(player)
        for player, person in self.players.items() if step.unreadied else ():
            if not person.skill:
                self.players[player] = evolve(person, ready=False)
                settled.players.add(player)
        settled.outcomes, settled.cues = step.outcomes, step.cues
        for player, outcome in step.told:
            if player in self.players and not self.players[player].skill:
                settled.private.append((player, announce(outcome)))
