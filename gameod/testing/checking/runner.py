"""Plays a story as its homes would, and checks each call of the game on the way."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from random import Random
from typing import Any, NamedTuple

from gameod import classes
from gameod.game import AnyGame, Outcome
from gameod.net.message import Malformed
from gameod.protocol.codec.fields import MAX_INPUT_FLOAT, MIN_INPUT_FLOAT
from gameod.protocol.codec.game_codec import Codec, WrongType
from gameod.protocol.codec.limits import (
    MAX_BODY_BYTES,
    MAX_COMMAND_BYTES,
    MAX_STATE_BYTES,
    MAX_WORLD_BYTES,
    too_large,
)
from gameod.protocol.events import Affected, Event, Join, Leave, Member, Move, Range, Ready
from gameod.protocol.inputs.actions import OnceCodec, think
from gameod.protocol.secrets import has_secrets
from gameod.server.events.event_log import EventLog
from gameod.server.simulation.views import ViewerState, Views
from gameod.testing.backlog import Backlog
from gameod.testing.checking.hooks import check_viewers
from gameod.testing.checking.states import difference, place_of
from gameod.testing.checking.story import EDGES, MIRRORS, Fault, Story, Visitor

ADVANCES = (1, 1), (0, 3), (2, 5), (31, 60)
SAMPLE_TICKS = 17
_EDGES: dict[type, tuple[float, ...]] = {
    int: EDGES,
    float: (-MAX_INPUT_FLOAT, MIN_INPUT_FLOAT, MAX_INPUT_FLOAT),
}
LIMITS = {"body": MAX_BODY_BYTES, "command": MAX_COMMAND_BYTES, "world": MAX_WORLD_BYTES}


class Shared(NamedTuple):
    """What every mirror must hold alike after one tick."""

    world: bytes
    scenery: dict[int, Any]
    """The items that changed."""


class Ending(NamedTuple):
    """What a story came to, for comparing one way of settling it with another."""

    outcomes: list[Outcome]
    states: list[Shared]


class Runner(Backlog):
    def __init__(self, game: AnyGame, rules: Any, story: Story) -> None:
        super().__init__(game, rules, range(len(MIRRORS)), story.seed)
        self._story, self._random = story, Random(story.seed)
        self._provoked: set[int] = set()
        self._effect_codec = OnceCodec(game, "effect")
        self._views = Views(game, self._codecs, self._original.timeline)
        self.tick = 0
        self.doing = ""
        """The call of the game that is under way, if it has a command."""

    @property
    def streams(self) -> dict[Member, EventLog]:
        return self._original.streams

    def perform(self, ticks: int) -> None:
        original, world = self._original, self._codecs.world
        for self.tick in range(1, ticks + 1):
            nearby = original.live.nearby
            nearby._move_on(self.tick)
            events: dict[Member, list[Event]] = {member: [] for member in self._members}
            before = self._sent("world", world, nearby.world, self.tick % SAMPLE_TICKS == 1)
            for number, visitor in enumerate(self._story.visitors, 1):
                home = self._members[MIRRORS.index(visitor.mirror)]
                events[home] += self._events(number, visitor)
            if world.encode(nearby.world) != before:
                change = difference("world", world.decode(before), nearby.world)
                raise Fault(
                    self.tick, f"control or think changed the world, which only step may: {change}"
                )
            for member, own in events.items():
                original.merge(member, Range(self.tick - 1, self.tick, own))
            original.settle(self._story.delay)
            if self.tick % SAMPLE_TICKS == 2:
                check_viewers(self._game, self._codecs, original.timeline)
        original.settle()
        self._check_size("the match's state", len(original.timeline.snapshot()), MAX_STATE_BYTES)

    def _check_size(self, what: str, size: int, limit: int) -> None:
        if size > limit:
            raise Fault(self.tick, f"{too_large(what, size, limit)}\n{self.doing}".strip())

    def ending(self, ranges: list[tuple[Member, Range]]) -> Ending:
        """What a mirror settles from these ranges."""
        receiver = self._timelines()
        for member, piece in ranges:
            receiver.streams[member].merge(piece)
        timeline, ending = receiver.timeline, Ending([], [])
        while timeline.tick < self._original.timeline.tick:
            ending.outcomes.extend(timeline.step(receiver.streams).outcomes)
            scenery = timeline.scenery
            changed = {key: scenery.get(key) for key in scenery._take_changes()}
            ending.states.append(Shared(self._codecs.world.encode(timeline.world), changed))
        return ending

    def _events(self, number: int, visitor: Visitor) -> Iterator[Event]:
        tick, token, timeline = self.tick, number.to_bytes(2), self._original.timeline
        if tick == visitor.joins:
            yield Join(tick, token, 0, f"p{number}", number, visitor.skill, True, 1000)
        if (player := timeline.by_token.get(token)) is None:
            return
        if visitor.stays and tick >= visitor.joins + visitor.stays:
            yield Leave(tick, player)
            return
        if not timeline.players[player].ready:
            yield Ready(tick, player, True)
        command, actions = self._wishes(player, visitor)
        for action in actions:
            self.doing = f"check_action was given {action}, as any may come from the network"
            event = self._act(player, action)
            self.doing = ""
            yield event
        yield from self._move(player, visitor, command)

    def _wishes(self, player: int, visitor: Visitor) -> tuple[Any, list[Any]]:
        """A visitor's command in this tick, or None, and its actions."""
        game, nearby = self._game, self._original.live.nearby
        if not visitor.skill:
            action = visitor.action(self.tick)
            return visitor.command(self.tick), [] if action is None else [action]
        if (self.tick + player) % game.think_ticks:
            return None, []
        if has_secrets(game):
            nearby = ViewerState(self._views, player).nearby(nearby)
        waiting = self._unsettled_actions(player)
        bot, command = think(game, nearby, player, visitor.skill, self._random, waiting)
        if command is not None:
            self._sent("command", self._codecs.command, command)
        return command, bot.actions

    def _move(self, player: int, visitor: Visitor, command: Any) -> list[Event]:
        if not (track := self._original.live.nearby.tracks.get(player)):
            return []
        before = after = track.at(self.tick)
        if (self.tick - visitor.joins) % SAMPLE_TICKS == 1 + self._story.delay:
            self._check_body(before)
        effects = self._effects.take(player, self._original.timeline.seats[player])
        for effect in effects:
            after = self._affect(after, self._effect_codec.decode(effect))
        if command is not None:
            after = self._control(after, command)
        if after == before and not effects:
            return []
        if command is not None and player not in self._provoked:
            self._provoked.add(player)
            for extreme in self._extremes(command):
                self._control(self._control(before, extreme), extreme)
        if self.tick - visitor.joins < 2 * SAMPLE_TICKS:
            self._check_body(after)
        critical = bool(effects) or self._game.critical(before, after)
        move = Move(self.tick, player, track.epoch, self._codecs.body.encode(after), critical)
        if effects:
            return [move, Affected(self.tick, player, track.epoch, len(effects))]
        return [move]

    def _affect(self, body: Any, effect: Any) -> Any:
        self.doing = f"affect was given {effect}"
        with self._unchanged(body, "affect"):
            after = self._game.affect(body, effect)
        self._sent("body", self._codecs.body, after)
        self.doing = ""
        return after

    def _extremes(self, command: Any) -> Iterator[Any]:
        """The command with each of its numbers in turn at each edge, where that would be let in."""
        codec = self._codecs.command
        fields = classes.values_of(command) if classes.is_record(type(command)) else {}
        for name, value in fields.items():
            for edge in _EDGES.get(type(value), ()):
                with suppress(ValueError, WrongType):
                    changed = classes.build(type(command), {**fields, name: edge})
                    yield codec.decode(codec.encode(changed))

    def _control(self, body: Any, command: Any) -> Any:
        game, codec = self._game, self._codecs.body
        with self._unchanged(body, "control"):
            self.doing = f"control was given {command}, and any command may come from the network"
            after = game.control(body, command, self._original.live.nearby)
        if after is not None and after != body:
            self._sent("body", codec, after)
            self._sent("body", codec, game.advance(after, 2))
        self.doing = ""
        return body if after is None else after

    def _check_body(self, body: Any) -> None:
        advance = self._game.advance
        self._game.pose(body)
        with self._unchanged(body, "advance"):
            advance(body, 1)
        for first, second in ADVANCES:
            twice, once = advance(advance(body, first), second), advance(body, first + second)
            if change := difference("body", twice, once):
                raise Fault(
                    self.tick,
                    f"advance, at {place_of(advance)}, gives one body for {first} and then "
                    f"{second} ticks, and another for {first + second}: {change}, from {body}",
                )

    @contextmanager
    def _unchanged(self, body: Any, method: str) -> Iterator[None]:
        codec = self._codecs.body
        before = self._sent("body", codec, body)
        yield
        if change := difference("body", codec.decode(before), body):
            where = place_of(getattr(self._game, method))
            raise Fault(
                self.tick, f"{method}, at {where}, must return a new body, not change it: {change}"
            )

    def _sent(self, name: str, codec: Codec[Any], value: Any, check: bool = True) -> bytes:
        """The encoding of a value, which must come back from it as it was."""
        try:
            data = codec.encode(value)
            back = codec.decode(data) if check else value
        except WrongType as error:
            raise Unsendable(self.tick, str(error)) from None
        except Malformed as error:
            raise Unsendable(self.tick, f"the {name} {value!r}: {error}") from None
        self._check_size(f"the {name}", len(data), LIMITS[name])
        if name != "command" and back != value and (change := difference(name, value, back)):
            raise Fault(self.tick, f"the {name} does not come back from a snapshot: {change}")
        return data


class Unsendable(Fault):
    """A field holds what its annotation does not allow."""
