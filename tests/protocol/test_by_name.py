"""State read by the names of its fields, after its classes have been edited."""

import enum
from collections import Counter, deque
from dataclasses import dataclass, field, make_dataclass
from typing import Annotated, Literal, NamedTuple

import msgspec
import pytest
from attrs import frozen
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.protocol.codec.by_name import Converter, Unconvertible, by_name
from gameod.protocol.codec.game_codec import Codec
from gameod.space import Dice, Fixed, Rect, Vector2


class Suit(enum.Enum):
    HEARTS = 1
    SPADES = 2


class Cell(NamedTuple):
    x: int
    y: int


@frozen
class Coin:
    _worth: int


@dataclass
class Bomb:
    worth: int
    inside: "Bomb | None" = None


@dataclass
class World:
    things: list[Coin | Bomb | None]
    tiles: dict[Cell, Suit]
    seen: frozenset[tuple[int, str]]
    trail: deque[float]
    counts: Counter[str]
    either: int | float | str | bool
    mode: Literal["easy", "hard"]
    blob: bytearray
    speed: Fixed
    at: Vector2
    box: Rect
    dice: Dice


INTS = st.integers(-(2**40), 2**40)
FLOATS = st.floats(allow_nan=False, allow_infinity=False)
FIXED = st.builds(Fixed.of_parts, INTS)
BOMBS = st.builds(Bomb, INTS, st.none() | st.builds(Bomb, INTS, st.none()))
WORLDS = st.builds(
    World,
    things=st.lists(st.none() | st.builds(Coin, INTS) | BOMBS, max_size=4),
    tiles=st.dictionaries(st.builds(Cell, INTS, INTS), st.sampled_from(Suit), max_size=3),
    seen=st.frozensets(st.tuples(INTS, st.sampled_from("abc")), max_size=3),
    trail=st.builds(deque, st.lists(FLOATS | INTS, max_size=3), st.none() | st.just(5)),
    counts=st.builds(Counter, st.lists(st.sampled_from("abc"), max_size=4)),
    either=INTS | FLOATS | st.sampled_from("abc") | st.booleans(),
    mode=st.sampled_from(["easy", "hard"]),
    blob=st.builds(bytearray, st.binary(max_size=3)),
    speed=FIXED,
    at=st.builds(Vector2, FIXED, FIXED),
    box=st.builds(Rect, FIXED, FIXED, FIXED, FIXED),
    dice=st.builds(Dice, st.integers(0, 99)),
)


def stored(value):
    return msgspec.msgpack.decode(msgspec.msgpack.encode(by_name(value)))


def record(name, /, **fields):
    """Each field is a type, or a type and its default."""
    specs = [
        (key, kind[0], field(default=kind[1])) if isinstance(kind, tuple) else (key, kind)
        for key, kind in fields.items()
    ]
    return make_dataclass(name, specs)


@settings(max_examples=50, derandomize=True)
@given(WORLDS)
def test_unchanged_classes_get_the_same_bytes_back(world):
    codec = Codec(World)
    again = Converter().convert(stored(world), World, "world")
    assert codec.encode(again) == codec.encode(world)


def test_fields_may_be_added_dropped_and_reordered():
    old = record("Hero", x=int, mana=int, name=str)(3, 9, "ada")
    new = record("Hero", name=str, x=float, lives=(int, 5))
    assert Converter().convert(stored([old]), list[new], "heroes") == [new("ada", 3, 5)]


def test_a_new_field_takes_the_value_that_a_fresh_world_has():
    old = record("World", score=int)(7)
    new = record("World", score=int, coins=(tuple[int, ...], ()))
    converted = Converter().convert(stored(old), new, "world", fresh=new(0, (1, 2)))
    assert converted == new(7, (1, 2))


def test_an_enum_goes_by_name_and_a_union_by_class():
    renumbered = enum.Enum("Suit", "CLUBS SPADES HEARTS")
    assert Converter().convert(stored(Suit.HEARTS), renumbered, "suit") is renumbered.HEARTS
    apple = record("Apple", worth=int)
    assert Converter().convert(stored(Bomb(2)), apple | Bomb, "thing") == Bomb(2)


@pytest.mark.parametrize(
    ("fields", "message", "forgiven"),
    [
        ({"x": (str, "?")}, r"hero\.x has another type now", ("?",)),
        ({"x": (Annotated[int, range(5)], 0)}, r"hero\.x is 7, which is not in its range", (0,)),
        ({"x": int, "y": int}, r"hero\.y is new", (7, 0)),
    ],
)
def test_what_does_not_fit_is_refused_by_name_unless_forgiven(fields, message, forgiven):
    old, new = stored(record("Hero", x=int)(7)), record("Hero", **fields)
    with pytest.raises(Unconvertible, match=message):
        Converter().convert(old, new, "hero")
    converter = Converter(forgiving=True)
    assert converter.convert(old, new, "hero") == new(*forgiven)
    assert len(converter.losses) == 1


def test_an_item_of_a_class_that_is_gone_does_not_become_another():
    apple = record("Apple", worth=int)
    converter = Converter(forgiving=True)
    assert converter.convert(stored([Bomb(1), Coin(2)]), list[Coin | apple], "things") == [Coin(2)]
    assert list(converter.losses) == ["things[] has another type now"]
