"""The settled timeline: seats, bodies and the game's step, the same on every mirror."""

import functools
import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from attrs import define, evolve

from gameod.game import TICK_RATE, AnyGame, Player, Simulation, Step
from gameod.net.message import encode
from gameod.protocol.codec.game_codec import Codec, GameCodecs
from gameod.protocol.events import (
    Act,
    AdminEvent,
    Affected,
    Event,
    Halt,
    Join,
    Leave,
    Member,
    Move,
    Present,
    Ready,
    Release,
    Reseat,
    Say,
    Verb,
)
from gameod.protocol.inputs.actions import OnceCodec
from gameod.protocol.mirror_player import Said
from gameod.protocol.names import OPERATOR
from gameod.protocol.outcomes import announce
from gameod.protocol.secrets import public_scores
from gameod.server.events.event_log import EventLog
from gameod.server.simulation.admin_state import MAX_ABSENT, Absence, AdminState
from gameod.server.simulation.bodies import Leaping, Stepping
from gameod.server.simulation.item_cache import ItemCache
from gameod.server.simulation.scoreboard import EMPTY, STOPPED, Scoreboard
from gameod.server.simulation.seat import Seat
from gameod.server.simulation.settled_tick import SettledTick
from gameod.space.scenery import Scenery

HOMELESS_TICKS = 5 * TICK_RATE
"""How long the seat of a lost mirror's player is kept."""


@define
class _State:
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


_STATE = Codec(_State)


class SettledTimeline:
    """Never rolled back. It changes only in `step`, and by nothing but the events."""

    def __init__(self, game: AnyGame, codecs: GameCodecs, world: Any) -> None:
        self._game, self._codecs = game, codecs
        self._read_rules = functools.lru_cache(1)(codecs.rules.decode)
        self._action_codec = OnceCodec(game, "action")
        self._effect_codec = OnceCodec(game, "effect")
        self._away_ticks = game.away_seconds * TICK_RATE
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
        self.seats: dict[int, Seat] = {}
        self.players: dict[int, Player] = {}
        self.away: dict[int, Player] = {}
        """Those who have left `players` and are awaited."""
        self.bodies = Leaping(game.advance) if game.leaps else Stepping(game.advance)
        self.by_token: dict[bytes, int] = {}
        self.admin_state = AdminState()
        self.scoreboard = Scoreboard()
        self._next_player = 1
        self._waiting: set[int] = set()
        """Includes every seat that rests or has no home."""

    @classmethod
    def start(cls, game: AnyGame, codecs: GameCodecs, rules: Any, seed: int) -> "SettledTimeline":
        self = cls(game, codecs, world=None)
        self._start(rules, seed)
        return self

    def _start(self, rules: Any, seed: int) -> None:
        start: Callable[..., Any] = self._game.start
        self.scenery.clear()
        if "scenery" in inspect.signature(start).parameters:
            start = functools.partial(start, scenery=self.scenery)
        self.world = start(rules, seed)

    def snapshot(self) -> bytes:
        codecs = self._codecs
        bodies = {player: codecs.body.encode(body) for player, body in self.bodies.items()}
        scenery = self.item_cache.encode(self.scenery, self.scenery, codecs.item)
        state = _State(
            tick=self.tick,
            next_player=self._next_player,
            seats=self.seats,
            players=self.players,
            bodies=bodies,
            world=codecs.world.encode(self.world),
            scenery=scenery,
            admin_state=self.admin_state,
            scoreboard=self.scoreboard,
            wake_at=self.wake_at,
        )
        return _STATE.encode(state)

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
        state = _STATE.decode(snapshot)
        self = cls(game, codecs, codecs.world.decode(state.world))
        self.tick, self._next_player = state.tick, state.next_player
        self.seats, self.players, self.admin_state = state.seats, state.players, state.admin_state
        self.scoreboard, self.wake_at = state.scoreboard, state.wake_at
        absent = self.admin_state.absent.items()
        self.away.update((number, each.player) for number, each in absent if each.player.away)
        self.by_token = {seat.token: player for player, seat in self.seats.items()}
        self.bodies.update((p, codecs.body.decode(body)) for p, body in state.bodies.items())
        self._waiting = set(self.seats)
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
        for player, seat in self.seats.items():
            seat.visit = seat.acted = 0
            seat.effects.clear()
            seat.choices = b""  # their class may have been edited
            self._rehome(player, None, SettledTick())
        self.admin_state.rules = None
        self.wake_at = 0

    def admits(self, join: Join) -> bool:
        """Whether the roster lets in a client that has no seat."""
        return self.admin_state.admits(join, self._id_for(join))

    def has_seat_for(self, join: Join) -> bool:
        """Whether a client that has no seat may have one, if only in place of a predecessor."""
        player = self.admin_state.number_of(self._id_for(join))
        if player in self.seats:
            return True
        return len(self.seats) + len(self.reserved - {player}) < join.limit and self.admits(join)

    @property
    def reserved(self) -> set[int]:
        """Those who are away, and for whom a seat is kept."""
        return {player for player in self.away if self.admin_state.absent[player].reserved}

    def _id_for(self, join: Join) -> str:
        """Each further client of one key and name is a player of its own, if the others answer."""
        for absence in self.admin_state.absent.values():
            if absence.occupant.token == join.token:
                return absence.occupant.id
        id, copy = join.id, 1
        while seat := self.seats.get(self.admin_state.number_of(id) or 0):
            if seat.home is None or seat.answered < join.since:
                break
            copy += 1
            id = f"{join.id}-{copy}"
        return id

    def step(self, event_logs: Mapping[Member, EventLog]) -> SettledTick:
        """Settle the next tick, which every log must have reached. They are in name order."""
        self.tick = tick = self.tick + 1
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
        self._review_waiting(step, settled)
        self._stop_awaiting(settled)
        if tick >= self.wake_at or others or settled.moves or settled.players:
            self._step_game(step, settled)
        self._finish(step, settled)
        for result in settled.results:
            self.admin_state.end_match(result)
        for line in settled.team_chat:
            self._say_to_team(line, settled)
        return settled

    def _review_waiting(self, step: Step[Any], settled: SettledTick) -> None:
        for player in sorted(self._waiting):
            seat = self.seats.get(player)
            if seat is None or (seat.home and not seat.resting):
                self._waiting.remove(player)
            elif seat.home is None and self._given_up(player):
                self._lose(player, step, settled)
            if player in self.seats and self.seats[player].resting:
                step.resting.add(player)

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
        self._game.step(self.world, step)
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
            self.bodies[player] = game.body_type(0, game.command_type())
            self.seats[player].born = self.tick
            settled.placed.add(player)
        step.inputs = {player: self.bodies[player].input for player in sorted(self.players)}
        step.left = {player: body.input for player, body in step.left.items()}
        step.bodies, step.before = {}, {}

    def _is_kicked(self, player: int) -> bool:
        return self.admin_state.kick_of(self.seats[player].token, self.tick) is not None

    def _given_up(self, player: int) -> bool:
        patience = self._away_ticks if self.players[player].away else HOMELESS_TICKS
        return self._is_kicked(player) or self.tick - self.seats[player].homed > patience

    def _current(self, move: Move | Affected) -> bool:
        """An epoch has one home, so this also checks who wrote the event."""
        return move.player in self.bodies and self.seats[move.player].epoch == move.epoch

    def _move(self, move: Move, step: Step[Any], settled: SettledTick) -> None:
        if self._current(move):
            settled.moves.append(move)
            step.before[move.player] = self.bodies[move.player]
            self.bodies[move.player] = self._codecs.body.decode(move.state)
            self.seats[move.player].resting = False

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
            case Join():
                self._join(member, event, step, settled)
            case Halt():
                self._halt(member, settled)
            case Reseat():
                self._reseat(member, event.survivors, settled)
            case AdminEvent():
                self._apply_admin(event, step, settled)
            case _ if event.player in self.seats and self.seats[event.player].home == member:
                self._apply_from_home(member, event, step, settled)

    def _apply_from_home(
        self, member: Member, event: Event, step: Step[Any], settled: SettledTick
    ) -> None:
        match event:
            case Leave() if self.seats[event.player].heir:  # the player has only moved
                self._release(member, Release(event.tick, event.player), settled)
            case Leave() if event.away:
                self._lose(event.player, step, settled)
            case Leave():
                self._leave(event.player, step, settled, awaited=self._is_kicked(event.player))
            case Present():
                seat = self.seats[event.player]
                seat.answered = max(seat.answered, event.doubted)
            case Release():
                self._release(member, event, settled)
            case Act():
                self._act(event, step)
            case Ready():
                self.players[event.player] = evolve(self.players[event.player], ready=event.ready)
                settled.players.add(event.player)
            case Say():
                self._say(event, settled)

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

    def _join(self, member: Member, join: Join, step: Step[Any], settled: SettledTick) -> None:
        """One that has no effect yet is sent again by its mirror."""
        if (player := self.by_token.get(join.token)) is not None:
            if join.visit >= self.seats[player].visit:
                self._visit(player, member, join, settled)
        elif self.has_seat_for(join):
            id = self._id_for(join)
            player = self.admin_state.number_of(id)
            if player is None:
                self._seat(self._next_player, id, member, join, step, settled)
                self._next_player += 1
            elif player not in self.seats:
                if self.admin_state.absent[player].since < self.tick:  # the game sees them go
                    self._seat(player, id, member, join, step, settled)
            elif (seat := self.seats[player]).home is None:
                self._change_client(player, join.token)
                self._visit(player, member, join, settled)
            else:
                seat.doubted = max(seat.doubted, join.since)

    def _visit(self, player: int, member: Member, join: Join, settled: SettledTick) -> None:
        seat = self.seats[player]
        seat.visit = join.visit
        seat.heir = None if seat.home == member else member
        self.admin_state.occupants[player].address = join.address
        settled.players.add(player)
        if seat.home is None:
            self.players[player] = evolve(self.players[player], away=False)
            self._rehome(player, member, settled)

    def _change_client(self, player: int, token: bytes) -> None:
        """The new client numbers its actions and inputs afresh."""
        seat = self.seats[player]
        self.by_token[token] = self.by_token.pop(seat.token)
        seat.token = self.admin_state.occupants[player].token = token
        seat.joined, seat.answered, seat.acted = self.tick, self.tick, 0
        self._release_input(player)

    def _release_input(self, player: int) -> None:
        if isinstance(self._game, Simulation) and player in self.bodies:
            self.bodies[player] = self._game.body_type(0, self._game.command_type())

    def _seat(
        self,
        player: int,
        id: str,
        member: Member,
        join: Join,
        step: Step[Any],
        settled: SettledTick,
    ) -> None:
        seat = Seat(join.token, join.visit, member, joined=self.tick, answered=self.tick)
        seat.choices, ready = join.choices, join.ready
        if absence := self.admin_state.absent.get(player):
            seat.epoch = absence.epoch + 1
            if absence.occupant.token == join.token and absence.joined:
                seat.joined, seat.acted = absence.joined, absence.acted
            ready = ready or (absence.player.away and absence.player.ready)
            self.away.pop(player, None)
            self.scoreboard.departed.pop(player, None)
        name = self.admin_state.seat(player, join, id)
        self.seats[player] = seat
        self.players[player] = Player(name, join.colour, join.skill, ready, id=id or name)
        self.by_token[join.token] = player
        step.joined.append(player)
        settled.players.add(player)

    def _lose(self, player: int, step: Step[Any], settled: SettledTick) -> None:
        """The seat has no client, and nobody said goodbye."""
        who = self.players[player]
        if who.away or who.skill:
            self._leave(player, step, settled, awaited=False)
        elif self._game.keeps_away and not self._is_kicked(player):
            self.players[player] = evolve(who, away=True)
            self._release_input(player)
            self._rehome(player, None, settled)
            settled.players.add(player)
        else:
            self._leave(player, step, settled, awaited=True)

    def _leave(self, player: int, step: Step[Any], settled: SettledTick, awaited: bool) -> None:
        away = awaited and not self._game.keeps_away and self._away_ticks > 0
        reserved = away and not self._is_kicked(player)
        seat, leaver = self.seats.pop(player), evolve(self.players.pop(player), away=away)
        del self.by_token[seat.token]
        occupant = self.admin_state.occupants.pop(player)
        if occupant.id:
            absence = Absence(leaver, occupant, self.tick, seat.epoch, reserved)
            absence.joined, absence.acted = seat.joined, seat.acted
            self.admin_state.absent[player] = absence
            self.admin_state.forget(keep=MAX_ABSENT)
            if away:
                self.away[player] = leaver
        if player in step.joined:  # a world that is new in this tick never had them
            step.joined.remove(player)
            self.bodies.pop(player, None)
            settled.placed.add(player)
        self.scoreboard.depart(player, leaver)
        if not leaver.skill:
            self._end_if_empty(settled)
        settled.players.add(player)
        if player in self.bodies:
            step.left[player] = self.bodies.pop(player)
            settled.placed.add(player)

    def _stop_awaiting(self, settled: SettledTick) -> None:
        absent = self.admin_state.absent
        for player in [p for p in self.away if self.tick - absent[p].since >= self._away_ticks]:
            absent[player].player = evolve(self.away.pop(player), away=False)
            absent[player].reserved = False
            settled.players.add(player)
            self._end_if_empty(settled)

    def _end_if_empty(self, settled: SettledTick) -> None:
        if not self.away and all(player.skill for player in self.players.values()):
            settled.results += self.scoreboard.end(EMPTY, self.tick, self.players)

    def _halt(self, lost: Member, settled: SettledTick) -> None:
        for player, seat in self.seats.items():
            if seat.heir == lost:
                seat.heir = None
            if seat.home == lost:
                seat.orphaned = True
                self._rest(player, settled)

    def _reseat(self, lost: Member, survivors: list[Member], settled: SettledTick) -> None:
        """A bot goes to some survivor. A person's seat waits for the mirror that they turn to."""
        for player, seat in self.seats.items():
            if seat.home == lost:
                spare = survivors[player % len(survivors)] if self.players[player].skill else None
                self._rehome(player, seat.heir or spare, settled)

    def _release(self, member: Member, release: Release, settled: SettledTick) -> None:
        """A player's own move neither begins a rest nor prolongs one: the body goes on moving."""
        seat = self.seats[release.player]
        home = seat.heir or member
        if release.rest:
            self._rehome(release.player, home, settled)
            return
        seat.home, seat.heir = home, None
        seat.epoch += 1
        seat.resting = seat.resting and self.tick < seat.wake_by
        settled.placed.add(release.player)

    def _rehome(self, player: int, home: Member | None, settled: SettledTick) -> None:
        seat = self.seats[player]
        seat.home, seat.heir, seat.homed = home, None, self.tick
        seat.orphaned = home is None
        self._rest(player, settled)

    def _rest(self, player: int, settled: SettledTick) -> None:
        seat = self.seats[player]
        if not seat.resting:
            seat.since = self.tick
        seat.epoch += 1
        seat.resting = True
        self._waiting.add(player)
        settled.placed.add(player)

    def _finish(self, step: Step[Any], settled: SettledTick) -> None:
        bodies = self.bodies
        bodies.move_on(step.resting)
        for player, body in step.placed.items():
            if seat := self.seats.get(player):
                seat.epoch += 1
                seat.born, seat.since = self.tick, self.tick + 1
                seat.resting = seat.orphaned
                seat.effects.clear()
                self._waiting.add(player)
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
