"""Normals, joints and morph targets through the mesh codec."""

import numpy as np
import pytest
import trimesh
from attrs import astuple, evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.content.codecs.mesh import MeshDecoder, encode_mesh, entropy, level, paint, steps
from gameod.content.codecs.mesh.arrays import unit_rows
from gameod.content.codecs.mesh.normals import with_flat_normals
from gameod.content.codecs.shapes import Mesh, with_vertices
from gameod.net.message import Malformed
from tests.content.samples import arm_mesh
from tests.content.test_mesh import levels, sheet, solid

JOINTS = 40
TWO_DEGREES = 0.036


def lumpy(random, side):
    x, y = np.divmod(np.arange(side * side), side)
    positions = np.column_stack([x, y, random.normal(0, 0.2, len(x))])
    return Mesh(positions, sheet(side, side).astype(np.int32))


def unwelded(mesh):
    return with_vertices(mesh, mesh.faces.ravel(), np.arange(mesh.faces.size))


def own_normals(mesh):
    """Of each corner."""
    a, b, c = mesh.positions[mesh.faces.T]
    return unit_rows(np.cross(b - a, c - a))[0].repeat(3, 0)


def by_corner(mesh):
    """With the corners in an order that depends only on where they are."""
    mesh = unwelded(mesh if mesh.normals is None else with_flat_normals(mesh, everywhere=True))
    middles = mesh.positions.reshape(-1, 3, 3).sum(1).repeat(3, 0)
    order = np.lexsort(np.rint(np.hstack([mesh.positions[:, :2], middles[:, :2]])).T)
    return with_vertices(mesh, order, mesh.faces)


def shares(mesh):
    found = np.zeros((len(mesh.positions), JOINTS))
    np.add.at(found, (np.arange(len(found))[:, None], mesh.joints), mesh.weights)
    return found / found.sum(1, keepdims=True)


@settings(max_examples=20)
@given(
    st.integers(0, 2**32), st.integers(2, 9), st.integers(0, 4), st.integers(0, 3), st.booleans()
)
def test_every_corner_keeps_its_attributes(seed, side, influences, targets, seams):
    random = np.random.default_rng(seed)
    mesh = unwelded(lumpy(random, side)) if seams else lumpy(random, side)
    count = len(mesh.positions)
    normals, _ = unit_rows(random.normal(size=(count, 3)))
    if seams:
        normals = np.where(random.random((count, 1)) < 0.7, own_normals(mesh), normals)
    mesh = evolve(mesh, normals=normals)
    if influences:
        weights = random.random((count, influences)) * (random.random((count, influences)) < 0.7)
        weights[:, -1] += 0.01
        mesh = evolve(mesh, joints=random.integers(0, JOINTS, weights.shape), weights=weights)
    if targets:
        morphs, turns = random.uniform(-1, 1, (2, targets, count, 3))
        mesh = evolve(mesh, morphs=morphs, morph_normals=turns if seed % 2 else None)
    *coarse, whole = levels(encode_mesh(mesh))
    for each in coarse:
        assert np.isfinite(each.normals).all()
        assert not influences or np.allclose(each.weights.sum(1), 1)
    got, wanted = by_corner(whole), by_corner(mesh)
    assert np.abs(got.normals - wanted.normals).max() < TWO_DEGREES
    assert not influences or np.abs(shares(got) - shares(wanted)).max() < 2e-3
    assert not targets or np.abs(got.morphs - wanted.morphs).max() < side / 2**14
    assert (got.morph_normals is None) == (wanted.morph_normals is None)
    if wanted.morph_normals is not None:
        assert np.abs(got.morph_normals - wanted.morph_normals).max() <= 1 / 256


@pytest.mark.parametrize("smooth", [False, True])
def test_normals_that_the_geometry_implies_cost_nothing_and_fit_every_level(smooth):
    ball = solid(trimesh.creation.icosphere(2))
    if smooth:
        lit = evolve(ball, normals=ball.positions)
    else:
        lit = evolve(unwelded(ball), normals=own_normals(ball))
    bodies = encode_mesh(lit)
    assert sum(map(len, bodies)) < 1.02 * sum(map(len, encode_mesh(ball)))
    *_, whole = found = list(levels(bodies))
    for mesh in found:
        mesh = unwelded(with_flat_normals(mesh, everywhere=True))
        assert (mesh.normals * mesh.positions).sum(1).mean() > 0.85
    if smooth:
        assert np.abs(whole.normals - whole.positions).max() < TWO_DEGREES


def test_short_steps_give_the_same_mesh_as_long_ones(monkeypatch):
    random = np.random.default_rng(1)
    mesh = unwelded(lumpy(random, 8))
    count = len(mesh.positions)
    normals = np.where(random.random((count, 1)) < 0.7, own_normals(mesh), (0, 0, 1))
    morphs, weights = random.uniform(-1, 1, (2, count, 3)), random.random((count, 2)) + 0.1
    joints = random.integers(0, JOINTS, weights.shape)
    bodies = encode_mesh(
        evolve(mesh, normals=normals, morphs=morphs, joints=joints, weights=weights)
    )

    def decoded():
        decoder = MeshDecoder(bodies[0], in_steps=True)
        pauses = len(list(decoder.base_steps))
        for body in bodies[1:]:
            pauses += len(list(decoder.refine_in_steps(body)))
        return pauses, len(list(decoder.mesh_in_steps())), astuple(decoder.mesh(), recurse=False)

    *few, wanted = decoded()
    monkeypatch.setattr(entropy, "SYMBOLS_A_STEP", 7)
    monkeypatch.setattr(steps, "NUMBERS_A_STEP", 100)
    *many, got = decoded()
    assert (np.array(many) > 3 * np.array(few)).all()
    np.testing.assert_equal(got, wanted)


def test_a_face_with_as_many_morph_targets_as_are_allowed():
    random = np.random.default_rng(1)
    mesh = lumpy(random, 4)
    morphs, turns = random.uniform(-1, 1, (2, 64, 16, 3))
    mesh = evolve(mesh, normals=mesh.positions + 1, morphs=morphs, morph_normals=turns)
    *_, whole = levels(encode_mesh(mesh))
    assert np.abs(by_corner(whole).morphs - by_corner(mesh).morphs).max() < 1e-3


@pytest.mark.parametrize(("module", "limit"), [(level, "MAX_PAINT"), (paint, "_MOST_IN_STEP")])
def test_records_cannot_ask_for_more_paint_than_the_limits(monkeypatch, module, limit):
    bodies = encode_mesh(arm_mesh(rings=4, sides=4))
    monkeypatch.setattr(module, limit, 100)
    with pytest.raises(Malformed):
        list(levels(bodies))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"weights": None}, "both joints and weights"),
        ({"weights": np.zeros((9, 2))}, "nor all zero"),
        ({"joints": np.full((9, 2), 1024)}, "from 0 to 1,023"),
        ({"joints": np.zeros((9, 5), int), "weights": np.ones((9, 5))}, r"not \(9, 4\)"),
        ({"normals": np.full((9, 3), np.nan)}, "normals must be numbers"),
        ({"normals": None}, "needs morphs and normals"),
        ({"morphs": np.zeros((65, 9, 3)), "morph_normals": None}, "1 to 64 morph targets"),
    ],
)
def test_attributes_that_do_not_fit_are_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        encode_mesh(evolve(arm_mesh(rings=3, sides=3), **change))
