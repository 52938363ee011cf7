"""Fixed point against floats and pygame, and dice against their definition."""

import hashlib
import math
import operator
from collections import Counter

import pygame
import pytest
from attrs import define
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.protocol.codec.game_codec import Codec
from gameod.space import Dice, Fixed, Rect, Vector2
from gameod.space.fixed import ONE

STEP = 1 / ONE
quick = settings(max_examples=50)
numbers = st.integers(-2000 * ONE, 2000 * ONE).map(Fixed.of_parts) | st.integers(-3, 3).map(Fixed)
vectors = st.builds(Vector2, numbers, numbers)
boxes = st.tuples(*[st.integers(-4, 4).map((2).__mul__)] * 2, *[st.sampled_from((2, 4, 8))] * 2)


def near(ours, theirs):
    ours, theirs = (ours.xy, tuple(theirs)) if isinstance(ours, Vector2) else (float(ours), theirs)
    return ours == pytest.approx(theirs, abs=0.51 * STEP, rel=1e-12)


@quick
@given(numbers, numbers)
def test_arithmetic_is_that_of_floats_to_half_a_step(a, b):
    x, y = float(a), float(b)
    for op in (operator.add, operator.sub, operator.mul, *[operator.truediv] * bool(b)):
        assert near(op(a, b), op(x, y))
        assert op(a, b) == op(a, y) == op(x, b)
    for op in (operator.lt, operator.le, operator.gt, operator.ge, operator.eq):
        assert op(a, b) == op(a, y) == op(x, b) == op(x, y)
    for op in (int, math.floor, math.ceil, abs, bool, hash):
        assert op(a) == op(x)
    assert not b or (a // b, a % b) == (x // y, x % y)
    assert near(abs(a).sqrt(), math.sqrt(abs(x))) and near(a**2, x**2)
    assert near(a * 0.98, x * 0.98) and -a * 0.98 == -(a * 0.98)
    assert a < math.inf and eval(repr(a)) == a


@quick
@given(vectors, vectors, numbers)
def test_vectors_agree_with_pygames(a, b, n):
    p, q, k = pygame.Vector2(a.xy), pygame.Vector2(b.xy), float(n)
    assert near(a + b, p + q) and near(a - b, p - q) and near(n * a, k * p)
    assert near(a.dot(b), p.dot(q)) and near(a.cross(b), p.cross(q))
    assert near(a.length(), p.length()) and near(a.distance_to(b), p.distance_to(q))
    assert near(a.lerp(b, 0.3), p.lerp(q, 0.3))
    assert near(a.move_towards(b, 5), p.move_towards(q, 5))
    turn = complex(*a.xy) * complex(math.cos(math.radians(k)), math.sin(math.radians(k)))
    assert near(a.rotate(n), (turn.real, turn.imag))
    assert near(a.as_polar()[1], p.as_polar()[1])
    assert float(a.angle_to(b)) == pytest.approx(p.angle_to(q), abs=1.01 * STEP)
    if b.length() > 0.01:
        assert near(b.normalize(), q.normalize()) and near(a.reflect(b), p.reflect(q.normalize()))
        assert near(b.clamp_magnitude(7), q.clamp_magnitude(7))


def test_right_angles_are_exact_and_nothing_has_no_direction():
    far = Vector2(10**9, 1)
    assert [far.rotate(90 * n) for n in (1, -2, 4)] == [Vector2(-1, 10**9), -far, far]
    assert Vector2().normalize() == Vector2() and far.reflect((0, 0)) == far


@quick
@given(boxes, boxes)
def test_rects_agree_with_pygames(one, other):
    (a, b), (p, q) = (Rect(*one), Rect(*other)), (pygame.Rect(one), pygame.Rect(other))
    for name in ("colliderect", "contains"):
        assert getattr(a, name)(b) == getattr(p, name)(q)
    for name in ("clamp", "clip", "union"):
        assert getattr(a, name)(b).xywh == tuple(getattr(p, name)(q))
    assert a.collidepoint(b.center) == p.collidepoint(q.center)
    assert a.collidelist([b, a]) == p.collidelist([q, p])
    assert a.inflate(4, 2).move(1, -3).xywh == tuple(p.inflate(4, 2).move(1, -3))
    assert a.inflate(1, 1).collidepoint(a.nearest(b.center))


@define
class World:
    dice: Dice
    speed: Fixed
    ball: Vector2
    walls: list[Rect]


@quick
@given(st.integers(), vectors)
def test_a_snapshot_keeps_shapes_and_the_throws_to_come(seed, ball):
    world, codec = World(Dice(seed), ball.x, ball, [Rect(*ball, 0.5, 2)]), Codec(World)
    world.dice.random()
    copy = codec.decode(codec.encode(world))
    assert copy == world
    assert copy.dice.sample(range(50), 9) == world.dice.sample(range(50), 9)


def test_dice_throw_a_keyed_hash_of_their_count():
    dice = Dice(1234567)
    key = hashlib.blake2b((1234567).to_bytes(8), digest_size=16, person=b"secret dice").digest()
    for count in range(3):
        digest = hashlib.blake2b(count.to_bytes(8), key=key, digest_size=8).digest()
        assert dice.randrange(2**64) == int.from_bytes(digest)


def test_dice_are_fair_and_keep_to_their_bounds():
    dice = Dice(1)

    def shuffled():
        dice.shuffle(items := [1, 2, 3])
        return tuple(items)

    for throw, faces in (
        (lambda: dice.randint(1, 6), 6),
        (lambda: dice.randrange(10, 0, -3), 4),
        (lambda: int(dice.random() * 5), 5),
        (lambda: math.floor(dice.uniform(1, -1)), 2),
        (lambda: tuple(dice.sample("abc", 2)), 6),
        (lambda: dice.choices("abc", [0.5, 0, 0.5])[0], 2),
        (shuffled, 6),
    ):
        counts = Counter(throw() for _ in range(300 * faces))
        assert len(counts) == faces and all(240 < count < 360 for count in counts.values())
    with pytest.raises(ValueError, match="cannot choose"):
        dice.randint(2, 1)
    with pytest.raises(TypeError):
        dice.sample({1, 2}, 1)
