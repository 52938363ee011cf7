"""Deformable NURBS, checked against scipy's B-splines."""

import contextlib
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import BSpline

from gameod.content.codecs.nurbs import NurbsDecoder, Surface, Track, encode_nurbs, waving_flag
from gameod.net.message import Malformed
from tests.content.samples import damaged

FLAG = encode_nurbs(waving_flag())
SQUARE = [[(0, 0, 1), (0, 1, 1)], [(0, 0, 0), (0, 1, 0)]]


def evaluate(surface, seconds, uv):
    points = surface.points.copy()
    for track in surface.tracks:
        offset = [np.interp(seconds * 1000 % track.ms[-1], track.ms, a) for a in track.offsets.T]
        for point in track.points:
            points[point] += offset
    down, along = (
        BSpline.design_matrix((k[p] + t * (k[-p - 1] - k[p])).clip(k[p], k[-p - 1]), k, p).toarray()
        for k, p, t in zip(surface.knots, surface.degrees, uv.T[::-1], strict=True)
    )
    weighted = np.einsum("si,sj,ij->sij", down, along, surface.weights)
    return np.einsum("sij,ijc->sc", weighted, points) / weighted.sum((1, 2))[:, None]


def decode(bodies):
    decoder = NurbsDecoder(bodies[0])
    for body in bodies[1:]:
        decoder.refine(body)
    return decoder


@st.composite
def surfaces(draw):
    random = np.random.default_rng(draw(st.integers(0, 999)))
    shape = draw(st.integers(2, 7)), draw(st.integers(2, 7))
    degrees = [draw(st.integers(1, min(side - 1, 5))) for side in shape]
    uneven = [np.sort(random.random(n + p + 1)) for n, p in zip(shape, degrees, strict=True)]
    tracks = [
        Track(random.integers(0, shape, (3, 2)), [0, *ends], random.normal(size=(len(ends) + 1, 3)))
        for ends in draw(st.lists(st.sampled_from([[1], [700], [50, 900, 1300]]), max_size=3))
    ]
    weights = random.uniform(0.2, 5, shape) if draw(st.booleans()) else None
    knots = uneven if draw(st.booleans()) else None
    return Surface(random.normal(size=(*shape, 3)), degrees, knots, weights, tracks)


@settings(max_examples=15)
@given(surfaces(), st.floats(0, 1e5))
def test_a_deformed_surface_equals_direct_evaluation_at_every_level(surface, seconds):
    base, *refinements = encode_nurbs(surface)
    decoder = NurbsDecoder(base)
    for body in refinements:
        assert len(decoder.mesh(seconds).faces) == decoder.triangles
        decoder.refine(body)
    low, high = decoder.bounds
    for level in range(decoder.level + 1):
        mesh = decoder.mesh(seconds, level)
        assert len(mesh.faces) == 2 * 4**level
        assert np.array_equal(np.unique(mesh.faces), np.arange(len(mesh.positions)))
        assert np.abs(mesh.positions - evaluate(surface, seconds, mesh.uv)).max() < 1e-5
        assert (low - 1e-5 <= mesh.positions).all() and (mesh.positions <= high + 1e-5).all()


def test_weights_and_double_knots_make_a_true_cylinder():
    ring = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0)]
    points = [[(x, y, z) for x, y in ring] for z in (1, 0)]
    knots = [0, 0, 1, 1], [0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 4]
    weights = [[1, 0.5**0.5] * 4 + [1]] * 2
    mesh = decode(encode_nurbs(Surface(points, (1, 2), knots, weights))).mesh()
    assert len(mesh.faces) > 1000
    assert np.hypot(*mesh.positions.T[:2]) == pytest.approx(1, abs=1e-6)


def test_a_flat_sheet_is_its_base_alone_and_faces_whoever_reads_its_texture():
    [base] = encode_nurbs(Surface(SQUARE))
    mesh = NurbsDecoder(base).mesh()
    a, b, c = mesh.positions[mesh.faces].swapaxes(0, 1)
    assert np.cross(b - a, c - a).sum(0) == pytest.approx([2, 0, 0])
    assert np.allclose(mesh.uv, mesh.positions[:, 1:] * (1, -1) + (0, 1))


def test_samples_come_level_by_level_in_z_order():
    cells = (decode(FLAG).mesh(level=2).uv * 4).astype(int).tolist()
    assert cells[:9] == [[0, 0], [4, 0], [0, 4], [4, 4], [2, 0], [0, 2], [2, 2], [4, 2], [2, 4]]
    assert cells[9:15] == [[1, 0], [0, 1], [1, 1], [3, 0], [2, 1], [3, 1]]


def test_a_flag_waves_from_its_small_base_and_stays_on_its_pole():
    assert len(FLAG[0]) < 350
    early, late = (NurbsDecoder(FLAG[0]).mesh(seconds) for seconds in (0, 1))
    moved = np.linalg.norm(early.positions - late.positions, axis=1)
    assert moved[early.uv[:, 0] == 0].max() == 0
    assert moved.max() > 0.3
    assert early.positions[:, 1] == pytest.approx(3 * early.uv[:, 0], abs=1e-6)


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(st.data())
def test_damage_raises_only_malformed_and_leaves_a_mesh(data):
    bodies = FLAG[:3]
    index = data.draw(st.sampled_from([0, 0, 1, 2]))
    within = damaged(zlib.decompress(bodies[index], -15)).map(lambda b: zlib.compress(b, wbits=-15))
    bodies[index] = data.draw(within | damaged(bodies[index]) | st.binary())
    try:
        decoder = NurbsDecoder(bodies[0])
    except Malformed:
        return
    for body in bodies[1:]:
        with contextlib.suppress(Malformed):
            decoder.refine(body)
    assert np.isfinite(decoder.mesh(0.3).positions).all()


def test_a_record_after_the_last_is_refused():
    with pytest.raises(Malformed, match="too many"):
        decode([*FLAG, FLAG[-1]])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"points": [[(0, 0, 0)] * 2, [(0, 0, 0)]]}, "equal length"),
        ({"points": np.zeros((33, 2, 3))}, "2 to 32 rows"),
        ({"points": np.full((2, 2, 3), np.nan)}, "no number beyond"),
        ({"degrees": (2, 1)}, r"degrees must be from \[1, 1\] to \[1, 1\]"),
        ({"weights": [[1, 1], [1, 0]]}, "above 0"),
        ({"knots": ([0, 0, 1, 1], [0, 1, 0, 1])}, "never fall"),
        ({"tracks": [Track([(2, 0)], [0, 1], np.zeros((2, 3)))]}, r"to \[1, 1\]"),
    ],
)
def test_a_wrong_definition_says_what_is_wrong(changes, cause):
    with pytest.raises(ValueError, match=cause):
        Surface(**{"points": SQUARE, **changes})
