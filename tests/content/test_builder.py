"""Packs made by programs."""

import numpy as np
import pytest

from gameod.content.codecs.unit import Kind
from gameod.content.pack import builder as module
from gameod.content.pack.builder import PackBuilder
from gameod.content.pack.scene import Part
from tests.content.samples import PYRAMID, sprite


@pytest.fixture
def builder():
    return PackBuilder()


@pytest.fixture
def pyramid(builder):
    return builder.model([Part(builder.mesh(PYRAMID))])


def test_equal_inputs_are_encoded_once_and_unused_ones_left_out(builder, pyramid, monkeypatch):
    first = builder.texture(sprite(8, 16))
    assert builder.texture(sprite(8, 16).reshape(16, 8, 4)) != first
    monkeypatch.setattr(module, "encode_texture", None)
    builder.name("a", first)
    builder.name("b", builder.texture(sprite(8, 16)))
    assert [unit.kind for unit in builder.build().units.values()] == [Kind.TEXTURE]


def test_metres_become_centimetres_and_the_scope_grows_with_size(builder, pyramid):
    small = builder.place(pyramid, np.array([1.5, 2]), turn=-90)
    large = builder.place(pyramid, (0, 0, 3), scale=np.float64(10))
    assert (small.at, small.turn, large.at) == ((150, 200, 0), 270, (0, 0, 300))
    assert 300 <= small.radius <= 400
    assert large.scope == pytest.approx(10 * small.scope, rel=0.01)
    assert builder.build().scene.things == (small, large)


def test_bounds_follow_the_up_axis_and_the_copies(builder, pyramid):
    assert builder.bounds(pyramid).tolist() == [[-2, -1, 0], [2, 1, 3]]
    moved = (2, 0, 0, 10, 0, 1, 0, 5, 0, 0, 1, 0.5)
    model = builder.model([Part(builder.mesh(PYRAMID), copies=(moved,))], y_up=False)
    assert builder.bounds(model).tolist() == [[8, 5, -1.5], [12, 8, 2.5]]
    assert builder.bounds(builder.standing(model)).tolist() == [[-2, -1.5, 0], [2, 1.5, 4]]
    model = builder.model([Part(builder.mesh(PYRAMID), copies=(moved,))])
    assert builder.bounds(builder.standing(model)).tolist() == [[-2, -2, 0], [2, 2, 3]]


def test_a_path_is_followed_in_seconds(builder, pyramid):
    thing = builder.place(pyramid, path=[(0, (10, 0), 0), (2, (20, 0, 4), 90)])
    assert thing.place(1) == (15, 0, 2, 45)


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda b, m: b.place(m, (1e6, 0)), "100 km"),
        (lambda b, m: b.place(m, scale=0), "scale|limits"),
        (lambda b, m: b.place(m, path=[(1, (0, 0), 0)]), "rise from 0"),
        (lambda b, m: b.place(b.file(b"")), "another kind"),
        (lambda b, m: b.model([Part(m)]), "another kind"),
        (lambda b, m: b.model([]), "limits"),
        (lambda b, m: b.name("../a", m), "relative path"),
        (lambda b, m: [b.name("\xe9", m), b.name("e\u0301", b.file(b""))], "two things"),
        (lambda b, m: b.preload("a"), "nothing has the name"),
        (lambda b, m: [b.name(str(n), m, preload=True) for n in range(65)], "at most 64"),
    ],
)
def test_a_mistake_is_refused_where_it_is_made(builder, pyramid, misuse, cause):
    with pytest.raises(ValueError, match=cause):
        misuse(builder, pyramid)


@pytest.mark.parametrize(
    ("fields", "blended", "cutoff"),
    [({}, False, 0), ({"texture": bytes(16)}, False, 0.5), ({"colour": 0xFFFFFF80}, True, 0)],
)
def test_without_an_alpha_mode_only_a_texture_cuts_and_only_a_colour_blends(
    fields, blended, cutoff
):
    part = Part(bytes(16), **fields)
    assert (part.blended, part.cutoff) == (blended, cutoff)
