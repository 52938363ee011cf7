"""State as people write it: what can be sent and copied, and how the rest is refused."""

from __future__ import annotations

import dataclasses
import enum
import random
import typing
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple, NewType

import attrs
import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.classes import Between
from gameod.net.message import Malformed, encode
from gameod.protocol.codec.fields import MAX_DEPTH, parts_of
from gameod.protocol.codec.game_codec import Codec, InputCodec, StateCodec, WrongType
from gameod.space import Dice, Fixed
from gameod.testing.checking.values import values
from gameod.versions.survey import layout

if typing.TYPE_CHECKING:
    from decimal import Decimal

Seat = NewType("Seat", int)


class Way(enum.Enum):
    UP = (0, -1)
    DOWN = (0, 1)


class Suit(enum.IntEnum):
    CUPS = 1
    COINS = 2


class Cell(NamedTuple):
    x: int
    y: int = 0


@dataclass(frozen=True)
class Card:
    suit: Suit
    rank: Literal[1, 2, "king"]


@attrs.define(kw_only=True)
class Ship:
    _fuel: float
    at: tuple[float, float]
    cargo: list[Card | Cell | None]


@dataclass
class Boss:
    rage: Annotated[float, Between(0, 1.5)]
    name: str = field(kw_only=True)
    cache: Decimal | None = field(init=False, default=None, compare=False)


@dataclass
class Tree:
    label: bytes
    left: Tree | None = None
    others: dict[Cell, Tree | Boss] = field(default_factory=dict)


@dataclass
class Everything:
    things: dict[Seat, Ship | Boss]
    tiles: dict[tuple[int, int], Way]
    piles: dict[Suit, deque[Card]]
    prices: dict[Card, Fixed]
    seen: set[tuple[str, Way]]
    groups: set[frozenset[int]]
    mixed: tuple[int | str | None, float | bool, Literal[True, "maybe"]]
    counts: Counter[str]
    grid: bytearray
    velocity: pygame.Vector2
    box: pygame.Rect | None
    tree: Tree
    dice: Dice


def holder(hint):
    return dataclasses.make_dataclass("Holder", [("it", hint)])


def changeable_parts(value):
    hashable = type(value).__hash__ is not None
    found = set() if hashable else {id(value)}
    return found.union(*map(changeable_parts, (parts_of("", value) or {}).values()))


@settings(max_examples=40)
@given(values(Everything))
def test_a_copy_and_a_decoded_snapshot_equal_the_original_and_share_nothing(value):
    codec = StateCodec(Everything, "world", public=False)
    data = codec.encode(value)
    for other in codec.decode(data), codec.copy(value):
        assert other == value
        assert codec.encode(other) == data
        assert not changeable_parts(other) & changeable_parts(value)


@given(values(Ship | Boss | Card))
def test_a_union_of_classes_is_a_type_of_its_own_in_any_order(action):
    assert Codec(Card | Boss | Ship).decode(Codec(Ship | Boss | Card).encode(action)) == action


@given(st.lists(st.tuples(st.integers(-9, 99), st.text(max_size=2))), st.randoms())
def test_equal_sets_have_equal_bytes(items, chance):
    codec = Codec(set[tuple[int, str]])
    assert codec.encode(set(items)) == codec.encode(set(chance.sample(items, len(items))))


@pytest.mark.parametrize("number", [0, 3, 3.0, -0.0, 2**60 + 1, 0.1, 5e-324, 1e308])
def test_a_float_field_comes_back_exactly_even_if_it_holds_an_int(number):
    codec = Codec(float)
    assert repr(codec.decode(codec.encode(number))) == repr(codec.copy(number)) == repr(number)


@pytest.mark.parametrize("number", [float("nan"), float("inf"), float("-inf")])
def test_a_float_that_is_not_finite_is_neither_written_nor_read(number):
    with pytest.raises(WrongType, match=r"world\.at\[1\] is .* not a finite number"):
        StateCodec(Ship, "world", public=False).encode(Ship(fuel=0, at=(0, number), cargo=[]))
    for codec in Codec(list[float]), InputCodec(list[float], "input"), Codec(pygame.Vector2):
        with pytest.raises(Malformed):
            codec.decode(encode([0.0, number]))


def test_a_players_float_can_cause_no_overflow():
    codec = InputCodec(list[float], "input")
    assert repr(codec.decode(encode([5e-324, 2, -0.5]))) == "[0.0, 2.0, -0.5]"
    for number in 1e300, 2**63:
        with pytest.raises(Malformed):
            codec.decode(encode([number]))


def test_a_copy_drops_what_a_snapshot_drops():
    boss = Boss(1, name="b")
    boss.cache = 5
    one, other = Codec(list[Boss]).copy([boss, boss])
    assert one is not other
    assert one.cache is None
    assert Codec(deque[int]).copy(deque([1], maxlen=2)).maxlen == 2
    assert Codec(Dice, public=True).copy(Dice(1)) == Codec(Dice, public=True).copy(Dice(2))


def test_nesting_has_a_limit_both_ways():
    codec, tree = StateCodec(Tree, "world", public=False), None
    for _ in range(MAX_DEPTH):
        tree = Tree(b"", tree)
    data = codec.encode(tree)
    assert codec.decode(data) == codec.copy(tree) == tree
    for work in codec.encode, codec.copy:
        with pytest.raises(WrongType, match="nested more than 50 deep"):
            work(Tree(b"", tree))
    for extra in 1, 100_000:
        with pytest.raises(Malformed):
            codec.decode(b"\x93\xc4\x00" * extra + data + b"\x90" * extra)
    tree.left = tree
    with pytest.raises(WrongType, match=r"world\.left holds what holds it"):
        codec.encode(tree)
    with pytest.raises(WrongType, match=r"world\.left\.label is the int 1"):
        codec.encode(Tree(b"", Tree(1)))


class BigBoss(Boss):
    pass


@pytest.mark.parametrize(
    ("hint", "value", "words"),
    [
        (list[Boss], [BigBoss(1, name="")], r"it\[0\] is the BigBoss .* names each subclass"),
        (Boss | Card, 4, "it is the int 4, but must be Boss or Card"),
        (Boss, Boss(2, name=""), r"it\.rage is 2, which is not in its Between"),
        (float, Fixed(1), "must be float: use float"),
        (Literal["a", "b"], "c", "none of 'a', 'b'"),
        (set[int], {1, "a"}, r"an item of world\.it is the str"),
        (dict[Cell, int], {(1, 2): 3}, "the key of .* must be Cell"),
        (Way, (0, 1), "must be Way"),
    ],
)
def test_a_wrong_value_is_refused_by_its_path(hint, value, words):
    cls = holder(hint)
    with pytest.raises(WrongType, match=words):
        StateCodec(cls, "world", public=False).encode(cls(value))


class Plain:
    pass


@pytest.mark.parametrize(
    ("hint", "words"),
    [
        (list, "say what it holds"),
        (typing.Any, "use int, float"),
        (defaultdict[int, int], "use int, float"),
        (list[Plain], "put @dataclass"),
        (random.Random, "Dice"),
        (pygame.Surface, "in the sketch"),
        (set[Boss], "only what never changes"),
        (list[int] | list[str], "two kinds of list"),
        ("Missing", "name 'Missing' is not defined"),
    ],
)
def test_a_type_that_cannot_be_sent_is_refused_by_the_name_of_its_field(hint, words):
    with pytest.raises(TypeError, match=rf"Holder\.it .*{words}"):
        Codec(holder(hint))


def test_versions_tell_the_new_kinds_of_type_apart():
    hints = set[int], list[int], float, Literal[1], Literal[2], Tree, Boss | Card, Everything
    assert len(set(map(layout, hints))) == len(hints)
    assert layout(Boss | Card) == layout(Card | Boss)
